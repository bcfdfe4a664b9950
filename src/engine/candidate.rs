//! Something that may be put to the test.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::{Content, Size};
use crate::support::Digest;
use crate::test::Input;
use crate::test::policy::EVEN_ODDS;

/// A case's content, with the flags for its test. Its bytes are made on first use, since a search
/// proposes more than is ever tested. Clones share them.
#[derive(Clone)]
pub struct Candidate<C> {
    shared: Rc<Shared<C>>,
    /// The chance that it is interesting, apart from its own runs.
    pub prior: f64,
}

struct Shared<C> {
    content: C,
    flags: Arc<[String]>,
    input: OnceCell<(Input, Digest)>,
    size: OnceCell<Size>,
}

impl<C: Content> Candidate<C> {
    pub fn new(content: C, flags: Arc<[String]>) -> Self {
        let shared = Rc::new(Shared {
            content,
            flags,
            input: OnceCell::new(),
            size: OnceCell::new(),
        });
        Candidate {
            shared,
            prior: EVEN_ODDS,
        }
    }

    pub fn with_prior(self, prior: f64) -> Self {
        Candidate { prior, ..self }
    }

    pub fn content(&self) -> &C {
        &self.shared.content
    }

    pub fn flags(&self) -> &Arc<[String]> {
        &self.shared.flags
    }

    pub fn size(&self) -> Size {
        *self.shared.size.get_or_init(|| self.content().size())
    }

    pub fn input(&self) -> &Input {
        &self.input_and_digest().0
    }

    pub fn digest(&self) -> &Digest {
        &self.input_and_digest().1
    }

    fn input_and_digest(&self) -> &(Input, Digest) {
        self.shared.input.get_or_init(|| {
            let input = Input {
                flags: self.flags().clone(),
                ..self.content().input()
            };
            let digest = input.digest();
            (input, digest)
        })
    }
}
