//! Running the fragment shader over a triangle, a tile of eight by eight pixels at a time.

use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::Stop;
use super::targets::{Fragment, Outputs, Targets};
use super::triangles::{Coverage, Mesh, Point, Triangle, is_flat};
use crate::interpreter::bindings::Bindings;
use crate::interpreter::dispatch::unsupported_input;
use crate::interpreter::error::{Error, Invocation};
use crate::interpreter::interval::{Interval, Precision};
use crate::interpreter::machine::{MOST_NOTES, Machine, Unit};
use crate::interpreter::program::{Interpolation, Port, Program, Slot};
use crate::interpreter::registers::{LANES, Mask, first_lane, lanes};
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Cause, Origin, Value, Width, worst_cause};
use crate::interpreter::wave::{Context, Launch, Wave};
use crate::pipeline::DepthClamp;

const SIDE: u32 = 8;
const NEAR_EDGE: Cause = Cause {
    rule: Rule::NearEdge,
    origin: Origin(0),
};

/// A triangle's part of eight by eight pixels, one for each lane.
struct Tile<'a> {
    mesh: &'a Mesh<'a>,
    number: usize,
    triangle: &'a Triangle<'a>,
    corner: [u32; 2],
    covered: Mask,
    doubtful: Mask,
    /// For the lanes of quads that are near a seam, the triangle across it.
    across: [Option<usize>; LANES],
    /// In the viewport's range.
    depths: [Interval; LANES],
}

impl Tile<'_> {
    fn pixel(&self, lane: usize) -> [u32; 2] {
        [
            self.corner[0] + lane as u32 % SIDE,
            self.corner[1] + lane as u32 / SIDE,
        ]
    }

    fn centre(&self, lane: usize) -> Point {
        self.pixel(lane).map(|it| f64::from(it) + 0.5)
    }

    fn fragment(&self, lane: usize) -> Fragment {
        Fragment {
            pixel: self.pixel(lane),
            depth: Ok(self.depths[lane]),
            faces_front: self.triangle.faces_front(),
        }
    }

    /// An input of the fragment shader, and its slopes.
    fn varying(&self, at: usize, port: &Port, lane: usize) -> [Value; 3] {
        if is_flat(port) {
            return [
                self.triangle.vertices[0].varyings[at],
                Value::ZERO,
                Value::ZERO,
            ];
        }
        let (width, blame) = (port.scalar.width, |rule| Cause {
            rule,
            origin: port.origin,
        });
        let within = |triangle: &Triangle| {
            let values = triangle.vertices.map(|it| it.varyings[at]);
            worst_cause(values).map_or(Ok(()), Err)?;
            let [a, b, c] = values.map(|it| Interval::of(it, width).map_err(blame));
            triangle
                .interpolate([a?, b?, c?], self.centre(lane), port.interpolation)
                .map_err(blame)
        };
        let other = self.across[lane].and_then(|it| self.mesh.triangles[it].as_ref());
        let ranges = within(self.triangle).and_then(|own| match other {
            Some(other) => {
                within(other).map(|theirs| std::array::from_fn(|at| own[at].hull(theirs[at])))
            }
            None => Ok(own),
        });
        let value = |range| {
            Precision::of(width)
                .round(range)
                .and_then(|it| it.to_value(width))
                .map_err(blame)
        };
        [0, 1, 2].map(|at| {
            ranges
                .and_then(|it| value(it[at]))
                .unwrap_or_else(Value::Vague)
        })
    }
}

/// The lanes of the quads that these lanes are in.
fn whole_quads(lanes: Mask) -> Mask {
    let top_left = (lanes | lanes >> 1 | lanes >> 8 | lanes >> 9) & 0x0055_0055_0055_0055;
    top_left * 0x0303
}

pub struct Fragments<'a> {
    pub targets: &'a Targets<'a>,
    shader: Option<(Wave, Outputs)>,
    /// How many triangles the command has drawn.
    primitives: usize,
    /// For the triangle in hand, how many waves ran, and how many of them took each derivative.
    waves: usize,
    derivatives: FxHashMap<u64, usize>,
}

