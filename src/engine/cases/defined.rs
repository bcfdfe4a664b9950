//! Cutting down a module that must stay well defined, and then the picture or the dispatch.
//!
//! The module stays well defined on all of the inputs that the user gave, so the picture shrinks only
//! once the module has. The passes sample the invocation that went wrong. As that may have changed
//! along the way, a picture that is still large gets a second round.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::module::Aimed;
use crate::engine::{Case, Engine, Stop};
use crate::interpreter::{Invocation, Trace};
use crate::pipeline::reflect::group_size;
use crate::pipeline::{Command, Size, Stage, Workload};
use crate::reduce::{Interface, Memory, Reduction, Refusal, Run, Scope};
use crate::search::{Question, Search};
use crate::spirv::{Id, Module};
use crate::test::Aim;
use crate::test::reference::{Failing, Flaws, Guard, Objection};

const MOST_ROUNDS: usize = 2;

/// Makes the workload that runs a module.
pub(super) type Staging = dyn Fn(&Module, Aim) -> Result<Workload, Objection>;

/// What the runs of one round share.
pub(super) struct Round {
    pub guard: Rc<Guard>,
    pub staging: Rc<Staging>,
    pub aim: Aim,
    /// The pixel that went wrong, if the test has said.
    pub pixel: Option<[u32; 2]>,
}

struct GuardedRun {
    round: Rc<Round>,
    module: Module,
    /// As the test runs it.
    workload: Workload,
    flaws: Flaws,
    trace: OnceCell<Trace>,
}

impl Round {
    /// A run of a module that has no more than the `most` flaws.
    pub fn run(self: &Rc<Self>, module: &Module, most: Flaws) -> Result<Rc<dyn Run>, Objection> {
        let whole = Aim {
            size: None,
            groups: None,
            ..self.aim
        };
        let mut workload = (self.staging)(module, whole)?;
        let flaws = self.guard.check(&workload, most)?;
        if self.aim != whole {
            workload = (self.staging)(module, self.aim)?;
            self.guard.flaws_of(&workload, flaws)?;
        }
        let (round, module) = (self.clone(), module.clone());
        Ok(Rc::new(GuardedRun {
            round,
            module,
            workload,
            flaws,
            trace: OnceCell::new(),
        }))
    }
}

impl Run for GuardedRun {
    fn trace(&self) -> &Trace {
        self.trace.get_or_init(|| {
            let sample = invocation_to_sample(&self.workload, &self.module, self.round.pixel);
            self.round.guard.trace(&self.workload, &self.module, sample)
        })
    }

    fn next(&self, candidate: &Module) -> Result<Rc<dyn Run>, Refusal> {
        self.round
            .run(candidate, self.flaws)
            .map_err(|objection| match objection {
                Objection::NotDefined {
                    uninitialised: Some(variable),
                    ..
                } => Refusal::Uninitialised(variable),
                _ => Refusal::Other,
            })
    }
}

/// That of the failing pixel, or else the middle one. Of a dispatch the last, which is the failing one
/// once the dispatch has shrunk.
fn invocation_to_sample(
    workload: &Workload,
    module: &Module,
    pixel: Option<[u32; 2]>,
) -> Option<Invocation> {
    let stage = Stage::of(module.section(crate::spirv::Section::EntryPoints).first()?)?;
    workload.steps().find_map(|command| match (command, stage) {
        (Command::Dispatch { pipeline, groups }, Stage::Compute) => {
            let size = group_size(workload[*pipeline].shader(stage)?).ok()?;
            let [workgroup, local] =
                [*groups, size].map(|counts| counts.map(|it| it.saturating_sub(1)));
            Some(Invocation::Compute { workgroup, local })
        }
        (Command::Draw(draw), Stage::Fragment) => {
            let Size { width, height } = workload[draw.pipeline].graphics()?.size;
            Some(Invocation::Pixel(pixel.unwrap_or([width / 2, height / 2])))
        }
        (Command::Draw(draw), Stage::Vertex) => Some(Invocation::Vertex {
            index: draw.vertex_count / 2,
            instance: 0,
        }),
        _ => None,
    })
}

/// `None` unless the test demands that candidates are well defined.
pub(super) fn guard_of<K: Case>(engine: &Engine<K>) -> Option<Rc<Guard>> {
    let screen = engine.tester.screen.as_ref()?;
    Some(screen.guard.clone()).filter(|guard| guard.keeps_defined())
}

/// The pixel that the test found wrong in the best candidate.
pub(super) fn failing_pixel<K: Case>(engine: &Engine<K>) -> Option<[u32; 2]> {
    Failing::in_output(engine.output_for_best())?.pixel()
}

