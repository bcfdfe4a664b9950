//! What a graphics pipeline draws on, and its fixed-function state.
//!
//! What Amber cannot set is the same in every pipeline: no face is culled, counter-clockwise is the front, lines
//! are one pixel wide, primitives do not restart, and the blend constants are zero.

use super::{Format, ResourceId, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct Graphics {
    /// Of the framebuffer. Each target has at least this size, at its level.
    pub size: Size,
    /// At most one for each location. They keep their contents until they are drawn on or cleared.
    pub targets: Vec<Target>,
    pub depth_stencil: Option<ResourceId>,
    /// The formats of input attachments, by index. A pipeline that has any is only compiled.
    pub input_attachments: Vec<Option<Format>>,
    pub viewport: Viewport,
    pub polygon_mode: PolygonMode,
    pub patch_control_points: u32,
    pub depth: Depth,
    /// `None` if the test is off.
    pub stencil: Option<Stencil>,
    /// For all targets.
    pub blend: Option<Blend>,
}

impl Graphics {
    /// With no targets, and Amber's defaults: the viewport is the whole framebuffer, and all tests are off.
    pub fn new(size: Size) -> Graphics {
        Graphics {
            size,
            targets: vec![],
            depth_stencil: None,
            input_attachments: vec![],
            viewport: Viewport {
                origin: [0.0; 2],
                size: [size.width as f32, size.height as f32],
                depth: [0.0, 1.0],
            },
            polygon_mode: PolygonMode::Fill,
            patch_control_points: 3,
            depth: Depth::default(),
            stencil: None,
            blend: None,
        }
    }
}

/// The image behind an output of the fragment shader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub location: u32,
    pub resource: ResourceId,
    pub level: u32,
    /// The channels that a draw writes: bit 0 is red, and bit 3 alpha.
    pub write_mask: u32,
    /// For a multisampled target, the image that gets the mean of its samples after each draw and clear.
    pub resolve: Option<ResourceId>,
}

impl Target {
    pub const ALL_CHANNELS: u32 = 0b1111;

    /// All channels of level 0.
    pub fn new(location: u32, resource: ResourceId) -> Target {
        Target {
            location,
            resource,
            level: 0,
            write_mask: Target::ALL_CHANNELS,
            resolve: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub origin: [f32; 2],
    pub size: [f32; 2],
    /// What depths of 0 and 1 become.
    pub depth: [f32; 2],
}

/// With the numbers of `VkPolygonMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolygonMode {
    Fill,
    Line,
    Point,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Depth {
    /// `None` if the test is off, and then nothing is written either.
    pub test: Option<CompareOp>,
    pub write: bool,
    pub clamp: DepthClamp,
    /// The limits of the depth bounds test, if it is on. Amber's `BOUNDS` does not turn it on.
    pub bounds: Option<[f32; 2]>,
    /// `None` if it is off.
    pub bias: Option<DepthBias>,
}

/// Whether depths outside the viewport's range are clamped, where they would be clipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthClamp {
    #[default]
    Off,
    On,
    /// On, unless the device lacks the feature.
    WherePossible,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthBias {
    pub constant: f32,
    pub clamp: f32,
    pub slope: f32,
}

/// With the numbers of `VkCompareOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stencil {
    pub front: StencilFace,
    pub back: StencilFace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StencilFace {
    pub fail: StencilOp,
    pub pass: StencilOp,
    pub depth_fail: StencilOp,
    pub compare: CompareOp,
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

/// Passes always, and changes nothing.
impl Default for StencilFace {
    fn default() -> StencilFace {
        StencilFace {
            fail: StencilOp::Keep,
            pass: StencilOp::Keep,
            depth_fail: StencilOp::Keep,
            compare: CompareOp::Always,
            compare_mask: u32::MAX,
            write_mask: u32::MAX,
            reference: 0,
        }
    }
}

/// With the numbers of `VkStencilOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementAndClamp,
    DecrementAndClamp,
    Invert,
    IncrementAndWrap,
    DecrementAndWrap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    pub colour: BlendEquation,
    pub alpha: BlendEquation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlendEquation {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}

/// Gives the source.
impl Default for BlendEquation {
    fn default() -> BlendEquation {
        BlendEquation {
            source: BlendFactor::One,
            destination: BlendFactor::Zero,
            op: BlendOp::Add,
        }
    }
}

/// With the numbers of `VkBlendFactor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlendFactor {
    Zero,
    One,
    SrcColour,
    OneMinusSrcColour,
    DstColour,
    OneMinusDstColour,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstAlpha,
    OneMinusDstAlpha,
    ConstantColour,
    OneMinusConstantColour,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SrcAlphaSaturate,
    Src1Colour,
    OneMinusSrc1Colour,
    Src1Alpha,
    OneMinusSrc1Alpha,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
    /// One of `VK_EXT_blend_operation_advanced`, counted from `VK_BLEND_OP_ZERO_EXT`.
    Advanced(u8),
}
