//! Fetching and shading vertices, and grouping them into triangles.

use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::Stop;
use crate::interpreter::dispatch::unsupported_input;
use crate::interpreter::error::{Error, Invocation};
use crate::interpreter::machine::Machine;
use crate::interpreter::program::{Port, Program, Slot};
use crate::interpreter::registers::{LANES, first_lane, first_lanes};
use crate::interpreter::rule::Rule;
use crate::interpreter::texels::read_component;
use crate::interpreter::value::{Cause, Origin, Value, Width};
use crate::interpreter::wave::{Context, Launch, Wave};
use crate::pipeline::{Draw, Rate, Topology};

/// They are all kept until they are drawn.
const MOST_VERTICES: u32 = 1 << 18;
const MOST_VARYINGS: usize = 1 << 23;

/// What the vertex shader has made of a vertex.
pub struct Vertex {
    pub invocation: Invocation,
    pub position: [Value; 4],
    /// For each of the fragment shader's inputs.
    pub varyings: Vec<Value>,
}

pub struct Vertices<'a> {
    draw: &'a Draw,
    wave: Wave,
    /// The index of each vertex to shade, once.
    distinct: Vec<u32>,
    /// For each vertex of the draw, its place in `distinct`.
    order: Vec<usize>,
}

impl<'a> Vertices<'a> {
    pub fn new(machine: &mut Machine, program: &Program, draw: &'a Draw) -> Result<Self, Stop> {
        if draw.vertex_count > MOST_VERTICES {
            return Err(Error::TooMuchWork.into());
        } else if program.has_atomics && program.writes_resources {
            let cause = Cause {
                rule: Rule::RepeatedVertex,
                origin: Origin::default(),
            };
            return Err(Stop::Spoilt(machine.lose(cause, None)));
        }
        machine.spend_on(draw.vertex_count as usize)?;
        let (mut distinct, mut order, mut places) = (vec![], vec![], FxHashMap::default());
        for number in 0..draw.vertex_count {
            let index = match draw.indices {
                None => number,
                Some(indices) => {
                    let (memory, offset) = (
                        &machine.memories[indices.resource.0],
                        number as usize * indices.bytes,
                    );
                    if offset + indices.bytes > memory.bytes.len() {
                        return Err(Error::Invalid(
                            "a draw reads past the end of its indices".into(),
                        )
                        .into());
                    }
                    let read = memory.read(offset, Width(8 * indices.bytes as u8));
                    let read =
                        read.map_err(|mark| machine.doubts.explain(mark, Origin::default()).cause);
                    let bits = read.and_then(|it| it.bits(Origin::default()));
                    bits.map_err(|cause| Stop::Spoilt(machine.lose(cause, None)))? as u32
                }
            };
            order.push(*places.entry(index).or_insert_with(|| {
                distinct.push(index.wrapping_add(draw.first_vertex));
                distinct.len() - 1
            }));
        }
        Ok(Vertices {
            draw,
            wave: Wave::new(program),
            distinct,
            order,
        })
    }

    /// As places in what [`Vertices::shade`] returns. The first gives the flat inputs.
    pub fn triangles(&self) -> Vec<[usize; 3]> {
        let count = self.order.len();
        let corners: Vec<[usize; 3]> = match self.draw.topology {
            Topology::TriangleStrip => (0..count.saturating_sub(2))
                .map(|at| [at, at + 1 + at % 2, at + 2 - at % 2])
                .collect(),
            Topology::TriangleFan => (0..count.saturating_sub(2))
                .map(|at| [at + 1, at + 2, 0])
                .collect(),
            _ => (0..count / 3)
                .map(|at| [3 * at, 3 * at + 1, 3 * at + 2])
                .collect(),
        };
        corners
            .into_iter()
            .map(|it| it.map(|at| self.order[at]))
            .collect()
    }

