//! Strips optional operands: control masks, branch weights, memory operands and initialisers.

use crate::reduce::module::prelude::*;

fn control_mask(inst: &Instruction) -> Option<usize> {
    match inst.op {
        Op::Function => Some(0),
        Op::SelectionMerge => Some(1),
        Op::LoopMerge => Some(2),
        _ => None,
    }
}

pub fn has_control_hint(inst: &Instruction) -> bool {
    control_mask(inst).is_some_and(|at| inst.word(at) != 0)
}

pub fn strip(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut cuts = vec![];
    for function in analysis
        .functions()
        .filter(|function| has_control_hint(&function.def))
        .map(Function::id)
    {
        let clear =
            |def: &mut Instruction, _: &mut Vec<Instruction>| def.set(0, Operand::Literal(0));
        cuts.push(Cut::new(function, move |editor| {
            editor.module.edit_signature(function, clear)
        }));
    }
    for (site, inst) in analysis.sites() {
        if let Some(plain) = plain(module, inst) {
            let simplify =
                move |editor: &mut Editor| editor.module.edit(site, |inst| *inst = plain.clone());
            cuts.push(Cut::new(site.block, simplify).detail((inst.op, inst.id, site.index)));
        }
    }
    for global in module
        .globals()
        .iter()
        .filter(|global| !analysis.frozen.contains(&global.id))
    {
        if let Some(plain) = plain(module, global) {
            cuts.push(Cut::new(global.id, move |editor| {
                editor.redefine_global(&plain)
            }));
        }
    }
    cuts
}

/// The instruction without its optional operands, if it has any.
fn plain(module: &Module, inst: &Instruction) -> Option<Instruction> {
    // An access through an address must state its alignment.
    let is_address = |id| {
        matches!(
            module.type_of(id),
            Some(Type::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            })
        )
    };
    let required = match inst.op {
        Op::Load | Op::Store | Op::CopyMemory if inst.ids().any(is_address) => return None,
        Op::Variable | Op::Load => 1,
        Op::Store | Op::CopyMemory | Op::SelectionMerge | Op::ImageSampleImplicitLod => 2,
        Op::BranchConditional | Op::LoopMerge => 3,
        _ => return None,
    };
    let mut plain = inst.clone();
    plain.operands.truncate(required);
    control_mask(inst).inspect(|&at| plain.set(at, Operand::Literal(0)));
    (plain != *inst).then_some(plain)
}
