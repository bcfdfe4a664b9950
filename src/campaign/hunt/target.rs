//! One shader of a hunt, and recording and testing its variants.

use crate::engine::{self, EngineError};
use crate::record::{Options, Supervisor, record_supervised};
use crate::recording::{Opened, Recording};
use crate::support::Cancellation;
use crate::test::{
    Budget, Check, Filter, Filtering, Finding, Harness, Input, Observation, Patience, Request,
    Supervision, TestError, TestSettings,
};

pub struct Target<'t> {
    pub start: &'t Opened,
    harness: Harness<'static>,
    test: &'t TestSettings,
    cancellation: &'t Cancellation,
}

impl<'t> Target<'t> {
    /// Fails if the shader is invalid.
    pub fn new(
        start: &'t Opened,
        test: &'t TestSettings,
        cancellation: &'t Cancellation,
    ) -> Result<Self, EngineError> {
        let harness = Harness::for_command(test, &start.recording)?;
        engine::validate_original(&harness, start, &|| cancellation.is_cancelled())?;
        Ok(Target {
            start,
            harness,
            test,
            cancellation,
        })
    }

    /// What `record` makes with the same options and validator. `None` if `stop` came true first.
    pub fn record(
        &self,
        options: &Options,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Recording>, TestError> {
        let mut watch = Watch {
            filter: &self.harness,
            stop,
        };
        match record_supervised(&self.start.recording, options, &mut watch) {
            Ok((recording, _)) => Ok(Some(recording)),
            Err(Interruption::Stopped) => Ok(None),
            Err(Interruption::Failed(error)) => Err(error),
        }
    }

    /// The run that decides. `None` if `stop` came true first.
    ///
    /// A flaky test gets one run here, since another seed is as good a try as a second run.
    pub fn test(
        &self,
        shader: &[u8],
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Observation>, TestError> {
        let input = &Input {
            flags: self.test.flags.clone(),
            ..Input::shader(shader)
        };
        let supervision = Supervision {
            budget: &Budget::new(None),
            cancellation: self.cancellation,
            // A variant is validated as it is recorded.
            filtering: Filtering::Done,
            patience: Patience::Short,
            origin: None,
            notify: &|notice| log::warn!("{notice}"),
        };
        let mut last = None;
        for repetition in 0..self.test.repetition.fixed_runs() {
            let request = Request {
                input,
                baseline: None,
                time_limit: self.harness.time_limit.for_run(None, 1),
                repetition,
                stop,
            };
            last = self.harness.observe(&request, &supervision)?;
            let finding = last.as_ref().map(|it| &it.finding);
            if matches!(
                finding,
                None | Some(Finding::Hit | Finding::Inconclusive(_))
            ) {
                break;
            }
        }
        Ok(last)
    }

    /// A run on the shader itself. It is an error if that cannot tell.
    pub fn test_original(&self) -> Result<Observation, EngineError> {
        let stop = || self.cancellation.is_cancelled();
        let observation = self.test(self.start.recording.original(), &stop)?;
        let observation = observation.ok_or(EngineError::Cancelled)?;
        match observation.finding {
            Finding::Inconclusive(reason) => Err(EngineError::CannotTell {
                command: self.test.command.to_string(),
                reason,
            }),
            _ => Ok(observation),
        }
    }
}

/// Holds a recording to the test's validator, and ends it when the hunt stops.
struct Watch<'w> {
    filter: &'w dyn Filter,
    stop: &'w dyn Fn() -> bool,
}

enum Interruption {
    Stopped,
    Failed(TestError),
}

impl Supervisor for Watch<'_> {
    type Stop = Interruption;

    fn proceed(&mut self, _: usize) -> Result<(), Interruption> {
        match (self.stop)() {
            true => Err(Interruption::Stopped),
            false => Ok(()),
        }
    }

    fn complaint(&mut self, variant: &[u8]) -> Result<Option<String>, Interruption> {
        let check = self.filter.check(&Input::shader(variant), self.stop);
        match check.map_err(Interruption::Failed)? {
            None => Err(Interruption::Stopped),
            Some(Check::Passed) => Ok(None),
            Some(Check::Rejected { complaint }) => Ok(Some(complaint)),
        }
    }
}
