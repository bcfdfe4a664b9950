//! The state of a run, and the commands that change it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::{Bindings, MemoryId};
use super::error::{Error, Explanation, Invocation, Related};
use super::lower::{Observation, lower};
use super::memory::{Doubts, Mark, Memory};
use super::origins::Origins;
use super::program::Program;
use super::races::Races;
use super::registers::Register;
use super::trace::{Recorder, Trace};
use super::value::{Cause, Origin, Value};
use super::{Cost, Options};
use crate::pipeline::{PipelineId, Stage, Workload};

/// A byte of a resource can take five here.
const MOST_BYTES: usize = 1 << 28;
/// The most entries in a table that grows with the work done.
pub const MOST_NOTES: usize = 1 << 21;
/// How much work may pass between two looks for a cancellation.
const WORK_BETWEEN_LOOKS: u64 = 1 << 14;

pub struct Machine<'w> {
    pub workload: &'w Workload,
    pub options: &'w Options<'w>,
    pub origins: Origins<'w>,
    pub memories: Vec<Memory>,
    pub doubts: Doubts,
    pub cost: Cost,

    /// The first invocation that had to be given up, and why.
    pub lost: Option<(Cause, Option<Invocation>)>,
    /// Of the command in hand.
    pub races: Races,
    /// The derivatives that the command is known to take in control flow that is not uniform: the
    /// number of the primitive, and the dynamic instance.
    pub divergent: FxHashSet<(usize, u64)>,
    /// The descriptor that the draw or the workgroup in hand has chosen at each dynamic instance.
    pub descriptor_choices: FxHashMap<(u64, Origin, Register), Value>,
    next_look: u64,
}

/// A shader that is ready to run.
pub struct Unit {
    pub stage: Stage,
    pub program: Program,
    pub recorder: Option<Recorder>,
}

/// A pipeline that is ready to run.
pub struct Prepared<'w> {
    pub bindings: Bindings<'w>,
    /// In the order of their stages.
    pub units: Vec<Unit>,
}

impl Unit {
    pub fn into_trace(self) -> Option<(Stage, Trace)> {
        Some((self.stage, self.recorder?.finish(&self.program)))
    }
}

impl Prepared<'_> {
    /// The memories that its shaders may write.
    pub fn written(&self) -> Vec<MemoryId> {
        let writes = self.units.iter().any(|it| it.program.writes_resources);
        self.bindings
            .writable_resources()
            .filter(|_| writes)
            .map(|it| it.memory)
            .collect()
    }
}

impl<'w> Machine<'w> {
    pub fn new(workload: &'w Workload, options: &'w Options) -> Result<Self, Error> {
        if workload
            .resources
            .iter()
            .map(|it| it.bytes.len())
            .sum::<usize>()
            > MOST_BYTES
        {
            return Err(Error::TooMuchWork);
        }
        let push_constants = workload
            .pipelines
            .iter()
            .map(|it| it.push_constants.clone());
        let contents = workload
            .initial_contents()
            .into_iter()
            .chain([vec![]])
            .chain(push_constants);
        Ok(Machine {
            workload,
            options,
            origins: Origins::new(workload),
            memories: contents.map(Memory::new).collect(),
            doubts: Doubts::default(),
            cost: Cost::default(),

            lost: None,
            races: Races::default(),
            divergent: FxHashSet::default(),
            descriptor_choices: FxHashMap::default(),
            next_look: 0,
        })
    }

