//! Inputs and outputs: the location or built-in of each of their scalars.

use spirv::BuiltIn;

use super::decorations::Target;
use super::types::Shape;
use super::{Lowered, Lowering};
use crate::interpreter::program::{Interpolation, Port, Slot};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::spirv::{Capability, Decoration, Id, Instruction, Op, StorageClass};

/// How the next scalars are placed.
#[derive(Clone, Copy, Default)]
struct Placement {
    component: u32,
    interpolation: Interpolation,
    built_in: Option<BuiltIn>,
}

/// The slots of a variable so far.
#[derive(Default)]
struct Slots {
    all: Vec<(Slot, Interpolation)>,
    next_location: u32,
}

impl Lowering<'_, '_> {
    /// An output counts even if no instruction names it.
    pub(super) fn declare_outputs(&mut self, entry: &Instruction) -> Lowered {
        for id in entry.ids().skip(1) {
            let is_output = |it: &Instruction| {
                it.op == Op::Variable && it.word(0) == StorageClass::Output as u32
            };
            if self.module.def(id).is_some_and(is_output) {
                self.binding(id)?;
            }
        }
        Ok(())
    }

    pub(super) fn declare_output(&mut self, ty: Id, registers: &[Register]) -> Lowered {
        let ports = self.ports(ty, registers)?;
        self.program.outputs.extend(ports);
        Ok(())
    }

    /// Returns the distance from each of the input's registers to the one with its slope across the
    /// picture, and from that to the one with its slope down it. Zero if there are none.
    pub(super) fn declare_input(&mut self, ty: Id, registers: &[Register]) -> Lowered<u32> {
        let mut ports = self.ports(ty, registers)?;
        let mut distance = 0;
        if self
            .module
            .has_capability(Capability::InterpolationFunction)
        {
            let (across, down) = (self.registers(ty)?, self.registers(ty)?);
            for (port, slopes) in ports.iter_mut().zip(across.into_iter().zip(down)) {
                port.slopes = Some(slopes.into());
                distance = slopes.0.0 - port.register.0;
            }
        }
        self.program.inputs.extend(ports);
        Ok(distance)
    }

    fn ports(&mut self, ty: Id, registers: &[Register]) -> Lowered<Vec<Port>> {
        /// Devices have about 128 scalars of each.
        const MOST_PORTS: usize = 1024;
        if registers.len() + self.program.inputs.len() + self.program.outputs.len() > MOST_PORTS {
            return Err(self.unsupported("so many inputs and outputs"));
        }
        let (scalars, mut slots) = (self.scalar_types(ty)?, Slots::default());
        self.place_decorated(self.inst.id.into(), ty, Placement::default(), &mut slots)?;
        let ports = registers.iter().zip(scalars).zip(slots.all);
        let port = |((&register, scalar), (slot, interpolation))| Port {
            register,
            slot,
            scalar,
            interpolation,
            slopes: None,
            origin: self.origin,
        };
        Ok(ports.map(port).collect())
    }

    fn place_decorated(
        &self,
        target: Target,
        ty: Id,
        mut how: Placement,
        slots: &mut Slots,
    ) -> Lowered {
        let get = |decoration| self.decorations.get(target, decoration);
        if get(Decoration::Index).is_some_and(|index| index != 0) {
            return Err(self.unsupported("dual-source blending"));
        }
        slots.next_location = get(Decoration::Location).unwrap_or(slots.next_location);
        how.component = get(Decoration::Component).unwrap_or(0) % 4;
        if get(Decoration::Flat).is_some() {
            how.interpolation = Interpolation::Flat;
        } else if get(Decoration::NoPerspective).is_some() {
            how.interpolation = Interpolation::Linear;
        }
        if let Some(number) = get(Decoration::BuiltIn) {
            how.built_in =
                Some(BuiltIn::from_u32(number).ok_or_else(|| self.unsupported("the built-in"))?);
        }
        self.place(ty, how, slots)
    }

    fn place(&self, ty: Id, how: Placement, slots: &mut Slots) -> Lowered {
        let count = self.ty(ty)?.scalars;
        if let Some(built_in) = how.built_in {
            slots
                .all
                .extend((0..count).map(|at| (Slot::BuiltIn(built_in, at), how.interpolation)));
            return Ok(());
        }
        match self.shape(ty)? {
            Shape::Struct(members) => {
                (0..)
                    .zip(members.iter())
                    .try_for_each(|(at, &(member, _))| {
                        self.place_decorated(Target(ty, Some(at)), member, how, slots)
                    })
            }
            Shape::Array(part, Some(count)) | Shape::Matrix(part, count) => {
                (0..count).try_for_each(|_| self.place(part, how, slots))
            }
            _ => {
                // A 64-bit scalar takes two components, and a vector of them may take two locations.
                let step = if self.component(ty)?.width == Width::LONG {
                    2
                } else {
                    1
                };
                for component in (0..count).map(|at| how.component + step * at) {
                    let location = slots.next_location.wrapping_add(component / 4);
                    let slot = Slot::Location {
                        location,
                        component: component % 4,
                    };
                    slots.all.push((slot, how.interpolation));
                }
                slots.next_location = slots.next_location.wrapping_add((step * count).div_ceil(4));
                Ok(())
            }
        }
    }
}
