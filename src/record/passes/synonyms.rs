//! Making values that are known to be equal, and using one for another.

use transformation_add_synonym::SynonymType as Identity;

use super::composites::extract;
use super::prelude::*;
use crate::facts::Datum;
use crate::record::places::Use;

passes![
    add_loop_to_create_int_constant_synonym: 2,
    add_opphi_synonym: 4,
    add_synonym: 6,
    compute_data_synonym_fact_closure: 1,
    equation_instruction: 3,
    replace_id_with_synonym: 24,
    replace_irrelevant_id: 5,
    replace_opphi_id_from_dead_predecessor: 2,
];

/// Closing the facts takes time that grows with the square of this.
const LARGEST_CLOSED_CLASS: u32 = 50;

/// The data known to equal `id`, in an order that does not depend on how that came to be known.
fn synonyms_of<'r>(r: &'r Recorder, id: Id) -> Vec<&'r Datum> {
    let mut found: Vec<&Datum> = r.cx.facts.synonyms_of(id).collect();
    found.sort_by_key(|&datum| (datum.object, &datum.path));
    found
}

fn add_loop_to_create_int_constant_synonym(r: &mut Recorder) -> Option<()> {
    let module = r.module();
    let used = r.use_of(|id| {
        module.op(id) == Some(Op::Constant) && matches!(module.type_of(id), Some(INT | UINT))
    })?;
    let (site, ty, goal) = (
        r.site_before(used)?,
        module.type_id_of(used.id)?,
        module.def(used.id)?.word(0),
    );
    let (iterations, step) = (r.rng.between(1, 8), r.rng.below(16));
    let initial = r.scalar(ty, &[goal.wrapping_add(step * iterations)])?;
    let (step, iterations) = (r.scalar(ty, &[step])?, r.number(INT, iterations)?);
    r.number(INT, 0)
        .and(r.number(INT, 1))
        .and(r.ty(Type::Bool))?;
    let after = r.split(site)?;
    r.propose(TransformationAddLoopToCreateIntConstantSynonym {
        constant_id: used.id.0,
        initial_val_id: initial.0,
        step_val_id: step.0,
        num_iterations_id: iterations.0,
        block_after_loop_id: after.0,
        syn_id: r.fresh(),
        loop_id: r.fresh(),
        ctr_id: r.fresh(),
        temp_id: r.fresh(),
        eventual_syn_id: r.fresh(),
        incremented_ctr_id: r.fresh(),
        cond_id: r.fresh(),
        additional_block_id: if r.rng.coin() { r.fresh() } else { 0 },
    })
}

fn add_opphi_synonym(r: &mut Recorder) -> Option<()> {
    let (site, value) = r.operand(|ty| !ty.is_pointer())?;
    only_if(r.cx.can_have_synonym(value.id))?;
    let module = r.module();
    let whole = synonyms_of(r, value.id)
        .into_iter()
        .filter(|it| it.path.is_empty())
        .map(|it| it.object);
    let equal: Vec<Id> = whole
        .filter(|&id| module.type_id_of(id) == Some(value.ty))
        .chain([value.id])
        .collect();
    let input = |from: Id| {
        let end = module.block(from)?.terminator_site();
        let id = r.rng.pick(
            equal
                .iter()
                .filter(|&&id| module.is_available_before(id, end)),
        )?;
        Some(UInt32Pair {
            first: from.0,
            second: id.0,
        })
    };
    let pred_to_id = module
        .cfg(site.block)?
        .distinct_predecessors(site.block)
        .into_iter()
        .map(input)
        .collect::<Option<_>>()?;
    r.propose(TransformationAddOpPhiSynonym {
        block_id: site.block.0,
        pred_to_id,
        fresh_id: r.fresh(),
    })
}

fn add_synonym(r: &mut Recorder) -> Option<()> {
    use Identity::*;
    let (site, value) = r.operand(|_| true)?;
    let (lane, count) = r.module().lanes(value.ty)?;
    let identities: &[Identity] = match lane {
        Type::Bool => &[CopyObject, LogicalAnd, LogicalOr],
        Type::Int { .. } => &[CopyObject, AddZero, SubZero, MulOne, BitwiseOr, BitwiseXor],
        // Adding zero would turn -0.0 into 0.0.
        Type::Float { .. } => &[CopyObject, SubZero, MulOne],
        _ => &[CopyObject],
    };
    let identity = *r.rng.pick(identities)?;
    match identity {
        CopyObject => {}
        MulOne | LogicalAnd => {
            let one = r.one(lane)?;
            if count > 1 {
                r.composite(value.ty, &vec![one; count as usize])?;
            }
        }
        _ => drop(r.zero(value.ty)?),
    }
    r.propose(TransformationAddSynonym {
        result_id: value.id.0,
        synonym_type: identity.into(),
        synonym_fresh_id: r.fresh(),
        insert_before: r.at(site),
    })
}

