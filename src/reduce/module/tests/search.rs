//! Whole reductions.

use super::*;
use crate::transform::testing::{Case, named};

fn example() -> Module {
    Module::from_bytes(include_bytes!(
        "../../../../examples/spirv-cross-assertion/original.spv"
    ))
    .unwrap()
}

/// `length` stores, of which only the one of `%culprit` needs a division.
fn stores(length: usize, culprit: usize) -> Module {
    let store = |at| {
        let op = if at == culprit { "OpSDiv" } else { "OpIAdd" };
        format!("%v{at} = {op} %int %int_1 %int_2\nOpStore %target %v{at}\n")
    };
    let code: String = (0..length).map(store).collect();
    Case::new(&format!(
        "%target = OpVariable %Private_int Private\n%entry = OpLabel\n{code}OpReturn"
    ))
    .before
    .module
}

#[test]
fn a_test_that_accepts_anything_leaves_an_empty_shader_with_compact_ids() {
    let minimal = reduce(&example(), WHOLE, 1, |_| true);
    assert_eq!(
        (minimal.instruction_count(), minimal.bound()),
        (9, 5),
        "{minimal}"
    );
}

#[test]
fn a_test_that_accepts_nothing_leaves_the_module_as_it_was() {
    let module = stores(8, 0);
    assert_eq!(
        reduce(&module, WHOLE, 1, |_| false).to_words(),
        module.to_words()
    );
}

#[test]
fn the_result_is_a_fixed_point_whatever_the_number_of_jobs() {
    let is_interesting = |it: &Module| {
        [Op::LoopMerge, Op::Phi, Op::Load]
            .iter()
            .all(|&op| count(it, op) > 0)
    };
    let minimal = reduce(&example(), WHOLE, 1, is_interesting);
    assert!(
        is_interesting(&minimal) && minimal.instruction_count() <= 25,
        "{minimal}"
    );
    assert_eq!(
        reduce(&example(), WHOLE, 4, is_interesting).to_words(),
        minimal.to_words()
    );
    assert_eq!(
        reduce(&minimal, WHOLE, 1, is_interesting).to_words(),
        minimal.to_words()
    );
}

#[test]
fn one_needed_instruction_among_many_takes_few_tests() {
    let mut tests = 0;
    let minimal = reduce(&stores(256, 100), WHOLE, 1, |it| {
        (tests += 1, count(it, Op::SDiv) == 1).1
    });
    assert_eq!(minimal.instruction_count(), 12, "{minimal}");
    assert!(tests <= 25, "{tests} tests");
}

#[test]
fn what_transformations_touched_is_spared_first() {
    use crate::search::Search;
    let (module, original) = (stores(8, 0), stores(8, usize::MAX));
    let mut touched = crate::reduce::module::touched(&original, &module);
    assert_eq!(
        touched,
        ["v0", "entry", "main"].map(named).into_iter().collect()
    );
    touched.remove(&named("entry"));
    let search = Reduction::new(
        (module.clone(), module),
        WHOLE,
        touched,
        Memory::default(),
        |it| Some(it.clone()),
    );
    let first = search.ask().unwrap().candidate;
    assert!(
        count(&first, Op::SDiv) == 1 && count(&first, Op::IAdd) < 7,
        "{first}"
    );
}

#[test]
fn an_instruction_beyond_the_grammar_keeps_what_it_may_use() {
    let mut module = stores(4, 0);
    let unknown = Instruction::effect(Op(0x7FF0), []).with_literals([named("v2").0]);
    module.insert(
        module.block(named("entry")).unwrap().ending(),
        [unknown.clone()],
    );
    let minimal = reduce(&module, WHOLE, 1, |_| true);
    assert!(
        minimal.instructions().any(|inst| *inst == unknown) && minimal.def(named("v2")).is_some(),
        "{minimal}"
    );
    assert_eq!(count(&minimal, Op::Store), 0);
}
