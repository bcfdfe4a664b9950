//! Up to 64 invocations, run side by side.
//!
//! Each lane waits at some block. The wave always runs the lowest block that any lane waits at, for
//! all the lanes there. The order of a [`Program`]'s blocks makes lanes that part meet again at the
//! merge block, and makes a call end before its caller goes on, so no stack is needed.
//!
//! A lane whose branch, index or divisor is unknown is *lost*: it stops, and whoever runs the wave
//! makes all that it could have written unknown. Undefined behaviour ends the whole run.

mod derivatives;
mod faults;
mod images;
mod memory;

use std::hash::{Hash, Hasher};

use super::bindings::Bindings;
use super::error::{Error, Invocation};
use super::machine::{Machine, Unit};
use super::program::{BlockId, Class, Edge, Entry, Exit, Program, Slot, Step};
use super::registers::{LANES, Mask, Register, Registers, lanes};
use super::rule::Rule;
use super::trace::Recorder;
use super::value::{Cause, Origin, Value};

/// All that a wave works on, besides its own state.
pub struct Context<'a, 'w> {
    pub machine: &'a mut Machine<'w>,
    pub bindings: &'a Bindings<'a>,
    pub program: &'a Program,
    recorder: Option<&'a mut Recorder>,
}

impl<'a, 'w> Context<'a, 'w> {
    pub fn new(machine: &'a mut Machine<'w>, bindings: &'a Bindings, unit: &'a mut Unit) -> Self {
        Context {
            machine,
            bindings,
            program: &unit.program,
            recorder: unit.recorder.as_mut(),
        }
    }
}

/// Who runs in a wave.
#[derive(Clone)]
pub struct Launch {
    pub lanes: Mask,
    /// Those of `lanes` that run only for the sake of derivatives.
    pub helpers: Mask,
    pub invocations: [Invocation; LANES],
    /// Lane 0's number among the command's invocations.
    pub first_number: u32,
    /// For fragments, the number of their primitive in the command.
    pub primitive: usize,
}

impl Launch {
    pub fn new(
        lanes: Mask,
        first_number: u32,
        invocation: impl FnMut(usize) -> Invocation,
    ) -> Launch {
        Launch {
            lanes,
            helpers: 0,
            invocations: std::array::from_fn(invocation),
            first_number,
            primitive: 0,
        }
    }
}

/// Why a wave has stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Finished,
    /// At this dynamic instance of a barrier.
    Barrier {
        instance: u64,
        origin: Origin,
    },
}

pub struct Wave {
    pub registers: Registers,
    /// Demoted lanes join its helpers.
    pub launch: Launch,
    pub killed: Mask,
    /// Groups of lanes that were given up, and why.
    pub lost: Vec<(Mask, Cause)>,
    /// The dynamic instances of derivatives that all lanes took together.
    pub derivatives: Vec<u64>,
    /// For each class of memory, the lanes with accesses that no memory barrier has followed.
    unreleased: [Mask; 3],
    /// The lanes that have been neither killed nor lost.
    alive: Mask,
    /// The lane that the trace takes samples from, if any.
    chosen: Mask,
    /// Highest block first.
    waiting: Vec<(BlockId, Mask)>,
    /// The block, the lanes and the instruction that are running.
    block: BlockId,
    mask: Mask,
    origin: Origin,
    /// For each loop, how often it has gone round since it was entered.
    turns: Vec<u32>,
    steps: u64,
    iterations: u64,
}

impl Wave {
    pub fn new(program: &Program) -> Wave {
        Wave {
            registers: Registers::new(&program.registers),
            launch: Launch::new(0, 0, |_| Invocation::Pixel([0; 2])),
            killed: 0,
            lost: vec![],
            derivatives: vec![],
            unreleased: [0; 3],
            alive: 0,
            chosen: 0,
            waiting: vec![],
            block: 0,
            mask: 0,
            origin: Origin::default(),
            turns: vec![0; program.loops.len()],
            steps: 0,
            iterations: 0,
        }
    }

    /// Makes the wave ready for new invocations. Their inputs are for the caller to set.
    pub fn start(&mut self, cx: &mut Context, launch: Launch) -> Result<(), Error> {
        let sampled = cx.machine.options.trace.and_then(|it| it.sample);
        let mut own = lanes(launch.lanes & !launch.helpers).take_while(|_| sampled.is_some());
        self.chosen = own
            .find(|&lane| Some(launch.invocations[lane]) == sampled)
            .map_or(0, |lane| 1 << lane);
        (self.alive, self.killed, self.unreleased) = (launch.lanes, 0, [0; 3]);
        (self.steps, self.iterations) = (0, 0);
        self.lost.clear();
        self.derivatives.clear();
        self.waiting.clear();
        self.wait(cx.program.start, launch.lanes);
        self.launch = launch;
        cx.machine
            .spend(LANES as u64 + cx.program.inputs.len() as u64)
    }

