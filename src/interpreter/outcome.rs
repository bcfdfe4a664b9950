//! What a run has left, how much of it is known, and how it compares with another's results.

use std::fmt;

use smallvec::SmallVec;

use super::Cost;
use super::elements::{Element, Grid, Known, Position, Unsettled, scalar, settled};
use super::error::{Explanation, Invocation};
use super::expectations::Undecided;
use super::machine::Machine;
use super::memory::{Doubts, Memory};
use super::rule::{Rule, Severity};
use super::trace::Trace;
use super::value::Origin;
use crate::pipeline::{PipelineId, ResourceId, Stage, Unmet};

/// What is known of a pixel's red, green, blue and alpha, as far as it has them, or of a value.
pub type Knowns = SmallVec<[Known; 4]>;

pub struct Outcome {
    resources: Vec<Contents>,
    doubts: Doubts,

    doubt: Option<Doubt>,
    unmet: Option<Unmet>,
    cost: Cost,
    traces: Vec<(PipelineId, Stage, Trace)>,
}

struct Contents {
    name: String,
    grid: Grid,
    memory: Memory,
    is_result: bool,
}

/// Why a run that has ended is not well defined. It prints as a few lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// How many pixels and values the results have, and how many of them are not known.
    pub total: usize,
    pub unknown: usize,
    pub undefined: usize,
    /// `pixels`, `values`, or both.
    pub noun: &'static str,
    /// One that is undefined, or else one that is unknown, with its resource's name.
    /// There is none if it is only unknown what some invocation does.
    pub first: Option<(String, Position)>,
    pub explanation: Explanation,
}

/// A result in which known pixels or values are not as expected. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub name: String,
    /// `None` if one of two runs lacks the result, or lays it out differently.
    pub first: Option<Difference>,
    /// How many pixels or values differ, of how many.
    pub count: usize,
    pub total: usize,
    noun: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub resource: ResourceId,
    pub position: Position,
    pub expected: Knowns,
    pub got: Knowns,
}

impl Outcome {
    /// `undecided` is the first number that an expectation was about and that was not known.
    pub(super) fn new(
        mut machine: Machine,
        unmet: Option<Unmet>,
        undecided: Option<Undecided>,
        traces: Vec<(PipelineId, Stage, Trace)>,
    ) -> Outcome {
        let resources = machine
            .workload
            .resources
            .iter()
            .zip(std::mem::take(&mut machine.memories));
        let resources = resources.map(|(resource, memory)| Contents {
            name: resource.name.clone(),
            grid: Grid::of(resource),
            memory,
            is_result: resource.is_result,
        });
        let mut outcome = Outcome {
            resources: resources.collect(),
            doubts: std::mem::take(&mut machine.doubts),

            doubt: None,
            unmet,
            cost: machine.cost,
            traces,
        };
        outcome.doubt = outcome.find_doubt(&machine, undecided);
        outcome
    }

    fn results(&self) -> impl Iterator<Item = (ResourceId, &Contents)> {
        let all = self.resources.iter().enumerate();
        all.filter(|(_, it)| it.is_result)
            .map(|(at, it)| (ResourceId(at), it))
    }

    fn known(&self, contents: &Contents, element: &Element) -> Knowns {
        let known = |&channel| match settled(&contents.memory, element.offset, channel) {
            Ok(bits) => Known::Between(scalar(channel, bits.low), scalar(channel, bits.high)),
            Err(why) if self.is_undefined(&why) => Known::Undefined,
            Err(_) => Known::Unknown,
        };
        element.channels.iter().map(known).collect()
    }

    fn is_undefined(&self, why: &Unsettled) -> bool {
        matches!(*why, Unsettled::Marked(mark) if !self.doubts.explain(mark, Origin::default()).cause.is_unknown())
    }

    fn is_own_pixel(&self, why: &Unsettled, position: Position) -> bool {
        let (&Unsettled::Marked(mark), Position::Pixel(pixel)) = (why, position) else {
            return false;
        };
        self.doubts.explain(mark, Origin::default()).invocation == Some(Invocation::Pixel(pixel))
    }

