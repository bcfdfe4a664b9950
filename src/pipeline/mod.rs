//! Work for a GPU as plain data, with no driver in it.
//!
//! A [`Workload`] holds resources, pipelines that use them, and commands that run those pipelines and check
//! what they leave. It comes from an Amber script, or is generated for a lone shader. A Vulkan driver or the
//! interpreter then runs it.
//!
//! Between two commands, all state is the bytes of the resources. A command reads the bytes of those that it
//! uses, and replaces the bytes of those that it writes. So the same bytes can be a colour target in one
//! command, and a texture or a vertex buffer in the next.

mod binding;
mod command;
mod error;
mod exact;
mod expectation;
mod format;
mod generate;
mod graphics;
mod needs;
mod number;
pub mod reflect;
mod resource;
mod results;
mod shader;
mod shader_job;
#[cfg(test)]
mod tests;
mod validate;

use std::ops::{Index, IndexMut};
use std::time::Duration;

pub use binding::{
    AddressMode, Binding, BorderColour, Descriptor, DescriptorKind, Filter, Sampler,
};
pub use command::{Attribute, Clear, Command, Draw, Indices, Rate, Steps, Topology};
pub use error::{BAD_INPUT_STATUS, CANNOT_RUN_STATUS, NO_DEVICE, PipelineError, UNMET};
pub use exact::exact_module;
pub use expectation::{Check, Comparison, Expectation, ExpectedValue, Margin, Scalar, Unmet};
pub use format::{Channel, ChannelEncoding, Component, Format};
pub use generate::{Generated, Purpose, Setup, Targets, generate, location_count, ports};
pub use graphics::{
    Blend, BlendFactor, BlendOp, CompareOp, Depth, DepthBias, DepthClamp, Graphics, PolygonMode,
    Stencil, StencilFace, StencilOp, Target, Viewport,
};
pub use needs::{Need, Needed};
pub use number::{Encoding, Number};
pub use resource::{Image, ImageKind, Layout, Resource, Size};
pub use results::{Results, Tolerance};
pub use shader::{Shader, Stage, SubgroupSize, Subgroups};
pub use shader_job::ShaderJob;

use crate::support::Digest;

/// The feature that makes an access outside a buffer harmless. It is on only where a workload asks for it.
pub const ROBUST_BUFFER_ACCESS: &str = "robustBufferAccess";

/// For one command: long enough for a software driver on a busy machine to compile and run a large shader.
pub const DEFAULT_WAIT: Duration = Duration::from_secs(300);

/// All that one run does.
#[derive(Clone, Default)]
pub struct Workload {
    pub requirements: Requirements,
    pub resources: Vec<Resource>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Command>,
    /// How long a device may take over one command, if the workload says.
    pub time_limit: Option<Duration>,
}

/// What the device must have, beyond what the shaders declare and the pipelines' state implies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Requirements {
    /// As Amber spells them: `shaderInt64`, `Float16Int8Features.shaderInt8`.
    pub features: Vec<String>,
    /// Properties that must be true, as Amber spells them: `FloatControlsProperties.shaderDenormPreserveFloat32`.
    pub properties: Vec<String>,
    pub device_extensions: Vec<String>,
    pub instance_extensions: Vec<String>,
}

/// Shaders, and all that is bound to them.
#[derive(Clone)]
pub struct Pipeline {
    pub name: String,
    /// At most one for each stage.
    pub shaders: Vec<Shader>,
    /// At most one for each set and binding number, in any order.
    pub bindings: Vec<Binding>,
    /// From offset 0. The length is a multiple of 4.
    pub push_constants: Vec<u8>,
    pub kind: PipelineKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PipelineKind {
    Compute,
    Graphics(Box<Graphics>),
    /// It can be compiled, but no command runs it.
    RayTracing,
}

/// A place in [`Workload::resources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceId(pub usize);

/// A place in [`Workload::pipelines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PipelineId(pub usize);

impl Workload {
    pub fn add_resource(&mut self, resource: Resource) -> ResourceId {
        self.resources.push(resource);
        ResourceId(self.resources.len() - 1)
    }

