//! What `vulkan` and `interpret` share: their flags, loading a shader or a script, and reporting its results.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::console::{Console, count};
use super::outputs::refuse_shared_file;
use super::{Failure, print};
use crate::amber::{self, Host, ScriptError, Source};
use crate::engine::Observer;
use crate::pipeline::{
    BAD_INPUT_STATUS, CANNOT_RUN_STATUS, Command, Purpose, Results, Setup, ShaderJob, Size,
    Targets, Tolerance, UNMET, Unmet, Workload, generate,
};
use crate::proto::FactSequence;
use crate::recording::{read_facts, read_shader};
use crate::sys::{refuse_to_overwrite, write_atomically};
use crate::test::vulkan::{DIFFERENT, DIFFERENT_STATUS};

/// The flags that say how a lone shader is run, and when results agree.
#[derive(Args, Clone, Default)]
pub struct SetupArgs {
    /// The size of the picture, and of storage images [default: 256x256]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// How many workgroups of a compute shader to run [default: 1x1x1]
    #[arg(long, value_name = "XxYxZ", value_parser = groups)]
    groups: Option<[u32; 3]>,
    /// The entry point [default: main, else the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Keep float outputs as 32-bit floats, in place of clamping them to 8 bits. Keep a vertex shader's depths too
    #[arg(long)]
    float_targets: bool,
    /// Colours agree within this share of their range, and floats within this share of the larger, or
    /// of 1. Integers must be equal [default: 0.01, which is 2 of a colour's 255 steps]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    tolerance: Option<f64>,
    /// Let N pixels or values of each picture or buffer lie outside the tolerance [default: 0]
    #[arg(long, value_name = "N")]
    outliers: Option<usize>,
}

/// A flag and its value, if it has one.
pub fn flag_words(flag: &str, value: Option<impl ToString>) -> Vec<String> {
    value.map_or(vec![], |value| vec![flag.into(), value.to_string()])
}

impl SetupArgs {
    /// The flags that were given.
    pub fn words(&self) -> Vec<String> {
        let tolerance = flag_words("--tolerance", self.tolerance);
        [
            self.shader_words(),
            tolerance,
            flag_words("--outliers", self.outliers),
        ]
        .concat()
    }

    /// Those of them that a script has no use for.
    pub fn shader_words(&self) -> Vec<String> {
        [
            flag_words("--size", self.size),
            flag_words(
                "--groups",
                self.groups.map(|[x, y, z]| format!("{x}x{y}x{z}")),
            ),
            flag_words("--entry", self.entry.as_ref()),
            Vec::from_iter(self.float_targets.then(|| "--float-targets".into())),
        ]
        .concat()
    }

    /// Takes the workgroups from a shader job, unless `--groups` was given.
    pub fn with_job(mut self, job: Option<&ShaderJob>) -> SetupArgs {
        self.groups = self.groups.or(job.and_then(|job| job.groups));
        self
    }

    pub fn setup(&self, facts: FactSequence) -> Setup {
        let usual = Setup::default();
        Setup {
            facts,
            size: self.size.unwrap_or(usual.size),
            groups: self.groups.unwrap_or(usual.groups),
            entry: self.entry.clone(),
            targets: if self.float_targets {
                Targets::Floats
            } else {
                usual.targets
            },
            ..usual
        }
    }

    pub fn has_tolerance(&self) -> bool {
        self.tolerance.is_some() || self.outliers.is_some()
    }

    pub fn tolerance(&self) -> Tolerance {
        let usual = Tolerance::default();
        Tolerance {
            share: self.tolerance.unwrap_or(usual.share),
            outliers: self.outliers.unwrap_or(usual.outliers),
        }
    }
}

fn groups(text: &str) -> Result<[u32; 3], &'static str> {
    let counts = text
        .split(['x', 'X'])
        .map(|it| it.parse().ok().filter(|&it| it > 0));
    let counts = counts
        .collect::<Option<Vec<u32>>>()
        .filter(|it| it.len() <= 3);
    let counts = counts.ok_or("expected one to three positive numbers, such as 4 or 8x8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or("expected a number from 0 to below 1, such as 0.02")
}

/// The files that go with one run.
#[derive(Args, Default)]
pub struct FileArgs {
    /// The values of uniforms [default: SHADER.facts, else OTHER.facts, if there is one]
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// Save the first picture, or with --compare the first that differs
    #[arg(long, value_name = "OUT")]
    png: Option<PathBuf>,
    /// Save the values in the buffers, as JSON
    #[arg(long, value_name = "OUT")]
    buffers: Option<PathBuf>,
    /// Run this shader too, on the same inputs, or this script, and compare the results
    #[arg(long, value_name = "OTHER", group = "compared")]
    compare: Option<PathBuf>,
    /// Save the picture that it is compared with
    #[arg(long, value_name = "OUT", requires = "compared")]
    other_png: Option<PathBuf>,
    /// Run each shader in this Amber script, in the place of the shader of that name, or else of its stage
    #[arg(long, value_name = "CASE.amber[:SHADER]", value_hint = ValueHint::FilePath)]
    pipeline: Option<PathBuf>,
    /// That name, apart from the path
    #[arg(long, hide = true, requires = "pipeline")]
    in_place_of: Option<String>,
}

