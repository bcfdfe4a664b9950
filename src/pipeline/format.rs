//! The formats of texels and vertex attributes: Vulkan's, less the compressed ones.
//!
//! A format's name spells out its channels, so the table holds only names, and the rest is read from them. In
//! `R8G8_UNORM` the channels follow each other in memory. In a name that ends in `PACK16` or the like, they are
//! the bits of one word, from the highest down.

use std::fmt;
use std::sync::LazyLock;

use super::{Encoding, Layout, Number};

/// Holds the number of its `VkFormat`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub component: Component,
    pub encoding: ChannelEncoding,
    /// Of its lowest bit, in a little-endian texel.
    pub shift: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Red,
    Green,
    Blue,
    Alpha,
    Depth,
    Stencil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelEncoding {
    Unorm,
    Snorm,
    /// An unsigned integer that a shader reads as a float.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// As `Unorm`, with the sRGB curve. Alpha is never so.
    Srgb,
    Sfloat,
    /// A float with five bits of exponent and no sign.
    Ufloat,
}

struct Description {
    name: String,
    channels: Vec<Channel>,
    bytes: usize,
}

/// Runs of formats that differ only in their encoding, from number 1 on. A `*` stands for the encoding.
const FAMILIES: &[(&str, &str)] = &[
    ("R4G4_*_PACK8", "UNORM"),
    ("R4G4B4A4_*_PACK16 B4G4R4A4_*_PACK16", "UNORM"),
    ("R5G6B5_*_PACK16 B5G6R5_*_PACK16", "UNORM"),
    (
        "R5G5B5A1_*_PACK16 B5G5R5A1_*_PACK16 A1R5G5B5_*_PACK16",
        "UNORM",
    ),
    (
        "R8_* R8G8_* R8G8B8_* B8G8R8_* R8G8B8A8_* B8G8R8A8_* A8B8G8R8_*_PACK32",
        "UNORM SNORM USCALED SSCALED UINT SINT SRGB",
    ),
    (
        "A2R10G10B10_*_PACK32 A2B10G10R10_*_PACK32",
        "UNORM SNORM USCALED SSCALED UINT SINT",
    ),
    (
        "R16_* R16G16_* R16G16B16_* R16G16B16A16_*",
        "UNORM SNORM USCALED SSCALED UINT SINT SFLOAT",
    ),
    (
        "R32_* R32G32_* R32G32B32_* R32G32B32A32_* R64_* R64G64_* R64G64B64_* R64G64B64A64_*",
        "UINT SINT SFLOAT",
    ),
    ("B10G11R11_*_PACK32 E5B9G9R9_*_PACK32", "UFLOAT"),
    ("D16_* X8_D24_*_PACK32", "UNORM"),
    ("D32_*", "SFLOAT"),
    ("S8_*", "UINT"),
    ("D16_*_S8_UINT D24_*_S8_UINT", "UNORM"),
    ("D32_*_S8_UINT", "SFLOAT"),
];

/// Its channels share an exponent, which neither SPIR-V nor Amber has a name for. It only keeps its number.
const SHARED_EXPONENT: &str = "E5B9G9R9_UFLOAT_PACK32";

static DESCRIPTIONS: LazyLock<Vec<Description>> = LazyLock::new(|| {
    let names = FAMILIES.iter().flat_map(|(patterns, encodings)| {
        patterns
            .split(' ')
            .flat_map(|pattern| encodings.split(' ').map(|it| pattern.replace('*', it)))
    });
    names.map(describe).collect()
});

fn describe(name: String) -> Description {
    let mut channels = vec![];
    // The letter and the width of each channel whose encoding is still to come.
    let mut pending: Vec<(char, u32)> = vec![];
    let mut width = 0;
    for part in name.split('_').filter(|part| !part.starts_with("PACK")) {
        let Some(encoding) = ChannelEncoding::from_name(part) else {
            let widths = part.split(char::is_alphabetic).flat_map(str::parse::<u32>);
            pending.extend(part.chars().filter(|it| it.is_alphabetic()).zip(widths));
            continue;
        };
        for (letter, bits) in pending.drain(..) {
            channels.extend(Component::from_letter(letter).map(|component| Channel {
                component,
                encoding: match (encoding, component) {
                    (ChannelEncoding::Srgb, Component::Alpha) => ChannelEncoding::Unorm,
                    _ => encoding,
                },
                shift: width,
                bits,
            }));
            // Vulkan copies a 24-bit depth as four bytes.
            width += if name.starts_with("D24") && bits == 24 {
                32
            } else {
                bits
            };
        }
    }
    if name.contains("PACK") {
        for channel in &mut channels {
            channel.shift = width - channel.shift - channel.bits;
        }
    }
    Description {
        name,
        channels,
        bytes: width as usize / 8,
    }
}

