//! What follows from synonyms and equations, at once or in the closure.

use proptest::prelude::*;

use super::{Known, equation, named, synonym};
use crate::spirv::Op;

/// A module of undefined values, by type: `[("int", "x y")]`. Facts do not ask how values are computed.
fn values(declarations: &[(&str, &str)]) -> Known {
    let mut listing = String::from(
        "
          %pair = OpTypeStruct %vec2 %float
          %twin_pair = OpTypeStruct %vec2 %float
          %array = OpTypeArray %float %uint_20
          %entry = OpLabel
    ",
    );
    for (ty, names) in declarations {
        listing.extend(
            names
                .split(' ')
                .map(|name| format!("%{name} = OpUndef %{ty}\n")),
        );
    }
    Known::about(&(listing + "OpReturn"))
}

fn integers() -> Known {
    values(&[("int", "x y x2 y2 inner outer negated")])
}

impl Known {
    fn closed(mut self, largest_class: usize) -> Known {
        self.facts.close_synonyms(&self.module, largest_class);
        self
    }

    fn without(mut self, value: &str) -> Known {
        self.module.delete(self.module.site(named(value)).unwrap());
        self
    }
}

// Synonyms

#[test]
fn a_value_is_its_own_synonym_only_once_it_is_named() {
    let known = integers().given([synonym("x", "x2")]);
    assert!(known.equal("x", "x") && !known.equal("y", "y"));
}

#[test]
fn synonyms_stay_linked_through_a_deleted_value() {
    let known = integers()
        .given([synonym("x", "inner"), synonym("inner", "y")])
        .without("inner");
    assert!(known.equal("y", "x"));
}

#[test]
fn equal_composites_have_equal_parts_at_every_depth() {
    let known =
        values(&[("pair", "p q"), ("vec2", "v")]).given([synonym("p", "q"), synonym("q.0", "v")]);
    assert!(
        known.equal("p.1", "q.1") && known.equal("p.0.1", "q.0.1") && known.equal("p.0.1", "v.1")
    );
    assert!(!known.equal("p.0.0", "v.1"));
}

#[test]
fn of_long_arrays_only_the_first_ten_elements_and_the_last_are_matched() {
    let known = values(&[("array", "a b")]).given([synonym("a", "b")]);
    let matched: Vec<u32> = (0..20)
        .filter(|at| known.equal(&format!("a.{at}"), &format!("b.{at}")))
        .collect();
    assert_eq!(matched, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 19]);
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn synonyms_are_the_connected_components_of_the_facts(
        links in prop::collection::vec((0..8usize, 0..8usize), 0..10),
    ) {
        const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let facts = links.iter().map(|&(a, b)| synonym(NAMES[a], NAMES[b]));
        let known = values(&[("int", &NAMES.join(" "))]).given(facts);
        let mut component: [usize; 8] = std::array::from_fn(|at| at);
        for &(a, b) in &links {
            component = component.map(|it| if it == component[a] { component[b] } else { it });
        }
        for a in 0..8 {
            for b in 0..a {
                prop_assert_eq!(known.equal(NAMES[a], NAMES[b]), component[a] == component[b]);
            }
        }
    }
}

// Equations

/// What `outer` is known to equal, where `inner = x op y`.
fn simplified(inner: Op, outer: Op, operands: &str) -> Vec<&'static str> {
    let known = integers().given([
        synonym("x2", "x"),
        synonym("y2", "y"),
        equation("inner", inner, "x y"),
        equation("outer", outer, operands),
        equation("negated", Op::SNegate, "outer"),
    ]);
    let outcomes = [
        ("outer", "x", "x"),
        ("outer", "y", "y"),
        ("negated", "x", "-x"),
        ("negated", "y", "-y"),
    ];
    outcomes
        .into_iter()
        .filter(|(a, b, _)| known.equal(a, b))
        .map(|(.., outcome)| outcome)
        .collect()
}

#[test]
fn adding_undoes_a_subtraction() {
    assert_eq!(simplified(Op::ISub, Op::IAdd, "inner y"), ["x"]);
    assert_eq!(simplified(Op::ISub, Op::IAdd, "y inner"), ["x"]);
}

#[test]
fn subtracting_cancels_a_term_of_a_sum() {
    assert_eq!(simplified(Op::IAdd, Op::ISub, "inner x"), ["y"]);
    assert_eq!(simplified(Op::IAdd, Op::ISub, "inner y"), ["x"]);
    assert_eq!(simplified(Op::IAdd, Op::ISub, "x inner"), ["-y"]);
    assert_eq!(simplified(Op::IAdd, Op::ISub, "y inner"), ["-x"]);
}

#[test]
fn subtracting_cancels_the_first_term_of_a_difference() {
    assert_eq!(simplified(Op::ISub, Op::ISub, "x inner"), ["y"]);
    assert_eq!(simplified(Op::ISub, Op::ISub, "inner x"), ["-y"]);
}

#[test]
fn a_synonym_of_a_term_cancels_it_too() {
    assert_eq!(simplified(Op::ISub, Op::IAdd, "inner y2"), ["x"]);
    assert_eq!(simplified(Op::IAdd, Op::ISub, "inner x2"), ["y"]);
}

#[test]
fn nothing_else_cancels() {
    for (inner, outer, operands) in [
        (Op::IAdd, Op::IAdd, "inner y"),
        (Op::ISub, Op::IAdd, "inner x"),
        (Op::ISub, Op::ISub, "inner y"),
        (Op::ISub, Op::ISub, "y inner"),
        (Op::IMul, Op::ISub, "inner y"),
    ] {
        assert!(
            simplified(inner, outer, operands).is_empty(),
            "{outer} {operands} of an {inner}"
        );
    }
}

