//! What goes into a graphics pipeline, and what it draws on.

use std::collections::BTreeMap;

use spirv::BuiltIn;

use super::interface::ports;
use super::values::{self, Seed};
use super::{Purpose, Resources, Setup, Targets, stages};
use crate::pipeline::reflect::{literal, member_literal, variables};
use crate::pipeline::{
    Attribute, CompareOp, DepthClamp, Draw, Format, Graphics, Image, Layout, Number, PipelineError,
    PipelineId, Rate, Resource, ResourceId, Shader, Size, Stage, Target,
};
use crate::spirv::{Decoration, StorageClass};

/// A vertex shader draws a grid of this many squares each way.
const GRID: u32 = 8;
/// The corners of a square's two triangles.
const CORNERS: [[u32; 2]; 6] = [[0, 0], [1, 0], [0, 1], [1, 0], [1, 1], [0, 1]];
/// The channels of a colour, and of an attribute.
const CHANNELS: usize = 4;
const ALPHA: u32 = 0b1000;

pub fn plan(
    shader: &Shader,
    setup: &Setup,
    resources: &mut Resources,
) -> Result<(Graphics, Draw), PipelineError> {
    let size = match setup.purpose {
        Purpose::Run | Purpose::Crash => setup.size,
        Purpose::Compile => Size {
            width: 1,
            height: 1,
        },
    };
    let mut graphics = Graphics::new(size);
    let mut draw = Draw::new(PipelineId(0), stages::topology(shader), 3);
    if shader.stage == Stage::Vertex {
        draw.attributes = attributes(shader, resources)?;
        draw.vertex_count = grid().count() as u32;
    }
    let outputs = match shader.stage {
        Stage::Fragment => outputs(shader)?,
        _ => [(0, (Number::FLOAT, Target::ALL_CHANNELS))].into(),
    };
    for (location, (output, write_mask)) in outputs {
        let number = match setup.targets {
            _ if output.is_integer() => output,
            Targets::Bytes => Number::COLOUR,
            Targets::Floats => Number::FLOAT,
        };
        let name = format!("output {location}");
        let format = Format::plain(number, CHANNELS)
            .ok_or_else(|| PipelineError::Unsupported(format!("the {name}")))?;
        // A channel that the shader does not write would get an undefined value, so it keeps this one.
        let blank = [0.0, 0.0, 0.0, f64::from(write_mask & ALPHA == 0)];
        let resource = filled_image(name, Image::flat(format, size), blank, resources)?;
        graphics.targets.push(Target {
            write_mask,
            ..Target::new(location, resource)
        });
    }
    let keeps_depth = match shader.stage {
        Stage::Fragment => writes_depth(shader),
        _ => setup.targets == Targets::Floats,
    };
    if keeps_depth {
        let image = Image::flat(Format::D32_SFLOAT, size);
        graphics.depth_stencil = Some(filled_image("depth".into(), image, [1.0; 4], resources)?);
        graphics.depth.test = Some(CompareOp::Always);
        graphics.depth.write = true;
    }
    // With generated inputs a shader may come to any depth. A mesh should still show, and a fragment's depth
    // should still be defined.
    if keeps_depth || shader.stage == Stage::Vertex {
        graphics.depth.clamp = DepthClamp::WherePossible;
    }
    Ok((graphics, draw))
}

/// The type of the fragment shader's output at each location, and the channels that it has.
fn outputs(shader: &Shader) -> Result<BTreeMap<u32, (Number, u32)>, PipelineError> {
    let mut outputs = BTreeMap::new();
    for port in ports(shader, StorageClass::Output)? {
        for slot in port.slots {
            let (_, channels) = outputs.entry(slot.location).or_insert((slot.number, 0));
            *channels |= ((1 << slot.lanes) - 1) << slot.component;
        }
    }
    Ok(outputs)
}

fn writes_depth(shader: &Shader) -> bool {
    let (module, depth) = (&shader.module, Some(BuiltIn::FragDepth as u32));
    let is_listed = |id| shader.entry_point().is_some_and(|entry| entry.uses(id));
    variables(module).filter(|it| is_listed(it.id)).any(|it| {
        let mut members = 0..module.members(it.ty).count() as u32;
        literal(module, it.id, Decoration::BuiltIn) == depth
            || members.any(|at| member_literal(module, it.ty, at, Decoration::BuiltIn) == depth)
    })
}

fn filled_image(
    name: String,
    image: Image,
    texel: [f64; 4],
    resources: &mut Resources,
) -> Result<ResourceId, PipelineError> {
    resources.check_room(image.length())?;
    let mut bytes = vec![0; image.format.texel_bytes()];
    image.format.pack(texel, &mut bytes);
    resources.add(Resource {
        name,
        bytes: bytes.repeat(image.level_texels(0)),
        layout: image.format.layout(),
        image: Some(image),
        is_result: true,
    })
}

/// The column and the row of each vertex.
fn grid() -> impl Iterator<Item = [u32; 2]> {
    (0..GRID * GRID).flat_map(|square| {
        CORNERS.map(|[right, down]| [square % GRID + right, square / GRID + down])
    })
}

/// Each input of a vertex shader gets a buffer to itself. The first float is the position.
fn attributes(shader: &Shader, resources: &mut Resources) -> Result<Vec<Attribute>, PipelineError> {
    let mut inputs = BTreeMap::new();
    for port in ports(shader, StorageClass::Input)? {
        for slot in port.slots {
            // Only 64-bit formats have to match the shader's count, and they can span two locations.
            let channels = match slot.number.bytes {
                8 => slot.lanes as usize,
                _ => CHANNELS,
            };
            inputs.insert(slot.location, (slot.number, channels));
        }
    }
    let position = inputs.iter().find(|(_, (number, _))| !number.is_integer());
    let position = position.map(|(&location, _)| location);

    let mut attributes = vec![];
    for (location, (number, channels)) in inputs {
        let name = format!("input {location}");
        let format = Format::plain(number, channels)
            .ok_or_else(|| PipelineError::Unsupported(format!("the {name}")))?;
        let mut bytes = vec![0; grid().count() * format.texel_bytes()];
        for (vertex, point) in bytes.chunks_mut(format.texel_bytes()).zip(grid()) {
            // The margin shows vertices that move outwards.
            let [x, y] = point.map(|step| 0.75 * (2.0 * f64::from(step) / f64::from(GRID) - 1.0));
            let seed = Seed::default().at(location).at(point[0]).at(point[1]);
            for (channel, place) in vertex.chunks_mut(number.bytes).enumerate() {
                let value = if Some(location) == position {
                    [x, y, 0.5, 1.0][channel]
                } else {
                    seed.at(channel as u64).value(number, values::SMALL)
                };
                number.write(value, place);
            }
        }
        let resource = resources.add(Resource {
            name,
            bytes,
            layout: Layout::packed(number),
            image: None,
            is_result: false,
        })?;
        attributes.push(Attribute {
            location,
            resource,
            format,
            offset: 0,
            stride: format.texel_bytes() as u32,
            rate: Rate::Vertex,
        });
    }
    Ok(attributes)
}