impl Format {
    pub const R8G8B8A8_UNORM: Format = Format(37);
    pub const B8G8R8A8_UNORM: Format = Format(44);
    pub const R32G32_SFLOAT: Format = Format(103);
    pub const D16_UNORM: Format = Format(124);
    const X8_D24_UNORM_PACK32: Format = Format(125);
    pub const D32_SFLOAT: Format = Format(126);

    fn all() -> impl Iterator<Item = Format> {
        (1..=DESCRIPTIONS.len() as u8)
            .map(Format)
            .filter(|it| it.name() != SHARED_EXPONENT)
    }

    /// From Vulkan's name less `VK_FORMAT_`, which is also Amber's.
    pub fn from_name(name: &str) -> Option<Format> {
        Format::all().find(|format| format.name() == name)
    }

    /// The format that has the first one to four of red, green, blue and alpha, each of them a `number`.
    pub fn plain(number: Number, channels: usize) -> Option<Format> {
        let encoding = match number.encoding {
            Encoding::Float => "SFLOAT",
            Encoding::Signed => "SINT",
            Encoding::Unsigned => "UINT",
            Encoding::Unorm => "UNORM",
            Encoding::Snorm => "SNORM",
        };
        let letters = "RGBA".get(..channels)?.chars();
        let widths: String = letters
            .map(|letter| format!("{letter}{}", 8 * number.bytes))
            .collect();
        Format::from_name(&format!("{widths}_{encoding}"))
    }

