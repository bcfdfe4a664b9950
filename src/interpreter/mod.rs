//! A reference interpreter: what a workload must compute, and when that is not defined.
//!
//! It is an oracle. It never calls an undefined shader defined, and gives each float a range that
//! no conforming device leaves. It keeps three things apart:
//!
//! - An *undefined value* spreads through arithmetic, and is harmless until it reaches a result, a
//!   branch, an address or a divisor.
//! - *Undefined behaviour* spoils the whole run, which ends in an [`Error`].
//! - An inexact float is defined, within its range. What that range cannot decide is *unknown*.
//!
//! Each shader is lowered once (`lower`) to a `program` of steps on scalars, whose meanings are in
//! `operations`. A `wave` runs that for 64 invocations side by side. `dispatch` and `draw` make the
//! waves of a command, and the [`Outcome`] tells what is known of the results. `docs/interpreter.md`
//! lists what is assumed where the specifications are silent.

mod bindings;
mod dispatch;
mod draw;
mod elements;
mod error;
mod expectations;
mod interval;
mod lower;
mod machine;
mod memory;
mod operations;
mod origins;
mod outcome;
mod program;
mod races;
mod registers;
mod rule;
mod sampling;
mod texels;
mod trace;
mod value;
mod wave;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub use elements::{Known, Position};
pub use error::{Error, Explanation, Invocation, NOT_DEFINED_STATUS, Related};
pub use outcome::{Knowns, Mismatch, Outcome};
pub use rule::Rule;
pub use trace::Trace;

use crate::pipeline::{Command, PipelineError, PipelineId, Workload};
use machine::{Machine, Prepared};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub limits: Cost,
    pub domains: Domains,
    pub trace: Option<Tracing>,
    /// Asked every few milliseconds. Once it says so, the run ends in [`Error::Cancelled`].
    pub cancelled: &'a dyn Fn() -> bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options {
            limits: Cost::DEFAULT_LIMITS,
            domains: Domains::WhenUsed,

            trace: None,
            cancelled: &|| false,
        }
    }
}

/// What a run took, or may take. As on a GPU, invocations that run side by side share their counts,
/// so both ways of a branch count where they part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// The most instructions that one invocation ran.
    pub steps: u64,
    /// The most iterations of all its loops together.
    pub iterations: u64,
    /// Of the whole run, roughly in proportion to its time.
    pub work: u64,
}

impl Cost {
    pub const DEFAULT_LIMITS: Cost = Cost {
        steps: 1 << 22,
        iterations: u64::MAX,
        work: 1 << 30,
    };
}

/// When an operation outside its domain counts against a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domains {
    /// When its value is used, as the specification has it.
    WhenUsed,
    /// As soon as it runs, and also where it may be outside: for a shader that is to leave its
    /// reader in no doubt.
    Strict,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tracing {
    /// The invocation for [`Trace::sample`].
    pub sample: Option<Invocation>,
}

/// Runs all the commands. An outcome is well defined only if it has no [`Outcome::doubt`].
pub fn run(workload: &Workload, options: &Options) -> Result<Outcome, Error> {
    workload.validate().map_err(|error| match error {
        PipelineError::Unsupported(what) => Error::Unsupported(what),
        PipelineError::Malformed(problem) => Error::Invalid(problem),
        other => Error::Inconsistent(other.to_string()),
    })?;
    let mut machine = Machine::new(workload, options)?;
    let mut pipelines = BTreeMap::new();
    let (mut unmet, mut undecided) = (None, None);
    for command in workload.steps() {
        machine.spend(1)?;
        match command {
            Command::Dispatch { pipeline, groups } => {
                let pipeline = prepared(&mut machine, &mut pipelines, *pipeline)?;
                dispatch::dispatch(&mut machine, pipeline, *groups)?;
            }
            Command::Draw(command) => {
                let pipeline = prepared(&mut machine, &mut pipelines, command.pipeline)?;
                draw::draw(&mut machine, pipeline, command)?;
            }
            Command::Clear(clear) => draw::clear(&mut machine, clear)?,
            Command::Copy { from, to } => {
                machine.spend_on(machine.memories[from.0].bytes.len() / 64)?;
                machine.memories[to.0] = machine.memories[from.0].clone();
            }
            Command::Expect(expectation) => {
                machine.spend_on(machine.memories[expectation.resource.0].bytes.len())?;
                match expectations::check(&machine, expectation) {
                    Ok(verdict) => unmet = unmet.or(verdict.err()),
                    Err(doubt) => undecided = undecided.or(Some(doubt)),
                }
            }
            Command::Repeat { .. } => unreachable!("steps are unrolled"),
        }
    }
    let units = pipelines
        .into_iter()
        .flat_map(|(id, it)| it.units.into_iter().map(move |unit| (id, unit)));
    let traces =
        units.filter_map(|(id, unit)| unit.into_trace().map(|(stage, trace)| (id, stage, trace)));
    Ok(Outcome::new(machine, unmet, undecided, traces.collect()))
}

/// A pipeline is lowered when it is first run.
fn prepared<'p, 'w>(
    machine: &mut Machine<'w>,
    pipelines: &'p mut BTreeMap<PipelineId, Prepared<'w>>,
    id: PipelineId,
) -> Result<&'p mut Prepared<'w>, Error> {
    Ok(match pipelines.entry(id) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(machine.prepare(id)?),
    })
}

#[cfg(test)]
mod tests;
