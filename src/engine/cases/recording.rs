//! A recording: first its sequence shrinks, and then, if asked, the shader that is left.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::defined;
use super::module::{Aimed, reduce_module};
use crate::engine::summary::{Instructions, MinimalSummary, Remaining, Transformations};
use crate::engine::{
    Case, Content, Engine, EngineError, MINIMAL_SHADER, Observer, REDUCED_BUNDLE, REDUCED_SHADER,
    ResultFile, Shaders, Size, Status, Stop, Summary, validate,
};
use crate::recording::Opened;
use crate::reduce::sequence::Phase;
use crate::reduce::{self, Interface};
use crate::replay::{Placed, Variant};
use crate::spirv::Module;
use crate::support::Digest;
use crate::test::reference::{Guard, Sought};
use crate::test::{Aim, Filter, Input};

pub struct RecordingCase<'o> {
    opened: &'o Opened,
    full: Variant,
    /// Of the original and the full variant.
    sizes: [usize; 2],
    /// What may happen to the interface, if the shader itself is to be cut.
    deep: Option<Interface>,
}

#[derive(Clone, Copy)]
pub enum Stage {
    Sequence,
    Shader(Interface),
}

#[derive(Clone)]
pub struct Shader {
    variant: Variant,
    /// What is left of the shader, once that has been cut.
    cut: Option<Aimed>,
}

impl<'o> RecordingCase<'o> {
    /// Fails if no transformation applies, and warns if some do not.
    pub fn new(
        opened: &'o Opened,
        deep: Option<Interface>,
        observer: &dyn Observer,
    ) -> Result<Self, EngineError> {
        let (full, fit) = Variant::replay(&opened.recording, opened.recording.len());
        fit.facts_warning(opened)
            .inspect(|warning| observer.warn(warning));
        match fit.skip_warning(opened) {
            Some(why) if full.steps().is_empty() => return Err(EngineError::NothingApplies(why)),
            None if full.steps().is_empty() => {
                return Err(EngineError::NoTransformations(opened.sequence.clone()));
            }
            Some(warning) => observer.warn(&warning),
            None => {}
        }
        let original = full.context_after(0).module.instruction_count();
        Ok(RecordingCase {
            opened,
            sizes: [original, full.module().instruction_count()],
            full,
            deep,
        })
    }
}

impl Shader {
    fn of(variant: &Variant) -> Shader {
        Shader {
            variant: variant.clone(),
            cut: None,
        }
    }

    fn module(&self) -> &Module {
        self.cut
            .as_ref()
            .map_or(self.variant.module(), |cut| &cut.module)
    }

    fn aimed(&self) -> Aimed {
        self.cut
            .clone()
            .unwrap_or_else(|| Aimed::as_given(self.variant.module()))
    }

    fn with_cut(&self, cut: &Aimed) -> Shader {
        Shader {
            variant: self.variant.clone(),
            cut: Some(cut.clone()),
        }
    }
}

impl Content for Shader {
    fn input(&self) -> Input {
        match &self.cut {
            Some(cut) => cut.input(),
            None => Input::shader(self.variant.binary()),
        }
    }

    fn size(&self) -> Size {
        Size {
            transformations: self.variant.steps().len(),
            instructions: self.module().instruction_count(),
        }
    }

    fn stored(&self) -> (&'static str, Arc<[u8]>) {
        match &self.cut {
            Some(cut) => cut.stored(),
            None => ("pb", self.variant.to_recording().to_bundle().into()),
        }
    }
}

