//! All that one run of a shader needs, worked out from its module.
//!
//! A made-up value depends only on where it goes (set, binding, location, offset) and never on an id,
//! so a variant gets the same inputs as its original.

mod blocks;
mod builder;
mod companion;
mod descriptors;
mod draw;
mod images;
mod interface;
mod made_up;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Index;
use std::str::FromStr;

use ash::vk;
pub use descriptors::{Binding, Resource, Sampler};
pub use draw::{Draw, Target};
pub use images::Image;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use super::error::Obstacle;
use super::number::Number;
use crate::proto::FactSequence;
use crate::spirv::{Decoration, Id, Instruction, Module, Op, Section, StorageClass};

/// Most bytes in all of a job's buffers and images.
const MOST_BYTES: usize = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Size, Self::Err> {
        let side = |text: &str| text.parse().ok().filter(|side| (1..=4096).contains(side));
        let size = text.split_once(['x', 'X']).and_then(|(width, height)| {
            Some(Size {
                width: side(width)?,
                height: side(height)?,
            })
        });
        size.ok_or("expected a width and a height from 1 to 4096, such as 256x256")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// What the user says about a run.
#[derive(Debug)]
pub struct Setup {
    pub facts: FactSequence,
    /// Of the picture, and of storage images.
    pub size: Size,
    pub groups: [u32; 3],
    pub entry: Option<String>,
}

pub struct Job {
    pub module: Module,
    pub entry: String,
    pub stage: vk::ShaderStageFlags,
    pub work: Work,
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<u8>,
    pub memories: Memories,
    /// How many facts about uniforms name no scalar of this shader.
    pub stray_facts: usize,
}

pub enum Work {
    Draw(Box<Draw>),
    Dispatch {
        groups: [u32; 3],
        group_size: [u32; 3],
    },
}

/// The contents of one buffer or image before the run.
pub struct Memory {
    pub name: String,
    pub bytes: Vec<u8>,
    pub shape: Shape,
    /// Whether it is read back afterwards.
    pub is_result: bool,
}

#[derive(Debug, PartialEq)]
pub enum Shape {
    /// Rows of 8-bit RGBA pixels.
    Picture(Size),
    /// Numbers of one sort, with nothing between them.
    Packed(Number),
    /// Numbers at these offsets.
    Block(Vec<(usize, Number)>),
}

#[derive(Clone, Copy)]
pub struct MemoryId(pub usize);

#[derive(Default)]
pub struct Memories {
    all: Vec<Memory>,
    bytes: usize,
}

impl Memories {
    fn add(&mut self, memory: Memory) -> Result<MemoryId, Obstacle> {
        self.check_room(memory.bytes.len())?;
        self.bytes += memory.bytes.len();
        self.all.push(memory);
        Ok(MemoryId(self.all.len() - 1))
    }

    fn check_room(&self, bytes: usize) -> Result<(), Obstacle> {
        let too_much = || {
            Obstacle::Unsupported(format!(
                "over {} MiB of buffers and images",
                MOST_BYTES >> 20
            ))
        };
        (bytes <= MOST_BYTES - self.bytes)
            .then_some(())
            .ok_or_else(too_much)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Memory> {
        self.all.iter()
    }

    pub fn results(&self) -> impl Iterator<Item = &Memory> {
        self.iter().filter(|memory| memory.is_result)
    }
}

impl Index<MemoryId> for Memories {
    type Output = Memory;

    fn index(&self, id: MemoryId) -> &Memory {
        &self.all[id.0]
    }
}

impl Job {
    pub fn plan(module: Module, setup: &Setup) -> Result<Job, Obstacle> {
        let entry = entry_point(&module, setup.entry.as_deref())?;
        let mut memories = Memories::default();
        let (stage, work) = match ExecutionModel::from_u32(entry.word(0)) {
            Some(ExecutionModel::Fragment) => (
                vk::ShaderStageFlags::FRAGMENT,
                Work::Draw(Draw::fragment(&module, entry, setup.size, &mut memories)?.into()),
            ),
            Some(ExecutionModel::Vertex) => (
                vk::ShaderStageFlags::VERTEX,
                Work::Draw(Draw::vertex(&module, entry, setup.size, &mut memories)?.into()),
            ),
            Some(ExecutionModel::GLCompute) => {
                let group_size = group_size(&module, entry.id_at(1))?;
                (
                    vk::ShaderStageFlags::COMPUTE,
                    Work::Dispatch {
                        groups: setup.groups,
                        group_size,
                    },
                )
            }
            Some(other) => return Err(Obstacle::Unsupported(format!("the {other:?} stage"))),
            None => {
                return Err(Obstacle::Unsupported(format!(
                    "execution model {}",
                    entry.word(0)
                )));
            }
        };
        let (bindings, stray_facts) = descriptors::plan(&module, setup, &mut memories)?;
        let push_constants = blocks::push_constants(&module)?;
        Ok(Job {
            entry: entry.string(2),
            stage,
            work,
            bindings,
            push_constants,
            memories,
            stray_facts,
            module,
        })
    }
}

/// The one that is named, or else `main`, or else the first.
fn entry_point<'m>(module: &'m Module, wanted: Option<&str>) -> Result<&'m Instruction, Obstacle> {
    let all = module.section(Section::EntryPoints);
    let first = all
        .first()
        .ok_or_else(|| Obstacle::Malformed("it has no entry point".into()))?;
    match (
        all.iter()
            .find(|entry| entry.string(2) == wanted.unwrap_or("main")),
        wanted,
    ) {
        (None, Some(wanted)) => Err(Obstacle::NoSuchEntry {
            wanted: wanted.into(),
            known: all.iter().map(|it| it.string(2)).collect(),
        }),
        (found, _) => Ok(found.unwrap_or(first)),
    }
}

