//! Refusing candidates before they cost a test.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::candidate::Candidate;
use super::{Content, EngineError, Observer};
use crate::support::{Cancellation, Digest};
use crate::test::reference::{Demand, Guard, Objection};
use crate::test::{Harness, Input};

/// Its answers are not in the checkpoint, since they cost no run to find again.
pub struct Screen {
    pub guard: Rc<Guard>,
    answers: RefCell<HashMap<Digest, bool>>,
}

impl Screen {
    /// `None` if the test makes no demand. An input that must be well defined, and is not, is an error.
    pub fn new(
        harness: &Harness,
        input: &Input,
        subject: &'static str,
        cancellation: &Cancellation,
        observer: &dyn Observer,
    ) -> Result<Option<Screen>, EngineError> {
        let Some(reference) = harness.reference.as_ref().filter(|it| it.demand.is_some()) else {
            return Ok(None);
        };
        let guard = match Guard::new(reference, input, cancellation) {
            Ok(guard) => guard,
            Err(Objection::Cancelled) => return Err(EngineError::Cancelled),
            Err(
                Objection::NotDefined {
                    explanation: why, ..
                }
                | Objection::Unchecked(why),
            ) if reference.demand == Some(Demand::Ends) => {
                observer.warn(&format!("candidates that never end cannot be told from {subject}, and may hang the device: {why}"));
                return Ok(None);
            }
            Err(Objection::NotDefined { explanation, .. }) => {
                return Err(EngineError::NotDefined {
                    subject,
                    explanation,
                });
            }
            Err(Objection::Unchecked(reason)) => {
                return Err(EngineError::CannotInterpret { subject, reason });
            }
        };
        if guard.keeps_defined() && guard.flaws.unknown > 0 {
            let count = guard.flaws.unknown;
            observer.note(&format!(
                "precision leaves {count} of the results of {subject} open. No cut may add to those"
            ));
        }
        Ok(Some(Screen {
            guard: Rc::new(guard),
            answers: RefCell::default(),
        }))
    }

    pub fn admits(&self, candidate: &Candidate<impl Content>) -> bool {
        let mut answers = self.answers.borrow_mut();
        *answers
            .entry(candidate.digest().clone())
            .or_insert_with(|| self.guard.admits(candidate.input()))
    }
}
