//! The types of buffers, and where Amber puts their numbers.
//!
//! Amber's `STD140` and `STD430` are close to Vulkan's layouts, but not the same. It pads each member
//! of a struct to the struct's alignment, and lets later scalars move into that padding. It also
//! pads every format of three channels to four. Scripts rely on this, so we do the same.

use std::rc::Rc;

use crate::amber::error::Result;
use crate::amber::names::NUMBERS;
use crate::amber::syntax::Node;
use crate::amber::words::{Words, value_of};
use crate::pipeline::{Encoding, Format, Layout, Number};

/// Structs that hold structs can describe far more than their text suggests.
const MOST_SCALARS: usize = 1 << 16;
const DEEPEST_STRUCT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rules {
    Std140,
    Std430,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    Numeric(Numeric),
    Texel(Format),
    Struct(Rc<Struct>),
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numeric {
    pub number: Number,
    rows: usize,
    columns: usize,
    is_array: bool,
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    stride: Option<usize>,
    /// Each with its offset, if one is given.
    members: Vec<(DataType, Option<usize>)>,
    scalar_count: usize,
    depth: usize,
}

impl Numeric {
    /// From `float`, `vec3<int8>`, `mat2x4<double>[]` and the like.
    fn parse(name: &str) -> Option<Numeric> {
        let element = name.strip_suffix("[]");
        let name = element.unwrap_or(name);
        let (shape, scalar) = match name.strip_suffix('>') {
            Some(name) => name.split_once('<')?,
            None => ("", name),
        };
        let (columns, rows) = match *shape.as_bytes() {
            [] if scalar == name => (b'1', b'1'),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
            [
                b'm',
                b'a',
                b't',
                columns @ b'2'..=b'4',
                b'x',
                rows @ b'2'..=b'4',
            ] => (columns, rows),
            _ => return None,
        };
        Some(Numeric {
            number: value_of(NUMBERS, scalar)?,
            rows: usize::from(rows - b'0'),
            columns: usize::from(columns - b'0'),
            is_array: element.is_some(),
        })
    }

    fn is_rounded_up(self, rules: Rules) -> bool {
        rules == Rules::Std140 && (self.is_array || self.columns > 1)
    }
}

impl DataType {
    /// Any but a struct.
    pub fn builtin(name: &str) -> Option<DataType> {
        let numeric = Numeric::parse(name).map(DataType::Numeric);
        numeric.or_else(|| Format::from_name(name).map(DataType::of_format))
    }

    /// To Amber, `R32_SFLOAT` is just another name for `float`.
    pub fn of_format(format: Format) -> DataType {
        match format.number() {
            Some(number) if format.is_colour() && format.channels().len() == 1 => {
                let is_plain = Format::plain(number, 1) == Some(format);
                let scalar = Numeric {
                    number,
                    rows: 1,
                    columns: 1,
                    is_array: false,
                };
                match is_plain {
                    true => DataType::Numeric(scalar),
                    false => DataType::Texel(format),
                }
            }
            _ => DataType::Texel(format),
        }
    }

    /// Reads the rest of a `STRUCT` block. `find` looks up the type of a member.
    pub fn read_struct(
        mut head: Words,
        node: &Node,
        find: impl Fn(&str) -> Option<DataType>,
    ) -> Result<DataType> {
        let stride = head.optional("STRIDE")?.map(|stride| stride as usize);
        head.finish()?;
        let mut members = vec![];
        for line in node.body.iter().filter(|it| !it.keyword().is_empty()) {
            let mut words = Words::of(line);
            let unknown = || format!("there is no type named `{}`", line.keyword());
            let member = find(line.keyword()).ok_or_else(|| words.start.invalid(unknown()))?;
            words.word("the name of the member")?;
            let mut offset = None;
            while words.peek().is_some() {
                if words.take("OFFSET") {
                    offset = Some(words.u32()? as usize);
                } else if words.take("ARRAY_STRIDE") || words.take("MATRIX_STRIDE") {
                    // Amber reads these, and lays the member out as if they were not there.
                    words.u32()?;
                } else {
                    return Err(words.unknown());
                }
            }
            members.push((member, offset));
        }
        let sizes = members.iter().map(|(member, _)| match member {
            DataType::Struct(inner) => (inner.scalar_count, inner.depth),
            _ => (16, 0),
        });
        let (scalar_count, depth) = sizes.fold((0, 0), |a, b| (a.0 + b.0, a.1.max(b.1 + 1)));
        if members.is_empty() {
            return Err(head.start.invalid("this struct has no members"));
        } else if scalar_count > MOST_SCALARS || depth > DEEPEST_STRUCT {
            return Err(head.start.unsupported("a struct this large"));
        }
        Ok(DataType::Struct(Rc::new(Struct {
            stride,
            members,
            scalar_count,
            depth,
        })))
    }

    /// The format that it has in an image, a texel buffer or a vertex attribute.
    pub fn format(&self) -> Option<Format> {
        match self {
            DataType::Numeric(it) if it.columns == 1 => Format::plain(it.number, it.rows),
            DataType::Texel(format) => Some(*format),
            _ => None,
        }
    }

    /// `None` if an offset or a stride leaves too little room for what comes before it.
    pub fn layout(&self, rules: Rules) -> Option<Layout> {
        let mut cursor = Cursor::default();
        cursor.place(self, rules)?;
        Some(Layout {
            stride: cursor.end,
            scalars: cursor.scalars,
        })
    }

    fn alignment(&self, rules: Rules) -> usize {
        match self {
            DataType::Numeric(it) => {
                let column = it.rows.next_power_of_two() * it.number.bytes;
                column.next_multiple_of(if it.is_rounded_up(rules) { 16 } else { 1 })
            }
            DataType::Texel(format) => format.texel_bytes(),
            DataType::Struct(it) if rules == Rules::Std140 => {
                it.widest_member(rules).next_multiple_of(16)
            }
            DataType::Struct(it) => it.widest_member(rules),
        }
    }
}

impl Struct {
    fn widest_member(&self, rules: Rules) -> usize {
        let alignments = self.members.iter().map(|(it, _)| it.alignment(rules));
        alignments.max().unwrap_or(1)
    }
}

/// A layout so far. The bytes from `used` to `end` are padding.
#[derive(Default)]
struct Cursor {
    scalars: Vec<(usize, Number)>,
    used: usize,
    end: usize,
    /// Whether the next scalar may move into that padding.
    is_padding_free: bool,
}

impl Cursor {
    fn scalar(&mut self, number: Number) {
        let fits = self.is_padding_free && self.used + number.bytes <= self.end;
        let offset = if fits { self.used } else { self.end };
        self.scalars.push((offset, number));
        self.used = offset + number.bytes;
        self.end = self.end.max(self.used);
    }

    fn pad_to(&mut self, end: usize) -> Option<()> {
        self.is_padding_free = false;
        (end >= self.end).then(|| self.end = end)
    }

    fn place(&mut self, data_type: &DataType, rules: Rules) -> Option<()> {
        match data_type {
            DataType::Numeric(numeric) => self.numeric(*numeric, rules),
            DataType::Texel(format) => self.texel(*format),
            DataType::Struct(members) => return self.members(members, rules),
        }
        Some(())
    }

    fn numeric(&mut self, it: Numeric, rules: Rules) {
        self.is_padding_free &= it.rows == 1 && !it.is_array;
        for _ in 0..it.columns {
            (0..it.rows).for_each(|_| self.scalar(it.number));
            if it.rows == 3 || it.is_rounded_up(rules) {
                self.end += (4 - it.rows) * it.number.bytes;
                self.is_padding_free = it.columns == 1;
            }
        }
    }

    fn texel(&mut self, format: Format) {
        let unsigned = |bytes| Number::new(Encoding::Unsigned, bytes);
        let channels = format.channels();
        match (format.number(), format.depth_part()) {
            (Some(number), _) => {
                channels.iter().for_each(|_| self.scalar(number));
                self.end += usize::from(channels.len() == 3) * number.bytes;
            }
            (None, Some(depth)) => match depth.number() {
                Some(number) => [number, unsigned(1)]
                    .into_iter()
                    .for_each(|it| self.scalar(it)),
                None => self.scalar(unsigned(4)),
            },
            (None, None) => self.scalar(unsigned(format.texel_bytes())),
        }
    }

    fn members(&mut self, it: &Struct, rules: Rules) -> Option<()> {
        self.is_padding_free = false;
        let (start, alignment) = (self.end, it.widest_member(rules));
        for (member, offset) in &it.members {
            if let Some(offset) = offset {
                self.pad_to(start + offset)?;
            }
            let before = self.end;
            self.place(member, rules)?;
            if (before + 1..before + alignment).contains(&self.end) {
                self.end = before + alignment;
                self.is_padding_free = true;
            }
        }
        let size = self.end - start;
        match it.stride {
            Some(stride) => self.pad_to(start + stride),
            None if rules == Rules::Std140 && !size.is_multiple_of(16) => {
                self.pad_to(start + size.next_multiple_of(16))
            }
            None => Some(()),
        }
    }
}
