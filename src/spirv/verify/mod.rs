//! Validation of one function or one instruction, taking the rest of the module on trust.
//!
//! It never rejects what `spirv-val` accepts in its universal environment, so an opcode or a type
//! that has no rule here passes. Ids, control flow and the types of common shader instructions are
//! checked as `spirv-val` checks them. Decorations, execution models, image operands, memory
//! semantics and the limits on 8-bit and 16-bit types are not checked.

mod blocks;
mod composites;
mod edit;
mod flow;
mod glsl;
mod memory;
mod numeric;
mod scope;
mod structure;
mod switch;
mod syntax;
mod typing;

use std::fmt;

use super::{Block, Capability, Function, Id, Instruction, Module, Op, Site};

/// The first thing found wrong: an id, and a phrase that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub subject: Id,
    pub problem: &'static str,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.subject, self.problem)
    }
}

type Verified<T = ()> = Result<T, Flaw>;

fn ensure(holds: bool, subject: Id, problem: &'static str) -> Verified {
    if holds {
        Ok(())
    } else {
        Err(Flaw { subject, problem })
    }
}

impl Module {
    /// Checks a function, including its uses of globals and its calls, but not its callers.
    pub fn verify_function(&self, id: Id) -> Result<(), Flaw> {
        let function = self.function(id).ok_or(Flaw {
            subject: id,
            problem: "is not a function",
        })?;
        self.verify_signature(function)?;
        for block in function.blocks() {
            blocks::verify_outline(self, function, block)?;
        }
        for block in function.blocks() {
            self.verify_body(function, block)?;
        }
        self.verify_flow(function)
    }

    fn verify_body(&self, function: &Function, block: &Block) -> Verified {
        let mut sites = block.sites();
        sites.try_for_each(|(site, inst)| self.verify_site(function, site, inst))
    }

    fn verify_site(&self, function: &Function, site: Site, inst: &Instruction) -> Verified {
        let name = if inst.id.is_some() {
            inst.id
        } else {
            site.block
        };
        syntax::verify(self, inst, name)?;
        if scope::verify_uses(self, function, site, inst)? {
            blocks::verify_control(self, function, site.block, inst)?;
            typing::verify(self, inst, name)?;
        }
        Ok(())
    }

    fn verify_flow(&self, function: &Function) -> Verified {
        function.cfg().verify_layout()?;
        if self.has_capability(Capability::Shader) {
            function.cfg().verify_structure(function)
        } else {
            Ok(())
        }
    }

    /// Checks the form and the types of an instruction that computes a value, wherever it is or
    /// will be. Its operands must exist; whether they are available there is not asked.
    pub fn verify_instruction(&self, inst: &Instruction) -> Result<(), Flaw> {
        syntax::verify(self, inst, inst.id)?;
        if scope::verify_sorts(self, None, inst)? {
            typing::verify(self, inst, inst.id)
        } else {
            Ok(())
        }
    }

    fn verify_signature(&self, function: &Function) -> Verified {
        let (id, signature) = (function.id(), function.signature());
        for inst in [&function.def]
            .into_iter()
            .chain(&function.params)
            .chain(function.end.first())
        {
            syntax::verify(self, inst, id)?;
        }
        ensure(self.def(signature).is_some(), signature, "does not exist")?;
        ensure(
            self.op(signature) == Some(Op::TypeFunction),
            signature,
            "is not a function type",
        )?;
        let mut types = self.members(signature);
        ensure(
            types.next() == Some(function.def.ty),
            id,
            "has another result type than its signature",
        )?;
        // spirv-val does not miss parameters at the end.
        for param in &function.params {
            ensure(
                types.next() == Some(param.ty),
                param.id,
                "does not match the function's signature",
            )?;
        }
        memory::verify_pointer_result(self, &function.def)
    }
}

#[cfg(test)]
mod tests;
