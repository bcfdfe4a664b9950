//! Shrinking the list of flags that a test passes to its tool.
//!
//! A preset such as `-O` is first replaced by the passes that it stands for. Then runs of flags are
//! dropped from the end to the start: the whole list, its halves, their halves, and at last single
//! flags, round after round until none can go. Later passes go first, since those after the one that
//! fails never ran.

use std::sync::Arc;

use crate::search::{Question, Search};
use crate::test::Preset;

type Flags = Arc<[String]>;

#[derive(Clone)]
pub struct FlagSearch {
    /// Each flag, with its value if that is a word of its own.
    best: Vec<Vec<String>>,
    /// What to try before any cut.
    expanded: Option<Flags>,
    /// How many flags the next cut drops.
    length: usize,
    /// It drops those just before this one.
    end: usize,
    /// Whether a cut of this length has succeeded since the end of the list.
    has_gained: bool,
}

impl FlagSearch {
    /// The test must be interesting with `flags`.
    pub fn new(flags: Flags, presets: &[Preset]) -> FlagSearch {
        let expand = |flag: &String| match presets.iter().find(|it| it.flag == *flag) {
            Some(preset) => preset.passes.clone(),
            None => vec![flag.clone()],
        };
        let expanded: Flags = flags.iter().flat_map(expand).collect();
        let best = with_values(&flags);
        FlagSearch {
            expanded: (expanded != flags).then_some(expanded),
            length: best.len(),
            end: best.len(),
            has_gained: false,
            best,
        }
    }

    /// The start of the next sweep, or `None` if no single flag can go.
    fn next_sweep(&self) -> Option<FlagSearch> {
        (self.length > 1 || self.has_gained).then(|| FlagSearch {
            length: self.length.min(self.best.len()).div_ceil(2),
            end: self.best.len(),
            has_gained: false,
            ..self.clone()
        })
    }
}

/// `--target-env vulkan1.1` stays or goes as one.
fn with_values(words: &[String]) -> Vec<Vec<String>> {
    let is_flag_and_value = |flag: &String, value: &String| {
        flag.starts_with('-') && !flag.contains('=') && !value.starts_with('-')
    };
    words.chunk_by(is_flag_and_value).map(Vec::from).collect()
}

impl Search for FlagSearch {
    type Candidate = Flags;

    fn ask(&self) -> Option<Question<FlagSearch>> {
        if let Some(expanded) = &self.expanded {
            return Some(Question {
                candidate: expanded.clone(),
                odds: 0.9,
                if_interesting: FlagSearch::new(expanded.clone(), &[]),
                otherwise: FlagSearch {
                    expanded: None,
                    ..self.clone()
                },
            });
        }
        if self.end == 0 {
            return self.next_sweep()?.ask();
        }
        let start = self.end.saturating_sub(self.length);
        let shorter = [&self.best[..start], &self.best[self.end..]].concat();
        let otherwise = FlagSearch {
            end: start,
            ..self.clone()
        };
        Some(Question {
            candidate: shorter.concat().into(),
            // Few flags matter, so a cut is the likelier to pass the more of them it leaves.
            odds: 0.05 + 0.6 * (shorter.len() as f64 / (self.best.len() + 4) as f64).powi(2),
            if_interesting: FlagSearch {
                best: shorter,
                has_gained: true,
                ..otherwise.clone()
            },
            otherwise,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flags that are left, and how many questions that took.
    fn shrink(flags: &str, presets: &[Preset], test: impl Fn(&str) -> bool) -> (String, usize) {
        let mut search = FlagSearch::new(flags.split(' ').map(Into::into).collect(), presets);
        let mut questions = 0;
        while let Some(question) = search.ask() {
            questions += 1;
            search = match test(&question.candidate.join(" ")) {
                true => question.if_interesting,
                false => question.otherwise,
            };
        }
        (search.best.concat().join(" "), questions)
    }

    #[test]
    fn two_passes_are_found_among_forty_in_fewer_runs() {
        let passes = (0..40).map(|number| format!("--p{number}.")).collect();
        let presets = [Preset {
            flag: "-O".into(),
            passes,
        }];
        let test = |flags: &str| flags.contains("--p3.") && flags.contains("--p28.");
        let (left, questions) = shrink("-O", &presets, test);
        assert_eq!(left, "--p3. --p28.");
        assert!(questions <= 30, "{questions}");
        // A preset may do more than its passes do.
        assert_eq!(shrink("-g -O", &presets, |it| it.ends_with("-O")).0, "-O");
    }

    #[test]
    fn a_flag_keeps_its_value_and_none_may_be_needed() {
        let flags = "--a --env vulkan --b=1 word";
        assert_eq!(
            shrink(flags, &[], |it| it.contains("--env")).0,
            "--env vulkan"
        );
        assert_eq!(shrink(flags, &[], |it| it.contains("word")).0, "word");
        assert_eq!(shrink(flags, &[], |_| true), (String::new(), 1));
    }

    #[test]
    fn single_flags_are_tried_again_after_one_has_gone() {
        // The last can go only once the first has.
        let test = |it: &str| it.contains("-b") && (it.contains("-c") || !it.contains("-a"));
        assert_eq!(shrink("-a -b -c", &[], test).0, "-b");
    }
}
