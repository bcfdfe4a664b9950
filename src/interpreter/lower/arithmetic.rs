//! Instructions that work on each component, with what a driver may do to them: compute with
//! relaxed precision, add in another order, take a factor out of a sum, and multiply a sum out.

use smallvec::{SmallVec, smallvec};
use spirv::GlslStd450Op as Glsl;

use super::{Lowered, Lowering};
use crate::interpreter::interval::{Interval, Precision, binade};
use crate::interpreter::operations::{Operation, table};
use crate::interpreter::program::{Scalar, Sort};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::spirv::{Decoration, Id, Instruction, Op};

/// How many terms of a chain of additions are taken to be in any order.
const MOST_TERMS: usize = 4;

pub struct Sum {
    terms: Terms,
    precision: Precision,
}

type Terms = SmallVec<[Term; MOST_TERMS]>;

#[derive(Clone, Copy)]
struct Term {
    register: Register,
    is_negated: bool,
}

impl Lowering<'_, '_> {
    /// An operation that the table is known to have.
    pub(super) fn core(&mut self, op: Op, operands: &[Register], width: Width) -> Register {
        self.core_to(op, operands, width, width)
    }

    pub(super) fn core_to(
        &mut self,
        op: Op,
        operands: &[Register],
        width: Width,
        result_width: Width,
    ) -> Register {
        let operation = table::core(op).expect("it is in the table");
        match (op, operands) {
            (Op::FMul, &[a, b]) => {
                let product = match a == b {
                    true => self.apply(table::SQUARE, operands, width),
                    // The factor that may be a constant goes last.
                    false if self.value_of(a).is_some() => self.scale_by(operation, [b, a], width),
                    false => self.scale_by(operation, [a, b], width),
                };
                if self.value_of(product).is_none() {
                    self.products.insert(product, [a, b]);
                }
                product
            }
            (Op::FDiv, &[a, b]) => self.scale_by(operation, [a, b], width),
            (Op::FAdd | Op::FSub, &[a, b]) => self.add(operation, [a, b], op, width),
            _ => self.convert(operation, operands, width, result_width),
        }
    }

    pub(super) fn glsl(&mut self, op: Glsl, operands: &[Register], width: Width) -> Register {
        self.apply(
            table::glsl(op).expect("it is in the table"),
            operands,
            width,
        )
    }

    /// The registers of an operand, as the instruction in hand may see them.
    pub(super) fn operand(&mut self, id: Id) -> Lowered<Vec<Register>> {
        let scalars = self.scalars(id)?;
        if self.is_relaxed {
            self.relax_all(&scalars, self.type_of(id)?)
        } else {
            Ok(scalars.to_vec())
        }
    }

    pub(super) fn relax_all(&mut self, registers: &[Register], ty: Id) -> Lowered<Vec<Register>> {
        let scalars = registers.iter().zip(self.scalar_types(ty)?);
        Ok(scalars
            .map(|(&register, scalar)| self.relax(register, scalar))
            .collect())
    }

    pub(super) fn relax(&mut self, register: Register, scalar: Scalar) -> Register {
        let operation = match scalar.sort {
            _ if scalar.width != Width::WORD || self.relaxed.contains(&register) => {
                return register;
            }
            Sort::Float => table::RELAX_FLOAT,
            Sort::Signed => table::RELAX_SIGNED,
            _ => table::RELAX_UNSIGNED,
        };
        let relaxed = self.apply(operation, &[register], Width::WORD);
        // A constant's register serves every type that has those bits.
        if self.value_of(relaxed).is_none() {
            self.relaxed.insert(relaxed);
        }
        relaxed
    }

