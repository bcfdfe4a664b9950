//! Move instructions.

mod move_instruction_down;
mod propagate_instruction_down;
mod propagate_instruction_up;
