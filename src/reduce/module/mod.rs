//! Making a module, or one function of it, smaller without regard for what it computes.
//!
//! A *cut* is one way to make the module smaller, and a *pass* lists the cuts of one sort. Each file
//! in `passes` reads an [`Analysis`](analysis::Analysis) of the module and returns
//! [`Cut`](cut::Cut)s. An [`Editor`](editor::Editor) makes any set of them on a copy, repairs the
//! control flow, and removes whatever only the removed code needed. [`Reduction`] decides which sets
//! are worth a test. It never asks about a candidate that is invalid or no smaller.

mod analysis;
mod candidates;
mod chain;
mod cut;
mod declare;
mod editor;
mod evidence;
mod groups;
mod halving;
mod interface;
mod join;
mod liveness;
mod locating;
mod memory;
mod parts;
mod passes;
mod repair;
mod run;
mod search;

use rustc_hash::FxHashSet;

pub(super) use candidates::largest_subset;
pub use locating::Locating;
pub use memory::Memory;
pub use run::{Refusal, Run};
pub use search::Reduction;

use crate::spirv::{Function, Id, Module};

/// What a reduction may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Module(Interface),
    /// A module that must stay well defined. It gets no `OpUndef`, and passes that read its [`Run`].
    Defined(Interface),
    /// The body of one function. It gets no new ids.
    Body {
        function: Id,
        undef: Undef,
    },
}

/// What becomes of entry points, inputs, outputs, resources and specialisation constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    Keep,
    Reduce,
}

/// Whether a cut may put `OpUndef` in the place of a value. Code that runs must not get any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undef {
    Allowed,
    Forbidden,
}

impl Scope {
    fn is_module(self) -> bool {
        matches!(self, Scope::Module(_) | Scope::Defined(_))
    }

    fn is_defined(self) -> bool {
        matches!(self, Scope::Defined(_))
    }

    fn keeps_interface(self) -> bool {
        matches!(
            self,
            Scope::Module(Interface::Keep) | Scope::Defined(Interface::Keep)
        )
    }

    fn allows_undef(self) -> bool {
        !matches!(
            self,
            Scope::Defined(_)
                | Scope::Body {
                    undef: Undef::Forbidden,
                    ..
                }
        )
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
    pub(super) use super::analysis::Analysis;
    pub(super) use super::cut::Cut;
    pub(super) use super::editor::Editor;
    pub(super) use crate::spirv::{
        Block, Decoration, Function, Id, Instruction, Module, Op, Operand, Section, Site,
        StorageClass, Tag, Type,
    };
}

#[cfg(test)]
mod tests;
