//! Checks on the bytes of a resource, with the meaning that Amber gives its `EXPECT` forms.

use std::fmt;

use super::{Encoding, Image, Layout, Number, ResourceId, Size, Workload};

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The line of the script, counted from 1.
    pub line: usize,
    pub resource: ResourceId,
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// `IDX x EQ 1 2 3` and the like.
    Values {
        comparison: Comparison,
        values: Vec<ExpectedValue>,
    },
    /// `EQ_RGB` and `EQ_RGBA`: each pixel of a rectangle in the first slice of an image has this colour.
    Pixels {
        origin: [u32; 2],
        size: [u32; 2],
        /// Red, green, blue and alpha as `Format::unpack` gives them, so 1 for a script's 255. A channel is
        /// not checked if it is `None` here, or the format lacks it.
        colour: [Option<f64>; 4],
        /// In the same unit as the colour. A percentage is of the pixel's own value.
        margins: [Margin; 4],
    },
    /// `EQ_BUFFER`: every byte is the same as in this resource, padding included.
    SameBytes(ResourceId),
    /// `RMSE_BUFFER`: the root of the mean squared difference of the numbers. A colour counts as its integer.
    RootMeanSquare { other: ResourceId, at_most: f64 },
    /// `EQ_HISTOGRAM_EMD_BUFFER`: the earth mover's distance between the histograms of four 8-bit channels.
    HistogramDistance { other: ResourceId, at_most: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExpectedValue {
    /// In bytes.
    pub offset: usize,
    /// Any that is not a float is compared as the integer that is stored.
    pub number: Number,
    /// It is first converted to `number`'s type: an integer wraps, and a float is rounded to at least 32 bits.
    pub value: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Scalar {
    Integer(i128),
    Float(f64),
}

/// How the value in the resource stands to the expected one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    /// Integers exactly, and floats within [`Margin::VALUE`].
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `TOLERANCE t EQ`. Amber applies the first of its tolerances to every value.
    Within(Margin),
}

/// How far a value may be from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    Absolute(f64),
    Percent(f64),
}

/// An expectation that does not hold.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {resource}: {reason}")]
pub struct Unmet {
    pub line: usize,
    pub resource: String,
    /// What was expected, and what is there.
    pub reason: String,
}

impl Margin {
    /// Amber's, where a script gives none for a pixel.
    pub const PIXEL: Margin = Margin::Absolute(0.002);
    /// Amber's, where a script gives none for a float.
    pub const VALUE: Margin = Margin::Percent(1e-6);

    /// Whether `value` is near enough to `base`, of which a percentage is taken. NaN is near only to NaN.
    pub fn admits(self, value: f64, base: f64) -> bool {
        if value.is_nan() || base.is_nan() {
            return value.is_nan() && base.is_nan();
        }
        let most = match self {
            Margin::Absolute(most) => most,
            Margin::Percent(percent) => percent / 100.0 * base.abs(),
        };
        // Infinities can make either side NaN, and Amber lets that pass.
        let is_too_far = (value - base).abs() > most;
        !is_too_far
    }
}

impl Scalar {
    /// The number at the start of `place`, as an expectation sees it.
    pub fn read(number: Number, place: &[u8]) -> Scalar {
        match number.encoding {
            Encoding::Float => Scalar::Float(number.read(place)),
            _ => Scalar::Integer(number.integer(place)),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Scalar::Integer(integer) => integer as f64,
            Scalar::Float(float) => float,
        }
    }
}

impl ExpectedValue {
    /// The value in its number's type.
    pub fn converted(&self) -> Scalar {
        match (self.number.encoding, self.value) {
            (Encoding::Float, value) if self.number.bytes == 8 => Scalar::Float(value.to_f64()),
            (Encoding::Float, value) => Scalar::Float((value.to_f64() as f32).into()),
            (_, Scalar::Integer(integer)) => Scalar::read(self.number, &integer.to_le_bytes()),
            (_, Scalar::Float(float)) => Scalar::read(self.number, &(float as i128).to_le_bytes()),
        }
    }
}

impl Comparison {
    /// For two scalars of one variant. As in Amber, a NaN passes `Less` and the three like it.
    pub fn holds(self, actual: Scalar, expected: Scalar) -> bool {
        let is_within = |margin: Margin| margin.admits(actual.to_f64(), expected.to_f64());
        let is_equal = || match actual {
            Scalar::Integer(_) => actual == expected,
            Scalar::Float(_) => is_within(Margin::VALUE),
        };
        let order = actual.partial_cmp(&expected);
        match self {
            Comparison::Equal => is_equal(),
            Comparison::NotEqual => !is_equal(),
            Comparison::Less => order.is_none_or(|it| it.is_lt()),
            Comparison::LessOrEqual => order.is_none_or(|it| it.is_le()),
            Comparison::Greater => order.is_none_or(|it| it.is_gt()),
            Comparison::GreaterOrEqual => order.is_none_or(|it| it.is_ge()),
            Comparison::Within(margin) => is_within(margin),
        }
    }

