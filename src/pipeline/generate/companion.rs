//! Generated shaders for the stages before and after the one under test.

use spirv::{BuiltIn, ExecutionMode};

use super::builder::Builder;
use super::interface::{Port, Slot};
use super::values::{self, Seed};
use crate::pipeline::{Number, PipelineError, Shader, Stage};
use crate::spirv::{Decoration, Id, Module, Op, StorageClass};

const FLOAT: Number = Number::FLOAT;
const UINT: Number = Number::UINT;
/// The vertices, the primitives and the invocations of a generated mesh shader.
const MESH_SIZE: u32 = 3;
/// The length that GLSL gives a tessellation shader's inputs.
const MOST_PATCH_VERTICES: u32 = 32;

/// Execution modes, each with its operands.
pub type Modes = Vec<(ExecutionMode, Vec<u32>)>;

/// A vertex, tessellation control or mesh shader that covers the picture with one triangle, and feeds the next
/// stage's `inputs`. Floats rise from 0 to 1 across the picture in even components and down it in odd ones, as
/// texture coordinates do; those beyond the first two of location 0 each do so over a range of their own.
pub fn feeder(
    partner: &Module,
    inputs: &[Port],
    stage: Stage,
    mut modes: Modes,
) -> Result<Shader, PipelineError> {
    let mut b = Builder::new(partner, stage);
    if stage == Stage::Mesh {
        modes.extend([
            (ExecutionMode::LocalSize, vec![MESH_SIZE, 1, 1]),
            (ExecutionMode::OutputVertices, vec![MESH_SIZE]),
            (ExecutionMode::OutputPrimitivesEXT, vec![MESH_SIZE]),
            (ExecutionMode::OutputTrianglesEXT, vec![]),
        ]);
        let size = b.uint(MESH_SIZE);
        b.effect(Op::SetMeshOutputsEXT, &[size, size]);
    }
    // Where a shader writes many vertices, its outputs are arrays, and each invocation writes its own element.
    let vertices = modes
        .iter()
        .find(|it| it.0 == ExecutionMode::OutputVertices);
    let vertices = vertices.map(|(_, operands)| operands[0]);
    let (uint, vec4) = (b.scalar(UINT), b.vec4());
    let index = b.variable(StorageClass::Input, uint);
    let positions = b.array_if(vertices, vec4);
    let position = b.variable(StorageClass::Output, positions);
    let counter = match stage {
        Stage::Vertex => BuiltIn::VertexIndex,
        Stage::Mesh => BuiltIn::LocalInvocationIndex,
        _ => BuiltIn::InvocationId,
    };
    b.built_in(index, counter);
    b.built_in(position, BuiltIn::Position);

    // The corners are (0, 0), (2, 0) and (0, 2), where the picture is the unit square.
    let index = b.compute(Op::Load, UINT, &[index]);
    let corner = [(1, 2.0), (2, 1.0)].map(|(bit, scale)| {
        let bit = b.uint(bit);
        let masked = b.compute(Op::BitwiseAnd, UINT, &[index, bit]);
        let masked = b.compute(Op::ConvertUToF, FLOAT, &[masked]);
        b.affine(masked, scale, 0.0)
    });
    let clip = [
        b.affine(corner[0], 2.0, -1.0),
        b.affine(corner[1], 2.0, -1.0),
        b.float(0.0),
        b.float(1.0),
    ];
    let clip = b.emit(Op::CompositeConstruct, vec4, &clip);
    let position = b.chain(
        StorageClass::Output,
        position,
        vertices.map(|_| index),
        vec4,
    );
    b.store(position, clip);

    for port in inputs {
        let length = vertices.filter(|_| !port.is_per_patch);
        let output = mirror(&mut b, port, StorageClass::Output, length)?;
        for (slot, component, path) in scalars(port) {
            let seed = Seed::default().at(slot.location).at(component);
            let (value, number) = match corner[component as usize % 2] {
                _ if slot.number.is_integer() => {
                    (b.uint(seed.value(UINT, values::SMALL) as u32), UINT)
                }
                ramp if slot.location == 0 && component < 2 => (ramp, FLOAT),
                ramp => (b.affine(ramp, 0.5, seed.fraction() / 2.0), FLOAT),
            };
            let value = b.convert(value, number, slot.number);
            let element = length.map(|_| index);
            let pointer = b.access(StorageClass::Output, output, element, &path, slot.number);
            b.store(pointer, value);
        }
    }
    match stage {
        Stage::TessellationControl => write_tessellation_levels(&mut b),
        Stage::Mesh => write_triangle(&mut b, index),
        _ => {}
    }
    Ok(b.finish(modes))
}

/// A compiler may drop a patch whose levels are never written, and the next stage with it.
fn write_tessellation_levels(b: &mut Builder) {
    for (built_in, count) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
        let (float, level) = (b.scalar(FLOAT), b.float(2.0));
        let array = b.array_if(Some(count), float);
        let levels = b.variable(StorageClass::Output, array);
        b.built_in(levels, built_in);
        b.decorate(levels, Decoration::Patch, None);
        for at in 0..count {
            let pointer = b.access(StorageClass::Output, levels, None, &[at], FLOAT);
            b.store(pointer, level);
        }
    }
}

