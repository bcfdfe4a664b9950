//! Between a shader's values and the channels of a format.

use smallvec::SmallVec;

use super::interval::{Interval, Precision};
use super::memory::{Bits, Doubts, Mark, Memory};
use super::program::{Scalar, Sort};
use super::rule::Rule;
use super::value::{Cause, Origin, Value, Width};
use crate::pipeline::{Channel, ChannelEncoding, Format, Image};

pub type Texel = SmallVec<[(Channel, Result<Bits, Mark>); 4]>;

/// The format of the bytes that [`texel_offset`] leads to: for depth with stencil, the depth's.
pub fn texel_format(image: &Image) -> Format {
    image.format.depth_part().unwrap_or(image.format)
}

/// The place of a texel among those of its level, if it is inside the image.
pub fn texel_number(image: &Image, level: u32, at: [i64; 3], layer: i64) -> Option<usize> {
    let [width, height, depth] = image.level_extent(level);
    let axes = [
        (layer, image.layers),
        (at[2], depth),
        (at[1], height),
        (at[0], width),
    ];
    axes.into_iter().try_fold(0, |before, (at, count)| {
        (0..count.into())
            .contains(&at)
            .then(|| before * count as usize + at as usize)
    })
}

pub fn texel_offset(image: &Image, level: u32, at: [i64; 3], layer: i64) -> Option<usize> {
    let start = image.level_starts.get(level as usize)?;
    Some(start + texel_number(image, level, at, layer)? * texel_format(image).texel_bytes())
}

fn is_integer(channel: Channel) -> bool {
    matches!(
        channel.encoding,
        ChannelEncoding::Uint | ChannelEncoding::Sint
    )
}

/// The distance between two neighbouring values of a normalised channel.
pub fn step(channel: Channel) -> Option<f64> {
    use ChannelEncoding::*;
    let largest = || Width(channel.bits as u8).ones();
    match channel.encoding {
        Unorm | Srgb => Some(1.0 / largest() as f64),
        Snorm => Some(1.0 / (largest() >> 1) as f64),
        _ => None,
    }
}

/// The numbers that a shader may read from a channel.
pub fn decode(channel: Channel, bits: Bits) -> Interval {
    let exact = Interval::new(channel.decode(bits.low), channel.decode(bits.high));
    let error = match channel.encoding {
        // Half a step of the curve, where it is steepest.
        ChannelEncoding::Srgb => 1.2 / 255.0,
        ChannelEncoding::Unorm | ChannelEncoding::Snorm => {
            2.0 * exact.magnitude() * Precision::Single.epsilon()
        }
        ChannelEncoding::Sfloat if channel.bits == 16 => return Precision::Half.flushed(exact),
        ChannelEncoding::Ufloat => return Precision::Half.flushed(exact),
        _ => return exact,
    };
    if exact.is_point() && exact.low.fract() == 0.0 {
        return exact;
    }
    exact
        .widened(error)
        .clamp(if exact.low < 0.0 { -1.0 } else { 0.0 }, 1.0)
}

/// One of the four components that a shader reads from the texel at `offset`.
pub fn read_component(
    (memory, doubts): (&Memory, &Doubts),
    (offset, format): (usize, Format),
    component: usize,
    scalar: Scalar,
    origin: Origin,
) -> Value {
    let vague = |rule| Value::vague(rule, origin);
    if format.is_integer() == scalar.is_float() {
        return vague(Rule::WrongFormat);
    }
    let Some(&channel) = format
        .channels()
        .iter()
        .find(|it| it.component.lane() == component)
    else {
        let missing = u8::from(component == 3);
        return Value::Exact(if scalar.is_float() {
            scalar.width.float_bits(missing.into())
        } else {
            missing.into()
        });
    };
    let bits = match memory.channel(offset, channel) {
        Ok(bits) => bits,
        Err(mark) => return Value::Vague(doubts.explain(mark, origin).cause),
    };
    let is_same_float =
        channel.encoding == ChannelEncoding::Sfloat && channel.bits == u32::from(scalar.width.0);
    match channel.encoding {
        _ if is_integer(channel) && !bits.is_exact() => vague(Rule::InexactBits),
        ChannelEncoding::Uint => Value::Exact(bits.low & scalar.width.ones()),
        ChannelEncoding::Sint => {
            Value::Exact(Width(channel.bits as u8).signed(bits.low) as u64 & scalar.width.ones())
        }
        _ if is_same_float && bits.is_exact() || bits == Bits::exact(0) => Value::Exact(bits.low),
        _ => match decode(channel, bits) {
            range if !range.length().is_finite() => vague(Rule::NotFinite),
            range => {
                let rounded = Precision::of(scalar.width).round(range);
                rounded
                    .and_then(|it| it.to_value(scalar.width))
                    .unwrap_or_else(vague)
            }
        },
    }
}

/// The bits that a channel may get from a range of floats. Rounding may go either way.
pub fn encode_range(channel: Channel, range: Interval) -> Result<Bits, Rule> {
    use ChannelEncoding::*;
    let (likely, largest) = (
        channel.encode(range.middle()),
        Width(channel.bits as u8).ones(),
    );
    let (low, high) = match (channel.encoding, step(channel)) {
        (Sfloat, _) => {
            let width = Width(channel.bits as u8);
            return Ok(Bits::of_floats(Precision::of(width).round(range)?, width));
        }
        (Unorm | Snorm, Some(step)) => {
            let steps = range.clamp(-1.0, 1.0).map(|it| it * step.recip().round());
            (
                channel.encode(steps.low.floor() * step),
                channel.encode(steps.high.ceil() * step),
            )
        }
        (Srgb, _) if range.high <= 0.0 || range.low >= 1.0 => (likely, likely),
        (Srgb, _) => (
            channel.encode(range.low).saturating_sub(1),
            largest.min(channel.encode(range.high) + 1),
        ),
        (Ufloat, _) if range.high > 64_000.0 => return Err(Rule::NoPrecision),
        (Ufloat, _) => {
            let range = Precision::Half.round(range.max(Interval::ZERO))?;
            let high = channel.encode(range.high);
            (
                channel.encode(range.low),
                high + u64::from(channel.decode(high) < range.high),
            )
        }
        _ => return Err(Rule::WrongFormat),
    };
    Ok(Bits { low, likely, high })
}

/// The bits that a channel may get from a shader's value.
pub fn encode(
    channel: Channel,
    value: Value,
    scalar: Scalar,
    origin: Origin,
) -> Result<Bits, Cause> {
    let blame = |rule| Cause { rule, origin };
    if let Value::Vague(cause) = value {
        return Err(cause);
    } else if is_integer(channel) == scalar.is_float() {
        return Err(blame(Rule::WrongFormat));
    } else if scalar.is_float() {
        let range = Interval::of(value, scalar.width).map_err(blame)?;
        return encode_range(channel, range).map_err(blame);
    }
    let (bits, narrow) = (value.bits(origin)?, Width(channel.bits as u8));
    let fits = match scalar.sort {
        Sort::Signed if channel.encoding == ChannelEncoding::Sint => {
            narrow.signed(scalar.width.signed(bits) as u64) == scalar.width.signed(bits)
        }
        _ => bits <= narrow.ones(),
    };
    let extended = if scalar.sort == Sort::Signed {
        scalar.width.signed(bits) as u64
    } else {
        bits
    };
    fits.then_some(Bits::exact(extended & narrow.ones()))
        .ok_or(blame(Rule::WrongFormat))
}
