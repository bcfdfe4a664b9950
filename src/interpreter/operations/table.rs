//! What each scalar operation means: its domain, its result and its precision.
//!
//! In the closures `w` is the width of the operands, and `p` the precision of the operation.

use std::f64::consts::PI;

use spirv::GlslStd450Op as Glsl;

use super::functions::{self as f, to_integer};
use super::{Call, Compute, Domain, Operation, operand};
use crate::interpreter::interval::{Interval, Precision};
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Value, Width};
use crate::spirv::Op;

const fn total(kernel: fn(&mut Call)) -> Operation {
    Operation {
        domain: Domain::Total,
        kernel,
    }
}

const fn partial(kernel: fn(&mut Call)) -> Operation {
    Operation {
        domain: Domain::Partial,
        kernel,
    }
}

const fn dividing(kernel: fn(&mut Call)) -> Operation {
    Operation {
        domain: Domain::Divisor,
        kernel,
    }
}

const fn dividing_signed(kernel: fn(&mut Call)) -> Operation {
    Operation {
        domain: Domain::SignedDivisor,
        kernel,
    }
}

/// The core instructions that work on each component by itself.
#[rustfmt::skip]
pub fn core(op: Op) -> Option<Operation> {
    Some(match op {
        Op::IAdd => ADD,
        Op::ISub => total(|it| it.bits(|[a, b], _| a.wrapping_sub(b))),
        Op::IMul => total(|it| it.bits(|[a, b], _| a.wrapping_mul(b))),
        Op::SNegate => total(|it| it.bits(|[a], _| a.wrapping_neg())),
        Op::UDiv => dividing(|it| it.checked(|[a, b], _| a.checked_div(b).ok_or(Rule::DivisionByZero))),
        Op::UMod => dividing(|it| it.checked(|[a, b], _| a.checked_rem(b).ok_or(Rule::DivisionByZero))),
        Op::SDiv => dividing_signed(|it| it.checked(|bits, w| signed_division(bits, w).map(|[a, b]| (a / b) as u64))),
        Op::SRem | Op::SMod => dividing_signed(|it| it.checked(signed_remainder)),

        Op::ShiftLeftLogical => partial(|it| it.checked(|[a, by], w| Ok(a << shift(by, w)?))),
        Op::ShiftRightLogical => partial(|it| it.checked(|[a, by], w| Ok(a >> shift(by, w)?))),
        Op::ShiftRightArithmetic => partial(|it| it.checked(|[a, by], w| Ok((w.signed(a) >> shift(by, w)?) as u64))),
        Op::BitwiseAnd | Op::LogicalAnd => total(|it| it.bits(|[a, b], _| a & b)),
        Op::BitwiseOr | Op::LogicalOr => total(|it| it.bits(|[a, b], _| a | b)),
        Op::BitwiseXor => total(|it| it.bits(|[a, b], _| a ^ b)),
        Op::Not | Op::LogicalNot => total(|it| it.bits(|[a], _| !a)),
        Op::BitReverse => total(|it| it.bits(|[a], w| a.reverse_bits() >> (64 - w.0))),
        Op::BitCount => total(|it| it.bits(|[a], _| a.count_ones().into())),
        Op::BitFieldInsert => partial(|it| it.checked(insert_field)),
        Op::BitFieldUExtract => partial(|it| it.checked(|[a, at, count], w| Ok(field(at, count, w)?.map_or(0, |it| a >> at & it.ones())))),
        Op::BitFieldSExtract => partial(|it| it.checked(|[a, at, count], w| Ok(field(at, count, w)?.map_or(0, |it| it.signed(a >> at) as u64)))),

        Op::IEqual | Op::LogicalEqual => total(|it| it.bits(|[a, b], _| (a == b).into())),
        Op::INotEqual | Op::LogicalNotEqual => total(|it| it.bits(|[a, b], _| (a != b).into())),
        Op::ULessThan => total(|it| it.bits(|[a, b], _| (a < b).into())),
        Op::ULessThanEqual => total(|it| it.bits(|[a, b], _| (a <= b).into())),
        Op::UGreaterThan => total(|it| it.bits(|[a, b], _| (a > b).into())),
        Op::UGreaterThanEqual => total(|it| it.bits(|[a, b], _| (a >= b).into())),
        Op::SLessThan => total(|it| it.signed(|[a, b]| (a < b).into())),
        Op::SLessThanEqual => total(|it| it.signed(|[a, b]| (a <= b).into())),
        Op::SGreaterThan => total(|it| it.signed(|[a, b]| (a > b).into())),
        Op::SGreaterThanEqual => total(|it| it.signed(|[a, b]| (a >= b).into())),

        Op::FNegate => total(|it| it.floats(|[a], _| Ok(-a))),
        Op::FAdd => total(|it| it.floats(|[a, b], p| p.add(a, b))),
        Op::FSub => total(|it| it.floats(|[a, b], p| p.sub(a, b))),
        Op::FMul => total(|it| it.floats(|[a, b], p| p.mul(a, b))),
        Op::FDiv => partial(|it| it.floats(|[a, b], p| p.div(a, b))),
        Op::FRem => partial(|it| it.floats(|[a, b], p| f::remainder(a, b, f64::trunc, p))),
        Op::FMod => partial(|it| it.floats(|[a, b], p| f::remainder(a, b, f64::floor, p))),

        // No NaN gets this far, so ordered and unordered comparisons are the same.
        Op::FOrdEqual | Op::FUnordEqual => total(|it| it.compare(Interval::is_equal)),
        Op::FOrdNotEqual | Op::FUnordNotEqual => total(|it| it.compare(|a, b| Ok(!a.is_equal(b)?))),
        Op::FOrdLessThan | Op::FUnordLessThan => total(|it| it.compare(Interval::is_less)),
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => total(|it| it.compare(|a, b| b.is_less(a))),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => total(|it| it.compare(|a, b| Ok(!b.is_less(a)?))),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => total(|it| it.compare(|a, b| Ok(!a.is_less(b)?))),
        Op::IsNan | Op::IsInf => total(|it| it.on_floats(|[_]| Ok(Value::ZERO))),

        Op::UConvert => total(|it| it.bits(|[a], _| a)),
        Op::SConvert => total(|it| it.signed(|[a]| a)),
        Op::FConvert => total(|it| it.floats(|[a], p| p.round(a))),
        Op::QuantizeToF16 => total(|it| it.floats(|[a], _| Precision::Half.round(a))),
        Op::ConvertUToF => total(|it| it.bits_to_float(|a, _, p| f::from_integer(a.into(), p))),
        Op::ConvertSToF => total(|it| it.bits_to_float(|a, w, p| f::from_integer(w.signed(a).into(), p))),
        Op::ConvertFToU => partial(|it| it.float_to_bits(|a, w| to_integer(a, 0.0, -2.0 * w.least() as f64))),
        Op::ConvertFToS => partial(|it| it.float_to_bits(|a, w| to_integer(a, w.least() as f64, -(w.least() as f64)))),
        _ => return None,
    })
}

