//! The buffers, images and samplers behind a shader's descriptors.

use std::collections::BTreeMap;

use ash::vk::{self, DescriptorType};
use rustc_hash::FxHashSet;

use super::blocks::{self, Contents, Filling};
use super::images::{Image, ImageType};
use super::made_up::{self, Seed};
use super::{Memories, Memory, MemoryId, Setup, Shape, Variable, literal, missing, variables};
use crate::proto::{FactConstantUniform, fact};
use crate::spirv::{Decoration, Function, Id, Module, Op, StorageClass, Type};
use crate::vulkan::error::Obstacle;

/// An array of descriptors with no length of its own gets this many.
const OPEN_DESCRIPTORS: u32 = 4;
const MOST_DESCRIPTORS: u32 = 1024;
/// An array in a buffer with no length of its own gets this many elements for each workgroup.
const OPEN_ELEMENTS: u32 = 1024;

pub struct Binding {
    pub set: u32,
    pub number: u32,
    pub kind: DescriptorType,
    /// More than one for an array.
    pub resources: Vec<Resource>,
}

pub enum Resource {
    Buffer(MemoryId),
    TexelBuffer(MemoryId, vk::Format),
    Image(Image, Option<Sampler>),
    Sampler(Sampler),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampler {
    /// Keeps a small error in a coordinate from becoming a large one in the picture.
    Linear,
    Nearest,
    Comparing,
}

/// The bindings in order, and how many facts about uniforms fit none of them.
pub fn plan(
    module: &Module,
    setup: &Setup,
    memories: &mut Memories,
) -> Result<(Vec<Binding>, usize), Obstacle> {
    let classes = [
        StorageClass::Uniform,
        StorageClass::StorageBuffer,
        StorageClass::UniformConstant,
    ];
    let mut slots: BTreeMap<_, Vec<Variable>> = BTreeMap::new();
    for variable in variables(module).filter(|it| classes.contains(&it.class)) {
        let number = |decoration| {
            literal(module, variable.id, decoration).ok_or_else(|| missing(variable.id, decoration))
        };
        match number(Decoration::DescriptorSet)
            .and_then(|set| Ok((set, number(Decoration::Binding)?)))
        {
            Ok(slot) => slots.entry(slot).or_default().push(variable),
            Err(obstacle) if is_used(module, variable) => return Err(obstacle),
            Err(_) => {}
        }
    }
    let facts = setup.facts.fact.iter().filter_map(|it| match &it.kind {
        Some(fact::Kind::ConstantUniformFact(fact)) => Some(fact),
        _ => None,
    });
    let mut planner = Planner {
        module,
        setup,
        memories,
        compared: compared_variables(module),
        unplaced: facts.collect(),
    };
    let mut bindings = vec![];
    for (slot, mut aliases) in slots {
        aliases.sort_by_key(|&variable| !is_used(module, variable));
        match planner.binding(slot, &aliases) {
            Ok(binding) => bindings.push(binding),
            Err(obstacle) if is_used(module, aliases[0]) => return Err(obstacle),
            Err(_) => {}
        }
    }
    Ok((bindings, planner.unplaced.len()))
}

fn is_used(module: &Module, variable: Variable) -> bool {
    module
        .functions()
        .flat_map(Function::instructions)
        .any(|inst| inst.uses(variable.id))
}

/// The images and samplers that take part in depth comparisons, which their types need not say.
fn compared_variables(module: &Module) -> FxHashSet<Id> {
    const COMPARISONS: [Op; 5] = [
        Op::ImageSampleDrefImplicitLod,
        Op::ImageSampleDrefExplicitLod,
        Op::ImageSampleProjDrefImplicitLod,
        Op::ImageSampleProjDrefExplicitLod,
        Op::ImageDrefGather,
    ];
    let comparisons = module
        .instructions()
        .filter(|inst| COMPARISONS.contains(&inst.op));
    let (mut pending, mut seen): (Vec<Id>, _) = (
        comparisons.map(|inst| inst.id_at(0)).collect(),
        FxHashSet::default(),
    );
    while let Some(id) = pending.pop() {
        let Some(def) = module.def(id).filter(|_| seen.insert(id)) else {
            continue;
        };
        match (def.op, module.function_of(id)) {
            (Op::FunctionParameter, Some(function)) => {
                let at = function
                    .params
                    .iter()
                    .position(|param| param.id == id)
                    .unwrap_or(0);
                pending.extend(
                    module
                        .calls_of(function.id())
                        .into_iter()
                        .map(|call| module[call].id_at(at + 1)),
                );
            }
            (Op::SampledImage | Op::Phi | Op::Select, _) => pending.extend(def.ids()),
            _ => pending.push(def.id_at(0)),
        }
    }
    seen
}

struct Planner<'p> {
    module: &'p Module,
    setup: &'p Setup,
    memories: &'p mut Memories,
    compared: FxHashSet<Id>,
    unplaced: Vec<&'p FactConstantUniform>,
}

/// One descriptor of a binding.
#[derive(Clone, Copy)]
pub struct Element {
    set: u32,
    number: u32,
    /// Its place, if the binding is an array.
    index: Option<u32>,
}

impl Element {
    pub fn seed(self) -> Seed {
        Seed::default()
            .at(self.set)
            .at(self.number)
            .at(self.index.unwrap_or(0))
    }

