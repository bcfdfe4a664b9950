//! Which transformation made each change.

use rustc_hash::FxHashMap;
use similar::DiffTag;

use super::listing::{Key, compare, keys};
use crate::replay::Variant;

/// An instruction's part in a diff. Instructions count from zero in their modules, and a
/// transformation goes by its position in the recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same { old: usize, new: usize },
    Removed { old: usize, by: Option<usize> },
    Added { new: usize, by: Option<usize> },
}

impl Change {
    pub fn is_same(&self) -> bool {
        matches!(self, Change::Same { .. })
    }
}

/// The changes between two modules, with nobody to blame.
pub fn changes(old: &[Key], new: &[Key]) -> Vec<Change> {
    let mut changes = vec![];
    for (tag, old, new) in compare(old, new).iter().map(|op| op.as_tag_tuple()) {
        if tag == DiffTag::Equal {
            changes.extend(old.zip(new).map(|(old, new)| Change::Same { old, new }));
        } else {
            changes.extend(old.map(|old| Change::Removed { old, by: None }));
            changes.extend(new.map(|new| Change::Added { new, by: None }));
        }
    }
    changes
}

#[derive(Clone, Copy)]
enum Source {
    Original(usize),
    Step(usize),
}

/// What a replay, step by step, shows of a variant.
pub struct Blame {
    /// For each instruction of the variant.
    sources: Vec<Source>,
    /// For each instruction of the original, the step that removed it.
    fates: Vec<Option<usize>>,
    /// The last step that removed an instruction, wherever that came from.
    removers: FxHashMap<Key, usize>,
}

impl Blame {
    pub fn trace(variant: &Variant) -> Blame {
        let mut cx = variant.context_after(0);
        let mut before = keys(&cx.module);
        let sources = (0..before.len()).map(Source::Original).collect();
        let mut blame = Blame {
            sources,
            fates: vec![None; before.len()],
            removers: FxHashMap::default(),
        };
        for (position, step) in variant.placed() {
            // A variant's steps all apply.
            let _ = step.kind().map(|kind| kind.apply(&mut cx));
            let after = keys(&cx.module);
            blame.follow(position, &before, &after);
            before = after;
        }
        blame
    }

    fn follow(&mut self, step: usize, before: &[Key], after: &[Key]) {
        let mut sources = vec![Source::Step(step); after.len()];
        for (tag, old, new) in compare(before, after).iter().map(|op| op.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                sources[new].copy_from_slice(&self.sources[old]);
                continue;
            }
            for at in old {
                self.removers.insert(before[at], step);
                if let Source::Original(original) = self.sources[at] {
                    self.fates[original] = Some(step);
                }
            }
        }
        self.sources = sources;
    }

    /// The diff from the original. It is the sum of the steps' own, so each change has its step.
    pub fn since_original(&self) -> Vec<Change> {
        let (mut changes, mut next) = (vec![], 0);
        let mut remove_gone = |changes: &mut Vec<Change>| {
            while let Some(&by @ Some(_)) = self.fates.get(next) {
                changes.push(Change::Removed { old: next, by });
                next += 1;
            }
            next += 1;
        };
        remove_gone(&mut changes);
        for (new, &source) in self.sources.iter().enumerate() {
            match source {
                Source::Step(step) => changes.push(Change::Added {
                    new,
                    by: Some(step),
                }),
                Source::Original(old) => {
                    changes.push(Change::Same { old, new });
                    remove_gone(&mut changes);
                }
            }
        }
        changes
    }

    /// Ties up the diff from a neighbour whose first missing step is `missing`. Up to there the two
    /// are one, so what no later step explains is that step's doing.
    pub fn tie(&self, changes: &mut [Change], neighbour: &[Key], missing: usize) {
        for change in changes {
            let (by, step) = match change {
                Change::Same { .. } => continue,
                Change::Removed { old, by } => (by, self.removers.get(&neighbour[*old]).copied()),
                Change::Added { new, by } => match self.sources[*new] {
                    Source::Step(step) => (by, Some(step)),
                    Source::Original(_) => (by, None),
                },
            };
            *by = step.max(Some(missing));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::{
        FactSequence, TransformationAddTypeBoolean, TransformationSetFunctionControl,
    };
    use crate::recording::{Recording, Step};
    use crate::spirv::assemble::assemble;

    /// Changes instruction 2 twice, with a new type before it in between.
    fn variant() -> Variant {
        let original = assemble(
            0,
            "%1 = OpTypeVoid
             %2 = OpTypeFunction %1
             %3 = OpFunction %1 None %2
             %4 = OpLabel
             OpReturn
             OpFunctionEnd",
        );
        let control = |function_control| {
            Step::new(TransformationSetFunctionControl {
                function_id: 3,
                function_control,
            })
        };
        let steps = vec![
            control(1),
            Step::new(TransformationAddTypeBoolean { fresh_id: 9 }),
            control(2),
        ];
        Variant::replay(
            &Recording::new(&original, FactSequence::default(), steps),
            3,
        )
        .0
    }

    fn changed(changes: Vec<Change>) -> Vec<Change> {
        changes
            .into_iter()
            .filter(|change| !change.is_same())
            .collect()
    }

    #[test]
    fn a_line_belongs_to_the_step_that_last_wrote_it() {
        let changes = Blame::trace(&variant()).since_original();
        assert_eq!(changes.last(), Some(&Change::Same { old: 5, new: 6 }));
        assert_eq!(
            changed(changes),
            [
                Change::Removed {
                    old: 2,
                    by: Some(0)
                },
                Change::Added {
                    new: 2,
                    by: Some(1)
                },
                Change::Added {
                    new: 3,
                    by: Some(2)
                }
            ]
        );
    }

    #[test]
    fn the_diff_from_a_neighbour_blames_only_what_it_lacks() {
        let variant = variant();
        let neighbour = keys(&variant.context_after(2).module);
        let mut changes = changes(&neighbour, &keys(variant.module()));
        Blame::trace(&variant).tie(&mut changes, &neighbour, 2);
        assert_eq!(
            changed(changes),
            [
                Change::Removed {
                    old: 3,
                    by: Some(2)
                },
                Change::Added {
                    new: 3,
                    by: Some(2)
                }
            ]
        );
    }
}
