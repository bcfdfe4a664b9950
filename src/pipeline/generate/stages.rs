//! Which companions a shader needs to make a whole pipeline.

use spirv::ExecutionMode as Mode;

use super::companion::{self, Modes};
use super::interface::{Port, ports};
use crate::pipeline::reflect::{execution_mode, variables};
use crate::pipeline::{PipelineError, Shader, Stage, Topology};
use crate::spirv::{Decoration, StorageClass};

/// The vertices of a patch, unless the shader says.
const PATCH_VERTICES: u32 = 3;

/// The generated shaders for all the other stages that a pipeline with this one must have.
pub fn companions(shader: &Shader) -> Result<Vec<Shader>, PipelineError> {
    let module = &shader.module;
    let inputs = || ports(shader, StorageClass::Input);
    let outputs = || ports(shader, StorageClass::Output);
    let feeder = |stage, ports: &[Port]| companion::feeder(module, ports, stage, vec![]);
    let viewer = |ports: &[Port]| companion::viewer(module, ports, Stage::Fragment, vec![]);
    Ok(match shader.stage {
        Stage::Compute | Stage::RayGeneration => vec![],
        Stage::Vertex => vec![viewer(&outputs()?)?],
        Stage::Fragment if reads_primitives(shader) => vec![feeder(Stage::Mesh, &inputs()?)?],
        Stage::Fragment => vec![feeder(Stage::Vertex, &inputs()?)?],
        Stage::Geometry => vec![feeder(Stage::Vertex, &inputs()?)?, viewer(&outputs()?)?],
        Stage::TessellationControl => {
            let (stage, modes) = (Stage::TessellationEvaluation, tessellation_modes(shader));
            vec![
                feeder(Stage::Vertex, &inputs()?)?,
                companion::viewer(module, &outputs()?, stage, modes)?,
                viewer(&[])?,
            ]
        }
        Stage::TessellationEvaluation => {
            let (stage, modes) = (Stage::TessellationControl, tessellation_modes(shader));
            vec![
                feeder(Stage::Vertex, &[])?,
                companion::feeder(module, &inputs()?, stage, modes)?,
                viewer(&outputs()?)?,
            ]
        }
        Stage::Task => vec![feeder(Stage::Mesh, &[])?, viewer(&[])?],
        Stage::Mesh => {
            let mut all = variables(module);
            let payload = all.find(|it| it.class == StorageClass::TaskPayloadWorkgroupEXT);
            let task = payload.map(|payload| companion::task(module, payload.ty));
            let all = task.into_iter().chain([viewer(&outputs()?)]);
            all.collect::<Result<_, _>>()?
        }
        Stage::Intersection | Stage::AnyHit | Stage::ClosestHit | Stage::Miss | Stage::Callable => {
            vec![companion::ray_generation(module)]
        }
    })
}

/// Whether a fragment shader has an input that only a mesh shader can write.
pub fn reads_primitives(shader: &Shader) -> bool {
    let is_per_primitive = |id| {
        shader
            .module
            .has_decoration(id, Decoration::PerPrimitiveEXT)
    };
    variables(&shader.module)
        .filter(|it| it.class == StorageClass::Input)
        .any(|it| is_per_primitive(it.id) || is_per_primitive(it.ty))
}

/// The modes for the other tessellation stage. Either stage may declare each, and they must not disagree.
fn tessellation_modes(shader: &Shader) -> Modes {
    let choices: [&[Mode]; 3] = [
        &[Mode::Triangles, Mode::Quads, Mode::Isolines],
        &[
            Mode::SpacingEqual,
            Mode::SpacingFractionalEven,
            Mode::SpacingFractionalOdd,
        ],
        &[Mode::VertexOrderCcw, Mode::VertexOrderCw],
    ];
    let chosen = choices.map(|modes| {
        let declared = modes
            .iter()
            .find(|&&it| execution_mode(shader, it).is_some());
        (*declared.unwrap_or(&modes[0]), vec![])
    });
    let vertices = execution_mode(shader, Mode::OutputVertices);
    let vertices = vertices.map_or(PATCH_VERTICES, |mode| mode.word(2));
    let vertices = (Mode::OutputVertices, vec![vertices]);
    chosen.into_iter().chain([vertices]).collect()
}

/// The primitives that the shader takes.
pub fn topology(shader: &Shader) -> Topology {
    let inputs = [
        (Mode::InputPoints, Topology::PointList),
        (Mode::InputLines, Topology::LineList),
        (Mode::InputLinesAdjacency, Topology::LineListWithAdjacency),
        (
            Mode::InputTrianglesAdjacency,
            Topology::TriangleListWithAdjacency,
        ),
    ];
    match shader.stage {
        Stage::TessellationControl | Stage::TessellationEvaluation => Topology::PatchList,
        _ => inputs
            .into_iter()
            .find(|&(mode, _)| execution_mode(shader, mode).is_some())
            .map_or(Topology::TriangleList, |(_, topology)| topology),
    }
}