    fn describe(self, expected: &str) -> String {
        match self {
            Comparison::Equal => expected.into(),
            Comparison::NotEqual => format!("anything but {expected}"),
            Comparison::Less => format!("less than {expected}"),
            Comparison::LessOrEqual => format!("at most {expected}"),
            Comparison::Greater => format!("more than {expected}"),
            Comparison::GreaterOrEqual => format!("at least {expected}"),
            Comparison::Within(margin) => format!("{expected} within {margin}"),
        }
    }
}

impl fmt::Display for Margin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Margin::Absolute(most) => write!(f, "{}", most as f32),
            Margin::Percent(percent) => write!(f, "{}%", percent as f32),
        }
    }
}

impl Check {
    /// The second resource, if it compares two.
    pub fn other(&self) -> Option<ResourceId> {
        match *self {
            Check::SameBytes(other)
            | Check::RootMeanSquare { other, .. }
            | Check::HistogramDistance { other, .. } => Some(other),
            Check::Values { .. } | Check::Pixels { .. } => None,
        }
    }
}

impl Expectation {
    /// `contents` holds the present bytes of each of the workload's resources. Only those of `self.resource`
    /// and [`Check::other`] are read.
    pub fn check(&self, workload: &Workload, contents: &[Vec<u8>]) -> Result<(), Unmet> {
        self.verify(workload, contents).map_err(|reason| Unmet {
            line: self.line,
            resource: workload[self.resource].name.clone(),
            reason,
        })
    }

    fn verify(&self, workload: &Workload, contents: &[Vec<u8>]) -> Result<(), String> {
        let (resource, bytes) = (&workload[self.resource], &contents[self.resource.0][..]);
        let comparable = |id: ResourceId| {
            let other = &workload[id];
            let images = resource.image.as_ref().zip(other.image.as_ref());
            let differs = other.layout != resource.layout
                || other.bytes.len() != resource.bytes.len()
                || images.is_some_and(|(a, b)| a.format != b.format || a.size() != b.size());
            if differs {
                return Err(format!(
                    "expected the format and the size of {}, got others",
                    other.name
                ));
            }
            Ok((&other.name, &contents[id.0][..]))
        };
        let limit = |measure: &str, name: &str, at_most: f64, got: f64| {
            if got > at_most {
                let at_most = at_most as f32;
                return Err(format!(
                    "expected {measure} from {name} of at most {at_most}, got {got}"
                ));
            }
            Ok(())
        };
        match self.check {
            Check::Values {
                comparison,
                ref values,
            } => check_values(bytes, comparison, values),
            Check::Pixels {
                origin,
                size,
                colour,
                margins,
            } => {
                let image = resource.image.as_ref();
                let image = image.ok_or("expected pixels, got a buffer that is no image")?;
                let rectangle = Rectangle { origin, size };
                rectangle.check_inside(image.size())?;
                check_pixels(image, bytes, rectangle, colour, margins)
            }
            Check::SameBytes(other) => {
                let (name, other) = comparable(other)?;
                check_bytes(bytes, other, name)
            }
            Check::RootMeanSquare { other, at_most } => {
                let (name, other) = comparable(other)?;
                let error = root_mean_square(&resource.layout, bytes, other);
                limit("a root mean square error", name, at_most, error)
            }
            Check::HistogramDistance { other, at_most } => {
                let (name, other) = comparable(other)?;
                let is_bytes = resource.layout.scalars.iter().all(|(_, it)| it.bytes == 1);
                if !is_bytes || bytes.len() % 4 != 0 {
                    return Err("expected four 8-bit channels, got another format".into());
                }
                let distance = histogram_distance(bytes, other);
                limit("a histogram distance", name, at_most, distance)
            }
        }
    }
}

