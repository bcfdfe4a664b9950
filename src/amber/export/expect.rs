//! `EXPECT` lines for a resource: few enough to read, and spread over all of it.

use std::collections::BTreeMap;

use super::data::{Spelling, float_text, text_of};
use crate::pipeline::{Encoding, ImageKind, Layout, Number, Resource, ResourceId, Scalar};

/// For each resource.
const MOST_LINES: usize = 25;
const VALUES_IN_LINE: usize = 8;
/// A picture of many colours is sampled at this many places each way.
const SAMPLES: usize = 5;

/// The values that one number of a result may have. A colour counts as the integer that is stored.
#[derive(Clone, Copy, Debug)]
pub struct Allowed {
    pub resource: ResourceId,
    /// In bytes.
    pub offset: usize,
    pub low: Scalar,
    pub high: Scalar,
}

pub struct Subject<'a> {
    pub name: &'a str,
    pub resource: &'a Resource,
    pub spelling: &'a Spelling,
    /// How many numbers at the start of each element are defined.
    pub defined: usize,
}

impl Subject<'_> {
    /// The width of a picture of four 8-bit channels.
    fn picture_width(&self) -> Option<usize> {
        let image = self
            .resource
            .image
            .as_ref()
            .filter(|it| it.kind == ImageKind::D2)?;
        (self.spelling.element == [Number::COLOUR; 4]).then_some(image.extent[0] as usize)
    }

    /// What each offset holds in truth, which bare words do not say.
    fn numbers(&self) -> BTreeMap<usize, Number> {
        (self.resource.layout.scalars(self.resource.bytes.len())).collect()
    }

    /// Lines that hold if it ends with `bytes`, give or take a `share` as in `Tolerance`.
    pub fn expect_bytes(&self, bytes: &[u8], share: f64) -> Vec<String> {
        match self.picture_width().filter(|_| self.defined >= 3) {
            Some(width) => self.expect_picture(bytes, width, share),
            None if self.defined == 0 => vec![],
            None => self.expect_values(bytes, share),
        }
    }

    fn expect_picture(&self, bytes: &[u8], width: usize, share: f64) -> Vec<String> {
        let pixels: Vec<&[u8]> = bytes.chunks(4).map(|it| &it[..self.defined]).collect();
        let height = pixels.len() / width;
        let samples = || {
            let steps = |side: usize| {
                let count = SAMPLES.min(side);
                (0..count).map(move |step| (2 * step + 1) * side / (2 * count))
            };
            let rows = steps(height).flat_map(|y| steps(width).map(move |x| [x, y, 1, 1]));
            rows.collect()
        };
        let keyword = if self.defined == 4 {
            "EQ_RGBA"
        } else {
            "EQ_RGB"
        };
        // Amber's own tolerance is half a step.
        let tolerance = if share > 0.002 {
            tolerance_text(share)
        } else {
            String::new()
        };
        let line = |[x, y, columns, rows]: [usize; 4]| {
            let colour = self.spelling.texts(pixels[y * width + x]).join(" ");
            let name = self.name;
            format!("EXPECT {name} IDX {x} {y} SIZE {columns} {rows} {keyword} {colour}{tolerance}")
        };
        let areas = rectangles(&pixels, width).unwrap_or_else(samples);
        areas.into_iter().map(line).collect()
    }

    /// A line is a run of elements that changed, and that can share a tolerance.
    fn expect_values(&self, bytes: &[u8], share: f64) -> Vec<String> {
        let (stride, numbers) = (self.spelling.stride(), self.numbers());
        let element = |start: usize| &bytes[start..start + stride];
        let tolerance = |start: usize| {
            let spelled = self.spelling.element[0];
            let values = self
                .spelling
                .split(element(start))
                .map(|(it, place)| it.read(place).abs());
            match *numbers.get(&start).unwrap_or(&spelled) {
                number if number.is_integer() => 0.0,
                // For a float's bits, in units of the last place.
                Number::FLOAT if spelled == Number::UINT => (share * f64::from(1 << 23)).round(),
                _ if spelled.is_integer() => 0.0,
                _ if spelled.encoding != Encoding::Float => {
                    (share * 256f64.powi(spelled.bytes as i32)).floor()
                }
                _ => {
                    let largest = values.filter(|it| it.is_finite()).fold(1.0, f64::max);
                    share * 10f64.powf(largest.log10().ceil())
                }
            }
        };
        let all = (0..bytes.len() / stride).map(|index| index * stride);
        let has_changed =
            |&start: &usize| element(start) != &self.resource.bytes[start..start + stride];
        let mut starts: Vec<usize> = all.clone().filter(has_changed).collect();
        if starts.is_empty() {
            starts.extend(all.take(VALUES_IN_LINE));
        }
        let count = self.spelling.element.len();
        let in_line = if self.defined < count {
            1
        } else {
            VALUES_IN_LINE / count
        };
        let runs = starts.chunk_by(|&a, &b| a + stride == b && tolerance(a) == tolerance(b));
        let runs: Vec<&[usize]> = runs.flat_map(|run| run.chunks(in_line)).collect();
        let line = |run: &&[usize]| {
            let mut texts = self.spelling.texts(&bytes[run[0]..][..run.len() * stride]);
            texts.truncate(texts.len() - (count - self.defined));
            let tolerance = tolerance_text(tolerance(run[0]));
            format!(
                "EXPECT {} IDX {}{tolerance} EQ {}",
                self.name,
                run[0],
                texts.join(" ")
            )
        };
        spread(&runs).map(line).collect()
    }

    /// Lines that hold if each of these numbers is in its range.
    pub fn expect_ranges(&self, allowed: &[Allowed]) -> Vec<String> {
        let mut spelled = Layout {
            stride: 0,
            scalars: vec![],
        };
        for &number in &self.spelling.element {
            spelled.scalars.push((spelled.stride, number));
            spelled.stride += number.bytes;
        }
        range_lines(self.name, self.resource, &spelled, allowed)
    }
}

