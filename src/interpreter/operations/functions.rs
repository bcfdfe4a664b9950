//! The float functions that take more than a line, each with the precision that the Vulkan
//! specification's "Precision of Individual Operations" gives it.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::interpreter::interval::{Interval, Precision, Ranged, binade};
use crate::interpreter::rule::Rule;

const HALF: Interval = Interval::point(0.5);
const ONE: Interval = Interval::ONE;

/// Requires that `inside` holds throughout `x`. A domain is an interval, so the ends decide.
fn domain(x: Interval, inside: impl Fn(f64) -> bool, rule: Rule) -> Ranged {
    match (inside(x.low), inside(x.high)) {
        (true, true) => Ok(x),
        (false, false) if x.low > 0.0 || x.high <= 0.0 => Err(rule),
        _ => Err(Rule::MaybeOutsideDomain),
    }
}

/// A precision "inherited from" a formula is none at all where that formula overflows.
fn inherited(formula: impl FnOnce() -> Ranged) -> Ranged {
    formula().map_err(|_| Rule::NoPrecision)
}

/// Requires that `holds`, a comparison of the operands, is true.
fn require(holds: Result<bool, Rule>, rule: Rule) -> Result<(), Rule> {
    match holds {
        Ok(true) => Ok(()),
        Ok(false) => Err(rule),
        Err(_) => Err(Rule::MaybeOutsideDomain),
    }
}

/// To the nearest whole number. A device chooses which way halves go.
pub fn round(x: Interval) -> Ranged {
    let whole = x.stepped(f64::round)?;
    let is_tie = |end: f64| (end - whole.low).abs() == 0.5;
    if is_tie(x.low) || is_tie(x.high) {
        return Err(Rule::CloseRounding);
    }
    Ok(whole)
}

pub fn sign(x: Interval) -> Ranged {
    x.stepped(|it| if it == 0.0 { 0.0 } else { it.signum() })
}

/// The bits of the integer that `x` is cut to, which must lie from `least` to below `limit`.
pub fn to_integer(x: Interval, least: f64, limit: f64) -> Result<u64, Rule> {
    let whole = domain(
        x.map(f64::trunc),
        |it| least <= it && it < limit,
        Rule::Overflow,
    )?;
    match whole.low {
        _ if !whole.is_point() => Err(Rule::CloseRounding),
        number if number < 0.0 => Ok(number as i64 as u64),
        number => Ok(number as u64),
    }
}

pub fn from_integer(number: i128, p: Precision) -> Ranged {
    if let Ok(small) = i32::try_from(number) {
        return p.round(Interval::point(small.into()));
    }
    let nearest = Interval::point(number as f64);
    p.round(if nearest.low as i128 == number {
        nearest
    } else {
        Interval::new(nearest.low.next_down(), nearest.low.next_up())
    })
}

/// `x - y * whole(x / y)`
pub fn remainder(x: Interval, y: Interval, whole: fn(f64) -> f64, p: Precision) -> Ranged {
    p.sub(x, p.mul(y, p.div(x, y)?.stepped(whole)?)?)
}

pub fn clamp(x: Interval, least: Interval, most: Interval) -> Ranged {
    require(most.is_less(least).map(|it| !it), Rule::CrossedBounds)?;
    Ok(x.max(least).min(most))
}

/// Devices use both `x * (1 - a) + y * a` and `x + (y - x) * a`.
pub fn mix(x: Interval, y: Interval, a: Interval, p: Precision) -> Ranged {
    let at = |x, a| {
        let weighted = p.add(p.mul(x, p.sub(ONE, a)?)?, p.mul(y, a)?)?;
        Ok(weighted.hull(p.add(x, p.mul(p.sub(y, x)?, a)?)?))
    };
    if x.is_point() && a.is_point() {
        return at(x, a);
    }
    // `x` and `a` occur twice, which would double their ranges. The function is linear in each, so
    // its extremes are at their ends. Between those, rounding can be worse than at them.
    let along = |x: f64| -> Ranged {
        let x = Interval::point(x);
        Ok(at(x, Interval::point(a.low))?.hull(at(x, Interval::point(a.high))?))
    };
    let size = (x.magnitude() + y.magnitude()) * a.magnitude() + x.magnitude();
    let ends = along(x.low)?
        .hull(along(x.high)?)
        .widened(3.0 * size * p.epsilon());
    let naive = at(x, a)?;
    p.round(ends.clamp(naive.low, naive.high))
}

