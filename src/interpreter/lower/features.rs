//! The capabilities and execution modes whose meaning the interpreter knows.

use spirv::{BuiltIn, ExecutionMode};

use super::{Lowered, Lowering};
use crate::interpreter::error::Error;
use crate::pipeline::CompareOp;
use crate::spirv::{Capability, Decoration, Id, Instruction, Module, Op, Section};

/// No device that we know of has larger workgroups.
const MOST_INVOCATIONS: u64 = 2048;

/// Some of these bring instructions or built-in variables that are refused where they are used.
#[rustfmt::skip]
const CAPABILITIES: &[Capability] = {
    use Capability::*;
    &[
        Matrix, Shader, Geometry, Tessellation, ClipDistance, CullDistance, DrawParameters, SampleRateShading,
        DerivativeControl, InterpolationFunction, DemoteToHelperInvocation, GroupNonUniform,
        Float16, Float64, Int8, Int16, Int64, Int64Atomics,
        StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8,
        StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
        VariablePointers, VariablePointersStorageBuffer, VulkanMemoryModel, VulkanMemoryModelDeviceScope,
        Sampled1D, Image1D, SampledBuffer, ImageBuffer, SampledCubeArray, ImageCubeArray, ImageQuery, MinLod,
        ImageGatherExtended, StorageImageExtendedFormats, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat,
        RuntimeDescriptorArray, ShaderNonUniform,
        UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing,
        StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing,
        SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing,
        StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing,
        UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing,
        StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing,
    ]
};

pub fn check_capabilities(module: &Module) -> Lowered {
    for inst in module.section(Section::Capabilities) {
        match Capability::from_u32(inst.word(0)) {
            Some(known) if CAPABILITIES.contains(&known) => {}
            Some(other) => return Err(Error::unsupported(format!("the capability {other:?}"))),
            None => return Err(Error::unsupported(format!("capability {}", inst.word(0)))),
        }
    }
    Ok(())
}

impl<'w> Lowering<'_, 'w> {
    pub(super) fn read_execution_modes(&mut self, entry: &Instruction) -> Lowered {
        let mut size = [1; 3];
        let modes = self.module.section(Section::ExecutionModes).iter();
        for inst in modes.filter(|it| it.id_at(0) == entry.id_at(1)) {
            self.begin(Id::NONE, inst);
            match ExecutionMode::from_u32(inst.word(1)) {
                Some(ExecutionMode::OriginUpperLeft | ExecutionMode::DepthReplacing) => {}
                Some(ExecutionMode::EarlyFragmentTests) => self.program.has_early_tests = true,
                Some(ExecutionMode::DepthGreater) => {
                    self.program.depth_promise = Some(CompareOp::GreaterOrEqual)
                }
                Some(ExecutionMode::DepthLess) => {
                    self.program.depth_promise = Some(CompareOp::LessOrEqual)
                }
                Some(ExecutionMode::DepthUnchanged) => {
                    self.program.depth_promise = Some(CompareOp::Equal)
                }
                Some(ExecutionMode::LocalSize) => size = [2, 3, 4].map(|at| inst.word(at).into()),
                Some(ExecutionMode::LocalSizeId) => {
                    for (at, side) in (2..).zip(&mut size) {
                        *side = self.literal(inst.id_at(at))?;
                    }
                }
                _ => return Err(self.unsupported("the execution mode")),
            }
        }
        // The built-in constant overrides the mode.
        for inst in self
            .module
            .globals()
            .iter()
            .filter(|it| it.op != Op::Variable)
        {
            let built_in = self.decorations.get(inst.id, Decoration::BuiltIn);
            if built_in == Some(BuiltIn::WorkgroupSize as u32) {
                self.begin(Id::NONE, inst);
                for (&register, side) in self.scalars(inst.id)?.iter().zip(&mut size) {
                    *side = self
                        .bits_of(register)
                        .ok_or_else(|| self.invalid("needs constants"))?;
                }
            }
        }
        match size
            .iter()
            .fold(1, |count: u64, &side| count.saturating_mul(side))
        {
            0 => return Err(self.invalid("gives a workgroup no invocations")),
            1..=MOST_INVOCATIONS => self.program.workgroup_size = size.map(|side| side as u32),
            count => {
                return Err(Error::unsupported(format!(
                    "workgroups of {count} invocations"
                )));
            }
        }
        Ok(())
    }
}
