//! What a shader shares with its pipeline.

use rustc_hash::FxHashSet;

use super::prelude::*;

pub fn storage_class(variable: &Instruction) -> Option<StorageClass> {
    StorageClass::from_u32(variable.word(0)).filter(|_| variable.op == Op::Variable)
}

/// Whether a global is a resource, an input, an output or a specialisation constant.
pub fn is_bound(module: &Module, global: &Instruction) -> bool {
    match storage_class(global) {
        Some(class) => !matches!(
            class,
            StorageClass::Private | StorageClass::Workgroup | StorageClass::Function
        ),
        None => global.op.is_constant() && module.has_decoration(global.id, Decoration::SpecId),
    }
}

/// The globals that `is_wanted` picks, with the types and constants that they are made of.
pub fn with_parts(module: &Module, is_wanted: impl Fn(&Instruction) -> bool) -> FxHashSet<Id> {
    let mut pending: Vec<Id> = module
        .globals()
        .iter()
        .filter(|it| is_wanted(it))
        .map(|it| it.id)
        .collect();
    let mut found = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if let Some(def) = module.def(id).filter(|_| found.insert(id)) {
            pending.extend(def.ids().chain([def.ty]));
        }
    }
    found
}

/// Whether a global is an input or an output of the pipeline stage.
pub fn is_stage_variable(global: &Instruction) -> bool {
    matches!(
        storage_class(global),
        Some(StorageClass::Input | StorageClass::Output)
    )
}
