//! Writing the workload that was generated for a shader as a script.
//!
//! A script cannot say all that a workload can, and thousands of values that no shader reads would
//! bury the rest. So the workload is first fitted to Amber. Expectations must come from a run of
//! that fitted workload, which is what the script does.

mod assembly;
mod comparison;
mod data;
mod expect;
mod fit;
mod pipeline;
mod twice;
mod writer;

pub use assembly::ShaderText;
pub use comparison::Comparison;
pub use data::{text_of, wrap};
pub use expect::Allowed;
use expect::Subject;
pub use twice::run_twice;
use writer::Writer;

use super::syntax::{Node, Script, quote};
use crate::pipeline::{Generated, ResourceId, Tolerance, Workload};

/// Why there can be no script.
#[derive(Debug, thiserror::Error)]
pub enum Unwritable {
    #[error("no Amber script can run it, since Amber lacks {0}")]
    Lacking(String),
    #[error("the two shaders have no result in common")]
    NothingToCompare,
    #[error("only a generated pipeline can be written as a script")]
    NotGenerated,
}

fn lacks(what: impl Into<String>) -> Unwritable {
    Unwritable::Lacking(what.into())
}

/// What the `EXPECT` lines of a script say.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    /// There are none, as suits a crash.
    Nothing,
    /// The results are near these contents of all resources.
    Contents(&'a [Vec<u8>], Tolerance),
    /// These numbers are within their ranges.
    Ranges(&'a [Allowed]),
}

pub struct Export {
    workload: Workload,
    has_levels: bool,
}

impl Export {
    pub fn new(generated: Generated) -> Export {
        Export::fit(generated.workload)
    }

    /// `workload` is one that was generated.
    pub fn fit(mut workload: Workload) -> Export {
        fit::settle_depth_clamp(&mut workload);
        let has_levels = fit::share_mip_levels(&mut workload);
        for id in fit::unread(&workload) {
            fit::fill(&mut workload, id);
        }
        Export {
            workload,
            has_levels,
        }
    }

    /// What the script does.
    pub fn workload(&self) -> &Workload {
        &self.workload
    }

    /// `heading` becomes the comment at its top.
    pub fn script(&self, heading: &str, expected: Expected) -> Result<String, Unwritable> {
        let writer = Writer::write(&self.workload)?;
        let lines = self.expectations(&writer, expected);
        Ok(writer.finish(&self.heading(heading), lines))
    }

    fn expectations(&self, writer: &Writer, expected: Expected) -> Vec<String> {
        let mut lines = vec![];
        for (id, resource) in self.workload.results() {
            let Some((name, spelling)) = &writer.declared[id.0] else {
                continue;
            };
            let subject = Subject {
                name,
                resource,
                spelling,
                defined: self.written_channels(id).min(spelling.element.len()),
            };
            lines.extend(match expected {
                Expected::Nothing => vec![],
                Expected::Contents(all, tolerance) => {
                    subject.expect_bytes(&all[id.0], tolerance.share)
                }
                Expected::Ranges(all) => {
                    let own = all.iter().filter(|it| it.resource == id);
                    subject.expect_ranges(&Vec::from_iter(own.copied()))
                }
            });
        }
        lines
    }

    fn heading(&self, heading: &str) -> String {
        match self.has_levels {
            true => format!(
                "{heading}\nAmber fills a texture's smaller levels from the start of its data."
            ),
            false => heading.to_owned(),
        }
    }

    /// How many of a target's first channels its shader writes.
    fn written_channels(&self, id: ResourceId) -> usize {
        let graphics = self
            .workload
            .pipelines
            .iter()
            .filter_map(|it| it.graphics());
        let target = graphics
            .flat_map(|it| &it.targets)
            .find(|it| it.resource == id);
        target.map_or(usize::MAX, |it| it.write_mask.trailing_ones() as usize)
    }
}

fn without_expectations(script: &Script) -> Script {
    fn strip(nodes: &mut Vec<Node>) {
        nodes.retain(|node| node.keyword() != "EXPECT");
        let loops = nodes.iter_mut().filter(|node| node.keyword() == "REPEAT");
        loops.for_each(|node| strip(&mut node.body));
    }
    let mut script = script.clone();
    strip(&mut script.nodes);
    script
}

/// A user's script, whose `workload` this is, with these ranges in the place of its own expectations.
pub fn with_expectations(script: &Script, workload: &Workload, allowed: &[Allowed]) -> Vec<u8> {
    let mut bytes = without_expectations(script).to_bytes();
    bytes.extend(b"\n# What the shaders must compute\n");
    for (id, resource) in workload.results() {
        let own = Vec::from_iter(allowed.iter().filter(|it| it.resource == id).copied());
        for line in expect::range_lines(&quote(&resource.name), resource, &resource.layout, &own) {
            bytes.extend(line.bytes().chain(*b"\n"));
        }
    }
    bytes
}

#[cfg(test)]
mod tests;