/// The instructions of `GLSL.std.450` that work on each component by itself.
#[rustfmt::skip]
pub fn glsl(op: Glsl) -> Option<Operation> {
    Some(match op {
        Glsl::SAbs => total(|it| it.signed(|[a]| a.wrapping_abs())),
        Glsl::SSign => total(|it| it.signed(|[a]| a.signum())),
        Glsl::UMin => total(|it| it.bits(|[a, b], _| a.min(b))),
        Glsl::UMax => total(|it| it.bits(|[a, b], _| a.max(b))),
        Glsl::SMin => total(|it| it.signed(|[a, b]| a.min(b))),
        Glsl::SMax => total(|it| it.signed(|[a, b]| a.max(b))),
        Glsl::UClamp => partial(|it| it.checked(|bits, _| clamp(bits))),
        Glsl::SClamp => partial(|it| it.checked(|bits, w| Ok(clamp(bits.map(|it| w.signed(it)))? as u64))),
        Glsl::FindILsb => total(|it| it.bits(|[a], _| highest_bit(a & a.wrapping_neg()))),
        Glsl::FindUMsb => total(|it| it.bits(|[a], _| highest_bit(a))),
        Glsl::FindSMsb => total(|it| it.signed(|[a]| highest_bit(a.max(!a) as u64) as i64)),

        Glsl::Round => total(|it| it.floats(|[x], _| f::round(x))),
        Glsl::RoundEven => total(|it| it.floats(|[x], _| x.stepped(f64::round_ties_even))),
        Glsl::Trunc => total(|it| it.floats(|[x], _| x.stepped(f64::trunc))),
        Glsl::Floor => total(|it| it.floats(|[x], _| x.stepped(f64::floor))),
        Glsl::Ceil => total(|it| it.floats(|[x], _| x.stepped(f64::ceil))),
        Glsl::Fract => total(|it| it.floats(|[x], p| p.sub(x, x.stepped(f64::floor)?))),
        Glsl::FAbs => total(|it| it.floats(|[x], _| Ok(x.abs()))),
        Glsl::FSign => total(|it| it.floats(|[x], _| f::sign(x))),
        Glsl::FMin | Glsl::NMin => total(|it| it.floats(|[a, b], _| Ok(a.min(b)))),
        Glsl::FMax | Glsl::NMax => total(|it| it.floats(|[a, b], _| Ok(a.max(b)))),
        Glsl::FClamp | Glsl::NClamp => partial(|it| it.floats(|[x, least, most], _| f::clamp(x, least, most))),
        Glsl::FMix => total(|it| it.floats(|[x, y, a], p| f::mix(x, y, a, p))),
        Glsl::Step => total(|it| it.floats(|[edge, x], _| Ok(Interval::point((!x.is_less(edge)?).into())))),
        Glsl::SmoothStep => partial(|it| it.floats(|[from, to, x], p| f::smooth_step(from, to, x, p))),
        Glsl::Fma => total(|it| it.floats(|[a, b, c], p| p.add(p.mul(a, b)?, c))),
        Glsl::Radians => total(|it| it.floats(|[x], p| p.mul(x, p.round(Interval::point(PI / 180.0))?))),
        Glsl::Degrees => total(|it| it.floats(|[x], p| p.mul(x, p.round(Interval::point(180.0 / PI))?))),

        Glsl::Sin => total(|it| it.floats(|[x], p| f::sin(x, p))),
        Glsl::Cos => total(|it| it.floats(|[x], p| f::cos(x, p))),
        Glsl::Tan => total(|it| it.floats(|[x], p| f::tan(x, p))),
        Glsl::Asin => partial(|it| it.floats(|[x], p| f::asin(x, p))),
        Glsl::Acos => partial(|it| it.floats(|[x], p| f::acos(x, p))),
        Glsl::Atan => total(|it| it.floats(|[x], p| f::atan2(x, Interval::ONE, p))),
        Glsl::Atan2 => partial(|it| it.floats(|[y, x], p| f::atan2(y, x, p))),
        Glsl::Sinh => partial(|it| it.floats(|[x], p| f::sinh(x, p))),
        Glsl::Cosh => partial(|it| it.floats(|[x], p| f::cosh(x, p))),
        Glsl::Tanh => total(|it| it.floats(|[x], p| f::tanh(x, p))),
        Glsl::Asinh => total(|it| it.floats(|[x], p| f::asinh(x, p))),
        Glsl::Acosh => partial(|it| it.floats(|[x], p| f::acosh(x, p))),
        Glsl::Atanh => partial(|it| it.floats(|[x], p| f::atanh(x, p))),
        Glsl::Pow => partial(|it| it.floats(|[x, y], p| f::pow(x, y, p))),
        Glsl::Exp => partial(|it| it.floats(|[x], p| f::exp(x, f64::exp, p))),
        Glsl::Exp2 => partial(|it| it.floats(|[x], p| f::exp(x, f64::exp2, p))),
        Glsl::Log => partial(|it| it.floats(|[x], p| f::log(x, f64::ln, p))),
        Glsl::Log2 => partial(|it| it.floats(|[x], p| f::log(x, f64::log2, p))),
        Glsl::Sqrt => partial(|it| it.floats(|[x], p| f::sqrt(x, p))),
        Glsl::InverseSqrt => partial(|it| it.floats(|[x], p| f::inverse_sqrt(x, p))),
        Glsl::Ldexp => partial(ldexp),
        _ => return None,
    })
}

