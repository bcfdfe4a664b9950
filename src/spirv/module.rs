//! A module, and finding things in it by id.

use std::ops::Index;
use std::rc::Rc;

use super::{Block, Capability, Cfg, Function, Id, IdTable, Instruction, Op, Reading};

/// The parts of a module before its functions, in the order that they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    /// Types, constants, undefined values and variables.
    Globals,
}

const SECTIONS: usize = Section::Globals as usize + 1;

/// The place of an instruction in a block's body. An edit earlier in the block moves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub block: Id,
    pub index: usize,
}

impl Site {
    /// The place `count` instructions further on.
    pub fn plus(self, count: usize) -> Site {
        Site {
            index: self.index + count,
            ..self
        }
    }
}

/// Where an id was last put. Removals leave entries behind, so a lookup confirms what it finds.
#[derive(Clone, Copy, Default)]
pub(super) enum Location {
    #[default]
    Nowhere,
    Section(Section, u32),
    Function(u32),
    /// The remaining three give the id of their owner, and their position in it.
    Parameter(Id, u32),
    Block(Id, u32),
    Body(Id, u32),
}

#[derive(Clone, Default)]
pub struct Module {
    pub(super) version: u32,
    pub(super) generator: u32,
    pub(super) bound: u32,
    /// What the header of an invalid module says instead, if that is too small or too large to work with.
    pub(super) false_bound: Option<u32>,
    pub(super) schema: u32,
    pub(super) reading: Reading,
    pub(super) sections: [Rc<Vec<Instruction>>; SECTIONS],
    pub(super) functions: Vec<Rc<Function>>,
    /// Instructions that would be attached to the next, if there were one.
    pub(super) last_lines: Vec<Instruction>,
    pub(super) locations: IdTable<Location>,
    /// For each id, the positions of the first annotation that targets it and of the one after the last.
    pub(super) annotated: IdTable<(u32, u32)>,
    pub(super) is_overlong: bool,
}

impl Module {
    /// A module of SPIR-V 1.0 with no instructions yet.
    pub fn empty() -> Module {
        Module {
            version: 0x1_0000,
            bound: 1,
            ..Module::default()
        }
    }

