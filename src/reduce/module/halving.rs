//! Which spans of a large module to try removing, before any pass lists its cuts.
//!
//! This is delta debugging over the code in layout order: halves, then quarters, and so on. Only the
//! span that is about to be tried is computed, and the module about halves at each level, so the whole
//! costs a few times what one candidate does. Spans go from the last to the first, since a removal
//! then hardly moves those still to come.

use std::ops::Range;

/// With less code than this, the passes alone take fewer runs.
const LARGE: usize = 1000;
/// Once begun, halving goes on down to this much code.
const SMALL: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Halving {
    length: usize,
    /// The end of the next span.
    end: usize,
}

impl Halving {
    /// `None` if `code` instructions are too few to be worth it.
    pub fn start(code: usize) -> Option<Halving> {
        (code >= LARGE).then(|| Halving {
            length: code.div_ceil(2),
            end: code,
        })
    }

    /// The next span of the `code` instructions that are left.
    pub fn next_span(&mut self, code: usize) -> Option<Range<usize>> {
        self.end = self.end.min(code);
        // A span that holds nearly all the code would only repeat that the bug needs some.
        if self.end == 0 || 10 * self.length.min(self.end) > 9 * code {
            *self = Halving {
                length: self.length.min(code).div_ceil(2),
                end: code,
            };
        }
        // Each span costs a run, so many are tried only while they are long.
        let most_spans = if self.length >= 256 { 256 } else { 8 };
        if code < SMALL || code > most_spans * self.length {
            return None;
        }
        let span = self.end.saturating_sub(self.length)..self.end;
        self.end = span.start;
        Some(span)
    }
}
