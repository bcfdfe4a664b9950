//! What a `SHADER` command says, and turning it into SPIR-V.

use super::compile::{self, Compiled, TargetEnv};
use super::error::{Problem, Result};
use super::source::Source;
use super::syntax::{Node, plain_line_breaks};
use super::words::Words;
use crate::spirv::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Hlsl,
    Assembly,
    Hex,
    Binary,
    OpenCl,
    /// Amber's own vertex shader, which has no text in the script.
    Passthrough,
}

const LANGUAGES: [(&str, Language); 7] = [
    ("GLSL", Language::Glsl),
    ("HLSL", Language::Hlsl),
    ("SPIRV-ASM", Language::Assembly),
    ("SPIRV-HEX", Language::Hex),
    ("SPIRV-BIN", Language::Binary),
    ("OPENCL-C", Language::OpenCl),
    ("PASSTHROUGH", Language::Passthrough),
];

/// Amber's name for each stage, and glslang's.
pub const GLSLANG_STAGES: [(&str, &str); 12] = [
    ("vertex", "vert"),
    ("tessellation_control", "tesc"),
    ("tessellation_evaluation", "tese"),
    ("geometry", "geom"),
    ("fragment", "frag"),
    ("compute", "comp"),
    ("ray_generation", "rgen"),
    ("any_hit", "rahit"),
    ("closest_hit", "rchit"),
    ("miss", "rmiss"),
    ("intersection", "rint"),
    ("callable", "rcall"),
];

/// `gl_Position = position`, for a `vec4 position` at location 0. It is kept as words so that a
/// script of binary shaders needs no assembler.
#[rustfmt::skip]
const PASSTHROUGH: [u32; 69] = [
    0x0723_0203, 0x1_0000, 0, 12, 0,
    0x2_0011, 1,                            //       OpCapability Shader
    0x3_000e, 0, 1,                         //       OpMemoryModel Logical GLSL450
    0x7_000f, 0, 1, 0x6e69_616d, 0, 2, 3,   //       OpEntryPoint Vertex %1 "main" %2 %3
    0x4_0047, 2, 11, 0,                     //       OpDecorate %2 BuiltIn Position
    0x4_0047, 3, 30, 0,                     //       OpDecorate %3 Location 0
    0x2_0013, 4,                            //  %4 = OpTypeVoid
    0x3_0021, 5, 4,                         //  %5 = OpTypeFunction %4
    0x3_0016, 6, 32,                        //  %6 = OpTypeFloat 32
    0x4_0017, 7, 6, 4,                      //  %7 = OpTypeVector %6 4
    0x4_0020, 8, 3, 7,                      //  %8 = OpTypePointer Output %7
    0x4_0020, 9, 1, 7,                      //  %9 = OpTypePointer Input %7
    0x4_003b, 8, 2, 3,                      //  %2 = OpVariable %8 Output
    0x4_003b, 9, 3, 1,                      //  %3 = OpVariable %9 Input
    0x5_0036, 4, 1, 0, 5,                   //  %1 = OpFunction %4 None %5
    0x2_00f8, 10,                           // %10 = OpLabel
    0x4_003d, 7, 11, 3,                     // %11 = OpLoad %7 %3
    0x3_003e, 2, 11,                        //       OpStore %2 %11
    0x1_00fd,                               //       OpReturn
    0x1_0038,                               //       OpFunctionEnd
];

#[derive(Clone, Copy)]
pub struct ShaderCommand<'s> {
    pub node: &'s Node,
    /// Amber's name for it, which may be `multi`.
    pub stage: &'s str,
    pub name: &'s str,
    pub language: Language,
    target_env: Option<&'s str>,
    origin: Origin<'s>,
}

