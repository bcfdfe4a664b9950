//! Control flow, variables, the limits, explanations and the trace.

use std::cell::Cell;

use super::*;
use crate::pipeline::{PipelineId, Stage};

/// Stores `%value` at the invocation's own place.
const STORE: &str = "
    %own = OpAccessChain %stored_uint %buffer %int(0) %index
    OpStore %own %value";

/// Swaps two values once for each invocation before this one.
const SWAPS: &str = "
    OpBranch %header
    %header = OpLabel
    %count = OpPhi %uint %uint(0) %entry %next %latch
    %value = OpPhi %uint %uint(10) %entry %other %latch
    %other = OpPhi %uint %uint(20) %entry %value %latch
    %goes_on = OpULessThan %bool %count %index
    OpLoopMerge %exit %latch None
    OpBranchConditional %goes_on %latch %exit
    %latch = OpLabel
    %next = OpIAdd %uint %count %uint(1)
    OpBranch %header
    %exit = OpLabel";

const ENDLESS: &str = "
    OpBranch %header
    %header = OpLabel
    OpLoopMerge %exit %header None
    OpBranchConditional %true %header %exit
    %exit = OpLabel";

fn four(globals: &str, body: &str) -> Workload {
    compute(4, "", globals, &format!("{body}{STORE}"))
}

fn branch_on(condition: &str) -> String {
    format!(
        "{condition}
        OpSelectionMerge %merge None
        OpBranchConditional %condition %then %merge
        %then = OpLabel
        OpBranch %merge
        %merge = OpLabel
        %value = OpPhi %uint %uint(1) %then %uint(2) %entry"
    )
}

#[test]
fn lanes_leave_a_loop_one_by_one_and_phis_swap() {
    assert_eq!(verdict(&four("", SWAPS)), "10 20 10 20");
}

#[test]
fn a_case_falls_through() {
    let body = "
        OpSelectionMerge %merge None
        OpSwitch %index %merge 2 %first 1 %second
        %first = OpLabel
        OpBranch %second
        %second = OpLabel
        %before = OpPhi %uint %uint(100) %first %uint(0) %entry
        %sum = OpIAdd %uint %before %uint(5)
        OpBranch %merge
        %merge = OpLabel
        %value = OpPhi %uint %sum %second %uint(9) %entry";
    assert_eq!(verdict(&four("", body)), "9 5 105 9");
}

#[test]
fn calls_pass_pointers_and_return_early() {
    let globals = "
        %private_uint = OpTypePointer Private %uint
        %first = OpVariable %private_uint Private
        %second = OpVariable %private_uint Private %uint(2)
        %signature = OpTypeFunction %uint %private_uint";
    let body = format!(
        "OpStore %first %index
        %first_call = OpFunctionCall %uint %bump %first
        %second_call = OpFunctionCall %uint %bump %second
        %after = OpLoad %uint %first
        %product = OpIMul %uint %first_call %second_call
        %value = OpIAdd %uint %product %after
        {STORE}
        OpReturn
        OpFunctionEnd
        %bump = OpFunction %uint None %signature
        %pointer = OpFunctionParameter %private_uint
        %start = OpLabel
        %old = OpLoad %uint %pointer
        %is_new = OpIEqual %bool %old %uint(0)
        OpSelectionMerge %rest None
        OpBranchConditional %is_new %early %rest
        %early = OpLabel
        OpStore %pointer %uint(7)
        OpReturnValue %uint(1)
        %rest = OpLabel
        OpReturnValue %old
        OpFunctionEnd"
    );
    assert_eq!(verdict(&compute(4, "", globals, &body)), "9 3 6 9");
}

#[test]
fn an_undefined_value_is_harmless_until_it_is_used() {
    let read = "%variable = OpVariable %local_uint Function\n%read = OpLoad %uint %variable";
    let with = |rest: &str| verdict(&four("", &format!("{read}\n{rest}")));
    assert_eq!(
        with("%sum = OpIAdd %uint %read %index\n%value = OpCopyObject %uint %index"),
        "0 1 2 3"
    );
    assert_eq!(
        with("%value = OpIMul %uint %read %uint(0)"),
        "Uninitialised"
    );
    assert_eq!(
        with(&branch_on("%condition = OpIEqual %bool %read %index")),
        "fault: UndefinedBranch"
    );
    assert_eq!(
        with(
            "%at = OpAccessChain %stored_uint %buffer %int(0) %read\n%value = OpCopyObject %uint %index"
        ),
        "fault: UndefinedAddress"
    );
}