    /// Applies `each` to the operands' first components, then their second, and so on. A scalar
    /// operand serves all.
    pub(super) fn componentwise(
        &mut self,
        operands: &[Id],
        mut each: impl FnMut(&mut Self, &[Register]) -> Register,
    ) -> Lowered<Vec<Register>> {
        let operands = operands
            .iter()
            .map(|&id| self.operand(id))
            .collect::<Lowered<Vec<_>>>()?;
        let count = operands.first().map_or(0, Vec::len);
        if operands.iter().any(|it| it.len() != count && it.len() != 1) {
            return Err(self.mistyped());
        }
        let component = |at: usize| {
            let scalars: SmallVec<[Register; 4]> =
                operands.iter().map(|it| it[at % it.len()]).collect();
            each(self, &scalars)
        };
        Ok((0..count).map(component).collect())
    }

    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Lowered<Vec<Register>> {
        let op = match inst.op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => Op::FMul,
            Op::Any => Op::LogicalOr,
            Op::All => Op::LogicalAnd,
            op => table::extended(op).map_or(op, |(first, _)| first),
        };
        if table::core(op).is_none() {
            return Err(self.unsupported(inst.op));
        }
        let (operands, width): (Vec<Id>, _) = (
            inst.ids().collect(),
            self.component_of(inst.id_at(0))?.width,
        );
        if matches!(inst.op, Op::Any | Op::All) {
            let all = self.operand(operands[0])?.into_iter();
            return Ok(Vec::from_iter(
                all.reduce(|a, b| self.core(op, &[a, b], width)),
            ));
        } else if let Some((_, second)) = table::extended(inst.op) {
            let low = self.componentwise(&operands, |it, scalars| it.core(op, scalars, width))?;
            let high =
                self.componentwise(&operands, |it, scalars| it.apply(second, scalars, width))?;
            return Ok([low, high].concat());
        }
        let result_width = self.component(inst.ty)?.width;
        let has = |decoration| self.decorations.has(inst.id, decoration);
        let signed = table::without_signed_wrap(op).filter(|_| has(Decoration::NoSignedWrap));
        let unsigned = table::without_unsigned_wrap(op).filter(|_| has(Decoration::NoUnsignedWrap));
        self.componentwise(&operands, |it, scalars| {
            let checked = [signed, unsigned].into_iter().flatten();
            let results: SmallVec<[Register; 2]> =
                checked.map(|op| it.apply(op, scalars, width)).collect();
            match results[..] {
                [] => it.core_to(op, scalars, width, result_width),
                [result] => result,
                // They are equal, unless one is undefined.
                _ => it.core(Op::BitwiseOr, &results, width),
            }
        })
    }

    fn may_reorder(&self) -> bool {
        !self
            .decorations
            .has(self.inst.id, Decoration::NoContraction)
    }

    /// `operation` multiplies the first operand by the second, or divides. Compilers multiply out
    /// `(x + 1) * 3` to fold its constants, which loses precision where the terms cancel.
    fn scale_by(
        &mut self,
        operation: Operation,
        [value, factor]: [Register; 2],
        width: Width,
    ) -> Register {
        let plain = self.apply(operation, &[value, factor], width);
        // A power of two changes no digit.
        let changes_digits = self.value_of(factor).is_some_and(|it| {
            Interval::of(it, width).is_ok_and(|it| !it.is_point() || binade(it.low) != it.low.abs())
        });
        let has_constant = |sum: &&Sum| {
            sum.terms
                .iter()
                .any(|it| self.value_of(it.register).is_some())
        };
        let terms = match self.sums.get(&value).filter(has_constant) {
            Some(sum) if changes_digits && self.may_reorder() => sum.terms.clone(),
            _ => return plain,
        };
        let scaled = |term: &Term| {
            let term = self.signed(term, width);
            self.apply(operation, &[term, factor], width)
        };
        let parts: Vec<Register> = terms.iter().map(scaled).collect();
        let spread = self.sum(&parts, width);
        self.apply(table::EITHER, &[plain, spread], width)
    }

    fn signed(&mut self, term: &Term, width: Width) -> Register {
        match term.is_negated {
            true => self.core(Op::FNegate, &[term.register], width),
            false => term.register,
        }
    }

    /// Two products may, since different registers can hold the same value.
    fn may_share_factor(&self, operands: [Register; 2]) -> bool {
        match operands.map(|it| self.products.get(&it)) {
            [Some(_), Some(_)] => true,
            [Some(factors), None] => factors.contains(&operands[1]),
            [None, Some(factors)] => factors.contains(&operands[0]),
            [None, None] => false,
        }
    }

    /// `operation` adds the two, or subtracts. Where they are sums themselves, all their terms are
    /// added afresh in any order.
    fn add(
        &mut self,
        operation: Operation,
        operands: [Register; 2],
        op: Op,
        width: Width,
    ) -> Register {
        if !self.may_reorder() {
            return self.apply(operation, &operands, width);
        }
        let is_subtraction = op == Op::FSub;
        let (mut terms, precision) = (Terms::new(), self.precision(width));
        for (register, is_negated, room) in [
            (operands[0], false, MOST_TERMS - 1),
            (operands[1], is_subtraction, MOST_TERMS),
        ] {
            let fits =
                |sum: &&Sum| sum.precision == precision && terms.len() + sum.terms.len() <= room;
            let inner = match self.sums.get(&register).filter(fits) {
                Some(sum) => sum.terms.clone(),
                None => smallvec![Term {
                    register,
                    is_negated: false
                }],
            };
            terms.extend(inner.into_iter().map(|it| Term {
                is_negated: it.is_negated != is_negated,
                ..it
            }));
        }
        let result = if terms.len() == 2 {
            let operation = match (self.may_share_factor(operands), is_subtraction) {
                (false, _) => operation,
                (true, false) => table::ADD_PRODUCTS,
                (true, true) => table::SUBTRACT_PRODUCTS,
            };
            self.apply(operation, &operands, width)
        } else {
            let registers: Vec<Register> = terms.iter().map(|it| self.signed(it, width)).collect();
            self.sum(&registers, width)
        };
        if self.value_of(result).is_none() {
            self.sums.insert(result, Sum { terms, precision });
        }
        result
    }

    /// Of one to four floats, in any order.
    pub(super) fn sum(&mut self, terms: &[Register], width: Width) -> Register {
        match terms.len() {
            1 => terms[0],
            2 => self.core(Op::FAdd, terms, width),
            3 => self.apply(table::SUM_OF_3, terms, width),
            _ => self.apply(table::SUM_OF_4, terms, width),
        }
    }
}
