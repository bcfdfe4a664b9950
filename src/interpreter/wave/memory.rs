//! Loads, stores and atomics.

use std::ops::Range;

use super::{Context, Wave, exact};
use crate::interpreter::bindings::{MemoryId, View};
use crate::interpreter::error::{Error, Explanation, Invocation, Related};
use crate::interpreter::memory::Stored;
use crate::interpreter::program::{Address, Atomic, AtomicAction, Pointer, Scalar, Update};
use crate::interpreter::races::{Access, Contention, Effect, Trouble};
use crate::interpreter::registers::{Mask, Register, Registers, first_lane, lanes};
use crate::interpreter::rule::Rule;
use crate::interpreter::value::{Cause, Value, Width};

impl Wave {
    /// Calls `each` with every register that a pointer names, and the lanes in which it does.
    #[inline]
    pub(super) fn for_each_register(
        &mut self,
        cx: &Context,
        pointer: Pointer,
        each: impl Fn(&mut Registers, Register, Mask),
    ) -> Result<(), Error> {
        self.require_exact(cx, pointer.base, Rule::UndefinedAddress)?;
        let mut rest = self.mask;
        while rest != 0 {
            let (base, group) = self.registers.first_group(pointer.base, rest);
            let register = self.registers.at(exact(base).wrapping_add(pointer.offset));
            let register =
                register.ok_or_else(|| self.fault(cx, Rule::AccessOutOfBounds, group, None))?;
            each(&mut self.registers, register, group);
            rest &= !group;
        }
        Ok(())
    }

    fn address(&self, pointer: Pointer, lane: usize) -> Address {
        Address(exact(self.registers.get(pointer.base, lane)).wrapping_add(pointer.offset))
    }

