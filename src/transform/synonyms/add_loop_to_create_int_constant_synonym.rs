//! Computes an integer constant in a loop, as initial - step * iterations.

use crate::transform::prelude::*;

type AddLoop = proto::TransformationAddLoopToCreateIntConstantSynonym;

const MOST_ITERATIONS: u64 = 32;

pub struct Plan {
    predecessor: Id,
    /// The type of the initial value, which the synonym takes.
    ty: Id,
    boolean: Id,
    int: Id,
    zero: Id,
    one: Id,
}

impl Transform for AddLoop {
    type Plan = Plan;

    fn fresh_ids(&self) -> Vec<u32> {
        required_ids(self)
            .into_iter()
            .chain([self.additional_block_id])
            .collect()
    }

    fn check(&self, cx: &Context) -> Checked<Plan> {
        let mut fresh = FreshIds::new(cx);
        fresh.claim_all(required_ids(self))?;
        fresh.claim_spare(self.additional_block_id)?;
        let ty = check_arithmetic(self, cx)?;

        let block = cx.block(self.block_after_loop_id)?;
        let (after, cfg) = (block.id(), cx.cfg(block.id())?);
        let [predecessor] = cfg.predecessors(after).collect::<Vec<_>>()[..] else {
            return Err(Refusal::about(
                after,
                "is not entered by exactly one branch",
            ));
        };
        require!(!cx.facts.is_dead(after), after, "is dead");
        let has_role = block.is_loop_header()
            || cfg.is_merge_block(after)
            || cfg.enclosing_continue_target(after) == Some(after);
        require!(
            !has_role,
            after,
            "is a loop header, a merge block or a continue target"
        );

        let int = cx.module.find_type(Type::Int {
            width: 32,
            signed: true,
        });
        let int = int.or_refuse("there is no signed 32-bit type to count in")?;
        let counter = |value| {
            cx.scalar_constant(int, &[value])
                .or_blame(int, "lacks a constant 0 or 1")
        };
        let boolean = cx
            .module
            .find_type(Type::Bool)
            .or_refuse("there is no boolean type")?;
        Ok(Plan {
            predecessor,
            ty,
            boolean,
            int,
            zero: counter(0)?,
            one: counter(1)?,
        })
    }

    fn apply(
        &self,
        Plan {
            predecessor,
            ty,
            boolean,
            int,
            zero,
            one,
        }: Plan,
        cx: &mut Context,
    ) {
        let [
            synonym,
            header,
            counter,
            value,
            next_value,
            next_counter,
            repeats,
        ] = required_ids(self).map(Id);
        let [initial, step, iterations, after] = [
            self.initial_val_id,
            self.step_val_id,
            self.num_iterations_id,
            self.block_after_loop_id,
        ]
        .map(Id);
        let latch = Some(Id(self.additional_block_id))
            .filter(|id| id.is_some())
            .unwrap_or(header);

        let phis = [
            Instruction::phi(int, counter, [(zero, predecessor), (next_counter, latch)]),
            Instruction::phi(ty, value, [(initial, predecessor), (next_value, latch)]),
        ];
        let work = [
            Instruction::value(Op::ISub, ty, next_value, [value, step]),
            Instruction::value(Op::IAdd, int, next_counter, [counter, one]),
            Instruction::value(Op::SLessThan, boolean, repeats, [next_counter, iterations]),
        ];
        let merge = Instruction::effect(Op::LoopMerge, [after, latch]).with_literals([0]);
        let back_edge = Instruction::effect(Op::BranchConditional, [repeats, header, after]);
        let blocks = if latch == header {
            vec![Block::new(
                header,
                phis.into_iter().chain(work).chain([merge, back_edge]),
            )]
        } else {
            vec![
                Block::new(
                    header,
                    phis.into_iter().chain([merge, Instruction::branch(latch)]),
                ),
                Block::new(latch, work.into_iter().chain([back_edge])),
            ]
        };

        let module = &mut cx.module;
        if let Some(entering) = module.block(predecessor).map(Block::terminator_site) {
            module.edit(entering, |branch| branch.replace_uses(after, header));
        }
        module.insert_blocks_before(after, blocks);
        module.redirect_phis(after, predecessor, latch);
        module.insert(
            Site {
                block: after,
                index: 0,
            },
            [Instruction::phi(ty, synonym, [(next_value, latch)])],
        );
        cx.add_synonym(synonym, Id(self.constant_id));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.constant_id, self.syn_id, self.block_after_loop_id])
    }

    fn describe(&self) -> String {
        let [constant, synonym, after] =
            [self.constant_id, self.syn_id, self.block_after_loop_id].map(Id);
        format!("compute the constant {constant} as {synonym} in a new loop before block {after}")
    }
}

