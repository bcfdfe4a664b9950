//! All that is particular to Unix: processes, signals, locks and atomic files.
