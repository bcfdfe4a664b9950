//! Declares a matrix type. Like spirv-fuzz, it does not look for an earlier declaration.

use crate::transform::prelude::*;

impl Transform for proto::TransformationAddTypeMatrix {
    type Plan = Instruction;

    const ROLE: Role = Role::Declaration;

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn check(&self, cx: &Context) -> Checked<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let (column, count) = (Id(self.column_type_id), self.column_count);
        let of_floats = cx
            .module
            .lanes(column)
            .is_some_and(|(lane, _)| lane.is_float());
        require!(
            cx.ty(column)?.is_vector() && of_floats,
            column,
            "is not a vector of floats"
        );
        require!(matches!(count, 2..=4), "no matrix has that many columns");
        Ok(Instruction::declaration(Op::TypeMatrix, id, [column]).with_literals([count]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.add_global(declaration);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.fresh_id, self.column_type_id])
    }

    fn describe(&self) -> String {
        let (id, column) = (Id(self.fresh_id), Id(self.column_type_id));
        format!(
            "declare {id}, a matrix type of {} columns of type {column}",
            self.column_count
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationAddTypeMatrix as Add;
    use crate::transform::testing::*;

    #[test]
    fn declares_a_matrix_of_float_columns() {
        let case = Case::new("+ %new = OpTypeMatrix %vec2 4 ; beside %ivec2");
        let add = |ty, column_count| Add {
            fresh_id: id("new"),
            column_type_id: id(ty),
            column_count,
        };
        case.applies(add("vec2", 4));
        case.refuses(add("ivec2", 4), "%ivec2 is not a vector of floats");
        case.refuses(add("float", 4), "%float is not a vector of floats");
        case.refuses(add("vec2", 1), "that many columns");
    }
}
