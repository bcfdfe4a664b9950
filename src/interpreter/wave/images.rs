//! Image instructions, one lane at a time.

use super::{Context, Wave, exact};
use crate::interpreter::bindings::View;
use crate::interpreter::error::Error;
use crate::interpreter::interval::Interval;
use crate::interpreter::program::{Address, ImageAction, ImageStep, Sampling};
use crate::interpreter::races::Access;
use crate::interpreter::registers::{Register, lanes};
use crate::interpreter::rule::Rule;
use crate::interpreter::sampling::{Lod, Lookup, Texture, axes, is_cube};
use crate::interpreter::texels::{Texel, encode, read_component, texel_format, texel_offset};
use crate::interpreter::value::{Cause, Value, Width};
use crate::pipeline::Image;

/// The results of one lane, or why they are all vague.
type Results = Result<[Value; 4], Cause>;

impl Wave {
    pub(super) fn image(&mut self, cx: &mut Context, step: &ImageStep) -> Result<(), Error> {
        self.require_exact(cx, step.image, Rule::UndefinedAddress)?;
        if let ImageAction::Sample(it) | ImageAction::Gather(it, _) | ImageAction::QueryLod(it) =
            &step.action
        {
            self.require_exact(cx, it.sampler, Rule::UndefinedAddress)?;
        } else {
            for &coordinate in &step.coordinates {
                self.require_exact(cx, coordinate, Rule::UndefinedAddress)?;
            }
        }
        for lane in lanes(self.mask) {
            let view = self.view(cx, step.image, lane)?;
            let image = view.image.as_ref().ok_or_else(|| unbound("an image"))?;
            if image.samples != 1 {
                return Err(Error::unsupported("multisampled images"));
            }
            let results = match &step.action {
                ImageAction::Sample(sampling)
                | ImageAction::Gather(sampling, _)
                | ImageAction::QueryLod(sampling) => {
                    let texture = Texture {
                        image,
                        sampler: self
                            .view(cx, sampling.sampler, lane)?
                            .sampler
                            .ok_or_else(|| unbound("a sampler"))?,
                        memory: &cx.machine.memories[view.memory],
                        doubts: &cx.machine.doubts,
                        origin: self.origin,
                    };
                    self.sample(step, sampling, &texture, lane)
                }
                ImageAction::QuerySize { level } => self.size(image, *level, lane),
                ImageAction::QueryLevels => Ok([Value::Exact(image.levels().into()); 4]),
                _ => self.access_texel(cx, step, (view, image), lane)?,
            };
            for (at, &result) in step.results.iter().enumerate().take(4) {
                self.registers
                    .set(result, lane, results.map_or_else(Value::Vague, |it| it[at]));
            }
        }
        Ok(())
    }

