//! Where the parts of a script do not fit together.
//!
//! A driver may do anything with a shader whose binding, input or feature is missing. If a reduction
//! could bring that about, it might end at a crash that is no bug. A flaw is known by its words, so
//! that a candidate can be held to those that the input had.

use std::collections::{BTreeMap, BTreeSet};

use crate::amber::features::{may_hang_amber, requirement_lines};
use crate::amber::syntax::Node;
use crate::amber::{Source, import_leniently};
use crate::pipeline::reflect::{Variable, literal, member_literal, used_ids, variables};
use crate::pipeline::{
    Check, Command, Descriptor, Draw, Expectation, Number, Pipeline, Rate, Shader, Workload, ports,
};
use crate::spirv::{Decoration, Id, Module, StorageClass, Type};

/// Types nest no deeper than this in any shader that a driver takes.
const DEEPEST_TYPE: usize = 64;

pub fn flaws(source: &Source, modules: &BTreeMap<String, Module>) -> BTreeSet<String> {
    let (workload, errors) = import_leniently(source, modules);
    let mut flaws: BTreeSet<String> = errors.iter().map(|it| it.problem.to_string()).collect();
    for pipeline in source.script.commands("PIPELINE") {
        flaws.extend(unbound_in_groups(pipeline, modules));
    }
    let heading = |node: &Node| format!("{} {}", node.keyword(), node.head.word(1));
    let headings = Vec::from_iter(source.script.nodes.iter().map(heading));
    flaws.extend(may_hang_amber(&headings).then(|| "its features may hang Amber".into()));
    if let Some(workload) = &workload {
        flaws.extend(workload.validate().err().map(|error| error.to_string()));
        let needed = requirement_lines(workload).into_iter();
        flaws.extend(needed.filter(|line| !headings.contains(line)));
        check_commands(workload, &workload.commands, &mut flaws);
    }
    flaws
}

fn place_of(module: &Module, variable: Variable) -> Option<[u32; 2]> {
    let [set, binding] =
        [Decoration::DescriptorSet, Decoration::Binding].map(|it| literal(module, variable.id, it));
    Some([set?, binding?])
}

/// A workload has no ray tracing pipelines, so their bindings are read from their lines.
fn unbound_in_groups(pipeline: &Node, modules: &BTreeMap<String, Module>) -> Vec<String> {
    let lines = |keyword| {
        pipeline
            .body
            .iter()
            .filter(move |it| it.keyword() == keyword)
    };
    let number_after = |line: &Node, keyword| {
        let mut rest = line.head.words().skip_while(|&word| word != keyword);
        rest.nth(1)?.parse::<u32>().ok()
    };
    let place = |line| {
        Some([
            number_after(line, "DESCRIPTOR_SET")?,
            number_after(line, "BINDING")?,
        ])
    };
    let bound: Vec<_> = lines("BIND").filter_map(place).collect();
    let shaders = lines("SHADER_GROUP").flat_map(|line| line.head.words().skip(2));
    let modules = shaders.filter_map(|name| modules.get(name));
    let declared =
        modules.flat_map(|module| variables(module).filter_map(|it| place_of(module, it)));
    let unbound = declared.filter(|place| !bound.contains(place));
    (unbound.map(|place| format!("{} binds nothing at {place:?}", pipeline.head.word(2)))).collect()
}

fn check_commands(workload: &Workload, commands: &[Command], flaws: &mut BTreeSet<String>) {
    let mut pipelines = BTreeSet::new();
    for command in commands {
        match command {
            Command::Dispatch { pipeline, .. } => drop(pipelines.insert(*pipeline)),
            Command::Draw(draw) => {
                pipelines.insert(draw.pipeline);
                flaws.extend(unfed_inputs(&workload[draw.pipeline], draw));
                flaws.extend(short_vertex_data(workload, draw));
            }
            Command::Repeat { commands, .. } => check_commands(workload, commands, flaws),
            Command::Expect(expectation) if !is_inside(workload, expectation) => {
                flaws.insert(format!(
                    "line {} looks outside its buffer",
                    expectation.line
                ));
            }
            Command::Expect(_) | Command::Clear(_) | Command::Copy { .. } => {}
        }
    }
    for pipeline in pipelines.into_iter().map(|id| &workload[id]) {
        flaws.extend(
            pipeline
                .shaders
                .iter()
                .flat_map(|it| short_blocks(workload, pipeline, it)),
        );
    }
}

fn is_inside(workload: &Workload, expectation: &Expectation) -> bool {
    let resource = &workload[expectation.resource];
    match (&expectation.check, &resource.image) {
        (Check::Values { values, .. }, _) => {
            values.iter().all(|it| it.offset < resource.bytes.len())
        }
        (Check::Pixels { origin, size, .. }, Some(image)) => {
            (0..2).all(|axis| origin[axis].saturating_add(size[axis]) <= image.extent[axis])
        }
        _ => true,
    }
}

