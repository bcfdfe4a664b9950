//! The two pictures of a wrong-picture bug, and their difference.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::File;

pub const EXPECTED: &str = "expected.png";
pub const ACTUAL: &str = "actual.png";
const MARK: [u8; 4] = [255, 0, 96, 255];

#[derive(Serialize)]
pub struct Pictures {
    width: u32,
    height: u32,
    /// Pixels, however slight their difference.
    differing: usize,
    /// In any channel, out of 255.
    largest_difference: u8,
    /// The three files in Base64, for the page.
    encoded: Vec<String>,
    #[serde(skip)]
    pub files: [File; 3],
    /// Those expected, and those that were drawn.
    #[serde(skip)]
    pub pixels: [Vec<u8>; 2],
}

impl Pictures {
    /// `None` unless both are PNG files of one size in 8-bit RGBA, and they differ.
    pub fn compare([expected, actual]: [Vec<u8>; 2]) -> Option<Pictures> {
        let ((size, old), (new_size, new)) = (decode(&expected)?, decode(&actual)?);
        let ((width, height), mut marked) = (Some(size).filter(|&size| size == new_size)?, vec![]);
        let (mut differing, mut largest_difference) = (0, 0);
        for (old, new) in old.as_chunks::<4>().0.iter().zip(new.as_chunks::<4>().0) {
            let difference = old
                .iter()
                .zip(new)
                .map(|(old, new)| old.abs_diff(*new))
                .fold(0, u8::max);
            // The rest stays, faintly, to show where the marks lie.
            let faint = 192 + old[0] / 12 + old[1] / 12 + old[2] / 12;
            marked.extend(if difference > 0 {
                MARK
            } else {
                [faint, faint, faint, 255]
            });
            differing += usize::from(difference > 0);
            largest_difference = largest_difference.max(difference);
        }
        let files = [
            (EXPECTED, expected),
            (ACTUAL, actual),
            ("difference.png", encode(size, &marked)?),
        ];
        let encoded = files.iter().map(|(_, png)| encoded(png)).collect();
        let files = files.map(|(name, png)| File::new(name, png));
        (differing > 0).then_some(Pictures {
            width,
            height,
            differing,
            largest_difference,
            encoded,
            files,
            pixels: [old, new],
        })
    }
}

/// As a page can hold it.
pub fn encoded(png: &[u8]) -> String {
    STANDARD.encode(png)
}

fn decode(file: &[u8]) -> Option<((u32, u32), Vec<u8>)> {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    let frame = reader.next_frame(&mut pixels).ok()?;
    let is_rgba =
        (frame.color_type, frame.bit_depth) == (png::ColorType::Rgba, png::BitDepth::Eight);
    is_rgba.then_some(((frame.width, frame.height), pixels))
}

fn encode((width, height): (u32, u32), pixels: &[u8]) -> Option<Vec<u8>> {
    let mut file = vec![];
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().ok()?;
    writer
        .write_image_data(pixels)
        .and_then(|()| writer.finish())
        .ok()?;
    Some(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_pixels_that_differ_in_any_channel() {
        let [expected, actual] =
            [255, 55].map(|alpha| encode((2, 1), &[0, 0, 0, 255, 9, 9, 9, alpha]).unwrap());
        let pictures = Pictures::compare([expected.clone(), actual]).unwrap();
        assert_eq!((pictures.differing, pictures.largest_difference), (1, 200));
        assert_eq!(
            decode(&pictures.files[2].bytes).unwrap().1,
            [[192, 192, 192, 255], MARK].concat()
        );
        assert!(Pictures::compare([expected.clone(), expected.clone()]).is_none());
        assert!(Pictures::compare([expected, encode((1, 1), &MARK).unwrap()]).is_none());
    }
}