#[test]
fn strict_domains_count_an_unused_operation() {
    let strict = Options {
        domains: Domains::Strict,
        ..Options::default()
    };
    for (unused, expected) in [
        (
            "OpShiftLeftLogical %uint %index %uint(32)",
            "fault: WideShift",
        ),
        (
            "OpShiftLeftLogical %uint %index %undef",
            "fault: UndefinedOperand",
        ),
        (
            "OpFDiv %float %float(1) %float(0)",
            "fault: FloatDivisionByZero",
        ),
        ("OpIAdd %uint %index %undef", "0 1 2 3"),
    ] {
        let workload = four(
            "%undef = OpUndef %uint",
            &format!("%unused = {unused}\n%value = OpCopyObject %uint %index"),
        );
        assert_eq!(verdict(&workload), "0 1 2 3");
        assert_eq!(verdict_with(&workload, &strict), expected);
    }
}

#[test]
fn an_undecided_branch_makes_the_results_unknown() {
    let workload = four(
        "",
        &branch_on(
            "%two = OpFDiv %float %float(6) %float(3)\n%condition = OpFOrdLessThan %bool %two %float(2)",
        ),
    );
    assert_eq!(
        (verdict(&workload), doubtful(&workload)),
        ("CloseComparison".into(), [4, 0])
    );
}

#[test]
fn a_fault_names_the_instruction_the_invocation_and_the_source() {
    let body = "%shift = OpIMul %uint %index %uint(16)\n%bit = OpShiftLeftLogical %uint %index %shift\n%value = OpUDiv %uint %index %bit";
    let body = body.replace(
        "OpShiftLeftLogical %uint %index",
        "OpShiftLeftLogical %uint %uint(1)",
    );
    let Err(Error::Undefined(fault)) = run(&four("", &body), &Options::default()) else {
        panic!("it is undefined");
    };
    let Some(Related::Source(rule, Some(source))) = &fault.related else {
        panic!("it has a source");
    };
    assert_eq!(
        (fault.rule, fault.place.as_ref().unwrap().result),
        (Rule::UndefinedDivisor, id("value"))
    );
    assert_eq!((*rule, source.result), (Rule::WideShift, id("bit")));
    assert!(
        fault
            .to_string()
            .contains("in invocation (2, 0, 0) of workgroup (0, 0, 0)"),
        "{fault}"
    );
}

#[test]
fn an_index_out_of_bounds_is_a_fault() {
    let error = run(
        &compute(
            5,
            "",
            "",
            &format!("%value = OpCopyObject %uint %index{STORE}"),
        ),
        &Options::default(),
    );
    assert!(
        error
            .err()
            .unwrap()
            .to_string()
            .starts_with("an index is out of bounds (index 4, length 4)")
    );
}

#[test]
fn reaching_the_unreachable_is_a_fault() {
    let body = branch_on("%condition = OpIEqual %bool %index %uint(3)").replacen(
        "OpBranch %merge",
        "OpUnreachable",
        1,
    );
    assert_eq!(
        verdict(&four("", &body.replace("%uint(1) %then", ""))),
        "fault: Unreachable"
    );
}

#[test]
fn limits_end_a_run() {
    let (endless, swaps) = (compute(1, "", "", ENDLESS), four("", SWAPS));
    let limited = |limits| Options {
        limits,
        ..Options::default()
    };
    let usual = Cost::DEFAULT_LIMITS;
    assert!(
        verdict_with(
            &endless,
            &limited(Cost {
                steps: 1000,
                ..usual
            })
        )
        .starts_with("it does not end within 1000 instructions")
    );
    assert_eq!(
        run(
            &endless,
            &limited(Cost {
                work: 1000,
                ..usual
            })
        )
        .err(),
        Some(Error::TooMuchWork)
    );

    let cost = run(&swaps, &Options::default()).unwrap().cost();
    assert_eq!(cost.iterations, 4);
    assert!(run(&swaps, &limited(cost)).is_ok());
    assert!(matches!(
        run(
            &swaps,
            &limited(Cost {
                iterations: 3,
                ..cost
            })
        ),
        Err(Error::StepLimit { .. })
    ));

    let looks = Cell::new(0);
    let options = Options {
        cancelled: &|| looks.replace(looks.get() + 1) == 2,
        ..Options::default()
    };
    assert_eq!(run(&endless, &options).err(), Some(Error::Cancelled));
}

