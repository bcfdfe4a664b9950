//! The images that a draw writes: the depth and stencil tests, and then the colours.

use spirv::BuiltIn;

use super::blend::{Colour, blend};
use crate::interpreter::bindings::MemoryId;
use crate::interpreter::error::{Error, Invocation};
use crate::interpreter::interval::{Interval, Precision};
use crate::interpreter::machine::Machine;
use crate::interpreter::memory::{Bits, Mark, whole_channel};
use crate::interpreter::program::{Port, Program, Scalar, Slot, Sort};
use crate::interpreter::registers::Registers;
use crate::interpreter::rule::Rule;
use crate::interpreter::sampling::compare;
use crate::interpreter::texels::{
    self, Texel, encode, encode_range, texel_format, texel_number, texel_offset,
};
use crate::interpreter::value::{Cause, Origin, Value, Width};
use crate::pipeline::{
    Channel, ChannelEncoding, Clear, CompareOp, DepthClamp, Format, Graphics, Image, ResourceId,
    StencilOp, Target, Workload,
};

pub struct Targets<'w> {
    pub graphics: &'w Graphics,
    colours: Vec<(Plane<'w>, Target)>,
    depth: Option<Plane<'w>>,
    stencil: Option<Plane<'w>>,
}

/// One level of an image: its colours, its depths or its stencil values.
#[derive(Clone, Copy)]
struct Plane<'w> {
    memory: MemoryId,
    image: &'w Image,
    level: u32,
    /// `None` for stencil values.
    format: Option<Format>,
}

pub struct Fragment {
    pub pixel: [u32; 2],
    pub depth: Result<Interval, Cause>,
    pub faces_front: bool,
}

/// Where a fragment shader leaves what the targets need.
pub struct Outputs {
    /// For each colour target.
    colours: Vec<[Option<Port>; 4]>,
    depth: Option<Port>,
    depth_promise: Option<CompareOp>,
    sample_mask: Option<Port>,
    has_early_tests: bool,
}

fn fixed(rule: Rule) -> Cause {
    Cause {
        rule,
        origin: Origin::default(),
    }
}

impl Plane<'_> {
    fn bytes(&self, [x, y]: [u32; 2]) -> std::ops::Range<usize> {
        let at = [x.into(), y.into(), 0];
        let start = match self.format {
            Some(_) => texel_offset(self.image, self.level, at, 0),
            None => self
                .image
                .stencil_start(0)
                .zip(texel_number(self.image, 0, at, 0))
                .map(|(start, at)| start + at),
        };
        let start = start.expect("a target is at least as large as the framebuffer");
        start..start + self.format.map_or(1, Format::texel_bytes)
    }

    /// Of depths or stencil values.
    fn channel(&self) -> Channel {
        self.format
            .map_or(whole_channel(Width(8), ChannelEncoding::Uint), |it| {
                it.channels()[0]
            })
    }

    fn get(&self, machine: &Machine, pixel: [u32; 2], channel: Channel) -> Result<Bits, Cause> {
        let bits = machine.memories[self.memory].channel(self.bytes(pixel).start, channel);
        bits.map_err(|mark| machine.doubts.explain(mark, Origin::default()).cause)
    }

    fn set(&self, machine: &mut Machine, pixel: [u32; 2], texel: &[(Channel, Result<Bits, Mark>)]) {
        machine.memories[self.memory].set_channels(self.bytes(pixel).start, texel);
    }
}

impl<'w> Targets<'w> {
    pub fn new(workload: &'w Workload, graphics: &'w Graphics) -> Result<Self, Error> {
        let plane = |id: ResourceId, level| match &workload[id].image {
            Some(image) if image.samples == 1 => Ok(Plane {
                memory: id.0,
                image,
                level,
                format: Some(texel_format(image)),
            }),
            _ => Err(Error::unsupported("multisampled images")),
        };
        let colours = graphics
            .targets
            .iter()
            .map(|&it| Ok((plane(it.resource, it.level)?, it)));
        let both = graphics.depth_stencil.map(|id| plane(id, 0)).transpose()?;
        Ok(Targets {
            graphics,
            colours: colours.collect::<Result<_, Error>>()?,
            depth: both.filter(|it| it.image.format.has_depth()),
            stencil: both
                .filter(|it| it.image.format.has_stencil())
                .map(|it| Plane { format: None, ..it }),
        })
    }

