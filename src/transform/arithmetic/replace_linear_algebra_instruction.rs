//! Spells out a vector or matrix operation in scalar arithmetic.

use super::expansion::{Expansion, MOST_LANES};
use crate::transform::prelude::*;

impl Transform for proto::TransformationReplaceLinearAlgebraInstruction {
    type Plan = (Site, Vec<Instruction>);

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn check(&self, cx: &Context) -> Checked<Self::Plan> {
        let (site, inst) = cx.locate(&self.instruction_descriptor)?;
        let is_linear =
            inst.op == Op::Transpose || (Op::VectorTimesScalar..=Op::Dot).contains(&inst.op);
        require!(
            is_linear,
            "the instruction is no vector or matrix operation"
        );
        let code = Expansion::new(cx, &self.fresh_ids)?.ending_in(inst.id);
        expand(cx, inst, &code)?;
        Ok((site, code.finish()?))
    }

    fn apply(&self, (site, mut instructions): Self::Plan, cx: &mut Context) {
        let Some(last) = instructions.pop() else {
            return;
        };
        cx.module.edit(site, |inst| {
            (inst.op, inst.operands) = (last.op, last.operands)
        });
        cx.module.insert(site, instructions);
    }

    fn named_ids(&self) -> NamedIds {
        NamedIds::default().at(&self.instruction_descriptor)
    }

    fn describe(&self) -> String {
        format!(
            "spell out {} in scalar arithmetic",
            place(&self.instruction_descriptor)
        )
    }
}

/// A value seen as a matrix. A vector has one column, and a scalar also one row.
#[derive(Clone, Copy)]
struct Matrix {
    id: Id,
    columns: u32,
    rows: u32,
    column_type: Id,
    scalar_type: Id,
}

impl Matrix {
    fn of(cx: &Context, id: Id) -> Checked<Matrix> {
        let (column_type, columns) = match cx.value(id)? {
            (_, Type::Matrix { column, count }) => (column, count),
            (def, _) => (def.ty, 1),
        };
        let (scalar_type, rows) = match cx.ty(column_type)? {
            Type::Vector { component, count } => (component, count),
            Type::Float { .. } => (column_type, 1),
            _ => return Err(Refusal::about(id, "is not a float, a vector or a matrix")),
        };
        let is_sound = [columns, rows]
            .iter()
            .all(|count| (1..=MOST_LANES).contains(count));
        require!(is_sound, id, "has an impossible size");
        Ok(Matrix {
            id,
            columns,
            rows,
            column_type,
            scalar_type,
        })
    }
}

/// Where a formula extracts one part many times, or swaps its factors, so does spirv-fuzz.
fn expand(cx: &Context, inst: &Instruction, code: &Expansion) -> Checked<Id> {
    let (result, a) = (Matrix::of(cx, inst.id)?, Matrix::of(cx, inst.id_at(0))?);
    let b = if inst.op == Op::Transpose {
        a
    } else {
        Matrix::of(cx, inst.id_at(1))?
    };

    let column = |matrix: Matrix, index| code.extract(matrix.column_type, matrix.id, index);
    let lane = |vector, index| code.extract(result.scalar_type, vector, index);
    let lanes = |vector: Matrix| {
        (0..vector.rows)
            .map(|index| lane(vector.id, index))
            .collect::<Vec<_>>()
    };
    let times = |x, y| code.emit(Op::FMul, result.scalar_type, [x, y]);
    let sum = |terms: &mut dyn Iterator<Item = Id>| code.fold(Op::FAdd, result.scalar_type, terms);
    // These build the result, or one column of it, from a formula for each part.
    let vector = |row: &dyn Fn(u32) -> Id| {
        code.emit(
            Op::CompositeConstruct,
            result.column_type,
            (0..result.rows).map(row),
        )
    };
    let matrix = |column: &dyn Fn(u32) -> Id| {
        code.emit(
            Op::CompositeConstruct,
            inst.ty,
            (0..result.columns).map(column),
        )
    };

    Ok(match inst.op {
        Op::Transpose => matrix(&|c| vector(&|r| lane(column(a, r), c))),
        Op::VectorTimesScalar => vector(&|r| times(lane(a.id, r), b.id)),
        Op::MatrixTimesScalar => matrix(&|c| {
            let left = column(a, c);
            vector(&|r| times(lane(left, r), b.id))
        }),
        Op::VectorTimesMatrix => {
            let left = lanes(a);
            vector(&|r| {
                let right = column(b, r);
                sum(&mut left.iter().zip(0..).map(|(&x, k)| times(x, lane(right, k))))
            })
        }
        Op::MatrixTimesVector => {
            let left: Vec<Id> = (0..a.columns).map(|k| column(a, k)).collect();
            let right = lanes(b);
            vector(&|r| {
                sum(&mut left
                    .iter()
                    .zip(&right)
                    .map(|(&left, &y)| times(lane(left, r), y)))
            })
        }
        Op::MatrixTimesMatrix => matrix(&|c| {
            let right = column(b, c);
            vector(&|r| {
                sum(&mut (0..a.columns).map(|k| times(lane(column(a, k), r), lane(right, k))))
            })
        }),
        Op::OuterProduct => matrix(&|c| {
            let y = lane(b.id, c);
            vector(&|r| times(y, lane(a.id, r)))
        }),
        _dot => sum(&mut (0..a.rows).map(|k| times(lane(a.id, k), lane(b.id, k)))),
    })
}