pub fn smooth_step(from: Interval, to: Interval, x: Interval, p: Precision) -> Ranged {
    require(from.is_less(to), Rule::CrossedBounds)?;
    inherited(|| {
        let t = p.div(p.sub(x, from)?, p.sub(to, from)?)?.clamp(0.0, 1.0);
        if t == Interval::ZERO || t == ONE {
            return Ok(t);
        }
        // Expanded as 3t² - 2t³, the terms are up to five times the result.
        p.ulps(t.map(|t| t * t * (3.0 - 2.0 * t)), 12.0)
    })
}

pub fn exp(x: Interval, function: fn(f64) -> f64, p: Precision) -> Ranged {
    // Below this every precision has underflowed, and the error bound would grow for ever.
    let x = x.max(Interval::point(-200.0));
    p.ulps(
        x.map(function),
        p.choose(3.0, 1.0) + 2.0 * x.magnitude().min(200.0),
    )
}

pub fn log(x: Interval, function: fn(f64) -> f64, p: Precision) -> Ranged {
    let exact = domain(x, |it| it > 0.0, Rule::NonPositiveOperand)?.map(function);
    let relative = p.ulps(exact, 3.0)?;
    if !x.overlaps(Interval::new(0.5, 2.0)) {
        return Ok(relative);
    }
    let absolute = exact.widened(p.choose(2f64.powi(-21), 2f64.powi(-7)));
    p.round(relative.hull(absolute))
}

/// `exp2(y * log2(x))`, and zero for a base of zero.
pub fn pow(x: Interval, y: Interval, p: Precision) -> Ranged {
    domain(x, |it| it >= 0.0, Rule::NegativeBase)?;
    let positive = |x| exp(p.mul(y, log(x, f64::log2, p)?)?, f64::exp2, p);
    match (x.low > 0.0, x.high > 0.0, Interval::ZERO.is_less(y)) {
        (true, ..) => positive(x),
        (_, false, Ok(true)) => Ok(Interval::ZERO),
        (_, false, Ok(false)) => Err(Rule::ZeroBase),
        (_, true, Ok(true)) => Ok(positive(Interval::point(x.high))?.hull(Interval::ZERO)),
        _ => Err(Rule::MaybeOutsideDomain),
    }
}

pub fn inverse_sqrt(x: Interval, p: Precision) -> Ranged {
    let x = domain(x, |it| it > 0.0, Rule::NonPositiveOperand)?;
    p.ulps(x.map(|it| it.sqrt().recip()), 2.0)
}

/// `1 / inversesqrt(x)`: two units for the one, and two and a half for the other.
pub fn sqrt(x: Interval, p: Precision) -> Ranged {
    p.ulps(
        domain(x, |it| it >= 0.0, Rule::NegativeOperand)?.map(f64::sqrt),
        4.6,
    )
}

/// The specification bounds the error up to π. Up to 4π we assume twice that bound.
fn wave(x: Interval, phase: f64, p: Precision) -> Ranged {
    let bound = p.choose(2f64.powi(-11), 2f64.powi(-7));
    let error = match x.magnitude() {
        ..=PI => bound,
        turn if turn <= 2.0 * TAU => 2.0 * bound + turn * p.epsilon(),
        _ => return Err(Rule::NoPrecision),
    };
    let x = x.map(|it| it + phase);
    let mut exact = x.map(f64::sin);
    let passes = |peak: f64| ((x.low - peak) / TAU).floor() != ((x.high - peak) / TAU).floor();
    if passes(FRAC_PI_2) {
        exact.high = 1.0;
    }
    if passes(-FRAC_PI_2) {
        exact.low = -1.0;
    }
    p.round(exact.widened(error))
}

pub fn sin(x: Interval, p: Precision) -> Ranged {
    wave(x, 0.0, p)
}

pub fn cos(x: Interval, p: Precision) -> Ranged {
    wave(x, FRAC_PI_2, p)
}

