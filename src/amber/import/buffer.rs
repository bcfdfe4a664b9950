//! `BUFFER` and `IMAGE`.

use std::io::Cursor;

use half::f16;

use super::Importer;
use super::data_type::{DataType, Rules};
use crate::amber::error::{Position, Result};
use crate::amber::syntax::Node;
use crate::amber::words::{Literal, Words};
use crate::pipeline::{Encoding, Format, Image, ImageKind, Layout, Number, Resource, Size};

const MOST_BYTES: usize = 1 << 30;
const DIMENSIONS: [(&str, ImageKind); 3] = [
    ("DIM_1D", ImageKind::D1),
    ("DIM_2D", ImageKind::D2),
    ("DIM_3D", ImageKind::D3),
];

/// A resource whose size and use are still open, since the commands that name it decide them.
pub struct Buffer {
    pub name: String,
    pub position: Position,
    pub data_type: DataType,
    pub layout: Layout,
    /// How many elements.
    pub count: usize,
    /// Shorter than its elements if the script gives them no values.
    pub bytes: Vec<u8>,
    pub extent: [u32; 3],
    kind: ImageKind,
    pub levels: u32,
    pub samples: u32,
    pub is_image: bool,
    pub is_written: bool,
}

impl Buffer {
    pub fn new(
        name: &str,
        position: Position,
        data_type: DataType,
        rules: Rules,
    ) -> Result<Buffer> {
        let overlap = "an OFFSET or a STRIDE of its struct leaves too little room for the members";
        Ok(Buffer {
            name: name.to_owned(),
            position,
            layout: (data_type.layout(rules)).ok_or_else(|| position.invalid(overlap))?,
            data_type,
            count: 0,
            bytes: vec![],
            extent: [1; 3],
            kind: ImageKind::D2,
            levels: 1,
            samples: 1,
            is_image: false,
            is_written: false,
        })
    }

    pub fn of_format(name: &str, position: Position, format: Format) -> Result<Buffer> {
        Buffer::new(name, position, DataType::of_format(format), Rules::Std430)
    }

    /// `position` is that of the command that needs it.
    pub fn format(&self, position: Position) -> Result<Format> {
        let message = format!(
            "the type of `{}` is no format of images or vertices",
            self.name
        );
        (self.data_type.format()).ok_or_else(|| position.invalid(message))
    }

    /// Makes it an image that a pipeline draws on, whose `level` has this size.
    pub fn draw_on(&mut self, size: Size, level: u32) {
        let sides = [size.width, size.height].map(|side| side.saturating_mul(1 << level));
        self.extent[..2].copy_from_slice(&sides);
        self.count = sides[0] as usize * sides[1] as usize;
        self.is_image = true;
    }

    fn length(&self) -> Result<usize> {
        let length = self.count.saturating_mul(self.layout.stride);
        let too_large = || self.position.unsupported("a buffer of more than 1 GiB");
        (length <= MOST_BYTES)
            .then_some(length)
            .ok_or_else(too_large)
    }

    pub fn into_resource(mut self) -> Result<Resource> {
        let format = self.data_type.format().filter(|_| self.is_image);
        let image = format.map(|format| Image {
            format,
            kind: self.kind,
            extent: self.extent,
            layers: 1,
            samples: self.samples,
            level_starts: vec![0; self.levels as usize],
        });
        let length = self.length()?;
        let needed = image.as_ref().map_or(0, Image::length);
        if needed > 2 * MOST_BYTES {
            return Err(self.position.unsupported("an image of more than 1 GiB"));
        }
        self.bytes.resize(length.max(needed), 0);
        Ok(Resource {
            name: self.name,
            bytes: self.bytes,
            layout: self.layout,
            image,
            is_result: self.is_written,
        })
    }

    /// Gives each number of each element the next of `values`.
    fn store(&mut self, values: impl Iterator<Item = Literal>) -> Result<()> {
        self.bytes = vec![0; self.length()?];
        for ((offset, number), value) in self.layout.scalars(self.bytes.len()).zip(values) {
            let bits = bits_of(value, number).to_le_bytes();
            self.bytes[offset..][..number.bytes].copy_from_slice(&bits[..number.bytes]);
        }
        Ok(())
    }

    fn store_list(&mut self, values: Vec<(Literal, Position)>) -> Result<()> {
        let scalars = &self.layout.scalars;
        for ((_, number), (value, position)) in scalars.iter().cycle().zip(&values) {
            if number.encoding != Encoding::Float && value.to_bits().is_none() {
                return Err(position.invalid("expected a whole number"));
            }
        }
        if !values.len().is_multiple_of(scalars.len()) {
            return Err(self.position.invalid(format!(
                "it has {} values, but each element needs {}",
                values.len(),
                scalars.len()
            )));
        }
        self.count = values.len() / scalars.len();
        self.store(values.into_iter().map(|(value, _)| value))
    }

