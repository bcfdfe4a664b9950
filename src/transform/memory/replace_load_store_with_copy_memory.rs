//! Turns the store of a loaded value into an OpCopyMemory.

use super::pointer::Pointer;
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceLoadStoreWithCopyMemory {
    /// The store, and what replaces it.
    type Plan = (Site, Instruction);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (from, load) = cx.locate(&self.load_instruction_descriptor)?;
        let (to, store) = cx.locate(&self.store_instruction_descriptor)?;
        require!(
            load.op == Op::Load && store.op == Op::Store,
            "the instructions are not a load and a store"
        );
        require!(
            store.id_at(1) == load.id,
            load.id,
            "is not the value stored"
        );
        let between = cx
            .block(from.block)?
            .body
            .get(from.index..to.index)
            .filter(|_| from.block == to.block);
        let between = between.or_refuse("the store does not follow the load in its block")?;
        let (target, source) = (
            Pointer::of(cx, store.id_at(0))?,
            Pointer::of(cx, load.id_at(0))?,
        );
        let may_change = between
            .iter()
            .any(|inst| may_change_memory(inst.op, source.class));
        require!(
            !may_change,
            source.id,
            "may be written between the load and the store"
        );
        Ok((
            to,
            Instruction::effect(Op::CopyMemory, [target.id, source.id]),
        ))
    }

    fn apply(&self, (store, copy): Self::Plan, cx: &mut Context) {
        cx.module.edit(store, |store| *store = copy);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default()
            .at(&self.load_instruction_descriptor)
            .at(&self.store_instruction_descriptor)
    }

    fn describe(&self) -> String {
        let (load, store) = (
            place(&self.load_instruction_descriptor),
            place(&self.store_instruction_descriptor),
        );
        format!("replace {store} by an OpCopyMemory from the pointer of {load}")
    }
}

/// This is spirv-fuzz's list, which leaves out calls and control barriers.
fn may_change_memory(op: Op, class: StorageClass) -> bool {
    use StorageClass::{Function, Input, Private, Uniform, UniformConstant};
    match op {
        Op::Store | Op::CopyMemory | Op::CopyMemorySized => true,
        Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => true,
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => true,
        // A barrier lets in what other invocations wrote.
        Op::MemoryBarrier | Op::MemoryNamedBarrier => !matches!(
            class,
            Function | Private | Input | Uniform | UniformConstant
        ),
        _ => (Op::AtomicStore..=Op::AtomicXor).contains(&op),
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationReplaceLoadStoreWithCopyMemory as Replace;
    use crate::spirv::Op;
    use crate::transform::testing::*;

    fn case(class: &str, between: &str) -> Case {
        Case::new(&format!(
            "
              %source = OpVariable %{class}_int {class}
              %entry = OpLabel
              %target = OpVariable %Function_int Function
              %value = OpLoad %int %source
              {between}
              %other = OpLoad %int %target
            - OpStore %target %value
            + OpCopyMemory %target %source
              OpReturn
            "
        ))
    }

    fn replace(load: &str) -> Replace {
        Replace {
            load_instruction_descriptor: at(load, Op::Load),
            store_instruction_descriptor: at("other", Op::Store),
        }
    }

    #[test]
    fn replaces_the_store_and_keeps_the_load() {
        let case = case("Private", "");
        case.applies(replace("value"));
        case.refuses(replace("other"), "%other is not the value stored");
    }

    #[test]
    fn nothing_may_be_written_in_between() {
        for write in [
            "OpStore %target %int_1",
            "%old = OpAtomicIIncrement %int %source %int_4 %int_0",
        ] {
            case("Workgroup", write).refuses(replace("value"), "%source may be written");
        }
        case(
            "Workgroup",
            "%read = OpAtomicLoad %int %source %int_4 %int_0",
        )
        .applies(replace("value"));
        case("Private", "OpBranch %next \n %next = OpLabel")
            .refuses(replace("value"), "in its block");
    }

    #[test]
    fn a_barrier_matters_to_shared_memory_only() {
        let barrier = "OpMemoryBarrier %uint_2 %uint_264";
        case("Private", barrier).applies(replace("value"));
        case("Workgroup", barrier).refuses(replace("value"), "%source may be written");
    }
}
