//! Buffers and images, and getting bytes into and out of them.

use std::slice;

use ash::vk::{self, BufferUsageFlags, ImageUsageFlags, ImageViewType, MemoryPropertyFlags};

use super::{Run, called};
use crate::vulkan::error::Obstacle;
use crate::vulkan::job::Image;

/// The one layout that serves for every use.
pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A buffer that stays mapped for as long as its run lasts.
pub struct Buffer {
    pub handle: vk::Buffer,
    mapped: *mut u8,
    length: usize,
}

impl Buffer {
    /// Only while the device is idle.
    pub fn read(&self) -> Vec<u8> {
        unsafe { slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }
}

impl<'r> Run<'r> {
    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory, Obstacle> {
        let properties = unsafe {
            self.device
                .loader
                .instance
                .get_physical_device_memory_properties(self.device.physical)
        };
        let mut types = (0..).zip(properties.memory_types_as_slice());
        let found = types.find(|(index, it)| {
            needs.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(flags)
        });
        let (index, _) = found.ok_or_else(|| Obstacle::Lacking(format!("{flags:?} memory")))?;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index);
        self.own(
            "vkAllocateMemory",
            unsafe { self.vk.allocate_memory(&info, None) },
            ash::Device::free_memory,
        )
    }

    /// A buffer for any use, which holds `bytes`.
    pub fn buffer(&self, bytes: &[u8]) -> Result<Buffer, Obstacle> {
        let usage = BufferUsageFlags::TRANSFER_SRC
            | BufferUsageFlags::TRANSFER_DST
            | BufferUsageFlags::UNIFORM_BUFFER
            | BufferUsageFlags::STORAGE_BUFFER
            | BufferUsageFlags::UNIFORM_TEXEL_BUFFER
            | BufferUsageFlags::STORAGE_TEXEL_BUFFER
            | BufferUsageFlags::VERTEX_BUFFER;
        let (vk, info) = (
            self.vk,
            vk::BufferCreateInfo::default()
                .size(bytes.len() as u64)
                .usage(usage),
        );
        let handle = self.own(
            "vkCreateBuffer",
            unsafe { vk.create_buffer(&info, None) },
            ash::Device::destroy_buffer,
        )?;
        let needs = unsafe { vk.get_buffer_memory_requirements(handle) };
        let memory = self.allocate(
            needs,
            MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT,
        )?;
        called("vkBindBufferMemory", unsafe {
            vk.bind_buffer_memory(handle, memory, 0)
        })?;
        let mapped: *mut u8 = called("vkMapMemory", unsafe {
            vk.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())
        })?
        .cast();
        // The mapping is at least as long as the buffer.
        unsafe { mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(Buffer {
            handle,
            mapped,
            length: bytes.len(),
        })
    }

    /// Requires that buffers can hold `format` for this purpose.
    pub fn check_buffer_format(
        &self,
        format: vk::Format,
        purpose: vk::FormatFeatureFlags,
    ) -> Result<(), Obstacle> {
        let properties = unsafe {
            self.device
                .loader
                .instance
                .get_physical_device_format_properties(self.device.physical, format)
        };
        let lacking = || Obstacle::Lacking(format!("the format {format:?} for {purpose:?}"));
        properties
            .buffer_features
            .contains(purpose)
            .then_some(())
            .ok_or_else(lacking)
    }

    fn check_image(
        &self,
        info: &vk::ImageCreateInfo,
        purpose: ImageUsageFlags,
    ) -> Result<(), Obstacle> {
        let vk::ImageCreateInfo {
            format,
            image_type,
            tiling,
            usage,
            flags,
            extent,
            ..
        } = *info;
        let (instance, physical) = (&self.device.loader.instance, self.device.physical);
        let most = unsafe {
            instance.get_physical_device_image_format_properties(
                physical, format, image_type, tiling, usage, flags,
            )
        };
        let fits = most.is_ok_and(|most| {
            extent.width <= most.max_extent.width && extent.height <= most.max_extent.height
        });
        let lacking = || {
            format!(
                "a {}x{} {image_type:?} image of {format:?} for {purpose:?}",
                extent.width, extent.height
            )
        };
        fits.then_some(())
            .ok_or_else(|| Obstacle::Lacking(lacking()))
    }

    /// Creates an image, and records the commands that fill it from its buffer.
    pub fn image(&self, image: &'r Image) -> Result<vk::ImageView, Obstacle> {
        let (image_type, flags) = match image.view {
            ImageViewType::TYPE_1D | ImageViewType::TYPE_1D_ARRAY => {
                (vk::ImageType::TYPE_1D, Default::default())
            }
            ImageViewType::TYPE_3D => (vk::ImageType::TYPE_3D, Default::default()),
            ImageViewType::CUBE | ImageViewType::CUBE_ARRAY => (
                vk::ImageType::TYPE_2D,
                vk::ImageCreateFlags::CUBE_COMPATIBLE,
            ),
            _ => (vk::ImageType::TYPE_2D, Default::default()),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(image.format)
            .extent(image.extent)
            .mip_levels(image.levels)
            .array_layers(image.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(image.usage | ImageUsageFlags::TRANSFER_SRC | ImageUsageFlags::TRANSFER_DST);
        self.check_image(&info, image.usage)?;
        let vk = self.vk;
        let handle = self.own(
            "vkCreateImage",
            unsafe { vk.create_image(&info, None) },
            ash::Device::destroy_image,
        )?;
        let memory = self.allocate(
            unsafe { vk.get_image_memory_requirements(handle) },
            MemoryPropertyFlags::DEVICE_LOCAL,
        )?;
        called("vkBindImageMemory", unsafe {
            vk.bind_image_memory(handle, memory, 0)
        })?;

        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect(image))
            .level_count(image.levels)
            .layer_count(image.layers);
        self.barrier(&[vk::ImageMemoryBarrier::default()
            .image(handle)
            .subresource_range(whole)
            .new_layout(LAYOUT)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)]);
        unsafe {
            vk.cmd_copy_buffer_to_image(
                self.commands,
                self.buffer_of(image.memory),
                handle,
                LAYOUT,
                &regions(image),
            )
        };
        self.barrier(&[]);
        if self.job.memories[image.memory].is_result {
            self.written_images.borrow_mut().push((handle, image));
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(image.view)
            .format(image.format)
            .subresource_range(whole);
        self.own(
            "vkCreateImageView",
            unsafe { vk.create_image_view(&info, None) },
            ash::Device::destroy_image_view,
        )
    }

    pub fn copy_back(&self, handle: vk::Image, image: &Image) {
        unsafe {
            self.vk.cmd_copy_image_to_buffer(
                self.commands,
                handle,
                LAYOUT,
                self.buffer_of(image.memory),
                &regions(image),
            )
        };
    }
}

fn aspect(image: &Image) -> vk::ImageAspectFlags {
    if image.format == vk::Format::D16_UNORM {
        vk::ImageAspectFlags::DEPTH
    } else {
        vk::ImageAspectFlags::COLOR
    }
}

fn regions(image: &Image) -> Vec<vk::BufferImageCopy> {
    let region = |(level, (extent, start)): (u32, (vk::Extent3D, usize))| {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(aspect(image))
            .mip_level(level)
            .layer_count(image.layers);
        vk::BufferImageCopy::default()
            .buffer_offset(start as u64)
            .image_subresource(layers)
            .image_extent(extent)
    };
    (0..).zip(image.level_starts()).map(region).collect()
}
