//! Removes entry points and their execution modes, and lets another function take the place of one.

use spirv::{ExecutionMode, ExecutionModel};

use crate::reduce::module::interface::storage_class;
use crate::reduce::module::prelude::*;
use crate::spirv::Capability;

const USUAL_NAME: &str = "main";

/// Removes an entry point with its execution modes. Only a library can do without any.
pub fn remove(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let all = module.section(Section::EntryPoints);
    let is_library = module.has_capability(Capability::Linkage);
    if analysis.scope.keeps_interface() || all.len() == 1 && !is_library {
        return vec![];
    }
    let removal = |(at, entry): (usize, &Instruction)| {
        let function = entry.id_at(1);
        let remove = move |editor: &mut Editor| {
            let all = editor.analysis.module.section(Section::EntryPoints);
            // Cuts come in order, so this soon finds one.
            let mut others = all[at + 1..].iter().chain(&all[..at]);
            if !is_library && others.all(|it| editor.is_restated(it)) {
                return;
            }
            withdraw(editor, &all[at]);
        };
        Cut::new(function, remove).detail((entry.word(0), entry.string(2)))
    };
    all.iter().enumerate().map(removal).collect()
}

/// Removes an entry point, and with its function's last one the execution modes.
pub(super) fn withdraw(editor: &mut Editor, entry: &Instruction) {
    editor.restate(entry, None);
    let users = editor.analysis.users(entry.id_at(1));
    let users = |op: Op| users.iter().filter(move |it| it.op == op);
    if users(Op::EntryPoint).all(|it| editor.is_restated(it)) {
        let modes = users(Op::ExecutionMode).chain(users(Op::ExecutionModeId));
        modes.for_each(|mode| editor.restate(mode, None));
    }
}

/// Drops the only entry point's function in favour of another of its type. This gets rid of a call
/// that cannot be inlined.
pub fn promote(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let [entry] = module.section(Section::EntryPoints) else {
        return vec![];
    };
    let Some(main) = module.function(entry.id_at(1)) else {
        return vec![];
    };
    let is_replacement = |it: &&Function| {
        it.id() != main.id() && it.signature() == main.signature() && it.entry().is_some()
            // An entry point may not be exported too.
            && !module.has_decoration(it.id(), Decoration::LinkageAttributes)
    };
    let old = main.id();
    let promotion = |(rank, new): (usize, Id)| {
        let promote = move |editor: &mut Editor| {
            for section in [Section::EntryPoints, Section::ExecutionModes] {
                editor.module.edit_section(section, |all| {
                    all.iter_mut().for_each(|it| it.replace_uses(old, new))
                });
            }
        };
        Cut::new(new, promote).rank(rank)
    };
    // What the replacement uses is only known to be in the interface if the entry point called it.
    let is_listed = |function: &&Function| {
        let is_shared = |id: Id| module.op(id) == Some(Op::Variable) && module.site(id).is_none();
        let must_list = |id: Id| {
            module.version() >= (1, 4)
                || module
                    .def(id)
                    .is_some_and(crate::reduce::module::interface::is_stage_variable)
        };
        function
            .instructions()
            .flat_map(Instruction::ids)
            .all(|id| !is_shared(id) || !must_list(id) || entry.uses(id))
    };
    analysis
        .functions()
        .filter(is_replacement)
        .filter(is_listed)
        .map(Function::id)
        .enumerate()
        .map(promotion)
        .collect()
}

pub fn has_own_name(entry: &Instruction) -> bool {
    entry.string(2) != USUAL_NAME
}

/// Calls the only entry point `main`, since its own name may say what its owner would not publish.
pub fn rename(analysis: &Analysis) -> Vec<Cut> {
    match analysis.module.section(Section::EntryPoints) {
        [entry] if has_own_name(entry) && !analysis.scope.keeps_interface() => {
            let mut renamed = entry.clone();
            renamed.operands.truncate(2);
            let renamed = renamed
                .with_string(USUAL_NAME)
                .with_ids(entry.ids().skip(1));
            vec![Cut::replacing(entry, renamed)]
        }
        _ => vec![],
    }
}

/// Drops the execution modes that no stage requires.
pub fn strip_modes(analysis: &Analysis) -> Vec<Cut> {
    use ExecutionMode::*;
    let module = analysis.module;
    let is_optional = |inst: &&Instruction| match ExecutionMode::from_u32(inst.word(1)) {
        Some(LocalSize | LocalSizeId) => module.has_capability(Capability::Kernel),
        Some(DepthReplacing) => !is_built_in(module, spirv::BuiltIn::FragDepth),
        Some(
            EarlyFragmentTests | PostDepthCoverage | DepthGreater | DepthLess | DepthUnchanged,
        ) => true,
        Some(LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff | SubgroupSize) => true,
        Some(DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | FPFastMathDefault) => {
            true
        }
        Some(
            RoundingModeRTE
            | RoundingModeRTZ
            | SubgroupUniformControlFlowKHR
            | MaximallyReconvergesKHR,
        ) => true,
        _ => false,
    };
    let modes = module.section(Section::ExecutionModes).iter();
    modes
        .filter(|_| !analysis.scope.keeps_interface())
        .filter(is_optional)
        .map(Cut::dropping)
        .collect()
}

fn is_built_in(module: &Module, wanted: spirv::BuiltIn) -> bool {
    let ending = [Decoration::BuiltIn as u32, wanted as u32].map(Operand::Literal);
    module
        .section(Section::Annotations)
        .iter()
        .any(|inst| inst.operands.ends_with(&ending))
}

/// Makes a fragment or compute shader that uses nothing of its stage a vertex shader, which needs no
/// execution mode.
pub fn to_vertex_stage(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let [entry] = module.section(Section::EntryPoints) else {
        return vec![];
    };
    let model = ExecutionModel::from_u32(entry.word(0));
    let can_change = matches!(
        model,
        Some(ExecutionModel::Fragment | ExecutionModel::GLCompute)
    ) && !analysis.scope.keeps_interface()
        && module
            .instructions()
            .all(|inst| suits_any_stage(module, inst));
    let change = |editor: &mut Editor| {
        editor
            .module
            .edit_section(Section::ExecutionModes, Vec::clear);
        editor.module.edit_section(Section::EntryPoints, |all| {
            all[0].set(0, Operand::Literal(ExecutionModel::Vertex as u32))
        });
    };
    can_change
        .then(|| Cut::new(entry.id_at(1), change))
        .into_iter()
        .collect()
}

fn suits_any_stage(module: &Module, inst: &Instruction) -> bool {
    use Decoration::*;
    let is_plain = |word| {
        let decoration = Decoration::from_u32(word);
        matches!(
            decoration,
            Some(Location | Binding | DescriptorSet | RelaxedPrecision | NoContraction)
        ) || matches!(
            decoration,
            Some(Block | BufferBlock | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor)
        )
    };
    match inst.op {
        Op::Decorate => is_plain(inst.word(1)),
        Op::MemberDecorate => is_plain(inst.word(2)),
        Op::Variable => storage_class(inst).is_some_and(|class| class != StorageClass::Workgroup),
        // Only interpolation takes a pointer to an input.
        Op::ExtInst => !inst.ids().any(|id| {
            matches!(
                module.type_of(id),
                Some(Type::Pointer {
                    class: StorageClass::Input,
                    ..
                })
            )
        }),
        Op::TypeImage | Op::Kill | Op::TerminateInvocation => false,
        op => {
            op.is_pure() || op <= Op::ArrayLength || (Op::LoopMerge..=Op::Unreachable).contains(&op)
        }
    }
}
