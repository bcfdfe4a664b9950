//! Reading and finding constants.

use super::{Id, Instruction, Module, Op, Type};

impl Module {
    /// The bits of an `OpConstant` of up to 64 bits, as stored.
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let constant = self.def(id).filter(|inst| inst.op == Op::Constant)?;
        Some(u64::from(constant.word(1)) << 32 | u64::from(constant.word(0)))
    }

    /// The declarations with this opcode, type and operand words, in module order.
    pub fn constants(&self, op: Op, ty: Id, words: &[u32]) -> impl Iterator<Item = Id> {
        let matches = move |inst: &&Instruction| {
            inst.ty == ty && inst.op == op && inst.words().eq(words.iter().copied())
        };
        self.globals().iter().filter(matches).map(|inst| inst.id)
    }

    /// The first `OpConstant` of this type and value, whatever the facts say of it.
    pub fn first_constant(&self, ty: Id, words: &[u32]) -> Option<Id> {
        self.constants(Op::Constant, ty, words).next()
    }

    /// Whether values of the type can be written as constants: it is built from scalars alone, and
    /// holds no interface block.
    pub fn can_be_constant(&self, ty: Id) -> bool {
        self.nested_types(ty)
            .into_iter()
            .all(|part| match self.ty(part) {
                Some(Type::Struct) => !self.is_interface_block(part),
                other => other.is_some_and(|it| it.is_scalar() || it.is_composite()),
            })
    }
}
