//! Single uses of an id, and when another id may take its place.

use super::prelude::*;

/// One operand of one instruction.
#[derive(Clone, Copy)]
pub struct Use {
    pub id: Id,
    pub site: Site,
    pub operand: usize,
}

impl Use {
    pub fn replace_by(self, new: Id, module: &mut Module) {
        module.edit(self.site, |inst| inst.set_id(self.operand, new));
    }
}

impl Context {
    /// The use that a descriptor names.
    pub fn locate_use(&self, descriptor: &Option<proto::IdUseDescriptor>) -> Checked<Use> {
        let descriptor = descriptor.as_ref().or_refuse("it names no use")?;
        let (site, inst) = self.locate(&descriptor.enclosing_instruction)?;
        let (id, operand) = (
            Id(descriptor.id_of_interest),
            descriptor.in_operand_index as usize,
        );
        require!(
            id.is_some() && inst.id_at(operand) == id,
            id,
            "is not used there"
        );
        Ok(Use { id, site, operand })
    }

    /// Requires that `new` is in scope at the use, and that SPIR-V allows any value there.
    pub fn may_replace(&self, used: Use, new: Id) -> Checked<()> {
        let (module, Use { id, site, operand }) = (&self.module, used);
        let user = &module[site];
        if user.op.is_access_chain() && operand > 0 {
            require!(
                !self.is_irrelevant(id),
                id,
                "is an irrelevant index, and another could be out of bounds"
            );
            let indexed =
                indexed_type(module, user, operand).or_refuse("the access chain is malformed")?;
            require!(
                indexed != Type::Struct,
                id,
                "selects a struct member, so it must stay a constant"
            );
        }
        if user.op == Op::FunctionCall && operand > 0 {
            let is_pointer = module.type_of(id).is_some_and(Type::is_pointer);
            require!(
                !is_pointer,
                id,
                "is a pointer argument, so it must stay a variable or a parameter"
            );
        }
        let must_be_constant = match user.op {
            Op::ImageTexelPointer => operand == 2,
            Op::AtomicCompareExchangeWeak => false,
            op => is_scope_or_semantics(op, operand) && module.has_capability(Capability::Shader),
        };
        require!(!must_be_constant, id, "must stay a constant there");
        require!(
            module.is_available_at_use(new, site, operand),
            new,
            "is not available there"
        );
        Ok(())
    }

    /// Whether values of the two types are equally good as operand `operand` of an `op`.
    pub fn types_interchange(&self, op: Op, operand: usize, first: Id, second: Id) -> bool {
        first == second || ignores_sign(op, operand) && self.module.equal_up_to_sign(first, second)
    }
}

/// The type that operand `operand` of an access chain indexes into.
fn indexed_type(module: &Module, chain: &Instruction, operand: usize) -> Option<Type> {
    let base = module.pointee(module.type_id_of(chain.id_at(0))?)?;
    let step = |ty, index| match module.ty(ty)?.element() {
        Some(element) => Some(element),
        None => module.part_type(ty, module.constant_bits(chain.id_at(index))? as u32),
    };
    module.ty((1..operand).try_fold(base, step)?)
}

fn is_scope_or_semantics(op: Op, operand: usize) -> bool {
    match op {
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (1..=3).contains(&operand),
        _ => (Op::AtomicLoad..=Op::AtomicXor).contains(&op) && (1..=2).contains(&operand),
    }
}

fn ignores_sign(op: Op, operand: usize) -> bool {
    match op {
        Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
            true
        }
        Op::AccessChain => operand > 0,
        Op::AtomicFAddEXT | Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => {
            (1..=2).contains(&operand)
        }
        _ => {
            (Op::IEqual..=Op::SLessThanEqual).contains(&op)
                || (Op::ShiftRightLogical..=Op::BitwiseAnd).contains(&op)
                || is_scope_or_semantics(op, operand)
        }
    }
}