/// The second member of the result of the extended integer instructions, and the opcode of the first.
#[rustfmt::skip]
pub fn extended(op: Op) -> Option<(Op, Operation)> {
    Some(match op {
        Op::IAddCarry => (Op::IAdd, total(|it| it.bits(|[a, b], w| (a.wrapping_add(b) & w.ones() < a).into()))),
        Op::ISubBorrow => (Op::ISub, total(|it| it.bits(|[a, b], _| (a < b).into()))),
        Op::UMulExtended => (Op::IMul, total(|it| it.bits(|[a, b], w| ((u128::from(a) * u128::from(b)) >> w.0) as u64))),
        Op::SMulExtended => (Op::IMul, total(|it| it.bits(|[a, b], w| ((wide(a, w) * wide(b, w)) >> w.0) as u64))),
        _ => return None,
    })
}

/// The instructions that are decorated with `NoSignedWrap`.
#[rustfmt::skip]
pub fn without_signed_wrap(op: Op) -> Option<Operation> {
    Some(match op {
        Op::IAdd => partial(|it| it.checked(|[a, b], w| fits_signed(wide(a, w) + wide(b, w), w))),
        Op::ISub => partial(|it| it.checked(|[a, b], w| fits_signed(wide(a, w) - wide(b, w), w))),
        Op::IMul => partial(|it| it.checked(|[a, b], w| fits_signed(wide(a, w) * wide(b, w), w))),
        Op::SNegate => partial(|it| it.checked(|[a], w| fits_signed(-wide(a, w), w))),
        Op::ShiftLeftLogical => partial(|it| it.checked(|[a, by], w| fits_signed(wide(a, w) << shift(by, w)?, w))),
        _ => return None,
    })
}

