//! A script in which one shader's place is taken by others.

use std::path::Path;

use super::error::{Problem, Result, ScriptError};
use super::export::ShaderText;
use super::import::import_with;
use super::names::STAGES;
use super::shader::{Language, ShaderCommand};
use super::source::Source;
use super::words::value_of;
use crate::pipeline::{Stage, Workload};
use crate::spirv::{Module, Section};
use crate::support::Digest;

#[derive(Clone, Debug)]
pub struct Host {
    pub source: Source,
    /// If `None`, the stage of the other shader decides.
    shader: Option<String>,
}

impl Host {
    /// From `FILE` or `FILE:SHADER_NAME`. A file whose own name has a colon in it comes first.
    pub fn split(argument: &Path) -> (&Path, Option<&str>) {
        let parts = argument.to_str().and_then(|text| text.rsplit_once(':'));
        match parts.filter(|_| !argument.exists()) {
            Some((file, shader)) => (Path::new(file), Some(shader)),
            None => (argument, None),
        }
    }

    pub fn open(path: &Path, shader: Option<&str>) -> Result<Host> {
        let host = Host {
            source: Source::read(path)?,
            shader: shader.map(String::from),
        };
        let names = host
            .shaders()?
            .into_iter()
            .map(|it| it.name)
            .collect::<Vec<_>>();
        match shader.filter(|name| !names.contains(name)) {
            Some(name) => host.refuse(format!(
                "it has no shader named `{name}`, only: {}",
                names.join(", ")
            )),
            None => Ok(host),
        }
    }

    pub fn shader_name(&self) -> Option<&str> {
        self.shader.as_deref()
    }

    /// Differs between two that could run a shader differently.
    pub fn digest(&self) -> Digest {
        let files = Vec::from_iter(self.source.files.values().map(|bytes| Digest::of(bytes)));
        let parts = serde_json::json!([
            Digest::of(&self.source.script.to_bytes()),
            files,
            self.shader
        ]);
        Digest::of(parts.to_string().as_bytes())
    }

    fn refuse<T>(&self, message: String) -> Result<T> {
        Err(ScriptError::from(Problem::Invalid(message)).in_file(&self.source.path))
    }

    fn shaders(&self) -> Result<Vec<ShaderCommand<'_>>> {
        let all = self
            .source
            .script
            .commands("SHADER")
            .map(ShaderCommand::read);
        (all.collect::<Result<_>>()).map_err(|error| error.in_file(&self.source.path))
    }

    /// The shader whose place `module` takes.
    fn place_for(&self, module: &Module) -> Result<ShaderCommand<'_>> {
        let stages = Vec::from_iter(
            module
                .section(Section::EntryPoints)
                .iter()
                .filter_map(Stage::of),
        );
        let mut fitting = self.shaders()?;
        fitting.retain(|shader| self.shader_name().is_none_or(|name| name == shader.name));
        // A stage that a workload cannot have fits only where the user has said so.
        fitting.retain(|shader| match value_of(STAGES, shader.stage) {
            Some(stage) => stages.contains(&stage) || stages.is_empty() && self.shader.is_some(),
            None => self.shader.is_some() || shader.stage == "multi",
        });
        if fitting
            .iter()
            .any(|it| it.language != Language::Passthrough)
        {
            fitting.retain(|it| it.language != Language::Passthrough);
        }
        let stage = stages.first().map_or("such".into(), Stage::to_string);
        let names = Vec::from_iter(fitting.iter().map(|it| it.name));
        match (&fitting[..], self.shader_name()) {
            (&[only], _) => Ok(only),
            (_, Some(name)) => self.refuse(format!(
                "`{name}` is not a {stage} shader, as the one to put there is"
            )),
            ([], None) => self.refuse(format!("it has no {stage} shader to replace")),
            (_, None) => self.refuse(format!(
                "it has several {stage} shaders: {}. Say which to replace, as in --pipeline {}:{}",
                names.join(", "),
                self.source.path.display(),
                names[0]
            )),
        }
    }

    /// The script with `module` in it, as assembly.
    pub fn source_with(&self, module: &Module) -> Result<Source> {
        let place = self.place_for(module)?.node;
        let mut script = self.source.script.clone();
        let nodes = script.nodes.iter_mut().zip(&self.source.script.nodes);
        for (node, _) in nodes.filter(|(_, old)| std::ptr::eq(*old, place)) {
            *node = ShaderText::readable(module).in_place_of(node);
        }
        script.has_byte_order_mark = false;
        Ok(self.source.with_script(script))
    }

    /// What that script does. The module goes in as it is, with no assembler.
    pub fn workload_with(&self, module: &Module) -> Result<Workload> {
        let place = self.place_for(module)?.name;
        import_with(&self.source, |shader| match shader.name == place {
            true => Ok(module.clone()),
            false => shader.module(&self.source),
        })
    }
}
