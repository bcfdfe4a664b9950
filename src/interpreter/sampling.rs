//! Reading an image through a sampler.
//!
//! Devices differ in the level that they choose, and may keep only four bits of a position between
//! texels or between levels. Between texel centres a linear filter is linear in each coordinate, so
//! its extremes over a range of coordinates lie at the range's ends and at the centres within it.
//! The result is the hull of the filter at all those points, on every level that may be chosen.

use std::f64::consts::SQRT_2;

use smallvec::SmallVec;

use super::interval::{Interval, Precision};
use super::memory::{Doubts, Memory};
use super::rule::Rule;
use super::texels::{decode, step, texel_format, texel_offset};
use super::value::{Cause, Origin};
use crate::pipeline::{AddressMode, BorderColour, CompareOp, Filter, Image, ImageKind, Sampler};

/// Red, green, blue and alpha.
pub type Colour = [Interval; 4];

/// The most texels along one axis that a range of coordinates may touch.
const MOST_TEXELS: i64 = 4;
/// Every device allows a bias of this much, and may clamp a larger one.
const LEAST_MAX_BIAS: f64 = 2.0;
/// Stands for any level of detail.
const ANY_LOD: Interval = Interval::new(-64.0, 64.0);

pub struct Texture<'a> {
    pub image: &'a Image,
    pub sampler: Sampler,
    pub memory: &'a Memory,
    pub doubts: &'a Doubts,
    pub origin: Origin,
}

/// The operands of one invocation.
pub struct Lookup {
    /// With the layer after the others.
    pub coordinates: [Interval; 4],
    pub offset: [i64; 3],
    pub lod: Lod,
    pub min_lod: Interval,
    pub reference: Option<Interval>,
}

pub enum Lod {
    Explicit(Interval),
    /// The derivatives of the coordinates across and down, and a bias.
    Gradients([[Interval; 3]; 2], Interval),
    Unknown,
}

/// A lookup, brought to one layer or face.
struct Site {
    coordinates: [Interval; 3],
    layer: i64,
    offset: [i64; 3],
    lod: Interval,
    reference: Option<Interval>,
}

/// Outwards to the sixteenths that every device keeps.
fn snapped(range: Interval) -> Interval {
    Interval::new(
        (range.low * 16.0).floor() / 16.0,
        (range.high * 16.0).ceil() / 16.0,
    )
}

/// The ends of a range and the whole numbers within it, each as a whole part and a fraction.
fn breakpoints(range: Interval) -> impl Iterator<Item = (i64, f64)> + Clone {
    let within = (range.low.floor() as i64 + 1..range.high.ceil() as i64).map(|it| it as f64);
    let all = [range.low]
        .into_iter()
        .chain(within)
        .chain((!range.is_point()).then_some(range.high));
    all.map(|it| (it.floor() as i64, it - it.floor()))
}

fn hull(a: Colour, b: Colour) -> Colour {
    std::array::from_fn(|at| a[at].hull(b[at]))
}

/// `a` with a share of `b`, which is not looked at if the share is none.
fn blend(a: Colour, share: f64, b: impl FnOnce() -> Colour) -> Colour {
    if share == 0.0 {
        return a;
    }
    let (b, mix) = (b(), |a: f64, b: f64| a + (b - a) * share);
    std::array::from_fn(|at| Interval::new(mix(a[at].low, b[at].low), mix(a[at].high, b[at].high)))
}

/// Whether `a` stands so to `b`.
pub fn compare(op: CompareOp, a: Interval, b: Interval) -> Result<bool, Rule> {
    Ok(match op {
        CompareOp::Never => false,
        CompareOp::Less => a.is_less(b)?,
        CompareOp::Equal => a.is_equal(b)?,
        CompareOp::LessOrEqual => !b.is_less(a)?,
        CompareOp::Greater => b.is_less(a)?,
        CompareOp::NotEqual => !a.is_equal(b)?,
        CompareOp::GreaterOrEqual => !a.is_less(b)?,
        CompareOp::Always => true,
    })
}

/// How many coordinates find a texel in one layer or face.
pub fn axes(kind: ImageKind) -> usize {
    match kind {
        ImageKind::D1 | ImageKind::D1Array => 1,
        ImageKind::D3 => 3,
        _ => 2,
    }
}

pub fn is_cube(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::Cube | ImageKind::CubeArray)
}

