//! The policy for a test that is taken at its word, until it contradicts itself.

use super::{Decision, Experience, Policy, Purpose, Tally};

/// A test that has shown itself unsteady must confirm a result this many times.
const UNSTEADY_CONFIRMATIONS: u32 = 8;

/// A candidate is interesting if any of this many runs is a hit.
pub struct Repeat(pub u32);

impl Policy for Repeat {
    fn decide(&self, purpose: Purpose, tally: Tally, _: f64, experience: &Experience) -> Decision {
        let has_lied = experience.refutations > 0;
        // A timeout shows that some candidates hang, and one near them may hang now and then.
        let is_unsteady = has_lied || experience.has_timed_out;
        let (hits_needed, misses_allowed) = match purpose {
            Purpose::Confirmation if is_unsteady => (
                UNSTEADY_CONFIRMATIONS,
                (tally.hits + 1).saturating_mul(self.0 - 1),
            ),
            // The best of three, so that a candidate with one hit and one miss gets a third run.
            Purpose::Search if has_lied && tally.hits > 0 => (2, self.0.saturating_mul(2) - 1),
            Purpose::Doubt | Purpose::Minimality => return Decision::Reject,
            _ => (1, self.0 - 1),
        };
        if tally.hits >= hits_needed {
            Decision::Accept
        } else if tally.misses > misses_allowed {
            Decision::Reject
        } else {
            Decision::RunAgain
        }
    }

    fn least_likely_streak(&self) -> f64 {
        1e-7
    }

    fn most_refutations(&self) -> u32 {
        12
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::{Accept, Reject, RunAgain};
    use super::*;

    fn decide(runs: u32, purpose: Purpose, [hits, misses]: [u32; 2], refutations: u32) -> Decision {
        let experience = Experience {
            refutations,
            ..Experience::default()
        };
        Repeat(runs).decide(purpose, Tally { hits, misses }, 0.5, &experience)
    }

    #[test]
    fn any_hit_within_the_runs_is_enough() {
        for purpose in [Purpose::Input, Purpose::Search, Purpose::Confirmation] {
            assert_eq!(decide(1, purpose, [0, 0], 0), RunAgain);
            assert_eq!(decide(1, purpose, [0, 1], 0), Reject);
            assert_eq!(decide(3, purpose, [0, 2], 0), RunAgain);
            assert_eq!(decide(3, purpose, [1, 2], 0), Accept);
            assert_eq!(decide(3, purpose, [0, 3], 0), Reject);
        }
    }

    #[test]
    fn after_a_lie_a_hit_needs_a_second_and_a_result_many() {
        assert_eq!(decide(1, Purpose::Search, [0, 1], 1), Reject);
        assert_eq!(decide(1, Purpose::Search, [1, 1], 1), RunAgain);
        assert_eq!(decide(1, Purpose::Search, [2, 1], 1), Accept);
        assert_eq!(decide(1, Purpose::Search, [1, 2], 1), Reject);
        assert_eq!(decide(1, Purpose::Confirmation, [7, 0], 1), RunAgain);
        assert_eq!(decide(1, Purpose::Confirmation, [7, 1], 1), Reject);
        assert_eq!(decide(1, Purpose::Confirmation, [8, 0], 1), Accept);
    }
}