fn compute_data_synonym_fact_closure(r: &mut Recorder) -> Option<()> {
    r.cx.facts.named_data().next()?;
    r.propose(TransformationComputeDataSynonymFactClosure {
        maximum_equivalence_class_size: LARGEST_CLOSED_CLASS,
    })
}

/// Adds two operations that cancel, or one conversion. No integer is bitcast to a float, whose
/// synonyms need not keep the bits of a denormal or a NaN.
fn equation_instruction(r: &mut Recorder) -> Option<()> {
    let (site, x) = r.operand(|ty| ty.is_scalar() || ty.is_vector())?;
    let equation = |r: &mut Recorder, site, op: Op, operands: &[Id]| {
        let (in_operand_id, instruction_to_insert_before) =
            (numbers(operands.iter().copied()), r.at(site));
        r.define(|fresh_id| TransformationEquationInstruction {
            fresh_id,
            opcode: op.0,
            in_operand_id,
            instruction_to_insert_before,
        })
    };
    let (first, second) = match r.module().lanes(x.ty)?.0 {
        Type::Bool => (Op::LogicalNot, Op::LogicalNot),
        Type::Float { .. } => return equation(r, site, Op::Bitcast, &[x.id]).map(drop),
        _ if r.rng.percent(20) => {
            return equation(
                r,
                site,
                r.rng.pick([Op::ConvertSToF, Op::ConvertUToF])?,
                &[x.id],
            )
            .map(drop);
        }
        _ => r.rng.pick([
            (Op::SNegate, Op::SNegate),
            (Op::IAdd, Op::ISub),
            (Op::ISub, Op::IAdd),
        ])?,
    };
    let y = if first == second {
        vec![]
    } else {
        vec![r.value(site, |y| y.ty == x.ty)?.id]
    };
    let halfway = equation(r, site, first, &[&[x.id], &y[..]].concat())?;
    equation(r, site.plus(1), second, &[&[halfway], &y[..]].concat()).map(drop)
}

/// A synonym that is part of a composite is extracted first.
fn replace_id_with_synonym(r: &mut Recorder) -> Option<()> {
    let used = r.use_of(|id| r.cx.facts.synonyms_of(id).nth(1).is_some())?;
    let (module, site) = (r.module(), r.site_before(used)?);
    only_if(hazards::may_vary(module, used))?;
    let is_other =
        |it: &&Datum| it.object != used.id && module.is_available_before(it.object, site);
    let Datum { object, path } = r
        .rng
        .pick(synonyms_of(r, used.id).into_iter().filter(is_other))?
        .clone();
    let (synonym, used) = if path.is_empty() {
        (object, used)
    } else {
        let moved = usize::from(site.block == used.site.block && site.index <= used.site.index);
        (
            extract(r, site, object, path.to_vec())?,
            Use {
                site: used.site.plus(moved),
                ..used
            },
        )
    };
    r.propose(TransformationReplaceIdWithSynonym {
        id_use_descriptor: r.at_use(used),
        synonymous_id: synonym.0,
    })
}

fn replace_irrelevant_id(r: &mut Recorder) -> Option<()> {
    let used = r.use_of(|id| r.cx.is_irrelevant(id))?;
    only_if(hazards::may_vary(r.module(), used))?;
    let ty = r.module().type_id_of(used.id)?;
    let replacement = r.value(r.site_before(used)?, |it| it.ty == ty && it.id != used.id)?;
    r.propose(TransformationReplaceIrrelevantId {
        id_use_descriptor: r.at_use(used),
        replacement_id: replacement.id.0,
    })
}

fn replace_opphi_id_from_dead_predecessor(r: &mut Recorder) -> Option<()> {
    let is_dead = |&(_, from): &(Id, Id)| r.cx.facts.is_dead(from);
    let (_, phi) =
        r.instruction(|inst| inst.op == Op::Phi && inst.phi_inputs().any(|input| is_dead(&input)))?;
    let (old, from) = r.rng.pick(phi.phi_inputs().filter(is_dead))?;
    let new = r.value(r.module().block(from)?.ending(), |it| {
        it.ty == phi.ty && it.id != old
    })?;
    r.propose(TransformationReplaceOpPhiIdFromDeadPredecessor {
        opphi_id: phi.id.0,
        pred_label_id: from.0,
        replacement_id: new.id.0,
    })
}
