//! Variables that a shader keeps to itself: stores that nothing reads, and initial values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::can_be_written;
use crate::reduce::module::interface::storage_class;
use crate::reduce::module::liveness::{has_effect, references};
use crate::reduce::module::prelude::*;

/// The variable or the parameter that a pointer leads into.
pub fn root(module: &Module, mut pointer: Id) -> Id {
    // The bound ends a cycle, which only an invalid module has.
    for _ in 0..module.bound() {
        match module.def(pointer) {
            Some(inst) if inst.op.is_access_chain() || inst.op == Op::CopyObject => {
                pointer = inst.id_at(0)
            }
            _ => break,
        }
    }
    pointer
}

pub fn is_local(module: &Module, variable: Id) -> bool {
    let class = module.def(variable).and_then(storage_class);
    matches!(class, Some(StorageClass::Function | StorageClass::Private))
}

/// The stores to each local variable that no effect depends on. A variable that only feeds itself
/// is among them.
fn unread(analysis: &Analysis) -> FxHashMap<Id, Vec<Site>> {
    let module = analysis.module;
    let (mut stores, mut pending) = (FxHashMap::<Id, Vec<Site>>::default(), vec![]);
    for (site, inst) in analysis.sites() {
        let variable = (inst.op == Op::Store).then(|| root(module, inst.id_at(0)));
        match variable.filter(|&it| is_local(module, it)) {
            Some(variable) => stores.entry(variable).or_default().push(site),
            None if has_effect(module, inst) || analysis.unused.contains(&inst.id) => {
                pending.extend(references(inst))
            }
            None => {}
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if needed.insert(id) {
            let stores = stores
                .remove(&id)
                .into_iter()
                .flatten()
                .map(|site| &module[site]);
            pending.extend(stores.chain(module.def(id)).flat_map(references));
        }
    }
    stores
}

fn removal(variable: Id, stores: Vec<Site>) -> Cut {
    Cut::new(variable, move |editor| {
        stores.iter().for_each(|&site| editor.remove(site))
    })
}

pub fn dead_stores(analysis: &Analysis) -> Vec<Cut> {
    let mut unread = Vec::from_iter(unread(analysis));
    unread.sort_by_key(|&(variable, _)| variable);
    unread
        .into_iter()
        .map(|(variable, stores)| removal(variable, stores))
        .collect()
}

/// A candidate without the stores that its cuts have left unread. Those that were unread `before`
/// may hold the bug.
pub fn without_new_dead_stores(candidate: Module, before: &Analysis) -> Module {
    let (analysis, old) = (Analysis::new(&candidate, before.scope), unread(before));
    let mut cuts = dead_stores(&analysis);
    cuts.retain(|cut| !old.contains_key(&cut.subject));
    if cuts.is_empty() {
        return candidate;
    }
    Editor::new(&analysis, &cuts).without_dead_code([])
}

pub fn drop_initial_values(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let removal = |variable: &Instruction| {
        let mut bare = variable.clone();
        bare.operands.truncate(1);
        Cut::new(variable.id, move |editor| {
            match editor.module.site(bare.id) {
                Some(site) => editor.module.edit(site, |inst| inst.clone_from(&bare)),
                None => editor.redefine_global(&bare),
            }
        })
    };
    let variables = module.instructions().filter(|it| is_local(module, it.id));
    variables
        .filter(|it| it.operands.len() > 1)
        .map(removal)
        .collect()
}

/// The module with an initial value for a variable: the constant that `before` stored there first, or
/// else any. `None` if it cannot have one, or has one already.
pub fn initialised(module: &Module, variable: Id, before: &Analysis) -> Option<Module> {
    let mut inst = module
        .def(variable)
        .filter(|it| it.operands.len() == 1)?
        .clone();
    let ty = module
        .pointee(inst.ty)
        .filter(|&ty| is_local(module, variable) && can_be_written(module, ty))?;
    let analysis = Analysis::new(module, before.scope);
    let mut editor = Editor::new(&analysis, []);
    let store = before.users(variable).iter().find(|it| it.op == Op::Store);
    let stored = store
        .map(|it| it.id_at(1))
        .filter(|&it| module.op(it).is_some_and(Op::is_constant));
    inst.push_ids([stored.or_else(|| editor.constant(ty))?]);
    match module.site(variable) {
        Some(site) => editor.module.edit(site, |old| *old = inst),
        // It must come after its value.
        None => editor.module.edit_section(Section::Globals, |all| {
            all.retain(|it| it.id != variable);
            all.push(inst);
        }),
    }
    Some(editor.module)
}
