//! Re-anchoring: keeping a step although the steps that it names are gone.
//!
//! A recorder picks places and operands at random, often among what earlier steps added. So most of
//! what a culprit depends on is there by chance. If a step no longer applies, the state in which it
//! did says where it stood and what it used. It then gets the nearest place that is left, and other
//! values of the same types. Its precondition decides as ever, so the shader's meaning is kept.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::proto::{Kind, TransformationAddLoopToCreateIntConstantSynonym};
use crate::replay::Variant;
use crate::spirv::{Id, Instruction, Module, Op, Site, Type};
use crate::transform::{Context, Place, References};

/// How many definitions back a missing value is traced for a substitute.
const FARTHEST_TRACE: usize = 4;
/// How many constants are combined in search of a loop's start, step and count.
const MOST_CONSTANTS: usize = 32;
/// The most that the precondition of such a loop allows.
const MOST_ITERATIONS: u32 = 32;

/// A variant, with the state before each of its steps that refers to something by chance.
pub struct History {
    pub variant: Variant,
    /// By position in the recording.
    states: FxHashMap<usize, (Kind, Context)>,
}

impl History {
    pub fn of(variant: &Variant) -> History {
        let (mut cx, mut states) = (variant.context_after(0), FxHashMap::default());
        for (position, step) in variant.placed() {
            let Some(kind) = step.kind() else { continue };
            let mut copy = kind.clone();
            let References { place, blocks, .. } = copy.references();
            if place.is_some() || !blocks.is_empty() {
                states.insert(position, (copy, cx.clone()));
            }
            let outcome = kind.apply(&mut cx);
            debug_assert!(outcome.is_ok(), "a step that applied applies again");
        }
        History {
            variant: variant.clone(),
            states,
        }
    }

    /// The step at `position`, referring only to what `now` has. `None` if nothing changes.
    pub fn reanchor(&self, position: usize, now: &Context) -> Option<Kind> {
        let (kind, then) = self.states.get(&position)?;
        let states = States {
            then: &then.module,
            now: &now.module,
        };
        // Dead code may do what live code must not, beyond what its precondition asks.
        let stays_dead = |old: Id, new: Id| !then.facts.is_dead(old) || now.facts.is_dead(new);
        let mut moved = kind.clone();
        let References {
            place,
            blocks,
            values,
        } = moved.references();
        let mut site = None;
        if let Some(place) = place {
            let (Place::Before(descriptor) | Place::On(descriptor)) = &place;
            let (old, _) = then.locate(&Some(**descriptor)).ok()?;
            let (descriptor, new) = match place {
                Place::Before(descriptor) => (descriptor, states.insertion_point(old)?),
                Place::On(descriptor) => (descriptor, states.counterpart(old)?),
            };
            *descriptor = now
                .descriptor(new)
                .filter(|_| stays_dead(old.block, new.block))?;
            site = Some(new);
        }
        for block in blocks {
            let new = states
                .block(Id(*block))
                .filter(|&new| stays_dead(Id(*block), new))?;
            *block = new.0;
            site.get_or_insert(Site {
                block: new,
                index: 0,
            });
        }
        for value in values {
            *value = states.value(Id(*value), site?).map_or(*value, |id| id.0);
        }
        if let Kind::AddLoopToCreateIntConstantSynonym(counted) = &mut moved {
            recount(counted, now);
        }
        (moved != *kind).then_some(moved)
    }
}

