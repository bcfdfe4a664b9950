//! Text that `spirv-as --preserve-numeric-ids` turns back into the same instructions.
//!
//! Whatever an assembler might refuse or read otherwise is written as raw words, `!0x…`, with a
//! comment that says what they are. After one raw word it reads the rest of the instruction without
//! a grammar. An instruction that is raw from its first word teaches it nothing about its result.

mod names;
mod portable;
mod readable;

use rustc_hash::FxHashSet;

use super::extended::GLSL;
use super::grammar::Slot;
use super::print::{opening, push_raw};
use super::{Id, Instruction, Module, Op};

pub use names::Names;
pub use readable::{Naming, Readable};

/// Opcodes line up in this column, unless an id is very long.
const INDENT: usize = "%9999 = ".len();
const LONGEST_COMMENT: usize = 160;

pub struct Assembly {
    /// Comments, in whole lines.
    pub header: String,
    /// One for each instruction of the binary. A string may hold line breaks.
    pub instructions: Vec<String>,
}

impl Assembly {
    pub fn text(&self) -> String {
        self.instructions
            .iter()
            .fold(self.header.clone(), |text, inst| text + inst + "\n")
    }
}

/// An instruction that starts with its opcode's name.
struct Named {
    text: String,
    has_raw_words: bool,
    /// Whether a number stands where a reader would like a name.
    needs_comment: bool,
    /// Whether an assembler would take a raw word on the next line for one more operand.
    is_open: bool,
}

impl Module {
    pub fn assembly(&self) -> Assembly {
        let (major, minor) = self.version();
        let header = format!(
            "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {:#x}\n; Bound: {}\n; Schema: {}\n\
             ; Assemble with: spirv-as --preserve-numeric-ids --target-env spv{major}.{minor}\n",
            self.generator,
            self.written_bound(),
            self.schema
        );
        let mut all = vec![];
        self.for_each_written(|inst| all.push(inst.clone()));
        Assembly {
            header,
            instructions: self.lines(&all),
        }
    }

    fn lines(&self, all: &[Instruction]) -> Vec<String> {
        // A raw instruction makes an open one before it raw, and that may open those that use its result.
        let mut is_raw = vec![false; all.len() + 1];
        loop {
            let (mut understood, mut named, before) =
                (FxHashSet::default(), vec![], is_raw.clone());
            for (inst, &is_raw) in all.iter().zip(&is_raw) {
                let line = if is_raw {
                    None
                } else {
                    self.named(inst, &understood)
                };
                understood.extend(
                    line.as_ref()
                        .is_some_and(|it| !it.has_raw_words)
                        .then_some(inst.id),
                );
                named.push(line);
            }
            for (at, line) in named.iter().enumerate().rev() {
                is_raw[at] = line
                    .as_ref()
                    .is_none_or(|line| line.is_open && is_raw[at + 1]);
            }
            if is_raw == before {
                return all
                    .iter()
                    .zip(named)
                    .map(|(inst, named)| self.line(inst, named))
                    .collect();
            }
        }
    }

    fn line(&self, inst: &Instruction, named: Option<Named>) -> String {
        let (text, needs_comment) =
            named.map_or_else(|| (raw(inst), true), |it| (it.text, it.needs_comment));
        let result = if text.starts_with('%') {
            text.find('O').unwrap_or_default()
        } else {
            0
        };
        let line = " ".repeat(INDENT.saturating_sub(result)) + &text;
        if !needs_comment {
            return line;
        }
        let meaning = self
            .float_value(inst)
            .map_or_else(|| self.print(inst), |value| format!("{value:?}"));
        if meaning == text {
            return line;
        }
        line + " ; "
            + &meaning
                .chars()
                .take_while(|c| !c.is_control())
                .take(LONGEST_COMMENT)
                .collect::<String>()
    }

    /// `understood` holds the earlier results that the assembler has seen in full.
    fn named(&self, inst: &Instruction, understood: &FxHashSet<Id>) -> Option<Named> {
        // Older assemblers allow a float no encoding, not even as a raw word.
        let mut fits =
            portable::is_opcode(inst.op) && !(inst.op == Op::TypeFloat && inst.operands.len() > 1);
        // Only an invalid module defines an id twice.
        fits &= !inst.id.is_some()
            || !understood.contains(&inst.id) && inst.id.0 < self.written_bound();
        let (mut text, mut has_raw_words, mut needs_comment) = (opening(inst), false, false);
        let mut rest = self.for_each_operand(inst, |slot, words| {
            fits &= slot.is_some() || has_raw_words;
            let slot = slot.filter(|&slot| !has_raw_words || slot == Slot::Id);
            let slot = slot.filter(|&slot| self.is_portable(inst, slot, words[0], understood));
            let spelled = match slot {
                // Assemblers differ in which non-semantic sets they know, but all take numbers.
                Some(Slot::Extended) if self.is_non_semantic(inst) => {
                    needs_comment = true;
                    Some(words[0].to_string())
                }
                _ => slot.and_then(|slot| self.spell(inst, slot, words)),
            };
            match spelled {
                Some(spelled) => text.extend([" ", &spelled]),
                None => {
                    push_raw(&mut text, words);
                    has_raw_words = true;
                }
            }
        });
        fits &= has_raw_words || rest.is_satisfied();
        fits &= (rest.has_type, rest.has_result) == (inst.ty.is_some(), inst.id.is_some());
        fits.then(|| Named {
            text,
            has_raw_words,
            needs_comment: needs_comment || has_raw_words,
            is_open: has_raw_words || rest.next_slot().is_some(),
        })
    }

    fn is_portable(
        &self,
        inst: &Instruction,
        slot: Slot,
        word: u32,
        understood: &FxHashSet<Id>,
    ) -> bool {
        let first = inst.id_at(0);
        match slot {
            Slot::Id if inst.op == Op::ExtInst && Id(word) == first => {
                understood.contains(&first) && self.op(first) == Some(Op::ExtInstImport)
            }
            // The literals of an unknown extended instruction are taken for ids.
            Slot::Id => (1..self.written_bound()).contains(&word),
            Slot::Integer => true,
            Slot::String => inst.op != Op::ExtInstImport || portable::is_import(&inst.string(0)),
            Slot::Constant => understood.contains(&inst.ty),
            Slot::Case => {
                understood.contains(&first) && understood.contains(&self.selector_type(inst))
            }
            Slot::Extended => self.set_name(first).is_some_and(|set| match &*set {
                GLSL | "OpenCL.std" => {
                    self.required_operands(inst) == Some(inst.operands.len())
                        && portable::is_extended(&set, word)
                }
                _ => set.starts_with("NonSemantic."),
            }),
            Slot::Opcode => portable::is_constant_opcode(Op(word)),
            Slot::Enumerant(kind) => portable::is_enumerant(kind, word),
        }
    }
}

/// The result keeps its `%`, since the assembler takes the id bound from those.
fn raw(inst: &Instruction) -> String {
    let mut words = vec![];
    inst.encode(&mut words);
    let mut text = format!("!{:#x}", words[0]);
    for id in [inst.ty, inst.id].into_iter().filter(|id| id.is_some()) {
        text += &format!(" {id}");
    }
    push_raw(&mut text, &words[words.len() - inst.operands.len()..]);
    text
}

#[cfg(test)]
mod tests;
