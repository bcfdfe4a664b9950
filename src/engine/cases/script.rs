//! An Amber script.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::defined::{self, Round};
use crate::amber::syntax::Line;
use crate::amber::{Source, import_with};
use crate::engine::output::{MINIMAL_SCRIPT, is_name_taken};
use crate::engine::summary::{Instructions, ScriptSummary};
use crate::engine::{
    Case, Content, Engine, EngineError, Observer, ResultFile, Shaders, Size, Status, Stop, Summary,
};
use crate::reduce::script::{self, Builder, Candidate, Driver};
use crate::reduce::{Interface, Run};
use crate::search::Search;
use crate::spirv::Module;
use crate::support::{Cancellation, Digest};
use crate::test::reference::Objection;
use crate::test::{Aim, Check, Filter, Input, Rules};

pub struct ScriptCase<'o> {
    start: Candidate,
    builder: Rc<Builder>,
    interface: Interface,
    paths: Vec<PathBuf>,
    /// The shaders that the filter passes at the start, each with the strictest rules that it keeps.
    /// The filter has no say over the others.
    filtered: OnceCell<Rc<BTreeMap<String, Rules>>>,
    observer: &'o dyn Observer,
}

#[derive(Clone)]
pub struct ScriptContent {
    candidate: Candidate,
    filtered: Rc<BTreeMap<String, Rules>>,
}

impl<'o> ScriptCase<'o> {
    /// `output` is the folder in which the script's files are to lie beside the result.
    pub fn new(
        source: &Source,
        interface: Interface,
        output: Option<&Path>,
        cancellation: &Cancellation,
        observer: &'o dyn Observer,
    ) -> Self {
        let mut gathered = source.clone();
        gathered.gather_files(|name| is_name_taken(output, name, &source.files[name]));
        let cancellation = cancellation.clone();
        let (builder, start, errors) = Builder::new(gathered, move || cancellation.is_cancelled());
        for error in errors {
            observer.warn(&format!("{error}\nSo only its text can be cut."));
        }
        ScriptCase {
            start,
            builder: Rc::new(builder),
            interface,
            paths: source.paths(),
            filtered: OnceCell::new(),
            observer,
        }
    }

    fn content(&self, candidate: &Candidate) -> ScriptContent {
        ScriptContent {
            candidate: candidate.clone(),
            filtered: self.filtered.get().cloned().unwrap_or_default(),
        }
    }
}

impl Content for ScriptContent {
    fn input(&self) -> Input {
        let Candidate {
            source,
            bytes,
            modules,
            ..
        } = &self.candidate;
        let filtered = modules.iter().filter_map(|(name, module)| {
            let rules = *self.filtered.get(name)?;
            Some((module.to_bytes().into(), rules))
        });
        let beside = source.files.iter();
        Input {
            bytes: bytes.clone(),
            extension: "amber",
            beside: Vec::from_iter(beside.map(|(name, bytes)| (name.into(), bytes.clone()))),
            modules: filtered.collect(),
            ..Input::default()
        }
    }

    fn size(&self) -> Size {
        Size {
            transformations: 0,
            instructions: instructions(&self.candidate),
        }
    }
}

fn instructions(candidate: &Candidate) -> usize {
    (candidate.modules.values().map(|it| it.instruction_count())).sum()
}

fn lines(candidate: &Candidate) -> usize {
    candidate.script().lines().map(Line::height).sum()
}

