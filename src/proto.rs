//! The wire format, generated from `proto/`.

#![allow(clippy::enum_variant_names, reason = "spirv-fuzz chose the names")]

include!(concat!(env!("OUT_DIR"), "/spvtools.fuzz.protobufs.rs"));

pub use transformation::Kind;
