//! Functions and their blocks.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Cfg, Id, Instruction, Op, Site};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub label: Instruction,
    /// Everything after the label. Never empty in a module: the last one is the terminator.
    pub body: Vec<Instruction>,
}

impl Block {
    pub fn new(id: Id, body: impl IntoIterator<Item = Instruction>) -> Self {
        let label = Instruction::declaration(Op::Label, id, []);
        Block {
            label,
            body: body.into_iter().collect(),
        }
    }

    pub fn id(&self) -> Id {
        self.label.id
    }

    pub fn site(&self, index: usize) -> Site {
        Site {
            block: self.id(),
            index,
        }
    }

    /// Each instruction of the body, with its place.
    pub fn sites(&self) -> impl DoubleEndedIterator<Item = (Site, &Instruction)> {
        self.body
            .iter()
            .enumerate()
            .map(|(index, inst)| (self.site(index), inst))
    }

    pub fn terminator(&self) -> &Instruction {
        self.body.last().unwrap_or(&self.label)
    }

    pub fn terminator_site(&self) -> Site {
        self.site(self.body.len().saturating_sub(1))
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` that makes this block a header.
    pub fn merge(&self) -> Option<&Instruction> {
        self.body
            .iter()
            .nth_back(1)
            .filter(|inst| inst.op.is_merge())
    }

    /// Where the block's ending starts: at its merge instruction, or else at its terminator.
    pub fn ending(&self) -> Site {
        self.site(self.terminator_site().index - usize::from(self.merge().is_some()))
    }

    pub fn merge_block(&self) -> Option<Id> {
        self.merge().map(|merge| merge.id_at(0))
    }

    pub fn continue_target(&self) -> Option<Id> {
        self.merge()
            .filter(|merge| merge.op == Op::LoopMerge)
            .map(|merge| merge.id_at(1))
    }

    pub fn is_loop_header(&self) -> bool {
        self.continue_target().is_some()
    }

    pub fn is_selection_header(&self) -> bool {
        self.merge()
            .is_some_and(|merge| merge.op == Op::SelectionMerge)
    }

    /// In operand order, with repeats.
    pub fn successors(&self) -> impl Iterator<Item = Id> + Clone {
        self.terminator().targets()
    }

    /// Its successors, merge block and continue target.
    pub fn named_blocks(&self) -> impl Iterator<Item = Id> {
        self.successors()
            .chain(self.merge_block())
            .chain(self.continue_target())
    }

    pub fn branches_to(&self, target: Id) -> bool {
        self.successors().any(|successor| successor == target)
    }

    pub fn phis(&self) -> &[Instruction] {
        &self.body[..self
            .body
            .iter()
            .take_while(|inst| inst.op == Op::Phi)
            .count()]
    }

    pub fn starts_with(&self, op: Op) -> bool {
        self.body.first().is_some_and(|inst| inst.op == op)
    }

    /// Whether an instruction of kind `op` may go directly before the one at `index`.
    pub fn accepts(&self, op: Op, index: usize) -> bool {
        let Some(next) = self.body.get(index) else {
            return false;
        };
        let after_merge = index > 0 && self.body[index - 1].op.is_merge();
        !after_merge && (next.op == op || !matches!(next.op, Op::Variable | Op::Phi))
    }

    /// Whether a cut before `index` would part an `OpSampledImage` from a use, which SPIR-V forbids.
    pub fn cut_strands_sampled_image(&self, index: usize) -> bool {
        let (before, after) = self.body.split_at(index.min(self.body.len()));
        let mut images = before.iter().filter(|inst| inst.op == Op::SampledImage);
        images.any(|image| after.iter().any(|inst| inst.uses(image.id)))
    }
}

#[derive(Clone)]
pub struct Function {
    /// The `OpFunction`.
    pub def: Instruction,
    pub params: Vec<Instruction>,
    /// The `OpFunctionEnd`, and any non-semantic instructions up to the next function.
    pub end: Vec<Instruction>,
    pub(super) blocks: Vec<Rc<Block>>,
    pub(super) cfg: OnceCell<Rc<Cfg>>,
}

impl Function {
    pub fn new(
        def: Instruction,
        params: Vec<Instruction>,
        blocks: impl IntoIterator<Item = Block>,
    ) -> Self {
        Function {
            def,
            params,
            end: vec![Instruction::effect(Op::FunctionEnd, [])],
            blocks: blocks.into_iter().map(Rc::new).collect(),
            cfg: OnceCell::new(),
        }
    }

    /// `%id = OpFunction %result None %signature`
    pub fn header(result: Id, id: Id, signature: Id) -> Instruction {
        Instruction::value(Op::Function, result, id, [])
            .with_literals([0])
            .with_ids([signature])
    }

    pub fn id(&self) -> Id {
        self.def.id
    }

    /// The id of its `OpTypeFunction`.
    pub fn signature(&self) -> Id {
        self.def.id_at(1)
    }

    /// In layout order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block> + ExactSizeIterator + Clone {
        self.blocks.iter().map(|block| &**block)
    }

    /// `None` for a function that is only declared.
    pub fn entry(&self) -> Option<&Block> {
        self.blocks().next()
    }

    /// Each instruction of each block's body, with its place.
    pub fn sites(&self) -> impl Iterator<Item = (Site, &Instruction)> {
        self.blocks().flat_map(Block::sites)
    }

    /// Everything from `OpFunction` to `OpFunctionEnd`, labels included.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let blocks = self
            .blocks()
            .flat_map(|block| [&block.label].into_iter().chain(&block.body));
        [&self.def]
            .into_iter()
            .chain(&self.params)
            .chain(blocks)
            .chain(&self.end)
    }

    pub fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Rc::new(Cfg::new(self)))
    }
}
