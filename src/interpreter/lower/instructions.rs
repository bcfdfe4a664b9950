//! Which way each instruction of a block is lowered, and those that need only a few lines.

use super::{Binding, Lowered, Lowering};
use crate::interpreter::program::{Axis, Classes, Derivative, Grain, Step};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::pipeline::Stage;
use crate::spirv::{Id, Instruction, Op};
use spirv::{GlslStd450Op as Glsl, Scope};

impl Lowering<'_, '_> {
    pub(super) fn lower_instruction(&mut self, inst: &Instruction) -> Lowered {
        let is_in = |first, last| (first..=last).contains(&inst.op);
        match inst.op {
            Op::Nop | Op::SelectionMerge | Op::LoopMerge | Op::Line | Op::NoLine => Ok(()),
            Op::Undef => self.blank(),
            Op::Variable => self.declare_variable(),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst),
            Op::ArrayLength => self.array_length(inst),
            Op::Load => {
                let place = self.pointer(inst.id_at(0))?;
                let value = self.load(place)?;
                self.define(value)
            }
            Op::Store => {
                let (place, value) = (self.pointer(inst.id_at(0))?, self.scalars(inst.id_at(1))?);
                self.store(place, &value)
            }
            Op::CopyMemory => {
                let (to, from) = (self.pointer(inst.id_at(0))?, self.pointer(inst.id_at(1))?);
                let value = self.load(from)?;
                self.store(to, &value)
            }
            Op::CopyObject | Op::CopyLogical => match self.binding(inst.id_at(0))? {
                Binding::Scalars(registers) => self.define(registers.to_vec()),
                pointer => {
                    self.bindings.insert(inst.id, pointer);
                    Ok(())
                }
            },
            Op::MemoryBarrier => {
                let classes = self.ordered_classes(inst.id_at(0), inst.id_at(1))?;
                self.emit(Step::MemoryBarrier(classes));
                Ok(())
            }
            Op::DemoteToHelperInvocation => {
                self.forget_forwarded();
                self.require_fragment().map(|()| self.emit(Step::Demote))
            }
            Op::IsHelperInvocationEXT => {
                let result = self.register();
                self.emit(Step::IsHelper(result));
                self.define(vec![result])
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended_instruction(inst),
            _ if is_in(Op::AtomicLoad, Op::AtomicXor) => self.atomic(inst),
            _ if is_in(Op::DPdx, Op::FwidthCoarse) => self.derivatives(inst),
            _ if is_in(Op::SampledImage, Op::ImageQuerySamples)
                || inst.op == Op::ImageTexelPointer =>
            {
                self.image_instruction(inst)
            }
            _ => self.lower_pure(inst),
        }
    }

    /// An instruction whose result depends on its operands alone.
    pub(super) fn lower_pure(&mut self, inst: &Instruction) -> Lowered {
        let result = match inst.op {
            Op::CompositeConstruct => return self.construct(inst),
            Op::CompositeExtract | Op::CompositeInsert => self.extract_or_insert(inst)?,
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.dynamic_component(inst)?,
            Op::Select => self.select(inst)?,
            Op::Bitcast => self.bitcast(inst.id_at(0), inst.ty)?,
            Op::Transpose => self.transpose(inst.id_at(0))?,
            op if (Op::VectorTimesMatrix..=Op::Dot).contains(&op) => self.product(inst)?,
            _ => self.arithmetic(inst)?,
        };
        self.define(result)
    }

    fn extended_instruction(&mut self, inst: &Instruction) -> Lowered {
        let set = self
            .module
            .def(inst.id_at(0))
            .map(|it| it.string(0))
            .unwrap_or_default();
        if set.starts_with("NonSemantic.") || set.contains("DebugInfo") {
            return Ok(());
        }
        let op = Glsl::from_u32(inst.word(1)).filter(|_| set == "GLSL.std.450");
        let op = op.ok_or_else(|| {
            self.unsupported(format!("the instructions of {}", set.escape_debug()))
        })?;
        let operands: Vec<Id> = inst.ids().skip(1).collect();
        let result = self.glsl_instruction(op, &operands)?;
        self.define(result)
    }

    pub(super) fn require_fragment(&self) -> Lowered {
        if self.shader.stage != Stage::Fragment {
            return Err(self.invalid("is only for fragment shaders"));
        }
        Ok(())
    }

    /// The memory that a barrier with this scope and these semantics orders for a whole workgroup.
    pub(super) fn ordered_classes(&mut self, scope: Id, semantics: Id) -> Lowered<Classes> {
        let is_narrow =
            [Scope::Subgroup as u64, Scope::Invocation as u64].contains(&self.literal(scope)?);
        Ok(Classes(if is_narrow {
            0
        } else {
            self.literal(semantics)? as u32
        }))
    }

    fn derivatives(&mut self, inst: &Instruction) -> Lowered<()> {
        let is_fine = matches!(inst.op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        let grain = if is_fine { Grain::Fine } else { Grain::Coarse };
        let mut result = vec![];
        for value in self.operand(inst.id_at(0))? {
            result.push(match inst.op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => {
                    self.derivative(value, Axis::X, grain)?
                }
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => {
                    self.derivative(value, Axis::Y, grain)?
                }
                _ => {
                    let both = [
                        self.derivative(value, Axis::X, grain)?,
                        self.derivative(value, Axis::Y, grain)?,
                    ];
                    let sizes = both.map(|it| self.glsl(Glsl::FAbs, &[it], Width::WORD));
                    self.core(Op::FAdd, &sizes, Width::WORD)
                }
            });
        }
        self.define(result)
    }

    pub(super) fn derivative(
        &mut self,
        value: Register,
        axis: Axis,
        grain: Grain,
    ) -> Lowered<Register> {
        self.require_fragment()?;
        self.program.takes_derivatives = true;
        let result = self.register();
        self.emit(Step::Derivative(Derivative {
            result,
            value,
            axis,
            grain,
        }));
        Ok(result)
    }
}
