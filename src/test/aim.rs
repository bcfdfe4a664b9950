//! What a candidate may change about the way in which one of our own tests runs it.

use serde_json::Value;

use super::CommandLine;
use super::vulkan::{AGAINST_INTERPRETER, COMPARE};
use crate::pipeline::{Setup, Size};

/// The default changes nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Aim {
    pub standard: Standard,
    /// In the place of `--size`.
    pub size: Option<Size>,
    /// In the place of `--groups`.
    pub groups: Option<[u32; 3]>,
}

/// What a driver's results are compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standard {
    /// Whatever the test's command says.
    #[default]
    AsGiven,
    /// The interpreter's, in the place of the original's.
    Interpreter,
}

impl Aim {
    pub const AT_INTERPRETER: Aim = Aim {
        standard: Standard::Interpreter,
        size: None,
        groups: None,
    };

    pub fn command(self, mut command: CommandLine) -> CommandLine {
        if self.standard == Standard::Interpreter && command.has_option(COMPARE) {
            command = command
                .without_option(COMPARE)
                .with_options([AGAINST_INTERPRETER]);
        }
        for (name, value) in [
            ("--size", self.size_text()),
            ("--groups", self.groups_text()),
        ] {
            if let Some(value) = value {
                command = command.without_option(name).with_options([name, &value]);
            }
        }
        command
    }

    pub fn setup(self, setup: &Setup) -> Setup {
        Setup {
            size: self.size.unwrap_or(setup.size),
            groups: self.groups.unwrap_or(setup.groups),
            ..setup.clone()
        }
    }

    pub fn size_text(self) -> Option<String> {
        self.size.map(|size| size.to_string())
    }

    pub fn groups_text(self) -> Option<String> {
        self.groups.map(|[x, y, z]| format!("{x}x{y}x{z}"))
    }

    /// Its part in a digest, if it changes anything.
    pub(super) fn to_json(self) -> Option<Value> {
        let is_marked = self.standard == Standard::Interpreter;
        (self != Aim::default())
            .then(|| serde_json::json!([is_marked, self.size_text(), self.groups]))
    }
}
