//! Interval arithmetic, by the precision that Vulkan demands.
//!
//! An [`Interval`] holds every value that a conforming device may compute. It also holds the result
//! of exact arithmetic, so a device that fuses operations or keeps extra bits stays inside it.
//! Rounding may go either way, and denormals may be flushed to zero. Infinities and NaNs never
//! enter: a driver may assume that there are none, so an operation that meets one is undefined.

use std::ops::Neg;

use super::rule::Rule;
use super::value::{Value, Width};

/// A range of real numbers, ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The range of a result, or the rule that leaves it without one.
pub type Ranged = Result<Interval, Rule>;

impl Interval {
    pub const ZERO: Interval = Interval::point(0.0);
    pub const ONE: Interval = Interval::point(1.0);

    pub const fn new(low: f64, high: f64) -> Interval {
        Interval { low, high }
    }

    pub const fn point(number: f64) -> Interval {
        Interval::new(number, number)
    }

    /// From two ends in either order.
    pub fn between(a: f64, b: f64) -> Interval {
        Interval::new(a.min(b), a.max(b))
    }

    #[inline]
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub fn contains(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    pub fn overlaps(self, other: Interval) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    #[inline]
    pub fn hull(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn middle(self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    pub fn length(self) -> f64 {
        self.high - self.low
    }

    /// The largest absolute value.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn widened(self, error: f64) -> Interval {
        Interval::new(self.low - error, self.high + error)
    }

    /// The image under a function that only rises or only falls.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Interval {
        if self.is_point() {
            return Interval::point(function(self.low));
        }
        Interval::between(function(self.low), function(self.high))
    }

    pub fn abs(self) -> Interval {
        Interval::new(self.low.max(-self.high).max(0.0), self.magnitude())
    }

    pub fn min(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub fn max(self, other: Interval) -> Interval {
        Interval::new(self.low.max(other.low), self.high.max(other.high))
    }

    pub fn clamp(self, low: f64, high: f64) -> Interval {
        self.max(Interval::point(low)).min(Interval::point(high))
    }

    /// The sum, in exact arithmetic.
    #[inline]
    pub fn plus(self, other: Interval) -> Interval {
        Interval::new(
            sum(self.low, other.low).low,
            sum(self.high, other.high).high,
        )
    }

    /// The product. It is exact if the ends have single precision.
    #[inline]
    pub fn times(self, other: Interval) -> Interval {
        if self.is_point() && other.is_point() {
            return Interval::point(self.low * other.low);
        }
        let by = |factor: f64| Interval::between(self.low * factor, self.high * factor);
        by(other.low).hull(by(other.high))
    }

    /// The image under a function that rises in jumps, if no jump lies within.
    pub fn stepped(self, function: impl Fn(f64) -> f64) -> Ranged {
        let image = self.map(function);
        image.is_point().then_some(image).ok_or(Rule::CloseRounding)
    }

    #[inline]
    pub fn is_less(self, other: Interval) -> Result<bool, Rule> {
        decide(self.high < other.low, self.low >= other.high)
    }

    pub fn is_equal(self, other: Interval) -> Result<bool, Rule> {
        decide(self.is_point() && self == other, !self.overlaps(other))
    }

    /// The smallest value of this width that holds the interval.
    #[inline]
    pub fn to_value(self, width: Width) -> Result<Value, Rule> {
        if self.is_point() {
            // A driver may ignore the sign of a zero.
            if self.low == 0.0 {
                return Ok(Value::Range(-0.0, 0.0));
            }
            let bits = width.float_bits(self.low);
            if width.float(bits) == self.low {
                return Ok(Value::Exact(bits));
            }
        }
        let (low, high) = (single_below(self.low), -single_below(-self.high));
        if low.is_finite() && high.is_finite() {
            Ok(Value::Range(low, high))
        } else {
            Err(Rule::NoPrecision)
        }
    }

    /// What a float of this width may be. `value` is not vague.
    #[inline]
    pub fn of(value: Value, width: Width) -> Ranged {
        match value {
            Value::Exact(bits) => {
                let number = width.float(bits);
                let is_finite = number.is_finite();
                is_finite
                    .then_some(Interval::point(number))
                    .ok_or(Rule::NotFinite)
            }
            Value::Range(low, high) => Ok(Interval::new(low.into(), high.into())),
            Value::Vague(cause) => Err(cause.rule),
        }
    }
}

impl Neg for Interval {
    type Output = Interval;

    fn neg(self) -> Interval {
        Interval::new(-self.high, -self.low)
    }
}

#[inline]
fn decide(surely: bool, surely_not: bool) -> Result<bool, Rule> {
    (surely || surely_not)
        .then_some(surely)
        .ok_or(Rule::CloseComparison)
}

/// The doubles on either side of the exact sum, by Knuth's two-sum.
#[inline]
fn sum(a: f64, b: f64) -> Interval {
    let rounded = a + b;
    let part = rounded - a;
    around(rounded, (a - (rounded - part)) + (b - part))
}

/// The doubles on either side of `rounded + error`, where the error is less than a step.
#[inline]
fn around(rounded: f64, error: f64) -> Interval {
    if error > 0.0 {
        Interval::new(rounded, rounded.next_up())
    } else if error < 0.0 {
        Interval::new(rounded.next_down(), rounded)
    } else {
        Interval::point(rounded)
    }
}

#[inline]
fn single_below(number: f64) -> f32 {
    let nearest = number as f32;
    if f64::from(nearest) > number {
        nearest.next_down()
    } else {
        nearest
    }
}

/// The greatest power of two that is no more than a normal number's magnitude.
#[inline]
pub fn binade(number: f64) -> f64 {
    f64::from_bits(number.to_bits() & f64::INFINITY.to_bits())
}

/// The least precision with which a device may carry out an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// A 32-bit operation decorated with `RelaxedPrecision`.
    Relaxed,
    Half,
    Single,
    /// Exact results are kept. Inexact ones have single precision.
    Double,
}

impl Precision {
    pub fn of(width: Width) -> Precision {
        match width {
            Width::HALF => Precision::Half,
            Width::LONG => Precision::Double,
            _ => Precision::Single,
        }
    }

