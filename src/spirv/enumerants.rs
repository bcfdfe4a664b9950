//! The names and parameters of enumerated operands.

use rspirv::dr;
use rspirv::grammar::{LogicalOperand, OperandKind};

macro_rules! enumerants {
    (values: $($value:ident)*; masks: $($mask:ident)*;) => {
        pub fn is_mask(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$mask)|*)
        }

        /// The name of a value, or of one bit of a mask, as assembly writes it.
        pub fn name(kind: OperandKind, word: u32) -> Option<String> {
            match kind {
                OperandKind::Dim => Some(format!("{:?}", spirv::Dim::from_u32(word)?).split_off("Dim".len())),
                $(OperandKind::$value => Some(format!("{:?}", spirv::$value::from_u32(word)?)),)*
                $(OperandKind::$mask if word == 0 => Some("None".into()),
                OperandKind::$mask => Some(camel_case(spirv::$mask::from_bits(word)?.iter_names().next()?.0)),)*
                _ => None,
            }
        }
    };
}

enumerants! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass
        SamplerAddressingMode SamplerFilterMode ImageFormat FPRoundingMode LinkageType
        AccessQualifier FunctionParameterAttribute Decoration BuiltIn GroupOperation Capability
        PackedVectorFormat;
    masks: ImageOperands SelectionControl LoopControl FunctionControl MemoryAccess;
}

fn camel_case(constant: &str) -> String {
    let word = |word: &str| match word {
        "ALTERA" | "INTEL" | "EXT" | "KHR" | "NV" | "ARM" | "QCOM" => word.to_owned(),
        _ => word
            .chars()
            .take(1)
            .chain(word.to_lowercase().chars().skip(1))
            .collect(),
    };
    constant.split('_').map(word).collect()
}

/// The set bits of a mask, lowest first.
pub fn bits(mask: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..u32::BITS - mask.leading_zeros())
        .map(|bit| 1 << bit)
        .filter(move |bit| mask & bit != 0)
}

/// The operands that follow an enumerant.
pub fn parameters(kind: OperandKind, word: u32) -> Vec<LogicalOperand> {
    let of = |word| match kind {
        OperandKind::ImageOperands => spirv::ImageOperands::from_bits(word).map(dr::Operand::from),
        OperandKind::LoopControl => spirv::LoopControl::from_bits(word).map(dr::Operand::from),
        OperandKind::MemoryAccess => spirv::MemoryAccess::from_bits(word).map(dr::Operand::from),
        OperandKind::ExecutionMode => spirv::ExecutionMode::from_u32(word).map(dr::Operand::from),
        OperandKind::Decoration => spirv::Decoration::from_u32(word).map(dr::Operand::from),
        _ => None,
    };
    let following = |word| {
        of(word)
            .map(|it| it.additional_operands())
            .unwrap_or_default()
    };
    // One bit at a time, because rspirv does not list a whole mask's parameters in bit order.
    if is_mask(kind) {
        bits(word).flat_map(following).collect()
    } else {
        following(word)
    }
}
