//! Imported sets of extended instructions, by rspirv's tables.

use rspirv::grammar::{ExtendedInstruction, OperandQuantifier, ext_inst_table};

use super::grammar::Signature;
use super::{Id, Instruction, Module, Op};

pub(super) const GLSL: &str = "GLSL.std.450";

impl Op {
    pub fn is_extended(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }
}

impl Module {
    /// The name of the set that `import` imports.
    pub fn set_name(&self, import: Id) -> Option<String> {
        let import = self.def(import).filter(|it| it.op == Op::ExtInstImport)?;
        Some(import.string(0))
    }

    /// Whether the imported set only describes the module: debug information, reflection and the like.
    pub fn is_non_semantic_set(&self, import: Id) -> bool {
        self.set_name(import).is_some_and(|name| {
            name.starts_with("NonSemantic.")
                || matches!(&*name, "DebugInfo" | "OpenCL.DebugInfo.100")
        })
    }

    pub fn is_non_semantic(&self, inst: &Instruction) -> bool {
        inst.op.is_extended() && self.is_non_semantic_set(inst.id_at(0))
    }

    /// Whether we can tell which of the instruction's words are ids. All operands of a `NonSemantic.`
    /// set are, whatever the set.
    pub fn is_decoded(&self, inst: &Instruction) -> bool {
        if !inst.op.is_extended() {
            return inst.op.known().is_some();
        }
        self.extended_grammar(inst.id_at(0), inst.word(1)).is_some()
            || self
                .set_name(inst.id_at(0))
                .is_some_and(|name| name.starts_with("NonSemantic."))
    }

    /// How many operands an extended instruction must have, its set and number included.
    pub fn required_operands(&self, inst: &Instruction) -> Option<usize> {
        let grammar = self
            .extended_grammar(inst.id_at(0), inst.word(1))
            .filter(|_| inst.op.is_extended())?;
        let required = grammar
            .operands
            .iter()
            .filter(|it| it.quantifier == OperandQuantifier::One);
        Some(2 + required.count())
    }

    pub(super) fn extended_grammar(
        &self,
        import: Id,
        number: u32,
    ) -> Option<&'static ExtendedInstruction<'static>> {
        let name = self.set_name(import)?;
        // These sets put their revision in their name, and each revision only adds to the last.
        let name = match name.rsplit_once('.') {
            Some((set @ "NonSemantic.ClspvReflection", _)) => set,
            Some(("NonSemantic.Shader.DebugInfo", _)) => "NonSemantic.Shader.DebugInfo.100",
            Some(("NonSemantic.VkspReflection", _)) => "NonSemantic.VkspReflection",
            _ => &name,
        };
        ext_inst_table(name)?.lookup_opcode(number)
    }

    /// The operands that an instruction with these words can have.
    pub(super) fn signature_of(&self, op: Op, words: &[u32]) -> Signature {
        let signature = Signature::of(op);
        let &[import, number, ..] = words else {
            return signature;
        };
        let has_literals = |name: String| name != GLSL && !name.starts_with("NonSemantic.");
        if !op.is_extended() || !self.set_name(Id(import)).is_some_and(has_literals) {
            return signature;
        }
        match self.extended_grammar(Id(import), number) {
            Some(grammar) => signature.with_extended_operands(grammar.operands),
            None => signature,
        }
    }
}
