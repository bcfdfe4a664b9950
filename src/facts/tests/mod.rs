//! Each sort of fact, given as a facts file gives it. What follows from synonyms is in `reasoning`.

mod reasoning;

use super::{Datum, Facts};
use crate::proto::{self, fact::Kind};
use crate::spirv::{Module, Op};
use crate::transform::testing::{Case, id, named, numbers};

/// A module and its facts. Data are written `x`, or `x.1.0` for a part.
#[derive(Clone)]
struct Known {
    module: Module,
    facts: Facts,
}

fn datum(text: &str) -> Datum {
    let mut pieces = text.split('.');
    let object = named(pieces.next().unwrap());
    Datum {
        object,
        path: pieces.map(|index| index.parse().unwrap()).collect(),
    }
}

impl Known {
    fn about(listing: &str) -> Known {
        Known {
            module: Case::new(listing).before.module,
            facts: Facts::default(),
        }
    }

    /// Whether the fact is taken.
    fn takes(&mut self, kind: Kind) -> bool {
        self.facts
            .add(&self.module, &proto::Fact { kind: Some(kind) })
    }

    #[track_caller]
    fn given(mut self, facts: impl IntoIterator<Item = Kind>) -> Known {
        for fact in facts {
            assert!(self.takes(fact.clone()), "{fact:?} is dropped");
        }
        self
    }

    fn equal(&self, first: &str, second: &str) -> bool {
        self.facts.are_synonyms(datum(first), datum(second))
    }

    fn is_irrelevant(&self, value: &str) -> bool {
        self.facts.is_irrelevant(&self.module, named(value))
    }
}

fn dead(block: &str) -> Kind {
    Kind::BlockIsDeadFact(proto::FactBlockIsDead {
        block_id: id(block),
    })
}

fn livesafe(function: &str) -> Kind {
    Kind::FunctionIsLivesafeFact(proto::FactFunctionIsLivesafe {
        function_id: id(function),
    })
}

fn irrelevant(value: &str) -> Kind {
    Kind::IdIsIrrelevant(proto::FactIdIsIrrelevant {
        result_id: id(value),
    })
}

fn irrelevant_pointee(pointer: &str) -> Kind {
    Kind::PointeeValueIsIrrelevantFact(proto::FactPointeeValueIsIrrelevant {
        pointer_id: id(pointer),
    })
}

fn synonym(first: &str, second: &str) -> Kind {
    let [data1, data2] = [first, second].map(datum).map(|it| {
        Some(proto::DataDescriptor {
            object: it.object.0,
            index: it.path.to_vec(),
        })
    });
    Kind::DataSynonymFact(proto::FactDataSynonym { data1, data2 })
}

fn equation(result: &str, op: Op, operands: &str) -> Kind {
    Kind::IdEquationFact(proto::FactIdEquation {
        lhs_id: id(result),
        opcode: op.0,
        rhs_id: numbers(operands),
    })
}

fn element(binding: u32, path: &[u32]) -> proto::UniformBufferElementDescriptor {
    proto::UniformBufferElementDescriptor {
        descriptor_set: 0,
        binding,
        index: path.to_vec(),
    }
}

fn uniform(binding: u32, path: &[u32], words: &[u32]) -> Kind {
    Kind::ConstantUniformFact(proto::FactConstantUniform {
        uniform_buffer_element_descriptor: Some(element(binding, path)),
        constant_word: words.to_vec(),
    })
}

fn shader() -> Known {
    Known::about(
        "
          ; %int_2
          %vector = OpUndef %ivec2
          %entry = OpLabel
          %variable = OpVariable %Function_int Function
          %live = OpLoad %int %variable
          OpSelectionMerge %merge None
          OpBranchConditional %false %then %merge
          %then = OpLabel
          %value = OpCopyObject %int %int_1
          %pointer = OpCopyObject %Function_int %variable
          OpBranch %merge
          %merge = OpLabel
          OpReturn

          %helper = OpFunction %void None %void_fn
          %helper_entry = OpLabel
          OpReturn
          OpFunctionEnd
    ",
    )
}

fn buffers() -> Known {
    Known::about(
        "
          OpDecorate %buffer DescriptorSet 0
          OpDecorate %buffer Binding 3
          OpDecorate %twin DescriptorSet 0
          OpDecorate %twin Binding 4
          OpDecorate %other_twin DescriptorSet 0
          OpDecorate %other_twin Binding 4
          %double = OpTypeFloat 64
          %block = OpTypeStruct %int %vec2 %double
          %block_pointer = OpTypePointer Uniform %block
          %buffer = OpVariable %block_pointer Uniform
          %twin = OpVariable %block_pointer Uniform
          %other_twin = OpVariable %block_pointer Uniform
    ",
    )
}

#[test]
fn only_a_block_can_be_dead() {
    let mut known = shader().given([dead("then")]);
    assert!(known.facts.is_dead(named("then")) && !known.facts.is_dead(named("merge")));
    assert!(!known.takes(dead("value")) && !known.takes(dead("missing")));
}

