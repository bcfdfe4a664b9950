//! Running a search to its end, with tests side by side.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Question, Search};

/// Whatever tests candidates and remembers the answers.
pub trait Oracle<C> {
    /// Why the search must end early.
    type Stop;

    /// How many tests may run at once.
    fn jobs(&self) -> usize;

    fn known(&self, candidate: &C) -> Option<bool>;

    /// Blocks until some test finishes. `wanted` holds unanswered candidates, most urgent first: the
    /// first must be tested, the rest are worth a spare job, and any other test may be cancelled.
    fn work(&mut self, wanted: &[&C]) -> Result<(), Self::Stop>;

    /// Whether a search should go on looking for a candidate. This is also the time to show progress.
    fn goes_on(&self) -> bool {
        true
    }

    /// The search has taken this candidate as its best so far.
    fn accept(&mut self, candidate: &C);

    /// The search has passed over this candidate, to which it had given these odds.
    fn reject(&mut self, _candidate: &C, _odds: f64) -> Result<(), Self::Stop> {
        Ok(())
    }
}

/// The tree of possible futures, grown only where it is looked at.
struct Node<S: Search> {
    state: S,
    question: Option<Question<S>>,
    next: [OnceCell<Rc<Node<S>>>; 2],
}

impl<S: Search> Node<S> {
    fn new(state: S, oracle: &impl Oracle<S::Candidate>) -> Rc<Self> {
        Rc::new(Node {
            question: state.ask_while(&|| oracle.goes_on()),
            state,
            next: Default::default(),
        })
    }

    fn after(
        &self,
        question: &Question<S>,
        interesting: bool,
        oracle: &impl Oracle<S::Candidate>,
    ) -> &Rc<Self> {
        let state = if interesting {
            &question.if_interesting
        } else {
            &question.otherwise
        };
        self.next[usize::from(interesting)].get_or_init(|| Node::new(state.clone(), oracle))
    }
}

/// Returns the search's last state.
pub fn drive<S: Search, O: Oracle<S::Candidate>>(search: S, oracle: &mut O) -> Result<S, O::Stop> {
    let mut node = Node::new(search, oracle);
    while let Some(question) = &node.question {
        match oracle.known(&question.candidate) {
            Some(interesting) => {
                if interesting {
                    oracle.accept(&question.candidate);
                } else {
                    oracle.reject(&question.candidate, question.odds)?;
                }
                node = node.after(question, interesting, oracle).clone();
            }
            None => oracle.work(&likeliest(&node, oracle))?,
        }
    }
    Ok(node.state.clone())
}

/// The unanswered candidates that the search is most likely to reach.
fn likeliest<'n, S: Search>(
    root: &'n Node<S>,
    oracle: &impl Oracle<S::Candidate>,
) -> Vec<&'n S::Candidate> {
    // More than can run, so that a test is not cancelled for a small change in the odds.
    let count = 2 * oracle.jobs() - 1;
    // A long run of known answers is not worth following while a test could be started.
    let most_visits = 16 * count;
    let mut wanted = vec![];
    let mut frontier: Vec<(f64, &Node<S>, &Question<S>, bool)> = vec![];
    let (mut chance, mut node) = (1.0, root);
    for _ in 0..most_visits {
        if let Some(question) = &node.question {
            if let Some(answer) = oracle.known(&question.candidate) {
                frontier.push((chance, node, question, answer));
            } else {
                wanted.push(&question.candidate);
                frontier.push((chance * question.odds, node, question, true));
                frontier.push((chance * (1.0 - question.odds), node, question, false));
            }
        }
        let best = (0..frontier.len()).max_by(|&a, &b| frontier[a].0.total_cmp(&frontier[b].0));
        let Some(best) = best.filter(|_| wanted.len() < count) else {
            break;
        };
        let (reach, parent, question, answer) = frontier.swap_remove(best);
        (chance, node) = (reach, parent.after(question, answer, oracle));
    }
    wanted
}
