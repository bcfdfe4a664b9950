//! Textures, storage images and texel buffers.

use spirv::{Dim, ImageFormat};

use super::descriptors::Element;
use super::{Resources, values};
use crate::pipeline::{
    CompareOp, Descriptor, Encoding, Filter, Format, Image, ImageKind, Layout, Number,
    PipelineError, Resource, Sampler, Size,
};
use crate::spirv::{Id, Module, Op};

const TEXTURE_SIDE: u32 = 16;
/// Of an array of images, and the depth of a storage volume.
const LAYERS: u32 = 4;
const BUFFER_TEXELS: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    /// Keeps a small error in a coordinate from becoming a large one in the picture.
    Linear,
    Nearest,
    Comparing,
}

impl Sampling {
    pub fn sampler(self) -> Sampler {
        let filter = match self {
            Sampling::Linear => Filter::Linear,
            Sampling::Nearest | Sampling::Comparing => Filter::Nearest,
        };
        Sampler {
            mag_filter: filter,
            min_filter: filter,
            mip_filter: filter,
            // Vulkan's value for no limit.
            max_lod: 1000.0,
            compare: (self == Sampling::Comparing).then_some(CompareOp::Less),
            ..Sampler::default()
        }
    }
}

/// What a shader does with an image, which its type need not say.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Plain,
    DepthComparison,
}

/// An `OpTypeImage`, with the format that we choose for it.
pub struct ImageType {
    dim: Dim,
    is_arrayed: bool,
    is_storage: bool,
    is_depth: bool,
    number: Number,
    channels: usize,
}

impl ImageType {
    pub fn of(module: &Module, ty: Id, access: Access) -> Result<ImageType, PipelineError> {
        let malformed =
            || PipelineError::Malformed(format!("{ty} is not an image type of Vulkan's"));
        let only_compiles = |what: &str| PipelineError::OnlyCompiles(what.into());
        let def = module.def(ty).filter(|def| def.op == Op::TypeImage);
        let def = def.ok_or_else(malformed)?;
        let sampled = module.ty(def.id_at(0)).and_then(Number::of);
        let sampled = sampled.ok_or_else(malformed)?;
        let dim = match Dim::from_u32(def.word(1)) {
            _ if def.word(4) != 0 => return Err(only_compiles("a multisampled image")),
            Some(Dim::DimSubpassData) => return Err(only_compiles("an input attachment")),
            Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube | Dim::DimBuffer)) => {
                dim
            }
            _ => return Err(malformed()),
        };
        let is_storage = def.word(5) == 2;
        let is_depth = access == Access::DepthComparison && !is_storage && dim != Dim::DimBuffer;
        let (number, channels) = match ImageFormat::from_u32(def.word(6)).ok_or_else(malformed)? {
            _ if is_depth => (Number::new(Encoding::Unorm, 2), 1),
            ImageFormat::Unknown if !sampled.is_integer() => (Number::COLOUR, 4),
            ImageFormat::Unknown if sampled.bytes == 8 => (sampled, 1),
            ImageFormat::Unknown => (sampled, 4),
            named => texel_of(named)
                .ok_or_else(|| only_compiles(&format!("an image of format {named:?}")))?,
        };
        Ok(ImageType {
            dim,
            is_arrayed: def.word(3) != 0,
            is_storage,
            is_depth,
            number,
            channels,
        })
    }

    pub fn sampling(&self) -> Sampling {
        match self.number {
            _ if self.is_depth => Sampling::Comparing,
            Number::COLOUR => Sampling::Linear,
            _ if self.is_storage => Sampling::Linear,
            _ => Sampling::Nearest,
        }
    }

    fn image(&self, format: Format, size: Size) -> Image {
        use ImageKind::*;
        let (width, height, depth) = if self.is_storage {
            (size.width, size.height, LAYERS)
        } else {
            (TEXTURE_SIDE, TEXTURE_SIDE, TEXTURE_SIDE)
        };
        let (kinds, extent, faces) = match self.dim {
            Dim::DimBuffer => ([D1; 2], [BUFFER_TEXELS, 1, 1], 1),
            Dim::Dim1D => ([D1, D1Array], [width, 1, 1], 1),
            Dim::Dim3D => ([D3; 2], [width, height, depth], 1),
            Dim::DimCube => ([Cube, CubeArray], [width, width, 1], 6),
            _ => ([D2, D2Array], [width, height, 1], 1),
        };
        let is_arrayed = self.is_arrayed && kinds[0] != kinds[1];
        let image = Image {
            kind: kinds[usize::from(is_arrayed)],
            extent,
            layers: faces * if is_arrayed { LAYERS } else { 1 },
            ..Image::flat(format, size)
        };
        if self.is_storage || self.dim == Dim::DimBuffer {
            image
        } else {
            image.with_levels(TEXTURE_SIDE.ilog2() + 1)
        }
    }

    /// Adds a resource full of noise, and describes it.
    pub fn descriptor(
        &self,
        element: Element,
        sampler: Option<Sampler>,
        size: Size,
        resources: &mut Resources,
    ) -> Result<Descriptor, PipelineError> {
        let (number, name) = (self.number, element.name());
        let format = match self.is_depth {
            true => Format::D16_UNORM,
            false => Format::plain(number, self.channels)
                .ok_or_else(|| PipelineError::Unsupported(format!("the texels of {name}")))?,
        };
        let image = self.image(format, size);
        resources.check_room(image.length())?;
        let (mut bytes, seed) = (vec![0; image.length()], element.seed());
        for (at, place) in bytes.chunks_mut(number.bytes).enumerate() {
            number.write(seed.at(at as u64).value(number, values::LARGE), place);
        }
        let is_buffer = self.dim == Dim::DimBuffer;
        let resource = resources.add(Resource {
            name,
            bytes,
            layout: Layout::packed(number),
            image: (!is_buffer).then_some(image),
            is_result: self.is_storage,
        })?;
        Ok(match is_buffer {
            true => Descriptor::TexelBuffer { resource, format },
            false => Descriptor::Image {
                resource,
                base_level: 0,
                sampler,
            },
        })
    }
}

/// The number and the count of channels that a name such as `Rg16f` spells out. `None` for a packed format.
fn texel_of(format: ImageFormat) -> Option<(Number, usize)> {
    let name = format!("{format:?}");
    let (channels, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let encoding = match suffix {
        "" => Encoding::Unorm,
        "Snorm" => Encoding::Snorm,
        "f" => Encoding::Float,
        "i" => Encoding::Signed,
        "ui" => Encoding::Unsigned,
        _ => return None,
    };
    let bits: usize = rest.strip_suffix(suffix)?.parse().ok()?;
    Some((Number::new(encoding, bits / 8), channels.len()))
}
