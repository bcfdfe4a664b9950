//! Recording variants seed after seed, and keeping those that a test finds interesting.

mod seeds;
mod target;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use seeds::TestedSeeds;
use target::Target;

use super::Settings;
use crate::engine::{self, EngineError, OTHER_BUGS, Observer};
use crate::record::{Options, Pass};
use crate::recording::{Opened, Recording};
use crate::spirv::Module;
use crate::support::{Cancellation, Digest, pool};
use crate::sys::{self, OutputError};
use crate::test::{Finding, Observation, TestError, TestSettings, Verdict, vulkan};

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
    Test(#[from] TestError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Output(#[from] OutputError),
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
pub struct Totals {
    pub tested: usize,
    pub interesting: usize,
    pub timed_out: usize,
    /// Those that crashed, where the test looks for something else.
    pub other_failures: usize,
}

/// The variant of one seed, and what the test said of it.
struct Tested<'t> {
    seed: u64,
    target: &'t Target<'t>,
    recording: Recording,
    observation: Observation,
}

impl Hunt<'_> {
    /// Tests the seeds that no earlier run has, several at a time.
    pub fn run(
        &self,
        settings: &Settings,
        cancellation: &Cancellation,
        observer: &dyn Observer,
    ) -> Result<Totals, HuntError> {
        let test = TestSettings {
            first_timeout: Some(USUAL_TIMEOUT),
            ..settings.test.clone()
        };
        let targets = self.targets(&test, cancellation, observer)?;
        let mut seeds = TestedSeeds::open(settings, &self.digest_with_test())?;
        let settled = seeds.settled();
        let has_failed = AtomicBool::new(false);
        let stop = &|| cancellation.is_cancelled() || has_failed.load(Ordering::Relaxed);
        let target_of = |seed: u64| targets[(seed % targets.len() as u64) as usize].as_ref();
        let left = self.seeds.clone().filter(|seed| !settled.contains(seed));
        let mut left = left
            .take_while(|_| !stop())
            .filter_map(|seed| Some((seed, target_of(seed)?)));

        // A module cannot cross threads, so each worker reads the donors for itself.
        let donors = Vec::from_iter(self.donors.iter().map(Module::to_bytes));
        let (count, passes) = (self.count, self.passes);
        let make_worker = || {
            let donors = Vec::from_iter(donors.iter().flat_map(|it| Module::from_bytes(it)));
            move |(seed, target)| {
                let options = Options {
                    seed,
                    count,
                    donors: &donors,
                    passes,
                };
                Tested::new(target, &options, stop)
            }
        };
        pool::scoped(settings.engine.jobs, make_worker, |mut pool| {
            let mut spoke = Instant::now();
            let mut keep_all = || {
                pool.fill(&mut left);
                while !pool.is_idle() {
                    if let Some(tested) = pool.next(HEARTBEAT).transpose()?.flatten() {
                        tested.keep(&settings.output, &mut seeds, observer)?;
                    }
                    pool.fill(&mut left);
                    if spoke.elapsed() > HEARTBEAT {
                        let Totals {
                            tested,
                            interesting,
                            ..
                        } = seeds.totals();
                        observer.note(&format!(
                            "variants tested: {tested}, interesting: {interesting}"
                        ));
                        spoke = Instant::now();
                    }
                }
                Ok(seeds.totals())
            };
            keep_all().inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
        })
    }

    /// `None` for a shader that is interesting already, since nearly all its variants would be too,
    /// and for one that the test cannot run.
    fn targets<'t>(
        &'t self,
        test: &'t TestSettings,
        cancellation: &'t Cancellation,
        observer: &dyn Observer,
    ) -> Result<Vec<Option<Target<'t>>>, HuntError> {
        let (mut targets, mut all_are_interesting) = (vec![], true);
        for start in self.shaders {
            let target = Target::new(start, test, cancellation)?;
            let Observation { finding, run, .. } = target.test_original()?;
            all_are_interesting &= finding == Finding::Hit;
            let flaw = match finding {
                Finding::Hit => Some("is interesting as it is, so its seeds are skipped".into()),
                _ => vulkan::refusal(&test.command, &run)
                    .map(|why| format!("does not run, so its seeds are skipped: {why}")),
            };
            flaw.as_ref()
                .inspect(|flaw| observer.warn(&format!("{} {flaw}", start.shader.display())));
            targets.push(flaw.is_none().then_some(target));
        }
        if targets.iter().any(Option::is_some) {
            Ok(targets)
        } else if all_are_interesting {
            Err(HuntError::OriginalsAreInteresting)
        } else {
            Err(HuntError::NoShaderLeft)
        }
    }

    /// Given a test's digest, makes one that differs between hunts in which a seed could fare
    /// differently.
    fn digest_with_test(&self) -> impl Fn(Digest) -> Digest + use<> {
        let shaders = self.shaders.iter().map(|it| it.recording.to_bundle());
        let shaders = Vec::from_iter(shaders.map(|bundle| Digest::of(&bundle)));
        let donors = Vec::from_iter(self.donors.iter().map(|it| Digest::of(&it.to_bytes())));
        let names = |passes: &[&Pass]| Vec::from_iter(passes.iter().map(|pass| pass.name));
        let parts = serde_json::json!([shaders, donors, self.passes.map(names), self.count]);
        let parts = parts.to_string();
        // The test's digest is the array's last item.
        move |test| {
            let open = parts.strip_suffix(']').unwrap_or(&parts);
            Digest::of(format!("{open},\"{}\"]", test.as_str()).as_bytes())
        }
    }
}