    pub fn add_pipeline(&mut self, pipeline: Pipeline) -> PipelineId {
        self.pipelines.push(pipeline);
        PipelineId(self.pipelines.len() - 1)
    }

    /// The commands in the order in which they run, with each [`Command::Repeat`] unrolled.
    pub fn steps(&self) -> Steps<'_> {
        Steps::new(&self.commands)
    }

    /// Each command once, however often it runs, in the order in which they are written.
    pub fn all_commands(&self) -> impl Iterator<Item = &Command> {
        let mut pending = Vec::from_iter(self.commands.iter().rev());
        std::iter::from_fn(move || {
            let command = pending.pop()?;
            if let Command::Repeat { commands, .. } = command {
                pending.extend(commands.iter().rev());
            }
            Some(command)
        })
    }

    /// The pipelines whose shaders reach a driver: those that dispatch or draw, and those for ray tracing.
    pub fn used_pipelines(&self) -> impl Iterator<Item = (PipelineId, &Pipeline)> {
        let named = self.all_commands().filter_map(|command| match command {
            Command::Dispatch { pipeline, .. } | Command::Draw(Draw { pipeline, .. }) => {
                Some(*pipeline)
            }
            _ => None,
        });
        let named = rustc_hash::FxHashSet::from_iter(named);
        let all = (0..).map(PipelineId).zip(&self.pipelines);
        all.filter(move |(id, it)| named.contains(id) || it.kind == PipelineKind::RayTracing)
    }

    /// Two workloads with the same digest do the same.
    pub fn digest(&self) -> Digest {
        let mut all = format!("{:?} {:?}", self.requirements, self.commands).into_bytes();
        for Resource {
            name,
            bytes,
            image,
            is_result,
            ..
        } in &self.resources
        {
            all.extend(format!("{name} {image:?} {is_result} {}", bytes.len()).bytes());
            all.extend(bytes);
        }
        for Pipeline {
            shaders,
            bindings,
            push_constants,
            kind,
            ..
        } in &self.pipelines
        {
            all.extend(format!("{bindings:?} {push_constants:?} {kind:?}").bytes());
            for Shader {
                stage,
                module,
                entry,
                specialisation,
                subgroups,
                ..
            } in shaders
            {
                all.extend(format!("{stage} {entry} {specialisation:?} {subgroups:?}").bytes());
                all.extend(module.to_bytes());
            }
        }
        Digest::of(&all)
    }

    /// The bytes of each resource before the first command.
    pub fn initial_contents(&self) -> Vec<Vec<u8>> {
        self.resources.iter().map(|it| it.bytes.clone()).collect()
    }

    /// The resources whose final contents are reported and compared.
    pub fn results(&self) -> impl Iterator<Item = (ResourceId, &Resource)> {
        let all = self.resources.iter().enumerate();
        all.filter(|(_, resource)| resource.is_result)
            .map(|(index, resource)| (ResourceId(index), resource))
    }
}

impl Pipeline {
    pub fn shader(&self, stage: Stage) -> Option<&Shader> {
        self.shaders.iter().find(|shader| shader.stage == stage)
    }

    pub fn graphics(&self) -> Option<&Graphics> {
        match &self.kind {
            PipelineKind::Graphics(graphics) => Some(graphics),
            _ => None,
        }
    }
}

impl Index<ResourceId> for Workload {
    type Output = Resource;

    fn index(&self, id: ResourceId) -> &Resource {
        &self.resources[id.0]
    }
}

impl IndexMut<ResourceId> for Workload {
    fn index_mut(&mut self, id: ResourceId) -> &mut Resource {
        &mut self.resources[id.0]
    }
}

impl Index<PipelineId> for Workload {
    type Output = Pipeline;

    fn index(&self, id: PipelineId) -> &Pipeline {
        &self.pipelines[id.0]
    }
}
