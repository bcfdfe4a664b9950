//! The module reader, and the writer, printer and verifier on whatever it accepts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_shrink::fuzzing::check_module(bytes));
