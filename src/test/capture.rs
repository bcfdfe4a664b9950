//! Keeping what matters of output that may never end.

use bstr::ByteSlice;
use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::inconclusive;
use super::signature::MOST_LINES;
use crate::sys::Sink;

/// This much is kept of the start, and at least this much of the end.
const KEPT: usize = 64 << 10;
/// This much is kept on each side of a match in the part left out.
const CONTEXT: usize = 1 << 10;

/// One stream's start and end, and the different lines in between that a watched pattern matches
/// or that blame the surroundings.
pub struct Capture<'p> {
    kept: Vec<u8>,
    tail: Vec<u8>,
    watched: Vec<&'p Regex>,
    /// The matching lines kept so far, without their digits.
    seen: FxHashSet<Vec<u8>>,
}

impl<'p> Capture<'p> {
    pub fn new(watched: &[&'p Regex]) -> Self {
        Capture {
            kept: vec![],
            tail: vec![],
            watched: watched.to_vec(),
            seen: FxHashSet::default(),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        if !self.kept.is_empty() {
            self.kept.extend(b"\n[...]\n");
        }
        self.kept.append(&mut self.tail);
        self.kept
    }
}

impl Sink for Capture<'_> {
    fn push(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        if self.tail.len() < 4 * KEPT {
            return;
        }
        if self.kept.is_empty() {
            self.kept.extend(&self.tail[..KEPT]);
        }
        let (kept, tail) = (&mut self.kept, &self.tail);
        // A match in the last stretch is still there next time, with the rest of its line.
        let end = tail.len() - KEPT;
        let mut shape = vec![];
        for pattern in self.watched.iter().chain([&inconclusive::pattern()]) {
            let mut from = 0;
            while self.seen.len() < MOST_LINES
                && let Some(found) = pattern
                    .find_at(tail, from)
                    .filter(|found| found.start() < end)
            {
                let around =
                    found.start().saturating_sub(CONTEXT)..tail.len().min(found.end() + CONTEXT);
                let line_start = tail[around.start..found.start()]
                    .rfind_byte(b'\n')
                    .map_or(around.start, |at| around.start + at + 1);
                let line_end = tail[found.end()..around.end]
                    .find_byte(b'\n')
                    .map_or(around.end, |at| found.end() + at);
                shape.clear();
                shape.extend(
                    tail[line_start..line_end]
                        .iter()
                        .filter(|byte| !byte.is_ascii_digit()),
                );
                if !self.seen.contains(&shape) {
                    self.seen.insert(shape.clone());
                    kept.extend(b"\n[...]\n");
                    kept.extend(&tail[around]);
                }
                from = tail.len().min(line_end + 1);
            }
        }
        self.tail.drain(..end - CONTEXT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_both_ends_and_a_match_from_the_middle_in_bounded_space() {
        let pattern = Regex::new("needle").unwrap();
        let mut capture = Capture::new(&[&pattern]);
        let noise = "hay\n".repeat(1 << 20);
        let stream =
            format!("start\n{noise}needle 1\n{noise}needle 2\n{noise}a needle here\n{noise}end\n");
        stream
            .as_bytes()
            .chunks(4099)
            .for_each(|chunk| capture.push(chunk));
        let kept = String::from_utf8(capture.finish()).unwrap();
        assert!(
            kept.starts_with("start\n")
                && kept.contains("\na needle here\n")
                && kept.ends_with("end\n")
        );
        assert!(kept.len() < 6 * KEPT);
    }
}
