//! What a workload left in its pictures and buffers, and how that compares with another's.

#[cfg(test)]
mod tests;

use serde_json::Value;

use super::{Image, ImageKind, Number, Resource, Workload};
use crate::support::Digest;

/// How many of a buffer's values its summary shows.
const SHOWN: usize = 8;

/// How far results may be apart and still agree.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// For colours, a share of their range. For floats, a share of the larger one, or of 1 if that is
    /// more. Integers must be equal.
    pub share: f64,
    /// How many pixels or values of each picture or buffer may be further apart.
    pub outliers: usize,
}

impl Default for Tolerance {
    /// Two of a colour's 255 steps, and no outliers.
    fn default() -> Tolerance {
        Tolerance {
            share: 0.01,
            outliers: 0,
        }
    }
}

/// The final contents of the resources that a workload marks as results.
pub struct Results<'w>(Vec<Output<'w>>);

struct Output<'w> {
    resource: &'w Resource,
    bytes: Vec<u8>,
}

impl<'w> Results<'w> {
    /// From the final contents of all the workload's resources. Those that are no results may be empty.
    pub fn new(workload: &'w Workload, contents: Vec<Vec<u8>>) -> Results<'w> {
        let all = workload.resources.iter().zip(contents);
        let results = all.filter(|(resource, _)| resource.is_result);
        Results(
            results
                .map(|(resource, bytes)| {
                    debug_assert_eq!(resource.bytes.len(), bytes.len());
                    Output { resource, bytes }
                })
                .collect(),
        )
    }

    /// The reverse of [`Results::to_bytes`]. `None` if the length is wrong.
    pub fn from_bytes(workload: &'w Workload, mut bytes: &[u8]) -> Option<Results<'w>> {
        let output = |(_, resource): (_, &'w Resource)| {
            let bytes = bytes.split_off(..resource.bytes.len())?.to_vec();
            Some(Output { resource, bytes })
        };
        let outputs = workload.results().map(output).collect::<Option<_>>()?;
        bytes.is_empty().then_some(Results(outputs))
    }

    /// Each result with its contents, in the order of [`Workload::results`].
    pub fn iter(&self) -> impl Iterator<Item = (&'w Resource, &[u8])> {
        self.0.iter().map(|it| (it.resource, &it.bytes[..]))
    }

    /// The contents of the results, one after another.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.iter()
            .map(|(_, bytes)| bytes)
            .collect::<Vec<_>>()
            .concat()
    }

    /// A line for each picture and buffer.
    pub fn summary(&self) -> Vec<String> {
        self.0.iter().map(Output::summary).collect()
    }

    /// The name of the first image that both have, and that disagrees with `expected`.
    pub fn differing_picture(&self, expected: &Results, tolerance: Tolerance) -> Option<&str> {
        let mut images = self.0.iter().filter(|it| it.viewable().is_some());
        let differing = images.find(|output| {
            expected.find(output).is_some_and(|other| {
                other.is_like(output) && output.difference(other, tolerance).is_some()
            })
        });
        differing.map(|output| &*output.resource.name)
    }

    /// The image of this name, or else the first picture, or else the first image of floats, if there is one.
    pub fn png(&self, name: Option<&str>) -> Option<Vec<u8>> {
        let images = self.0.iter().filter_map(|it| Some((it, it.viewable()?)));
        let (output, image) = images
            .filter(|(output, _)| name.is_none_or(|name| name == output.resource.name))
            .min_by_key(|(output, _)| output.picture().is_none())?;
        let texels = output.bytes.chunks(image.format.texel_bytes());
        let pixels: Vec<u8> = texels.flat_map(|texel| rgba(image, texel)).collect();
        let mut file = vec![];
        let mut encoder = png::Encoder::new(&mut file, image.extent[0], image.extent[1]);
        encoder.set_color(png::ColorType::Rgba);
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels));
        written.expect("the pixels fit the size, and memory takes any write");
        Some(file)
    }

    /// The values of all but the pictures, by name. What JSON has no number for is a string.
    pub fn buffers_json(&self) -> String {
        let buffers = self.0.iter().filter(|output| output.picture().is_none());
        let list = |output: &Output| {
            output
                .texts()
                .map(|text| text.parse().unwrap_or(Value::String(text)))
                .collect()
        };
        Value::Object(
            buffers
                .map(|output| (output.resource.name.clone(), list(output)))
                .collect(),
        )
        .to_string()
            + "\n"
    }

    /// A line for each picture or buffer that disagrees with `expected`.
    pub fn differences(&self, expected: &Results, tolerance: Tolerance) -> Vec<String> {
        let shared = self
            .0
            .iter()
            .filter_map(|output| match expected.find(output) {
                Some(other) => output.difference(other, tolerance),
                None => Some(format!("{}: only the shader has it", output.resource.name)),
            });
        let lost = expected.0.iter().filter(|other| self.find(other).is_none());
        shared
            .chain(
                lost.map(|other| format!("{}: only the other shader has it", other.resource.name)),
            )
            .collect()
    }

    fn find(&self, like: &Output) -> Option<&Output<'w>> {
        self.0
            .iter()
            .find(|output| output.resource.name == like.resource.name)
    }
}