    /// Gives an input its value in each lane.
    pub fn set_input(&mut self, register: Register, mut value: impl FnMut(usize) -> Value) {
        for lane in lanes(self.launch.lanes) {
            self.registers.set(register, lane, value(lane));
        }
        let (first, group) = self.registers.first_group(register, self.launch.lanes);
        if group == self.launch.lanes {
            self.registers.fill(register, Mask::MAX, first);
        }
    }

    /// Whether a barrier now orders its accesses to this class of memory before those of others.
    pub fn has_released(&self, class: Class) -> bool {
        self.unreleased[class as usize] == 0
    }

    pub fn lost_lanes(&self) -> Mask {
        self.lost.iter().fold(0, |all, (lanes, _)| all | lanes)
    }

    pub fn run(&mut self, cx: &mut Context) -> Result<Pause, Error> {
        let program = cx.program;
        while let Some((id, lanes)) = self.waiting.pop() {
            (self.block, self.mask) = (id, lanes & self.alive);
            if self.mask == 0 {
                continue;
            }
            self.enter(cx)?;
            let block = &program.blocks[id];
            for (step, origin) in &program.steps[block.steps.clone()] {
                self.origin = *origin;
                self.step(cx, step)?;
                if self.mask == 0 {
                    break;
                }
            }
            self.origin = block.exit_origin;
            if self.mask != 0
                && let Some(pause) = self.leave(cx, &block.exit)?
            {
                return Ok(pause);
            }
        }
        let cost = &mut cx.machine.cost;
        (cost.steps, cost.iterations) = (
            cost.steps.max(self.steps),
            cost.iterations.max(self.iterations),
        );
        Ok(Pause::Finished)
    }

    fn enter(&mut self, cx: &mut Context) -> Result<(), Error> {
        let (block, limits) = (&cx.program.blocks[self.block], &cx.machine.options.limits);
        self.steps += block.instructions;
        if block.entry == Entry::LoopHeader {
            self.iterations += 1;
        }
        // A loop is the place to show, but calls alone can also take too long.
        let limit = if block.entry == Entry::LoopHeader {
            limits.steps
        } else {
            limits.steps.saturating_mul(2)
        };
        if self.steps > limit {
            return Err(self.step_limit(cx, limits.steps, "instructions"));
        } else if self.iterations > limits.iterations {
            return Err(self.step_limit(cx, limits.iterations, "iterations of loops"));
        }
        if let Some(recorder) = &mut cx.recorder {
            recorder.reach(self.block);
        }
        cx.machine.spend(block.work)
    }

    #[inline]
    fn step(&mut self, cx: &mut Context, step: &Step) -> Result<(), Error> {
        let mask = self.mask;
        match *step {
            Step::Compute(ref compute) => {
                compute.run(&mut self.registers, mask, self.origin);
                if self.registers.vague(compute.result, mask) != 0 {
                    self.review(cx, compute)?;
                }
            }
            Step::Copy { to, from } => self.registers.copy(to, from, mask),
            Step::Fill {
                first,
                count,
                value,
            } => {
                // No other lane can be in this function, so they may all have the value.
                (0..count).for_each(|at| self.registers.fill(first.plus(at), Mask::MAX, value));
            }
            Step::Load { to, from } => {
                self.for_each_register(cx, from, |it, from, lanes| it.copy(to, from, lanes))?
            }
            Step::Store { to, from } => {
                self.for_each_register(cx, to, |it, to, lanes| it.copy(to, from, lanes))?
            }
            Step::Read { to, from, scalar } => self.read(cx, to, from, scalar)?,
            Step::Write { to, from, scalar } => self.write(cx, to, from, scalar)?,
            Step::Atomic(ref atomic) => self.atomic(cx, atomic)?,
            Step::Length { to, array, stride } => self.length(cx, to, array, stride)?,
            Step::RequireUniform(index) => self.require_uniform(cx, index)?,
            Step::MemoryBarrier(classes) => self.release(|class| classes.contains(class)),
            Step::Derivative(derivative) => self.derivative(cx, derivative),
            Step::Image(ref step) => self.image(cx, step)?,
            Step::Demote => {
                self.launch.helpers |= mask;
                let asks = Slot::BuiltIn(spirv::BuiltIn::HelperInvocation, 0);
                for port in cx.program.inputs.iter().filter(|it| it.slot == asks) {
                    self.registers.fill(port.register, mask, Value::Exact(1));
                }
            }
            Step::IsHelper(result) => {
                self.registers.fill(result, mask, Value::ZERO);
                self.registers
                    .fill(result, mask & self.launch.helpers, Value::Exact(1));
            }
            Step::Observe(at, ref scalars) => {
                if let Some(recorder) = &mut cx.recorder {
                    recorder.observe(at, scalars, &mut self.registers, mask, self.chosen);
                }
            }
        }
        Ok(())
    }

