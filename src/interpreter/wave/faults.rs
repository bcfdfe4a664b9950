//! What happens when a value that is not known gets used.

use super::{Context, Wave};
use crate::interpreter::Domains;
use crate::interpreter::error::{Error, Explanation, Related};
use crate::interpreter::operations::{Compute, Domain};
use crate::interpreter::registers::{Mask, Register, first_lane, lanes};
use crate::interpreter::rule::{Rule, Severity};
use crate::interpreter::value::{Cause, Value, worst_cause};

impl Wave {
    /// Undefined behaviour in the first of these lanes, at the instruction in hand.
    pub(super) fn fault(
        &self,
        cx: &Context,
        rule: Rule,
        lanes: Mask,
        source: Option<Cause>,
    ) -> Error {
        let related =
            source.map(|it| Related::Source(it.rule, cx.machine.origins.place(it.origin)));
        Error::Undefined(Box::new(Explanation {
            related,
            ..self.explanation(cx, rule, lanes)
        }))
    }

    pub(super) fn explanation(&self, cx: &Context, rule: Rule, lanes: Mask) -> Explanation {
        Explanation {
            rule,
            place: cx.machine.origins.place(self.origin),
            invocation: Some(self.launch.invocations[first_lane(lanes)]),
            detail: None,
            related: None,
        }
    }

    pub(super) fn step_limit(&self, cx: &Context, limit: u64, unit: &'static str) -> Error {
        let place = cx
            .machine
            .origins
            .place(cx.program.blocks[self.block].exit_origin);
        Error::StepLimit {
            limit,
            unit,
            place: Box::new(place.expect("a block ends in an instruction")),
            invocation: self.launch.invocations[first_lane(self.mask)],
        }
    }

    /// The lanes use a vague value in a way that `rule` forbids for an undefined one.
    pub(super) fn misuse(
        &mut self,
        cx: &Context,
        rule: Rule,
        lanes: Mask,
        cause: Cause,
    ) -> Result<(), Error> {
        if !cause.is_unknown() {
            return Err(self.fault(cx, rule, lanes, Some(cause)));
        }
        self.lose(lanes, cause);
        Ok(())
    }

    pub(super) fn lose(&mut self, lanes: Mask, cause: Cause) {
        self.lost.push((lanes, cause));
        self.alive &= !lanes;
        self.mask &= !lanes;
    }

    /// The instruction in hand, as the cause of a vague value.
    pub(super) fn blame(&self, rule: Rule) -> Cause {
        Cause {
            rule,
            origin: self.origin,
        }
    }

    /// Afterwards, the register holds exact bits in all lanes that still run.
    #[inline]
    pub(super) fn require_exact(
        &mut self,
        cx: &Context,
        register: Register,
        rule: Rule,
    ) -> Result<(), Error> {
        for lane in lanes(self.registers.inexact(register, self.mask)) {
            if let Err(cause) = self.registers.get(register, lane).bits(self.origin) {
                self.misuse(cx, rule, 1 << lane, cause)?;
            }
        }
        Ok(())
    }

    /// Requires that all invocations of the draw or the workgroup that get here have the same value.
    pub(super) fn require_uniform(
        &mut self,
        cx: &mut Context,
        index: Register,
    ) -> Result<(), Error> {
        self.require_exact(cx, index, Rule::UndefinedAddress)?;
        if self.mask == 0 {
            return Ok(());
        }
        let (value, group) = self.registers.first_group(index, self.mask);
        let place = (self.dynamic_instance(cx.program), self.origin, index);
        let is_agreed = *cx.machine.descriptor_choices.entry(place).or_insert(value) == value;
        match self.mask & !(if is_agreed { group } else { 0 }) {
            0 => Ok(()),
            others => Err(self.fault(cx, Rule::DivergentDescriptor, others, None)),
        }
    }

    /// Looks into a step that has given a vague result.
    #[cold]
    pub(super) fn review(&mut self, cx: &Context, step: &Compute) -> Result<(), Error> {
        let (domain, is_strict) = (
            step.operation.domain,
            cx.machine.options.domains == Domains::Strict,
        );
        if !is_strict && matches!(domain, Domain::Total | Domain::Partial) {
            return Ok(());
        }
        for lane in lanes(self.registers.vague(step.result, self.mask)) {
            let operands = step.operands.map(|it| self.registers.get(it, lane));
            let cause = self
                .registers
                .get(step.result, lane)
                .cause()
                .expect("the lane is vague");
            let is_own = worst_cause(operands).is_none();
            let [first, second] = [operands[0], operands[1]].map(|it| it.bits(self.origin));
            let lane = 1 << lane;
            match (domain, first, second) {
                (Domain::Index, Ok(_), Ok(index)) => {
                    return Err(self.out_of_bounds(cx, lane, index, operands[2]));
                }
                (Domain::Index, ..) => self.misuse(cx, Rule::UndefinedAddress, lane, cause)?,
                (Domain::Divisor | Domain::SignedDivisor, _, Ok(0)) => {
                    return Err(self.fault(cx, Rule::DivisionByZero, lane, None));
                }
                (Domain::Divisor | Domain::SignedDivisor, _, Err(cause)) => {
                    self.misuse(cx, Rule::UndefinedDivisor, lane, cause)?;
                }
                (Domain::SignedDivisor, Err(cause), Ok(divisor))
                    if divisor == step.width.ones() =>
                {
                    self.misuse(cx, Rule::DivisionOverflow, lane, cause)?;
                }
                _ if is_own
                    && (cause.rule.severity() == Severity::Fatal
                        || is_strict && leaves_domain(cause)) =>
                {
                    return Err(self.fault(cx, cause.rule, lane, None));
                }
                _ if is_strict && !is_own && domain != Domain::Total => {
                    return Err(self.fault(cx, Rule::UndefinedOperand, lane, Some(cause)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn out_of_bounds(&self, cx: &Context, lane: Mask, index: u64, length: Value) -> Error {
        let index = u32::try_from(index).map_or(index as i64, |it| (it as i32).into());
        Error::Undefined(Box::new(Explanation {
            detail: Some(format!("index {index}, length {}", super::exact(length))),
            ..self.explanation(cx, Rule::IndexOutOfBounds, lane)
        }))
    }
}

fn leaves_domain(cause: Cause) -> bool {
    !cause.is_unknown() || cause.rule == Rule::MaybeOutsideDomain
}
