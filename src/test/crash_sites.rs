//! Whether a crash in another place is another bug.
//!
//! A bug that damages memory crashes wherever the damage is met, which changes from run to run. One
//! place may be far likelier than the others, and the first hit may have come from a rare one. So a new
//! place counts as another bug only if the candidate crashes there several times in a row, and the
//! reduction's input never does.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Stack;

/// How many more of the candidate's backtraces must agree with its first.
const REPEATS: usize = 3;
/// The same, once some crash is known to wander.
const WARY_REPEATS: usize = 8;
/// How many more backtraces of the input are taken, once.
const INPUT_REPEATS: usize = 5;

/// Whose backtrace to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    Candidate,
    Input,
}

#[derive(Clone, Copy, PartialEq)]
enum Site {
    Steady,
    /// What crashed here has also crashed elsewhere.
    Wandering,
}

#[derive(Default)]
struct Known {
    /// By their frames.
    sites: FxHashMap<String, Site>,
    has_sampled_input: bool,
}

/// What is known of the places met so far.
#[derive(Default)]
pub struct CrashSites(Mutex<Known>);

impl CrashSites {
    /// `frames` are a candidate's, and not the `baseline`'s. `again` takes another backtrace, and gives
    /// none if there is no crash this time. After an error from it, the place is as unknown as before.
    pub fn is_another_bug<E>(
        &self,
        frames: &str,
        baseline: &str,
        again: impl Fn(Sample) -> Result<Option<Stack>, E>,
    ) -> Result<bool, E> {
        let known = || self.known().sites.get(frames).copied();
        if let Some(site) = known() {
            return Ok(site == Site::Steady);
        }
        let mut repeats = 0;
        while repeats < self.repeats() {
            match again(Sample::Candidate)? {
                None => return Ok(false),
                Some(stack) if stack.frames == frames => repeats += 1,
                Some(stack) => {
                    self.note_wandering([frames.into(), stack.frames]);
                    return Ok(false);
                }
            }
            if repeats == REPEATS {
                self.sample_input(baseline, || again(Sample::Input))?;
                if known() == Some(Site::Wandering) {
                    return Ok(false);
                }
            }
        }
        let mut known = self.known();
        Ok(*known.sites.entry(frames.into()).or_insert(Site::Steady) == Site::Steady)
    }

    /// The places that are taken for the baseline's bug, in order.
    pub fn wandering(&self) -> Vec<String> {
        let known = self.known();
        let wandering = known.sites.iter().filter(|it| *it.1 == Site::Wandering);
        let mut frames = Vec::from_iter(wandering.map(|(frames, _)| frames.clone()));
        frames.sort();
        frames
    }

    fn repeats(&self) -> usize {
        match self.wandering().is_empty() {
            true => REPEATS,
            false => WARY_REPEATS,
        }
    }

    fn sample_input<E>(
        &self,
        baseline: &str,
        again: impl Fn() -> Result<Option<Stack>, E>,
    ) -> Result<(), E> {
        if self.known().has_sampled_input {
            return Ok(());
        }
        let mut is_sampled = false;
        for _ in 0..INPUT_REPEATS {
            let Some(stack) = again()? else { continue };
            is_sampled = true;
            if stack.frames != baseline {
                self.note_wandering([stack.frames]);
            }
        }
        self.known().has_sampled_input |= is_sampled;
        Ok(())
    }

    /// Takes these places for the baseline's bug from now on.
    pub fn note_wandering(&self, places: impl IntoIterator<Item = String>) {
        let places = places.into_iter().map(|frames| (frames, Site::Wandering));
        self.known().sites.extend(places);
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::convert::Infallible;

    use super::*;

    const BASELINE: &str = "first";

    /// Requires that all the candidate's and the input's further crashes are asked for, and no more.
    fn is_another_bug(sites: &CrashSites, frames: &str, later: &[&str], input: &[&str]) -> bool {
        let [later, input] = [later, input].map(|it| RefCell::new(it.iter()));
        let again = |sample| {
            let crashes = match sample {
                Sample::Candidate => &later,
                Sample::Input => &input,
            };
            Ok::<_, Infallible>(Some(Stack {
                frames: crashes.borrow_mut().next().unwrap().to_string(),
                backtrace: String::new(),
            }))
        };
        let Ok(answer) = sites.is_another_bug(frames, BASELINE, again);
        assert_eq!((later.into_inner().len(), input.into_inner().len()), (0, 0));
        answer
    }

    #[test]
    fn only_a_steady_place_is_another_bug_and_each_is_paid_for_once() {
        let sites = CrashSites::default();
        let input = [BASELINE; INPUT_REPEATS];
        assert!(is_another_bug(&sites, "fold", &["fold"; REPEATS], &input));
        assert!(is_another_bug(&sites, "fold", &[], &[]));
        assert!(is_another_bug(&sites, "emit", &["emit"; REPEATS], &[]));
        assert!(!is_another_bug(&sites, "hash", &["hash", "cast"], &[]));
        assert!(!is_another_bug(&sites, "cast", &[], &[]));
        assert_eq!(
            sites.is_another_bug("free", BASELINE, |_| Ok::<_, ()>(None)),
            Ok(false)
        );
    }

    #[test]
    fn a_question_that_is_cut_short_settles_nothing() {
        let sites = CrashSites::default();
        let crashes = ["fold"; REPEATS].into_iter().chain([BASELINE]);
        let crashes = RefCell::new(crashes);
        let again = |_| {
            Ok(Some(Stack {
                frames: crashes.borrow_mut().next().ok_or("stopped")?.into(),
                backtrace: String::new(),
            }))
        };
        let answer = sites.is_another_bug("fold", BASELINE, again);
        assert_eq!(answer, Err("stopped"));
        let input = ["fold"; INPUT_REPEATS];
        assert!(!is_another_bug(&sites, "fold", &["fold"; REPEATS], &input));
    }

    #[test]
    fn a_place_where_the_input_crashes_too_is_no_other_bug() {
        let sites = CrashSites::default();
        let input = [BASELINE, "fold", "fold", "cast", "fold"];
        assert!(!is_another_bug(&sites, "fold", &["fold"; REPEATS], &input));
        assert_eq!(sites.wandering(), ["cast", "fold"]);
        assert!(is_another_bug(&sites, "emit", &["emit"; WARY_REPEATS], &[]));
    }
}
