//! Strips the capabilities and extensions that nothing needs any more.

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr;
use rustc_hash::FxHashSet;

use crate::reduce::module::prelude::*;
use crate::spirv::Capability;

pub fn strip(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut needs = Needs::default();
    // There is no telling what an instruction beyond the grammar needs.
    if parse_words(module.to_words(), &mut needs).is_err() {
        return vec![];
    }
    let is_idle = |inst: &&Instruction| {
        Capability::from_u32(inst.word(0))
            .is_some_and(|it| !needs.includes(module, it) && !is_needed_by_rule(module, it))
    };
    let is_unneeded = |inst: &&Instruction| {
        let name = inst.string(0);
        let mut imports = module
            .section(Section::Imports)
            .iter()
            .map(|import| import.string(0));
        let enables = |set: String| {
            set == name || set.starts_with("NonSemantic.") && name == "SPV_KHR_non_semantic_info"
        };
        !needs.extensions.contains(&*name) && !imports.any(enables)
    };
    let capabilities = module.section(Section::Capabilities).iter().filter(is_idle);
    capabilities
        .chain(
            module
                .section(Section::Extensions)
                .iter()
                .filter(is_unneeded),
        )
        .map(Cut::dropping)
        .collect()
}

/// All that the grammar names as enabling any of a module's opcodes and enumerants.
#[derive(Default)]
struct Needs {
    capabilities: FxHashSet<Capability>,
    extensions: FxHashSet<&'static str>,
}

impl Needs {
    /// Whether `declared` is needed itself, or for one that it implies and that is not declared.
    fn includes(&self, module: &Module, declared: Capability) -> bool {
        let is_declared = |it: Capability| {
            module
                .section(Section::Capabilities)
                .iter()
                .any(|inst| inst.word(0) == it as u32)
        };
        let mut implied = dr::Operand::Capability(declared)
            .required_capabilities()
            .into_iter();
        self.capabilities.contains(&declared)
            || implied.any(|it| it != declared && !is_declared(it) && self.includes(module, it))
    }
}

impl Consumer for Needs {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: dr::Instruction) -> ParseAction {
        self.capabilities.extend(inst.class.capabilities);
        self.extensions.extend(inst.class.extensions);
        for operand in &inst.operands {
            self.extensions.extend(operand.required_extensions());
            if !matches!(operand, dr::Operand::Capability(_)) {
                self.capabilities.extend(operand.required_capabilities());
            }
        }
        ParseAction::Continue
    }
}

/// Some needs are only in the specification's prose. A capability's name tells which family of
/// types or instructions it is for, and it stays while any of that family does.
fn is_needed_by_rule(module: &Module, capability: Capability) -> bool {
    let name = format!("{capability:?}");
    let is_for = |words: &[&str]| words.iter().any(|word| name.contains(word));
    module.instructions().any(|inst| match inst.op {
        Op::TypeInt => {
            inst.word(0) != 32 && name.contains(&inst.word(0).to_string()) && !is_for(&["Float"])
        }
        Op::TypeFloat => {
            inst.word(0) != 32
                && name.contains(&inst.word(0).to_string())
                && !name.starts_with("Int")
        }
        Op::TypeVector => inst.word(1) > 4 && is_for(&["Vector"]),
        Op::TypeImage => is_for(&["Image", "Sampled", "Texture", "Attachment"]),
        Op::TypeArray | Op::TypeRuntimeArray => is_for(&["Indexing", "DescriptorArray"]),
        Op::TypePointer => is_for(&["VariablePointers", "WorkgroupMemory"]),
        Op::MemoryModel => {
            is_for(&["MemoryModel"])
                || is_for(&["Linkage"]) && module.section(Section::EntryPoints).is_empty()
        }
        Op::ExtInst => is_for(&["Interpolation"]),
        op => {
            is_for(&["Atomic"]) && op.to_string().contains("Atomic")
                || is_for(&["DotProduct"]) && op.to_string().contains("Dot")
        }
    })
}
