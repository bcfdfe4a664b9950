//! Refusing candidates that are not well defined.
//!
//! A real shader may have [`Flaws`] that do not keep it from showing a bug: a few pixels that
//! precision leaves open, or an operation outside its domain whose value is not used. A candidate may
//! have no more of these than the one that it was cut from, so that they only ever go.

use std::fmt::Display;

use super::{Demand, Reference, Sought};
use crate::interpreter::{
    self, Cost, Domains, Error, Explanation, Invocation, Options, Outcome, Related, Rule, Trace,
    Tracing,
};
use crate::pipeline::{Pipeline, PipelineId, Resource, Workload};
use crate::spirv::{Id, Module};
use crate::support::Cancellation;
use crate::test::Input;

/// The user's test cannot leave unknown results out, so it might be interested in nothing else. An
/// input for it may have one in this many.
const KNOWN_PER_UNKNOWN: usize = 20;
/// A cut can make a loop run longer, but a candidate that takes this many times what the input did
/// has likely lost the way out of one.
const SLACK: u64 = 4;
/// Lavapipe leaves any loop after 65,535 iterations. A reduction should not drift to that.
const SAFE_ITERATIONS: u64 = 50_000;

pub struct Guard {
    pub reference: Reference,
    /// Those of the input.
    pub flaws: Flaws,
    /// `None` if the input was not seen to end.
    cost: Option<Cost>,
    /// The input's workload, if it was generated, and so could change with a candidate's interface.
    generated: Option<Workload>,
    /// A user's test of a script likely looks for a failed expectation. If the input's must hold on a
    /// correct driver, so must a candidate's.
    keeps_expectations: bool,
    cancellation: Cancellation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaws {
    /// How many pixels and values are unknown.
    pub unknown: usize,
    /// The strictest that it passes with.
    pub domains: Domains,
}

impl Flaws {
    pub const ANY: Flaws = Flaws {
        unknown: usize::MAX,
        domains: Domains::WhenUsed,
    };
}

/// Why a workload is not shown to be well defined.
#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("{explanation}")]
    NotDefined {
        explanation: String,
        /// The variable that is read before it is written, if that is the cause.
        uninitialised: Option<Id>,
    },
    /// The interpreter cannot run it, for this reason.
    #[error("{0}")]
    Unchecked(String),
    #[error("the interpreter was interrupted")]
    Cancelled,
}

impl Objection {
    pub fn unchecked(reason: impl Display) -> Objection {
        Objection::Unchecked(reason.to_string())
    }

    fn not_defined(text: impl Display, cause: Option<&Explanation>) -> Objection {
        let variable = |cause: &Explanation| match (&cause.related, cause.rule) {
            (Some(Related::Source(Rule::Uninitialised, place)), _) => Some(place.as_ref()?.result),
            (_, Rule::Uninitialised) => Some(cause.place.as_ref()?.result),
            _ => None,
        };
        Objection::NotDefined {
            explanation: text.to_string(),
            uninitialised: cause.and_then(variable),
        }
    }
}

impl From<Error> for Objection {
    fn from(error: Error) -> Objection {
        match &error {
            Error::Undefined(cause) => Objection::not_defined(&error, Some(cause)),
            Error::StepLimit { .. } => Objection::not_defined(error, None),
            Error::Cancelled => Objection::Cancelled,
            _ => Objection::unchecked(error),
        }
    }
}

/// A run in which nothing is undefined. Some results may be unknown.
pub(super) fn run_defined(workload: &Workload, options: &Options) -> Result<Outcome, Objection> {
    let outcome = interpreter::run(workload, options)?;
    match outcome.doubt().filter(|doubt| doubt.is_undefined()) {
        Some(doubt) => Err(Objection::not_defined(doubt, Some(&doubt.explanation))),
        None => Ok(outcome),
    }
}

/// A run with no more than the `most` flaws, and those that it has.
fn run_within(
    workload: &Workload,
    most: Flaws,
    options: Options,
) -> Result<(Outcome, Flaws), Objection> {
    let run = |domains| -> Result<_, Objection> {
        Ok((
            run_defined(workload, &Options { domains, ..options })?,
            domains,
        ))
    };
    let (outcome, domains) = run(Domains::Strict).or_else(|objection| match most.domains {
        Domains::Strict => Err(objection),
        Domains::WhenUsed => run(Domains::WhenUsed),
    })?;
    let unknown = outcome.doubt().map_or(0, |doubt| doubt.unknown.max(1));
    match outcome.doubt().filter(|_| unknown > most.unknown) {
        Some(doubt) => Err(Objection::not_defined(doubt, None)),
        None => Ok((outcome, Flaws { unknown, domains })),
    }
}

