//! Textures, storage images and texel buffers.

use ash::vk::{self, DescriptorType, ImageUsageFlags, ImageViewType};
use spirv::{Dim, ImageFormat};

use super::descriptors::{Element, Resource, Sampler};
use super::made_up;
use super::{Memories, Memory, MemoryId, Shape, Size};
use crate::spirv::{Id, Module, Op};
use crate::vulkan::error::Obstacle;
use crate::vulkan::number::{Encoding, Number};

const TEXTURE_SIDE: u32 = 16;
/// Of an array of images, and the depth of a storage volume.
const LAYERS: u32 = 4;
const BUFFER_TEXELS: u32 = 4096;

pub struct Image {
    /// Each level in turn, and within it each layer.
    pub memory: MemoryId,
    pub format: vk::Format,
    pub texel_bytes: usize,
    pub view: ImageViewType,
    pub extent: vk::Extent3D,
    pub layers: u32,
    pub levels: u32,
    pub usage: ImageUsageFlags,
}

impl Image {
    /// The extent of each level, and where in the memory it starts.
    pub fn level_starts(&self) -> impl Iterator<Item = (vk::Extent3D, usize)> {
        (0..self.levels).scan(0, |start, level| {
            let (extent, offset) = (at_level(self.extent, level), *start);
            *start += texels(extent, self.layers) * self.texel_bytes;
            Some((extent, offset))
        })
    }
}

fn at_level(extent: vk::Extent3D, level: u32) -> vk::Extent3D {
    let [width, height, depth] =
        [extent.width, extent.height, extent.depth].map(|side| (side >> level).max(1));
    vk::Extent3D {
        width,
        height,
        depth,
    }
}

