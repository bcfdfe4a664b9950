//! Keeping subsequences valid.
//!
//! spirv-fuzz's preconditions let a few steps through that need an earlier one to be valid: an index
//! that is no longer in scope, or in SPIR-V 1.6 a dead break to the block that follows anyway. That is
//! rare, so only the end of a replay is verified. If that fails, it is replayed once more, skipping each
//! step after which the verifier objects.

use crate::spirv::{Function, Id, Module, Op};

/// Which steps a replay takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Admission {
    /// All whose precondition holds, as in spirv-fuzz.
    Applicable,
    /// Of those, the ones that leave the module valid.
    Valid,
}

/// Whether the verifier accepts all that has changed between two states of one replay.
pub fn stays_valid(before: &Module, after: &Module) -> bool {
    let is_valid = |function: &Function| {
        let old = before.function(function.id());
        old.is_some_and(|old| std::ptr::eq(old, function))
            || after.verify_edit(before, function.id()).is_ok()
                && (old.is_some() || !returns_opaque_member(after, function))
            // No step is to blame for a function that was invalid already.
            || old.is_some() && before.verify_function(function.id()).is_err()
    };
    after.functions().all(is_valid)
}

/// An outlined region returns its values in a struct, where Vulkan allows no image or sampler.
fn returns_opaque_member(module: &Module, function: &Function) -> bool {
    let is_opaque = |ty: Id| {
        let element = |&ty: &Id| Some(module.def(ty).filter(|it| it.op == Op::TypeArray)?.id_at(0));
        let innermost = std::iter::successors(Some(ty), element).last();
        matches!(
            innermost.and_then(|ty| module.op(ty)),
            Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
        )
    };
    let result = module.members(function.signature()).next();
    let result = result.filter(|&ty| module.op(ty) == Some(Op::TypeStruct));
    result.is_some_and(|ty| module.members(ty).any(is_opaque))
}
