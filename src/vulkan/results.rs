//! What a shader left in its pictures and buffers, and how that compares with another's.

use serde_json::Value;

use super::job::{Job, Memory, Shape};
use super::number::Number;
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

pub struct Results<'j>(Vec<Output<'j>>);

struct Output<'j> {
    memory: &'j Memory,
    bytes: Vec<u8>,
}

impl<'j> Results<'j> {
    /// From the contents of the job's results, one after another. `None` if the length is wrong.
    pub fn from_bytes(job: &'j Job, mut bytes: &[u8]) -> Option<Results<'j>> {
        let output = |memory: &'j Memory| {
            Some(Output {
                memory,
                bytes: bytes.split_off(..memory.bytes.len())?.to_vec(),
            })
        };
        let outputs = job.memories.results().map(output).collect::<Option<_>>()?;
        bytes.is_empty().then_some(Results(outputs))
    }

    pub(super) fn new(job: &'j Job, contents: Vec<Vec<u8>>) -> Results<'j> {
        Results(
            job.memories
                .results()
                .zip(contents)
                .map(|(memory, bytes)| Output { memory, bytes })
                .collect(),
        )
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .map(|output| &output.bytes[..])
            .collect::<Vec<_>>()
            .concat()
    }

    /// A line for each picture and buffer.
    pub fn summary(&self) -> Vec<String> {
        self.0.iter().map(Output::summary).collect()
    }

    /// The name of the first picture that both have, and that disagrees with `expected`.
    pub fn differing_picture(&self, expected: &Results, tolerance: Tolerance) -> Option<&str> {
        self.0
            .iter()
            .filter(|output| matches!(output.memory.shape, Shape::Picture(_)))
            .find_map(|output| {
                let other = expected
                    .find(output)
                    .filter(|other| other.memory.shape == output.memory.shape)?;
                output
                    .difference(other, tolerance)
                    .map(|_| &*output.memory.name)
            })
    }

    /// The picture of this name, or else the first, if there is one.
    pub fn png(&self, name: Option<&str>) -> Option<Vec<u8>> {
        self.0
            .iter()
            .filter(|output| name.is_none_or(|name| name == output.memory.name))
            .find_map(|output| {
                let Shape::Picture(size) = output.memory.shape else {
                    return None;
                };
                let mut file = vec![];
                let mut encoder = png::Encoder::new(&mut file, size.width, size.height);
                encoder.set_color(png::ColorType::Rgba);
                let written = encoder
                    .write_header()
                    .and_then(|mut writer| writer.write_image_data(&output.bytes));
                written.expect("the pixels fit the size, and memory takes any write");
                Some(file)
            })
    }

    /// The values of all but the pictures, by name. What JSON has no number for is a string.
    pub fn buffers_json(&self) -> String {
        let buffers = self
            .0
            .iter()
            .filter(|output| !matches!(output.memory.shape, Shape::Picture(_)));
        let list = |output: &Output| {
            output
                .texts()
                .map(|text| text.parse().unwrap_or(Value::String(text)))
                .collect()
        };
        Value::Object(
            buffers
                .map(|output| (output.memory.name.clone(), list(output)))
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
                None => Some(format!("{}: only the shader has it", output.memory.name)),
            });
        let lost = expected.0.iter().filter(|other| self.find(other).is_none());
        shared
            .chain(lost.map(|other| format!("{}: only the other shader has it", other.memory.name)))
            .collect()
    }

    fn find(&self, like: &Output) -> Option<&Output<'j>> {
        self.0
            .iter()
            .find(|output| output.memory.name == like.memory.name)
    }
}

