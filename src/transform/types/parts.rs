//! What may go into a new type.

use crate::transform::prelude::*;

/// A type that values can have.
pub fn value_type(cx: &Context, id: u32) -> Checked<Id> {
    require!(
        !matches!(cx.ty(id)?, Type::Void | Type::Function),
        id,
        "is not a type of values"
    );
    Ok(Id(id))
}

/// A type that an array or a struct may hold.
pub fn part_type(cx: &Context, id: u32) -> Checked<Id> {
    let id = value_type(cx, id)?;
    require!(
        !cx.module.is_interface_block(id),
        id,
        "is an interface block, which cannot be nested"
    );
    Ok(id)
}
