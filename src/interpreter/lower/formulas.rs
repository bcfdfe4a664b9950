//! Instructions on whole vectors and matrices, as the formulas from which they inherit their
//! precision, and the rest of `GLSL.std.450` that is more than one step for each component.

use spirv::GlslStd450Op as Glsl;

use super::composites::transposed;
use super::types::Shape;
use super::{Lowered, Lowering};
use crate::interpreter::operations::table;
use crate::interpreter::program::{Scalar, Sort};
use crate::interpreter::registers::Register;
use crate::interpreter::value::Width;
use crate::spirv::{Id, Instruction, Op};

type Vector = Vec<Register>;

impl Lowering<'_, '_> {
    /// The products of vectors and matrices.
    pub(super) fn product(&mut self, inst: &Instruction) -> Lowered<Vector> {
        let width = self.component(inst.ty)?.width;
        let (left, right) = (self.columns(inst.id_at(0))?, self.columns(inst.id_at(1))?);
        let (rows, columns) = match inst.op {
            Op::Dot | Op::VectorTimesMatrix => (left, right),
            Op::OuterProduct => (transposed(&left), transposed(&right)),
            _ => (transposed(&left), right),
        };
        let pairs = columns
            .iter()
            .flat_map(|column| rows.iter().map(move |row| (row, column)));
        Ok(pairs
            .map(|(row, column)| self.dot(row, column, width))
            .collect())
    }