fn check_values(bytes: &[u8], how: Comparison, values: &[ExpectedValue]) -> Result<(), String> {
    for (index, expected) in values.iter().enumerate() {
        let ExpectedValue { offset, number, .. } = *expected;
        let place = bytes.get(offset..).filter(|it| it.len() >= number.bytes);
        let Some(place) = place else {
            let length = bytes.len();
            return Err(format!(
                "expected a value at byte {offset}, got a buffer of only {length} bytes"
            ));
        };
        let (actual, expected) = (Scalar::read(number, place), expected.converted());
        if !how.holds(actual, expected) {
            let [actual, expected] = [actual, expected].map(|scalar| match scalar {
                Scalar::Integer(integer) => integer.to_string(),
                Scalar::Float(float) if number.bytes == 8 => format!("{float:?}"),
                Scalar::Float(float) => format!("{:?}", float as f32),
            });
            return Err(format!(
                "expected {}, got {actual}, at byte {offset} (value {} of {})",
                how.describe(&expected),
                index + 1,
                values.len()
            ));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Rectangle {
    origin: [u32; 2],
    size: [u32; 2],
}

impl Rectangle {
    fn check_inside(self, image: Size) -> Result<(), String> {
        let [right, bottom] =
            [0, 1].map(|it| u64::from(self.origin[it]) + u64::from(self.size[it]));
        if right > image.width.into() || bottom > image.height.into() {
            return Err(format!(
                "expected at least {right}x{bottom} pixels, got an image of {image}"
            ));
        }
        Ok(())
    }

    fn points(self) -> impl Iterator<Item = (usize, usize)> {
        let [columns, rows] = [0, 1].map(|it| self.origin[it]..self.origin[it] + self.size[it]);
        rows.flat_map(move |y| columns.clone().map(move |x| (x as usize, y as usize)))
    }
}

fn check_pixels(
    image: &Image,
    bytes: &[u8],
    rectangle: Rectangle,
    colour: [Option<f64>; 4],
    margins: [Margin; 4],
) -> Result<(), String> {
    let format = image.format;
    // Depth and stencil are no colours, so nothing of them is checked.
    let channels = format.channels().iter().filter(|_| format.is_colour());
    let mut checked: Vec<(usize, f64)> = channels
        .map(|channel| channel.component.lane())
        .filter_map(|lane| Some((lane, colour[lane]?)))
        .collect();
    checked.sort_by_key(|&(lane, _)| lane);
    let pixel = |(x, y): (usize, usize)| {
        format.unpack(&bytes[(y * image.extent[0] as usize + x) * format.texel_bytes()..])
    };
    let mut wrong = rectangle.points().filter(|&point| {
        let actual = pixel(point);
        let is_near = |&(lane, wanted): &(usize, f64)| margins[lane].admits(wanted, actual[lane]);
        !checked.iter().all(is_near)
    });
    let Some((x, y)) = wrong.next() else {
        return Ok(());
    };
    let actual = pixel((x, y));
    Err(format!(
        "expected {}, got {}, at ({x}, {y}); {} of {} pixels differ",
        colour_text(checked.iter().map(|&(_, wanted)| wanted)),
        colour_text(checked.iter().map(|&(lane, _)| actual[lane])),
        1 + wrong.count(),
        rectangle.points().count()
    ))
}

/// On a script's scale, where 255 stands for 1.
fn colour_text(channels: impl Iterator<Item = f64>) -> String {
    let text = |channel: f64| ((channel * 255.0 * 100.0).round() / 100.0).to_string();
    channels.map(text).collect::<Vec<_>>().join(" ")
}

fn check_bytes(bytes: &[u8], other: &[u8], name: &str) -> Result<(), String> {
    let mut different = (0..bytes.len()).filter(|&at| bytes[at] != other[at]);
    let Some(at) = different.next() else {
        return Ok(());
    };
    Err(format!(
        "expected {} as in {name}, got {}, at byte {at}; {} of {} bytes differ",
        other[at],
        bytes[at],
        1 + different.count(),
        bytes.len()
    ))
}

fn root_mean_square(layout: &Layout, first: &[u8], second: &[u8]) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for (offset, number) in layout.scalars(first.len()) {
        let [a, b] = [first, second].map(|it| Scalar::read(number, &it[offset..]).to_f64());
        sum += (a - b).powi(2);
        count += 1.0;
    }
    f64::sqrt(sum / count)
}

/// For each channel, how far the values of one image must move on average for its histogram to become the
/// other's, as a share of 256. Returns the largest of the four.
fn histogram_distance(first: &[u8], second: &[u8]) -> f64 {
    let of_channel = |channel: usize| {
        let mut surplus = [0i64; 256];
        for (&a, &b) in first.iter().zip(second).skip(channel).step_by(4) {
            surplus[usize::from(a)] += 1;
            surplus[usize::from(b)] -= 1;
        }
        // What is left over up to a bin has to cross to the next.
        let crossing = surplus.iter().scan(0, |carried, surplus| {
            *carried += surplus;
            Some(i64::abs(*carried))
        });
        crossing.sum::<i64>() as f64 / (first.len() / 4) as f64 / 256.0
    };
    (0..4).map(of_channel).fold(0.0, f64::max)
}
