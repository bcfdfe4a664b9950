//! The library's way in, which the command takes too.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{panic, thread};

use crate::amber::Source;
use crate::engine::cases::{ModuleCase, RecordingCase, ScriptCase};
use crate::engine::{
    self, Confirmation, EarlierResults, EngineError, Event, Observer, Outcome, Output, Settings,
    Status,
};
use crate::pipeline::ShaderJob;
use crate::recording::{InputError, Opened, Recording};
use crate::reduce::Interface;
#[cfg(feature = "report")]
use crate::report::{Receipt, Report};
use crate::spirv::Module;
use crate::support::{Cancellation, pool};
use crate::test::{CommandLine, Harness, Repetition, Role, TestSettings, Validator};

/// Reduces a recording or a module for as long as a test finds it interesting.
///
/// ```
/// use spirv_shrink::{Recording, Reducer};
///
/// let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
/// // Stands in for running a compiler: looks for the first word of an OpCopyMemory.
/// let has_bug = |spirv: &[u8]| spirv.chunks(4).any(|word| word == [0x3F, 0, 3, 0]);
/// let reduced = Reducer::recording(recording).jobs(2).deep().run(has_bug)?;
/// assert!(has_bug(reduced.shader()) && reduced.shader().len() < 500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reducer<'r> {
    subject: Subject,
    settings: Settings,
    cancellation: Cancellation,
    observer: Box<dyn Observer + 'r>,
}

/// What is reduced. Each is one of the engine's cases.
pub(crate) enum Subject {
    Recording {
        opened: Opened,
        /// What may happen to the interface, if the shader itself is to be cut.
        deep: Option<Interface>,
    },
    Module {
        opened: Opened,
        interface: Interface,
    },
    Script {
        source: Source,
        interface: Interface,
    },
}

impl Subject {
    /// The original and its facts, which a test may ask for.
    fn origin(&self) -> Recording {
        match self {
            Subject::Recording { opened, .. } | Subject::Module { opened, .. } => {
                opened.recording.clone()
            }
            Subject::Script { .. } => Recording::new(&Module::empty(), Default::default(), vec![]),
        }
    }
}

impl<'r> Reducer<'r> {
    /// Shrinks a recording to one from which no single transformation can be removed.
    ///
    /// ```
    /// # use spirv_shrink::{Recording, Reducer};
    /// let reducer = Reducer::recording(Recording::open("examples/stand-in/seq.pb", None, None)?);
    /// # Ok::<(), spirv_shrink::InputError>(())
    /// ```
    pub fn recording(recording: Recording) -> Self {
        let opened = Opened::in_memory(recording);
        Reducer::new(Subject::Recording { opened, deep: None })
    }

