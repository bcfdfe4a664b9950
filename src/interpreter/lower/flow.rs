//! Functions, blocks and phis.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowered, Lowering};
use crate::interpreter::error::Error;
use crate::interpreter::program::{Block, BlockId, Edge, Entry, Exit, Loop, Step};
use crate::interpreter::registers::Register;
use crate::pipeline::Stage;
use crate::spirv::{self as module, Function, Id, Instruction, Op};

/// A function that has been lowered. Nothing recurses, so it needs only one set of registers.
#[derive(Clone)]
pub struct Callee {
    entry: BlockId,
    parameters: Rc<[Register]>,
    result: Rc<[Register]>,
}

/// The function in hand.
struct Frame {
    /// The first piece of each block.
    starts: FxHashMap<Id, BlockId>,
    phis: FxHashMap<Id, Vec<Register>>,
    /// The loop of each header.
    loops: FxHashMap<Id, usize>,
    result: Rc<[Register]>,
}

/// The piece of a block in hand.
struct Piece {
    label: Id,
    first_step: usize,
    instructions: u64,
    innermost_loop: Option<usize>,
    entry: Entry,
}

/// Each node that can be reached from `root`, after all that can be reached from it, cycles aside.
fn postorder(root: Id, successors: impl Fn(Id) -> Vec<Id>) -> Vec<Id> {
    let (mut order, mut seen) = (vec![], FxHashSet::from_iter([root]));
    let mut path = vec![(root, successors(root).into_iter())];
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, successors(next).into_iter())),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

fn ends_piece(inst: &Instruction) -> bool {
    matches!(inst.op, Op::FunctionCall | Op::ControlBarrier)
}

