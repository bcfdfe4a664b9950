//! Reshape blocks and the edges between them.

mod add_dead_block;
mod add_dead_break;
mod add_dead_continue;
mod add_loop_preheader;
mod edges;
pub mod merge_blocks;
mod move_block_down;
mod permute_phi_operands;
mod replace_branch_from_dead_block_with_exit;
mod split_block;
mod swap_conditional_branch_operands;
