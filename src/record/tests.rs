use std::collections::BTreeSet;

use super::hazards::{is_plain, needs_convergence};
use super::passes::functions::outline;
use super::places::Use;
use super::recorder::Recorder;
use super::*;
use crate::proto::FactSequence;
use crate::recording::Recording;
use crate::spirv::{Op, Site};
use crate::transform::testing::{Case, named};

fn recorder(case: &Case) -> Recorder<'static> {
    Recorder::new(case.before.clone(), &FactSequence::default(), &[], 0)
}

/// Under a validator that objects to nothing that a pass adds.
fn record(start: &Recording, options: &Options) -> Recording {
    let mut lenient = Fussy(Op::Nop, usize::MAX);
    record_supervised(start, options, &mut lenient).unwrap().0
}

fn kinds(recorder: &Recorder) -> Vec<&'static str> {
    recorder.steps.iter().map(|step| step.name()).collect()
}

/// The kinds that a pass records when it is given every chance, each time on the case as it was.
fn proposals(case: &Case, pass: &str) -> BTreeSet<&'static str> {
    let (mut recorder, pass) = (recorder(case), passes_named(&[pass.into()])[0]);
    let mut seen = BTreeSet::new();
    for _ in 0..100 {
        recorder.attempt(|it| {
            it.attempt(pass.run);
            seen.extend(kinds(it));
            None::<()>
        });
    }
    seen
}

const LOOP: &str = "
    %entry = OpLabel
    %v = OpVariable %Function_int Function
    OpStore %v %int_1
    OpBranch %header
    %header = OpLabel
    %i = OpPhi %int %int_0 %entry %next %latch
    %more = OpSLessThan %bool %i %int_7
    OpLoopMerge %merge %latch None
    OpBranchConditional %more %latch %merge
    %latch = OpLabel
    %next = OpIAdd %int %i %int_1
    OpBranch %header
    %merge = OpLabel
    OpStore %v %i
    OpReturn";

#[test]
fn outlining_prepares_the_ends_of_its_region() {
    let outlined = |entry, exit| {
        let mut recorder = recorder(&Case::new(LOOP));
        outline(&mut recorder, named(entry), named(exit)).map(|()| kinds(&recorder))
    };
    assert_eq!(
        outlined("header", "merge").unwrap(),
        ["add_loop_preheader", "split_block", "outline_function"]
    );
    assert_eq!(
        outlined("entry", "entry").unwrap(),
        ["split_block", "outline_function"]
    );
    assert_eq!(
        outlined("entry", "merge").unwrap(),
        ["split_block", "split_block", "outline_function"]
    );
    assert_eq!(outlined("latch", "latch"), None);
}

#[test]
fn a_failed_attempt_leaves_nothing_behind() {
    let mut recorder = recorder(&Case::new(LOOP));
    let (before, next_id) = (recorder.module().to_words(), recorder.fresh() + 1);
    assert!(
        recorder
            .attempt(|it| it
                .boolean(true)
                .and_then(|_| it.split_at_start(named("header"))))
            .is_none()
    );
    assert_eq!(
        (
            recorder.module().to_words(),
            recorder.steps.len(),
            recorder.fresh()
        ),
        (before, 0, next_id)
    );
}

#[test]
fn both_arms_of_a_branch_get_one_label_only_before_1_6() {
    let wraps = |minor| proposals(&Case::in_version(minor, LOOP), "wrap_region_in_selection");
    assert!(wraps(5).contains("wrap_region_in_selection"));
    assert_eq!(wraps(6), BTreeSet::new());
}

#[test]
fn interface_types_and_runtime_arrays_are_not_plain() {
    let case = Case::new(
        "OpMemberDecorate %laid_out 0 Offset 0
        %free = OpTypeStruct %vec2 %int
        %laid_out = OpTypeStruct %int
        %open = OpTypeRuntimeArray %int
        %holds_open = OpTypeStruct %open
        %huge = OpTypeArray %int %int_1000",
    );
    let plain = ["free", "laid_out", "open", "holds_open", "huge"]
        .map(|ty| is_plain(&case.before.module, named(ty)));
    assert_eq!(plain, [true, false, false, false, false]);
}

#[test]
fn a_variable_is_read_only_after_it_is_written() {
    let recorder = recorder(&Case::new(LOOP));
    let is_readable = |block, index| {
        recorder.is_readable(
            named("v"),
            Site {
                block: named(block),
                index,
            },
        )
    };
    assert_eq!(
        [
            is_readable("entry", 1),
            is_readable("entry", 2),
            is_readable("latch", 0)
        ],
        [false, true, true]
    );
}