    pub fn name(self) -> String {
        let index = self
            .index
            .map_or(String::new(), |index| format!(" element {index}"));
        format!("set {} binding {}{index}", self.set, self.number)
    }
}

impl Planner<'_> {
    /// The type of one descriptor of a variable, and how many there are if it is an array.
    fn unwrap_array(&self, variable: Variable) -> Result<(Id, Option<u32>), Obstacle> {
        let (ty, count) = match self.module.ty(variable.ty) {
            Some(Type::Array { element, .. }) => {
                (element, blocks::part_count(self.module, variable.ty)?)
            }
            Some(Type::RuntimeArray { element }) => (element, OPEN_DESCRIPTORS),
            _ => return Ok((variable.ty, None)),
        };
        let too_many = || Obstacle::Unsupported(format!("an array of {count} descriptors"));
        (1..=MOST_DESCRIPTORS)
            .contains(&count)
            .then_some((ty, Some(count)))
            .ok_or_else(too_many)
    }

    fn binding(
        &mut self,
        (set, number): (u32, u32),
        aliases: &[Variable],
    ) -> Result<Binding, Obstacle> {
        let (ty, count) = self.unwrap_array(aliases[0])?;
        let mut binding = Binding {
            set,
            number,
            kind: DescriptorType::SAMPLER,
            resources: vec![],
        };
        for index in 0..count.unwrap_or(1) {
            let element = Element {
                set,
                number,
                index: count.and(Some(index)),
            };
            let (kind, resource) = match aliases[0].class {
                StorageClass::UniformConstant => self.opaque(element, ty, aliases)?,
                _ => self.buffer(element, ty, aliases)?,
            };
            binding.kind = kind;
            binding.resources.push(resource);
        }
        Ok(binding)
    }

    fn buffer(
        &mut self,
        element: Element,
        ty: Id,
        aliases: &[Variable],
    ) -> Result<(DescriptorType, Resource), Obstacle> {
        let module = self.module;
        let is_storage = aliases[0].class == StorageClass::StorageBuffer
            || module.has_decoration(ty, Decoration::BufferBlock);
        let filling = Filling {
            seed: element.seed(),
            largest_integer: if is_storage {
                made_up::LARGE
            } else {
                made_up::SMALL
            },
            open_length: self
                .setup
                .groups
                .into_iter()
                .fold(OPEN_ELEMENTS, u32::saturating_mul),
        };
        let mut contents = Contents::default();
        for &alias in aliases
            .iter()
            .rev()
            .filter(|it| it.class != StorageClass::UniformConstant)
        {
            contents.fill(module, self.unwrap_array(alias)?.0, filling)?;
        }
        self.unplaced.retain(|fact| {
            let place = fact.uniform_buffer_element_descriptor.as_ref();
            let place =
                place.filter(|it| (it.descriptor_set, it.binding) == (element.set, element.number));
            let path = place.and_then(|it| it.index.strip_prefix(element.index.as_slice()));
            path.and_then(|path| contents.set(module, ty, path, &fact.constant_word))
                .is_none()
        });
        let Contents { mut bytes, scalars } = contents;
        // Devices load uniforms a vector at a time. In storage, padding would lengthen an open array.
        bytes.resize(
            bytes
                .len()
                .max(1)
                .next_multiple_of(if is_storage { 4 } else { 16 }),
            0,
        );
        let memory = Memory {
            name: element.name(),
            bytes,
            shape: Shape::Block(scalars),
            is_result: is_storage,
        };
        let kind = if is_storage {
            DescriptorType::STORAGE_BUFFER
        } else {
            DescriptorType::UNIFORM_BUFFER
        };
        Ok((kind, Resource::Buffer(self.memories.add(memory)?)))
    }

    fn opaque(
        &mut self,
        element: Element,
        ty: Id,
        aliases: &[Variable],
    ) -> Result<(DescriptorType, Resource), Obstacle> {
        let module = self.module;
        let is_compared = aliases.iter().any(|it| self.compared.contains(&it.id));
        let types: Vec<Id> = aliases
            .iter()
            .flat_map(|&it| self.unwrap_array(it))
            .map(|(ty, _)| ty)
            .collect();
        let find = |op| {
            types
                .iter()
                .filter_map(|&ty| module.def(ty))
                .find(|def| def.op == op)
        };
        let (image, has_sampler) = match (
            find(Op::TypeSampledImage),
            find(Op::TypeImage),
            find(Op::TypeSampler),
        ) {
            (Some(combined), ..) => (combined.id_at(0), true),
            (_, Some(image), sampler) => (image.id, sampler.is_some()),
            // It may meet any image, and only floats can be filtered.
            (.., Some(_)) => {
                let is_integers = |ty| {
                    ImageType::of(module, ty, false)
                        .is_ok_and(|it| it.sampler() == Sampler::Nearest)
                };
                let sampler = match module.globals().iter().any(|inst| is_integers(inst.id)) {
                    _ if is_compared => Sampler::Comparing,
                    true => Sampler::Nearest,
                    false => Sampler::Linear,
                };
                return Ok((DescriptorType::SAMPLER, Resource::Sampler(sampler)));
            }
            _ => {
                let op = module.op(ty).unwrap_or(Op::Nop);
                return Err(Obstacle::Unsupported(format!(
                    "an {op} at {}",
                    element.name()
                )));
            }
        };
        ImageType::of(module, image, is_compared)?.resource(
            element,
            has_sampler,
            self.setup.size,
            self.memories,
        )
    }
}
