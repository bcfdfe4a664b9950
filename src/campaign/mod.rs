//! Many reductions in one go: a folder of crashes, or a hunt for new ones.

pub mod hunt;
pub mod triage;
