//! Blending a fragment's colour with that of its target.

use crate::interpreter::interval::Interval;
use crate::interpreter::value::Cause;
use crate::pipeline::{Blend, BlendFactor, BlendOp};

/// Red, green, blue and alpha. One that is vague does harm only where it is used.
pub type Colour = [Result<Interval, Cause>; 4];

const ALPHA: usize = 3;

pub fn is_supported(blend: Blend) -> bool {
    [blend.colour, blend.alpha].iter().all(|it| {
        it.source.max(it.destination) < BlendFactor::Src1Colour
            && !matches!(it.op, BlendOp::Advanced(_))
    })
}

/// One component of the result. `error` is what each number that goes in may be off by, as a device
/// may first bring it to the target's precision.
pub fn blend(
    blend: Blend,
    source: Colour,
    target: Colour,
    at: usize,
    error: impl Fn(Interval) -> f64,
) -> Result<Interval, Cause> {
    let equation = if at == ALPHA {
        blend.alpha
    } else {
        blend.colour
    };
    let widen = |it: Interval| {
        if it.is_point() && it.low.fract() == 0.0 {
            it
        } else {
            it.widened(error(it))
        }
    };
    let term = |colour: Colour, which| match factor(which, source, target, at)? {
        Interval::ZERO => Ok(Interval::ZERO),
        factor => Ok(widen(widen(colour[at]?).times(widen(factor)))),
    };
    let (own, old) = (
        || term(source, equation.source),
        || term(target, equation.destination),
    );
    Ok(match equation.op {
        BlendOp::Min => source[at]?.min(target[at]?),
        BlendOp::Max => source[at]?.max(target[at]?),
        BlendOp::Subtract => own()?.plus(-old()?),
        BlendOp::ReverseSubtract => old()?.plus(-own()?),
        BlendOp::Add | BlendOp::Advanced(_) => own()?.plus(old()?),
    })
}

/// The blend constants are zero.
fn factor(
    factor: BlendFactor,
    source: Colour,
    target: Colour,
    at: usize,
) -> Result<Interval, Cause> {
    use BlendFactor::*;
    let rest = |it: Interval| Interval::ONE.plus(-it);
    Ok(match factor {
        One | OneMinusConstantColour | OneMinusConstantAlpha => Interval::ONE,
        SrcColour => source[at]?,
        OneMinusSrcColour => rest(source[at]?),
        DstColour => target[at]?,
        OneMinusDstColour => rest(target[at]?),
        SrcAlpha => source[ALPHA]?,
        OneMinusSrcAlpha => rest(source[ALPHA]?),
        DstAlpha => target[ALPHA]?,
        OneMinusDstAlpha => rest(target[ALPHA]?),
        SrcAlphaSaturate if at == ALPHA => Interval::ONE,
        SrcAlphaSaturate => source[ALPHA]?.min(rest(target[ALPHA]?)),
        _ => Interval::ZERO,
    })
}
