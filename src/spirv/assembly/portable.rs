//! Which of our grammar's names every assembler knows.
//!
//! The grammar is newer than the spirv-as that most users have, and has renamed some things. These
//! are the values that SPIRV-Tools 2023.1 knows by the same name. Later releases keep old names.

use rspirv::grammar::OperandKind;

use crate::spirv::Op;
use crate::spirv::extended::GLSL;

pub fn is_opcode(op: Op) -> bool {
    op.known().is_some()
        && matches!(op.0, 0..=403 | 4416 | 4421..=4422 | 4428..=4432 | 4445..=4455 | 4472..=4479 | 5000..=5056
            | 5249..=5283 | 5294..=5295 | 5299 | 5334..=5339 | 5341..=5344 | 5358..=5365 | 5380..=5381
            | 5391..=5397 | 6401..=6408)
}

/// Those that a shader may have in an `OpSpecConstantOp`.
pub fn is_constant_opcode(op: Op) -> bool {
    const RANGES: [(Op, Op); 13] = [
        (Op::VectorShuffle, Op::VectorShuffle),
        (Op::CompositeExtract, Op::CompositeInsert),
        (Op::UConvert, Op::QuantizeToF16),
        (Op::SNegate, Op::SNegate),
        (Op::IAdd, Op::IAdd),
        (Op::ISub, Op::ISub),
        (Op::IMul, Op::IMul),
        (Op::UDiv, Op::SDiv),
        (Op::UMod, Op::SMod),
        (Op::LogicalEqual, Op::SLessThanEqual),
        (Op::ShiftRightLogical, Op::ShiftLeftLogical),
        (Op::BitwiseOr, Op::BitwiseAnd),
        (Op::Not, Op::Not),
    ];
    RANGES
        .iter()
        .any(|&(first, last)| (first..=last).contains(&op))
}

/// For a value or a mask that has a name.
pub fn is_enumerant(kind: OperandKind, word: u32) -> bool {
    match kind {
        OperandKind::LoopControl | OperandKind::FunctionControl | OperandKind::MemoryAccess => {
            word < 1 << 16
        }
        OperandKind::SourceLanguage | OperandKind::FunctionParameterAttribute => word <= 7,
        OperandKind::Dim => word <= 6,
        OperandKind::GroupOperation => word <= 3,
        OperandKind::StorageClass => matches!(word, 0..=12 | 5328..=5402),
        OperandKind::ExecutionMode => {
            matches!(word, 0..=39 | 4421..=4463 | 5017..=5027 | 5079..=5084 | 5269..=5270 | 5298..=5371)
        }
        OperandKind::Decoration => {
            matches!(word, 0..=47 | 4469..=4470 | 4999 | 5248..=5356 | 5386 | 5634..=5636)
        }
        OperandKind::BuiltIn => {
            matches!(word, 0..=4444 | 4992..=5014 | 5253..=5334 | 5351..=5352 | 5374..=5377 | 6021)
        }
        OperandKind::Capability => {
            matches!(word, 0..=4165 | 4422..=4472 | 4478..=4479 | 5008..=5055
            | 5249..=5284 | 5291 | 5301..=5312 | 5340..=5347 | 5353..=5379 | 5381..=5383 | 5390 | 5612..=5616
            | 6016..=6020 | 6025..=6026 | 6033..=6034 | 6095 | 6400)
        }
        _ => true,
    }
}

/// An assembler refuses to import a set of instructions that it does not know.
pub fn is_import(name: &str) -> bool {
    [GLSL, "OpenCL.std", "OpenCL.DebugInfo.100"].contains(&name) || name.starts_with("NonSemantic.")
}

/// For an instruction that has a name in GLSL.std.450 or OpenCL.std.
pub fn is_extended(set: &str, number: u32) -> bool {
    set == GLSL || number <= 204
}
