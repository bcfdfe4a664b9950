//! Bringing a lost device back, with no test running meanwhile.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use super::{CommandLine, Finding, Observation, Role, TestError};
use crate::support::Cancellation;
use crate::sys::{self, Ending};

#[derive(Default)]
pub struct Recovery {
    command: Option<CommandLine>,
    /// Tests share the device, and the command has it alone.
    device: RwLock<()>,
    /// How many runs could not tell, or timed out.
    troubles: AtomicU64,
    /// How many of those came before the command's latest run.
    handled: AtomicU64,
}

impl Recovery {
    pub fn new(command: Option<CommandLine>) -> Recovery {
        Recovery {
            command,
            ..Recovery::default()
        }
    }

    pub(super) fn has_command(&self) -> bool {
        self.command.is_some()
    }

    /// Keeps the command from running until the result is dropped.
    pub(super) fn share_device(&self) -> impl Drop {
        self.device.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does one run of a test, between runs of the command.
    pub(super) fn guard(
        &self,
        run: impl FnOnce() -> Result<Option<Observation>, TestError>,
    ) -> Result<Option<Observation>, TestError> {
        let _shared = self.share_device();
        let observation = run()?;
        if let Some(Finding::Inconclusive(_) | Finding::TimedOut) =
            observation.as_ref().map(|it| &it.finding)
        {
            self.troubles.fetch_add(1, Ordering::Relaxed);
        }
        Ok(observation)
    }

    /// Runs the command, if there is one. Tests that fail together share one run of it.
    pub(super) fn recover(
        &self,
        cancellation: &Cancellation,
        notify: &dyn Fn(String),
    ) -> Result<(), TestError> {
        let Some(line) = &self.command else {
            return Ok(());
        };
        let mine = self.troubles.load(Ordering::Relaxed);
        let _alone = self.device.write().unwrap_or_else(PoisonError::into_inner);
        if self.handled.load(Ordering::Relaxed) >= mine || cancellation.is_cancelled() {
            return Ok(());
        }
        notify(format!("running `{line}` to recover"));
        let ending = sys::run_unsupervised(line.build_bare(), &|| cancellation.is_cancelled());
        let ending = ending.map_err(|error| line.explain(Role::Recovery, error))?;
        if let Some(ending) = ending.filter(|&ending| ending != Ending::Exited(0)) {
            notify(format!("`{line}` failed ({ending})"));
        }
        let all = self.troubles.load(Ordering::Relaxed);
        self.handled.store(all, Ordering::Relaxed);
        Ok(())
    }
}