#[test]
fn specialisation_constants_take_their_given_values() {
    let globals = "
        %given = OpSpecConstant %uint 2
        %twice = OpSpecConstantOp %uint IMul %given %uint(2)
        %sized = OpTypeArray %uint %twice
        %private_sized = OpTypePointer Private %sized
        %private_uint = OpTypePointer Private %uint
        %array = OpVariable %private_sized Private";
    let body = format!(
        "%element = OpAccessChain %private_uint %array %index\n%value = OpIAdd %uint %twice %index{STORE}"
    );
    let mut workload = compute(4, "OpDecorate %given SpecId 7", globals, &body);
    assert_eq!(verdict(&workload), "4 5 6 7");
    workload.pipelines[0].shaders[0].specialisation.insert(7, 1);
    assert_eq!(verdict(&workload), "fault: IndexOutOfBounds");
}

#[test]
fn what_is_not_supported_is_named() {
    let body = "%elected = OpGroupNonUniformElect %bool %uint(3)";
    let error = run(&compute(1, "", "", body), &Options::default())
        .err()
        .unwrap();
    assert_eq!(error.status(), 3);
    assert!(
        error.to_string().contains("OpGroupNonUniformElect"),
        "{error}"
    );
}

#[test]
fn the_trace_tells_what_ran_and_what_stayed_the_same() {
    let tail = "
        %third = OpFDiv %float %float(1) %float(3)
        %is_small = OpULessThan %bool %index %uint(9)
        OpSelectionMerge %merge None
        OpBranchConditional %is_small %merge %never
        %never = OpLabel
        OpBranch %merge
        %merge = OpLabel";
    let sample = Some(Invocation::Compute {
        workgroup: [0; 3],
        local: [1, 0, 0],
    });
    let options = Options {
        trace: Some(Tracing { sample }),
        ..Options::default()
    };
    let outcome = run(&four("", &format!("{SWAPS}{tail}")), &options).unwrap();
    let trace = outcome.trace(PipelineId(0), Stage::Compute).unwrap();
    assert!(trace.is_reached(id("latch")) && !trace.is_reached(id("never")));
    assert_eq!(
        (trace.taken(id("exit")), trace.taken(id("header")).len()),
        (&[id("merge")][..], 2)
    );
    assert_eq!(trace.iterations(id("header")), 3);
    assert_eq!(
        [
            trace.constant(id("is_small")),
            trace.constant(id("value")),
            trace.constant(id("third"))
        ],
        [Some(&[1][..]), None, None]
    );
    assert!(
        (f32::from_bits(trace.approximate_constant(id("third")).unwrap()[0] as u32) - 1.0 / 3.0)
            .abs()
            < 1e-7
    );
    assert_eq!(trace.sample(id("value")), Some(&[20][..]));
}

#[test]
fn comparisons_find_the_first_known_difference() {
    let workload = four("", SWAPS);
    let outcome = run(&workload, &Options::default()).unwrap();
    let mut contents = outcome.contents();
    assert_eq!(outcome.compare_with_device(&contents), []);
    contents[first_result(&workload).0][4] = 21;
    let message = outcome.compare_with_device(&contents)[0].to_string();
    assert!(
        message.ends_with(": 1 of 4 values differ, first at byte 4: 21 in place of 20"),
        "{message}"
    );

    let undefined = run(&four("%value = OpUndef %uint", ""), &Options::default()).unwrap();
    assert!(
        outcome.compare(&undefined)[0]
            .to_string()
            .ends_with("undefined in place of 10")
    );
    assert_eq!(
        (
            undefined.compare(&outcome),
            undefined.compare_with_device(&contents)
        ),
        (vec![], vec![])
    );
}
