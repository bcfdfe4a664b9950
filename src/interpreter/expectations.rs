//! A script's expectations, where the numbers have ranges.
//!
//! Each number is taken to be the one in its range that is nearest to the expected one, and the
//! expectation is then checked as for a device. So it fails only if no conforming device can meet
//! it, and `NE` fails exactly where `EQ` holds.

use super::elements::{Element, Grid, Position, Unsettled, channel, scalar, settled};
use super::machine::Machine;
use super::memory::Bits;
use crate::pipeline::{Channel, Check, Comparison, Expectation, ResourceId, Scalar, Unmet};

/// The bits, within their range, that are nearest to `wanted`.
fn nearest(channel: Channel, bits: Bits, wanted: u64) -> u64 {
    match scalar(channel, wanted) {
        _ if bits.is_exact() => bits.likely,
        number if number < scalar(channel, bits.low) => bits.low,
        number if number > scalar(channel, bits.high) => bits.high,
        number if number.to_f64().is_nan() => bits.likely,
        _ => wanted,
    }
}

/// A number that an expectation is about, and that is not known.
pub struct Undecided {
    pub resource: ResourceId,
    pub position: Position,
    pub why: Unsettled,
}

struct Witness<'a> {
    machine: &'a Machine<'a>,
    /// Of each resource. Those that the expectation is not about are empty.
    contents: Vec<Vec<u8>>,
}

impl Witness<'_> {
    fn bits(
        &self,
        resource: ResourceId,
        element: &Element,
        channel: Channel,
    ) -> Result<Bits, Undecided> {
        let bits = settled(&self.machine.memories[resource.0], element.offset, channel);
        bits.map_err(|why| Undecided {
            resource,
            position: element.position,
            why,
        })
    }

    fn choose(
        &mut self,
        resource: ResourceId,
        element: &Element,
        channel: Channel,
        wanted: impl FnOnce(Bits) -> u64,
    ) -> Result<u64, Undecided> {
        let bits = self.bits(resource, element, channel)?;
        let chosen = nearest(channel, bits, wanted(bits));
        channel.store(chosen, &mut self.contents[resource.0][element.offset..]);
        Ok(chosen)
    }
}

pub fn check(machine: &Machine, expectation: &Expectation) -> Result<Result<(), Unmet>, Undecided> {
    let (workload, id) = (machine.workload, expectation.resource);
    let mut witness = Witness {
        machine,
        contents: vec![vec![]; workload.resources.len()],
    };
    for involved in [id].into_iter().chain(expectation.check.other()) {
        witness.contents[involved.0] = machine.memories[involved.0].bytes.clone();
    }
    let (grid, length) = (Grid::of(&workload[id]), workload[id].bytes.len());
    match (&expectation.check, expectation.check.other()) {
        (Check::Values { comparison, values }, _) => {
            for value in values
                .iter()
                .filter(|it| it.offset.saturating_add(it.number.bytes) <= length)
            {
                let (offset, channel) = (value.offset, channel(value.number));
                let element = Element {
                    position: Position::Byte(offset),
                    offset,
                    channels: Default::default(),
                };
                witness.choose(id, &element, channel, |bits| {
                    match (comparison, value.converted()) {
                        (Comparison::Less | Comparison::LessOrEqual, _) => bits.low,
                        (Comparison::Greater | Comparison::GreaterOrEqual, _) => bits.high,
                        (_, Scalar::Float(float)) => channel.encode(float),
                        (_, Scalar::Integer(integer)) => integer as u64,
                    }
                })?;
            }
        }
        (
            &Check::Pixels {
                origin,
                size,
                colour,
                ..
            },
            _,
        ) => {
            let is_inside = |element: &Element| match element.position {
                Position::Pixel(pixel) => (0..2).all(|axis| {
                    pixel[axis]
                        .checked_sub(origin[axis])
                        .is_some_and(|it| it < size[axis])
                }),
                Position::Byte(_) => false,
            };
            for element in grid.elements(length).filter(is_inside) {
                for &channel in &element.channels {
                    if let Some(wanted) = colour[channel.component.lane()] {
                        witness.choose(id, &element, channel, |_| channel.encode(wanted))?;
                    }
                }
            }
        }
        (_, Some(other)) if workload[other].bytes.len() == length => {
            for element in grid.elements(length) {
                for &channel in &element.channels {
                    let theirs = witness.bits(other, &element, channel)?;
                    let chosen = witness.choose(id, &element, channel, |_| theirs.likely)?;
                    witness.choose(other, &element, channel, |_| chosen)?;
                }
            }
        }
        _ => {}
    }
    Ok(expectation.check(workload, &witness.contents))
}