    fn view<'a>(
        &self,
        cx: &Context<'a, '_>,
        handle: Register,
        lane: usize,
    ) -> Result<&'a View, Error> {
        let descriptor = exact(self.registers.get(handle, lane));
        cx.bindings
            .views
            .get(descriptor as usize)
            .ok_or_else(|| unbound("a descriptor"))
    }

    /// Zero for those that are not given.
    fn integers<const N: usize>(
        &self,
        registers: &[Register],
        lane: usize,
    ) -> Result<[i64; N], Cause> {
        let mut integers = [0; N];
        for (integer, &register) in integers.iter_mut().zip(registers) {
            *integer = Width::WORD.signed(self.registers.get(register, lane).bits(self.origin)?);
        }
        Ok(integers)
    }

    fn floats<const N: usize>(
        &self,
        registers: &[Register],
        lane: usize,
    ) -> Result<[Interval; N], Cause> {
        let mut floats = [Interval::ZERO; N];
        for (float, &register) in floats.iter_mut().zip(registers) {
            let value = self.registers.get(register, lane);
            *float = Interval::of(value, Width::WORD)
                .map_err(|rule| value.cause().unwrap_or(self.blame(rule)))?;
        }
        Ok(floats)
    }

    fn level(&self, image: &Image, level: Register, lane: usize) -> Result<u32, Cause> {
        let [level] = self.integers(&[level], lane)?;
        u32::try_from(level)
            .ok()
            .filter(|&it| it < image.levels())
            .ok_or(self.blame(Rule::NoSuchTexel))
    }

    fn size(&self, image: &Image, level: Register, lane: usize) -> Results {
        let [width, height, depth] = image.level_extent(self.level(image, level, lane)?);
        let mut size = [width, height, depth, 0];
        size[axes(image.kind)] = image.layers / if is_cube(image.kind) { 6 } else { 1 };
        Ok(size.map(|it| Value::Exact(it.into())))
    }

    /// Where in its memory the texel lies that a lane's integer coordinates name.
    fn texel(&self, step: &ImageStep, image: &Image, lane: usize) -> Result<usize, Cause> {
        let level = match step.action {
            ImageAction::Fetch { level } => self.level(image, level, lane)?,
            _ => 0,
        };
        let (given, shift): ([i64; 4], [i64; 3]) = (
            self.integers(&step.coordinates, lane)?,
            self.integers(&step.offset, lane)?,
        );
        let axes = axes(image.kind);
        let at = std::array::from_fn(|axis| {
            if axis < axes {
                given[axis] + shift[axis]
            } else {
                0
            }
        });
        let layer = if image.layers > 1 || step.is_arrayed {
            given[axes]
        } else {
            0
        };
        texel_offset(image, level, at, layer).ok_or(self.blame(Rule::NoSuchTexel))
    }

    fn access_texel(
        &mut self,
        cx: &mut Context,
        step: &ImageStep,
        (view, image): (&View, &Image),
        lane: usize,
    ) -> Result<Results, Error> {
        let (format, is_helper) = (texel_format(image), self.launch.helpers >> lane & 1 != 0);
        let offset = match (self.texel(step, image, lane), &step.action) {
            (Ok(offset), _) => offset,
            (Err(cause), ImageAction::Fetch { .. }) => return Ok(Err(cause)),
            (Err(_), _) if is_helper => 0,
            (Err(_), _) => return Err(self.fault(cx, Rule::AccessOutOfBounds, 1 << lane, None)),
        };
        let bytes = offset..offset + format.texel_bytes();
        match &step.action {
            ImageAction::Write(_) if is_helper => {}
            ImageAction::Write(components) => {
                self.access(cx, lane, view, bytes, Access::Write)?;
                let channels = format.channels().iter().map(|&channel| {
                    let value = components
                        .get(channel.component.lane())
                        .map(|&it| self.registers.get(it, lane));
                    let value = value.unwrap_or(Value::vague(Rule::WrongFormat, self.origin));
                    let bits = encode(channel, value, step.texel, self.origin);
                    (
                        channel,
                        bits.map_err(|cause| cx.machine.doubts.mark(self.stored(cause, lane))),
                    )
                });
                let texel: Texel = channels.collect();
                cx.machine.memories[view.memory].set_channels(offset, &texel);
            }
            ImageAction::Locate => {
                let descriptor = exact(self.registers.get(step.image, lane)) as usize;
                return Ok(Ok([Value::Exact(Address::new(descriptor, offset).0); 4]));
            }
            _ => {
                if !is_helper {
                    self.access(cx, lane, view, bytes, Access::Read)?;
                }
                let source = (&cx.machine.memories[view.memory], &cx.machine.doubts);
                let component =
                    |at| read_component(source, (offset, format), at, step.texel, self.origin);
                return Ok(Ok(std::array::from_fn(component)));
            }
        }
        Ok(Ok([Value::ZERO; 4]))
    }

    fn lookup(&self, step: &ImageStep, sampling: &Sampling, lane: usize) -> Result<Lookup, Cause> {
        let float = |register| self.floats(&[register], lane).map(|[it]| it);
        let lod = match &sampling.gradients {
            Some(gradients) => match gradients.each_ref().map(|it| self.floats(it, lane)) {
                [Ok(across), Ok(down)] => {
                    float(sampling.lod).map(|bias| Lod::Gradients([across, down], bias))
                }
                [Err(first), Err(second)] => Err(first.or_worse(second)),
                [Err(cause), _] | [_, Err(cause)] => Err(cause),
            },
            None => float(sampling.lod).map(Lod::Explicit),
        };
        Ok(Lookup {
            lod: lod.or_else(|cause| cause.is_unknown().then_some(Lod::Unknown).ok_or(cause))?,
            coordinates: self.floats(&step.coordinates, lane)?,
            offset: self.integers(&step.offset, lane)?,
            min_lod: sampling.min_lod.map_or(Ok(Interval::ZERO), float)?,
            reference: sampling.reference.map(float).transpose()?,
        })
    }

    fn sample(
        &self,
        step: &ImageStep,
        sampling: &Sampling,
        texture: &Texture,
        lane: usize,
    ) -> Results {
        let lookup = self.lookup(step, sampling, lane)?;
        let mut is_float = step.texel.is_float();
        if is_float == texture.image.format.is_integer() {
            return Err(self.blame(Rule::WrongFormat));
        }
        let ranges = match step.action {
            ImageAction::Gather(_, channel) => {
                let [channel] = self.integers(&[channel], lane)?;
                let channel = usize::try_from(channel).ok().filter(|&it| it < 4);
                let channel = channel.ok_or(self.blame(Rule::OutsideDomain))?;
                texture.gather(&lookup)?.map(|texel| texel[channel])
            }
            ImageAction::QueryLod(_) => {
                is_float = true;
                let [level, lod] = texture.query_lod(&lookup)?;
                [level, lod, lod, lod]
            }
            _ => texture.sample(&lookup)?,
        };
        let value = |range: Interval| match is_float {
            true => range.to_value(Width::WORD),
            false if range.is_point() => {
                Ok(Value::Exact(range.low as i64 as u64 & Width::WORD.ones()))
            }
            false => Err(Rule::CloseTexels),
        };
        Ok(ranges.map(|range| value(range).unwrap_or_else(|rule| Value::vague(rule, self.origin))))
    }
}

fn unbound(what: &str) -> Error {
    Error::Invalid(format!("it uses {what} where none is bound"))
}
