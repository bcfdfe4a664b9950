//! Whether a crash in another place is another bug.
//!
//! A bug that damages memory crashes wherever the damage is met, which changes from run to run. So a
//! new place counts as another bug only if the same input crashes there several times in a row.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Stack;

/// How many more backtraces must agree with the first.
const REPEATS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Site {
    Steady,
    /// An input that crashed here has also crashed elsewhere.
    Wandering,
}

/// What is known of the places met so far, by their frames.
#[derive(Default)]
pub struct CrashSites(Mutex<FxHashMap<String, Site>>);

impl CrashSites {
    /// `frames` are not the baseline's. `again` takes another backtrace of the same input, and gives
    /// none if that does not crash this time.
    pub fn is_another_bug<E>(
        &self,
        frames: &str,
        again: impl Fn() -> Result<Option<Stack>, E>,
    ) -> Result<bool, E> {
        let sites = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&site) = sites().get(frames) {
            return Ok(site == Site::Steady);
        }
        for _ in 0..REPEATS {
            match again()? {
                None => return Ok(false),
                Some(stack) if stack.frames == frames => {}
                Some(stack) => {
                    sites().extend([frames.into(), stack.frames].map(|it| (it, Site::Wandering)));
                    return Ok(false);
                }
            }
        }
        sites().insert(frames.into(), Site::Steady);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::convert::Infallible;

    use super::*;

    /// Requires that all of `later` are asked for, and no more.
    fn is_another_bug(sites: &CrashSites, frames: &str, later: &[&str]) -> bool {
        let later = RefCell::new(later.iter());
        let again = || {
            Ok::<_, Infallible>(Some(Stack {
                frames: later.borrow_mut().next().unwrap().to_string(),
                backtrace: String::new(),
            }))
        };
        let Ok(answer) = sites.is_another_bug(frames, again);
        assert_eq!(later.into_inner().len(), 0);
        answer
    }

    #[test]
    fn only_a_steady_place_is_another_bug_and_each_is_paid_for_once() {
        let sites = CrashSites::default();
        assert!(is_another_bug(&sites, "fold", &["fold"; REPEATS]));
        assert!(is_another_bug(&sites, "fold", &[]));
        assert!(!is_another_bug(&sites, "hash", &["hash", "cast"]));
        assert!(!is_another_bug(&sites, "cast", &[]));
        assert_eq!(
            sites.is_another_bug("free", || Ok::<_, ()>(None)),
            Ok(false)
        );
    }
}
