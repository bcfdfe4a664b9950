//! Access chains, loads, stores and atomics.

use super::decorations::Target;
use super::types::Shape;
use super::{Binding, Lowered, Lowering};
use crate::interpreter::operations::table;
use crate::interpreter::program::{Address, Atomic, AtomicAction, Pointer, Scalar, Step, Update};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::spirv::{Capability, Decoration, Id, Instruction, Op, StorageClass};

/// What a pointer counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Registers,
    /// Registers that hold this many images or samplers.
    Handles(u32),
    /// Bytes, laid out by decorations.
    Buffer,
    /// An array of this many buffers.
    Buffers(u32),
    /// Bytes, with the same room for every scalar.
    Workgroup,
}

impl Space {
    pub const WORKGROUP_SCALAR_BYTES: u64 = 8;

    fn is_registers(self) -> bool {
        matches!(self, Space::Registers | Space::Handles(_))
    }
}

/// A pointer, with what its type does not say about the way to its parts.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Pointer,
    /// What it points to.
    pub ty: Id,
    pub space: Space,
    /// In a buffer, the distances between a matrix's columns and between a vector's components,
    /// where they are not the size of a component.
    pub column_stride: Option<u64>,
    pub component_stride: Option<u64>,
    pub is_relaxed: bool,
    /// For an input, the distance to the registers with its slopes.
    pub slopes: u32,
}

impl Place {
    pub fn new(pointer: Pointer, ty: Id, space: Space) -> Place {
        Place {
            pointer,
            ty,
            space,
            column_stride: None,
            component_stride: None,
            is_relaxed: false,
            slopes: 0,
        }
    }

    pub fn moved(mut self, distance: u64) -> Place {
        self.pointer.offset = self.pointer.offset.wrapping_add(distance);
        self
    }
}

impl Lowering<'_, '_> {
    pub(super) fn space(&self, class: StorageClass) -> Lowered<Space> {
        use StorageClass::*;
        match class {
            Function | Private | Input | Output | UniformConstant => Ok(Space::Registers),
            Uniform | StorageBuffer | PushConstant | Image => Ok(Space::Buffer),
            Workgroup => Ok(Space::Workgroup),
            _ => Err(self.unsupported(format!("the storage class {class:?}"))),
        }
    }

    pub(super) fn pointer(&mut self, id: Id) -> Lowered<Place> {
        if let Binding::Pointer(place) = self.binding(id)? {
            return Ok(place);
        }
        let Shape::Pointer(class, ty) = self.shape(self.type_of(id)?)? else {
            return Err(self.mistyped());
        };
        let pointer = Pointer {
            base: self.scalar(id)?,
            offset: 0,
        };
        Ok(Place::new(pointer, ty, self.space(class)?))
    }

    /// A pointer as a value, from which [`Lowering::pointer`] can make it again.
    pub(super) fn address(&mut self, place: Place) -> Lowered<Register> {
        let is_whole = matches!(self.shape(place.ty)?, Shape::Scalar(_) | Shape::Struct(_));
        let has_strides = place.column_stride.or(place.component_stride).is_some();
        if matches!(place.space, Space::Buffers(_)) || has_strides && !is_whole {
            return Err(
                self.unsupported("a variable pointer to a matrix or to an array of buffers")
            );
        }
        Ok(self.sum_of(place.pointer))
    }

    fn sum_of(&mut self, Pointer { base, offset }: Pointer) -> Register {
        if offset == 0 {
            return base;
        }
        let offset = self.bits(offset);
        self.apply(table::ADD, &[base, offset], Width::LONG)
    }

    /// What one scalar takes, outside buffers.
    fn scalar_size(space: Space) -> u64 {
        if space.is_registers() {
            1
        } else {
            Space::WORKGROUP_SCALAR_BYTES
        }
    }

    fn member(&self, place: Place, index: u32) -> Lowered<Place> {
        let (ty, before) = self.part(place.ty, index)?;
        let get = |it| {
            self.decorations
                .get(Target(place.ty, Some(index)), it)
                .map(u64::from)
        };
        let is_relaxed = place.is_relaxed || get(Decoration::RelaxedPrecision).is_some();
        let mut member = Place {
            ty,
            is_relaxed,
            ..place
        };
        if place.space != Space::Buffer {
            return Ok(member.moved(u64::from(before) * Self::scalar_size(place.space)));
        }
        (member.column_stride, member.component_stride) = match get(Decoration::RowMajor) {
            Some(_) => (None, get(Decoration::MatrixStride)),
            None => (get(Decoration::MatrixStride), None),
        };
        let offset = get(Decoration::Offset)
            .ok_or_else(|| self.invalid("reaches a member with no Offset"))?;
        Ok(member.moved(offset))
    }

