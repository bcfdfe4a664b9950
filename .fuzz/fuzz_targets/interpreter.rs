//! The interpreter, on whatever the module reader accepts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_shrink::fuzzing::check_interpreter(bytes));