    /// `single`, or `half` for the two narrow precisions.
    #[inline]
    pub fn choose(self, single: f64, half: f64) -> f64 {
        match self {
            Precision::Single | Precision::Double => single,
            Precision::Half | Precision::Relaxed => half,
        }
    }

    /// A unit in the last place of 1.
    #[inline]
    pub fn epsilon(self) -> f64 {
        self.choose(f32::EPSILON.into(), 1.0 / 1024.0)
    }

    #[inline]
    pub fn least_normal(self) -> f64 {
        match self {
            Precision::Double => f64::MIN_POSITIVE,
            _ => self.choose(f32::MIN_POSITIVE.into(), 1.0 / 16384.0),
        }
    }

    #[inline]
    fn greatest(self) -> f64 {
        match self {
            Precision::Relaxed => 16384.0,
            Precision::Half => 65504.0,
            Precision::Single => f32::MAX.into(),
            Precision::Double => f64::MAX,
        }
    }

    /// The greatest number of this precision that is no more than `number`.
    #[inline]
    pub fn below(self, number: f64) -> f64 {
        match self {
            Precision::Single => single_below(number).into(),
            Precision::Double => number,
            Precision::Half | Precision::Relaxed => {
                let step = binade(number).max(self.least_normal()) * self.epsilon();
                (number / step).floor() * step
            }
        }
    }

    /// Adds zero to a range that ends in denormals.
    #[inline]
    pub fn flushed(self, Interval { low, high }: Interval) -> Interval {
        let least = self.least_normal();
        Interval::new(
            if low > 0.0 && low < least { 0.0 } else { low },
            if high < 0.0 && high > -least {
                0.0
            } else {
                high
            },
        )
    }

    /// "Correctly rounded", in either direction.
    #[inline]
    pub fn round(self, exact: Interval) -> Ranged {
        let greatest = self.greatest();
        if exact.low >= -greatest && exact.high <= greatest {
            let exact = self.flushed(exact);
            Ok(Interval::new(
                self.below(exact.low),
                -self.below(-exact.high),
            ))
        } else if self == Precision::Relaxed {
            Err(Rule::BeyondRelaxed)
        } else if exact.low > greatest || exact.high < -greatest {
            Err(Rule::Overflow)
        } else {
            Err(Rule::MaybeOutsideDomain)
        }
    }

