//! Reducing a script's shaders as modules.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Builder, Candidate, Driver};
use crate::amber::shader::{GLSLANG_STAGES, Language};
use crate::reduce::{Interface, Memory, Reduction, Scope};
use crate::search::{Question, Search};

/// No module's assembly is shorter than this, so a shorter source is left as it is.
const SHORTEST_ASSEMBLY: usize = 300;

pub struct Shaders {
    builder: Rc<Builder>,
    interface: Interface,
    /// What the reduction of each has learned.
    memories: HashMap<String, Memory>,
    /// Those that have been offered to the test as assembly.
    tried: BTreeSet<String>,
}

impl Shaders {
    pub fn new(builder: Rc<Builder>, interface: Interface) -> Shaders {
        Shaders {
            builder,
            interface,
            memories: HashMap::new(),
            tried: BTreeSet::new(),
        }
    }

    /// Reduces the shaders that are SPIR-V, and writes them as assembly.
    pub fn reduce_modules<D: Driver>(
        &mut self,
        mut best: Candidate,
        driver: &mut D,
    ) -> Result<Candidate, D::Stop> {
        for name in names(
            &best,
            &[Language::Assembly, Language::Hex, Language::Binary],
        ) {
            if !best.printed.contains(&name) {
                best = self.print(best, &name, driver)?;
            }
            if best.printed.contains(&name) {
                best = self.reduce(best, &name, driver)?;
            }
        }
        Ok(best)
    }

    /// Reduces what GLSL and HLSL compile to, and keeps that where it ends up shorter than the source.
    pub fn try_as_assembly<D: Driver>(
        &mut self,
        mut best: Candidate,
        driver: &mut D,
    ) -> Result<Candidate, D::Stop> {
        for name in names(&best, &[Language::Glsl, Language::Hlsl]) {
            let shader = best.shaders().find(|shader| shader.name == name);
            let text = shader.and_then(|shader| shader.text(&best.source).ok());
            if text.is_none_or(|text| text.len() < SHORTEST_ASSEMBLY) {
                continue;
            }
            best.fallback = Some(Rc::new(best.clone()));
            let mut converted = self.print(best, &name, driver)?;
            if converted.printed.contains(&name) {
                converted = self.reduce(converted, &name, driver)?;
            }
            let mut shorter = converted.result().clone();
            shorter.fallback = None;
            // The answer is known. Asking makes it the driver's best again.
            if converted.printed.contains(&name) {
                driver.search(PHASE, Offer::of(shorter.clone(), converted))?;
            }
            best = shorter;
        }
        Ok(best)
    }

    /// Writes a shader as assembly, if the test allows that.
    fn print<D: Driver>(
        &mut self,
        best: Candidate,
        name: &str,
        driver: &mut D,
    ) -> Result<Candidate, D::Stop> {
        if !self.tried.insert(name.to_owned()) {
            return Ok(best);
        }
        match self.builder.with_module(&best, name, &best.modules[name]) {
            Some(printed) => Ok(driver.search(PHASE, Offer::of(printed, best))?.best),
            None => Ok(best),
        }
    }

    fn reduce<D: Driver>(
        &mut self,
        best: Candidate,
        name: &str,
        driver: &mut D,
    ) -> Result<Candidate, D::Stop> {
        let (builder, parent, own_name) = (self.builder.clone(), best.clone(), name.to_owned());
        let run = driver.run_of(&best, name);
        let scope = match run {
            Some(_) => Scope::Defined(self.interface),
            None => Scope::Module(self.interface),
        };
        let reduction = Reduction::new(
            (best.modules[name].clone(), best),
            scope,
            FxHashSet::default(),
            self.memories.remove(name).unwrap_or_default(),
            move |module| builder.with_module(&parent, &own_name, module),
        )
        .starting_from(run);
        let end = driver.search(PHASE, reduction)?;
        self.memories
            .insert(name.to_owned(), Rc::unwrap_or_clone(end.memory));
        Ok(end.best)
    }
}

const PHASE: &str = "reducing the shaders";

/// The shaders in these languages that compile. A later stage comes first, since an earlier one must
/// keep the outputs that it reads.
fn names(candidate: &Candidate, languages: &[Language]) -> Vec<String> {
    let mut shaders: Vec<_> = (candidate.shaders())
        .filter(|it| languages.contains(&it.language) && candidate.modules.contains_key(it.name))
        .collect();
    shaders.sort_by_key(|shader| GLSLANG_STAGES.iter().position(|it| it.0 == shader.stage));
    shaders.iter().rev().map(|it| it.name.to_owned()).collect()
}

/// A search of one question.
#[derive(Clone)]
struct Offer {
    offered: Option<Candidate>,
    best: Candidate,
}

impl Offer {
    fn of(offered: Candidate, best: Candidate) -> Offer {
        Offer {
            offered: Some(offered),
            best,
        }
    }
}

impl Search for Offer {
    type Candidate = Candidate;

    fn ask(&self) -> Option<Question<Offer>> {
        let candidate = self.offered.clone()?;
        let end = |best: &Candidate| Offer {
            offered: None,
            best: best.clone(),
        };
        Some(Question {
            if_interesting: end(&candidate),
            otherwise: end(&self.best),
            candidate,
            odds: 0.8,
        })
    }
}
