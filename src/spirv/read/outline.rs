//! Sorting instructions, one at a time, into sections, functions and blocks.

use std::rc::Rc;

use super::{ModuleError, Reading, limit_control_flow, limit_types};
use crate::spirv::grammar::Signature;
use crate::spirv::{Block, Function, Id, IdTable, Instruction, Module, Op, Section, Type};

/// What is wrong with an instruction, as a phrase that follows its name.
type Problem = &'static str;

pub struct Reader {
    pub module: Module,
    /// Where an instruction that we cannot classify goes: after its predecessor.
    section: Section,
    function: Option<Function>,
    block: Option<Block>,
    /// Instructions that wait to be attached to the next.
    waiting: Vec<Instruction>,
    /// The line that instructions without their own inherit.
    carried: Option<Rc<Vec<Instruction>>>,
    /// The type of each id defined so far.
    types: IdTable<Option<Id>>,
}

impl Reader {
    pub fn new(module: Module) -> Reader {
        Reader {
            module,
            section: Section::Capabilities,
            function: None,
            block: None,
            waiting: vec![],
            carried: None,
            types: IdTable::default(),
        }
    }

    fn is_lenient(&self) -> bool {
        self.module.reading == Reading::Lenient
    }

    pub fn take(&mut self, op: Op, words: &[u32]) -> Result<(), Problem> {
        let (mut inst, decoded) = self.decode(op, words);
        match decoded.and_then(|()| self.check_place(&inst)) {
            Err(problem) if !self.is_lenient() => return Err(problem),
            Err(_) => self.waiting.push(inst),
            Ok(()) if matches!(op, Op::Line | Op::NoLine) => {
                let carries = op == Op::Line && self.module.reading == Reading::SpirvFuzz;
                self.carried = carries.then(|| Rc::new(vec![inst.clone()]));
                self.waiting.push(inst);
            }
            Ok(()) if self.is_between_blocks() && self.module.is_non_semantic(&inst) => {
                self.waiting.push(inst)
            }
            Ok(()) => {
                if matches!(op, Op::Phi | Op::Variable) && self.module.reading != Reading::SpirvFuzz
                {
                    self.take_back_debug_information();
                }
                let own =
                    (!self.waiting.is_empty()).then(|| Rc::new(std::mem::take(&mut self.waiting)));
                inst.lines = own.or_else(|| self.carried.clone());
                self.place(inst);
            }
        }
        Ok(())
    }

    /// The instruction is written back as `words` even if there is a problem.
    pub fn decode(&mut self, op: Op, words: &[u32]) -> (Instruction, Result<(), Problem>) {
        const TOO_SHORT: Problem = "has too few operands";
        let Signature {
            has_type,
            has_result,
            ..
        } = Signature::of(op);
        let mut inst = Instruction::effect(op, []);
        let raw = |problem| {
            (
                Instruction::effect(op, []).with_literals(words.iter().copied()),
                Err(problem),
            )
        };
        let Some((opening, operands)) =
            words.split_at_checked(usize::from(has_type) + usize::from(has_result))
        else {
            return raw(TOO_SHORT);
        };
        let mut problem = None;
        if has_type {
            inst.ty = Id(opening[0]);
            if !inst.ty.is_some() {
                return raw("has zero for its type");
            }
        }
        if has_result {
            const OUTSIDE: Problem = "has a result id outside the id bound";
            inst.id = Id(opening[opening.len() - 1]);
            if !inst.id.is_some() {
                return raw(OUTSIDE);
            } else if inst.id.0 >= self.module.bound {
                problem = Some(OUTSIDE);
            } else if self.types.get(inst.id).is_some() {
                problem = Some("defines an id that is already defined");
            } else {
                self.types.set(inst.id, Some(inst.ty));
            }
        }
        let selector = operands
            .first()
            .filter(|_| op == Op::Switch)
            .and_then(|&id| self.types.get(Id(id)));
        let case_words = selector.map_or(1, |ty| self.module.words_in_number(ty));
        let mut signature = self.module.signature_of(op, operands);
        inst.push_words(&mut signature, operands, case_words);
        let problem = problem.or((!signature.is_satisfied()).then_some(TOO_SHORT));
        (inst, problem.map_or(Ok(()), Err))
    }

    fn is_between_blocks(&self) -> bool {
        self.function.is_some() && self.block.is_none()
    }