/// Lines that hold if each of these numbers is in its range. The script declares the resource by
/// this `name`, and with the `spelled` layout.
pub fn range_lines(
    name: &str,
    resource: &Resource,
    spelled: &Layout,
    allowed: &[Allowed],
) -> Vec<String> {
    let numbers = BTreeMap::from_iter(resource.layout.scalars(resource.bytes.len()));
    let mut elements = BTreeMap::<usize, Vec<Option<[String; 2]>>>::new();
    for it in allowed {
        let within = it.offset % spelled.stride;
        let Some(lane) = spelled.scalars.iter().position(|it| it.0 == within) else {
            continue;
        };
        let declared = spelled.scalars[lane].1;
        let number = numbers.get(&it.offset).copied().unwrap_or(declared);
        if let Some(ends) = range_texts(it, number, declared) {
            let lanes = elements.entry(it.offset - within).or_default();
            lanes.resize(lanes.len().max(lane + 1), None);
            lanes[lane] = Some(ends);
        }
    }
    let mut lines = vec![];
    for (start, lanes) in spread(&Vec::from_iter(elements)) {
        if let Some(image) = &resource.image {
            let (index, width) = (start / spelled.stride, image.extent[0] as usize);
            let (x, y) = (index % width, index / width);
            lines.push(format!("# The pixel at ({x}, {y})"));
        }
        let typed = || lanes.iter().zip(spelled.scalars.iter().map(|it| it.1));
        let [lows, highs] = [0, 1].map(|end| {
            let texts = typed().map(|(ends, it)| ends.clone().unwrap_or(extremes(it))[end].clone());
            Vec::from_iter(texts).join(" ")
        });
        let line = |how, values: &str| format!("EXPECT {name} IDX {start} {how} {values}");
        if lows == highs {
            lines.push(line("EQ", &lows));
            continue;
        }
        lines.extend([line("GE", &lows), line("LE", &highs)]);
        // In Amber, a NaN passes both of those.
        if typed().all(|(ends, number)| ends.is_some() && number.encoding == Encoding::Float) {
            lines.push(line("NE", &vec!["NaN"; lanes.len()].join(" ")));
        }
    }
    lines
}

/// The ends of a range of a `number` that the script declares as `spelled`, lowest first. Bits are
/// in order only among numbers of one sign.
fn range_texts(allowed: &Allowed, number: Number, spelled: Number) -> Option<[String; 2]> {
    let mut ends = [allowed.low, allowed.high].map(|end| match end {
        Scalar::Integer(integer) => integer.to_le_bytes(),
        Scalar::Float(float) => {
            let mut place = [0; 16];
            number.write(float, &mut place);
            place
        }
    });
    if number != spelled {
        let [low, high] = ends.map(|end| end[number.bytes - 1] >> 7);
        if number.bytes != spelled.bytes || low != high {
            return None;
        }
        ends.sort_by_key(|end| spelled.integer(end));
    }
    Some(ends.map(|end| text_of(spelled, &end)))
}

/// The lowest and the highest value of a type.
fn extremes(number: Number) -> [String; 2] {
    let bits = 8 * number.bytes;
    match number.encoding {
        Encoding::Float => [f64::NEG_INFINITY, f64::INFINITY].map(float_text),
        Encoding::Unsigned | Encoding::Unorm => [0, (1u128 << bits) - 1].map(|it| it.to_string()),
        _ => [-(1i128 << (bits - 1)), (1 << (bits - 1)) - 1].map(|it| it.to_string()),
    }
}

fn tolerance_text(tolerance: f64) -> String {
    match tolerance {
        0.0 => String::new(),
        _ => format!(
            " TOLERANCE {}",
            text_of(Number::FLOAT, &(tolerance as f32).to_le_bytes())
        ),
    }
}

/// As many items as make [`MOST_LINES`], evenly from the first on.
fn spread<T>(items: &[T]) -> impl Iterator<Item = &T> {
    let count = items.len().min(MOST_LINES);
    (0..count).map(move |index| &items[index * items.len() / count])
}

/// The whole picture as rectangles of one colour (x, y, width, height), if a few will do.
fn rectangles(pixels: &[&[u8]], width: usize) -> Option<Vec<[usize; 4]>> {
    let mut found: Vec<[usize; 4]> = vec![];
    for (y, row) in pixels.chunks(width).enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|a, b| a == b) {
            let continues = |&&mut [left, top, columns, rows]: &&mut [usize; 4]| {
                (left, columns, top + rows) == (x, run.len(), y)
                    && pixels[top * width + left] == run[0]
            };
            match found.iter_mut().find(continues) {
                Some([.., rows]) => *rows += 1,
                None => found.push([x, y, run.len(), 1]),
            }
            x += run.len();
            if found.len() > MOST_LINES {
                return None;
            }
        }
    }
    Some(found)
}
