//! Why a transformation does not apply.

use std::fmt;

use crate::spirv::Id;

/// A reason, in words for the user. Searches meet thousands, so it holds no allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    subject: Option<Id>,
    text: &'static str,
}

pub type Checked<T> = Result<T, Refusal>;

impl Refusal {
    /// `text` is a whole clause: "the weights are both zero".
    pub fn new(text: &'static str) -> Refusal {
        Refusal {
            subject: None,
            text,
        }
    }

    /// `text` follows the id: "is not a block".
    pub fn about(subject: impl Into<Id>, text: &'static str) -> Refusal {
        Refusal {
            subject: Some(subject.into()),
            text,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.subject {
            Some(id) => write!(f, "{id} {}", self.text),
            None => f.write_str(self.text),
        }
    }
}

/// Returns a [`Refusal`] unless the condition holds: `require!(ok, "clause")` or
/// `require!(ok, id, "is not …")`.
macro_rules! require {
    ($condition:expr, $text:literal $(,)?) => {
        let true = ($condition) else {
            return Err($crate::transform::Refusal::new($text));
        };
    };
    ($condition:expr, $subject:expr, $text:literal $(,)?) => {
        let true = ($condition) else {
            return Err($crate::transform::Refusal::about($subject, $text));
        };
    };
}
pub(super) use require;

/// Turns a failed lookup into a [`Refusal`].
pub trait OrRefuse<T> {
    fn or_refuse(self, text: &'static str) -> Checked<T>;
    fn or_blame(self, subject: impl Into<Id>, text: &'static str) -> Checked<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    fn or_refuse(self, text: &'static str) -> Checked<T> {
        self.ok_or(Refusal::new(text))
    }

    fn or_blame(self, subject: impl Into<Id>, text: &'static str) -> Checked<T> {
        self.ok_or_else(|| Refusal::about(subject, text))
    }
}
