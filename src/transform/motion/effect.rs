//! What an instruction does besides giving a result, as far as that restricts moving it.

use spirv::GlslStd450Op as Glsl;

use crate::transform::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    /// The pointers or images that it goes through.
    Memory {
        reads: Option<Id>,
        writes: Option<Id>,
    },
    Barrier,
    Unknown,
}

impl Effect {
    pub fn of(module: &Module, inst: &Instruction) -> Effect {
        let memory = |reads: Option<usize>, writes: Option<usize>| Effect::Memory {
            reads: reads.map(|operand| inst.id_at(operand)),
            writes: writes.map(|operand| inst.id_at(operand)),
        };
        let within = |first, last| (first..=last).contains(&inst.op);
        match inst.op {
            // Pure, but spirv-fuzz does not move them within a block.
            Op::Phi | Op::ArrayLength | Op::PtrEqual | Op::PtrNotEqual => Effect::Unknown,
            op if op == Op::Nop || op.is_pure() => Effect::None,
            Op::MemoryBarrier | Op::ControlBarrier | Op::MemoryNamedBarrier => Effect::Barrier,
            Op::Load | Op::AtomicLoad | Op::ImageSparseRead => memory(Some(0), None),
            _ if within(Op::ImageSampleImplicitLod, Op::ImageRead) => memory(Some(0), None),
            _ if within(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather) => {
                memory(Some(0), None)
            }
            Op::Store | Op::AtomicStore | Op::AtomicFlagClear | Op::ImageWrite => {
                memory(None, Some(0))
            }
            Op::CopyMemory => memory(Some(1), Some(0)),
            Op::AtomicFlagTestAndSet => memory(Some(0), Some(0)),
            _ if within(Op::AtomicExchange, Op::AtomicXor) => memory(Some(0), Some(0)),
            Op::ExtInst => match glsl_operation(module, inst) {
                Some(
                    Glsl::InterpolateAtCentroid
                    | Glsl::InterpolateAtSample
                    | Glsl::InterpolateAtOffset,
                ) => memory(Some(2), None),
                Some(Glsl::Modf | Glsl::Frexp) => memory(None, Some(3)),
                Some(_) => Effect::None,
                None => Effect::Unknown,
            },
            _ => Effect::Unknown,
        }
    }
}

fn glsl_operation(module: &Module, inst: &Instruction) -> Option<Glsl> {
    Glsl::from_u32(inst.word(1)).filter(|_| {
        module
            .def(inst.id_at(0))
            .is_some_and(|set| set.string(0) == "GLSL.std.450")
    })
}

/// Whether the instruction would give the same result in another block.
pub fn can_change_block(inst: &Instruction) -> bool {
    inst.op.is_pure() && inst.op != Op::Phi
}