impl<'a> Fragments<'a> {
    pub fn new(targets: &'a Targets<'a>, program: Option<&Program>) -> Self {
        Fragments {
            targets,
            shader: program.map(|it| (Wave::new(it), targets.outputs(it))),
            primitives: 0,
            waves: 0,
            derivatives: FxHashMap::default(),
        }
    }

    /// `invocations` counts those of the command.
    pub fn draw(
        &mut self,
        machine: &mut Machine,
        bindings: &Bindings,
        mut unit: Option<&mut Unit>,
        mesh: &Mesh,
        invocations: &mut u32,
    ) -> Result<(), Stop> {
        for (number, triangle) in mesh.triangles.iter().enumerate() {
            let Some(triangle) = triangle else { continue };
            let [columns, rows] = [0, 1].map(|axis| self.pixels(triangle, axis));
            let starts = |pixels: &std::ops::Range<u32>| {
                (pixels.start / SIDE * SIDE..pixels.end).step_by(SIDE as usize)
            };
            for corner in starts(&rows).flat_map(|y| starts(&columns).map(move |x| [x, y])) {
                machine.spend(4)?;
                let mut tile = Tile {
                    mesh,
                    number,
                    triangle,
                    corner,
                    covered: 0,
                    doubtful: 0,
                    across: [None; LANES],
                    depths: [Interval::ZERO; LANES],
                };
                self.cover(&mut tile, [&columns, &rows]);
                machine.spend(u64::from((tile.covered | tile.doubtful).count_ones()))?;
                let program = unit.as_ref().map(|it| &it.program);
                self.give_up(machine, &tile, tile.doubtful, NEAR_EDGE, program)?;
                match unit.as_deref_mut() {
                    _ if tile.covered == 0 => {}
                    Some(unit) => self.shade(
                        &mut Context::new(machine, bindings, unit),
                        &tile,
                        invocations,
                    )?,
                    None => lanes(tile.covered)
                        .for_each(|lane| _ = self.targets.test(machine, &tile.fragment(lane))),
                }
            }
            let divergent = self
                .derivatives
                .drain()
                .filter(|&(_, waves)| waves != self.waves);
            machine
                .divergent
                .extend(divergent.map(|(instance, _)| (self.primitives, instance)));
            (self.primitives, self.waves) = (self.primitives + 1, 0);
        }
        Ok(())
    }

    /// The pixels along an axis whose centres may be in the triangle.
    fn pixels(&self, triangle: &Triangle, axis: usize) -> std::ops::Range<u32> {
        let graphics = self.targets.graphics;
        let limits = Interval::new(
            0.0,
            [graphics.size.width, graphics.size.height][axis].into(),
        );
        let viewport = self.viewport(axis);
        let bounds = triangle
            .bounds(axis)
            .clamp(viewport.low, viewport.high)
            .clamp(limits.low, limits.high);
        (bounds.low - 0.5).ceil() as u32..(bounds.high + 0.5).floor() as u32
    }

    fn viewport(&self, axis: usize) -> Interval {
        let viewport = &self.targets.graphics.viewport;
        let start = f64::from(viewport.origin[axis]);
        Interval::between(start, start + f64::from(viewport.size[axis]))
    }

