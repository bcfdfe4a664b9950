//! Copies a pointee into a new variable.

use rustc_hash::FxHashSet;

use super::pointer::Pointer;
use super::scratch_variable::ScratchVariable;
use crate::transform::prelude::*;

impl Transform for proto::TransformationAddCopyMemory {
    type Plan = (Site, ScratchVariable);

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let target = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_point(&self.instruction_descriptor, Op::CopyMemory)?;
        let Pointer {
            id: source,
            pointee,
            ..
        } = Pointer::usable_at(cx, self.source_id, site)?;
        require!(
            !cx.module.is_interface_block(pointee),
            source,
            "points to an interface block"
        );
        require!(
            can_be_copied(&cx.module, pointee),
            source,
            "points to something that cannot be copied"
        );
        Ok((
            site,
            ScratchVariable::plan(cx, target, self.storage_class, pointee, self.initializer_id)?,
        ))
    }

    fn apply(&self, (site, variable): Self::Plan, cx: &mut Context) {
        let target = variable.pointer.id;
        let copy = Instruction::effect(Op::CopyMemory, [target, Id(self.source_id)]);
        variable.add(&mut cx.module, site, [copy]);
        cx.add_irrelevant_pointee(target);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.source_id]).at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        let (source, target) = (Id(self.source_id), Id(self.fresh_id));
        let (class, before) = (
            storage_class(self.storage_class),
            place(&self.instruction_descriptor),
        );
        format!("copy the memory at {source} to a new {class} variable {target} before {before}")
    }
}

/// Whether the type is plain data. Like spirv-fuzz, this does not look into a sized array.
fn can_be_copied(module: &Module, ty: Id) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Some(Type::Struct) => {
                pending.extend(module.members(ty).filter(|&member| seen.insert(member)))
            }
            Some(other) if other.is_scalar() || other.is_composite() => {}
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddCopyMemory as Copy;
    use crate::spirv::{Op, StorageClass};
    use crate::transform::testing::*;

    fn copy(source: &str, class: StorageClass, initializer: &str) -> Copy {
        Copy {
            instruction_descriptor: at("entry", Op::Return),
            fresh_id: id("target"),
            source_id: id(source),
            storage_class: class as u32,
            initializer_id: id(initializer),
        }
    }

    #[test]
    fn copies_into_an_irrelevant_local() {
        let case = Case::new(
            "
              %source = OpVariable %Private_int Private
              %entry = OpLabel
            + %target = OpVariable %Function_int Function %int_0
            + OpCopyMemory %target %source
              OpReturn
            ",
        );
        let after = case.applies(copy("source", StorageClass::Function, "int_0"));
        assert!(after.facts.is_pointee_irrelevant(named("target")));
    }

    #[test]
    fn copies_into_a_global() {
        let case = Case::new(
            "
            + %target = OpVariable %Private_int Private %int_0
              %entry = OpLabel
              %source = OpVariable %Function_int Function
            + OpCopyMemory %target %source
              OpReturn ; %float_0
            ",
        );
        case.applies(copy("source", StorageClass::Private, "int_0"));
        case.refuses(
            copy("source", StorageClass::Workgroup, "int_0"),
            "must be Private or Function",
        );
        case.refuses(
            copy("source", StorageClass::Private, "float_0"),
            "%float_0 has the wrong type",
        );
    }

    #[test]
    fn copies_only_plain_data() {
        let case = Case::new(
            "
              OpDecorate %block Block
              %block = OpTypeStruct %int
              %endless = OpTypeRuntimeArray %int
              %open = OpTypeStruct %int %endless
              %Uniform_block = OpTypePointer Uniform %block
              %Uniform_open = OpTypePointer Uniform %open
              %uniforms = OpVariable %Uniform_block Uniform
              %buffer = OpVariable %Uniform_open Uniform
              %entry = OpLabel
              OpReturn ; %int_0
            ",
        );
        case.refuses(
            copy("uniforms", StorageClass::Private, "int_0"),
            "an interface block",
        );
        case.refuses(
            copy("buffer", StorageClass::Private, "int_0"),
            "cannot be copied",
        );
    }
}
