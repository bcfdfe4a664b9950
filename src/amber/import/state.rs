//! The fixed-function state of a pipeline: `VIEWPORT`, `DEPTH`, `STENCIL` and `BLEND`.

use crate::amber::error::Result;
use crate::amber::names::{BLEND_FACTORS, COMPARE_OPS, STENCIL_OPS, blend_ops};
use crate::amber::words::Words;
use crate::pipeline::{
    Blend, CompareOp, Depth, DepthBias, DepthClamp, Graphics, Stencil, StencilFace, Viewport,
};

/// A derived pipeline may turn on a test whose settings its parent gave, so those outlive `TEST off`.
#[derive(Clone)]
pub struct State {
    viewport: Option<Viewport>,
    depth: Depth,
    tests_depth: bool,
    depth_op: CompareOp,
    stencil: Stencil,
    tests_stencil: bool,
    blend: Option<Blend>,
}

impl Default for State {
    fn default() -> State {
        State {
            viewport: None,
            depth: Depth::default(),
            tests_depth: false,
            depth_op: CompareOp::Always,
            stencil: Stencil::default(),
            tests_stencil: false,
            blend: None,
        }
    }
}

impl State {
    /// Without a depth and stencil buffer, Amber tests neither.
    pub fn apply_to(&self, graphics: &mut Graphics) {
        let has_buffer = graphics.depth_stencil.is_some();
        let whole = Graphics::new(graphics.size).viewport;
        graphics.viewport = self.viewport.unwrap_or(whole);
        graphics.depth = Depth {
            test: (self.tests_depth && has_buffer).then_some(self.depth_op),
            write: self.depth.write && has_buffer,
            ..self.depth
        };
        graphics.stencil = (self.tests_stencil && has_buffer).then_some(self.stencil);
        graphics.blend = self.blend;
    }

    pub fn read_viewport(&mut self, words: &mut Words) -> Result<()> {
        let origin = [words.float()?, words.float()?];
        words.keyword("SIZE")?;
        let size = [words.float()?, words.float()?];
        let mut depth = [0.0, 1.0];
        while let Some(end) = ["MIN_DEPTH", "MAX_DEPTH"]
            .iter()
            .position(|it| words.take(it))
        {
            depth[end] = words.float()?;
        }
        self.viewport = Some(Viewport {
            origin,
            size,
            depth,
        });
        Ok(())
    }

    pub fn read_depth(&mut self, words: &mut Words) -> Result<()> {
        let named = |words: &mut Words, name| words.keyword(name).and_then(|()| words.float());
        words.settings(|setting, words| {
            match setting {
                "TEST" => self.tests_depth = words.on_or_off()?,
                "WRITE" => self.depth.write = words.on_or_off()?,
                "COMPARE_OP" => self.depth_op = words.choice(COMPARE_OPS)?,
                "CLAMP" => {
                    let choices = [("on", DepthClamp::On), ("off", DepthClamp::Off)];
                    self.depth.clamp = words.choice(&choices)?;
                }
                // Amber has no way to turn on the test that these are for.
                "BOUNDS" => _ = (named(words, "min")?, named(words, "max")?),
                "BIAS" => {
                    self.depth.bias = Some(DepthBias {
                        constant: named(words, "constant")?,
                        clamp: named(words, "clamp")?,
                        slope: named(words, "slope")?,
                    });
                }
                _ => return Ok(false),
            }
            Ok(true)
        })
    }

    pub fn read_stencil(&mut self, words: &mut Words) -> Result<()> {
        let [front, back] = words.choice(&[
            ("front", [true, false]),
            ("back", [false, true]),
            ("front_and_back", [true, true]),
        ])?;
        let faces = [
            (front, &mut self.stencil.front),
            (back, &mut self.stencil.back),
        ];
        for (_, face) in faces.into_iter().filter(|(is_named, _)| *is_named) {
            words.clone().settings(|setting, words| match setting {
                "TEST" => {
                    self.tests_stencil = words.on_or_off()?;
                    Ok(true)
                }
                _ => read_face_setting(face, setting, words),
            })?;
        }
        words.skip_rest();
        Ok(())
    }

    pub fn read_blend(&mut self, words: &mut Words) -> Result<()> {
        let Blend { colour, alpha } = self.blend.get_or_insert_default();
        words.settings(|setting, words| {
            match setting {
                "SRC_COLOR_FACTOR" => colour.source = words.choice(BLEND_FACTORS)?,
                "DST_COLOR_FACTOR" => colour.destination = words.choice(BLEND_FACTORS)?,
                "COLOR_OP" => colour.op = words.choice(&blend_ops())?,
                "SRC_ALPHA_FACTOR" => alpha.source = words.choice(BLEND_FACTORS)?,
                "DST_ALPHA_FACTOR" => alpha.destination = words.choice(BLEND_FACTORS)?,
                "ALPHA_OP" => alpha.op = words.choice(&blend_ops())?,
                _ => return Ok(false),
            }
            Ok(true)
        })
    }
}

fn read_face_setting(face: &mut StencilFace, setting: &str, words: &mut Words) -> Result<bool> {
    match setting {
        "FAIL_OP" => face.fail = words.choice(STENCIL_OPS)?,
        "PASS_OP" => face.pass = words.choice(STENCIL_OPS)?,
        "DEPTH_FAIL_OP" => face.depth_fail = words.choice(STENCIL_OPS)?,
        "COMPARE_OP" => face.compare = words.choice(COMPARE_OPS)?,
        "COMPARE_MASK" => face.compare_mask = words.u32()?,
        "WRITE_MASK" => face.write_mask = words.u32()?,
        "REFERENCE" => face.reference = words.u32()?,
        _ => return Ok(false),
    }
    Ok(true)
}
