//! The other half of a graphics pipeline.

use spirv::{BuiltIn, ExecutionModel};

use super::builder::{Builder, FLOAT, UINT};
use super::interface::{Port, Slot};
use super::made_up::{self, Seed};
use crate::spirv::{Decoration, Id, Module, Op, StorageClass};
use crate::vulkan::error::Obstacle;

/// A vertex shader that covers the picture with one triangle, and feeds a fragment shader's `inputs`.
/// Floats rise from 0 to 1 across the picture in even components and down it in odd ones, as texture
/// coordinates do; those beyond the first two of location 0 each do so over a range of their own.
pub fn feeder(fragment: &Module, inputs: &[Port]) -> Result<Module, Obstacle> {
    let mut b = Builder::new(fragment);
    let (uint, vec4) = (b.scalar(UINT), b.vec4());
    let (index, position) = (
        b.variable(StorageClass::Input, uint),
        b.variable(StorageClass::Output, vec4),
    );
    b.decorate(
        index,
        Decoration::BuiltIn,
        Some(BuiltIn::VertexIndex as u32),
    );
    b.decorate(
        position,
        Decoration::BuiltIn,
        Some(BuiltIn::Position as u32),
    );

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
    b.store(position, clip);

    for port in inputs {
        let output = mirror(&mut b, port, StorageClass::Output)?;
        for (slot, component, path) in scalars(port) {
            let seed = Seed::default().at(slot.location).at(component);
            let (value, number) = match corner[component as usize % 2] {
                _ if slot.number.is_integer() => {
                    (b.uint(seed.value(UINT, made_up::SMALL) as u32), UINT)
                }
                ramp if slot.location == 0 && component < 2 => (ramp, FLOAT),
                ramp => (b.affine(ramp, 0.5, seed.fraction() / 2.0), FLOAT),
            };
            let value = b.convert(value, number, slot.number);
            let pointer = b.access(StorageClass::Output, output, &path, slot.number);
            b.store(pointer, value);
        }
    }
    Ok(b.finish(ExecutionModel::Vertex))
}

/// A fragment shader that shows a vertex shader's `outputs`. Their weighted sum picks a hue, which
/// neither saturates nor jumps.
pub fn viewer(vertex: &Module, outputs: &[Port]) -> Result<Module, Obstacle> {
    /// Brings integers into a range where a float tells them apart, and depends on all their bits.
    const PRIME: u32 = 251;
    let mut b = Builder::new(vertex);
    let mut sum = b.float(0.0);
    for port in outputs {
        let input = mirror(&mut b, port, StorageClass::Input)?;
        if port
            .slots
            .iter()
            .any(|slot| slot.number.is_integer() || slot.number.bytes == 8)
        {
            b.decorate(input, Decoration::Flat, None);
        }
        for (slot, component, path) in scalars(port) {
            let pointer = b.access(StorageClass::Input, input, &path, slot.number);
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
    let (output, colour) = (
        b.variable(StorageClass::Output, vec4),
        b.emit(Op::CompositeConstruct, vec4, &[red, green, blue, opaque]),
    );
    b.decorate(output, Decoration::Location, Some(0));
    b.store(output, colour);
    Ok(b.finish(ExecutionModel::Fragment))
}

/// Declares the variable at the other end of `port`.
fn mirror(b: &mut Builder, port: &Port, class: StorageClass) -> Result<Id, Obstacle> {
    let ty = b.copy_type(port.variable.ty)?;
    let variable = b.variable(class, ty);
    b.copy_placement(port.variable.id, variable);
    Ok(variable)
}

/// Each scalar's slot, its component there, and the indices that lead to it.
fn scalars(port: &Port) -> impl Iterator<Item = (&Slot, u32, Vec<u32>)> {
    port.slots.iter().flat_map(|slot| {
        (0..slot.lanes).map(move |lane| {
            let path = slot
                .path
                .iter()
                .copied()
                .chain((slot.lanes > 1).then_some(lane));
            (slot, slot.component + lane, path.collect())
        })
    })
}
