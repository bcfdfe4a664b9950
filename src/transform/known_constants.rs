//! Finding a declared constant whose value may, or may not, be relied on.

use rustc_hash::FxHashMap;

use super::prelude::*;

/// Whether a value may be relied on. Later steps may replace an irrelevant one by anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relevance {
    Relevant,
    Irrelevant,
}

/// Each finds the first declaration that is not irrelevant, unless it says otherwise.
impl Context {
    fn constant_where(&self, op: Op, ty: Id, words: &[u32], wanted: Relevance) -> Option<Id> {
        self.module
            .constants(op, ty, words)
            .find(|&id| self.is_irrelevant(id) == (wanted == Relevance::Irrelevant))
    }

    pub fn bool_constant(&self, value: bool) -> Option<Id> {
        let op = if value {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        self.constant_where(
            op,
            self.module.find_type(Type::Bool)?,
            &[],
            Relevance::Relevant,
        )
    }

    /// A boolean, integer or float of type `ty`.
    pub fn scalar_constant(&self, ty: Id, words: &[u32]) -> Option<Id> {
        match self.module.ty(ty)? {
            Type::Bool => self.bool_constant(*words.first()? != 0),
            _ => self.constant_where(Op::Constant, ty, words, Relevance::Relevant),
        }
    }

    pub fn composite_constant(&self, ty: Id, parts: impl IntoIterator<Item = Id>) -> Option<Id> {
        let words: Vec<u32> = parts.into_iter().map(|id| id.0).collect();
        self.constant_where(Op::ConstantComposite, ty, &words, Relevance::Relevant)
    }

    /// Zero or false, or the composite of the first such constants of its parts.
    pub fn zero_constant(&self, ty: Id) -> Option<Id> {
        self.zeros(ty)[0]
    }

    /// An irrelevant zero. The parts of a composite are irrelevant too where such a zero exists.
    pub fn irrelevant_zero_constant(&self, ty: Id) -> Option<Id> {
        self.zeros(ty)[1]
    }

    /// The relevant and the irrelevant zero of a type.
    fn zeros(&self, ty: Id) -> [Option<Id>; 2] {
        let module = &self.module;
        let mut found: FxHashMap<Id, [Option<Id>; 2]> = FxHashMap::default();
        for ty in module.nested_types(ty) {
            let zero = |wanted: Relevance| {
                let (op, words) = match module.ty(ty)? {
                    Type::Bool => (Op::ConstantFalse, vec![]),
                    Type::Int { width, .. } | Type::Float { width } => {
                        (Op::Constant, vec![0; 1 + usize::from(width > 32)])
                    }
                    _ => {
                        let count = module
                            .part_count(ty)
                            .filter(|&count| count as usize <= LONGEST_LIST)?;
                        let parts = (0..count).map(|index| {
                            let [relevant, other] = *found.get(&module.part_type(ty, index)?)?;
                            other
                                .filter(|_| wanted == Relevance::Irrelevant)
                                .or(relevant)
                                .map(|id| id.0)
                        });
                        (Op::ConstantComposite, parts.collect::<Option<_>>()?)
                    }
                };
                self.constant_where(op, ty, &words, wanted)
            };
            found.insert(ty, [Relevance::Relevant, Relevance::Irrelevant].map(zero));
        }
        found.get(&ty).copied().unwrap_or_default()
    }
}
