//! Images on the device, and getting bytes into and out of them.

use std::ops::Range;

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, MemoryPropertyFlags as Memory,
};

use super::RunError;
use super::context::Context;
use super::device::vulkan_format;
use super::error::{called, require};
use super::memory::Staging;
use crate::pipeline::{Format, Image, ImageKind};

/// The one layout that serves for every use.
pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct DeviceImage {
    handle: vk::Image,
    image: Image,
    /// `None` for a multisampled image, which cannot be copied.
    staging: Option<Staging>,
    parts: Vec<Part>,
}

/// One aspect of one level.
#[derive(Debug, PartialEq)]
struct Part {
    level: u32,
    aspect: Aspect,
    /// In the resource.
    bytes: Range<usize>,
    /// Each part has a place of its own in the staging buffer, aligned as Vulkan requires of a copy.
    staging_offset: usize,
}

fn parts(image: &Image) -> Vec<Part> {
    let alignment = 4 * image
        .format
        .depth_part()
        .unwrap_or(image.format)
        .texel_bytes();
    let (mut parts, mut end) = (vec![], 0usize);
    for level in 0..image.levels() {
        let whole = image.level_range(level);
        let split = image.stencil_start(level).unwrap_or(whole.end);
        let first = if image.format.is_colour() {
            Aspect::COLOR
        } else {
            Aspect::DEPTH
        };
        for (aspect, bytes) in [
            (first, whole.start..split),
            (Aspect::STENCIL, split..whole.end),
        ] {
            if !bytes.is_empty() {
                let staging_offset = end.next_multiple_of(alignment);
                end = staging_offset + bytes.len();
                parts.push(Part {
                    level,
                    aspect,
                    bytes,
                    staging_offset,
                });
            }
        }
    }
    parts
}

pub fn aspects(format: Format) -> Aspect {
    match (format.has_depth(), format.has_stencil()) {
        (false, false) => Aspect::COLOR,
        (true, false) => Aspect::DEPTH,
        (false, true) => Aspect::STENCIL,
        (true, true) => Aspect::DEPTH | Aspect::STENCIL,
    }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D {
        width,
        height,
        depth,
    }
}

impl Context<'_> {
    /// Creates an image, and records the command that puts it in [`LAYOUT`].
    pub fn image(&self, image: &Image, usage: Usage) -> Result<DeviceImage, RunError> {
        let (image_type, flags) = match image.kind {
            ImageKind::D1 | ImageKind::D1Array => (vk::ImageType::TYPE_1D, Default::default()),
            ImageKind::D2 | ImageKind::D2Array => (vk::ImageType::TYPE_2D, Default::default()),
            ImageKind::D3 => (vk::ImageType::TYPE_3D, Default::default()),
            ImageKind::Cube | ImageKind::CubeArray => (
                vk::ImageType::TYPE_2D,
                vk::ImageCreateFlags::CUBE_COMPATIBLE,
            ),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(vulkan_format(image.format))
            .extent(extent(image.extent))
            .mip_levels(image.levels())
            .array_layers(image.layers)
            .samples(vk::SampleCountFlags::from_raw(image.samples))
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        require(self.supports(&info), || {
            let (format, [width, height, depth], samples) =
                (image.format, image.extent, image.samples);
            let samples = if samples > 1 {
                format!(" with {samples} samples")
            } else {
                String::new()
            };
            format!("a {width}x{height}x{depth} image of {format}{samples} for {usage:?}")
        })?;
        let created = unsafe { self.vk.create_image(&info, None) };
        let handle = self.own("vkCreateImage", created, ash::Device::destroy_image)?;
        let needs = unsafe { self.vk.get_image_memory_requirements(handle) };
        let memory = self.allocate(needs, Memory::empty(), Memory::DEVICE_LOCAL)?;
        called("vkBindImageMemory", unsafe {
            self.vk.bind_image_memory(handle, memory, 0)
        })?;

        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects(image.format))
            .level_count(image.levels())
            .layer_count(image.layers);
        self.barrier(&[vk::ImageMemoryBarrier::default()
            .image(handle)
            .subresource_range(whole)
            .new_layout(LAYOUT)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)]);
        let parts = parts(image);
        let length = parts
            .last()
            .map_or(0, |last| last.staging_offset + last.bytes.len());
        let staging = (image.samples == 1)
            .then(|| self.staging(length))
            .transpose()?;
        Ok(DeviceImage {
            handle,
            image: image.clone(),
            staging,
            parts,
        })
    }

    fn supports(&self, info: &vk::ImageCreateInfo) -> bool {
        let (instance, physical) = (&self.device.loader.instance, self.device.physical);
        let vk::ImageCreateInfo {
            format,
            image_type,
            tiling,
            usage,
            flags,
            extent,
            ..
        } = *info;
        let most = unsafe {
            instance.get_physical_device_image_format_properties(
                physical, format, image_type, tiling, usage, flags,
            )
        };
        most.is_ok_and(|most| {
            extent.width <= most.max_extent.width
                && extent.height <= most.max_extent.height
                && extent.depth <= most.max_extent.depth
                && info.mip_levels <= most.max_mip_levels
                && info.array_layers <= most.max_array_layers
                && most.sample_counts.contains(info.samples)
        })
    }
}

