//! Amber's words for the values of a pipeline. The first word for a value is the one that we write.

use crate::pipeline::{
    AddressMode, BlendFactor, BlendOp, BorderColour, CompareOp, Comparison, DescriptorKind,
    Encoding, Filter, Number, PolygonMode, Rate, Stage, StencilOp, Topology,
};

pub type Table<T> = &'static [(&'static str, T)];

pub const STAGES: Table<Stage> = &[
    ("vertex", Stage::Vertex),
    ("tessellation_control", Stage::TessellationControl),
    ("tessellation_evaluation", Stage::TessellationEvaluation),
    ("geometry", Stage::Geometry),
    ("fragment", Stage::Fragment),
    ("compute", Stage::Compute),
];

pub const NUMBERS: Table<Number> = &[
    ("int8", Number::new(Encoding::Signed, 1)),
    ("int16", Number::new(Encoding::Signed, 2)),
    ("int32", Number::new(Encoding::Signed, 4)),
    ("int64", Number::new(Encoding::Signed, 8)),
    ("uint8", Number::new(Encoding::Unsigned, 1)),
    ("uint16", Number::new(Encoding::Unsigned, 2)),
    ("uint32", Number::new(Encoding::Unsigned, 4)),
    ("uint64", Number::new(Encoding::Unsigned, 8)),
    ("float16", Number::new(Encoding::Float, 2)),
    ("float", Number::new(Encoding::Float, 4)),
    ("double", Number::new(Encoding::Float, 8)),
];

pub const DESCRIPTOR_KINDS: Table<DescriptorKind> = {
    use DescriptorKind::*;
    &[
        ("uniform", UniformBuffer),
        ("storage", StorageBuffer),
        ("uniform_dynamic", UniformBufferDynamic),
        ("storage_dynamic", StorageBufferDynamic),
        ("uniform_texel_buffer", UniformTexelBuffer),
        ("storage_texel_buffer", StorageTexelBuffer),
        ("storage_image", StorageImage),
        ("sampled_image", SampledImage),
        ("combined_image_sampler", CombinedImageSampler),
    ]
};

pub const FILTERS: Table<Filter> = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];

pub const ADDRESS_MODES: Table<AddressMode> = &[
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
    // Amber reads the first spelling, and documents the second.
    ("mirror_clamp_to_edge", AddressMode::MirrorClampToEdge),
    ("mirrored_clamp_to_edge", AddressMode::MirrorClampToEdge),
];

pub const BORDER_COLOURS: Table<BorderColour> = {
    use BorderColour::*;
    &[
        ("float_transparent_black", FloatTransparentBlack),
        ("int_transparent_black", IntTransparentBlack),
        ("float_opaque_black", FloatOpaqueBlack),
        ("int_opaque_black", IntOpaqueBlack),
        ("float_opaque_white", FloatOpaqueWhite),
        ("int_opaque_white", IntOpaqueWhite),
    ]
};

pub const COMPARE_OPS: Table<CompareOp> = &[
    ("never", CompareOp::Never),
    ("less", CompareOp::Less),
    ("equal", CompareOp::Equal),
    ("less_or_equal", CompareOp::LessOrEqual),
    ("greater", CompareOp::Greater),
    ("not_equal", CompareOp::NotEqual),
    ("greater_or_equal", CompareOp::GreaterOrEqual),
    ("always", CompareOp::Always),
];

pub const STENCIL_OPS: Table<StencilOp> = &[
    ("keep", StencilOp::Keep),
    ("zero", StencilOp::Zero),
    ("replace", StencilOp::Replace),
    ("increment_and_clamp", StencilOp::IncrementAndClamp),
    ("decrement_and_clamp", StencilOp::DecrementAndClamp),
    ("invert", StencilOp::Invert),
    ("increment_and_wrap", StencilOp::IncrementAndWrap),
    ("decrement_and_wrap", StencilOp::DecrementAndWrap),
];

pub const POLYGON_MODES: Table<PolygonMode> = &[
    ("fill", PolygonMode::Fill),
    ("line", PolygonMode::Line),
    ("point", PolygonMode::Point),
];

