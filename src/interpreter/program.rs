//! A shader, lowered to steps on scalar registers.
//!
//! Composites are gone: each id is a list of registers. A pointer is a number. For a variable of
//! one invocation it is the number of a register, and otherwise an [`Address`]. An image or a
//! sampler is the number of its descriptor.
//!
//! Blocks are numbered so that running the lowest one that any lane waits at keeps the lanes
//! together: a construct comes before its merge block, and a function before its callers.

use std::ops::Range;

use spirv::BuiltIn;

use super::operations::Compute;
use super::registers::Register;
use super::value::{Origin, Value, Width};
use crate::pipeline::CompareOp;
use crate::spirv::Id;

#[derive(Default)]
pub struct Program {
    /// What each register holds at first. Constants keep that.
    pub registers: Vec<Value>,
    pub steps: Vec<(Step, Origin)>,
    pub blocks: Vec<Block>,
    pub start: BlockId,
    pub loops: Vec<Loop>,
    /// Those that the shader uses.
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub workgroup_size: [u32; 3],
    pub workgroup_variables: Vec<WorkgroupVariable>,
    /// The ids that [`Step::Observe`] reports, with their scalars.
    pub observed: Vec<(Id, Vec<Scalar>)>,
    pub has_early_tests: bool,
    /// How the depth that it writes is promised to stand to the fragment's own.
    pub depth_promise: Option<CompareOp>,
    pub takes_derivatives: bool,
    /// Whether it may write to a buffer or an image.
    pub writes_resources: bool,
    pub has_atomics: bool,
    pub uses_atomic_results: bool,
    /// Whether it reads or writes less than four bytes at a time.
    pub has_narrow_accesses: bool,
}

pub type BlockId = usize;

/// Straight-line code. A block of the module is cut after each call and barrier.
pub struct Block {
    pub label: Id,
    pub steps: Range<usize>,
    pub exit: Exit,
    pub exit_origin: Origin,
    /// What it counts towards the step limit.
    pub instructions: u64,
    /// What it counts towards the limit on work.
    pub work: u64,
    /// The innermost loop that it heads or lies in.
    pub innermost_loop: Option<usize>,
    pub entry: Entry,
}

/// How lanes come to a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Plain,
    LoopHeader,
    /// From the block before it, when that one's call or barrier is over.
    Resumed,
}

pub struct Loop {
    pub header: Id,
    pub outer: Option<usize>,
}

pub enum Exit {
    /// A branch of any sort. The cases are sorted.
    Branch {
        selector: Option<Register>,
        cases: Vec<(u64, Edge)>,
        default: Edge,
    },
    Call(BlockId),
    Barrier(Classes),
    Return,
    Kill,
    Unreachable,
}

pub struct Edge {
    pub target: BlockId,
    /// For the target's phis: `(to, from)`, in an order that is safe.
    pub copies: Vec<(Register, Register)>,
}

/// The sorts of memory that a barrier can order, as bits of SPIR-V's memory semantics.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Classes(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Buffer,
    Workgroup,
    Image,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::Buffer, Class::Workgroup, Class::Image];
}

impl Classes {
    pub fn contains(self, class: Class) -> bool {
        let bit = match class {
            Class::Buffer => spirv::MemorySemantics::UNIFORM_MEMORY,
            Class::Workgroup => spirv::MemorySemantics::WORKGROUP_MEMORY,
            Class::Image => spirv::MemorySemantics::IMAGE_MEMORY,
        };
        self.0 & bit.bits() != 0
    }
}

pub enum Step {
    Compute(Compute),
    Copy {
        to: Register,
        from: Register,
    },
    /// Makes a variable's registers undefined.
    Fill {
        first: Register,
        count: u32,
        value: Value,
    },
    /// From the register that a pointer names.
    Load {
        to: Register,
        from: Pointer,
    },
    Store {
        to: Pointer,
        from: Register,
    },
    /// From a buffer or workgroup memory.
    Read {
        to: Register,
        from: Pointer,
        scalar: Scalar,
    },
    Write {
        to: Pointer,
        from: Register,
        scalar: Scalar,
    },
    Atomic(Box<Atomic>),
    /// How many elements fit between a pointer and the end of its buffer.
    Length {
        to: Register,
        array: Pointer,
        stride: u64,
    },
    /// A descriptor or its index, on which all invocations must agree.
    RequireUniform(Register),
    MemoryBarrier(Classes),
    Derivative(Derivative),
    Image(Box<ImageStep>),
    Demote,
    IsHelper(Register),
    /// Shows the value of one of [`Program::observed`] to the trace.
    Observe(usize, Box<[Register]>),
}

