//! Removes what nothing uses, with all that only it uses.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::reduce::module::liveness::{has_effect, references};
use crate::reduce::module::prelude::*;

fn removals(analysis: &Analysis, ids: impl Iterator<Item = Id>) -> Vec<Cut> {
    let removal = |id: Id| {
        Cut::new(id, move |editor| {
            editor.kept.remove(&id);
            if editor.module.block(id).is_some() {
                editor.rewire(id);
            }
        })
    };
    ids.filter(|id| analysis.unused.contains(id))
        .map(removal)
        .collect()
}

/// Types, constants, variables, strings and imports. An interface list is no use of a variable.
pub fn globals(analysis: &Analysis) -> Vec<Cut> {
    removals(
        analysis,
        Section::ALL
            .into_iter()
            .flat_map(|it| analysis.module.section(it))
            .map(|inst| inst.id),
    )
}

pub fn functions(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.functions().map(Function::id))
}

pub fn blocks(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.blocks().map(Block::id))
}

pub fn values(analysis: &Analysis) -> Vec<Cut> {
    removals(analysis, analysis.sites().map(|(_, inst)| inst.id))
}

/// Removes an unused declaration, but not the declarations that it is made of.
pub fn outer_globals(analysis: &Analysis) -> Vec<Cut> {
    let gentler = |cut: Cut| {
        let parts: Vec<Id> = analysis
            .used_only_by(analysis.module.def(cut.subject)?)
            .collect();
        (!parts.is_empty()).then(|| cut.keeping(parts))
    };
    globals(analysis).into_iter().filter_map(gentler).collect()
}

/// Removes the last half, quarter or eighth of a long chain that ends in an unused value, and so on.
/// If the bug needs one link, that is found in few runs.
pub fn ends_of_chains(analysis: &Analysis) -> Vec<Cut> {
    const SHORTEST: usize = 4;
    let mut cuts = vec![];
    let ends = analysis
        .module
        .instructions()
        .filter(|inst| analysis.unused.contains(&inst.id));
    for end in ends.map(|inst| inst.id) {
        let chain: Rc<[Id]> = chain_behind(analysis, end).into();
        let halves = std::iter::successors(Some(chain.len() / 2), |length| Some(length / 2));
        for (rank, length) in halves.take_while(|&length| length >= SHORTEST).enumerate() {
            let chain = Rc::clone(&chain);
            let remove = move |editor: &mut Editor| {
                editor.kept.remove(&end);
                editor.kept.extend(&chain[length..]);
            };
            cuts.push(Cut::new(end, remove).detail(length).rank(rank));
        }
    }
    cuts
}

/// `end` and all that would go with it, each after its users.
fn chain_behind(analysis: &Analysis, end: Id) -> Vec<Id> {
    let module = analysis.module;
    let mut lost_uses: FxHashMap<Id, usize> = FxHashMap::default();
    let (mut chain, mut next) = (vec![end], 0);
    while let Some(&link) = chain.get(next) {
        for used in module.def(link).into_iter().flat_map(references) {
            let lost = lost_uses.entry(used).or_default();
            *lost += 1;
            let is_effect = module
                .site(used)
                .is_some_and(|site| has_effect(module, &module[site]));
            if *lost == analysis.users(used).len() && used != end && !is_effect {
                chain.push(used);
            }
        }
        next += 1;
    }
    chain
}
