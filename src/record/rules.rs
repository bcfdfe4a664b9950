//! What a module's capabilities, stages and debug information forbid.
//!
//! Preconditions must accept all that spirv-fuzz does, and the verifier knows only the rules that
//! hold in every module. So each step is applied first, and what it added is then held against the
//! rules here, whichever pass proposed it. They err on the side of refusing.

use rustc_hash::FxHashSet;
use spirv::ExecutionModel;

use super::unknown;
use crate::spirv::{
    Block, Capability, Decoration, Function, Id, Instruction, Module, Op, Section, Site,
    StorageClass, Type,
};

/// SPIR-V's universal limit.
const MOST_PARAMETERS: usize = 255;
/// Its number in `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_FUNCTION_DEFINITION: u32 = 101;

/// No step changes what these are drawn from.
pub struct Rules {
    pub is_shader: bool,
    pub is_kernel: bool,
    has_matrices: bool,
    has_addresses: bool,
    has_mesh_stage: bool,
    has_unknown_code: bool,
    /// Functions that something other than a call relies on: callbacks, exports, imports and those
    /// that debug information describes.
    fixed_signatures: FxHashSet<Id>,
}

impl Rules {
    pub fn of(module: &Module) -> Rules {
        let stages = module.section(Section::EntryPoints).iter();
        let code = || module.functions().flat_map(Function::sites);
        let users = code().map(|(_, inst)| inst).chain(module.globals());
        let referred = users
            .filter(|inst| inst.op != Op::FunctionCall)
            .flat_map(unknown::possible_ids)
            .filter(|&id| module.function(id).is_some());
        let linked = module
            .functions()
            .map(Function::id)
            .filter(|&id| module.has_decoration(id, Decoration::LinkageAttributes));
        Rules {
            is_shader: module.has_capability(Capability::Shader),
            is_kernel: module.has_capability(Capability::Kernel),
            has_matrices: module.has_capability(Capability::Matrix),
            has_addresses: module.has_capability(Capability::Addresses),
            has_mesh_stage: stages
                .map(|entry_point| entry_point.word(0))
                .any(|stage| stage == ExecutionModel::MeshEXT as u32),
            has_unknown_code: code().any(|(_, inst)| unknown::is_unknown(inst)),
            fixed_signatures: referred.chain(linked).collect(),
        }
    }

    /// Whether the step from `before` to `after` leaves a valid module valid.
    pub fn allow(&self, before: &Module, after: &Module) -> bool {
        let added = |section| {
            let known = before.section(section).len();
            after.section(section).get(known..).unwrap_or_default()
        };
        let mut declared = added(Section::Globals)
            .iter()
            .chain(added(Section::Annotations));
        // Snapshots share each function that the step left alone.
        let old = before.functions().map(Some).chain(std::iter::repeat(None));
        let mut changed = old
            .zip(after.functions())
            .filter(|(old, new)| !old.is_some_and(|old| std::ptr::eq(old, *new)));
        declared.all(|inst| self.allow_declaration(after, inst))
            && changed.all(|(_, function)| self.allow_function(before, after, function))
    }

    fn allow_declaration(&self, module: &Module, inst: &Instruction) -> bool {
        match module.ty(inst.id) {
            Some(Type::Int { signed, .. }) => !(signed && self.is_kernel),
            Some(Type::Matrix { .. }) => self.has_matrices,
            Some(Type::Pointer { class, .. }) => class != StorageClass::Private || self.is_shader,
            // Steps add only `RelaxedPrecision` and `NoContraction`.
            _ => inst.op != Op::Decorate || self.is_shader,
        }
    }

    fn allow_function(&self, before: &Module, after: &Module, function: &Function) -> bool {
        let old = before.function(function.id());
        let keeps_signature = old.is_none_or(|old| old.params == function.params);
        let keeps_description = old.is_none_or(|old| {
            end_of_description(before, old).is_some()
                == end_of_description(after, function).is_some()
        });
        let is_shared = |block: &Block| {
            let old = before.block(block.id());
            old.is_some_and(|old| std::ptr::eq(old, block))
        };
        let changed = function.blocks().filter(|block| !is_shared(block));
        let allow_instruction = |(site, inst): (Site, &Instruction)| {
            let is_in_place = !is_description(after, inst)
                || inst.id_at(3) == function.id()
                    && function.entry().map(Block::id) == Some(site.block);
            let is_old = before.op(inst.id) == Some(inst.op);
            is_in_place && (is_old || self.allow_new(after, inst))
        };
        function.params.len() <= MOST_PARAMETERS
            && (keeps_signature || !self.fixed_signatures.contains(&function.id()))
            && keeps_description
            && changed.flat_map(Block::sites).all(allow_instruction)
            && (!self.has_unknown_code || unknown::are_left_alone(before, after, function))
            && after.verify_edit(before, function.id()).is_ok()
    }

    fn allow_new(&self, module: &Module, inst: &Instruction) -> bool {
        let is_output = |pointer| {
            let class = StorageClass::Output;
            matches!(module.type_of(pointer), Some(Type::Pointer { class: it, .. }) if it == class)
        };
        match inst.op {
            Op::Phi | Op::Select | Op::Undef => self.is_first_class(module, inst.ty),
            // A mesh shader may not read its outputs, even in dead code.
            Op::Load => !(self.has_mesh_stage && is_output(inst.id_at(0))),
            Op::CopyMemory => !(self.has_mesh_stage && is_output(inst.id_at(1))),
            Op::Kill | Op::QuantizeToF16 => self.is_shader,
            op if (Op::BitFieldInsert..=Op::BitReverse).contains(&op) => self.is_shader,
            Op::SatConvertSToU | Op::SatConvertUToS => self.is_kernel,
            op if (Op::IsFinite..=Op::Unordered).contains(&op) => self.is_kernel,
            _ => true,
        }
    }

    /// Whether values of the type may be chosen between. Images, logical pointers, numbers that may
    /// only be stored, and all types that extensions add may not.
    fn is_first_class(&self, module: &Module, ty: Id) -> bool {
        let is_allowed = |part| match module.ty(part) {
            Some(Type::Pointer { class, .. }) => {
                self.has_addresses || class == StorageClass::PhysicalStorageBuffer
            }
            Some(other) => other.is_composite() || is_computable(module, other),
            None => false,
        };
        module.nested_types(ty).into_iter().all(is_allowed)
    }
}

/// Whether it is a scalar that any instruction may work on. Without its own capability, a narrow
/// one may only be loaded, stored and converted.
pub fn is_computable(module: &Module, ty: Type) -> bool {
    match ty {
        Type::Int { width: 8, .. } => module.has_capability(Capability::Int8),
        Type::Int { width: 16, .. } => module.has_capability(Capability::Int16),
        Type::Float { width: 16 } => module.has_capability(Capability::Float16),
        _ => ty == Type::Bool || matches!(ty.width(), Some(32 | 64)),
    }
}

/// Whether it is a `DebugFunctionDefinition`, which must stay in the first block of its function.
pub fn is_description(module: &Module, inst: &Instruction) -> bool {
    inst.op == Op::ExtInst
        && inst.word(1) == DEBUG_FUNCTION_DEFINITION
        && module
            .def(inst.id_at(0))
            .is_some_and(|set| set.string(0).starts_with("NonSemantic.Shader.DebugInfo."))
}

/// The index after the function's `DebugFunctionDefinition` in its first block, if it has one.
pub fn end_of_description(module: &Module, function: &Function) -> Option<usize> {
    let mut body = function.entry()?.body.iter();
    Some(body.position(|inst| is_description(module, inst))? + 1)
}
