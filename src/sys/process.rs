//! One run of a program, in a process group that does not outlive it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, kill_process_group};
use wait_timeout::ChildExt;

use super::{Janitor, Signal};

/// How often a quiet process is checked on, at first and once it has run for long.
const TICK: Duration = Duration::from_millis(50);
const SLOW_TICK: Duration = Duration::from_millis(250);
/// How long a process has to clean up after SIGTERM.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(Signal),
    TimedOut,
}

impl Ending {
    /// The signal that ended it. A shell reports the death of its child as 128 plus the signal.
    pub fn signal(self) -> Option<Signal> {
        match self {
            Ending::Signalled(signal) => Some(signal),
            Ending::Exited(status) => {
                Some(Signal(status - 128)).filter(|it| it.is_fault() || it.is_from_outside())
            }
            Ending::TimedOut => None,
        }
    }

    /// Whether something else killed it, so that it says nothing of its input.
    pub fn is_from_outside(self) -> bool {
        self.signal().is_some_and(Signal::is_from_outside)
    }

    pub fn of(status: ExitStatus) -> Ending {
        let signal = Signal(status.signal().unwrap_or_default());
        status
            .code()
            .map_or(Ending::Signalled(signal), Ending::Exited)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(f, "exit status {status}"),
            Ending::Signalled(signal) => write!(f, "killed by {signal}"),
            Ending::TimedOut => write!(f, "timed out"),
        }
    }
}

/// Takes what a program prints on one stream.
pub trait Sink {
    fn push(&mut self, bytes: &[u8]);
}

/// Gives its standard output and standard error to `sinks`, and returns how and when it ended.
/// `None` if `stop` came true first.
pub fn run(
    mut command: Command,
    limit: Option<Duration>,
    sinks: &mut [impl Sink; 2],
    janitor: &Janitor,
    stop: &dyn Fn() -> bool,
) -> io::Result<Option<(Ending, Duration)>> {
    let started = Instant::now();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let mut group = Group::new(command.spawn()?, janitor);
    let pipes = [
        group.leader.stdout.take().map(OwnedFd::from),
        group.leader.stderr.take().map(OwnedFd::from),
    ];
    let mut pipes = pipes.map(|pipe| pipe.map(File::from));

    let ending = loop {
        // Waking up often would be most of our own work beside a slow test.
        let tick = started.elapsed().clamp(TICK, SLOW_TICK);
        let tick = limit.map_or(tick, |it| tick.min(it.saturating_sub(started.elapsed())));
        // The pipes cannot tell when it ends: it may close them early, or leave them to a child.
        let is_open = pipes.iter().any(Option::is_some);
        let status = if is_open {
            group.leader.try_wait()?
        } else {
            wait_for(&mut group.leader, tick)?
        };
        if stop() {
            return Ok(None);
        } else if let Some(status) = status {
            break Ending::of(status);
        } else if limit.is_some_and(|limit| started.elapsed() > limit) {
            break Ending::TimedOut;
        } else if is_open {
            read_ready(&mut pipes, sinks, tick)?;
        }
    };
    let duration = started.elapsed();
    drop(group);
    // A shutdown signals every process, and may reach this one just before us.
    if ending.is_from_outside() && comes_true(stop, GRACE) {
        return Ok(None);
    }
    // Bounded, because a process that left the group could write for ever.
    let deadline = Instant::now() + GRACE;
    while read_ready(&mut pipes, sinks, Duration::ZERO)? && Instant::now() < deadline {}
    Ok(Some((ending, duration)))
}

/// Runs a program whose children may stay, such as a server that it restarts. What it prints goes
/// to our standard error. `None` if `stop` came true first.
pub fn run_unsupervised(
    mut command: Command,
    stop: &dyn Fn() -> bool,
) -> io::Result<Option<Ending>> {
    command.stdin(Stdio::null()).stdout(io::stderr());
    let mut child = command.process_group(0).spawn()?;
    while !stop() {
        if let Some(status) = wait_for(&mut child, TICK)? {
            return Ok(Some(Ending::of(status)));
        }
    }
    end_group(&mut child);
    Ok(None)
}

/// `None` if it is still running after `patience`.
pub fn wait_for(child: &mut Child, patience: Duration) -> io::Result<Option<ExitStatus>> {
    if let Some(status) = child.try_wait()? {
        return Ok(Some(status));
    }
    // `wait_timeout` installs a handler for SIGCHLD, which then wakes a thread whenever any child ends.
    #[cfg(target_os = "linux")]
    if let Ok(handle) = process::pidfd_open(Pid::from_child(child), process::PidfdFlags::empty()) {
        wait_until_ready(&mut [PollFd::new(&handle, PollFlags::IN)], patience)?;
        return child.try_wait();
    }
    child.wait_timeout(patience)
}

