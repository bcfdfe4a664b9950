//! Buffers and images.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::{Format, Number};

/// Bytes with a name. Any resource can be bound as a buffer, and one with an [`Image`] as an image too.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    /// The contents before the first command. The length never changes.
    pub bytes: Vec<u8>,
    pub layout: Layout,
    pub image: Option<Image>,
    /// Whether the final contents are reported and compared.
    pub is_result: bool,
}

/// Where the numbers of a resource lie, for printing and comparing them. All else is padding.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// The length of one element. Elements repeat to the end of the resource.
    pub stride: usize,
    /// The numbers of one element, each with its offset.
    pub scalars: Vec<(usize, Number)>,
}

impl Layout {
    /// Numbers of one type, with nothing between them.
    pub fn packed(number: Number) -> Layout {
        Layout {
            stride: number.bytes,
            scalars: vec![(0, number)],
        }
    }

    /// Each number in a resource of `length` bytes, with its offset.
    pub fn scalars(&self, length: usize) -> impl Iterator<Item = (usize, Number)> {
        (0..length)
            .step_by(self.stride.max(1))
            .flat_map(|start| self.scalars.iter().map(move |&(at, it)| (start + at, it)))
            .filter(move |(offset, number)| offset + number.bytes <= length)
    }
}

/// How the bytes of a resource make an image.
///
/// A level holds each layer in turn, a layer each slice, and a slice each row from the top, with no padding. A
/// format with both depth and stencil has all of a level's depths first, and then all of its stencil values.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub format: Format,
    pub kind: ImageKind,
    /// The width, height and depth of level 0.
    pub extent: [u32; 3],
    /// Six for each cube.
    pub layers: u32,
    /// With more than one, the samples are not in the resource's bytes. They are undefined until a command
    /// writes them, and only a resolve target or a shader can read them.
    pub samples: u32,
    /// Where each mip level starts in the bytes. Levels may overlap: in Amber, all start at 0.
    pub level_starts: Vec<usize>,
}

/// With the numbers of `VkImageViewType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    CubeArray,
}

impl Image {
    /// Two dimensions, with one level, one layer and one sample.
    pub fn flat(format: Format, size: Size) -> Image {
        Image {
            format,
            kind: ImageKind::D2,
            extent: [size.width, size.height, 1],
            layers: 1,
            samples: 1,
            level_starts: vec![0],
        }
    }

    /// With this many levels, each of which starts where the one before it ends.
    pub fn with_levels(mut self, count: u32) -> Image {
        self.level_starts = vec![0];
        for level in 1..count {
            self.level_starts.push(self.level_range(level - 1).end);
        }
        self
    }

    pub fn levels(&self) -> u32 {
        self.level_starts.len() as u32
    }

    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent
            .map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    /// How many texels a level has in all its layers.
    pub fn level_texels(&self, level: u32) -> usize {
        let sides = self.level_extent(level).into_iter();
        sides.fold(self.layers as usize, |count, side| {
            count.saturating_mul(side as usize)
        })
    }

    /// The bytes of a level.
    pub fn level_range(&self, level: u32) -> Range<usize> {
        let start = self.level_starts[level as usize];
        let length = self
            .level_texels(level)
            .saturating_mul(self.format.texel_bytes());
        start..start.saturating_add(length)
    }

    /// Where a level's stencil values start, one byte each, if the format has them.
    pub fn stencil_start(&self, level: u32) -> Option<usize> {
        let has_stencil = self.format.has_stencil();
        has_stencil.then(|| self.level_range(level).end - self.level_texels(level))
    }

    /// How many bytes the resource must have.
    pub fn length(&self) -> usize {
        let ends = (0..self.levels()).map(|level| self.level_range(level).end);
        ends.max().unwrap_or(0)
    }

    /// Of level 0.
    pub fn size(&self) -> Size {
        Size {
            width: self.extent[0],
            height: self.extent[1],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Size, Self::Err> {
        let side = |text: &str| text.parse().ok().filter(|side| (1..=4096).contains(side));
        let size = text.split_once(['x', 'X']).and_then(|(width, height)| {
            Some(Size {
                width: side(width)?,
                height: side(height)?,
            })
        });
        size.ok_or("expected a width and a height from 1 to 4096, such as 256x256")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
