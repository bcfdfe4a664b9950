//! Making recordings.
