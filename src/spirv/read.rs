//! From bytes to a module.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::grammar::Signature;
use super::{Block, Function, Id, IdTable, Instruction, Module, Op, Section};

const HEADER_WORDS: usize = 5;
/// How deep types, and selections and loops, may nest. SPIR-V asks tools for 255 and for 1,023.
const DEEPEST_NESTING: u16 = 4096;

/// Why bytes are not a usable SPIR-V module.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    #[error("it does not start with the SPIR-V magic number")]
    NotSpirv,
    #[error("it is truncated: {0}")]
    Truncated(&'static str),
    #[error("it is SPIR-V {0}.{1}, and only 1.0 to 1.6 are supported")]
    Version(u8, u8),
    #[error("its id bound, {0}, is above the limit of {max}", max = Id::MAX_BOUND)]
    Bound(u32),
    #[error("the {op} at word {word} {problem}")]
    Instruction {
        op: Op,
        word: usize,
        problem: &'static str,
    },
    #[error("block {block} names {target}, which is not a block of its function")]
    Target { block: Id, target: Id },
    #[error("{0} is nested deeper than the limit of {DEEPEST_NESTING} levels")]
    Nesting(Id),
    #[error("the type {0} is used before it is declared")]
    EarlyUse(Id),
}

impl Module {
    pub fn has_magic(bytes: &[u8]) -> bool {
        let magic = spirv::MAGIC_NUMBER;
        bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
    }

    /// Reads a binary of either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Module, ModuleError> {
        if !Module::has_magic(bytes) {
            return Err(ModuleError::NotSpirv);
        }
        let (words, []) = bytes.as_chunks::<4>() else {
            return Err(ModuleError::Truncated(
                "its size is not a multiple of four bytes",
            ));
        };
        let little = bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
        let decode = if little {
            u32::from_le_bytes
        } else {
            u32::from_be_bytes
        };
        Module::from_words(&words.iter().copied().map(decode).collect::<Vec<_>>())
    }

    pub fn from_words(words: &[u32]) -> Result<Module, ModuleError> {
        let Some(&[_, version, generator, bound, schema]) = words.first_chunk::<HEADER_WORDS>()
        else {
            return Err(ModuleError::Truncated("it ends inside the header"));
        };
        let module = Module {
            version,
            generator,
            bound,
            schema,
            ..Module::default()
        };
        match module.version() {
            (1, 0..=6) if bound <= Id::MAX_BOUND => {}
            (1, 0..=6) => return Err(ModuleError::Bound(bound)),
            (major, minor) => return Err(ModuleError::Version(major, minor)),
        }

        let mut reader = Reader::new(module);
        let mut word = HEADER_WORDS;
        while let Some(first) = words.get(word) {
            let (op, length) = (Op(first & 0xFFFF), (first >> 16) as usize);
            let malformed = |problem| ModuleError::Instruction { op, word, problem };
            let whole = words
                .get(word..word + length)
                .ok_or(ModuleError::Truncated("it ends inside an instruction"))?;
            let (_, operands) = whole
                .split_first()
                .ok_or(malformed("has a length of zero"))?;
            let inst = reader.decode(op, operands).map_err(malformed)?;
            reader.place(inst).map_err(malformed)?;
            word += length;
        }
        reader.finish()
    }
}

struct Reader {
    module: Module,
    /// Where an instruction that we cannot classify goes: after its predecessor.
    section: Section,
    function: Option<Function>,
    block: Option<Block>,
    /// Line instructions that wait for their owner.
    lines: Vec<Instruction>,
    /// The line that instructions without their own inherit.
    carried: Option<Rc<Vec<Instruction>>>,
    /// The type of each id defined so far.
    types: IdTable<Option<Id>>,
}

impl Reader {
    fn new(module: Module) -> Reader {
        let (section, types) = (Section::Capabilities, IdTable::default());
        Reader {
            module,
            section,
            function: None,
            block: None,
            lines: vec![],
            carried: None,
            types,
        }
    }

