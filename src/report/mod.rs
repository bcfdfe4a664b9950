//! The bug report that a shrink leaves.
