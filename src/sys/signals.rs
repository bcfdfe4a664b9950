//! Signals, ours and our children's.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGCHLD, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGKILL, SIGSEGV, SIGSYS, SIGTERM,
    SIGTRAP, SIGXFSZ,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub i32);

impl Signal {
    #[cfg(test)]
    pub const SEGV: Signal = Signal(SIGSEGV);
    #[cfg(test)]
    pub const ABRT: Signal = Signal(SIGABRT);
    #[cfg(test)]
    pub const KILL: Signal = Signal(SIGKILL);

    /// Whether a program brings it on itself.
    pub fn is_fault(self) -> bool {
        [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS].contains(&self.0)
    }

    /// Whether it comes from a user, a shutdown or the system's limits on memory and files.
    pub fn is_from_outside(self) -> bool {
        [SIGTERM, SIGINT, SIGHUP, SIGKILL, SIGXFSZ].contains(&self.0)
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match signal_hook::low_level::signal_name(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "signal {}", self.0),
        }
    }
}

/// From here on, SIGINT and SIGTERM only store their number in `caught`.
pub fn catch_stop_signals(caught: &Arc<AtomicUsize>) {
    for signal in [SIGINT, SIGTERM] {
        // This fails only for signals that cannot be caught.
        let _ = signal_hook::flag::register_usize(signal, caught.clone(), signal as usize);
    }
}

/// Makes a write past the limit on a file's size an error, and not sudden death.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Restores SIGCHLD's default action. Whoever started us may have ignored it, which is inherited and
/// makes the system discard the status of each child.
#[expect(
    unsafe_code,
    reason = "safe crates can only add a handler, which wakes a thread for each child"
)]
pub fn keep_statuses_of_children() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
}

/// Ends the process without running any library's destructors.
pub fn exit_at_once(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}
