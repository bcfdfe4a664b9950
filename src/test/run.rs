//! How one run ended, and what it printed.

use std::io;
use std::process::Command;
use std::time::Duration;

use regex::bytes::Regex;

use super::capture::Capture;
use crate::sys::{self, Ending, Janitor};

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    /// Standard output and then standard error, with the middle of a long one left out.
    pub output: Vec<u8>,
    pub duration: Duration,
}

impl Run {
    /// `None` if `stop` came true first. Matches of `watched` are kept however long the output is.
    pub fn of(
        command: Command,
        limit: Option<Duration>,
        watched: &[&Regex],
        janitor: &Janitor,
        stop: &dyn Fn() -> bool,
    ) -> io::Result<Option<Run>> {
        let mut captures = [Capture::new(watched), Capture::new(watched)];
        let ended = sys::run(command, limit, &mut captures, janitor, stop)?;
        Ok(ended.map(|(ending, duration)| {
            let [mut output, errors] = captures.map(Capture::finish);
            if !output.is_empty() && !output.ends_with(b"\n") {
                output.push(b'\n');
            }
            output.extend(errors);
            Run {
                ending,
                output,
                duration,
            }
        }))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).trim_end().to_owned()
    }

    /// The end of the output, indented to follow a label.
    pub fn excerpt(&self) -> String {
        const LINES: usize = 40;
        let lines: Vec<String> = self
            .text()
            .lines()
            .map(|line| line.chars().take(400).collect())
            .collect();
        match lines.len() {
            0 => "(none)".into(),
            count => lines[count.saturating_sub(LINES)..].join("\n            "),
        }
    }
}