    /// The view that a lane's pointer leads into, and the bytes of its memory that it points to.
    fn locate<'a>(
        &self,
        cx: &Context<'a, '_>,
        pointer: Pointer,
        lane: usize,
        width: Width,
    ) -> Result<(&'a View, Range<usize>), Error> {
        let address = self.address(pointer, lane);
        let found = cx
            .bindings
            .views
            .get(address.descriptor())
            .and_then(|view| {
                let start = view.bytes.start + address.offset();
                let end = view
                    .bytes
                    .end
                    .min(cx.machine.memories[view.memory].bytes.len());
                (start + width.bytes() <= end).then_some((view, start..start + width.bytes()))
            });
        found.ok_or_else(|| self.fault(cx, Rule::AccessOutOfBounds, 1 << lane, None))
    }

    /// Checks an access for races, and remembers it.
    pub(super) fn access(
        &mut self,
        cx: &mut Context,
        lane: usize,
        view: &View,
        bytes: Range<usize>,
        access: Access,
    ) -> Result<Contention, Error> {
        if matches!(access, Access::Write | Access::AtomicWrite(_)) && !view.is_writable {
            return Err(Error::Invalid(
                "it writes to a resource that is bound for reading".into(),
            ));
        }
        if view.is_writable {
            self.unreleased[view.class as usize] |= self.mask;
        }
        let who = (
            self.launch.first_number.wrapping_add(lane as u32),
            self.origin,
        );
        match cx
            .machine
            .races
            .record((view.memory, view.class), bytes, access, who)
        {
            Ok(contention) => {
                let is_vertex = matches!(self.launch.invocations[lane], Invocation::Vertex { .. });
                if is_vertex && contention.overwrites_read {
                    // A second run for this vertex would read something else.
                    self.lose(1 << lane, self.blame(Rule::RepeatedVertex));
                }
                Ok(contention)
            }
            Err(Trouble::TooMuchMemory) => Err(Error::TooMuchWork),
            Err(Trouble::Race(other)) => Err(Error::Undefined(Box::new(Explanation {
                related: cx.machine.origins.place(other).map(Related::Rival),
                ..self.explanation(cx, Rule::DataRace, 1 << lane)
            }))),
        }
    }

    fn value_at(&self, cx: &Context, memory: MemoryId, offset: usize, width: Width) -> Value {
        let read = cx.machine.memories[memory].read(offset, width);
        read.unwrap_or_else(|mark| Value::Vague(cx.machine.doubts.explain(mark, self.origin).cause))
    }

    pub(super) fn stored(&self, cause: Cause, lane: usize) -> Stored {
        Stored {
            cause,
            store: self.origin,
            invocation: Some(self.launch.invocations[lane]),
        }
    }

    fn put(
        &self,
        cx: &mut Context,
        lane: usize,
        (memory, offset): (MemoryId, usize),
        scalar: Scalar,
        value: Value,
    ) {
        let value = match value {
            Value::Range(..) if !scalar.is_float() => Value::vague(Rule::InexactBits, self.origin),
            _ => value,
        };
        let machine = &mut *cx.machine;
        machine.memories[memory].write(offset, scalar.width, value, |it| {
            machine.doubts.mark(self.stored(it, lane))
        });
    }

    pub(super) fn read(
        &mut self,
        cx: &mut Context,
        to: Register,
        from: Pointer,
        scalar: Scalar,
    ) -> Result<(), Error> {
        self.require_exact(cx, from.base, Rule::UndefinedAddress)?;
        let mut rest = self.mask;
        while rest != 0 {
            let lane = first_lane(rest);
            let group = if self.registers.uniform(from.base, rest).is_some() {
                rest
            } else {
                1 << lane
            };
            let (view, bytes) = self.locate(cx, from, lane, scalar.width)?;
            // Two readers tell as much as any number.
            for reader in lanes(group & !self.launch.helpers).take(2) {
                self.access(cx, reader, view, bytes.clone(), Access::Read)?;
            }
            let value = self.value_at(cx, view.memory, bytes.start, scalar.width);
            self.registers.fill(to, group, value);
            rest &= !group;
        }
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        cx: &mut Context,
        to: Pointer,
        from: Register,
        scalar: Scalar,
    ) -> Result<(), Error> {
        self.require_exact(cx, to.base, Rule::UndefinedAddress)?;
        for lane in lanes(self.mask & !self.launch.helpers) {
            let (view, bytes) = self.locate(cx, to, lane, scalar.width)?;
            self.access(cx, lane, view, bytes.clone(), Access::Write)?;
            self.put(
                cx,
                lane,
                (view.memory, bytes.start),
                scalar,
                self.registers.get(from, lane),
            );
        }
        Ok(())
    }

    pub(super) fn length(
        &mut self,
        cx: &Context,
        to: Register,
        array: Pointer,
        stride: u64,
    ) -> Result<(), Error> {
        self.require_exact(cx, array.base, Rule::UndefinedAddress)?;
        let mut rest = self.mask;
        while rest != 0 {
            let (_, group) = self.registers.first_group(array.base, rest);
            let address = self.address(array, first_lane(group));
            let bytes = cx
                .bindings
                .views
                .get(address.descriptor())
                .map_or(0, |view| view.bytes.len());
            let length = (bytes.saturating_sub(address.offset()) as u64).checked_div(stride);
            self.registers
                .fill(to, group, Value::Exact(length.unwrap_or(0)));
            rest &= !group;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, cx: &mut Context, step: &Atomic) -> Result<(), Error> {
        self.require_exact(cx, step.pointer.base, Rule::UndefinedAddress)?;
        let (width, unordered) = (
            step.scalar.width,
            Value::vague(Rule::AtomicOrder, self.origin),
        );
        for lane in lanes(self.mask) {
            let mut returned = Value::vague(Rule::HelperAtomic, self.origin);
            if self.launch.helpers >> lane & 1 == 0 {
                let (view, bytes) = self.locate(cx, step.pointer, lane, width)?;
                let old = self.value_at(cx, view.memory, bytes.start, width);
                let (access, new) = self.atomic_effect(step, lane, old);
                let contention = self.access(cx, lane, view, bytes.clone(), access)?;
                if access != Access::AtomicRead {
                    let new = if contention.stored_value {
                        unordered
                    } else {
                        new
                    };
                    self.put(cx, lane, (view.memory, bytes.start), step.scalar, new);
                }
                returned = if contention.returned_value && old.cause().is_none() {
                    unordered
                } else {
                    old
                };
            }
            if let Some(result) = step.result {
                self.registers.set(result, lane, returned);
            }
        }
        Ok(())
    }

    /// The sort of access that an atomic is, and what it leaves in place of `old`.
    fn atomic_effect(&self, step: &Atomic, lane: usize, old: Value) -> (Access, Value) {
        let given = self.registers.get(step.value, lane);
        let with_bits = |other: Value, new: &dyn Fn(u64, u64) -> Value| match (
            old.bits(self.origin),
            other.bits(self.origin),
        ) {
            (Ok(old), Ok(other)) => new(old, other),
            (Err(first), Err(second)) => Value::Vague(first.or_worse(second)),
            (Err(cause), _) | (_, Err(cause)) => Value::Vague(cause),
        };
        let (effect, new) = match step.action {
            AtomicAction::Load => return (Access::AtomicRead, old),
            AtomicAction::Exchange if given == old && matches!(old, Value::Exact(_)) => {
                (Effect::Store, given)
            }
            AtomicAction::Exchange => (Effect::Replace, given),
            AtomicAction::CompareExchange(expected) => {
                let exchanged = |bits, expected| if bits == expected { given } else { old };
                (
                    Effect::Mixed,
                    with_bits(self.registers.get(expected, lane), &exchanged),
                )
            }
            AtomicAction::Update(update) => {
                let updated =
                    |old, given| Value::Exact(apply(update, old, given, step.scalar.width));
                (Effect::Update(update), with_bits(given, &updated))
            }
        };
        (Access::AtomicWrite(effect), new)
    }
}

fn apply(update: Update, old: u64, given: u64, width: Width) -> u64 {
    let signed = |bits: &u64| width.signed(*bits);
    match update {
        Update::Add => old.wrapping_add(given) & width.ones(),
        Update::SignedMin => std::cmp::min_by_key(old, given, signed),
        Update::SignedMax => std::cmp::max_by_key(old, given, signed),
        Update::UnsignedMin => old.min(given),
        Update::UnsignedMax => old.max(given),
        Update::And => old & given,
        Update::Or => old | given,
        Update::Xor => old ^ given,
    }
}