    fn find_doubt(&self, machine: &Machine, undecided: Option<Undecided>) -> Option<Doubt> {
        let (mut total, mut counts, mut firsts) = (0, [0; 2], [None, None]);
        for (resource, contents) in self.results() {
            for element in contents.elements() {
                total += 1;
                let unsettled = element
                    .channels
                    .iter()
                    .filter_map(|&it| settled(&contents.memory, element.offset, it).err());
                if let Some(why) = unsettled.min_by_key(|why| !self.is_undefined(why)) {
                    let sort = usize::from(self.is_undefined(&why));
                    counts[sort] += 1;
                    // A mark names one invocation, whose own pixel is the best one to show.
                    let is_better = firsts[sort].as_ref().is_none_or(|first: &Undecided| {
                        first.why == why && self.is_own_pixel(&why, element.position)
                    });
                    if is_better {
                        firsts[sort] = Some(Undecided {
                            resource,
                            position: element.position,
                            why,
                        });
                    }
                }
            }
        }
        let [first_unknown, first_undefined] = firsts;
        let first = first_undefined.or(first_unknown).or(undecided);
        let explanation = match first.as_ref().map(|it| &it.why) {
            Some(&Unsettled::Marked(mark)) => {
                let stored = self.doubts.explain(mark, Origin::default());
                machine.explain(stored.cause, stored.store, stored.invocation)
            }
            Some(Unsettled::TooWide(range)) => Explanation {
                rule: Rule::WideRange,
                place: None,
                invocation: None,
                detail: Some(range.to_string()),
                related: None,
            },
            None => machine
                .lost
                .map(|(cause, invocation)| machine.explain(cause, Origin::default(), invocation))?,
        };
        let nouns = self.results().map(|(_, it)| it.grid.noun());
        Some(Doubt {
            total,
            unknown: counts[0],
            undefined: counts[1],
            noun: nouns
                .reduce(|a, b| if a == b { a } else { "pixels and values" })
                .unwrap_or("values"),
            first: first.map(|it| (self.resources[it.resource.0].name.clone(), it.position)),
            explanation,
        })
    }

    /// `None` if the run is well defined.
    pub fn doubt(&self) -> Option<&Doubt> {
        self.doubt.as_ref()
    }

    /// The first expectation that no conforming device can meet.
    pub fn unmet(&self) -> Option<&Unmet> {
        self.unmet.as_ref()
    }

    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// `None` if no trace was asked for, or the shader did not run.
    pub fn trace(&self, pipeline: PipelineId, stage: Stage) -> Option<&Trace> {
        let found = self
            .traces
            .iter()
            .find(|it| (it.0, it.1) == (pipeline, stage));
        found.map(|(.., trace)| trace)
    }

    /// The likeliest bytes of each resource. What is not known is arbitrary.
    pub fn contents(&self) -> Vec<Vec<u8>> {
        self.resources
            .iter()
            .map(|it| it.memory.bytes.clone())
            .collect()
    }

    /// What is known of each pixel or value of a resource.
    #[cfg(test)]
    pub fn bounds(&self, resource: ResourceId) -> impl Iterator<Item = (Position, Knowns)> {
        let contents = &self.resources[resource.0];
        contents
            .elements()
            .map(move |it| (it.position, self.known(contents, &it)))
    }

    /// What is known of each number of a resource that fills whole bytes, with the offset of those.
    pub fn numbers(&self, resource: ResourceId) -> impl Iterator<Item = (Position, usize, Known)> {
        let contents = &self.resources[resource.0];
        contents.elements().flat_map(move |element| {
            let knowns = self.known(contents, &element);
            let all = element.channels.into_iter().zip(knowns);
            all.filter(|(it, _)| it.shift % 8 == 0 && it.bits % 8 == 0)
                .map(move |(it, known)| {
                    let offset = element.offset + it.shift as usize / 8;
                    (element.position, offset, known)
                })
        })
    }

