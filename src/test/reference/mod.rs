//! The interpreter's part in a test.
//!
//! Before a run, a [`Guard`] refuses a candidate that is not well defined. After the last, a
//! [`Diagnosis`] says whether the result shows a bug. The comparison itself is made by the test, in a
//! child process, since a driver or a tool may crash.

mod diagnosis;
mod failing;
mod guard;

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

type NamedFiles = BTreeMap<String, Arc<[u8]>>;

pub use diagnosis::Diagnosis;
pub use failing::{Failing, allowed};
pub use guard::{Flaws, Guard, Objection};

use super::{Aim, Input, TestSettings};
use crate::amber::export::{Expected, Export, with_expectations};
use crate::amber::syntax::Script;
use crate::amber::{self, Host, Source};
use crate::pipeline::{Setup, Workload, generate};
use crate::recording::Recording;
use crate::spirv::Module;

/// What a test looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    /// A driver's results differ from those for the original.
    Difference,
    /// A driver's results lie outside the interpreter's ranges.
    WrongDriver,
    /// A tool's output computes something else than its input.
    WrongTool,
    /// A crash, or whatever the user's test looks for.
    Other,
}

/// What the interpreter must find of a candidate before it gets a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    Defined,
    /// It ends, and so cannot hang a device.
    Ends,
}

/// How the interpreter runs the candidates of one test.
#[derive(Clone)]
pub struct Reference {
    pub sought: Sought,
    pub demand: Option<Demand>,
    setup: Setup,
    host: Option<Arc<Host>>,
    original: Arc<[u8]>,
}

impl Reference {
    /// `None` for a test in which the interpreter has no part.
    pub fn of(settings: &TestSettings, recording: &Recording) -> Option<Reference> {
        let (sought, demand) = (settings.sought(), settings.demand);
        (sought != Sought::Other || demand.is_some()).then(|| Reference {
            sought,
            demand,
            setup: settings.setup_for(recording),
            host: settings.pipeline.clone(),
            original: recording.original().into(),
        })
    }

    /// The inputs of a lone shader, if its test can be made to use smaller ones.
    pub fn shrinkable_setup(&self) -> Option<&Setup> {
        (self.sought != Sought::Other && self.host.is_none()).then_some(&self.setup)
    }

    pub fn workload_of_module(&self, module: &Module, aim: Aim) -> Result<Workload, Objection> {
        match &self.host {
            Some(host) => host.workload_with(module).map_err(Objection::unchecked),
            None => generate(module.clone(), &aim.setup(&self.setup))
                .map(|generated| generated.workload)
                .map_err(Objection::unchecked),
        }
    }

    pub fn workload(&self, input: &Input) -> Result<Workload, Objection> {
        if input.is_shader() {
            let module = Module::from_bytes(&input.bytes).map_err(Objection::unchecked)?;
            return self.workload_of_module(&module, input.aim);
        }
        amber::import(&source_of(input)?).map_err(Objection::unchecked)
    }

    /// An Amber script that runs `input`, and expects the right values where the driver was wrong. The
    /// files that it names come with it.
    pub fn repro(
        &self,
        input: &Input,
        failing: &Failing,
        stop: &dyn Fn() -> bool,
    ) -> Result<(Vec<u8>, NamedFiles), Box<dyn Error>> {
        let workload = self.workload(input)?;
        let source = match &self.host {
            _ if !input.is_shader() => source_of(input)?,
            Some(host) => host.source_with(&Module::from_bytes(&input.bytes)?)?,
            None => {
                let export = Export::fit(workload);
                let ranges = allowed(export.workload(), failing, stop)?;
                let heading = format!("A faulty driver gives:\n{failing}");
                let script = export.script(&heading, Expected::Ranges(&ranges))?;
                return Ok((script.into(), BTreeMap::new()));
            }
        };
        let ranges = allowed(&workload, failing, stop)?;
        let script = with_expectations(&source.script, &workload, &ranges);
        Ok((script, source.files))
    }
}

fn source_of(script: &Input) -> Result<Source, Objection> {
    let files = script.beside.iter();
    Ok(Source {
        path: "the script".into(),
        script: Script::parse(&script.bytes).map_err(Objection::unchecked)?,
        files: files
            .map(|(name, bytes)| (name.to_string_lossy().into(), bytes.clone()))
            .collect(),
    })
}
