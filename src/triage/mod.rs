//! Shrinking many recordings, and grouping them by cause.