impl<'w> Lowering<'_, 'w> {
    pub(super) fn lower_entry_point(&mut self, entry: &'w Instruction) -> Lowered {
        let module = self.module;
        let called = |id| {
            let blocks = module.function(id).into_iter().flat_map(|function| {
                function
                    .blocks()
                    .filter(|block| function.cfg().is_reachable(block.id()))
            });
            let calls = blocks
                .flat_map(|block| &block.body)
                .filter(|it| it.op == Op::FunctionCall);
            calls.map(|call| call.id_at(0)).collect()
        };
        for id in postorder(entry.id_at(1), called) {
            module
                .verify_function(id)
                .map_err(|flaw| Error::Invalid(flaw.to_string()))?;
            self.lower_function(module.function(id).expect("the verifier has found it"))?;
        }

        self.begin(Id::NONE, entry);
        self.program.start = self.program.blocks.len();
        let mut piece = self.piece(Id::NONE);
        self.program.steps.append(&mut self.prologue);
        self.end_piece(&mut piece, Exit::Call(self.callees[&entry.id_at(1)].entry));
        self.end_piece(&mut piece, Exit::Return);
        Ok(())
    }

    /// The blocks that can be reached, each construct before its continue target and merge block.
    fn structured_order(&self, function: &'w Function, entry: Id) -> Vec<&'w module::Block> {
        let successors = |id| {
            let blocks = self.module.block(id).into_iter();
            let all = blocks.flat_map(|it| {
                it.merge_block()
                    .into_iter()
                    .chain(it.continue_target())
                    .chain(it.successors())
            });
            all.collect()
        };
        let order = postorder(entry, successors).into_iter().rev();
        let reachable = order.filter(|&id| function.cfg().is_reachable(id));
        reachable.filter_map(|id| self.module.block(id)).collect()
    }

    fn lower_function(&mut self, function: &'w Function) -> Lowered {
        self.begin(Id::NONE, &function.def);
        let entry = function
            .entry()
            .ok_or_else(|| self.invalid("has no body"))?;
        let order = self.structured_order(function, entry.id());
        let mut frame = Frame {
            starts: FxHashMap::default(),
            phis: FxHashMap::default(),
            loops: FxHashMap::default(),
            result: self.registers(function.def.ty)?.into(),
        };
        let first = self.program.blocks.len();
        let mut next = first;
        for block in &order {
            frame.starts.insert(block.id(), next);
            next += 1 + block.body.iter().filter(|it| ends_piece(it)).count();
            for phi in block.phis() {
                frame.phis.insert(phi.id, self.registers(phi.ty)?);
            }
        }

        let mut parameters = vec![];
        for block in order {
            let mut piece = self.piece(block.id());
            let outer = function.cfg().enclosing_loop(block.id());
            piece.innermost_loop = outer.and_then(|it| frame.loops.get(&it).copied());
            if block.is_loop_header() {
                self.program.loops.push(Loop {
                    header: block.id(),
                    outer: piece.innermost_loop,
                });
                frame.loops.insert(block.id(), self.program.loops.len() - 1);
                (piece.innermost_loop, piece.entry) =
                    (Some(self.program.loops.len() - 1), Entry::LoopHeader);
            }
            for parameter in function.params.iter().filter(|_| block.id() == entry.id()) {
                self.begin(block.id(), parameter);
                let registers = self.registers(parameter.ty)?;
                parameters.extend(&registers);
                self.define(registers)?;
            }
            self.lower_block(block, &frame, piece)?;
        }
        if self.program.blocks.len() != next {
            return Err(Error::Invalid(format!(
                "a block of {} does not end in a branch",
                function.id()
            )));
        }
        let callee = Callee {
            entry: first,
            parameters: parameters.into(),
            result: frame.result,
        };
        self.callees.insert(function.id(), callee);
        Ok(())
    }

    fn lower_block(
        &mut self,
        block: &'w module::Block,
        frame: &Frame,
        mut piece: Piece,
    ) -> Lowered {
        for inst in &block.body {
            self.begin(block.id(), inst);
            self.spend(1)?;
            piece.instructions += 1;
            match inst.op {
                Op::Phi => {
                    let registers = frame.phis.get(&inst.id).cloned();
                    self.define(
                        registers.ok_or_else(|| self.invalid("comes too late in its block"))?,
                    )?;
                }
                Op::FunctionCall => self.call(&mut piece)?,
                Op::ControlBarrier => {
                    let scope = self.literal(inst.id_at(0))?;
                    if scope != spirv::Scope::Workgroup as u64
                        || self.shader.stage != Stage::Compute
                    {
                        return Err(
                            self.unsupported("a barrier for other than a compute workgroup")
                        );
                    }
                    let classes = self.ordered_classes(inst.id_at(1), inst.id_at(2))?;
                    self.end_piece(&mut piece, Exit::Barrier(classes));
                }
                op if op.is_terminator() => {
                    let exit = self.exit(block.id(), frame)?;
                    self.end_piece(&mut piece, exit);
                }
                _ => self.lower_instruction(inst)?,
            }
        }
        Ok(())
    }

    fn piece(&self, label: Id) -> Piece {
        Piece {
            label,
            first_step: self.program.steps.len(),
            instructions: 0,
            innermost_loop: None,
            entry: Entry::Plain,
        }
    }

    /// Adds the piece to the program, and makes it the next piece of the same block.
    fn end_piece(&mut self, piece: &mut Piece, exit: Exit) {
        let steps = piece.first_step..self.program.steps.len();
        let step_work = self.program.steps[steps.clone()]
            .iter()
            .map(|(step, _)| match step {
                Step::Fill { count, .. } => u64::from(*count),
                Step::Observe(..) => 0,
                Step::Image(_) => 64,
                _ => 1,
            });
        let exit_work = match &exit {
            Exit::Branch { default, .. } => 1 + default.copies.len() as u64,
            _ => 1,
        };
        self.program.blocks.push(Block {
            label: piece.label,
            work: step_work.sum::<u64>() + exit_work,
            exit,
            exit_origin: self.origin,
            instructions: piece.instructions,
            innermost_loop: piece.innermost_loop,
            entry: piece.entry,
            steps,
        });
        self.forget_forwarded();
        *piece = Piece {
            innermost_loop: piece.innermost_loop,
            entry: Entry::Resumed,
            ..self.piece(piece.label)
        };
    }

    fn copy_all(&mut self, to: &[Register], from: &[Register]) {
        for (&to, &from) in to.iter().zip(from) {
            self.emit(Step::Copy { to, from });
        }
    }

    fn call(&mut self, piece: &mut Piece) -> Lowered {
        let callee = self.callees.get(&self.inst.id_at(0)).cloned();
        let callee = callee.ok_or_else(|| self.invalid("is recursive"))?;
        let mut arguments = vec![];
        for argument in self.inst.ids().skip(1) {
            arguments.extend(self.scalars(argument)?.iter());
        }
        self.copy_all(&callee.parameters, &arguments);
        self.end_piece(piece, Exit::Call(callee.entry));
        let result = self.registers(self.inst.ty)?;
        self.copy_all(&result, &callee.result);
        // A function's decoration is about its result.
        self.is_relaxed |= self.decorations.is_relaxed(self.inst.id_at(0));
        self.define(result)
    }

    fn exit(&mut self, from: Id, frame: &Frame) -> Lowered<Exit> {
        let inst = self.inst;
        let (selector, default, cases) = match inst.op {
            Op::Return => return Ok(Exit::Return),
            Op::ReturnValue => {
                let value = self.scalars(inst.id_at(0))?;
                self.copy_all(&frame.result, &value);
                return Ok(Exit::Return);
            }
            Op::Kill | Op::TerminateInvocation => {
                return self.require_fragment().map(|()| Exit::Kill);
            }
            Op::Unreachable => return Ok(Exit::Unreachable),
            Op::Branch => (None, inst.id_at(0), vec![]),
            Op::BranchConditional => (Some(inst.id_at(0)), inst.id_at(1), vec![(0, inst.id_at(2))]),
            Op::Switch => (Some(inst.id_at(0)), inst.id_at(1), self.cases(inst)?),
            op => return Err(self.unsupported(op)),
        };
        let cases = cases
            .into_iter()
            .map(|(value, to)| Ok((value, self.edge(from, to, frame)?)));
        Ok(Exit::Branch {
            cases: cases.collect::<Lowered<_>>()?,
            selector: selector.map(|it| self.scalar(it)).transpose()?,
            default: self.edge(from, default, frame)?,
        })
    }

    fn cases(&self, switch: &Instruction) -> Lowered<Vec<(u64, Id)>> {
        let width = self.component_of(switch.id_at(0))?.width;
        let words = width.bytes().div_ceil(4);
        let case = |at: usize| {
            let value = u64::from(switch.word(at + words - 1)) << 32 | u64::from(switch.word(at));
            (value & width.ones(), switch.id_at(at + words))
        };
        let mut cases: Vec<_> = (2..switch.operands.len())
            .step_by(words + 1)
            .map(case)
            .collect();
        cases.sort_by_key(|&(value, _)| value);
        Ok(cases)
    }

    fn edge(&mut self, from: Id, to: Id, frame: &Frame) -> Lowered<Edge> {
        let target = frame.starts.get(&to).zip(self.module.block(to));
        let (&target, block) = target.ok_or_else(|| self.invalid("leaves its function"))?;
        let mut copies = vec![];
        for phi in block.phis() {
            self.spend(phi.operands.len() / 8)?;
            let input = phi
                .phi_inputs()
                .find(|&(_, predecessor)| predecessor == from);
            let (value, _) =
                input.ok_or_else(|| self.invalid("leads to a phi that has no value for it"))?;
            copies.extend(
                frame.phis[&phi.id]
                    .iter()
                    .copied()
                    .zip(self.scalars(value)?.iter().copied()),
            );
        }
        // Phis take their values all at once, so one that reads another goes through a spare register.
        copies.retain(|(to, from)| to != from);
        let written: FxHashSet<Register> = copies.iter().map(|&(to, _)| to).collect();
        let mut saves = vec![];
        for (_, from) in copies.iter_mut().filter(|(_, from)| written.contains(from)) {
            let spare = self.register();
            saves.push((spare, std::mem::replace(from, spare)));
        }
        saves.extend(copies);
        Ok(Edge {
            target,
            copies: saves,
        })
    }
}
