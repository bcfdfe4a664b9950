//! A module with no recording.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::engine::summary::{Instructions, MinimalSummary};
use crate::engine::{
    Case, Content, Engine, EngineError, MINIMAL_SHADER, ResultFile, Shaders, Size, Status, Stop,
    Summary, validate_original,
};
use crate::recording::{Opened, Recording};
use crate::reduce::{Interface, Memory, Reduction, Scope, StreamReduction, is_visibly_invalid};
use crate::replay::Variant;
use crate::spirv::{Id, Module};
use crate::support::Digest;
use crate::test::{Filter, Input};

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

impl Content for Module {
    fn input(&self) -> Input {
        Input::shader(self.to_bytes())
    }

    fn size(&self) -> Size {
        Size {
            transformations: 0,
            instructions: self.instruction_count(),
        }
    }
}

impl Case for ModuleCase<'_> {
    type Content = Module;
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

    fn start(&self) -> Module {
        self.original.module().clone()
    }

    fn stages(&self) -> Vec<()> {
        vec![()]
    }

    fn search(&self, (): (), engine: &mut Engine<Self>) -> Result<(), Stop> {
        loop {
            let (module, touched) = (engine.best().clone(), FxHashSet::default());
            reduce_module(engine, module, self.interface, touched, Module::clone)?;
            // Plain cuts would not spare the interface.
            if self.interface == Interface::Keep || !is_visibly_invalid(engine.best()) {
                return Ok(());
            }
            let (size, plain) = (
                engine.best().instruction_count(),
                StreamReduction::new(engine.best()),
            );
            engine.search("cutting plain instructions", plain, Module::clone)?;
            if engine.best().instruction_count() == size {
                return Ok(());
            }
        }
    }

    fn files(&self, best: &Module) -> Vec<ResultFile> {
        vec![ResultFile::new(MINIMAL_SHADER, best.to_bytes())]
    }

    fn summarise(&self, best: &Module, summary: &mut Summary) {
        let size = self.original.module().instruction_count();
        summary.instructions = Instructions {
            original: size,
            variant: size,
            reduced: size,
        };
        summary.minimal = Some(MinimalSummary::of(best, self.interface));
    }

    fn shaders(&self, best: &Module, _: Status, _: &dyn Fn(&Module) -> bool) -> Option<Shaders> {
        Some(Shaders {
            reduced: self.original.clone(),
            minimal: Some(best.clone()),
            neighbours: vec![],
        })
    }
}

/// Cuts down one module of any case. The bug is thought to be near the `touched` ids.
pub(super) fn reduce_module<K: Case>(
    engine: &mut Engine<K>,
    module: Module,
    interface: Interface,
    touched: FxHashSet<Id>,
    to_content: impl Fn(&Module) -> K::Content,
) -> Result<(), Stop> {
    let reduction = Reduction::new(
        (module.clone(), module),
        Scope::Module(interface),
        touched,
        Memory::default(),
        |module| Some(module.clone()),
    )
    .cancelled_by(engine.stop_request());
    engine
        .search("reducing the shader", reduction, to_content)
        .map(drop)
}
