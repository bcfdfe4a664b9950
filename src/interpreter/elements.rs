//! A resource's contents as pixels or values, and what is known of each.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::memory::{Bits, Mark, Memory, whole_channel};
use super::texels::texel_format;
use super::value::Width;
use crate::pipeline::{
    Channel, ChannelEncoding, Encoding, Format, Layout, Number, Resource, Scalar,
};

/// How a resource divides into elements.
#[derive(Clone, PartialEq)]
pub enum Grid {
    /// Later slices and layers follow as more rows. Any stencil values come after the pixels.
    Pixels {
        format: Format,
        width: usize,
        count: usize,
        has_stencil: bool,
    },
    Values(Layout),
}

/// A pixel or a value.
pub struct Element {
    pub position: Position,
    pub offset: usize,
    /// A pixel's are in the order red, green, blue, alpha.
    pub channels: SmallVec<[Channel; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Pixel([u32; 2]),
    Byte(usize),
}

/// What is known of one stored number. A colour counts as the integer that is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Known {
    /// It is exact if the two are equal.
    Between(Scalar, Scalar),
    Unknown,
    Undefined,
}

impl Grid {
    pub fn of(resource: &Resource) -> Grid {
        let Some(image) = &resource.image else {
            return Grid::Values(resource.layout.clone());
        };
        let (format, has_stencil) = (
            texel_format(image),
            image.format.has_depth() && image.format.has_stencil(),
        );
        let count = if has_stencil {
            image.level_texels(0)
        } else {
            resource.bytes.len() / format.texel_bytes()
        };
        Grid::Pixels {
            format,
            width: image.extent[0] as usize,
            count,
            has_stencil,
        }
    }

    /// Those of a resource of `length` bytes.
    pub fn elements(&self, length: usize) -> Box<dyn Iterator<Item = Element> + '_> {
        let value = |(offset, number)| Element {
            position: Position::Byte(offset),
            offset,
            channels: smallvec![channel(number)],
        };
        let (format, width, count, has_stencil) = match *self {
            Grid::Values(ref layout) => return Box::new(layout.scalars(length).map(value)),
            Grid::Pixels {
                format,
                width,
                count,
                has_stencil,
            } => (format, width, count, has_stencil),
        };
        let mut channels = SmallVec::from_slice(format.channels());
        channels.sort_by_key(|it: &Channel| it.component.lane());
        let (bytes, pixel) = (format.texel_bytes(), move |at: usize| {
            [(at % width) as u32, (at / width) as u32]
        });
        let stencils = 0..if has_stencil { count } else { 0 };
        let pixels = (0..count).map(move |at| Element {
            position: Position::Pixel(pixel(at)),
            offset: at * bytes,
            channels: channels.clone(),
        });
        Box::new(pixels.chain(
            stencils.map(move |at| value((count * bytes + at, Number::new(Encoding::Unsigned, 1)))),
        ))
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Grid::Pixels { .. } => "pixels",
            Grid::Values(_) => "values",
        }
    }
}

pub fn channel(number: Number) -> Channel {
    let encoding = match number.encoding {
        Encoding::Float => ChannelEncoding::Sfloat,
        Encoding::Signed => ChannelEncoding::Sint,
        Encoding::Unsigned => ChannelEncoding::Uint,
        Encoding::Unorm => ChannelEncoding::Unorm,
        Encoding::Snorm => ChannelEncoding::Snorm,
    };
    whole_channel(Width(8 * number.bytes as u8), encoding)
}

/// The number that a channel's bits are.
pub fn scalar(channel: Channel, bits: u64) -> Scalar {
    use ChannelEncoding::*;
    match channel.encoding {
        Sfloat => Scalar::Float(channel.decode(bits)),
        Sint | Snorm | Sscaled => Scalar::Integer(Width(channel.bits as u8).signed(bits).into()),
        _ => Scalar::Integer(bits.into()),
    }
}

/// Why a channel's bits are not known well enough.
#[derive(PartialEq)]
pub enum Unsettled {
    Marked(Mark),
    TooWide(Known),
}

/// The bits of a result. A colour that may be in either half of its channel tells nothing, and nor
/// does a float that is not known to within half of its size, or of 1.
pub fn settled(memory: &Memory, offset: usize, channel: Channel) -> Result<Bits, Unsettled> {
    let bits = memory.channel(offset, channel).map_err(Unsettled::Marked)?;
    if bits.is_exact() {
        return Ok(bits);
    }
    let ends = [bits.low, bits.high].map(|it| scalar(channel, it));
    let is_too_wide = match ends {
        [Scalar::Integer(low), Scalar::Integer(high)] => {
            high - low > 1 << (channel.bits - 1) || high < low
        }
        [low, high] => {
            let (low, high) = (low.to_f64(), high.to_f64());
            high - low > high.max(-low).max(1.0) / 2.0
        }
    };
    if is_too_wide {
        Err(Unsettled::TooWide(Known::Between(ends[0], ends[1])))
    } else {
        Ok(bits)
    }
}

impl Known {
    /// Whether both are known, and no number lies in both. Any NaN is like any other.
    pub fn excludes(self, other: Known) -> bool {
        let (Known::Between(low, high), Known::Between(other_low, other_high)) = (self, other)
        else {
            return false;
        };
        let is_nan = |it: Scalar| it.to_f64().is_nan();
        is_nan(low) != is_nan(other_low) || high < other_low || other_high < low
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |scalar| match scalar {
            Scalar::Integer(integer) => integer.to_string(),
            Scalar::Float(float) if f64::from(float as f32) == float => {
                format!("{:?}", float as f32)
            }
            Scalar::Float(float) => format!("{float:?}"),
        };
        match *self {
            Known::Between(low, high) if low < high => write!(f, "{}..{}", text(low), text(high)),
            Known::Between(_, exact) => f.write_str(&text(exact)),
            Known::Unknown => f.write_str("unknown"),
            Known::Undefined => f.write_str("undefined"),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Position::Pixel([x, y]) => write!(f, "({x}, {y})"),
            Position::Byte(offset) => write!(f, "byte {offset}"),
        }
    }
}
