//! Whole reductions against a simulated noisy test, with no process and no shader.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::reduce::FlagSearch;
use crate::search::{Question, Search};
use crate::support::{Cancellation, Digest};
use crate::test::{Filter, Harness, Input, Repetition};

/// A list of letters.
enum Letters {
    /// It shrinks as a list of flags does.
    Cut,
    /// It shrinks to a prefix.
    Bisected,
}

impl Content for String {
    fn input(&self) -> Input {
        Input::shader(self.as_bytes())
    }

    fn size(&self) -> Size {
        Size {
            transformations: self.len(),
            instructions: 0,
        }
    }
}

const ALL: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";

impl Case for Letters {
    type Content = String;
    type Stage = ();

    fn name(&self) -> &'static str {
        "the alphabet"
    }

    fn digest(&self) -> Digest {
        Digest::of(ALL.as_bytes())
    }

    fn paths(&self) -> Vec<&Path> {
        vec![]
    }

    fn check(&self, _: &dyn Filter, _: &dyn Fn() -> bool) -> Result<(), EngineError> {
        Ok(())
    }

    fn start(&self) -> String {
        ALL.into()
    }

    fn stages(&self) -> Vec<()> {
        vec![()]
    }

    fn search(&self, (): (), engine: &mut Engine<Self>) -> Result<(), Stop> {
        if let Letters::Bisected = self {
            return engine
                .search("bisecting", Prefix(0..ALL.len()), Clone::clone)
                .map(drop);
        }
        let search = FlagSearch::new(engine.best().chars().map(String::from).collect(), &[]);
        engine.search("cutting", search, |it| it.concat()).map(drop)
    }

    fn files(&self, _: &String) -> Vec<ResultFile> {
        vec![]
    }

    fn summarise(&self, _: &String, _: &mut Summary) {}

    fn shaders(&self, _: &String, _: Status, _: &dyn Fn(&String) -> bool) -> Option<Shaders> {
        None
    }
}

/// `rate` gives the chance of a hit from how many of the seed's two letters are left. Returns that
/// figure for the result, its length, and the number of runs.
fn reduce(
    seed: u64,
    repetition: Repetition,
    rate: impl Fn(usize) -> f64 + Sync,
) -> Result<(usize, usize, u64), EngineError> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let needed = index::sample(&mut rng, ALL.len(), 2).into_vec();
    let count = |letters: &[u8]| {
        let is_left = |at: &&usize| letters.contains(&ALL.as_bytes()[**at]);
        needed.iter().filter(is_left).count()
    };
    let rng = Mutex::new(rng);
    let test = |it: &[u8]| rng.lock().unwrap().random_bool(rate(count(it)));
    let (harness, settings) = (Harness::for_closure(test, repetition), Settings::default());
    let outcome = run(
        &Letters::Cut,
        &harness,
        &settings,
        &Cancellation::default(),
        &|_| {},
    )?;
    let letters = &outcome.input.bytes;
    Ok((count(letters), letters.len(), outcome.summary.tests.runs))
}

fn noisy(hit_rate: f64, alarm_rate: f64) -> impl Fn(usize) -> f64 {
    move |needed| if needed == 2 { hit_rate } else { alarm_rate }
}

#[test]
fn flaky_keeps_the_bug_over_a_range_of_rates_at_a_bounded_cost() {
    const SEEDS: u32 = 30;
    for (hit_rate, alarm_rate, most_cost) in [
        (1.0, 0.0, 1.6),
        (0.9, 0.05, 2.6),
        (0.5, 0.0, 4.0),
        (0.5, 0.02, 5.0),
        (0.2, 0.0, 11.0),
        (0.1, 0.0, 25.0),
    ] {
        let (mut cost, mut small, mut minimal) = (1.0, 0, 0);
        for seed in 0..SEEDS.into() {
            let test = noisy(hit_rate, alarm_rate);
            let (needed, left, runs) = reduce(seed, Repetition::Adaptive, test).unwrap();
            assert_eq!(needed, 2, "rates {hit_rate} and {alarm_rate}, seed {seed}");
            let (.., steady_runs) = reduce(seed, Repetition::UpTo(1), noisy(1.0, 0.0)).unwrap();
            // The geometric mean, since one unlucky seed can cost several times the usual.
            cost *= (runs as f64 / steady_runs as f64).powf(f64::from(SEEDS).recip());
            small += u32::from(left <= 4);
            minimal += u32::from(left == 2);
        }
        assert!(
            cost <= most_cost && small >= SEEDS * 9 / 10 && minimal >= SEEDS * 2 / 3,
            "rates {hit_rate} and {alarm_rate}: {small} small, {minimal} minimal, at {cost} times the runs"
        );
    }
}