    fn zip(&mut self, op: Op, a: &[Register], b: &[Register], width: Width) -> Vector {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| self.core(op, &[a, b], width))
            .collect()
    }

    fn scale(&mut self, vector: &[Register], factor: Register, width: Width) -> Vector {
        self.zip(Op::FMul, vector, &[factor; 4], width)
    }

    fn dot(&mut self, a: &[Register], b: &[Register], width: Width) -> Register {
        let products = self.zip(Op::FMul, a, b, width);
        self.sum(&products, width)
    }

    pub(super) fn glsl_instruction(&mut self, op: Glsl, operands: &[Id]) -> Lowered<Vector> {
        let first = *operands.first().ok_or_else(|| self.mistyped())?;
        let last = operands[operands.len() - 1];
        if matches!(
            op,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset
        ) {
            return self.interpolate(op, first, last);
        }
        let width = self.component_of(first)?.width;
        match op {
            Glsl::Ldexp => {
                let power_width = self.component_of(last)?.width;
                self.componentwise(&[first, last], |it, scalars| {
                    let power = it.core_to(Op::SConvert, &scalars[1..], power_width, Width::LONG);
                    it.glsl(op, &[scalars[0], power], width)
                })
            }
            _ if table::glsl(op).is_some() => {
                self.componentwise(operands, |it, scalars| it.glsl(op, scalars, width))
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                self.split(op, first, last)
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                let columns = self.columns(first)?;
                if columns.len() != columns[0].len() {
                    return Err(self.mistyped());
                }
                Ok(match op {
                    Glsl::Determinant => vec![self.determinant(&columns, width)],
                    _ => self.inverse(&columns, width),
                })
            }
            _ if (Glsl::PackSnorm4x8..=Glsl::UnpackDouble2x32).contains(&op) => {
                let scalars = self.scalars(first)?;
                Ok(self.packing(op, &scalars))
            }
            _ => {
                let vectors = operands
                    .iter()
                    .map(|&id| self.operand(id))
                    .collect::<Lowered<Vec<_>>>()?;
                let is_sound = vectors.iter().all(|it| (1..=4).contains(&it.len()));
                let result = is_sound
                    .then(|| self.geometry(op, &vectors, width))
                    .flatten();
                result.ok_or_else(|| self.unsupported(format!("{op:?}")))
            }
        }
    }

    fn geometry(&mut self, op: Glsl, operands: &[Vector], width: Width) -> Option<Vector> {
        let (zero, one) = (self.bits(0), self.float(1.0, width));
        let float = Scalar::new(Sort::Float, width);
        Some(match (op, operands) {
            (Glsl::Length, [x]) => {
                let square = self.dot(x, x, width);
                vec![self.glsl(Glsl::Sqrt, &[square], width)]
            }
            (Glsl::Distance, [a, b]) => {
                let difference = self.zip(Op::FSub, a, b, width);
                self.geometry(Glsl::Length, &[difference], width)?
            }
            (Glsl::Normalize, [x]) => {
                let square = self.dot(x, x, width);
                let factor = self.glsl(Glsl::InverseSqrt, &[square], width);
                self.scale(x, factor, width)
            }
            (Glsl::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => {
                let component = |[i, j]: [usize; 2]| {
                    self.determinant(&[vec![a[i], a[j]], vec![b[i], b[j]]], width)
                };
                [[1, 2], [2, 0], [0, 1]].map(component).to_vec()
            }
            (Glsl::FaceForward, [normal, incident, reference]) => {
                let facing = self.dot(reference, incident, width);
                let keeps = self.core_to(Op::FOrdLessThan, &[facing, zero], width, Width::BOOL);
                let turn = |&component: &Register| {
                    let turned = self.core(Op::FNegate, &[component], width);
                    self.choose(keeps, component, turned, float)
                };
                normal.iter().map(turn).collect()
            }
            (Glsl::Reflect, [incident, normal]) => {
                let factors = [self.dot(normal, incident, width), self.float(2.0, width)];
                let twice = self.core(Op::FMul, &factors, width);
                let along = self.scale(normal, twice, width);
                self.zip(Op::FSub, incident, &along, width)
            }
            (Glsl::Refract, [incident, normal, eta]) => {
                let eta_width = self.component_of(self.inst.id_at(4)).ok()?.width;
                let eta = self.core_to(Op::FConvert, eta, eta_width, width);
                let cosine = self.dot(normal, incident, width);
                let [cosine_squared, eta_squared] =
                    [cosine, eta].map(|it| self.core(Op::FMul, &[it, it], width));
                let sine_squared = self.core(Op::FSub, &[one, cosine_squared], width);
                let bent = self.core(Op::FMul, &[eta_squared, sine_squared], width);
                let k = self.core(Op::FSub, &[one, bent], width);
                let is_reflected = self.core_to(Op::FOrdLessThan, &[k, zero], width, Width::BOOL);
                let k = self.glsl(Glsl::FMax, &[k, zero], width);
                let root = self.glsl(Glsl::Sqrt, &[k], width);
                let factor = self.glsl(Glsl::Fma, &[eta, cosine, root], width);
                let (straight, along) = (
                    self.scale(incident, eta, width),
                    self.scale(normal, factor, width),
                );
                let refracted = self.zip(Op::FSub, &straight, &along, width).into_iter();
                refracted
                    .map(|it| self.choose(is_reflected, zero, it, float))
                    .collect()
            }
            _ => return None,
        })
    }

    /// By cofactors of the first column.
    fn determinant(&mut self, columns: &[Vector], width: Width) -> Register {
        if let [column] = columns {
            return column[0];
        }
        let cofactors: Vector = (0..columns.len())
            .map(|row| self.cofactor(columns, 0, row, width))
            .collect();
        self.dot(&columns[0], &cofactors, width)
    }

    fn cofactor(
        &mut self,
        columns: &[Vector],
        column: usize,
        row: usize,
        width: Width,
    ) -> Register {
        let mut minor = columns.to_vec();
        minor.remove(column);
        for rest in &mut minor {
            rest.remove(row);
        }
        let determinant = self.determinant(&minor, width);
        match (column + row) % 2 {
            0 => determinant,
            _ => self.core(Op::FNegate, &[determinant], width),
        }
    }

    fn inverse(&mut self, columns: &[Vector], width: Width) -> Vector {
        let (size, determinant) = (columns.len(), self.determinant(columns, width));
        let element = |at: usize| {
            let cofactor = self.cofactor(columns, at % size, at / size, width);
            self.core(Op::FDiv, &[cofactor, determinant], width)
        };
        (0..size * size).map(element).collect()
    }

    /// `Modf` and `Frexp`, which return their second result in a struct or through `pointer`.
    fn split(&mut self, op: Glsl, value: Id, pointer: Id) -> Lowered<Vector> {
        let place = matches!(op, Glsl::Modf | Glsl::Frexp)
            .then(|| self.pointer(pointer))
            .transpose()?;
        let second_type = match (place, self.shape(self.inst.ty)?) {
            (Some(place), _) => place.ty,
            (None, Shape::Struct(members)) if members.len() == 2 => members[1].0,
            _ => return Err(self.mistyped()),
        };
        let (width, second_width) = (
            self.component_of(value)?.width,
            self.component(second_type)?.width,
        );
        let (first, second) = match op {
            Glsl::Modf | Glsl::ModfStruct => (
                table::FRACTION,
                table::glsl(Glsl::Trunc).expect("it is in the table"),
            ),
            _ => (table::SIGNIFICAND, table::EXPONENT),
        };
        let first = self.componentwise(&[value], |it, x| it.apply(first, x, width))?;
        let second =
            self.componentwise(&[value], |it, x| it.convert(second, x, width, second_width))?;
        match place {
            Some(place) => self.store(place, &second).map(|()| first),
            None => Ok([first, second].concat()),
        }
    }

    fn packing(&mut self, op: Glsl, scalars: &[Register]) -> Vector {
        use Glsl::*;
        const WORD: Width = Width::WORD;
        let is_signed = matches!(
            op,
            PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16
        );
        let narrow = match op {
            PackDouble2x32 => return self.regroup(scalars, WORD, Width::LONG),
            UnpackDouble2x32 => return self.regroup(scalars, Width::LONG, WORD),
            PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8 => Width(8),
            _ => Width::HALF,
        };
        let largest = (narrow.ones() >> u8::from(is_signed)) as f64;
        let [least, one, largest] =
            [if is_signed { -1.0 } else { 0.0 }, 1.0, largest].map(|it| self.float(it, WORD));
        if op <= PackHalf2x16 {
            let pack = |&x: &Register| {
                if op == PackHalf2x16 {
                    return self.core_to(Op::FConvert, &[x], WORD, narrow);
                }
                let clamped = self.glsl(FClamp, &[x, least, one], WORD);
                let scaled = self.core(Op::FMul, &[clamped, largest], WORD);
                let rounded = self.glsl(Round, &[scaled], WORD);
                self.core_to(
                    if is_signed {
                        Op::ConvertFToS
                    } else {
                        Op::ConvertFToU
                    },
                    &[rounded],
                    WORD,
                    narrow,
                )
            };
            let parts: Vector = scalars.iter().map(pack).collect();
            return self.regroup(&parts, narrow, WORD);
        }
        let parts = self.regroup(scalars, WORD, narrow).into_iter();
        let unpack = |part| {
            if op == UnpackHalf2x16 {
                return self.core_to(Op::FConvert, &[part], narrow, WORD);
            }
            let whole = self.core_to(
                if is_signed {
                    Op::ConvertSToF
                } else {
                    Op::ConvertUToF
                },
                &[part],
                narrow,
                WORD,
            );
            let share = self.core(Op::FDiv, &[whole, largest], WORD);
            self.glsl(FMax, &[share, least], WORD)
        };
        parts.map(unpack).collect()
    }

    /// With one sample for each pixel, both that sample and the centroid are the pixel's centre.
    fn interpolate(&mut self, op: Glsl, input: Id, argument: Id) -> Lowered<Vector> {
        self.require_fragment()?;
        let place = self.pointer(input)?;
        let mut result = self.load(place)?;
        if op == Glsl::InterpolateAtSample {
            let sample = self.index(argument)?;
            result = result
                .into_iter()
                .map(|it| self.apply(table::AT_SAMPLE, &[it, sample], Width::WORD))
                .collect();
        } else if op == Glsl::InterpolateAtOffset {
            if place.slopes == 0 || self.component(place.ty)? != Scalar::FLOAT {
                return Err(self.mistyped());
            }
            for (axis, &offset) in (1..=2).zip(self.scalars(argument)?.iter()) {
                let slopes = self.load(place.moved(axis * u64::from(place.slopes)))?;
                let offset = self.apply(table::SUBPIXEL, &[offset], Width::WORD);
                let change = self.scale(&slopes, offset, Width::WORD);
                result = self.zip(Op::FAdd, &result, &change, Width::WORD);
            }
        }
        Ok(result)
    }
}
