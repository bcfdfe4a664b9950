//! Running the programs that turn a script's shaders into SPIR-V.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::process::{Command, Stdio};

use super::error::Problem;
use super::shader::GLSLANG_STAGES;
use super::source::Source;
use super::words::value_of;

pub type Compiled = Result<Vec<u8>, Problem>;

/// A value of `TARGET_ENV`, with the minor versions of Vulkan and SPIR-V that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct TargetEnv<'s> {
    name: &'s str,
    vulkan: u8,
    spirv: u8,
}

impl TargetEnv<'_> {
    pub fn named(name: &str) -> Option<TargetEnv<'_>> {
        let (vulkan, spirv) = match name {
            "spv1.0" | "vulkan1.0" => (0, 0),
            "spv1.1" => (1, 1),
            "spv1.2" => (1, 2),
            "spv1.3" | "vulkan1.1" => (1, 3),
            "vulkan1.1spv1.4" => (1, 4),
            "spv1.4" => (2, 4),
            "spv1.5" | "vulkan1.2" => (2, 5),
            "spv1.6" | "vulkan1.3" => (3, 6),
            "vulkan1.4" => (4, 6),
            _ => return None,
        };
        Some(TargetEnv {
            name,
            vulkan,
            spirv,
        })
    }
}

struct Program {
    name: &'static str,
    package: &'static str,
}

const SPIRV_AS: Program = Program {
    name: "spirv-as",
    package: "the package spirv-tools",
};
const SPIRV_OPT: Program = Program {
    name: "spirv-opt",
    ..SPIRV_AS
};
const GLSLANG: Program = Program {
    name: "glslangValidator",
    package: "the package glslang-tools (Debian, Ubuntu) or glslang",
};
const DXC: Program = Program {
    name: "dxc",
    package: "the package directx-shader-compiler, or the Vulkan SDK",
};

const OUTPUT: &str = "compiled.spv";

/// As in Amber, ids are numbered in order of appearance, even those that are written as numbers.
pub fn assemble(text: &str, env: TargetEnv) -> Compiled {
    let arguments = ["--target-env", env.name, "shader.spvasm", "-o", OUTPUT];
    SPIRV_AS.run(&arguments, &[("shader.spvasm", text.as_bytes())])
}

pub fn glsl(text: &str, stage: &str, env: TargetEnv) -> Compiled {
    let extension = value_of(&GLSLANG_STAGES, stage)
        .ok_or_else(|| Problem::Unsupported(format!("a {stage} shader in GLSL")))?;
    let file = format!("shader.{extension}");
    let vulkan = format!("vulkan1.{}", env.vulkan);
    let spirv = format!("spirv1.{}", env.spirv);
    let targets = ["--target-env", &vulkan, "--target-env", &spirv];
    let arguments = [&targets[..], &["--quiet", &file, "-o", OUTPUT]].concat();
    GLSLANG.run(&arguments, &[(&file, text.as_bytes())])
}

/// An `#include` finds the script's virtual files first, and then the files beside the script.
pub fn hlsl(text: &str, path: &str, stage: &str, env: TargetEnv, source: &Source) -> Compiled {
    let profiles = [
        ("vertex", "vs_6_2"),
        ("geometry", "gs_6_2"),
        ("fragment", "ps_6_2"),
        ("compute", "cs_6_2"),
    ];
    let profile = value_of(&profiles, stage)
        .ok_or_else(|| Problem::Unsupported(format!("a {stage} shader in HLSL")))?;
    let virtual_files: Vec<_> = (source.script.commands("VIRTUAL_FILE"))
        .map(|file| (file.head.word(1), file.text()))
        .collect();
    let mut files: Vec<_> = (virtual_files.iter())
        .map(|(path, text)| (*path, text.as_bytes()))
        .collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| !stays_inside(path)) {
        let what = format!("a virtual file outside the script's folder ({path})");
        return Err(Problem::Unsupported(what));
    }
    let beside = std::path::absolute(source.path.with_file_name(path)).map_err(scratch_error)?;
    let folder = beside.parent().unwrap_or(&beside).to_string_lossy();
    let file = if stays_inside(path) {
        path
    } else {
        "shader.hlsl"
    };
    let file = format!("./{file}");
    files.push((&file, text.as_bytes()));
    let target = format!("-fspv-target-env=vulkan1.{}", env.vulkan);
    let options = ["-spirv", "-enable-16bit-types", &target, "-T", profile];
    let paths = ["-I", ".", "-I", &folder, &file, "-Fo", OUTPUT];
    DXC.run(&[&options[..], &["-E", "main"], &paths].concat(), &files)
}

/// Runs the passes of a `SHADER_OPTIMIZATION` block.
pub fn optimize(spirv: &[u8], passes: &[&str], env: TargetEnv) -> Compiled {
    // The program has more flags than the library that Amber calls, and some of them name files.
    let is_pass = |flag: &str| flag.starts_with("--") || matches!(flag, "-O" | "-Os");
    if let Some(flag) = passes.iter().find(|flag| !is_pass(flag)) {
        return Err(Problem::Invalid(format!(
            "`{flag}` is no pass of spirv-opt"
        )));
    }
    let target = format!("--target-env={}", env.name);
    let arguments = [passes, &[&target, "shader.spv", "-o", OUTPUT]].concat();
    SPIRV_OPT.run(&arguments, &[("shader.spv", spirv)])
}

/// Whether a path from a script, joined to a folder, names something in that folder.
pub fn stays_inside(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

impl Program {
    /// Runs in a folder of its own that holds `files`, and reads [`OUTPUT`] from there.
    fn run(&self, arguments: &[&str], files: &[(&str, &[u8])]) -> Compiled {
        let folder = tempfile::tempdir().map_err(scratch_error)?;
        for (name, bytes) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(scratch_error)?;
            fs::write(path, bytes).map_err(scratch_error)?;
        }
        let mut command = Command::new(self.name);
        command.args(arguments).current_dir(&folder);
        let program = self.name;
        let output =
            (command.stdin(Stdio::null()).output()).map_err(|error| match error.kind() {
                ErrorKind::NotFound => Problem::MissingProgram {
                    program,
                    package: self.package,
                },
                _ => Problem::Io {
                    action: format!("run {program}"),
                    error,
                },
            })?;
        match fs::read(folder.path().join(OUTPUT)) {
            Ok(spirv) if output.status.success() => Ok(spirv),
            _ => {
                let said = [output.stdout, output.stderr].concat();
                let output = match String::from_utf8_lossy(&said).trim() {
                    "" => output.status.to_string(),
                    said => said.to_owned(),
                };
                Err(Problem::Refused { program, output })
            }
        }
    }
}

fn scratch_error(error: io::Error) -> Problem {
    Problem::Io {
        action: "write the shader to a temporary folder".into(),
        error,
    }
}
