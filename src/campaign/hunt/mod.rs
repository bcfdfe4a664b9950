//! Recording variants seed after seed, and keeping those that a test finds interesting.

mod journal;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use journal::Journal;

use crate::engine::{self, EarlierResults, Interrupt, OTHER_BUGS, Observer, Settings, ShrinkError};
use crate::record::{Options, Pass, record};
use crate::recording::{Opened, Recording};
use crate::spirv::Module;
use crate::test::vulkan;
use crate::test::{Assessment, Digest, Judge, JudgeError, Test, Verdict};

/// The folder, in the output directory, of the interesting recordings.
pub const FOUND: &str = "found";
/// Without it, one variant that hangs would end the hunt.
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a hunt that finds nothing stays silent.
const HEARTBEAT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum HuntError {
    #[error(
        "the test finds every shader interesting before any transformation. Exit status 0 means interesting, so \
         say what a failure looks like with --crash or --grep, or shrink a shader itself with `spirv-shrink reduce`"
    )]
    OriginalsAreInteresting,
    #[error("no shader is left to hunt on. The warnings above say why each was skipped")]
    NoShaderLeft,
    #[error(
        "{} holds another hunt: the shaders, the donors, the passes, the count or the test differ. Pass --force to \
         replace it, or choose another directory with -o",
        .0.display()
    )]
    OtherHunt(PathBuf),
    #[error("{} holds files that are not from a hunt. Choose another directory with -o", .0.display())]
    ForeignFolder(PathBuf),
    #[error(transparent)]
    Judge(#[from] JudgeError),
    #[error(transparent)]
    Shrink(#[from] ShrinkError),
}

pub struct Hunt<'a> {
    /// They take the seeds in turn.
    pub shaders: &'a [Opened],
    pub seeds: Range<u64>,
    pub count: usize,
    pub donors: &'a [Module],
    pub passes: Option<&'a [&'static Pass]>,
}

/// The variants tested in the output directory, by this run and earlier ones.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub tested: usize,
    pub interesting: usize,
    pub timed_out: usize,
    /// Those that crashed, where the test looks for something else.
    pub other_failures: usize,
}

/// A shader that the test accepts as it is, and the judge of its variants.
struct Quarry<'a> {
    start: &'a Opened,
    judge: Judge,
}

struct Trial<'a> {
    seed: u64,
    shader: &'a Path,
    recording: Recording,
    assessment: Assessment,
}

