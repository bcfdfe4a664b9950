//! Recognising an instruction from one copy of a module to the next.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Function, Id, Instruction, Module};

/// Names an instruction even if it has no result, and stays with it when it is edited or copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(u32);

/// A tag as an instruction holds it. It is never written, so it takes no part in equality.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct StoredTag(Option<std::num::NonZeroU32>);

impl PartialEq for StoredTag {
    fn eq(&self, _: &StoredTag) -> bool {
        true
    }
}

/// Sets the tags of instructions without a result apart from ids.
const NO_RESULT: u32 = 1 << 31;

impl From<Id> for Tag {
    fn from(id: Id) -> Tag {
        Tag(id.0)
    }
}

impl Instruction {
    /// Its result id, until [`Module::assign_tags`] has given it a tag.
    pub fn tag(&self) -> Tag {
        Tag(self.stored_tag.0.map_or(self.id.0, u32::from))
    }
}

impl Module {
    /// Gives a tag to each instruction in a block that has none. Tags are derived from the words, so
    /// code that is read anew gets the same ones.
    pub fn assign_tags(&mut self) {
        let code = self.functions().flat_map(Function::sites);
        let mut taken: FxHashSet<Tag> = code.map(|(_, inst)| inst.tag()).collect();
        let is_untagged = |inst: &Instruction| inst.stored_tag.0.is_none();
        let mut twins = 0u32;
        for function in &mut self.functions {
            for at in 0..function.blocks.len() {
                if !function.blocks[at].body.iter().any(is_untagged) {
                    continue;
                }
                let block = Rc::make_mut(&mut Rc::make_mut(function).blocks[at]);
                for inst in block.body.iter_mut().filter(|inst| is_untagged(inst)) {
                    let mut tag = inst.id.0;
                    if !inst.id.is_some() {
                        tag = FxBuildHasher.hash_one((inst.op, &inst.operands)) as u32 | NO_RESULT;
                        // Twins are told apart by their order.
                        while !taken.insert(Tag(tag)) {
                            twins += 1;
                            tag = FxBuildHasher.hash_one((tag, twins)) as u32 | NO_RESULT;
                        }
                    }
                    inst.stored_tag = StoredTag(tag.try_into().ok());
                }
            }
        }
    }
}
