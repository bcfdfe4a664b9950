//! The lines of a script, up to its expectations.

use std::collections::BTreeSet;

use super::assembly::ShaderText;
use super::data::{Spelling, float_text};
use super::{Unwritable, lacks};
use crate::amber::features::{in_safe_order, requirement_lines};
use crate::amber::names::{ADDRESS_MODES, BORDER_COLOURS, COMPARE_OPS, FILTERS, NUMBERS, STAGES};
use crate::amber::words::name_of;
use crate::pipeline::{
    Command, DEFAULT_WAIT, Descriptor, Format, ImageKind, Layout, Number, Resource, ResourceId,
    Sampler, Shader, Stage, Workload,
};
use crate::spirv::Module;

/// A script in the making. Each part is declared when it is first needed.
pub struct Writer<'w> {
    pub workload: &'w Workload,
    /// Each with its name.
    shaders: Vec<(String, Stage, &'w Module)>,
    samplers: Vec<Sampler>,
    /// By resource, with its name.
    pub declared: Vec<Option<(String, Spelling)>>,
    names: BTreeSet<String>,
    shader_lines: Vec<String>,
    resource_lines: Vec<String>,
    pub pipeline_lines: Vec<String>,
    pub command_lines: Vec<String>,
}

impl<'w> Writer<'w> {
    pub fn write(workload: &'w Workload) -> Result<Writer<'w>, Unwritable> {
        let mut writer = Writer {
            workload,
            shaders: vec![],
            samplers: vec![],
            declared: workload.resources.iter().map(|_| None).collect(),
            names: BTreeSet::new(),
            shader_lines: vec![],
            resource_lines: vec![],
            pipeline_lines: vec![],
            command_lines: vec![],
        };
        for command in &workload.commands {
            match command {
                Command::Dispatch { pipeline, groups } => {
                    writer.dispatch(&workload[*pipeline], *groups)?
                }
                Command::Draw(draw) => writer.draw(draw)?,
                _ => return Err(Unwritable::NotGenerated),
            }
        }
        match workload.commands.is_empty() {
            true => Err(lacks("this stage")),
            false => Ok(writer),
        }
    }

    /// `heading` becomes a comment.
    pub fn finish(self, heading: &str, expectations: Vec<String>) -> String {
        let minor = self
            .shaders
            .iter()
            .map(|(.., module)| module.version().1)
            .max();
        let vulkan = match minor {
            Some(6..) => "1.3",
            Some(4..) => "1.2",
            _ => "1.1",
        };
        let heading =
            format!("{heading}\nRun it with `amber -v {vulkan}` or `spirv-shrink vulkan`.");
        let comments = heading.split(['\n', '\r']).map(|line| format!("# {line}"));
        // Amber's own limit is 10 seconds.
        let wait = format!(
            "SET ENGINE_DATA fence_timeout_ms {}",
            DEFAULT_WAIT.as_millis()
        );
        let sections = [
            ["#!amber".into()].into_iter().chain(comments).collect(),
            [in_safe_order(requirement_lines(self.workload)), vec![wait]].concat(),
            vec![self.shader_lines.join("\n\n")],
            self.resource_lines,
            vec![self.pipeline_lines.join("\n\n")],
            self.command_lines,
            expectations,
        ];
        let sections = sections
            .iter()
            .filter(|lines: &&Vec<String>| !lines.is_empty());
        Vec::from_iter(sections.map(|lines| lines.join("\n"))).join("\n\n") + "\n"
    }

    /// A name like `wanted` that is one token, and not yet taken.
    pub fn name(&mut self, wanted: &str) -> String {
        let words = wanted.split(|it: char| !it.is_ascii_alphanumeric());
        let base = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let mut names = [base.clone()].into_iter().chain(numbered);
        (names.find(|name| self.names.insert(name.clone()))).expect("there is no last number")
    }

    /// The `ATTACH` line for a shader.
    pub fn attach(&mut self, shader: &'w Shader) -> Result<String, Unwritable> {
        let Shader { stage, module, .. } = shader;
        let keyword = name_of(STAGES, *stage).ok_or_else(|| lacks(format!("{stage} shaders")))?;
        let is_same =
            |it: &&(String, Stage, &Module)| it.1 == *stage && it.2.to_words() == module.to_words();
        let name = match self.shaders.iter().find(is_same) {
            Some((name, ..)) => name.clone(),
            None => {
                let (name, ShaderText { format, text }) =
                    (self.name(&shader.name), ShaderText::readable(module));
                (self.shader_lines).push(format!("SHADER {keyword} {name} {format}\n{text}\nEND"));
                self.shaders.push((name.clone(), *stage, module));
                name
            }
        };
        let is_word = shader
            .entry
            .starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
            && !shader
                .entry
                .contains(|it: char| it.is_whitespace() || "(),".contains(it));
        match &*shader.entry {
            "main" => Ok(format!("ATTACH {name}")),
            entry if is_word => Ok(format!("ATTACH {name} ENTRY_POINT {entry}")),
            entry => Err(lacks(format!("an entry point named {entry:?}"))),
        }
    }

    /// The name of a target, which its pipeline sizes and a `CLEAR` fills.
    pub fn target(&mut self, id: ResourceId) -> Result<String, Unwritable> {
        let resource = &self.workload[id];
        let format = resource
            .image
            .as_ref()
            .ok_or(Unwritable::NotGenerated)?
            .format;
        let name = self.name(&resource.name);
        self.resource_lines
            .push(format!("BUFFER {name} FORMAT {format}"));
        self.declared[id.0] = Some((name.clone(), spelling_of(format)?));
        Ok(name)
    }

    /// The name of a target for a location that no shader writes.
    pub fn unused_target(&mut self) -> String {
        let name = self.name("unused_output");
        self.resource_lines
            .push(format!("BUFFER {name} FORMAT R8G8B8A8_UNORM"));
        name
    }

    /// The name of any other resource. `format` is that of its texels or vertices.
    pub fn resource(
        &mut self,
        id: ResourceId,
        format: Option<Format>,
    ) -> Result<String, Unwritable> {
        if let Some((name, _)) = &self.declared[id.0] {
            return Ok(name.clone());
        }
        let resource = &self.workload[id];
        let spelling = match format.or(resource.image.as_ref().map(|image| image.format)) {
            Some(format) => spelling_of(format)?,
            None => Spelling::of_buffer(resource),
        };
        let name = self.declare(resource, &spelling)?;
        self.declared[id.0] = Some((name.clone(), spelling));
        Ok(name)
    }

    /// The name of a new buffer that is no resource of the workload.
    pub fn buffer(&mut self, name: &str, bytes: Vec<u8>) -> Result<String, Unwritable> {
        // Floats and small integers are told apart well enough by their bits.
        let guess = |word: &[u8]| match Number::FLOAT.read(word).abs() {
            1e-9..1e9 => Number::FLOAT,
            _ => Number::UINT,
        };
        let scalars = (0..)
            .step_by(4)
            .zip(bytes.chunks_exact(4).map(guess))
            .collect();
        let resource = Resource {
            name: name.into(),
            layout: Layout {
                stride: bytes.len(),
                scalars,
            },
            bytes,
            image: None,
            is_result: false,
        };
        self.declare(&resource, &Spelling::of_buffer(&resource))
    }

    fn declare(&mut self, resource: &Resource, spelling: &Spelling) -> Result<String, Unwritable> {
        let (name, bytes) = (self.name(&resource.name), &resource.bytes);
        let data_type = match &spelling.type_name {
            Some(type_name) => type_name.clone(),
            None => self.declare_struct(&name, &spelling.element),
        };
        let pattern = spelling.pattern(bytes);
        let Some(image) = &resource.image else {
            let size = bytes.len() / spelling.stride();
            let values =
                pattern.map_or_else(|| spelling.data(bytes), |it| format!("SIZE {size} {it}"));
            self.resource_lines
                .push(format!("BUFFER {name} DATA_TYPE {data_type} {values}"));
            return Ok(name);
        };
        let [width, height, depth] = image.extent;
        let shape = match image.kind {
            ImageKind::D1 => format!("DIM_1D WIDTH {width}"),
            ImageKind::D2 => format!("DIM_2D WIDTH {width} HEIGHT {height}"),
            ImageKind::D3 => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
            _ => return Err(lacks("cube maps and arrayed images")),
        };
        let levels = match image.levels() {
            levels @ 2.. => format!(" MIP_LEVELS {levels}"),
            _ => String::new(),
        };
        let keyword = if Format::from_name(&data_type).is_some() {
            "FORMAT"
        } else {
            "DATA_TYPE"
        };
        let values = pattern.unwrap_or_else(|| spelling.data(bytes));
        (self.resource_lines).push(format!(
            "IMAGE {name} {keyword} {data_type}{levels} {shape} {values}"
        ));
        Ok(name)
    }

    fn declare_struct(&mut self, buffer: &str, members: &[Number]) -> String {
        let name = self.name(&format!("{buffer}_type"));
        self.resource_lines.push(format!("STRUCT {name}"));
        for (index, &number) in members.iter().enumerate() {
            let member = name_of(NUMBERS, number).unwrap_or("uint32");
            self.resource_lines
                .push(format!("  {member} at_{}", 4 * index));
        }
        self.resource_lines.push("END".into());
        name
    }

    /// The name of a sampler.
    pub fn sampler(&mut self, sampler: Sampler) -> String {
        let known = self.samplers.iter().position(|it| *it == sampler);
        let name = format!("sampler_{}", known.unwrap_or(self.samplers.len()));
        if known.is_none() {
            let (all, usual) = (
                sampler_options(sampler),
                sampler_options(Sampler::default()),
            );
            let options = all.into_iter().filter(|option| !usual.contains(option));
            let line = options.fold(format!("SAMPLER {name}"), |line, it| format!("{line} {it}"));
            self.resource_lines.push(line);
            self.samplers.push(sampler);
        }
        name
    }

    /// The names of a binding's buffers, images or samplers.
    pub fn descriptor(&mut self, descriptor: &Descriptor) -> Result<String, Unwritable> {
        match *descriptor {
            Descriptor::Buffer { resource, .. } | Descriptor::Image { resource, .. } => {
                self.resource(resource, None)
            }
            Descriptor::TexelBuffer { resource, format } => self.resource(resource, Some(format)),
            Descriptor::Sampler(sampler) => Ok(self.sampler(sampler)),
            Descriptor::Unbound => Err(lacks("a way to create a pipeline without its resources")),
        }
    }
}

fn spelling_of(format: Format) -> Result<Spelling, Unwritable> {
    Spelling::of_format(format).ok_or_else(|| lacks(format!("tightly packed {format} data")))
}

fn sampler_options(sampler: Sampler) -> Vec<String> {
    let option = |keyword: &str, word: Option<&str>| word.map(|word| format!("{keyword} {word}"));
    let [u, v, w] = sampler
        .address_modes
        .map(|mode| name_of(ADDRESS_MODES, mode));
    let options = [
        option("MAG_FILTER", name_of(FILTERS, sampler.mag_filter)),
        option("MIN_FILTER", name_of(FILTERS, sampler.min_filter)),
        option("ADDRESS_MODE_U", u),
        option("ADDRESS_MODE_V", v),
        option("ADDRESS_MODE_W", w),
        option("BORDER_COLOR", name_of(BORDER_COLOURS, sampler.border)),
        option("MIN_LOD", Some(&float_text(sampler.min_lod.into()))),
        option("MAX_LOD", Some(&float_text(sampler.max_lod.into()))),
        option(
            "COMPARE on COMPARE_OP",
            sampler.compare.and_then(|op| name_of(COMPARE_OPS, op)),
        ),
        (!sampler.is_normalised).then(|| "UNNORMALIZED_COORDS".into()),
    ];
    options.into_iter().flatten().collect()
}
