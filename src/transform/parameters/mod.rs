//! Change a function's signature, and its calls to match.

mod add_parameter;
mod permute_function_parameters;
mod replace_parameter_with_global;
mod replace_params_with_struct;
mod signature;