/// The value of a register, plus a constant.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: Register,
    pub offset: u64,
}

/// A place in the memory behind a descriptor.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

impl Address {
    /// The distance from one descriptor's memory to the next one's.
    pub const DESCRIPTOR_STRIDE: u64 = 1 << 32;

    pub fn new(descriptor: usize, offset: usize) -> Address {
        Address(descriptor as u64 * Address::DESCRIPTOR_STRIDE + offset as u64)
    }

    pub fn descriptor(self) -> usize {
        (self.0 / Address::DESCRIPTOR_STRIDE) as usize
    }

    pub fn offset(self) -> usize {
        (self.0 % Address::DESCRIPTOR_STRIDE) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub sort: Sort,
    pub width: Width,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// A pointer, an image or a sampler.
    Handle,
}

impl Scalar {
    pub const BOOL: Scalar = Scalar::new(Sort::Bool, Width::BOOL);
    pub const FLOAT: Scalar = Scalar::new(Sort::Float, Width::WORD);
    pub const HANDLE: Scalar = Scalar::new(Sort::Handle, Width::LONG);

    pub const fn new(sort: Sort, width: Width) -> Scalar {
        Scalar { sort, width }
    }

    pub fn is_float(self) -> bool {
        self.sort == Sort::Float
    }
}

pub struct Atomic {
    pub action: AtomicAction,
    pub pointer: Pointer,
    pub value: Register,
    /// `None` if nothing uses it.
    pub result: Option<Register>,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicAction {
    Load,
    Exchange,
    /// Exchanges if the memory holds what this register does.
    CompareExchange(Register),
    Update(Update),
}

/// Updates of one sort leave the same value in any order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Add,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy)]
pub struct Derivative {
    pub result: Register,
    pub value: Register,
    pub axis: Axis,
    pub grain: Grain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// From the pixel's own row or column.
    Fine,
    /// From either row or column of its quad.
    Coarse,
}

pub struct ImageStep {
    pub action: ImageAction,
    pub image: Register,
    /// With the layer last.
    pub coordinates: Vec<Register>,
    pub is_arrayed: bool,
    /// In texels. Empty if there is none.
    pub offset: Vec<Register>,
    pub results: Vec<Register>,
    /// Of a texel's channels, as the shader sees them.
    pub texel: Scalar,
}

pub enum ImageAction {
    Sample(Sampling),
    /// One channel of the four texels that a linear filter would use.
    Gather(Sampling, Register),
    QueryLod(Sampling),
    Fetch {
        level: Register,
    },
    Write(Vec<Register>),
    /// The [`Address`] of a texel.
    Locate,
    QuerySize {
        level: Register,
    },
    QueryLevels,
}

pub struct Sampling {
    pub sampler: Register,
    /// The derivatives of the coordinates across and down, if the level comes from them.
    pub gradients: Option<[Vec<Register>; 2]>,
    /// The level of detail, or with gradients its bias.
    pub lod: Register,
    pub min_lod: Option<Register>,
    /// What depths are compared with.
    pub reference: Option<Register>,
}

/// One scalar of an input or an output.
#[derive(Clone, Copy)]
pub struct Port {
    pub register: Register,
    pub slot: Slot,
    pub scalar: Scalar,
    pub interpolation: Interpolation,
    /// Where an input's change across and down one pixel goes, if the shader may ask for it.
    pub slopes: Option<[Register; 2]>,
    /// The variable.
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Location {
        location: u32,
        component: u32,
    },
    /// With the number of the scalar in it.
    BuiltIn(BuiltIn, u32),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
}

pub struct WorkgroupVariable {
    pub bytes: Range<usize>,
    /// Zero, or undefined.
    pub initial: Value,
}

impl Program {
    pub fn output(&self, slot: Slot) -> Option<&Port> {
        self.outputs.iter().find(|port| port.slot == slot)
    }
}
