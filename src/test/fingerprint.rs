//! Telling whether stored verdicts came from this very test.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::reference::Demand;
use super::{TestSettings, WorkingFolder};
use crate::pipeline::{Setup, Targets};
use crate::recording::facts_file;
use crate::support::Digest;

/// Differs between tests that could give different verdicts. The time limit is not in it, since a
/// verdict that it decided says so. Nor is `--flaky`, which can use any earlier run as evidence.
#[derive(Clone)]
pub struct Fingerprint {
    /// The command's words, and the text of the scripts among them.
    command: Vec<u8>,
    /// This tells most rebuilds apart without reading hundreds of megabytes. `None` for our own
    /// program, so that an upgrade keeps its verdicts.
    program_size: Option<u64>,
    /// All else, as the later items of a JSON array.
    rest: String,
}

impl Fingerprint {
    pub fn of(test: &TestSettings) -> Fingerprint {
        let hang_limit = test.timeout.filter(|_| test.matchers.hang);
        let mut rest = vec![
            serde_json::json!(test.matchers.to_string()),
            test.repetition.fixed_runs().into(),
            (test.working_folder == WorkingFolder::Isolated).into(),
            test.validator.as_ref().map(ToString::to_string).into(),
            hang_limit.map(|limit| limit.as_secs_f64()).into(),
        ];
        rest.extend((!test.flags.is_empty()).then(|| test.flags.to_vec().into()));
        rest.extend(
            test.pipeline
                .as_ref()
                .map(|host| host.digest().as_str().into()),
        );
        rest.extend(inputs_of(test));
        let size = || test.command.program().metadata().map_or(0, |it| it.len());
        Fingerprint {
            command: test.command.words_and_scripts(),
            program_size: (!test.command.is_own_program()).then(size),
            rest: rest.iter().map(|item| format!(",{item}")).collect(),
        }
    }

    /// Nothing can tell one closure from another.
    pub fn of_closure() -> Fingerprint {
        Fingerprint {
            command: vec![],
            program_size: Some(0),
            rest: String::new(),
        }
    }

    pub fn digest(&self) -> Digest {
        self.with_program_size(self.program_size.unwrap_or(0))
    }

    fn with_program_size(&self, size: u64) -> Digest {
        let command = Digest::of(&[&self.command[..], &size.to_le_bytes()].concat());
        Digest::of(format!("[\"{}\"{}]", command.as_str(), self.rest).as_bytes())
    }

    /// Whether `stored` is the digest of this test.
    pub fn matches(&self, stored: &Digest) -> bool {
        self.matches_within(stored, &|digest| digest)
    }

    /// Whether `stored` is what `wrap` makes of the digest of this test.
    pub fn matches_within(&self, stored: &Digest, wrap: &dyn Fn(Digest) -> Digest) -> bool {
        let current = wrap(self.digest());
        if current == *stored || self.program_size.is_some() {
            return current == *stored;
        }
        // Triage asks the same for each of its cases.
        static ANSWERS: LazyLock<Mutex<HashMap<[Digest; 2], bool>>> = LazyLock::new(Mutex::default);
        let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        *answers
            .entry([current, stored.clone()])
            .or_insert_with(|| first_sizes().any(|it| wrap(self.with_program_size(it)) == *stored))
    }
}

/// What decides the candidates and their inputs, and is not in the command's words.
fn inputs_of(test: &TestSettings) -> impl Iterator<Item = serde_json::Value> {
    let describe = |it: &Setup| {
        serde_json::json!([
            it.size.to_string(),
            it.groups,
            it.entry,
            it.targets == Targets::Floats
        ])
    };
    let is_news = |it: &_| !test.command.is_own_program() && *it != describe(&Setup::default());
    let job = test.job_facts.as_ref().map(|it| facts_file(it).into());
    let demand = (test.demand == Some(Demand::Defined)).then(|| "keep defined".into());
    [demand, Some(describe(&test.setup)).filter(is_news), job]
        .into_iter()
        .flatten()
}

/// Release 0.1.0 put the size of its own program into the digest of a `--vulkan` test, and stored
/// it nowhere else. These are the sizes that its optimised builds can have, stripped or not. An ELF
/// file ends with a table of 8-byte words.
fn first_sizes() -> impl Iterator<Item = u64> {
    (8 << 20..20 << 20).step_by(8)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test::{CommandLine, Role};

    #[test]
    fn our_own_test_is_recognised_from_a_build_of_another_size() {
        let own = Fingerprint::of(&TestSettings::new(CommandLine::own(Role::Test).unwrap()));
        let stored = own.with_program_size((8 << 20) + 4096);
        assert!(stored != own.digest() && own.matches(&stored));

        let other = Fingerprint {
            program_size: Some(1),
            ..own
        };
        assert!(!other.matches(&stored));
    }
}
