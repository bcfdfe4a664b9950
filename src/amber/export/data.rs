//! Choosing a type for a resource's bytes, and writing them in that type.

use crate::amber::import::bits_of;
use crate::amber::names::NUMBERS;
use crate::amber::words::{Literal, name_of};
use crate::pipeline::{Encoding, Format, Number, Resource};

const LINE_WIDTH: usize = 116;
/// A struct with more members than this is no easier to read than bare words.
const MOST_MEMBERS: usize = 32;

/// How a script declares a resource.
pub struct Spelling {
    /// The type's name, or `None` for a struct of `element`.
    pub type_name: Option<String>,
    /// The numbers of one element. They leave no gaps.
    pub element: Vec<Number>,
}

impl Spelling {
    /// For an image, a texel buffer or a vertex attribute. `None` if Amber would pad its texels.
    pub fn of_format(format: Format) -> Option<Spelling> {
        let channels = format.channels().len();
        let number = format.number().filter(|_| channels != 3)?;
        // Amber can `FILL` a vector of floats, but not a format of them.
        let scalar =
            name_of(NUMBERS, number).filter(|_| Format::plain(number, channels) == Some(format));
        Some(Spelling {
            type_name: Some(match scalar {
                Some(scalar) if channels == 1 => scalar.into(),
                Some(scalar) => format!("vec{channels}<{scalar}>"),
                None => format.name().into(),
            }),
            element: vec![number; channels],
        })
    }

    /// For a buffer: its one type of number, else a struct, else bare words. `IDX` cannot point into
    /// a struct, so a result is never one.
    pub fn of_buffer(resource: &Resource) -> Spelling {
        let bytes = &resource.bytes;
        let scalar = |number| Spelling {
            type_name: name_of(NUMBERS, number).map(String::from),
            element: vec![number],
        };
        let uniform = only_number(resource).map(scalar);
        let members = words_of(resource).filter(|_| !resource.is_result);
        let as_struct = members.map(|element| Spelling {
            type_name: None,
            element,
        });
        let uniform = uniform.filter(|it| it.type_name.is_some());
        let mut choices = uniform
            .into_iter()
            .chain(as_struct)
            .chain([scalar(Number::UINT)]);
        let exact = choices.find(|spelling| spelling.is_exact(bytes));
        exact.unwrap_or_else(|| scalar(Number::new(Encoding::Unsigned, 1)))
    }

    pub fn stride(&self) -> usize {
        self.element.iter().map(|number| number.bytes).sum()
    }

    /// Each number in `bytes`, with the bytes that it has.
    pub fn split<'b>(&self, mut bytes: &'b [u8]) -> impl Iterator<Item = (Number, &'b [u8])> {
        let numbers = self.element.iter().cycle();
        numbers.map_while(move |&number| Some((number, bytes.split_off(..number.bytes)?)))
    }

    pub fn texts(&self, bytes: &[u8]) -> Vec<String> {
        (self
            .split(bytes)
            .map(|(number, place)| text_of(number, place)))
        .collect()
    }

    /// Whether Amber would get these very bytes from their text.
    fn is_exact(&self, bytes: &[u8]) -> bool {
        let reads_back = |(number, place): (Number, &[u8])| {
            let literal = Literal::parse(&text_of(number, place));
            let is_odd_half = number == Number::new(Encoding::Float, 2)
                && !half::f16::from_f64(number.read(place)).is_normal()
                && number.read(place) != 0.0;
            !is_odd_half
                && literal.is_some_and(|it| bits_of(it, number).to_le_bytes().starts_with(place))
        };
        bytes.len().is_multiple_of(self.stride()) && self.split(bytes).all(reads_back)
    }

    /// `FILL` or `SERIES_FROM`, if one gives these bytes.
    pub fn pattern(&self, bytes: &[u8]) -> Option<String> {
        let mut values = self.split(bytes);
        let (number, first) = values.next()?;
        let is_typed = self
            .type_name
            .as_ref()
            .is_some_and(|name| Format::from_name(name).is_none());
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        let can_fill = is_typed || self.type_name.is_some() && number.encoding != Encoding::Float;
        if is_zero || can_fill && values.all(|(_, place)| place == first) {
            return Some(format!("FILL {}", decimal_text(number, first)));
        }
        // Two values are shorter as they are.
        let second = bytes
            .get(number.bytes..)
            .filter(|rest| rest.len() > number.bytes)?;
        if !is_typed || self.element.len() > 1 {
            return None;
        }
        let mut places = bytes.chunks(number.bytes);
        let (start, step) = if number.encoding == Encoding::Float {
            let (start, step) = (number.read(first), number.read(second) - number.read(first));
            let mut sums = std::iter::successors(Some(start), |sum| Some(sum + step));
            let is_series = places.all(|place| Some(number.read(place)) == sums.next());
            is_series.then(|| (float_text(start), float_text(step)))?
        } else {
            let (start, step) = (
                number.integer(first),
                number.integer(second) - number.integer(first),
            );
            let is_series =
                (places.zip(0..)).all(|(place, at)| number.integer(place) == start + at * step);
            is_series.then(|| (start.to_string(), step.to_string()))?
        };
        Some(format!("SERIES_FROM {start} INC_BY {step}"))
    }

    /// From `DATA` to `END`. A line breaks only between elements, unless one is too long for it.
    pub fn data(&self, bytes: &[u8]) -> String {
        let texts = self.texts(bytes);
        let group = if self.element.len() <= 4 {
            self.element.len()
        } else {
            1
        };
        let gap = if group > 1 { "  " } else { " " };
        match &wrap(texts.chunks(group).map(|it| it.join(" ")), gap)[..] {
            [line] if line.len() <= LINE_WIDTH / 2 => format!("DATA {line} END"),
            lines => format!("DATA\n  {}\nEND", lines.join("\n  ")),
        }
    }
}

