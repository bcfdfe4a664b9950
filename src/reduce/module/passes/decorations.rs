//! Strips decorations, apart from those that Vulkan requires of what is still in use.

use crate::reduce::module::interface::{is_bound, with_parts};
use crate::reduce::module::liveness::describes_target;
use crate::reduce::module::prelude::*;

pub fn strip(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let is_address = |global: &Instruction| {
        matches!(
            module.ty(global.id),
            Some(Type::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            })
        )
    };
    let shared = with_parts(module, |global| {
        is_bound(module, global) || is_address(global)
    });
    let can_go = |inst: &&Instruction| {
        let target = inst.id_at(0);
        if matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
            return !module.is_decorated(target);
        }
        let on_member = matches!(inst.op, Op::MemberDecorate | Op::MemberDecorateString);
        let Some(decoration) = Decoration::from_u32(inst.word(1 + usize::from(on_member))) else {
            return false;
        };
        let is_private =
            !shared.contains(&target) && module.op(target) != Some(Op::DecorationGroup);
        let is_export = decoration == Decoration::LinkageAttributes
            && inst.words().last() != Some(spirv::LinkageType::Import as u32)
            && !analysis.scope.keeps_interface();
        describes_target(inst)
            && !analysis.frozen.contains(&target)
            && (is_optional(decoration) || is_export || is_private && is_layout(decoration))
    };
    module
        .section(Section::Annotations)
        .iter()
        .filter(can_go)
        .map(Cut::dropping)
        .collect()
}

fn is_optional(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        RelaxedPrecision | NoContraction | NoSignedWrap | NoUnsignedWrap | FPFastMathMode | SpecId
    ) || matches!(
        decoration,
        Invariant | Centroid | Sample | NoPerspective | Uniform | UniformId | NonUniform
    ) || matches!(
        decoration,
        Coherent | Volatile | Restrict | NonWritable | NonReadable
    ) || matches!(
        decoration,
        GLSLShared | GLSLPacked | UserSemantic | UserTypeGOOGLE | CounterBuffer
    ) || matches!(
        decoration,
        FuncParamAttr
            | Alignment
            | AlignmentId
            | MaxByteOffset
            | MaxByteOffsetId
            | Constant
            | CPacked
    ) || matches!(
        decoration,
        FPRoundingMode | SaturatedConversion | Stream | XfbBuffer | XfbStride
    )
}

fn is_layout(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        Block | BufferBlock | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor
    )
}
