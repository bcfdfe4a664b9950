//! `SAMPLER`.

use crate::amber::error::Result;
use crate::amber::names::{ADDRESS_MODES, BORDER_COLOURS, COMPARE_OPS, FILTERS};
use crate::amber::words::Words;
use crate::pipeline::{CompareOp, Sampler};

pub fn read_sampler(words: &mut Words) -> Result<Sampler> {
    let mut sampler = Sampler::default();
    let (mut compares, mut compare_op) = (false, CompareOp::Never);
    while words.peek().is_some() {
        let axes = ["ADDRESS_MODE_U", "ADDRESS_MODE_V", "ADDRESS_MODE_W"];
        if let Some(axis) = axes.iter().position(|keyword| words.take(keyword)) {
            sampler.address_modes[axis] = words.choice(ADDRESS_MODES)?;
            continue;
        }
        let unknown = words.unknown();
        match words.word("an option")? {
            "MAG_FILTER" => sampler.mag_filter = words.choice(FILTERS)?,
            "MIN_FILTER" => sampler.min_filter = words.choice(FILTERS)?,
            "BORDER_COLOR" => sampler.border = words.choice(BORDER_COLOURS)?,
            "MIN_LOD" => sampler.min_lod = words.float()?,
            "MAX_LOD" => sampler.max_lod = words.float()?,
            "NORMALIZED_COORDS" => sampler.is_normalised = true,
            "UNNORMALIZED_COORDS" => {
                sampler.is_normalised = false;
                (sampler.min_lod, sampler.max_lod) = (0.0, 0.0);
            }
            "COMPARE" => compares = words.on_or_off()?,
            "COMPARE_OP" => compare_op = words.choice(COMPARE_OPS)?,
            _ => return Err(unknown),
        }
    }
    if sampler.max_lod < sampler.min_lod {
        return Err(words.start.invalid("its MAX_LOD is below its MIN_LOD"));
    }
    sampler.compare = compares.then_some(compare_op);
    Ok(sampler)
}