fn required_ids(it: &AddLoop) -> [u32; 7] {
    [
        it.syn_id,
        it.loop_id,
        it.ctr_id,
        it.temp_id,
        it.eventual_syn_id,
        it.incremented_ctr_id,
        it.cond_id,
    ]
}

/// Requires that the loop arrives at the constant, and returns the type of the initial value.
fn check_arithmetic(message: &AddLoop, cx: &Context) -> Checked<Id> {
    let iterations = Integers::read(cx, message.num_iterations_id)?;
    let (32, &[count @ 1..=MOST_ITERATIONS]) = (iterations.width, &iterations.lanes[..]) else {
        return Err(Refusal::about(
            message.num_iterations_id,
            "is not a 32-bit number from 1 to 32",
        ));
    };
    let goal = Integers::read(cx, message.constant_id)?;
    let initial = Integers::read(cx, message.initial_val_id)?;
    let step = Integers::read(cx, message.step_val_id)?;
    let types_agree = [initial.ty, step.ty]
        .iter()
        .all(|&ty| cx.module.equal_up_to_sign(goal.ty, ty));
    require!(types_agree, "the constants differ in type");
    // The goal is compared as stored, so a negative one narrower than a word is never reached.
    let mask = u64::MAX >> (64 - goal.width);
    let ends = initial.lanes.iter().zip(step.lanes);
    let ends = ends.map(|(initial, step)| initial.wrapping_sub(step.wrapping_mul(count)) & mask);
    require!(
        ends.eq(goal.lanes),
        message.constant_id,
        "is not what the loop computes"
    );
    Ok(initial.ty)
}

/// A constant integer, or a vector of them.
struct Integers {
    ty: Id,
    width: u32,
    lanes: Vec<u64>,
}