    /// `(major, minor)`
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.version.to_be_bytes();
        (major, minor)
    }

    pub fn reading(&self) -> Reading {
        self.reading
    }

    pub fn bound(&self) -> u32 {
        self.bound
    }

    /// The id bound in the header.
    pub fn written_bound(&self) -> u32 {
        self.false_bound.unwrap_or(self.bound)
    }

    pub fn with_true_bound(self) -> Module {
        Module {
            false_bound: None,
            ..self
        }
    }

    /// Whether an edit has made an instruction too long to be written. Such a module is of no use.
    pub fn is_overlong(&self) -> bool {
        self.is_overlong
    }

    pub fn section(&self, section: Section) -> &[Instruction] {
        &self.sections[section as usize]
    }

    pub fn globals(&self) -> &[Instruction] {
        self.section(Section::Globals)
    }

    pub fn functions(&self) -> impl DoubleEndedIterator<Item = &Function> + Clone {
        self.functions.iter().map(|function| &**function)
    }

    /// Every instruction in order, without those that are attached to another.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let sections = self.sections.iter().flat_map(|section| section.iter());
        sections.chain(self.functions().flat_map(Function::instructions))
    }

    /// The instructions after the last that has a place in the module's outline.
    pub fn trailing(&self) -> &[Instruction] {
        &self.last_lines
    }

    /// The instruction that defines `id`.
    pub fn def(&self, id: Id) -> Option<&Instruction> {
        let found = match self.locations.get(id) {
            Location::Nowhere => None,
            Location::Section(section, at) => self.section(section).get(at as usize),
            Location::Function(_) => self.function(id).map(|function| &function.def),
            Location::Parameter(function, at) => self.function(function)?.params.get(at as usize),
            Location::Block(..) => self.block(id).map(|block| &block.label),
            Location::Body(block, at) => self.block(block)?.body.get(at as usize),
        };
        found.filter(|inst| inst.id == id)
    }

    /// The opcode that defines `id`.
    pub fn op(&self, id: Id) -> Option<Op> {
        self.def(id).map(|inst| inst.op)
    }

    /// The place of `id`'s definition, if it is in the body of a block.
    pub fn site(&self, id: Id) -> Option<Site> {
        let Location::Body(block, at) = self.locations.get(id) else {
            return None;
        };
        self.def(id).map(|_| Site {
            block,
            index: at as usize,
        })
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.function_position(id).map(|at| &*self.functions[at])
    }

    pub fn function_position(&self, id: Id) -> Option<usize> {
        let Location::Function(at) = self.locations.get(id) else {
            return None;
        };
        (self.functions.get(at as usize)?.id() == id).then_some(at as usize)
    }

    pub fn block(&self, id: Id) -> Option<&Block> {
        self.block_position(id)
            .map(|(function, at)| &*function.blocks[at])
    }

    /// A block's function, and its position in that function's layout.
    pub fn block_position(&self, id: Id) -> Option<(&Function, usize)> {
        let Location::Block(function, at) = self.locations.get(id) else {
            return None;
        };
        let function = self.function(function)?;
        (function.blocks.get(at as usize)?.id() == id).then_some((function, at as usize))
    }

    /// The block that `id` labels or is defined in.
    pub fn block_of(&self, id: Id) -> Option<&Block> {
        self.block(self.site(id).map_or(id, |site| site.block))
    }

    /// The function that a parameter, a block or a result in a block belongs to.
    pub fn function_of(&self, id: Id) -> Option<&Function> {
        match self.locations.get(id) {
            Location::Parameter(function, _) => self.def(id).and(self.function(function)),
            Location::Block(..) => Some(self.block_position(id)?.0),
            Location::Body(block, _) => self.def(id).and(self.function_of(block)),
            _ => None,
        }
    }

    /// The control flow of the function that `block` is in.
    pub fn cfg(&self, block: Id) -> Option<&Cfg> {
        self.function_of(block).map(Function::cfg)
    }

    /// The places of all calls of `function`, in module order.
    pub fn calls_of(&self, function: Id) -> Vec<Site> {
        let sites = self.functions().flat_map(Function::sites);
        let calls =
            sites.filter(|(_, inst)| inst.op == Op::FunctionCall && inst.id_at(0) == function);
        calls.map(|(site, _)| site).collect()
    }

    /// Whether a result in a block is used in its function, or has a name or a decoration.
    pub fn is_mentioned(&self, result: Id) -> bool {
        let code = self
            .function_of(result)
            .into_iter()
            .flat_map(Function::instructions);
        self.is_decorated(result)
            || self
                .section(Section::Names)
                .iter()
                .chain(code)
                .any(|it| it.uses(result))
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.section(Section::EntryPoints)
            .iter()
            .any(|entry| entry.id_at(1) == function)
    }

    /// Whether the capability is declared, or implied by one that is.
    pub fn has_capability(&self, wanted: Capability) -> bool {
        fn implies(declared: Capability, wanted: Capability) -> bool {
            let implied = || rspirv::dr::Operand::Capability(declared).required_capabilities();
            declared == wanted
                || implied()
                    .into_iter()
                    .any(|next| next != declared && implies(next, wanted))
        }
        let declared = self.section(Section::Capabilities).iter();
        declared
            .filter_map(|inst| Capability::from_u32(inst.word(0)))
            .any(|it| implies(it, wanted))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.section(Section::Extensions)
            .iter()
            .any(|inst| inst.string(0) == name)
    }
}

/// Sites come from lookups, so one that leads nowhere is a bug in the caller.
impl Index<Site> for Module {
    type Output = Instruction;

    fn index(&self, site: Site) -> &Instruction {
        &self.block(site.block).expect("a site names a block").body[site.index]
    }
}