    /// The first element of a vector, matrix or array, the distance to the next, and their number.
    fn elements(&self, place: Place) -> Lowered<(Place, u64, Option<u32>)> {
        let shape = self.shape(place.ty)?;
        let (ty, count) = shape.elements().ok_or_else(|| self.mistyped())?;
        let first = Place { ty, ..place };
        let component_bytes = || Ok(self.component(ty)?.width.bytes() as u64);
        let stride = match (place.space, shape) {
            (Space::Buffers(bound), _) => {
                let first = Place {
                    space: Space::Buffer,
                    ..first
                };
                return Ok((first, Address::DESCRIPTOR_STRIDE, count.or(Some(bound))));
            }
            (Space::Handles(bound), _) => {
                return Ok((first, self.ty(ty)?.scalars.into(), count.or(Some(bound))));
            }
            (Space::Buffer, Shape::Vector(..)) => {
                place.component_stride.map_or_else(component_bytes, Ok)?
            }
            (Space::Buffer, Shape::Matrix(..)) => {
                place.column_stride.map_or_else(component_bytes, Ok)?
            }
            (Space::Buffer, _) => {
                let stride = self
                    .decorations
                    .get(place.ty, Decoration::ArrayStride)
                    .filter(|&it| it > 0);
                stride
                    .ok_or_else(|| self.invalid("reaches an array with no ArrayStride"))?
                    .into()
            }
            (space, _) => u64::from(self.ty(ty)?.scalars) * Self::scalar_size(space),
        };
        Ok((first, stride, count))
    }

    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Lowered {
        let mut place = self.pointer(inst.id_at(0))?;
        for index in inst.ids().skip(1) {
            place = match self.shape(place.ty)? {
                Shape::Struct(_) => {
                    let index = self.literal(index)?;
                    self.member(place, index as u32)?
                }
                _ => self.element(place, index)?,
            };
        }
        self.bindings.insert(inst.id, Binding::Pointer(place));
        Ok(())
    }

    fn element(&mut self, array: Place, index: Id) -> Lowered<Place> {
        let (first, stride, count) = self.elements(array)?;
        let index = self.index(index)?;
        if let Some(known) = self
            .bits_of(index)
            .filter(|&it| count.is_some_and(|count| it < count.into()))
        {
            return Ok(first.moved(known.wrapping_mul(stride)));
        }
        let must_agree = match array.space {
            Space::Buffers(_) => !self.decorations.has(self.inst.id, Decoration::NonUniform),
            // With the capability, the decoration belongs on the operand of the image instruction.
            Space::Handles(_) => !self.module.has_capability(Capability::ShaderNonUniform),
            _ => false,
        };
        if must_agree {
            self.emit(Step::RequireUniform(index));
        }
        let length = match count {
            Some(count) => self.bits(count.into()),
            None => self.length(array, stride)?,
        };
        let operands = [array.pointer.base, index, length, self.bits(stride)];
        let base = self.apply(table::ELEMENT, &operands, Width::LONG);
        Ok(Place {
            pointer: Pointer {
                base,
                ..array.pointer
            },
            ..first
        })
    }

    /// Indices are signed. A negative one of 32 bits is beyond every length as it is.
    pub(super) fn index(&mut self, id: Id) -> Lowered<Register> {
        let (index, width) = (self.scalar(id)?, self.component_of(id)?.width);
        Ok(if width.0 < 32 {
            self.core_to(Op::SConvert, &[index], width, Width::LONG)
        } else {
            index
        })
    }

    fn length(&mut self, array: Place, stride: u64) -> Lowered<Register> {
        if array.space != Space::Buffer {
            return Err(self.invalid("reaches a runtime array outside a buffer"));
        }
        let to = self.register();
        self.emit(Step::Length {
            to,
            array: array.pointer,
            stride,
        });
        Ok(to)
    }

    pub(super) fn array_length(&mut self, inst: &Instruction) -> Lowered {
        let block = self.pointer(inst.id_at(0))?;
        let array = self.member(block, inst.word(1))?;
        let length = self.length(array, self.elements(array)?.1)?;
        self.define(vec![length])
    }

    /// A pointer to each scalar, and whether the scalar has `RelaxedPrecision`.
    fn leaves(&mut self, place: Place) -> Lowered<Vec<(Pointer, Scalar, bool)>> {
        let mut leaves = Vec::with_capacity(self.scalar_count(place.ty)?);
        self.push_leaves(place, &mut leaves)?;
        Ok(leaves)
    }

    fn push_leaves(&self, place: Place, leaves: &mut Vec<(Pointer, Scalar, bool)>) -> Lowered {
        let ty = self.ty(place.ty)?;
        match &ty.shape {
            Shape::Scalar(scalar) => leaves.push((place.pointer, *scalar, place.is_relaxed)),
            Shape::Struct(members) => {
                for index in 0..members.len() as u32 {
                    self.push_leaves(self.member(place, index)?, leaves)?;
                }
            }
            Shape::Vector(..) | Shape::Matrix(..) | Shape::Array(_, Some(_)) => {
                let (first, stride, count) = self.elements(place)?;
                for index in 0..count.unwrap_or(0) {
                    self.push_leaves(first.moved(stride.wrapping_mul(index.into())), leaves)?;
                }
            }
            _ => leaves.extend(
                (0..ty.scalars).map(|at| (place.moved(at.into()).pointer, Scalar::HANDLE, false)),
            ),
        }
        Ok(())
    }