/// A texel in 8 bits for each channel. A depth is grey.
fn rgba(image: &Image, texel: &[u8]) -> [u8; 4] {
    let format = image.format;
    if format.number() == Some(Number::COLOUR) {
        // The bytes are kept as they are, since a PNG is in sRGB too.
        let mut pixel = [0, 0, 0, u8::MAX];
        for (channel, &byte) in format.channels().iter().zip(texel) {
            pixel[channel.component.lane()] = byte;
        }
        return pixel;
    }
    let colour = match format.unpack(texel) {
        [depth, ..] if format.has_depth() => [depth, depth, depth, 1.0],
        colour => colour,
    };
    colour.map(|channel| (channel * 255.0).round() as u8)
}

impl Output<'_> {
    /// The image, if the bytes are just the rows of a flat one.
    fn flat(&self) -> Option<&Image> {
        self.resource.image.as_ref().filter(|image| {
            image.kind == ImageKind::D2
                && !image.format.has_stencil()
                && image.level_range(0) == (0..self.bytes.len())
        })
    }

    /// The image, if a PNG can show it.
    fn viewable(&self) -> Option<&Image> {
        self.flat().filter(|image| !image.format.is_integer())
    }

    /// The image, if it has four 8-bit colour channels. Such an image is counted in pixels, and not in values.
    fn picture(&self) -> Option<&Image> {
        self.flat().filter(|image| {
            image.format.number() == Some(Number::COLOUR) && image.format.texel_bytes() == 4
        })
    }

    fn is_like(&self, other: &Output) -> bool {
        let (ours, theirs) = (self.resource, other.resource);
        (&ours.layout, &ours.image, self.bytes.len())
            == (&theirs.layout, &theirs.image, other.bytes.len())
    }

    /// The offset and the type of each number.
    fn scalars(&self) -> impl Iterator<Item = (usize, Number)> {
        let length = self.bytes.len();
        // A script may give a picture's bytes any type.
        let colours = self
            .picture()
            .map(|_| (0..length).map(|at| (at, Number::COLOUR)));
        let others = colours
            .is_none()
            .then(|| self.resource.layout.scalars(length));
        colours
            .into_iter()
            .flatten()
            .chain(others.into_iter().flatten())
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        self.scalars()
            .map(|(offset, number)| number.text(&self.bytes[offset..]))
    }

    fn summary(&self) -> String {
        let (name, digest) = (&self.resource.name, Digest::of(&self.bytes));
        let checksum = &digest.as_str()[..16];
        if let Some(size) = self.picture().map(Image::size) {
            return format!("{name}: {size} pixels, checksum {checksum}");
        }
        let (count, first) = (
            self.scalars().count(),
            self.texts().take(SHOWN).collect::<Vec<_>>().join(" "),
        );
        format!(
            "{name}: {count} values, checksum {checksum}: {first}{}",
            if count > SHOWN { " ..." } else { "" }
        )
    }

    fn difference(&self, expected: &Output, tolerance: Tolerance) -> Option<String> {
        let name = &self.resource.name;
        if !self.is_like(expected) {
            return Some(format!("{name}: the two shaders lay it out differently"));
        }
        if self.bytes == expected.bytes {
            return None;
        }
        let is_apart = |&(offset, number): &(usize, Number)| {
            !agree(
                number,
                &self.bytes[offset..],
                &expected.bytes[offset..],
                tolerance.share,
            )
        };
        let mut apart: Vec<(usize, Number)> = self.scalars().filter(is_apart).collect();
        let &(offset, number) = apart.first()?;
        let pixel = |image: &Image| {
            let (index, width) = (
                offset / image.format.texel_bytes(),
                image.extent[0] as usize,
            );
            format!("({}, {})", index % width, index / width)
        };
        let (total, place, [got, wanted]) = if let Some(image) = self.picture() {
            apart.dedup_by_key(|(offset, _)| *offset / 4);
            let colour = |it: &Output| format!("{:?}", rgba(image, &it.bytes[offset / 4 * 4..]));
            let total = format!("{} pixels", self.bytes.len() / 4);
            (total, pixel(image), [self, expected].map(colour))
        } else {
            let values = [self, expected].map(|it| number.text(&it.bytes[offset..]));
            let place = match self.viewable() {
                Some(image) => format!("byte {offset}, in pixel {}", pixel(image)),
                None => format!("byte {offset}"),
            };
            (format!("{} values", self.scalars().count()), place, values)
        };
        let count = apart.len();
        (count > tolerance.outliers).then(|| {
            format!(
                "{name}: {count} of {total} differ, first at {place}: {got} in place of {wanted}"
            )
        })
    }
}

fn agree(number: Number, first: &[u8], second: &[u8], share: f64) -> bool {
    let is_near = |first: f64, second: f64| {
        let distance = (first - second).abs();
        first.is_nan() && second.is_nan()
            || distance.is_finite() && distance <= share * first.abs().max(second.abs()).max(1.0)
    };
    first[..number.bytes] == second[..number.bytes]
        || !number.is_integer() && is_near(number.read(first), number.read(second))
}