#[derive(Clone, Copy)]
enum Origin<'s> {
    Inline,
    File(&'s str),
    VirtualFile(&'s str),
}

impl<'s> ShaderCommand<'s> {
    pub fn read(node: &'s Node) -> Result<ShaderCommand<'s>> {
        let mut words = Words::of_head(node);
        let stage = words.word("a shader stage")?;
        let name = words.word("a name for the shader")?;
        let language = words.choice(&LANGUAGES)?;
        if language == Language::Passthrough && stage != "vertex" {
            return Err(words
                .start
                .invalid("only a vertex shader can be PASSTHROUGH"));
        }
        let target_env = (words.take("TARGET_ENV"))
            .then(|| words.word("a target environment, such as spv1.3"))
            .transpose()?;
        let origin = if words.take("FILE") {
            Origin::File(words.word("the name of a file")?)
        } else if words.take("VIRTUAL_FILE") {
            Origin::VirtualFile(words.word("the name of a virtual file")?)
        } else {
            Origin::Inline
        };
        words.finish()?;
        Words::finish_block(node)?;
        Ok(ShaderCommand {
            node,
            stage,
            name,
            language,
            target_env,
            origin,
        })
    }

    pub fn target_env(&self) -> Result<TargetEnv<'s>> {
        let is_ray_tracing = GLSLANG_STAGES[6..].iter().any(|it| it.0 == self.stage);
        let usual = if is_ray_tracing { "spv1.4" } else { "spv1.0" };
        let name = self.target_env.unwrap_or(usual);
        let position = self.node.head.position();
        TargetEnv::named(name).ok_or_else(|| position.unsupported(format!("TARGET_ENV {name}")))
    }

    /// Its source text, wherever that is kept.
    pub fn text(&self, source: &Source) -> Result<String> {
        match self.origin {
            Origin::Inline => Ok(self.node.text()),
            Origin::File(_) => {
                let (text, ..) = encoding_rs::UTF_8.decode(source.file_of(self.node)?);
                Ok(plain_line_breaks(&text))
            }
            Origin::VirtualFile(path) => {
                let mut files = source.script.commands("VIRTUAL_FILE");
                let same = |other: &str| other.trim_start_matches("./").replace('\\', "/");
                let file = files.find(|file| same(file.head.word(1)) == same(path));
                let position = self.node.head.position();
                let missing = || position.invalid(format!("there is no VIRTUAL_FILE {path}"));
                Ok(file.ok_or_else(missing)?.text())
            }
        }
    }

    /// Compiles it.
    pub fn module(&self, source: &Source) -> Result<Module> {
        let compiled = match self.language {
            Language::Passthrough => Ok(PASSTHROUGH.map(u32::to_le_bytes).concat()),
            Language::Binary => Ok(source.file_of(self.node)?.to_vec()),
            Language::Hex => from_hex(&self.text(source)?),
            Language::Assembly => compile::assemble(&self.text(source)?, self.target_env()?),
            Language::Glsl => compile::glsl(&self.text(source)?, self.stage, self.target_env()?),
            Language::Hlsl => {
                let path = match self.origin {
                    Origin::Inline => "shader.hlsl",
                    Origin::File(path) | Origin::VirtualFile(path) => path,
                };
                let text = self.text(source)?;
                compile::hlsl(&text, path, self.stage, self.target_env()?, source)
            }
            Language::OpenCl => Err(Problem::Unsupported("OpenCL C (OPENCL-C)".into())),
        };
        self.read_module(compiled)
    }

    pub(super) fn read_module(&self, compiled: Compiled) -> Result<Module> {
        let position = self.node.head.position();
        let bytes = compiled.map_err(|problem| problem.at(position))?;
        let no_module = |error| position.invalid(format!("this shader is not SPIR-V: {error}"));
        Module::from_bytes(&bytes).map_err(no_module)
    }
}

fn from_hex(text: &str) -> Compiled {
    let byte = |word: &str| {
        let digits = word.trim_start_matches("0x").trim_start_matches("0X");
        u8::from_str_radix(digits, 16).map_err(|_| {
            Problem::Invalid(format!("`{word}` in this shader is not a hexadecimal byte"))
        })
    };
    text.split_whitespace().map(byte).collect()
}
