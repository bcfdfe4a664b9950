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
        let is_linear = inst.op == Op::Transpose || (Op::VectorTimesScalar..=Op::Dot).contains(&inst.op);
        require!(is_linear, "the instruction is no vector or matrix operation");
        let code = Expansion::new(cx, &self.fresh_ids)?.ending_in(inst.id);
        expand(cx, inst, &code)?;
        Ok((site, code.finish()?))
    }

    fn apply(&self, (site, mut instructions): Self::Plan, cx: &mut Context) {
        let Some(last) = instructions.pop() else { return };
        cx.module.edit(site, |inst| (inst.op, inst.operands) = (last.op, last.operands));
        cx.module.insert(site, instructions);
    }

    fn describe(&self) -> String {
        format!("spell out {} in scalar arithmetic", place(&self.instruction_descriptor))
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
        let is_sound = [columns, rows].iter().all(|count| (1..=MOST_LANES).contains(count));
        require!(is_sound, id, "has an impossible size");
        Ok(Matrix { id, columns, rows, column_type, scalar_type })
    }
}

/// Where a formula extracts one part many times, or swaps its factors, so does spirv-fuzz.
fn expand(cx: &Context, inst: &Instruction, code: &Expansion) -> Checked<Id> {
    let (result, a) = (Matrix::of(cx, inst.id)?, Matrix::of(cx, inst.id_at(0))?);
    let b = if inst.op == Op::Transpose { a } else { Matrix::of(cx, inst.id_at(1))? };

    let column = |matrix: Matrix, index| code.extract(matrix.column_type, matrix.id, index);
    let lane = |vector, index| code.extract(result.scalar_type, vector, index);
    let lanes = |vector: Matrix| (0..vector.rows).map(|index| lane(vector.id, index)).collect::<Vec<_>>();
    let times = |x, y| code.emit(Op::FMul, result.scalar_type, [x, y]);
    let sum = |terms: &mut dyn Iterator<Item = Id>| code.fold(Op::FAdd, result.scalar_type, terms);
    // These build the result, or one column of it, from a formula for each part.
    let vector = |row: &dyn Fn(u32) -> Id| {
        code.emit(Op::CompositeConstruct, result.column_type, (0..result.rows).map(row))
    };
    let matrix = |column: &dyn Fn(u32) -> Id| {
        code.emit(Op::CompositeConstruct, inst.ty, (0..result.columns).map(column))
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
            vector(&|r| sum(&mut left.iter().zip(&right).map(|(&left, &y)| times(lane(left, r), y))))
        }
        Op::MatrixTimesMatrix => matrix(&|c| {
            let right = column(b, c);
            vector(&|r| sum(&mut (0..a.columns).map(|k| times(lane(column(a, k), r), lane(right, k)))))
        }),
        Op::OuterProduct => matrix(&|c| {
            let y = lane(b.id, c);
            vector(&|r| times(y, lane(a.id, r)))
        }),
        _dot => sum(&mut (0..a.rows).map(|k| times(lane(a.id, k), lane(b.id, k)))),
    })
}
