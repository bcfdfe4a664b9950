//! The types of an instruction's result and operands, and which rules they go to.

use smallvec::SmallVec;

use super::{Verified, composites, ensure, glsl, memory, numeric};
use crate::spirv::{Capability, Id, Instruction, Module, Op, Type};

/// The layout of a scalar or vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lanes {
    pub width: u32,
    pub count: u32,
}

#[derive(Clone, Copy)]
pub struct Matrix {
    pub column: Id,
    pub component: Id,
    pub rows: u32,
    pub columns: u32,
}

/// One instruction, as the type rules see it. Each query gives `None` for a type of another sort,
/// and a rule that ends in `None` is broken.
pub struct Typing<'m> {
    pub module: &'m Module,
    pub inst: &'m Instruction,
    /// The types of the operands that are values.
    pub operands: SmallVec<[Id; 4]>,
}

impl Typing<'_> {
    fn lanes(&self, ty: Id, accepts: impl Fn(Type) -> bool) -> Option<Lanes> {
        let (lane, count) = self.module.lanes(ty).filter(|&(lane, _)| accepts(lane))?;
        Some(Lanes {
            width: lane.width().unwrap_or(0),
            count,
        })
    }

    pub fn float(&self, ty: Id) -> Option<Lanes> {
        self.lanes(ty, Type::is_float)
    }

    pub fn int(&self, ty: Id) -> Option<Lanes> {
        self.lanes(ty, Type::is_int)
    }

    pub fn unsigned(&self, ty: Id) -> Option<Lanes> {
        self.lanes(ty, |lane| matches!(lane, Type::Int { signed: false, .. }))
    }

    pub fn number(&self, ty: Id) -> Option<Lanes> {
        self.lanes(ty, |lane| lane.width().is_some())
    }

    pub fn boolean(&self, ty: Id) -> Option<Lanes> {
        self.lanes(ty, |lane| lane == Type::Bool)
    }

    pub fn is_int_scalar(&self, ty: Id) -> bool {
        self.module.ty(ty).is_some_and(Type::is_int)
    }

    /// The component type and count.
    pub fn vector(&self, ty: Id) -> Option<(Id, u32)> {
        match self.module.ty(ty)? {
            Type::Vector { component, count } => Some((component, count)),
            _ => None,
        }
    }

    pub fn matrix(&self, ty: Id) -> Option<Matrix> {
        let Type::Matrix {
            column,
            count: columns,
        } = self.module.ty(ty)?
        else {
            return None;
        };
        let (component, rows) = self.vector(column)?;
        Some(Matrix {
            column,
            component,
            rows,
            columns,
        })
    }

    /// The members of a struct that has two.
    pub fn pair(&self, ty: Id) -> Option<(Id, Id)> {
        let def = self
            .module
            .def(ty)
            .filter(|def| def.op == Op::TypeStruct && def.operands.len() == 2)?;
        Some((def.id_at(0), def.id_at(1)))
    }

    pub fn operands_are(&self, ty: Id) -> bool {
        self.operands.iter().all(|&operand| operand == ty)
    }

    /// Whether the type, or the scalar in it, comes from an extension that has no rules here.
    pub fn is_exotic(&self, ty: Id) -> bool {
        let ty = self.matrix(ty).map_or(ty, |matrix| matrix.column);
        match self.module.lanes(ty) {
            Some((Type::Other(op), _)) => !(Op::TypeImage..=Op::TypeSampledImage).contains(&op),
            other => other.is_none(),
        }
    }
}

/// Takes it that the instruction fits the grammar and that its operands are values. `name` is its
/// result, or else its block.
pub fn verify(module: &Module, inst: &Instruction, name: Id) -> Verified {
    if inst.op == Op::SpecConstantOp {
        let op = Op(inst.word(0));
        ensure(
            can_specialise(module, op),
            name,
            "has an opcode that no constant can have",
        )?;
        let operands = inst.operands.iter().skip(1).copied().collect();
        return verify(
            module,
            &Instruction {
                op,
                operands,
                ..inst.clone()
            },
            name,
        );
    }
    let operands = inst.ids().filter_map(|id| module.type_id_of(id)).collect();
    let typing = Typing {
        module,
        inst,
        operands,
    };
    if inst.op == Op::FunctionCall {
        return memory::verify_call(&typing);
    }
    if typing
        .operands
        .iter()
        .chain([&inst.ty])
        .any(|&ty| ty.is_some() && typing.is_exotic(ty))
    {
        return Ok(());
    }
    memory::verify(&typing)?;
    let rule = match inst.op {
        Op::ExtInst => glsl::types_agree,
        Op::Undef | Op::CopyLogical | Op::Select => composites::types_agree,
        op if (Op::VectorExtractDynamic..=Op::Transpose).contains(&op) => composites::types_agree,
        _ => numeric::types_agree,
    };
    ensure(
        rule(&typing) == Some(true),
        name,
        "has an operand or a result of the wrong type",
    )
}

fn can_specialise(module: &Module, op: Op) -> bool {
    const ALWAYS: [(Op, Op); 9] = [
        (Op::VectorShuffle, Op::VectorShuffle),
        (Op::CompositeExtract, Op::CompositeInsert),
        (Op::SConvert, Op::FConvert),
        (Op::SNegate, Op::SNegate),
        (Op::UDiv, Op::SDiv),
        (Op::UMod, Op::SMod),
        (Op::LogicalEqual, Op::SLessThanEqual),
        (Op::ShiftRightLogical, Op::Not),
        (
            Op::CooperativeMatrixLengthKHR,
            Op::CooperativeMatrixLengthKHR,
        ),
    ];
    let is_kernel = || module.has_capability(Capability::Kernel);
    match op {
        Op::IAdd | Op::ISub | Op::IMul | Op::CooperativeMatrixLengthNV => true,
        Op::QuantizeToF16 => module.has_capability(Capability::Shader),
        Op::UConvert => {
            module.version() >= (1, 4)
                || module.has_extension("SPV_AMD_gpu_shader_int16")
                || is_kernel()
        }
        Op::SpecConstantOp => false,
        _ => {
            ALWAYS
                .iter()
                .any(|&(first, last)| (first..=last).contains(&op))
                || is_kernel()
        }
    }
}
