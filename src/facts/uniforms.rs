//! Uniforms whose values are known.

use crate::proto::{FactConstantUniform, UniformBufferElementDescriptor};
use crate::spirv::{Decoration, Id, Instruction, Module, Op, StorageClass, Type};

/// A scalar in a uniform buffer, with its type and value.
#[derive(Clone)]
pub struct Uniform {
    pub element: UniformBufferElementDescriptor,
    pub ty: Id,
    pub words: Vec<u32>,
}

impl Uniform {
    /// `None` unless the fact leads to an integer or a finite float in exactly one variable.
    pub(super) fn new(module: &Module, fact: &FactConstantUniform) -> Option<Uniform> {
        let element = fact
            .uniform_buffer_element_descriptor
            .clone()
            .unwrap_or_default();
        let [variable] = uniform_variables(module, &element).collect::<Vec<_>>()[..] else {
            return None;
        };
        let ty = module.type_at(module.pointee(variable.ty)?, &element.index)?;
        let fits = match (module.ty(ty)?, &fact.constant_word[..]) {
            (Type::Int { width, .. }, words) => words.len() == width.div_ceil(32) as usize,
            (Type::Float { width: 32 }, &[bits]) => f32::from_bits(bits).is_finite(),
            (Type::Float { width: 64 }, &[_, high]) => {
                f64::from_bits(u64::from(high) << 32).is_finite()
            }
            _ => false,
        };
        fits.then(|| Uniform {
            element,
            ty,
            words: fact.constant_word.clone(),
        })
    }
}

/// The `Uniform` variables at the element's descriptor set and binding.
pub fn uniform_variables<'m>(
    module: &'m Module,
    element: &UniformBufferElementDescriptor,
) -> impl Iterator<Item = &'m Instruction> {
    let wanted = [
        (Decoration::DescriptorSet, element.descriptor_set),
        (Decoration::Binding, element.binding),
    ];
    module.globals().iter().filter(move |inst| {
        inst.op == Op::Variable
            && inst.word(0) == StorageClass::Uniform as u32
            && wanted.iter().all(|&(kind, value)| {
                module
                    .decoration(inst.id, kind)
                    .is_some_and(|it| it.word(2) == value)
            })
    })
}