    /// `invocations` counts those of the command.
    pub fn shade(
        &mut self,
        cx: &mut Context,
        instance: u32,
        varyings: &[Port],
        invocations: &mut u32,
    ) -> Result<Vec<Vertex>, Stop> {
        let (program, wave) = (cx.program, &mut self.wave);
        let position = [0, 1, 2, 3].map(|at| program.output(Slot::BuiltIn(BuiltIn::Position, at)));
        let sources = Vec::from_iter(varyings.iter().map(|input| {
            let is_alike = |it: &&Port| it.scalar.width == input.scalar.width;
            (program.output(input.slot).filter(is_alike), input.origin)
        }));
        if self.distinct.len() * varyings.len() > MOST_VARYINGS {
            return Err(Error::TooMuchWork.into());
        }
        let mut shaded = vec![];
        cx.machine
            .spend(1 + (self.distinct.len() * varyings.len() / 4) as u64)?;
        for indices in self.distinct.chunks(LANES) {
            let invocation = |lane: usize| Invocation::Vertex {
                index: indices[lane % indices.len()],
                instance,
            };
            wave.start(
                cx,
                Launch::new(first_lanes(indices.len()), *invocations, invocation),
            )?;
            *invocations = invocations.wrapping_add(LANES as u32);
            for port in &program.inputs {
                let values = indices
                    .iter()
                    .map(|&index| input(cx.machine, self.draw, port, index, instance));
                let values = values.collect::<Result<Vec<_>, _>>()?;
                wave.set_input(port.register, |lane| values[lane]);
            }
            wave.run(cx)?;
            if let Some(&(lanes, cause)) = wave.lost.first() {
                return Err(Stop::Spoilt(
                    cx.machine.lose(cause, Some(invocation(first_lane(lanes)))),
                ));
            }
            for lane in 0..indices.len() {
                check_built_ins(program, wave, lane)?;
                let get = |port: Option<&Port>, rule, origin| {
                    port.map_or(Value::vague(rule, origin), |it| {
                        wave.registers.get(it.register, lane)
                    })
                };
                shaded.push(Vertex {
                    invocation: invocation(lane),
                    position: position.map(|port| get(port, Rule::NoPosition, Origin::default())),
                    varyings: sources
                        .iter()
                        .map(|&(port, origin)| get(port, Rule::NoInput, origin))
                        .collect(),
                });
            }
        }
        Ok(shaded)
    }
}

/// Refuses the outputs that would change what is drawn, if they have been written.
fn check_built_ins(program: &Program, wave: &Wave, lane: usize) -> Result<(), Error> {
    for port in &program.outputs {
        let is_written = || {
            wave.registers
                .get(port.register, lane)
                .cause()
                .is_none_or(|it| it.rule != Rule::Unwritten)
        };
        match port.slot {
            Slot::BuiltIn(BuiltIn::Position | BuiltIn::PointSize, _) => {}
            Slot::BuiltIn(other, _) if is_written() => {
                return Err(Error::unsupported(format!("the output {other:?}")));
            }
            _ => {}
        }
    }
    Ok(())
}

fn input(
    machine: &Machine,
    draw: &Draw,
    port: &Port,
    index: u32,
    instance: u32,
) -> Result<Value, Error> {
    let (location, component) = match port.slot {
        Slot::Location {
            location,
            component,
        } => (location, component as usize),
        Slot::BuiltIn(built_in, _) => {
            return Ok(Value::Exact(u64::from(match built_in {
                BuiltIn::VertexIndex => index,
                BuiltIn::InstanceIndex => instance,
                BuiltIn::BaseVertex => draw.first_vertex,
                BuiltIn::BaseInstance => draw.first_instance,
                BuiltIn::DrawIndex => 0,
                _ => return Err(unsupported_input(port)),
            })));
        }
    };
    let at = |location| draw.attributes.iter().find(|it| it.location == location);
    // Doubles take two components each, and those of one attribute may take two locations.
    let found = match (at(location), port.scalar.width) {
        (Some(attribute), Width::LONG) => Some((attribute, component / 2)),
        (None, Width::LONG) => at(location.wrapping_sub(1)).map(|it| (it, 2 + component / 2)),
        (attribute, _) => attribute.map(|it| (it, component)),
    };
    let value = found.and_then(|(attribute, component)| {
        let element = if attribute.rate == Rate::Vertex {
            index
        } else {
            instance
        };
        let offset = attribute.offset as usize + element as usize * attribute.stride as usize;
        let memory = &machine.memories[attribute.resource.0];
        let is_inside = offset + attribute.format.texel_bytes() <= memory.bytes.len();
        let (source, texel) = ((memory, &machine.doubts), (offset, attribute.format));
        is_inside.then(|| read_component(source, texel, component, port.scalar, port.origin))
    });
    Ok(value.unwrap_or(Value::vague(Rule::NoInput, port.origin)))
}
