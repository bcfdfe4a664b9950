//! Takes variables out of the interface, so that their decorations can go.

use rustc_hash::FxHashSet;

use super::types::merge_twins;
use crate::reduce::module::interface::{is_bound, storage_class, with_parts};
use crate::reduce::module::liveness::describes_target;
use crate::reduce::module::prelude::*;

/// Makes all variables of a storage class private.
pub fn make_private(analysis: &Analysis) -> Vec<Cut> {
    use StorageClass::*;
    let module = analysis.module;
    let is_portable = |variable: &Instruction| {
        let parts = module
            .pointee(variable.ty)
            .map(|ty| module.nested_types(ty))
            .unwrap_or_default();
        parts.into_iter().all(|part| {
            module.ty(part).is_some_and(|it| {
                (it.is_scalar() || it.is_composite()) && it.width().is_none_or(|width| width >= 32)
            })
        })
    };
    // Atomics and interpolation work only in their own classes.
    let is_plainly_used = |class| {
        let points_there =
            |id| matches!(module.type_of(id), Some(Type::Pointer { class: it, .. }) if it == class);
        let mut users = analysis
            .sites()
            .map(|(_, inst)| inst)
            .filter(|inst| inst.ids().any(points_there));
        users.all(|it| {
            it.op.is_access_chain()
                || matches!(
                    it.op,
                    Op::Load | Op::Store | Op::CopyMemory | Op::CopyObject
                )
        })
    };
    let can_move = |&class: &StorageClass| {
        let mut variables = module
            .globals()
            .iter()
            .filter(|it| storage_class(it) == Some(class))
            .peekable();
        !analysis.scope.keeps_interface()
            && variables.peek().is_some()
            && variables.all(is_portable)
            && is_plainly_used(class)
    };
    let classes = [Uniform, StorageBuffer, PushConstant, Input, Output]
        .into_iter()
        .filter(can_move);
    classes
        .map(|class| {
            Cut::new(Id::NONE, move |editor| privatise(editor, class)).detail(class as u32)
        })
        .collect()
}

fn privatise(editor: &mut Editor, class: StorageClass) {
    let module = &editor.module;
    let is_moving = |it: &Instruction| {
        matches!(it.op, Op::Variable | Op::TypePointer) && it.word(0) == class as u32
    };
    let still_shared = with_parts(module, |it| is_bound(module, it) && !is_moving(it));
    let moving: FxHashSet<Id> = &with_parts(module, is_moving) - &still_shared;
    let lists_private = module.version() >= (1, 4);
    editor.rewrite(|inst| {
        if is_moving(inst) {
            inst.set(0, Operand::Literal(StorageClass::Private as u32));
        } else if inst.op == Op::EntryPoint && !lists_private {
            inst.operands
                .retain(|operand| operand.id().is_none_or(|id| !moving.contains(&id)));
        }
        !(describes_target(inst) && moving.contains(&inst.id_at(0)))
    });
    merge_twins(editor, []);
}
