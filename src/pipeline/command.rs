//! What a workload does, in order.

use std::slice;

use super::{Expectation, Format, PipelineId, ResourceId};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Dispatch {
        pipeline: PipelineId,
        groups: [u32; 3],
    },
    Draw(Draw),
    Clear(Clear),
    /// Between two resources of one length.
    Copy {
        from: ResourceId,
        to: ResourceId,
    },
    Repeat {
        count: u32,
        commands: Vec<Command>,
    },
    Expect(Expectation),
}

/// Any draw. A rectangle or a grid is one whose only attribute holds the corners.
#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    pub pipeline: PipelineId,
    pub topology: Topology,
    /// At most one for each location.
    pub attributes: Vec<Attribute>,
    /// They are read from the start of their resource.
    pub indices: Option<Indices>,
    /// The first vertex. With indices, it is added to each.
    pub first_vertex: u32,
    /// How many vertices, or indices.
    pub vertex_count: u32,
    pub first_instance: u32,
    pub instance_count: u32,
}

impl Draw {
    /// One instance, from vertex 0, with no attributes and no indices.
    pub fn new(pipeline: PipelineId, topology: Topology, vertex_count: u32) -> Draw {
        Draw {
            pipeline,
            topology,
            attributes: vec![],
            indices: None,
            first_vertex: 0,
            vertex_count,
            first_instance: 0,
            instance_count: 1,
        }
    }
}

/// With the numbers of `VkPrimitiveTopology`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    PatchList,
}

/// An input of the vertex shader. Element `n` lies at `offset + n * stride`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    pub location: u32,
    pub resource: ResourceId,
    pub format: Format,
    pub offset: u32,
    pub stride: u32,
    pub rate: Rate,
}

/// What an attribute has an element for, with the numbers of `VkVertexInputRate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Vertex,
    Instance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indices {
    pub resource: ResourceId,
    /// Of one index: 1, 2 or 4.
    pub bytes: usize,
}

/// Fills all that a graphics pipeline draws on, whatever its viewport and write masks are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clear {
    pub pipeline: PipelineId,
    /// A target of integers gets the bits of these floats, as in Amber.
    pub colour: [f32; 4],
    pub depth: f32,
    pub stencil: u32,
}

/// Commands in the order in which they run. It never yields a [`Command::Repeat`].
pub struct Steps<'w> {
    /// The lists that have been entered, innermost last.
    open: Vec<Round<'w>>,
}

struct Round<'w> {
    all: &'w [Command],
    rest: slice::Iter<'w, Command>,
    rounds_left: u32,
}

impl<'w> Steps<'w> {
    pub(super) fn new(commands: &'w [Command]) -> Steps<'w> {
        let mut steps = Steps { open: vec![] };
        steps.enter(commands, 1);
        steps
    }

    fn enter(&mut self, all: &'w [Command], rounds_left: u32) {
        self.open.push(Round {
            all,
            rest: [].iter(),
            rounds_left,
        });
    }
}

impl<'w> Iterator for Steps<'w> {
    type Item = &'w Command;

    fn next(&mut self) -> Option<&'w Command> {
        loop {
            let round = self.open.last_mut()?;
            match round.rest.next() {
                Some(Command::Repeat { count, commands }) => self.enter(commands, *count),
                Some(command) => return Some(command),
                None if round.rounds_left > 0 && !round.all.is_empty() => {
                    round.rounds_left -= 1;
                    round.rest = round.all.iter();
                }
                None => drop(self.open.pop()),
            }
        }
    }
}
