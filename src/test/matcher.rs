//! Which runs count as interesting.

use std::fmt;

use regex::bytes::Regex;

use super::{Finding, Run, signature};
use crate::sys::Ending;

/// A run must satisfy all that are set. With none set, it must exit with status 0.
#[derive(Clone, Default)]
pub struct Matchers {
    pub crash: bool,
    pub grep: Option<Regex>,
    pub exit_code: Option<i32>,
    pub hang: bool,
    /// Whether a failure may differ from the first run's.
    pub any_failure: bool,
}

impl Matchers {
    fn takes_signature(&self) -> bool {
        self.crash || self.grep.is_some()
    }

    fn expects_success(&self) -> bool {
        !self.takes_signature() && !self.hang && self.exit_code.is_none()
    }

    /// What the output is searched for.
    pub(super) fn patterns(&self) -> Vec<&Regex> {
        let reports = self.takes_signature().then(signature::report_patterns);
        self.grep
            .iter()
            .chain(reports.into_iter().flatten())
            .collect()
    }

    /// What a run shows, and its signature, where `wanted` is the first run's.
    pub(super) fn read(&self, run: &Run, wanted: Option<&str>) -> (Finding, Option<String>) {
        if run.ending == Ending::TimedOut && !self.hang {
            return (Finding::TimedOut, None);
        }
        let crash = self
            .takes_signature()
            .then(|| signature::of_crash(run))
            .flatten();
        let lines = self
            .grep
            .as_ref()
            .map(|pattern| signature::of_matches(pattern, &run.output));
        let status = self.exit_code.or(self.expects_success().then_some(0));
        let is_match = (!self.crash || crash.is_some())
            && lines.as_ref().is_none_or(|lines| !lines.is_empty())
            && status.is_none_or(|status| run.ending == Ending::Exited(status))
            && self.hang == (run.ending == Ending::TimedOut);
        if !is_match {
            return (
                if crash.is_some() && wanted.is_some() {
                    Finding::OtherFailure
                } else {
                    Finding::Miss
                },
                crash,
            );
        }

        // Any matching line may be the wanted one: a tool can report several errors.
        let mut signatures: Vec<String> = match (crash.filter(|_| self.crash), lines) {
            (Some(crash), Some(lines)) => lines
                .iter()
                .map(|line| {
                    if crash.contains(line) {
                        crash.clone()
                    } else {
                        format!("{crash}; {line}")
                    }
                })
                .collect(),
            (crash, lines) => lines.into_iter().flatten().chain(crash).collect(),
        };
        match wanted {
            Some(wanted) if signatures.iter().any(|it| it == wanted) => {
                (Finding::Hit, Some(wanted.to_owned()))
            }
            Some(_) if !self.any_failure => (Finding::OtherFailure, signatures.drain(..).next()),
            _ => (Finding::Hit, signatures.drain(..).next()),
        }
    }
}

/// What an interesting run does.
impl fmt::Display for Matchers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.expects_success().then(|| "exit status 0".to_owned()),
            self.crash.then(|| "a crash".to_owned()),
            self.grep
                .as_ref()
                .map(|pattern| format!("output that matches /{pattern}/")),
            self.exit_code.map(|status| format!("exit status {status}")),
            self.hang.then(|| "a hang".to_owned()),
        ];
        f.write_str(
            &parts
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" and "),
        )?;
        f.write_str(if self.any_failure {
            ", with any signature"
        } else {
            ""
        })
    }
}
