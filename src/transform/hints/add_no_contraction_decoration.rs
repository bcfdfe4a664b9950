//! Forbids fusing an arithmetic instruction with others.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddNoContractionDecoration {
    type Plan = ();

    const RISK: Risk = Risk::Low;

    fn check(&self, cx: &Context) -> Checked<()> {
        let Instruction { id, op, .. } = *cx.def(self.result_id)?;
        let is_arithmetic = (Op::SNegate..=Op::SMulExtended).contains(&op)
            || (Op::Any..=Op::LogicalNot).contains(&op);
        require!(is_arithmetic, id, "is not arithmetic or logic");
        require!(
            !cx.module.has_decoration(id, Decoration::NoContraction),
            id,
            "already has that decoration"
        );
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.module
            .decorate(Id(self.result_id), Decoration::NoContraction);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.result_id])
    }

    fn describe(&self) -> String {
        format!("decorate {} with NoContraction", Id(self.result_id))
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddNoContractionDecoration as Add;
    use crate::transform::testing::*;

    #[test]
    fn decorates_arithmetic_once() {
        let case = Case::new(
            "
              OpDecorate %product NoContraction
            + OpDecorate %sum NoContraction
              %entry = OpLabel
              %product = OpFMul %float %float_2 %float_3
              %sum = OpFAdd %float %product %float_2
              %less = OpFOrdLessThan %bool %sum %product
              OpReturn
            ",
        );
        case.applies(Add {
            result_id: id("sum"),
        });
        case.refuses(
            Add {
                result_id: id("product"),
            },
            "%product already has that decoration",
        );
        case.refuses(
            Add {
                result_id: id("less"),
            },
            "%less is not arithmetic",
        );
    }
}
