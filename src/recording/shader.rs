//! Reading a shader, binary or assembly.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use super::error::{Cause, InputError};
use super::file::{self, Content};
use crate::spirv::{Capability, Module, ModuleError, Op, Reading, Section};

pub fn read_shader(path: &Path) -> Result<Module, InputError> {
    read_original(path, Reading::SpirvFuzz, &mut vec![])
}

/// As [`read_shader`], with a warning if the ids may not be those that a recording names.
pub(super) fn read_original(
    path: &Path,
    reading: Reading,
    warnings: &mut Vec<String>,
) -> Result<Module, InputError> {
    file::load(path, |bytes| match Content::of(bytes) {
        _ if bytes.is_empty() => Err(Cause::EmptyShader),
        Content::Shader => whole_module(bytes, reading),
        Content::Assembly => {
            // To spirv-as, a comment ends only at a line feed.
            let text = file::as_text(bytes)
                .unwrap_or_default()
                .replace("\r\n", "\n")
                .replace('\r', "\n");
            warnings.extend(first_named_id(&text).map(|name| {
                format!(
                    "{}: ids such as {name} have names, so their numbers are lost, and a recording made on the \
                     binary may not fit. Pass the binary, or the output of `spirv-dis --raw-id`",
                    path.display()
                )
            }));
            whole_module(&assemble(&text)?, reading)
        }
        found => Err(Cause::Swapped {
            expected: Content::Shader,
            found,
        }),
    })
}

fn first_named_id(assembly: &str) -> Option<&str> {
    let mut first_words = assembly
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    first_words.find(|word| {
        word.strip_prefix('%')
            .is_some_and(|id| id.parse::<u32>().is_err())
    })
}

pub(super) fn whole_module(bytes: &[u8], reading: Reading) -> Result<Module, Cause> {
    let module = Module::read(bytes, reading).map_err(|error| match error {
        ModuleError::Truncated(_) => Cause::Module(error),
        // Only a shader that is to be reduced is read exactly.
        _ if reading == Reading::Exact && Module::read(bytes, Reading::Lenient).is_ok() => {
            Cause::Invalid(error)
        }
        _ => Cause::Module(error),
    })?;
    match reading {
        Reading::Lenient => Ok(module),
        _ => Ok(refuse_truncated(module)?),
    }
}

/// A file that is cut between two instructions outside any function still reads as a module.
fn refuse_truncated(module: Module) -> Result<Module, ModuleError> {
    let lacks_function = module.instructions().any(|inst| match inst.op {
        Op::EntryPoint => module.def(inst.id_at(1)).is_none(),
        Op::FunctionCall => module.def(inst.id_at(0)).is_none(),
        _ => false,
    });
    let is_library = module.has_capability(Capability::Linkage)
        && !module.section(Section::MemoryModel).is_empty();
    if lacks_function {
        Err(ModuleError::Truncated(
            "it names a function that is not there",
        ))
    } else if module.functions().next().is_none() && !is_library {
        Err(ModuleError::Truncated("it ends before its first function"))
    } else {
        Ok(module)
    }
}

/// Transformations name ids by number, and some depend on the version, so both must survive.
fn assemble(text: &str) -> Result<Vec<u8>, Cause> {
    let source = tempfile::NamedTempFile::with_suffix(".spvasm")?;
    fs::write(&source, text)?;
    let mut command = Command::new("spirv-as");
    command
        .arg("--preserve-numeric-ids")
        .arg(source.path())
        .args(["-o", "-"])
        .stdin(Stdio::null());
    if let Some(version) = header_comment(text, "Version") {
        command.args(["--target-env", &format!("spv{version}")]);
    }
    let output = command.output().map_err(Cause::NoAssembler)?;
    if !output.status.success() {
        return Err(Cause::Assembly(
            String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        ));
    }
    Ok(output.stdout)
}

/// A field of the header that disassemblers write: `; Version: 1.3`.
fn header_comment<'t>(text: &'t str, field: &str) -> Option<&'t str> {
    let comments = text
        .trim_start()
        .lines()
        .map_while(|line| line.trim().strip_prefix(';'));
    comments
        .filter_map(|comment| comment.trim().strip_prefix(field)?.strip_prefix(':'))
        .map(str::trim)
        .next()
}