impl Case for RecordingCase<'_> {
    type Content = Shader;
    type Stage = Stage;

    fn name(&self) -> &'static str {
        "the full variant"
    }

    fn digest(&self) -> Digest {
        Digest::of(&self.opened.recording.to_bundle())
    }

    fn paths(&self) -> Vec<&Path> {
        self.opened.paths().collect()
    }

    fn check(&self, filter: &dyn Filter, stop: &dyn Fn() -> bool) -> Result<(), EngineError> {
        validate(filter, self.opened, &self.full, stop)
    }

    fn start(&self) -> Shader {
        Shader::of(&self.full)
    }

    fn stages(&self) -> Vec<Stage> {
        let deep = self.deep.map(Stage::Shader);
        [Stage::Sequence].into_iter().chain(deep).collect()
    }

    fn search(&self, stage: Stage, engine: &mut Engine<Self>) -> Result<(), Stop> {
        let best = engine.best().clone();
        match stage {
            Stage::Sequence => {
                let mut next = Some(Phase::first(best.variant));
                while let Some(phase) = next {
                    next = engine.search(phase.name(), phase, Shader::of)?.next();
                }
                Ok(())
            }
            Stage::Shader(interface) => cut_shader(engine, &best, interface),
        }
    }

    fn files(&self, best: &Shader) -> Vec<ResultFile> {
        let mut files = vec![
            ResultFile::new(REDUCED_BUNDLE, best.variant.to_recording().to_bundle()),
            ResultFile::new(REDUCED_SHADER, best.variant.binary()),
        ];
        if self.deep.is_some() {
            // Until it is smaller, the reduced variant is the file to show.
            let at = if best.cut.is_some() { files.len() } else { 0 };
            files.insert(
                at,
                ResultFile::new(MINIMAL_SHADER, best.module().to_bytes()),
            );
        }
        files
    }

    fn summarise(&self, best: &Shader, summary: &mut Summary) {
        let ([original, variant], remaining) = (self.sizes, best.variant.steps().len());
        summary.original_is_interesting = remaining == 0;
        summary.transformations = Transformations {
            recorded: self.opened.recording.len(),
            applied: self.full.steps().len(),
            remaining,
        };
        summary.instructions = Instructions {
            original,
            variant,
            reduced: best.variant.module().instruction_count(),
        };
        summary.minimal = self.deep.map(|it| MinimalSummary::of(best.module(), it));
        // Thousands of descriptions would slow every save.
        if summary.status != Status::Running {
            summary.remaining = Remaining::list(&best.variant);
        }
    }

    fn shaders(
        &self,
        best: &Shader,
        status: Status,
        is_boring: &dyn Fn(&Shader) -> bool,
    ) -> Option<Shaders> {
        let steps: Vec<Placed> = best.variant.placed().collect();
        // Only a finished search has tested them, and an unfinished one may have thousands.
        let is_finished = status == Status::Minimal || best.cut.is_some();
        let removable = if is_finished { steps.len() } else { 0 };
        let without = |at: usize| [&steps[..at], &steps[at + 1..]].concat();
        let neighbours = (0..removable)
            .map(without)
            .chain([vec![]])
            .map(|steps| best.variant.derive(&steps))
            .filter(|variant| is_boring(&Shader::of(variant)));
        Some(Shaders {
            reduced: best.variant.clone(),
            minimal: best.cut.as_ref().map(|cut| cut.module.clone()),
            neighbours: neighbours.collect(),
        })
    }
}

fn cut_shader(
    engine: &mut Engine<RecordingCase>,
    best: &Shader,
    interface: Interface,
) -> Result<(), Stop> {
    let original = best.variant.context_after(0).module;
    let to_content = |cut: &Aimed| best.with_cut(cut);
    let context = engine.tester.context;
    let Some(reference) = context
        .harness
        .reference
        .as_ref()
        .filter(|it| it.sought == Sought::Difference)
    else {
        let touched = reduce::touched(&original, best.module());
        return reduce_module(engine, best.aimed(), interface, touched, to_content);
    };
    // Any cut would make it differ from the original, so the interpreter takes the original's place.
    for module in [best.module(), &original] {
        let start = Aimed {
            module: module.clone(),
            aim: Aim::AT_INTERPRETER,
        };
        if let Ok(guard) = Guard::new(reference, &start.input(), context.cancellation)
            && engine.unscreened(|it| {
                it.offer(
                    "finding the shader that comes out wrong",
                    to_content(&start),
                )
            })?
        {
            let touched = reduce::touched(&original, module);
            return defined::reduce(
                engine,
                &Rc::new(guard),
                start,
                interface,
                &touched,
                &to_content,
            );
        }
    }
    // The diagnosis will say why neither is shown to be wrong.
    engine.go_on()
}
