//! The inputs and outputs of a stage that have locations.

use super::blocks::part_count;
use super::missing;
use crate::pipeline::reflect::{Variable, literal, member_literal, variables};
use crate::pipeline::{Number, PipelineError, Shader, Stage};
use crate::spirv::{Decoration, Id, Module, StorageClass, Type};

/// Far more than any device has.
const MOST_LOCATIONS: u32 = 1024;

/// A variable that is not built in, taken apart.
pub struct Port {
    pub variable: Id,
    /// What it holds for one vertex, primitive or patch.
    pub ty: Id,
    pub is_per_patch: bool,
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

/// The inputs or the outputs of a shader.
pub fn ports(shader: &Shader, class: StorageClass) -> Result<Vec<Port>, PipelineError> {
    let module = &shader.module;
    let is_listed = |id| shader.entry_point().is_some_and(|entry| entry.uses(id));
    let mut ports = vec![];
    for variable in variables(module).filter(|it| it.class == class && is_listed(it.id)) {
        if is_marked(module, variable, Decoration::BuiltIn) {
            continue;
        }
        let is_per_patch = is_marked(module, variable, Decoration::Patch);
        // A stage that sees many vertices at once has an element for each.
        let is_arrayed = match (shader.stage, class) {
            (Stage::TessellationControl, _) => !is_per_patch,
            (Stage::TessellationEvaluation, StorageClass::Input) => !is_per_patch,
            (Stage::Geometry, StorageClass::Input) | (Stage::Mesh, StorageClass::Output) => true,
            _ => is_marked(module, variable, Decoration::PerVertexKHR),
        };
        let element = module.ty(variable.ty).and_then(Type::element);
        let ty = element.filter(|_| is_arrayed).unwrap_or(variable.ty);
        let mut walk = Walk {
            module,
            variable: variable.id,
            location: literal(module, variable.id, Decoration::Location),
            path: vec![],
            slots: vec![],
        };
        let component = literal(module, variable.id, Decoration::Component);
        walk.visit(ty, component.unwrap_or(0))?;
        ports.push(Port {
            variable: variable.id,
            ty,
            is_per_patch,
            slots: walk.slots,
        });
    }
    ports.sort_by_key(|port| {
        port.slots
            .first()
            .map(|slot| (slot.location, slot.component))
    });
    Ok(ports)
}

/// One more than the last location of a shader's inputs or outputs. Zero if they cannot be made out.
pub fn location_count(shader: &Shader, class: StorageClass) -> u32 {
    let slots = ports(shader, class)
        .into_iter()
        .flatten()
        .flat_map(|port| port.slots);
    slots.map(|slot| slot.location + 1).max().unwrap_or(0)
}

/// Whether the variable has the decoration, or the members of a block in it have.
fn is_marked(module: &Module, variable: Variable, decoration: Decoration) -> bool {
    let types = module.nested_types(variable.ty).into_iter();
    types
        .chain([variable.id])
        .any(|id| module.has_decoration(id, decoration))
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
    fn visit(&mut self, ty: Id, component: u32) -> Result<(), PipelineError> {
        let (module, variable) = (self.module, self.variable);
        let malformed =
            || PipelineError::Malformed(format!("{variable} does not fit into locations"));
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
