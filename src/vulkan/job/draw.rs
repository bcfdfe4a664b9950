//! What goes into a graphics pipeline, and what it draws on.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::vk;

use super::interface::{Port, ports};
use super::made_up::{self, Seed};
use super::{Image, Memories, Memory, MemoryId, Shape, Size, builder, companion};
use crate::spirv::{Instruction, Module, StorageClass};
use crate::vulkan::error::Obstacle;
use crate::vulkan::number::Number;

/// A vertex shader draws a grid of this many squares each way.
const GRID: u32 = 8;
/// The corners of a square's two triangles.
const CORNERS: [[u32; 2]; 6] = [[0, 0], [1, 0], [0, 1], [1, 0], [1, 1], [0, 1]];
/// The channels of a colour, and of an attribute.
const CHANNELS: usize = 4;

pub struct Draw {
    /// The shader for the other stage.
    pub companion: Module,
    pub companion_stage: vk::ShaderStageFlags,
    pub size: Size,
    pub vertex_count: u32,
    pub attributes: Vec<Attribute>,
    /// In order of location.
    pub targets: Vec<Target>,
    /// How many locations pass between the stages.
    pub varying_locations: u32,
}

/// An input of a vertex shader, with a buffer to itself.
pub struct Attribute {
    pub location: u32,
    pub format: vk::Format,
    pub stride: u32,
    pub memory: MemoryId,
}

/// The image behind an output of a fragment shader.
pub struct Target {
    pub location: u32,
    pub image: Image,
    /// The other channels would get undefined values.
    pub written: vk::ColorComponentFlags,
}

impl Draw {
    pub const COMPANION_ENTRY: &CStr = builder::ENTRY_POINT;

    pub fn fragment(
        module: &Module,
        entry: &Instruction,
        size: Size,
        memories: &mut Memories,
    ) -> Result<Draw, Obstacle> {
        let inputs = ports(module, entry, StorageClass::Input)?;
        let mut outputs: BTreeMap<u32, (Number, u32)> = BTreeMap::new();
        for slot in ports(module, entry, StorageClass::Output)?
            .iter()
            .flat_map(|port| &port.slots)
        {
            outputs.entry(slot.location).or_insert((slot.number, 0)).1 |=
                ((1 << slot.lanes) - 1) << slot.component;
        }
        let targets = outputs
            .into_iter()
            .map(|(location, (number, written))| target(location, number, written, size, memories));
        Ok(Draw {
            companion: companion::feeder(module, &inputs)?,
            companion_stage: vk::ShaderStageFlags::VERTEX,
            size,
            vertex_count: 3,
            attributes: vec![],
            targets: targets.collect::<Result<_, _>>()?,
            varying_locations: locations(&inputs),
        })
    }

    pub fn vertex(
        module: &Module,
        entry: &Instruction,
        size: Size,
        memories: &mut Memories,
    ) -> Result<Draw, Obstacle> {
        let outputs = ports(module, entry, StorageClass::Output)?;
        let mut inputs = BTreeMap::new();
        for slot in ports(module, entry, StorageClass::Input)?
            .iter()
            .flat_map(|port| &port.slots)
        {
            // Only 64-bit formats have to match the shader's count, and they can span two locations.
            let channels = if slot.number.bytes == 8 {
                slot.lanes as usize
            } else {
                CHANNELS
            };
            inputs.insert(slot.location, (slot.number, channels));
        }
        let position = inputs
            .iter()
            .find(|(_, (number, _))| !number.is_integer())
            .map(|(&location, _)| location);
        let attributes = inputs.into_iter().map(|(location, (number, channels))| {
            attribute(
                location,
                number,
                channels,
                Some(location) == position,
                memories,
            )
        });
        Ok(Draw {
            companion: companion::viewer(module, &outputs)?,
            companion_stage: vk::ShaderStageFlags::FRAGMENT,
            size,
            vertex_count: grid().count() as u32,
            attributes: attributes.collect::<Result<_, _>>()?,
            targets: vec![target(0, builder::FLOAT, 0b1111, size, memories)?],
            varying_locations: locations(&outputs),
        })
    }
}

fn locations(ports: &[Port]) -> u32 {
    ports
        .iter()
        .flat_map(|port| &port.slots)
        .map(|slot| slot.location + 1)
        .max()
        .unwrap_or(0)
}

/// The column and the row of each vertex.
fn grid() -> impl Iterator<Item = [u32; 2]> {
    (0..GRID * GRID).flat_map(|square| {
        CORNERS.map(|[right, down]| [square % GRID + right, square / GRID + down])
    })
}

fn attribute(
    location: u32,
    number: Number,
    channels: usize,
    is_position: bool,
    memories: &mut Memories,
) -> Result<Attribute, Obstacle> {
    let format = number
        .format(channels)
        .ok_or_else(|| Obstacle::Unsupported(format!("the input at location {location}")))?;
    let stride = number.bytes * channels;
    let mut bytes = vec![0; grid().count() * stride];
    for (vertex, point) in bytes.chunks_mut(stride).zip(grid()) {
        // The margin shows vertices that move outwards.
        let [x, y] = point.map(|step| 0.75 * (2.0 * f64::from(step) / f64::from(GRID) - 1.0));
        for (channel, place) in vertex.chunks_mut(number.bytes).enumerate() {
            let seed = Seed::default()
                .at(location)
                .at(point[0])
                .at(point[1])
                .at(channel as u64);
            number.write(
                if is_position {
                    [x, y, 0.5, 1.0][channel]
                } else {
                    seed.value(number, made_up::SMALL)
                },
                place,
            );
        }
    }
    let memory = Memory {
        name: format!("input {location}"),
        bytes,
        shape: Shape::Packed(number),
        is_result: false,
    };
    Ok(Attribute {
        location,
        format,
        stride: stride as u32,
        memory: memories.add(memory)?,
    })
}

fn target(
    location: u32,
    output: Number,
    written: u32,
    size: Size,
    memories: &mut Memories,
) -> Result<Target, Obstacle> {
    let written = vk::ColorComponentFlags::from_raw(written);
    let number = if output.is_integer() {
        output
    } else {
        Number::COLOUR
    };
    let format = number
        .format(CHANNELS)
        .ok_or_else(|| Obstacle::Unsupported(format!("the output at location {location}")))?;
    let mut blank = vec![0; CHANNELS * number.bytes];
    if !written.contains(vk::ColorComponentFlags::A) {
        number.write(1.0, &mut blank[3 * number.bytes..]);
    }
    let memory = Memory {
        name: format!("output {location}"),
        bytes: blank.repeat(size.width as usize * size.height as usize),
        shape: if output.is_integer() {
            Shape::Packed(number)
        } else {
            Shape::Picture(size)
        },
        is_result: true,
    };
    let image = Image {
        memory: memories.add(memory)?,
        format,
        texel_bytes: blank.len(),
        view: vk::ImageViewType::TYPE_2D,
        extent: vk::Extent3D {
            width: size.width,
            height: size.height,
            depth: 1,
        },
        layers: 1,
        levels: 1,
        usage: vk::ImageUsageFlags::COLOR_ATTACHMENT,
    };
    Ok(Target {
        location,
        image,
        written,
    })
}
