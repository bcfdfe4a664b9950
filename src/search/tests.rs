//! The searches against arbitrary dependencies, predicates and degrees of parallelism.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::BuildHasher;
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{
    Bisection, List, Minimization, Optimism, Oracle, Pairs, Pruning, Question, Search, Stride,
    drive,
};

/// When an item stays, in terms of earlier items.
#[derive(Clone, Debug)]
enum Rule {
    Free,
    NeedsAll(Vec<usize>),
    NeedsAny(Vec<usize>),
    /// Both or neither, as for an edit and its undoing.
    NeedsEven(usize, usize),
    /// A dependence that a rough sublist overlooks.
    NeedsSubtly(usize),
}

#[derive(Clone)]
struct Items {
    rules: Rc<[Rule]>,
    kept: Vec<usize>,
}

impl Items {
    fn all(rules: Vec<Rule>) -> Items {
        let kept: Vec<usize> = (0..rules.len()).collect();
        Items {
            rules: rules.into(),
            kept: vec![],
        }
        .keep(&kept)
    }

    fn sublist(&self, items: &[usize], is_rough: bool) -> Items {
        let mut kept = vec![];
        for &item in items {
            let has = |other: &usize| kept.contains(other);
            let stays = match &self.rules[item] {
                Rule::Free => true,
                Rule::NeedsAll(others) => others.iter().all(has),
                Rule::NeedsAny(others) => others.iter().any(has),
                Rule::NeedsEven(a, b) => has(a) == has(b),
                Rule::NeedsSubtly(other) => is_rough || has(other),
            };
            kept.extend(stays.then_some(item));
        }
        Items {
            rules: self.rules.clone(),
            kept,
        }
    }
}

impl List for Items {
    fn items(&self) -> &[usize] {
        &self.kept
    }

    fn keep(&self, items: &[usize]) -> Items {
        self.sublist(items, false)
    }

    fn keep_roughly(&self, items: &[usize]) -> Items {
        self.sublist(items, true)
    }

    fn plain_enablers(&self, earlier: &[usize], wanted: &[usize]) -> Vec<usize> {
        let needs = |item: usize, other: &usize| matches!(&self.rules[item], Rule::NeedsAll(all) if all.contains(other));
        let is_needed = |other: &usize| wanted.iter().any(|&item| needs(item, other));
        earlier.iter().copied().filter(is_needed).collect()
    }

    fn weights(&self, suspects: &[usize], _: &[usize]) -> Vec<f64> {
        let weight = |item: &usize| 1.0 + (item % 3) as f64;
        suspects.iter().map(weight).collect()
    }

    fn chance_of_no_more(&self, culprits: &[usize]) -> f64 {
        if culprits.is_empty() { 0.001 } else { 0.5 }
    }
}

impl Pairs for Items {
    fn related_pairs(&self) -> Vec<[usize; 2]> {
        self.kept
            .windows(2)
            .map(|pair| [pair[0], pair[1]])
            .collect()
    }

    fn is_equivalent(&self, other: &Items) -> bool {
        self.kept == other.kept
    }
}

/// Finishes its tests in a scrambled order, or all that run at once if `in_lockstep`.
struct Bench<'p> {
    predicate: &'p dyn Fn(&[usize]) -> bool,
    jobs: usize,
    in_lockstep: bool,
    answers: HashMap<Vec<usize>, bool>,
    rounds: usize,
}

impl Oracle<Items> for Bench<'_> {
    type Stop = Infallible;

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn known(&self, candidate: &Items) -> Option<bool> {
        self.answers.get(&candidate.kept).copied()
    }

    fn work(&mut self, wanted: &[&Items]) -> Result<(), Infallible> {
        assert!(
            wanted.iter().all(|it| self.known(it).is_none()),
            "an answered candidate is asked again"
        );
        self.rounds += 1;
        let running = &wanted[..self.jobs.min(wanted.len())];
        let one = FxBuildHasher.hash_one(self.rounds) as usize % running.len();
        for finished in if self.in_lockstep {
            running
        } else {
            &running[one..=one]
        } {
            self.answers
                .insert(finished.kept.clone(), (self.predicate)(&finished.kept));
        }
        Ok(())
    }

    fn accept(&mut self, candidate: &Items) {
        assert!(
            (self.predicate)(&candidate.kept),
            "a boring candidate is accepted"
        );
    }
}

/// The result, and the rounds of tests that it took.
fn shrink(
    list: &Items,
    predicate: &dyn Fn(&[usize]) -> bool,
    jobs: usize,
    in_lockstep: bool,
) -> (Vec<usize>, usize) {
    let answers = HashMap::from([(list.kept.clone(), true)]);
    let mut bench = Bench {
        predicate,
        jobs,
        in_lockstep,
        answers,
        rounds: 0,
    };
    let Ok(bisected) = drive(Bisection::new(list.clone()), &mut bench);
    let culprits = bisected.culprits();
    let Ok(pruned) = drive(Pruning::new(bisected.best, &culprits), &mut bench);
    let culprits = pruned.culprits();
    let Ok(minimal) = drive(Minimization::new(pruned.best, &culprits), &mut bench);
    (minimal.best.kept, bench.rounds)
}

