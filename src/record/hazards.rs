//! What a pass must ask before it proposes a step. The preconditions accept all that spirv-fuzz does,
//! and some of that changes a shader's meaning or makes it invalid.

use rustc_hash::FxHashSet;
use spirv::GlslStd450Op as Glsl;

use super::places::Use;
use super::recorder::Recorder;
use super::rules::is_computable;
use crate::spirv::{Decoration, Id, Instruction, Module, Op, Section, Site, StorageClass, Type};

/// Limits on plain data, which passes spell out part by part.
const MOST_SCALARS: u32 = 512;
const DEEPEST_TYPE: u32 = 6;
/// How many definitions back a value or a pointer is traced.
const FARTHEST_TRACE: usize = 4;

/// Whether any variable, parameter or constant may have the type, and it is of a modest size.
pub fn is_plain(module: &Module, ty: Id) -> bool {
    scalars_in(module, ty, DEEPEST_TYPE).is_some()
}

fn scalars_in(module: &Module, ty: Id, depth: u32) -> Option<u32> {
    use Decoration::{ArrayStride, Block, BufferBlock, BuiltIn, Offset};
    let inner = |part| scalars_in(module, part, depth.checked_sub(1)?);
    let modest = |count: Option<u32>| count.filter(|count| (1..=MOST_SCALARS).contains(count));
    let count = match module.ty(ty)? {
        scalar if scalar.is_scalar() => is_computable(module, scalar).then_some(1),
        Type::Struct => module
            .members(ty)
            .try_fold(0, |sum, member| modest(Some(sum + inner(member)?))),
        other => module.part_count(ty)?.checked_mul(inner(other.element()?)?),
    };
    let is_interface = module.is_decorated(ty)
        && [Block, BufferBlock, BuiltIn, Offset, ArrayStride]
            .into_iter()
            .any(|it| module.has_decoration(ty, it));
    modest(count).filter(|_| !is_interface)
}

/// Whether the type is, or points to something that holds, a pointer into a physical storage buffer. A
/// parameter of such a type must be decorated as aliased or not.
pub fn involves_buffer_address(module: &Module, pointer: Id) -> bool {
    let parts = module
        .pointee(pointer)
        .map_or(vec![], |it| module.nested_types(it));
    parts.into_iter().chain([pointer]).any(|ty| {
        matches!(
            module.ty(ty),
            Some(Type::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            })
        )
    })
}

/// Whether every entry point may use the variable without a change to its interface.
pub fn is_listed(module: &Module, variable: &Instruction) -> bool {
    let entry_points = module.section(Section::EntryPoints);
    let must_be_listed = match StorageClass::from_u32(variable.word(0)) {
        Some(StorageClass::Function) => false,
        Some(StorageClass::Input | StorageClass::Output) => true,
        // The entry points may be of stages that have different sorts of memory.
        class => {
            module.version() >= (1, 4)
                || entry_points.len() > 1 && class != Some(StorageClass::Private)
        }
    };
    !must_be_listed
        || entry_points
            .iter()
            .all(|entry_point| entry_point.uses(variable.id))
}

/// Whether some part of the value comes from an `OpUndef`. A branch on such a value is undefined
/// behaviour, and `x + y - y` is not `x` for such a `y`.
pub fn may_be_undefined(module: &Module, value: Id) -> bool {
    fn within(module: &Module, value: Id, steps: usize) -> bool {
        module.def(value).is_some_and(|def| match def.op {
            Op::Undef => true,
            Op::VectorShuffle if def.words().any(|lane| lane == u32::MAX) => true,
            op if op.is_pure() || op.is_constant() => {
                steps > 0 && def.ids().any(|id| within(module, id, steps - 1))
            }
            _ => false,
        })
    }
    within(module, value, FARTHEST_TRACE)
}

/// Whether some operands make the instruction undefined behaviour, so that it must keep its guard.
pub fn may_trap(module: &Module, inst: &Instruction) -> bool {
    match inst.op {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
            !matches!(module.constant_bits(inst.id_at(1)), Some(1..0x8000_0000))
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => inst
            .ids()
            .last()
            .and_then(|index| module.constant_bits(index))
            .is_none(),
        // An index out of bounds is undefined even if nothing uses the pointer.
        op if op.is_access_chain() => inst
            .ids()
            .skip(1)
            .any(|index| module.constant_bits(index).is_none()),
        _ => false,
    }
}

/// Whether some operands give the instruction an undefined value. Its constants are taken to be sound.
pub fn has_limited_domain(module: &Module, inst: &Instruction) -> bool {
    use Glsl::*;
    let varies = |id| !module.op(id).is_some_and(Op::is_constant);
    if is_glsl_operation(module, inst) {
        return match Glsl::from_u32(inst.word(1)) {
            Some(FClamp | UClamp | SClamp | NClamp) => inst.ids().skip(2).any(varies),
            Some(SmoothStep) => inst.ids().skip(1).take(2).any(varies),
            Some(Asin | Acos | Atan2 | Acosh | Atanh | Pow | Log | Log2 | Sqrt | InverseSqrt) => {
                true
            }
            Some(Normalize | MatrixInverse | Ldexp) => true,
            _ => false,
        };
    }
    match inst.op {
        Op::SRem | Op::SMod | Op::ConvertFToU => true,
        Op::FDiv | Op::FRem | Op::FMod => varies(inst.id_at(1)),
        op if (Op::ShiftRightLogical..=Op::ShiftLeftLogical).contains(&op) => varies(inst.id_at(1)),
        Op::BitFieldSExtract | Op::BitFieldUExtract => inst.ids().skip(1).any(varies),
        Op::BitFieldInsert => inst.ids().skip(2).any(varies),
        _ => false,
    }
}

