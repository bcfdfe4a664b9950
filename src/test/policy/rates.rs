//! Estimating how often a test tells the truth.
//!
//! A candidate either has the bug, and then each run is a hit with the *hit rate*, or lacks it, and
//! then a run is a hit with the *alarm rate*. Neither rate is known, nor which candidates have the
//! bug, apart from the input. So each pair of rates on a grid is weighed by how well it explains all
//! runs so far, with every other candidate taken as a mixture of the two sorts. That is Bayes's rule,
//! which stays right however the number of runs of each candidate was chosen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Experience, Tally};

/// The share of a search's candidates that have the bug.
pub const SHARE_WITH_BUG: f64 = 0.4;

/// Hit rates, with their prior weights. Many tests that are thought flaky turn out steady.
const HIT_RATES: [(f64, f64); 14] = [
    (0.05, 1.0),
    (0.08, 1.0),
    (0.12, 1.0),
    (0.16, 1.0),
    (0.2, 1.0),
    (0.26, 1.0),
    (0.33, 1.0),
    (0.41, 1.0),
    (0.5, 1.0),
    (0.6, 1.0),
    (0.7, 1.0),
    (0.8, 1.0),
    (0.9, 1.0),
    (0.995, 4.0),
];

/// Alarm rates as shares of the hit rate, with their prior weights. A candidate that shows the bug
/// far more rarely than the input does counts as a false alarm too.
const ALARM_SHARES: [(f64, f64); 6] = [
    (0.001, 8.0),
    (0.01, 3.0),
    (0.025, 2.0),
    (0.05, 1.5),
    (0.1, 0.7),
    (0.2, 0.3),
];

struct Hypothesis {
    hit_rate: f64,
    alarm_rate: f64,
    probability: f64,
}

/// What the runs so far say of the two rates.
pub struct Rates(Vec<Hypothesis>);

impl Rates {
    pub fn estimate(experience: &Experience) -> Rates {
        let mut counts = BTreeMap::<Tally, f64>::new();
        for &tally in &experience.candidates {
            *counts.entry(tally).or_default() += 1.0;
        }
        let mut weighed = vec![];
        for (hit_rate, hit_weight) in HIT_RATES {
            for (share, alarm_weight) in ALARM_SHARES {
                let alarm_rate = share * hit_rate;
                let of_candidate = |(&tally, count): (&Tally, &f64)| {
                    let [with, without] = log_weights(tally, SHARE_WITH_BUG, hit_rate, alarm_rate);
                    count * (with.max(without) + (-(with - without).abs()).exp().ln_1p())
                };
                let log_weight = (hit_weight * alarm_weight).ln()
                    + log_likelihood(experience.input, hit_rate)
                    + counts.iter().map(of_candidate).sum::<f64>();
                weighed.push((hit_rate, alarm_rate, log_weight));
            }
        }
        let greatest = weighed.iter().map(|it| it.2).fold(f64::MIN, f64::max);
        let total: f64 = weighed.iter().map(|it| (it.2 - greatest).exp()).sum();
        let hypothesis = |(hit_rate, alarm_rate, log_weight): (f64, f64, f64)| Hypothesis {
            hit_rate,
            alarm_rate,
            probability: (log_weight - greatest).exp() / total,
        };
        Rates(weighed.into_iter().map(hypothesis).collect())
    }

    fn mean(&self, value: impl Fn(&Hypothesis) -> f64) -> f64 {
        self.0.iter().map(|it| it.probability * value(it)).sum()
    }

    pub fn hit_rate(&self) -> f64 {
        self.mean(|it| it.hit_rate)
    }

    #[cfg(test)]
    fn alarm_rate(&self) -> f64 {
        self.mean(|it| it.alarm_rate)
    }

    /// The chance that a candidate with these runs has the bug.
    pub fn chance_of_bug(&self, tally: Tally, prior: f64) -> f64 {
        self.mean(|it| {
            let [with, without] = log_weights(tally, prior, it.hit_rate, it.alarm_rate);
            1.0 / (1.0 + (without - with).exp())
        })
    }
}

/// Of a candidate having the bug and these runs, and of its lacking the bug and having them.
fn log_weights(tally: Tally, prior: f64, hit_rate: f64, alarm_rate: f64) -> [f64; 2] {
    [
        prior.ln() + log_likelihood(tally, hit_rate),
        (1.0 - prior).ln() + log_likelihood(tally, alarm_rate),
    ]
}

pub fn log_likelihood(Tally { hits, misses }: Tally, rate: f64) -> f64 {
    debug_assert!(0.0 < rate && rate < 1.0);
    f64::from(hits) * rate.ln() + f64::from(misses) * (1.0 - rate).ln()
}

/// How often a result shows the bug, with Wilson's 95% interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HitRate {
    pub hits: u32,
    pub runs: u32,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
    /// So many runs show the bug at least once, 99 times in 100, if its rate is `low`.
    pub runs_to_reproduce: u32,
}

impl HitRate {
    /// `None` without a hit.
    pub fn of(tally: Tally) -> Option<HitRate> {
        const Z: f64 = 1.96;
        const MOST_RUNS: f64 = 1000.0;
        let (hits, runs) = (f64::from(tally.hits), f64::from(tally.runs()));
        let centre = hits + Z * Z / 2.0;
        let spread = Z * (hits * (runs - hits) / runs + Z * Z / 4.0).sqrt();
        let [low, high] = [centre - spread, centre + spread].map(|it| it / (runs + Z * Z));
        (tally.hits > 0).then(|| HitRate {
            hits: tally.hits,
            runs: tally.runs(),
            rate: hits / runs,
            low,
            high: high.min(1.0),
            runs_to_reproduce: 0.01_f64.log(1.0 - low).ceil().min(MOST_RUNS) as u32,
        })
    }
}

impl std::fmt::Display for HitRate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [rate, low, high] = [self.rate, self.low, self.high].map(|it| 100.0 * it);
        write!(
            f,
            "{} of {} runs ({rate:.0}%; 95% interval {low:.0}% to {high:.0}%)",
            self.hits, self.runs
        )
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn both_rates_are_found_from_unlabelled_candidates() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (hit_rate, alarm_rate) in [(0.5, 0.025), (0.2, 0.0), (0.9, 0.09)] {
            let mut sample = |rate| {
                let hits = (0..20).filter(|_| rng.random_bool(rate)).count() as u32;
                let misses = 20 - hits;
                Tally { hits, misses }
            };
            let rates = Rates::estimate(&Experience {
                input: sample(hit_rate),
                candidates: (0..300)
                    .map(|at| sample(if at % 3 == 0 { hit_rate } else { alarm_rate }))
                    .collect(),
                ..Experience::default()
            });
            assert!((rates.hit_rate() - hit_rate).abs() < 0.05, "{hit_rate}");
            assert!((rates.alarm_rate() - alarm_rate).abs() < 0.01, "{hit_rate}");
        }
    }

    #[test]
    fn the_interval_is_wilsons() {
        let rate = HitRate::of(Tally { hits: 5, misses: 5 }).unwrap();
        assert_eq!(
            rate.to_string(),
            "5 of 10 runs (50%; 95% interval 24% to 76%)"
        );
        assert_eq!(rate.runs_to_reproduce, 18);
        assert!(HitRate::of(Tally::MISS).is_none());
    }
}
