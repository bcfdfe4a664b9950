//! The calls into Vulkan.
//!
//! Every `unsafe` block here rests on the same three things. Handles come from the one [`Device`], which
//! outlives them, and a [`Run`] destroys them only once the device is idle. Create-info structs borrow
//! what they point to, which `ash` checks. And sizes, formats and features are compared with the
//! device's before use. The shader itself is not checked: finding those that break a driver is the
//! purpose, and the reason why a shrink runs this code in a child process.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod descriptors;
mod device;
mod features;
mod limits;
mod memory;
mod needs;
mod pipeline;

use std::cell::RefCell;

use ash::prelude::VkResult;
use ash::vk;
pub use device::{Device, Loader};
use memory::Buffer;

use super::error::Obstacle;
use super::job::{Image, Job, MemoryId, Work};
use super::results::Results;

impl Device<'_> {
    pub fn run<'j>(&self, job: &'j Job) -> Result<Results<'j>, Obstacle> {
        self.features.check(job)?;
        limits::check(&self.properties.limits, job)?;
        let mut run = Run::begin(self, job)?;
        for memory in job.memories.iter() {
            let buffer = run.buffer(&memory.bytes)?;
            run.buffers.push(buffer);
        }
        let layout = run.bind_inputs()?;
        match &job.work {
            Work::Draw(draw) => run.draw(draw, layout)?,
            Work::Dispatch { groups, .. } => run.dispatch(*groups, layout)?,
        }
        run.finish().map(|contents| Results::new(job, contents))
    }
}

/// Destroys one object.
type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// The objects of one job, and the commands recorded so far.
struct Run<'r> {
    device: &'r Device<'r>,
    vk: &'r ash::Device,
    job: &'r Job,
    commands: vk::CommandBuffer,
    /// One for each of the job's memories.
    buffers: Vec<Buffer>,
    /// Those to copy back to their buffers.
    written_images: RefCell<Vec<(vk::Image, &'r Image)>>,
    destructors: RefCell<Vec<Destructor>>,
}

/// Names the call that failed.
fn called<T>(call: &'static str, result: VkResult<T>) -> Result<T, Obstacle> {
    result.map_err(|result| Obstacle::DriverFailed { call, result })
}

impl<'r> Run<'r> {
    fn begin(device: &'r Device<'r>, job: &'r Job) -> Result<Run<'r>, Obstacle> {
        let vk = &device.handle;
        let mut run = Run {
            device,
            vk,
            job,
            commands: vk::CommandBuffer::null(),
            buffers: vec![],
            written_images: RefCell::default(),
            destructors: RefCell::default(),
        };
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        let pool = run.own(
            "vkCreateCommandPool",
            unsafe { vk.create_command_pool(&info, None) },
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        run.commands = called("vkAllocateCommandBuffers", unsafe {
            vk.allocate_command_buffers(&info)
        })?[0];
        called("vkBeginCommandBuffer", unsafe {
            vk.begin_command_buffer(run.commands, &Default::default())
        })?;
        Ok(run)
    }

    /// Keeps a new object until the run is over.
    fn own<T: Copy + 'static>(
        &self,
        call: &'static str,
        created: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> Result<T, Obstacle> {
        let handle = called(call, created)?;
        self.destructors
            .borrow_mut()
            .push(Box::new(move |vk| unsafe { destroy(vk, handle, None) }));
        Ok(handle)
    }

    fn buffer_of(&self, memory: MemoryId) -> vk::Buffer {
        self.buffers[memory.0].handle
    }

    /// Makes all earlier writes visible to all later commands, and to the host.
    fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let everything = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(
                vk::AccessFlags::MEMORY_READ
                    | vk::AccessFlags::MEMORY_WRITE
                    | vk::AccessFlags::HOST_READ,
            )];
        let (before, after) = (
            vk::PipelineStageFlags::ALL_COMMANDS,
            vk::PipelineStageFlags::ALL_COMMANDS | vk::PipelineStageFlags::HOST,
        );
        unsafe {
            self.vk.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                Default::default(),
                &everything,
                &[],
                images,
            )
        };
    }

    /// Runs the commands, and returns the contents of the job's results.
    fn finish(self) -> Result<Vec<Vec<u8>>, Obstacle> {
        self.barrier(&[]);
        self.written_images
            .borrow()
            .iter()
            .for_each(|&(handle, image)| self.copy_back(handle, image));
        self.barrier(&[]);
        let (vk, commands) = (self.vk, [self.commands]);
        let queue = unsafe { vk.get_device_queue(self.device.queue_family, 0) };
        let submissions = [vk::SubmitInfo::default().command_buffers(&commands)];
        called("vkEndCommandBuffer", unsafe {
            vk.end_command_buffer(self.commands)
        })?;
        called("vkQueueSubmit", unsafe {
            vk.queue_submit(queue, &submissions, vk::Fence::null())
        })?;
        called("vkQueueWaitIdle", unsafe { vk.queue_wait_idle(queue) })?;
        let results = self
            .job
            .memories
            .iter()
            .zip(&self.buffers)
            .filter(|(memory, _)| memory.is_result);
        Ok(results.map(|(_, buffer)| buffer.read()).collect())
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        // A lost device fails this, and counts as idle.
        let _ = unsafe { self.vk.device_wait_idle() };
        self.destructors
            .take()
            .into_iter()
            .rev()
            .for_each(|destroy| destroy(self.vk));
    }
}
