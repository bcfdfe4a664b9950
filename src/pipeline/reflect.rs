//! What a module's declarations say about how to run it.

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, ExecutionMode};
use std::collections::BTreeMap;

use super::{PipelineError, Shader};
use crate::spirv::{Decoration, Id, IdTable, Instruction, Module, Op, Section, StorageClass, Type};

/// A variable at module scope.
#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// What it holds.
    pub ty: Id,
}

impl Variable {
    pub fn is_descriptor(self) -> bool {
        use StorageClass::*;
        matches!(self.class, Uniform | StorageBuffer | UniformConstant)
    }
}

/// All but untyped ones that do not say what they hold.
pub fn variables(module: &Module) -> impl Iterator<Item = Variable> {
    module.globals().iter().filter_map(|inst| {
        let ty = match inst.op {
            Op::Variable => module.pointee(inst.ty)?,
            Op::UntypedVariableKHR => inst.ids().next()?,
            _ => return None,
        };
        let class = StorageClass::from_u32(inst.word(0))?;
        let id = inst.id;
        Some(Variable { id, class, ty })
    })
}

/// The number in a decoration of `id` itself.
pub fn literal(module: &Module, id: Id, decoration: Decoration) -> Option<u32> {
    module
        .decorations(id)
        .find(|inst| inst.op == Op::Decorate && inst.word(1) == decoration as u32)
        .map(|inst| inst.word(2))
}

/// The number in a decoration of a struct's member; zero if that decoration has none.
pub fn member_literal(module: &Module, ty: Id, member: u32, decoration: Decoration) -> Option<u32> {
    module
        .decorations(ty)
        .filter(|inst| inst.op == Op::MemberDecorate)
        .find(|inst| inst.word(1) == member && inst.word(2) == decoration as u32)
        .map(|inst| inst.word(3))
}

/// The one that is named, or else `main`, or else the first.
pub fn entry_point_named<'m>(
    module: &'m Module,
    wanted: Option<&str>,
) -> Result<&'m Instruction, PipelineError> {
    let all = module.section(Section::EntryPoints);
    let first = all.first();
    let first = first.ok_or_else(|| PipelineError::Malformed("it has no entry point".into()))?;
    let found = all
        .iter()
        .find(|it| it.string(2) == wanted.unwrap_or("main"));
    match (found, wanted) {
        (None, Some(wanted)) => Err(PipelineError::NoSuchEntry {
            wanted: wanted.into(),
            known: all.iter().map(|it| it.string(2)).collect(),
        }),
        (found, _) => Ok(found.unwrap_or(first)),
    }
}

/// The instruction that gives the shader's entry point this mode.
pub fn execution_mode(shader: &Shader, mode: ExecutionMode) -> Option<&Instruction> {
    let function = shader.entry_point()?.id_at(1);
    let modes = shader.module.section(Section::ExecutionModes);
    modes
        .iter()
        .find(|inst| inst.id_at(0) == function && inst.word(1) == mode as u32)
}

/// The ids that the entry point's function names, and the functions that it calls.
pub fn used_ids(shader: &Shader) -> FxHashSet<Id> {
    let mut used = FxHashSet::default();
    let mut pending: Vec<Id> = Vec::from_iter(shader.entry_point().map(|it| it.id_at(1)));
    while let Some(id) = pending.pop() {
        if let Some(function) = shader.module.function(id) {
            // Debug information names variables that the code does not use.
            let code = function
                .instructions()
                .filter(|inst| !is_debug(shader, inst));
            pending.extend(
                code.flat_map(Instruction::ids)
                    .filter(|&it| used.insert(it)),
            );
        }
    }
    used
}

fn is_debug(shader: &Shader, inst: &Instruction) -> bool {
    let set = || shader.module.def(inst.id_at(0));
    inst.op == Op::ExtInst && set().is_some_and(|set| set.string(0).starts_with("NonSemantic."))
}

