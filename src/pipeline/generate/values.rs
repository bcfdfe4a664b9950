//! Values for all that the facts leave open. They are the same on every machine.

use crate::pipeline::Number;

/// Integers in uniforms and inputs are often indices, divisors or loop bounds, so they are 1 to this.
pub const SMALL: u64 = 3;
/// Integers in storage are data.
pub const LARGE: u64 = 100;

/// Identifies a place where a value goes.
#[derive(Clone, Copy, Default)]
pub struct Seed(u64);

impl Seed {
    /// A place within this one. The mixing is SplitMix64's.
    pub fn at(self, index: impl Into<u64>) -> Seed {
        let mut bits = (self.0 ^ index.into()).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Seed(bits ^ bits >> 31)
    }

    /// A multiple of 1/16 from 1/16 to 1, which every float type holds exactly.
    pub fn fraction(self) -> f64 {
        (self.0 % 16 + 1) as f64 / 16.0
    }

    /// A fraction, or for an integer type a number from 1 to `most`.
    pub fn value(self, number: Number, most: u64) -> f64 {
        if number.is_integer() {
            (self.0 % most + 1) as f64
        } else {
            self.fraction()
        }
    }

    /// An entry of a matrix near the identity, which leaves a mesh in view.
    pub fn matrix_entry(self, row: Option<u32>, column: u32) -> f64 {
        f64::from(row == Some(column)) + (self.fraction() - 0.5) / 8.0
    }
}
