//! Removing the options of a command, and lowering its numbers.

use crate::reduce::script::Candidate;
use crate::reduce::script::cut::{Cut, places, with_head};

/// A keyword, and the number of words that follow it.
type CommandOption = (&'static str, usize);

/// The commands that have options, with those options.
const OPTIONS: [(&[&str], &[CommandOption]); 7] = [
    (&["ATTACH"], &[("SPECIALIZE", 4)]),
    (
        &["BIND"],
        &[
            ("BASE_MIP_LEVEL", 1),
            ("DESCRIPTOR_OFFSET", 1),
            ("DESCRIPTOR_RANGE", 1),
        ],
    ),
    (
        &["BUFFER", "IMAGE"],
        &[
            ("MIP_LEVELS", 1),
            ("SAMPLES", 1),
            ("STD140", 0),
            ("STD430", 0),
        ],
    ),
    (
        &["RUN"],
        &[
            ("TIMED_EXECUTION", 0),
            ("INDEXED", 0),
            ("START_INSTANCE", 1),
            ("INSTANCE_COUNT", 1),
        ],
    ),
    (
        &["VERTEX_DATA"],
        &[("RATE", 1), ("OFFSET", 1), ("STRIDE", 1), ("FORMAT", 1)],
    ),
    (&["VIEWPORT"], &[("MIN_DEPTH", 1), ("MAX_DEPTH", 1)]),
    (
        &["SAMPLER"],
        &[
            ("MAG_FILTER", 1),
            ("MIN_FILTER", 1),
            ("ADDRESS_MODE_U", 1),
            ("ADDRESS_MODE_V", 1),
            ("ADDRESS_MODE_W", 1),
            ("BORDER_COLOR", 1),
            ("MIN_LOD", 1),
            ("MAX_LOD", 1),
            ("NORMALIZED_COORDS", 0),
            ("UNNORMALIZED_COORDS", 0),
            ("COMPARE", 1),
            ("COMPARE_OP", 1),
        ],
    ),
];

pub fn options(candidate: &Candidate) -> Vec<Cut> {
    let mut cuts = vec![];
    for place in places(candidate.script()) {
        let line = &place.node.head;
        let known = OPTIONS
            .iter()
            .filter(|(commands, _)| commands.contains(&line.word(0)));
        let known: Vec<_> = known.flat_map(|(_, options)| *options).collect();
        let mut at = 1;
        while at < line.tokens().len() {
            let option = known.iter().find(|(name, _)| *name == line.word(at));
            let end = at + 1 + option.map_or(0, |(_, operands)| *operands);
            if option.is_some() && end <= line.tokens().len() {
                cuts.push(place.splice(at..end, ""));
            }
            at = end;
        }
    }
    cuts
}

/// The least value of the whole numbers that follow `word` in a command, if they are counts or sizes.
fn least_after(command: &str, word: &str) -> Option<u64> {
    match (command, word) {
        ("RUN", "POS" | "START_IDX" | "START_INSTANCE") => Some(0),
        // What else follows a word there is a count: of workgroups, pixels, cells, vertices or instances.
        ("RUN" | "REPEAT" | "FRAMEBUFFER_SIZE", _) => Some(1),
        ("BUFFER" | "IMAGE", "SIZE" | "WIDTH" | "HEIGHT" | "DEPTH" | "MIP_LEVELS") => Some(1),
        ("EXPECT", "SIZE") => Some(1),
        _ => None,
    }
}

/// Lowers counts and sizes, and shortens the list of values that an expectation has.
pub fn numbers(candidate: &Candidate) -> Vec<Cut> {
    let mut cuts = vec![];
    for place in places(candidate.script()) {
        let line = &place.node.head;
        let mut least = None;
        for (at, word) in line.words().enumerate() {
            match (word.parse::<u64>(), least) {
                (Ok(present), Some(least)) => {
                    cuts.push(place.lower(at as u64, least..present, move |node, to| {
                        vec![with_head(
                            node,
                            node.head.splice(at..at + 1, &to.to_string()),
                        )]
                    }))
                }
                (Ok(_), None) => {}
                (Err(_), _) => least = least_after(line.word(0), word),
            }
            if line.word(0) == "EXPECT"
                && at > 3
                && ["EQ", "NE", "LT", "LE", "GT", "GE"].contains(&word)
            {
                let (first, end) = (at + 1, line.tokens().len());
                cuts.push(
                    place.lower(at as u64, 1..(end - first) as u64, move |node, kept| {
                        let end = node.head.tokens().len();
                        vec![with_head(
                            node,
                            node.head.splice(end.min(first + kept as usize)..end, ""),
                        )]
                    }),
                );
            }
        }
    }
    cuts
}
