//! A diff laid out for reading: unified for Markdown, side by side for the page.

use std::ops::Range;

use serde::Serialize;

use super::blame::Change;
use super::listing::Listing;

/// Unchanged instructions on each side of a change.
const CONTEXT: usize = 3;
const MOST_UNIFIED_BYTES: usize = 30_000;
const MOST_ROWS: usize = 3000;
/// How far ahead a removed line looks for the line that replaced it.
const LOOKAHEAD: usize = 30;

pub struct Diff<'l> {
    pub old: &'l Listing,
    pub new: &'l Listing,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct SideBySide<'l> {
    old: String,
    new: String,
    hunks: Vec<Hunk<'l>>,
    is_cut: bool,
}

#[derive(Serialize)]
struct Hunk<'l> {
    place: String,
    rows: Vec<Row<'l>>,
}

/// Whether it is unchanged, its old and its new side, and the step that changed it. A template
/// reads a tuple much faster than a struct.
type Row<'l> = (bool, Option<Cell<'l>>, Option<Cell<'l>>, Option<usize>);

/// The line's number, and its text before, within and after the part that differs.
type Cell<'l> = (usize, &'l str, &'l str, &'l str);

impl<'l> Diff<'l> {
    fn hunks(&self) -> Vec<Range<usize>> {
        let mut hunks: Vec<Range<usize>> = vec![];
        for (at, _) in self
            .changes
            .iter()
            .enumerate()
            .filter(|(_, change)| !change.is_same())
        {
            let around = at.saturating_sub(CONTEXT)..self.changes.len().min(at + 1 + CONTEXT);
            match hunks.last_mut() {
                Some(last) if last.end >= around.start => last.end = around.end,
                _ => hunks.push(around),
            }
        }
        hunks
    }

    /// The instructions that each side has in a hunk. It is empty only if the module is.
    fn spans(hunk: &[Change]) -> [Range<usize>; 2] {
        let sides = hunk.iter().map(|change| match *change {
            Change::Same { old, new } => [Some(old), Some(new)],
            Change::Removed { old, .. } => [Some(old), None],
            Change::Added { new, .. } => [None, Some(new)],
        });
        [0, 1].map(|side| {
            let mut all = sides.clone().filter_map(|both| both[side]);
            all.next()
                .map_or(0..0, |first| first..all.next_back().unwrap_or(first) + 1)
        })
    }

    fn place(&self, hunk: &[Change]) -> String {
        match hunk.iter().find(|change| !change.is_same()) {
            Some(&Change::Added { new, .. }) => self.new.place(new),
            Some(&Change::Removed { old, .. }) => self.old.place(old),
            _ => String::new(),
        }
    }

    /// In the form of `diff -u`, with the line numbers of the two files.
    pub fn unified(&self) -> String {
        let mut text = format!(
            "--- {}\n+++ {}\n",
            self.old.file_name(),
            self.new.file_name()
        );
        for hunk in self.hunks().into_iter().map(|range| &self.changes[range]) {
            let lines = |listing: &Listing, span: Range<usize>| {
                let (first, end) = (
                    listing.line_number(span.start),
                    listing.line_number(span.end),
                );
                format!("{first},{}", end - first)
            };
            let [old, new] = Diff::spans(hunk);
            text += &format!(
                "@@ -{} +{} @@ {}\n",
                lines(self.old, old),
                lines(self.new, new),
                self.place(hunk)
            );
            for change in hunk {
                let (sign, listing, at) = match *change {
                    Change::Same { new, .. } => (" ", self.new, new),
                    Change::Removed { old, .. } => ("-", self.old, old),
                    Change::Added { new, .. } => ("+", self.new, new),
                };
                for line in listing.instruction(at).split('\n') {
                    if text.len() + line.len() > MOST_UNIFIED_BYTES {
                        return text + "[cut here; compare the two files for the rest]\n";
                    }
                    text.extend([sign, line, "\n"]);
                }
            }
        }
        text
    }

