//! New constants whose value may be marked as not mattering.

use crate::transform::prelude::*;

/// Reads a message's `is_irrelevant` field.
pub fn relevance(is_irrelevant: bool) -> Relevance {
    match is_irrelevant {
        true => Relevance::Irrelevant,
        false => Relevance::Relevant,
    }
}

pub fn declare(cx: &mut Context, constant: Instruction, relevance: Relevance) {
    let id = constant.id;
    cx.module.add_global(constant);
    if relevance == Relevance::Irrelevant {
        cx.add_irrelevant(id);
    }
}

/// "the constant %7", or "the irrelevant constant %7"
pub fn the_constant(id: u32, relevance: Relevance) -> String {
    match relevance {
        Relevance::Relevant => format!("the constant {}", Id(id)),
        Relevance::Irrelevant => format!("the irrelevant constant {}", Id(id)),
    }
}
