//! Asking work to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sys;

/// Stands in for a signal's number when a program cancels.
const BY_CALLER: usize = usize::MAX;

/// Stops a [`Reducer`](crate::Reducer) from another thread, or from its own callbacks. Clones share
/// one state.
///
/// ```
/// let cancellation = spirv_shrink::Cancellation::default();
/// let for_another_thread = cancellation.clone();
/// for_another_thread.cancel();
/// assert!(cancellation.is_cancelled());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicUsize>);

impl Cancellation {
    /// Ends running commands, and has the reducer return its best result so far.
    ///
    /// ```
    /// # let cancellation = spirv_shrink::Cancellation::default();
    /// std::thread::spawn(move || cancellation.cancel());
    /// ```
    pub fn cancel(&self) {
        self.0.store(BY_CALLER, Ordering::Relaxed);
    }

    /// Whether it has been cancelled. A slow closure can ask, and give up early.
    ///
    /// ```
    /// assert!(!spirv_shrink::Cancellation::default().is_cancelled());
    /// ```
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// From here on, SIGINT and SIGTERM cancel it.
    pub(crate) fn catch_signals(&self) {
        sys::catch_stop_signals(&self.0);
    }

    /// The number of the signal that cancelled it.
    pub(crate) fn signal(&self) -> Option<u8> {
        let number = u8::try_from(self.0.load(Ordering::Relaxed)).ok();
        number.filter(|&number| number != 0)
    }
}