impl DeviceImage {
    pub fn view(
        &self,
        context: &Context,
        levels: Range<u32>,
        aspect: Aspect,
    ) -> Result<vk::ImageView, RunError> {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .base_mip_level(levels.start)
            .level_count(levels.end - levels.start)
            .layer_count(self.image.layers);
        let info = vk::ImageViewCreateInfo::default()
            .image(self.handle)
            .view_type(vk::ImageViewType::from_raw(self.image.kind as i32))
            .format(vulkan_format(self.image.format))
            .subresource_range(range);
        let created = unsafe { context.vk.create_image_view(&info, None) };
        context.own(
            "vkCreateImageView",
            created,
            ash::Device::destroy_image_view,
        )
    }

    fn region(&self, part: &Part) -> vk::BufferImageCopy {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(part.aspect)
            .mip_level(part.level)
            .layer_count(self.image.layers);
        vk::BufferImageCopy::default()
            .buffer_offset(part.staging_offset as u64)
            .image_subresource(layers)
            .image_extent(extent(self.image.level_extent(part.level)))
    }

    /// The parts of one level, if they can be copied.
    fn parts_of(&self, level: u32) -> impl Iterator<Item = (&Staging, &Part)> {
        let parts = self.parts.iter().filter(move |part| part.level == level);
        parts.filter_map(|part| Some((self.staging.as_ref()?, part)))
    }

    /// Records the commands that fill a level from the resource's `bytes`.
    pub fn upload(&self, context: &Context, level: u32, bytes: &[u8]) {
        for (staging, part) in self.parts_of(level) {
            staging.write(part.staging_offset, &bytes[part.bytes.clone()]);
            // Depth and stencil may share their memory.
            if part.aspect == Aspect::STENCIL {
                context.barrier(&[]);
            }
            let (vk, region) = (&context.vk, [self.region(part)]);
            unsafe {
                vk.cmd_copy_buffer_to_image(
                    context.commands,
                    staging.handle,
                    self.handle,
                    LAYOUT,
                    &region,
                )
            };
        }
    }

    /// Records the commands that bring a level to the staging buffer.
    pub fn download(&self, context: &Context, level: u32) {
        for (staging, part) in self.parts_of(level) {
            let (vk, region) = (&context.vk, [self.region(part)]);
            unsafe {
                vk.cmd_copy_image_to_buffer(
                    context.commands,
                    self.handle,
                    LAYOUT,
                    staging.handle,
                    &region,
                )
            };
        }
    }

    /// Stores a level that has been downloaded in the resource's `bytes`.
    pub fn read(&self, level: u32, bytes: &mut [u8]) {
        for (staging, part) in self.parts_of(level) {
            staging.read(part.staging_offset, &mut bytes[part.bytes.clone()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_each_aspect_of_each_level() {
        let format = Format::from_name("D16_UNORM_S8_UINT").unwrap();
        let image = Image::flat(format, "3x1".parse().unwrap()).with_levels(2);
        let parts = parts(&image)
            .into_iter()
            .map(|it| (it.bytes, it.staging_offset));
        assert_eq!(
            Vec::from_iter(parts),
            [(0..6, 0), (6..9, 8), (9..11, 16), (11..12, 24)]
        );
    }
}
