//! Replaces values by constants: those that they held in the run, or those that the module has.

use super::variables::root;
use crate::reduce::module::declare::is_storage_only;
use crate::reduce::module::interface::storage_class;
use crate::reduce::module::liveness::has_effect;
use crate::reduce::module::prelude::*;

/// How many of the module's constants are tried in the place of one value.
const MOST_TRIED: usize = 2;

/// The results in blocks that are used, and whose place a constant could take.
fn replaceable<'m>(analysis: &Analysis<'m>) -> impl Iterator<Item = (Site, &'m Instruction)> {
    let module = analysis.module;
    analysis.sites().filter(move |(_, inst)| {
        !analysis.users(inst.id).is_empty()
            && (inst.op == Op::FunctionCall || !has_effect(module, inst))
            && can_be_written(module, inst.ty)
    })
}

pub fn can_be_written(module: &Module, ty: Id) -> bool {
    module.can_be_constant(ty) && !is_storage_only(module, ty)
}

/// With no `bits`, any constant will do.
fn folding(site: Site, inst: &Instruction, bits: Option<&[u64]>) -> Cut {
    let (id, ty, is_call) = (inst.id, inst.ty, inst.op == Op::FunctionCall);
    let held = bits.map(<[u64]>::to_vec);
    let fold = move |editor: &mut Editor| {
        let constant = match &held {
            Some(bits) => editor.constant_with(ty, bits),
            None => editor.constant(ty),
        };
        if let Some(constant) = constant {
            editor.replace(id, constant);
            if is_call {
                editor.remove(site);
            }
        }
    };
    Cut::new(id, fold).detail(bits)
}

pub fn fold_uniforms(analysis: &Analysis) -> Vec<Cut> {
    use StorageClass::{PushConstant, Uniform};
    let module = analysis.module;
    let is_uniform = |load: &Instruction| {
        let variable = module.def(root(module, load.id_at(0)));
        matches!(
            variable.and_then(storage_class),
            Some(Uniform | PushConstant)
        )
    };
    replaceable(analysis)
        .filter(|(_, inst)| inst.op == Op::Load && is_uniform(inst))
        .filter_map(|(site, load)| {
            Some(folding(
                site,
                load,
                Some(analysis.trace?.constant(load.id)?),
            ))
        })
        .collect()
}

/// A value that varied becomes what it last was in the invocation that was sampled.
pub fn fold(analysis: &Analysis) -> Vec<Cut> {
    let held = |id: Id| {
        let trace = analysis.trace?;
        trace.approximate_constant(id).or(trace.sample(id))
    };
    replaceable(analysis)
        .map(|(site, inst)| folding(site, inst, held(inst.id)))
        .collect()
}

/// Lets a value give way to a constant that is there already, so that no new one is needed.
pub fn share(analysis: &Analysis) -> Vec<Cut> {
    let mut cuts = vec![];
    for (_, inst) in replaceable(analysis).filter(|(_, inst)| inst.op != Op::FunctionCall) {
        let globals = analysis.module.globals().iter();
        let constants = globals.filter(|it| it.ty == inst.ty && it.op.is_constant());
        for (rank, constant) in constants.take(MOST_TRIED).enumerate() {
            let (old, new) = (inst.id, constant.id);
            cuts.push(
                Cut::new(old, move |editor| editor.replace(old, new))
                    .detail(new)
                    .rank(rank),
            );
        }
    }
    cuts
}

/// An `OpUndef` that does no harm still makes a reader wonder.
pub fn define(analysis: &Analysis) -> Vec<Cut> {
    let definition = |undef: &Instruction| {
        let null = Instruction::value(Op::ConstantNull, undef.ty, undef.id, []);
        Cut::new(undef.id, move |editor| editor.redefine_global(&null))
    };
    let globals = analysis.module.globals().iter();
    globals
        .filter(|it| it.op == Op::Undef && can_be_written(analysis.module, it.ty))
        .map(definition)
        .collect()
}

impl Editor<'_> {
    /// A constant whose scalars have these bits, in the order of a trace.
    pub(super) fn constant_with(&mut self, ty: Id, bits: &[u64]) -> Option<Id> {
        let mut rest = bits;
        let id = self.take_constant(ty, &mut rest)?;
        rest.is_empty().then_some(id)
    }

    /// Takes the bits that it needs from the start of `bits`.
    fn take_constant(&mut self, ty: Id, bits: &mut &[u64]) -> Option<Id> {
        let all = *bits;
        let declared = |op| Instruction::value(op, ty, Id::NONE, []);
        let constant = match self.module.ty(ty)? {
            Type::Bool if *bits.split_off_first()? == 0 => declared(Op::ConstantFalse),
            Type::Bool => declared(Op::ConstantTrue),
            scalar if scalar.is_scalar() => {
                let mut value = *bits.split_off_first()?;
                if let Type::Int {
                    width,
                    signed: true,
                } = scalar
                {
                    // A narrow literal is sign-extended to a word.
                    let spare = 64u32.saturating_sub(width).min(63);
                    value = ((value << spare) as i64 >> spare) as u64;
                }
                let words = [value as u32, (value >> 32) as u32];
                declared(Op::Constant)
                    .with_literals(words.into_iter().take(self.module.words_in_number(ty)))
            }
            _ => {
                let mut parts = vec![];
                for index in 0..self.module.part_count(ty)? {
                    parts.push(self.take_constant(self.module.part_type(ty, index)?, bits)?);
                }
                match all[..all.len() - bits.len()].iter().all(|&it| it == 0) {
                    true => declared(Op::ConstantNull),
                    false => declared(Op::ConstantComposite).with_ids(parts),
                }
            }
        };
        let words: Vec<u32> = constant.words().collect();
        let found = self.module.constants(constant.op, ty, &words).next();
        Some(found.unwrap_or_else(|| {
            let id = self.fresh_id();
            self.module.add_global(Instruction { id, ..constant });
            id
        }))
    }
}
