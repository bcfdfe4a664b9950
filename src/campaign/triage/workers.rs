//! Running several cases at once, and telling one observer of them all.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crossbeam_channel::unbounded;

use super::case::{Case, Fate, Record};
use crate::campaign::Settings;
use crate::engine::{Event, Observer, Status, Summary};
use crate::support::{Cancellation, pool};
use crate::test::{Fingerprint, Repetition};

/// After this long without a case ending, the running ones say where they are.
const HEARTBEAT: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(100);

pub fn run(
    cases: &[&Case],
    settings: &Settings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) {
    // Jobs go to separate cases first: within one reduction, some of them are spent on guesses.
    let workers = settings.engine.jobs.min(cases.len()).max(1);
    let mut settings = settings.clone();
    settings.engine.jobs /= workers;
    let (sender, events) = unbounded();
    let work = |at: usize| {
        let relay = |event| drop(sender.send((at, event)));
        (at, settle(cases[at], &settings, cancellation, &relay))
    };
    pool::scoped(
        workers,
        || work,
        |mut pool| {
            let mut left = (0..cases.len()).take_while(|_| !cancellation.is_cancelled());
            let (mut running, mut ended, mut spoke) = (BTreeMap::new(), 0, Instant::now());
            pool.fill(&mut left);
            while !pool.is_idle() {
                let finished = pool.next(TICK);
                for (at, event) in events.try_iter() {
                    match event {
                        Event::Progress(progress) => drop(running.insert(at, progress)),
                        Event::Warning(text) => {
                            observer.warn(&format!("{}: {text}", cases[at].name))
                        }
                        // The rest is in its summary too.
                        _ => {}
                    }
                }
                if let Some((at, fate)) = finished {
                    running.remove(&at);
                    (ended, spoke) = (ended + 1, Instant::now());
                    let (total, name) = (cases.len(), &cases[at].name);
                    fate.inspect(|it| {
                        observer.note(&format!("[{ended}/{total}] {name}: {}", describe(it)))
                    });
                } else if spoke.elapsed() > HEARTBEAT {
                    for (&at, progress) in &running {
                        observer.note(&format!("{}: {progress}", cases[at].name));
                    }
                    spoke = Instant::now();
                }
                pool.fill(&mut left);
            }
        },
    );
}

fn settle(
    case: &Case,
    settings: &Settings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) -> Option<Fate> {
    let test = Fingerprint::of(&settings.test).digest();
    let attempt = AssertUnwindSafe(|| case.attempt(settings, cancellation, observer));
    let fate = catch_unwind(attempt).unwrap_or_else(|_| {
        let error = "spirv-shrink itself failed on it. Please report that".into();
        Some(Fate::Failed { error })
    })?;
    let flaky = settings.test.repetition == Repetition::Adaptive;
    let record = Record { test, flaky, fate };
    if let Err(error) = case.save(&record) {
        observer.warn(&error.to_string());
    }
    Some(record.fate)
}

fn describe(fate: &Fate) -> String {
    match fate {
        Fate::Shrunk(summary) => format!(
            "{}{}{}{}",
            progress_of(summary),
            if summary.status == Status::Minimal {
                ""
            } else {
                " so far"
            },
            summary
                .signature
                .as_ref()
                .map(|signature| format!(": {signature}"))
                .unwrap_or_default(),
            doubts(summary),
        ),
        Fate::NotInteresting { ending } => format!("not interesting ({ending})"),
        _ => format!("failed: {}", fate.trouble().unwrap_or_default()),
    }
}

fn progress_of(summary: &Summary) -> String {
    let (steps, size) = (summary.transformations, summary.instructions);
    match (summary.script, summary.minimal) {
        (Some(it), _) => format!("reduced from {} to {} lines", it.original_lines, it.lines),
        (_, Some(it)) if steps.recorded == 0 => {
            format!(
                "reduced from {} to {} instructions",
                size.original, it.instructions
            )
        }
        _ => format!("shrunk from {} to {}", steps.recorded, steps.remaining),
    }
}

fn doubts(summary: &Summary) -> &'static str {
    match summary.tests {
        tests if tests.refuted > 0 && summary.hit_rate.is_none() => {
            " (the test contradicted itself; if it is flaky, run this again with --flaky)"
        }
        tests if tests.skipped > 0 => " (the test could not tell about some candidates)",
        _ => "",
    }
}
