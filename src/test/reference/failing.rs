//! The first pixel or value that is wrong: as a test prints it, and as a script can expect it.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::amber::export::Allowed;
use crate::interpreter::{self, Known, Knowns, Mismatch, Options, Position};
use crate::pipeline::Workload;

/// A script expects all the pixels or values of a result that has no more than this.
const FEW: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failing {
    pub resource: String,
    /// `(X, Y)` or `byte N`.
    pub position: String,
    /// A number, a range `LOW..HIGH`, or a list of those for a pixel.
    pub expected: String,
    pub got: String,
    /// How many of the resource's pixels or values are wrong, of how many.
    pub count: usize,
    pub total: usize,
}

impl Failing {
    /// `None` for results that cannot be compared.
    pub fn of(mismatch: &Mismatch) -> Option<Failing> {
        let text = |numbers: &Knowns| match &numbers[..] {
            [only] => only.to_string(),
            all => format!(
                "[{}]",
                Vec::from_iter(all.iter().map(Known::to_string)).join(", ")
            ),
        };
        let first = mismatch.first.as_ref()?;
        Some(Failing {
            resource: mismatch.name.clone(),
            position: first.position.to_string(),
            expected: text(&first.expected),
            got: text(&first.got),
            count: mismatch.count,
            total: mismatch.total,
        })
    }

    /// The first that a test printed. Its output is in the checkpoint, so this costs no run.
    pub fn in_output(output: &str) -> Option<Failing> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?m)^  (.+) at (\(\d+, \d+\)|byte \d+): expected (.+), got (.+) \((\d+) of (\d+) wrong\)$";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let (_, [resource, position, expected, got, count, total]) =
            LINE.captures(output)?.extract();
        Some(Failing {
            resource: resource.into(),
            position: position.into(),
            expected: expected.into(),
            got: got.into(),
            count: count.parse().ok()?,
            total: total.parse().ok()?,
        })
    }

    pub fn pixel(&self) -> Option<[u32; 2]> {
        let (x, y) = self.position.trim_matches(['(', ')']).split_once(", ")?;
        Some([x.parse().ok()?, y.parse().ok()?])
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Failing {
            resource,
            position,
            expected,
            got,
            count,
            total,
        } = self;
        write!(
            f,
            "{resource} at {position}: expected {expected}, got {got} ({count} of {total} wrong)"
        )
    }
}

/// What a script should expect of the workload, so that it fails where the driver was wrong.
pub fn allowed(
    workload: &Workload,
    failing: &Failing,
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Allowed>, interpreter::Error> {
    let outcome = interpreter::run(
        workload,
        &Options {
            cancelled: stop,
            ..Options::default()
        },
    )?;
    let is_wanted =
        |position: Position| failing.total <= FEW || position.to_string() == failing.position;
    let mut results = workload.results();
    let Some((resource, _)) = results.find(|(_, it)| it.name == failing.resource) else {
        return Ok(vec![]);
    };
    let range = |(position, offset, known)| match known {
        Known::Between(low, high) if is_wanted(position) => Some(Allowed {
            resource,
            offset,
            low,
            high,
        }),
        _ => None,
    };
    Ok(outcome.numbers(resource).filter_map(range).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_difference_reads_back() {
        for (position, pixel) in [("(3, 14)", Some([3, 14])), ("byte 12", None)] {
            let failing = Failing {
                resource: "set 0, binding 1".into(),
                position: position.into(),
                expected: "[127..128, 0, unknown, 255]".into(),
                got: "[0, 0, 0, 255]".into(),
                count: 7,
                total: 4096,
            };
            let output = format!("device: x\nthe results differ\n  {failing}\nmore");
            assert_eq!(failing.pixel(), pixel);
            assert_eq!(Failing::in_output(&output), Some(failing));
        }
    }
}
