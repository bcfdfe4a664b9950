//! Messages and progress on standard error: a live line on a terminal, plain lines in a pipe.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::engine::{Event, Observer, Progress};
use crate::recording::Opened;
pub use crate::support::count;

/// In a pipe, progress that only counts more tests is printed this often.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Console {
    /// Hidden unless standard error is a terminal.
    live: ProgressBar,
    started: Instant,
    printed: Cell<Option<(Progress, Instant)>>,
    last_words: Cell<Option<String>>,
}

impl Console {
    pub fn new() -> Console {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}")
            .expect("the template is valid");
        Console {
            live: ProgressBar::new_spinner().with_style(style),
            started: Instant::now(),
            printed: Cell::new(None),
            last_words: Cell::new(None),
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

    /// Keeps a message until the command has said all else.
    pub fn end_with(&self, message: String) {
        self.last_words.set(Some(message));
    }

    pub fn close(&self) {
        self.last_words.take().inspect(|it| self.print(it));
    }

    pub fn end_progress(&self) {
        self.live.finish_and_clear();
    }

    fn show(&self, progress: Progress) {
        if !self.live.is_hidden() {
            self.live.set_message(progress.to_string());
            return self.live.tick();
        }
        let is_stale = |(last, when): (Progress, Instant)| {
            let tests = progress.tests;
            Progress { tests, ..last } != progress || when.elapsed() > HEARTBEAT
        };
        if self.printed.get().is_none_or(is_stale) {
            self.printed.set(Some((progress, Instant::now())));
            let seconds = self.started.elapsed().as_secs_f64();
            self.print(&format!("[{seconds:6.1} s] {progress}"));
        }
    }

    fn print(&self, line: &dyn Display) {
        // With nobody left to read messages, the work should still be finished.
        let print = || drop(io::stderr().write_all(format!("{line}\n").as_bytes()));
        if self.live.message().is_empty() {
            print()
        } else {
            self.live.suspend(print)
        }
    }
}

impl Observer for Console {
    fn event(&self, event: Event) {
        match event {
            Event::Progress(progress) => self.show(progress),
            Event::Improved(_) => {}
            other => self.print(&other),
        }
    }
}
