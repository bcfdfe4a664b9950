//! Sets a function's inlining hint, and may withdraw its promise to have no side effects.

use spirv::FunctionControl;

use super::masks::mask;
use crate::transform::prelude::*;

const PROMISES: FunctionControl = FunctionControl::PURE.union(FunctionControl::CONST);

impl Transform for proto::TransformationSetFunctionControl {
    type Plan = ();

    const RISK: Risk = Risk::High;

    fn check(&self, cx: &Context) -> Checked<()> {
        let function = cx.function(self.function_id)?;
        let added = FunctionControl::from_bits(self.function_control & !function.def.word(0));
        let added = added.or_refuse("that is not a function control")?;
        require!(
            !added.intersects(PROMISES),
            function.id(),
            "is not known to be Pure or Const"
        );
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        let control = Operand::Literal(self.function_control);
        cx.module
            .edit_signature(Id(self.function_id), |def, _| def.set(0, control));
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.function_id])
    }

    fn describe(&self) -> String {
        let control = mask(
            self.function_control,
            &["Inline", "DontInline", "Pure", "Const"],
        );
        format!(
            "set the control of the function {} to {control}",
            Id(self.function_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationSetFunctionControl as Set;
    use crate::transform::testing::*;

    #[test]
    fn keeps_or_drops_promises_but_makes_none() {
        let case = Case::new(
            "
            - %helper = OpFunction %void Inline|Pure|Const %void_fn
            + %helper = OpFunction %void DontInline|Pure %void_fn
              %entry = OpLabel
              OpReturn
              OpFunctionEnd
            ",
        );
        let set = |function, function_control| Set {
            function_id: id(function),
            function_control,
        };
        case.applies(set("helper", 0b0110));
        case.refuses(
            set("main", 0b0100),
            "%main is not known to be Pure or Const",
        );
        case.refuses(
            set("main", 0b1000),
            "%main is not known to be Pure or Const",
        );
        case.refuses(set("helper", 0x100), "not a function control");
        case.refuses(set("entry", 0), "%entry is not a function");
    }
}
