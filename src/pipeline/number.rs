//! Scalars as they lie in a buffer or an image.

use half::f16;

use crate::spirv::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Float,
    Signed,
    Unsigned,
    /// An unsigned integer that stands for 0 to 1.
    Unorm,
    /// A signed integer that stands for -1 to 1.
    Snorm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub encoding: Encoding,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
}

impl Number {
    /// One channel of a picture.
    pub const COLOUR: Number = Number::new(Encoding::Unorm, 1);
    pub const FLOAT: Number = Number::new(Encoding::Float, 4);
    pub const UINT: Number = Number::new(Encoding::Unsigned, 4);

    pub const fn new(encoding: Encoding, bytes: usize) -> Number {
        Number { encoding, bytes }
    }

    pub fn of(ty: Type) -> Option<Number> {
        let (encoding, width) = match ty {
            Type::Float { width } if width != 8 => (Encoding::Float, width),
            Type::Int { width, signed } if signed => (Encoding::Signed, width),
            Type::Int { width, .. } => (Encoding::Unsigned, width),
            _ => return None,
        };
        matches!(width, 8 | 16 | 32 | 64).then(|| Number::new(encoding, width as usize / 8))
    }

    pub fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Signed | Encoding::Unsigned)
    }

    /// The integer that stands for 1.
    fn scale(self) -> f64 {
        match self.encoding {
            Encoding::Unorm => 2f64.powi(8 * self.bytes as i32) - 1.0,
            Encoding::Snorm => 2f64.powi(8 * self.bytes as i32 - 1) - 1.0,
            _ => 1.0,
        }
    }

    /// Writes the nearest value at the start of `place`. An integer that is too large wraps.
    pub fn write(self, value: f64, place: &mut [u8]) {
        let bits = match (self.encoding, self.bytes) {
            (Encoding::Float, 8) => value.to_bits(),
            (Encoding::Float, 4) => (value as f32).to_bits().into(),
            (Encoding::Float, _) => f16::from_f64(value).to_bits().into(),
            _ => (value * self.scale()).round() as i128 as u64,
        };
        place[..self.bytes].copy_from_slice(&bits.to_le_bytes()[..self.bytes]);
    }

    /// The bits at the start of `place`, with the sign extended if there is one.
    pub fn integer(self, place: &[u8]) -> i128 {
        let is_negative = matches!(self.encoding, Encoding::Signed | Encoding::Snorm)
            && place[self.bytes - 1] >= 0x80;
        let mut bytes = [if is_negative { 0xff } else { 0 }; 16];
        bytes[..self.bytes].copy_from_slice(&place[..self.bytes]);
        i128::from_le_bytes(bytes)
    }

    pub fn read(self, place: &[u8]) -> f64 {
        let bits = self.integer(place);
        match (self.encoding, self.bytes) {
            (Encoding::Float, 8) => f64::from_bits(bits as u64),
            (Encoding::Float, 4) => f32::from_bits(bits as u32).into(),
            (Encoding::Float, _) => f16::from_bits(bits as u16).into(),
            _ => bits as f64 / self.scale(),
        }
    }

    /// With as many digits as tell it from its neighbours.
    pub fn text(self, place: &[u8]) -> String {
        match self.bytes {
            _ if self.is_integer() => self.integer(place).to_string(),
            8 => format!("{:?}", self.read(place)),
            _ => format!("{:?}", self.read(place) as f32),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::*;
    use super::*;

    #[test]
    fn writes_and_reads_each_encoding() {
        for (encoding, value, stored) in [
            (Float, -1.5, &[0x00, 0xbe][..]),
            (Float, 0.0, &[0, 0]),
            (Float, 1.0, &[0, 0, 0x80, 0x3f]),
            (Float, 2.0, &[0, 0, 0, 0, 0, 0, 0, 0x40]),
            (Signed, -2.0, &[0xfe, 0xff]),
            (Unsigned, 200.0, &[200]),
            (Unorm, 1.0, &[0xff, 0xff]),
            (Snorm, -1.0, &[0x81]),
        ] {
            let number = Number::new(encoding, stored.len());
            let mut place = vec![0; stored.len()];
            number.write(value, &mut place);
            assert_eq!((&place[..], number.read(stored)), (stored, value));
        }
        assert_eq!(
            [[0, 0xfc], [1, 0x7c], [1, 0]].map(|it| Number::new(Float, 2).text(&it)),
            ["-inf", "NaN", "5.9604645e-8"]
        );
    }
}
