//! What one shader did in a run, over all its invocations, for passes that reduce it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::interval::Interval;
use super::program::{BlockId, Program, Scalar};
use super::registers::{Mask, Register, Registers, first_lane};
use super::value::Value;
use crate::spirv::Id;

/// Values are given as the bits of their scalars, in the order of a flattened composite. A boolean
/// is 0 or 1. Pointers, images and values of more than 256 scalars are left out.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// For each block that ran, the blocks that it went to.
    taken: FxHashMap<Id, Vec<Id>>,
    iterations: FxHashMap<Id, u32>,
    constants: FxHashMap<Id, Vec<u64>>,
    approximations: FxHashMap<Id, Vec<u64>>,
    samples: FxHashMap<Id, Vec<u64>>,
}

impl Trace {
    #[cfg(test)]
    pub fn is_reached(&self, block: Id) -> bool {
        self.taken.contains_key(&block)
    }

    /// The successors that any invocation went to from this block, by ascending id.
    pub fn taken(&self, block: Id) -> &[Id] {
        self.taken.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The most times that the loop with this header took its back edge in a row.
    pub fn iterations(&self, header: Id) -> u32 {
        self.iterations.get(&header).copied().unwrap_or(0)
    }

    /// The value of an id that was exactly the same whenever it was computed.
    pub fn constant(&self, id: Id) -> Option<&[u64]> {
        self.constants.get(&id).map(Vec::as_slice)
    }

    /// As [`Trace::constant`], but a float that always had the same range counts, as its middle.
    pub fn approximate_constant(&self, id: Id) -> Option<&[u64]> {
        self.constant(id)
            .or(self.approximations.get(&id).map(Vec::as_slice))
    }

    /// The last known value of an id in the chosen invocation. A range counts as its middle.
    pub fn sample(&self, id: Id) -> Option<&[u64]> {
        self.samples.get(&id).map(Vec::as_slice)
    }
}

#[derive(Clone, Default)]
enum Seen {
    #[default]
    Never,
    Always(Vec<Value>),
    Varying,
}

/// A trace in the making.
pub struct Recorder {
    is_reached: Vec<bool>,
    edges: FxHashSet<(BlockId, BlockId)>,
    /// By loop.
    iterations: Vec<u32>,
    /// By observed id.
    seen: Vec<Seen>,
    samples: Vec<Vec<Value>>,
}

impl Recorder {
    pub fn new(program: &Program) -> Recorder {
        Recorder {
            is_reached: vec![false; program.blocks.len()],
            edges: FxHashSet::default(),
            iterations: vec![0; program.loops.len()],
            seen: vec![Seen::Never; program.observed.len()],
            samples: vec![vec![]; program.observed.len()],
        }
    }

    pub fn reach(&mut self, block: BlockId) {
        self.is_reached[block] = true;
    }

    pub fn take(&mut self, from: BlockId, to: BlockId) {
        self.edges.insert((from, to));
    }

    pub fn iterate(&mut self, of_loop: usize, count: u32) {
        self.iterations[of_loop] = self.iterations[of_loop].max(count);
    }

    /// `chosen` is the lane of the invocation to take samples from, if it is in the wave.
    pub fn observe(
        &mut self,
        at: usize,
        scalars: &[Register],
        registers: &mut Registers,
        mask: Mask,
        chosen: Mask,
    ) {
        if mask & chosen != 0 {
            let values = scalars
                .iter()
                .map(|&it| registers.get(it, first_lane(chosen)));
            if values.clone().all(|it| it.cause().is_none()) {
                self.samples[at].clear();
                self.samples[at].extend(values);
            }
        }
        let mut shared = |&register: &Register| match registers.first_group(register, mask) {
            (value, group) if group == mask && value.cause().is_none() => Some(value),
            _ => None,
        };
        let seen = &mut self.seen[at];
        match seen {
            Seen::Never => {
                *seen = scalars
                    .iter()
                    .map(shared)
                    .collect::<Option<_>>()
                    .map_or(Seen::Varying, Seen::Always)
            }
            Seen::Always(values)
                if scalars
                    .iter()
                    .zip(values.iter())
                    .all(|(it, &value)| shared(it) == Some(value)) => {}
            _ => *seen = Seen::Varying,
        }
    }

    pub fn finish(self, program: &Program) -> Trace {
        let mut trace = Trace::default();
        let reached = program
            .blocks
            .iter()
            .zip(self.is_reached)
            .filter(|(_, is_reached)| *is_reached);
        trace
            .taken
            .extend(reached.map(|(block, _)| (block.label, vec![])));
        let mut edges = Vec::from_iter(
            self.edges
                .iter()
                .map(|&edge| <[_; 2]>::from(edge).map(|it| program.blocks[it].label)),
        );
        edges.sort();
        for [from, to] in edges {
            trace.taken.entry(from).or_default().push(to);
        }
        trace.iterations.extend(
            program
                .loops
                .iter()
                .map(|it| it.header)
                .zip(self.iterations),
        );
        for (((id, scalars), seen), sample) in
            program.observed.iter().zip(self.seen).zip(self.samples)
        {
            if let Seen::Always(values) = seen {
                let is_exact = values
                    .iter()
                    .all(|it| !matches!(it, Value::Range(low, high) if low < high));
                let table = if is_exact {
                    &mut trace.constants
                } else {
                    &mut trace.approximations
                };
                table.extend(bits(&values, scalars).map(|it| (*id, it)));
            }
            trace.samples.extend(
                bits(&sample, scalars)
                    .filter(|it| !it.is_empty())
                    .map(|it| (*id, it)),
            );
        }
        trace
    }
}

fn bits(values: &[Value], scalars: &[Scalar]) -> Option<Vec<u64>> {
    let bits = |(&value, scalar): (&Value, &Scalar)| match value {
        Value::Exact(bits) => Some(bits),
        Value::Range(low, high) if scalar.is_float() => Some(
            scalar
                .width
                .float_bits(Interval::new(low.into(), high.into()).middle()),
        ),
        _ => None,
    };
    values.iter().zip(scalars).map(bits).collect()
}