#[cfg(test)]
mod tests {
    use crate::proto::{Kind, TransformationReplaceLinearAlgebraInstruction as Replace};
    use crate::spirv::assemble::with_names;
    use crate::spirv::{Id, Module, Op};
    use crate::transform::testing::*;

    fn case(body: &str) -> Case {
        Case::new(&format!(
            "
              %mat2x3 = OpTypeMatrix %vec3 2
              %mat3x2 = OpTypeMatrix %vec2 3
              %u = OpUndef %vec2
              %v = OpUndef %vec2
              %w = OpUndef %vec3
              %m = OpUndef %mat2
              %n = OpUndef %mat2
              %tall = OpUndef %mat2x3
              %entry = OpLabel
              {body}
              OpReturn
        "
        ))
    }

    fn replace(op: Op, fresh_ids: impl IntoIterator<Item = u32>) -> Replace {
        Replace {
            fresh_ids: fresh_ids.into_iter().collect(),
            instruction_descriptor: at("entry", op),
        }
    }

    /// Replaces `%result`, and gives its formula: `m10` is row 0 of column 1 of `%m`.
    fn formula(op: Op, type_and_operands: &str, fresh_ids: u32) -> String {
        fn spell(module: &Module, id: Id) -> String {
            let def = module.def(id).unwrap();
            let operands: Vec<String> = def.ids().map(|operand| spell(module, operand)).collect();
            match def.op {
                Op::CompositeExtract => format!("{}{}", operands[0], def.word(1)),
                Op::CompositeConstruct => format!("[{}]", operands.join(", ")),
                Op::FMul => operands.join("*"),
                Op::FAdd => operands.join(" + "),
                _ => with_names(&id.to_string()).replace('%', ""),
            }
        }
        let mut cx = case(&format!("%result = {op} {type_and_operands}")).before;
        Kind::from(replace(op, 1..=fresh_ids))
            .apply(&mut cx)
            .unwrap();
        assert_consistent(&cx.module);
        spell(&cx.module, named("result"))
    }

    #[test]
    fn the_last_step_keeps_the_result_id() {
        let body = "
            - %result = OpDot %float %u %v
            + %1 = OpCompositeExtract %float %u 0
            + %2 = OpCompositeExtract %float %v 0
            + %3 = OpFMul %float %1 %2
            + %4 = OpCompositeExtract %float %u 1
            + %5 = OpCompositeExtract %float %v 1
            + %6 = OpFMul %float %4 %5
            + %result = OpFAdd %float %3 %6
        ";
        case(body).applies(replace(Op::Dot, 1..=6));
    }

    #[test]
    fn a_transposition_extracts_each_column_once_for_every_row() {
        let body = "
            - %result = OpTranspose %mat2 %m
            + %1 = OpCompositeExtract %vec2 %m 0
            + %2 = OpCompositeExtract %float %1 0
            + %3 = OpCompositeExtract %vec2 %m 1
            + %4 = OpCompositeExtract %float %3 0
            + %5 = OpCompositeConstruct %vec2 %2 %4
            + %6 = OpCompositeExtract %vec2 %m 0
            + %7 = OpCompositeExtract %float %6 1
            + %8 = OpCompositeExtract %vec2 %m 1
            + %9 = OpCompositeExtract %float %8 1
            + %10 = OpCompositeConstruct %vec2 %7 %9
            + %result = OpCompositeConstruct %mat2 %5 %10
        ";
        case(body).applies(replace(Op::Transpose, 1..=10));
    }

    #[test]
    fn each_operation_has_its_formula() {
        assert_eq!(
            formula(Op::Dot, "%float %w %w", 10),
            "w2*w2 + w0*w0 + w1*w1"
        );
        assert_eq!(
            formula(Op::Transpose, "%mat3x2 %tall", 15),
            "[[tall00, tall10], [tall01, tall11], [tall02, tall12]]"
        );
        assert_eq!(
            formula(Op::VectorTimesScalar, "%vec2 %u %float_2", 4),
            "[u0*float_2, u1*float_2]"
        );
        assert_eq!(
            formula(Op::MatrixTimesScalar, "%mat2 %m %float_2", 12),
            "[[m00*float_2, m01*float_2], [m10*float_2, m11*float_2]]"
        );
        assert_eq!(
            formula(Op::VectorTimesMatrix, "%vec2 %w %tall", 21),
            "[w2*tall02 + w0*tall00 + w1*tall01, w2*tall12 + w0*tall10 + w1*tall11]"
        );
        assert_eq!(
            formula(Op::MatrixTimesVector, "%vec3 %tall %u", 19),
            "[tall00*u0 + tall10*u1, tall01*u0 + tall11*u1, tall02*u0 + tall12*u1]"
        );
        assert_eq!(
            formula(Op::MatrixTimesMatrix, "%mat2 %m %n", 40),
            "[[m00*n00 + m10*n01, m01*n00 + m11*n01], [m00*n10 + m10*n11, m01*n10 + m11*n11]]"
        );
        assert_eq!(
            formula(Op::OuterProduct, "%mat2x3 %w %u", 16),
            "[[u0*w0, u0*w1, u0*w2], [u1*w0, u1*w1, u1*w2]]"
        );
    }

    #[test]
    fn needs_linear_algebra_and_exactly_enough_ids() {
        let case = case("%dot = OpDot %float %u %v \n %sum = OpFAdd %vec2 %u %v");
        case.refuses(replace(Op::FAdd, 1..=6), "no vector or matrix operation");
        case.refuses(replace(Op::Dot, 1..=5), "wrong number of fresh ids");
        case.refuses(replace(Op::Dot, 1..=7), "wrong number of fresh ids");
    }
}
