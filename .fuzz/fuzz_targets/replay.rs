//! Replay of a bundle. Most mutations keep it well formed, so that they reach the transformations.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use spirv_shrink::fuzzing::{check_bundle, mutate_bundle};

fuzz_target!(|bytes: &[u8]| check_bundle(bytes));

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutated = (seed % 8 != 0)
        .then(|| mutate_bundle(&buffer[..size], seed.into()))
        .flatten();
    match mutated.filter(|bundle| bundle.len() <= most) {
        Some(bundle) => {
            buffer[..bundle.len()].copy_from_slice(&bundle);
            bundle.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
