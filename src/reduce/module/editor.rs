//! Making cuts on a copy of the module.
//!
//! Cuts know instructions by their sites in the analysed module, so a removed instruction leaves a
//! tombstone until all cuts are made. Then each function whose edges changed is repaired. Last, dead
//! code goes, but only what the cuts killed: code that was unused before may hold the bug.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Scope;
use super::liveness::{Liveness, describes_target};
use super::prelude::*;
use crate::spirv::Capability;

/// Holds the place of a removed instruction until all cuts are made, so that sites stay put.
const TOMBSTONE: Op = Op(u32::MAX);

pub struct Editor<'s> {
    pub module: Module,
    /// The module before any cut.
    pub analysis: &'s Analysis<'s>,
    /// What stays although nothing uses it or leads to it.
    pub kept: FxHashSet<Id>,
    /// The functions that need repair, since their edges have changed.
    pub rewired: Vec<Id>,
    dropped: FxHashSet<(Op, SmallVec<[Operand; 4]>)>,
}

impl<'s> Editor<'s> {
    pub fn new<'c>(
        analysis: &'s Analysis<'s>,
        cuts: impl IntoIterator<Item = &'c Cut>,
    ) -> Editor<'s> {
        let (module, kept) = (analysis.module.clone(), analysis.unused.clone());
        let mut editor = Editor {
            module,
            analysis,
            kept,
            rewired: vec![],
            dropped: FxHashSet::default(),
        };
        cuts.into_iter().for_each(|cut| (cut.make)(&mut editor));
        editor.retain_in_blocks(|inst| inst.op != TOMBSTONE);
        std::mem::take(&mut editor.rewired)
            .into_iter()
            .for_each(|function| editor.repair(function));
        for section in Section::ALL
            .into_iter()
            .filter(|_| !editor.dropped.is_empty())
        {
            let is_dropped =
                |inst: &Instruction| editor.dropped.contains(&(inst.op, inst.operands.clone()));
            editor
                .module
                .edit_section(section, |all| all.retain(|inst| !is_dropped(inst)));
        }
        editor
    }

    fn retain_in_blocks(&mut self, keep: impl Fn(&Instruction) -> bool) {
        retain_in_blocks(&mut self.module, self.analysis.scope, keep);
    }

    /// The results in blocks that only the removed code needed, last first.
    pub fn dead_results(&self) -> Vec<Id> {
        let live = Liveness::of(&self.module, self.analysis.scope, &self.kept).live;
        let results = self
            .analysis
            .scope
            .functions(&self.module)
            .flat_map(Function::sites)
            .map(|(_, inst)| inst.id);
        let mut dead_results: Vec<Id> = results
            .filter(|id| id.is_some() && !live.contains(id))
            .collect();
        dead_results.reverse();
        dead_results
    }

    /// The module without what nothing needs any more, apart from `also_kept` and what that needs.
    pub fn without_dead_code(&self, also_kept: impl IntoIterator<Item = Id>) -> Module {
        let (scope, kept) = (
            self.analysis.scope,
            self.kept.iter().copied().chain(also_kept).collect(),
        );
        let live = Liveness::of(&self.module, scope, &kept).live;
        let is_live = |id: Id| !id.is_some() || live.contains(&id);
        let mut cleaned = self.module.clone();
        if !scope.is_module() {
            retain_in_blocks(&mut cleaned, scope, |inst| is_live(inst.id));
            return cleaned;
        }
        let annotations = self.module.section(Section::Annotations).iter();
        let grouped = annotations
            .filter(|inst| !describes_target(inst))
            .flat_map(|inst| inst.ids().skip(1));
        grouped
            .filter(|&id| !is_live(id))
            .for_each(|id| cleaned.undecorate(id));
        let mut cleaned = cleaned.rewrite(|inst| {
            if inst.op == Op::EntryPoint {
                inst.operands
                    .retain(|operand| operand.id().is_none_or(is_live));
            }
            is_live(if describes_target(inst) {
                inst.id_at(0)
            } else {
                inst.id
            })
        });
        // An id keeps its meaning throughout a reduction.
        cleaned.reserve(Id(self.module.bound().saturating_sub(1)));
        cleaned
    }

    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.module.bound());
        self.module.reserve(id);
        id
    }

    pub fn remove(&mut self, site: Site) {
        self.module
            .edit(site, |inst| *inst = Instruction::effect(TOMBSTONE, []));
    }

    pub fn drop_statement(&mut self, inst: &Instruction) {
        self.dropped.insert((inst.op, inst.operands.clone()));
    }

    /// Makes the code use `new` wherever it used `old`.
    pub fn replace(&mut self, old: Id, new: Id) {
        let owner = self.module.function_of(old).map(Function::id);
        let functions = self.analysis.functions().map(Function::id);
        for function in functions.filter(|&function| owner.is_none_or(|owner| owner == function)) {
            self.module
                .rename_uses(function, |_, id| if id == old { new } else { id });
        }
    }

    /// Replaces a block's merge instruction and terminator.
    pub fn set_ending(&mut self, block: Id, ending: impl IntoIterator<Item = Instruction>) {
        let Some(start) = self.module.block(block).map(|block| block.ending().index) else {
            return;
        };
        self.module
            .edit_block(block, |body| drop(body.splice(start.., ending)));
        self.rewire(block);
    }

    /// Has the function around `block` repaired once all cuts are made.
    pub fn rewire(&mut self, block: Id) {
        let function = self.module.function_of(block).map(Function::id);
        self.rewired
            .extend(function.filter(|function| !self.rewired.contains(function)));
    }

    /// Any value of type `ty` that the instruction at `site` may use, and that costs little.
    pub fn placeholder(&mut self, ty: Id, site: Site) -> Option<Id> {
        if self.module.ty(ty)?.is_pointer() {
            return self.variable(ty, site.block);
        }
        self.undef(ty).or_else(|| self.constant(ty)).or_else(|| {
            let function = self.module.function_of(site.block)?;
            let mut values = function
                .instructions()
                .skip(1)
                .filter(|inst| inst.ty == ty)
                .map(|inst| inst.id);
            values.find(|&id| self.module.is_available_before(id, site))
        })
    }

    pub fn undef(&mut self, ty: Id) -> Option<Id> {
        self.analysis
            .scope
            .allows_undef()
            .then(|| self.find_or_declare(Op::Undef, ty, |op| op == Op::Undef))?
    }

    pub fn constant(&mut self, ty: Id) -> Option<Id> {
        let is_plain = |op| (Op::ConstantTrue..=Op::ConstantNull).contains(&op);
        self.module
            .can_be_constant(ty)
            .then(|| self.find_or_declare(Op::ConstantNull, ty, is_plain))?
    }

    fn find_or_declare(&mut self, op: Op, ty: Id, will_do: impl Fn(Op) -> bool) -> Option<Id> {
        let found = self
            .module
            .globals()
            .iter()
            .find(|inst| inst.ty == ty && will_do(inst.op))
            .map(|inst| inst.id);
        found.or_else(|| {
            let can_declare = self.analysis.scope.is_module() && !is_storage_only(&self.module, ty);
            let id = can_declare.then(|| self.fresh_id())?;
            self.module.add_global(Instruction::value(op, ty, id, []));
            Some(id)
        })
    }

    /// `None` in a lone body, which cannot add to the module.
    pub fn declare_type(&mut self, op: Op, parts: &[Id]) -> Option<Id> {
        let id = self.analysis.scope.is_module().then(|| self.fresh_id())?;
        self.module
            .add_global(Instruction::declaration(op, id, parts.iter().copied()));
        Some(id)
    }

    pub fn redefine_global(&mut self, new: &Instruction) {
        self.module.edit_section(Section::Globals, |all| {
            all.iter_mut()
                .filter(|inst| inst.id == new.id)
                .for_each(|inst| *inst = new.clone());
        });
    }

    /// An integer constant, declared straight after its type so that any other global may use it.
    pub fn integer(&mut self, ty: Id, value: u32) -> Id {
        let words = &[value, 0][..self.module.words_in_number(ty).min(2)];
        let id = self
            .module
            .first_constant(ty, words)
            .unwrap_or_else(|| self.fresh_id());
        let constant =
            Instruction::value(Op::Constant, ty, id, []).with_literals(words.iter().copied());
        self.module.edit_section(Section::Globals, |all| {
            all.retain(|inst| inst.id != id);
            all.insert(
                all.iter()
                    .position(|inst| inst.id == ty)
                    .map_or(0, |at| at + 1),
                constant,
            );
        });
        id
    }

    /// A variable of a pointer type, for use in `block`. A lone body gets no global one, whose value
    /// may matter to the rest of the shader.
    pub fn variable(&mut self, ty: Id, block: Id) -> Option<Id> {
        let (function, is_module) = (
            self.module.function_of(block)?,
            self.analysis.scope.is_module(),
        );
        let globals = self.module.globals().iter().filter(|_| is_module);
        let mut declared = function.entry()?.body.iter().chain(globals);
        if let Some(found) = declared.find(|inst| inst.op == Op::Variable && inst.ty == ty) {
            return Some(found.id);
        }
        let Type::Pointer { class, .. } = self.module.ty(ty).filter(|_| is_module)? else {
            return None;
        };
        let (function, id) = (function.id(), self.fresh_id());
        match class {
            StorageClass::Function => self.module.add_local_variable(function, ty, id, None),
            StorageClass::Private | StorageClass::Workgroup => {
                self.module.add_global_variable(ty, id, class, None)
            }
            _ => return None,
        }
        Some(id)
    }
}

/// Without the capability for its arithmetic, a narrow number can be neither constant nor undefined.
pub fn is_storage_only(module: &Module, ty: Id) -> bool {
    module
        .nested_types(ty)
        .into_iter()
        .any(|part| match module.ty(part) {
            Some(Type::Int { width: 8, .. }) => !module.has_capability(Capability::Int8),
            Some(Type::Int { width: 16, .. }) => !module.has_capability(Capability::Int16),
            Some(Type::Float { width: 16 }) => !module.has_capability(Capability::Float16),
            _ => false,
        })
}

fn retain_in_blocks(module: &mut Module, scope: Scope, keep: impl Fn(&Instruction) -> bool) {
    let blocks = scope.functions(module).flat_map(Function::blocks);
    for block in blocks
        .filter(|block| !block.body.iter().all(&keep))
        .map(Block::id)
        .collect::<Vec<_>>()
    {
        module.edit_block(block, |body| body.retain(&keep));
    }
}