    fn check_place(&self, inst: &Instruction) -> Result<(), Problem> {
        let op = inst.op;
        if matches!(op, Op::Line | Op::NoLine) {
            return Ok(());
        }
        let Some(function) = &self.function else {
            let is_late =
                |section: Section| section < self.section || !self.module.functions.is_empty();
            return if op.is_terminator()
                || matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd)
            {
                Err("is outside any function")
            } else if self.is_lenient() && section_of(op).is_some_and(is_late) {
                Err("is out of order")
            } else {
                Ok(())
            };
        };
        match (&self.block, op) {
            (_, Op::Function) => Err("is inside another function"),
            (Some(block), Op::Label | Op::FunctionEnd) => {
                // An opcode that we do not know can have been the terminator.
                let can_end = block
                    .body
                    .last()
                    .is_some_and(|last| last.op.known().is_none() || self.is_lenient());
                can_end
                    .then_some(())
                    .ok_or("follows a block that has no terminator")
            }
            (Some(_), _) if op == Op::FunctionParameter || op.is_type() || op.is_constant() => {
                Err("is inside a block")
            }
            (Some(_), _) | (None, Op::Label | Op::FunctionEnd) => Ok(()),
            (None, Op::FunctionParameter) if function.blocks.is_empty() => Ok(()),
            (None, _) if self.module.is_non_semantic(inst) => Ok(()),
            (None, _) => Err("is in a function but outside its blocks"),
        }
    }

    /// Debug information may stand among a block's `OpPhi`s and variables. Attached to them, it leaves
    /// them together at the start of the block.
    fn take_back_debug_information(&mut self) {
        let Some(block) = &mut self.block else {
            return;
        };
        let is_debug = |inst: &&Instruction| {
            self.module.is_non_semantic(inst) && self.module.ty(inst.ty) == Some(Type::Void)
        };
        let start = block.body.len() - block.body.iter().rev().take_while(is_debug).count();
        let taken = block.body.drain(start..).flat_map(|mut inst| {
            let attached = inst.lines.take().map(Rc::unwrap_or_clone);
            attached.unwrap_or_default().into_iter().chain([inst])
        });
        self.waiting.splice(..0, taken);
    }

    fn place(&mut self, inst: Instruction) {
        let op = inst.op;
        if matches!(op, Op::Label | Op::FunctionEnd) && self.block.is_some() {
            self.end_block();
        }
        match (&mut self.function, &mut self.block, op) {
            (None, _, Op::Function) => self.function = Some(Function::new(inst, vec![], [])),
            (None, _, _) => self.place_outside_functions(inst),
            (Some(_), Some(block), _) => {
                block.body.push(inst);
                if op.is_terminator() {
                    self.end_block();
                }
            }
            (Some(_), None, Op::Label) => {
                self.block = Some(Block {
                    label: inst,
                    body: vec![],
                })
            }
            (Some(function), None, Op::FunctionParameter) => function.params.push(inst),
            (Some(_), None, _) => {
                debug_assert_eq!(op, Op::FunctionEnd);
                self.end_function(vec![inst]);
            }
        }
    }

    fn end_block(&mut self) {
        if let Some(function) = &mut self.function {
            function.blocks.extend(self.block.take().map(Rc::new));
        }
        self.carried = None;
    }

    fn end_function(&mut self, end: Vec<Instruction>) {
        if let Some(function) = self.function.take() {
            self.module.add_function(Function { end, ..function });
        }
    }

    fn place_outside_functions(&mut self, inst: Instruction) {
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
    }

    pub fn finish(mut self) -> Result<Module, ModuleError> {
        if self.function.is_some() && !self.is_lenient() {
            return Err(ModuleError::Truncated("it ends inside a function"));
        }
        if let Some(Block { mut label, .. }) = self.block.take_if(|block| block.body.is_empty()) {
            let attached = label
                .lines
                .take()
                .map(Rc::unwrap_or_clone)
                .unwrap_or_default();
            self.waiting
                .splice(..0, attached.into_iter().chain([label]));
        }
        self.end_block();
        self.end_function(vec![]);
        for function in self.module.functions() {
            let is_here = |&target: &Id| {
                self.module
                    .block_position(target)
                    .is_some_and(|(owner, _)| owner.id() == function.id())
            };
            for block in function.blocks().filter(|_| !self.is_lenient()) {
                if let Some(target) = block.named_blocks().find(|target| !is_here(target)) {
                    return Err(ModuleError::Target {
                        block: block.id(),
                        target,
                    });
                }
            }
            limit_control_flow(function)?;
        }
        limit_types(&self.module)?;
        self.module.last_lines = self.waiting;
        Ok(self.module)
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
