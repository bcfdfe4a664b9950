//! Reducing the functions that `add_function` transformations donate.

use rustc_hash::FxHashSet;

use crate::proto::{Kind, TransformationAddFunction};
use crate::recording::Step;
use crate::reduce::{Memory, Reduction, Scope, Undef};
use crate::replay::Variant;
use crate::spirv::{Function, Id, Instruction, Module, Op};

/// `None` unless step `at` adds a function.
pub fn reduction(best: &Variant, at: usize, memory: Memory) -> Option<Reduction<Variant>> {
    let Kind::AddFunction(donation) = best.steps()[at].kind()? else {
        return None;
    };
    let before = best.context_after(at);
    let function = Function::from_messages(&donation.instruction, &before.module).ok()?;
    let (id, mut module) = (function.id(), before.module);

    // Using any other global could change what the shader computes.
    let already_used: FxHashSet<Id> = function.instructions().flat_map(Instruction::ids).collect();
    let variables = module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::Variable)
        .map(|inst| inst.id);
    let forbidden: FxHashSet<Id> = variables
        .filter(|&it| !before.facts.is_pointee_irrelevant(it) && !already_used.contains(&it))
        .collect();

    module.add_function(function);
    let touched = crate::reduce::touched(&module, best.module());
    let scope = Scope::Body {
        function: id,
        undef: if donation.is_livesafe {
            Undef::Forbidden
        } else {
            Undef::Allowed
        },
    };
    let (variant, donation) = (
        best.clone(),
        TransformationAddFunction {
            instruction: vec![],
            ..TransformationAddFunction::clone(donation)
        },
    );
    let realise = move |module: &Module| {
        let function = module.function(id)?;
        let is_harmless = !function
            .instructions()
            .flat_map(Instruction::ids)
            .any(|it| forbidden.contains(&it));
        is_harmless.then(|| with_body(&variant, at, &donation, function))?
    };
    Some(Reduction::new(
        (module, best.clone()),
        scope,
        touched,
        memory,
        realise,
    ))
}

/// `None` unless every step still applies. That of a livesafe function checks that it stays so.
fn with_body(
    variant: &Variant,
    at: usize,
    donation: &TransformationAddFunction,
    function: &Function,
) -> Option<Variant> {
    let mut sequence: Vec<_> = variant.placed().collect();
    sequence[at].1 = Step::new(TransformationAddFunction {
        instruction: function.to_messages(),
        ..donation.clone()
    });
    let derived = variant.derive(&sequence);
    (derived.steps().len() == sequence.len()).then_some(derived)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::proto::{self, FactSequence};
    use crate::recording::Recording;
    use crate::transform::testing::{Case, at, id, named};

    const DONOR: &str = "
          %signature = OpTypeFunction %int %int
          %precious = OpVariable %Private_int Private
          %entry = OpLabel
          OpReturn
          %f = OpFunction %int None %signature
          %n = OpFunctionParameter %int
          %start = OpLabel
          %sum = OpIAdd %int %n %int_1
          %small = OpSLessThan %bool %sum %int_1
          OpSelectionMerge %end None
          OpBranchConditional %small %then %end
          %then = OpLabel
          %product = OpIMul %int %sum %sum
          %quotient = OpSDiv %int %product %int_77
          OpBranch %end
          %end = OpLabel
          %result = OpPhi %int %sum %start %quotient %then
          OpReturnValue %result
          OpFunctionEnd
    ";

    /// Declares a constant, adds a function that uses it, and then takes the `later` steps.
    fn recording(is_livesafe: bool, later: Vec<Step>) -> Recording {
        donating(DONOR, is_livesafe, later)
    }

    fn donating(listing: &str, is_livesafe: bool, later: Vec<Step>) -> Recording {
        let donor = Case::new(listing).before.module;
        let original = donor.rewrite(|inst| ![named("f"), named("int_77")].contains(&inst.id));
        let constant = proto::TransformationAddConstantScalar {
            fresh_id: id("int_77"),
            type_id: id("int"),
            word: vec![77],
            is_irrelevant: false,
        };
        let instruction = donor.function(named("f")).unwrap().to_messages();
        let donation = TransformationAddFunction {
            instruction,
            is_livesafe,
            ..Default::default()
        };
        let steps = [Step::new(constant), Step::new(donation)]
            .into_iter()
            .chain(later)
            .collect();
        Recording::new(&original, FactSequence::default(), steps)
    }

    fn code(bytes: &[u8]) -> Vec<Op> {
        let module = Module::from_bytes(bytes).unwrap();
        module
            .function(named("f"))
            .into_iter()
            .flat_map(Function::sites)
            .map(|(_, inst)| inst.op)
            .collect()
    }

    fn shrink(recording: &Recording, needed: &[Op]) -> (usize, Vec<Op>) {
        let shrunk = recording
            .shrink(|bytes| needed.iter().all(|op| code(bytes).contains(op)))
            .unwrap();
        (shrunk.len(), code(&shrunk.replay()))
    }

    #[test]
    fn a_smaller_body_frees_the_steps_that_enabled_it() {
        for is_livesafe in [false, true] {
            assert_eq!(
                shrink(&recording(is_livesafe, vec![]), &[Op::IMul]),
                (1, vec![Op::IMul, Op::ReturnValue])
            );
        }
    }

    #[test]
    fn one_needed_instruction_among_many_takes_about_as_many_tests_as_its_place_has_bits() {
        let line = |at: usize| {
            let op = if at == 77 { "OpSDiv" } else { "OpIAdd" };
            format!("%v{} = {op} %int %v{at} %n\n", at + 1)
        };
        let lines = String::from_iter((0..128).map(line));
        let donor = DONOR.replace("OpSDiv", "OpISub").replace(
            "%sum = OpIAdd %int %n %int_1",
            &format!("%v0 = OpIAdd %int %n %n\n{lines}%sum = OpIAdd %int %v128 %int_1"),
        );
        let tests = AtomicUsize::new(0);
        let has_division = |bytes: &[u8]| {
            tests.fetch_add(1, Ordering::Relaxed);
            code(bytes).contains(&Op::SDiv)
        };
        let shrunk = donating(&donor, false, vec![])
            .shrink(has_division)
            .unwrap();
        assert_eq!(code(&shrunk.replay()), [Op::SDiv, Op::ReturnValue]);
        let tests = tests.into_inner();
        // The others go to the sequence, to the passes and to the confirmation.
        assert!(tests <= 7 + 12, "{tests} tests");
    }

    #[test]
    fn what_a_later_step_needs_stays() {
        let negation = proto::TransformationEquationInstruction {
            fresh_id: id("negated"),
            opcode: Op::SNegate.0,
            in_operand_id: vec![id("sum")],
            instruction_to_insert_before: at("sum", Op::SLessThan),
        };
        let shrunk = shrink(&recording(true, vec![Step::new(negation)]), &[Op::SNegate]);
        assert_eq!(
            shrunk,
            (
                2,
                vec![Op::IAdd, Op::SNegate, Op::SLessThan, Op::ReturnValue]
            )
        );
    }
}
