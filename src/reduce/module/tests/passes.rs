//! Each pass on its own. Listings are written as for transformations; new ids are `%new`, `%new2`.

use super::*;
use crate::reduce::module::candidates::{Candidates, Size, Task, largest_subset};
use crate::reduce::module::passes::*;
use crate::transform::testing::{Case, assert_consistent, named};

/// The module after all the cuts of the lowest rank that can be made together.
pub fn cut(pass: &Pass, module: &Module, scope: Scope) -> Option<Module> {
    let analysis = Analysis::new(module, scope);
    let candidates = Candidates {
        analysis: &analysis,
        size: Size::of(module, scope),
        run: None,
        goes_on: &|| true,
        task: &Task::new(module, scope, FxHashSet::default(), Box::new(|_| Some(()))),
    };
    let build = |cuts: &[&Cut]| candidates.build(cuts, |_| true);
    let cuts = (pass.cuts)(&analysis);
    let mut cuts: Vec<&Cut> = cuts.iter().filter(|cut| build(&[cut]).is_some()).collect();
    let rank = cuts.iter().map(|cut| cut.rank).min()?;
    cuts.retain(|cut| cut.rank == rank);
    Some(largest_subset(&cuts, build)?.1.module)
}

/// Asserts that the pass removes the lines marked `-` and adds those marked `+`. Declarations that
/// go without saying may come and go.
#[track_caller]
pub fn check(pass: &Pass, listing: &str) {
    let before = Case::new(listing).before.module;
    let after = cut(pass, &before, WHOLE).unwrap_or_else(|| before.clone());
    assert_consistent(&after);
    let fresh = after
        .instructions()
        .map(|inst| inst.id)
        .filter(|id| id.0 >= before.bound());
    let mut printed = after.to_string();
    for (id, name) in fresh.zip(["%new", "%new2", "%new3"]) {
        printed = printed.replace(&id.to_string(), name);
    }
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines = |text: &str| text.lines().map(tidy).collect::<Vec<_>>();
    let (before, after) = (lines(&text(&before)), lines(&with_names(&printed)));
    let marked = |mark| {
        let mut marked: Vec<_> = listing
            .lines()
            .filter_map(|line| line.trim().strip_prefix(mark))
            .map(tidy)
            .collect();
        marked.sort();
        marked
    };
    let lacking = |all: &[String], others: &[String]| {
        let mut left = all.to_vec();
        for line in others {
            left.iter()
                .position(|it| it == line)
                .map(|at| left.remove(at));
        }
        left.retain(|line| !line.starts_with(';'));
        left.sort();
        left
    };
    let is_spelled_out = |line: &String| {
        !line.contains(" = ") || listing.contains(&line[..line.find('=').unwrap() + 1])
    };
    let removed: Vec<_> = lacking(&before, &after)
        .into_iter()
        .filter(is_spelled_out)
        .collect();
    assert_eq!(
        (removed, lacking(&after, &before)),
        (marked('-'), marked('+')),
        "\n{}",
        after.join("\n")
    );
}

#[test]
fn a_store_takes_along_what_only_it_needed_but_not_what_was_unused() {
    check(
        &STORES,
        "
        - OpName %sum \"sum\"
        - %target = OpVariable %Private_int Private
          %entry = OpLabel
          %shared = OpISub %int %int_1 %int_1
        - %sum = OpIAdd %int %shared %int_2
          %idle = OpIMul %int %shared %shared
        - OpStore %target %sum
          OpReturn
    ",
    );
}

#[test]
fn the_last_user_can_go_alone() {
    check(
        &LAST_USERS,
        "
          %target = OpVariable %Private_int Private
          %entry = OpLabel
          %sum = OpIAdd %int %int_1 %int_2
        - OpStore %target %sum
          OpReturn
    ",
    );
}

#[test]
fn a_selection_can_leave_a_branch_that_goes_nowhere_else() {
    check(
        &IDLE_BRANCHES,
        "
          %entry = OpLabel
          %condition = OpLogicalNot %bool %true
        - OpSelectionMerge %end None
        - OpBranchConditional %condition %then %end
        - %then = OpLabel
        - OpBranch %end
        + OpBranchConditional %condition %end %end
          %end = OpLabel
          OpReturn
    ",
    );
}

#[test]
fn a_value_can_outlive_its_user() {
    check(
        &LONE_CONDITIONS,
        "
          %entry = OpLabel
          %condition = OpLogicalNot %bool %true
        - OpSelectionMerge %end None
        - OpBranchConditional %condition %end %end
        + OpBranch %end
          %end = OpLabel
          OpReturn
    ",
    );
    check(
        &LONE_OPERANDS,
        "
          %any = OpUndef %int
          %entry = OpLabel
          %first = OpSNegate %int %int_1
        - %second = OpNot %int %first
        - %user = OpBitCount %int %second
        + %user = OpBitCount %int %any
          OpReturn
    ",
    );
}