/// A shader or a script, ready to run.
pub struct Input {
    pub path: PathBuf,
    pub workload: Workload,
    pub is_script: bool,
}

pub struct Inputs {
    pub main: Input,
    /// That of `--compare`.
    pub other: Option<Input>,
}

/// The answer of a run that went to its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    /// Any expectations hold, and any results agree.
    Good,
    Bad,
}

/// A failure that names the file at fault.
pub fn failure_in(path: &Path, error: impl std::fmt::Display, status: u8) -> Failure {
    let error = format!("{}: {error}", path.display()).into();
    Failure::Command { error, status }
}

/// Ends a command whose status 1 is an answer, as `cmp`'s is. No error may have that status.
pub fn conclude(answer: Result<Answer, Failure>) -> Result<(), Failure> {
    match answer {
        Ok(Answer::Good) => Ok(()),
        Ok(Answer::Bad) => Err(Failure::Answer(DIFFERENT_STATUS)),
        Err(failure) if failure.status() == DIFFERENT_STATUS => Err(Failure::Command {
            error: failure.into(),
            status: BAD_INPUT_STATUS,
        }),
        Err(failure) => Err(failure),
    }
}

fn script_failure(error: ScriptError) -> Failure {
    Failure::Command {
        status: if error.is_unsupported() {
            CANNOT_RUN_STATUS
        } else {
            BAD_INPUT_STATUS
        },
        error: error.into(),
    }
}

impl FileArgs {
    pub fn with_facts(facts: Option<PathBuf>) -> FileArgs {
        FileArgs {
            facts,
            ..FileArgs::default()
        }
    }

    fn host(&self) -> Result<Option<Host>, Failure> {
        let Some((path, shader)) = self.pipeline.as_deref().map(Host::split) else {
            return Ok(None);
        };
        let host =
            Host::open(path, shader.or(self.in_place_of.as_deref())).map_err(script_failure)?;
        self.refuse_to_overwrite(host.source.paths().iter().map(PathBuf::as_path))?;
        Ok(Some(host))
    }

    /// Reads the shader or script at `path` and that of `--compare`, and prints any warnings.
    pub fn load(
        &self,
        path: &Path,
        args: &SetupArgs,
        purpose: Purpose,
        console: &Console,
    ) -> Result<Inputs, Failure> {
        let paths = || [path].into_iter().chain(self.compare.as_deref());
        let shaders = Vec::from_iter(paths().filter(|path| !Source::is_script(path)));
        let (host, mut warnings) = (self.host()?, vec![]);
        let beside = || {
            shaders
                .iter()
                .map(|it| it.with_extension("facts"))
                .find(|it| it.exists())
        };
        let facts_path = self.facts.clone().or_else(beside);
        let job = shaders
            .iter()
            .find_map(|shader| ShaderJob::beside(shader, &mut warnings));
        let job_path = job.as_ref().map(|job| &*job.path);
        self.refuse_to_overwrite(paths().chain(facts_path.as_deref()).chain(job_path))?;
        let facts = facts_path
            .as_ref()
            .map(|it| read_facts(it, &mut warnings))
            .transpose()?
            .unwrap_or_default();
        if let Some(flag) = args
            .shader_words()
            .first()
            .filter(|_| shaders.is_empty() || host.is_some())
        {
            warnings.push(format!(
                "ignoring {flag}, since a script has its own pipelines"
            ));
        }

        let args = args.clone().with_job(job.as_ref());
        let mut load = |file: &Path| {
            let is_script = !shaders.contains(&file);
            let workload = if let Some(host) = host.as_ref().filter(|_| !is_script) {
                host.workload_with(&read_shader(file)?)
                    .map_err(script_failure)?
            } else if !is_script {
                let module = read_shader(file)?;
                let facts = match &job {
                    Some(job) => job.facts(&module, facts.clone()),
                    None => facts.clone(),
                };
                let setup = Setup {
                    purpose,
                    ..args.setup(facts)
                };
                let generated =
                    generate(module, &setup).map_err(|it| failure_in(file, &it, it.status()))?;
                if let Some(facts) = facts_path
                    .as_ref()
                    .filter(|_| generated.stray_facts > 0 && file == path)
                {
                    let (facts, stray, file) = (
                        facts.display(),
                        count(generated.stray_facts, "fact"),
                        file.display(),
                    );
                    warnings.push(format!(
                        "{facts}: ignoring {stray} about uniforms that {file} does not have"
                    ));
                }
                generated.workload
            } else {
                let source = Source::read(file).map_err(script_failure)?;
                self.refuse_to_overwrite(source.paths().iter().map(PathBuf::as_path))?;
                amber::import(&source).map_err(script_failure)?
            };
            Ok::<_, Failure>(Input {
                path: file.to_owned(),
                workload,
                is_script: is_script || host.is_some(),
            })
        };
        let (main, other) = (load(path)?, self.compare.as_deref().map(load).transpose()?);

        let has_results = |input: &Input| input.workload.results().next().is_some();
        if !has_results(&main) && other.as_ref().is_some_and(|other| !has_results(other)) {
            let error = "there is nothing to compare, since neither shader writes a colour, a depth or storage";
            return Err(failure_in(path, error, CANNOT_RUN_STATUS));
        }
        if !has_results(&main) && !main.is_script && purpose == Purpose::Run {
            warnings.push(format!(
                "{}: it has no output and no storage, so it leaves no results",
                path.display()
            ));
        }
        warnings.iter().for_each(|warning| console.warn(warning));
        Ok(Inputs { main, other })
    }