    fn read_data(&mut self, words: &mut Words) -> Result<()> {
        let mut values = vec![];
        while !words.take("END") {
            let position = words.position();
            values.push((words.literal()?, position));
        }
        self.store_list(values)
    }

    /// A number after `FILL`, `SERIES_FROM` or `INC_BY`. Here Amber converts nothing: it takes zero
    /// for a number of the wrong kind, and for any number if the type is a format of several floats.
    fn read_operand(&self, words: &mut Words) -> Result<Literal> {
        let (position, value) = (words.position(), words.literal()?);
        let is_float = |it: &(usize, Number)| it.1.encoding == Encoding::Float;
        let is_taken = match (value, &self.data_type) {
            (Literal::Float(_), DataType::Numeric(it)) => it.number.encoding == Encoding::Float,
            (Literal::Float(_), _) => false,
            _ => !self.layout.scalars.iter().all(is_float),
        };
        if !is_taken && value.to_f64() != 0.0 {
            let line = position.line;
            log::warn!(
                "line {line}: as in Amber, this number fills `{}` with zeros",
                self.name
            );
        }
        Ok(if is_taken { value } else { Literal::Integer(0) })
    }

    /// Reads `FILL` or `SERIES_FROM`, if one comes next.
    fn read_pattern(&mut self, words: &mut Words) -> Result<()> {
        if words.take("FILL") {
            let value = self.read_operand(words)?;
            let numbers = self.layout.scalars.clone().into_iter().cycle();
            self.store(numbers.map(|(_, number)| match (value, number.encoding) {
                (Literal::Float(_), _) => value,
                (_, Encoding::Float) => Literal::Integer(0),
                _ => value,
            }))?;
        } else if words.take("SERIES_FROM") {
            if self.layout.scalars.len() > 1 {
                return Err(words
                    .start
                    .invalid("SERIES_FROM needs a type of one number"));
            }
            let first = self.read_operand(words)?;
            words.keyword("INC_BY")?;
            let step = self.read_operand(words)?;
            self.store(std::iter::successors(Some(first), |last| {
                Some(match last.to_bits().zip(step.to_bits()) {
                    Some((last, step)) => Literal::Hex(last.wrapping_add(step)),
                    None => Literal::Float(last.to_f64() + step.to_f64()),
                })
            }))?;
        }
        Ok(())
    }

    /// Reads what follows `FILE`. The file decides the size, whatever `SIZE` says.
    fn read_file(&mut self, words: &mut Words, file: &[u8]) -> Result<()> {
        let kind = ["TEXT", "BINARY", "PNG"]
            .into_iter()
            .find(|it| words.take(it));
        let (position, name) = (words.position(), words.word("the name of a file")?);
        match kind {
            Some("TEXT") => {
                let (text, ..) = encoding_rs::UTF_8.decode(file);
                let lines = text.split(['\r', '\n']).flat_map(|it| it.split('#').next());
                let tokens = lines.flat_map(str::split_whitespace);
                let values = tokens.take_while(|&it| it != "END").map(|token| {
                    let wrong = || position.invalid(format!("`{token}` in {name} is not a number"));
                    Ok((Literal::parse(token).ok_or_else(wrong)?, position))
                });
                return self.store_list(values.collect::<Result<_>>()?);
            }
            Some("BINARY") => self.bytes = file.to_vec(),
            _ => {
                let wrong = |error| position.invalid(format!("{name} is no PNG picture: {error}"));
                (self.extent, self.bytes) = decode_png(file).map_err(wrong)?;
                self.is_image = true;
            }
        }
        self.count = self.bytes.len() / self.layout.stride;
        Ok(())
    }

    /// Reads `MIP_LEVELS` or `SAMPLES`, and says whether one came next.
    fn read_image_option(&mut self, words: &mut Words) -> Result<bool> {
        if words.take("MIP_LEVELS") {
            let read = |word: &str| word.parse().ok().filter(|it| (1..=31).contains(it));
            self.levels = words.read("from 1 to 31 levels", read)?;
        } else if words.take("SAMPLES") {
            let is_count = |count: &u32| count.is_power_of_two() && *count <= 64;
            let read = |word: &str| word.parse().ok().filter(is_count);
            self.samples = words.read("1, 2, 4, 8, 16, 32 or 64 samples", read)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn size_by_extent(&mut self) {
        let sides = self.extent.iter().map(|&side| side as usize);
        self.count = sides.fold(1, usize::saturating_mul);
        self.is_image = true;
    }
}

/// The bits that Amber stores for a value.
pub fn bits_of(value: Literal, number: Number) -> u64 {
    let single = value.to_f64() as f32;
    match (number.encoding, number.bytes) {
        (Encoding::Float, 8) => value.to_f64().to_bits(),
        (Encoding::Float, 4) => single.to_bits().into(),
        // Amber drops the bits that a half has no room for.
        (Encoding::Float, _) => {
            let cut = f32::from_bits(single.to_bits() & !0x1fff);
            f16::from_f32(cut).to_bits().into()
        }
        _ => value.to_bits().unwrap_or(0),
    }
}

/// Its extent, and its pixels as 8-bit red, green, blue and alpha.
fn decode_png(file: &[u8]) -> std::result::Result<([u32; 3], Vec<u8>), png::DecodingError> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let length = reader
        .output_buffer_size()
        .filter(|&it| it <= MOST_BYTES / 4);
    let mut bytes = vec![0; length.ok_or(png::DecodingError::LimitsExceeded)?];
    let info = reader.next_frame(&mut bytes)?;
    let pixels = bytes[..info.buffer_size()].chunks(info.color_type.samples());
    let pixels = pixels.flat_map(|pixel| match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, u8::MAX],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [pixel[0], pixel[0], pixel[0], u8::MAX],
    });
    Ok(([info.width, info.height, 1], pixels.collect()))
}

