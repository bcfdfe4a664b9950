//! A module with no recording.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::defined;
use crate::engine::summary::{Instructions, MinimalSummary};
use crate::engine::{
    Case, Content, Engine, EngineError, MINIMAL_SHADER, ResultFile, Shaders, Size, Status, Stop,
    Summary, validate_original,
};
use crate::recording::{Opened, Recording};
use crate::reduce::{Interface, Memory, Reduction, Scope, StreamReduction, is_visibly_invalid};
use crate::replay::Variant;
use crate::spirv::{Id, Module, Reading};
use crate::support::Digest;
use crate::test::{Aim, Filter, Input, Rules, Standard};

pub struct ModuleCase<'o> {
    /// The shader and its facts, as a recording of no transformations.
    opened: &'o Opened,
    original: Variant,
    interface: Interface,
}

impl<'o> ModuleCase<'o> {
    pub fn new(opened: &'o Opened, interface: Interface) -> Self {
        ModuleCase {
            opened,
            original: Variant::replay(&opened.recording, 0).0,
            interface,
        }
    }
}

/// A module, and how the test is to run it.
#[derive(Clone)]
pub struct Aimed {
    pub module: Module,
    pub aim: Aim,
}

impl Aimed {
    pub fn as_given(module: &Module) -> Aimed {
        Aimed {
            module: module.clone(),
            aim: Aim::default(),
        }
    }
}

impl Content for Aimed {
    fn input(&self) -> Input {
        let mut input = Input::shader(self.module.to_bytes());
        input.aim = self.aim;
        if self.aim.standard == Standard::Interpreter {
            input.modules = vec![(input.bytes.clone(), Rules::Vulkan)];
        }
        input
    }

    fn size(&self) -> Size {
        Size {
            transformations: 0,
            instructions: self.module.instruction_count(),
        }
    }
}

impl Case for ModuleCase<'_> {
    type Content = Aimed;
    type Stage = ();

    fn name(&self) -> &'static str {
        "the shader"
    }

    fn digest(&self) -> Digest {
        // Checkpoints know a shader without its repeated lines and decorations.
        let recording = &self.opened.recording;
        let plain = Module::from_bytes(recording.original())
            .map(|module| Recording::new(&module, (*recording.facts).clone(), vec![]));
        Digest::of(&plain.as_ref().unwrap_or(recording).to_bundle())
    }

    fn paths(&self) -> Vec<&Path> {
        self.opened.paths().collect()
    }

    fn check(&self, filter: &dyn Filter, stop: &dyn Fn() -> bool) -> Result<(), EngineError> {
        validate_original(filter, self.opened, stop)
    }

    fn start(&self) -> Aimed {
        Aimed::as_given(self.original.module())
    }

    fn stages(&self) -> Vec<()> {
        vec![()]
    }

    fn search(&self, (): (), engine: &mut Engine<Self>) -> Result<(), Stop> {
        let mut start = engine.best().clone();
        loop {
            let was_invalid = is_visibly_invalid(&start.module);
            reduce_module(
                engine,
                start,
                self.interface,
                FxHashSet::default(),
                Aimed::clone,
            )?;
            let best = engine.best().clone();
            let size = best.module.instruction_count();
            if !is_visibly_invalid(&best.module) {
                // What was wrong may have hidden its structure from the passes, so it is read again.
                let read = || Module::read_words(&best.module.to_words(), Reading::Exact).ok();
                let Some(module) = was_invalid.then(read).flatten() else {
                    return Ok(());
                };
                start = Aimed { module, ..best };
                continue;
            }
            // Plain cuts would not spare the interface.
            if self.interface == Interface::Keep {
                return Ok(());
            }
            let plain = StreamReduction::new(&best.module);
            engine.search("cutting plain instructions", plain, Aimed::as_given)?;
            start = engine.best().clone();
            if start.module.instruction_count() == size {
                return Ok(());
            }
        }
    }

    fn files(&self, best: &Aimed) -> Vec<ResultFile> {
        vec![ResultFile::new(MINIMAL_SHADER, best.module.to_bytes())]
    }

    fn summarise(&self, best: &Aimed, summary: &mut Summary) {
        let size = self.original.module().instruction_count();
        summary.instructions = Instructions {
            original: size,
            variant: size,
            reduced: size,
        };
        summary.minimal = Some(MinimalSummary::of(&best.module, self.interface));
    }

    fn shaders(&self, best: &Aimed, _: Status, _: &dyn Fn(&Aimed) -> bool) -> Option<Shaders> {
        Some(Shaders {
            reduced: self.original.clone(),
            minimal: Some(best.module.clone()),
            neighbours: vec![],
        })
    }
}

/// Cuts down one module of any case. The bug is thought to be near the `touched` ids.
pub(super) fn reduce_module<K: Case>(
    engine: &mut Engine<K>,
    best: Aimed,
    interface: Interface,
    touched: FxHashSet<Id>,
    to_content: impl Fn(&Aimed) -> K::Content,
) -> Result<(), Stop> {
    if let Some(guard) = defined::guard_of(engine) {
        return defined::reduce(engine, &guard, best, interface, &touched, &to_content);
    }
    let reduction = Reduction::new(
        (best.module.clone(), best),
        Scope::Module(interface),
        touched,
        Memory::default(),
        |module| Some(Aimed::as_given(module)),
    );
    engine
        .search("reducing the shader", reduction, to_content)
        .map(drop)
}
