//! Assembly for a reader: with friendly names, and with nested control flow indented.
//!
//! `spirv-as --preserve-numeric-ids` gives each name, where it first meets it, the lowest number that
//! is still free. So a name stands for its id's own number only if those before it are lower, and no
//! lower number goes unused. Text that must assemble to the same words has names for such ids alone.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assembly, Names};
use crate::spirv::{Function, Id, Module, Op};

/// Results end in this column, as they do in spirv-dis.
const RESULT_WIDTH: usize = 12;
const LEVEL: &str = "  ";
/// Deeper nesting would leave no room for the instruction.
const MOST_LEVELS: usize = 16;

/// Which ids go by their names. Where an assembler could not tell both from the text, a comment on
/// the definition gives the number or the name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// All that have one. An assembler may number them anew.
    All,
    /// The same, for text in which numbers do not matter. No comment gives them.
    Anew,
    /// Those that an assembler gives their own numbers.
    Exact,
    None,
}

pub struct Readable {
    numeric: Assembly,
    /// For each instruction.
    levels: Vec<usize>,
}

impl Readable {
    pub fn new(module: &Module) -> Readable {
        let blocks: FxHashMap<Id, usize> = module.functions().flat_map(nesting).collect();
        let (mut levels, mut level) = (vec![], 0);
        module.for_each_written(|inst| {
            match inst.op {
                Op::Label => level = blocks.get(&inst.id).map_or(0, |it| it + 1),
                Op::FunctionEnd => level = 0,
                _ => {}
            }
            let is_label = usize::from(inst.op == Op::Label);
            levels.push(level.saturating_sub(is_label).min(MOST_LEVELS));
        });
        Readable {
            numeric: module.assembly(),
            levels,
        }
    }

    pub fn assembly(&self, names: &Names, naming: Naming) -> Assembly {
        let exact = match naming {
            Naming::None | Naming::Anew => FxHashSet::default(),
            Naming::All | Naming::Exact => self.exactly_named(names),
        };
        let shown = |id: Id| {
            names
                .get(id)
                .filter(|_| matches!(naming, Naming::All | Naming::Anew) || exact.contains(&id))
        };
        let lines = self.numeric.instructions.iter().zip(&self.levels);
        let line = |(line, &level): (&String, &usize)| {
            let (result, rest) = split_result(line.trim_start());
            let mut text = String::with_capacity(line.len() + 2 * RESULT_WIDTH);
            let _ = match result {
                Some(id) => {
                    let name = shown(id).map_or_else(|| id.to_string(), |it| format!("%{it}"));
                    write!(text, "{name:>RESULT_WIDTH$} = ")
                }
                None => write!(text, "{:RESULT_WIDTH$}   ", ""),
            };
            text.extend(std::iter::repeat_n(LEVEL, level));
            let mut copied = 0;
            for (range, name) in
                ids(rest, Comments::Read).filter_map(|(range, id)| Some((range, shown(id)?)))
            {
                text.extend([&rest[copied..range.start], name]);
                copied = range.end;
            }
            text.push_str(&rest[copied..]);
            if let Some(id) = result.filter(|id| !exact.contains(id))
                && let Some(name) = names.get(id)
            {
                let _ = match naming {
                    Naming::All => write!(text, " ; {id}"),
                    Naming::Anew => Ok(()),
                    Naming::Exact | Naming::None => write!(text, " ; %{name}"),
                };
            }
            text
        };
        Assembly {
            header: self.numeric.header.clone(),
            instructions: lines.map(line).collect(),
        }
    }

    /// Of the ids that are defined before any use, those whose names keep their numbers.
    fn exactly_named(&self, names: &Names) -> FxHashSet<Id> {
        let (mut mentioned, mut defined) = (FxHashSet::default(), vec![]);
        for line in &self.numeric.instructions {
            let (result, rest) = split_result(line.trim_start());
            mentioned.extend(ids(rest, Comments::Skipped).map(|(_, id)| id));
            defined.extend(result.filter(|&id| mentioned.insert(id) && names.get(id).is_some()));
        }
        let first_unused = (1..).find(|&number| !mentioned.contains(&Id(number)));
        let mut last = 0;
        defined.retain(|id| {
            let fits = id.0 > last && Some(id.0) < first_unused;
            last = if fits { id.0 } else { last };
            fits
        });
        defined.into_iter().collect()
    }
}

