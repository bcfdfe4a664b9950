//! One scalar of one invocation.

use super::rule::{Rule, Severity};

/// An instruction, by its number in the run's table of [`Origins`](super::origins::Origins).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

/// Why a value is unknown or undefined, and where that began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub rule: Rule,
    pub origin: Origin,
}

impl Cause {
    pub fn is_unknown(self) -> bool {
        self.rule.severity() == Severity::Unknown
    }

    /// The graver of the two, and `self` if they are alike.
    pub fn or_worse(self, other: Cause) -> Cause {
        if other.rule.severity() > self.rule.severity() {
            other
        } else {
            self
        }
    }
}

/// Values carry no type, so a cast between types of one width costs nothing and loses nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The bits of a boolean, integer, float, address or descriptor, zero-extended.
    Exact(u64),
    /// A float of any width, somewhere between two finite bounds. Vulkan promises no more than
    /// single precision for doubles. A computed zero is the range from -0 to +0.
    Range(f32, f32),
    /// Unknown or undefined.
    Vague(Cause),
}

impl Value {
    pub const ZERO: Value = Value::Exact(0);

    pub fn vague(rule: Rule, origin: Origin) -> Value {
        Value::Vague(Cause { rule, origin })
    }

    pub fn single(number: f32) -> Value {
        Value::Exact(number.to_bits().into())
    }

    /// The bits, or why there are none. `user` is blamed for wanting those of an inexact float.
    pub fn bits(self, user: Origin) -> Result<u64, Cause> {
        match self {
            Value::Exact(bits) => Ok(bits),
            Value::Range(..) => Err(Cause {
                rule: Rule::InexactBits,
                origin: user,
            }),
            Value::Vague(cause) => Err(cause),
        }
    }

    pub fn cause(self) -> Option<Cause> {
        match self {
            Value::Vague(cause) => Some(cause),
            _ => None,
        }
    }
}

/// The gravest cause among some values.
pub fn worst_cause(values: impl IntoIterator<Item = Value>) -> Option<Cause> {
    let causes = values.into_iter().filter_map(Value::cause);
    causes.reduce(Cause::or_worse)
}

/// The number of bits in a scalar: 1 for a boolean, else 8, 16, 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width(pub u8);

impl Width {
    pub const BOOL: Width = Width(1);
    pub const HALF: Width = Width(16);
    pub const WORD: Width = Width(32);
    pub const LONG: Width = Width(64);

    pub fn bits(self) -> u64 {
        self.0.into()
    }

    pub fn bytes(self) -> usize {
        usize::from(self.0).div_ceil(8)
    }

    /// All its bits set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.0)
    }

    pub fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.0)) as i64 >> (64 - self.0)
    }

    /// The least signed integer.
    pub fn least(self) -> i64 {
        i64::MIN >> (64 - self.0)
    }

    /// The float that these bits stand for.
    #[inline]
    pub fn float(self, bits: u64) -> f64 {
        match self {
            Width::WORD => f32::from_bits(bits as u32).into(),
            Width::HALF => half::f16::from_bits(bits as u16).to_f64(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float.
    #[inline]
    pub fn float_bits(self, number: f64) -> u64 {
        match self {
            Width::WORD => (number as f32).to_bits().into(),
            Width::HALF => half::f16::from_f64(number).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}