impl Output<'_> {
    /// The offset and the sort of each number.
    fn scalars(&self) -> Box<dyn Iterator<Item = (usize, Number)> + '_> {
        let packed = |number: Number| {
            (0..self.bytes.len())
                .step_by(number.bytes)
                .map(move |offset| (offset, number))
        };
        match &self.memory.shape {
            Shape::Picture(_) => Box::new(packed(Number::COLOUR)),
            Shape::Packed(number) => Box::new(packed(*number)),
            Shape::Block(scalars) => Box::new(scalars.iter().copied()),
        }
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        self.scalars()
            .map(|(offset, number)| number.text(&self.bytes[offset..]))
    }

    fn summary(&self) -> String {
        let (name, digest) = (&self.memory.name, Digest::of(&self.bytes));
        let checksum = &digest.as_str()[..16];
        if let Shape::Picture(size) = self.memory.shape {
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
        let name = &self.memory.name;
        if self.memory.shape != expected.memory.shape || self.bytes.len() != expected.bytes.len() {
            return Some(format!("{name}: the two shaders lay it out differently"));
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
        let (total, place, [got, wanted]) = if let Shape::Picture(size) = self.memory.shape {
            apart.dedup_by_key(|(offset, _)| *offset / 4);
            let (pixel, width) = (offset / 4, size.width as usize);
            let colours = [self, expected].map(|it| format!("{:?}", &it.bytes[4 * pixel..][..4]));
            (
                format!("{} pixels", self.bytes.len() / 4),
                format!("({}, {})", pixel % width, pixel / width),
                colours,
            )
        } else {
            let values = [self, expected].map(|it| number.text(&it.bytes[offset..]));
            (
                format!("{} values", self.scalars().count()),
                format!("byte {offset}"),
                values,
            )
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vulkan::Size;
    use crate::vulkan::number::Encoding;

    const FLOAT: Number = Number {
        encoding: Encoding::Float,
        bytes: 4,
    };
    const USUAL: Tolerance = Tolerance {
        share: 0.01,
        outliers: 0,
    };

    fn memory(name: &str, shape: Shape) -> Memory {
        Memory {
            name: name.into(),
            bytes: vec![],
            shape,
            is_result: true,
        }
    }

    fn results<'j>(memory: &'j Memory, bytes: &[u8]) -> Results<'j> {
        Results(vec![Output {
            memory,
            bytes: bytes.to_vec(),
        }])
    }

    #[test]
    fn counts_the_pixels_beyond_the_tolerance() {
        let picture = memory(
            "output 0",
            Shape::Picture(Size {
                width: 1,
                height: 2,
            }),
        );
        let [black, near, far] = [[0; 8], [2, 0, 0, 0, 0, 0, 2, 0], [2, 0, 0, 0, 3, 9, 0, 0]]
            .map(|it| results(&picture, &it));
        assert!(near.differences(&black, USUAL).is_empty());
        assert_eq!(
            near.differences(
                &black,
                Tolerance {
                    share: 0.0,
                    ..USUAL
                }
            )
            .len(),
            1
        );
        assert_eq!(
            far.differences(&black, USUAL),
            [
                "output 0: 1 of 2 pixels differ, first at (0, 1): [3, 9, 0, 0] in place of [0, 0, 0, 0]"
            ]
        );
        assert!(
            far.differences(
                &black,
                Tolerance {
                    outliers: 1,
                    ..USUAL
                }
            )
            .is_empty()
        );
    }

    #[test]
    fn floats_agree_in_proportion_and_integers_exactly() {
        let floats = |a: f32, b: f32| agree(FLOAT, &a.to_le_bytes(), &b.to_le_bytes(), 0.01);
        assert!(floats(1000.0, 1005.0) && floats(0.0, -0.005) && floats(f32::NAN, -f32::NAN));
        assert!(!floats(1.0, 1.1) && !floats(f32::INFINITY, f32::MAX) && !floats(f32::NAN, 0.0));
        let long = Number {
            encoding: Encoding::Unsigned,
            bytes: 8,
        };
        assert!(!agree(
            long,
            &u64::MAX.to_le_bytes(),
            &(u64::MAX - 1).to_le_bytes(),
            0.01
        ));
    }

    #[test]
    fn ignores_padding_and_notices_a_missing_buffer() {
        let [first, second] =
            ["first", "second"].map(|name| memory(name, Shape::Block(vec![(4, FLOAT)])));
        let (zeros, padded) = (
            results(&first, &[0; 8]),
            results(&first, &[9, 9, 9, 9, 0, 0, 0, 0]),
        );
        assert!(zeros.differences(&padded, USUAL).is_empty());
        assert_eq!(
            zeros.differences(&results(&second, &[0; 8]), USUAL),
            [
                "first: only the shader has it",
                "second: only the other shader has it"
            ]
        );
    }

    #[test]
    fn writes_png_and_json() {
        let (picture, pixels) = (
            memory(
                "output 0",
                Shape::Picture(Size {
                    width: 2,
                    height: 1,
                }),
            ),
            [1, 2, 3, 4, 5, 6, 7, 8],
        );
        let file = results(&picture, &pixels).png(None).unwrap();
        let mut decoded = [0; 8];
        png::Decoder::new(std::io::Cursor::new(file))
            .read_info()
            .unwrap()
            .next_frame(&mut decoded)
            .unwrap();
        assert_eq!(decoded, pixels);

        let buffer = memory("data", Shape::Packed(FLOAT));
        let values = results(
            &buffer,
            [0.1, f32::NAN].map(f32::to_le_bytes).as_flattened(),
        );
        assert_eq!(
            (values.png(None), &*values.buffers_json()),
            (None, "{\"data\":[0.1,\"NaN\"]}\n")
        );
    }
}