    fn planes(&self) -> impl Iterator<Item = &Plane<'w>> {
        self.colours
            .iter()
            .map(|(plane, _)| plane)
            .chain(&self.depth)
            .chain(&self.stencil)
    }

    pub fn memories(&self) -> Vec<MemoryId> {
        self.planes().map(|it| it.memory).collect()
    }

    pub fn outputs(&self, program: &Program) -> Outputs {
        let output = |slot| program.output(slot).copied();
        let colour = |location| {
            [0, 1, 2, 3].map(|component| {
                output(Slot::Location {
                    location,
                    component,
                })
            })
        };
        Outputs {
            colours: self
                .colours
                .iter()
                .map(|(_, target)| colour(target.location))
                .collect(),
            depth: output(Slot::BuiltIn(BuiltIn::FragDepth, 0)),
            sample_mask: output(Slot::BuiltIn(BuiltIn::SampleMask, 0)),
            depth_promise: program.depth_promise,
            has_early_tests: program.has_early_tests,
        }
    }

    pub fn clear(&self, machine: &mut Machine, clear: &Clear) -> Result<(), Error> {
        let size = self.graphics.size;
        for plane in self.planes() {
            machine.spend_on(size.width as usize * size.height as usize)?;
            let bits = |channel: Channel| {
                let (number, sort) = match channel.encoding {
                    _ if !plane.image.format.is_colour() => (clear.depth, Sort::Float),
                    ChannelEncoding::Uint => {
                        (clear.colour[channel.component.lane()], Sort::Unsigned)
                    }
                    ChannelEncoding::Sint => (clear.colour[channel.component.lane()], Sort::Signed),
                    _ => (clear.colour[channel.component.lane()], Sort::Float),
                };
                encode(
                    channel,
                    Value::single(number),
                    Scalar::new(sort, Width::WORD),
                    Origin::default(),
                )
            };
            let texel: Texel = match plane.format {
                Some(format) => {
                    let channels = format.channels().iter();
                    channels
                        .map(|&it| {
                            (
                                it,
                                bits(it).map_err(|cause| machine.doubts.mark_cause(cause, None)),
                            )
                        })
                        .collect()
                }
                None => [(
                    plane.channel(),
                    Ok(Bits::exact(u64::from(clear.stencil as u8))),
                )]
                .into_iter()
                .collect(),
            };
            for pixel in (0..size.height).flat_map(|y| (0..size.width).map(move |x| [x, y])) {
                plane.set(machine, pixel, &texel);
            }
        }
        Ok(())
    }

    /// Marks all that a fragment could write at a pixel.
    pub fn spoil(&self, machine: &mut Machine, pixel: [u32; 2], mark: Mark) {
        let writes_depth = self.graphics.depth.write && self.graphics.depth.test.is_some();
        let depth = self.depth.iter().filter(|_| writes_depth);
        let stencil = self
            .stencil
            .iter()
            .filter(|_| self.graphics.stencil.is_some());
        for plane in self
            .colours
            .iter()
            .map(|(plane, _)| plane)
            .chain(depth)
            .chain(stencil)
        {
            machine.memories[plane.memory].set_marks(plane.bytes(pixel), mark);
        }
    }

    /// Runs the stencil and depth tests, with their writes. If they cannot be decided, the pixel
    /// is spoilt.
    pub fn test(&self, machine: &mut Machine, fragment: &Fragment) -> Result<bool, Cause> {
        self.try_tests(machine, fragment).inspect_err(|&cause| {
            let mark = machine
                .doubts
                .mark_cause(cause, Some(Invocation::Pixel(fragment.pixel)));
            self.spoil(machine, fragment.pixel, mark);
        })
    }

    fn try_tests(&self, machine: &mut Machine, fragment: &Fragment) -> Result<bool, Cause> {
        let Some((plane, stencil)) = self.stencil.zip(self.graphics.stencil) else {
            return self.test_depth(machine, fragment);
        };
        let face = if fragment.faces_front {
            stencil.front
        } else {
            stencil.back
        };
        let old = plane.get(machine, fragment.pixel, plane.channel())?.likely as u8;
        let masked = |it: u8| Interval::point((it & face.compare_mask as u8).into());
        let (op, passes) = match compare(face.compare, masked(face.reference as u8), masked(old)) {
            Ok(true) if self.test_depth(machine, fragment)? => (face.pass, true),
            Ok(true) => (face.depth_fail, false),
            _ => (face.fail, false),
        };
        let new = match op {
            StencilOp::Keep => old,
            StencilOp::Zero => 0,
            StencilOp::Replace => face.reference as u8,
            StencilOp::IncrementAndClamp => old.saturating_add(1),
            StencilOp::DecrementAndClamp => old.saturating_sub(1),
            StencilOp::Invert => !old,
            StencilOp::IncrementAndWrap => old.wrapping_add(1),
            StencilOp::DecrementAndWrap => old.wrapping_sub(1),
        };
        let written = new & face.write_mask as u8 | old & !face.write_mask as u8;
        plane.set(
            machine,
            fragment.pixel,
            &[(plane.channel(), Ok(Bits::exact(written.into())))],
        );
        Ok(passes)
    }

    fn test_depth(&self, machine: &mut Machine, fragment: &Fragment) -> Result<bool, Cause> {
        let state = &self.graphics.depth;
        let Some((plane, op)) = self.depth.zip(state.test) else {
            return Ok(true);
        };
        let (channel, mut depth) = (plane.channel(), fragment.depth?);
        if state.clamp != DepthClamp::Off {
            let [near, far] = self.graphics.viewport.depth.map(f64::from);
            depth = depth.clamp(near.min(far), near.max(far));
        } else if depth.low > 1.0 || depth.high < 0.0 {
            return Err(fixed(Rule::WrongFormat));
        }
        let new = encode_range(channel, depth.clamp(0.0, 1.0)).map_err(fixed)?;
        let range = |bits: Bits| Interval::new(channel.decode(bits.low), channel.decode(bits.high));
        let old = plane.get(machine, fragment.pixel, channel)?;
        let passes = compare(op, range(new), range(old)).map_err(|_| fixed(Rule::CloseDepth))?;
        if passes && state.write {
            plane.set(machine, fragment.pixel, &[(channel, Ok(new))]);
        }
        Ok(passes)
    }

    /// Writes the fragments that have been shaded in some lanes.
    pub fn write(
        &self,
        machine: &mut Machine,
        outputs: &Outputs,
        registers: &Registers,
        fragments: impl Iterator<Item = (usize, Fragment)>,
    ) {
        // Neighbours often have the same colour, and then the same texel.
        let mut last: Vec<Option<([Value; 4], Texel)>> = vec![None; self.colours.len()];
        for (lane, mut fragment) in fragments {
            let (pixel, get) = (fragment.pixel, |port: Port| {
                registers.get(port.register, lane)
            });
            match outputs
                .sample_mask
                .map_or(Ok(1), |it| get(it).bits(it.origin))
            {
                Ok(mask) if mask & 1 == 0 => continue,
                Ok(_) => {}
                Err(cause) => {
                    let mark = machine
                        .doubts
                        .mark_cause(cause, Some(Invocation::Pixel(pixel)));
                    self.spoil(machine, pixel, mark);
                    continue;
                }
            }
            if let Some(port) = outputs.depth {
                fragment.depth = range(get(port), &port).and_then(|written| {
                    let promise = outputs.depth_promise.unwrap_or(CompareOp::Always);
                    let rule = match compare(promise, written, fragment.depth?) {
                        Ok(true) => return Ok(written),
                        Ok(false) => Rule::BrokenDepthPromise,
                        Err(_) => Rule::CloseDepth,
                    };
                    Err(Cause {
                        rule,
                        origin: port.origin,
                    })
                });
            }
            if !outputs.has_early_tests && self.test(machine, &fragment) != Ok(true) {
                continue;
            }
            for (((plane, target), ports), last) in
                self.colours.iter().zip(&outputs.colours).zip(&mut last)
            {
                let values = ports.map(|it| it.map_or(Value::Vague(fixed(Rule::Unwritten)), get));
                let stands_alone =
                    self.graphics.blend.is_none() && target.write_mask == Target::ALL_CHANNELS;
                let texel = match last {
                    Some((same, texel)) if stands_alone && *same == values => texel,
                    _ => {
                        &mut last
                            .insert((
                                values,
                                self.texel(machine, (plane, target), pixel, ports, values),
                            ))
                            .1
                    }
                };
                plane.set(machine, pixel, texel);
            }
        }
    }

    /// What a colour target gets at a pixel.
    fn texel(
        &self,
        machine: &mut Machine,
        (plane, target): (&Plane, &Target),
        pixel: [u32; 2],
        ports: &[Option<Port>; 4],
        values: [Value; 4],
    ) -> Texel {
        let format = texel_format(plane.image);
        let blending = self.graphics.blend.filter(|_| !format.is_integer());
        let mut texel = Texel::new();
        for &channel in format.channels() {
            let at = channel.component.lane();
            let bits = match (ports[at], blending) {
                _ if target.write_mask >> at & 1 == 0 => {
                    texel.push((
                        channel,
                        machine.memories[plane.memory].channel(plane.bytes(pixel).start, channel),
                    ));
                    continue;
                }
                (None, _) => Err(fixed(Rule::Unwritten)),
                (Some(port), None) => encode(channel, values[at], port.scalar, port.origin),
                (Some(port), Some(state)) => {
                    let least = if channel.encoding == ChannelEncoding::Snorm {
                        -1.0
                    } else {
                        0.0
                    };
                    let step = texels::step(channel);
                    let source: Colour = std::array::from_fn(|at| {
                        range(values[at], &port).map(|it| {
                            if step.is_some() {
                                it.clamp(least, 1.0)
                            } else {
                                it
                            }
                        })
                    });
                    let error = |it: Interval| {
                        step.map_or(it.magnitude() * 8.0 * float_epsilon(channel), |step| {
                            step / 2.0
                        })
                    };
                    let blended = blend(
                        state,
                        source,
                        stored_colour(machine, plane, pixel),
                        at,
                        error,
                    );
                    blended.and_then(|it| encode_range(channel, it).map_err(fixed))
                }
            };
            texel.push((
                channel,
                bits.map_err(|it| {
                    machine
                        .doubts
                        .mark_cause(it, Some(Invocation::Pixel(pixel)))
                }),
            ));
        }
        texel
    }
}

fn float_epsilon(channel: Channel) -> f64 {
    if channel.bits < 16 {
        1.0 / 32.0
    } else {
        Precision::of(Width(channel.bits as u8)).epsilon()
    }
}

fn range(value: Value, port: &Port) -> Result<Interval, Cause> {
    Interval::of(value, port.scalar.width).map_err(|rule| {
        value.cause().unwrap_or(Cause {
            rule,
            origin: port.origin,
        })
    })
}

fn stored_colour(machine: &Machine, plane: &Plane, pixel: [u32; 2]) -> Colour {
    let mut colour = [0.0, 0.0, 0.0, 1.0].map(|it| Ok(Interval::point(it)));
    for &channel in texel_format(plane.image).channels() {
        let range = plane
            .get(machine, pixel, channel)
            .map(|bits| texels::decode(channel, bits));
        colour[channel.component.lane()] = range.and_then(|it| {
            it.length()
                .is_finite()
                .then_some(it)
                .ok_or(fixed(Rule::NotFinite))
        });
    }
    colour
}