    fn decode(&mut self, op: Op, mut words: &[u32]) -> Result<Instruction, &'static str> {
        const TOO_SHORT: &str = "has too few operands";
        let mut signature = Signature::of(op);
        let mut inst = Instruction::effect(op, []);
        if signature.has_type {
            inst.ty = Id(*words.split_off_first().ok_or(TOO_SHORT)?);
            if !inst.ty.is_some() {
                return Err("has zero for its type");
            }
        }
        if signature.has_result {
            inst.id = Id(*words.split_off_first().ok_or(TOO_SHORT)?);
            if !(1..self.module.bound).contains(&inst.id.0) {
                return Err("has a result id outside the id bound");
            } else if self.types.get(inst.id).is_some() {
                return Err("defines an id that is already defined");
            }
            self.types.set(inst.id, Some(inst.ty));
        }
        let selector = words
            .first()
            .filter(|_| op == Op::Switch)
            .and_then(|&id| self.types.get(Id(id)));
        let case_words = selector.map_or(1, |ty| self.module.words_in_number(ty));
        inst.push_words(&mut signature, words, case_words);
        if signature.is_satisfied() {
            Ok(inst)
        } else {
            Err(TOO_SHORT)
        }
    }

    fn place(&mut self, mut inst: Instruction) -> Result<(), &'static str> {
        if matches!(inst.op, Op::Line | Op::NoLine) {
            self.carried = (inst.op == Op::Line).then(|| Rc::new(vec![inst.clone()]));
            self.lines.push(inst);
            return Ok(());
        }
        let own_lines = (!self.lines.is_empty()).then(|| Rc::new(std::mem::take(&mut self.lines)));
        inst.lines = own_lines.or_else(|| self.carried.clone());

        if matches!(inst.op, Op::Label | Op::FunctionEnd) && self.block.is_some() {
            // Only an opcode that we do not know can have been the terminator.
            if self
                .block
                .as_ref()
                .is_some_and(|block| block.terminator().op.known().is_some())
            {
                return Err("follows a block that has no terminator");
            }
            self.end_block();
        }
        match (&mut self.function, &mut self.block, inst.op) {
            (None, _, Op::Function) => self.function = Some(Function::new(inst, vec![], [])),
            (None, _, _) => self.place_outside_functions(inst)?,
            (Some(_), _, Op::Function) => return Err("is inside another function"),
            (Some(_), None, Op::Label) => {
                self.block = Some(Block {
                    label: inst,
                    body: vec![],
                })
            }
            (Some(function), None, Op::FunctionParameter) if function.blocks.is_empty() => {
                function.params.push(inst)
            }
            (Some(function), None, Op::FunctionEnd) => {
                function.end = vec![inst];
                self.function
                    .take()
                    .into_iter()
                    .for_each(|done| self.module.add_function(done));
            }
            (Some(_), None, _) => return Err("is in a function but outside its blocks"),
            (Some(_), Some(_), op)
                if op == Op::FunctionParameter || op.is_type() || op.is_constant() =>
            {
                return Err("is inside a block");
            }
            (Some(_), Some(block), op) => {
                block.body.push(inst);
                if op.is_terminator() {
                    self.end_block();
                }
            }
        }
        Ok(())
    }

    fn end_block(&mut self) {
        if let Some(function) = &mut self.function {
            function.blocks.extend(self.block.take().map(Rc::new));
        }
        self.carried = None;
    }

    fn place_outside_functions(&mut self, inst: Instruction) -> Result<(), &'static str> {
        if inst.op.is_terminator()
            || matches!(inst.op, Op::Label | Op::FunctionParameter | Op::FunctionEnd)
        {
            return Err("is outside any function");
        }
        match (section_of(inst.op), self.module.functions.last_mut()) {
            (None, Some(function)) => Rc::make_mut(function).end.push(inst),
            (section, _) => {
                let by_default = if inst.id.is_some() {
                    Section::Globals
                } else {
                    self.section
                };
                self.section = section.unwrap_or(by_default);
                self.module.add(self.section, inst);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Module, ModuleError> {
        if self.function.is_some() {
            return Err(ModuleError::Truncated("it ends inside a function"));
        }
        for function in self.module.functions() {
            let labels: FxHashSet<Id> = function.blocks().map(Block::id).collect();
            for block in function.blocks() {
                let mut named = block.named_blocks();
                if let Some(target) = named.find(|target| !labels.contains(target)) {
                    return Err(ModuleError::Target {
                        block: block.id(),
                        target,
                    });
                }
            }
            limit_control_flow(function)?;
        }
        limit_types(&self.module)?;
        self.module.last_lines = self.lines;
        Ok(self.module)
    }
}

fn limit_control_flow(function: &Function) -> Result<(), ModuleError> {
    // Few functions have enough blocks to be worth the analysis.
    if function.blocks.len() <= DEEPEST_NESTING.into() {
        return Ok(());
    }
    let mut depths = IdTable::default();
    function.blocks().try_for_each(|block| {
        let depth = function
            .cfg()
            .enclosing_header(block.id())
            .map_or(0, |header| depths.get(header) + 1);
        set_depth(&mut depths, block.id(), depth)
    })
}

/// Also rules out a type that contains itself, other than through a pointer.
fn limit_types(module: &Module) -> Result<(), ModuleError> {
    let is_nesting = |op: Op| op.is_type() && op != Op::TypePointer;
    let mut depths = IdTable::default();
    module
        .globals()
        .iter()
        .filter(|inst| is_nesting(inst.op))
        .try_for_each(|ty| {
            let mut parts = ty
                .ids()
                .filter(|&part| module.op(part).is_some_and(is_nesting));
            let deepest = parts.try_fold(0, |deepest, part| match depths.get(part) {
                0 => Err(ModuleError::EarlyUse(part)),
                depth => Ok(depth.max(deepest)),
            })?;
            set_depth(&mut depths, ty.id, deepest + 1)
        })
}

fn set_depth(depths: &mut IdTable<u16>, id: Id, depth: u16) -> Result<(), ModuleError> {
    depths.set(id, depth);
    if depth > DEEPEST_NESTING {
        Err(ModuleError::Nesting(id))
    } else {
        Ok(())
    }
}

fn section_of(op: Op) -> Option<Section> {
    let known = op.known()?;
    Some(match op {
        Op::Capability => Section::Capabilities,
        Op::Extension => Section::Extensions,
        Op::ExtInstImport => Section::Imports,
        Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
        Op::EntryPoint => Section::EntryPoints,
        Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
        Op::SourceContinued | Op::Source | Op::SourceExtension | Op::String => Section::Sources,
        Op::Name | Op::MemberName => Section::Names,
        Op::ModuleProcessed => Section::Processes,
        Op::Variable | Op::UntypedVariableKHR | Op::Undef => Section::Globals,
        _ if known.is_annotation() => Section::Annotations,
        _ if known.is_type() || known.is_constant() => Section::Globals,
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
