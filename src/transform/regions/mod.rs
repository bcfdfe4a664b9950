//! Add and remove selections around groups of blocks.

mod duplicate_region_with_selection;
mod flatten_conditional_branch;
mod guard;
mod replace_opselect_with_conditional_branch;
mod wrap_region_in_selection;
