//! A pipeline's descriptors, numbered, with the memory that each shows.

use std::ops::Range;

use super::program::Class;
use crate::pipeline::{
    Descriptor, Image, ImageKind, Pipeline, PipelineId, Sampler, Size, Workload,
};

/// A place in the run's memories. The workload's resources come first, then workgroup memory, and
/// then each pipeline's push constants.
pub type MemoryId = usize;

pub fn workgroup_memory(workload: &Workload) -> MemoryId {
    workload.resources.len()
}

/// What a shader sees through one descriptor.
pub struct View {
    pub memory: MemoryId,
    pub bytes: Range<usize>,
    pub class: Class,
    pub is_writable: bool,
    /// With only the levels that the shader sees.
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

pub struct Bindings<'w> {
    pipeline: &'w Pipeline,
    pub views: Vec<View>,
}

impl<'w> Bindings<'w> {
    /// The descriptors that every pipeline has.
    pub const WORKGROUP: usize = 0;
    pub const PUSH_CONSTANTS: usize = 1;

    pub fn new(workload: &'w Workload, id: PipelineId) -> Self {
        let (pipeline, shared) = (&workload[id], workgroup_memory(workload));
        let mut views = vec![
            View {
                class: Class::Workgroup,
                is_writable: true,
                ..View::buffer(shared, 0..usize::MAX)
            },
            View::buffer(shared + 1 + id.0, 0..pipeline.push_constants.len()),
        ];
        for binding in &pipeline.bindings {
            views.extend(binding.descriptors.iter().map(|descriptor| View {
                is_writable: binding.kind.is_storage(),
                ..View::of(workload, descriptor)
            }));
        }
        Bindings { pipeline, views }
    }

    /// The numbers of a binding's descriptors.
    pub fn find(&self, set: u32, number: u32) -> Option<Range<usize>> {
        let mut first = Bindings::PUSH_CONSTANTS + 1;
        for binding in &self.pipeline.bindings {
            let end = first + binding.descriptors.len();
            if (binding.set, binding.number) == (set, number) {
                return Some(first..end);
            }
            first = end;
        }
        None
    }

    /// The resources that a shader can write.
    pub fn writable_resources(&self) -> impl Iterator<Item = &View> {
        let views = self.views.iter();
        views.filter(|view| view.is_writable && view.class != Class::Workgroup)
    }
}

impl View {
    fn buffer(memory: MemoryId, bytes: Range<usize>) -> View {
        View {
            memory,
            bytes,
            class: Class::Buffer,
            is_writable: false,
            image: None,
            sampler: None,
        }
    }

    fn of(workload: &Workload, descriptor: &Descriptor) -> View {
        let mut view = match descriptor.resource() {
            Some(id) => View::buffer(id.0, 0..workload[id].bytes.len()),
            None => View::buffer(workgroup_memory(workload), 0..0),
        };
        let length = view.bytes.end as u64;
        match *descriptor {
            Descriptor::Buffer {
                offset,
                dynamic_offset,
                range,
                ..
            } => {
                let start = offset.saturating_add(dynamic_offset.into()).min(length);
                let end = start.saturating_add(range.unwrap_or(length)).min(length);
                view.bytes = start as usize..end as usize;
            }
            Descriptor::TexelBuffer { format, .. } => {
                let width = (view.bytes.end / format.texel_bytes()) as u32;
                view.class = Class::Image;
                view.image = Some(Image {
                    kind: ImageKind::D1,
                    ..Image::flat(format, Size { width, height: 1 })
                });
            }
            Descriptor::Image {
                resource,
                base_level,
                sampler,
            } => {
                (view.class, view.sampler) = (Class::Image, sampler);
                view.image = workload[resource].image.as_ref().map(|image| Image {
                    extent: image.level_extent(base_level),
                    level_starts: image.level_starts[base_level as usize..].to_vec(),
                    ..image.clone()
                });
            }
            Descriptor::Sampler(sampler) => view.sampler = Some(sampler),
            Descriptor::Unbound => {}
        }
        view
    }
}