#[test]
fn a_number_that_may_only_be_stored_gets_no_placeholder() {
    let listing = "
          OpCapability StorageInputOutput16
          %half = OpTypeFloat 16
          %pointer = OpTypePointer Input %half
          %input = OpVariable %pointer Input
          %entry = OpLabel
          %narrow = OpLoad %half %input
          %wide = OpFConvert %float %narrow
          OpReturn
    ";
    for (capability, is_replaced) in [("", false), ("OpCapability Float16", true)] {
        let module = Case::new(&format!("{capability}{listing}")).before.module;
        assert_eq!(
            [&UNDEFS, &CONSTANTS].map(|pass| cut(pass, &module, WHOLE).is_some()),
            [is_replaced; 2]
        );
    }
}

const CALLER: &str = "
      %signature = OpTypeFunction %int %int
      %entry = OpLabel
      %call = OpFunctionCall %int %f %int_1
      %user = OpSNegate %int %call
      OpReturn
      %f = OpFunction %int None %signature
      %parameter = OpFunctionParameter %int
      %start = OpLabel
      %double = OpIAdd %int %parameter %parameter
      OpReturnValue %double
      OpFunctionEnd
";

#[test]
fn a_call_goes_with_its_callee_or_is_inlined() {
    let module = Case::new(CALLER).before.module;
    for (pass, additions) in [(&CALLS, 0), (&INLINING, 1)] {
        let after = cut(pass, &module, WHOLE).unwrap();
        let counts = [
            Op::Function,
            Op::Label,
            Op::FunctionCall,
            Op::IAdd,
            Op::SNegate,
        ]
        .map(|op| count(&after, op));
        assert_eq!(counts, [1, 1, 0, additions, 1], "{}", text(&after));
    }
}

#[test]
fn a_function_loses_its_parameter_its_result_and_its_body() {
    let module = Case::new(&CALLER.replace("%user = OpSNegate %int %call", ""))
        .before
        .module;
    let plain = cut(&RESULTS, &cut(&PARAMETERS, &module, WHOLE).unwrap(), WHOLE).unwrap();
    assert_eq!(
        plain.function(named("f")).unwrap().signature(),
        named("void_fn")
    );
    assert_eq!(plain.def(named("call")).unwrap().operands.len(), 1);
    let promoted = cut(&PROMOTION, &plain, WHOLE).unwrap();
    assert!(promoted.is_entry_point(named("f")) && promoted.function(named("main")).is_none());

    let body = Scope::Body {
        function: named("f"),
        undef: Undef::Forbidden,
    };
    let emptied = cut(&BODIES, &module, body).unwrap();
    assert_eq!(
        emptied.block(named("start")).unwrap().body,
        [Instruction::effect(Op::ReturnValue, [named("int_1")])]
    );
    assert_eq!(emptied.globals(), module.globals());
}

#[test]
fn a_value_gives_way_to_a_simpler_one() {
    let listing = "
          %entry = OpLabel
          %first = OpBitcast %int %float_1
          %second = OpSNegate %int %first
          %user = OpConvertSToF %float %second
          %keeper = OpIAdd %int %int_7 %int_7
          OpReturn
    ";
    let module = Case::new(listing).before.module;
    let operand = |pass, scope| {
        cut(pass, &module, scope).map(|it| it.op(it.def(named("user")).unwrap().id_at(0)).unwrap())
    };
    assert_eq!(operand(&UNDEFS, WHOLE), Some(Op::Undef));
    assert_eq!(operand(&CONSTANTS, WHOLE), Some(Op::Constant));
    assert_eq!(operand(&OPERANDS, WHOLE), Some(Op::Bitcast));
    assert_eq!(
        operand(
            &UNDEFS,
            Scope::Body {
                function: named("main"),
                undef: Undef::Allowed
            }
        ),
        Some(Op::Undef)
    );
    assert_eq!(
        operand(
            &UNDEFS,
            Scope::Body {
                function: named("main"),
                undef: Undef::Forbidden
            }
        ),
        None
    );

    check(
        &DOMINATORS,
        "
          %entry = OpLabel
          %first = OpVariable %Function_int Function
        - %second = OpVariable %Function_int Function
        - OpCopyMemory %first %second
        + OpCopyMemory %first %first
          OpReturn
    ",
    );
}

#[test]
fn members_go_and_later_ones_are_renumbered() {
    check(
        &MEMBERS,
        "
        - OpMemberDecorate %pair 0 RelaxedPrecision
        - OpMemberName %pair 1 \"kept\"
        + OpMemberName %pair 0 \"kept\"
        - %pair = OpTypeStruct %int %float
        + %pair = OpTypeStruct %float
          %pointer = OpTypePointer Function %pair
        - %value = OpConstantComposite %pair %int_1 %float_2
        + %value = OpConstantComposite %pair %float_2
        + %new = OpConstant %int 0
          %entry = OpLabel
          %variable = OpVariable %pointer Function %value
        - %part = OpAccessChain %Function_float %variable %int_1
        + %part = OpAccessChain %Function_float %variable %new
        - %copy = OpCompositeExtract %float %value 1
        + %copy = OpCompositeExtract %float %value 0
          OpReturn
    ",
    );
}