/// The value of a 32-bit integer constant. `specialisation` holds values by `SpecId`.
pub fn evaluate(
    module: &Module,
    wanted: Id,
    specialisation: &BTreeMap<u32, u32>,
) -> Result<u32, PipelineError> {
    if let Some(constant) = module.def(wanted).filter(|it| it.op == Op::Constant) {
        return Ok(constant.word(0));
    }
    let mut known = IdTable::<Option<u32>>::default();
    for inst in module.globals() {
        let operand = |at| known.get(inst.id_at(at));
        let value = match inst.op {
            Op::Constant => Some(inst.word(0)),
            Op::SpecConstant => literal(module, inst.id, Decoration::SpecId)
                .and_then(|id| specialisation.get(&id).copied())
                .or(Some(inst.word(0))),
            Op::SpecConstantOp => operand(1)
                .zip(operand(2))
                .and_then(|(left, right)| apply(Op(inst.word(0)), left, right)),
            _ => continue,
        };
        known.set(inst.id, value);
        if inst.id == wanted {
            break;
        }
    }
    let unknown = || PipelineError::Unsupported(format!("the value of the size {wanted}"));
    known.get(wanted).ok_or_else(unknown)
}

fn apply(op: Op, left: u32, right: u32) -> Option<u32> {
    match op {
        Op::IAdd => Some(left.wrapping_add(right)),
        Op::ISub => Some(left.wrapping_sub(right)),
        Op::IMul => Some(left.wrapping_mul(right)),
        Op::UDiv => left.checked_div(right),
        Op::SDiv => (left.cast_signed().checked_div(right.cast_signed())).map(i32::cast_unsigned),
        Op::ShiftLeftLogical => left.checked_shl(right),
        Op::ShiftRightLogical => left.checked_shr(right),
        _ => None,
    }
}

/// The size of a compute, task or mesh shader's workgroups.
pub fn group_size(shader: &Shader) -> Result<[u32; 3], PipelineError> {
    let module = &shader.module;
    let built_in = module.globals().iter().find(|inst| {
        inst.op.is_constant()
            && literal(module, inst.id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
    });
    let constants = |inst: &Instruction, first: usize| {
        let [x, y, z] = [0, 1, 2]
            .map(|axis| evaluate(module, inst.id_at(first + axis), &shader.specialisation));
        Ok([x?, y?, z?])
    };
    match (
        built_in,
        execution_mode(shader, ExecutionMode::LocalSizeId),
        execution_mode(shader, ExecutionMode::LocalSize),
    ) {
        (Some(size), ..) => constants(size, 0),
        (_, Some(mode), _) => constants(mode, 2),
        (.., Some(mode)) => Ok([2, 3, 4].map(|at| mode.word(at))),
        _ => Err(PipelineError::Malformed(
            "it gives no workgroup size".into(),
        )),
    }
}

/// The least workgroup memory that the shader takes: that of the variables that it uses, with no padding.
pub fn workgroup_bytes(shader: &Shader) -> u64 {
    let module = &shader.module;
    let mut sizes = IdTable::<u64>::default();
    for inst in module.globals() {
        let size = match module.ty(inst.id) {
            Some(Type::Bool) => 4,
            Some(Type::Int { width, .. } | Type::Float { width }) => u64::from(width / 8),
            Some(
                Type::Vector {
                    component: part,
                    count,
                }
                | Type::Matrix {
                    column: part,
                    count,
                },
            ) => sizes.get(part).saturating_mul(count.into()),
            Some(Type::Array { element, length }) => {
                let length = evaluate(module, length, &shader.specialisation).unwrap_or(1);
                sizes.get(element).saturating_mul(length.into())
            }
            Some(Type::Struct) => inst
                .ids()
                .fold(0, |sum: u64, it| sum.saturating_add(sizes.get(it))),
            _ => continue,
        };
        sizes.set(inst.id, size);
    }
    let used = used_ids(shader);
    let shared =
        variables(module).filter(|it| it.class == StorageClass::Workgroup && used.contains(&it.id));
    let sizes = shared.map(|it| sizes.get(it.ty));
    // Blocks with a layout of their own all start at the same place.
    match module.has_capability(spirv::Capability::WorkgroupMemoryExplicitLayoutKHR) {
        true => sizes.max().unwrap_or(0),
        false => sizes.fold(0, u64::saturating_add),
    }
}
