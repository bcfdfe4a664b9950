//! Sampling, on a texture of two by two texels and a second level of one.

use super::*;
use crate::pipeline::{AddressMode, BorderColour, Descriptor, Filter, Format, Image, Sampler};

/// The red of each texel.
const REDS: [u8; 5] = [0, 100, 40, 60, 255];

/// The red that an instruction gets, which it finds in `%sampled` or `%image`.
fn red(sampler: Sampler, instruction: &str) -> String {
    let globals = "
        %flat = OpTypeImage %float 2D 0 0 0 1 Unknown
        %combined = OpTypeSampledImage %flat
        %bound = OpTypePointer UniformConstant %combined
        %texture = OpVariable %bound UniformConstant";
    let body = format!(
        "%sampled = OpLoad %combined %texture
        %image = OpImage %flat %sampled
        %texel = {instruction}
        OpStore %colour %texel"
    );
    let mut workload = fragment(
        "OpDecorate %texture DescriptorSet 0\nOpDecorate %texture Binding 0",
        globals,
        &body,
    );
    let descriptor = &mut workload.pipelines[0].bindings[0].descriptors[0];
    let resource = descriptor.resource().unwrap();
    *descriptor = Descriptor::Image {
        resource,
        base_level: 0,
        sampler: Some(sampler),
    };
    workload[resource].image = Some(
        Image::flat(
            Format::R8G8B8A8_UNORM,
            Size {
                width: 2,
                height: 2,
            },
        )
        .with_levels(2),
    );
    workload[resource].bytes = REDS.iter().flat_map(|&red| [red, 0, 0, 255]).collect();
    pixel(&workload, [3, 12]).replace(" 0 0 255", "")
}

fn at(sampler: Sampler, coordinates: &str, lod: &str) -> String {
    red(
        sampler,
        &format!("OpImageSampleExplicitLod %vec4 %sampled %vec2({coordinates}) Lod %float({lod})"),
    )
}

fn linear() -> Sampler {
    Sampler {
        mag_filter: Filter::Linear,
        min_filter: Filter::Linear,
        mip_filter: Filter::Linear,
        ..Sampler::default()
    }
}

#[test]
fn the_nearest_texel_may_be_either_where_two_meet() {
    assert_eq!(at(Sampler::default(), "0.75,0.25", "0"), "99..101");
    assert_eq!(at(Sampler::default(), "0.499,0.75", "0"), "39..61");
}

#[test]
fn coordinates_outside_follow_the_address_mode() {
    for (mode, expected) in [
        (AddressMode::Repeat, "39..41"),
        (AddressMode::MirroredRepeat, "59..61"),
        (AddressMode::ClampToEdge, "59..61"),
        (AddressMode::ClampToBorder, "255 255 255 255"),
    ] {
        let sampler = Sampler {
            address_modes: [mode; 3],
            border: BorderColour::FloatOpaqueWhite,
            ..Sampler::default()
        };
        assert_eq!(at(sampler, "1.25,0.75", "0"), expected);
    }
}

#[test]
fn a_linear_filter_gives_a_range_around_the_mean() {
    assert_eq!(at(linear(), "0.5,0.5", "0"), "48..52");
    assert_eq!(at(linear(), "0.51,0.25", "0"), "48..58");
    assert_eq!(at(linear(), "0.25,0.25", "0.5"), "125..130");
}

#[test]
fn derivatives_choose_the_level() {
    let implicit = "OpImageSampleImplicitLod %vec4 %sampled %uv";
    assert_eq!(red(Sampler::default(), implicit), "39..41");
    let gradients = "OpImageSampleExplicitLod %vec4 %sampled %uv Grad %vec2(2,0) %vec2(0,0)";
    assert_eq!(red(Sampler::default(), gradients), "255");
}

#[test]
fn a_fetch_outside_is_undefined() {
    let fetch = |at, level| {
        red(
            Sampler::default(),
            &format!("OpImageFetch %vec4 %image %ivec2({at}) Lod %int({level})"),
        )
    };
    assert_eq!([fetch("1,1", 0), fetch("0,0", 1)], ["59..61", "255"]);
    assert!(fetch("1,0", 1).starts_with("undefined") && fetch("0,0", 2).starts_with("undefined"));
}

#[test]
fn a_gather_goes_anticlockwise_from_the_bottom_left() {
    assert_eq!(
        red(
            linear(),
            "OpImageGather %vec4 %sampled %vec2(0.5,0.5) %int(0)"
        ),
        "39..41 59..61 99..101 0"
    );
}
