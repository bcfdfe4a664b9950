//! Differences between the pixels of a quad. A wave of fragments is a tile of eight by eight.

use super::{Context, Wave};
use crate::interpreter::interval::{Interval, Precision};
use crate::interpreter::program::{Axis, Derivative, Grain};
use crate::interpreter::registers::lanes;
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Value, Width, worst_cause};

/// The bits of a lane's number that say where in its quad it is.
const RIGHT: usize = 1;
const BELOW: usize = 8;

impl Wave {
    pub(super) fn derivative(&mut self, cx: &mut Context, step: Derivative) {
        let (instance, lost) = (self.dynamic_instance(cx.program), self.lost_lanes());
        let is_uniform = self.mask == self.launch.lanes & !lost;
        if is_uniform && self.derivatives.last() != Some(&instance) {
            self.derivatives.push(instance);
        }
        if !is_uniform
            || cx
                .machine
                .divergent
                .contains(&(self.launch.primitive, instance))
        {
            let undefined = Value::vague(Rule::DivergentDerivative, self.origin);
            return self.registers.fill(step.result, self.mask, undefined);
        }
        if let Some(Value::Exact(_)) = self.registers.uniform(step.value, self.launch.lanes) {
            let difference = self.difference(step, 0, [self.mask.trailing_zeros() as usize; 2]);
            return self.registers.fill(step.result, self.mask, difference);
        }
        let (along, across) = if step.axis == Axis::X {
            (RIGHT, BELOW)
        } else {
            (BELOW, RIGHT)
        };
        for lane in lanes(self.mask) {
            let other = if step.grain == Grain::Fine {
                lane
            } else {
                lane ^ across
            };
            let difference = self.difference(step, along, [lane, other]);
            self.registers.set(step.result, lane, difference);
        }
    }

    /// The hull of the differences in the rows, or the columns, of two lanes.
    fn difference(&self, step: Derivative, along: usize, lanes: [usize; 2]) -> Value {
        let value = |lane: usize| match self.lost.iter().find(|(lost, _)| lost >> lane & 1 != 0) {
            Some(&(_, cause)) => Value::Vague(cause),
            None => self.registers.get(step.value, lane),
        };
        let pairs = lanes.map(|lane| [value(lane | along), value(lane & !along)]);
        if let Some(cause) = worst_cause(pairs.into_iter().flatten()) {
            return Value::Vague(cause);
        }
        let p = Precision::Single;
        let range = |value| Ok(p.flushed(Interval::of(value, Width::WORD)?));
        let difference = |[far, near]: [Value; 2]| p.sub(range(far)?, range(near)?);
        let both = || {
            difference(pairs[0])?
                .hull(difference(pairs[1])?)
                .to_value(Width::WORD)
        };
        both().unwrap_or_else(|rule| Value::vague(rule, self.origin))
    }
}
