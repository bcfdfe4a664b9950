//! Draws and clears: vertices, then triangles, then tiles of fragments, then the targets.

mod blend;
mod fragments;
mod targets;
mod triangles;
mod vertices;

use super::error::Error;
use super::machine::{Machine, Prepared};
use super::memory::Mark;
use super::program::Port;
use super::wave::Context;
use crate::pipeline::{Clear, Draw, Graphics, PolygonMode, Stage, Topology};
use fragments::Fragments;
use targets::Targets;
use triangles::Mesh;
use vertices::Vertices;

/// Why a draw ends early.
enum Stop {
    Error(Error),
    /// Nothing that it may write is known.
    Spoilt(Mark),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

pub fn clear(machine: &mut Machine, clear: &Clear) -> Result<(), Error> {
    let workload = machine.workload;
    let graphics = workload[clear.pipeline]
        .graphics()
        .expect("the workload has been validated");
    Targets::new(workload, graphics)?.clear(machine, clear)
}

pub fn draw(machine: &mut Machine, pipeline: &mut Prepared, draw: &Draw) -> Result<(), Error> {
    let workload = machine.workload;
    let graphics = workload[draw.pipeline]
        .graphics()
        .expect("the workload has been validated");
    let targets = Targets::new(workload, graphics)?;
    let has_fragment_shader = pipeline.units.iter().any(|it| it.stage == Stage::Fragment);
    let is_rasterised = has_fragment_shader || !targets.memories().is_empty();
    if is_rasterised {
        check_state(graphics, draw.topology)?;
    }
    let mut written = pipeline.written();

    written.extend(targets.memories());
    machine.run_with_hindsight(pipeline, &targets.memories(), 0, |machine, pipeline| {
        match draw_instances(machine, pipeline, draw, is_rasterised.then_some(&targets)) {
            Ok(()) => Ok(()),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Spoilt(mark)) => machine.spoil(&written, mark),
        }
    })
}

fn check_state(graphics: &Graphics, topology: Topology) -> Result<(), Error> {
    use Topology::*;
    let refusals = [
        (
            !matches!(topology, TriangleList | TriangleStrip | TriangleFan),
            "primitives other than plain triangles",
        ),
        (
            graphics.polygon_mode != PolygonMode::Fill,
            "polygons that are not filled",
        ),
        (graphics.depth.bias.is_some(), "depth bias"),
        (graphics.depth.bounds.is_some(), "the depth bounds test"),
        (
            graphics.blend.is_some_and(|it| !blend::is_supported(it)),
            "dual-source or advanced blending",
        ),
    ];
    refusals
        .into_iter()
        .find(|it| it.0)
        .map_or(Ok(()), |(_, what)| Err(Error::unsupported(what)))
}

fn draw_instances(
    machine: &mut Machine,
    pipeline: &mut Prepared,
    draw: &Draw,
    targets: Option<&Targets>,
) -> Result<(), Stop> {
    let Prepared { bindings, units } = pipeline;
    let (vertex_unit, rest) = units
        .split_first_mut()
        .expect("a graphics pipeline has a vertex shader");
    let mut fragment_unit = rest.first_mut();
    let varyings: Vec<Port> = fragment_unit
        .iter()
        .flat_map(|it| it.program.inputs.clone())
        .collect();
    machine.spend_on(
        vertex_unit.program.registers.len()
            + fragment_unit
                .as_ref()
                .map_or(0, |it| it.program.registers.len()),
    )?;
    let mut vertices = Vertices::new(machine, &vertex_unit.program, draw)?;
    let mut fragments =
        targets.map(|it| Fragments::new(it, fragment_unit.as_ref().map(|it| &it.program)));
    let mut invocations = 0;
    for instance in (0..draw.instance_count).map(|it| it.wrapping_add(draw.first_instance)) {
        let mut cx = Context::new(machine, bindings, vertex_unit);
        let shaded = vertices.shade(&mut cx, instance, &varyings, &mut invocations)?;
        if let Some(fragments) = &mut fragments {
            let mesh = Mesh::new(
                machine,
                fragments.targets.graphics,
                &shaded,
                vertices.triangles(),
                &varyings,
            )?;
            fragments.draw(
                machine,
                bindings,
                fragment_unit.as_deref_mut(),
                &mesh,
                &mut invocations,
            )?;
        }
    }
    Ok(())
}
