//! What is known about a module beyond its words.
//!
//! Facts come with the original shader and from each transformation. They are never withdrawn, so
//! they can name ids that have since been deleted. Each `add_` method returns whether the fact was
//! taken: one that does not fit the module, or contradicts another, is dropped.

mod classes;
mod closure;
mod synonyms;
mod uniforms;

use std::rc::Rc;

pub use classes::Datum;
use synonyms::Synonyms;
pub use uniforms::{Uniform, uniform_variables};

use crate::proto::{self, fact::Kind};
use crate::spirv::{Id, IdTable, Module, Op};

/// Clones share their contents until one of them changes.
#[derive(Clone, Default)]
pub struct Facts {
    dead_blocks: IdTable<bool>,
    livesafe_functions: IdTable<bool>,
    irrelevant_values: IdTable<bool>,
    irrelevant_pointees: IdTable<bool>,
    uniforms: Rc<Vec<Uniform>>,
    synonyms: Rc<Synonyms>,
}

impl Facts {
    /// Adds a fact from a facts file.
    pub fn add(&mut self, module: &Module, fact: &proto::Fact) -> bool {
        match &fact.kind {
            None => false,
            Some(Kind::BlockIsDeadFact(it)) => self.add_dead_block(module, Id(it.block_id)),
            Some(Kind::FunctionIsLivesafeFact(it)) => self.add_livesafe(module, Id(it.function_id)),
            Some(Kind::IdIsIrrelevant(it)) => self.add_irrelevant(module, Id(it.result_id)),
            Some(Kind::PointeeValueIsIrrelevantFact(it)) => {
                self.add_irrelevant_pointee(module, Id(it.pointer_id))
            }
            Some(Kind::ConstantUniformFact(it)) => Uniform::new(module, it)
                .map(|uniform| Rc::make_mut(&mut self.uniforms).push(uniform))
                .is_some(),
            Some(Kind::DataSynonymFact(it)) => {
                let datum = |data: &Option<proto::DataDescriptor>| {
                    let datum = data
                        .as_ref()
                        .map(|data| Datum::part(Id(data.object), &data.index));
                    datum.filter(|datum| datum.type_id(module).is_some())
                };
                datum(&it.data1)
                    .zip(datum(&it.data2))
                    .is_some_and(|(a, b)| self.add_synonym(module, a, b))
            }
            Some(Kind::IdEquationFact(it)) => {
                let operands: Vec<Id> = it.rhs_id.iter().copied().map(Id).collect();
                operands
                    .iter()
                    .chain([&Id(it.lhs_id)])
                    .all(|&id| module.type_of(id).is_some())
                    && self.add_equation(module, Id(it.lhs_id), Op(it.opcode), &operands)
            }
        }
    }

    pub fn is_dead(&self, block: Id) -> bool {
        self.dead_blocks.get(block)
    }

    pub fn add_dead_block(&mut self, module: &Module, block: Id) -> bool {
        mark(&mut self.dead_blocks, block, module.block(block).is_some())
    }

    pub fn is_livesafe(&self, function: Id) -> bool {
        self.livesafe_functions.get(function)
    }

    pub fn add_livesafe(&mut self, module: &Module, function: Id) -> bool {
        let fits = module.function(function).is_some() && !module.is_entry_point(function);
        mark(&mut self.livesafe_functions, function, fits)
    }

    /// Whether the value is declared irrelevant, or is computed in a dead block and is no pointer.
    pub fn is_irrelevant(&self, module: &Module, value: Id) -> bool {
        self.irrelevant_values.get(value)
            || module
                .site(value)
                .is_some_and(|site| self.is_dead(site.block))
                && module.type_of(value).is_some_and(|ty| !ty.is_pointer())
    }

    pub fn add_irrelevant(&mut self, module: &Module, value: Id) -> bool {
        let fits =
            module.type_of(value).is_some_and(|ty| !ty.is_pointer()) && !self.synonyms.knows(value);
        mark(&mut self.irrelevant_values, value, fits)
    }

    pub fn is_pointee_irrelevant(&self, pointer: Id) -> bool {
        self.irrelevant_pointees.get(pointer)
    }

    pub fn add_irrelevant_pointee(&mut self, module: &Module, pointer: Id) -> bool {
        let fits = module.type_of(pointer).is_some_and(|ty| ty.is_pointer())
            && !self.synonyms.knows(pointer);
        mark(&mut self.irrelevant_pointees, pointer, fits)
    }

    /// The first fact about this element of a uniform buffer.
    pub fn uniform(&self, element: &proto::UniformBufferElementDescriptor) -> Option<&Uniform> {
        self.uniforms
            .iter()
            .find(|uniform| uniform.element == *element)
    }

    /// A datum is its own synonym only once some fact has named it.
    pub fn are_synonyms(&self, first: impl Into<Datum>, second: impl Into<Datum>) -> bool {
        self.synonyms
            .classes
            .are_equal(&first.into(), &second.into())
    }

    /// The data known to equal `value`, itself included if any fact has named it.
    pub fn synonyms_of(&self, value: Id) -> impl Iterator<Item = &Datum> {
        let classes = &self.synonyms.classes;
        let class = classes
            .find(&value.into())
            .into_iter()
            .flat_map(|it| classes.class(it));
        class.map(|member| classes.datum(member))
    }

    /// Every datum that a synonym or an equation has named, oldest first, deleted ones included.
    pub fn named_data(&self) -> impl Iterator<Item = &Datum> {
        self.synonyms.classes.data()
    }

    /// Notes that two data are equal, and so their parts are too. Irrelevant values have no synonyms.
    pub fn add_synonym(
        &mut self,
        module: &Module,
        first: impl Into<Datum>,
        second: impl Into<Datum>,
    ) -> bool {
        let (first, second) = (first.into(), second.into());
        let fits =
            !self.is_irrelevant(module, first.object) && !self.is_irrelevant(module, second.object);
        if fits {
            Rc::make_mut(&mut self.synonyms).add(module, first, second);
        }
        fits
    }

    /// Notes that `result = op operands`, and whatever synonyms follow from that.
    pub fn add_equation(&mut self, module: &Module, result: Id, op: Op, operands: &[Id]) -> bool {
        let fits = !operands
            .iter()
            .chain([&result])
            .any(|&id| self.is_irrelevant(module, id));
        fits && Rc::make_mut(&mut self.synonyms).add_equation(module, result, op, operands)
    }

    /// Concludes that composites are equal where all their parts are. Classes of synonyms larger
    /// than `largest_class` are not looked into.
    pub fn close_synonyms(&mut self, module: &Module, largest_class: usize) {
        if self.synonyms.classes.merged_since_closure {
            closure::close(
                &mut Rc::make_mut(&mut self.synonyms).classes,
                module,
                largest_class,
            );
        }
    }
}

fn mark(table: &mut IdTable<bool>, id: Id, fits: bool) -> bool {
    if fits {
        table.set(id, true);
    }
    fits
}

#[cfg(test)]
mod tests;
