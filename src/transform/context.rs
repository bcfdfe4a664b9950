//! What transformations work on, and the lookups that their checks share.

use super::prelude::*;
use crate::facts::Facts;
use crate::spirv::Cfg;

/// A module part-way through a replay. A clone is a cheap snapshot.
#[derive(Clone)]
pub struct Context {
    pub module: Module,
    pub facts: Facts,
    pub overflow: OverflowPool,
}

/// These take ids as they come in a message, and refuse in words that name them.
impl Context {
    /// An id that nothing defines yet. For several, which must also differ, see [`FreshIds`].
    pub fn fresh(&self, id: impl Into<Id>) -> Checked<Id> {
        let id = id.into();
        require!(id.is_in_range(), id, "is outside the range of ids");
        require!(self.module.def(id).is_none(), id, "is already in use");
        Ok(id)
    }

    pub fn def(&self, id: impl Into<Id>) -> Checked<&Instruction> {
        let id = id.into();
        self.module.def(id).or_blame(id, "does not exist")
    }

    /// An instruction with a result type, and that type. A function counts as its result type.
    pub fn value(&self, id: impl Into<Id>) -> Checked<(&Instruction, Type)> {
        let def = self.def(id)?;
        Ok((
            def,
            self.module.ty(def.ty).or_blame(def.id, "is not a value")?,
        ))
    }

    /// An instruction in a block, by its result id.
    pub fn local(&self, id: impl Into<Id>) -> Checked<(Site, &Instruction)> {
        let def = self.def(id)?;
        Ok((
            self.module
                .site(def.id)
                .or_blame(def.id, "is not computed in a block")?,
            def,
        ))
    }

    pub fn ty(&self, id: impl Into<Id>) -> Checked<Type> {
        let id = self.def(id)?.id;
        self.module.ty(id).or_blame(id, "is not a type")
    }

    pub fn block(&self, id: impl Into<Id>) -> Checked<&Block> {
        let id = self.def(id)?.id;
        self.module.block(id).or_blame(id, "is not a block")
    }

    pub fn function(&self, id: impl Into<Id>) -> Checked<&Function> {
        let id = self.def(id)?.id;
        self.module.function(id).or_blame(id, "is not a function")
    }

    /// The function that a parameter, a block or a result in a block belongs to.
    pub fn function_of(&self, id: impl Into<Id>) -> Checked<&Function> {
        let id = self.def(id)?.id;
        self.module
            .function_of(id)
            .or_blame(id, "is not in a function")
    }

    /// The control flow of the function that `block` is in.
    pub fn cfg(&self, block: impl Into<Id>) -> Checked<&Cfg> {
        self.function_of(block).map(Function::cfg)
    }

    /// The instruction that a descriptor names.
    pub fn locate(
        &self,
        descriptor: &Option<proto::InstructionDescriptor>,
    ) -> Checked<(Site, &Instruction)> {
        let descriptor = descriptor.as_ref().or_refuse("it names no instruction")?;
        let base = self.def(descriptor.base_instruction_result_id)?.id;
        let block = self
            .module
            .block_of(base)
            .or_blame(base, "is not in a block")?;
        let start = self.module.site(base).map_or(0, |site| site.index);
        let wanted = Op(descriptor.target_instruction_opcode);
        let mut matches = (start..)
            .zip(&block.body[start..])
            .filter(|(_, inst)| inst.op == wanted);
        let found = matches.nth(descriptor.num_opcodes_to_ignore as usize);
        let (index, inst) = found.or_blame(base, "is not followed by the instruction named")?;
        Ok((block.site(index), inst))
    }

    /// Names an instruction from the nearest result, so that the name survives most changes to its block.
    pub fn descriptor(&self, site: Site) -> Option<proto::InstructionDescriptor> {
        let body = self.module.block(site.block)?.body.get(..=site.index)?;
        let (op, base) = (
            body[site.index].op,
            body.iter().rposition(|inst| inst.id.is_some()),
        );
        let passed = body[base.unwrap_or(0)..site.index]
            .iter()
            .filter(|inst| inst.op == op);
        Some(proto::InstructionDescriptor {
            base_instruction_result_id: base.map_or(site.block, |base| body[base].id).0,
            target_instruction_opcode: op.0,
            num_opcodes_to_ignore: passed.count() as u32,
        })
    }

    /// The instruction that a descriptor names, if one of kind `op` may go before it.
    pub fn insertion_point(
        &self,
        descriptor: &Option<proto::InstructionDescriptor>,
        op: Op,
    ) -> Checked<Site> {
        let (site, _) = self.locate(descriptor)?;
        self.accepts(site, op)?;
        Ok(site)
    }

    /// Requires that an instruction of kind `op` may go before `site`.
    pub fn accepts(&self, site: Site, op: Op) -> Checked<()> {
        let accepts = self.block(site.block)?.accepts(op, site.index);
        require!(
            accepts,
            "nothing can be inserted before an OpPhi or OpVariable, or after a merge instruction"
        );
        Ok(())
    }

    /// A value that a new instruction before `site` may use.
    pub fn available(&self, id: impl Into<Id>, site: Site) -> Checked<(&Instruction, Type)> {
        let (def, ty) = self.value(id)?;
        require!(
            self.module.is_available_before(def.id, site),
            def.id,
            "is not available there"
        );
        Ok((def, ty))
    }

    pub fn is_irrelevant(&self, value: Id) -> bool {
        self.facts.is_irrelevant(&self.module, value)
    }

    /// Whether a copy of `value` may be recorded as its synonym.
    pub fn can_have_synonym(&self, value: Id) -> bool {
        let (Some(op), Some(ty)) = (self.module.op(value), self.module.type_of(value)) else {
            return false;
        };
        let is_invalid_pointer = ty.is_pointer() && matches!(op, Op::ConstantNull | Op::Undef);
        op != Op::SampledImage
            && ty != Type::Void
            && !is_invalid_pointer
            && !self.is_irrelevant(value)
            && !self.module.is_decorated(value)
    }
}

/// Facts are checked against the module, so add them after the edit that they describe.
impl Context {
    /// Does nothing if either is irrelevant.
    pub fn add_synonym(&mut self, first: impl Into<Datum>, second: impl Into<Datum>) {
        self.facts.add_synonym(&self.module, first, second);
    }

    pub fn add_dead_block(&mut self, block: Id) {
        self.facts.add_dead_block(&self.module, block);
    }

    pub fn add_livesafe(&mut self, function: Id) {
        self.facts.add_livesafe(&self.module, function);
    }

    pub fn add_irrelevant(&mut self, value: Id) {
        self.facts.add_irrelevant(&self.module, value);
    }

    pub fn add_irrelevant_pointee(&mut self, pointer: Id) {
        self.facts.add_irrelevant_pointee(&self.module, pointer);
    }
}
