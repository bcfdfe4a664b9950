//! Every way to change a module. These keep the index, the id bound and the cached analyses right.
//!
//! To move a definition, remove it before adding it elsewhere: the index holds one place for an id.
//! An edit of a block or function that does not exist does nothing.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::module::Location;
use super::{
    Block, Function, Id, IdTable, Instruction, Module, Op, Operand, Section, Site, StorageClass,
};

/// Records new definitions while another part of the module is borrowed.
struct Registry<'m> {
    locations: &'m mut IdTable<Location>,
    bound: &'m mut u32,
    is_overlong: &'m mut bool,
}

impl Registry<'_> {
    fn put(&mut self, id: Id, location: Location) {
        if id.is_in_range() {
            self.locations.set(id, location);
            *self.bound = (id.0 + 1).max(*self.bound);
        }
    }

    fn put_body(&mut self, block: &Block, range: Range<usize>) {
        for (at, inst) in block
            .body
            .iter()
            .enumerate()
            .take(range.end)
            .skip(range.start)
        {
            self.put(inst.id, Location::Body(block.id(), at as u32));
            *self.is_overlong |= !inst.is_encodable();
        }
    }

    fn put_labels(&mut self, function: &Function, from: usize) {
        for (at, block) in function.blocks().enumerate().skip(from) {
            self.put(block.id(), Location::Block(function.id(), at as u32));
        }
    }

    fn put_params(&mut self, function: &Function) {
        for (at, param) in function.params.iter().enumerate() {
            self.put(param.id, Location::Parameter(function.id(), at as u32));
        }
    }
}

/// All that the control-flow analyses read of a block.
fn edges(block: &Block) -> (bool, Option<Id>, Option<Id>, SmallVec<[Id; 4]>) {
    let is_switch = block.terminator().op == Op::Switch;
    (
        is_switch,
        block.merge_block(),
        block.continue_target(),
        block.successors().collect(),
    )
}

const WHOLE: Range<usize> = 0..usize::MAX;

