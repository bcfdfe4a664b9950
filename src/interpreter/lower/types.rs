//! Types, as lists of scalars.

use std::rc::Rc;

use spirv::Dim;

use super::{Lowered, Lowering, MOST_REGISTERS};
use crate::interpreter::program::{Scalar, Sort};
use crate::interpreter::value::Width;
use crate::spirv::{self as module, Id, Op, StorageClass};

/// Types are walked by recursion. SPIR-V lets structs nest 255 deep.
const MOST_DEPTH: u32 = 300;

#[derive(Clone)]
pub struct Type {
    pub shape: Shape,
    /// It saturates. A runtime array has none.
    pub scalars: u32,
    /// How many parts a walk over it visits, empty ones included. It saturates.
    parts: u32,
    depth: u32,
}

#[derive(Clone)]
pub enum Shape {
    Void,
    Scalar(Scalar),
    Vector(Id, u32),
    Matrix(Id, u32),
    /// With no length for a runtime array.
    Array(Id, Option<u32>),
    /// The type of each member, and how many scalars come before it.
    Struct(Rc<[(Id, u32)]>),
    Pointer(StorageClass, Id),
    Image(ImageType),
    Sampler,
    /// An image's register, and then a sampler's.
    SampledImage(ImageType),
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub texel: Scalar,
    /// How many coordinates there are, without the layer.
    pub dimensions: usize,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
}

