//! A workload for a lone shader, worked out from its module.
//!
//! The module's declarations say which buffers, images and inputs the shader needs. Facts give the values of some
//! uniforms, and all others are generated. A graphics shader also gets companions, generated shaders for the stages
//! that feed it and show its outputs. A generated value depends only on where it goes (set, binding, location,
//! offset) and never on an id, so a variant gets the same inputs as its original.

mod blocks;
mod builder;
mod companion;
mod descriptors;
mod draw;
mod images;
mod interface;
mod stages;
#[cfg(test)]
mod tests;
mod values;

pub use interface::{location_count, ports};

use super::reflect::{entry_point_named, group_size};
use super::{
    Command, Pipeline, PipelineError, PipelineId, PipelineKind, ROBUST_BUFFER_ACCESS, Resource,
    ResourceId, Shader, Size, Stage, Workload,
};
use crate::proto::FactSequence;
use crate::spirv::{Capability, Decoration, Id, Module};

/// Most bytes in all of a workload's buffers and images.
const MOST_BYTES: usize = 1 << 29;

/// A fact about this descriptor set is about the push constants, for which spirv-fuzz has no facts.
pub const PUSH_CONSTANT_SET: u32 = u32::MAX;

/// What the user says about the inputs and outputs of a shader.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Where two are about one scalar, the later holds.
    pub facts: FactSequence,
    /// Of the picture, and of storage images.
    pub size: Size,
    pub groups: [u32; 3],
    /// By default `main`, or else the first.
    pub entry: Option<String>,
    pub targets: Targets,
    pub purpose: Purpose,
}

impl Default for Setup {
    fn default() -> Setup {
        Setup {
            facts: FactSequence::default(),
            // What GraphicsFuzz's shaders are written for.
            size: Size {
                width: 256,
                height: 256,
            },
            groups: [1; 3],
            entry: None,
            targets: Targets::Bytes,
            purpose: Purpose::Run,
        }
    }
}

/// How a fragment shader's float outputs are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Targets {
    /// Clamped to 0..1, in 8 bits.
    Bytes,
    /// As 32-bit floats. The depths of a vertex shader's triangles are then kept too.
    Floats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// The pipelines are created, and no command runs. That needs no inputs, so any stage and descriptor will do.
    Compile,
    /// As `Run`, for a script of a crash. Results do not matter then, so geometry and tessellation will do too.
    Crash,
}

pub struct Generated {
    /// It has one pipeline, and at most one command.
    pub workload: Workload,
    /// The stage of the shader that was given. The pipeline's other shaders are its companions.
    pub stage: Stage,
    /// How many facts about uniforms name no scalar of this shader.
    pub stray_facts: usize,
}

/// The workload that runs or compiles `module`. It passes [`Workload::validate`].
pub fn generate(module: Module, setup: &Setup) -> Result<Generated, PipelineError> {
    let entry = entry_point_named(&module, setup.entry.as_deref())?;
    let stage = Stage::of(entry).ok_or_else(|| {
        PipelineError::Unsupported(match spirv::ExecutionModel::from_u32(entry.word(0)) {
            Some(model) => format!("the {model:?} stage"),
            None => format!("execution model {}", entry.word(0)),
        })
    })?;
    let shader = Shader {
        entry: entry.string(2),
        ..Shader::new("shader", stage, module)
    };
    if setup.purpose != Purpose::Compile {
        require_runnable(&shader, setup.purpose)?;
    }

    let (mut resources, pipeline) = (Resources::default(), PipelineId(0));
    let mut shaders = stages::companions(&shader)?;
    let (mut kind, command) = match stage {
        Stage::Compute => {
            group_size(&shader)?;
            let groups = setup.groups;
            let dispatch = Command::Dispatch { pipeline, groups };
            (PipelineKind::Compute, Some(dispatch))
        }
        _ if stage.is_graphics() => {
            let (graphics, draw) = draw::plan(&shader, setup, &mut resources)?;
            let kind = PipelineKind::Graphics(graphics.into());
            (kind, Some(Command::Draw(draw)))
        }
        _ => (PipelineKind::RayTracing, None),
    };
    let bound = descriptors::plan(&shader.module, setup, &mut resources)?;
    if let PipelineKind::Graphics(graphics) = &mut kind {
        graphics.input_attachments = bound.input_attachments;
    }
    shaders.push(shader);
    shaders.sort_by_key(|shader| shader.stage);

    let mut workload = Workload {
        resources: resources.all,
        commands: command.into_iter().collect(),
        ..Workload::default()
    };
    // A generated index may well lie outside its buffer.
    let features = &mut workload.requirements.features;
    features.push(ROBUST_BUFFER_ACCESS.into());
    workload.add_pipeline(Pipeline {
        name: "pipeline".into(),
        shaders,
        bindings: bound.bindings,
        push_constants: bound.push_constants,
        kind,
    });
    Ok(Generated {
        workload,
        stage,
        stray_facts: bound.stray_facts,
    })
}

/// Refuses a shader that generated inputs could not feed.
fn require_runnable(shader: &Shader, purpose: Purpose) -> Result<(), PipelineError> {
    let has = |capability| shader.module.has_capability(capability);
    Err(PipelineError::OnlyCompiles(match shader.stage {
        // A generated address would crash a sound driver.
        _ if has(Capability::PhysicalStorageBufferAddresses) => "buffer addresses".into(),
        _ if has(Capability::DescriptorHeapEXT) => "a descriptor heap".into(),
        Stage::Fragment if stages::reads_primitives(shader) => "a mesh shader before it".into(),
        Stage::Vertex | Stage::Fragment | Stage::Compute => return Ok(()),
        stage if stage <= Stage::Geometry && purpose == Purpose::Crash => return Ok(()),
        stage => format!("inputs for the {stage} stage"),
    }))
}

/// The resources so far, which may not grow without bound.
#[derive(Default)]
struct Resources {
    all: Vec<Resource>,
    bytes: usize,
}

impl Resources {
    fn add(&mut self, resource: Resource) -> Result<ResourceId, PipelineError> {
        self.check_room(resource.bytes.len())?;
        self.bytes += resource.bytes.len();
        self.all.push(resource);
        Ok(ResourceId(self.all.len() - 1))
    }

    fn check_room(&self, bytes: usize) -> Result<(), PipelineError> {
        if bytes > MOST_BYTES - self.bytes {
            let most = MOST_BYTES >> 20;
            return Err(PipelineError::Unsupported(format!(
                "over {most} MiB of buffers and images"
            )));
        }
        Ok(())
    }
}

fn missing(id: Id, decoration: Decoration) -> PipelineError {
    PipelineError::Malformed(format!("{id} has no {decoration:?} decoration"))
}
