//! Build composites and take them apart.

mod add_image_sample_unused_components;
mod composite_construct;
mod composite_extract;
mod composite_insert;
mod make_vector_operation_dynamic;
mod vector_shuffle;
mod wrap_vector_synonym;

mod parts;
