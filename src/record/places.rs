//! Choosing places in the shader, and naming them as messages do.

use super::recorder::Recorder;
use super::rules;
use crate::proto::{
    IdUseDescriptor, InstructionDescriptor, TransformationAddLoopPreheader,
    TransformationSplitBlock,
};
use crate::spirv::{Block, Function, Id, Instruction, Op, Site};

/// One operand of one instruction.
#[derive(Clone, Copy)]
pub struct Use {
    pub id: Id,
    pub site: Site,
    pub operand: usize,
}

impl Recorder<'_> {
    /// The blocks in focus.
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        let in_focus = self.focus.blocks.iter();
        in_focus.filter_map(|&id| self.module().block(id))
    }

    /// A function in focus.
    pub fn function(&self, suits: impl Fn(&Function) -> bool) -> Option<&Function> {
        let in_focus = self.focus.functions.iter();
        let functions = in_focus.filter_map(|&id| self.module().function(id));
        self.rng.pick(functions.filter(|function| suits(function)))
    }

    pub fn block(&self, suits: impl Fn(&Block) -> bool) -> Option<&Block> {
        self.rng.pick(self.blocks().filter(|block| suits(block)))
    }

    /// A copy of a random instruction that suits, with its place.
    pub fn instruction(&self, suits: impl Fn(&Instruction) -> bool) -> Option<(Site, Instruction)> {
        let (site, inst) = self.rng.pick(
            self.blocks()
                .flat_map(Block::sites)
                .filter(|(_, inst)| suits(inst)),
        )?;
        Some((site, inst.clone()))
    }

    pub fn instruction_of(&self, ops: &[Op]) -> Option<(Site, Instruction)> {
        self.instruction(|inst| ops.contains(&inst.op))
    }

    /// A place where a new instruction may go.
    pub fn site(&self) -> Option<Site> {
        self.site_in(|_| true)
    }

    pub fn site_in(&self, suits: impl Fn(&Block) -> bool) -> Option<Site> {
        let blocks = self.blocks().filter(|block| suits(block));
        let sites = blocks.flat_map(|block| {
            (start_of(block).index..=block.ending().index).map(|at| block.site(at))
        });
        self.rng.pick(sites)
    }

    pub fn is_dead(&self, site: Site) -> bool {
        self.cx.facts.is_dead(site.block)
    }

    /// A use of an id that suits.
    pub fn use_of(&self, suits: impl Fn(Id) -> bool) -> Option<Use> {
        let uses = self
            .blocks()
            .flat_map(Block::sites)
            .flat_map(|(site, inst)| {
                let operands = inst.operands.iter().enumerate();
                operands.filter_map(move |(operand, it)| {
                    Some(Use {
                        id: it.id()?,
                        site,
                        operand,
                    })
                })
            });
        self.rng.pick(uses.filter(|used| suits(used.id)))
    }

    /// The last place where a value for this use could be computed.
    pub fn site_before(&self, used: Use) -> Option<Site> {
        let user = &self.module()[used.site];
        let is_phi = user.op == Op::Phi;
        let ending = self
            .module()
            .block(if is_phi {
                user.id_at(used.operand + 1)
            } else {
                used.site.block
            })?
            .ending();
        Some(if is_phi || ending.index < used.site.index {
            ending
        } else {
            used.site
        })
    }

    pub fn at(&self, site: Site) -> Option<InstructionDescriptor> {
        self.cx.descriptor(site)
    }

    pub fn at_use(&self, used: Use) -> Option<IdUseDescriptor> {
        Some(IdUseDescriptor {
            id_of_interest: used.id.0,
            enclosing_instruction: self.at(used.site),
            in_operand_index: used.operand as u32,
        })
    }

    /// Returns the second half.
    pub fn split(&mut self, site: Site) -> Option<Id> {
        let instruction_to_split_before = self.at(site);
        self.define(|fresh_id| TransformationSplitBlock {
            instruction_to_split_before,
            fresh_id,
        })
    }

    /// Leaves a block only what must be at its start, and returns the block that has the rest.
    pub fn split_at_start(&mut self, block: Id) -> Option<Id> {
        let (function, position) = self.module().block_position(block)?;
        let described =
            rules::end_of_description(self.module(), function).filter(|_| position == 0);
        let start = start_of(self.module().block(block)?).index;
        self.split(Site {
            block,
            index: start.max(described.unwrap_or(0)),
        })
    }

    pub fn add_preheader(&mut self, header: Id) -> Option<Id> {
        let phi_id = self
            .module()
            .block(header)?
            .phis()
            .iter()
            .map(|_| self.fresh())
            .collect();
        self.define(|fresh_id| TransformationAddLoopPreheader {
            loop_header_block: header.0,
            fresh_id,
            phi_id,
        })
    }

    /// A block that ends in an `OpBranch`: one that there is, or half of one that is cut for it.
    pub fn branching_block(&mut self) -> Option<Id> {
        if self.rng.coin() {
            return self
                .block(|block| block.terminator().op == Op::Branch)
                .map(Block::id);
        }
        let site = self.site()?;
        self.split(site).map(|_| site.block)
    }

    /// An entry, and an exit at the same depth of nesting that is always reached from it.
    pub fn region(&self) -> Option<(Id, Id)> {
        let entry = self.block(|_| true)?.id();
        let cfg = self.module().cfg(entry)?;
        let exits = self.blocks().filter(|exit| {
            cfg.dominates(entry, exit.id())
                && cfg.post_dominates(exit.id(), entry)
                && cfg.enclosing_header(exit.id()) == cfg.enclosing_header(entry)
                && !exit.is_loop_header()
        });
        Some((entry, self.rng.pick(exits)?.id()))
    }

    /// The instructions of the blocks from `entry` to `exit`.
    pub fn code_between(&self, entry: Id, exit: Id) -> Vec<&Instruction> {
        let Some(function) = self.module().function_of(entry) else {
            return vec![];
        };
        let cfg = function.cfg();
        let blocks = function
            .blocks()
            .filter(|it| cfg.dominates(entry, it.id()) && cfg.post_dominates(exit, it.id()));
        blocks.flat_map(|block| &block.body).collect()
    }
}

/// The first place in a block after its variables and `OpPhi`s.
fn start_of(block: &Block) -> Site {
    block.site(
        block
            .body
            .iter()
            .take_while(|inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR | Op::Phi))
            .count(),
    )
}