    /// Cuts down a SPIR-V binary, without regard for what it computes.
    ///
    /// ```
    /// # use spirv_shrink::Reducer;
    /// let spirv = std::fs::read("examples/spirv-cross-assertion/original.spv")?;
    /// assert!(Reducer::module(&spirv).is_ok() && Reducer::module(b"void main() {}").is_err());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn module(spirv: &[u8]) -> Result<Self, InputError> {
        Ok(Reducer::new(Subject::Module {
            opened: Opened::from_binary(spirv)?,
            interface: Interface::Reduce,
        }))
    }

    pub(crate) fn new(subject: Subject) -> Self {
        Reducer {
            subject,
            settings: Settings::default(),
            cancellation: Cancellation::default(),
            observer: Box::new(|_| {}),
        }
    }

    /// Runs up to this many tests at once, and at least one. The result is the same for any number.
    ///
    /// ```
    /// # fn example(reducer: spirv_shrink::Reducer) -> std::io::Result<()> {
    /// let reducer = reducer.jobs(std::thread::available_parallelism()?.get());
    /// # Ok(()) }
    /// ```
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.settings.jobs = jobs.max(1);
        self
    }

    /// Stops after this many runs of the test, with the best result so far.
    ///
    /// ```
    /// # use spirv_shrink::{Recording, Reducer};
    /// # let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// let reduced = Reducer::recording(recording).max_tests(3).run(|spirv| spirv.len() > 5000)?;
    /// assert!(reduced.test_runs() == 3 && !reduced.is_minimal());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn max_tests(mut self, runs: u64) -> Self {
        self.settings.max_tests = Some(runs);
        self
    }

    /// Goes on from a recording's reduced variant to cut down the shader itself, as is always done
    /// for a module. That changes what it computes, so it suits crashes and not wrong results.
    ///
    /// ```
    /// # fn example(recording: spirv_shrink::Recording) {
    /// let reducer = spirv_shrink::Reducer::recording(recording).deep();
    /// # }
    /// ```
    pub fn deep(mut self) -> Self {
        if let Subject::Recording { deep, .. } = &mut self.subject {
            *deep = Some(Interface::Reduce);
        }
        self
    }

    /// Stops, with the best result so far, once `cancellation` is cancelled.
    ///
    /// ```
    /// # fn example(reducer: spirv_shrink::Reducer) {
    /// let cancellation = spirv_shrink::Cancellation::default();
    /// let reducer = reducer.cancelled_by(cancellation.clone());
    /// # }
    /// ```
    pub fn cancelled_by(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = cancellation;
        self
    }

    /// Calls `callback`, on the thread that runs the reducer, with each thing that happens.
    ///
    /// ```
    /// # fn example(reducer: spirv_shrink::Reducer) {
    /// let reducer = reducer.on_event(|event| eprintln!("{event}"));
    /// # }
    /// ```
    pub fn on_event(mut self, callback: impl FnMut(&Event) + 'r) -> Self {
        let callback = RefCell::new(callback);
        self.observer = Box::new(move |event| callback.borrow_mut()(&event));
        self
    }

    /// Keeps the best result and a checkpoint in `folder`, as the command does, and goes on from a
    /// checkpoint that is there. Nothing can tell one closure from another, so give each its own
    /// folder. With the `report` feature, a command's reduction leaves its report there too.
    ///
    /// ```
    /// # fn example(reducer: spirv_shrink::Reducer) {
    /// let reducer = reducer.output("shrunk");
    /// # }
    /// ```
    pub fn output(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.output = Some(Output {
            folder: folder.into(),
            earlier_results: EarlierResults::Resume,
        });
        self
    }

    pub(crate) fn settings(self, settings: Settings) -> Self {
        Reducer { settings, ..self }
    }

    pub(crate) fn observed_by(self, observer: &'r dyn Observer) -> Self {
        self.on_event(|event| observer.event(event.clone()))
    }

    /// Reduces with a closure as the test. It gets SPIR-V binaries, which nothing has validated, and
    /// says whether the bug shows. It is asked a second time about a result.
    ///
    /// ```
    /// # use spirv_shrink::Reducer;
    /// let spirv = std::fs::read("examples/spirv-cross-assertion/original.spv")?;
    /// let has_loop = |spirv: &[u8]| spirv.chunks(4).any(|word| word == [0xF6, 0, 4, 0]);
    /// assert!(Reducer::module(&spirv)?.run(has_loop)?.shader().len() < spirv.len() / 4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run(
        self,
        is_interesting: impl Fn(&[u8]) -> bool + Sync,
    ) -> Result<Reduced, ReduceError> {
        let harness = Harness::for_closure(is_interesting, Repetition::UpTo(1));
        Ok(Reduced::of(self.run_harness(&harness)?))
    }

    /// Reduces with a program and its arguments as the test. The candidate's path replaces `{}` or
    /// comes last, and exit status 0 means that the bug shows. If `spirv-val` is on PATH, the input
    /// and the result must pass it.
    ///
    /// ```
    /// # use spirv_shrink::{Recording, Reducer};
    /// # let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// let reduced = Reducer::recording(recording)
    ///     .run_command(["sh", "examples/stand-in/is_interesting.sh", "{}"])?;
    /// assert!(reduced.is_minimal());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_command(
        self,
        words: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Reduced, ReduceError> {
        let command = CommandLine::new(Role::Test, words.into_iter().map(Into::into).collect());
        let test = TestSettings {
            validator: Validator::find(None, &[]).map_err(EngineError::from)?,
            ..TestSettings::new(command.map_err(EngineError::from)?)
        };
        Ok(Reduced::of(self.run_and_report(&test)?))
    }

    pub(crate) fn run_and_report(&self, test: &TestSettings) -> Result<Outcome, EngineError> {
        let test = self.with_shader_job(test);
        let outcome = self.run_test(&test)?;
        #[cfg(feature = "report")]
        if let Some(receipt) = self.report(&outcome, &test) {
            self.observer.note(&receipt.to_string());
        }
        Ok(outcome)
    }

    #[cfg(feature = "report")]
    pub(crate) fn report(&self, outcome: &Outcome, test: &TestSettings) -> Option<Receipt> {
        let report = Report {
            outcome,
            test: &test.aimed(outcome.input.aim),
            origin: &self.subject.origin(),
            script: match &self.subject {
                Subject::Script { source, .. } => Some(source),
                _ => None,
            },
            original: self.settings.original,
            cancellation: &self.cancellation,
        };
        report.write(&*self.observer)
    }

    /// The test, with the values of the GraphicsFuzz shader job beside the original, if it has a use for them.
    pub(crate) fn with_shader_job(&self, test: &TestSettings) -> TestSettings {
        let (Subject::Recording { opened, .. } | Subject::Module { opened, .. }) = &self.subject
        else {
            return test.clone();
        };
        let mut warnings = vec![];
        let job = test
            .generates_inputs()
            .then(|| ShaderJob::beside(&opened.shader, &mut warnings));
        warnings
            .iter()
            .for_each(|warning| self.observer.warn(warning));
        job.flatten().map_or(test.clone(), |job| {
            self.observer
                .note(&format!("taking uniforms from {}", job.path.display()));
            test.with_job(&job, &opened.recording)
        })
    }

    pub(crate) fn run_test(&self, test: &TestSettings) -> Result<Outcome, EngineError> {
        self.run_harness(&Harness::for_command(test, &self.subject.origin())?)
    }

    fn run_harness(&self, harness: &Harness) -> Result<Outcome, EngineError> {
        let (settings, stop, observer) = (&self.settings, &self.cancellation, &*self.observer);
        match &self.subject {
            Subject::Recording { opened, deep } => {
                let case = RecordingCase::new(opened, *deep, observer)?;
                engine::run(&case, harness, settings, stop, observer)
            }
            Subject::Module { opened, interface } => {
                let case = ModuleCase::new(opened, *interface);
                engine::run(&case, harness, settings, stop, observer)
            }
            Subject::Script { source, interface } => {
                let output = settings.output.as_ref().map(|it| &*it.folder);
                let case = ScriptCase::new(source, *interface, output, stop, observer);
                engine::run(&case, harness, settings, stop, observer)
            }
        }
    }
}

