//! From a shader to a [`Program`].
//!
//! Each id is bound to the registers of its scalars, so an instruction that only rearranges
//! components makes no step. That is safe because an id's definition dominates its uses, and a step
//! writes only the lanes that run it. Steps on constants are carried out here, which is also how
//! specialisation constants get their values.
//!
//! Each function that the entry point can reach is verified and then lowered once. The verifier does
//! not check everything, so nothing here may trust the module.

mod arithmetic;
mod composites;
mod decorations;
mod features;
mod flow;
mod formulas;
mod globals;
mod images;
mod instructions;
mod interface;
mod pointers;
mod types;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Bindings;
use super::error::Error;
use super::interval::Precision;
use super::operations::{Compute, Operation};
use super::origins::Origins;
use super::program::{Program, Scalar, Sort, Step};
use super::registers::{Register, Registers};
use super::rule::{Rule, Severity};
use super::value::{Origin, Value, Width};
use crate::pipeline::Shader;
use crate::spirv::{Id, Instruction, Module};
use arithmetic::Sum;
use decorations::Decorations;
use flow::Callee;
use pointers::Place;
use types::Type;

/// The most registers of a wave. At 512 bytes each, they may take 128 MiB.
pub const MOST_REGISTERS: usize = 1 << 18;

/// The most scalars that lowering may handle, which bounds its time and the size of the program.
const MOST_EFFORT: usize = 1 << 22;

type Lowered<T = ()> = Result<T, Error>;

/// What an id stands for.
#[derive(Clone)]
enum Binding {
    Scalars(Rc<[Register]>),
    Pointer(Place),
}

/// Whether the program reports the value of each id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Observation {
    Off,
    On,
}

pub fn lower<'w>(
    shader: &'w Shader,
    descriptors: &Bindings,
    origins: &mut Origins<'w>,
    observation: Observation,
) -> Lowered<Program> {
    let module = &shader.module;
    let entry = shader.entry_point().ok_or_else(|| {
        Error::Invalid(format!(
            "it has no {} entry point `{}`",
            shader.stage, shader.entry
        ))
    })?;
    features::check_capabilities(module)?;
    let mut lowering = Lowering {
        origin: origins.add(shader, Id::NONE, entry),
        shader,
        module,
        descriptors,
        origins,
        observation,
        decorations: Decorations::new(module),
        program: Program::default(),
        inst: entry,
        is_relaxed: false,
        effort: 0,
        types: FxHashMap::default(),
        bindings: FxHashMap::default(),
        callees: FxHashMap::default(),
        constants: FxHashMap::default(),
        is_constant: vec![],
        relaxed: FxHashSet::default(),
        sums: FxHashMap::default(),
        products: FxHashMap::default(),
        forwarded: FxHashMap::default(),
        prologue: vec![],
        used: None,
        scratch: Registers::new(&[Value::ZERO; 5]),
    };
    lowering.lower_globals()?;
    lowering.read_execution_modes(entry)?;
    lowering.declare_outputs(entry)?;
    lowering.lower_entry_point(entry)?;
    Ok(lowering.program)
}

struct Lowering<'a, 'w> {
    shader: &'w Shader,
    module: &'w Module,
    descriptors: &'a Bindings<'a>,
    origins: &'a mut Origins<'w>,
    observation: Observation,
    decorations: Decorations,
    program: Program,
    /// The instruction in hand.
    inst: &'w Instruction,
    origin: Origin,
    /// Whether it has `RelaxedPrecision`.
    is_relaxed: bool,
    effort: usize,
    types: FxHashMap<Id, Type>,
    bindings: FxHashMap<Id, Binding>,
    callees: FxHashMap<Id, Callee>,
    /// The register of each exact constant.
    constants: FxHashMap<u64, Register>,
    /// By register.
    is_constant: Vec<bool>,
    /// The registers whose values already allow for `RelaxedPrecision`.
    relaxed: FxHashSet<Register>,
    /// The registers that hold sums, which a driver may reorder.
    sums: FxHashMap<Register, Sum>,
    /// Those that hold products, with their factors.
    products: FxHashMap<Register, [Register; 2]>,
    /// For the registers of variables, a register that holds the same at this point of the block.
    forwarded: FxHashMap<Register, Register>,
    /// What sets up an invocation's global variables.
    prologue: Vec<(Step, Origin)>,
    /// The ids that the functions use, once it is needed.
    used: Option<FxHashSet<Id>>,
    /// Four operands and a result, for steps on constants.
    scratch: Registers,
}