/// Returns as soon as one of them is ready, or else after `patience`.
fn wait_until_ready(polled: &mut [PollFd], patience: Duration) -> io::Result<()> {
    let timeout = Timespec::try_from(patience).unwrap_or_default();
    rustix::io::retry_on_intr(|| poll(polled, Some(&timeout)))?;
    Ok(())
}

fn comes_true(condition: &dyn Fn() -> bool, patience: Duration) -> bool {
    let started = Instant::now();
    while !condition() && started.elapsed() < patience {
        std::thread::sleep(TICK);
    }
    condition()
}

/// Reads once from each pipe that is ready within `patience`. Returns whether any was.
fn read_ready(
    pipes: &mut [Option<File>; 2],
    sinks: &mut [impl Sink; 2],
    patience: Duration,
) -> io::Result<bool> {
    let mut polled: Vec<PollFd> = pipes
        .iter()
        .flatten()
        .map(|pipe| PollFd::new(pipe, PollFlags::IN))
        .collect();
    wait_until_ready(&mut polled, patience)?;
    let ready: Vec<bool> = polled.iter().map(|it| !it.revents().is_empty()).collect();
    let open = pipes.iter_mut().zip(sinks).filter(|it| it.0.is_some());
    for ((pipe, sink), _) in open.zip(&ready).filter(|(_, ready)| **ready) {
        let mut buffer = [0; 1 << 15];
        match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
            0 => *pipe = None,
            count => sink.push(&buffer[..count]),
        }
    }
    Ok(ready.contains(&true))
}

/// Ends every process in the group when dropped.
struct Group<'j> {
    leader: Child,
    janitor: &'j Janitor,
}

impl<'j> Group<'j> {
    fn new(leader: Child, janitor: &'j Janitor) -> Self {
        janitor.watch_group(leader.id());
        Group { leader, janitor }
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        end_group(&mut self.leader);
        self.janitor.forget_group(self.leader.id());
    }
}

// Each call fails only if there is nothing left to end.
fn end_group(leader: &mut Child) {
    let mut groups = vec![Pid::from_child(leader)];
    let send = |groups: &[Pid], signal| {
        for &group in groups {
            let _ = kill_process_group(group, signal);
        }
    };
    let is_running = matches!(leader.try_wait(), Ok(None));
    if is_running {
        // A descendant may lead a group of its own, as `timeout` does.
        add_descendants(groups[0], &mut groups);
        send(&groups, process::Signal::TERM);
        let _ = wait_for(leader, GRACE);
    }
    send(&groups, process::Signal::KILL);
    if is_running {
        // A process stuck inside a driver cannot even be killed, and must not hold us up.
        let _ = wait_for(leader, GRACE);
    }
}

/// Finds none on a system without Linux's `/proc`.
fn add_descendants(parent: Pid, found: &mut Vec<Pid>) {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()));
    for thread in threads.into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        for child in children
            .split_whitespace()
            .filter_map(|it| Pid::from_raw(it.parse().ok()?))
        {
            found.push(child);
            add_descendants(child, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    struct Ignored;

    impl Sink for Ignored {
        fn push(&mut self, _: &[u8]) {}
    }

    /// Runs a script, and asks to stop just after its end was first noticed.
    fn ending_before_a_stop(script: &str) -> Option<Ending> {
        let pid_file = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("echo $$ > \"$0\"; {script}")])
            .arg(pid_file.path());
        let was_gone = Cell::new(false);
        let pid = || Pid::from_raw(fs::read_to_string(&pid_file).ok()?.trim().parse().ok()?);
        let is_gone = || pid().is_some_and(|pid| process::test_kill_process(pid).is_err());
        let stop = || was_gone.replace(is_gone());
        let janitor = Janitor::start(None);
        let ended = run(command, None, &mut [Ignored, Ignored], &janitor, &stop);
        ended.unwrap().map(|(ending, _)| ending)
    }

    #[test]
    fn a_shutdown_that_reaches_the_program_first_gives_no_ending() {
        assert_eq!(ending_before_a_stop("kill -s TERM $$"), None);
        assert_eq!(ending_before_a_stop("exit 143"), None);
        assert_eq!(ending_before_a_stop("exit 1"), Some(Ending::Exited(1)));
    }
}
