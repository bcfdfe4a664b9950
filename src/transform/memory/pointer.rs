//! Pointers that a new instruction goes through, and what SPIR-V allows with them.

use spirv::{MemorySemantics, Scope};

use crate::transform::prelude::*;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
}

impl Pointer {
    pub fn of(cx: &Context, id: impl Into<Id>) -> Checked<Pointer> {
        match cx.value(id)? {
            (def, Type::Pointer { class, pointee }) => Ok(Pointer {
                id: def.id,
                class,
                pointee,
            }),
            (def, _) => Err(Refusal::about(def.id, "is not a pointer")),
        }
    }

    /// A pointer that a new instruction before `site` may go through.
    pub fn usable_at(cx: &Context, id: u32, site: Site) -> Checked<Pointer> {
        let pointer = Pointer::of(cx, id)?;
        let (def, _) = cx.available(id, site)?;
        require!(
            !matches!(def.op, Op::ConstantNull | Op::Undef),
            id,
            "is a null or undefined pointer"
        );
        Ok(pointer)
    }

    pub fn load(self, result: Id) -> Instruction {
        Instruction::value(Op::Load, self.pointee, result, [self.id])
    }

    pub fn store(self, value: Id) -> Instruction {
        Instruction::effect(Op::Store, [self.id, value])
    }

    /// The leading operands of an atomic access that synchronises with no other invocation.
    pub fn atomic_operands(self, cx: &Context, scope: u32, semantics: u32) -> Checked<[Id; 3]> {
        let own_memory = match self.class {
            StorageClass::Workgroup => MemorySemantics::WORKGROUP_MEMORY,
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
                MemorySemantics::UNIFORM_MEMORY
            }
            StorageClass::CrossWorkgroup => MemorySemantics::CROSS_WORKGROUP_MEMORY,
            StorageClass::AtomicCounter => MemorySemantics::ATOMIC_COUNTER_MEMORY,
            StorageClass::Image => MemorySemantics::IMAGE_MEMORY,
            _ => MemorySemantics::empty(),
        };
        let number = |id: u32| {
            let (def, ty) = cx.value(id)?;
            let fits = def.op == Op::Constant && matches!(ty, Type::Int { width: 32, .. });
            require!(fits, id, "is not a 32-bit integer constant");
            Ok(def.word(0))
        };
        require!(
            number(scope)? == Scope::Invocation as u32,
            scope,
            "is not the Invocation scope"
        );
        require!(
            number(semantics)? == own_memory.bits(),
            semantics,
            "is the wrong semantics for the pointer"
        );
        Ok([self.id, Id(scope), Id(semantics)])
    }

    /// It goes by the pointer's own type, so a pointer to a member of a `BufferBlock` is read-only.
    pub fn is_read_only(self, module: &Module) -> bool {
        if !module.has_capability(Capability::Shader) {
            return self.class == StorageClass::UniformConstant;
        }
        let resource = match module.ty(self.pointee) {
            Some(Type::Array { element, .. } | Type::RuntimeArray { element }) => element,
            _ => self.pointee,
        };
        let is_storage_image = |ty: &Instruction| ty.op == Op::TypeImage && ty.word(5) != 1;
        let class_is_writable = match self.class {
            StorageClass::UniformConstant => module.def(resource).is_some_and(is_storage_image),
            StorageClass::Uniform => module.has_decoration(resource, Decoration::BufferBlock),
            StorageClass::PushConstant | StorageClass::Input => false,
            _ => true,
        };
        !class_is_writable || module.has_decoration(self.id, Decoration::NonWritable)
    }
}