    fn description(self) -> &'static Description {
        &DESCRIPTIONS[usize::from(self.0) - 1]
    }

    pub fn name(self) -> &'static str {
        &self.description().name
    }

    pub fn vulkan_number(self) -> i32 {
        self.0.into()
    }

    /// In the order of the name.
    pub fn channels(self) -> &'static [Channel] {
        &self.description().channels
    }

    /// For depth with stencil, the sum of the two, although an image keeps them apart.
    pub fn texel_bytes(self) -> usize {
        self.description().bytes
    }

    pub fn is_packed(self) -> bool {
        self.name().contains("PACK")
    }

    fn channel(self, component: Component) -> Option<&'static Channel> {
        self.channels().iter().find(|it| it.component == component)
    }

    pub fn has_depth(self) -> bool {
        self.channel(Component::Depth).is_some()
    }

    pub fn has_stencil(self) -> bool {
        self.channel(Component::Stencil).is_some()
    }

    pub fn is_colour(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    /// The format that this one's depths have in an image's bytes.
    pub fn depth_part(self) -> Option<Format> {
        Some(match self.channel(Component::Depth)?.bits {
            16 => Format::D16_UNORM,
            24 => Format::X8_D24_UNORM_PACK32,
            _ => Format::D32_SFLOAT,
        })
    }

    /// Whether a shader reads and writes it as integers.
    pub fn is_integer(self) -> bool {
        let first = self.channels()[0].encoding;
        matches!(first, ChannelEncoding::Uint | ChannelEncoding::Sint)
    }

    /// The type of every channel, if they have one and fill whole bytes. sRGB counts as `Unorm`.
    pub fn number(self) -> Option<Number> {
        let first = self.channels()[0];
        let encoding = match first.encoding {
            ChannelEncoding::Unorm | ChannelEncoding::Srgb => Encoding::Unorm,
            ChannelEncoding::Snorm => Encoding::Snorm,
            ChannelEncoding::Uint | ChannelEncoding::Uscaled => Encoding::Unsigned,
            ChannelEncoding::Sint | ChannelEncoding::Sscaled => Encoding::Signed,
            ChannelEncoding::Sfloat | ChannelEncoding::Ufloat => Encoding::Float,
        };
        let is_uniform = self.channels().iter().all(|it| it.bits == first.bits);
        (is_uniform && !self.is_packed()).then(|| Number::new(encoding, first.bits as usize / 8))
    }

    /// For a resource of such texels. A packed texel is one integer, and depth with stencil is just bytes.
    pub fn layout(self) -> Layout {
        let bytes = if self.is_packed() {
            self.texel_bytes()
        } else {
            1
        };
        let integer = Number::new(Encoding::Unsigned, bytes);
        Layout::packed(self.number().unwrap_or(integer))
    }

    /// The texel at the start of `place` as a shader reads it: red, green, blue and alpha, with 0, 0, 0 and 1
    /// for those that it lacks. A depth, or else a stencil value, comes first.
    pub fn unpack(self, place: &[u8]) -> [f64; 4] {
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        for channel in self.channels().iter().rev() {
            texel[channel.component.lane()] = channel.decode(channel.load(place));
        }
        texel
    }

    /// Writes the nearest texel at the start of `place`. Values are clamped to their channel's range.
    pub fn pack(self, texel: [f64; 4], place: &mut [u8]) {
        for channel in self.channels() {
            channel.store(channel.encode(texel[channel.component.lane()]), place);
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Component {
    fn from_letter(letter: char) -> Option<Component> {
        Some(match letter {
            'R' => Component::Red,
            'G' => Component::Green,
            'B' => Component::Blue,
            'A' => Component::Alpha,
            'D' => Component::Depth,
            'S' => Component::Stencil,
            _ => return None,
        })
    }

    /// Its place in the vector that a shader reads.
    pub fn lane(self) -> usize {
        match self {
            Component::Red | Component::Depth | Component::Stencil => 0,
            Component::Green => 1,
            Component::Blue => 2,
            Component::Alpha => 3,
        }
    }
}

impl ChannelEncoding {
    fn from_name(name: &str) -> Option<ChannelEncoding> {
        Some(match name {
            "UNORM" => ChannelEncoding::Unorm,
            "SNORM" => ChannelEncoding::Snorm,
            "USCALED" => ChannelEncoding::Uscaled,
            "SSCALED" => ChannelEncoding::Sscaled,
            "UINT" => ChannelEncoding::Uint,
            "SINT" => ChannelEncoding::Sint,
            "SRGB" => ChannelEncoding::Srgb,
            "SFLOAT" => ChannelEncoding::Sfloat,
            "UFLOAT" => ChannelEncoding::Ufloat,
            _ => return None,
        })
    }
}

impl Channel {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The bytes of a texel that hold some of its bits. There are at most eight.
    fn span(self) -> std::ops::Range<usize> {
        self.shift as usize / 8..(self.shift + self.bits).div_ceil(8) as usize
    }

    fn word(self, texel: &[u8]) -> u64 {
        let mut word = [0; 8];
        word[..self.span().len()].copy_from_slice(&texel[self.span()]);
        u64::from_le_bytes(word)
    }

    /// Its bits in the texel at the start of `texel`.
    pub fn load(self, texel: &[u8]) -> u64 {
        self.word(texel) >> (self.shift % 8) & self.mask()
    }

    /// Sets its bits, and leaves those of the other channels.
    pub fn store(self, bits: u64, texel: &mut [u8]) {
        let shift = self.shift % 8;
        let word = self.word(texel) & !(self.mask() << shift) | (bits & self.mask()) << shift;
        texel[self.span()].copy_from_slice(&word.to_le_bytes()[..self.span().len()]);
    }

    /// The value that these bits stand for.
    pub fn decode(self, bits: u64) -> f64 {
        use ChannelEncoding::*;
        let signed = ((bits << (64 - self.bits)).cast_signed() >> (64 - self.bits)) as f64;
        let largest = self.mask() as f64;
        match self.encoding {
            Unorm => bits as f64 / largest,
            Snorm => (signed / (self.mask() >> 1) as f64).max(-1.0),
            Uint | Uscaled => bits as f64,
            Sint | Sscaled => signed,
            Srgb => match bits as f64 / largest {
                dark @ ..=0.04045 => dark / 12.92,
                light => ((light + 0.055) / 1.055).powf(2.4),
            },
            Sfloat => self.float().read(&bits.to_le_bytes()),
            // It is a half with no sign and a shorter mantissa.
            Ufloat => half::f16::from_bits((bits << (15 - self.bits)) as u16).into(),
        }
    }

    /// The bits that stand for the nearest value. A `Ufloat` is rounded towards zero, as Vulkan allows.
    pub fn encode(self, value: f64) -> u64 {
        use ChannelEncoding::*;
        let (largest, largest_signed) = (self.mask() as f64, (self.mask() >> 1) as f64);
        let unsigned = |value: f64| value.clamp(0.0, largest).round() as u64;
        let signed = |value: f64| (value.round() as i64).cast_unsigned() & self.mask();
        match self.encoding {
            Unorm => unsigned(value * largest),
            Snorm => signed(value.clamp(-1.0, 1.0) * largest_signed),
            Uint | Uscaled => unsigned(value),
            Sint | Sscaled => signed(value.clamp(-largest_signed - 1.0, largest_signed)),
            Srgb if value <= 0.0031308 => unsigned(value * 12.92 * largest),
            Srgb => unsigned((1.055 * value.powf(1.0 / 2.4) - 0.055) * largest),
            Sfloat => {
                let mut bytes = [0; 8];
                self.float().write(value, &mut bytes);
                u64::from_le_bytes(bytes)
            }
            Ufloat if value <= 0.0 => 0,
            Ufloat => u64::from(half::f16::from_f64(value).to_bits() & 0x7fff) >> (15 - self.bits),
        }
    }

    fn float(self) -> Number {
        Number::new(Encoding::Float, self.bits as usize / 8)
    }
}
