//! Sorting shrunk cases by their likely cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::engine::Status;
use crate::test::reference::Diagnosis;
use crate::test::signature;
use crate::test::through::SPOILT;
use crate::test::vulkan::DIFFERENT;
use crate::transform::Role;

/// Cases with one signature. Where that says little, they also have the same kinds of transformation.
#[derive(Serialize)]
pub struct Group {
    pub signature: Option<String>,
    /// Those that remain in any case, without the ones that only enable others.
    pub kinds: BTreeSet<String>,
    /// The smallest first.
    pub cases: Vec<Reproducer>,
}

#[derive(Clone, Serialize)]
pub struct Reproducer {
    pub name: String,
    /// Of its results, within the output directory.
    pub folder: String,
    /// The smallest there that shows the bug.
    pub shader: &'static str,
    pub instructions: usize,
    pub transformations: usize,
    pub recorded: usize,
    pub status: Status,
    pub confirmed: Option<bool>,
    pub signature: Option<String>,
    /// All that remain.
    pub kinds: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
}

impl Reproducer {
    fn telling_kinds(&self) -> impl Iterator<Item = String> {
        let is_telling = |kind: &&String| Role::of(kind) == Role::Change;
        self.kinds.iter().filter(is_telling).cloned()
    }
}

/// The groups of one signature stand together. The commonest signature and group come first.
pub fn group(mut reproducers: Vec<Reproducer>) -> Vec<Group> {
    reproducers.sort_by_key(|it| (it.instructions, it.transformations, it.kinds.clone()));
    let mut by_signature: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
    for case in reproducers {
        // All wrong results print the same line.
        let is_vague = case
            .signature
            .as_deref()
            .is_none_or(|it| signature::is_vague(it) || [DIFFERENT, SPOILT].contains(&it));
        let kinds = BTreeSet::from_iter(case.telling_kinds().filter(|_| is_vague));
        // A bug must not hide behind a smaller case that shows none.
        let is_doubtful = case.diagnosis.as_ref().is_some_and(Diagnosis::is_doubtful);
        let alike = by_signature.entry(case.signature.clone()).or_default();
        alike.entry((is_doubtful, kinds)).or_default().push(case);
    }
    let mut by_signature = Vec::from_iter(by_signature);
    by_signature
        .sort_by_key(|(_, by_kinds)| Reverse(by_kinds.values().map(Vec::len).sum::<usize>()));
    let groups = by_signature.into_iter().flat_map(|(signature, by_kinds)| {
        let mut by_kinds = Vec::from_iter(by_kinds.into_values());
        by_kinds.sort_by_key(|cases| (Reverse(cases.len()), cases[0].instructions));
        by_kinds.into_iter().map(move |cases| Group {
            signature: signature.clone(),
            kinds: cases.iter().flat_map(Reproducer::telling_kinds).collect(),
            cases,
        })
    });
    groups.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(name: &str, signature: Option<&str>, instructions: usize, kinds: &str) -> Reproducer {
        Reproducer {
            name: name.into(),
            folder: name.into(),
            shader: "reduced.spv",
            instructions,
            transformations: kinds.split(' ').count(),
            recorded: 100,
            status: Status::Minimal,
            confirmed: Some(true),
            signature: signature.map(Into::into),
            diagnosis: None,
            kinds: kinds.split(' ').map(Into::into).collect(),
        }
    }

    #[test]
    fn a_specific_signature_is_one_group_whatever_the_kinds() {
        let signature = Some("SIGSEGV in fold < main");
        let groups = group(vec![
            case("large", signature, 90, "split_block add_dead_break"),
            case("small", signature, 50, "store"),
        ]);
        assert!(groups.len() == 1 && groups[0].cases[0].name == "small");
        assert_eq!(
            Vec::from_iter(&groups[0].kinds),
            ["add_dead_break", "store"]
        );
    }

    #[test]
    fn wrong_results_are_split_by_their_kinds() {
        let wrong = |kind| case(kind, Some(DIFFERENT), 10, kind);
        assert_eq!(
            group(vec![wrong("store"), wrong("add_dead_break")]).len(),
            2
        );
    }

    #[test]
    fn a_vague_signature_is_split_by_the_kinds_that_matter() {
        let groups = group(vec![
            case("other-crash", Some("SIGABRT"), 10, "add_dead_break"),
            case("other-kind", Some("SIGSEGV"), 20, "add_dead_break store"),
            case(
                "large",
                Some("SIGSEGV"),
                90,
                "add_type_boolean add_constant_boolean add_dead_break",
            ),
            case(
                "small",
                Some("SIGSEGV"),
                50,
                "split_block add_function replace_id_with_synonym add_dead_break",
            ),
            case("unsigned", None, 30, "add_dead_break"),
        ]);
        let names: Vec<Vec<&str>> = groups
            .iter()
            .map(|group| group.cases.iter().map(|it| &*it.name).collect())
            .collect();
        assert_eq!(
            names,
            [
                &["small", "large"][..],
                &["other-kind"],
                &["unsigned"],
                &["other-crash"]
            ]
        );
        assert_eq!(groups[0].kinds, ["add_dead_break".to_owned()].into());
    }
}
