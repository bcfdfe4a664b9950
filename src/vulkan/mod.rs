//! Running a shader on a Vulkan driver.
