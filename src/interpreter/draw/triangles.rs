//! Which pixels a triangle covers, and the values of its inputs there.
//!
//! A device may move a corner to a neighbouring sixteenth of a pixel, and chooses which of two
//! triangles gets a pixel whose centre lies on their edge. So a pixel near an edge is *doubtful*.
//! The exception is a *seam*: an edge with another triangle on its other side, which gives the same
//! inputs along it. Exactly one of the two covers each pixel there, and it does not matter which.

use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::Stop;
use super::vertices::Vertex;
use crate::interpreter::error::Error;
use crate::interpreter::interval::{Interval, Precision, Ranged};
use crate::interpreter::machine::Machine;
use crate::interpreter::program::{Interpolation, Port, Slot};
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Cause, Origin, Width};
use crate::pipeline::{Graphics, Viewport};

/// The finest part of a pixel that every device keeps.
const SUBPIXEL: f64 = 1.0 / 16.0;
/// The error that we allow in an interpolation, as a share of the largest number in it.
const INTERPOLATION_ERROR: f64 = 4.0 * f32::EPSILON as f64;

pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub struct Corner {
    /// In pixels.
    pub at: Point,
    /// How far a device may have it from there, along each axis.
    error: f64,
    /// From 0 to 1 within the view volume.
    pub depth: Interval,
    /// The reciprocal of its `w`.
    pub nearness: Interval,
    is_clipped: bool,
    /// The same for corners that lie in the same place.
    identity: usize,
}

pub struct Triangle<'a> {
    pub vertices: [&'a Vertex; 3],
    pub corners: [Corner; 3],
    /// Twice its area. It is negative if the triangle faces the front.
    area: f64,
    /// The largest error of a corner.
    error: f64,
    /// For the edge opposite each corner, the triangle across it if it is a seam.
    seams: [Option<usize>; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Outside,
    Doubtful,
    /// With the triangle across a seam, if the pixel is near one.
    Inside(Option<usize>),
}

/// The triangles of one instance.
pub struct Mesh<'a> {
    /// `None` for one that lies behind the eye.
    pub triangles: Vec<Option<Triangle<'a>>>,
}

impl Corner {
    /// `None` if it is not in front of the eye.
    fn new(position: [Interval; 4], viewport: &Viewport) -> Result<Option<Corner>, Rule> {
        let ([x, y, z, w], p) = (position, Precision::Single);
        if w.high <= 0.0 {
            return Ok(None);
        }
        let (mut at, mut error, mut is_clipped) = ([0.0; 2], 0.0, false);
        for (axis, clip) in [x, y].into_iter().enumerate() {
            let (share, half) = (p.div(clip, w)?, f64::from(viewport.size[axis]) / 2.0);
            let centre = Interval::point(f64::from(viewport.origin[axis]) + half);
            let pixels = p.add(p.mul(share, Interval::point(half))?, centre)?;
            let (least, most) = (
                (pixels.low / SUBPIXEL).floor() * SUBPIXEL,
                (pixels.high / SUBPIXEL).ceil() * SUBPIXEL,
            );
            at[axis] = pixels.middle();
            error = f64::max(error, (at[axis] - least).max(most - at[axis]));
            is_clipped |= share.magnitude() > 1.0;
        }
        let (depth, nearness) = (p.div(z, w)?, p.div(Interval::ONE, w)?);
        Ok(Some(Corner {
            at,
            error,
            depth,
            nearness,
            is_clipped,
            identity: 0,
        }))
    }
}

