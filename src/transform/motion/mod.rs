//! Move instructions.

mod effect;
mod move_instruction_down;
mod propagate_instruction_down;
mod propagate_instruction_up;
