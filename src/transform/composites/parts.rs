//! The parts of composite values, as messages name them.

use crate::transform::prelude::*;

/// The type of the part of `composite` that `path` leads to.
pub fn part_at(cx: &Context, composite: &Instruction, path: &[u32]) -> Checked<Id> {
    require!(
        cx.ty(composite.ty)?.is_composite(),
        composite.id,
        "is not a composite"
    );
    require!(
        (1..=LONGEST_LIST).contains(&path.len()),
        "it has no indices, or too many"
    );
    cx.module
        .type_at(composite.ty, path)
        .or_blame(composite.id, "has no such part")
}

pub struct Vector {
    pub id: Id,
    pub ty: Id,
    pub component: Id,
    pub count: u32,
}

impl Vector {
    pub fn of(cx: &Context, id: impl Into<Id>) -> Checked<Vector> {
        match cx.value(id)? {
            (def, Type::Vector { component, count }) => Ok(Vector {
                id: def.id,
                ty: def.ty,
                component,
                count,
            }),
            (def, _) => Err(Refusal::about(def.id, "is not a vector")),
        }
    }
}

pub fn vector_type(cx: &Context, component: Id, count: u32) -> Checked<Id> {
    let found = cx.module.find_type(Type::Vector { component, count });
    found.or_blame(component, "has no vector type of that size")
}