#[test]
fn flaky_does_not_drift_to_a_candidate_that_rarely_shows_the_bug() {
    for seed in 0..12 {
        let rate = |needed: usize| [0.0, 0.06, 0.8][needed];
        assert_eq!(reduce(seed, Repetition::Adaptive, rate).unwrap().0, 2);
    }
}

#[test]
fn flaky_gives_up_on_an_input_that_never_shows_the_bug() {
    let outcome = reduce(0, Repetition::Adaptive, noisy(0.0, 0.0));
    assert!(matches!(outcome, Err(EngineError::NotInteresting { .. })));
}

#[test]
fn without_flaky_a_false_alarm_in_any_run_is_undone() {
    for (seed, liar) in (0..4).flat_map(|seed| (0..25).map(move |liar| (seed, liar))) {
        let runs = AtomicU64::new(0);
        let lies = || runs.fetch_add(1, Ordering::Relaxed) == liar;
        let rate = |needed| f64::from(lies() || needed == 2);
        let (needed, left, _) = reduce(seed, Repetition::UpTo(1), rate).unwrap();
        assert_eq!((needed, left), (2, 2), "seed {seed}, run {liar}");
    }
}

/// Finds the least prefix of the letters that is interesting.
#[derive(Clone)]
struct Prefix(std::ops::Range<usize>);

impl Search for Prefix {
    type Candidate = String;

    fn ask(&self) -> Option<Question<Self>> {
        let cut = self.0.start.midpoint(self.0.end);
        (!self.0.is_empty()).then(|| Question {
            candidate: ALL[..cut].into(),
            odds: 0.5,
            if_interesting: Prefix(self.0.start..cut),
            otherwise: Prefix(cut + 1..self.0.end),
        })
    }
}

#[test]
fn flaky_asks_again_about_a_rejection_that_only_acceptances_follow() {
    // The first cut has the bug, but hides it for as many runs as a rejection takes.
    let lengths = Mutex::new(vec![]);
    let test = |letters: &[u8]| {
        let mut lengths = lengths.lock().unwrap();
        let is_first_try = lengths.iter().all(|&it| it == ALL.len() || it == 20);
        lengths.push(letters.len());
        letters.len() >= 3 && !(letters.len() == 20 && is_first_try)
    };
    let harness = Harness::for_closure(test, Repetition::Adaptive);
    let (settings, stop) = (Settings::default(), Cancellation::default());
    let outcome = run(&Letters::Bisected, &harness, &settings, &stop, &|_| {}).unwrap();
    assert_eq!(*outcome.input.bytes, *b"abc");
}

#[test]
fn a_stop_on_the_way_back_does_not_leave_the_refuted_candidate() {
    for most in 3..30 {
        let runs = AtomicU64::new(0);
        let test = |it: &[u8]| runs.fetch_add(1, Ordering::Relaxed) == 1 || it.contains(&b'q');
        let harness = Harness::for_closure(test, Repetition::UpTo(1));
        let settings = Settings {
            max_tests: Some(most),
            ..Settings::default()
        };
        let outcome = run(
            &Letters::Cut,
            &harness,
            &settings,
            &Cancellation::default(),
            &|_| {},
        );
        assert!(outcome.unwrap().input.bytes.contains(&b'q'), "{most} runs");
    }
}
