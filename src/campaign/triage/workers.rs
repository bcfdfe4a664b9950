//! Running several cases at once, and telling one observer of them all.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::case::{Case, Fate, Record};
use crate::engine::{Interrupt, Observer, Progress, Settings, Status};

/// After this long without a case ending, the running ones say where they are.
const HEARTBEAT: Duration = Duration::from_secs(30);

enum Event {
    Progress(Progress),
    Warning(String),
    Ended(Option<Fate>),
}

/// Passes on what one case says.
struct Relay<'c> {
    case: &'c str,
    events: Sender<(&'c str, Event)>,
}

impl Relay<'_> {
    fn send(&self, event: Event) {
        // The receiver outlives every worker.
        let _ = self.events.send((self.case, event));
    }
}

impl Observer for Relay<'_> {
    fn progress(&self, progress: Progress) {
        self.send(Event::Progress(progress));
    }

    /// What a shrink notes is in its summary too.
    fn note(&self, _: &str) {}

    fn warn(&self, text: &str) {
        self.send(Event::Warning(text.to_owned()));
    }
}

pub fn run(cases: &[&Case], settings: &Settings, interrupt: &Interrupt, observer: &dyn Observer) {
    // Jobs go to separate cases first: within one shrink, some of them are spent on guesses.
    let workers = settings.jobs.min(cases.len());
    let settings = &Settings {
        jobs: settings.jobs / workers.max(1),
        ..settings.clone()
    };
    let (next, (events, inbox)) = (&AtomicUsize::new(0), channel());
    thread::scope(|scope| {
        for events in vec![events; workers] {
            scope.spawn(move || {
                while interrupt.signal().is_none()
                    && let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed))
                {
                    let relay = Relay {
                        case: &case.name,
                        events: events.clone(),
                    };
                    relay.send(Event::Ended(settle(case, settings, interrupt, &relay)));
                }
            });
        }
        announce(inbox, cases.len(), observer);
    });
}

fn settle(case: &Case, settings: &Settings, interrupt: &Interrupt, relay: &Relay) -> Option<Fate> {
    let (test, crashed) = (
        settings.test.fingerprint(),
        "spirv-shrink itself failed on it. Please report that",
    );
    let fate = catch_unwind(AssertUnwindSafe(|| {
        case.attempt(settings, interrupt, relay)
    }))
    .unwrap_or_else(|_| {
        Some(Fate::Failed {
            error: crashed.into(),
        })
    })?;
    let record = Record { test, fate };
    if let Err(error) = case.save(&record) {
        relay.warn(&error.to_string());
    }
    Some(record.fate)
}

fn announce<'c>(
    events: impl IntoIterator<Item = (&'c str, Event)>,
    total: usize,
    observer: &dyn Observer,
) {
    let (mut running, mut ended, mut spoke) = (BTreeMap::new(), 0, Instant::now());
    for (case, event) in events {
        match event {
            Event::Progress(progress) => drop(running.insert(case, progress)),
            Event::Warning(text) => observer.warn(&format!("{case}: {text}")),
            Event::Ended(fate) => {
                running.remove(case);
                (ended, spoke) = (ended + 1, Instant::now());
                fate.inspect(|fate| {
                    observer.note(&format!("[{ended}/{total}] {case}: {}", describe(fate)))
                });
            }
        }
        if spoke.elapsed() > HEARTBEAT {
            for (
                case,
                Progress {
                    phase,
                    transformations,
                    tests,
                    ..
                },
            ) in &running
            {
                observer.note(&format!(
                    "{case}: {phase}, {transformations} left after {tests} test runs"
                ));
            }
            spoke = Instant::now();
        }
    }
}

fn describe(fate: &Fate) -> String {
    match fate {
        Fate::Shrunk(summary) => format!(
            "shrunk from {} to {}{}{}",
            summary.transformations.recorded,
            summary.transformations.remaining,
            if summary.status == Status::Minimal {
                ""
            } else {
                " so far"
            },
            summary
                .signature
                .as_ref()
                .map(|signature| format!(": {signature}"))
                .unwrap_or_default()
        ),
        Fate::NotInteresting { ending } => format!("not interesting ({ending})"),
        _ => format!("failed: {}", fate.trouble().unwrap_or_default()),
    }
}
