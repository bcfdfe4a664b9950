//! `repro.amber`, which shows a driver's bug with no need of spirv-shrink.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use super::pictures::Pictures;
use super::{AMBER_FILE, File, Report};
use crate::amber::Host;
use crate::amber::export::{Comparison, Expected, Export, run_twice};
use crate::engine::is_name_taken;
use crate::pipeline::{Generated, Purpose, ROBUST_BUFFER_ACCESS, Setup, Tolerance, generate};
use crate::reduce::script::stripped;
use crate::spirv::Module;
use crate::test::reference::{Failing, Reference, Sought, allowed};
use crate::test::{AMBER, Input, TestSettings, vulkan};

type Attempt<T> = Result<T, Box<dyn Error>>;

pub struct AmberScript {
    script: File,
    /// The files that it names, unless they are among the results already.
    pub beside: Vec<File>,
}

impl AmberScript {
    fn new(script: impl Into<Vec<u8>>, beside: BTreeMap<String, Arc<[u8]>>) -> AmberScript {
        AmberScript {
            script: File::new(AMBER_FILE, script),
            beside: Vec::from_iter(beside.iter().map(|(name, bytes)| File::new(name, &**bytes))),
        }
    }

    fn alone(script: impl Into<Vec<u8>>) -> AmberScript {
        AmberScript::new(script, BTreeMap::new())
    }

    pub fn files(self) -> impl Iterator<Item = File> {
        [self.script].into_iter().chain(self.beside)
    }
}

