//! The buffers, images and samplers behind a shader's descriptors.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spirv::Dim;

use super::blocks::{self, Contents, Filling};
use super::images::{Access, ImageType, Sampling};
use super::values::{self, Seed};
use super::{PUSH_CONSTANT_SET, Purpose, Resources, Setup, missing};
use crate::pipeline::reflect::{Variable, literal, variables};
use crate::pipeline::{
    Binding, Descriptor, DescriptorKind, Format, Layout, Number, PipelineError, Resource,
};
use crate::proto::{FactConstantUniform, fact};
use crate::spirv::{Decoration, Function, Id, Instruction, Module, Op, StorageClass, Type};

/// An array of descriptors with no length of its own gets this many.
const OPEN_DESCRIPTORS: u32 = 4;
const MOST_DESCRIPTORS: u32 = 1024;
/// An array in a buffer with no length of its own gets this many elements for each workgroup.
const OPEN_ELEMENTS: u32 = 1024;

/// All that is bound to a shader.
pub struct Bound {
    /// In order of set and number.
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<u8>,
    pub input_attachments: Vec<Option<Format>>,
    /// How many facts about uniforms fit none of these.
    pub stray_facts: usize,
}

/// A descriptor that we cannot provide is left out, if no code uses it.
pub fn plan(
    module: &Module,
    setup: &Setup,
    resources: &mut Resources,
) -> Result<Bound, PipelineError> {
    let mut slots: BTreeMap<_, Vec<Variable>> = BTreeMap::new();
    // The built-in ones are descriptor heaps.
    let is_bound =
        |it: &Variable| it.is_descriptor() && !module.has_decoration(it.id, Decoration::BuiltIn);
    for variable in variables(module).filter(is_bound) {
        let number = |decoration| {
            literal(module, variable.id, decoration).ok_or_else(|| missing(variable.id, decoration))
        };
        match number(Decoration::DescriptorSet)
            .and_then(|set| Ok((set, number(Decoration::Binding)?)))
        {
            Ok(slot) => slots.entry(slot).or_default().push(variable),
            Err(error) if is_used(module, variable) => return Err(error),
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
        resources,
        compared: compared_variables(module),
        unplaced: facts.collect(),
        input_attachments: vec![],
    };
    let mut bindings = vec![];
    for (slot, mut aliases) in slots {
        aliases.sort_by_key(|&variable| !is_used(module, variable));
        match planner.binding(slot, &aliases) {
            Ok(binding) => bindings.push(binding),
            Err(error) if is_used(module, aliases[0]) => return Err(error),
            Err(_) => {}
        }
    }
    Ok(Bound {
        bindings,
        push_constants: planner.push_constants()?,
        stray_facts: match setup.purpose {
            Purpose::Run | Purpose::Crash => planner.unplaced.len(),
            Purpose::Compile => 0,
        },
        input_attachments: planner.input_attachments,
    })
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
    resources: &'p mut Resources,
    compared: FxHashSet<Id>,
    /// The facts that have not found their scalar yet.
    unplaced: Vec<&'p FactConstantUniform>,
    input_attachments: Vec<Option<Format>>,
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
    fn unwrap_array(&self, variable: Variable) -> Result<(Id, Option<u32>), PipelineError> {
        let (ty, count) = match self.module.ty(variable.ty) {
            Some(Type::Array { element, .. }) => {
                (element, blocks::part_count(self.module, variable.ty)?)
            }
            Some(Type::RuntimeArray { element }) => (element, OPEN_DESCRIPTORS),
            _ => return Ok((variable.ty, None)),
        };
        let too_many = || PipelineError::Unsupported(format!("an array of {count} descriptors"));
        (1..=MOST_DESCRIPTORS)
            .contains(&count)
            .then_some((ty, Some(count)))
            .ok_or_else(too_many)
    }

    /// The variables in `aliases` share the set and the number. Those that are used come first.
    fn binding(
        &mut self,
        (set, number): (u32, u32),
        aliases: &[Variable],
    ) -> Result<Binding, PipelineError> {
        let (ty, count) = self.unwrap_array(aliases[0])?;
        let (kind, image) = self.kind(ty, aliases).ok_or_else(|| {
            let op = self.module.op(ty).unwrap_or(Op::Nop);
            PipelineError::Unsupported(format!("an {op} at set {set} binding {number}"))
        })?;
        let mut descriptors = vec![];
        for index in 0..count.unwrap_or(1) {
            let element = Element {
                set,
                number,
                index: count.and(Some(index)),
            };
            descriptors.push(match (self.setup.purpose, kind) {
                (Purpose::Compile, DescriptorKind::InputAttachment) => {
                    self.input_attachment(aliases[0], image, index)?
                }
                (Purpose::Compile, _) => Descriptor::Unbound,
                (_, DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer) => {
                    self.buffer(element, kind, ty, aliases)?
                }
                _ => self.opaque(element, kind, image, aliases)?,
            });
        }
        Ok(Binding {
            set,
            number,
            kind,
            descriptors,
        })
    }

    /// The kind of descriptor that serves all the aliases, and the type of its image if it has one.
    fn kind(&self, ty: Id, aliases: &[Variable]) -> Option<(DescriptorKind, Id)> {
        use DescriptorKind::*;
        let module = self.module;
        match aliases[0].class {
            StorageClass::UniformConstant => {}
            StorageClass::Uniform if !module.has_decoration(ty, Decoration::BufferBlock) => {
                return Some((UniformBuffer, Id::NONE));
            }
            _ => return Some((StorageBuffer, Id::NONE)),
        }
        let types = aliases.iter().flat_map(|&it| self.unwrap_array(it));
        let types: Vec<&Instruction> = types.filter_map(|(ty, _)| module.def(ty)).collect();
        let find = |op| types.iter().copied().find(|def| def.op == op);
        let (image, has_sampler) = match (
            find(Op::TypeSampledImage),
            find(Op::TypeImage),
            find(Op::TypeSampler),
        ) {
            (Some(combined), ..) => (module.def(combined.id_at(0))?, true),
            (_, Some(image), sampler) => (image, sampler.is_some()),
            (.., Some(_)) => return Some((Sampler, Id::NONE)),
            _ => {
                let structure = find(Op::TypeAccelerationStructureKHR);
                return structure.map(|_| (AccelerationStructure, Id::NONE));
            }
        };
        let is_storage = image.word(5) == 2;
        let kind = match Dim::from_u32(image.word(1)) {
            Some(Dim::DimSubpassData) => InputAttachment,
            Some(Dim::DimBuffer) if is_storage => StorageTexelBuffer,
            Some(Dim::DimBuffer) => UniformTexelBuffer,
            _ if is_storage => StorageImage,
            _ if has_sampler => CombinedImageSampler,
            _ => SampledImage,
        };
        Some((kind, image.id))
    }

    /// Notes the format of one element of an input attachment, which the render pass must declare.
    fn input_attachment(
        &mut self,
        variable: Variable,
        image: Id,
        element: u32,
    ) -> Result<Descriptor, PipelineError> {
        let (module, decoration) = (self.module, Decoration::InputAttachmentIndex);
        let first = literal(module, variable.id, decoration);
        let first = first.ok_or_else(|| missing(variable.id, decoration))?;
        if first > MOST_DESCRIPTORS {
            return Err(PipelineError::Unsupported(format!(
                "input attachment {first}"
            )));
        }
        let sampled = module.def(image).and_then(|def| module.ty(def.id_at(0)));
        let integer = sampled.and_then(Number::of).filter(|it| it.is_integer());
        let (formats, index) = (&mut self.input_attachments, (first + element) as usize);
        formats.resize(formats.len().max(index + 1), None);
        formats[index] = Format::plain(integer.unwrap_or(Number::COLOUR), 4);
        Ok(Descriptor::Unbound)
    }

    fn buffer(
        &mut self,
        element: Element,
        kind: DescriptorKind,
        ty: Id,
        aliases: &[Variable],
    ) -> Result<Descriptor, PipelineError> {
        let is_storage = kind.is_storage();
        let groups = self.setup.groups.into_iter();
        let filling = Filling {
            seed: element.seed(),
            largest_integer: if is_storage {
                values::LARGE
            } else {
                values::SMALL
            },
            open_length: groups.fold(OPEN_ELEMENTS, u32::saturating_mul),
        };
        let mut contents = Contents::default();
        for &alias in aliases.iter().rev() {
            if alias.class != StorageClass::UniformConstant {
                contents.fill(self.module, self.unwrap_array(alias)?.0, filling)?;
            }
        }
        self.place_facts(element, ty, &mut contents);
        let Contents { mut bytes, scalars } = contents;
        // Devices load uniforms a vector at a time. In storage, padding would lengthen an open array.
        let stride = bytes
            .len()
            .max(1)
            .next_multiple_of(if is_storage { 4 } else { 16 });
        bytes.resize(stride, 0);
        let resource = self.resources.add(Resource {
            name: element.name(),
            bytes,
            layout: Layout { stride, scalars },
            image: None,
            is_result: is_storage,
        })?;
        Ok(Descriptor::whole_buffer(resource))
    }

    /// Stores the value of each fact about this element, which is a block of the type `ty`.
    fn place_facts(&mut self, element: Element, ty: Id, contents: &mut Contents) {
        self.unplaced.retain(|fact| {
            let place = fact.uniform_buffer_element_descriptor.as_ref();
            let place =
                place.filter(|it| (it.descriptor_set, it.binding) == (element.set, element.number));
            let path = place.and_then(|it| it.index.strip_prefix(element.index.as_slice()));
            path.and_then(|path| contents.set(self.module, ty, path, &fact.constant_word))
                .is_none()
        });
    }

    fn push_constants(&mut self) -> Result<Vec<u8>, PipelineError> {
        let filling = Filling {
            seed: Seed::default(),
            largest_integer: values::SMALL,
            open_length: 0,
        };
        let element = Element {
            set: PUSH_CONSTANT_SET,
            number: 0,
            index: None,
        };
        let mut contents = Contents::default();
        for variable in variables(self.module).filter(|it| it.class == StorageClass::PushConstant) {
            contents.fill(self.module, variable.ty, filling)?;
            self.place_facts(element, variable.ty, &mut contents);
        }
        let mut bytes = contents.bytes;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        Ok(bytes)
    }

    fn opaque(
        &mut self,
        element: Element,
        kind: DescriptorKind,
        image: Id,
        aliases: &[Variable],
    ) -> Result<Descriptor, PipelineError> {
        let module = self.module;
        let access = match aliases.iter().any(|it| self.compared.contains(&it.id)) {
            true => Access::DepthComparison,
            false => Access::Plain,
        };
        match kind {
            DescriptorKind::AccelerationStructure => Err(PipelineError::OnlyCompiles(
                "an acceleration structure".into(),
            )),
            // It may meet any image, and only floats can be filtered.
            DescriptorKind::Sampler => {
                let is_integers = |inst: &Instruction| {
                    ImageType::of(module, inst.id, Access::Plain)
                        .is_ok_and(|it| it.sampling() == Sampling::Nearest)
                };
                let sampling = match access {
                    Access::DepthComparison => Sampling::Comparing,
                    Access::Plain if module.globals().iter().any(is_integers) => Sampling::Nearest,
                    Access::Plain => Sampling::Linear,
                };
                Ok(Descriptor::Sampler(sampling.sampler()))
            }
            _ => {
                let image = ImageType::of(module, image, access)?;
                let is_combined = kind == DescriptorKind::CombinedImageSampler;
                let sampler = is_combined.then(|| image.sampling().sampler());
                image.descriptor(element, sampler, self.setup.size, self.resources)
            }
        }
    }
}