/// The inputs that the stage before does not give, or for a vertex shader the draw.
fn unfed_inputs(pipeline: &Pipeline, draw: &Draw) -> Vec<String> {
    let scalars = |shader: &Shader, class| -> Vec<(u32, u32, Number)> {
        let slots = ports(shader, class)
            .into_iter()
            .flatten()
            .flat_map(|port| port.slots);
        let lanes = slots.flat_map(|it| {
            (0..it.lanes).map(move |lane| (it.location, it.component + lane, it.number))
        });
        lanes.collect()
    };
    let mut flaws = vec![];
    let mut given: Option<Vec<_>> = None;
    for shader in &pipeline.shaders {
        let is_fed = |input: &(u32, u32, Number)| match &given {
            Some(outputs) => outputs.contains(input),
            None => draw.attributes.iter().any(|it| it.location == input.0),
        };
        let unfed = scalars(shader, StorageClass::Input)
            .into_iter()
            .filter(|it| !is_fed(it));
        flaws.extend(
            unfed.map(|(location, ..)| format!("nothing feeds {} at {location}", shader.name)),
        );
        given = Some(scalars(shader, StorageClass::Output));
    }
    flaws
}

fn short_vertex_data(workload: &Workload, draw: &Draw) -> Vec<String> {
    let vertices = match draw.indices {
        Some(indices) => {
            let all = workload[indices.resource]
                .bytes
                .chunks(indices.bytes)
                .take(draw.vertex_count as usize);
            let value = |index: &[u8]| {
                index
                    .iter()
                    .rfold(0, |value, &byte| value << 8 | u64::from(byte))
            };
            all.map(|index| value(index) + 1).max().unwrap_or(0)
        }
        None => draw.vertex_count.into(),
    };
    let short = draw.attributes.iter().filter(|attribute| {
        let count = match attribute.rate {
            Rate::Vertex => u64::from(draw.first_vertex) + vertices,
            Rate::Instance => u64::from(draw.first_instance) + u64::from(draw.instance_count),
        };
        let last = count
            .saturating_sub(1)
            .saturating_mul(attribute.stride.into());
        let own = u64::from(attribute.offset) + attribute.format.texel_bytes() as u64;
        last.saturating_add(own) > workload[attribute.resource].bytes.len() as u64
    });
    (short.map(|it| {
        format!(
            "a draw reads past the end of {}",
            workload[it.resource].name
        )
    }))
    .collect()
}

/// The blocks that a shader uses, and that have fewer bytes behind them than they declare.
fn short_blocks(workload: &Workload, pipeline: &Pipeline, shader: &Shader) -> Vec<String> {
    let (module, used) = (&shader.module, used_ids(shader));
    let mut flaws = vec![];
    for variable in variables(module).filter(|it| used.contains(&it.id)) {
        let place = place_of(module, variable);
        let binding = pipeline
            .bindings
            .iter()
            .find(|it| Some([it.set, it.number]) == place);
        let lengths = binding
            .iter()
            .flat_map(|it| &it.descriptors)
            .filter_map(|it| match *it {
                Descriptor::Buffer {
                    resource,
                    offset,
                    dynamic_offset,
                    range,
                } => {
                    let whole = workload[resource].bytes.len() as u64;
                    Some(range.unwrap_or(whole.saturating_sub(offset + u64::from(dynamic_offset))))
                }
                _ => None,
            });
        let pushed = (variable.class == StorageClass::PushConstant)
            .then_some(pipeline.push_constants.len() as u64);
        let block = module
            .ty(variable.ty)
            .and_then(Type::element)
            .unwrap_or(variable.ty);
        if lengths
            .chain(pushed)
            .any(|length| length < extent(module, block))
        {
            flaws.push(format!(
                "{} has too few bytes at {place:?} in {}",
                shader.name, pipeline.name
            ));
        }
    }
    flaws
}

/// Where the last scalar of a block ends. An open array counts as one element, and a matrix as packed.
fn extent(module: &Module, mut ty: Id) -> u64 {
    let mut start = 0u64;
    for _ in 0..DEEPEST_TYPE {
        let offset = |member: u32| member_literal(module, ty, member, Decoration::Offset);
        let last = module
            .members(ty)
            .zip(0..)
            .max_by_key(|&(_, member)| offset(member));
        let parts_before = u64::from(module.part_count(ty).unwrap_or(1).saturating_sub(1));
        let (step, part) = match (module.ty(ty), last) {
            (Some(Type::Struct), Some((part, member))) => {
                (offset(member).unwrap_or(0).into(), part)
            }
            (Some(Type::Array { element, .. } | Type::RuntimeArray { element }), _) => {
                let stride = literal(module, ty, Decoration::ArrayStride).unwrap_or(0);
                (parts_before * u64::from(stride), element)
            }
            (other, _) => {
                let column = other.filter(|it| !it.is_vector()).and_then(Type::element);
                let columns = if column.is_some() {
                    parts_before + 1
                } else {
                    1
                };
                let (scalar, lanes) = module.lanes(column.unwrap_or(ty)).unzip();
                let bytes = scalar.and_then(Type::width).unwrap_or(0) / 8;
                return start
                    .saturating_add(columns * u64::from(lanes.unwrap_or(0)) * u64::from(bytes));
            }
        };
        (start, ty) = (start.saturating_add(step), part);
    }
    start
}
