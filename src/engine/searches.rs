//! Driving a case's searches, and keeping track of the path that they take.

use super::candidate::Candidate;
use super::tester::Step;
use super::{Case, Content, Engine, Event, Progress, Stop};
use crate::search::{Oracle, Question, Search, drive};
use crate::test::policy::Purpose;

/// A candidate with no better odds is expected to fail, so its rejection is never in doubt.
const LONG_SHOT: f64 = 0.2;

/// The way from the input to the best candidate.
pub struct Trail<C> {
    /// Every accepted candidate, from the input on.
    pub accepted: Vec<Candidate<C>>,
    /// The state after each of them.
    pub history: Vec<Progress>,
    /// How many had been accepted when the first stage ended.
    first_stage: Option<usize>,
    pub streak: Streak<C>,
    /// The latest rejection, until a smaller candidate is accepted.
    pub last_rejection: Option<Candidate<C>>,
    /// Whether its prior has risen since its runs were last weighed.
    pub is_in_doubt: bool,
}

/// The rejections since the best candidate was accepted.
pub struct Streak<C> {
    /// How likely they all were, if the best candidate has the bug.
    pub chance: f64,
    /// The number of the latest run among them and the best candidate's own.
    pub last_run: u64,
    /// Those that would need more runs before the best candidate could be called minimal.
    pub unsure: Vec<Candidate<C>>,
}

impl<C> Streak<C> {
    fn after(last_run: u64) -> Self {
        Streak {
            chance: 1.0,
            last_run,
            unsure: vec![],
        }
    }
}

impl<C> Trail<C> {
    pub fn new(input: Candidate<C>) -> Self {
        Trail {
            accepted: vec![input],
            history: vec![],
            first_stage: None,
            streak: Streak::after(0),
            last_rejection: None,
            is_in_doubt: false,
        }
    }

    pub fn best(&self) -> &Candidate<C> {
        self.accepted.last().expect("the input is always there")
    }

    /// The first stage's result, or the best so far.
    pub fn first_result(&self) -> &Candidate<C> {
        let count = self.first_stage.unwrap_or(usize::MAX);
        &self.accepted[count.min(self.accepted.len()) - 1]
    }

    pub fn end_stage(&mut self) {
        self.first_stage.get_or_insert(self.accepted.len());
    }
}

impl<C: Content> Trail<C> {
    /// After a wrong "no", a bisection hears only "yes" as it closes in from above. So each larger
    /// candidate that is accepted makes the last rejection more doubtful, by Bayes's rule.
    fn weigh_last_rejection(&mut self, accepted: &Candidate<C>) {
        self.last_rejection
            .take_if(|it| it.size() >= accepted.size());
        if let Some(Candidate { prior, .. }) = &mut self.last_rejection {
            *prior /= *prior + (1.0 - *prior) * accepted.prior;
            self.is_in_doubt = true;
        }
    }
}

impl<K: Case> Engine<'_, K> {
    /// The smallest candidate that is known to be interesting.
    pub fn best(&self) -> &K::Content {
        self.trail.best().content()
    }

    /// For a case whose own work has ended early, which a cancellation may be the cause of.
    pub fn go_on(&self) -> Result<(), Stop> {
        match self.tester.context.cancellation.is_cancelled() {
            true => Err(Stop::Cancelled),
            false => Ok(()),
        }
    }

    /// What the test printed for the best candidate.
    pub fn output_for_best(&self) -> &str {
        let entry = self.tester.entry(self.trail.best());
        entry
            .and_then(|it| it.observed.as_ref())
            .map_or("", |it| &it.output)
    }

    /// For searches that check their candidates for themselves.
    pub fn unscreened<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let screen = self.tester.screen.take();
        let result = work(self);
        self.tester.screen = screen;
        result
    }

    /// Tests one candidate, which becomes the best if it is interesting.
    pub fn offer(&mut self, phase: &'static str, content: K::Content) -> Result<bool, Stop> {
        let end = self.search(phase, Offer::Open(content), Clone::clone)?;
        Ok(matches!(end, Offer::Taken))
    }

    /// Runs a search to its end, and returns its last state. `phase` says what it does, in words for
    /// the user, and `to_content` turns its candidates into the case's.
    pub fn search<S: Search>(
        &mut self,
        phase: &'static str,
        search: S,
        to_content: impl Fn(&S::Candidate) -> K::Content,
    ) -> Result<S, Stop> {
        let flags = self.trail.best().flags().clone();
        self.drive(phase, search, &|candidate| {
            Candidate::new(to_content(candidate), flags.clone())
        })
    }

    pub(super) fn drive<S: Search>(
        &mut self,
        phase: &'static str,
        search: S,
        lift: &dyn Fn(&S::Candidate) -> Candidate<K::Content>,
    ) -> Result<S, Stop> {
        self.tester.progress.phase = phase;
        let end = drive(Lifted { search, lift }, self)?;
        // A search that sees the cancellation ends as if it were done.
        self.go_on()?;
        Ok(end.search)
    }

    pub(super) fn return_to_input(&mut self) {
        let input = self.trail.accepted[0].clone();
        self.trail = Trail::new(input);
        self.note_new_best();
    }

    pub(super) fn note_new_best(&mut self) {
        let best = self.trail.best();
        let (size, run) = (best.size(), self.tester.entry(best).map_or(0, |it| it.runs));
        let progress = &mut self.tester.progress;
        (progress.transformations, progress.instructions) =
            (size.transformations, size.instructions);
        self.trail.history.push(Progress {
            tests: run,
            ..*progress
        });
        self.trail.streak = Streak::after(run);
        self.disk.is_stale = true;
    }

    /// Waits for one run, and deals with one that could not tell.
    pub(super) fn test_some(
        &mut self,
        wanted: &[&Candidate<K::Content>],
        purpose: Purpose,
    ) -> Result<(), Stop> {
        self.save_if_stale()?;
        match self.tester.step(wanted, purpose)? {
            Step::Inconclusive(candidate, reason) => self.skip_or_stop(&candidate, reason),
            Step::Recorded(_) | Step::Cancelled => Ok(()),
        }
    }
}