impl Case for ScriptCase<'_> {
    type Content = ScriptContent;
    type Stage = ();

    fn name(&self) -> &'static str {
        "the script"
    }

    fn digest(&self) -> Digest {
        self.content(&self.start).input().digest()
    }

    fn paths(&self) -> Vec<&Path> {
        self.paths.iter().map(PathBuf::as_path).collect()
    }

    /// A script may well need a rule relaxed that the user knows nothing of, so that is no error.
    fn check(&self, filter: &dyn Filter, stop: &dyn Fn() -> bool) -> Result<(), EngineError> {
        let mut filtered = BTreeMap::new();
        for (name, module) in &self.start.modules {
            let check = |rules| {
                let input = Input {
                    modules: vec![(module.to_bytes().into(), rules)],
                    ..Input::shader(module.to_bytes())
                };
                filter.check(&input, stop)?.ok_or(EngineError::Cancelled)
            };
            let rules = match check(Rules::Vulkan)? {
                Check::Passed => Rules::Vulkan,
                Check::Rejected { complaint } => {
                    let is_valid = matches!(check(Rules::Spirv)?, Check::Passed);
                    let how = match is_valid {
                        true => " for Vulkan, so it is held only to SPIR-V's rules",
                        false => ", so it is reduced without validation",
                    };
                    self.observer.warn(&format!(
                        "the validator rejects the shader {name}{how}. If it needs a relaxed rule, pass that \
                         flag, such as --scalar-block-layout:\n{complaint}"
                    ));
                    if !is_valid {
                        continue;
                    }
                    Rules::Spirv
                }
            };
            filtered.insert(name.clone(), rules);
        }
        self.filtered.get_or_init(|| Rc::new(filtered));
        Ok(())
    }

    fn start(&self) -> ScriptContent {
        self.content(&self.start)
    }

    fn stages(&self) -> Vec<()> {
        vec![()]
    }

    fn search(&self, (): (), engine: &mut Engine<Self>) -> Result<(), Stop> {
        let best = engine.best().candidate.clone();
        script::reduce(best, &self.builder, self.interface, engine).map(drop)
    }

    fn files(&self, best: &ScriptContent) -> Vec<ResultFile> {
        let result = best.candidate.result();
        let beside = result.source.files.iter();
        let beside = beside.map(|(name, bytes)| ResultFile::new(name, bytes.clone()));
        (beside.chain([ResultFile::new(MINIMAL_SCRIPT, result.bytes.clone())])).collect()
    }

    fn summarise(&self, best: &ScriptContent, summary: &mut Summary) {
        let (start, result) = (&self.start, best.candidate.result());
        summary.instructions = Instructions {
            original: instructions(start),
            variant: instructions(start),
            reduced: instructions(result),
        };
        summary.script = Some(ScriptSummary {
            original_lines: lines(start),
            lines: lines(result),
            bytes: result.byte_count(),
            is_empty: result
                .script()
                .nodes
                .iter()
                .all(|it| it.keyword().is_empty()),
        });
    }

    fn shaders(
        &self,
        _: &ScriptContent,
        _: Status,
        _: &dyn Fn(&ScriptContent) -> bool,
    ) -> Option<Shaders> {
        None
    }
}

impl Driver for Engine<'_, ScriptCase<'_>> {
    type Stop = Stop;

    fn search<S: Search<Candidate = Candidate>>(
        &mut self,
        phase: &'static str,
        search: S,
    ) -> Result<S, Stop> {
        let case = self.case;
        Engine::search(self, phase, search, |candidate| case.content(candidate))
    }

    fn run_of(&self, best: &Candidate, shader: &str) -> Option<Rc<dyn Run>> {
        let (script, name) = (best.clone(), shader.to_owned());
        let staging = move |module: &Module, _| {
            let workload = import_with(&script.source, |it| match script.modules.get(it.name) {
                _ if it.name == name => Ok(module.clone()),
                Some(other) => Ok(other.clone()),
                None => it.module(&script.source),
            });
            workload.map_err(Objection::unchecked)
        };
        let guard = defined::guard_of(self)?;
        let flaws = guard.flaws;
        let round = Rc::new(Round {
            guard,
            staging: Rc::new(staging),
            aim: Aim::default(),
            pixel: defined::failing_pixel(self),
        });
        round.run(&best.modules[shader], flaws).ok()
    }
}
