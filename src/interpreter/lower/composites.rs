//! Instructions that rearrange scalars or their bits.

use super::types::Shape;
use super::{Lowered, Lowering};
use crate::interpreter::operations::table;
use crate::interpreter::program::Scalar;
use crate::interpreter::registers::Register;
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Value, Width};
use crate::spirv::{Id, Instruction, Op};

impl Lowering<'_, '_> {
    pub(super) fn construct(&mut self, inst: &Instruction) -> Lowered {
        let mut result = vec![];
        for part in inst.ids() {
            result.extend(self.scalars(part)?.iter());
        }
        self.define(result)
    }

    pub(super) fn extract_or_insert(&mut self, inst: &Instruction) -> Lowered<Vec<Register>> {
        let at = usize::from(inst.op == Op::CompositeInsert);
        let (whole, mut ty, mut first) = (
            self.scalars(inst.id_at(at))?,
            self.type_of(inst.id_at(at))?,
            0,
        );
        for index in inst.words().skip(at + 1) {
            let (part, before) = self.part(ty, index)?;
            (ty, first) = (part, first + before as usize);
        }
        let range = first..first + self.scalar_count(ty)?;
        let part = whole.get(range.clone()).ok_or_else(|| self.mistyped())?;
        if inst.op == Op::CompositeExtract {
            return Ok(part.to_vec());
        }
        Ok([
            &whole[..range.start],
            &self.scalars(inst.id_at(0))?,
            &whole[range.end..],
        ]
        .concat())
    }

    pub(super) fn shuffle(&mut self, inst: &Instruction) -> Lowered<Vec<Register>> {
        let both = [self.scalars(inst.id_at(0))?, self.scalars(inst.id_at(1))?].concat();
        let component = |index| match index {
            u32::MAX => Ok(self.constant(Value::vague(Rule::Undef, self.origin))),
            _ => both
                .get(index as usize)
                .copied()
                .ok_or_else(|| self.mistyped()),
        };
        inst.words().skip(2).map(component).collect()
    }

    pub(super) fn dynamic_component(&mut self, inst: &Instruction) -> Lowered<Vec<Register>> {
        let is_insertion = inst.op == Op::VectorInsertDynamic;
        let (vector, scalar) = (self.scalars(inst.id_at(0))?, self.component(inst.ty)?);
        let index = self.index(inst.id_at(1 + usize::from(is_insertion)))?;
        let bounds = [
            self.bits(0),
            index,
            self.bits(vector.len() as u64),
            self.bits(1),
        ];
        let index = self.apply(table::ELEMENT, &bounds, Width::LONG);
        let inserted = is_insertion
            .then(|| self.scalar(inst.id_at(1)))
            .transpose()?;
        let mut result: Vec<Register> = vec![];
        for (at, &component) in (0..).zip(vector.iter()) {
            let operands = [index, self.bits(at)];
            let is_chosen = self.core_to(Op::IEqual, &operands, Width::LONG, Width::BOOL);
            let (chosen, other) = match inserted {
                Some(inserted) => (inserted, component),
                None => (component, result.pop().unwrap_or(component)),
            };
            result.push(self.choose(is_chosen, chosen, other, scalar));
        }
        Ok(result)
    }

    pub(super) fn select(&mut self, inst: &Instruction) -> Lowered<Vec<Register>> {
        let conditions = self.scalars(inst.id_at(0))?;
        let (yes, no) = (self.scalars(inst.id_at(1))?, self.scalars(inst.id_at(2))?);
        let choices = yes.iter().zip(no.iter()).zip(self.scalar_types(inst.ty)?);
        let choose = |(&condition, ((&yes, &no), scalar))| self.choose(condition, yes, no, scalar);
        Ok(conditions.iter().cycle().zip(choices).map(choose).collect())
    }

    pub(super) fn choose(
        &mut self,
        condition: Register,
        yes: Register,
        no: Register,
        scalar: Scalar,
    ) -> Register {
        let operation = if scalar.is_float() {
            table::SELECT_FLOAT
        } else {
            table::SELECT
        };
        self.convert(operation, &[condition, yes, no], Width::BOOL, scalar.width)
    }

    pub(super) fn bitcast(&mut self, value: Id, ty: Id) -> Lowered<Vec<Register>> {
        let (from, to) = (self.component_of(value)?.width, self.component(ty)?.width);
        let scalars = self.scalars(value)?;
        Ok(self.regroup(&scalars, from, to))
    }

    /// The same bits, in scalars of another width.
    pub(super) fn regroup(
        &mut self,
        scalars: &[Register],
        from: Width,
        to: Width,
    ) -> Vec<Register> {
        if from == to {
            return scalars.to_vec();
        } else if from.0 < to.0 {
            let groups = scalars.chunks((to.0 / from.0).into());
            return groups
                .map(|parts| self.convert(table::JOIN, parts, from, to))
                .collect();
        }
        let mut parts = vec![];
        for &scalar in scalars {
            for shift in (0..from.bits()).step_by(to.0.into()) {
                let operands = [scalar, self.bits(shift)];
                parts.push(self.core_to(Op::ShiftRightLogical, &operands, from, to));
            }
        }
        parts
    }

    /// The columns of a matrix. A vector is one column.
    pub(super) fn columns(&mut self, value: Id) -> Lowered<Vec<Vec<Register>>> {
        let scalars = self.operand(value)?;
        match self.shape(self.type_of(value)?)? {
            Shape::Matrix(_, count) => Ok(scalars
                .chunks(scalars.len() / count as usize)
                .map(Vec::from)
                .collect()),
            Shape::Vector(..) => Ok(vec![scalars]),
            _ => Err(self.mistyped()),
        }
    }

    pub(super) fn transpose(&mut self, matrix: Id) -> Lowered<Vec<Register>> {
        Ok(transposed(&self.columns(matrix)?).concat())
    }
}

pub fn transposed(columns: &[Vec<Register>]) -> Vec<Vec<Register>> {
    let row = |at: usize| columns.iter().map(|column| column[at]).collect();
    (0..columns[0].len()).map(row).collect()
}
