//! Which runs count as interesting.

use std::fmt;
use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};

use super::crash::{self, Rules};
use super::{Baseline, Finding, Run, signature};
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
    /// A pattern for `grep`, in which `^` and `$` match at each line.
    pub fn pattern(text: &str) -> Result<Regex, regex::Error> {
        RegexBuilder::new(text).multi_line(true).crlf(true).build()
    }

    pub fn takes_signature(&self) -> bool {
        self.crash || self.grep.is_some()
    }

    fn expects_success(&self) -> bool {
        !self.takes_signature() && !self.hang && self.exit_code.is_none()
    }

    /// What the output is searched for.
    pub(super) fn patterns(&self) -> Vec<&Regex> {
        let mut patterns: Vec<&Regex> = match self.takes_signature() {
            true => Vec::<&'static Regex>::from_iter(crash::patterns()),
            false => vec![],
        };
        // First, since only so many lines are kept.
        patterns.splice(..0, &self.grep);
        patterns
    }

    /// What a run shows, and its signature as far as its ending and output give one.
    pub(super) fn read(&self, run: &Run, baseline: Option<&Baseline>) -> (Finding, Option<String>) {
        let wanted = baseline.and_then(|it| it.signature.as_deref());
        let rules = baseline.map_or(Rules::LATEST, |it| it.rules);
        if run.ending == Ending::TimedOut && !self.hang {
            return (Finding::TimedOut, None);
        }
        let crashes = self
            .takes_signature()
            .then(|| crash::signatures(run, rules));
        let crashes = crashes.unwrap_or_default();
        let lines = self
            .grep
            .as_ref()
            .map(|pattern| signature::of_matches(pattern, &run.output));
        let status = self.exit_code.or(self.expects_success().then_some(0));
        let is_match = (!self.crash || !crashes.is_empty())
            && lines.as_ref().is_none_or(|lines| !lines.is_empty())
            && status.is_none_or(|status| run.ending == Ending::Exited(status))
            && self.hang == (run.ending == Ending::TimedOut);
        if !is_match {
            let crash = crashes.into_iter().next();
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
        let both = |crash: &String, line: &String| match crash.contains(line) {
            true => crash.clone(),
            false => format!("{crash}; {line}"),
        };
        let mut signatures: Vec<String> = match lines {
            Some(lines) if self.crash => crashes
                .iter()
                .flat_map(|crash| lines.iter().map(|line| both(crash, line)))
                .collect(),
            Some(lines) => lines,
            None => crashes,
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

/// Reads what `Display` writes. That is all that release 0.1.0 stored of its matchers.
impl FromStr for Matchers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Matchers, Self::Err> {
        const PARTS: &str = concat!(
            r"(?s)^(?<crash>a crash)?(?:(?: and )?output that matches /(?<grep>.*)/)?",
            r"(?:(?: and )?exit status (?<status>\d{1,3}))?(?<hang>(?: and )?a hang)?(?<any>, with any signature)?$"
        );
        let parts = regex::Regex::new(PARTS).expect("the pattern is valid");
        let parts = parts
            .captures(text)
            .ok_or("it does not say how the bug shows")?;
        let grep = parts.name("grep").map(|it| Matchers::pattern(it.as_str()));
        Ok(Matchers {
            crash: parts.name("crash").is_some(),
            grep: grep.transpose().map_err(|_| "its pattern is not valid")?,
            exit_code: parts.name("status").and_then(|it| it.as_str().parse().ok()),
            hang: parts.name("hang").is_some(),
            any_failure: parts.name("any").is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_combination_reads_back_from_its_description() {
        for bits in 0..32 {
            let has = |bit: u8| bits & (1 << bit) != 0;
            let text = Matchers {
                crash: has(0),
                grep: has(1).then(|| Matchers::pattern("a/ and a hang\n").unwrap()),
                exit_code: has(2).then_some(139),
                hang: has(3),
                any_failure: has(4),
            }
            .to_string();
            assert_eq!(text.parse::<Matchers>().unwrap().to_string(), text);
        }
        assert!("a wrong picture".parse::<Matchers>().is_err());
    }
}