impl<'s> Importer<'s> {
    pub(super) fn data_type(&self, name: &str) -> Option<DataType> {
        let declared = self.structs.get(name).cloned();
        declared.or_else(|| DataType::builtin(name))
    }

    pub(super) fn read_data_type(&self, words: &mut Words) -> Result<DataType> {
        let what = "a type or a format, such as vec4<float> or R8G8B8A8_UNORM";
        words.read(what, |name| self.data_type(name))
    }

    pub(super) fn read_buffer(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of(node);
        let name = words.word("a name for the buffer")?;
        let has_initializer = words.choice(&[("DATA_TYPE", true), ("FORMAT", false)])?;
        let data_type = self.read_data_type(&mut words)?;
        let rules = match words.take("STD140") {
            true => Rules::Std140,
            false => Rules::Std430,
        };
        words.take("STD430");
        let mut buffer = Buffer::new(name, words.start, data_type, rules)?;
        if !has_initializer {
            while buffer.read_image_option(&mut words)? {}
        } else if words.take("DATA") {
            buffer.read_data(&mut words)?;
        } else if words.take("WIDTH") {
            buffer.extent[0] = words.positive()?;
            words.keyword("HEIGHT")?;
            buffer.extent[1] = words.positive()?;
            buffer.size_by_extent();
            buffer.read_pattern(&mut words)?;
        } else {
            words.read("DATA, SIZE or WIDTH", |it| (it == "SIZE").then_some(()))?;
            buffer.count = words.u32()? as usize;
            if words.peek().is_none() {
                return Err(words.expected("FILL, SERIES_FROM or FILE"));
            }
            buffer.read_pattern(&mut words)?;
        }
        if words.take("FILE") {
            buffer.read_file(&mut words, self.source.file_of(node)?)?;
            while buffer.read_image_option(&mut words)? {}
        }
        words.finish()?;
        self.declare_buffer(name, buffer)
    }

    pub(super) fn read_image(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of(node);
        let name = words.word("a name for the image")?;
        // The type may come after the other options.
        let mut image = Buffer::of_format(name, words.start, Format::R8G8B8A8_UNORM)?;
        let mut data_type = None;
        let mut extent = [None; 3];
        while !matches!(words.peek(), None | Some("DATA" | "FILL" | "SERIES_FROM")) {
            let side = ["WIDTH", "HEIGHT", "DEPTH"]
                .iter()
                .position(|it| words.take(it));
            if let Some(side) = side {
                extent[side] = Some(words.positive()?);
            } else if words.take("DATA_TYPE") || words.take("FORMAT") {
                data_type = Some(self.read_data_type(&mut words)?);
            } else if let Ok(kind) = words.choice(&DIMENSIONS) {
                image.kind = kind;
                let needed = kind as usize + 1;
                let mut keywords = ["WIDTH", "HEIGHT", "DEPTH"].into_iter().take(needed);
                if let Some(missing) = keywords.find(|it| node.head.words().all(|word| word != *it))
                {
                    return Err(words.start.invalid(format!("this image needs a {missing}")));
                }
            } else if !image.read_image_option(&mut words)? {
                return Err(words.unknown());
            }
        }
        let (Some(data_type), Some(_)) = (data_type, extent[0]) else {
            return Err(words.start.invalid("an image needs a FORMAT and a WIDTH"));
        };
        let mut image = Buffer {
            extent: extent.map(|side| side.unwrap_or(1)),
            kind: image.kind,
            levels: image.levels,
            samples: image.samples,
            ..Buffer::new(name, words.start, data_type, Rules::Std430)?
        };
        image.size_by_extent();
        let texels = image.count;
        match words.take("DATA") {
            true => image.read_data(&mut words)?,
            false => image.read_pattern(&mut words)?,
        }
        if image.count != texels {
            let message = format!("it has {texels} texels, but values for {}", image.count);
            return Err(words.start.invalid(message));
        }
        words.finish()?;
        self.declare_buffer(name, image)
    }
}