/// Gives a loop that computes a constant other constants to do it with, if its own are gone.
fn recount(
    counted: &mut TransformationAddLoopToCreateIntConstantSynonym,
    now: &Context,
) -> Option<()> {
    let module = &now.module;
    let own = [
        counted.constant_id,
        counted.initial_val_id,
        counted.step_val_id,
        counted.num_iterations_id,
    ];
    if own.iter().all(|&id| module.def(Id(id)).is_some()) {
        return None;
    }
    let is_word = |inst: &&Instruction| {
        inst.op == Op::Constant
            && matches!(module.ty(inst.ty), Some(Type::Int { width: 32, .. }))
            && !now.is_irrelevant(inst.id)
    };
    let constants = Vec::from_iter(module.globals().iter().filter(is_word).take(MOST_CONSTANTS));
    let goal = module
        .def(Id(counted.constant_id))
        .filter(is_word)
        .or(constants.first().copied())?;
    let alike = || constants.iter().filter(|it| it.ty == goal.ty);
    // A loop that runs once, or changes nothing, is the easiest for a compiler to see through.
    let mut counts = Vec::from_iter(
        constants
            .iter()
            .filter(|it| (1..=MOST_ITERATIONS).contains(&it.word(0))),
    );
    counts.sort_by_key(|it| Reverse(it.word(0)));
    let mut choices = Vec::from_iter(
        counts
            .into_iter()
            .flat_map(|count| alike().map(move |step| (count, step))),
    );
    choices.sort_by_key(|(count, step)| step.word(0) == 0 || count.word(0) == 1);
    let (initial, step, count) = choices.into_iter().find_map(|(count, step)| {
        let start = goal
            .word(0)
            .wrapping_add(step.word(0).wrapping_mul(count.word(0)));
        Some((alike().find(|it| it.word(0) == start)?, step, count))
    })?;
    [
        counted.constant_id,
        counted.initial_val_id,
        counted.step_val_id,
        counted.num_iterations_id,
    ] = [goal.id.0, initial.id.0, step.id.0, count.id.0];
    Some(())
}

/// The module when a step applied, and as it is now without some earlier steps.
struct States<'m> {
    then: &'m Module,
    now: &'m Module,
}

