//! What lies behind a shader's descriptors.

use super::{CompareOp, Format, ResourceId};

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub set: u32,
    pub number: u32,
    pub kind: DescriptorKind,
    /// More than one for an array. Each is of the variant that `kind` calls for.
    pub descriptors: Vec<Descriptor>,
}

/// With the numbers of `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    UniformBufferDynamic,
    StorageBufferDynamic,
    InputAttachment,
    AccelerationStructure = 1_000_150_000,
}

impl DescriptorKind {
    /// Whether a shader can write through it.
    pub fn is_storage(self) -> bool {
        use DescriptorKind::*;
        matches!(
            self,
            StorageImage | StorageTexelBuffer | StorageBuffer | StorageBufferDynamic
        )
    }

    pub fn is_dynamic(self) -> bool {
        use DescriptorKind::*;
        matches!(self, UniformBufferDynamic | StorageBufferDynamic)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    /// The shader sees the bytes from `offset + dynamic_offset` on.
    Buffer {
        resource: ResourceId,
        offset: u64,
        /// Zero unless the binding is dynamic.
        dynamic_offset: u32,
        /// How many bytes the shader sees. `None` for all that remain.
        range: Option<u64>,
    },
    TexelBuffer {
        resource: ResourceId,
        format: Format,
    },
    /// The shader sees the levels from `base_level` on. Of depth and stencil, it sees the depth.
    Image {
        resource: ResourceId,
        base_level: u32,
        /// For a combined image sampler.
        sampler: Option<Sampler>,
    },
    Sampler(Sampler),
    /// Only a place in the layout, in a pipeline that is compiled and never run.
    Unbound,
}

impl Descriptor {
    pub fn whole_buffer(resource: ResourceId) -> Descriptor {
        Descriptor::Buffer {
            resource,
            offset: 0,
            dynamic_offset: 0,
            range: None,
        }
    }

    pub fn resource(&self) -> Option<ResourceId> {
        match *self {
            Descriptor::Buffer { resource, .. }
            | Descriptor::TexelBuffer { resource, .. }
            | Descriptor::Image { resource, .. } => Some(resource),
            Descriptor::Sampler(_) | Descriptor::Unbound => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    /// Between mip levels.
    pub mip_filter: Filter,
    /// For u, v and w.
    pub address_modes: [AddressMode; 3],
    pub border: BorderColour,
    pub min_lod: f32,
    pub max_lod: f32,
    /// Whether coordinates run from 0 to 1, and not to the number of texels.
    pub is_normalised: bool,
    pub compare: Option<CompareOp>,
}

/// That of an Amber `SAMPLER` with no options.
impl Default for Sampler {
    fn default() -> Sampler {
        Sampler {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mip_filter: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border: BorderColour::FloatTransparentBlack,
            min_lod: 0.0,
            max_lod: 1.0,
            is_normalised: true,
            compare: None,
        }
    }
}

/// With the numbers of `VkFilter` and `VkSamplerMipmapMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

/// With the numbers of `VkSamplerAddressMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// With the numbers of `VkBorderColor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BorderColour {
    FloatTransparentBlack,
    IntTransparentBlack,
    FloatOpaqueBlack,
    IntOpaqueBlack,
    FloatOpaqueWhite,
    IntOpaqueWhite,
}
