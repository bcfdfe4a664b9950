//! Finding or declaring the values and types that a cut needs in place of what it removes.

use super::prelude::*;
use crate::spirv::Capability;

impl Editor<'_> {
    /// Any value of type `ty` that the instruction at `site` may use, and that costs little.
    pub fn placeholder(&mut self, ty: Id, site: Site) -> Option<Id> {
        if self.module.ty(ty)?.is_pointer() {
            // A logical pointer must come from a variable.
            let is_physical = self.module.has_capability(Capability::Addresses);
            return is_physical
                .then(|| self.undef(ty))
                .flatten()
                .or_else(|| self.variable(ty, site.block));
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
        let by_type = self.placeholders.entry(op).or_insert_with(|| {
            // Backwards, so that the first of each type stands.
            let globals = self.module.globals().iter().rev();
            let found = globals.filter(|inst| will_do(inst.op));
            found.map(|inst| (inst.ty, inst.id)).collect()
        });
        if let Some(&found) = by_type.get(&ty) {
            return Some(found);
        }
        let can_declare = self.analysis.scope.is_module() && !is_storage_only(&self.module, ty);
        let id = can_declare.then(|| self.fresh_id())?;
        self.module.add_global(Instruction::value(op, ty, id, []));
        self.placeholders.entry(op).or_default().insert(ty, id);
        Some(id)
    }

    /// `None` in a lone body, which cannot add to the module.
    pub fn declare_type(&mut self, op: Op, parts: &[Id]) -> Option<Id> {
        let id = self.analysis.scope.is_module().then(|| self.fresh_id())?;
        self.module
            .add_global(Instruction::declaration(op, id, parts.iter().copied()));
        Some(id)
    }

    /// The change waits until all cuts are made.
    pub fn redefine_global(&mut self, new: &Instruction) {
        if let Some(old) = self.module.def(new.id).cloned() {
            self.restate(&old, Some(new.clone()));
        }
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
        let mut declared = function
            .entry()?
            .body
            .iter()
            .take_while(|inst| inst.op == Op::Variable)
            .chain(globals);
        if let Some(found) = declared.find(|inst| inst.op == Op::Variable && inst.ty == ty) {
            return Some(found.id);
        }
        let Type::Pointer { class, pointee } = self.module.ty(ty).filter(|_| is_module)? else {
            return None;
        };
        let (function, id) = (function.id(), self.fresh_id());
        match class {
            StorageClass::Function => self.module.add_local_variable(function, ty, id, None),
            StorageClass::Private | StorageClass::Workgroup => {
                self.module.add_global_variable(ty, id, class, None)
            }
            StorageClass::Input | StorageClass::Output => {
                self.add_stage_variable(ty, id, class, pointee)?
            }
            _ => return None,
        }
        Some(id)
    }

    /// Only floats will do in every stage and direction, and only these stages take them unarrayed.
    fn add_stage_variable(
        &mut self,
        ty: Id,
        id: Id,
        class: StorageClass,
        pointee: Id,
    ) -> Option<()> {
        use spirv::ExecutionModel::{Fragment, Vertex};
        let module = &mut self.module;
        let entries = module.section(Section::EntryPoints);
        let can_add = !self.analysis.scope.keeps_interface()
            && module.lanes(pointee)?.0 == Type::Float { width: 32 }
            && entries
                .iter()
                .all(|it| [Vertex as u32, Fragment as u32].contains(&it.word(0)));
        let is_location = |inst: &&Instruction| {
            inst.op == Op::Decorate && inst.word(1) == Decoration::Location as u32
        };
        let last = module
            .section(Section::Annotations)
            .iter()
            .filter(is_location)
            .map(|it| it.word(2))
            .max();
        let location = [
            Decoration::Location as u32,
            last.map_or(0, |it| it.saturating_add(1)),
        ];
        can_add.then(|| {
            module.add_global(
                Instruction::value(Op::Variable, ty, id, []).with_literals([class as u32]),
            );
            module.add(
                Section::Annotations,
                Instruction::effect(Op::Decorate, [id]).with_literals(location),
            );
            module.edit_section(Section::EntryPoints, |all| {
                all.iter_mut().for_each(|it| it.push_ids([id]))
            });
        })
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