    fn refuse_to_overwrite<'p>(
        &self,
        inputs: impl Iterator<Item = &'p Path>,
    ) -> Result<(), Failure> {
        let outputs = [
            ("--png", &self.png),
            ("--other-png", &self.other_png),
            ("--buffers", &self.buffers),
        ];
        let outputs = outputs.map(|(flag, file)| (flag, file.as_ref()));
        refuse_to_overwrite(inputs, outputs.iter().filter_map(|(_, file)| *file))?;
        refuse_shared_file(&outputs)
    }

    /// Prints a line for each result, and writes the files that were asked for. `other` holds the results of
    /// `inputs.other` or the interpreter's, and `tolerance` decides which picture differs.
    pub fn save(
        &self,
        inputs: &Inputs,
        results: &Results,
        other: Option<&Results>,
        tolerance: Tolerance,
    ) -> Result<(), Failure> {
        print_lines(results.summary())?;
        if let Some(file) = &self.buffers {
            write_atomically(&[(file, results.buffers_json().as_bytes())])?;
        }
        let other = other.map(|it| (inputs.other.as_ref().unwrap_or(&inputs.main), it));
        let wants_picture = self.png.is_some() || self.other_png.is_some();
        let differing = other
            .filter(|_| wants_picture)
            .and_then(|(_, it)| results.differing_picture(it, tolerance));
        let sides = [
            (other, &self.other_png),
            (Some((&inputs.main, results)), &self.png),
        ];
        for ((input, results), file) in sides
            .into_iter()
            .filter_map(|(side, file)| side.zip(file.as_ref()))
        {
            let none =
                "it writes no picture, so there is no PNG. To save its buffers, pass --buffers";
            let png = results
                .png(differing)
                .ok_or_else(|| failure_in(&input.path, none, BAD_INPUT_STATUS))?;
            write_atomically(&[(file, &png)])?;
        }
        Ok(())
    }
}

/// Prints whether two runs' results agree, and where they do not.
pub fn report_comparison(
    results: &Results,
    expected: &Results,
    tolerance: Tolerance,
) -> Result<Answer, Failure> {
    let mut details = results.differences(expected, tolerance);
    let (answer, verdict) = match details.is_empty() {
        true => (Answer::Good, "the results agree"),
        false => (Answer::Bad, DIFFERENT),
    };
    let outliers = count(tolerance.outliers, "outlier");
    details.push(format!(
        "tolerance {}, with {outliers} allowed",
        tolerance.share
    ));
    print_lines(
        [verdict.into()]
            .into_iter()
            .chain(details.iter().map(|line| format!("  {line}"))),
    )?;
    Ok(answer)
}

/// Prints whether a script's expectations hold, given the first that does not. Prints nothing for a shader.
pub fn report_expectations(input: &Input, unmet: Option<&Unmet>) -> Result<Answer, Failure> {
    let all = input.workload.all_commands();
    let total = all.filter(|it| matches!(it, Command::Expect(_))).count();
    print_lines(match (unmet, total) {
        (Some(unmet), _) => vec![UNMET.into(), format!("  {}: {unmet}", input.path.display())],
        (None, _) if !input.is_script => vec![],
        (None, 0) => vec!["the script ran, and has no expectations".into()],
        (None, 1) => vec!["the expectation holds".into()],
        (None, _) => vec![format!("all {total} expectations hold")],
    })?;
    Ok(if unmet.is_some() {
        Answer::Bad
    } else {
        Answer::Good
    })
}

fn print_lines(lines: impl IntoIterator<Item = String>) -> Result<(), Failure> {
    print(String::from_iter(lines.into_iter().map(|line| line + "\n")))
}
