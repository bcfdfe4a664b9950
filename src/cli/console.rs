//! Messages and progress on standard error: a live line on a terminal, plain lines in a pipe.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::engine::{Observer, Progress};
use crate::recording::Opened;

/// In a pipe, progress that only counts more tests is printed this often.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Console {
    /// Hidden unless standard error is a terminal.
    live: ProgressBar,
    started: Instant,
    printed: Cell<Option<(Progress, Instant)>>,
}

impl Console {
    pub fn new() -> Console {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}")
            .expect("the template is valid");
        Console {
            live: ProgressBar::new_spinner().with_style(style),
            started: Instant::now(),
            printed: Cell::new(None),
        }
    }

    /// Says which files were picked, and what was odd about them.
    pub fn introduce(&self, opened: &Opened) {
        self.note(&opened.sources());
        opened
            .warnings
            .iter()
            .for_each(|warning| self.warn(warning));
    }

    pub fn error(&self, error: &dyn Display) {
        self.end_progress();
        self.note(&format!("error: {error}"));
    }

    pub fn end_progress(&self) {
        self.live.finish_and_clear();
    }
}

impl Observer for Console {
    fn progress(&self, progress: Progress) {
        let Progress {
            phase,
            transformations,
            instructions,
            tests,
        } = progress;
        let line = || {
            let left =
                (transformations > 0).then(|| count(transformations, "transformation") + " left, ");
            format!(
                "{phase}: {}{instructions} instructions, {} run",
                left.unwrap_or_default(),
                count(tests, "test")
            )
        };
        if !self.live.is_hidden() {
            self.live.set_message(line());
            return self.live.tick();
        }
        let is_stale = |(last, when): (Progress, Instant)| {
            Progress { tests, ..last } != progress || when.elapsed() > HEARTBEAT
        };
        if self.printed.get().is_none_or(is_stale) {
            self.printed.set(Some((progress, Instant::now())));
            self.note(&format!(
                "[{:6.1} s] {}",
                self.started.elapsed().as_secs_f64(),
                line()
            ));
        }
    }

    fn note(&self, text: &str) {
        // With nobody left to read messages, the work should still be finished.
        let print = || drop(io::stderr().write_all(format!("{text}\n").as_bytes()));
        if self.live.message().is_empty() {
            print()
        } else {
            self.live.suspend(print)
        }
    }

    fn warn(&self, text: &str) {
        self.note(&format!("warning: {text}"));
    }
}

/// "1 test", "2 tests"
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
