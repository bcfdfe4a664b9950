//! Adding and removing selections around groups of blocks.

use super::prelude::*;

passes![
    duplicate_region_with_selection: 3,
    flatten_conditional_branch: 4,
    replace_opselect_with_conditional_branch: 3,
    wrap_region_in_selection: 3,
];

/// Copies of copies grow exponentially, so nothing longer is duplicated or inlined.
pub const LONGEST_COPY: usize = 200;

/// A region that starts just after a cut, and the block before it.
fn region_after_cut(r: &mut Recorder) -> Option<(Id, Id, Id)> {
    let (before, exit) = r.region()?;
    let entry = r.split_at_start(before)?;
    Some((before, entry, if exit == before { entry } else { exit }))
}

fn duplicate_region_with_selection(r: &mut Recorder) -> Option<()> {
    let (before, entry, exit) = region_after_cut(r)?;
    if let Some(header) = r.module().block(exit).filter(|exit| exit.merge().is_some()) {
        r.split(header.ending())?;
    }
    let code = r.code_between(entry, exit);
    only_if(code.len() <= LONGEST_COPY && r.survives_copying(&code))?;
    let condition = if hazards::needs_convergence(r.module(), code) {
        r.boolean(r.rng.coin())?
    } else {
        let boolean = r.ty(Type::Bool)?;
        r.filler(r.module().block(before)?.ending(), boolean)?
    };
    r.propose(TransformationDuplicateRegionWithSelection {
        new_entry_fresh_id: r.fresh(),
        condition_id: condition.0,
        merge_label_fresh_id: r.fresh(),
        entry_block_id: entry.0,
        exit_block_id: exit.0,
        ..Default::default()
    })
}

fn flatten_conditional_branch(r: &mut Recorder) -> Option<()> {
    let header = r.block(|block| {
        block.is_selection_header() && block.terminator().op == Op::BranchConditional
    })?;
    let (module, header, merge) = (r.module(), header.id(), header.merge_block()?);
    let function = module.function_of(header)?;
    let arms = function
        .blocks()
        .filter(|block| function.cfg().enclosing_header(block.id()) == Some(header));
    let code = arms
        .flat_map(|block| &block.body)
        .chain(module.block(merge)?.phis());
    let results: Vec<Instruction> = code.filter(|inst| inst.ty.is_some()).cloned().collect();
    only_if(!results.iter().any(|inst| hazards::may_trap(module, inst)))?;

    let mut selectors = [0; 3];
    for inst in results {
        match r.module().ty(inst.ty)? {
            Type::Vector {
                count: count @ 2..=4,
                ..
            } if inst.op == Op::Phi => {
                let component = r.ty(Type::Bool)?;
                r.ty(Type::Vector { component, count })?;
                selectors[count as usize - 2] = r.fresh();
            }
            // A guarded result needs a zero to stand in for it, or spirv-fuzz skips the whole step.
            ty if ty != Type::Void && !inst.op.is_pure() => drop(r.irrelevant_zero(inst.ty)?),
            _ => {}
        }
    }
    r.propose(TransformationFlattenConditionalBranch {
        header_block_id: header.0,
        true_branch_first: r.rng.coin(),
        fresh_id_for_bvec2_selector: selectors[0],
        fresh_id_for_bvec3_selector: selectors[1],
        fresh_id_for_bvec4_selector: selectors[2],
        side_effect_wrapper_info: vec![],
    })
}

fn replace_opselect_with_conditional_branch(r: &mut Recorder) -> Option<()> {
    let (site, select) = r.instruction_of(&[Op::Select])?;
    only_if(!hazards::may_be_undefined(r.module(), select.id_at(0)))?;
    r.split(site)?;
    let arms = r.rng.pick([[true, true], [true, false], [false, true]])?;
    let [true_block_id, false_block_id] =
        arms.map(|has_block| if has_block { r.fresh() } else { 0 });
    r.propose(TransformationReplaceOpSelectWithConditionalBranch {
        select_id: select.id.0,
        true_block_id,
        false_block_id,
    })
}

fn wrap_region_in_selection(r: &mut Recorder) -> Option<()> {
    let (header, entry, last) = region_after_cut(r)?;
    let merge = r.split(r.module().block(last)?.ending())?;
    // The condition is irrelevant, so it may come to differ between invocations.
    only_if(!hazards::needs_convergence(
        r.module(),
        r.code_between(entry, last),
    ))?;
    let branch_condition = r.rng.coin();
    r.irrelevant_boolean(branch_condition)?;
    r.propose(TransformationWrapRegionInSelection {
        region_entry_block_id: header.0,
        region_exit_block_id: merge.0,
        branch_condition,
    })
}
