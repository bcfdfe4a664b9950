use super::*;
use crate::pipeline::{Encoding, Format, Layout, Size};

const FLOAT: Number = Number::FLOAT;
const USUAL: Tolerance = Tolerance {
    share: 0.01,
    outliers: 0,
};

fn buffer(name: &str, layout: Layout) -> Resource {
    Resource {
        name: name.into(),
        bytes: vec![],
        layout,
        image: None,
        is_result: true,
    }
}

fn image(format: Format, width: u32, height: u32) -> Resource {
    Resource {
        image: Some(Image::flat(format, Size { width, height })),
        ..buffer("output 0", format.layout())
    }
}

fn results<'w>(resource: &'w Resource, bytes: &[u8]) -> Results<'w> {
    Results(vec![Output {
        resource,
        bytes: bytes.to_vec(),
    }])
}

#[test]
fn counts_the_pixels_beyond_the_tolerance() {
    let picture = image(Format::R8G8B8A8_UNORM, 1, 2);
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
        ["output 0: 1 of 2 pixels differ, first at (0, 1): [3, 9, 0, 0] in place of [0, 0, 0, 0]"]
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
    let [first, second] = ["first", "second"].map(|name| {
        buffer(
            name,
            Layout {
                stride: 8,
                scalars: vec![(4, FLOAT)],
            },
        )
    });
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
    let floats = [0.2f32, 7.0, -1.0, 1.0].map(f32::to_le_bytes);
    for (format, stored, shown) in [
        (Format::R8G8B8A8_UNORM, &[1, 2, 3, 4][..], [1, 2, 3, 4]),
        (Format::B8G8R8A8_UNORM, &[1, 2, 3, 4], [3, 2, 1, 4]),
        (
            Format::from_name("R32G32B32A32_SFLOAT").unwrap(),
            floats.as_flattened(),
            [51, 255, 0, 255],
        ),
        (Format::D32_SFLOAT, &floats[0], [51, 51, 51, 255]),
    ] {
        let file = results(&image(format, 1, 1), stored).png(None).unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(file))
            .read_info()
            .unwrap();
        let mut decoded = [0; 4];
        reader.next_frame(&mut decoded).unwrap();
        assert_eq!(decoded, shown, "{format}");
    }

    let buffer = buffer("data", Layout::packed(FLOAT));
    let values = results(
        &buffer,
        [0.1, f32::NAN].map(f32::to_le_bytes).as_flattened(),
    );
    assert_eq!(
        (values.png(None), &*values.buffers_json()),
        (None, "{\"data\":[0.1,\"NaN\"]}\n")
    );
}
