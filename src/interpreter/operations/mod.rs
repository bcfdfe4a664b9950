//! Operations on scalars, and how one is applied to many lanes.
//!
//! Lowering breaks each instruction into [`Compute`] steps, whose meanings are in `table.rs`. A
//! meaning is a plain function of bits or of intervals. The methods of [`Call`] do the rest: they
//! compute once where all lanes agree, run a tight loop where all are exact, and pass on unknown
//! and undefined operands.

mod functions;
pub mod table;

use super::interval::{Interval, Precision, Ranged};
use super::registers::{LANES, Mask, Register, Registers, first_lane, lanes};
use super::rule::Rule;
use super::value::{Cause, Origin, Value, Width, worst_cause};

/// What it means for an operation if an operand is not known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    /// Any operands will do, unless the result overflows.
    Total,
    /// Some operands give an undefined value.
    Partial,
    /// Some values of the second operand, a divisor, are undefined behaviour.
    Divisor,
    /// As `Divisor`, and so is one value of the first operand if the second is -1.
    SignedDivisor,
    /// Some values of the second operand, an index, are undefined behaviour.
    Index,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub domain: Domain,
    kernel: fn(&mut Call),
}

/// One operation on up to four registers.
#[derive(Clone, Copy)]
pub struct Compute {
    pub operation: Operation,
    pub result: Register,
    pub operands: [Register; 4],
    /// Of the first operand.
    pub width: Width,
    pub result_width: Width,
    pub precision: Precision,
}

impl Compute {
    #[inline]
    pub fn run(&self, registers: &mut Registers, mask: Mask, origin: Origin) {
        (self.operation.kernel)(&mut Call {
            step: self,
            registers,
            mask,
            origin,
        });
    }
}

/// One execution of a step.
pub struct Call<'a> {
    step: &'a Compute,
    registers: &'a mut Registers,
    mask: Mask,
    origin: Origin,
}

