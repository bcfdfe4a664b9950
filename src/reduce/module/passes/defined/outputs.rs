//! Makes an intermediate value the shader's result, so that all that follows from it can go.
//!
//! A colour is stored straight after the value, wherever that is. A store to a buffer stays where it
//! is, since its address may not be known sooner. Only one such cut can be made at a time, so few are
//! offered: the value halfway through the code, and then some ever nearer to its end.

use super::variables::root;
use crate::reduce::module::interface::storage_class;
use crate::reduce::module::prelude::*;

const FLOAT: Type = Type::Float { width: 32 };
/// How many values are offered for one result.
const MOST_TRIED: u32 = 4;

pub fn promote(analysis: &Analysis) -> Vec<Cut> {
    use StorageClass::{Output, StorageBuffer, Uniform};
    let module = analysis.module;
    let class_of = |store: &Instruction| {
        module
            .def(root(module, store.id_at(0)))
            .and_then(storage_class)
    };
    let stores = analysis.sites().filter(|(_, inst)| inst.op == Op::Store);
    let results = stores
        .filter(|(_, store)| matches!(class_of(store), Some(Output | StorageBuffer | Uniform)));
    let Some((site, store)) = results.last() else {
        return vec![];
    };
    let variable = root(module, store.id_at(0));
    let is_colour =
        class_of(store) == Some(Output) && module.has_decoration(variable, Decoration::Location);
    let pointer = if is_colour { variable } else { store.id_at(0) };
    let Some(ty) = module.type_id_of(pointer).and_then(|it| module.pointee(it)) else {
        return vec![];
    };

    let is_offered = |value: &&Instruction| {
        value.id != store.id_at(1)
            && can_show(module, value.ty, ty)
            && (is_colour || module.is_available_before(value.id, site))
            && analysis
                .trace
                .is_some_and(|it| it.sample(value.id).is_some())
    };
    let values: Vec<_> = analysis
        .sites()
        .map(|(_, inst)| inst)
        .filter(is_offered)
        .collect();
    let mut places: Vec<_> = (1..=MOST_TRIED)
        .map(|it| values.len() - values.len().div_ceil(1 << it))
        .collect();
    places.dedup();
    let promotion = |(rank, value): (usize, &&Instruction)| {
        let id = value.id;
        let cut = Cut::new(id, move |editor| match is_colour {
            true => _ = draw(editor, id, variable, ty),
            false => _ = store_instead(editor, id, site, ty),
        });
        cut.rank(rank)
    };
    places
        .into_iter()
        .filter_map(|at| values.get(at))
        .enumerate()
        .map(promotion)
        .collect()
}

/// Whether [`show`] can make a value of type `to` from one of type `from`.
fn can_show(module: &Module, from: Id, to: Id) -> bool {
    let is_word = |ty: Type| matches!(ty, Type::Int { width: 32, .. });
    match module.lanes(from).zip(module.lanes(to)) {
        Some(((from, 1), (to, _))) => {
            (is_word(to) || to == FLOAT) && (from == to || is_word(from) || from == Type::Bool)
        }
        Some(((from, _), (to, lanes))) => from == to && lanes > 1,
        None => false,
    }
}

fn store_instead(editor: &mut Editor, value: Id, store: Site, ty: Id) -> Option<()> {
    let (code, shown) = show(editor, value, ty, None)?;
    editor.module.edit(store, |inst| inst.set_id(1, shown));
    editor.module.insert(store, code);
    Some(())
}

