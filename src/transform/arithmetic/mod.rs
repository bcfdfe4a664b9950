//! Compute the same result by other operations.

mod add_bit_instruction_synonym;
mod expand_vector_reduction;
mod expansion;
mod invert_comparison_operator;
mod replace_add_sub_mul_with_carrying_extended;
mod replace_linear_algebra_instruction;
mod swap_commutable_operands;