impl Hunt<'_> {
    /// Tests the seeds that no earlier run has, `settings.jobs` at a time.
    pub fn run(
        &self,
        settings: &Settings,
        interrupt: &Interrupt,
        observer: &dyn Observer,
    ) -> Result<Tally, HuntError> {
        let quarries = self.quarries(&settings.test, interrupt, observer)?;
        let replace = settings.earlier_results == EarlierResults::Replace;
        let mut journal =
            Journal::open(&settings.output, &self.fingerprint(&settings.test), replace)?;
        let tested = journal.seeds();
        let quarry_of = |seed: u64| quarries[(seed % quarries.len() as u64) as usize].as_ref();
        let left = self.seeds.clone().filter(|seed| !tested.contains(seed));
        let left = &Mutex::new(left.filter_map(|seed| Some((seed, quarry_of(seed)?))));

        // A module cannot cross threads, so each worker reads the donors for itself.
        let donors: &Vec<_> = &self.donors.iter().map(Module::to_bytes).collect();
        let (count, passes, has_failed) = (self.count, self.passes, &AtomicBool::new(false));
        let stop = &|| interrupt.signal().is_some() || has_failed.load(Ordering::Relaxed);
        let (trials, inbox) = channel();
        thread::scope(|scope| {
            for trials in vec![trials; settings.jobs] {
                scope.spawn(move || {
                    let donors: Vec<_> = donors
                        .iter()
                        .filter_map(|bytes| Module::from_bytes(bytes).ok())
                        .collect();
                    let next = || left.lock().ok().filter(|_| !stop())?.next();
                    while let Some((seed, quarry)) = next() {
                        let trial = quarry.try_variant(
                            &Options {
                                seed,
                                count,
                                donors: &donors,
                                passes,
                            },
                            stop,
                        );
                        // After a failure nobody is listening.
                        let _ = trials.send(trial);
                    }
                });
            }
            let mut spoke = Instant::now();
            let outcome = inbox
                .iter()
                .filter_map(Result::transpose)
                .try_for_each(|trial| {
                    trial?.keep(&settings.output, &mut journal, observer)?;
                    if spoke.elapsed() > HEARTBEAT {
                        let Tally {
                            tested,
                            interesting,
                            ..
                        } = journal.tally();
                        observer.note(&format!(
                            "variants tested: {tested}, interesting: {interesting}"
                        ));
                        spoke = Instant::now();
                    }
                    Ok(())
                });
            has_failed.store(outcome.is_err(), Ordering::Relaxed);
            outcome.map(|()| journal.tally())
        })
    }

    /// `None` for a shader that is interesting already, since nearly all its variants would be too,
    /// and for one that the test cannot run.
    fn quarries(
        &self,
        test: &Test,
        interrupt: &Interrupt,
        observer: &dyn Observer,
    ) -> Result<Vec<Option<Quarry<'_>>>, HuntError> {
        let test = Test {
            first_timeout: Some(USUAL_TIMEOUT),
            ..test.clone()
        };
        let (mut quarries, mut all_are_interesting) = (vec![], true);
        for start in self.shaders {
            let judge = Judge::new(test.clone(), &start.recording, None)?;
            if let Some(validator) = &test.validator {
                engine::validate_original(validator, start, judge.scratch(), interrupt)?;
            }
            let assessment =
                judge.assess(start.recording.original(), &|| interrupt.signal().is_some())?;
            let Assessment { verdict, run, .. } = assessment.ok_or(ShrinkError::Interrupted)?;
            all_are_interesting &= verdict == Verdict::Interesting;
            let flaw = match verdict {
                Verdict::Interesting => {
                    Some("is interesting as it is, so its seeds are skipped".to_owned())
                }
                _ => vulkan::obstacle(&test.command, &run)
                    .map(|why| format!("does not run, so its seeds are skipped: {why}")),
            };
            flaw.as_ref()
                .inspect(|flaw| observer.warn(&format!("{} {flaw}", start.shader.display())));
            quarries.push(flaw.is_none().then_some(Quarry { start, judge }));
        }
        if quarries.iter().any(Option::is_some) {
            Ok(quarries)
        } else if all_are_interesting {
            Err(HuntError::OriginalsAreInteresting)
        } else {
            Err(HuntError::NoShaderLeft)
        }
    }

    /// Differs between hunts in which a seed could fare differently.
    fn fingerprint(&self, test: &Test) -> Digest {
        let shaders: Vec<_> = self
            .shaders
            .iter()
            .map(|it| Digest::of(&it.recording.to_bundle()))
            .collect();
        let donors: Vec<_> = self
            .donors
            .iter()
            .map(|it| Digest::of(&it.to_bytes()))
            .collect();
        let passes: Option<Vec<_>> = self
            .passes
            .map(|passes| passes.iter().map(|pass| pass.name).collect());
        Digest::of(
            serde_json::json!([shaders, donors, passes, self.count, test.fingerprint()])
                .to_string()
                .as_bytes(),
        )
    }
}

impl Quarry<'_> {
    /// `None` if it was stopped first.
    fn try_variant(
        &self,
        recipe: &Options,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Trial<'_>>, JudgeError> {
        let recording = record(&self.start.recording, recipe);
        let assessment = self.judge.assess(&recording.replay(), stop)?;
        Ok(assessment.map(|assessment| Trial {
            seed: recipe.seed,
            shader: &self.start.shader,
            recording,
            assessment,
        }))
    }
}

impl Trial<'_> {
    /// The recording is saved before the seed counts as tested, so that a crash loses nothing.
    fn keep(
        self,
        output: &Path,
        journal: &mut Journal,
        observer: &dyn Observer,
    ) -> Result<(), HuntError> {
        let Assessment {
            mut verdict,
            signature,
            ..
        } = self.assessment;
        let (seed, shader) = (self.seed, self.shader.display());
        if verdict == Verdict::Interesting {
            let stem = self
                .shader
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let path = output.join(FOUND).join(format!("{stem}-{seed}.pb"));
            engine::write_atomically(&[(path, &self.recording.to_bundle()[..])])?;
            let signature = signature.map(|it| format!(": {it}")).unwrap_or_default();
            observer.note(&format!(
                "seed {seed} on {shader} is interesting{signature}"
            ));
        } else if verdict == Verdict::TimedOut {
            observer.note(&format!("seed {seed} on {shader} timed out"));
        } else if let Some(signature) = signature {
            verdict = Verdict::OtherFailure;
            let (folder, path) = (
                output.join(OTHER_BUGS),
                output.join(engine::other_bug_file(&signature, "pb")),
            );
            if !path.exists() {
                fs::create_dir_all(&folder).map_err(ShrinkError::writing(&folder))?;
                engine::write_atomically(&[(&path, &self.recording.to_bundle()[..])])?;
                let path = path.display();
                observer.note(&format!(
                    "seed {seed} on {shader} crashes instead, saved as {path}: {signature}"
                ));
            }
        }
        journal.add(seed, verdict)
    }
}
