//! Add, call, split and join functions.

mod add_early_terminator_wrapper;
mod add_function;
mod function_call;
pub mod inline_function;
mod merge_function_returns;
mod outline_function;
mod swap_two_functions;
mod wrap_early_terminator_in_function;
