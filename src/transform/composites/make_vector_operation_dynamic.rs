//! Gives a vector's insert or extract its index as an id, not a literal.

use super::parts::Vector;
use crate::transform::prelude::*;

impl Transform for proto::TransformationMakeVectorOperationDynamic {
    /// The instruction, its new opcode, and its new operands.
    type Plan = (Site, Op, Vec<Id>);

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, old) = cx.local(self.instruction_result_id)?;
        let (op, vector, component) = match old.op {
            Op::CompositeExtract => (Op::VectorExtractDynamic, old.id_at(0), None),
            Op::CompositeInsert => (Op::VectorInsertDynamic, old.id_at(1), Some(old.id_at(0))),
            _ => {
                return Err(Refusal::about(
                    old.id,
                    "is neither OpCompositeExtract nor OpCompositeInsert",
                ));
            }
        };
        Vector::of(cx, vector)?;
        // spirv-fuzz trusts the index to be a constant that equals the literal.
        let (index, index_type) = cx.value(self.constant_index_id)?;
        require!(index_type.is_int(), index.id, "is not an integer");
        Ok((
            site,
            op,
            [vector]
                .into_iter()
                .chain(component)
                .chain([index.id])
                .collect(),
        ))
    }

    fn apply(&self, (site, op, operands): Self::Plan, cx: &mut Context) {
        cx.module.recast(site, op, operands);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::of([self.instruction_result_id, self.constant_index_id])
    }

    fn describe(&self) -> String {
        let (operation, index) = (Id(self.instruction_result_id), Id(self.constant_index_id));
        format!("make the vector access {operation} dynamic, with index {index}")
    }
}

#[cfg(test)]
mod tests {
    use crate::proto::TransformationMakeVectorOperationDynamic as MakeDynamic;
    use crate::transform::testing::*;

    fn make_dynamic(operation: &str, index: &str) -> MakeDynamic {
        MakeDynamic {
            instruction_result_id: id(operation),
            constant_index_id: id(index),
        }
    }

    #[test]
    fn an_extract_takes_an_integer_index_into_a_vector() {
        let case = Case::new(
            "
              %entry = OpLabel ; %float_1
              %matrix = OpUndef %mat2
              %column = OpCompositeExtract %vec2 %matrix 0
            - %lane = OpCompositeExtract %float %column 1
            + %lane = OpVectorExtractDynamic %float %column %int_1
              OpReturn
            ",
        );
        case.applies(make_dynamic("lane", "int_1"));
        case.refuses(
            make_dynamic("lane", "float_1"),
            "%float_1 is not an integer",
        );
        case.refuses(make_dynamic("column", "int_1"), "%matrix is not a vector");
        case.refuses(make_dynamic("matrix", "int_1"), "%matrix is neither");
    }

    #[test]
    fn an_insert_has_its_operands_swapped() {
        let listing = "
              %entry = OpLabel
              %old = OpUndef %vec3
            - %new = OpCompositeInsert %vec3 %float_1 %old 2
            + %new = OpVectorInsertDynamic %vec3 %old %float_1 %uint_2
              OpReturn
        ";
        Case::new(listing).applies(make_dynamic("new", "uint_2"));
    }
}
