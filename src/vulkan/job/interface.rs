//! The inputs and outputs of a stage that have locations.

use super::blocks::part_count;
use super::{Variable, literal, member_literal, missing, variables};
use crate::spirv::{Decoration, Id, Instruction, Module, StorageClass, Type};
use crate::vulkan::error::Obstacle;
use crate::vulkan::number::Number;

/// Far more than any device has.
const MOST_LOCATIONS: u32 = 1024;

/// A variable that is not built in, taken apart.
pub struct Port {
    pub(super) variable: Variable,
    pub slots: Vec<Slot>,
}

/// A scalar or a vector in a port.
pub struct Slot {
    /// The indices that lead to it.
    pub path: Vec<u32>,
    pub location: u32,
    pub component: u32,
    pub number: Number,
    pub lanes: u32,
}

/// The inputs or the outputs of an entry point.
pub fn ports(
    module: &Module,
    entry: &Instruction,
    class: StorageClass,
) -> Result<Vec<Port>, Obstacle> {
    let is_built_in = |it: &Variable| {
        [it.id, it.ty]
            .iter()
            .any(|&id| module.has_decoration(id, Decoration::BuiltIn))
    };
    let listed =
        variables(module).filter(|it| it.class == class && entry.uses(it.id) && !is_built_in(it));
    let port = |variable: Variable| {
        let location = literal(module, variable.id, Decoration::Location);
        let component = literal(module, variable.id, Decoration::Component).unwrap_or(0);
        let mut walk = Walk {
            module,
            variable: variable.id,
            location,
            path: vec![],
            slots: vec![],
        };
        walk.visit(variable.ty, component)?;
        Ok(Port {
            variable,
            slots: walk.slots,
        })
    };
    let mut ports = listed.map(port).collect::<Result<Vec<_>, _>>()?;
    ports.sort_by_key(|port| {
        port.slots
            .first()
            .map(|slot| (slot.location, slot.component))
    });
    Ok(ports)
}

struct Walk<'m> {
    module: &'m Module,
    variable: Id,
    /// The next free one.
    location: Option<u32>,
    path: Vec<u32>,
    slots: Vec<Slot>,
}

impl Walk<'_> {
    fn visit(&mut self, ty: Id, component: u32) -> Result<(), Obstacle> {
        let (module, variable) = (self.module, self.variable);
        let malformed = || Obstacle::Malformed(format!("{variable} does not fit into locations"));
        if let Some((number, lanes)) = module
            .lanes(ty)
            .and_then(|(lane, lanes)| Some((Number::of(lane)?, lanes)))
        {
            let location = self
                .location
                .ok_or_else(|| missing(variable, Decoration::Location))?;
            if location >= MOST_LOCATIONS
                || self.slots.len() > 4 * MOST_LOCATIONS as usize
                || !(1..=4).contains(&lanes)
                || component > 4 - lanes
            {
                return Err(malformed());
            }
            self.slots.push(Slot {
                path: self.path.clone(),
                location,
                component,
                number,
                lanes,
            });
            self.location = Some(location + (lanes * number.bytes as u32).div_ceil(16));
            return Ok(());
        }
        let count = Some(part_count(module, ty)?)
            .filter(|&count| count > 0)
            .ok_or_else(malformed)?;
        for index in 0..count {
            let member = |decoration| member_literal(module, ty, index, decoration);
            let part = module
                .ty(ty)
                .and_then(Type::element)
                .or_else(|| module.part_type(ty, index));
            self.location = member(Decoration::Location).or(self.location);
            self.path.push(index);
            self.visit(
                part.unwrap_or_default(),
                member(Decoration::Component).unwrap_or(component),
            )?;
            self.path.pop();
        }
        Ok(())
    }
}
