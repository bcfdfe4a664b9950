//! Where instructions select and list the parts of composites.

use super::prelude::*;

/// An operand that selects a part of a type.
pub struct Selector {
    pub operand: usize,
    pub composite: Id,
    /// `None` if it is not a constant.
    pub index: Option<u32>,
}

pub fn selectors(module: &Module, inst: &Instruction) -> Vec<Selector> {
    let type_of = |operand| module.type_id_of(inst.id_at(operand));
    let pointee = || module.pointee(type_of(0)?);
    let (first, mut ty) = match inst.op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => (1, pointee()),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (2, pointee()),
        Op::CompositeExtract => (1, type_of(0)),
        Op::CompositeInsert => (2, type_of(1)),
        Op::SpecConstantOp if Op(inst.word(0)) == Op::CompositeExtract => (2, type_of(1)),
        Op::SpecConstantOp if Op(inst.word(0)) == Op::CompositeInsert => (3, type_of(2)),
        _ => return vec![],
    };
    let select = |operand: usize| {
        let index = match inst.operands[operand] {
            Operand::Literal(index) => Some(index),
            Operand::Id(id) if module.op(id) == Some(Op::ConstantNull) => Some(0),
            Operand::Id(id) => module.constant_bits(id).map(|bits| bits as u32),
        };
        let composite = ty?;
        ty = module
            .ty(composite)?
            .element()
            .or_else(|| module.part_type(composite, index?));
        Some(Selector {
            operand,
            composite,
            index,
        })
    };
    (first..inst.operands.len()).map_while(select).collect()
}

/// Whether its operands are the parts of a value of type `ty`.
pub fn lists_parts(inst: &Instruction, ty: Id) -> bool {
    inst.ty == ty
        && matches!(
            inst.op,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
        )
}

/// Whether the type's shape is fixed by an instruction that neither lists nor selects its parts.
pub fn is_rigid(analysis: &Analysis, ty: Id) -> bool {
    let is_flexible = |user: &&Instruction| {
        user.ty != ty
            || lists_parts(user, ty)
            || user.op.is_constant()
            || matches!(
                user.op,
                Op::Undef | Op::Load | Op::Phi | Op::Select | Op::CopyObject
            )
            || matches!(user.op, Op::CompositeExtract | Op::CompositeInsert)
            || (Op::Function..=Op::FunctionCall).contains(&user.op)
    };
    analysis.frozen.contains(&ty) || !analysis.users(ty).iter().all(is_flexible)
}

impl Editor<'_> {
    /// Passes the constant indices into `ty` through `renumber`, and then each instruction through
    /// `keep`, which must change the type to match.
    pub fn reshape(
        &mut self,
        ty: Id,
        renumber: impl Fn(u32) -> u32,
        mut keep: impl FnMut(&mut Instruction) -> bool,
    ) {
        let moves = |module: &Module, inst: &Instruction| -> Vec<(usize, Option<Id>, u32)> {
            let into = selectors(module, inst)
                .into_iter()
                .filter(|selector| selector.composite == ty);
            let moved = into.filter_map(|it| {
                Some((
                    it.operand,
                    it.index.filter(|&index| renumber(index) != index)?,
                ))
            });
            moved
                .map(|(at, index)| (at, module.type_id_of(inst.id_at(at)), renumber(index)))
                .collect()
        };
        let needed: Vec<_> = self
            .module
            .instructions()
            .flat_map(|inst| moves(&self.module, inst))
            .collect();
        let mut constants = rustc_hash::FxHashMap::default();
        for (int, index) in needed
            .into_iter()
            .filter_map(|(_, int, index)| Some((int?, index)))
        {
            constants
                .entry((int, index))
                .or_insert_with(|| self.integer(int, index));
        }
        let before = self.module.clone();
        self.rewrite(|inst| {
            for (at, int, index) in moves(&before, inst) {
                inst.set(
                    at,
                    int.map_or(Operand::Literal(index), |int| {
                        Operand::Id(constants[&(int, index)])
                    }),
                );
            }
            keep(inst)
        });
    }
}