impl Report<'_> {
    /// `None` unless the test runs on a driver or asks for a script. `Err` says why there can be none.
    pub(super) fn amber_script(
        &self,
        module: Option<&Module>,
        pictures: Option<&Pictures>,
        folder: &Path,
    ) -> Option<Result<AmberScript, String>> {
        let command = &self.test.command;
        if !command.is_own(vulkan::SUBCOMMAND) && !command.mentions(AMBER) {
            return None;
        }
        let script = self.script_for(module, pictures, folder);
        Some(script.map_err(|error| error.to_string()))
    }

    /// Whether Amber can see the bug. For a wrong result, that takes an expectation of ours.
    pub(super) fn amber_can_fail(&self) -> bool {
        matches!(self.test.sought(), Sought::Other | Sought::Difference) || self.failing().is_some()
    }

    fn script_for(
        &self,
        module: Option<&Module>,
        pictures: Option<&Pictures>,
        folder: &Path,
    ) -> Attempt<AmberScript> {
        let host = self.test.pipeline.as_deref().zip(module);
        let host = host.map(|(host, module)| self.sent(host, module, folder));
        match (module, host.transpose()?, self.failing()) {
            (Some(module), None, _) if self.test.sought() == Sought::Difference => {
                self.comparing(module, pictures).map(AmberScript::alone)
            }
            (_, host, Some(failing)) => self.expecting(failing, host),
            (Some(_), Some(variant), None) if self.test.sought() == Sought::Difference => {
                self.comparing_in(variant, pictures)
            }
            (_, Some(Host { source, .. }), None) => {
                Ok(AmberScript::new(source.script.to_bytes(), source.files))
            }
            (Some(module), None, None) => self.running(module).map(AmberScript::alone),
            (None, None, None) => Ok(AmberScript::alone(self.result())),
        }
    }

    /// With the result in the place of the shader that it came with, and with names for its files
    /// that are free in `folder`.
    fn sent(&self, host: &Host, module: &Module, folder: &Path) -> Attempt<Host> {
        let mut sent = host.clone();
        sent.source = host.source_with(module)?;
        if self.withholds() {
            sent.source = stripped(&sent.source);
        }
        let is_taken = |name: &str| is_name_taken(Some(folder), name, &host.source.files[name]);
        sent.source.gather_files(is_taken);
        Ok(sent)
    }

    fn failing(&self) -> Option<&Failing> {
        self.outcome.summary.diagnosis.as_ref()?.difference.as_ref()
    }

    /// Whether it is the original that the driver gets wrong, and not the result.
    fn is_original_wrong(&self) -> bool {
        let diagnosis = self.outcome.summary.diagnosis.as_ref();
        diagnosis.is_some_and(|it| it.file != self.outcome.main_file())
    }

    fn heading(&self, first_line: &str) -> String {
        match &self.outcome.summary.diagnosis {
            Some(diagnosis) => format!("{first_line}\n{}", diagnosis.headline),
            None => first_line.into(),
        }
    }

    /// With no expectation, as suits a crash.
    fn running(&self, module: &Module) -> Attempt<String> {
        let export = Export::new(self.pipeline_for(module.clone(), Purpose::Crash)?);
        let heading = self.heading(match self.test.sought() {
            Sought::Other => "A driver must get through this.",
            _ => "This runs the shader, and expects nothing of it.",
        });
        Ok(export.script(&heading, Expected::Nothing)?)
    }

    /// Expects the right values where the driver was wrong.
    fn expecting(&self, failing: &Failing, host: Option<Host>) -> Attempt<AmberScript> {
        let test = TestSettings {
            pipeline: host.map(Arc::new),
            ..self.test.clone()
        };
        let reference = Reference::of(&test, self.origin).ok_or("the test compares nothing")?;
        let input = match self.is_original_wrong() {
            true => &Input::shader(self.origin.original()),
            false => &self.outcome.input,
        };
        let (script, beside) = reference.repro(input, failing, &|| self.is_stopped())?;
        Ok(match input.is_shader() {
            true => AmberScript::new(script, beside),
            false => AmberScript::alone(script),
        })
    }

    /// Expects the same of the original and the variant, and the right values of the one that was wrong.
    fn comparing(&self, variant: &Module, pictures: Option<&Pictures>) -> Attempt<String> {
        let comparison = Comparison::new(
            self.pipeline_for(self.origin.module(), Purpose::Run)?,
            self.pipeline_for(variant.clone(), Purpose::Run)?,
        );
        let ranges = self.failing().map(|failing| {
            let [original, variant] = Comparison::names_of(&failing.resource);
            let failing = Failing {
                resource: if self.is_original_wrong() {
                    original
                } else {
                    variant
                },
                ..failing.clone()
            };
            allowed(comparison.workload(), &failing, &|| self.is_stopped())
        });
        let ranges = ranges.transpose()?.unwrap_or_default();
        let heading = self.heading("The reference and the variant must give the same result.");
        let pixels = pictures.map(|it| it.pixels.each_ref().map(Vec::as_slice));
        Ok(comparison.script(&heading, pixels, Tolerance::default(), &ranges)?)
    }

    /// Runs the script of `--pipeline` with the variant, which `host` has in it, and with the original.
    fn comparing_in(&self, host: Host, pictures: Option<&Pictures>) -> Attempt<AmberScript> {
        let original = self.origin.module();
        let scripts = [&host.source.script, &host.source_with(&original)?.script];
        let pixels = pictures.map(|it| it.pixels.each_ref().map(Vec::as_slice));
        let workload = host.workload_with(&original)?;
        let script = run_twice(scripts, &workload, pixels, Tolerance::default())?;
        Ok(AmberScript::new(script, host.source.files.clone()))
    }

    /// Whether the result reads none of the uniforms that the facts give.
    pub(super) fn needs_no_facts(&self, module: Option<&Module>) -> bool {
        let count = self.test.setup_for(self.origin).facts.fact.len();
        let Some(module) = module.filter(|_| count > 0 && self.test.pipeline.is_none()) else {
            return true;
        };
        let generated = || self.pipeline_for(module.clone(), Purpose::Crash);
        self.is_cut() && generated().is_ok_and(|it| it.stray_facts == count)
    }

    /// The one in which the test ran it.
    fn pipeline_for(&self, module: Module, purpose: Purpose) -> Attempt<Generated> {
        let setup = Setup {
            purpose,
            ..self.test.setup_for(self.origin)
        };
        let mut generated = generate(module, &setup)?;
        let mut options = self.test.command.words().windows(2);
        if options.any(|pair| pair == ["--robustness", "off"]) {
            let features = &mut generated.workload.requirements.features;
            features.retain(|name| name != ROBUST_BUFFER_ACCESS);
        }
        Ok(generated)
    }
}
