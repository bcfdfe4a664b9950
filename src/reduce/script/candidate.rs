//! A script that may be tested, and the making of one from an edited tree.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::consistency::flaws;
use crate::amber::export::ShaderText;
use crate::amber::shader::{Language, ShaderCommand};
use crate::amber::syntax::{Node, Script};
use crate::amber::{ScriptError, Source};
use crate::spirv::Module;
use crate::support::Digest;

#[derive(Clone)]
pub struct Candidate {
    pub source: Rc<Source>,
    /// The script's own file.
    pub bytes: Arc<[u8]>,
    digest: Digest,
    /// The SPIR-V of each shader that compiles, by its name.
    pub modules: BTreeMap<String, Module>,
    /// The shaders whose text is printed from their module, and so is never cut by lines.
    pub(super) printed: BTreeSet<String>,
    /// A smaller candidate that is interesting too, while a shader is tried as assembly.
    pub(super) fallback: Option<Rc<Candidate>>,
}

impl Candidate {
    pub fn script(&self) -> &Script {
        &self.source.script
    }

    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// With the files beside it.
    pub fn byte_count(&self) -> usize {
        self.bytes.len() + self.source.files.values().map(|it| it.len()).sum::<usize>()
    }

    /// What a reduction that ends here has to show.
    pub fn result(&self) -> &Candidate {
        let fallback = self.fallback.as_deref();
        (fallback.filter(|it| it.byte_count() <= self.byte_count())).unwrap_or(self)
    }

    pub fn shaders(&self) -> impl DoubleEndedIterator<Item = ShaderCommand<'_>> {
        shaders_of(self.script())
    }
}

fn shaders_of(script: &Script) -> impl DoubleEndedIterator<Item = ShaderCommand<'_>> {
    let commands = script.nodes.iter().filter(|it| it.keyword() == "SHADER");
    commands.filter_map(|node| ShaderCommand::read(node).ok())
}

/// Makes candidates, and refuses those that are not worth a test.
pub struct Builder {
    /// What was wrong with the input already.
    tolerated: BTreeSet<String>,
    /// By the digest of all that a compiler reads. `None` for a shader that it refuses.
    compiled: RefCell<HashMap<Digest, Option<Module>>>,
    pub(super) is_cancelled: Rc<dyn Fn() -> bool>,
}

impl Builder {
    /// Also gives the input as a candidate, and the reason for each shader that does not compile.
    pub fn new(
        source: Source,
        is_cancelled: impl Fn() -> bool + 'static,
    ) -> (Builder, Candidate, Vec<ScriptError>) {
        let (mut modules, mut errors) = (BTreeMap::new(), vec![]);
        for shader in shaders_of(&source.script) {
            match shader.module(&source) {
                Ok(module) => drop(modules.insert(shader.name.to_owned(), module)),
                Err(error) => errors.push(error.in_file(&source.path)),
            }
        }
        let builder = Builder {
            tolerated: flaws(&source, &modules),
            compiled: RefCell::default(),
            is_cancelled: Rc::new(is_cancelled),
        };
        let bytes: Arc<[u8]> = source.script.to_bytes().into();
        let start = Candidate {
            source: Rc::new(source),
            digest: Digest::of(&bytes),
            bytes,
            modules,
            printed: BTreeSet::new(),
            fallback: None,
        };
        (builder, start, errors)
    }

    /// `parent` with another tree. A shader that compiled must still compile.
    pub(super) fn with_script(&self, parent: &Candidate, script: Script) -> Option<Candidate> {
        let source = parent.source.with_script(script);
        let mut modules = BTreeMap::new();
        for shader in shaders_of(&source.script) {
            let Some(module) = parent.modules.get(shader.name) else {
                continue;
            };
            let (inputs, earlier) = (
                inputs_of(&shader, &source),
                parent.shaders().find(|it| it.name == shader.name),
            );
            let module = match earlier.is_some_and(|it| inputs_of(&it, &parent.source) == inputs) {
                true => module.clone(),
                false => {
                    let mut compiled = self.compiled.borrow_mut();
                    let entry = compiled.entry(Digest::of(inputs.as_bytes()));
                    entry
                        .or_insert_with(|| shader.module(&source).ok())
                        .clone()?
                }
            };
            modules.insert(shader.name.to_owned(), module);
        }
        self.finish(parent, source, modules)
    }

    /// `parent` with this module, as assembly, in the place of a shader.
    pub(super) fn with_module(
        &self,
        parent: &Candidate,
        name: &str,
        module: &Module,
    ) -> Option<Candidate> {
        let mut script = parent.script().clone();
        let is_it = |node: &&mut Node| node.keyword() == "SHADER" && node.head.word(2) == name;
        let node = script.nodes.iter_mut().find(is_it)?;
        *node = ShaderText::of(module).in_place_of(node);
        let mut modules = parent.modules.clone();
        modules.insert(name.to_owned(), module.clone());
        let mut candidate = self.finish(parent, parent.source.with_script(script), modules)?;
        candidate.printed.insert(name.to_owned());
        Some(candidate)
    }

    fn finish(
        &self,
        parent: &Candidate,
        source: Source,
        modules: BTreeMap<String, Module>,
    ) -> Option<Candidate> {
        let bytes: Arc<[u8]> = source.script.to_bytes().into();
        Script::parse(&bytes).ok()?;
        let flaws = flaws(&source, &modules);
        let new = flaws.difference(&self.tolerated).next();
        new.inspect(|flaw| log::debug!("skipping a candidate whose parts do not fit: {flaw}"))
            .is_none()
            .then(|| Candidate {
                source: Rc::new(source),
                digest: Digest::of(&bytes),
                bytes,
                modules,
                printed: parent.printed.clone(),
                fallback: parent.fallback.clone(),
            })
    }
}

/// All that decides what a shader compiles to.
fn inputs_of(shader: &ShaderCommand, source: &Source) -> String {
    let included = source
        .script
        .commands("VIRTUAL_FILE")
        .filter(|_| shader.language == Language::Hlsl);
    let included = included.flat_map(|file| [file.head.word(1).to_owned(), file.text()]);
    let own = [
        shader.node.head.words().collect(),
        shader.text(source).unwrap_or_default(),
    ];
    Vec::from_iter(own.into_iter().chain(included)).join("\0")
}