fn group_size(module: &Module, function: Id) -> Result<[u32; 3], Obstacle> {
    let built_in = module.globals().iter().find(|inst| {
        inst.op.is_constant()
            && literal(module, inst.id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
    });
    let mode = |mode: ExecutionMode| {
        let modes = module.section(Section::ExecutionModes);
        modes
            .iter()
            .find(|inst| inst.id_at(0) == function && inst.word(1) == mode as u32)
    };
    let constants = |inst: &Instruction, first: usize| {
        let [x, y, z] = [0, 1, 2].map(|axis| blocks::evaluate(module, inst.id_at(first + axis)));
        Ok([x?, y?, z?])
    };
    match (
        built_in,
        mode(ExecutionMode::LocalSizeId),
        mode(ExecutionMode::LocalSize),
    ) {
        (Some(size), ..) => constants(size, 0),
        (_, Some(mode), _) => constants(mode, 2),
        (.., Some(mode)) => Ok([2, 3, 4].map(|at| mode.word(at))),
        _ => Err(Obstacle::Malformed("it gives no workgroup size".into())),
    }
}

/// A variable at module scope.
#[derive(Clone, Copy)]
struct Variable {
    id: Id,
    class: StorageClass,
    /// What it holds.
    ty: Id,
}

fn variables(module: &Module) -> impl Iterator<Item = Variable> {
    module
        .globals()
        .iter()
        .filter(|inst| inst.op == Op::Variable)
        .filter_map(|inst| {
            Some(Variable {
                id: inst.id,
                class: StorageClass::from_u32(inst.word(0))?,
                ty: module.pointee(inst.ty)?,
            })
        })
}

/// The number in a decoration of `id` itself.
fn literal(module: &Module, id: Id, decoration: Decoration) -> Option<u32> {
    let mut direct = module
        .decorations(id)
        .filter(|inst| inst.op == Op::Decorate);
    direct
        .find(|inst| inst.word(1) == decoration as u32)
        .map(|inst| inst.word(2))
}

/// The number in a decoration of a struct's member; zero if that decoration has none.
fn member_literal(module: &Module, ty: Id, member: u32, decoration: Decoration) -> Option<u32> {
    let mut direct = module
        .decorations(ty)
        .filter(|inst| inst.op == Op::MemberDecorate);
    direct
        .find(|inst| inst.word(1) == member && inst.word(2) == decoration as u32)
        .map(|inst| inst.word(3))
}

fn missing(id: Id, decoration: Decoration) -> Obstacle {
    Obstacle::Malformed(format!("{id} has no {decoration:?} decoration"))
}