/// How many constructs each block lies in. One pass will do, since a block follows its dominators.
fn nesting(function: &Function) -> FxHashMap<Id, usize> {
    let mut depths = FxHashMap::default();
    for block in function.blocks() {
        let depth = *depths.entry(block.id()).or_insert(0);
        let inside = depth + usize::from(block.merge().is_some());
        if let Some(merge) = block.merge_block() {
            depths.entry(merge).or_insert(depth);
        }
        for next in block
            .continue_target()
            .into_iter()
            .chain(block.successors())
        {
            depths.entry(next).or_insert(inside);
        }
    }
    depths
}

fn split_result(line: &str) -> (Option<Id>, &str) {
    let parts = line.strip_prefix('%').and_then(|it| it.split_once(" = "));
    let split = parts.and_then(|(number, rest)| Some((Some(Id(number.parse().ok()?)), rest)));
    split.unwrap_or((None, line))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Comments {
    Read,
    Skipped,
}

/// The ids outside strings, each with the place of its digits.
fn ids(line: &str, comments: Comments) -> impl Iterator<Item = (Range<usize>, Id)> {
    let (mut bytes, mut is_quoted) = (line.bytes().enumerate(), false);
    std::iter::from_fn(move || {
        loop {
            match bytes.next()? {
                (_, b'\\') => drop(bytes.next()),
                (_, b'"') => is_quoted = !is_quoted,
                (_, b';') if !is_quoted && comments == Comments::Skipped => return None,
                (at, b'%') if !is_quoted => {
                    let digits = line[at + 1..].bytes().take_while(u8::is_ascii_digit);
                    let range = at + 1..at + 1 + digits.count();
                    return Some((range.clone(), Id(line[range].parse().ok()?)));
                }
                _ => {}
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::assemble::assemble;

    fn lines(text: &str, naming: Naming) -> Vec<String> {
        let module = assemble(0, text);
        let assembly = Readable::new(&module).assembly(&Names::of([&module]), naming);
        assembly.instructions
    }

    fn trimmed(text: &str, naming: Naming) -> Vec<String> {
        Vec::from_iter(lines(text, naming).iter().map(|it| it.trim().to_owned()))
    }

    #[test]
    fn a_name_is_exact_only_where_an_assembler_would_give_it_its_number() {
        let text = r#"OpName %3 "a \"%1\" b"
                      %1 = OpTypeFloat 32
                      %2 = OpTypeVector %1 4
                      %3 = OpUndef %2
                      %5 = OpConstant %1 -0.5"#;
        assert_eq!(
            trimmed(text, Naming::Exact),
            [
                r#"OpName %3 "a \"%1\" b""#,
                "%float = OpTypeFloat 32",
                "%v4float = OpTypeVector %float 4",
                "%3 = OpUndef %v4float ; %a___1__b",
                "%5 = OpConstant %float -0.5 ; %float_n0_5"
            ]
        );
        assert_eq!(
            trimmed(text, Naming::All)[4],
            "%float_n0_5 = OpConstant %float -0.5 ; %5"
        );
        assert_eq!(
            trimmed(text, Naming::None)[2],
            "%2 = OpTypeVector %1 4 ; %v4float"
        );
    }

    #[test]
    fn names_are_unique_and_never_numbers() {
        let text = r#"OpName %2 "int_1"
                      OpName %5 "3"
                      %1 = OpTypeInt 32 1
                      %2 = OpUndef %1
                      %3 = OpConstant %1 1
                      %4 = OpConstant %1 1
                      %5 = OpUndef %1"#;
        let names = Names::of([&assemble(0, text)]);
        assert_eq!(
            [2, 3, 4, 5].map(|id| names.get(Id(id)).unwrap()),
            ["int_1", "int_1_0", "int_1_1", "_3"]
        );
    }

    #[test]
    fn constructs_are_indented_and_a_break_does_not_drag_the_merge_block_in() {
        let text = "%1 = OpTypeVoid
                    %2 = OpTypeFunction %1
                    %3 = OpFunction %1 None %2
                    %4 = OpLabel
                    OpLoopMerge %9 %8 None
                    OpBranch %5
                    %5 = OpLabel
                    OpSelectionMerge %7 None
                    OpBranchConditional %1 %6 %7
                    %6 = OpLabel
                    OpBranch %9
                    %7 = OpLabel
                    OpBranch %8
                    %8 = OpLabel
                    OpBranch %4
                    %9 = OpLabel
                    OpReturn
                    OpFunctionEnd";
        let level = |line: &String| (line.find("Op").unwrap() - RESULT_WIDTH - 3) / LEVEL.len();
        assert_eq!(
            Vec::from_iter(lines(text, Naming::All).iter().map(level)),
            [0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 1, 2, 1, 2, 0, 1, 0]
        );
    }
}
