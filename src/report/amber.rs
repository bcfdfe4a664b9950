//! `repro.amber`, which shows a driver's bug with no need of spirv-shrink.

use std::error::Error;
use std::path::Path;

use super::pictures::Pictures;
use super::{AMBER_FILE, File, Report};
use crate::amber::Host;
use crate::amber::export::{Comparison, Expected, Export};
use crate::engine::is_name_taken;
use crate::pipeline::{Generated, Purpose, ROBUST_BUFFER_ACCESS, Setup, Tolerance, generate};
use crate::spirv::Module;
use crate::test::{AMBER, ORIGINAL, vulkan};

pub struct AmberScript {
    pub script: File,
    /// The files that it names.
    pub beside: Vec<File>,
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
        let alone = |text| AmberScript {
            script: File::new(AMBER_FILE, text),
            beside: vec![],
        };
        let script = match (module, &self.test.pipeline) {
            (Some(module), Some(host)) => hosted(host, module, folder),
            (Some(module), None) => self.generated(module, pictures).map(Vec::from).map(alone),
            // Its files are among the results already.
            (None, _) if self.outcome.summary.script.is_some() => Ok(alone(self.result().to_vec())),
            (None, _) => Err("the result is not a well-formed module".into()),
        };
        Some(script.map_err(|error| error.to_string()))
    }

    fn generated(
        &self,
        module: &Module,
        pictures: Option<&Pictures>,
    ) -> Result<String, Box<dyn Error>> {
        if !self.test.command.mentions(ORIGINAL) {
            let export = Export::new(self.pipeline_for(module.clone(), Purpose::Crash)?);
            let heading = "A driver must get through this.";
            return Ok(export.script(heading, Expected::Nothing)?);
        }
        let comparison = Comparison::new(
            self.pipeline_for(self.origin.module(), Purpose::Run)?,
            self.pipeline_for(module.clone(), Purpose::Run)?,
        );
        let heading = "The reference and the variant must give the same result.";
        let pixels = pictures.map(|it| it.pixels.each_ref().map(Vec::as_slice));
        Ok(comparison.script(heading, pixels, Tolerance::default())?)
    }

    /// The one in which the test ran it.
    fn pipeline_for(&self, module: Module, purpose: Purpose) -> Result<Generated, Box<dyn Error>> {
        let setup = Setup {
            facts: (*self.origin.facts).clone(),
            purpose,
            ..Setup::default()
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

/// The script of `--pipeline`, with the result in the place of the shader that it came with.
fn hosted(host: &Host, module: &Module, folder: &Path) -> Result<AmberScript, Box<dyn Error>> {
    let mut source = host.source_with(module)?;
    let files = source.files.clone();
    source.gather_files(|name| is_name_taken(Some(folder), name, &files[name]));
    let beside = source.files.iter();
    Ok(AmberScript {
        script: File::new(AMBER_FILE, source.script.to_bytes()),
        beside: Vec::from_iter(beside.map(|(name, bytes)| File::new(name, &**bytes))),
    })
}
