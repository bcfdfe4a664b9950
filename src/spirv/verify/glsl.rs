//! Types in the instructions of `GLSL.std.450`.

use rspirv::grammar::GLSL_STD_450_INSTRUCTION_TABLE;
use spirv::GlslStd450Op as Glsl;

use super::typing::{Lanes, Typing};
use crate::spirv::{Id, Module, Op};

pub const NAME: &str = "GLSL.std.450";

pub fn is_import(module: &Module, set: Id) -> bool {
    module
        .def(set)
        .is_some_and(|import| import.op == Op::ExtInstImport && import.string(0) == NAME)
}

/// For an `OpExtInst` of any set.
pub fn types_agree(it: &Typing) -> Option<bool> {
    let (set, number, result) = (it.inst.id_at(0), it.inst.word(1), it.inst.ty);
    if !is_import(it.module, set) {
        return Some(it.module.op(set)? == Op::ExtInstImport);
    }
    if GLSL_STD_450_INSTRUCTION_TABLE
        .lookup_opcode(number)?
        .operands
        .len()
        != it.operands.len()
    {
        return None;
    }
    let among = |first: Glsl, last: Glsl| (first as u32..=last as u32).contains(&number);
    let (first, last) = (*it.operands.first()?, *it.operands.last()?);
    let words = |count| Lanes { width: 32, count };
    let double = Lanes {
        width: 64,
        count: 1,
    };
    let component = |ty| it.vector(ty).map_or(ty, |(component, _)| component);
    let is_exponent = |ty| Some(it.int(ty)?.count == it.float(first)?.count);
    Some(match Glsl::from_u32(number)? {
        Glsl::SAbs
        | Glsl::SSign
        | Glsl::UMin
        | Glsl::SMin
        | Glsl::UMax
        | Glsl::SMax
        | Glsl::UClamp
        | Glsl::SClamp
        | Glsl::FindILsb => {
            let lanes = it.int(result)?;
            it.operands.iter().all(|&ty| it.int(ty) == Some(lanes))
        }
        Glsl::FindSMsb | Glsl::FindUMsb => {
            it.int(result)? == it.int(first)? && it.int(first)?.width == 32
        }
        _ if among(Glsl::Radians, Glsl::Log2) => {
            it.float(result)?.width <= 32 && it.operands_are(result)
        }
        Glsl::Determinant => it
            .matrix(first)
            .map(|it| it.rows == it.columns && it.component == result)?,
        Glsl::MatrixInverse => it
            .matrix(first)
            .map(|it| it.rows == it.columns && first == result)?,
        Glsl::Modf => {
            it.float(result).is_some() && first == result && it.module.pointee(last)? == result
        }
        Glsl::ModfStruct => it.float(first).is_some() && it.pair(result)? == (first, first),
        Glsl::Frexp => first == result && is_exponent(it.module.pointee(last)?)?,
        Glsl::FrexpStruct => it.pair(result)?.0 == first && is_exponent(it.pair(result)?.1)?,
        Glsl::Ldexp => first == result && is_exponent(last)?,
        Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 => {
            (it.int(result)?, it.float(first)?) == (words(1), words(4))
        }
        _ if among(Glsl::PackSnorm2x16, Glsl::PackHalf2x16) => {
            (it.int(result)?, it.float(first)?) == (words(1), words(2))
        }
        Glsl::PackDouble2x32 => (it.float(result)?, it.int(first)?) == (double, words(2)),
        _ if among(Glsl::UnpackSnorm2x16, Glsl::UnpackHalf2x16) => {
            (it.float(result)?, it.int(first)?) == (words(2), words(1))
        }
        Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 => {
            (it.float(result)?, it.int(first)?) == (words(4), words(1))
        }
        Glsl::UnpackDouble2x32 => (it.int(result)?, it.float(first)?) == (words(2), double),
        Glsl::Length | Glsl::Distance => {
            it.float(first).is_some() && component(first) == result && it.operands_are(first)
        }
        Glsl::Cross => it.float(result)?.count == 3 && it.operands_are(result),
        Glsl::Refract => {
            it.float(result).is_some()
                && it.operands.starts_with(&[result; 2])
                && it.float(last)?.count == 1
        }
        _ if among(Glsl::InterpolateAtCentroid, Glsl::InterpolateAtOffset) => {
            it.float(result).is_some() && it.module.pointee(first)? == result
        }
        Glsl::IMix => false,
        _ => it.float(result).is_some() && it.operands_are(result),
    })
}