/// Joins items into lines that fit a wide editor.
pub fn wrap(items: impl Iterator<Item = String>, gap: &str) -> Vec<String> {
    let mut lines: Vec<String> = vec![];
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + gap.len() + item.len() <= LINE_WIDTH => {
                line.extend([gap, &item])
            }
            _ => lines.push(item),
        }
    }
    lines
}

/// The type of all its numbers, if they have one and lie at multiples of its size.
pub fn only_number(resource: &Resource) -> Option<Number> {
    let layout = &resource.layout;
    let &(_, number) = layout.scalars.first()?;
    let is_alike =
        |&(offset, other): &(usize, Number)| other == number && offset.is_multiple_of(number.bytes);
    (layout.scalars.iter().all(is_alike) && layout.stride.is_multiple_of(number.bytes))
        .then_some(number)
}

/// The shortest list of 32-bit types that repeats through the whole resource. Padding is `uint32`.
fn words_of(resource: &Resource) -> Option<Vec<Number>> {
    let mut words = vec![Number::UINT; resource.bytes.len() / 4];
    for (offset, number) in resource.layout.scalars(resource.bytes.len()) {
        *words.get_mut(offset / 4).filter(|_| number.bytes == 4)? = number;
    }
    let repeats = |&period: &usize| words.chunks(period).all(|chunk| chunk == &words[..period]);
    let period = (1..=MOST_MEMBERS.min(words.len())).find(repeats)?;
    Some(words[..period].to_vec())
}

/// A large unsigned number is likely to be bits, and is written in hexadecimal.
pub fn text_of(number: Number, place: &[u8]) -> String {
    match (number.encoding, number.integer(place)) {
        (Encoding::Unsigned, bits @ 0x100_0000..) => format!("{bits:#x}"),
        _ => decimal_text(number, place),
    }
}

/// A colour is written as the integer that is stored.
fn decimal_text(number: Number, place: &[u8]) -> String {
    let value = number.read(place);
    match number.encoding {
        Encoding::Float if number.bytes == 4 => {
            // Amber reads a double and rounds that, which now and then gives another float.
            let short = format!("{:?}", value as f32).parse().ok();
            float_text(
                short
                    .filter(|&it: &f64| f64::from(it as f32) == value)
                    .unwrap_or(value),
            )
        }
        Encoding::Float => float_text(value),
        _ => number.integer(place).to_string(),
    }
}

/// Amber takes a number for a float only if it has a point.
pub fn float_text(value: f64) -> String {
    match format!("{value:?}") {
        text if value.is_infinite() => text.replace("inf", "1.0e999"),
        text if text.contains('.') => text,
        text => text.replace('e', ".0e"),
    }
}
