//! The values of uniforms in a GraphicsFuzz shader job, the `shader.json` that gfauto keeps beside a shader.
//!
//! Each entry has the numbers of one block of descriptor set 0, or of the push constants, in the order of the
//! block's scalars. They become facts, so that they can go wherever facts go.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Number;
use super::generate::PUSH_CONSTANT_SET;
use super::reflect::{evaluate, literal, variables};
use crate::proto::{Fact, FactConstantUniform, FactSequence, UniformBufferElementDescriptor, fact};
use crate::spirv::{Decoration, Id, Module, StorageClass, Type};

pub struct ShaderJob {
    pub path: PathBuf,
    /// The workgroups of a compute shader.
    pub groups: Option<[u32; 3]>,
    /// The set, the binding and the numbers of each block.
    blocks: Vec<(u32, u32, Vec<f64>)>,
}

#[derive(Deserialize)]
struct Uniform {
    /// Such as `glUniform2f`. The shader knows the type better, so this only marks the entry as a uniform.
    #[serde(rename = "func")]
    _func: String,
    #[serde(default)]
    args: Vec<Argument>,
    binding: Option<u32>,
    #[serde(default)]
    push_constant: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Argument {
    Number(f64),
    Truth(bool),
}

#[derive(Deserialize)]
struct Compute {
    num_groups: [u32; 3],
    buffer: Option<Buffer>,
}

#[derive(Deserialize)]
struct Buffer {
    binding: u32,
    fields: Vec<Field>,
}

#[derive(Deserialize)]
struct Field {
    data: Vec<Argument>,
}

impl ShaderJob {
    /// The job that lies beside a shader: `NAME.json` for `NAME.frag.spv` and the like, or else `shader.json`.
    /// A file that is no shader job is left out with a warning.
    pub fn beside(shader: &Path, warnings: &mut Vec<String>) -> Option<ShaderJob> {
        let name = shader.file_name()?.to_string_lossy();
        let stem = [".frag.", ".vert.", ".comp."]
            .iter()
            .find_map(|stage| name.split_once(stage));
        let names = stem.map(|(stem, _)| stem).into_iter().chain(["shader"]);
        let mut paths = names.map(|stem| shader.with_file_name(format!("{stem}.json")));
        let path = paths.find(|path| path.is_file())?;
        let bytes = fs::read(&path).map_err(|error| error.to_string());
        let job = bytes.and_then(|bytes| {
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            ShaderJob::parse(&path, &text)
        });
        job.map_err(|reason| {
            warnings.push(format!(
                "{}: taking no uniforms from it, since it is not a GraphicsFuzz shader job: {reason}",
                path.display()
            ));
        })
        .ok()
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<ShaderJob, String> {
        let entries: serde_json::Map<_, _> =
            serde_json::from_str(text).map_err(|it| it.to_string())?;
        let mut job = ShaderJob {
            path: path.to_owned(),
            groups: None,
            blocks: vec![],
        };
        for (name, entry) in entries {
            let in_entry = |error| format!("in `{name}`, {error}");
            if name == "$compute" {
                let compute = Compute::deserialize(entry).map_err(in_entry)?;
                job.groups = Some(compute.num_groups);
                if let Some(Buffer { binding, fields }) = compute.buffer {
                    let data = fields.into_iter().flat_map(|field| field.data);
                    job.blocks.push((0, binding, numbers(data)));
                }
            } else if !name.starts_with('$') {
                let uniform = Uniform::deserialize(entry).map_err(in_entry)?;
                let (set, binding) = match uniform.binding {
                    Some(binding) => (0, binding),
                    None if uniform.push_constant => (PUSH_CONSTANT_SET, 0),
                    None => return Err(format!("`{name}` has no binding")),
                };
                job.blocks.push((set, binding, numbers(uniform.args)));
            }
        }
        Ok(job)
    }

    /// A fact for each scalar of `module` that the job has a number for, and then the `given` facts, which so
    /// prevail. They are for [`Setup::facts`](super::Setup::facts) alone: a replay would take them for promises.
    pub fn facts(&self, module: &Module, given: FactSequence) -> FactSequence {
        let mut facts = vec![];
        for (set, binding, numbers) in &self.blocks {
            let block = variables(module).find(|it| match it.class {
                StorageClass::PushConstant => *set == PUSH_CONSTANT_SET,
                _ => {
                    [Decoration::DescriptorSet, Decoration::Binding]
                        .map(|kind| literal(module, it.id, kind))
                        == [Some(*set), Some(*binding)]
                }
            });
            let scalars = block
                .into_iter()
                .flat_map(|block| scalars(module, block.ty));
            facts.extend(
                numbers
                    .iter()
                    .zip(scalars)
                    .map(|(&value, (index, number))| {
                        let mut bytes = vec![0; number.bytes.next_multiple_of(4)];
                        number.write(value, &mut bytes);
                        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
                        let fact = FactConstantUniform {
                            uniform_buffer_element_descriptor: Some(
                                UniformBufferElementDescriptor {
                                    descriptor_set: *set,
                                    binding: *binding,
                                    index,
                                },
                            ),
                            constant_word: words.collect(),
                        };
                        Fact {
                            kind: Some(fact::Kind::ConstantUniformFact(fact)),
                        }
                    }),
            );
        }
        facts.extend(given.fact);
        FactSequence { fact: facts }
    }
}

fn numbers(arguments: impl IntoIterator<Item = Argument>) -> Vec<f64> {
    let number = |argument| match argument {
        Argument::Number(number) => number,
        Argument::Truth(truth) => f64::from(truth),
    };
    arguments.into_iter().map(number).collect()
}

/// The path to each scalar of a type, in order. It ends at the first part that holds none.
fn scalars(module: &Module, ty: Id) -> impl Iterator<Item = (Vec<u32>, Number)> {
    let count = move |ty| match module.ty(ty)? {
        Type::Array { length, .. } => evaluate(module, length, &Default::default()).ok(),
        Type::RuntimeArray { .. } => Some(u32::MAX),
        _ => module.part_count(ty),
    };
    // The composites that have been entered, each with the index of its part that is being visited.
    let mut open: Vec<(Id, u32)> = vec![(ty, 0)];
    std::iter::from_fn(move || {
        loop {
            let &(composite, index) = open.last()?;
            let element = module.ty(composite)?.element();
            let part = element.or_else(|| module.part_type(composite, index))?;
            let Some(number) = Number::of(module.ty(part)?) else {
                open.push((part, 0));
                continue;
            };
            let path = open.iter().map(|&(_, index)| index).collect();
            while let Some((composite, index)) = open.pop() {
                if index + 1 < count(composite)? {
                    open.push((composite, index + 1));
                    break;
                }
            }
            return Some((path, number));
        }
    })
}
