//! Making a module, or one function of it, smaller without regard for what it computes.
//!
//! Each file in `passes` looks at a [`Survey`](survey::Survey) of the module and offers
//! [`Cut`](cut::Cut)s. Any set of cuts can be made on a [`Draft`](draft::Draft), which then mends the
//! control flow and sweeps away whatever only the removed code kept alive. [`Reduction`] decides which
//! sets are worth a test, and never asks about one that is invalid or no smaller.

mod attempt;
mod cut;
mod draft;
mod interface;
mod liveness;
mod memory;
mod mend;
mod parts;
mod passes;
mod search;
mod survey;

use rustc_hash::FxHashSet;

pub use memory::Memory;
pub use search::Reduction;

use crate::spirv::{Function, Id, Module};

/// What a reduction may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module {
        keep_interface: bool,
    },
    /// The body of one function. It gets no new ids, and if it can run, no undefined values.
    Body {
        function: Id,
        can_run: bool,
    },
}

impl Scope {
    fn is_module(self) -> bool {
        matches!(self, Scope::Module { .. })
    }

    fn keeps_interface(self) -> bool {
        self == Scope::Module {
            keep_interface: true,
        }
    }

    fn allows_undef(self) -> bool {
        !matches!(self, Scope::Body { can_run: true, .. })
    }

    fn covers(self, id: Id) -> bool {
        !matches!(self, Scope::Body { function, .. } if function != id)
    }

    fn functions(self, module: &Module) -> impl Iterator<Item = &Function> {
        module
            .functions()
            .filter(move |function| self.covers(function.id()))
    }
}

/// The results, blocks and functions of `variant` that are new or differ from those of `original`.
pub fn touched(original: &Module, variant: &Module) -> FxHashSet<Id> {
    let results = variant
        .instructions()
        .filter(|&inst| inst.id.is_some() && original.def(inst.id) != Some(inst));
    let mut touched: FxHashSet<Id> = results.map(|inst| inst.id).collect();
    for function in variant.functions() {
        for block in function
            .blocks()
            .filter(|&block| original.block(block.id()) != Some(block))
        {
            touched.extend([block.id(), function.id()]);
        }
    }
    touched
}

/// What the file of a pass needs.
mod prelude {
    pub(super) use super::cut::Cut;
    pub(super) use super::draft::Draft;
    pub(super) use super::survey::Survey;
    pub(super) use crate::spirv::{
        Block, Decoration, Function, Id, Instruction, Module, Op, Operand, Section, Site,
        StorageClass, Type,
    };
}

#[cfg(test)]
mod tests;