    pub fn prepare(&mut self, id: PipelineId) -> Result<Prepared<'w>, Error> {
        let bindings = Bindings::new(self.workload, id);
        let observation = if self.options.trace.is_some() {
            Observation::On
        } else {
            Observation::Off
        };
        let mut units = vec![];
        for shader in &self.workload[id].shaders {
            let stage = shader.stage;
            if !matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute) {
                return Err(Error::unsupported(format!("{stage} shaders")));
            }
            let program = lower(shader, &bindings, &mut self.origins, observation)?;
            let recorder = (observation == Observation::On).then(|| Recorder::new(&program));
            units.push(Unit {
                stage,
                program,
                recorder,
            });
        }
        units.sort_by_key(|it| it.stage);
        Ok(Prepared { bindings, units })
    }

    /// Counts work, and stops the run if there has been too much or it is cancelled.
    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<(), Error> {
        self.cost.work = self.cost.work.saturating_add(work);
        if self.cost.work < self.next_look {
            return Ok(());
        } else if self.cost.work > self.options.limits.work
            || self.divergent.len().max(self.descriptor_choices.len()) > MOST_NOTES
        {
            return Err(Error::TooMuchWork);
        } else if (self.options.cancelled)() {
            return Err(Error::Cancelled);
        }
        self.next_look = self
            .options
            .limits
            .work
            .min(self.cost.work + WORK_BETWEEN_LOOKS);
        Ok(())
    }

    /// Counts the work of handling this many bytes or pixels, which are cheap beside a wave's step.
    pub fn spend_on(&mut self, count: usize) -> Result<(), Error> {
        self.spend(1 + count as u64 / 16)
    }

    /// Runs a command that may write `targets` as well as what its shaders do. If that shows
    /// atomics to contend or derivatives to diverge, runs it again with that knowledge.
    pub fn run_with_hindsight(
        &mut self,
        pipeline: &mut Prepared,
        targets: &[MemoryId],
        workgroup_bits: u32,
        command: impl Fn(&mut Machine<'w>, &mut Prepared) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let any = |test: fn(&Program) -> bool| pipeline.units.iter().any(|it| test(&it.program));
        let smallest_access = if any(|it| it.has_narrow_accesses) {
            1
        } else {
            4
        };
        let smallest_access = any(|it| it.writes_resources).then_some(smallest_access);
        let uses_atomic_results = any(|it| it.uses_atomic_results);
        let mut saved = vec![];
        if uses_atomic_results || any(|it| it.takes_derivatives) {
            for &id in pipeline.written().iter().chain(targets) {
                self.spend_on(self.memories[id].bytes.len() / 64)?;
                saved.push((id, self.memories[id].clone()));
            }
        }
        self.races = Races::new(&pipeline.bindings, smallest_access, workgroup_bits);
        self.divergent.clear();
        self.descriptor_choices = FxHashMap::default();
        command(self, pipeline)?;

        let contended = std::mem::take(&mut self.races.contended);
        if self.divergent.is_empty() && (contended.is_empty() || !uses_atomic_results) {
            return Ok(());
        }
        for (id, memory) in saved {
            self.memories[id] = memory;
        }
        self.races = Races::new(&pipeline.bindings, smallest_access, workgroup_bits);
        self.races.contended = contended;
        command(self, pipeline)
    }

    /// Notes that what an invocation does is not known, and returns the mark for what it may write.
    pub fn lose(&mut self, cause: Cause, invocation: Option<Invocation>) -> Mark {
        self.lost.get_or_insert((cause, invocation));
        self.doubts.mark_cause(cause, invocation)
    }

    /// Marks the whole of some memories.
    pub fn spoil(&mut self, memories: &[MemoryId], mark: Mark) -> Result<(), Error> {
        for &id in memories {
            let length = self.memories[id].bytes.len();
            self.spend_on(length / 64)?;
            self.memories[id].set_marks(0..length, mark);
        }
        Ok(())
    }

    /// Where a vague value began, and the instruction that stored it, if one did.
    pub fn explain(
        &self,
        cause: Cause,
        store: Origin,
        invocation: Option<Invocation>,
    ) -> Explanation {
        Explanation {
            rule: cause.rule,
            place: self.origins.place(cause.origin),
            invocation,
            detail: None,
            related: self
                .origins
                .place(store)
                .filter(|_| store != cause.origin)
                .map(Related::Store),
        }
    }
}