impl States<'_> {
    /// Where the result of an old instruction is now.
    fn survivor(&self, inst: &Instruction) -> Option<Site> {
        self.now
            .site(inst.id)
            .filter(|&site| self.now[site].op == inst.op)
    }

    /// The place just after the last result or label before `old` that is left.
    fn after_survivor(&self, old: Site) -> Option<Site> {
        let (function, mut end) = (self.then.function_of(old.block)?, old);
        // The first predecessor in the layout is no back edge, so this ends at the entry.
        for _ in function.blocks() {
            let mut earlier = self.then.block(end.block)?.body[..end.index].iter().rev();
            if let Some(site) = earlier.find_map(|inst| self.survivor(inst)) {
                return Some(site.plus(1));
            } else if let Some(block) = self.now.block(end.block) {
                return Some(block.site(0));
            }
            let predecessor = function.cfg().predecessors(end.block).next()?;
            end = self.then.block(predecessor)?.terminator_site();
        }
        None
    }

    /// The same instruction. One without a result is known by its operands, or as the end of its block.
    fn counterpart(&self, old: Site) -> Option<Site> {
        let inst = &self.then[old];
        if inst.id.is_some() {
            return self.survivor(inst);
        }
        let from = self.after_survivor(old)?;
        let is_same = |it: &Instruction| {
            it.op == inst.op && (it.operands == inst.operands || it.op.is_terminator())
        };
        let mut later = self.now.block(from.block)?.sites().skip(from.index);
        later.find(|(_, it)| is_same(it)).map(|(site, _)| site)
    }

    /// Before the next instruction that is left, or else at the end of the block.
    fn insertion_point(&self, old: Site) -> Option<Site> {
        let block = self.then.block(old.block)?;
        (old.index..block.ending().index)
            .find_map(|index| self.counterpart(block.site(index)))
            .or_else(|| Some(self.now.block(self.after_survivor(old)?.block)?.ending()))
    }

    /// The block itself, or the one that has its code or would come before it.
    fn block(&self, old: Id) -> Option<Id> {
        if self.now.block(old).is_some() {
            return Some(old);
        }
        let end = self.then.block(old)?.terminator_site();
        Some(self.after_survivor(end)?.block)
    }

    /// The value itself if it is left in `site`'s block or above. Failing that, one of its type that it was computed from,
    /// which keeps the flow of data, or else a constant, or the nearest result.
    fn value(&self, old: Id, site: Site) -> Option<Id> {
        let ty = self.then.type_id_of(old)?;
        let block = self.now.block(site.block)?;
        if self.now.is_available_before(old, block.ending()) {
            return Some(old);
        }
        // What a pointer points to may matter in ways that no precondition sees.
        self.now
            .ty(ty)
            .filter(|ty| ty.is_scalar() || ty.is_composite())?;
        let suits = |id: &Id| {
            let def = self.now.def(*id);
            def.is_some_and(|def| def.ty == ty && !matches!(def.op, Op::Undef | Op::Function))
                && self.now.is_available_before(*id, site)
        };
        let operands = |ids: &Vec<Id>| {
            let defs = ids.iter().filter_map(|&id| self.then.def(id));
            let mut operands = Vec::from_iter(defs.flat_map(Instruction::ids));
            operands.sort_unstable();
            operands.dedup();
            Some(operands)
        };
        let sources = std::iter::successors(Some(vec![old]), operands).take(FARTHEST_TRACE);
        let constants = self.now.globals().iter().filter(|it| it.op.is_constant());
        let results = block.body[..site.index].iter().rev();
        let others = constants.chain(results).map(|inst| inst.id);
        sources.flatten().chain(others).find(suits)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use crate::fuzzing::check_replay;
    use crate::interpreter::{self, Options, Outcome};
    use crate::pipeline::{Setup, Size, generate};
    use crate::proto::{self, FactSequence};
    use crate::recording::{Recording, Step};
    use crate::reduce::sequence::list::Steps;
    use crate::replay::Variant;
    use crate::search::List;
    use crate::spirv::{Module, Op};
    use crate::transform::testing::{Case, at, id, named};

    #[test]
    fn a_step_outlives_the_one_that_gave_its_place_and_its_operand() {
        let original = Case::new(
            "%entry = OpLabel
            %sum = OpIAdd %int %int_1 %int_2
            %last = OpIMul %int %sum %sum
            OpReturn",
        );
        let negation = |fresh, operand, before| {
            Step::new(proto::TransformationEquationInstruction {
                fresh_id: id(fresh),
                opcode: Op::SNegate.0,
                in_operand_id: vec![id(operand)],
                instruction_to_insert_before: before,
            })
        };
        let steps = vec![
            negation("first", "sum", at("last", Op::IMul)),
            negation("second", "first", at("first", Op::IMul)),
        ];
        let recording = Recording::new(&original.before.module, FactSequence::default(), steps);
        let (variant, _) = Variant::replay(&recording, 2);
        assert_eq!(variant.positions(), [0, 1]);
        assert!(Steps::fixed(&variant).keep(&[1]).items().is_empty());

        let alone = Steps::reanchoring(&variant).keep(&[1]).variant;
        let body = &alone.module().block(named("entry")).unwrap().body;
        let results = Vec::from_iter(body[..3].iter().map(|inst| inst.id));
        assert_eq!(results, ["sum", "second", "last"].map(named));
        assert!(body[1].ids().any(|it| it == named("sum")));
    }

    fn interpret(module: &Module, recording: &Recording) -> Outcome {
        let setup = Setup {
            facts: FactSequence::clone(&recording.facts),
            size: Size {
                width: 4,
                height: 4,
            },
            ..Setup::default()
        };
        let generated = generate(module.clone(), &setup).unwrap();
        interpreter::run(&generated.workload, &Options::default()).unwrap()
    }

    #[test]
    fn more_steps_stay_and_they_still_replay_to_the_same_results() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let facts = root.join("examples/spirv-cross-assertion/original.facts");
        let (mut rng, mut saved) = (ChaCha8Rng::seed_from_u64(1), 0);
        for name in ["histogram-dbg", "skin-opt", "wide-opt"] {
            let path = root.join(format!("tests/fixtures/{name}.transformations"));
            let recording = Recording::open(path, None, Some(&facts)).unwrap();
            let (variant, _) = Variant::replay(&recording, recording.len());
            let expected = interpret(&recording.module(), &recording);
            let mut items = variant.positions().to_vec();
            items.retain(|_| rng.random_bool(0.8));

            let kept = Steps::reanchoring(&variant).keep(&items);
            let fixed = Steps::fixed(&variant).keep(&items);
            saved += kept.items().len() - fixed.items().len();
            let again = check_replay(&kept.variant.to_recording());
            assert_eq!(again.steps().len(), kept.items().len(), "{name}");
            let got = interpret(again.module(), &recording);
            assert!(expected.compare(&got).is_empty(), "{name}");
        }
        assert!(saved > 0);
    }
}
