//! Reading and finding types.

use rustc_hash::FxHashSet;

use super::{Id, Instruction, Module, Op, StorageClass};

/// A type declaration, decoded. For the members of a struct or function, see [`Module::members`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Bool,
    Int { width: u32, signed: bool },
    Float { width: u32 },
    Vector { component: Id, count: u32 },
    Matrix { column: Id, count: u32 },
    Array { element: Id, length: Id },
    RuntimeArray { element: Id },
    Struct,
    Pointer { class: StorageClass, pointee: Id },
    Function,
    Other(Op),
}

impl Type {
    fn decode(inst: &Instruction) -> Option<Type> {
        let (first, count) = (inst.id_at(0), inst.word(1));
        Some(match inst.op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt => Type::Int {
                width: inst.word(0),
                signed: inst.word(1) != 0,
            },
            // A second operand names an encoding other than IEEE 754.
            Op::TypeFloat if inst.operands.len() == 1 => Type::Float {
                width: inst.word(0),
            },
            Op::TypeVector => Type::Vector {
                component: first,
                count,
            },
            Op::TypeMatrix => Type::Matrix {
                column: first,
                count,
            },
            Op::TypeArray => Type::Array {
                element: first,
                length: inst.id_at(1),
            },
            Op::TypeRuntimeArray => Type::RuntimeArray { element: first },
            Op::TypeStruct => Type::Struct,
            Op::TypePointer => match StorageClass::from_u32(inst.word(0)) {
                Some(class) => Type::Pointer {
                    class,
                    pointee: inst.id_at(1),
                },
                None => Type::Other(inst.op),
            },
            Op::TypeFunction => Type::Function,
            op if op.is_type() => Type::Other(op),
            _ => return None,
        })
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::Int { .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float { .. })
    }

    pub fn is_scalar(self) -> bool {
        self == Type::Bool || self.width().is_some()
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector { .. })
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Pointer { .. })
    }

    /// A vector, matrix, struct or sized array.
    pub fn is_composite(self) -> bool {
        matches!(
            self,
            Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } | Type::Struct
        )
    }

    /// The bits in an integer or a float.
    pub fn width(self) -> Option<u32> {
        match self {
            Type::Int { width, .. } | Type::Float { width } => Some(width),
            _ => None,
        }
    }

    /// The type of every part, for a vector, a matrix or an array of either sort.
    pub fn element(self) -> Option<Id> {
        match self {
            Type::Vector {
                component: element, ..
            }
            | Type::Matrix {
                column: element, ..
            }
            | Type::Array { element, .. }
            | Type::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }
}

impl Module {
    /// The type that `ty` declares.
    pub fn ty(&self, ty: Id) -> Option<Type> {
        Type::decode(self.def(ty)?)
    }

    /// The id of a value's type.
    pub fn type_id_of(&self, value: Id) -> Option<Id> {
        Some(self.def(value)?.ty).filter(|ty| ty.is_some())
    }

    /// A value's type.
    pub fn type_of(&self, value: Id) -> Option<Type> {
        self.ty(self.def(value)?.ty)
    }

    /// The members of a struct type, or the result and then the parameters of a function type.
    pub fn members(&self, ty: Id) -> impl Iterator<Item = Id> + Clone {
        self.def(ty).into_iter().flat_map(Instruction::ids)
    }

    /// What a pointer type points to.
    pub fn pointee(&self, ty: Id) -> Option<Id> {
        match self.ty(ty)? {
            Type::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    /// The component type and count of a vector type; for any other type, itself and 1.
    pub fn lanes(&self, ty: Id) -> Option<(Type, u32)> {
        match self.ty(ty)? {
            Type::Vector { component, count } => Some((self.ty(component)?, count)),
            other => Some((other, 1)),
        }
    }

    /// How many parts a composite type has. An array has a known count only if its length is a
    /// one-word `OpConstant`.
    pub fn part_count(&self, ty: Id) -> Option<u32> {
        match self.ty(ty)? {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Array { length, .. } => {
                let length = self.def(length)?;
                (length.op == Op::Constant && length.operands.len() == 1).then(|| length.word(0))
            }
            Type::Struct => Some(self.def(ty)?.operands.len() as u32),
            _ => None,
        }
    }

    /// The type of part `index` of a composite type, if that is known to be in bounds.
    pub fn part_type(&self, ty: Id, index: u32) -> Option<Id> {
        if index >= self.part_count(ty)? {
            return None;
        }
        self.ty(ty)?
            .element()
            .or_else(|| Some(self.def(ty)?.id_at(index as usize)))
    }

    /// The type that `path` leads to from `ty`.
    pub fn type_at(&self, ty: Id, path: &[u32]) -> Option<Id> {
        path.iter()
            .try_fold(ty, |ty, &index| self.part_type(ty, index))
    }

    /// `ty` and the types of its parts at any depth, each once and after its own parts.
    pub fn nested_types(&self, ty: Id) -> Vec<Id> {
        let (mut order, mut seen) = (vec![], FxHashSet::default());
        let mut pending = vec![(ty, false)];
        while let Some((ty, parts_done)) = pending.pop() {
            if parts_done {
                order.push(ty);
            } else if seen.insert(ty) {
                pending.push((ty, true));
                match self.ty(ty) {
                    Some(Type::Struct) => pending.extend(self.members(ty).map(|it| (it, false))),
                    other => pending.extend(other.and_then(Type::element).map(|it| (it, false))),
                }
            }
        }
        order
    }

    /// Whether the types are the same, or integers or integer vectors that differ only in sign.
    pub fn equal_up_to_sign(&self, first: Id, second: Id) -> bool {
        let shape = |ty| {
            self.lanes(ty)
                .filter(|(lane, _)| lane.is_int())
                .map(|(lane, n)| (lane.width(), n))
        };
        first == second || shape(first).is_some_and(|it| Some(it) == shape(second))
    }

    /// The first declaration of a type. Not for structs and functions, which `Type` does not spell out.
    pub fn find_type(&self, wanted: Type) -> Option<Id> {
        let mut declarations = self.globals().iter().filter(|inst| !inst.ty.is_some());
        declarations
            .find(|inst| Type::decode(inst) == Some(wanted))
            .map(|inst| inst.id)
    }

    /// The first pointer type of this class to exactly `pointee`.
    pub fn find_pointer(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Type::Pointer { class, pointee })
    }

    /// The first struct type with exactly these members.
    pub fn find_struct(&self, members: &[Id]) -> Option<Id> {
        self.find_listing(Op::TypeStruct, members)
    }

    /// The first function type with this result, followed by these parameters.
    pub fn find_signature(&self, result_and_parameters: &[Id]) -> Option<Id> {
        self.find_listing(Op::TypeFunction, result_and_parameters)
    }

    fn find_listing(&self, op: Op, ids: &[Id]) -> Option<Id> {
        let matches = |inst: &&Instruction| inst.op == op && inst.ids().eq(ids.iter().copied());
        self.globals().iter().find(matches).map(|inst| inst.id)
    }
}
