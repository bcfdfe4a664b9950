//! A logical device, with its objects and its one command buffer.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::error::called;
use super::{Device, RunError};

/// Destroys one object.
type Destructor = Box<dyn FnOnce(&ash::Device)>;

pub struct Context<'d> {
    pub device: &'d Device<'d>,
    pub vk: ash::Device,
    pub commands: vk::CommandBuffer,
    /// How many times memory has been allocated, for which a device has a limit.
    pub allocations: Cell<u64>,
    queue: vk::Queue,
    fence: vk::Fence,
    destructors: RefCell<Vec<Destructor>>,
}

impl<'d> Context<'d> {
    pub fn new(
        device: &'d Device<'d>,
        vk: ash::Device,
        family: u32,
    ) -> Result<Context<'d>, RunError> {
        let mut context = Context {
            device,
            queue: unsafe { vk.get_device_queue(family, 0) },
            vk,
            commands: vk::CommandBuffer::null(),
            allocations: Cell::new(0),
            fence: vk::Fence::null(),
            destructors: RefCell::default(),
        };
        let vk = &context.vk;
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        let pool = unsafe { vk.create_command_pool(&info, None) };
        let pool = context.own(
            "vkCreateCommandPool",
            pool,
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        context.commands = called("vkAllocateCommandBuffers", unsafe {
            vk.allocate_command_buffers(&info)
        })?[0];
        let fence = unsafe { vk.create_fence(&Default::default(), None) };
        context.fence = context.own("vkCreateFence", fence, ash::Device::destroy_fence)?;
        Ok(context)
    }

    /// Keeps a new object for as long as the context lasts.
    pub fn own<T: Copy + 'static>(
        &self,
        call: &'static str,
        created: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> Result<T, RunError> {
        let handle = called(call, created)?;
        let destructor = move |vk: &ash::Device| unsafe { destroy(vk, handle, None) };
        self.destructors.borrow_mut().push(Box::new(destructor));
        Ok(handle)
    }

    /// Starts to record commands afresh.
    pub fn begin(&self) -> Result<(), RunError> {
        let begun = unsafe {
            self.vk
                .begin_command_buffer(self.commands, &Default::default())
        };
        called("vkBeginCommandBuffer", begun)
    }

    /// Makes all earlier writes visible to all later commands, and to the host.
    pub fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let everything = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ)];
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        let (vk, flags) = (&self.vk, vk::DependencyFlags::empty());
        unsafe {
            vk.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                flags,
                &everything,
                &[],
                images,
            )
        };
    }

    /// Runs what has been recorded, and waits for it.
    pub fn submit(&self, time_limit: Duration) -> Result<(), RunError> {
        let (vk, commands, fences) = (&self.vk, [self.commands], [self.fence]);
        let submissions = [vk::SubmitInfo::default().command_buffers(&commands)];
        called("vkEndCommandBuffer", unsafe {
            vk.end_command_buffer(self.commands)
        })?;
        // After a failure from here on, a driver may block for ever in any call that destroys.
        let is_busy = &self.device.loader.is_busy;
        is_busy.set(true);
        called("vkQueueSubmit", unsafe {
            vk.queue_submit(self.queue, &submissions, self.fence)
        })?;
        let nanoseconds = time_limit.as_nanos().try_into().unwrap_or(u64::MAX);
        let waited = unsafe { vk.wait_for_fences(&fences, true, nanoseconds) };
        if waited == Err(vk::Result::TIMEOUT) {
            return Err(RunError::TimedOut(time_limit));
        }
        called("vkWaitForFences", waited)?;
        // A driver may signal the fence of work that it gave up, and report the loss only when it is next asked.
        called("vkQueueWaitIdle", unsafe { vk.queue_wait_idle(self.queue) })?;
        is_busy.set(false);
        called("vkResetFences", unsafe { vk.reset_fences(&fences) })
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if !self.device.loader.is_busy.get() {
            for destroy in self.destructors.take().into_iter().rev() {
                destroy(&self.vk);
            }
            unsafe { self.vk.destroy_device(None) };
        }
    }
}
