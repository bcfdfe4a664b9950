//! Replacing one use of a constant by code that computes its value.

use crate::transform::prelude::*;
use crate::transform::uses::Use;

pub struct Disguise {
    pub used: Use,
    /// Where the code goes: before the user, or for an `OpPhi` at the end of the predecessor.
    pub site: Site,
}

impl Disguise {
    pub fn of(cx: &Context, descriptor: &Option<proto::IdUseDescriptor>) -> Checked<Disguise> {
        let used = cx.locate_use(descriptor)?;
        let user = &cx.module[used.site];
        require!(
            user.op != Op::Variable,
            used.id,
            "initialises a variable, so it must stay a constant"
        );
        let site = match user.op {
            Op::Phi => cx.block(user.id_at(used.operand + 1))?.ending(),
            _ => used.site,
        };
        Ok(Disguise { used, site })
    }

    /// Inserts `code`, and puts its `result` in the constant's place.
    pub fn apply(
        self,
        module: &mut Module,
        code: impl IntoIterator<Item = Instruction>,
        result: Id,
    ) {
        self.used.replace_by(result, module);
        module.insert(self.site, code);
    }
}