impl Call<'_> {
    #[inline(always)]
    fn uniform<const N: usize>(&self) -> Option<[Value; N]> {
        let mut values = [Value::ZERO; N];
        for (value, &operand) in values.iter_mut().zip(&self.step.operands) {
            *value = self.registers.uniform(operand, self.mask)?;
        }
        Some(values)
    }

    /// Applies a meaning that deals with vague operands itself.
    #[inline(always)]
    fn any<const N: usize>(&mut self, meaning: impl Fn([Value; N]) -> Value) {
        let Compute {
            result, operands, ..
        } = *self.step;
        if let Some(values) = self.uniform() {
            return self.registers.fill(result, self.mask, meaning(values));
        }
        let operands_of = |registers: &Registers, lane| {
            std::array::from_fn(|at| registers.get(operands[at], lane))
        };
        // Neighbouring pixels often have the same operands, and often all get the same result.
        let mut last = operands_of(self.registers, first_lane(self.mask));
        let first = meaning(last);
        let (mut value, mut is_uniform) = (first, true);
        for lane in lanes(self.mask) {
            let values = operands_of(self.registers, lane);
            if values != last {
                (last, value) = (values, meaning(values));
                is_uniform &= value == first;
            }
            self.registers.set(result, lane, value);
        }
        if is_uniform {
            self.registers.fill(result, self.mask, first);
        }
    }

    /// Applies a meaning to operands that are exact or ranges. A vague one is passed on.
    #[inline(always)]
    fn known<const N: usize>(&mut self, meaning: impl Fn([Value; N]) -> Result<Value, Rule>) {
        let origin = self.origin;
        self.any(|values| match worst_cause(values) {
            Some(cause) => Value::Vague(cause),
            None => meaning(values).unwrap_or_else(|rule| Value::vague(rule, origin)),
        });
    }

    /// An operation on bits that some operands are not allowed. Its result is cut to its width.
    #[inline(always)]
    fn checked<const N: usize>(&mut self, meaning: impl Fn([u64; N], Width) -> Result<u64, Rule>) {
        let (width, ones) = (self.step.width, self.step.result_width.ones());
        let meaning = |bits| meaning(bits, width).map(|result| result & ones);
        if let Some(values) = self.uniform::<N>() {
            if let Some(Ok(result)) = exact(values).map(meaning) {
                return self
                    .registers
                    .fill(self.step.result, self.mask, Value::Exact(result));
            }
        } else if self.all_exact(meaning).is_some() {
            return;
        }
        self.one_by_one(&meaning);
    }

    /// The usual case. Gives up, having written nothing, unless all operands and results are exact.
    #[inline(always)]
    fn all_exact<const N: usize>(
        &mut self,
        meaning: impl Fn([u64; N]) -> Result<u64, Rule>,
    ) -> Option<()> {
        let (operands, mask) = (&self.step.operands[..N], self.mask);
        for &operand in operands {
            self.registers.spread_exact(operand, mask).then_some(())?;
        }
        let cells: [_; N] = std::array::from_fn(|at| self.registers.cells(operands[at]));
        let at = |lane: usize| meaning(cells.map(|it| it[lane])).ok();
        let (first, mut differences) = (at(first_lane(mask))?, 0);
        let mut results = [0; LANES];
        if mask == Mask::MAX {
            for (lane, result) in results.iter_mut().enumerate() {
                *result = at(lane)?;
                differences |= *result ^ first;
            }
        } else {
            for lane in lanes(mask) {
                results[lane] = at(lane)?;
                differences |= results[lane] ^ first;
            }
        }
        if differences == 0 {
            self.registers
                .fill(self.step.result, mask, Value::Exact(first));
        } else {
            self.registers.set_exact(self.step.result, mask, &results);
        }
        Some(())
    }

    #[inline(never)]
    fn one_by_one<const N: usize>(&mut self, meaning: &dyn Fn([u64; N]) -> Result<u64, Rule>) {
        self.known(|values| meaning(exact(values).ok_or(Rule::InexactBits)?).map(Value::Exact));
    }

    #[inline(always)]
    fn bits<const N: usize>(&mut self, meaning: impl Fn([u64; N], Width) -> u64) {
        self.checked(|bits, width| Ok(meaning(bits, width)));
    }

    #[inline(always)]
    fn signed<const N: usize>(&mut self, meaning: impl Fn([i64; N]) -> i64) {
        self.bits(|bits, width| meaning(bits.map(|it| width.signed(it))) as u64);
    }

    /// An operation whose operands are all floats.
    #[inline(always)]
    fn on_floats<const N: usize>(
        &mut self,
        meaning: impl Fn([Interval; N]) -> Result<Value, Rule>,
    ) {
        let width = self.step.width;
        self.known(|values: [Value; N]| {
            let mut intervals = [Interval::ZERO; N];
            for (interval, value) in intervals.iter_mut().zip(values) {
                *interval = operand(value, width)?;
            }
            meaning(intervals)
        });
    }

    #[inline(always)]
    fn floats<const N: usize>(&mut self, meaning: impl Fn([Interval; N], Precision) -> Ranged) {
        let Compute {
            precision,
            result_width,
            ..
        } = *self.step;
        self.on_floats(|intervals| meaning(intervals, precision)?.to_value(result_width));
    }

    #[inline(always)]
    fn compare(&mut self, meaning: impl Fn(Interval, Interval) -> Result<bool, Rule>) {
        self.on_floats(|[a, b]| Ok(Value::Exact(meaning(a, b)?.into())));
    }

    /// From a float to an integer, whose width the meaning is given.
    #[inline(always)]
    fn float_to_bits(&mut self, meaning: impl Fn(Interval, Width) -> Result<u64, Rule>) {
        let width = self.step.result_width;
        self.on_floats(|[x]| Ok(Value::Exact(meaning(x, width)? & width.ones())));
    }

    #[inline(always)]
    fn bits_to_float(&mut self, meaning: impl Fn(u64, Width, Precision) -> Ranged) {
        let Compute {
            width,
            result_width,
            precision,
            ..
        } = *self.step;
        self.known(|values| match exact(values).ok_or(Rule::InexactBits)? {
            [0] => Ok(Value::ZERO),
            [bits] => meaning(bits, width, precision)?.to_value(result_width),
        });
    }

    /// The second operand where the first is true, and else the third. `either` is what the two give
    /// where the condition is unknown.
    fn select(&mut self, either: impl Fn(Value, Value) -> Option<Value>) {
        let Compute {
            result,
            operands: [condition, yes, no, _],
            ..
        } = *self.step;
        let mut rest = self.mask;
        while rest != 0 {
            let (value, group) = self.registers.first_group(condition, rest);
            rest &= !group;
            match value.bits(self.origin) {
                Ok(0) => self.registers.copy(result, no, group),
                Ok(_) => self.registers.copy(result, yes, group),
                Err(cause) => lanes(group).for_each(|lane| {
                    let both = [yes, no].map(|it| self.registers.get(it, lane));
                    let value = undecided(cause, both, &either);
                    self.registers.set(result, lane, value);
                }),
            }
        }
    }
}

fn undecided(
    cause: Cause,
    [yes, no]: [Value; 2],
    either: impl Fn(Value, Value) -> Option<Value>,
) -> Value {
    match worst_cause([yes, no]) {
        Some(other) => Value::Vague(cause.or_worse(other)),
        None => either(yes, no)
            .filter(|_| cause.is_unknown())
            .unwrap_or(Value::Vague(cause)),
    }
}

#[inline(always)]
fn exact<const N: usize>(values: [Value; N]) -> Option<[u64; N]> {
    let mut bits = [0; N];
    for (bits, value) in bits.iter_mut().zip(values) {
        let Value::Exact(found) = value else {
            return None;
        };
        *bits = found;
    }
    Some(bits)
}

/// A float as an operation may see it: a denormal may be flushed on its way in.
#[inline(always)]
fn operand(value: Value, width: Width) -> Ranged {
    Ok(Precision::of(width).flushed(Interval::of(value, width)?))
}
