//! New constants whose value may be marked as not mattering.

use crate::transform::prelude::*;

pub fn declare(cx: &mut Context, constant: Instruction, is_irrelevant: bool) {
    let id = constant.id;
    cx.module.add_global(constant);
    if is_irrelevant {
        cx.add_irrelevant(id);
    }
}

/// "the constant %7", or "the irrelevant constant %7"
pub fn the_constant(id: u32, is_irrelevant: bool) -> String {
    format!(
        "the {}constant {}",
        if is_irrelevant { "irrelevant " } else { "" },
        Id(id)
    )
}
