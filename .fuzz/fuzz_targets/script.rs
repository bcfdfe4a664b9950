//! The reader of Amber scripts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_shrink::fuzzing::check_script(bytes));