fn write_triangle(b: &mut Builder, primitive: Id) {
    let triple = b.vector(UINT, 3);
    let array = b.array_if(Some(MESH_SIZE), triple);
    let indices = b.variable(StorageClass::Output, array);
    b.built_in(indices, BuiltIn::PrimitiveTriangleIndicesEXT);
    let corners = [0, 1, 2].map(|corner| b.uint(corner));
    let corners = b.emit(Op::CompositeConstruct, triple, &corners);
    let pointer = b.chain(StorageClass::Output, indices, Some(primitive), triple);
    b.store(pointer, corners);
}

/// A fragment or tessellation evaluation shader that shows the `outputs` of the stage before it. Their weighted
/// sum picks a hue, which neither saturates nor jumps. A tessellation shader writes the hue as its position.
pub fn viewer(
    partner: &Module,
    outputs: &[Port],
    stage: Stage,
    mut modes: Modes,
) -> Result<Shader, PipelineError> {
    /// Brings integers into a range where a float tells them apart, and depends on all their bits.
    const PRIME: u32 = 251;
    let is_fragment = stage == Stage::Fragment;
    let mut b = Builder::new(partner, stage);
    let mut sum = b.float(0.0);
    for port in outputs {
        let length = (!is_fragment && !port.is_per_patch).then_some(MOST_PATCH_VERTICES);
        let input = mirror(&mut b, port, StorageClass::Input, length)?;
        let is_flat = |slot: &Slot| slot.number.is_integer() || slot.number.bytes == 8;
        if is_fragment && port.slots.iter().any(is_flat) {
            b.decorate(input, Decoration::Flat, None);
        }
        for (slot, component, path) in scalars(port) {
            let element = length.map(|_| b.uint(0));
            let pointer = b.access(StorageClass::Input, input, element, &path, slot.number);
            let value = b.compute(Op::Load, slot.number, &[pointer]);
            let value = if slot.number.is_integer() {
                let operands = [b.convert(value, slot.number, UINT), b.uint(PRIME)];
                let remainder = b.compute(Op::UMod, UINT, &operands);
                b.compute(Op::ConvertUToF, FLOAT, &[remainder])
            } else {
                b.convert(value, slot.number, FLOAT)
            };
            // With equal weights, two outputs could change places unseen.
            let weight = 1.0 + 2.0 * Seed::default().at(slot.location).at(component).fraction();
            let weighted = b.affine(value, weight, 0.0);
            sum = b.compute(Op::FAdd, FLOAT, &[sum, weighted]);
        }
    }
    let [red, green, blue] = [0.0, 1.0, 2.0].map(|third| {
        let angle = b.affine(sum, 1.0, third * std::f64::consts::TAU / 3.0);
        let sine = b.sine(angle);
        b.affine(sine, 0.5, 0.5)
    });
    let (vec4, opaque) = (b.vec4(), b.float(1.0));
    let output = b.variable(StorageClass::Output, vec4);
    let colour = b.emit(Op::CompositeConstruct, vec4, &[red, green, blue, opaque]);
    if is_fragment {
        b.decorate(output, Decoration::Location, Some(0));
        modes.push((ExecutionMode::OriginUpperLeft, vec![]));
    } else {
        b.built_in(output, BuiltIn::Position);
    }
    b.store(output, colour);
    Ok(b.finish(modes))
}

/// A task shader that starts one workgroup of a mesh shader, with a payload of the type that it reads.
pub fn task(mesh: &Module, payload: Id) -> Result<Shader, PipelineError> {
    let mut b = Builder::new(mesh, Stage::Task);
    let ty = b.copy_type(payload)?;
    let payload = b.variable(StorageClass::TaskPayloadWorkgroupEXT, ty);
    let one = b.uint(1);
    b.effect(Op::EmitMeshTasksEXT, &[one, one, one, payload]);
    Ok(b.finish(vec![(ExecutionMode::LocalSize, vec![1, 1, 1])]))
}

/// Every ray tracing pipeline must have one. It does nothing.
pub fn ray_generation(partner: &Module) -> Shader {
    Builder::new(partner, Stage::RayGeneration).finish(vec![])
}

/// Declares the variable at the other end of `port`, as an array if there is a `length`.
fn mirror(
    b: &mut Builder,
    port: &Port,
    class: StorageClass,
    length: Option<u32>,
) -> Result<Id, PipelineError> {
    let ty = b.copy_type(port.ty)?;
    let ty = b.array_if(length, ty);
    let variable = b.variable(class, ty);
    b.copy_placement(port.variable, variable);
    Ok(variable)
}

/// Each scalar's slot, its component there, and the indices that lead to it.
fn scalars(port: &Port) -> impl Iterator<Item = (&Slot, u32, Vec<u32>)> {
    port.slots.iter().flat_map(|slot| {
        (0..slot.lanes).map(move |lane| {
            let path = slot.path.iter().copied();
            let path = path.chain((slot.lanes > 1).then_some(lane));
            (slot, slot.component + lane, path.collect())
        })
    })
}
