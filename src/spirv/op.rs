//! Opcodes and their classes.

#![allow(
    non_upper_case_globals,
    reason = "opcodes keep the specification's spelling"
)]

use std::fmt;

/// An opcode, which may be newer than our grammar. Known ones have constants: `Op::Load`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub u32);

#[allow(dead_code, reason = "generated for every opcode")]
mod constants {
    use super::Op;
    include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
}

impl Op {
    pub fn known(self) -> Option<spirv::Op> {
        spirv::Op::from_u32(self.0)
    }

    pub fn is_type(self) -> bool {
        self != Op::TypeForwardPointer && self.known().is_some_and(spirv::Op::is_type)
    }

    /// Specialisation constants count too.
    pub fn is_constant(self) -> bool {
        self.known().is_some_and(spirv::Op::is_constant)
    }

    pub fn is_terminator(self) -> bool {
        self.known()
            .is_some_and(rspirv::grammar::reflect::is_block_terminator)
    }

    pub fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    pub fn is_access_chain(self) -> bool {
        matches!(
            self,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::RawAccessChainNV
        )
    }

    /// Whether the result depends on the operands alone and nothing else happens, so that the
    /// instruction can be moved or run needlessly. This is spirv-fuzz's list, not the longest one.
    pub fn is_pure(self) -> bool {
        const RANGES: [(Op, Op); 12] = [
            (Op::Undef, Op::Undef),
            (Op::AccessChain, Op::InBoundsAccessChain),
            (Op::ArrayLength, Op::ArrayLength),
            (Op::VectorExtractDynamic, Op::Transpose),
            (Op::ConvertFToU, Op::QuantizeToF16),
            (Op::SatConvertSToU, Op::SatConvertUToS),
            (Op::Bitcast, Op::Bitcast),
            (Op::SNegate, Op::SMulExtended),
            (Op::Any, Op::FUnordGreaterThanEqual),
            (Op::ShiftRightLogical, Op::BitCount),
            (Op::Phi, Op::Phi),
            (Op::CopyLogical, Op::PtrNotEqual),
        ];
        RANGES
            .iter()
            .any(|&(first, last)| (first..=last).contains(&self))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.known() {
            Some(op) => write!(f, "Op{op:?}"),
            None => write!(f, "Op#{}", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