impl Guard {
    /// For the candidates that are cut from `input`, which must itself meet the demand.
    pub fn new(
        reference: &Reference,
        input: &Input,
        cancellation: &Cancellation,
    ) -> Result<Guard, Objection> {
        let options = Options {
            cancelled: &|| cancellation.is_cancelled(),
            ..Options::default()
        };
        let workload = reference.workload(input)?;
        let mut keeps_expectations = false;
        let (cost, flaws) = if reference.demand == Some(Demand::Ends) {
            match interpreter::run(&workload, &options) {
                Ok(outcome) => (Some(outcome.cost()), Flaws::ANY),
                Err(Error::Undefined(_)) => (None, Flaws::ANY),
                Err(error) => return Err(error.into()),
            }
        } else {
            let (outcome, flaws) = run_within(&workload, Flaws::ANY, options)?;
            let share = if reference.sought == Sought::Other {
                KNOWN_PER_UNKNOWN
            } else {
                1
            };
            if let Some(doubt) = outcome.doubt().filter(|it| it.unknown * share >= it.total) {
                return Err(Objection::not_defined(doubt, None));
            }
            keeps_expectations = reference.sought == Sought::Other && outcome.unmet().is_none();
            (Some(outcome.cost()), flaws)
        };
        let is_generated = input.is_shader() && reference.host.is_none();
        Ok(Guard {
            reference: reference.clone(),
            flaws,
            cost,
            keeps_expectations,
            generated: is_generated.then_some(workload),
            cancellation: cancellation.clone(),
        })
    }

    pub fn keeps_defined(&self) -> bool {
        self.reference.demand != Some(Demand::Ends)
    }

    fn with_options<T>(&self, run: impl FnOnce(Options) -> T) -> T {
        let limits = self.cost.map_or(Cost::DEFAULT_LIMITS, |cost| Cost {
            steps: SLACK * cost.steps + (1 << 12),
            iterations: (SLACK * cost.iterations + (1 << 7))
                .min(cost.iterations.max(SAFE_ITERATIONS)),
            work: SLACK * cost.work + (1 << 22),
        });
        run(Options {
            limits,
            cancelled: &|| self.cancellation.is_cancelled(),
            ..Options::default()
        })
    }

    /// Whether a candidate meets the demand as well as the input does.
    pub fn admits(&self, candidate: &Input) -> bool {
        let workload = self.reference.workload(candidate);
        if self.keeps_defined() {
            return workload.and_then(|it| self.check(&it, self.flaws)).is_ok();
        }
        // What has no workload does not get as far as a device.
        workload.map_or(true, |it| self.may_end(&it))
    }

    fn may_end(&self, workload: &Workload) -> bool {
        let shaders = || workload.pipelines.iter().flat_map(|it| &it.shaders);
        let has_loop = |module: &Module| {
            module
                .functions()
                .flat_map(|it| it.blocks())
                .any(|it| it.is_loop_header())
        };
        if !shaders().any(|shader| has_loop(&shader.module)) {
            return true;
        }
        match self.with_options(|options| interpreter::run(workload, &options)) {
            Err(Error::StepLimit { .. } | Error::TooMuchWork | Error::Cancelled) => false,
            // A loop on an undefined condition is as bad, unless the input has got no further.
            Err(Error::Undefined(_)) => self.cost.is_none(),
            _ => true,
        }
    }

    /// The flaws of a candidate that runs on the input's values, and has no more than the `most`.
    pub fn check(&self, workload: &Workload, most: Flaws) -> Result<Flaws, Objection> {
        if let Some(input) = &self.generated {
            self.require_same_interface(input, workload)?;
        }
        self.flaws_of(workload, most)
    }