#[test]
fn a_call_of_a_derivative_needs_convergence() {
    let case = Case::new(
        "%entry = OpLabel
        %sum = OpFAdd %float %float_1 %float_1
        %call = OpFunctionCall %void %slope
        OpReturn
        %slope = OpFunction %void None %void_fn
        %slope_entry = OpLabel
        %dx = OpDPdx %float %float_1
        OpReturn
        OpFunctionEnd",
    );
    let module = &case.before.module;
    let needs = |name| needs_convergence(module, vec![module.def(named(name)).unwrap()]);
    assert_eq!([needs("sum"), needs("call")], [false, true]);
}

#[test]
fn scopes_selectors_and_lanes_stay_constants() {
    let case = Case::new(
        "%zeros = OpConstantNull %ivec2
        %entry = OpLabel
        %sum = OpIAdd %int %int_1 %int_1
        %lane = OpVectorExtractDynamic %int %zeros %int_1
        OpMemoryBarrier %int_1 %int_1
        OpSelectionMerge %merge None
        OpSwitch %int_1 %merge
        %merge = OpLabel
        OpReturn",
    );
    let may_vary = |(index, operand)| {
        let site = Site {
            block: named("entry"),
            index,
        };
        hazards::may_vary(
            &case.before.module,
            Use {
                id: named("int_1"),
                site,
                operand,
            },
        )
    };
    assert_eq!(
        [(0, 1), (1, 1), (2, 0), (4, 0)].map(may_vary),
        [true, false, false, false]
    );
}

#[test]
fn a_guarded_division_is_not_flattened() {
    let guarded = |op: Op| {
        Case::new(&format!(
            "%entry = OpLabel
            %n = OpCopyObject %int %int_0
            %safe = OpINotEqual %bool %n %int_0
            OpSelectionMerge %merge None
            OpBranchConditional %safe %then %merge
            %then = OpLabel
            %result = {op} %int %int_7 %n
            OpBranch %merge
            %merge = OpLabel
            OpReturn"
        ))
    };
    assert!(
        proposals(&guarded(Op::IMul), "flatten_conditional_branch")
            .contains("flatten_conditional_branch")
    );
    assert_eq!(
        proposals(&guarded(Op::SDiv), "flatten_conditional_branch"),
        BTreeSet::new()
    );
}

#[test]
fn a_guarded_index_is_not_flattened() {
    let is_flattened = |index: &str| {
        let case = Case::new(&format!(
            "%entry = OpLabel
            %v = OpVariable %Function_vec2 Function
            %n = OpCopyObject %int %int_7
            %safe = OpIEqual %bool %n %int_0
            OpSelectionMerge %merge None
            OpBranchConditional %safe %then %merge
            %then = OpLabel
            %part = OpAccessChain %Function_float %v {index}
            OpBranch %merge
            %merge = OpLabel
            OpReturn"
        ));
        proposals(&case, "flatten_conditional_branch").contains("flatten_conditional_branch")
    };
    assert!(is_flattened("%int_0") && !is_flattened("%n"));
}

#[test]
fn a_copy_does_not_pass_a_call_that_writes_its_source() {
    let between = |inst: &str| {
        Case::new(&format!(
            "%global = OpVariable %Private_int Private
            %entry = OpLabel
            %v = OpVariable %Function_int Function
            %old = OpLoad %int %global
            %other = {inst}
            OpStore %v %old
            OpReturn
            %reset = OpFunction %void None %void_fn
            %reset_entry = OpLabel
            OpStore %global %int_0
            OpReturn
            OpFunctionEnd"
        ))
    };
    let pass = "replace_load_store_with_copy_memory";
    assert!(proposals(&between("OpSNegate %int %old"), pass).contains(pass));
    assert_eq!(
        proposals(&between("OpFunctionCall %void %reset"), pass),
        BTreeSet::new()
    );
}

#[test]
fn a_bare_shader_is_given_the_types_that_passes_need() {
    let module = Case::new("").before.module;
    let start = Recording::new(&module, FactSequence::default(), vec![]);
    let passes = passes_named(&["types".into()]);
    let recording = record(
        &start,
        &Options {
            seed: 1,
            count: 30,
            donors: &[],
            passes: Some(&passes),
        },
    );
    let kinds: BTreeSet<_> = recording.steps.iter().map(|step| step.name()).collect();
    assert!(
        kinds.is_superset(&["add_type_boolean", "add_type_float", "add_type_int"].into()),
        "{kinds:?}"
    );
}

#[test]
fn checking_only_the_changes_lets_no_invalid_function_through() {
    assert_of_variants(&Case::new(LOOP).before.module, is_valid);
}

/// Asserts `holds` of several variants of the module.
fn assert_of_variants(module: &Module, holds: impl Fn(&Module) -> bool) {
    let start = Recording::new(module, FactSequence::default(), vec![]);
    let passes = Vec::from_iter(all_passes());
    for seed in 0..4 {
        let options = Options {
            seed,
            count: 200,
            donors: std::slice::from_ref(module),
            passes: Some(&passes),
        };
        let recording = record(&start, &options);
        let variant = Module::from_bytes(&recording.replay()).unwrap();
        assert!(recording.len() == 200 && holds(&variant), "seed {seed}");
    }
}