pub(super) fn reduce<K: Case>(
    engine: &mut Engine<K>,
    guard: &Rc<Guard>,
    mut best: Aimed,
    interface: Interface,
    touched: &FxHashSet<Id>,
    to_content: &impl Fn(&Aimed) -> K::Content,
) -> Result<(), Stop> {
    let reference = guard.reference.clone();
    let staging: Rc<Staging> =
        Rc::new(move |module, aim| reference.workload_of_module(module, aim));
    for number in 0..MOST_ROUNDS {
        let (aim, pixel) = (best.aim, failing_pixel(engine));
        let round = Rc::new(Round {
            guard: guard.clone(),
            staging: staging.clone(),
            aim,
            pixel,
        });
        let Ok(run) = round.run(&best.module, Flaws::ANY) else {
            return engine.go_on();
        };
        // The first round has renumbered the ids.
        let touched = if number == 0 {
            touched.clone()
        } else {
            FxHashSet::default()
        };
        let to_candidate = move |module: &Module| {
            Some(Aimed {
                module: module.clone(),
                aim,
            })
        };
        let reduction = Reduction::new(
            (best.module.clone(), best),
            Scope::Defined(interface),
            touched,
            Memory::default(),
            to_candidate,
        );
        let reduction = reduction.starting_from(Some(run));
        best = engine
            .unscreened(|engine| engine.search("reducing the shader", reduction, to_content))?
            .best;

        let Some(narrowing) = Narrowing::new(guard, &best, failing_pixel(engine)) else {
            break;
        };
        let end = engine
            .unscreened(|engine| engine.search("shrinking the inputs", narrowing, to_content))?;
        best = end.best;
        if end.counts == [1; 3] || best.aim == aim && failing_pixel(engine) == pixel {
            break;
        }
    }
    Ok(())
}

/// A search for the smallest picture or dispatch. After a few guesses, it bisects each axis in turn.
#[derive(Clone)]
struct Narrowing {
    guard: Rc<Guard>,
    best: Aimed,
    /// Those of `best`, on any smaller inputs too.
    flaws: Flaws,
    is_dispatch: bool,
    /// The pixels or workgroups of `best`, along each axis.
    counts: [u32; 3],
    /// The largest counts that have failed.
    too_few: [u32; 3],
    /// The next comes last.
    guesses: Vec<[u32; 3]>,
}

impl Narrowing {
    /// `None` if the test's inputs are not ours to change.
    fn new(guard: &Rc<Guard>, best: &Aimed, pixel: Option<[u32; 2]>) -> Option<Narrowing> {
        let setup = best.aim.setup(guard.reference.shrinkable_setup()?);
        let workload = guard
            .reference
            .workload_of_module(&best.module, best.aim)
            .ok()?;
        let is_dispatch = matches!(workload.commands[..], [Command::Dispatch { .. }]);
        let corner = pixel
            .filter(|_| !is_dispatch)
            .map(|[x, y]| [x + 1, y + 1, 1]);
        Some(Narrowing {
            guard: guard.clone(),
            best: best.clone(),
            flaws: guard.flaws_of(&workload, Flaws::ANY).ok()?,
            is_dispatch,
            counts: if is_dispatch {
                setup.groups
            } else {
                [setup.size.width, setup.size.height, 1]
            },
            too_few: [0; 3],
            guesses: corner.into_iter().chain([[1; 3]]).collect(),
        })
    }

    /// The next counts to try. This goes on as if they had failed.
    fn next_counts(&mut self) -> Option<[u32; 3]> {
        while let Some(guess) = self.guesses.pop() {
            if guess != self.counts && (0..3).all(|axis| guess[axis] <= self.counts[axis]) {
                return Some(guess);
            }
        }
        let axis = (0..3).find(|&axis| self.too_few[axis] + 1 < self.counts[axis])?;
        self.too_few[axis] = self.too_few[axis].midpoint(self.counts[axis]);
        let mut counts = self.counts;
        counts[axis] = self.too_few[axis];
        Some(counts)
    }

    fn candidate(&self, counts @ [width, height, _]: [u32; 3]) -> Option<Aimed> {
        let aim = match self.is_dispatch {
            true => Aim {
                groups: Some(counts),
                ..self.best.aim
            },
            false => Aim {
                size: Some(Size { width, height }),
                ..self.best.aim
            },
        };
        let workload = self
            .guard
            .reference
            .workload_of_module(&self.best.module, aim)
            .ok()?;
        self.guard.flaws_of(&workload, self.flaws).ok()?;
        Some(Aimed {
            aim,
            module: self.best.module.clone(),
        })
    }
}

impl Search for Narrowing {
    type Candidate = Aimed;

    fn ask(&self) -> Option<Question<Narrowing>> {
        let mut otherwise = self.clone();
        loop {
            let too_few = otherwise.too_few;
            let counts = otherwise.next_counts()?;
            if let Some(candidate) = self.candidate(counts) {
                let if_interesting = Narrowing {
                    best: candidate.clone(),
                    counts,
                    too_few,
                    ..otherwise.clone()
                };
                return Some(Question {
                    candidate,
                    odds: 0.5,
                    if_interesting,
                    otherwise,
                });
            }
        }
    }
}