    /// The register that a pointer names, if that is always the same.
    fn fixed_register(&self, pointer: Pointer) -> Option<Register> {
        let at = self.bits_of(pointer.base)?.wrapping_add(pointer.offset);
        let is_variable = self.is_constant.get(at as usize) == Some(&false);
        is_variable.then_some(Register(at as u32))
    }

    pub(super) fn load(&mut self, place: Place) -> Lowered<Vec<Register>> {
        let leaves = self.leaves(place)?.into_iter();
        let load = |(from, scalar, is_relaxed)| {
            let value = self.load_scalar(place.space, from, scalar);
            if is_relaxed {
                self.relax(value, scalar)
            } else {
                value
            }
        };
        Ok(leaves.map(load).collect())
    }

    fn load_scalar(&mut self, space: Space, from: Pointer, scalar: Scalar) -> Register {
        let fixed = self.fixed_register(from).filter(|_| space.is_registers());
        if let Some(&known) = fixed.and_then(|it| self.forwarded.get(&it)) {
            return known;
        }
        let to = self.register();
        match fixed {
            Some(from) => {
                self.forwarded.insert(from, to);
                self.emit(Step::Copy { to, from });
            }
            None if space.is_registers() => self.emit(Step::Load { to, from }),
            None => {
                self.note_access(space, scalar);
                self.emit(Step::Read { to, from, scalar });
            }
        }
        to
    }

    fn note_access(&mut self, space: Space, scalar: Scalar) {
        self.program.has_narrow_accesses |= space == Space::Buffer && scalar.width.0 < 32;
    }

    pub(super) fn store(&mut self, place: Place, values: &[Register]) -> Lowered {
        for ((to, scalar, is_relaxed), &from) in self.leaves(place)?.into_iter().zip(values) {
            let from = if is_relaxed {
                self.relax(from, scalar)
            } else {
                from
            };
            if !place.space.is_registers() {
                self.note_access(place.space, scalar);
                self.program.writes_resources |= place.space != Space::Workgroup;
                self.emit(Step::Write { to, from, scalar });
            } else if let Some(to) = self.fixed_register(to) {
                self.forwarded.insert(to, from);
                self.emit(Step::Copy { to, from });
            } else {
                self.forget_forwarded();
                self.emit(Step::Store { to, from });
            }
        }
        Ok(())
    }

    pub(super) fn forget_forwarded(&mut self) {
        // Clearing would take as long as the table has ever been large.
        self.forwarded = Default::default();
    }

    pub(super) fn atomic(&mut self, inst: &Instruction) -> Lowered {
        let place = self.pointer(inst.id_at(0))?;
        let scalar = self.component(place.ty)?;
        if place.space.is_registers() {
            return Err(self.invalid("is an atomic on the memory of one invocation"));
        }
        let update = AtomicAction::Update;
        let action = match inst.op {
            Op::AtomicLoad => AtomicAction::Load,
            Op::AtomicStore | Op::AtomicExchange => AtomicAction::Exchange,
            Op::AtomicCompareExchange => AtomicAction::CompareExchange(self.scalar(inst.id_at(5))?),
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicIAdd | Op::AtomicISub => {
                update(Update::Add)
            }
            Op::AtomicSMin => update(Update::SignedMin),
            Op::AtomicSMax => update(Update::SignedMax),
            Op::AtomicUMin => update(Update::UnsignedMin),
            Op::AtomicUMax => update(Update::UnsignedMax),
            Op::AtomicAnd => update(Update::And),
            Op::AtomicOr => update(Update::Or),
            Op::AtomicXor => update(Update::Xor),
            _ => return Err(self.unsupported(inst.op)),
        };
        let value = match inst.op {
            Op::AtomicLoad | Op::AtomicIIncrement => self.bits(1),
            Op::AtomicIDecrement => self.bits(scalar.width.ones()),
            Op::AtomicCompareExchange => self.scalar(inst.id_at(4))?,
            Op::AtomicISub => {
                let value = self.scalar(inst.id_at(3))?;
                self.core(Op::SNegate, &[value], scalar.width)
            }
            _ => self.scalar(inst.id_at(3))?,
        };
        let result = self.is_used(inst.id).then(|| self.register());
        self.note_access(place.space, scalar);
        self.program.has_atomics = true;
        self.program.uses_atomic_results |= result.is_some();
        self.program.writes_resources |=
            place.space != Space::Workgroup && action != AtomicAction::Load;
        self.emit(Step::Atomic(Box::new(Atomic {
            action,
            pointer: place.pointer,
            value,
            result,
            scalar,
        })));
        result.map_or(Ok(()), |result| self.define(vec![result]))
    }

    fn is_used(&mut self, id: Id) -> bool {
        let code = self.module.functions().flat_map(|it| it.instructions());
        self.used
            .get_or_insert_with(|| code.flat_map(Instruction::ids).collect())
            .contains(&id)
    }
}
