//! `EXPECT`.

use super::Importer;
use super::buffer::Buffer;
use crate::amber::error::Result;
use crate::amber::names::COMPARISONS;
use crate::amber::words::{Literal, Words};
use crate::pipeline::{
    Check, Comparison, Encoding, Expectation, ExpectedValue, Margin, ResourceId, Scalar,
};

impl Importer<'_> {
    pub(super) fn read_expectation(&mut self, words: &mut Words) -> Result<Expectation> {
        let resource = self.read_buffer_name(words)?;
        let check = if words.take("IDX") {
            let (x, buffer) = (words.u32()?, &mut self.buffers[resource.0]);
            if words.peek_literal().is_some() {
                buffer.format(words.start)?;
                buffer.is_image = true;
                read_pixels([x, words.u32()?], words)?
            } else {
                read_values(buffer, x as usize, words)?
            }
        } else if words.take("EQ_BUFFER") {
            Check::SameBytes(self.read_counterpart(resource, words)?)
        } else if words.take("RMSE_BUFFER") {
            Check::RootMeanSquare {
                other: self.read_counterpart(resource, words)?,
                at_most: read_limit(words)?,
            }
        } else if words.take("EQ_HISTOGRAM_EMD_BUFFER") {
            Check::HistogramDistance {
                other: self.read_counterpart(resource, words)?,
                at_most: read_limit(words)?,
            }
        } else {
            return Err(words.unknown());
        };
        Ok(Expectation {
            line: words.start.line as usize,
            resource,
            check,
        })
    }

    /// Reads the name of the buffer that `resource` is compared with.
    fn read_counterpart(&self, resource: ResourceId, words: &mut Words) -> Result<ResourceId> {
        let (position, other) = (words.position(), self.read_buffer_name(words)?);
        let [a, b] = [resource, other].map(|id| &self.buffers[id.0]);
        if a.layout != b.layout || a.count != b.count || a.extent[..2] != b.extent[..2] {
            let message = format!("`{}` differs from `{}` in type or size", b.name, a.name);
            return Err(position.invalid(message));
        }
        Ok(other)
    }
}

fn read_limit(words: &mut Words) -> Result<f64> {
    words.keyword("TOLERANCE")?;
    Ok(words.float()?.into())
}

/// None if `TOLERANCE` does not come next, and otherwise one to four.
fn read_tolerances(words: &mut Words) -> Result<Vec<Margin>> {
    let mut margins = vec![];
    if words.take("TOLERANCE") {
        while margins.is_empty() || margins.len() < 4 && words.peek_literal().is_some() {
            let value = words.literal()?.to_f64();
            margins.push(match words.take("%") {
                true => Margin::Percent(value),
                false => Margin::Absolute(value),
            });
        }
    }
    Ok(margins)
}

fn read_pixels(origin: [u32; 2], words: &mut Words) -> Result<Check> {
    words.keyword("SIZE")?;
    let size = [words.positive()?, words.positive()?];
    let channels = words.choice(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
    let mut colour = [None; 4];
    for channel in &mut colour[..channels] {
        *channel = Some((f32::from(words.byte()?) / 255.0).into());
    }
    // Unless there is one for each channel, Amber uses only the first.
    let margins = match read_tolerances(words)?[..] {
        [] => [Margin::PIXEL; 4],
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [first, ..] => [first; 4],
    };
    Ok(Check::Pixels {
        origin,
        size,
        colour,
        margins,
    })
}

fn read_values(buffer: &Buffer, start: usize, words: &mut Words) -> Result<Check> {
    let stride = buffer.layout.stride;
    if !start.is_multiple_of(stride) {
        let message = format!("IDX counts bytes, so it must be a multiple of {stride} here");
        return Err(words.start.invalid(message));
    }
    let comparison = match read_tolerances(words)?.first() {
        Some(&margin) => words.keyword("EQ").map(|()| Comparison::Within(margin))?,
        None => words.choice(COMPARISONS)?,
    };
    let mut values = vec![];
    for (offset, number) in buffer.layout.scalars(usize::MAX) {
        if words.peek().is_none() && !values.is_empty() {
            break;
        }
        let value = match number.encoding {
            Encoding::Float => Scalar::Float(words.literal()?.to_f64()),
            _ => words.read("a whole number", |word| {
                Some(Scalar::Integer(Literal::parse(word)?.to_bits()?.into()))
            })?,
        };
        values.push(ExpectedValue {
            offset: start + offset,
            number,
            value,
        });
    }
    Ok(Check::Values { comparison, values })
}
