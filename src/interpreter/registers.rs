//! The registers of a wave: one scalar for each of 64 invocations.
//!
//! Most values are the same in all the lanes that run. So a register has one *common* value, and a
//! mask of the lanes that hold it. Writing such a value takes constant time. The cells of the lanes
//! are filled only when an operation needs them, or when another common value takes its place.

use super::rule::Rule;
use super::value::{Cause, Origin, Value};

pub const LANES: usize = 64;

/// A set of lanes, one bit each.
pub type Mask = u64;

/// The members of a mask, lowest first.
#[inline]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline]
pub fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// The lowest `count` lanes, of which there is at least one.
pub fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (LANES - count)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

impl Register {
    pub fn plus(self, count: u32) -> Register {
        Register(self.0 + count)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
struct Header {
    common: Value,
    /// The lanes that hold `common`.
    same: Mask,
    /// Those of `same` whose cells, and whose bits in the masks below, are out of date.
    stale: Mask,
    /// The lanes whose cells hold a [`Value::Range`].
    ranged: Mask,
    /// The lanes whose cells hold a [`Value::Vague`].
    vague: Mask,
}

impl Header {
    /// Returns what the cells of these lanes must hold for `value`.
    #[inline]
    fn tag(&mut self, mask: Mask, value: Value) -> u64 {
        self.ranged &= !mask;
        self.vague &= !mask;
        match value {
            Value::Exact(bits) => bits,
            Value::Range(low, high) => {
                self.ranged |= mask;
                u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32
            }
            Value::Vague(Cause { rule, origin }) => {
                self.vague |= mask;
                u64::from(origin.0) | (rule as u64) << 32
            }
        }
    }

    #[inline]
    fn decode(&self, lane: usize, cell: u64) -> Value {
        let (low, high) = (cell as u32, (cell >> 32) as u32);
        if (self.ranged | self.vague) >> lane & 1 == 0 {
            Value::Exact(cell)
        } else if self.ranged >> lane & 1 != 0 {
            Value::Range(f32::from_bits(low), f32::from_bits(high))
        } else {
            Value::vague(Rule::ALL[high as usize], Origin(low))
        }
    }
}

pub struct Registers {
    headers: Vec<Header>,
    /// `LANES` for each register. The system provides a page only when it is first written.
    cells: Vec<u64>,
}

impl Registers {
    /// With these values in all lanes.
    pub fn new(initial: &[Value]) -> Registers {
        let header = |&common| Header {
            common,
            same: Mask::MAX,
            stale: Mask::MAX,
            ranged: 0,
            vague: 0,
        };
        Registers {
            headers: initial.iter().map(header).collect(),
            cells: vec![0; initial.len() * LANES],
        }
    }

    /// The register with this number, if there is one.
    pub fn at(&self, address: u64) -> Option<Register> {
        (address < self.headers.len() as u64).then_some(Register(address as u32))
    }

    /// The value of all these lanes, if they are known to have the same.
    #[inline]
    pub fn uniform(&self, register: Register, mask: Mask) -> Option<Value> {
        let header = &self.headers[register.index()];
        (mask & !header.same == 0).then_some(header.common)
    }

    #[inline]
    pub fn get(&self, register: Register, lane: usize) -> Value {
        let header = &self.headers[register.index()];
        if header.stale >> lane & 1 != 0 {
            header.common
        } else {
            header.decode(lane, self.cells(register)[lane])
        }
    }

    #[inline]
    pub fn set(&mut self, register: Register, lane: usize, value: Value) {
        let header = &mut self.headers[register.index()];
        header.same &= !(1 << lane);
        header.stale &= !(1 << lane);
        self.cells[register.index() * LANES + lane] = header.tag(1 << lane, value);
    }

    /// Gives one value to all these lanes.
    #[inline]
    pub fn fill(&mut self, register: Register, mask: Mask, value: Value) {
        let header = &mut self.headers[register.index()];
        if header.stale & !mask != 0 {
            if header.common == value {
                header.same |= mask;
                header.stale |= mask;
                return;
            }
            self.spread(register, !mask);
        }
        let header = &mut self.headers[register.index()];
        (header.common, header.same, header.stale) = (value, mask, mask);
    }

    /// Brings the cells of these lanes up to date.
    #[inline]
    pub fn spread(&mut self, register: Register, mask: Mask) {
        let header = &mut self.headers[register.index()];
        let stale = header.stale & mask;
        if stale != 0 {
            header.stale &= !stale;
            let cell = header.tag(stale, header.common);
            let cells = self.cells_mut(register);
            if stale == Mask::MAX {
                cells.fill(cell);
            } else {
                lanes(stale).for_each(|lane| cells[lane] = cell);
            }
        }
    }

    /// Those of these lanes that are unknown or undefined.
    #[inline]
    pub fn vague(&self, register: Register, mask: Mask) -> Mask {
        let header = &self.headers[register.index()];
        let common = match header.common {
            Value::Vague(_) => header.stale,
            _ => 0,
        };
        (header.vague & !header.stale | common) & mask
    }

    /// Those of these lanes that hold no exact bits.
    #[inline]
    pub fn inexact(&self, register: Register, mask: Mask) -> Mask {
        let header = &self.headers[register.index()];
        let common = match header.common {
            Value::Exact(_) => 0,
            _ => header.stale,
        };
        ((header.vague | header.ranged) & !header.stale | common) & mask
    }

    /// Brings the cells of these lanes up to date, and says whether they all hold exact bits.
    #[inline]
    pub fn spread_exact(&mut self, register: Register, mask: Mask) -> bool {
        self.spread(register, mask);
        let header = &self.headers[register.index()];
        (header.ranged | header.vague) & mask == 0
    }

    /// Up to date only after [`Registers::spread`].
    #[inline]
    pub fn cells(&self, register: Register) -> &[u64; LANES] {
        &self.cells.as_chunks().0[register.index()]
    }

    #[inline]
    fn cells_mut(&mut self, register: Register) -> &mut [u64; LANES] {
        &mut self.cells.as_chunks_mut().0[register.index()]
    }

    /// Gives exact bits to these lanes.
    #[inline]
    pub fn set_exact(&mut self, register: Register, mask: Mask, bits: &[u64; LANES]) {
        let header = &mut self.headers[register.index()];
        header.same &= !mask;
        header.stale &= !mask;
        header.ranged &= !mask;
        header.vague &= !mask;
        let cells = self.cells_mut(register);
        if mask == Mask::MAX {
            *cells = *bits;
        } else {
            lanes(mask).for_each(|lane| cells[lane] = bits[lane]);
        }
    }

    #[inline]
    pub fn copy(&mut self, to: Register, from: Register, mask: Mask) {
        match self.uniform(from, mask) {
            Some(value) => self.fill(to, mask, value),
            None => self.copy_cells(to, from, mask),
        }
    }

    fn copy_cells(&mut self, to: Register, from: Register, mask: Mask) {
        self.spread(from, mask);
        let Header { ranged, vague, .. } = self.headers[from.index()];
        let both = [to.index(), from.index()];
        let Ok([target, source]) = self.cells.as_chunks_mut::<LANES>().0.get_disjoint_mut(both)
        else {
            return;
        };
        if mask == Mask::MAX {
            *target = *source;
        } else {
            lanes(mask).for_each(|lane| target[lane] = source[lane]);
        }
        let header = &mut self.headers[to.index()];
        header.same &= !mask;
        header.stale &= !mask;
        header.ranged = header.ranged & !mask | ranged & mask;
        header.vague = header.vague & !mask | vague & mask;
    }

    /// The value of the first of these lanes, and the lanes among them that are seen to have it too.
    #[inline]
    pub fn first_group(&mut self, register: Register, mask: Mask) -> (Value, Mask) {
        if let Some(value) = self.uniform(register, mask) {
            return (value, mask);
        }
        self.spread(register, mask);
        let (header, cells) = (&self.headers[register.index()], self.cells(register));
        let first = first_lane(mask);
        let value = header.decode(first, cells[first]);
        let alike = mask
            & match value {
                Value::Exact(_) => !(header.ranged | header.vague),
                Value::Range(..) => header.ranged,
                Value::Vague(_) => header.vague,
            };
        let equal = lanes(alike).map(|lane| Mask::from(cells[lane] == cells[first]) << lane);
        (value, equal.sum())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value() -> impl Strategy<Value = Value> {
        prop_oneof![
            (0..3u64).prop_map(Value::Exact),
            Just(Value::Range(0.0, 0.0)),
            Just(Value::vague(Rule::Undef, Origin(1))),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn behave_as_a_plain_table(
            edits in prop::collection::vec(
                (0..4, 0..2usize, prop_oneof![1..8u64, any::<u64>(), Just(Mask::MAX)], value()),
                1..30,
            )
        ) {
            let mut registers = Registers::new(&[Value::ZERO; 2]);
            let mut table = [[Value::ZERO; LANES]; 2];
            for (edit, at, mask, value) in edits {
                let (register, other) = (Register(at as u32), Register(1 - at as u32));
                match edit {
                    0 => registers.fill(register, mask, value),
                    1 => lanes(mask).for_each(|lane| registers.set(register, lane, value)),
                    2 => registers.copy(register, other, mask),
                    _ => registers.set_exact(register, mask, &[7; LANES]),
                }
                for lane in lanes(mask) {
                    table[at][lane] = [value, value, table[1 - at][lane], Value::Exact(7)][edit as usize];
                }
                let vague = registers.vague(register, Mask::MAX);
                for (lane, &expected) in table[at].iter().enumerate() {
                    prop_assert_eq!(registers.get(register, lane), expected);
                    prop_assert_eq!(vague >> lane & 1 == 1, expected.cause().is_some());
                }
                let (first, group) = registers.first_group(other, mask);
                prop_assert!(group != 0 && lanes(group).all(|lane| table[1 - at][lane] == first));
            }
        }
    }
}
