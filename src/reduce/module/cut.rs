//! One way to make a module smaller.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::prelude::*;

pub struct Cut {
    /// The result, block or function that it is about.
    pub subject: Id,
    /// The instruction that it is about, if that is not the definition of `subject`.
    pub tag: Option<Tag>,
    /// Tells it from the other cuts that its pass has for the same instruction.
    pub detail: u64,
    /// A cut waits until those of lower rank are made or have failed.
    pub rank: usize,
    /// The ids that it would affect. If transformations touched one, the bug more likely needs it.
    pub affects: Vec<Id>,
    /// Other cuts of its stage may have been made first, so it must allow for things being gone.
    pub make: Box<dyn Fn(&mut Editor)>,
}

impl Cut {
    pub fn new(subject: Id, make: impl Fn(&mut Editor) + 'static) -> Cut {
        Cut {
            subject,
            tag: None,
            detail: 0,
            rank: 0,
            affects: vec![subject],
            make: Box::new(make),
        }
    }

    /// Removes an instruction that has no result and stands outside functions.
    pub fn dropping(inst: &Instruction) -> Cut {
        let dropped = inst.clone();
        Cut::new(inst.id_at(0), move |editor| editor.restate(&dropped, None))
            .detail((inst.op, &inst.operands))
    }

    /// Puts `new` in the place of an instruction that stands outside functions.
    pub fn replacing(old: &Instruction, new: Instruction) -> Cut {
        let cut = Cut::new(old.id, |_| {}).detail((old.op, &new.operands));
        let old = old.clone();
        Cut {
            make: Box::new(move |editor| editor.restate(&old, Some(new.clone()))),
            ..cut
        }
    }

    pub fn detail(self, detail: impl Hash) -> Cut {
        Cut {
            detail: FxBuildHasher.hash_one(detail),
            ..self
        }
    }

    pub fn rank(self, rank: usize) -> Cut {
        Cut { rank, ..self }
    }

    /// The same cut, but `ids` stay even if it leaves them unused.
    pub fn keeping(self, ids: Vec<Id>) -> Cut {
        let make = self.make;
        let make = Box::new(move |editor: &mut Editor| {
            editor.kept.extend(&ids);
            make(editor);
        });
        Cut { make, ..self }
    }

    /// The same cut, known by an instruction that has no result.
    pub fn about(self, inst: &Instruction) -> Cut {
        Cut {
            tag: Some(inst.tag()),
            ..self
        }
    }

    pub fn affecting(mut self, ids: impl IntoIterator<Item = Id>) -> Cut {
        self.affects.extend(ids);
        self
    }
}