fn texels(extent: vk::Extent3D, layers: u32) -> usize {
    [extent.width, extent.height, extent.depth, layers]
        .into_iter()
        .map(|side| side as usize)
        .product()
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
    pub fn of(module: &Module, ty: Id, is_compared: bool) -> Result<ImageType, Obstacle> {
        let malformed = || Obstacle::Malformed(format!("{ty} is not an image type of Vulkan's"));
        let def = module
            .def(ty)
            .filter(|def| def.op == Op::TypeImage)
            .ok_or_else(malformed)?;
        let sampled = module
            .ty(def.id_at(0))
            .and_then(Number::of)
            .ok_or_else(malformed)?;
        let dim = match Dim::from_u32(def.word(1)) {
            _ if def.word(4) != 0 => {
                return Err(Obstacle::Unsupported("a multisampled image".into()));
            }
            Some(Dim::DimSubpassData) => {
                return Err(Obstacle::Unsupported("an input attachment".into()));
            }
            Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube | Dim::DimBuffer)) => {
                dim
            }
            _ => return Err(malformed()),
        };
        let is_storage = def.word(5) == 2;
        let is_depth = is_compared && !is_storage && dim != Dim::DimBuffer;
        let (number, channels) = match ImageFormat::from_u32(def.word(6)).ok_or_else(malformed)? {
            _ if is_depth => (
                Number {
                    encoding: Encoding::Unorm,
                    bytes: 2,
                },
                1,
            ),
            ImageFormat::Unknown if !sampled.is_integer() => (Number::COLOUR, 4),
            ImageFormat::Unknown if sampled.bytes == 8 => (sampled, 1),
            ImageFormat::Unknown => (sampled, 4),
            named => texel_of(named)
                .ok_or_else(|| Obstacle::Unsupported(format!("an image of format {named:?}")))?,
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

    pub fn sampler(&self) -> Sampler {
        match self.number {
            _ if self.is_depth => Sampler::Comparing,
            Number::COLOUR => Sampler::Linear,
            _ if self.is_storage => Sampler::Linear,
            _ => Sampler::Nearest,
        }
    }

    /// The sort of view, the extent and the number of layers.
    fn geometry(&self, size: Size) -> (ImageViewType, vk::Extent3D, u32) {
        let (width, height, depth) = if self.is_storage {
            (size.width, size.height, LAYERS)
        } else {
            (TEXTURE_SIDE, TEXTURE_SIDE, TEXTURE_SIDE)
        };
        let (views, [width, height, depth], faces) = match self.dim {
            Dim::DimBuffer => ([ImageViewType::TYPE_1D; 2], [BUFFER_TEXELS, 1, 1], 1),
            Dim::Dim1D => (
                [ImageViewType::TYPE_1D, ImageViewType::TYPE_1D_ARRAY],
                [width, 1, 1],
                1,
            ),
            Dim::Dim3D => ([ImageViewType::TYPE_3D; 2], [width, height, depth], 1),
            Dim::DimCube => (
                [ImageViewType::CUBE, ImageViewType::CUBE_ARRAY],
                [width, width, 1],
                6,
            ),
            _ => (
                [ImageViewType::TYPE_2D, ImageViewType::TYPE_2D_ARRAY],
                [width, height, 1],
                1,
            ),
        };
        let is_arrayed = self.is_arrayed && views[0] != views[1];
        (
            views[usize::from(is_arrayed)],
            vk::Extent3D {
                width,
                height,
                depth,
            },
            faces * if is_arrayed { LAYERS } else { 1 },
        )
    }

    pub fn resource(
        &self,
        element: Element,
        has_sampler: bool,
        size: Size,
        memories: &mut Memories,
    ) -> Result<(DescriptorType, Resource), Obstacle> {
        let ImageType {
            number,
            channels,
            is_storage,
            ..
        } = *self;
        let (view, extent, layers) = self.geometry(size);
        let is_buffer = self.dim == Dim::DimBuffer;
        let levels = if is_storage || is_buffer {
            1
        } else {
            TEXTURE_SIDE.ilog2() + 1
        };
        let texel_bytes = number.bytes * channels;
        let length = (0..levels)
            .map(|level| texels(at_level(extent, level), layers) * texel_bytes)
            .sum();
        memories.check_room(length)?;
        let mut bytes = vec![0; length];
        for (at, place) in bytes.chunks_mut(number.bytes).enumerate() {
            number.write(
                element.seed().at(at as u64).value(number, made_up::LARGE),
                place,
            );
        }
        let is_picture = is_storage
            && view == ImageViewType::TYPE_2D
            && (number, channels) == (Number::COLOUR, 4);
        let shape = if is_picture {
            Shape::Picture(size)
        } else {
            Shape::Packed(number)
        };
        let memory = memories.add(Memory {
            name: element.name(),
            bytes,
            shape,
            is_result: is_storage,
        })?;

        let format = if self.is_depth {
            Some(vk::Format::D16_UNORM)
        } else {
            number.format(channels)
        };
        let format = format
            .ok_or_else(|| Obstacle::Unsupported(format!("the texels of {}", element.name())))?;
        let image = |usage| Image {
            memory,
            format,
            texel_bytes,
            view,
            extent,
            layers,
            levels,
            usage,
        };
        Ok(match (is_buffer, is_storage, has_sampler) {
            (true, true, _) => (
                DescriptorType::STORAGE_TEXEL_BUFFER,
                Resource::TexelBuffer(memory, format),
            ),
            (true, false, _) => (
                DescriptorType::UNIFORM_TEXEL_BUFFER,
                Resource::TexelBuffer(memory, format),
            ),
            (false, true, _) => (
                DescriptorType::STORAGE_IMAGE,
                Resource::Image(image(ImageUsageFlags::STORAGE), None),
            ),
            (false, false, false) => (
                DescriptorType::SAMPLED_IMAGE,
                Resource::Image(image(ImageUsageFlags::SAMPLED), None),
            ),
            (false, false, true) => (
                DescriptorType::COMBINED_IMAGE_SAMPLER,
                Resource::Image(image(ImageUsageFlags::SAMPLED), Some(self.sampler())),
            ),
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
    Some((
        Number {
            encoding,
            bytes: bits / 8,
        },
        channels.len(),
    ))
}