#[test]
fn an_array_is_shortened_and_then_unwrapped() {
    check(
        &ARRAYS,
        "
        + %new = OpConstant %int 1
        - %array = OpTypeArray %float %int_3
        + %array = OpTypeArray %float %new
        - %value = OpConstantComposite %array %float_1 %float_2 %float_3
        + %value = OpConstantComposite %array %float_1
          %entry = OpLabel
        - %part = OpCompositeExtract %float %value 2
        + %part = OpCompositeExtract %float %value 0
          OpReturn
    ",
    );
    check(
        &TYPES,
        "
          %element = OpTypePointer Function %float
        - %array = OpTypeArray %float %int_1
        - %pointer = OpTypePointer Function %array
          %entry = OpLabel
        - %variable = OpVariable %pointer Function
        + %variable = OpVariable %element Function
        - %part = OpAccessChain %element %variable %int_0
        - OpStore %part %float_1
        + OpStore %variable %float_1
          OpReturn
    ",
    );
}

const INTERFACE: &str = "
      OpEntryPoint Fragment %main \"main\" %colour %idle
      OpEntryPoint Fragment %main \"spare\" %colour
      OpDecorate %colour Location 0
      OpDecorate %colour RelaxedPrecision
      OpDecorate %idle Location 0
      %colour = OpVariable %Output_float Output
      %idle = OpVariable %Input_float Input
      %entry = OpLabel
      OpStore %colour %float_1
      OpReturn
";

#[test]
fn the_interface_shrinks_unless_it_is_to_be_kept() {
    let module = Case::new(INTERFACE).before.module;
    let expected = [
        (&DECORATIONS, [2, 2, 2]),
        (&UNUSED_GLOBALS, [2, 2, 1]),
        (&ENTRY_POINTS, [1, 3, 2]),
        (&STORAGE, [2, 0, 2]),
    ];
    for (pass, counts) in expected {
        let after = cut(pass, &module, WHOLE).unwrap();
        assert_eq!(
            [Op::EntryPoint, Op::Decorate, Op::Variable].map(|op| count(&after, op)),
            counts,
            "{}",
            text(&after)
        );
        assert!(
            cut(pass, &module, Scope::Module(Interface::Keep)).is_none(),
            "{}",
            pass.name
        );
    }
}

#[test]
fn debug_information_hints_and_idle_features_go() {
    check(
        &DEBUG,
        "
        - %file = OpString \"a.frag\"
        - %debug = OpExtInstImport \"NonSemantic.Notes\"
        - OpSource GLSL 450 %file
        - OpName %main \"main\"
          %entry = OpLabel
        - OpLine %file 3 0
        - %note = OpExtInst %void %debug 1
          OpReturn
    ",
    );
    check(
        &HINTS,
        "
          %entry = OpLabel
        - OpSelectionMerge %end Flatten
        - OpBranchConditional %true %end %end 1 2
        + OpSelectionMerge %end None
        + OpBranchConditional %true %end %end
          %end = OpLabel
          OpReturn
    ",
    );
    check(
        &FEATURES,
        "
          OpCapability Int64
          OpCapability DerivativeControl
        - OpCapability Float64
        - OpCapability ImageQuery
        - OpExtension \"SPV_KHR_terminate_invocation\"
          %long = OpTypeInt 64 1
          %entry = OpLabel
          %slope = OpDPdxFine %float %float_1
          OpReturn
    ",
    );
}

#[test]
fn a_comparison_becomes_a_negation() {
    check(
        &NEGATIONS,
        "
          %any = OpUndef %bool
          %entry = OpLabel
        - %sum = OpIAdd %int %int_1 %int_1
        - %less = OpSLessThan %bool %sum %sum
        + %less = OpLogicalNot %bool %any
          %user = OpLogicalOr %bool %less %any
          OpReturn
    ",
    );
}

#[test]
fn extractions_are_joined() {
    check(
        &EXTRACTIONS,
        "
          %matrix = OpUndef %mat2
          %entry = OpLabel
        - %column = OpCompositeExtract %vec2 %matrix 1
        - %cell = OpCompositeExtract %float %column 0
        + %cell = OpCompositeExtract %float %matrix 1 0
          OpReturn
    ",
    );
}

#[test]
fn an_array_of_one_becomes_a_struct_unless_its_index_varies() {
    let with = |index: &str| {
        crate::spirv::listing::shader(&format!(
            "%array = OpTypeArray %float %uint_1
             %pointer = OpTypePointer Private %array
             %v = OpVariable %pointer Private
             %any = OpUndef %int
             %entry = OpLabel
             %element = OpAccessChain %Private_float %v {index}
             OpReturn"
        ))
    };
    let changed = cut(&STRUCTS, &with("%int_0"), WHOLE).unwrap();
    assert_eq!(changed.op(named("array")), Some(Op::TypeStruct));
    assert!(changed.def(named("uint_1")).is_none());
    assert!(cut(&STRUCTS, &with("%any"), WHOLE).is_none());
}
