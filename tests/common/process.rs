//! Running the binary in the background, and watching processes.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::Sandbox;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Killed when dropped, so that a failed test leaves nothing running.
pub struct Background(Child);

impl Background {
    pub fn start(command: &mut Command) -> Background {
        Background(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Sends a signal, and returns the exit status; `None` if it died of one.
    #[track_caller]
    pub fn stop(mut self, signal: Signal) -> Option<i32> {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.0), signal).unwrap();
        }
        wait_until("it has stopped", || self.has_ended());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// In a container, nothing may ever collect a dead orphan.
fn is_alive(pid: &str) -> bool {
    let is_zombie =
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    !is_zombie && test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok()
}

impl Sandbox {
    /// Starts the command, and returns once a run of its test has called `hang`.
    #[track_caller]
    pub fn start_until_hung(&self, command: &mut Command) -> Background {
        let (before, mut running) = (self.lines("pids").len(), Background::start(command));
        wait_until("a test hangs", || {
            running.has_ended() || self.lines("pids").len() > before
        });
        assert!(!running.has_ended(), "it ended before a test hung");
        // The test can get this far before the janitor is told of it.
        thread::sleep(Duration::from_millis(200));
        running
    }

    /// Asserts that the processes listed in `pids` end, and that no temporary file stays.
    #[track_caller]
    pub fn assert_nothing_left(&self) {
        wait_until("the test's processes are gone", || {
            !self.lines("pids").iter().any(|pid| is_alive(pid))
        });
        wait_until("the temporary files are gone", || {
            self.list("tmp").is_empty()
        });
    }
}