impl Module {
    fn registry(&mut self) -> Registry<'_> {
        Registry {
            locations: &mut self.locations,
            bound: &mut self.bound,
            is_overlong: &mut self.is_overlong,
        }
    }

    fn open_function(&mut self, id: Id) -> Option<(&mut Function, Registry<'_>)> {
        let at = self.function_position(id)?;
        let registry = Registry {
            locations: &mut self.locations,
            bound: &mut self.bound,
            is_overlong: &mut self.is_overlong,
        };
        Some((Rc::make_mut(&mut self.functions[at]), registry))
    }

    /// Opens the function around `block`, and gives the block's position in it.
    fn open_around(&mut self, block: Id) -> Option<(&mut Function, usize, Registry<'_>)> {
        let (function, at) = self.block_position(block)?;
        let (function, registry) = self.open_function(function.id())?;
        Some((function, at, registry))
    }

    /// `moved` covers each position where `change` may leave a different definition.
    fn change_body<R>(
        &mut self,
        block: Id,
        moved: Range<usize>,
        change: impl FnOnce(&mut Vec<Instruction>) -> R,
    ) -> Option<R> {
        let (function, at, mut registry) = self.open_around(block)?;
        let block = Rc::make_mut(&mut function.blocks[at]);
        let before = edges(block);
        let result = change(&mut block.body);
        registry.put_body(block, moved);
        if edges(block) != before {
            function.cfg.take();
        }
        Some(result)
    }

    /// Raises the id bound above an id that nothing defines.
    pub fn reserve(&mut self, id: Id) {
        if id.is_in_range() {
            self.bound = self.bound.max(id.0 + 1);
        }
    }

    // Instructions in blocks

    pub fn edit(&mut self, site: Site, change: impl FnOnce(&mut Instruction)) {
        let only = site.index..site.index + 1;
        self.change_body(site.block, only, |body| {
            body.get_mut(site.index).map(change)
        });
    }

    /// Inserts before the instruction at `site`, and returns where that instruction is afterwards.
    pub fn insert(&mut self, site: Site, new: impl IntoIterator<Item = Instruction>) -> Site {
        let added = self.change_body(site.block, site.index..usize::MAX, |body| {
            let (before, at) = (body.len(), site.index.min(body.len()));
            body.splice(at..at, new);
            body.len() - before
        });
        site.plus(added.unwrap_or(0))
    }

    /// Takes an instruction out, leaving its names and decorations for when it is put back.
    pub fn take(&mut self, site: Site) -> Option<Instruction> {
        self.change_body(site.block, site.index..usize::MAX, |body| {
            (site.index < body.len()).then(|| body.remove(site.index))
        })?
    }

    /// Removes an instruction with its names and decorations.
    pub fn delete(&mut self, site: Site) {
        if let Some(inst) = self.take(site) {
            self.strip(inst.id);
        }
    }

    /// Changes the body of a block in any way.
    pub fn edit_block<R>(
        &mut self,
        block: Id,
        change: impl FnOnce(&mut Vec<Instruction>) -> R,
    ) -> Option<R> {
        self.change_body(block, WHOLE, change)
    }

    /// Replaces a block's terminator, and returns the old one.
    pub fn set_terminator(&mut self, block: Id, new: Instruction) -> Option<Instruction> {
        let last = self.block(block)?.terminator_site().index;
        self.change_body(block, last..last + 1, |body| {
            Some(std::mem::replace(body.last_mut()?, new))
        })?
    }

    /// Gives an instruction another opcode and operands. Its result and its line stay.
    pub fn recast(&mut self, site: Site, op: Op, ids: impl IntoIterator<Item = Id>) {
        self.edit(site, |inst| {
            inst.op = op;
            inst.operands = ids.into_iter().map(Operand::Id).collect();
        });
    }

    /// Changes each `OpPhi` of `block`, in order.
    pub fn edit_phis(&mut self, block: Id, mut change: impl FnMut(&mut Instruction)) {
        for index in 0..self.block(block).map_or(0, |block| block.phis().len()) {
            self.edit(Site { block, index }, &mut change);
        }
    }

    /// Turns the `OpBranch` at `branch` into a selection: `choice` is its condition and two targets.
    pub fn open_selection(&mut self, branch: Site, merge: Id, choice: [Id; 3]) {
        self.recast(branch, Op::BranchConditional, choice);
        self.insert(branch, [Instruction::selection_merge(merge)]);
    }

    /// Makes the `OpPhi`s of `block` take from `new` what they took from its predecessor `old`.
    pub fn redirect_phis(&mut self, block: Id, old: Id, new: Id) {
        self.edit_phis(block, |phi| phi.replace_uses(old, new));
    }

    /// Passes the id operands of a function's blocks through `rename`, which is told their place.
    pub fn rename_uses(&mut self, function: Id, rename: impl Fn(Site, Id) -> Id) {
        let sites = self
            .function(function)
            .into_iter()
            .flat_map(Function::sites);
        let changing = sites.filter(|(site, inst)| inst.ids().any(|id| rename(*site, id) != id));
        for site in changing.map(|(site, _)| site).collect::<Vec<_>>() {
            self.edit(site, |inst| inst.map_ids(|id| rename(site, id)));
        }
    }

    // Blocks

    /// Puts `new` directly before the block `anchor`.
    pub fn insert_blocks_before(&mut self, anchor: Id, new: impl IntoIterator<Item = Block>) {
        self.insert_blocks(anchor, 0, new);
    }

    /// Puts `new` directly after the block `anchor`.
    pub fn insert_blocks_after(&mut self, anchor: Id, new: impl IntoIterator<Item = Block>) {
        self.insert_blocks(anchor, 1, new);
    }

    fn insert_blocks(&mut self, anchor: Id, offset: usize, new: impl IntoIterator<Item = Block>) {
        let Some((function, at, mut registry)) = self.open_around(anchor) else {
            return;
        };
        let at = at + offset;
        let new = new
            .into_iter()
            .inspect(|block| registry.put_body(block, WHOLE));
        function.blocks.splice(at..at, new.map(Rc::new));
        function.cfg.take();
        registry.put_labels(function, at);
    }

    /// Takes a block out, leaving the names and decorations of all in it.
    pub fn take_block(&mut self, block: Id) -> Option<Block> {
        let (function, at, mut registry) = self.open_around(block)?;
        let taken = function.blocks.remove(at);
        function.cfg.take();
        registry.put_labels(function, at);
        Some(Rc::unwrap_or_clone(taken))
    }

    /// Removes the blocks of a function that `keep` refuses, leaving their names and decorations.
    pub fn retain_blocks(&mut self, function: Id, keep: impl Fn(Id) -> bool) {
        let mut blocks = self
            .function(function)
            .into_iter()
            .flat_map(Function::blocks);
        if blocks.all(|block| keep(block.id())) {
            return;
        }
        drop(blocks);
        if let Some((function, mut registry)) = self.open_function(function) {
            function.blocks.retain(|block| keep(block.id()));
            function.cfg.take();
            registry.put_labels(function, 0);
        }
    }

    /// Moves everything from `site` on to a new block `label`, to which the old one then branches.
    pub fn split_block(&mut self, site: Site, label: Id) {
        let tail = self.change_body(site.block, 0..0, |body| {
            let tail = body.split_off(site.index.min(body.len()));
            body.push(Instruction::branch(label));
            tail
        });
        let tail = Block::new(label, tail.unwrap_or_default());
        let successors: Vec<Id> = tail.successors().collect();
        self.insert_blocks_after(site.block, [tail]);
        for successor in successors {
            self.redirect_phis(successor, site.block, label);
        }
    }

    // Functions

    pub fn add_function(&mut self, function: Function) {
        let at = self.functions.len() as u32;
        let mut registry = self.registry();
        registry.put(function.id(), Location::Function(at));
        registry.put_params(&function);
        registry.put_labels(&function, 0);
        function
            .blocks()
            .for_each(|block| registry.put_body(block, WHOLE));
        self.functions.push(Rc::new(function));
    }

    /// Changes the `OpFunction`, apart from its id, and the parameters.
    pub fn edit_signature(
        &mut self,
        function: Id,
        change: impl FnOnce(&mut Instruction, &mut Vec<Instruction>),
    ) {
        if let Some((function, mut registry)) = self.open_function(function) {
            change(&mut function.def, &mut function.params);
            registry.put_params(function);
        }
    }

    pub fn swap_functions(&mut self, first: Id, second: Id) {
        if let (Some(a), Some(b)) = (
            self.function_position(first),
            self.function_position(second),
        ) {
            self.functions.swap(a, b);
            self.locations.set(first, Location::Function(b as u32));
            self.locations.set(second, Location::Function(a as u32));
        }
    }

    // Sections

    /// Appends to a section.
    pub fn add(&mut self, section: Section, inst: Instruction) {
        Rc::make_mut(&mut self.sections[section as usize]).push(inst);
        self.index_section(section, self.section(section).len() - 1);
    }

    /// Appends a type, a constant or an undefined value.
    pub fn add_global(&mut self, inst: Instruction) {
        self.add(Section::Globals, inst);
    }

    /// Changes a section in any way.
    pub fn edit_section(&mut self, section: Section, change: impl FnOnce(&mut Vec<Instruction>)) {
        change(Rc::make_mut(&mut self.sections[section as usize]));
        if section == Section::Annotations {
            self.annotated = IdTable::default();
        }
        self.index_section(section, 0);
    }

    fn index_section(&mut self, section: Section, from: usize) {
        let instructions = Rc::clone(&self.sections[section as usize]);
        for (at, inst) in instructions.iter().enumerate().skip(from) {
            self.registry()
                .put(inst.id, Location::Section(section, at as u32));
            self.is_overlong |= !inst.is_encodable();
            if section == Section::Annotations {
                for target in super::decorations::targets(inst) {
                    let first = match self.annotated.get(target) {
                        (_, 0) => at as u32,
                        (first, _) => first,
                    };
                    self.annotated.set(target, (first, at as u32 + 1));
                }
            }
        }
    }

    // Variables

    /// Declares a variable at module scope. From SPIR-V 1.4 it joins every entry point's interface.
    pub fn add_global_variable(
        &mut self,
        pointer: Id,
        id: Id,
        class: StorageClass,
        initial: Option<Id>,
    ) {
        self.add_global(variable(pointer, id, class, initial));
        if self.version() >= (1, 4) {
            self.edit_section(Section::EntryPoints, |entry_points| {
                entry_points
                    .iter_mut()
                    .for_each(|entry_point| entry_point.push_ids([id]));
            });
        }
    }

    /// Declares a variable first in `function`, which moves every site in its entry block by one.
    pub fn add_local_variable(&mut self, function: Id, pointer: Id, id: Id, initial: Option<Id>) {
        if let Some(entry) = self.function(function).and_then(Function::entry) {
            self.insert(
                entry.site(0),
                [variable(pointer, id, StorageClass::Function, initial)],
            );
        }
    }
}

fn variable(pointer: Id, id: Id, class: StorageClass, initial: Option<Id>) -> Instruction {
    Instruction::value(Op::Variable, pointer, id, [])
        .with_literals([class as u32])
        .with_ids(initial)
}