impl<K: Case> Oracle<Candidate<K::Content>> for Engine<'_, K> {
    type Stop = Stop;

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn known(&self, candidate: &Candidate<K::Content>) -> Option<bool> {
        self.tester.known(candidate)
    }

    fn work(&mut self, wanted: &[&Candidate<K::Content>]) -> Result<(), Stop> {
        if std::mem::take(&mut self.trail.is_in_doubt) {
            let doubtful = Vec::from_iter(self.trail.last_rejection.clone());
            // That may have settled some of those that are wanted, so the search must look again.
            return self.make_sure_of(&doubtful, Purpose::Doubt);
        }
        self.test_some(wanted, Purpose::Search)
    }

    fn goes_on(&self) -> bool {
        self.tester.show_progress_if_due();
        self.go_on().is_ok()
    }

    fn accept(&mut self, candidate: &Candidate<K::Content>) {
        self.trail.weigh_last_rejection(candidate);
        self.trail.accepted.push(candidate.clone());
        self.note_new_best();
        self.tester
            .context
            .observer
            .event(Event::Improved(Progress {
                tests: self.tester.total_runs(),
                ..self.tester.progress
            }));
    }

    fn reject(&mut self, candidate: &Candidate<K::Content>, odds: f64) -> Result<(), Stop> {
        if self.tester.context.cancellation.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let Some(entry) = self.tester.entry(candidate) else {
            return Ok(());
        };
        self.trail.last_rejection = (odds > LONG_SHOT).then(|| candidate.clone());
        let streak = &mut self.trail.streak;
        streak.last_run = streak.last_run.max(entry.runs);
        streak.chance *= 1.0 - odds;
        if self.tester.is_unsure(candidate, Purpose::Minimality) {
            streak.unsure.push(candidate.clone());
        }
        if streak.chance < self.tester.context.harness.policy.least_likely_streak() {
            log::info!("so many rejections in a row are unlikely; testing the best again");
            self.confirm_best()?;
            // If it has the bug after all, the search is just too hopeful. So be slower to doubt.
            self.trail.streak.chance = self.trail.streak.chance.recip();
        }
        Ok(())
    }
}

/// A search of one question.
#[derive(Clone)]
enum Offer<C> {
    Open(C),
    Taken,
    Declined,
}

impl<C: Clone> Search for Offer<C> {
    type Candidate = C;

    fn ask(&self) -> Option<Question<Self>> {
        let Offer::Open(content) = self else {
            return None;
        };
        Some(Question {
            candidate: content.clone(),
            odds: 0.5,
            if_interesting: Offer::Taken,
            otherwise: Offer::Declined,
        })
    }
}

/// A search whose candidates are turned into the engine's, once each.
struct Lifted<'l, S: Search, C> {
    search: S,
    lift: &'l dyn Fn(&S::Candidate) -> Candidate<C>,
}

impl<S: Search, C> Clone for Lifted<'_, S, C> {
    fn clone(&self) -> Self {
        Lifted {
            search: self.search.clone(),
            lift: self.lift,
        }
    }
}

impl<S: Search, C: Content> Search for Lifted<'_, S, C> {
    type Candidate = Candidate<C>;

    fn ask(&self) -> Option<Question<Self>> {
        self.ask_while(&|| true)
    }

    fn ask_while(&self, goes_on: &dyn Fn() -> bool) -> Option<Question<Self>> {
        let question = self.search.ask_while(goes_on)?;
        let lift = self.lift;
        Some(Question {
            candidate: lift(&question.candidate).with_prior(question.odds),
            odds: question.odds,
            if_interesting: Lifted {
                search: question.if_interesting,
                lift,
            },
            otherwise: Lifted {
                search: question.otherwise,
                lift,
            },
        })
    }
}
