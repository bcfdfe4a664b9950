//! One run of a program, in a process group that does not outlive it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use regex::bytes::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use super::Scratch;
use super::capture::Capture;

/// How often a quiet process is checked on.
const TICK: Duration = Duration::from_millis(10);
/// How long a process has to clean up after SIGTERM.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
}

impl Ending {
    /// A shutdown signals every process, and may reach the test just before us. That is no verdict.
    fn is_from_outside(self) -> bool {
        let is_it =
            |signal| self == Ending::Signalled(signal) || self == Ending::Exited(128 + signal);
        [Signal::TERM, Signal::INT, Signal::HUP]
            .map(Signal::as_raw)
            .into_iter()
            .any(is_it)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Ending::Exited(status) => write!(f, "exit status {status}"),
            Ending::Signalled(signal) => write!(f, "killed by {}", signal_name(signal)),
            Ending::TimedOut => write!(f, "timed out"),
        }
    }
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), String::from)
}

#[derive(Clone, Debug)]
pub struct Run {
    pub ending: Ending,
    /// Standard output and then standard error, with the middle of a long one left out.
    pub output: Vec<u8>,
    pub duration: Duration,
}

impl Run {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).trim_end().to_owned()
    }

    /// The end of the output, indented to follow a label.
    pub fn excerpt(&self) -> String {
        const LINES: usize = 40;
        let lines: Vec<String> = self
            .text()
            .lines()
            .map(|line| line.chars().take(400).collect())
            .collect();
        match lines.len() {
            0 => "(none)".into(),
            count => lines[count.saturating_sub(LINES)..].join("\n            "),
        }
    }
}

/// `None` if `stop` came true first. Matches of `watched` are kept however long the output is.
pub fn run(
    mut command: Command,
    limit: Option<Duration>,
    watched: &[&Regex],
    scratch: &Scratch,
    stop: &dyn Fn() -> bool,
) -> io::Result<Option<Run>> {
    let started = Instant::now();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    let mut group = Group::new(command.spawn()?, scratch);
    let pipes = [
        group.leader.stdout.take().map(OwnedFd::from),
        group.leader.stderr.take().map(OwnedFd::from),
    ];
    let mut streams = pipes.map(|pipe| Stream {
        pipe: pipe.map(File::from),
        capture: Capture::new(watched),
    });

    let ending = loop {
        // The pipes cannot tell when it ends: it may close them early, or leave them to a child.
        let is_open = streams.iter().any(|stream| stream.pipe.is_some());
        let status = if is_open {
            group.leader.try_wait()?
        } else {
            group.leader.wait_timeout(TICK)?
        };
        if stop() {
            return Ok(None);
        } else if let Some(status) = status {
            break ending_of(status);
        } else if limit.is_some_and(|limit| started.elapsed() > limit) {
            break Ending::TimedOut;
        } else if is_open {
            read_ready(&mut streams, TICK)?;
        }
    };
    let duration = started.elapsed();
    drop(group);
    if ending.is_from_outside() && comes_true(stop, GRACE) {
        return Ok(None);
    }
    // Bounded, because a process that left the group could write for ever.
    while started.elapsed() < duration + 2 * GRACE && read_ready(&mut streams, Duration::ZERO)? {}

    let [mut output, errors] = streams.map(|stream| stream.capture.finish());
    if !output.is_empty() && !output.ends_with(b"\n") {
        output.push(b'\n');
    }
    output.extend(errors);
    Ok(Some(Run {
        ending,
        output,
        duration,
    }))
}

fn comes_true(condition: &dyn Fn() -> bool, patience: Duration) -> bool {
    let started = Instant::now();
    while !condition() && started.elapsed() < patience {
        std::thread::sleep(TICK);
    }
    condition()
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or(
        Ending::Signalled(status.signal().unwrap_or_default()),
        Ending::Exited,
    )
}

struct Stream<'p> {
    pipe: Option<File>,
    capture: Capture<'p>,
}

/// Reads once from each pipe that is ready within `patience`. Returns whether any was.
fn read_ready(streams: &mut [Stream; 2], patience: Duration) -> io::Result<bool> {
    let mut polled: Vec<PollFd> = streams
        .iter()
        .flat_map(|it| &it.pipe)
        .map(|pipe| PollFd::new(pipe, PollFlags::IN))
        .collect();
    let timeout = Timespec::try_from(patience).unwrap_or_default();
    rustix::io::retry_on_intr(|| poll(&mut polled, Some(&timeout)))?;
    let ready: Vec<bool> = polled
        .iter()
        .map(|pipe| !pipe.revents().is_empty())
        .collect();
    let open = streams.iter_mut().filter(|stream| stream.pipe.is_some());
    for (stream, _) in open.zip(&ready).filter(|(_, ready)| **ready) {
        let mut buffer = [0; 1 << 15];
        match stream
            .pipe
            .as_mut()
            .map_or(Ok(0), |pipe| pipe.read(&mut buffer))?
        {
            0 => stream.pipe = None,
            count => stream.capture.push(&buffer[..count]),
        }
    }
    Ok(ready.contains(&true))
}

/// Ends every process in the group when dropped.
struct Group<'s> {
    leader: Child,
    scratch: &'s Scratch,
}

impl<'s> Group<'s> {
    fn new(leader: Child, scratch: &'s Scratch) -> Self {
        scratch.track_group(leader.id(), true);
        Group { leader, scratch }
    }
}

impl Drop for Group<'_> {
    // Each call fails only if there is nothing left to end.
    fn drop(&mut self) {
        let mut groups = vec![Pid::from_child(&self.leader)];
        let send = |groups: &[Pid], signal| {
            groups
                .iter()
                .for_each(|&it| _ = kill_process_group(it, signal))
        };
        if matches!(self.leader.try_wait(), Ok(None)) {
            // A descendant may lead a group of its own, as `timeout` does.
            add_descendants(groups[0], &mut groups);
            send(&groups, Signal::TERM);
            let _ = self.leader.wait_timeout(GRACE);
        }
        send(&groups, Signal::KILL);
        // A process stuck inside a driver cannot even be killed, and must not hold us up.
        let _ = self.leader.wait_timeout(GRACE);
        self.scratch.track_group(self.leader.id(), false);
    }
}

/// Finds none on a system without Linux's `/proc`.
fn add_descendants(parent: Pid, found: &mut Vec<Pid>) {
    for thread in fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()))
        .into_iter()
        .flatten()
        .flatten()
    {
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

    /// Runs a script, and asks to stop just after its end was first noticed.
    fn ending_before_a_stop(script: &str) -> Option<Ending> {
        let scratch = Scratch::new(false).unwrap();
        let pid_file = scratch.root().join("pid");
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("echo $$ > \"$0\"; {script}")])
            .arg(&pid_file);
        let was_gone = Cell::new(false);
        let pid = || Pid::from_raw(fs::read_to_string(&pid_file).ok()?.trim().parse().ok()?);
        let stop = || {
            was_gone
                .replace(pid().is_some_and(|pid| rustix::process::test_kill_process(pid).is_err()))
        };
        run(command, None, &[], &scratch, &stop)
            .unwrap()
            .map(|run| run.ending)
    }

    #[test]
    fn a_shutdown_that_reaches_the_test_first_gives_no_verdict() {
        assert_eq!(ending_before_a_stop("kill -s TERM $$"), None);
        assert_eq!(ending_before_a_stop("exit 143"), None);
        assert_eq!(ending_before_a_stop("exit 1"), Some(Ending::Exited(1)));
    }
}
