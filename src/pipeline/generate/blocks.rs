//! Where the scalars of a uniform, storage or push-constant block lie, and what they hold.

use super::missing;
use super::values::Seed;
use crate::pipeline::reflect::{evaluate, literal, member_literal};
use crate::pipeline::{Encoding, Number, PipelineError};
use crate::spirv::{Decoration, Id, Module, Op, Type};

const LARGEST_BLOCK: usize = 64 << 20;
/// Most composites and scalars in a block.
const MOST_PARTS: usize = 16 << 20;

/// How many parts a composite of a fixed size has.
pub fn part_count(module: &Module, ty: Id) -> Result<u32, PipelineError> {
    match (module.part_count(ty), module.ty(ty)) {
        (Some(count), _) => Ok(count),
        (_, Some(Type::Array { length, .. })) => evaluate(module, length, &Default::default()),
        _ => Err(PipelineError::Unsupported(format!(
            "a value of the type {ty} ({})",
            module.op(ty).unwrap_or(Op::Nop)
        ))),
    }
}

/// A part of a block.
#[derive(Clone, Copy, Default)]
struct Place {
    ty: Id,
    offset: usize,
    /// Within a member that holds matrices: the steps between columns and between rows, where those
    /// are not the size of a scalar.
    column_stride: Option<u32>,
    row_stride: Option<u32>,
    /// Within a matrix: the column, and then the row.
    column: Option<u32>,
    row: Option<u32>,
}

impl Place {
    fn part(self, module: &Module, index: u32) -> Result<Place, PipelineError> {
        let step = |ty, stride: u32| Place {
            ty,
            offset: self.offset.saturating_add(index as usize * stride as usize),
            ..self
        };
        let scalar_size = |ty| {
            module
                .lanes(ty)
                .and_then(|(lane, _)| lane.width())
                .unwrap_or(0)
                / 8
        };
        match module.ty(self.ty) {
            Some(Type::Vector { component, .. }) => Ok(Place {
                row: Some(index),
                ..step(component, self.row_stride.unwrap_or(scalar_size(component)))
            }),
            Some(Type::Matrix { .. }) if self.column_stride.or(self.row_stride).is_none() => {
                Err(missing(self.ty, Decoration::MatrixStride))
            }
            Some(Type::Matrix { column, .. }) => Ok(Place {
                column: Some(index),
                ..step(column, self.column_stride.unwrap_or(scalar_size(column)))
            }),
            Some(Type::Array { element, .. } | Type::RuntimeArray { element }) => {
                let stride = literal(module, self.ty, Decoration::ArrayStride);
                Ok(step(
                    element,
                    stride.ok_or_else(|| missing(self.ty, Decoration::ArrayStride))?,
                ))
            }
            _ => {
                let member = |decoration| member_literal(module, self.ty, index, decoration);
                let offset = member(Decoration::Offset)
                    .ok_or_else(|| missing(self.ty, Decoration::Offset))?;
                let (stride, is_row_major) = (
                    member(Decoration::MatrixStride),
                    member(Decoration::RowMajor).is_some(),
                );
                Ok(Place {
                    ty: module.part_type(self.ty, index).unwrap_or_default(),
                    offset: self.offset.saturating_add(offset as usize),
                    column_stride: stride.filter(|_| !is_row_major),
                    row_stride: stride.filter(|_| is_row_major),
                    ..Place::default()
                })
            }
        }
    }
}

/// The contents of a buffer, which one or more blocks describe.
#[derive(Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub scalars: Vec<(usize, Number)>,
}

/// How to generate a block's contents.
#[derive(Clone, Copy)]
pub struct Filling {
    pub seed: Seed,
    pub largest_integer: u64,
    /// The length of an array that has none of its own.
    pub open_length: u32,
}

impl Contents {
    /// Gives a value to each scalar of the block `ty`.
    pub fn fill(&mut self, module: &Module, ty: Id, filling: Filling) -> Result<(), PipelineError> {
        let too_large =
            || PipelineError::Unsupported(format!("a buffer of over {} MiB", LARGEST_BLOCK >> 20));
        let (mut pending, mut parts) = (
            vec![Place {
                ty,
                ..Place::default()
            }],
            0,
        );
        while let Some(place) = pending.pop() {
            let Some(number) = module.ty(place.ty).and_then(scalar) else {
                let is_open = matches!(module.ty(place.ty), Some(Type::RuntimeArray { .. }));
                let count = if is_open {
                    filling.open_length
                } else {
                    part_count(module, place.ty)?
                };
                parts += count as usize;
                if parts > MOST_PARTS {
                    return Err(too_large());
                }
                for index in (0..count).rev() {
                    pending.push(place.part(module, index)?);
                }
                continue;
            };
            if place.offset > LARGEST_BLOCK {
                return Err(too_large());
            }
            self.bytes
                .resize(self.bytes.len().max(place.offset + number.bytes), 0);
            let seed = filling.seed.at(place.offset as u64);
            let value = match place.column {
                Some(column) => seed.matrix_entry(place.row, column),
                None => seed.value(number, filling.largest_integer),
            };
            number.write(value, &mut self.bytes[place.offset..]);
            self.scalars.push((place.offset, number));
        }
        Ok(())
    }

    /// Stores `words` in the scalar that `path` leads to in a block that was filled. `None` if there is
    /// no such scalar.
    pub fn set(&mut self, module: &Module, ty: Id, path: &[u32], words: &[u32]) -> Option<()> {
        let place = path.iter().try_fold(
            Place {
                ty,
                ..Place::default()
            },
            |place, &index| {
                // An index past the end of an open array leads outside the bytes.
                let is_open = matches!(module.ty(place.ty), Some(Type::RuntimeArray { .. }));
                (is_open || index < part_count(module, place.ty).ok()?)
                    .then(|| place.part(module, index).ok())?
            },
        )?;
        let size = Number::of(module.ty(place.ty)?)
            .filter(|it| it.bytes.div_ceil(4) == words.len())?
            .bytes;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.bytes
            .get_mut(place.offset..)?
            .get_mut(..size)?
            .copy_from_slice(&bytes[..size]);
        Some(())
    }
}

/// A buffer address counts as an integer. It only takes up room, in a shader that is not run.
fn scalar(ty: Type) -> Option<Number> {
    match ty {
        Type::Pointer { .. } => Some(Number::new(Encoding::Unsigned, 8)),
        _ => Number::of(ty),
    }
}