    /// As [`Guard::check`], on any values.
    pub fn flaws_of(&self, workload: &Workload, most: Flaws) -> Result<Flaws, Objection> {
        let checked = self.with_options(|options| run_within(workload, most, options));
        checked
            .and_then(|(outcome, flaws)| match outcome.unmet() {
                Some(_) if self.keeps_expectations => {
                    Err(Objection::unchecked("no driver can meet its expectations"))
                }
                _ => Ok(flaws),
            })
            .inspect_err(|objection| log::trace!("refused: {objection}"))
    }

    /// Facts name a uniform by its place among its siblings, and a harness by its offset, so a cut must
    /// not make those disagree. And a target that the user's test reads must still be written.
    fn require_same_interface(
        &self,
        input: &Workload,
        candidate: &Workload,
    ) -> Result<(), Objection> {
        let keeps_values = |new: &Resource| {
            let old = input.resources.iter().find(|it| it.name == new.name);
            old.is_none_or(|old| {
                let mut places = new
                    .layout
                    .scalars(new.bytes.len())
                    .map(|(at, it)| at..at + it.bytes);
                new.bytes == old.bytes
                    || places.all(|place| {
                        old.bytes
                            .get(place.clone())
                            .is_none_or(|it| *it == new.bytes[place])
                    })
            })
        };
        let targets = |workload: &Workload| -> Vec<_> {
            let all = workload
                .pipelines
                .iter()
                .filter_map(Pipeline::graphics)
                .flat_map(|it| &it.targets);
            all.map(|it| {
                (
                    it.location,
                    it.write_mask,
                    workload[it.resource].layout.clone(),
                )
            })
            .collect()
        };
        let (old, new) = (targets(input), targets(candidate));
        let keeps_targets = match self.reference.sought {
            Sought::Other => new == old,
            _ => new.iter().all(|target| old.contains(target)),
        };
        match keeps_targets && candidate.resources.iter().all(keeps_values) {
            true => Ok(()),
            false => Err(Objection::unchecked("its inputs or outputs have changed")),
        }
    }

    /// What `module`, a shader of the workload, does. It is empty if that does not run.
    pub fn trace(&self, workload: &Workload, module: &Module, sample: Option<Invocation>) -> Trace {
        let trace = Some(Tracing { sample });
        let outcome =
            self.with_options(|options| interpreter::run(workload, &Options { trace, ..options }));
        let words = module.to_words();
        let found = workload
            .pipelines
            .iter()
            .enumerate()
            .find_map(|(at, pipeline)| {
                let shader = pipeline
                    .shaders
                    .iter()
                    .find(|it| it.module.to_words() == words)?;
                outcome.as_ref().ok()?.trace(PipelineId(at), shader.stage)
            });
        found.cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::{Setup, Size};
    use crate::spirv::listing::shader;

    /// Adds `step` to a counter until that is 4, and draws `shown`.
    fn counting(step: &str, shown: &str) -> Input {
        let module = shader(&format!(
            "
            OpEntryPoint Fragment %main \"main\" %colour
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %colour Location 0
            %colour = OpVariable %Output_float Output
            %open = OpUndef %float
            %entry = OpLabel
            OpBranch %loop
            %loop = OpLabel
            %i = OpPhi %int %int_0 %entry %next %loop
            %next = OpIAdd %int %i {step}
            %goes_on = OpSLessThan %bool %next %int_4
            OpLoopMerge %after %loop None
            OpBranchConditional %goes_on %loop %after
            %after = OpLabel
            OpStore %colour {shown}
            OpReturn
            "
        ));
        Input::shader(module.to_bytes())
    }

    #[test]
    fn a_demand_to_end_admits_undefined_results_but_no_endless_loop() {
        let input = counting("%int_1", "%float_1");
        let candidates = [
            counting("%int_2", "%float_0"),
            counting("%int_1", "%open"),
            counting("%int_0", "%float_1"),
        ];
        for (demand, admitted) in [
            (Demand::Ends, [true, true, false]),
            (Demand::Defined, [true, false, false]),
        ] {
            let reference = Reference {
                sought: Sought::Other,
                demand: Some(demand),
                setup: Setup {
                    size: Size {
                        width: 2,
                        height: 2,
                    },
                    ..Setup::default()
                },
                host: None,
                original: input.bytes.clone(),
            };
            let guard = Guard::new(&reference, &input, &Cancellation::default()).unwrap();
            assert_eq!(candidates.each_ref().map(|it| guard.admits(it)), admitted);
        }
    }
}