#[test]
fn the_values_of_a_dead_block_are_irrelevant_but_its_pointers_are_not() {
    let known = shader().given([dead("then")]);
    assert!(known.is_irrelevant("value"));
    assert!(!known.is_irrelevant("pointer") && !known.is_irrelevant("live"));
}

#[test]
fn any_function_but_an_entry_point_can_be_livesafe() {
    let mut known = shader().given([livesafe("helper")]);
    assert!(!known.takes(livesafe("main")) && !known.takes(livesafe("entry")));
    assert!(known.facts.is_livesafe(named("helper")) && !known.facts.is_livesafe(named("main")));
}

#[test]
fn a_value_can_be_irrelevant_unless_it_is_a_pointer() {
    let mut known = shader().given([irrelevant("int_1")]);
    assert!(known.is_irrelevant("int_1") && !known.is_irrelevant("int_2"));
    for name in ["variable", "int", "missing"] {
        assert!(!known.takes(irrelevant(name)), "{name}");
    }
}

#[test]
fn only_a_pointer_can_have_an_irrelevant_pointee() {
    let mut known = shader().given([irrelevant_pointee("variable")]);
    assert!(known.facts.is_pointee_irrelevant(named("variable")));
    assert!(!known.facts.is_pointee_irrelevant(named("pointer")));
    assert!(!known.takes(irrelevant_pointee("live")));
}

#[test]
fn an_irrelevant_value_joins_no_synonym_or_equation() {
    let mut known = shader().given([irrelevant("live"), irrelevant("vector"), dead("then")]);
    for fact in [
        synonym("live", "int_1"),
        synonym("int_1", "value"),
        synonym("vector.0", "int_1"),
        equation("live", Op::SNegate, "int_1"),
        equation("int_2", Op::IAdd, "int_1 live"),
    ] {
        assert!(!known.takes(fact));
    }
    assert_eq!(known.facts.named_data().count(), 0);
}

#[test]
fn what_a_synonym_or_equation_names_cannot_become_irrelevant() {
    let mut known = shader().given([
        synonym("variable", "pointer"),
        equation("int_2", Op::IAdd, "int_1 int_1"),
    ]);
    assert!(!known.takes(irrelevant_pointee("pointer")));
    assert!(!known.takes(irrelevant("int_1")) && !known.takes(irrelevant("int_2")));
}

#[test]
fn malformed_facts_are_dropped() {
    let mut known = shader();
    for fact in [
        synonym("missing", "int_1"),
        synonym("vector.2", "int_1"),
        synonym("int_1.0", "int_1"),
        Kind::DataSynonymFact(proto::FactDataSynonym::default()),
        equation("live", Op::SNegate, "missing"),
        equation("live", Op::SNegate, ""),
        equation("live", Op::IAdd, "int_1"),
    ] {
        assert!(!known.takes(fact.clone()), "{fact:?}");
    }
    assert!(!known.facts.add(&known.module, &proto::Fact { kind: None }));
}

#[test]
fn a_uniform_has_the_type_of_its_element_and_the_first_value_given() {
    let half = 0.5f32.to_bits();
    let known = buffers().given([
        uniform(3, &[0], &[7]),
        uniform(3, &[0], &[8]),
        uniform(3, &[1, 1], &[half]),
        uniform(3, &[2], &[0, 0]),
    ]);
    let value = |path| {
        known
            .facts
            .uniform(&element(3, path))
            .map(|it| (it.ty, it.words.clone()))
    };
    assert_eq!(value(&[0]), Some((named("int"), vec![7])));
    assert_eq!(value(&[1, 1]), Some((named("float"), vec![half])));
    assert_eq!(value(&[2]), Some((named("double"), vec![0, 0])));
    assert_eq!(value(&[1, 0]), None);
}

#[test]
fn a_uniform_must_be_one_finite_scalar_in_one_variable() {
    let mut known = buffers();
    for (fact, flaw) in [
        (uniform(9, &[0], &[1]), "no variable has the binding"),
        (uniform(4, &[0], &[1]), "two variables have the binding"),
        (uniform(3, &[3], &[1]), "it is out of bounds"),
        (uniform(3, &[1], &[1, 1]), "it is a vector"),
        (uniform(3, &[0], &[1, 1]), "it has a word too many"),
        (uniform(3, &[2], &[1]), "it has a word too few"),
        (
            uniform(3, &[1, 0], &[f32::NAN.to_bits()]),
            "it is not a number",
        ),
        (uniform(3, &[2], &[0, 0x7FF0_0000]), "it is infinite"),
    ] {
        assert!(!known.takes(fact), "taken, though {flaw}");
    }
}

#[test]
fn a_snapshot_does_not_see_later_facts() {
    let before = shader().given([dead("then"), synonym("int_1", "live")]);
    let after = before
        .clone()
        .given([dead("merge"), synonym("live", "vector.0")]);
    assert!(after.facts.is_dead(named("merge")) && after.equal("int_1", "vector.0"));
    assert!(!before.facts.is_dead(named("merge")) && !before.equal("int_1", "vector.0"));
}