pub fn tan(x: Interval, p: Precision) -> Ranged {
    inherited(|| p.div(sin(x, p)?, cos(x, p)?))
}

pub fn atan2(y: Interval, x: Interval, p: Precision) -> Ranged {
    if y == Interval::ZERO && x == Interval::ZERO {
        return Err(Rule::OutsideDomain);
    } else if y.contains(0.0) && x.contains(0.0) {
        return Err(Rule::MaybeOutsideDomain);
    } else if y.contains(0.0) && x.low < 0.0 {
        return Err(Rule::CloseRounding);
    }
    let at = |x: f64| y.map(|y| y.atan2(x));
    p.ulps(at(x.low).hull(at(x.high)), p.choose(4096.0, 5.0))
}

/// `sqrt(1 - x * x)`, for the domain of `asin` and `acos`.
fn other_side(x: Interval, p: Precision) -> Ranged {
    let x = domain(x, |it| it.abs() <= 1.0, Rule::OutsideDomain)?;
    sqrt(p.sub(ONE, p.square(x)?)?.max(Interval::ZERO), p)
}

pub fn asin(x: Interval, p: Precision) -> Ranged {
    atan2(x, other_side(x, p)?, p)
}

pub fn acos(x: Interval, p: Precision) -> Ranged {
    // The side is never negative, so the angle does not jump from π to -π.
    let side = other_side(x, p)?;
    let least = if x.low < 0.0 { f64::MIN_POSITIVE } else { 0.0 };
    atan2(side.max(Interval::point(least)), x, p)
}

pub fn sinh(x: Interval, p: Precision) -> Ranged {
    inherited(|| p.mul(p.sub(exp(x, f64::exp, p)?, exp(-x, f64::exp, p)?)?, HALF))
}

pub fn cosh(x: Interval, p: Precision) -> Ranged {
    inherited(|| p.mul(p.add(exp(x, f64::exp, p)?, exp(-x, f64::exp, p)?)?, HALF))
}

pub fn tanh(x: Interval, p: Precision) -> Ranged {
    inherited(|| p.div(sinh(x, p)?, cosh(x, p)?))
}

/// `log(x + sqrt(x * x + shift))`
fn area(x: Interval, shift: Interval, p: Precision) -> Ranged {
    inherited(|| {
        let root = sqrt(p.add(p.square(x)?, shift)?.max(Interval::ZERO), p)?;
        log(p.add(x, root)?, f64::ln, p)
    })
}

pub fn asinh(x: Interval, p: Precision) -> Ranged {
    area(x, ONE, p)
}

pub fn acosh(x: Interval, p: Precision) -> Ranged {
    area(domain(x, |it| it >= 1.0, Rule::OutsideDomain)?, -ONE, p)
}

pub fn atanh(x: Interval, p: Precision) -> Ranged {
    domain(x, |it| it.abs() < 1.0, Rule::OutsideDomain)?;
    inherited(|| {
        p.mul(
            log(p.div(p.add(ONE, x)?, p.sub(ONE, x)?)?, f64::ln, p)?,
            HALF,
        )
    })
}

/// The power of two by which `Frexp` divides `x`.
pub fn exponent(x: Interval) -> Result<i32, Rule> {
    if x == Interval::ZERO {
        return Ok(0);
    } else if x.contains(0.0) {
        return Err(Rule::CloseRounding);
    }
    Ok(x.stepped(binade)?.low.log2() as i32 + 1)
}

/// `x` times two to this power, in two steps so that neither factor overflows.
pub fn scale(x: Interval, power: i32) -> Interval {
    x.map(|it| it * 2f64.powi(power / 2) * 2f64.powi(power - power / 2))
}

pub fn ldexp(x: Interval, power: i64, p: Precision) -> Ranged {
    let most = match p {
        Precision::Double => 1024,
        Precision::Half => 16,
        Precision::Single | Precision::Relaxed => 128,
    };
    if power > most {
        return Err(Rule::OutsideDomain);
    }
    let exact = scale(x, power.max(-2100) as i32);
    // A device may form the power first, and flush that.
    let may_flush = 2f64.powi(power.max(-2100) as i32) < p.least_normal();
    p.round(if may_flush {
        exact.hull(Interval::ZERO)
    } else {
        exact
    })
}
