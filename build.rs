//! Generates the wire format's types and a named constant for each SPIR-V opcode.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);

    let compile = |files: &[&str], name: &str| -> Result<_, Box<dyn Error>> {
        let mut schema = protox::compile(files, ["proto"])?;
        for file in &mut schema.file {
            file.source_code_info = None;
        }
        fs::write(out.join(name), schema.encode_to_vec())?;
        Ok(schema)
    };
    compile(&["facts.proto"], "facts-schema.bin")?;
    let schema = compile(&["recording.proto", "bundle.proto"], "schema.bin")?;
    prost_build::Config::new().compile_fds(schema)?;

    let mut opcodes = String::from("impl Op {\n");
    for op in (0..=u32::from(u16::MAX)).filter_map(spirv::Op::from_u32) {
        writeln!(opcodes, "    pub const {op:?}: Op = Op({});", op as u32)?;
    }
    fs::write(out.join("opcodes.rs"), opcodes + "}\n")?;
    Ok(())
}
