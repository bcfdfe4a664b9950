//! Changes what an OpPhi takes from a dead block.

use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceOpPhiIdFromDeadPredecessor {
    type Plan = Site;

    fn check(&self, cx: &Context) -> Checked<Site> {
        let (site, phi) = cx.local(self.opphi_id)?;
        require!(phi.op == Op::Phi, phi.id, "is not an OpPhi");
        let predecessor = cx.block(self.pred_label_id)?;
        require!(cx.facts.is_dead(predecessor.id()), predecessor.id(), "is not known to be dead");
        require!(predecessor.branches_to(site.block), predecessor.id(), "does not lead to the OpPhi");
        let (new, _) = cx.available(self.replacement_id, predecessor.terminator_site())?;
        require!(new.ty == phi.ty, new.id, "has the wrong type");
        Ok(site)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        cx.module.edit(site, |phi| {
            for [value, from] in phi.operands.as_chunks_mut().0 {
                if from.word() == self.pred_label_id {
                    *value = Operand::Id(Id(self.replacement_id));
                }
            }
        });
    }

    fn describe(&self) -> String {
        let [phi, new, predecessor] = [self.opphi_id, self.replacement_id, self.pred_label_id].map(Id);
        format!("make the OpPhi {phi} take {new} from the dead block {predecessor}")
    }
}