    fn cover(&self, tile: &mut Tile, pixels: [&std::ops::Range<u32>; 2]) {
        let (triangle, graphics) = (tile.triangle, self.targets.graphics);
        let whole = triangle.coverage_of_all(tile.centre(0), (SIDE - 1).into());
        if whole == Some(Coverage::Outside) {
            return;
        }
        let [near, far] = graphics.viewport.depth.map(f64::from);
        let in_viewport = |depth: Interval| {
            let scaled = depth.map(|it| near + it * (far - near));
            Precision::Single.round(scaled).unwrap_or(scaled)
        };
        let [a, b, c] = triangle.corners.map(|it| it.depth);
        let constant = (a.is_point() && [a, a] == [b, c]).then(|| (a, in_viewport(a)));
        let is_clipped = graphics.depth.clamp == DepthClamp::Off
            && a.hull(b).hull(c).hull(Interval::new(0.0, 1.0)).length() > 1.0;
        let viewport = [0, 1].map(|axis| self.viewport(axis).widened(-1.0 / 16.0));
        for lane in 0..LANES {
            let (pixel, centre) = (tile.pixel(lane), tile.centre(lane));
            let depths =
                constant.or_else(|| triangle.depth(centre).ok().map(|it| (it, in_viewport(it))));
            tile.depths[lane] = depths.map_or(Interval::ZERO, |(_, depth)| depth);
            if !(0..2).all(|axis| pixels[axis].contains(&pixel[axis])) {
                continue;
            }
            let is_clear = (0..2).all(|axis| viewport[axis].contains(centre[axis]));
            let coverage = match (whole.unwrap_or_else(|| triangle.coverage(centre)), depths) {
                (Coverage::Inside(_), Some((depth, _))) if is_clipped && !depth.is_point() => {
                    self.clip(tile, lane, depth)
                }
                (Coverage::Inside(_), Some((depth, _)))
                    if is_clipped && !(0.0..=1.0).contains(&depth.low) =>
                {
                    Coverage::Outside
                }
                (Coverage::Inside(_), _) if !is_clear || depths.is_none() => Coverage::Doubtful,
                (coverage, _) => coverage,
            };
            match coverage {
                Coverage::Outside => {}
                Coverage::Doubtful => tile.doubtful |= 1 << lane,
                Coverage::Inside(across) => {
                    tile.covered |= 1 << lane;
                    for neighbour in lanes(whole_quads(1 << lane)).filter(|_| across.is_some()) {
                        tile.across[neighbour] = across;
                    }
                    if let Some(other) =
                        across.and_then(|it| tile.mesh.triangles[it].as_ref()?.depth(centre).ok())
                    {
                        tile.depths[lane] = tile.depths[lane].hull(in_viewport(other));
                    }
                }
            }
        }
    }

    /// The near and far planes cut a triangle along new edges, which are rounded like any other.
    fn clip(&self, tile: &Tile, lane: usize, depth: Interval) -> Coverage {
        let [x, y] = tile.centre(lane);
        let around = [
            [x - 0.125, y],
            [x + 0.125, y],
            [x, y - 0.125],
            [x, y + 0.125],
        ];
        let depths = around
            .into_iter()
            .filter_map(|it| tile.triangle.depth(it).ok());
        match depths.fold(depth, Interval::hull) {
            all if all.low >= 0.0 && all.high <= 1.0 => tile.triangle.coverage([x, y]),
            all if all.high < 0.0 || all.low > 1.0 => Coverage::Outside,
            _ => Coverage::Doubtful,
        }
    }

    /// What these lanes do is not known.
    fn give_up(
        &self,
        machine: &mut Machine,
        tile: &Tile,
        which: Mask,
        cause: Cause,
        program: Option<&Program>,
    ) -> Result<(), Stop> {
        let has_side_effects = program.is_some_and(|it| it.writes_resources);
        for lane in lanes(which) {
            let invocation = Some(Invocation::Pixel(tile.pixel(lane)));
            // A pixel at an edge is no fault of the shader, and does no harm if it is drawn over.
            let mark = match cause == NEAR_EDGE && !has_side_effects {
                true => machine.doubts.mark_cause(cause, invocation),
                false => machine.lose(cause, invocation),
            };
            if has_side_effects {
                return Err(Stop::Spoilt(mark));
            }
            self.targets.spoil(machine, tile.pixel(lane), mark);
        }
        Ok(())
    }