    /// Within `count` units in the last place.
    pub fn ulps(self, exact: Interval, count: f64) -> Ranged {
        let share = (count * self.epsilon()).min(1.0);
        // The unit stops shrinking at the denormals. We take a result to keep its sign.
        let raised = |end: f64| match end + share * end.abs().max(self.least_normal()) {
            high if end <= 0.0 => high.min(0.0),
            high => high,
        };
        self.round(Interval::new(0.0 - raised(-exact.low), raised(exact.high)))
    }

    #[inline]
    pub fn add(self, a: Interval, b: Interval) -> Ranged {
        self.round(a.plus(b))
    }

    #[inline]
    pub fn sub(self, a: Interval, b: Interval) -> Ranged {
        self.add(a, -b)
    }

    /// A chain of products may be taken in any order.
    #[inline]
    pub fn mul(self, a: Interval, b: Interval) -> Ranged {
        let exact = if self == Precision::Double {
            let product = |x: f64, y: f64| around(x * y, x.mul_add(y, -(x * y)));
            let by = |y| product(a.low, y).hull(product(a.high, y));
            by(b.low).hull(by(b.high))
        } else {
            a.times(b)
        };
        self.round_rearranged(exact)
    }

    /// As [`Precision::round`], but an inexact end gets one more unit, for another order of operations.
    #[inline]
    pub fn round_rearranged(self, exact: Interval) -> Ranged {
        let rounded = self.round(exact)?;
        if rounded == exact {
            return Ok(exact);
        }
        let slack = |end: f64, exact: f64| {
            if end == exact {
                0.0
            } else {
                end.abs() * self.epsilon()
            }
        };
        self.round(Interval::new(
            rounded.low - slack(rounded.low, exact.low),
            rounded.high + slack(rounded.high, exact.high),
        ))
    }

    pub fn square(self, a: Interval) -> Ranged {
        self.mul(a.abs(), a.abs())
    }

    /// 2.5 units in the last place. Division by a power of two is taken to be exact.
    pub fn div(self, a: Interval, b: Interval) -> Ranged {
        if b == Interval::ZERO {
            return Err(Rule::FloatDivisionByZero);
        } else if b.contains(0.0) {
            return Err(Rule::MaybeOutsideDomain);
        } else if b.magnitude() * self.least_normal() > 1.0 {
            return Err(Rule::NoPrecision);
        }
        let by = |divisor: f64| a.map(|it| it / divisor);
        if b.is_point() && binade(b.low) == b.low.abs() {
            self.round(by(b.low))
        } else {
            self.ulps(by(b.low).hull(by(b.high)), 2.5)
        }
    }

    /// The sum of the terms, added in any order.
    #[inline]
    pub fn sum(self, terms: &[Interval]) -> Ranged {
        let (mut exact, mut above, mut below) = (Interval::ZERO, 0.0, 0.0);
        for &term in terms {
            exact = exact.plus(term);
            above += term.high.max(0.0);
            below += term.low.min(0.0);
        }
        // No partial sum is larger than this, so none is rounded by more than a step.
        let largest = self
            .round(Interval::new(below, above))
            .or_else(|_| self.round(exact).and(Err(Rule::MaybeOutsideDomain)))?;
        let scale = binade(largest.magnitude()).max(self.least_normal());
        let step = scale * self.epsilon();
        let exact_step = if self == Precision::Double {
            scale * f64::EPSILON
        } else {
            step
        };
        let is_whole = |term: &Interval| {
            let steps = term.low / exact_step;
            term.is_point() && steps as i64 as f64 == steps
        };
        if terms.iter().all(is_whole) {
            return self.round(exact);
        }
        let roundings = terms.iter().filter(|&&term| term != Interval::ZERO).count() - 1;
        let widened = exact.widened(roundings as f64 * step);
        // Rounding never changes the sign of a sum of terms that all have it.
        let (floor, ceiling) = (
            if below == 0.0 { 0.0 } else { f64::MIN },
            if above == 0.0 { 0.0 } else { f64::MAX },
        );
        self.round(widened.clamp(floor, ceiling))
    }
}
