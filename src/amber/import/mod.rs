//! Turning a script into a workload.
//!
//! Commands are read in order, as Amber reads them, since a later one can change the size of an
//! earlier buffer. Shaders are compiled last. Where Amber's manual is silent we do what Amber does,
//! and whatever we do not know is an error that says so: no part of a script is passed over.

mod bind;
mod buffer;
mod data_type;
mod expect;
mod finish;
mod pipeline;
mod run;
mod sampler;
mod state;

pub(super) use finish::DEFAULT_TARGET;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use buffer::Buffer;
pub(super) use buffer::bits_of;
use data_type::DataType;
use pipeline::Plan;

use super::error::{Position, Result, ScriptError};
use super::names::STAGES;
use super::shader::{GLSLANG_STAGES, Language, ShaderCommand};
use super::source::Source;
use super::syntax::Node;
use super::words::{Words, value_of};
use crate::pipeline::{Clear, Command, PipelineId, ResourceId, Sampler, Workload};
use crate::spirv::Module;

/// All that a script does, with its shaders compiled.
pub fn import(source: &Source) -> Result<Workload> {
    import_with(source, |shader| shader.module(source))
}

/// As [`import`], but `module_of` supplies the SPIR-V of each shader that a pipeline uses.
pub fn import_with(
    source: &Source,
    module_of: impl FnMut(&ShaderCommand) -> Result<Module>,
) -> Result<Workload> {
    let workload = Importer::read(source, None).and_then(|importer| importer.finish(module_of));
    workload.map_err(|error| error.in_file(&source.path))
}

/// As much of a workload as can be had from any script, and the errors of the commands that were left
/// out. It is for looking at, and never to be run: a shader is the module of its name in `modules`, or
/// else empty, and no program is called.
pub fn import_leniently(
    source: &Source,
    modules: &BTreeMap<String, Module>,
) -> (Option<Workload>, Vec<ScriptError>) {
    let mut importer = match Importer::read(source, Some(vec![])) {
        Ok(importer) => importer,
        Err(error) => return (None, vec![error]),
    };
    let mut errors = importer.passed_over.take().unwrap_or_default();
    for attached in importer.plans.iter_mut().flat_map(|plan| &mut plan.shaders) {
        attached.passes.clear();
    }
    let workload = importer.finish(|shader| {
        Ok(modules
            .get(shader.name)
            .cloned()
            .unwrap_or_else(Module::empty))
    });
    (workload.map_err(|error| errors.push(error)).ok(), errors)
}

struct Importer<'s> {
    source: &'s Source,
    /// In a lenient import, the errors so far.
    passed_over: Option<Vec<ScriptError>>,
    /// So far, only its requirements and commands.
    workload: Workload,
    shaders: HashMap<&'s str, ShaderCommand<'s>>,
    structs: HashMap<&'s str, DataType>,
    samplers: HashMap<&'s str, Sampler>,
    buffer_ids: HashMap<&'s str, ResourceId>,
    buffers: Vec<Buffer>,
    pipeline_ids: HashMap<&'s str, PipelineId>,
    plans: Vec<Plan<'s>>,
    clear_values: BTreeMap<PipelineId, Clear>,
}

impl<'s> Importer<'s> {
    fn read(source: &'s Source, passed_over: Option<Vec<ScriptError>>) -> Result<Importer<'s>> {
        let mut importer = Importer {
            source,
            passed_over,
            workload: Workload::default(),
            shaders: HashMap::new(),
            structs: HashMap::new(),
            samplers: HashMap::new(),
            buffer_ids: HashMap::new(),
            buffers: vec![],
            pipeline_ids: HashMap::new(),
            plans: vec![],
            clear_values: BTreeMap::new(),
        };
        let mut commands = vec![];
        for node in &source.script.nodes {
            let outcome = importer.read_node(node, &mut commands);
            importer.tolerate(outcome)?;
        }
        importer.workload.commands = commands;
        Ok(importer)
    }

    /// In a lenient import, notes an error and goes on.
    fn tolerate(&mut self, outcome: Result<()>) -> Result<()> {
        match (outcome, &mut self.passed_over) {
            (Err(error), Some(errors)) => errors.push(error),
            (outcome, _) => outcome?,
        }
        Ok(())
    }

    fn read_node(&mut self, node: &'s Node, commands: &mut Vec<Command>) -> Result<()> {
        match node.keyword() {
            "SHADER" => self.read_shader(node),
            // The shaders that name one look it up.
            "VIRTUAL_FILE" => Ok(()),
            "STRUCT" => self.read_struct(node),
            "BUFFER" => self.read_buffer(node),
            "IMAGE" => self.read_image(node),
            "SAMPLER" => self.read_sampler(node),
            "PIPELINE" => self.read_pipeline(node),
            "DERIVE_PIPELINE" => self.read_derived_pipeline(node),
            "SET" => self.read_engine_data(node),
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" | "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                self.read_requirement(node)
            }
            "ACCELERATION_STRUCTURE" => {
                Err(node.head.position().unsupported("ray tracing in a script"))
            }
            "REPEAT" => self.read_repeat(node, commands),
            _ => self.read_command(node, commands),
        }
    }

