//! One stage of a pipeline.

use std::collections::BTreeMap;
use std::fmt;

use spirv::ExecutionModel;

use crate::spirv::{Instruction, Module, Section};

#[derive(Clone)]
pub struct Shader {
    /// For messages.
    pub name: String,
    pub stage: Stage,
    pub module: Module,
    pub entry: String,
    /// The bits of 32-bit specialisation constants, by `SpecId`. The others keep their defaults.
    pub specialisation: BTreeMap<u32, u32>,
    pub subgroups: Subgroups,
}

/// Graphics stages are in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Task,
    Mesh,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// What a shader asks of its subgroups. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Subgroups {
    pub size: Option<SubgroupSize>,
    pub may_vary: bool,
    pub must_be_full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubgroupSize {
    Smallest,
    Largest,
    Exactly(u32),
}

impl Shader {
    /// The name of one that is generated to fill a lone shader's pipeline.
    pub const COMPANION: &str = "companion";

    /// With the entry point `main`, and nothing specialised.
    pub fn new(name: impl Into<String>, stage: Stage, module: Module) -> Shader {
        Shader {
            name: name.into(),
            stage,
            module,
            entry: "main".into(),
            specialisation: BTreeMap::new(),
            subgroups: Subgroups::default(),
        }
    }

    /// The `OpEntryPoint` of this stage and name, if the module has one.
    pub fn entry_point(&self) -> Option<&Instruction> {
        let all = self.module.section(Section::EntryPoints);
        all.iter()
            .find(|it| Stage::of(it) == Some(self.stage) && it.string(2) == self.entry)
    }
}

const MODELS: [(Stage, ExecutionModel); 14] = [
    (Stage::Vertex, ExecutionModel::Vertex),
    (
        Stage::TessellationControl,
        ExecutionModel::TessellationControl,
    ),
    (
        Stage::TessellationEvaluation,
        ExecutionModel::TessellationEvaluation,
    ),
    (Stage::Geometry, ExecutionModel::Geometry),
    (Stage::Task, ExecutionModel::TaskEXT),
    (Stage::Mesh, ExecutionModel::MeshEXT),
    (Stage::Fragment, ExecutionModel::Fragment),
    (Stage::Compute, ExecutionModel::GLCompute),
    (Stage::RayGeneration, ExecutionModel::RayGenerationKHR),
    (Stage::Intersection, ExecutionModel::IntersectionKHR),
    (Stage::AnyHit, ExecutionModel::AnyHitKHR),
    (Stage::ClosestHit, ExecutionModel::ClosestHitKHR),
    (Stage::Miss, ExecutionModel::MissKHR),
    (Stage::Callable, ExecutionModel::CallableKHR),
];

impl Stage {
    /// The stage of an `OpEntryPoint`. `None` for an OpenCL kernel, and for NVIDIA's own task and mesh stages.
    pub fn of(entry_point: &Instruction) -> Option<Stage> {
        let found = MODELS.iter().find(|it| it.1 as u32 == entry_point.word(0));
        found.map(|&(stage, _)| stage)
    }

    pub fn model(self) -> ExecutionModel {
        let (stage, model) = MODELS[self as usize];
        debug_assert_eq!(stage, self, "the table is in the order of the enum");
        model
    }

    pub fn is_graphics(self) -> bool {
        self <= Stage::Fragment
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Stage::Vertex => "vertex",
            Stage::TessellationControl => "tessellation control",
            Stage::TessellationEvaluation => "tessellation evaluation",
            Stage::Geometry => "geometry",
            Stage::Task => "task",
            Stage::Mesh => "mesh",
            Stage::Fragment => "fragment",
            Stage::Compute => "compute",
            Stage::RayGeneration => "ray generation",
            Stage::Intersection => "intersection",
            Stage::AnyHit => "any-hit",
            Stage::ClosestHit => "closest-hit",
            Stage::Miss => "miss",
            Stage::Callable => "callable",
        })
    }
}
