//! Adds an OpPhi whose inputs are all synonyms.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddOpPhiSynonym {
    type Plan = Instruction;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let (block, fresh) = (cx.block(self.block_id)?.id(), cx.fresh(self.fresh_id)?);
        require!(!cx.facts.is_dead(block), block, "is dead");
        let predecessors = cx.cfg(block)?.distinct_predecessors(block);
        let inputs = self
            .pred_to_id
            .iter()
            .map(|pair| (Id(pair.second), Id(pair.first)));
        // spirv-fuzz lets inputs from other blocks through, and makes an invalid OpPhi of them.
        let is_exact = inputs.len() == predecessors.len()
            && predecessors
                .iter()
                .all(|&wanted| inputs.clone().any(|(_, from)| from == wanted));
        require!(
            is_exact,
            block,
            "needs exactly one input from each predecessor"
        );

        let (first, _) = inputs
            .clone()
            .next()
            .or_blame(block, "has no predecessor")?;
        let (first, ty) = cx.value(first)?;
        require!(
            suits_phi(&cx.module, ty),
            first.id,
            "has a type that an OpPhi cannot have"
        );
        for (id, from) in inputs.clone() {
            let (value, _) = cx.available(id, cx.block(from)?.terminator_site())?;
            require!(
                value.ty == first.ty,
                id,
                "differs in type from the first input"
            );
            let is_equal = id == first.id || cx.facts.are_synonyms(id, first.id);
            require!(
                is_equal,
                id,
                "is not known to be a synonym of the first input"
            );
        }
        Ok(Instruction::phi(first.ty, fresh, inputs))
    }

    fn apply(&self, phi: Instruction, cx: &mut Context) {
        let (fresh, first) = (phi.id, phi.id_at(0));
        cx.module.insert(
            Site {
                block: Id(self.block_id),
                index: 0,
            },
            [phi],
        );
        cx.add_synonym(fresh, first);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.block_id]).and(seconds(&self.pred_to_id).map(Id))
    }

    fn describe(&self) -> String {
        let inputs = list(seconds(&self.pred_to_id).map(Id));
        format!(
            "join the synonyms {inputs} in the OpPhi {} in block {}",
            Id(self.fresh_id),
            Id(self.block_id)
        )
    }
}

fn suits_phi(module: &Module, ty: Type) -> bool {
    match ty {
        Type::Pointer {
            class: StorageClass::Workgroup | StorageClass::StorageBuffer,
            ..
        } => module.has_capability(Capability::VariablePointers),
        _ => ty.is_scalar() || ty.is_composite(),
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddOpPhiSynonym as AddPhi;
    use crate::transform::testing::*;

    fn case() -> Case {
        let listing = "
              ; %int_2 %uint_1
              %entry = OpLabel
              %variable = OpVariable %Function_int Function
              OpSelectionMerge %merge None
              OpBranchConditional %true %then %merge
              %then = OpLabel
              %copy = OpCopyObject %int %int_1
              OpBranch %merge
              %merge = OpLabel
            + %new = OpPhi %int %copy %then %int_1 %entry
              OpReturn
        ";
        Case::new(listing)
            .synonyms("int_1", "copy")
            .synonyms("int_1", "uint_1")
    }

    fn add(block: &str, inputs: &str) -> AddPhi {
        AddPhi {
            block_id: id(block),
            pred_to_id: pairs(inputs),
            fresh_id: id("new"),
        }
    }

    #[test]
    fn joins_synonyms_in_the_order_given() {
        let cx = case().applies(add("merge", "then:copy entry:int_1"));
        assert!(cx.facts.are_synonyms(named("new"), named("int_1")));
    }

    #[test]
    fn needs_a_live_block_and_one_input_for_each_predecessor() {
        for inputs in [
            "then:copy",
            "then:copy then:copy",
            "then:copy entry:int_1 merge:int_1",
        ] {
            case().refuses(
                add("merge", inputs),
                "exactly one input from each predecessor",
            );
        }
        case().refuses(add("entry", ""), "%entry has no predecessor");
        case()
            .dead("merge")
            .refuses(add("merge", "then:copy entry:int_1"), "%merge is dead");
    }

    #[test]
    fn the_inputs_must_be_available_synonyms_of_one_type() {
        let case = case();
        case.refuses(
            add("merge", "then:copy entry:copy"),
            "%copy is not available",
        );
        case.refuses(
            add("merge", "then:copy entry:int_2"),
            "%int_2 is not known to be a synonym",
        );
        case.refuses(
            add("merge", "then:copy entry:uint_1"),
            "%uint_1 differs in type",
        );
        case.refuses(
            add("merge", "then:variable entry:variable"),
            "a type that an OpPhi cannot have",
        );
    }
}
