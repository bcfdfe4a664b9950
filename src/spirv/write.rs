//! From a module to bytes.

use rustc_hash::FxHashSet;

use super::{Instruction, Module, Op, Reading};

impl Instruction {
    /// Appends the instruction's words, without its line instructions.
    pub fn encode(&self, words: &mut Vec<u32>) {
        let start = words.len();
        words.push(self.op.0);
        words.extend(
            [self.ty, self.id]
                .into_iter()
                .filter(|id| id.is_some())
                .map(|id| id.0),
        );
        words.extend(self.words());
        words[start] |= ((words.len() - start) as u32) << 16;
    }
}

impl Module {
    /// Little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_words()
            .into_iter()
            .map(u32::to_le_bytes)
            .collect::<Vec<_>>()
            .into_flattened()
    }

    pub fn to_words(&self) -> Vec<u32> {
        let mut words = vec![
            spirv::MAGIC_NUMBER,
            self.version,
            self.generator,
            self.written_bound(),
            self.schema,
        ];
        self.for_each_written(|inst| inst.encode(&mut words));
        words
    }

    /// How many instructions the binary has.
    pub fn instruction_count(&self) -> usize {
        let mut count = 0;
        self.for_each_written(|_| count += 1);
        count
    }

    /// Visits the instructions of the binary.
    pub fn for_each_written(&self, mut visit: impl FnMut(&Instruction)) {
        if self.reading == Reading::SpirvFuzz {
            return self.for_each_as_spirv_fuzz_writes(visit);
        }
        self.instructions().for_each(|inst| {
            inst.attached().iter().for_each(&mut visit);
            visit(inst);
        });
        self.last_lines.iter().for_each(visit);
    }

    /// Repeated decorations and lines are left out, and an `OpNoLine` ends a line before the first
    /// instruction that does not carry it.
    fn for_each_as_spirv_fuzz_writes(&self, mut visit: impl FnMut(&Instruction)) {
        let mut attached_results = FxHashSet::default();
        let no_line = Instruction::effect(Op::NoLine, []);
        let mut decorations = FxHashSet::default();
        let mut line: Option<&Instruction> = None;
        let mut after_merge = false;
        self.instructions().for_each(|inst| {
            match &inst.lines {
                // Nothing may come between a merge instruction and its branch.
                Some(_) if after_merge => {}
                Some(lines) => {
                    for next in lines.iter() {
                        if next.id.is_some() {
                            // A transformation may have copied it along with its block.
                            if attached_results.insert(next.id) {
                                visit(next);
                            }
                            continue;
                        }
                        if line != Some(next) {
                            visit(next);
                        }
                        line = (next.op == Op::Line).then_some(next);
                    }
                }
                None if line.take().is_some() => visit(&no_line),
                None => {}
            }
            let is_decoration =
                !inst.id.is_some() && inst.op.known().is_some_and(spirv::Op::is_annotation);
            if !is_decoration || decorations.insert((inst.op, &inst.operands[..])) {
                visit(inst);
            }
            after_merge = inst.op.is_merge();
            if line.is_some() && (after_merge || inst.op.is_terminator()) {
                line = None;
            }
        });
        self.last_lines
            .iter()
            .filter(|&last| line != Some(last))
            .for_each(visit);
    }
}
