//! The buffers and images that stand for a workload's resources on the device.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ash::vk::{self, ImageUsageFlags as Usage};

use super::RunError;
use super::context::Context;
use super::images::DeviceImage;
use super::memory::Buffer;
use crate::pipeline::{
    Descriptor, DescriptorKind, Graphics, Image, Pipeline, ResourceId, Workload,
};

/// A resource has one image to be drawn on and another for shaders, so that one draw may use it as both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Target,
    Shader,
}

/// What is copied to or from the device in one piece.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Buffer(ResourceId),
    // Targets sort last, so what is drawn prevails where one command writes a resource in two ways.
    Level(ResourceId, u32),
    TargetLevel(ResourceId, u32),
}

/// What a command does with a piece.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// The pieces that one command uses.
#[derive(Default)]
pub struct Pieces(BTreeMap<Piece, Access>);

impl Pieces {
    pub fn add(&mut self, piece: Piece, access: Access) {
        let known = self.0.entry(piece).or_insert(access);
        *known = access.max(*known);
    }

    pub fn add_bindings(&mut self, workload: &Workload, pipeline: &Pipeline) {
        for binding in &pipeline.bindings {
            let access = if binding.kind.is_storage() {
                Access::Write
            } else {
                Access::Read
            };
            for descriptor in &binding.descriptors {
                match *descriptor {
                    Descriptor::Buffer { resource, .. }
                    | Descriptor::TexelBuffer { resource, .. } => {
                        self.add(Piece::Buffer(resource), access);
                    }
                    Descriptor::Image {
                        resource,
                        base_level,
                        ..
                    } => {
                        self.add(Piece::Level(resource, base_level), access);
                        for level in base_level + 1..image_of(workload, resource).levels() {
                            self.add(Piece::Level(resource, level), Access::Read);
                        }
                    }
                    Descriptor::Sampler(_) | Descriptor::Unbound => {}
                }
            }
        }
    }

    pub fn add_targets(&mut self, graphics: &Graphics) {
        for (resource, level) in attachments(graphics) {
            self.add(Piece::TargetLevel(resource, level), Access::Write);
        }
    }

    fn written(&self) -> impl Iterator<Item = Piece> {
        self.0
            .iter()
            .filter(|(_, access)| **access == Access::Write)
            .map(|(piece, _)| *piece)
    }
}

/// All that is drawn on, each with its level: the colour targets, their resolve targets, and then depth.
pub fn attachments(graphics: &Graphics) -> impl Iterator<Item = (ResourceId, u32)> {
    let colours = graphics.targets.iter().map(|it| (it.resource, it.level));
    let others = graphics
        .targets
        .iter()
        .filter_map(|it| it.resolve)
        .chain(graphics.depth_stencil);
    colours.chain(others.map(|resource| (resource, 0)))
}

pub fn image_of(workload: &Workload, resource: ResourceId) -> &Image {
    let image = workload[resource].image.as_ref();
    image.expect("a valid workload uses only images as images")
}

/// Each is created when it is first asked for, which must be while commands are being recorded.
pub struct Objects<'o> {
    context: &'o Context<'o>,
    workload: &'o Workload,
    buffers: BTreeMap<ResourceId, Buffer>,
    images: BTreeMap<(ResourceId, Role), DeviceImage>,
}

impl<'o> Objects<'o> {
    pub fn new(context: &'o Context<'o>, workload: &'o Workload) -> Self {
        Objects {
            context,
            workload,
            buffers: BTreeMap::new(),
            images: BTreeMap::new(),
        }
    }

    pub fn buffer(&mut self, id: ResourceId) -> Result<&Buffer, RunError> {
        Ok(match self.buffers.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(self.context.buffer(self.workload[id].bytes.len())?)
            }
        })
    }

    pub fn image(&mut self, id: ResourceId, role: Role) -> Result<&DeviceImage, RunError> {
        let image = image_of(self.workload, id);
        // Samples cannot pass through the host, so they stay in one image for all uses.
        let (key, roles) = match image.samples {
            1 => (role, &[role][..]),
            _ => (Role::Target, &[Role::Target, Role::Shader][..]),
        };
        Ok(match self.images.entry((id, key)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let usage = roles.iter().fold(Usage::empty(), |all, &role| {
                    all | usage(self.workload, id, role)
                });
                place.insert(self.context.image(image, usage)?)
            }
        })
    }

    /// Records the commands that bring the pieces to the device.
    pub fn upload(&mut self, pieces: &Pieces, contents: &[Vec<u8>]) -> Result<(), RunError> {
        let context = self.context;
        for &piece in pieces.0.keys() {
            match piece {
                Piece::Buffer(id) => self.buffer(id)?.upload(context, &contents[id.0]),
                Piece::Level(id, level) => {
                    self.image(id, Role::Shader)?
                        .upload(context, level, &contents[id.0])
                }
                Piece::TargetLevel(id, level) => {
                    self.image(id, Role::Target)?
                        .upload(context, level, &contents[id.0])
                }
            }
        }
        Ok(())
    }

    /// Records the commands that bring the written pieces to their staging buffers.
    pub fn download(&mut self, pieces: &Pieces) -> Result<(), RunError> {
        let context = self.context;
        for piece in pieces.written() {
            match piece {
                Piece::Buffer(id) => self.buffer(id)?.download(context),
                Piece::Level(id, level) => self.image(id, Role::Shader)?.download(context, level),
                Piece::TargetLevel(id, level) => {
                    self.image(id, Role::Target)?.download(context, level)
                }
            }
        }
        Ok(())
    }

    /// Stores the written pieces in `contents`, once their download has run.
    pub fn read(&mut self, pieces: &Pieces, contents: &mut [Vec<u8>]) -> Result<(), RunError> {
        for piece in pieces.written() {
            match piece {
                Piece::Buffer(id) => self.buffer(id)?.staging.read(0, &mut contents[id.0]),
                Piece::Level(id, level) => self
                    .image(id, Role::Shader)?
                    .read(level, &mut contents[id.0]),
                Piece::TargetLevel(id, level) => self
                    .image(id, Role::Target)?
                    .read(level, &mut contents[id.0]),
            }
        }
        Ok(())
    }
}

/// All that the workload does with an image in one role.
fn usage(workload: &Workload, id: ResourceId, role: Role) -> vk::ImageUsageFlags {
    let mut usage = Usage::empty();
    match role {
        Role::Target => {
            let mut all = workload
                .pipelines
                .iter()
                .filter_map(Pipeline::graphics)
                .flat_map(attachments);
            if all.any(|(resource, _)| resource == id) {
                usage = match image_of(workload, id).format.is_colour() {
                    true => Usage::COLOR_ATTACHMENT,
                    false => Usage::DEPTH_STENCIL_ATTACHMENT,
                };
            }
        }
        Role::Shader => {
            let bindings = workload.used_pipelines().flat_map(|(_, it)| &it.bindings);
            for binding in
                bindings.filter(|it| it.descriptors.iter().any(|it| it.resource() == Some(id)))
            {
                usage |= match binding.kind {
                    DescriptorKind::StorageImage => Usage::STORAGE,
                    DescriptorKind::SampledImage | DescriptorKind::CombinedImageSampler => {
                        Usage::SAMPLED
                    }
                    _ => Usage::empty(),
                };
            }
        }
    }
    usage
}
