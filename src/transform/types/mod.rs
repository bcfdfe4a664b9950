//! Declare a type.

mod add_type_array;
mod add_type_boolean;
mod add_type_float;
mod add_type_function;
mod add_type_int;
mod add_type_matrix;
mod add_type_pointer;
mod add_type_struct;
mod add_type_vector;
mod parts;
