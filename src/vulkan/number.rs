//! Scalars as they lie in a buffer or an image.

use ash::vk::Format;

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
    pub const COLOUR: Number = Number {
        encoding: Encoding::Unorm,
        bytes: 1,
    };

    pub fn of(ty: Type) -> Option<Number> {
        let encoding = match ty {
            Type::Float {
                width: 16 | 32 | 64,
            } => Encoding::Float,
            Type::Int {
                width: 8 | 16 | 32 | 64,
                signed: true,
            } => Encoding::Signed,
            Type::Int {
                width: 8 | 16 | 32 | 64,
                signed: false,
            } => Encoding::Unsigned,
            _ => return None,
        };
        Some(Number {
            encoding,
            bytes: ty.width()? as usize / 8,
        })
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

    /// Writes at the start of `place`. The value must be in the type's normal range, or zero.
    pub fn write(self, value: f64, place: &mut [u8]) {
        let bits = match (self.encoding, self.bytes) {
            (Encoding::Float, 8) => value.to_bits(),
            (Encoding::Float, 4) => (value as f32).to_bits().into(),
            (Encoding::Float, _) => {
                u64::from(value < 0.0) << 15 | (value.abs() * HALF_REBIAS).to_bits() >> 42
            }
            _ => (value * self.scale()).round() as i64 as u64,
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
            (Encoding::Float, _) => {
                let magnitude = match bits as u64 & 0x7fff {
                    0x7c00 => f64::INFINITY,
                    0x7c01.. => f64::NAN,
                    finite => f64::from_bits(finite << 42) / HALF_REBIAS,
                };
                if bits >= 0x8000 {
                    -magnitude
                } else {
                    magnitude
                }
            }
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

    /// The format with this many channels of it, from one to four.
    pub fn format(self, channels: usize) -> Option<Format> {
        use Encoding::*;
        // Vulkan numbers the encodings of each size in this order, from the format named here.
        const NARROW: &[Option<Encoding>] = &[
            Some(Unorm),
            Some(Snorm),
            None,
            None,
            Some(Unsigned),
            Some(Signed),
            Some(Float),
        ];
        let (first, order) = match self.bytes {
            1 => (
                [
                    Format::R8_UNORM,
                    Format::R8G8_UNORM,
                    Format::R8G8B8_UNORM,
                    Format::R8G8B8A8_UNORM,
                ],
                &NARROW[..6],
            ),
            2 => (
                [
                    Format::R16_UNORM,
                    Format::R16G16_UNORM,
                    Format::R16G16B16_UNORM,
                    Format::R16G16B16A16_UNORM,
                ],
                NARROW,
            ),
            4 => (
                [
                    Format::R32_UINT,
                    Format::R32G32_UINT,
                    Format::R32G32B32_UINT,
                    Format::R32G32B32A32_UINT,
                ],
                &NARROW[4..],
            ),
            _ => (
                [
                    Format::R64_UINT,
                    Format::R64G64_UINT,
                    Format::R64G64B64_UINT,
                    Format::R64G64B64A64_UINT,
                ],
                &NARROW[4..],
            ),
        };
        let step = order.iter().position(|&it| it == Some(self.encoding))?;
        Some(Format::from_raw(
            first.get(channels.checked_sub(1)?)?.as_raw() + step as i32,
        ))
    }
}

/// Multiplying a double by this, 2 to the power of 15 - 1023, gives it the exponent field of a half.
const HALF_REBIAS: f64 = f64::from_bits(15 << 52);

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
            let (number, mut place) = (
                Number {
                    encoding,
                    bytes: stored.len(),
                },
                vec![0; stored.len()],
            );
            number.write(value, &mut place);
            assert_eq!((&place[..], number.read(stored)), (stored, value));
        }
        let half = Number {
            encoding: Float,
            bytes: 2,
        };
        assert_eq!(
            [[0, 0xfc], [1, 0x7c], [1, 0]].map(|it| half.text(&it)),
            ["-inf", "NaN", "5.9604645e-8"]
        );
    }

    #[test]
    fn finds_formats() {
        let format = |encoding, bytes, channels| Number { encoding, bytes }.format(channels);
        assert_eq!(format(Signed, 1, 4), Some(Format::R8G8B8A8_SINT));
        assert_eq!(format(Float, 2, 2), Some(Format::R16G16_SFLOAT));
        assert_eq!(format(Float, 4, 1), Some(Format::R32_SFLOAT));
        assert_eq!(format(Signed, 8, 3), Some(Format::R64G64B64_SINT));
        assert_eq!(
            [
                format(Float, 1, 1),
                format(Unorm, 4, 1),
                format(Float, 4, 5)
            ],
            [None; 3]
        );
    }
}
