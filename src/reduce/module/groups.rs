//! Choosing which cuts of a stage to test together.
//!
//! Each cut has a risk that the bug needs what it removes. A test takes the safest cuts, as many as
//! leave about even odds. A group that fails is bisected by risk, down to one cut.

use rustc_hash::FxHashSet;

use super::candidates::Candidates;
use super::memory::{Key, Memory, Status};
use super::passes::Pass;
use super::prelude::*;

/// A group grows while its chance of passing stays above this.
const LEAST_ODDS: f64 = 0.4;
/// How much likelier a cut is to fail if it affects what transformations touched.
const TOUCHED_WEIGHT: f64 = 5.0;
const RISK_OF_RETRY: f64 = 0.9;

/// A cut that is worth a test.
pub struct OpenCut {
    pub pass: &'static Pass,
    pub cut: Cut,
    pub key: Key,
    status: Status,
    risk: f64,
}

/// The cuts of a stage that are worth a test, in the order in which to try them.
pub fn open_cuts<C>(
    stage: &'static [Pass],
    candidates: &Candidates<C>,
    memory: &Memory,
) -> Vec<OpenCut> {
    let analysis = candidates.analysis;
    let (mut open, mut failures) = (vec![], 0);
    let mut seen = FxHashSet::default();
    for pass in stage.iter().filter(|pass| pass.effort <= memory.effort) {
        for cut in (pass.cuts)(analysis) {
            let definition = analysis.module.def(cut.subject).map(Instruction::tag);
            let key = Key {
                pass: pass.name,
                instruction: cut.tag.or(definition).unwrap_or(cut.subject.into()),
                detail: cut.detail,
            };
            // Identical instructions give identical cuts, which bisection could never part.
            if !seen.insert(key) {
                continue;
            }
            match memory.status(&key, candidates.size) {
                Status::Failed => failures += 1,
                Status::Skipped => {}
                status => open.push(OpenCut {
                    pass,
                    cut,
                    key,
                    status,
                    risk: RISK_OF_RETRY,
                }),
            }
        }
    }
    let weight = |open: &OpenCut| {
        let is_touched = open
            .cut
            .affects
            .iter()
            .any(|id| candidates.task.touched.contains(id));
        if is_touched { TOUCHED_WEIGHT } else { 1.0 }
    };
    // A bug needs few things however large the module, though one that has needed many needs more.
    let share = (1.5 + 0.5 * f64::from(failures)) / open.iter().map(weight).sum::<f64>();
    for it in open.iter_mut().filter(|it| it.status == Status::Untried) {
        it.risk = it.pass.risk.min(share * weight(it));
    }
    open.sort_by(|a, b| a.cut.rank.cmp(&b.cut.rank).then(a.risk.total_cmp(&b.risk)));
    open
}

/// The next group to test, and the chance that it passes.
pub fn choose<'o>(open: &'o [OpenCut], failed_group: &FxHashSet<Key>) -> (Vec<&'o OpenCut>, f64) {
    let mut group: Vec<&OpenCut> = open
        .iter()
        .filter(|it| failed_group.contains(&it.key))
        .collect();
    if !group.is_empty() {
        let half = group.iter().map(|it| it.risk).sum::<f64>() / 2.0;
        let mut risk = 0.0;
        let safer = group.iter().take_while(|it| {
            risk += it.risk;
            risk <= half * 1.001
        });
        let count = safer.count().max(1);
        let odds = if group.len() == 1 { 0.05 } else { 0.5 };
        group.truncate(count);
        return (group, odds);
    }
    let mut odds = 1.0;
    for next in open.iter().take_while(|it| it.cut.rank == open[0].cut.rank) {
        if !group.is_empty() && odds * (1.0 - next.risk) < LEAST_ODDS {
            break;
        }
        odds *= 1.0 - next.risk;
        group.push(next);
    }
    (group, odds)
}
