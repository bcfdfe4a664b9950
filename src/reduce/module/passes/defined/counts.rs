//! Runs a loop fewer times, and a workgroup with fewer invocations.

use spirv::{BuiltIn, ExecutionMode};

use crate::reduce::module::prelude::*;

fn is_comparison(inst: &Instruction) -> bool {
    (Op::IEqual..=Op::SLessThanEqual).contains(&inst.op)
}

fn is_local_size(inst: &Instruction) -> bool {
    inst.op == Op::ExecutionMode && inst.word(1) == ExecutionMode::LocalSize as u32
}

/// The value of a 32-bit integer constant that is not negative.
fn count(module: &Module, id: Id) -> Option<u32> {
    let is_int = matches!(module.type_of(id)?, Type::Int { width: 32, .. });
    Some(module.constant_bits(id)? as u32).filter(|&it| is_int && it.cast_signed() >= 0)
}

/// How large the numbers in an instruction are that these passes make smaller.
pub fn magnitude(module: &Module, inst: &Instruction) -> u64 {
    if is_local_size(inst) {
        inst.words().skip(2).map(u64::from).sum()
    } else if is_comparison(inst) || matches!(inst.op, Op::Phi | Op::Store | Op::Variable) {
        inst.ids()
            .filter_map(|id| count(module, id))
            .map(u64::from)
            .sum()
    } else {
        0
    }
}

/// Lowers the constant that a loop's counter is compared with, or that it starts from.
pub fn iterations(analysis: &Analysis) -> Vec<Cut> {
    let module = analysis.module;
    let mut cuts = vec![];
    for block in analysis.blocks() {
        let header = match block.is_loop_header() {
            true => Some(block.id()),
            false => module
                .cfg(block.id())
                .and_then(|cfg| cfg.enclosing_loop(block.id())),
        };
        let Some((header, trace)) = header.and_then(|it| module.block(it)).zip(analysis.trace)
        else {
            continue;
        };
        let iterations = trace.iterations(header.id());
        let is_exit = header
            .merge_block()
            .is_some_and(|merge| block.branches_to(merge));
        let test = module.def(block.terminator().id_at(0));
        let Some(test) = test.filter(|it| is_exit && iterations > 1 && is_comparison(it)) else {
            continue;
        };
        for (site, inst) in analysis
            .sites()
            .filter(|(_, inst)| sets_count(module, inst, test))
        {
            for (operand, constant) in (0..inst.operands.len()).map(|at| (at, inst.id_at(at))) {
                let Some((value, ty)) = count(module, constant).zip(module.type_id_of(constant))
                else {
                    continue;
                };
                let spared = [iterations - 1, iterations / 2];
                for (rank, lower) in spared
                    .into_iter()
                    .filter_map(|it| value.checked_sub(it))
                    .enumerate()
                {
                    let lessen = move |editor: &mut Editor| {
                        let lower = editor.integer(ty, lower);
                        editor.module.edit(site, |inst| inst.set_id(operand, lower));
                    };
                    cuts.push(
                        Cut::new(inst.id, lessen)
                            .about(inst)
                            .detail((operand, lower))
                            .rank(rank),
                    );
                }
            }
        }
    }
    cuts
}

/// Whether `inst` is a loop's `test`, or gives a value to the counter in that.
fn sets_count(module: &Module, inst: &Instruction, test: &Instruction) -> bool {
    let mut loads = test
        .ids()
        .filter_map(|id| module.def(id))
        .filter(|it| it.op == Op::Load);
    match inst.op {
        Op::Phi => test.uses(inst.id),
        Op::Store => loads.any(|load| load.id_at(0) == inst.id_at(0)),
        Op::Variable => loads.any(|load| load.id_at(0) == inst.id),
        _ => inst.id == test.id,
    }
}

/// To one invocation, or else to half as many along one axis.
pub fn invocations(analysis: &Analysis) -> Vec<Cut> {
    let modes = analysis.module.section(Section::ExecutionModes).iter();
    let mut cuts = vec![];
    for mode in modes.filter(|it| is_local_size(it) && !analysis.scope.keeps_interface()) {
        let size = [2, 3, 4].map(|at| mode.word(at));
        let halved =
            (0..3).map(|axis| [0, 1, 2].map(|it| size[it].div_ceil(1 + u32::from(it == axis))));
        for (rank, smaller) in [[1; 3]]
            .into_iter()
            .chain(halved)
            .filter(|&it| it != size)
            .enumerate()
        {
            let entry = mode.id_at(0);
            cuts.push(
                Cut::new(entry, move |editor| resize(editor, entry, smaller))
                    .detail(smaller)
                    .rank(rank),
            );
        }
    }
    cuts
}

fn resize(editor: &mut Editor, entry: Id, size: [u32; 3]) {
    // A constant with this decoration would overrule the mode.
    let overruling = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
    editor.rewrite(|inst| {
        if is_local_size(inst) && inst.id_at(0) == entry {
            (2..)
                .zip(size)
                .for_each(|(at, count)| inst.set(at, Operand::Literal(count)));
        }
        !(inst.op == Op::Decorate && inst.words().skip(1).eq(overruling))
    });
}
