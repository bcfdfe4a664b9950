//! Moving instructions.

use super::prelude::*;

passes![move_instruction_down: 4, propagate_instruction_down: 4, propagate_instruction_up: 4];

fn move_instruction_down(r: &mut Recorder) -> Option<()> {
    r.propose(TransformationMoveInstructionDown {
        instruction: r.at(r.site()?),
    })
}

fn propagate_instruction_down(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction(|inst| inst.op.is_pure())?;
    // The copy in a successor with another way in would run where the original did not.
    let block = r.module().block(site.block)?;
    only_if(
        !block
            .body
            .iter()
            .any(|inst| hazards::may_trap(r.module(), inst)),
    )?;
    r.propose(TransformationPropagateInstructionDown {
        block_id: site.block.0,
        phi_fresh_id: r.fresh(),
        ..Default::default()
    })
}

fn propagate_instruction_up(r: &mut Recorder) -> Option<()> {
    let (site, _) = r.instruction(|inst| inst.op.is_pure())?;
    let code: Vec<_> = r.module().block(site.block)?.body.iter().collect();
    only_if(
        r.survives_copying(&code) && !code.iter().any(|inst| hazards::may_trap(r.module(), inst)),
    )?;
    let predecessors = r
        .module()
        .cfg(site.block)?
        .distinct_predecessors(site.block);
    r.propose(TransformationPropagateInstructionUp {
        block_id: site.block.0,
        predecessor_id_to_fresh_id: r.fresh_for(predecessors),
    })
}