    pub fn side_by_side(&self) -> SideBySide<'l> {
        let (mut hunks, mut room, mut is_cut) = (vec![], MOST_ROWS, false);
        for range in self.hunks() {
            is_cut = range.len() > room;
            let hunk = &self.changes[range.start..range.end.min(range.start + room)];
            let runs = hunk.chunk_by(|a, b| a.is_same() == b.is_same());
            hunks.push(Hunk {
                place: self.place(hunk),
                rows: runs.flat_map(|run| self.rows(run)).collect(),
            });
            room -= hunk.len();
            if is_cut {
                break;
            }
        }
        SideBySide {
            old: self.old.file_name(),
            new: self.new.file_name(),
            hunks,
            is_cut,
        }
    }

    /// Puts a removed line beside the one that the same step wrote in its place.
    fn rows(&self, run: &[Change]) -> Vec<Row<'l>> {
        let (mut rows, mut removed, mut added) = (vec![], vec![], vec![]);
        for change in run {
            match *change {
                Change::Same { old, new } => {
                    let cell = |it: &'l Listing, at| {
                        Some((it.line_number(at), it.instruction(at), "", ""))
                    };
                    rows.push((true, cell(self.old, old), cell(self.new, new), None));
                }
                Change::Removed { old, by } => removed.push((old, by)),
                Change::Added { new, by } => added.push((new, by)),
            }
        }
        let first_word =
            |listing: &'l Listing, at: usize| listing.instruction(at).split_whitespace().next();
        let mut added = &added[..];
        for (old, by) in removed {
            let replaces = |&(new, its): &(usize, _)| {
                its == by && first_word(self.new, new) == first_word(self.old, old)
            };
            let mut replacement = None;
            if let Some(at) = added.iter().take(LOOKAHEAD).position(replaces) {
                rows.extend(
                    added[..at]
                        .iter()
                        .map(|&(new, by)| self.row(None, Some(new), by)),
                );
                (replacement, added) = (Some(added[at].0), &added[at + 1..]);
            }
            rows.push(self.row(Some(old), replacement, by));
        }
        rows.extend(added.iter().map(|&(new, by)| self.row(None, Some(new), by)));
        rows
    }

    fn row(&self, old: Option<usize>, new: Option<usize>, by: Option<usize>) -> Row<'l> {
        let line =
            |listing: &'l Listing, at: usize| (listing.line_number(at), listing.instruction(at));
        let (old, new) = (
            old.map(|at| line(self.old, at)),
            new.map(|at| line(self.new, at)),
        );
        let cell = |mine: Option<(usize, &'l str)>, other: Option<(usize, &str)>| {
            let (number, text) = mine?;
            let Range { start, end } =
                differing_words(text, other.map_or(text, |(_, other)| other));
            Some((number, &text[..start], &text[start..end], &text[end..]))
        };
        let is_same = old.zip(new).is_some_and(|((_, old), (_, new))| old == new);
        (is_same, cell(old, new), cell(new, old), by)
    }
}

/// What is left of `text` without the words that `other` starts and ends with too.
fn differing_words(text: &str, other: &str) -> Range<usize> {
    fn shared<'t>(pairs: impl Iterator<Item = (&'t str, &'t str)>) -> usize {
        pairs
            .take_while(|(a, b)| a == b)
            .map(|(word, _)| word.len() + 1)
            .sum()
    }
    let start = shared(text.split(' ').zip(other.split(' '))).min(text.len());
    let (rest, other_rest) = (&text[start..], other.get(start..).unwrap_or_default());
    start..text.len() - shared(rest.rsplit(' ').zip(other_rest.rsplit(' '))).min(rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::blame::changes;
    use crate::spirv::assemble::assemble;
    use crate::spirv::{Names, Naming};

    #[test]
    fn marks_only_the_words_that_differ() {
        let marked = |text: &'static str, other| &text[differing_words(text, other)];
        assert_eq!(
            marked("%5 = OpIAdd %2 %30 %4", "%5 = OpIAdd %2 %3 %4"),
            "%30"
        );
        assert_eq!(
            marked("OpStore %1 %2 Volatile", "OpStore %1 %2"),
            "Volatile"
        );
        assert_eq!(marked("OpStore %1 %2", "OpStore %1 %2 Volatile"), "");
        assert_eq!(marked("é é", "é é"), "");
    }

    #[test]
    fn unified_hunks_give_the_lines_of_the_files() {
        let listing = |name, last| {
            let undefined: String = (2..9).map(|id| format!("%{id} = OpUndef %1\n")).collect();
            let module = assemble(0, &format!("%1 = OpTypeBool\n{undefined}%9 = {last} %1"));
            Listing::new(name, &module, Names::of([&module]).into(), Naming::None)
        };
        let (old, new) = (
            &listing("old", "OpConstantTrue"),
            &listing("new", "OpConstantFalse"),
        );
        let unified = Diff {
            old,
            new,
            changes: changes(&old.keys, &new.keys),
        }
        .unified();
        let lines: Vec<&str> = unified.lines().collect();
        assert_eq!(
            lines[..3],
            [
                "--- old.spvasm",
                "+++ new.spvasm",
                "@@ -12,4 +12,4 @@ declarations"
            ]
        );
        assert_eq!(Some(&lines[3][1..]), old.shown().text().lines().nth(11));
        assert_eq!(
            lines[6..],
            [
                "-       %true = OpConstantTrue %bool",
                "+      %false = OpConstantFalse %bool"
            ]
        );
    }
}
