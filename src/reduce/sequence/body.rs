//! The order of the tests on one added function.

use crate::reduce::{Locating, Reduction};
use crate::replay::Variant;
use crate::search::{Optimism, Question, Search, Stride};

#[derive(Clone)]
pub enum BodySearch {
    /// One test of the emptiest function that the other steps allow.
    Emptying(Reduction<Variant>),
    Locating(Locating<Variant>),
    /// The passes cut what is left.
    Cutting(Optimism<Reduction<Variant>>),
}

impl BodySearch {
    /// The bug needs something in this function.
    pub fn of_culprit(reduction: Reduction<Variant>) -> Self {
        BodySearch::Locating(Locating::new(reduction))
    }

    /// A function that only enables a culprit can usually be emptied at once.
    pub fn of_enabler(reduction: Reduction<Variant>) -> Self {
        BodySearch::Emptying(reduction)
    }

    /// For a function that has been cut down before.
    pub fn again(reduction: Reduction<Variant>) -> Self {
        BodySearch::Cutting(Optimism::new(reduction, Stride::FIRST))
    }

    fn all_at_once(reduction: Reduction<Variant>) -> Self {
        BodySearch::Cutting(Optimism::new(reduction, Stride::Everything))
    }

    pub fn reduction(&self) -> &Reduction<Variant> {
        match self {
            BodySearch::Emptying(reduction) => reduction,
            BodySearch::Locating(search) => &search.reduction,
            BodySearch::Cutting(optimism) => &optimism.search,
        }
    }
}

impl Search for BodySearch {
    type Candidate = Variant;

    fn ask(&self) -> Option<Question<Self>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        let all_at_once = || BodySearch::all_at_once(self.reduction().clone()).ask_while(goes_on);
        match self {
            BodySearch::Emptying(reduction) => Some(Question {
                otherwise: BodySearch::of_culprit(reduction.clone()),
                ..all_at_once()?
            }),
            BodySearch::Locating(search) => match search.ask_while(goes_on) {
                Some(question) => Some(question.map(|it| it, BodySearch::Locating)),
                None => all_at_once(),
            },
            BodySearch::Cutting(search) => {
                Some(search.ask_while(goes_on)?.map(|it| it, BodySearch::Cutting))
            }
        }
    }
}
