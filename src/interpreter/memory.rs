//! Bytes that may be exact, part of a number with a range, unknown or undefined.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::Invocation;
use super::interval::{Interval, Precision};
use super::rule::Rule;
use super::value::{Cause, Origin, Value, Width};
use crate::pipeline::{Channel, ChannelEncoding};

/// What is known of a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u16);

impl Mark {
    pub const EXACT: Mark = Mark(0);
    /// Part of a texel whose channels, which are not floats, each lie between two bounds.
    pub const CHANNELS: Mark = Mark(9);
    /// A later byte of a float that lies between two bounds.
    const FLOAT_REST: Mark = Mark(10);
    /// Those from here on are places in [`Doubts`].
    const FIRST_DOUBT: u16 = 11;

    /// The first byte of a float of this many bytes that lies between two bounds.
    fn float(bytes: usize) -> Mark {
        Mark(bytes as u16)
    }

    fn is_doubt(self) -> bool {
        self.0 >= Mark::FIRST_DOUBT
    }
}

/// The first time that one instruction stored a value that was vague for one cause.
#[derive(Clone, Copy)]
pub struct Stored {
    pub cause: Cause,
    pub store: Origin,
    pub invocation: Option<Invocation>,
}

/// Why bytes are unknown or undefined.
#[derive(Default)]
pub struct Doubts {
    stored: Vec<Stored>,
    marks: FxHashMap<(Cause, Origin), Mark>,
}

impl Doubts {
    pub fn mark(&mut self, mut stored: Stored) -> Mark {
        // The last marks are kept for the rules alone, so that they never run out.
        if self.stored.len() > usize::from(u16::MAX) - 2 * Rule::ALL.len() {
            (stored.cause.origin, stored.store) = Default::default();
        }
        *self
            .marks
            .entry((stored.cause, stored.store))
            .or_insert_with(|| {
                self.stored.push(stored);
                Mark(Mark::FIRST_DOUBT + (self.stored.len() - 1) as u16)
            })
    }

    /// For bytes that no one instruction has stored.
    pub fn mark_cause(&mut self, cause: Cause, invocation: Option<Invocation>) -> Mark {
        self.mark(Stored {
            cause,
            store: Origin::default(),
            invocation,
        })
    }

    /// What a read that failed at this mark gets. `reader` is blamed for taking a range apart.
    pub fn explain(&self, mark: Mark, reader: Origin) -> Stored {
        match mark.0.checked_sub(Mark::FIRST_DOUBT) {
            Some(at) => self.stored[usize::from(at)],
            None => Stored {
                cause: Cause {
                    rule: Rule::InexactBits,
                    origin: reader,
                },
                store: Origin::default(),
                invocation: None,
            },
        }
    }
}

/// The bits of a stored number: its least value, its likeliest and its greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub low: u64,
    pub likely: u64,
    pub high: u64,
}

impl Bits {
    pub fn exact(bits: u64) -> Bits {
        Bits {
            low: bits,
            likely: bits,
            high: bits,
        }
    }

    pub fn is_exact(self) -> bool {
        self.low == self.high
    }