    fn release(&mut self, is_ordered: impl Fn(Class) -> bool) {
        for class in Class::ALL.into_iter().filter(|&it| is_ordered(it)) {
            self.unreleased[class as usize] &= !self.mask;
        }
    }

    fn leave(&mut self, cx: &mut Context, exit: &Exit) -> Result<Option<Pause>, Error> {
        match exit {
            Exit::Branch {
                selector: None,
                default,
                ..
            } => self.follow(cx, default, self.mask),
            Exit::Branch {
                selector: Some(selector),
                cases,
                default,
            } => {
                self.require_exact(cx, *selector, Rule::UndefinedBranch)?;
                let mut rest = self.mask;
                while rest != 0 {
                    let (value, group) = self.registers.first_group(*selector, rest);
                    let case = cases.binary_search_by_key(&exact(value), |&(value, _)| value);
                    self.follow(cx, case.map_or(default, |at| &cases[at].1), group);
                    rest &= !group;
                }
            }
            Exit::Call(entry) => {
                self.wait(self.block + 1, self.mask);
                self.wait(*entry, self.mask);
            }
            Exit::Barrier(classes) => {
                if self.mask != self.alive {
                    return Err(self.fault(cx, Rule::DivergentBarrier, self.mask, None));
                }
                self.release(|class| classes.contains(class));
                let instance = self.dynamic_instance(cx.program);
                self.wait(self.block + 1, self.mask);
                return Ok(Some(Pause::Barrier {
                    instance,
                    origin: self.origin,
                }));
            }
            Exit::Return => {}
            Exit::Kill => {
                self.killed |= self.mask;
                self.alive &= !self.mask;
            }
            Exit::Unreachable => return Err(self.fault(cx, Rule::Unreachable, self.mask, None)),
        }
        Ok(None)
    }

    fn follow(&mut self, cx: &mut Context, edge: &Edge, lanes: Mask) {
        for &(to, from) in &edge.copies {
            self.registers.copy(to, from, lanes);
        }
        let target = &cx.program.blocks[edge.target];
        if let (Entry::LoopHeader, Some(of_loop)) = (target.entry, target.innermost_loop) {
            let turns = &mut self.turns[of_loop];
            *turns = if edge.target <= self.block {
                turns.saturating_add(1)
            } else {
                0
            };
            if let Some(recorder) = &mut cx.recorder {
                recorder.iterate(of_loop, *turns);
            }
        }
        if let Some(recorder) = &mut cx.recorder {
            recorder.take(self.block, edge.target);
        }
        self.wait(edge.target, lanes);
    }

    fn wait(&mut self, block: BlockId, lanes: Mask) {
        match self.waiting.iter().rposition(|&(other, _)| other >= block) {
            Some(at) if self.waiting[at].0 == block => self.waiting[at].1 |= lanes,
            above => self
                .waiting
                .insert(above.map_or(0, |at| at + 1), (block, lanes)),
        }
    }

    /// A hash of the instruction in hand, the calls that led to it and the iterations of the loops
    /// around each. Waves that get the same one are at the same dynamic instance.
    fn dynamic_instance(&self, program: &Program) -> u64 {
        let mut hasher = std::hash::DefaultHasher::new();
        let callers = self.waiting.iter().map(|&(block, _)| block);
        let callers = callers.filter(|&it| program.blocks[it].entry == Entry::Resumed);
        for block in callers.chain([self.block]) {
            block.hash(&mut hasher);
            let loops = std::iter::successors(program.blocks[block].innermost_loop, |&it| {
                program.loops[it].outer
            });
            loops.for_each(|it| self.turns[it].hash(&mut hasher));
        }
        hasher.finish()
    }
}

/// The bits of a value that [`Wave::require_exact`] has let pass.
fn exact(value: Value) -> u64 {
    debug_assert!(matches!(value, Value::Exact(_)));
    value.bits(Origin::default()).unwrap_or(0)
}