impl<'w> Lowering<'_, 'w> {
    /// Takes an instruction in hand.
    fn begin(&mut self, block: Id, inst: &'w Instruction) {
        self.inst = inst;
        self.origin = self.origins.add(self.shader, block, inst);
        self.is_relaxed = self.decorations.is_relaxed(inst.id);
    }

    fn invalid(&self, problem: &str) -> Error {
        Error::Invalid(format!(
            "`{}` {problem}",
            self.module.print(self.inst).trim()
        ))
    }

    fn mistyped(&self) -> Error {
        self.invalid("has an operand or a result of the wrong type")
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::Unsupported(format!(
            "{what}, in `{}`",
            self.module.print(self.inst).trim()
        ))
    }

    fn too_large(&self) -> Error {
        self.unsupported("so large a shader or variable")
    }

    fn spend(&mut self, effort: usize) -> Lowered {
        self.effort = self.effort.saturating_add(effort);
        if self.effort > MOST_EFFORT || self.is_constant.len() > MOST_REGISTERS {
            return Err(self.too_large());
        }
        Ok(())
    }

    fn emit(&mut self, step: Step) {
        self.effort += 1;
        self.program.steps.push((step, self.origin));
    }

    fn register(&mut self) -> Register {
        self.program
            .registers
            .push(Value::vague(Rule::Uninitialised, self.origin));
        self.is_constant.push(false);
        Register(self.is_constant.len() as u32 - 1)
    }

    /// New registers for a value of this type, one after another.
    fn registers(&mut self, ty: Id) -> Lowered<Vec<Register>> {
        let count = self.scalar_count(ty)?;
        Ok((0..count).map(|_| self.register()).collect())
    }

    fn constant(&mut self, value: Value) -> Register {
        if let Value::Exact(bits) = value
            && let Some(&known) = self.constants.get(&bits)
        {
            return known;
        }
        let register = self.register();
        self.program.registers[register.0 as usize] = value;
        self.is_constant[register.0 as usize] = true;
        if let Value::Exact(bits) = value {
            self.constants.insert(bits, register);
        }
        register
    }

    fn bits(&mut self, bits: u64) -> Register {
        self.constant(Value::Exact(bits))
    }

    fn float(&mut self, number: f64, width: Width) -> Register {
        self.bits(width.float_bits(number))
    }

    fn value_of(&self, register: Register) -> Option<Value> {
        let at = register.0 as usize;
        self.is_constant[at].then(|| self.program.registers[at])
    }

    fn bits_of(&self, register: Register) -> Option<u64> {
        self.value_of(register)?.bits(self.origin).ok()
    }

    /// The bits of an id that must be a scalar constant.
    fn literal(&mut self, id: Id) -> Lowered<u64> {
        let register = self.scalar(id)?;
        self.bits_of(register)
            .ok_or_else(|| self.invalid("needs a constant"))
    }

    /// An operation whose operands and result have one width.
    fn apply(&mut self, operation: Operation, operands: &[Register], width: Width) -> Register {
        self.convert(operation, operands, width, width)
    }

    fn convert(
        &mut self,
        operation: Operation,
        operands: &[Register],
        width: Width,
        result_width: Width,
    ) -> Register {
        let mut step = Compute {
            operation,
            result: Register::default(),
            operands: [self.bits(0); 4],
            width,
            result_width,
            precision: self.precision(result_width),
        };
        for (slot, &operand) in step.operands.iter_mut().zip(operands) {
            *slot = operand;
        }
        if let Some(value) = self.fold(step) {
            return self.constant(value);
        }
        step.result = self.register();
        self.emit(Step::Compute(step));
        step.result
    }

    fn precision(&self, width: Width) -> Precision {
        match width {
            Width::WORD if self.is_relaxed => Precision::Relaxed,
            _ => Precision::of(width),
        }
    }

    /// The result of a step on constants. In a function, one that goes wrong is left to the run.
    fn fold(&mut self, mut step: Compute) -> Option<Value> {
        for (at, operand) in (0..).zip(&mut step.operands) {
            let value = self.value_of(*operand)?;
            *operand = Register(at);
            self.scratch.fill(*operand, 1, value);
        }
        step.result = Register(4);
        step.run(&mut self.scratch, 1, self.origin);
        let value = self.scratch.get(step.result, 0);
        match value.cause() {
            None => Some(value),
            Some(_) if !self.inst.op.is_constant() => None,
            Some(cause) if cause.rule.severity() == Severity::Fatal => {
                Some(Value::vague(Rule::OutsideDomain, self.origin))
            }
            Some(_) => Some(value),
        }
    }

    fn binding(&mut self, id: Id) -> Lowered<Binding> {
        if !self.bindings.contains_key(&id) {
            self.declare_global_variable(id)?;
        }
        Ok(self.bindings[&id].clone())
    }

    /// The registers of a value.
    fn scalars(&mut self, id: Id) -> Lowered<Rc<[Register]>> {
        match self.binding(id)? {
            Binding::Scalars(registers) => self.spend(registers.len()).map(|()| registers),
            Binding::Pointer(place) => Ok([self.address(place)?].into()),
        }
    }

    fn scalar(&mut self, id: Id) -> Lowered<Register> {
        match *self.scalars(id)? {
            [register] => Ok(register),
            _ => Err(self.mistyped()),
        }
    }

    /// Binds the instruction in hand to its result.
    fn define(&mut self, registers: Vec<Register>) -> Lowered {
        let Instruction { id, ty, .. } = *self.inst;
        if registers.len() != self.scalar_count(ty)? {
            return Err(self.mistyped());
        }
        let registers = if self.is_relaxed {
            self.relax_all(&registers, ty)?
        } else {
            registers
        };
        self.observe(&registers)?;
        self.bindings.insert(id, Binding::Scalars(registers.into()));
        Ok(())
    }

    fn observe(&mut self, registers: &[Register]) -> Lowered {
        /// Nobody wants a larger value as a constant.
        const MOST_SCALARS: usize = 256;
        let Instruction { id, ty, .. } = *self.inst;
        let is_wanted = self.observation == Observation::On
            && (1..=MOST_SCALARS).contains(&registers.len())
            && self.module.function_of(id).is_some();
        if !is_wanted {
            return Ok(());
        }
        let scalars: Vec<Scalar> = self.scalar_types(ty)?;
        if scalars.iter().all(|it| it.sort != Sort::Handle) {
            self.emit(Step::Observe(self.program.observed.len(), registers.into()));
            self.program.observed.push((id, scalars));
        }
        Ok(())
    }
}