#[test]
fn an_unknown_instruction_stays_between_its_operand_and_its_use() {
    let listing = "
        %entry = OpLabel
        %v = OpVariable %Function_int Function
        %operand = OpIAdd %int %int_1 %int_7
        OpSelectionMerge %merge None
        OpBranchConditional %true %then %merge
        %then = OpLabel
        %new = OpSNegate %int %operand
        OpStore %v %new
        OpBranch %merge
        %merge = OpLabel
        OpReturn";
    // A variant is valid if it is so with the opcode that the unknown one stands in for.
    let (known, unknown) = (4 << 16 | Op::SNegate.0, 4 << 16 | 0xFFF0);
    let swap = |module: &Module, old: u32, new: u32| {
        let mut words = module.to_words();
        let found = Vec::from_iter(
            (0..words.len() - 2).filter(|&at| words[at] == old && words[at + 2] == named("new").0),
        );
        assert_eq!(found.len(), 1, "it is neither copied nor lost");
        words[found[0]] = new;
        Module::from_bytes(&Vec::from_iter(
            words.into_iter().flat_map(u32::to_le_bytes),
        ))
        .unwrap()
    };
    let module = swap(&Case::new(listing).before.module, known, unknown);
    assert_of_variants(&module, |variant| is_valid(&swap(variant, unknown, known)));
}

fn is_valid(module: &Module) -> bool {
    module
        .functions()
        .all(|it| module.verify_function(it.id()).is_ok())
}

#[test]
fn numbers_that_may_only_be_stored_are_never_chosen_between() {
    let case = Case::new(
        "OpCapability StorageBuffer16BitAccess
        %half = OpTypeFloat 16
        %entry = OpLabel
        %narrow = OpFConvert %half %float_1
        %wide = OpFConvert %float %narrow
        OpReturn",
    );
    assert_of_variants(&case.before.module, |variant| {
        let mut halves = variant.instructions().filter(|it| it.ty == named("half"));
        halves.all(|inst| inst.op == Op::FConvert)
    });
}

#[test]
fn a_dead_edge_in_1_6_is_refused_if_the_edge_is_there_already() {
    let mut recorder = recorder(&Case::in_version(6, LOOP));
    let pass = passes_named(&["add_dead_break".into()])[0];
    for _ in 0..200 {
        recorder.attempt(pass.run);
    }
    let start = Recording::new(&recorder.original, FactSequence::default(), recorder.steps);
    let (whole, _) = crate::replay::Variant::replay(&start, start.len());
    let unsplit = Vec::from_iter(whole.placed().filter(|it| it.1.name() != "split_block"));
    assert!(unsplit.iter().any(|it| it.1.name() == "add_dead_break"));
    assert!(is_valid(whole.derive(&unsplit).module()));
}

/// Rejects any module with this opcode, and stops after so many attempts.
struct Fussy(Op, usize);

impl Supervisor for Fussy {
    type Stop = &'static str;

    fn proceed(&mut self, _: usize) -> Result<(), Self::Stop> {
        self.1 = self.1.checked_sub(1).ok_or("stopped")?;
        Ok(())
    }

    fn complaint(&mut self, variant: &[u8]) -> Result<Option<String>, Self::Stop> {
        let module = Module::from_bytes(variant).unwrap();
        let has_op = module.instructions().any(|inst| inst.op == self.0);
        Ok(has_op.then(|| format!("no {}", self.0)))
    }
}

#[test]
fn steps_that_the_validator_rejects_are_dropped_and_others_take_their_place() {
    let start = Recording::new(
        &Case::new(LOOP).before.module,
        FactSequence::default(),
        vec![],
    );
    let passes = passes_named(&["memory".into(), "blocks".into()]);
    let options = Options {
        seed: 1,
        count: 200,
        donors: &[],
        passes: Some(&passes),
    };
    let mut fussy = Fussy(Op::CopyMemory, usize::MAX);
    let (recording, dropped) = record_supervised(&start, &options, &mut fussy).unwrap();
    assert_eq!(
        (recording.len(), fussy.complaint(&recording.replay())),
        (200, Ok(None))
    );
    assert!((1..=4).contains(&dropped.len()), "each pass is given up");
    assert!(
        dropped
            .iter()
            .all(|it| it.kind.ends_with("copy_memory") && it.complaint == "no OpCopyMemory")
    );

    let stopped = record_supervised(&start, &options, &mut Fussy(Op::Nop, 10));
    assert_eq!(stopped.err(), Some("stopped"));
}