impl<'a> Mesh<'a> {
    pub fn new(
        machine: &mut Machine,
        graphics: &Graphics,
        vertices: &'a [Vertex],
        triangles: Vec<[usize; 3]>,
        inputs: &[Port],
    ) -> Result<Mesh<'a>, Stop> {
        machine.spend((triangles.len() * (1 + inputs.len() / 16)) as u64)?;
        let mut identities = FxHashMap::default();
        let mut corner = |vertex: &Vertex| {
            let blame = |rule| Cause {
                rule,
                origin: Origin::default(),
            };
            let [x, y, z, w] = vertex.position.map(|value| {
                Interval::of(value, Width::WORD)
                    .map_err(|rule| value.cause().unwrap_or(blame(rule)))
            });
            let position = [x?, y?, z?, w?];
            let (key, next) = (
                position.map(|it| [it.low + 0.0, it.high + 0.0].map(f64::to_bits)),
                identities.len(),
            );
            let identity = *identities.entry(key).or_insert(next);
            let corner =
                Corner::new(position, &graphics.viewport).map_err(|_| blame(Rule::NearEdge))?;
            Ok(corner.map(|it| Corner { identity, ..it }))
        };
        let mut mesh = Mesh { triangles: vec![] };
        for indices in triangles {
            let vertices = indices.map(|at| &vertices[at]);
            let [a, b, c] = vertices.map(|vertex| {
                corner(vertex)
                    .map_err(|cause| Stop::Spoilt(machine.lose(cause, Some(vertex.invocation))))
            });
            mesh.triangles.push(match [a?, b?, c?] {
                [Some(a), Some(b), Some(c)] => Some(Triangle::new(vertices, [a, b, c])),
                [None, None, None] => None,
                _ => {
                    return Err(Error::unsupported("a triangle that reaches behind the eye").into());
                }
            });
        }
        mesh.find_seams(inputs);
        Ok(mesh)
    }

    fn find_seams(&mut self, inputs: &[Port]) {
        let mut edges: FxHashMap<[usize; 2], Vec<(usize, usize)>> = FxHashMap::default();
        for (number, triangle) in self.triangles.iter().enumerate() {
            for (triangle, edge) in triangle
                .iter()
                .filter(|it| it.is_solid())
                .flat_map(|it| (0..3).map(move |edge| (it, edge)))
            {
                let ends = triangle.ends(edge).map(|at| triangle.corners[at].identity);
                edges.entry(ends).or_default().push((number, edge));
            }
        }
        for sides in edges.into_values() {
            let &[(first, first_edge), (second, second_edge)] = &sides[..] else {
                continue;
            };
            if let Ok([Some(a), Some(b)]) = self.triangles.get_disjoint_mut([first, second])
                && a.meets(first_edge, b, second_edge, inputs)
            {
                (a.seams[first_edge], b.seams[second_edge]) = (Some(second), Some(first));
            }
        }
    }
}

