//! Constants and variables.

use super::pointers::{Place, Space};
use super::types::Shape;
use super::{Binding, Lowered, Lowering};
use crate::interpreter::bindings::Bindings;
use crate::interpreter::program::{Address, Pointer, Sort, Step, WorkgroupVariable};
use crate::interpreter::registers::Register;
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Value, Width};
use crate::spirv::{Decoration, Id, Instruction, Op, StorageClass};

impl Lowering<'_, '_> {
    /// All but variables. Those wait for their first use, since they may be another stage's.
    pub(super) fn lower_globals(&mut self) -> Lowered {
        for inst in self.module.globals() {
            self.begin(Id::NONE, inst);
            // A driver may relax a constant only in a relaxed operation.
            self.is_relaxed = false;
            let specialised = self.decorations.get(inst.id, Decoration::SpecId);
            let specialised = specialised
                .and_then(|id| self.shader.specialisation.get(&id))
                .copied();
            match inst.op {
                op if op.is_type() => self.declare_type()?,
                Op::Variable | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
                Op::ConstantTrue
                | Op::ConstantFalse
                | Op::SpecConstantTrue
                | Op::SpecConstantFalse => {
                    let is_true = matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue);
                    let register = self.bits(specialised.map_or(is_true, |it| it != 0).into());
                    self.define(vec![register])?;
                }
                Op::Constant | Op::SpecConstant => {
                    let width = self.component(inst.ty)?.width;
                    if specialised.is_some() && width != Width::WORD {
                        return Err(
                            self.unsupported("specialising a constant that has not 32 bits")
                        );
                    }
                    let default = u64::from(inst.word(1)) << 32 | u64::from(inst.word(0));
                    let register = self.bits(specialised.map_or(default, u64::from) & width.ones());
                    self.define(vec![register])?;
                }
                Op::ConstantComposite | Op::SpecConstantComposite => self.construct(inst)?,
                Op::ConstantNull | Op::Undef => self.blank()?,
                Op::SpecConstantOp => {
                    self.lower_pure(&Instruction {
                        op: Op(inst.word(0)),
                        operands: inst.operands.iter().skip(1).copied().collect(),
                        ..inst.clone()
                    })?;
                    if !self.program.steps.is_empty() {
                        return Err(self.invalid("needs constants"));
                    }
                }
                _ => return Err(self.unsupported(inst.op)),
            }
        }
        Ok(())
    }

    /// `OpUndef` or `OpConstantNull`. A null pointer is as useless as an undefined one.
    pub(super) fn blank(&mut self) -> Lowered {
        let undefined = self.constant(Value::vague(Rule::Undef, self.origin));
        let null = if self.inst.op == Op::Undef {
            undefined
        } else {
            self.bits(0)
        };
        let scalars = self.scalar_types(self.inst.ty)?.into_iter();
        self.define(
            scalars
                .map(|it| {
                    if it.sort == Sort::Handle {
                        undefined
                    } else {
                        null
                    }
                })
                .collect(),
        )
    }

    /// Binds `id`, which has no binding yet and so must be a global variable.
    pub(super) fn declare_global_variable(&mut self, id: Id) -> Lowered {
        let is_global =
            |inst: &&Instruction| inst.op == Op::Variable && self.module.site(id).is_none();
        let variable = self.module.def(id).filter(is_global);
        let variable = variable
            .ok_or_else(|| self.invalid(&format!("uses {id}, which is not defined there")))?;
        let (user, first_step) = (
            (self.inst, self.origin, self.is_relaxed),
            self.program.steps.len(),
        );
        self.begin(Id::NONE, variable);
        self.declare_variable()?;
        self.prologue.extend(self.program.steps.drain(first_step..));
        (self.inst, self.origin, self.is_relaxed) = user;
        Ok(())
    }

    /// Binds the variable in hand, and emits what gives it its first value.
    pub(super) fn declare_variable(&mut self) -> Lowered {
        let Shape::Pointer(class, ty) = self.shape(self.inst.ty)? else {
            return Err(self.mistyped());
        };
        let mut space = self.space(class)?;
        let mut slopes = 0;
        let address = match class {
            StorageClass::Workgroup => self.workgroup_variable(ty)?.0,
            StorageClass::PushConstant => Address::new(Bindings::PUSH_CONSTANTS, 0).0,
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                let descriptors = self.bound_descriptors(ty)?;
                if let Shape::Array(..) = self.shape(ty)? {
                    space = Space::Buffers(descriptors.len() as u32);
                }
                Address::new(descriptors.start, 0).0
            }
            StorageClass::UniformConstant => {
                let descriptors = self.bound_descriptors(ty)?;
                let (element, _) = self.shape(ty)?.elements().unwrap_or((ty, None));
                let copies = self.scalar_count(element)?;
                self.spend(copies * descriptors.len())?;
                space = Space::Handles(descriptors.len() as u32);
                let first = self.program.registers.len();
                for descriptor in descriptors.flat_map(|it| std::iter::repeat_n(it, copies)) {
                    let register = self.register();
                    self.program.registers[register.0 as usize] = Value::Exact(descriptor as u64);
                }
                first as u64
            }
            _ => {
                let first = Register(self.program.registers.len() as u32);
                let registers = self.registers(ty)?;
                match class {
                    StorageClass::Input => slopes = self.declare_input(ty, &registers)?,
                    StorageClass::Output => self.declare_output(ty, &registers)?,
                    _ => {}
                }
                if class != StorageClass::Input {
                    self.initialise(class, first, &registers)?;
                }
                first.0.into()
            }
        };
        let place = Place {
            is_relaxed: self.is_relaxed,
            slopes,
            ..Place::new(
                Pointer {
                    base: self.bits(address),
                    offset: 0,
                },
                ty,
                space,
            )
        };
        self.bindings.insert(self.inst.id, Binding::Pointer(place));
        Ok(())
    }

    fn initialise(
        &mut self,
        class: StorageClass,
        first: Register,
        registers: &[Register],
    ) -> Lowered {
        let initialiser = self.inst.id_at(1);
        if !initialiser.is_some() {
            let rule = if class == StorageClass::Output {
                Rule::Unwritten
            } else {
                Rule::Uninitialised
            };
            let value = Value::vague(rule, self.origin);
            self.emit(Step::Fill {
                first,
                count: registers.len() as u32,
                value,
            });
            return Ok(());
        }
        if self.module.op(initialiser) == Some(Op::Variable) {
            return Err(self.unsupported("a variable as an initialiser"));
        }
        for (&to, &from) in registers.iter().zip(self.scalars(initialiser)?.iter()) {
            self.emit(Step::Copy { to, from });
        }
        Ok(())
    }

    fn workgroup_variable(&mut self, ty: Id) -> Lowered<Address> {
        let variables = &self.program.workgroup_variables;
        let start = variables.last().map_or(0, |it| it.bytes.end);
        let bytes = start..start + self.scalar_count(ty)? * Space::WORKGROUP_SCALAR_BYTES as usize;
        let initial = match self.module.op(self.inst.id_at(1)) {
            None => Value::vague(Rule::Uninitialised, self.origin),
            Some(Op::ConstantNull) => Value::ZERO,
            Some(_) => return Err(self.invalid("must start as null")),
        };
        self.program
            .workgroup_variables
            .push(WorkgroupVariable { bytes, initial });
        Ok(Address::new(Bindings::WORKGROUP, start))
    }

    fn bound_descriptors(&self, ty: Id) -> Lowered<std::ops::Range<usize>> {
        let [set, number] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|it| self.decorations.get(self.inst.id, it).unwrap_or(0));
        let needed = match self.shape(ty)? {
            Shape::Array(_, Some(count)) => count as usize,
            _ => 1,
        };
        let found = self
            .descriptors
            .find(set, number)
            .filter(|it| it.len() >= needed);
        found.ok_or_else(|| {
            self.invalid(&format!(
                "needs more than is bound at set {set}, binding {number}"
            ))
        })
    }
}
