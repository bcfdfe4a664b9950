//! Memory, and buffers.
//!
//! Shaders use only memory that is local to the device, as an application's would. On many GPUs the host cannot see
//! that memory, and some atomics work nowhere else. So bytes pass through staging buffers, for which Vulkan
//! promises a type of memory that is both visible to the host and coherent.

use std::slice;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

use super::RunError;
use super::context::Context;
use super::error::called;
use super::limits::at_most;

/// A buffer that stays mapped for as long as its context lasts. The host touches it only while the device is idle.
pub struct Staging {
    pub handle: vk::Buffer,
    mapped: *mut u8,
    length: usize,
}

impl Staging {
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let mapped = unsafe { slice::from_raw_parts_mut(self.mapped, self.length) };
        mapped[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let mapped = unsafe { slice::from_raw_parts(self.mapped, self.length) };
        bytes.copy_from_slice(&mapped[offset..][..bytes.len()]);
    }
}

/// A buffer on the device, for any use.
pub struct Buffer {
    pub handle: vk::Buffer,
    pub staging: Staging,
}

/// The numbers of the memory types that will do, with those that have the `preferred` flags first.
fn memory_types(
    types: &[vk::MemoryType],
    allowed: u32,
    required: Memory,
    preferred: Memory,
) -> Vec<u32> {
    // Any other flag, such as that for protected memory, needs a feature.
    let ordinary =
        Memory::DEVICE_LOCAL | Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
    let flags = |index: u32| types[index as usize].property_flags;
    let mut fitting: Vec<u32> = (0..types.len() as u32)
        .filter(|&index| {
            allowed >> index & 1 == 1
                && ordinary.contains(flags(index))
                && flags(index).contains(required)
        })
        .collect();
    fitting.sort_by_key(|&index| !flags(index).contains(preferred));
    fitting
}

impl Context<'_> {
    /// A full heap is no fault of the driver's, so it counts as something that the device lacks.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        required: Memory,
        preferred: Memory,
    ) -> Result<vk::DeviceMemory, RunError> {
        let device = self.device;
        self.allocations.update(|count| count + 1);
        let most = device.properties.limits.max_memory_allocation_count;
        at_most("maxMemoryAllocationCount", most, self.allocations.get())?;
        let memory = unsafe {
            device
                .loader
                .instance
                .get_physical_device_memory_properties(device.physical)
        };
        let types = memory.memory_types_as_slice();
        for index in memory_types(types, needs.memory_type_bits, required, preferred) {
            if needs.size > memory.memory_heaps[types[index as usize].heap_index as usize].size {
                continue;
            }
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index);
            match unsafe { self.vk.allocate_memory(&info, None) } {
                Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) => {}
                allocated => {
                    return self.own("vkAllocateMemory", allocated, ash::Device::free_memory);
                }
            }
        }
        Err(RunError::Lacking(format!(
            "room for {} more bytes",
            needs.size
        )))
    }

    fn bound_buffer(
        &self,
        length: usize,
        usage: Usage,
        required: Memory,
        preferred: Memory,
    ) -> Result<(vk::Buffer, vk::DeviceMemory), RunError> {
        let info = vk::BufferCreateInfo::default()
            .size(length as u64)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let created = unsafe { self.vk.create_buffer(&info, None) };
        let handle = self.own("vkCreateBuffer", created, ash::Device::destroy_buffer)?;
        let needs = unsafe { self.vk.get_buffer_memory_requirements(handle) };
        let memory = self.allocate(needs, required, preferred)?;
        called("vkBindBufferMemory", unsafe {
            self.vk.bind_buffer_memory(handle, memory, 0)
        })?;
        Ok((handle, memory))
    }

    pub fn staging(&self, length: usize) -> Result<Staging, RunError> {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let (handle, memory) =
            self.bound_buffer(length, Usage::empty(), visible, Memory::HOST_CACHED)?;
        // The mapping is at least as long as the buffer.
        let mapped = unsafe {
            self.vk
                .map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())
        };
        let mapped = called("vkMapMemory", mapped)?.cast();
        Ok(Staging {
            handle,
            mapped,
            length,
        })
    }

    pub fn buffer(&self, length: usize) -> Result<Buffer, RunError> {
        let usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER;
        let (handle, _) =
            self.bound_buffer(length, usage, Memory::empty(), Memory::DEVICE_LOCAL)?;
        let staging = self.staging(length)?;
        Ok(Buffer { handle, staging })
    }
}

impl Buffer {
    /// Records the commands that fill it with `bytes`.
    pub fn upload(&self, context: &Context, bytes: &[u8]) {
        self.staging.write(0, bytes);
        self.copy(context, self.staging.handle, self.handle);
    }

    /// Records the commands that bring its contents to the staging buffer.
    pub fn download(&self, context: &Context) {
        self.copy(context, self.handle, self.staging.handle);
    }

    fn copy(&self, context: &Context, from: vk::Buffer, to: vk::Buffer) {
        let whole = vk::BufferCopy::default().size(self.staging.length as u64);
        unsafe {
            context
                .vk
                .cmd_copy_buffer(context.commands, from, to, &[whole])
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chooses_among_the_memory_types_of_a_discrete_card() {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let types = [
            Memory::empty(),
            Memory::DEVICE_LOCAL | Memory::PROTECTED,
            Memory::DEVICE_LOCAL,
            Memory::HOST_VISIBLE | Memory::HOST_CACHED,
            visible,
            visible | Memory::HOST_CACHED,
        ];
        let types = types.map(|flags| vk::MemoryType::default().property_flags(flags));
        assert_eq!(
            memory_types(&types, !0, visible, Memory::HOST_CACHED),
            [5, 4]
        );
        assert_eq!(
            memory_types(&types, 0b111, Memory::empty(), Memory::DEVICE_LOCAL),
            [2, 0]
        );
    }
}