/// Twice the signed area of a triangle.
fn cross(from: Point, to: Point, point: Point) -> f64 {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

impl<'a> Triangle<'a> {
    fn new(vertices: [&'a Vertex; 3], corners: [Corner; 3]) -> Self {
        Triangle {
            vertices,
            area: cross(corners[0].at, corners[1].at, corners[2].at),
            error: corners.iter().fold(0.0, |most, it| it.error.max(most)),
            corners,
            seams: [None; 3],
        }
    }

    pub fn faces_front(&self) -> bool {
        self.area < 0.0
    }

    /// The corners of the edge opposite one, in an order on which the triangle across it agrees.
    fn ends(&self, edge: usize) -> [usize; 2] {
        let (a, b) = ((edge + 1) % 3, (edge + 2) % 3);
        if self.corners[a].identity <= self.corners[b].identity {
            [a, b]
        } else {
            [b, a]
        }
    }

    /// Which side of an edge a point is on, times its distance and the edge's length.
    fn side(&self, edge: usize, point: Point) -> f64 {
        let [from, to] = self.ends(edge).map(|at| self.corners[at].at);
        cross(from, to, point)
    }

    /// How much of [`Triangle::side`] a device's choice of corners can change.
    fn slack(&self, edge: usize) -> f64 {
        let [from, to] = self.ends(edge).map(|at| self.corners[at]);
        // Clipping makes new corners, which are rounded too.
        let error = from.error.max(to.error)
            + if from.is_clipped || to.is_clipped {
                SUBPIXEL
            } else {
                0.0
            };
        error * ((to.at[0] - from.at[0]).abs() + (to.at[1] - from.at[1]).abs() + 4.0 * error)
    }

    /// Whether no choice of corners can turn it over.
    fn is_solid(&self) -> bool {
        self.area.abs() > 2.0 * (0..3).map(|edge| self.slack(edge)).sum::<f64>()
    }

    fn meets(&self, edge: usize, other: &Triangle, other_edge: usize, inputs: &[Port]) -> bool {
        let is_across = self.side(edge, self.corners[edge].at)
            * self.side(edge, other.corners[other_edge].at)
            < 0.0;
        let agrees = |(at, input): (usize, &Port)| {
            let is_same = |own: usize, theirs: usize| {
                self.vertices[own].varyings[at] == other.vertices[theirs].varyings[at]
            };
            match input.slot {
                Slot::BuiltIn(BuiltIn::PrimitiveId, _) => false,
                Slot::BuiltIn(BuiltIn::FrontFacing, _) => self.faces_front() == other.faces_front(),
                Slot::BuiltIn(..) => true,
                _ if is_flat(input) => is_same(0, 0),
                _ => self
                    .ends(edge)
                    .into_iter()
                    .zip(other.ends(other_edge))
                    .all(|(own, theirs)| is_same(own, theirs)),
            }
        };
        is_across && inputs.iter().enumerate().all(agrees)
    }

    /// The least and the greatest coordinates of a point that it may cover.
    pub fn bounds(&self, axis: usize) -> Interval {
        let [a, b, c] = self.corners.map(|it| Interval::point(it.at[axis]));
        a.hull(b).hull(c).widened(self.error)
    }

    /// For a point within its bounds.
    pub fn coverage(&self, point: Point) -> Coverage {
        let [a, b, c] = self.corners.map(|it| it.identity);
        if a == b || b == c || a == c || self.area == 0.0 && self.error == 0.0 {
            return Coverage::Outside;
        }
        let (mut is_doubtful, mut across) = (false, None);
        for edge in 0..3 {
            let inwards = self.side(edge, self.corners[edge].at).signum();
            let (side, slack) = (self.side(edge, point), self.slack(edge));
            if side.abs() <= slack && self.seams[edge].is_none() {
                is_doubtful = true;
            } else if (side >= 0.0) != (inwards > 0.0) {
                return Coverage::Outside;
            } else if side.abs() <= slack {
                across = self.seams[edge];
            }
        }
        if is_doubtful || !self.is_solid() && self.area.abs() <= self.slack(0) {
            Coverage::Doubtful
        } else {
            Coverage::Inside(across)
        }
    }

    /// Whether all points of a rectangle are surely inside and away from seams, or surely outside.
    pub fn coverage_of_all(&self, [left, top]: Point, side: f64) -> Option<Coverage> {
        let points = [
            [left, top],
            [left + side, top],
            [left, top + side],
            [left + side, top + side],
        ];
        let mut is_inside = self.is_solid();
        for edge in 0..3 {
            let inwards = self.side(edge, self.corners[edge].at).signum();
            let (sides, slack) = (
                points.map(|it| inwards * self.side(edge, it)),
                self.slack(edge),
            );
            if sides.iter().all(|&it| it < -slack) {
                return Some(Coverage::Outside);
            }
            is_inside &= sides.iter().all(|&it| it > slack);
        }
        is_inside.then_some(Coverage::Inside(None))
    }

    fn weights(&self, point: Point, how: Interpolation) -> [f64; 3] {
        let [a, b, c] = self.corners.map(|it| it.at);
        let mut weights = [cross(b, c, point), cross(c, a, point), cross(a, b, point)];
        if how == Interpolation::Perspective {
            for (weight, corner) in weights.iter_mut().zip(&self.corners) {
                *weight *= corner.nearness.middle();
            }
        }
        let sum: f64 = weights.iter().sum();
        weights.map(|it| it / sum)
    }

    /// The value at a point of what has these values at the corners, and its slopes there.
    pub fn interpolate(
        &self,
        values: [Interval; 3],
        point: Point,
        how: Interpolation,
    ) -> Result<[Interval; 3], Rule> {
        if values[0].is_point() && values == [values[0]; 3] {
            return Ok([values[0], Interval::ZERO, Interval::ZERO]);
        }
        let weights = self.weights(point, how);
        let mean = |weights: [f64; 3]| {
            (0..3)
                .map(|at| weights[at] * values[at].middle())
                .sum::<f64>()
        };
        let centre = mean(weights);
        let slopes = [[point[0] + 1.0, point[1]], [point[0], point[1] + 1.0]]
            .map(|it| mean(self.weights(it, how)) - centre);
        let (steepness, all) = (
            slopes[0].abs() + slopes[1].abs(),
            values[0].hull(values[1]).hull(values[2]),
        );
        let reach: f64 = weights.iter().map(|it| it.abs()).sum();
        let from_values: f64 = (0..3)
            .map(|at| weights[at].abs() * values[at].length() / 2.0)
            .sum();
        let from_corners = 1.5 * self.error * reach * steepness;
        let from_perspective = match how {
            Interpolation::Perspective => self
                .corners
                .iter()
                .map(|it| it.nearness.length() / it.nearness.low)
                .sum(),
            _ => 0.0,
        } * reach
            * all.length();
        let from_rounding = INTERPOLATION_ERROR
            * (all.magnitude() + slopes[0].abs() * point[0] + slopes[1].abs() * point[1]);
        let error = from_values + from_corners + from_perspective + from_rounding;
        if !(centre + error).is_finite() {
            return Err(Rule::NoPrecision);
        }
        // The slope may differ by as much as it changes over a pixel.
        let behind = [[point[0] - 1.0, point[1]], [point[0], point[1] - 1.0]]
            .map(|it| centre - mean(self.weights(it, how)));
        let [across, down] = [0, 1].map(|axis| Interval::between(slopes[axis], behind[axis]));
        Ok([Interval::point(centre).widened(error), across, down])
    }

    /// From 0 to 1 within the view volume.
    pub fn depth(&self, point: Point) -> Ranged {
        Ok(self.interpolate(
            self.corners.map(|it| it.depth),
            point,
            Interpolation::Linear,
        )?[0])
    }
}

pub fn is_flat(input: &Port) -> bool {
    input.interpolation == Interpolation::Flat || !input.scalar.is_float()
}