impl Texture<'_> {
    fn blame(&self, rule: Rule) -> Cause {
        Cause {
            rule,
            origin: self.origin,
        }
    }

    pub fn sample(&self, lookup: &Lookup) -> Result<Colour, Cause> {
        let site = self.site(lookup)?;
        let (lod, sampler) = (self.clamped(site.lod, lookup), &self.sampler);
        let magnified = (lod.low <= 0.0)
            .then(|| self.filter(&site, 0, sampler.mag_filter))
            .transpose()?;
        if let Some(colour) = magnified.filter(|_| lod.high <= 0.0) {
            return Ok(colour);
        }
        let levels = self.levels(lod);
        let first = levels.low as u32;
        let colours = (first..=levels.high.ceil() as u32)
            .map(|it| self.filter(&site, it, sampler.min_filter));
        let colours = colours.collect::<Result<SmallVec<[Colour; 4]>, _>>()?;
        let blends = breakpoints(levels).map(|(level, share)| {
            let at = level as usize - first as usize;
            self.with_rounding(blend(colours[at], share, || colours[at + 1]), &colours)
        });
        Ok(blends
            .chain(magnified)
            .reduce(hull)
            .expect("a range has an end"))
    }

    /// The four texels that a linear filter would use, in the order of `OpImageGather`.
    pub fn gather(&self, lookup: &Lookup) -> Result<[Colour; 4], Cause> {
        let site = self.site(lookup)?;
        let mut texels = [[Interval::ZERO; 4]; 4];
        let [u, v] = [0, 1].map(|axis| self.position(&site, 0, axis, Filter::Linear));
        let [u, v] = [u?, v?].map(|it| {
            it.stepped(f64::floor)
                .map_err(|_| self.blame(Rule::CloseTexels))
        });
        let (u, v) = (u?.low as i64, v?.low as i64);
        for (texel, [right, down]) in texels.iter_mut().zip([[0, 1], [1, 1], [1, 0], [0, 0]]) {
            *texel = self.texel(&site, 0, [u + right, v + down, 0], Filter::Linear)?;
        }
        Ok(texels)
    }

    /// The level that would be read, and the level of detail before it is clamped.
    pub fn query_lod(&self, lookup: &Lookup) -> Result<[Interval; 2], Cause> {
        let lod = self.site(lookup)?.lod;
        if lod.low <= ANY_LOD.low {
            return Err(self.blame(Rule::NoPrecision));
        }
        Ok([self.levels(self.clamped(lod, lookup)), lod])
    }

    fn clamped(&self, lod: Interval, lookup: &Lookup) -> Interval {
        lod.max(lookup.min_lod)
            .clamp(self.sampler.min_lod.into(), self.sampler.max_lod.into())
    }

    fn levels(&self, lod: Interval) -> Interval {
        let levels = lod.clamp(0.0, f64::from(self.image.levels() - 1));
        match self.sampler.mip_filter {
            Filter::Linear => snapped(levels),
            Filter::Nearest => Interval::new(
                (levels.low - 0.5).ceil().max(0.0),
                (levels.high + 0.5).floor(),
            ),
        }
    }

    fn site(&self, lookup: &Lookup) -> Result<Site, Cause> {
        let is_filtered =
            [self.sampler.mag_filter, self.sampler.min_filter].contains(&Filter::Linear);
        if lookup.reference.is_some() != self.sampler.compare.is_some()
            || is_filtered && self.image.format.is_integer()
        {
            return Err(self.blame(Rule::WrongFormat));
        }
        let (kind, [s, t, r, _]) = (self.image.kind, lookup.coordinates);
        let (mut coordinates, mut layer) = ([s, t, r], 0);
        let mut gradients = match lookup.lod {
            Lod::Gradients(gradients, _) => gradients,
            _ => [[Interval::ZERO; 3]; 2],
        };
        let faces = if is_cube(kind) { 6 } else { 1 };
        if is_cube(kind) {
            layer =
                project_on_face(&mut coordinates, &mut gradients).map_err(|it| self.blame(it))?;
        }
        if matches!(
            kind,
            ImageKind::D1Array | ImageKind::D2Array | ImageKind::CubeArray
        ) {
            let last = (self.image.layers / faces).saturating_sub(1);
            let wanted =
                lookup.coordinates[axes(kind) + usize::from(is_cube(kind))].clamp(0.0, last.into());
            // A half may be rounded either way.
            let (least, most) = ((wanted.low - 0.5).ceil(), (wanted.high + 0.5).floor());
            if least != most {
                return Err(self.blame(Rule::CloseTexels));
            }
            layer += i64::from(faces) * most as i64;
        }
        let lod = match lookup.lod {
            Lod::Explicit(lod) => lod,
            Lod::Gradients(_, bias) => self
                .lod(gradients)
                .plus(bias.hull(bias.clamp(-LEAST_MAX_BIAS, LEAST_MAX_BIAS))),
            Lod::Unknown => ANY_LOD,
        };
        Ok(Site {
            coordinates,
            layer,
            offset: lookup.offset,
            lod: snapped(lod),
            reference: lookup.reference,
        })
    }

    /// A device may take any length for a gradient from its longest component to √2 times their sum.
    fn lod(&self, gradients: [[Interval; 3]; 2]) -> Interval {
        let length = |gradient: [Interval; 3]| {
            let sides = self.image.extent.map(|it| Interval::point(it.into()));
            let texels =
                (0..axes(self.image.kind)).map(|axis| gradient[axis].abs().times(sides[axis]));
            texels.fold(Interval::ZERO, |all, it| {
                Interval::new(all.low.max(it.low), all.high + SQRT_2 * it.high)
            })
        };
        let lod = length(gradients[0])
            .max(length(gradients[1]))
            .map(f64::log2);
        lod.widened(1.0 / 16.0).clamp(ANY_LOD.low, ANY_LOD.high)
    }

    /// In texels, where the whole numbers are the points at which the filter takes up a new one.
    fn position(
        &self,
        site: &Site,
        level: u32,
        axis: usize,
        filter: Filter,
    ) -> Result<Interval, Cause> {
        if axis >= axes(self.image.kind) {
            return Ok(Interval::ZERO);
        }
        let size = if self.sampler.is_normalised {
            self.image.level_extent(level)[axis]
        } else {
            1
        };
        let scaled = Precision::Single.mul(site.coordinates[axis], Interval::point(size.into()));
        let shift = site.offset[axis] as f64 - if filter == Filter::Linear { 0.5 } else { 0.0 };
        // Devices hold positions in fixed point, and only promise small offsets.
        let is_near =
            |it: &Interval| it.magnitude() < 32768.0 && (-8..8).contains(&site.offset[axis]);
        let scaled = scaled
            .ok()
            .filter(is_near)
            .ok_or(self.blame(Rule::NoPrecision))?;
        Ok(snapped(scaled).map(|it| it + shift))
    }

    fn filter(&self, site: &Site, level: u32, filter: Filter) -> Result<Colour, Cause> {
        let mut positions = [Interval::ZERO; 3];
        for (axis, position) in positions.iter_mut().enumerate() {
            *position = self.position(site, level, axis, filter)?;
            if filter == Filter::Nearest {
                *position = position.map(f64::floor);
            }
        }
        let first = positions.map(|it| it.low.floor() as i64);
        let counts: [i64; 3] =
            std::array::from_fn(|axis| positions[axis].high.ceil() as i64 - first[axis] + 1);
        if counts.iter().any(|&count| count > MOST_TEXELS) {
            return Err(self.blame(Rule::CloseTexels));
        }
        let mut texels = SmallVec::<[Colour; 9]>::new();
        for number in 0..counts.iter().product() {
            let within = [
                number % counts[0],
                number / counts[0] % counts[1],
                number / counts[0] / counts[1],
            ];
            texels.push(self.texel(
                site,
                level,
                std::array::from_fn(|axis| first[axis] + within[axis]),
                filter,
            )?);
        }
        // How a device weighs the results of depth comparisons is up to it.
        if filter == Filter::Nearest || site.reference.is_some() {
            return Ok(texels
                .into_iter()
                .reduce(hull)
                .expect("a footprint has a texel"));
        }
        let texel = |x: i64, y: i64, z: i64| {
            texels
                [(x - first[0] + counts[0] * (y - first[1] + counts[1] * (z - first[2]))) as usize]
        };
        let mut result = None;
        for (z, back) in breakpoints(positions[2]) {
            for (y, down) in breakpoints(positions[1]) {
                for (x, right) in breakpoints(positions[0]) {
                    let row = |y, z| blend(texel(x, y, z), right, || texel(x + 1, y, z));
                    let slice = |z| blend(row(y, z), down, || row(y + 1, z));
                    let colour = blend(slice(z), back, || slice(z + 1));
                    result = Some(result.map_or(colour, |it| hull(it, colour)));
                }
            }
        }
        Ok(self.with_rounding(result.expect("a range has an end"), &texels))
    }

    /// Allows for a filter's arithmetic, which we take never to leave the range of its inputs.
    fn with_rounding(&self, colour: Colour, inputs: &[Colour]) -> Colour {
        let all = inputs.iter().copied().fold(colour, hull);
        let channels = texel_format(self.image).channels().iter();
        let step = channels.filter_map(|&it| step(it)).fold(0.0, f64::max);
        std::array::from_fn(|at| {
            let error = 1.5 * step + all[at].magnitude() / 512.0;
            colour[at].widened(error).clamp(all[at].low, all[at].high)
        })
    }

    fn texel(
        &self,
        site: &Site,
        level: u32,
        mut at: [i64; 3],
        filter: Filter,
    ) -> Result<Colour, Cause> {
        let sizes = self.image.level_extent(level).map(i64::from);
        for axis in 0..axes(self.image.kind) {
            let mode = match is_cube(self.image.kind) {
                false => self.sampler.address_modes[axis],
                true if filter == Filter::Nearest || (0..sizes[axis]).contains(&at[axis]) => {
                    AddressMode::ClampToEdge
                }
                // The filter reaches round to another face.
                true => return Err(self.blame(Rule::CloseTexels)),
            };
            at[axis] = wrap(mode, at[axis], sizes[axis]);
        }
        let format = texel_format(self.image);
        let offset = texel_offset(self.image, level, at, site.layer);
        let mut colour = [0.0, 0.0, 0.0, 1.0].map(Interval::point);
        for &channel in format.channels() {
            let lane = channel.component.lane();
            colour[lane] = match offset.map(|it| self.memory.channel(it, channel)) {
                None => Interval::point(border(self.sampler.border)[lane]),
                Some(Ok(bits)) => Precision::Single.flushed(decode(channel, bits)),
                Some(Err(mark)) => return Err(self.doubts.explain(mark, self.origin).cause),
            };
            if !colour[lane].length().is_finite() {
                return Err(self.blame(Rule::NotFinite));
            }
        }
        if let Some((reference, op)) = site.reference.zip(self.sampler.compare) {
            // The reference may be brought to the precision and the range of the format.
            let fitted =
                step(format.channels()[0]).map(|step| reference.widened(step).clamp(0.0, 1.0));
            let passes = compare(op, fitted.unwrap_or(reference), colour[0]);
            colour[0] = passes.map_or(Interval::new(0.0, 1.0), |it| Interval::point(it.into()));
        }
        Ok(colour)
    }
}