impl Integers {
    fn read(cx: &Context, id: u32) -> Checked<Integers> {
        let def = cx.def(id)?;
        require!(!cx.is_irrelevant(def.id), id, "is irrelevant");
        let Some((
            Type::Int {
                width: width @ 1..=64,
                ..
            },
            count @ ..=16,
        )) = cx.module.lanes(def.ty)
        else {
            return Err(Refusal::about(id, "is not an integer or a vector of them"));
        };
        let lane = |index| match def.op {
            Op::ConstantComposite | Op::SpecConstantComposite => def.id_at(index),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                def.id_at(0)
            }
            _ => def.id,
        };
        let lanes: Option<_> = (0..count as usize)
            .map(|index| cx.module.constant_bits(lane(index)))
            .collect();
        Ok(Integers {
            ty: def.ty,
            width,
            lanes: lanes.or_blame(id, "is not a plain constant")?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::AddLoop;
    use crate::transform::testing::*;

    /// 1 = 7 - 2 * 3
    fn add_loop() -> AddLoop {
        AddLoop {
            constant_id: id("int_1"),
            initial_val_id: id("int_7"),
            step_val_id: id("int_2"),
            num_iterations_id: id("int_3"),
            block_after_loop_id: id("after"),
            syn_id: id("synonym"),
            loop_id: id("loop"),
            ctr_id: id("count"),
            temp_id: id("value"),
            eventual_syn_id: id("next_value"),
            incremented_ctr_id: id("next_count"),
            cond_id: id("again"),
            additional_block_id: 0,
        }
    }

    fn one_block_loop() -> Case {
        Case::new(
            "
              ; %int_33
              %vector = OpConstantComposite %ivec2 %int_7 %int_7
              %entry = OpLabel
            - OpBranch %after
            + OpBranch %loop
            + %loop = OpLabel
            + %count = OpPhi %int %int_0 %entry %next_count %loop
            + %value = OpPhi %int %int_7 %entry %next_value %loop
            + %next_value = OpISub %int %value %int_2
            + %next_count = OpIAdd %int %count %int_1
            + %again = OpSLessThan %bool %next_count %int_3
            + OpLoopMerge %after %loop None
            + OpBranchConditional %again %loop %after
              %after = OpLabel
            + %synonym = OpPhi %int %next_value %loop
              OpSelectionMerge %merge None
              OpSwitch %int_0 %merge
              %merge = OpLabel
              OpReturn
        ",
        )
    }

    #[test]
    fn a_loop_counts_down_to_the_constant() {
        let cx = one_block_loop().applies(add_loop());
        assert!(cx.facts.are_synonyms(named("synonym"), named("int_1")));
    }

    #[test]
    fn a_loop_of_two_blocks_computes_a_vector_that_wraps_around() {
        let listing = "
              %largest = OpConstant %uint 4294967295
              %goal = OpConstantComposite %uvec2 %uint_1 %largest
              %initial = OpConstantComposite %ivec2 %int_7 %int_5
              %step = OpConstantComposite %ivec2 %int_2 %int_2
              %entry = OpLabel
            - OpBranch %after
            + OpBranch %loop
            + %loop = OpLabel
            + %count = OpPhi %int %int_0 %entry %next_count %latch
            + %value = OpPhi %ivec2 %initial %entry %next_value %latch
            + OpLoopMerge %after %latch None
            + OpBranch %latch
            + %latch = OpLabel
            + %next_value = OpISub %ivec2 %value %step
            + %next_count = OpIAdd %int %count %int_1
            + %again = OpSLessThan %bool %next_count %int_3
            + OpBranchConditional %again %loop %after
              %after = OpLabel
            - %phi = OpPhi %int %int_5 %entry
            + %synonym = OpPhi %ivec2 %next_value %latch
            + %phi = OpPhi %int %int_5 %latch
              OpReturn
        ";
        Case::new(listing).applies(AddLoop {
            constant_id: id("goal"),
            initial_val_id: id("initial"),
            step_val_id: id("step"),
            additional_block_id: id("latch"),
            ..add_loop()
        });
    }

    #[test]
    fn the_arithmetic_must_work_out_from_reliable_constants() {
        let case = one_block_loop;
        case().refuses(
            AddLoop {
                step_val_id: id("int_3"),
                ..add_loop()
            },
            "is not what the loop computes",
        );
        case().refuses(
            AddLoop {
                initial_val_id: id("vector"),
                ..add_loop()
            },
            "differ in type",
        );
        for count in ["int_0", "int_33"] {
            case().refuses(
                AddLoop {
                    num_iterations_id: id(count),
                    ..add_loop()
                },
                "from 1 to 32",
            );
        }
        case()
            .irrelevant("int_2")
            .refuses(add_loop(), "%int_2 is irrelevant");
        case()
            .irrelevant("int_0")
            .refuses(add_loop(), "lacks a constant 0 or 1");
    }

    #[test]
    fn the_next_block_must_be_live_and_ordinary() {
        let before = |block| AddLoop {
            block_after_loop_id: id(block),
            ..add_loop()
        };
        one_block_loop().refuses(before("entry"), "exactly one branch");
        one_block_loop().refuses(before("merge"), "a merge block");
        one_block_loop()
            .dead("after")
            .refuses(before("after"), "%after is dead");
    }
}