/// The instructions that are decorated with `NoUnsignedWrap`.
#[rustfmt::skip]
pub fn without_unsigned_wrap(op: Op) -> Option<Operation> {
    Some(match op {
        Op::IAdd => partial(|it| it.checked(|[a, b], w| fits_unsigned(a.checked_add(b), w))),
        Op::ISub => partial(|it| it.checked(|[a, b], w| fits_unsigned(a.checked_sub(b), w))),
        Op::IMul => partial(|it| it.checked(|[a, b], w| fits_unsigned(a.checked_mul(b), w))),
        Op::ShiftLeftLogical => partial(|it| it.checked(|[a, by], w| fits_unsigned(a.checked_mul(1 << shift(by, w)?), w))),
        _ => return None,
    })
}

// The rest are parts of instructions.

pub const ADD: Operation = total(|it| it.bits(|[a, b], _| a.wrapping_add(b)));

/// From a base address, an index, a length and a stride, the address of an element.
pub const ELEMENT: Operation = Operation {
    domain: Domain::Index,
    kernel: |it| {
        it.checked(|[base, index, length, stride], _| {
            let address = base.wrapping_add(index.wrapping_mul(stride));
            (index < length)
                .then_some(address)
                .ok_or(Rule::IndexOutOfBounds)
        })
    },
};

pub const SELECT: Operation = total(|it| it.select(|yes, no| (yes == no).then_some(yes)));

/// Where the condition is unknown, two floats that overlap still give a range.
pub const SELECT_FLOAT: Operation = total(|it| {
    let width = it.step.result_width;
    it.select(|yes, no| {
        let (yes, no) = (
            Interval::of(yes, width).ok()?,
            Interval::of(no, width).ok()?,
        );
        yes.overlaps(no)
            .then(|| yes.hull(no).to_value(width).ok())?
    })
});

/// A float times itself, which is never negative.
pub const SQUARE: Operation = total(|it| it.floats(|[x], p| p.square(x)));

/// The sum and the difference of products, from which a driver may first take a common factor.
pub const ADD_PRODUCTS: Operation =
    total(|it| it.floats(|[a, b], p| p.round_rearranged(a.plus(b))));
pub const SUBTRACT_PRODUCTS: Operation =
    total(|it| it.floats(|[a, b], p| p.round_rearranged(a.plus(-b))));

/// A float that a driver may compute in two ways.
pub const EITHER: Operation = total(|it| it.floats(|[a, b], _| Ok(a.hull(b))));

/// Three or four floats, added in any order.
pub const SUM_OF_3: Operation = total(|it| it.floats(|terms: [_; 3], p| p.sum(&terms)));
pub const SUM_OF_4: Operation = total(|it| it.floats(|terms: [_; 4], p| p.sum(&terms)));

/// An input at the sample that the second operand names. A pixel has only one.
pub const AT_SAMPLE: Operation = partial(|it| {
    it.known(|[input, sample]| {
        (sample == Value::ZERO)
            .then_some(input)
            .ok_or(Rule::OutsideDomain)
    })
});

/// An offset within a pixel, which a device may cut to sixteenths.
pub const SUBPIXEL: Operation = total(|it| {
    it.floats(|[x], _| {
        let is_promised = x.low >= -0.5 && x.high <= 0.4375;
        let cut = Interval::new((x.low * 16.0).floor(), (x.high * 16.0).ceil());
        is_promised
            .then(|| cut.map(|it| it / 16.0))
            .ok_or(Rule::NoPrecision)
    })
});

