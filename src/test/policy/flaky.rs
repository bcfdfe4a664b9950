//! The policy for a test that is a noisy measurement.
//!
//! Each decision is a sequential test: it ends as soon as the chance of an error is small enough for
//! its purpose. A wrong "no" in a search only costs more steps, so it rests on the search's own prior
//! and a few runs. It gets more if later answers cast doubt on it, or if it is among the last. A wrong
//! "yes" wastes all that follows until a confirmation fails, so it needs evidence however hopeful the search
//! was, and more if it was not. A result must then show, in fresh runs, that its rate is nearer the input's than
//! a quarter of that.

use super::rates::{Rates, SHARE_WITH_BUG, log_likelihood};
use super::{Decision, Experience, HitRate, Policy, Purpose, Tally};

/// A bug that shows one time in ten is missed by this many runs once in 200 times.
const INPUT_TRIES: u32 = 50;
/// The input is run until it has this many hits, which give a first idea of the rate.
const INPUT_HITS: u32 = 4;
/// Or this many with no miss. Later runs could hardly correct the belief that a test is steady, since
/// each candidate would get only one.
const STEADY_INPUT_HITS: u32 = 6;

/// A candidate is accepted once its chance of having the bug is this great.
const ACCEPT_ABOVE: f64 = 0.85;
const REJECT_BELOW: f64 = 0.12;
const FINALLY_REJECT_BELOW: f64 = 0.012;
/// Near the end, at most about one cut in ten holds.
const LAST_PRIOR: f64 = 0.1;
const LEAST_PRIOR: f64 = 0.02;
const GREATEST_PRIOR: f64 = 0.99;
/// A rate between the hit rate and the alarm rate could otherwise keep a decision open for long.
const MOST_RUNS: u32 = 200;

/// A result must not show the bug this many times more rarely than the input.
const MOST_DRIFT: f64 = 4.0;
/// How much likelier the fresh runs must be under the input's rate than under the drifted one.
const CONFIRMING_RATIO: f64 = 20.0;
/// And the other way round.
const REFUTING_RATIO: f64 = 100.0;

pub struct Flaky;

impl Policy for Flaky {
    fn decide(
        &self,
        purpose: Purpose,
        tally: Tally,
        prior: f64,
        experience: &Experience,
    ) -> Decision {
        let rates = || Rates::estimate(experience);
        match purpose {
            Purpose::Input => on_input(tally),
            Purpose::Search | Purpose::Doubt => {
                let prior = prior.clamp(LEAST_PRIOR, GREATEST_PRIOR);
                on_candidate(tally, prior, &rates(), REJECT_BELOW)
            }
            Purpose::Minimality => {
                let prior = prior.clamp(LEAST_PRIOR, LAST_PRIOR);
                on_candidate(tally, prior, &rates(), FINALLY_REJECT_BELOW)
            }
            Purpose::Confirmation => {
                // The estimate from all candidates drifts with them, but the input's own does not.
                let input = experience.input;
                let of_input = f64::from(input.hits) / (f64::from(input.runs()) + 2.0);
                on_result(tally, rates().hit_rate().max(of_input))
            }
        }
    }

    fn least_likely_streak(&self) -> f64 {
        0.005
    }

    fn most_refutations(&self) -> u32 {
        200
    }

    fn hit_rate(&self, tally: Tally) -> Option<HitRate> {
        HitRate::of(tally)
    }
}

fn on_input(tally: Tally) -> Decision {
    match (tally.hits, tally.runs()) {
        (STEADY_INPUT_HITS.., _) => Decision::Accept,
        (INPUT_HITS.., _) if tally.misses > 0 => Decision::Accept,
        (0, INPUT_TRIES..) => Decision::Reject,
        (_, runs) if runs < 2 * INPUT_TRIES => Decision::RunAgain,
        // One hit in so many runs may well be a false alarm.
        (1, _) => Decision::Reject,
        _ => Decision::Accept,
    }
}

fn on_candidate(tally: Tally, prior: f64, rates: &Rates, reject_below: f64) -> Decision {
    if rates.chance_of_bug(tally, prior.min(SHARE_WITH_BUG)) > ACCEPT_ABOVE {
        Decision::Accept
    } else if rates.chance_of_bug(tally, prior) < reject_below || tally.runs() >= MOST_RUNS {
        Decision::Reject
    } else {
        Decision::RunAgain
    }
}

/// Wald's sequential probability ratio test.
fn on_result(tally: Tally, expected_rate: f64) -> Decision {
    let evidence =
        log_likelihood(tally, expected_rate) - log_likelihood(tally, expected_rate / MOST_DRIFT);
    if evidence > CONFIRMING_RATIO.ln() {
        Decision::Accept
    } else if evidence < -REFUTING_RATIO.ln() {
        Decision::Reject
    } else {
        Decision::RunAgain
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Of 1,000 candidates that hit at `rate`, how many `decide` accepts.
    fn accepted(rate: f64, decide: impl Fn(Tally) -> Decision) -> usize {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut is_accepted = || {
            let mut tally = Tally::default();
            while decide(tally) == Decision::RunAgain {
                tally = tally + [Tally::MISS, Tally::HIT][usize::from(rng.random_bool(rate))];
            }
            decide(tally) == Decision::Accept
        };
        (0..1000).filter(|_| is_accepted()).count()
    }

    #[test]
    fn an_input_that_shows_the_bug_one_time_in_ten_is_found_interesting() {
        assert!(accepted(0.1, on_input) >= 985);
        assert_eq!(accepted(0.0, on_input), 0);
    }

    #[test]
    fn a_result_is_confirmed_at_the_inputs_rate_and_refuted_far_below_it() {
        for rate in [0.1, 0.2, 0.5, 0.9] {
            assert!(accepted(rate, |it| on_result(it, rate)) >= 980, "{rate}");
            assert!(
                accepted(rate / 8.0, |it| on_result(it, rate)) <= 12,
                "{rate}"
            );
        }
    }
}