/// A place outside the image stands for the border.
fn wrap(mode: AddressMode, at: i64, size: i64) -> i64 {
    let mirror = |it: i64| if it < 0 { -1 - it } else { it };
    match mode {
        AddressMode::Repeat => at.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(at.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => at.clamp(0, size - 1),
        AddressMode::ClampToBorder => at,
        AddressMode::MirrorClampToEdge => mirror(at).min(size - 1),
    }
}

fn border(colour: BorderColour) -> [f64; 4] {
    use BorderColour::*;
    match colour {
        FloatTransparentBlack | IntTransparentBlack => [0.0; 4],
        FloatOpaqueBlack | IntOpaqueBlack => [0.0, 0.0, 0.0, 1.0],
        FloatOpaqueWhite | IntOpaqueWhite => [1.0; 4],
    }
}

/// Turns a direction and its derivatives into those on a face of a cube, and returns the face.
fn project_on_face(
    direction: &mut [Interval; 3],
    gradients: &mut [[Interval; 3]; 2],
) -> Result<i64, Rule> {
    let sizes = direction.map(Interval::abs);
    let is_major =
        |&axis: &usize| (1..3).all(|other| sizes[axis].low > sizes[(axis + other) % 3].high);
    let axis = (0..3).find(is_major).ok_or(Rule::CloseTexels)?;
    let face = 2 * axis + usize::from(direction[axis].low < 0.0);
    let turned = |[x, y, z]: [Interval; 3]| {
        [
            [-z, -y, x],
            [z, -y, -x],
            [x, z, y],
            [x, -z, -y],
            [x, -y, z],
            [-x, -y, -z],
        ][face]
    };
    let (p, half) = (Precision::Single, Interval::point(0.5));
    let [s, t, major] = turned(*direction);
    for (axis, ratio) in [p.div(s, major)?, p.div(t, major)?].into_iter().enumerate() {
        direction[axis] = p.add(p.mul(ratio, half)?, half)?;
    }
    for gradient in gradients {
        let change = turned(*gradient);
        for (axis, along) in [s, t].into_iter().enumerate() {
            let shift = p.sub(change[axis], p.mul(p.div(along, major)?, change[2])?)?;
            gradient[axis] = p.mul(p.div(shift, major)?, half)?;
        }
    }
    Ok(face as i64)
}