/// What a [`Reducer`] ended with.
///
/// ```
/// # fn example(reduced: spirv_shrink::Reduced) -> std::io::Result<()> {
/// println!("{} bytes after {} runs", reduced.shader().len(), reduced.test_runs());
/// # Ok(()) }
/// ```
pub struct Reduced {
    shader: Vec<u8>,
    recording: Option<Recording>,
    status: Status,
    test_runs: u64,
}

impl Reduced {
    fn of(outcome: Outcome) -> Reduced {
        let had_recording = outcome.summary.transformations.recorded > 0;
        let shaders = outcome.shaders.filter(|_| had_recording);
        Reduced {
            shader: outcome.input.bytes.to_vec(),
            recording: shaders.map(|it| it.reduced.to_recording()),
            status: outcome.summary.status,
            test_runs: outcome.summary.tests.runs,
        }
    }

    /// The smallest SPIR-V binary that the test found interesting.
    ///
    /// ```
    /// # fn example(reduced: spirv_shrink::Reduced) -> std::io::Result<()> {
    /// std::fs::write("minimal.spv", reduced.shader())
    /// # }
    /// ```
    pub fn shader(&self) -> &[u8] {
        &self.shader
    }

    /// The transformations that remain. `None` for a module.
    ///
    /// ```
    /// # fn example(reduced: spirv_shrink::Reduced) {
    /// let bundle = reduced.recording().map(|recording| recording.to_bundle());
    /// # }
    /// ```
    pub fn recording(&self) -> Option<&Recording> {
        self.recording.as_ref()
    }

