//! From bytes to a module.
//!
//! The reader sorts instructions into sections, functions and blocks. One that has no place in that
//! outline is *attached* to the next that has, and is written before it. Line instructions always are,
//! and so is debug information between blocks. A lenient reading attaches whatever would otherwise be
//! an error, so that a module can hold any stream of instructions and still show what structure it has.

mod outline;

use super::grammar::Signature;
use super::{Function, Id, IdTable, Module, Op};
use outline::Reader;

const HEADER_WORDS: usize = 5;
/// How deep types, and selections and loops, may nest. SPIR-V asks tools for 255 and for 1,023.
const DEEPEST_NESTING: u16 = 4096;

/// The most words in a module, which is 64 MiB. The largest shaders of games have a tenth of that.
const MOST_WORDS: usize = 1 << 24;

/// How true to its input a module is when it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// As spirv-fuzz has it, which replay must match: a line holds for the instructions after it even if
    /// they move, and repeated lines and decorations are dropped.
    #[default]
    SpirvFuzz,
    /// A valid module is written back word for word.
    Exact,
    /// So is any stream of instructions.
    Lenient,
}

/// Why bytes are not a usable SPIR-V module.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    #[error("it does not start with the SPIR-V magic number")]
    NotSpirv,
    #[error("it is truncated: {0}")]
    Truncated(&'static str),
    #[error("it is SPIR-V {0}.{1}, and only 1.0 to 1.6 are supported")]
    Version(u8, u8),
    #[error("its id bound, {0}, is above the limit of {max}", max = Id::MAX_BOUND)]
    Bound(u32),
    #[error("it has {0} bytes, and the limit is {limit} MiB", limit = MOST_WORDS >> 18)]
    Size(usize),
    #[error("the {op} at word {word} {problem}")]
    Instruction {
        op: Op,
        word: usize,
        problem: &'static str,
    },
    #[error("block {block} names {target}, which is not a block of its function")]
    Target { block: Id, target: Id },
    #[error("{0} is nested deeper than the limit of {DEEPEST_NESTING} levels")]
    Nesting(Id),
    #[error("the type {0} is used before it is declared")]
    EarlyUse(Id),
}

impl Module {
    pub fn has_magic(bytes: &[u8]) -> bool {
        let magic = spirv::MAGIC_NUMBER;
        bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
    }

    /// Reads a binary as spirv-fuzz would.
    pub fn from_bytes(bytes: &[u8]) -> Result<Module, ModuleError> {
        Module::read(bytes, Reading::SpirvFuzz)
    }

    pub fn from_words(words: &[u32]) -> Result<Module, ModuleError> {
        Module::read_words(words, Reading::SpirvFuzz)
    }

    /// Reads a binary of either byte order.
    pub fn read(bytes: &[u8], reading: Reading) -> Result<Module, ModuleError> {
        if !Module::has_magic(bytes) {
            return Err(ModuleError::NotSpirv);
        } else if bytes.len() > 4 * MOST_WORDS {
            return Err(ModuleError::Size(bytes.len()));
        }
        let (words, []) = bytes.as_chunks::<4>() else {
            return Err(ModuleError::Truncated(
                "its size is not a multiple of four bytes",
            ));
        };
        let little = bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
        let decode = if little {
            u32::from_le_bytes
        } else {
            u32::from_be_bytes
        };
        Module::read_words(
            &words.iter().copied().map(decode).collect::<Vec<_>>(),
            reading,
        )
    }

    pub fn read_words(words: &[u32], reading: Reading) -> Result<Module, ModuleError> {
        let Some(&[_, version, generator, bound, schema]) = words.first_chunk::<HEADER_WORDS>()
        else {
            return Err(ModuleError::Truncated("it ends inside the header"));
        };
        let mut module = Module {
            version,
            generator,
            bound,
            schema,
            reading,
            ..Module::default()
        };
        match module.version() {
            _ if reading == Reading::Lenient => {
                let least = least_bound(words);
                if !(least..=Id::MAX_BOUND).contains(&bound) {
                    (module.bound, module.false_bound) = (least, Some(bound));
                }
            }
            (1, 0..=6) if bound <= Id::MAX_BOUND => {}
            (1, 0..=6) => return Err(ModuleError::Bound(bound)),
            (major, minor) => return Err(ModuleError::Version(major, minor)),
        }

        let mut reader = Reader::new(module.clone());
        let mut word = HEADER_WORDS;
        while let Some(first) = words.get(word) {
            let (op, length) = (Op(first & 0xFFFF), (first >> 16) as usize);
            let malformed = |problem| ModuleError::Instruction { op, word, problem };
            let whole = words
                .get(word..word + length)
                .ok_or(ModuleError::Truncated("it ends inside an instruction"))?;
            let (_, operands) = whole
                .split_first()
                .ok_or(malformed("has a length of zero"))?;
            reader.take(op, operands).map_err(malformed)?;
            word += length;
        }
        match reader.finish() {
            Err(ModuleError::EarlyUse(_)) if reading == Reading::Lenient => {
                Ok(without_outline(module, words))
            }
            result => result,
        }
    }
}

/// The opcode and the other words of each instruction, as far as their lengths add up.
fn instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let whole = rest.split_off(..(rest.first()? >> 16) as usize)?;
        let (first, operands) = whole.split_first()?;
        Some((Op(first & 0xFFFF), operands))
    })
}

/// The least bound above every result id that is below [`Id::MAX_BOUND`].
fn least_bound(words: &[u32]) -> u32 {
    let result = |(op, operands): (Op, &[u32])| {
        let signature = Signature::of(op);
        let id = operands.get(usize::from(signature.has_type)).copied();
        id.filter(|&id| signature.has_result && id < Id::MAX_BOUND)
    };
    1 + instructions(words).filter_map(result).max().unwrap_or(0)
}

/// Our analyses cannot cope with a type that contains itself, so they are shown nothing.
fn without_outline(header: Module, words: &[u32]) -> Module {
    let mut reader = Reader::new(header);
    for (op, operands) in instructions(words) {
        let inst = reader.decode(op, operands).0;
        reader.module.last_lines.push(inst);
    }
    reader.module
}

fn limit_control_flow(function: &Function) -> Result<(), ModuleError> {
    // Few functions have enough blocks to be worth the analysis.
    if function.blocks.len() <= DEEPEST_NESTING.into() {
        return Ok(());
    }
    let mut depths = IdTable::default();
    function.blocks().try_for_each(|block| {
        let depth = function
            .cfg()
            .enclosing_header(block.id())
            .map_or(0, |header| depths.get(header) + 1);
        set_depth(&mut depths, block.id(), depth)
    })
}

/// Also rules out a type that contains itself, other than through a pointer.
fn limit_types(module: &Module) -> Result<(), ModuleError> {
    let is_nesting = |op: Op| op.is_type() && op != Op::TypePointer;
    let mut depths = IdTable::default();
    module
        .globals()
        .iter()
        .filter(|inst| is_nesting(inst.op))
        .try_for_each(|ty| {
            let mut parts = ty
                .ids()
                .filter(|&part| module.op(part).is_some_and(is_nesting));
            let deepest = parts.try_fold(0, |deepest, part| match depths.get(part) {
                0 => Err(ModuleError::EarlyUse(part)),
                depth => Ok(depth.max(deepest)),
            })?;
            set_depth(&mut depths, ty.id, deepest + 1)
        })
}

fn set_depth(depths: &mut IdTable<u16>, id: Id, depth: u16) -> Result<(), ModuleError> {
    depths.set(id, depth);
    if depth > DEEPEST_NESTING {
        Err(ModuleError::Nesting(id))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests;