    /// The results in which a device has left a known number outside its range. `contents` are the
    /// bytes of each resource of the same workload.
    pub fn compare_with_device(&self, contents: &[Vec<u8>]) -> Vec<Mismatch> {
        let compare = |(id, own): (ResourceId, &Contents)| {
            let Some(bytes) = contents
                .get(id.0)
                .filter(|it| it.len() == own.memory.bytes.len())
            else {
                return Some(Mismatch::unlike(own));
            };
            self.mismatch(id, own, |element| {
                let numbers = element
                    .channels
                    .iter()
                    .map(|&it| scalar(it, it.load(&bytes[element.offset..])));
                numbers.map(|it| Known::Between(it, it)).collect()
            })
        };
        self.results().filter_map(compare).collect()
    }

    /// The results in which another run cannot have what this one does: the two ranges are apart, or
    /// the other is undefined where this one is known. Results are paired by name.
    pub fn compare(&self, other: &Outcome) -> Vec<Mismatch> {
        let compare = |(id, own): (ResourceId, &Contents)| match other
            .results()
            .find(|(_, it)| it.name == own.name)
        {
            Some((_, theirs))
                if theirs.grid == own.grid
                    && theirs.memory.bytes.len() == own.memory.bytes.len() =>
            {
                self.mismatch(id, own, |element| other.known(theirs, element))
            }
            _ => Some(Mismatch::unlike(own)),
        };
        let extra = other
            .results()
            .filter(|(_, it)| self.results().all(|(_, own)| own.name != it.name));
        self.results()
            .filter_map(compare)
            .chain(extra.map(|(_, it)| Mismatch::unlike(it)))
            .collect()
    }

    fn mismatch(
        &self,
        resource: ResourceId,
        own: &Contents,
        got: impl Fn(&Element) -> Knowns,
    ) -> Option<Mismatch> {
        let mut mismatch = Mismatch::unlike(own);
        for element in own.elements() {
            let (expected, got) = (self.known(own, &element), got(&element));
            let differs = |(&expected, &got): (&Known, &Known)| {
                expected.excludes(got)
                    || matches!((expected, got), (Known::Between(..), Known::Undefined))
            };
            mismatch.total += 1;
            if expected.iter().zip(&got).any(differs) {
                mismatch.count += 1;
                mismatch.first.get_or_insert(Difference {
                    resource,
                    position: element.position,
                    expected,
                    got,
                });
            }
        }
        (mismatch.count > 0).then_some(mismatch)
    }
}

impl Contents {
    fn elements(&self) -> impl Iterator<Item = Element> {
        self.grid.elements(self.memory.bytes.len())
    }
}

impl Mismatch {
    fn unlike(contents: &Contents) -> Mismatch {
        Mismatch {
            name: contents.name.clone(),
            first: None,
            count: 0,
            total: 0,
            noun: contents.grid.noun(),
        }
    }
}

impl Doubt {
    /// Whether something is undefined, and not merely beyond what precision can decide.
    pub fn is_undefined(&self) -> bool {
        self.explanation.rule.severity() != Severity::Unknown
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sort = if self.is_undefined() {
            "undefined"
        } else {
            "unknown"
        };
        let Doubt {
            total,
            unknown,
            undefined,
            noun,
            ..
        } = *self;
        if unknown + undefined > 0 {
            let percent = (1000.0 * (unknown + undefined) as f64 / total as f64).ceil() / 10.0;
            let sorts = if unknown > 0 && undefined > 0 {
                "undefined or unknown"
            } else {
                sort
            };
            writeln!(
                f,
                "{} of {total} {noun} ({percent}%) are {sorts}",
                unknown + undefined
            )?;
        }
        match &self.first {
            Some((name, position)) => {
                write!(f, "{name} at {position} is {sort}: {}", self.explanation)
            }
            None => write!(f, "what the shader does is {sort}: {}", self.explanation),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Mismatch {
            name,
            count,
            total,
            noun,
            ..
        } = self;
        match &self.first {
            Some(first) => write!(f, "{name}: {count} of {total} {noun} differ, first {first}"),
            None => write!(
                f,
                "{name}: only one of the two has it, or they lay it out differently"
            ),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |numbers: &Knowns| match &numbers[..] {
            [only] => only.to_string(),
            all => format!(
                "[{}]",
                Vec::from_iter(all.iter().map(Known::to_string)).join(", ")
            ),
        };
        write!(
            f,
            "at {}: {} in place of {}",
            self.position,
            text(&self.got),
            text(&self.expected)
        )
    }
}