fn rules() -> impl Strategy<Value = Vec<Rule>> {
    let rule = |(item, (sort, a, b)): (usize, (u8, usize, usize))| match (item, sort) {
        (0, _) | (_, 0..=3) => Rule::Free,
        (_, 4 | 5) => Rule::NeedsAll(vec![a % item, b % item]),
        (_, 6) => Rule::NeedsAny(vec![a % item, b % item]),
        _ => Rule::NeedsEven(a % item, b % item),
    };
    vec((0..8u8, 0..99usize, 0..99usize), 1..40)
        .prop_map(move |raw| raw.into_iter().enumerate().map(rule).collect())
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    /// The predicate needs some items, and beyond that gives a random answer for each list.
    #[test]
    fn ends_interesting_and_one_minimal_and_the_same_for_any_jobs(
        rules in rules(),
        needed in vec(0..40usize, 0..4),
        (seed, noise) in (any::<u64>(), 0..90u64),
        jobs in 2..9usize,
    ) {
        let list = Items::all(rules);
        let needed: Vec<usize> = needed.iter().map(|at| list.kept[at % list.kept.len()]).collect();
        let predicate = |items: &[usize]| {
            let is_lucky = FxBuildHasher.hash_one((seed, items)) % 100 >= noise;
            items == list.kept || is_lucky && needed.iter().all(|item| items.contains(item))
        };
        let (result, _) = shrink(&list, &predicate, 1, false);
        prop_assert!(predicate(&result));
        for at in 0..result.len() {
            prop_assert!(!predicate(&list.keep(&[&result[..at], &result[at + 1..]].concat()).kept));
        }
        prop_assert_eq!(shrink(&list, &predicate, jobs, false).0, result);
    }
}

#[test]
fn enablers_cost_one_test_each_and_the_culprit_a_bisection() {
    let mut rules = vec![Rule::Free; 1024];
    rules[300] = Rule::NeedsAll(vec![7]);
    rules[700] = Rule::NeedsAll(vec![120, 300]);
    let (result, tests) = shrink(&Items::all(rules), &|items| items.contains(&700), 1, false);
    assert_eq!(result, [7, 120, 300, 700]);
    assert!(tests <= 1 + 11 + 1 + 4, "{tests} tests");
}

#[test]
fn an_enabler_that_rough_sublists_overlook_is_found() {
    let mut rules = vec![Rule::Free; 100];
    rules[60] = Rule::NeedsSubtly(40);
    rules[90] = Rule::NeedsAll(vec![10, 60]);
    let least = super::list::with_enablers(&Items::all(rules), 0, &[90]);
    assert_eq!(least.kept, [10, 40, 60, 90]);
}

#[test]
fn eight_jobs_take_under_half_the_rounds() {
    let list = Items::all(vec![Rule::Free; 1000]);
    let rounds = |jobs| {
        shrink(
            &list,
            &|items| items.contains(&200) && items.contains(&650),
            jobs,
            true,
        )
        .1
    };
    assert!(
        2 * rounds(8) < rounds(1),
        "{} against {}",
        rounds(8),
        rounds(1)
    );
}

#[test]
fn pruning_drops_what_is_not_needed_in_far_fewer_tests_than_single_removals() {
    let mut bench = Bench {
        predicate: &|items| [17, 40, 59].iter().all(|item| items.contains(item)),
        jobs: 1,
        in_lockstep: false,
        answers: HashMap::new(),
        rounds: 0,
    };
    let list = Items::all(vec![Rule::Free; 60]);
    let Ok(pruned) = drive(Pruning::new(list, &[59]), &mut bench);
    let (left, tests) = (pruned.best.kept.len(), bench.rounds);
    assert!(left + tests <= 25, "{left} left after {tests} tests");
}

#[test]
fn pruning_tries_even_a_lone_suspect() {
    let pruning = Pruning::new(Items::all(vec![Rule::Free; 2]), &[1]);
    let question = pruning.ask().unwrap();
    assert_eq!(question.candidate.kept, [1]);
    assert!(question.if_interesting.ask().is_none() && question.otherwise.ask().is_none());
}

#[test]
fn drops_a_pair_that_only_goes_together() {
    let list = Items::all(vec![Rule::Free, Rule::Free, Rule::NeedsEven(0, 1)]);
    let predicate = |items: &[usize]| items.contains(&2);
    let mut bench = Bench {
        predicate: &predicate,
        jobs: 1,
        in_lockstep: false,
        answers: HashMap::new(),
        rounds: 0,
    };
    let Ok(minimal) = drive(Minimization::new(list, &[0, 1, 2]), &mut bench);
    assert_eq!(minimal.best.kept, [2]);
}

/// Tries to drop each item once, from the first to the last.
#[derive(Clone)]
struct OneByOne {
    best: Items,
    next: usize,
}

impl Search for OneByOne {
    type Candidate = Items;

    fn ask(&self) -> Option<Question<Self>> {
        let mut rest = self.best.kept.clone();
        rest.remove(rest.iter().position(|&item| item == self.next)?);
        let then = |best: &Items| OneByOne {
            best: best.clone(),
            next: self.next + 1,
        };
        let candidate = self.best.keep(&rest);
        Some(Question {
            odds: 0.5,
            if_interesting: then(&candidate),
            otherwise: then(&self.best),
            candidate,
        })
    }
}

#[test]
fn optimism_ends_where_the_search_would_in_far_fewer_tests() {
    for stride in [Stride::FIRST, Stride::Everything] {
        let mut bench = Bench {
            predicate: &|items| items.contains(&70) && items.contains(&71),
            jobs: 1,
            in_lockstep: false,
            answers: HashMap::new(),
            rounds: 0,
        };
        let best = Items::all(vec![Rule::Free; 200]);
        let Ok(end) = drive(
            Optimism::new(OneByOne { best, next: 0 }, stride),
            &mut bench,
        );
        assert_eq!(end.search.best.kept, [70, 71]);
        assert!(bench.rounds <= 30, "{} tests", bench.rounds);
    }
}