#[test]
fn two_negations_cancel() {
    for (ty, op) in [("int", Op::SNegate), ("bool", Op::LogicalNot)] {
        let known = values(&[(ty, "x once twice")])
            .given([equation("once", op, "x"), equation("twice", op, "once")]);
        assert!(known.equal("twice", "x") && !known.equal("once", "x"));
    }
}

#[test]
fn an_equation_holds_for_the_synonyms_of_its_result() {
    for link in [synonym("inner", "y"), synonym("y", "inner")] {
        let known = integers().given([
            equation("inner", Op::SNegate, "x"),
            link,
            equation("outer", Op::SNegate, "y"),
        ]);
        assert!(known.equal("outer", "x"));
    }
}

#[test]
fn terms_that_become_synonyms_later_do_not_cancel() {
    let known = integers().given([
        equation("inner", Op::ISub, "x y"),
        equation("outer", Op::IAdd, "inner y2"),
        synonym("y", "y2"),
    ]);
    assert!(!known.equal("outer", "x"));
}

// Conversions

fn numbers() -> Known {
    values(&[
        ("int", "i j"),
        ("float", "f g h"),
        ("ivec2", "iv jv"),
        ("vec2", "fv gv"),
    ])
}

#[test]
fn a_bitcast_has_the_bits_of_its_operand() {
    let known = numbers().given([equation("fv", Op::Bitcast, "iv")]);
    assert!(known.equal("fv", "iv") && known.equal("fv.1", "iv.1"));
}

#[test]
fn like_conversions_of_one_integer_are_equal() {
    let known = numbers().given([
        equation("f", Op::ConvertSToF, "i"),
        equation("g", Op::ConvertSToF, "i"),
        equation("h", Op::ConvertUToF, "i"),
    ]);
    assert!(known.equal("f", "g"));
    assert!(!known.equal("f", "h") && !known.equal("f", "i"));
}

#[test]
fn conversions_become_equal_when_their_operands_do() {
    let known = numbers().given([
        equation("fv", Op::ConvertUToF, "iv"),
        equation("gv", Op::ConvertUToF, "jv"),
    ]);
    assert!(!known.equal("fv", "gv"));
    let known = known.given([synonym("iv", "jv")]);
    assert!(known.equal("fv", "gv") && known.equal("fv.0", "gv.0"));
}

#[test]
fn a_deleted_conversion_counts_only_through_a_surviving_synonym() {
    let converted = numbers().given([equation("f", Op::ConvertSToF, "i")]);
    let again = || [equation("g", Op::ConvertSToF, "i")];
    assert!(
        !converted
            .clone()
            .without("f")
            .given(again())
            .equal("g", "f")
    );
    assert!(
        converted
            .given([synonym("h", "f")])
            .without("f")
            .given(again())
            .equal("g", "h")
    );
}

// The closure

fn vectors_with_equal_parts() -> Known {
    values(&[("vec2", "u v"), ("float", "f")]).given([
        synonym("u.0", "v.0"),
        synonym("u.1", "f"),
        synonym("v.1", "f"),
    ])
}

#[test]
fn equal_parts_make_equal_wholes_only_in_the_closure() {
    let known = vectors_with_equal_parts();
    assert!(!known.equal("u", "v"));
    assert!(known.closed(100).equal("u", "v"));
}

#[test]
fn every_part_must_match_in_its_own_position() {
    let vectors = || values(&[("vec2", "u v")]);
    assert!(
        !vectors()
            .given([synonym("u.0", "v.0")])
            .closed(100)
            .equal("u", "v")
    );
    assert!(
        !vectors()
            .given([synonym("u.0", "v.1"), synonym("u.1", "v.0")])
            .closed(100)
            .equal("u", "v")
    );
}

#[test]
fn the_closure_climbs_through_nested_composites_of_one_type() {
    let parts = |other| {
        [".0.0", ".0.1", ".1"].map(|path| synonym(&format!("p{path}"), &format!("{other}{path}")))
    };
    let known = values(&[("pair", "p q"), ("twin_pair", "twin")])
        .given(parts("q"))
        .given(parts("twin"))
        .closed(100);
    assert!(known.equal("p", "q"));
    assert!(known.equal("p.0", "twin.0") && !known.equal("p", "twin"));
}

#[test]
fn the_closure_skips_large_classes_and_deleted_values() {
    assert!(vectors_with_equal_parts().closed(3).equal("u", "v"));
    assert!(!vectors_with_equal_parts().closed(2).equal("u", "v"));
    assert!(
        !vectors_with_equal_parts()
            .without("v")
            .closed(100)
            .equal("u", "v")
    );
}

#[test]
fn the_closure_runs_again_only_after_a_new_synonym() {
    let known = vectors_with_equal_parts().closed(2).closed(100);
    assert!(!known.equal("u", "v"));
    assert!(
        known
            .given([synonym("u.0", "f")])
            .closed(100)
            .equal("u", "v")
    );
}

#[test]
fn a_synonym_of_a_deeply_nested_type_takes_bounded_memory() {
    let arrays =
        (1..300).map(|depth| format!("%t{depth} = OpTypeArray %t{} %uint_10\n", depth - 1));
    let types = format!(
        "%t0 = OpTypeArray %float %uint_10\n{}",
        arrays.collect::<String>()
    );
    let known = Known::about(&(types + "%a = OpUndef %t299\n%b = OpUndef %t299"))
        .given([synonym("a", "b")]);
    assert!(known.equal("a.0.0", "b.0.0"));
    assert!(
        known
            .facts
            .named_data()
            .map(|datum| datum.path.len())
            .sum::<usize>()
            < 2_000_000
    );
}