impl Shape {
    /// The type and the number of its parts, if they are all alike.
    pub fn elements(&self) -> Option<(Id, Option<u32>)> {
        match *self {
            Shape::Vector(part, count) | Shape::Matrix(part, count) => Some((part, Some(count))),
            Shape::Array(part, count) => Some((part, count)),
            _ => None,
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn declare_type(&mut self) -> Lowered {
        let mut declared = Type {
            shape: self.read_shape()?,
            scalars: 0,
            parts: 1,
            depth: 0,
        };
        let parts: Vec<(Id, u32)> = match &declared.shape {
            Shape::Struct(members) => members.iter().map(|&(member, _)| (member, 1)).collect(),
            other => Vec::from_iter(other.elements().map(|(it, count)| (it, count.unwrap_or(0)))),
        };
        declared.scalars = match declared.shape {
            Shape::Scalar(_) | Shape::Pointer(..) | Shape::Image(_) | Shape::Sampler => 1,
            Shape::SampledImage(_) => 2,
            _ => 0,
        };
        for (part, count) in parts {
            let part = self.ty(part)?;
            declared.scalars = declared
                .scalars
                .saturating_add(part.scalars.saturating_mul(count));
            declared.parts = declared
                .parts
                .saturating_add(part.parts.saturating_mul(count));
            declared.depth = declared.depth.max(part.depth + 1);
        }
        if declared.depth > MOST_DEPTH {
            return Err(self.unsupported("types nested so deeply"));
        }
        match self.types.insert(self.inst.id, declared) {
            Some(_) => Err(self.invalid("defines its id again")),
            None => Ok(()),
        }
    }

    fn read_shape(&mut self) -> Lowered<Shape> {
        let inst = self.inst;
        let scalar = |sort, width: u32| Shape::Scalar(Scalar::new(sort, Width(width as u8)));
        Ok(
            match self.module.ty(inst.id).ok_or_else(|| self.mistyped())? {
                module::Type::Void | module::Type::Function => Shape::Void,
                module::Type::Bool => Shape::Scalar(Scalar::BOOL),
                module::Type::Int {
                    width: width @ (8 | 16 | 32 | 64),
                    signed,
                } => scalar(if signed { Sort::Signed } else { Sort::Unsigned }, width),
                module::Type::Float {
                    width: width @ (16 | 32 | 64),
                } => scalar(Sort::Float, width),
                module::Type::Vector {
                    component,
                    count: count @ 2..=4,
                } => {
                    let is_valid = matches!(self.shape(component)?, Shape::Scalar(_));
                    is_valid
                        .then_some(Shape::Vector(component, count))
                        .ok_or_else(|| self.mistyped())?
                }
                module::Type::Matrix {
                    column,
                    count: count @ 2..=4,
                } => {
                    let is_valid = matches!(self.shape(column)?, Shape::Vector(..));
                    is_valid
                        .then_some(Shape::Matrix(column, count))
                        .ok_or_else(|| self.mistyped())?
                }
                module::Type::Array { element, length } => {
                    match u32::try_from(self.literal(length)?) {
                        Ok(count @ 1..=0x7fff_ffff) => Shape::Array(element, Some(count)),
                        _ => return Err(self.invalid("has a length that is not positive")),
                    }
                }
                module::Type::RuntimeArray { element } => Shape::Array(element, None),
                module::Type::Struct => {
                    let mut before = 0u32;
                    let members = inst.ids().map(|member| {
                        let first = before;
                        before = before.saturating_add(self.ty(member)?.scalars);
                        Ok((member, first))
                    });
                    Shape::Struct(members.collect::<Lowered<_>>()?)
                }
                module::Type::Pointer { class, pointee } => Shape::Pointer(class, pointee),
                module::Type::Other(Op::TypeSampler) => Shape::Sampler,
                module::Type::Other(Op::TypeImage) => Shape::Image(ImageType {
                    texel: self.component(inst.id_at(0))?,
                    dimensions: match Dim::from_u32(inst.word(1)) {
                        Some(Dim::Dim1D | Dim::DimBuffer) => 1,
                        Some(Dim::Dim2D) => 2,
                        Some(Dim::Dim3D | Dim::DimCube) => 3,
                        _ => return Err(self.unsupported("this sort of image")),
                    },
                    is_arrayed: inst.word(3) != 0,
                    is_multisampled: inst.word(4) != 0,
                }),
                module::Type::Other(Op::TypeSampledImage) => {
                    Shape::SampledImage(self.image_type(inst.id_at(0))?)
                }
                _ => return Err(self.unsupported("the type")),
            },
        )
    }

    pub(super) fn ty(&self, ty: Id) -> Lowered<&Type> {
        self.types
            .get(&ty)
            .ok_or_else(|| self.invalid(&format!("needs {ty} to be a type")))
    }

    pub(super) fn shape(&self, ty: Id) -> Lowered<Shape> {
        Ok(self.ty(ty)?.shape.clone())
    }

    pub(super) fn type_of(&self, value: Id) -> Lowered<Id> {
        let ty = self.module.type_id_of(value);
        ty.ok_or_else(|| self.invalid(&format!("needs {value} to be a value")))
    }

    pub(super) fn image_type(&self, ty: Id) -> Lowered<ImageType> {
        match self.shape(ty)? {
            Shape::Image(image) | Shape::SampledImage(image) => Ok(image),
            _ => Err(self.mistyped()),
        }
    }

    /// The scalar of a scalar, vector or matrix type.
    pub(super) fn component(&self, ty: Id) -> Lowered<Scalar> {
        match self.ty(ty)?.shape {
            Shape::Scalar(scalar) => Ok(scalar),
            Shape::Vector(part, _) | Shape::Matrix(part, _) => self.component(part),
            _ => Err(self.mistyped()),
        }
    }

    pub(super) fn component_of(&self, value: Id) -> Lowered<Scalar> {
        self.component(self.type_of(value)?)
    }

    /// How many scalars a value of the type has. This pays for one walk over them.
    pub(super) fn scalar_count(&mut self, ty: Id) -> Lowered<usize> {
        let &Type { scalars, parts, .. } = self.ty(ty)?;
        if scalars as usize > MOST_REGISTERS {
            return Err(self.too_large());
        }
        self.spend(parts as usize).map(|()| scalars as usize)
    }

    pub(super) fn scalar_types(&mut self, ty: Id) -> Lowered<Vec<Scalar>> {
        let mut scalars = Vec::with_capacity(self.scalar_count(ty)?);
        self.push_scalar_types(ty, &mut scalars)?;
        Ok(scalars)
    }

    fn push_scalar_types(&self, ty: Id, scalars: &mut Vec<Scalar>) -> Lowered {
        let ty = self.ty(ty)?;
        match (&ty.shape, ty.shape.elements()) {
            (Shape::Scalar(scalar), _) => scalars.push(*scalar),
            (Shape::Struct(members), _) => {
                for &(member, _) in members.iter() {
                    self.push_scalar_types(member, scalars)?;
                }
            }
            (_, Some((element, count))) => {
                for _ in 0..count.unwrap_or(0) {
                    self.push_scalar_types(element, scalars)?;
                }
            }
            _ => scalars.extend((0..ty.scalars).map(|_| Scalar::HANDLE)),
        }
        Ok(())
    }

    /// The type of part `index` of a composite, and how many scalars come before it.
    pub(super) fn part(&self, ty: Id, index: u32) -> Lowered<(Id, u32)> {
        let shape = &self.ty(ty)?.shape;
        let found = match (shape, shape.elements()) {
            (Shape::Struct(members), _) => members.get(index as usize).copied(),
            (_, Some((element, Some(count)))) if index < count => {
                Some((element, index.saturating_mul(self.ty(element)?.scalars)))
            }
            _ => None,
        };
        found.ok_or_else(|| self.invalid("names a part that its type lacks"))
    }
}