/// What `Modf` leaves of a float.
pub const FRACTION: Operation = total(|it| it.floats(|[x], p| p.sub(x, x.stepped(f64::trunc)?)));

/// The two results of `Frexp`.
pub const SIGNIFICAND: Operation =
    total(|it| it.floats(|[x], _| Ok(f::scale(x, -f::exponent(x)?))));
pub const EXPONENT: Operation = total(|it| it.float_to_bits(|x, _| Ok(f::exponent(x)? as u64)));

/// Up to four narrow values side by side, the first lowest.
pub const JOIN: Operation = total(|it| {
    it.bits(|parts: [u64; 4], w| {
        parts
            .iter()
            .rfold(0, |all, part| all.unbounded_shl(w.0.into()) | part)
    })
});

/// What is left of a value that a device may hold in 16 bits.
pub const RELAX_FLOAT: Operation = total(|it| {
    it.known(|[value]| {
        let x = Interval::of(value, Width::WORD).map_err(|_| Rule::BeyondRelaxed)?;
        let relaxed = Precision::Relaxed.round(x)?;
        if relaxed == x {
            Ok(value)
        } else {
            relaxed.to_value(Width::WORD)
        }
    })
});
pub const RELAX_SIGNED: Operation = total(|it| {
    it.checked(|[a], w| fits_signed(wide(a, w), Width::HALF).or(Err(Rule::BeyondRelaxed)))
});
pub const RELAX_UNSIGNED: Operation = total(|it| {
    it.checked(|[a], _| fits_unsigned(Some(a), Width::HALF).or(Err(Rule::BeyondRelaxed)))
});

fn wide(bits: u64, width: Width) -> i128 {
    width.signed(bits).into()
}

fn fits_signed(exact: i128, width: Width) -> Result<u64, Rule> {
    let bits = exact as u64;
    (wide(bits, width) == exact)
        .then_some(bits)
        .ok_or(Rule::ForbiddenWrap)
}

fn fits_unsigned(exact: Option<u64>, width: Width) -> Result<u64, Rule> {
    exact
        .filter(|&it| it <= width.ones())
        .ok_or(Rule::ForbiddenWrap)
}

fn signed_division(bits: [u64; 2], width: Width) -> Result<[i64; 2], Rule> {
    match bits.map(|it| width.signed(it)) {
        [_, 0] => Err(Rule::DivisionByZero),
        [dividend, -1] if dividend == width.least() => Err(Rule::DivisionOverflow),
        operands => Ok(operands),
    }
}

fn signed_remainder(bits: [u64; 2], width: Width) -> Result<u64, Rule> {
    match signed_division(bits, width)? {
        [a, b] if a >= 0 && b > 0 => Ok((a % b) as u64),
        _ => Err(Rule::NegativeRemainder),
    }
}

fn shift(by: u64, width: Width) -> Result<u64, Rule> {
    (by < width.bits()).then_some(by).ok_or(Rule::WideShift)
}

/// The width of a bit field, unless it is empty.
fn field(offset: u64, count: u64, width: Width) -> Result<Option<Width>, Rule> {
    if offset.saturating_add(count) > width.bits() {
        return Err(Rule::WideBitField);
    }
    Ok((count > 0).then_some(Width(count as u8)))
}

fn insert_field([base, insert, offset, count]: [u64; 4], width: Width) -> Result<u64, Rule> {
    Ok(field(offset, count, width)?.map_or(base, |field| {
        base & !(field.ones() << offset) | (insert & field.ones()) << offset
    }))
}

fn clamp<T: Ord>([x, least, most]: [T; 3]) -> Result<T, Rule> {
    (least <= most)
        .then(|| x.clamp(least, most))
        .ok_or(Rule::CrossedBounds)
}

/// All ones if no bit is set.
fn highest_bit(bits: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, u64::from)
}

/// The power comes sign-extended to 64 bits.
fn ldexp(call: &mut Call) {
    let Compute {
        width, precision, ..
    } = *call.step;
    call.known(|[x, power]| {
        let Value::Exact(power) = power else {
            return Err(Rule::InexactBits);
        };
        f::ldexp(operand(x, width)?, power as i64, precision)?.to_value(width)
    });
}
