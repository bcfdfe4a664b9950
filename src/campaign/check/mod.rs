//! Testing a stored result again, to see whether its bug has been fixed.

mod stored;

use std::fmt;
use std::time::Duration;

use regex::Regex;

pub use stored::{CheckError, Stored, Triage, open_triage, unpack};

use crate::engine::Observer;
use crate::support::Cancellation;
use crate::sys::Ending;
use crate::test::policy::{Decision, EVEN_ODDS, Experience, Flaky, Purpose, Tally};
use crate::test::{
    Baseline, Budget, Filtering, Finding, Harness, Input, Observation, Patience, Policy, Request,
    Run, Supervision, TestSettings, signature, vulkan,
};

/// Where the test has no limit of its own. It is generous, since the build under test may be far
/// slower than the one that the result was made with.
const USUAL_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Gone,
    CannotTell(String),
    /// With the signature that it has now.
    StillThere(Option<String>),
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Answer::Gone => f.write_str("fixed"),
            Answer::CannotTell(reason) => write!(f, "cannot tell: {reason}"),
            Answer::StillThere(None) => f.write_str("still there"),
            Answer::StillThere(Some(signature)) => write!(f, "still there: {signature}"),
        }
    }
}

/// Runs `test` on the result as often as it takes to tell.
pub fn check(
    stored: &Stored,
    test: &TestSettings,
    cancellation: &Cancellation,
    observer: &dyn Observer,
) -> Result<Answer, CheckError> {
    let test = TestSettings {
        first_timeout: Some(USUAL_TIMEOUT),
        validator: None,
        ..test.clone()
    };
    let harness = Harness::for_command(&test, &stored.origin(&test.command)?)?;
    // A signature means nothing to other matchers. Another device or driver is what a check is for.
    let is_comparable = match stored.matchers.as_ref() {
        Some(then) => then.to_string() == test.matchers.to_string(),
        None => test.matchers.takes_signature(),
    };
    let baseline = is_comparable.then(|| Baseline {
        device: None,
        ..stored.recheck.baseline.clone()
    });
    let mut input = Input::clone(&stored.input);
    if !test.flags.is_empty() {
        input.flags = test.flags.clone();
    }
    let (policy, purpose, experience) = policy_for(stored, &harness);
    let least_runs = stored.hit_rate.map_or(1, |it| it.runs_to_reproduce);
    let least_runs = least_runs.max(test.repetition.fixed_runs());
    let supervision = Supervision {
        budget: &Budget::new(None),
        cancellation,
        filtering: Filtering::Failures,
        patience: Patience::Long,
        origin: None,
        notify: &|notice| observer.note(&notice),
    };

    let (mut tally, mut doubt) = (Tally::default(), None);
    loop {
        let request = Request {
            input: &input,
            baseline: baseline.as_ref(),
            time_limit: harness.time_limit.for_run(None, 1),
            repetition: tally.runs(),
            stop: &|| cancellation.is_cancelled(),
        };
        let observation = harness.observe(&request, &supervision)?;
        let observation = observation.ok_or(CheckError::Cancelled)?;
        let refusal = vulkan::refusal(&test.command, &observation.run);
        let answer = match refusal.or_else(|| missing_program(&observation.run)) {
            Some(why) if observation.finding == Finding::Miss => {
                return Ok(Answer::CannotTell(why));
            }
            _ => read(&observation, baseline.as_ref()),
        };
        match answer {
            _ if matches!(observation.finding, Finding::Inconclusive(_)) => return Ok(answer),
            // A false alarm would hardly have the bug's own signature.
            Answer::StillThere(Some(_)) => return Ok(answer),
            Answer::StillThere(None) => tally = tally + Tally::HIT,
            Answer::CannotTell(_) => (tally, doubt) = (tally + Tally::MISS, Some(answer)),
            Answer::Gone => tally = tally + Tally::MISS,
        }
        match policy.decide(purpose, tally, EVEN_ODDS, &experience) {
            Decision::Accept => return Ok(Answer::StillThere(None)),
            Decision::Reject if tally.runs() < least_runs => {}
            Decision::Reject if tally.hits > 0 => {
                let (hits, runs) = (tally.hits, tally.runs());
                let rare =
                    format!("it showed in only {hits} of {runs} runs, which may be false alarms");
                return Ok(Answer::CannotTell(rare));
            }
            Decision::Reject => {
                // A fixed tool may rightly reject the shader, so only the user can tell.
                let run = &observation.run;
                if test.matchers.takes_signature() && run.ending != Ending::Exited(0) {
                    let (ending, output) = (run.ending, run.excerpt());
                    observer.note(format!("the test still fails ({ending})\n{output}").trim_end());
                }
                return Ok(doubt.unwrap_or(Answer::Gone));
            }
            Decision::RunAgain => {}
        }
    }
}

/// A result whose rate was measured is held to that rate. Any other is tested as an input is.
fn policy_for<'h>(stored: &Stored, harness: &'h Harness) -> (&'h dyn Policy, Purpose, Experience) {
    let mut experience = Experience::default();
    let Some(rate) = stored.hit_rate else {
        return (&*harness.policy, Purpose::Input, experience);
    };
    experience.input = Tally {
        hits: rate.hits,
        misses: rate.runs.saturating_sub(rate.hits),
    };
    (&Flaky, Purpose::Confirmation, experience)
}

/// A script goes on without a program that its shell cannot find, and then sees no bug.
fn missing_program(run: &Run) -> Option<String> {
    // As dash and bash say it.
    let pattern =
        Regex::new(r"(?m)^.*: (\d+: .+: |command )not found$").expect("the pattern is valid");
    let output = run.text();
    Some(format!(
        "a program is missing: {}",
        pattern.find(&output)?.as_str()
    ))
}

/// What one run says.
fn read(observation: &Observation, baseline: Option<&Baseline>) -> Answer {
    let now = observation.full_signature();
    let then = baseline.and_then(Baseline::full_signature);
    match (&observation.finding, now, then) {
        (Finding::Hit, now, _) => Answer::StillThere(now),
        (Finding::Miss | Finding::Invalid, ..) => Answer::Gone,
        (Finding::OtherFailure, Some(now), Some(then))
            if signature::is_same_in_another_build(&now, &then) =>
        {
            Answer::StillThere(Some(now))
        }
        (Finding::OtherFailure, now, _) => Answer::CannotTell(format!(
            "it fails in another way, which may hide the bug: {}",
            now.unwrap_or_default()
        )),
        (Finding::TimedOut, ..) => Answer::CannotTell("the test timed out".into()),
        (Finding::Inconclusive(reason), ..) => Answer::CannotTell(reason.clone()),
    }
}
