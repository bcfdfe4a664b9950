//! Declares an integer type.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeInt {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let (width, signed) = (self.width, self.is_signed);
        let allowed = match width {
            8 => cx.module.has_capability(Capability::Int8),
            16 => cx.module.has_capability(Capability::Int16),
            64 => cx.module.has_capability(Capability::Int64),
            _ => width == 32,
        };
        require!(
            allowed,
            "the module's capabilities do not allow integers of that width"
        );
        require!(
            cx.module.find_type(Type::Int { width, signed }).is_none(),
            "that type is already declared"
        );
        Ok(Instruction::declaration(Op::TypeInt, id, []).with_literals([width, signed.into()]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id])
    }

    fn describe(&self) -> String {
        let sign = if self.is_signed { "signed" } else { "unsigned" };
        format!(
            "declare the {}-bit {sign} integer type {}",
            self.width,
            Id(self.fresh_id)
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeInt as Add;
    use crate::transform::testing::*;

    fn add(width: u32, is_signed: bool) -> Add {
        Add {
            fresh_id: id("new"),
            width,
            is_signed,
        }
    }

    #[test]
    fn declares_each_sign_once() {
        let case = Case::new("+ %new = OpTypeInt 32 0 ; beside %int");
        case.applies(add(32, false));
        case.refuses(add(32, true), "already declared");
    }

    #[test]
    fn other_widths_need_their_capability_or_one_that_implies_it() {
        let case = Case::new(
            "
              OpCapability Int64Atomics
            + %new = OpTypeInt 64 1
            ",
        );
        case.applies(add(64, true));
        for width in [0, 8, 16, 24] {
            case.refuses(add(width, true), "do not allow integers of that width");
        }
    }
}