pub fn is_glsl_operation(module: &Module, inst: &Instruction) -> bool {
    inst.op == Op::ExtInst
        && module
            .def(inst.id_at(0))
            .is_some_and(|set| set.string(0) == "GLSL.std.450")
}

/// Whether the operand may be any value of its type. Scopes, offsets and the like must be constants,
/// so a constant gives way only in instructions that are known to allow it.
pub fn may_vary(module: &Module, used: Use) -> bool {
    let user = &module[used.site];
    let takes_any = matches!(
        user.op,
        Op::Store | Op::FunctionCall | Op::ReturnValue | Op::BranchConditional
    ) || user.op.is_pure()
        || is_glsl_operation(module, user);
    // spirv-fuzz takes an index that it made dynamic for a literal, and would never rename another id there.
    let is_lane = matches!(user.op, Op::VectorExtractDynamic | Op::VectorInsertDynamic)
        && used.operand + 1 == user.operands.len();
    match module.op(used.id) {
        Some(op) if op.is_constant() => takes_any && !is_lane,
        _ => {
            user.op != Op::ExtInst
                || takes_any && module.type_of(used.id).is_some_and(|ty| !ty.is_pointer())
        }
    }
}

/// `code`, and the instructions of all that it calls, however indirectly.
pub fn with_callees<'m>(
    module: &'m Module,
    mut code: Vec<&'m Instruction>,
) -> Vec<&'m Instruction> {
    let (mut seen, mut next) = (FxHashSet::default(), 0);
    while let Some(&inst) = code.get(next) {
        next += 1;
        if inst.op == Op::FunctionCall && seen.insert(inst.id_at(0)) {
            code.extend(
                module
                    .function(inst.id_at(0))
                    .into_iter()
                    .flat_map(|callee| callee.instructions()),
            );
        }
    }
    code
}

/// Whether the code may rely on neighbouring invocations running it together, as derivatives,
/// barriers and subgroup operations do. Any instruction that is not known to be private counts.
pub fn needs_convergence(module: &Module, code: Vec<&Instruction>) -> bool {
    use Op as O;
    with_callees(module, code).into_iter().any(|inst| {
        let op = inst.op;
        let is_private = op.is_pure()
            || op.is_merge()
            || op.is_terminator()
            || is_glsl_operation(module, inst)
            || (O::Function..=O::CopyMemory).contains(&op)
            || (O::AtomicLoad..=O::AtomicXor).contains(&op)
            || matches!(
                op,
                O::Label | O::Image | O::SampledImage | O::ImageFetch | O::ImageSampleExplicitLod
            );
        !is_private
    })
}

impl Recorder<'_> {
    /// Whether a copy of the code would be valid and compute the same. Copies and moved results lose
    /// their decorations, and of the shader's own, only a relaxed precision can be done without.
    pub fn survives_copying(&self, code: &[&Instruction]) -> bool {
        let mut decorations = code
            .iter()
            .flat_map(|inst| self.original.decorations(inst.id));
        decorations.all(|it| it.word(1) == Decoration::RelaxedPrecision as u32)
    }

    /// Whether a load before `site` would be in bounds, race with nothing and give a defined value.
    pub fn is_readable(&self, pointer: Id, site: Site) -> bool {
        let module = self.module();
        if self.is_dead(site) || self.cx.facts.is_pointee_irrelevant(pointer) {
            return true;
        }
        let base = |def: &&Instruction| {
            let is_fixed = def
                .ids()
                .skip(1)
                .all(|index| module.constant_bits(index).is_some());
            module
                .def(def.id_at(0))
                .filter(|_| is_fixed && (def.op.is_access_chain() || def.op == Op::CopyObject))
        };
        let root = std::iter::successors(module.def(pointer), base)
            .take(FARTHEST_TRACE)
            .last();
        let Some(variable) = root.filter(|root| root.op == Op::Variable) else {
            return false;
        };
        match module.ty(variable.ty) {
            Some(Type::Pointer {
                class: StorageClass::Input | StorageClass::PushConstant,
                ..
            }) => true,
            Some(Type::Pointer {
                class: StorageClass::Uniform,
                pointee,
            }) => module.has_decoration(pointee, Decoration::Block),
            Some(Type::Pointer {
                class: StorageClass::Function | StorageClass::Private,
                ..
            }) => {
                let mut code = module
                    .function_of(site.block)
                    .into_iter()
                    .flat_map(|function| function.sites());
                variable.id_at(1).is_some()
                    || code.any(|(at, inst)| {
                        inst.op == Op::Store
                            && inst.id_at(0) == variable.id
                            && at != site
                            && module.site_dominates(at, site)
                    })
            }
            _ => false,
        }
    }
}