fn draw(editor: &mut Editor, value: Id, output: Id, ty: Id) -> Option<()> {
    let (before, scale) = (editor.analysis.module, scale(editor.analysis, value));
    let (site, block) = before.site(value).zip(before.block_of(value))?;
    let main = before
        .functions()
        .find(|it| before.is_entry_point(it.id()))?;
    let (mut code, shown) = show(editor, value, ty, scale)?;
    code.push(Instruction::effect(Op::Store, [output, shown]));
    for (site, inst) in editor.analysis.sites() {
        if inst.op == Op::Store && root(before, inst.id_at(0)) == output {
            editor.remove(site);
        }
    }

    let at = block.phis().len().max(site.index + 1);
    let is_always_run_once = before.in_same_function(main.entry()?.id(), block.id())
        && !block.is_loop_header()
        && main.cfg().enclosing_header(block.id()).is_none();
    if is_always_run_once {
        code.push(Instruction::effect(Op::Return, []));
        editor
            .module
            .edit_block(block.id(), |body| drop(body.splice(at.., code)));
        editor.rewire(block.id());
    } else {
        editor.module.insert(block.site(at), code);
        // Some invocations may never get there.
        let (entry, blank) = (main.entry()?, editor.constant(ty)?);
        let start = entry
            .body
            .iter()
            .take_while(|it| it.op == Op::Variable)
            .count();
        editor.module.insert(
            entry.site(start),
            [Instruction::effect(Op::Store, [output, blank])],
        );
    }
    Some(())
}

/// The power of two that brings a value's sample into the range of a colour, if it needs one.
fn scale(analysis: &Analysis, value: Id) -> Option<f32> {
    let (scalar, _) = analysis.module.lanes(analysis.module.type_id_of(value)?)?;
    let number = |&bits: &u64| match scalar {
        FLOAT => f32::from_bits(bits as u32),
        _ => bits as i32 as f32,
    };
    let largest = analysis
        .trace?
        .sample(value)?
        .iter()
        .map(number)
        .max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let is_visible = scalar == Type::Bool || (0.0..1.0).contains(&largest);
    Some(
        (-1.0 - largest.abs().log2().floor())
            .exp2()
            .copysign(largest),
    )
    .filter(|it| !is_visible && it.is_normal())
}

/// Code that turns `value` into one of type `ty`, and its result. `scale` applies only to floats.
fn show(
    editor: &mut Editor,
    value: Id,
    ty: Id,
    scale: Option<f32>,
) -> Option<(Vec<Instruction>, Id)> {
    let module = &editor.module;
    let own_type = module.type_id_of(value)?;
    let ((from, from_lanes), (to, to_lanes)) = module.lanes(own_type).zip(module.lanes(ty))?;
    let scalar = module.ty(ty)?.element().unwrap_or(ty);
    let (mut code, mut shown) = (vec![], value);
    let mut emit = |editor: &mut Editor, op, ty, ids: &[Id], literals: &[u32]| {
        let id = editor.fresh_id();
        code.push(
            Instruction::value(op, ty, id, ids.iter().copied())
                .with_literals(literals.iter().copied()),
        );
        id
    };

    if from == Type::Bool {
        let one = if to == FLOAT { 1f32.to_bits() } else { 1 };
        let [yes, no] = [one, 0].map(|bits| editor.constant_with(scalar, &[bits.into()]));
        shown = emit(editor, Op::Select, scalar, &[shown, yes?, no?], &[]);
    } else if from != to {
        let op = if to == FLOAT {
            Op::ConvertSToF
        } else {
            Op::Bitcast
        };
        shown = emit(editor, op, scalar, &[shown], &[]);
    }
    if let Some(scale) = scale.filter(|_| to == FLOAT) {
        let factor = editor.constant_with(scalar, &[scale.to_bits().into()])?;
        shown = match from_lanes {
            1 => emit(editor, Op::FMul, scalar, &[shown, factor], &[]),
            _ => emit(
                editor,
                Op::VectorTimesScalar,
                own_type,
                &[shown, factor],
                &[],
            ),
        };
    }
    if from_lanes == 1 && to_lanes > 1 {
        shown = emit(
            editor,
            Op::CompositeConstruct,
            ty,
            &vec![shown; to_lanes as usize],
            &[],
        );
    } else if from_lanes != to_lanes {
        let lanes = Vec::from_iter((0..to_lanes).map(|lane| lane % from_lanes));
        shown = emit(editor, Op::VectorShuffle, ty, &[shown, shown], &lanes);
    }
    Some((code, shown))
}
