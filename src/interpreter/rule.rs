//! The reasons why a value is not known, or why a run has no meaning.

use std::fmt;

/// What follows from a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The value is defined, but conforming devices may disagree on it beyond any useful range.
    Unknown,
    /// The value has no meaning. That is harmless until it is used.
    Undefined,
    /// Undefined behaviour: the whole run has no meaning.
    Fatal,
}

macro_rules! rules {
    ($($severity:ident { $($name:ident: $text:literal,)* })*) => {
        /// Its `Display` is a clause that says what went wrong.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule { $($($name,)*)* }

        impl Rule {
            /// By discriminant.
            pub(super) const ALL: &[Rule] = &[$($(Rule::$name,)*)*];

            pub fn severity(self) -> Severity {
                match self { $($(Rule::$name)|* => Severity::$severity,)* }
            }
        }

        impl fmt::Display for Rule {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self { $($(Rule::$name => $text,)*)* })
            }
        }
    };
}

rules! {
    Unknown {
        CloseComparison: "the floats are too close for their precision to decide the comparison",
        CloseRounding: "the float is too close to a jump for its precision to decide the result",
        MaybeOutsideDomain: "precision decides whether the operation leaves its domain",
        NoPrecision: "Vulkan promises no precision for these operands",
        InexactBits: "the float is not exact, or is a zero of either sign, so its bits are open",
        BeyondRelaxed: "the value does not fit the 16 bits that RelaxedPrecision promises",
        AtomicOrder: "the value depends on the order in which invocations run",
        RepeatedVertex: "a device may run a vertex shader more than once for a vertex",
        NearEdge: "the pixel's centre is too close to the edge of a primitive",
        CloseDepth: "the depths are too close for their precision to decide the depth test",
        CloseTexels: "precision decides which texel is read",
        WideRange: "the range of permitted values is too wide to tell right from wrong",
    }
    Undefined {
        Undef: "the value is undefined by definition",
        Uninitialised: "the memory is read before it is written",
        Unwritten: "the shader does not write this output",
        NoPosition: "the vertex shader has no Position output",
        NoInput: "nothing provides this input",
        WideShift: "the shift is at least as wide as the type",
        WideBitField: "the bit field reaches past the end of the type",
        NegativeRemainder: "Vulkan defines OpSRem and OpSMod only for operands that are not negative",
        ForbiddenWrap: "the result wraps, which its decoration forbids",
        NotFinite: "an operand is an infinity or a NaN, which a driver may assume never happens",
        Overflow: "the result is too large for its type",
        FloatDivisionByZero: "a float is divided by zero",
        NegativeBase: "Pow is undefined for a negative base",
        ZeroBase: "Pow of zero is undefined unless the exponent is positive",
        NegativeOperand: "the function is undefined below zero",
        NonPositiveOperand: "the function is undefined at zero and below",
        OutsideDomain: "the operand is outside the function's domain",
        CrossedBounds: "the lower bound is not below the upper one",
        DivergentDerivative: "a derivative is taken in control flow that is not uniform",
        HelperAtomic: "an atomic gives a helper invocation no value",
        BrokenDepthPromise: "the depth is not as the shader's execution mode promises",
        WrongFormat: "the value does not suit the format or the sampler",
        NoSuchTexel: "the texel or level is outside the image",
    }
    Fatal {
        DivisionByZero: "an integer is divided by zero",
        DivisionOverflow: "the least integer is divided by -1",
        IndexOutOfBounds: "an index is out of bounds",
        AccessOutOfBounds: "the access is outside its buffer or image",
        UndefinedBranch: "a branch depends on an undefined value",
        UndefinedAddress: "an address depends on an undefined value",
        UndefinedDivisor: "a divisor is an undefined value",
        UndefinedOperand: "an operation with a limited domain is given a value that is not known",
        DivergentDescriptor: "invocations choose different descriptors without NonUniform",
        Unreachable: "OpUnreachable is reached",
        DataRace: "two invocations access the same memory with no barrier between, and one writes",
        DivergentBarrier: "only some invocations of the workgroup reach this barrier",
    }
}
