//! Declare constants, and hide them from the compiler.

mod add_constant_boolean;
mod add_constant_composite;
mod add_constant_null;
mod add_constant_scalar;
mod add_global_undef;
mod add_spec_constant_op;
mod disguise;
mod irrelevance;
mod record_synonymous_constants;
mod replace_boolean_constant_with_constant_binary;
mod replace_constant_with_uniform;