    fn read_shader(&mut self, node: &'s Node) -> Result<()> {
        let (shader, position) = (ShaderCommand::read(node)?, node.head.position());
        if shader.language == Language::OpenCl {
            return Err(position.unsupported("OpenCL C (OPENCL-C)"));
        }
        if shader.stage != "multi" && value_of(STAGES, shader.stage).is_none() {
            return Err(
                position.unsupported(match value_of(&GLSLANG_STAGES, shader.stage) {
                    Some(_) => "ray tracing in a script".into(),
                    None => format!("the shader stage `{}`", shader.stage),
                }),
            );
        }
        declare(&mut self.shaders, shader.name, shader, position)
    }

    fn read_struct(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of_head(node);
        let (position, name) = (words.start, words.word("a name for the struct")?);
        let data_type = DataType::read_struct(words, node, |name| self.data_type(name))?;
        Words::finish_block(node)?;
        declare(&mut self.structs, name, data_type, position)
    }

    fn read_sampler(&mut self, node: &'s Node) -> Result<()> {
        let mut words = Words::of(node);
        let name = words.word("a name for the sampler")?;
        let sampler = sampler::read_sampler(&mut words)?;
        declare(&mut self.samplers, name, sampler, words.start)
    }

    fn read_engine_data(&mut self, node: &Node) -> Result<()> {
        let mut words = Words::of(node);
        if !words.take("ENGINE_DATA") || !words.take("fence_timeout_ms") {
            return Err(words.unknown());
        }
        self.workload.time_limit = Some(Duration::from_millis(words.u32()?.into()));
        words.finish()
    }

    fn read_requirement(&mut self, node: &Node) -> Result<()> {
        let requirements = &mut self.workload.requirements;
        let names = match node.keyword() {
            "DEVICE_FEATURE" => &mut requirements.features,
            "DEVICE_PROPERTY" => &mut requirements.properties,
            "DEVICE_EXTENSION" => &mut requirements.device_extensions,
            _ => &mut requirements.instance_extensions,
        };
        let mut words = Words::of(node);
        names.push(words.word("a name")?.to_owned());
        words.finish()
    }

    fn add_buffer(&mut self, buffer: Buffer) -> ResourceId {
        self.buffers.push(buffer);
        ResourceId(self.buffers.len() - 1)
    }

    fn declare_buffer(&mut self, name: &'s str, buffer: Buffer) -> Result<()> {
        let (position, id) = (buffer.position, self.add_buffer(buffer));
        declare(&mut self.buffer_ids, name, id, position)
    }

    fn read_buffer_name(&self, words: &mut Words) -> Result<ResourceId> {
        find(&self.buffer_ids, "buffer", words)
    }
}

fn declare<'s, T>(
    known: &mut HashMap<&'s str, T>,
    name: &'s str,
    value: T,
    position: Position,
) -> Result<()> {
    match known.insert(name, value) {
        Some(_) => Err(position.invalid(format!("the name `{name}` is already taken"))),
        None => Ok(()),
    }
}

/// Reads a name, and gives what was declared under it.
fn find<T: Copy>(known: &HashMap<&str, T>, kind: &str, words: &mut Words) -> Result<T> {
    let (position, name) = (
        words.position(),
        words.word(&format!("the name of a {kind}"))?,
    );
    let unknown = || position.invalid(format!("no {kind} named `{name}` comes before this line"));
    known.get(name).copied().ok_or_else(unknown)
}

#[cfg(test)]
mod tests;