    /// The floats of this width around a range.
    pub fn of_floats(range: Interval, width: Width) -> Bits {
        let precision = Precision::of(width);
        Bits {
            low: width.float_bits(precision.below(range.low)),
            likely: width.float_bits(range.middle()),
            high: width.float_bits(-precision.below(-range.high)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Memory {
    /// The likeliest contents.
    pub bytes: Vec<u8>,
    /// These are empty while all is exact. The bounds mean something only under a mark that says so.
    marks: Vec<Mark>,
    low: Vec<u8>,
    high: Vec<u8>,
}

impl Memory {
    pub fn new(bytes: Vec<u8>) -> Memory {
        Memory {
            bytes,
            ..Memory::default()
        }
    }

    fn marks(&self, range: Range<usize>) -> &[Mark] {
        self.marks.get(range).unwrap_or_default()
    }

    pub fn set_marks(&mut self, range: Range<usize>, mark: Mark) {
        if mark != Mark::EXACT {
            self.allow_ranges();
        }
        self.marks.get_mut(range).unwrap_or_default().fill(mark);
    }

    fn allow_ranges(&mut self) {
        if self.marks.is_empty() {
            self.marks = vec![Mark::EXACT; self.bytes.len()];
            (self.low, self.high) = (vec![0; self.bytes.len()], vec![0; self.bytes.len()]);
        }
    }

    /// The bits of one channel of the texel at `offset`, or the mark that stands in the way.
    pub fn channel(&self, offset: usize, channel: Channel) -> Result<Bits, Mark> {
        let span = span(offset, channel);
        let likely = channel.load(&self.bytes[offset..]);
        let marks = self.marks(span.clone());
        let Some(&first) = marks.iter().find(|&&mark| mark != Mark::EXACT) else {
            return Ok(Bits::exact(likely));
        };
        let is_whole = match channel.encoding {
            ChannelEncoding::Sfloat => {
                marks[0] == Mark::float(span.len())
                    && marks[1..].iter().all(|&it| it == Mark::FLOAT_REST)
            }
            _ => marks.iter().all(|&it| it == Mark::CHANNELS),
        };
        if !is_whole {
            return Err(marks
                .iter()
                .copied()
                .find(|it| it.is_doubt())
                .unwrap_or(first));
        }
        let [low, high] = [&self.low, &self.high].map(|bytes| channel.load(&bytes[offset..]));
        Ok(Bits { low, likely, high })
    }

    /// Writes channels of the texel at `offset`. Where they share bytes, all must be given.
    pub fn set_channels(&mut self, offset: usize, channels: &[(Channel, Result<Bits, Mark>)]) {
        let is_ranged = |bits: &Result<Bits, Mark>| bits.is_ok_and(|it| !it.is_exact());
        let has_range = channels.iter().any(|(_, bits)| is_ranged(bits));
        if has_range {
            self.allow_ranges();
        }
        for (channel, bits) in channels {
            let (span, Bits { low, likely, high }) =
                (span(offset, *channel), bits.unwrap_or(Bits::exact(0)));
            channel.store(likely, &mut self.bytes[offset..]);
            let is_float = channel.encoding == ChannelEncoding::Sfloat;
            if !has_range || is_float && !is_ranged(bits) {
                self.set_marks(span, Mark::EXACT);
                continue;
            }
            channel.store(low, &mut self.low[offset..]);
            channel.store(high, &mut self.high[offset..]);
            if is_float {
                self.set_marks(span.clone(), Mark::FLOAT_REST);
                self.marks[span.start] = Mark::float(span.len());
            } else {
                self.set_marks(span, Mark::CHANNELS);
            }
        }
        for (channel, bits) in channels {
            if let Err(mark) = bits {
                self.set_marks(span(offset, *channel), *mark);
            }
        }
    }

    /// A scalar of a shader.
    pub fn read(&self, offset: usize, width: Width) -> Result<Value, Mark> {
        let channel = whole_channel(width, ChannelEncoding::Sfloat);
        match self.channel(offset, channel) {
            Ok(bits) if bits.is_exact() => Ok(Value::Exact(bits.likely)),
            Ok(Bits { low, high, .. }) => {
                let range = Interval::new(width.float(low), width.float(high));
                range.to_value(width).or(Err(Mark::FLOAT_REST))
            }
            // A texel with one inexact channel may have others that are exact.
            Err(mark) => match self.channel(offset, whole_channel(width, ChannelEncoding::Uint)) {
                Ok(bits) if bits.is_exact() => Ok(Value::Exact(bits.likely)),
                _ => Err(mark),
            },
        }
    }

    /// A scalar of a shader. `mark` is asked only about a vague one.
    pub fn write(
        &mut self,
        offset: usize,
        width: Width,
        value: Value,
        mark: impl FnOnce(Cause) -> Mark,
    ) {
        let bits = match value {
            Value::Exact(bits) => Ok(Bits::exact(bits)),
            Value::Range(low, high) if low == high && low == 0.0 => Ok(Bits {
                low: width.float_bits(-0.0),
                ..Bits::exact(0)
            }),
            Value::Range(low, high) => Ok(Bits::of_floats(
                Interval::new(low.into(), high.into()),
                width,
            )),
            Value::Vague(cause) => Err(mark(cause)),
        };
        self.set_channels(
            offset,
            &[(whole_channel(width, ChannelEncoding::Sfloat), bits)],
        );
    }
}

/// A number that fills its bytes, as a channel.
pub fn whole_channel(width: Width, encoding: ChannelEncoding) -> Channel {
    Channel {
        component: crate::pipeline::Component::Red,
        encoding,
        shift: 0,
        bits: 8 * width.bytes() as u32,
    }
}

fn span(offset: usize, channel: Channel) -> Range<usize> {
    offset + channel.shift as usize / 8
        ..offset + (channel.shift + channel.bits).div_ceil(8) as usize
}
