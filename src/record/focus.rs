//! The part of a module in which a pass looks for a place.
//!
//! Looking through all of a large module for every step would take quadratic time. So each attempt
//! looks only at a run of consecutive blocks that starts at a random one. A small module is in focus
//! as a whole.
//!
//! A step also costs time in proportion to the function that it changes. If the largest function
//! drew the most steps, it would grow fastest, and that too would be quadratic. So beyond a modest
//! size, a shader's own function gets no likelier as steps add to it, and a new one gets less likely.

use super::rng::Rng;
use crate::spirv::{Function, Id, Module};

/// How many instructions are in focus, unless the last block takes it beyond that.
const SIZE: usize = 400;
/// In blocks.
const MODEST_FUNCTION: usize = 50;

#[derive(Default)]
pub struct Focus {
    pub functions: Vec<Id>,
    /// Only reachable ones.
    pub blocks: Vec<Id>,
}

impl Focus {
    pub fn choose(module: &Module, original: &Module, rng: &Rng) -> Focus {
        let length = |function: &Function| function.blocks().len();
        let at_first = |function: &Function| original.function(function.id()).map(length);
        let weight = |function: &Function| match (at_first(function), length(function)) {
            (Some(at_first), now) => now.min(at_first.max(MODEST_FUNCTION)),
            (None, now) => now.min(MODEST_FUNCTION.pow(2).div_ceil(now.max(1))),
        };
        let mut ticket = rng.below(module.functions().map(weight).sum::<usize>() as u32) as usize;
        let is_passed = |function: &&Function| {
            let left = ticket.checked_sub(weight(function));
            left.inspect(|&left| ticket = left).is_some()
        };
        let mut onwards = module.functions().skip_while(is_passed);
        let Some(first) = onwards.next() else {
            return Focus::default();
        };
        let start = rng.below(length(first) as u32) as usize;

        // The run goes on through functions that have not grown much, and round to where it began.
        let earlier = module.functions().take_while(|it| it.id() != first.id());
        let others = onwards
            .chain(earlier)
            .filter(|it| length(it) <= MODEST_FUNCTION + at_first(it).unwrap_or(0))
            .flat_map(|function| function.blocks().map(move |block| (function, block)));
        let own = || first.blocks().map(|block| (first, block));
        let blocks = own().skip(start).chain(others).chain(own().take(start));
        let (mut focus, mut size) = (Focus::default(), 0);
        for (function, block) in blocks {
            if !focus.functions.contains(&function.id()) {
                focus.functions.push(function.id());
            }
            if function.cfg().is_reachable(block.id()) {
                focus.blocks.push(block.id());
            }
            size += 1 + block.body.len();
            if size >= SIZE {
                break;
            }
        }
        focus
    }
}
