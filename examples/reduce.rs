//! Reduces a recording to a minimal shader that still has an instruction with a given opcode.
//!
//!     cargo run --example reduce -- examples/stand-in/seq.pb 63 minimal.spv

use std::error::Error;
use std::{env, fs};

use spirv_shrink::{Event, Recording, Reducer};

/// A real test would hand the module to the compiler in question.
fn has_opcode(spirv: &[u8], wanted: u16) -> bool {
    const HEADER_BYTES: usize = 20;
    let mut rest = &spirv[HEADER_BYTES..];
    while let &[a, b, c, d, ..] = rest {
        let (opcode, words) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        if opcode == wanted {
            return true;
        }
        rest = &rest[4 * usize::from(words)..];
    }
    false
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [recording, opcode, output] = &arguments[..] else {
        return Err("usage: reduce RECORDING OPCODE OUT.spv".into());
    };
    let opcode = opcode.parse()?;
    let reduced = Reducer::recording(Recording::open(recording, None, None)?)
        .deep()
        .jobs(2)
        .max_tests(1000)
        .on_event(|event| {
            if let Event::Improved(progress) = event {
                eprintln!("{progress}");
            }
        })
        .run(|spirv| has_opcode(spirv, opcode))?;
    fs::write(output, reduced.shader())?;
    println!("wrote {output} after {} runs", reduced.test_runs());
    Ok(())
}