    /// Whether it ran to its end, and was not cancelled or out of runs.
    ///
    /// ```
    /// # fn example(reduced: spirv_shrink::Reduced) {
    /// if !reduced.is_minimal() {
    ///     println!("stopped early");
    /// }
    /// # }
    /// ```
    pub fn is_minimal(&self) -> bool {
        self.status == Status::Minimal
    }

    /// How often the test was run, before a resume too.
    ///
    /// ```
    /// # fn example(reduced: spirv_shrink::Reduced) {
    /// assert!(reduced.test_runs() >= 1);
    /// # }
    /// ```
    pub fn test_runs(&self) -> u64 {
        self.test_runs
    }
}

/// Why a [`Reducer`] has no result. Its message names the cause and the remedy.
///
/// ```
/// # fn example(reducer: spirv_shrink::Reducer) {
/// if let Err(error) = reducer.run_command(["./is_interesting.sh"]) {
///     eprintln!("error: {error}");
/// }
/// # }
/// ```
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ReduceError(EngineError);

impl ReduceError {
    /// Whether the input itself does not show the bug.
    ///
    /// ```
    /// # use spirv_shrink::{Recording, Reducer};
    /// # let recording = Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// let outcome = Reducer::recording(recording).run(|_| false);
    /// assert!(outcome.is_err_and(|error| error.is_not_interesting()));
    /// # Ok::<(), spirv_shrink::InputError>(())
    /// ```
    pub fn is_not_interesting(&self) -> bool {
        matches!(self.0, EngineError::NotInteresting { .. })
    }
}

#[doc(hidden)]
impl From<EngineError> for ReduceError {
    fn from(error: EngineError) -> ReduceError {
        ReduceError(error)
    }
}

impl Recording {
    /// Finds a recording whose variant is still interesting, and from which no single
    /// transformation can be removed. The functions that it adds are cut down too. `None`
    /// if this recording's own variant is not interesting. [`Reducer`] can do more.
    ///
    /// `is_interesting` gets SPIR-V binaries, never the same one twice. Nothing validates them.
    ///
    /// ```
    /// let recording = spirv_shrink::Recording::open("examples/stand-in/seq.pb", None, None)?;
    /// let mut sizes = vec![];
    /// let reduced = recording.shrink(|spirv| {
    ///     sizes.push(spirv.len());
    ///     spirv.chunks(4).any(|word| word == [0x3F, 0, 3, 0])
    /// });
    /// assert!(reduced.is_some_and(|it| it.len() < 5) && sizes.len() < 30);
    /// # Ok::<(), spirv_shrink::InputError>(())
    /// ```
    pub fn shrink(&self, mut is_interesting: impl FnMut(&[u8]) -> bool) -> Option<Recording> {
        // The closure may not leave this thread, so the engine does, and sends its candidates here.
        let (ask, questions) = crossbeam_channel::bounded::<Vec<u8>>(0);
        let (answer, answers) = crossbeam_channel::bounded(0);
        let shrink = move || {
            let cancellation = Cancellation::default();
            let relay = |spirv: &[u8]| {
                let answer = ask
                    .send(spirv.into())
                    .ok()
                    .and_then(|()| answers.recv().ok());
                // Without an answer, the closure has panicked.
                answer.unwrap_or_else(|| {
                    cancellation.cancel();
                    false
                })
            };
            let mut reducer = Reducer::recording(self.clone()).cancelled_by(cancellation.clone());
            reducer.settings.confirmation = Confirmation::Skipped;
            match reducer.run(relay) {
                Ok(reduced) => reduced.recording,
                Err(error) if error.is_not_interesting() => None,
                // No transformation applies, so there is only the original to ask about.
                Err(_) => relay(self.original()).then(|| self.first(0)),
            }
        };
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(pool::STACK_BYTES);
            let engine = builder.spawn_scoped(scope, shrink);
            let (engine, answer) = (engine.expect("a thread can be started"), answer);
            for spirv in questions {
                let _ = answer.send(is_interesting(&spirv));
            }
            engine.join().unwrap_or_else(|it| panic::resume_unwind(it))
        })
    }
}