impl<'t> Tested<'t> {
    /// `None` if it was stopped first.
    fn new(
        target: &'t Target<'t>,
        options: &Options,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<Self>, TestError> {
        let Some(recording) = target.record(options, stop)? else {
            return Ok(None);
        };
        let observation = target.test(&recording.replay(), stop)?;
        Ok(observation.map(|observation| Tested {
            seed: options.seed,
            target,
            recording,
            observation,
        }))
    }

    /// The recording is saved before the seed counts as tested, so that a crash loses nothing.
    fn keep(
        self,
        output: &Path,
        seeds: &mut TestedSeeds,
        observer: &dyn Observer,
    ) -> Result<(), HuntError> {
        let shader = &self.target.start.shader;
        let name = format!("seed {} on {}", self.seed, shader.display());
        let save = |path: &Path| sys::write_atomically(&[(path, &self.recording.to_bundle()[..])]);
        let verdict = match (
            &self.observation.finding,
            &self.observation.full_signature(),
        ) {
            (Finding::Inconclusive(reason), _) => {
                // The variant is to blame only if the original still gives an answer.
                self.target.test_original()?;
                observer.warn(&format!(
                    "{name} is skipped, since the test cannot tell: {reason}"
                ));
                return Ok(());
            }
            (Finding::Hit, signature) => {
                let stem = shader.file_stem().unwrap_or_default().display();
                save(&output.join(FOUND).join(format!("{stem}-{}.pb", self.seed)))?;
                let signature = signature.as_ref().map(|it| format!(": {it}"));
                observer.note(&format!(
                    "{name} is interesting{}",
                    signature.unwrap_or_default()
                ));
                Verdict::Interesting
            }
            (Finding::TimedOut, _) => {
                observer.note(&format!("{name} timed out"));
                Verdict::TimedOut
            }
            (_, Some(signature)) => {
                let folder = output.join(OTHER_BUGS);
                let path = output.join(engine::other_bug_file(signature, "pb"));
                if !path.exists() {
                    fs::create_dir_all(&folder).map_err(OutputError::writing(&folder))?;
                    save(&path)?;
                    let path = path.display();
                    observer.note(&format!(
                        "{name} crashes instead, saved as {path}: {signature}"
                    ));
                }
                Verdict::OtherFailure
            }
            (_, None) => Verdict::Boring,
        };
        Ok(seeds.add(self.seed, verdict)?)
    }
}
