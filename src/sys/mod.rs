//! All that is particular to Unix: processes, signals, locks and atomic files.

mod files;
mod janitor;
mod process;
mod programs;
mod signals;

pub use files::{
    Durability, Lock, OutputError, make_runnable, refuse_to_overwrite, remove_partial_files,
    remove_tree, try_lock, write_atomically, write_to_outlast,
};
pub use janitor::Janitor;
pub use process::{Ending, Sink, run, run_unsupervised, wait_for};
pub use programs::{find_on_path, is_executable, is_format_error};
pub use signals::{
    Signal, catch_stop_signals, exit_at_once, keep_statuses_of_children, survive_file_size_limit,
};