    fn shade(&mut self, cx: &mut Context, tile: &Tile, invocations: &mut u32) -> Result<(), Stop> {
        let (program, mut live) = (cx.program, tile.covered);
        for lane in lanes(live).filter(|_| program.has_early_tests) {
            match self.targets.test(cx.machine, &tile.fragment(lane)) {
                Ok(true) => continue,
                Ok(false) => {}
                Err(cause) => self.give_up(cx.machine, tile, 1 << lane, cause, Some(program))?,
            }
            live &= !(1 << lane);
        }
        let (wave, _) = self.shader.as_mut().expect("there is a fragment shader");
        if live == 0 {
            return Ok(());
        }
        let launched = if program.takes_derivatives {
            whole_quads(live)
        } else {
            live
        };
        let launch = Launch::new(launched, *invocations, |lane| {
            Invocation::Pixel(tile.pixel(lane))
        });
        *invocations = invocations.wrapping_add(LANES as u32);
        wave.start(
            cx,
            Launch {
                helpers: launched & !live,
                primitive: self.primitives,
                ..launch
            },
        )?;
        for (at, port) in program.inputs.iter().enumerate() {
            set_input(wave, tile, at, port)?;
        }
        wave.run(cx)?;

        if wave.lost.is_empty() {
            self.waves += 1;
            wave.derivatives
                .iter()
                .for_each(|&it| *self.derivatives.entry(it).or_default() += 1);
            if self.derivatives.len() > MOST_NOTES {
                return Err(Error::TooMuchWork.into());
            }
        }
        let (wave, outputs) = self.shader.as_ref().expect("there is a fragment shader");
        for &(lanes, cause) in &wave.lost {
            cx.machine
                .lose(cause, Some(wave.launch.invocations[first_lane(lanes)]));
            self.give_up(cx.machine, tile, lanes & live, cause, Some(program))?;
        }
        let finished = live & !(wave.launch.helpers | wave.killed | wave.lost_lanes());
        self.targets.write(
            cx.machine,
            outputs,
            &wave.registers,
            lanes(finished).map(|lane| (lane, tile.fragment(lane))),
        );
        Ok(())
    }
}

fn set_input(wave: &mut Wave, tile: &Tile, at: usize, port: &Port) -> Result<(), Error> {
    let Slot::BuiltIn(built_in, index) = port.slot else {
        let mut values = [[Value::ZERO; 3]; LANES];
        lanes(wave.launch.lanes).for_each(|lane| values[lane] = tile.varying(at, port, lane));
        for (part, &register) in [port.register]
            .iter()
            .chain(port.slopes.iter().flatten())
            .enumerate()
        {
            wave.set_input(register, |lane| values[lane][part]);
        }
        return Ok(());
    };
    let (helpers, triangle) = (wave.launch.helpers, tile.triangle);
    let float = |range: Result<Interval, Rule>| {
        range
            .and_then(|it| it.to_value(Width::WORD))
            .unwrap_or_else(|rule| Value::vague(rule, port.origin))
    };
    let nearness = |lane| {
        triangle.interpolate(
            triangle.corners.map(|it| it.nearness),
            tile.centre(lane),
            Interpolation::Linear,
        )
    };
    let value: &dyn Fn(usize) -> Value = match (built_in, index) {
        (BuiltIn::FragCoord, 0 | 1) => {
            &|lane| Value::single(tile.centre(lane)[index as usize] as f32)
        }
        (BuiltIn::FragCoord, 2) => &|lane| float(Ok(tile.depths[lane])),
        (BuiltIn::FragCoord, _) => &|lane| float(nearness(lane).map(|it| it[0])),
        (BuiltIn::FrontFacing, _) => &|_| Value::Exact(triangle.faces_front().into()),
        (BuiltIn::HelperInvocation, _) => &|lane| Value::Exact(helpers >> lane & 1),
        (BuiltIn::SampleMask, 0) => &|lane| Value::Exact(!helpers >> lane & 1),
        (BuiltIn::SampleId | BuiltIn::Layer, _) => &|_| Value::ZERO,
        (BuiltIn::SamplePosition, _) => &|_| Value::single(0.5),
        (BuiltIn::PrimitiveId, _) => &|_| Value::Exact(tile.number as u64),
        _ => return Err(unsupported_input(port)),
    };
    wave.set_input(port.register, value);
    Ok(())
}