pub const BLEND_FACTORS: Table<BlendFactor> = {
    use BlendFactor::*;
    &[
        ("zero", Zero),
        ("one", One),
        ("src_color", SrcColour),
        ("one_minus_src_color", OneMinusSrcColour),
        ("dst_color", DstColour),
        ("one_minus_dst_color", OneMinusDstColour),
        ("src_alpha", SrcAlpha),
        ("one_minus_src_alpha", OneMinusSrcAlpha),
        ("dst_alpha", DstAlpha),
        ("one_minus_dst_alpha", OneMinusDstAlpha),
        ("constant_color", ConstantColour),
        ("one_minus_constant_color", OneMinusConstantColour),
        // Amber reads the first spelling, and documents the second.
        ("costant_alpha", ConstantAlpha),
        ("constant_alpha", ConstantAlpha),
        ("one_minus_constant_alpha", OneMinusConstantAlpha),
        ("src_alpha_saturate", SrcAlphaSaturate),
        ("src1_color", Src1Colour),
        ("one_minus_src1_color", OneMinusSrc1Colour),
        ("src1_alpha", Src1Alpha),
        ("one_minus_src1_alpha", OneMinusSrc1Alpha),
    ]
};

const BASIC_BLEND_OPS: Table<BlendOp> = &[
    ("add", BlendOp::Add),
    ("substract", BlendOp::Subtract),
    ("reverse_substract", BlendOp::ReverseSubtract),
    ("min", BlendOp::Min),
    ("max", BlendOp::Max),
];

/// In the order of their numbers.
const ADVANCED_BLEND_OPS: &str = "zero src dst src_over dst_over src_in dst_in src_out dst_out \
    src_atop dst_atop xor multiply screen overlay darken lighten color_dodge color_burn hard_light \
    soft_light difference exclusion invert invert_rgb linear_dodge linear_burn vivid_light \
    linear_light pin_light hard_mix hsl_hue hsl_saturation hsl_color hsl_luminosity plus \
    plus_clamped plus_clamped_alpha plus_darker minus minus_clamped contrast invert_org red green blue";

pub fn blend_ops() -> Vec<(&'static str, BlendOp)> {
    let advanced = ADVANCED_BLEND_OPS
        .split(' ')
        .zip((0..=u8::MAX).map(BlendOp::Advanced));
    BASIC_BLEND_OPS.iter().copied().chain(advanced).collect()
}

pub const RATES: Table<Rate> = &[("vertex", Rate::Vertex), ("instance", Rate::Instance)];

pub const TOPOLOGIES: Table<Topology> = {
    use Topology::*;
    &[
        ("POINT_LIST", PointList),
        ("LINE_LIST", LineList),
        ("LINE_STRIP", LineStrip),
        ("TRIANGLE_LIST", TriangleList),
        ("TRIANGLE_STRIP", TriangleStrip),
        ("TRIANGLE_FAN", TriangleFan),
        ("LINE_LIST_WITH_ADJACENCY", LineListWithAdjacency),
        ("LINE_STRIP_WITH_ADJACENCY", LineStripWithAdjacency),
        ("TRIANGLE_LIST_WITH_ADJACENCY", TriangleListWithAdjacency),
        ("TRIANGLE_STRIP_WITH_ADJACENCY", TriangleStripWithAdjacency),
        ("PATCH_LIST", PatchList),
        ("GL_POINTS", PointList),
        ("GL_LINES", LineList),
        ("GL_LINE_STRIP", LineStrip),
        ("GL_TRIANGLES", TriangleList),
        ("GL_TRIANGLE_STRIP", TriangleStrip),
        ("GL_TRIANGLE_FAN", TriangleFan),
        ("GL_LINES_ADJACENCY", LineListWithAdjacency),
        ("GL_LINE_STRIP_ADJACENCY", LineStripWithAdjacency),
        ("GL_TRIANGLES_ADJACENCY", TriangleListWithAdjacency),
        ("GL_TRIANGLE_STRIP_ADJACENCY", TriangleStripWithAdjacency),
        ("GL_PATCHES", PatchList),
    ]
};

pub const COMPARISONS: Table<Comparison> = &[
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::LessOrEqual),
    ("GT", Comparison::Greater),
    ("GE", Comparison::GreaterOrEqual),
];
