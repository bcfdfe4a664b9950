//! Finding a type or a constant, or else declaring it in a step of its own.

use super::hazards::is_plain;
use super::recorder::{Recorder, numbers, only_if};
use crate::proto::*;
use crate::spirv::{Id, Op, StorageClass, Type};
use crate::transform::Relevance::{self, Irrelevant, Relevant};

pub const INT: Type = Type::Int {
    width: 32,
    signed: true,
};
pub const UINT: Type = Type::Int {
    width: 32,
    signed: false,
};
pub const FLOAT: Type = Type::Float { width: 32 };

impl Recorder<'_> {
    /// An undecorated type. Not for structs and functions, which `Type` does not spell out.
    pub fn ty(&mut self, wanted: Type) -> Option<Id> {
        let wanted = match wanted {
            // A kernel's integers have no sign.
            Type::Int { width, .. } if self.rules.is_kernel => Type::Int {
                width,
                signed: false,
            },
            other => other,
        };
        let module = self.module();
        let mut declared = module
            .globals()
            .iter()
            .filter(|inst| !inst.ty.is_some())
            .map(|inst| inst.id);
        if let Some(found) =
            declared.find(|&id| module.ty(id) == Some(wanted) && !module.is_decorated(id))
        {
            return Some(found);
        }
        let fresh_id = self.fresh();
        let message: Kind = match wanted {
            Type::Bool => TransformationAddTypeBoolean { fresh_id }.into(),
            Type::Int { width, signed } => TransformationAddTypeInt {
                fresh_id,
                width,
                is_signed: signed,
            }
            .into(),
            Type::Float { width } => TransformationAddTypeFloat { fresh_id, width }.into(),
            Type::Vector {
                component,
                count: count @ 2..=4,
            } => TransformationAddTypeVector {
                fresh_id,
                component_type_id: component.0,
                component_count: count,
            }
            .into(),
            Type::Matrix { column, count } => TransformationAddTypeMatrix {
                fresh_id,
                column_type_id: column.0,
                column_count: count,
            }
            .into(),
            Type::Array { element, length } => TransformationAddTypeArray {
                fresh_id,
                element_type_id: element.0,
                size_id: length.0,
            }
            .into(),
            Type::Pointer { class, pointee } => TransformationAddTypePointer {
                fresh_id,
                storage_class: class as u32,
                base_type_id: pointee.0,
            }
            .into(),
            _ => return None,
        };
        self.propose(message).map(|()| Id(fresh_id))
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.ty(Type::Pointer { class, pointee })
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Option<Id> {
        let length = self.number(UINT, length)?;
        self.ty(Type::Array { element, length })
    }

    /// A plain struct. An interface block may have the same members.
    pub fn struct_type(&mut self, members: &[Id]) -> Option<Id> {
        let (module, member_type_id) = (self.module(), numbers(members.iter().copied()));
        let structs = module
            .globals()
            .iter()
            .filter(|inst| inst.op == Op::TypeStruct);
        let alike = structs.filter(|inst| inst.ids().eq(members.iter().copied()));
        let found = alike.map(|inst| inst.id).find(|&ty| is_plain(module, ty));
        let ty = found.or_else(|| {
            self.define(|fresh_id| TransformationAddTypeStruct {
                fresh_id,
                member_type_id,
            })
        })?;
        is_plain(self.module(), ty).then_some(ty)
    }

    /// For a transformation that takes the first struct of these members, whatever its decorations.
    pub fn first_struct_type(&mut self, members: &[Id]) -> Option<Id> {
        self.struct_type(members)
            .filter(|&ty| self.module().find_struct(members) == Some(ty))
    }

    pub fn signature(&mut self, result_and_parameters: &[Id]) -> Option<Id> {
        let (result, parameters) = result_and_parameters.split_first()?;
        self.module()
            .find_signature(result_and_parameters)
            .or_else(|| {
                self.define(|fresh_id| TransformationAddTypeFunction {
                    fresh_id,
                    return_type_id: result.0,
                    argument_type_id: numbers(parameters.iter().copied()),
                })
            })
    }

    /// Any type of plain data that the module has.
    pub fn any_plain_type(&self) -> Option<Id> {
        let module = self.module();
        let types = module
            .globals()
            .iter()
            .filter(|inst| !inst.ty.is_some())
            .map(|inst| inst.id);
        self.rng.pick(types.filter(|&ty| is_plain(module, ty)))
    }

    /// A boolean, integer or float constant whose value may be relied on.
    pub fn scalar(&mut self, ty: Id, words: &[u32]) -> Option<Id> {
        self.cx
            .scalar_constant(ty, words)
            .or_else(|| self.declare_scalar(ty, words, Relevant))
    }

    /// As [`Recorder::scalar`], for a type of at most one word.
    pub fn number(&mut self, ty: Type, word: u32) -> Option<Id> {
        let ty = self.ty(ty)?;
        self.scalar(ty, &[word])
    }

    /// The scalar that changes nothing in a product or a conjunction.
    pub fn one(&mut self, ty: Type) -> Option<Id> {
        const HALF_ONE: u64 = 0x3C00;
        let bits = match ty {
            Type::Float { width: 16 } => HALF_ONE,
            Type::Float { width: 32 } => 1f32.to_bits().into(),
            Type::Float { .. } => 1f64.to_bits(),
            _ => 1,
        };
        let (ty, words) = (self.ty(ty)?, [bits as u32, (bits >> 32) as u32]);
        self.scalar(ty, words.get(..self.module().words_in_number(ty))?)
    }

    pub fn boolean(&mut self, value: bool) -> Option<Id> {
        self.number(Type::Bool, value.into())
    }

    pub fn composite(&mut self, ty: Id, parts: &[Id]) -> Option<Id> {
        self.cx
            .composite_constant(ty, parts.iter().copied())
            .or_else(|| self.declare_composite(ty, parts, Relevant))
    }

    pub fn zero(&mut self, ty: Id) -> Option<Id> {
        only_if(is_plain(self.module(), ty))?;
        match self.part_types(ty) {
            Some(types) => {
                let parts: Vec<Id> = types
                    .into_iter()
                    .map(|part| self.zero(part))
                    .collect::<Option<_>>()?;
                self.composite(ty, &parts)
            }
            None => self.scalar(ty, &vec![0; self.module().words_in_number(ty)]),
        }
    }

    /// A zero that later steps may replace by anything. A relevant one is declared before it, because
    /// some transformations rely on the first zero that they find.
    pub fn irrelevant_zero(&mut self, ty: Id) -> Option<Id> {
        self.zero(ty)?;
        if let Some(found) = self.cx.irrelevant_zero_constant(ty) {
            return Some(found);
        }
        let Some(types) = self.part_types(ty) else {
            return self.declare_scalar(
                ty,
                &vec![0; self.module().words_in_number(ty)],
                Irrelevant,
            );
        };
        let parts: Vec<Id> = types
            .into_iter()
            .map(|part| self.irrelevant_zero(part))
            .collect::<Option<_>>()?;
        self.declare_composite(ty, &parts, Irrelevant)
    }

    pub fn irrelevant_boolean(&mut self, value: bool) -> Option<Id> {
        let ty = self.ty(Type::Bool)?;
        let op = if value {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        let found = self
            .module()
            .constants(op, ty, &[])
            .find(|&id| self.cx.is_irrelevant(id));
        found.or_else(|| self.declare_scalar(ty, &[value.into()], Irrelevant))
    }

    fn declare_scalar(&mut self, ty: Id, words: &[u32], relevance: Relevance) -> Option<Id> {
        let is_irrelevant = relevance == Irrelevant;
        if self.module().ty(ty)? == Type::Bool {
            let is_true = words != [0];
            return self.define(|fresh_id| TransformationAddConstantBoolean {
                fresh_id,
                is_true,
                is_irrelevant,
            });
        }
        let word = words.to_vec();
        self.define(|fresh_id| TransformationAddConstantScalar {
            fresh_id,
            type_id: ty.0,
            word,
            is_irrelevant,
        })
    }

    fn declare_composite(&mut self, ty: Id, parts: &[Id], relevance: Relevance) -> Option<Id> {
        let is_irrelevant = relevance == Irrelevant;
        self.define(|fresh_id| TransformationAddConstantComposite {
            fresh_id,
            type_id: ty.0,
            constituent_id: numbers(parts.iter().copied()),
            is_irrelevant,
        })
    }

    /// The type of each part of a plain composite.
    pub fn part_types(&self, ty: Id) -> Option<Vec<Id>> {
        (0..self.module().part_count(ty)?)
            .map(|index| self.module().part_type(ty, index))
            .collect()
    }

    /// A new variable that starts as zero, and whose value never matters.
    pub fn irrelevant_global(&mut self, pointee: Id) -> Option<Id> {
        let (initializer, pointer) = (
            self.zero(pointee)?,
            self.pointer_type(StorageClass::Private, pointee)?,
        );
        self.define(|fresh_id| TransformationAddGlobalVariable {
            fresh_id,
            type_id: pointer.0,
            storage_class: StorageClass::Private as u32,
            initializer_id: initializer.0,
            value_is_irrelevant: true,
        })
    }

    /// As [`Recorder::irrelevant_global`], in a function. It moves each site of the entry block.
    pub fn irrelevant_local(&mut self, function: Id, pointee: Id) -> Option<Id> {
        let (initializer, pointer) = (
            self.zero(pointee)?,
            self.pointer_type(StorageClass::Function, pointee)?,
        );
        self.define(|fresh_id| TransformationAddLocalVariable {
            fresh_id,
            type_id: pointer.0,
            function_id: function.0,
            initializer_id: initializer.0,
            value_is_irrelevant: true,
        })
    }
}
