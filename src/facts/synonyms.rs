//! What follows from a new synonym or equation.
//!
//! Equal composites have equal parts, and equal integers convert to equal floats; a work list follows
//! both. A new equation is cancelled against the equations of its operands, so that `(x + y) - y` becomes
//! a synonym of `x`. Replay must find exactly the synonyms that spirv-fuzz does, so no further rule may
//! be added.

use super::classes::{Classes, Datum, Member, Operation};
use crate::spirv::{Id, Module, Op};

/// Of two equal composites, this many leading parts and the last one become synonyms.
const LEADING_PARTS: u32 = 10;
/// How many synonyms one fact may lead to. Parts multiply with the nesting of a type.
const MOST_CONSEQUENCES: usize = 100_000;
/// How deep into a composite its parts are followed: SPIR-V's limit on the indices of one access.
const DEEPEST_PART: usize = 255;

#[derive(Clone, Default)]
pub struct Synonyms {
    pub classes: Classes,
    /// Each equation that converts an integer to a float, with its result.
    conversions: Vec<(Member, Operation)>,
}

impl Synonyms {
    pub fn knows(&self, id: Id) -> bool {
        self.classes.find(&id.into()).is_some()
    }

    pub fn add(&mut self, module: &Module, first: Datum, second: Datum) {
        self.add_all(module, vec![(first, second)]);
    }

    /// `pending` is a stack.
    fn add_all(&mut self, module: &Module, mut pending: Vec<(Datum, Datum)>) {
        let mut spent = 0;
        while let Some((first, second)) = pending.pop().filter(|_| spent < MOST_CONSEQUENCES) {
            // A long path counts for more, as it takes more memory.
            spent += 1 + first.path.len() / 8;
            let (a, b) = (self.classes.intern(&first), self.classes.intern(&second));
            self.classes.merge(a, b);
            let count = first.type_id(module).and_then(|ty| module.part_count(ty));
            if let Some(count) = count.filter(|_| first.path.len() < DEEPEST_PART) {
                let last = (count > LEADING_PARTS).then(|| count - 1);
                let parts = (0..count.min(LEADING_PARTS)).chain(last).rev();
                pending.extend(parts.map(|index| (first.child(index), second.child(index))));
            }
            pending.extend(self.equal_conversions(module, a));
        }
    }

    /// Pairs that join the results of converting `source`, or a synonym of it, in the same way.
    fn equal_conversions(&self, module: &Module, source: Member) -> Vec<(Datum, Datum)> {
        let classes = &self.classes;
        let is_integer = || {
            let lanes = classes
                .datum(source)
                .type_id(module)
                .and_then(|ty| module.lanes(ty));
            lanes.is_some_and(|(lane, _)| lane.is_int())
        };
        if self.conversions.is_empty() || !is_integer() {
            return vec![];
        }
        let mut pairs = vec![];
        for op in [Op::ConvertUToF, Op::ConvertSToF] {
            let alike = self
                .conversions
                .iter()
                .filter(|(_, it)| it.op == op && classes.same(it.operands[0], source));
            let mut results = alike.filter_map(|&(result, _)| {
                classes
                    .class(result)
                    .find(|&it| module.def(classes.datum(it).object).is_some())
            });
            let Some(first) = results.next() else {
                continue;
            };
            let others = results.filter(|&other| !classes.same(first, other));
            pairs.extend(
                others.map(|other| (classes.datum(first).clone(), classes.datum(other).clone())),
            );
        }
        pairs
    }

    /// Returns `false` for a wrong number of operands.
    pub fn add_equation(&mut self, module: &Module, result: Id, op: Op, operands: &[Id]) -> bool {
        let operands = match *operands {
            [a, b] => [a, b],
            [a] if !matches!(op, Op::IAdd | Op::ISub) => [a, a],
            _ => return false,
        };
        let result = self.classes.intern(&result.into());
        let operands = operands.map(|id| {
            let member = self.classes.intern(&id.into());
            self.classes.leader(member)
        });
        self.reason(module, result, Operation { op, operands });
        true
    }

    /// Files `result = operation`, and cancels it against the equations of its operands.
    fn reason(&mut self, module: &Module, result: Member, operation: Operation) {
        if !self.classes.file_equation(result, operation) {
            return;
        }
        let [left, right] = operation.operands;
        let equate = |this: &mut Self, other: Member| {
            this.add(
                module,
                this.classes.datum(result).clone(),
                this.classes.datum(other).clone(),
            );
        };
        let negate = |this: &mut Self, other: Member| {
            this.reason(
                module,
                result,
                Operation {
                    op: Op::SNegate,
                    operands: [other; 2],
                },
            );
        };
        match operation.op {
            Op::ConvertSToF | Op::ConvertUToF => {
                self.conversions.push((result, operation));
                self.add_all(module, self.equal_conversions(module, left));
            }
            Op::Bitcast if !self.classes.same(result, left) => equate(self, left),
            // -(-x) = x
            Op::SNegate | Op::LogicalNot => {
                for inner in self.classes.equations_led_by(left) {
                    if inner.op == operation.op {
                        equate(self, inner.operands[0]);
                    }
                }
            }
            // (x - y) + y = x = y + (x - y)
            Op::IAdd => {
                for (difference, other) in [(left, right), (right, left)] {
                    for Operation {
                        op,
                        operands: [x, y],
                    } in self.classes.equations_led_by(difference)
                    {
                        if op == Op::ISub && self.classes.same(y, other) {
                            equate(self, x);
                        }
                    }
                }
            }
            // (x + y) - x = y = x - (x - y), and (x - y) - x = -y = x - (x + y)
            Op::ISub => {
                for (nested, other, gives_y) in [(left, right, Op::IAdd), (right, left, Op::ISub)] {
                    for Operation {
                        op,
                        operands: [x, y],
                    } in self.classes.equations_led_by(nested)
                    {
                        let orders: &[_] = match op {
                            Op::IAdd => &[(x, y), (y, x)],
                            Op::ISub => &[(x, y)],
                            _ => &[],
                        };
                        for &(x, y) in orders {
                            if self.classes.same(x, other) {
                                if op == gives_y {
                                    equate(self, y)
                                } else {
                                    negate(self, y)
                                }
                            }
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
