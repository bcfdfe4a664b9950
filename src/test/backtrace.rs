//! Telling apart crashes that say nothing, by where they happen.
//!
//! The test runs once more under gdb, which follows all its processes and stops at the first that
//! gets the signal. The frames that name the bug are the top ones that are not the runtime's own, or
//! for a stack overflow those that recur. A frame with no symbol is named by its file and its offset
//! in that file, which stays the same wherever the file is loaded.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fmt, fs, io};

use regex::Regex;

use crate::sys::{Signal, find_on_path};

/// How many frames a signature names.
const SIGNATURE_FRAMES: usize = 3;
const DEEPEST: usize = 48;
/// A frame that comes this often is part of a recursion without end, if the stack goes on too.
const RECURRENCES: usize = 6;
/// Starts the part of gdb's output that matters.
const MARK: &str = "the signal was caught";

pub struct Debugger(PathBuf);

impl Debugger {
    pub fn find() -> Option<Debugger> {
        find_on_path("gdb".as_ref()).map(Debugger)
    }

    /// The command that runs `test` under gdb. It needs some files, which go into `folder`.
    ///
    /// In its usual mode gdb halts all processes whenever one exits, and can deadlock if another is
    /// just starting. So the test runs in the background in non-stop mode, and gdb waits for input
    /// that never comes, until the signal makes it quit.
    pub fn command(&self, test: &Command, signal: Signal, folder: &Path) -> io::Result<Command> {
        let mut gdb = Command::new("/bin/sh");
        let with_idle_input = r#"input=$1; shift; mkfifo "$input" && exec "$@" <>"$input""#;
        gdb.args(["-c", with_idle_input, "sh"]);
        gdb.arg(folder.join("gdb-input")).arg(&self.0);
        gdb.args(["-nx", "-quiet"]);
        // One by one, so that an older gdb only passes over those that it lacks.
        for setting in [
            "set confirm off",
            "set pagination off",
            "set width 0",
            "set non-stop on",
            "set auto-load off",
            "set auto-solib-add off",
            "set debuginfod enabled off",
            "set detach-on-fork off",
            "set print frame-arguments none",
            "set print frame-info location-and-address",
            "handle all nostop noprint pass",
        ] {
            gdb.args(["-iex", setting]);
        }
        let start = format!(
            "catch signal {signal}\ncommands\n\
             sharedlibrary\necho {MARK}\\n\nbacktrace {DEEPEST}\ninfo proc mappings\nquit\n\
             end\nrun &\n"
        );
        // An error ends a script, so a second one sees whether the test has started.
        let check = "if $_thread == 0\nquit\nend\n";
        for (name, commands) in [("start.gdb", start.as_str()), ("check.gdb", check)] {
            fs::write(folder.join(name), commands)?;
            gdb.arg("-x").arg(folder.join(name));
        }
        // The test's output must not mix with gdb's. If it ends without the signal, the shell raises it.
        let quietly = format!(r#""$@" </dev/null >/dev/null 2>&1; kill -{} $$"#, signal.0);
        gdb.args(["--args", "/bin/sh", "-c", &quietly, "sh"]);
        gdb.arg(test.get_program()).args(test.get_args());
        gdb.env("SHELL", "/bin/sh");
        Ok(gdb)
    }
}

pub struct Backtrace(Vec<Frame>);

struct Frame {
    /// Without its parameters or template arguments.
    function: Option<String>,
    /// The name of the source file, and the line.
    line: Option<String>,
    /// The name of the program or library, and the offset in it. `None` for generated code.
    place: Option<(String, u64)>,
}

impl Backtrace {
    /// `None` if gdb saw no crash.
    pub fn read(output: &str) -> Option<Backtrace> {
        let (_, rest) = output.split_once(MARK)?;
        let mappings = Vec::from_iter(rest.lines().filter_map(Mapping::read));
        let frames = rest.lines().filter_map(|line| Frame::read(line, &mappings));
        Some(Backtrace(frames.collect())).filter(|it| !it.0.is_empty())
    }

    /// The frames that name the bug, the innermost first. `None` if none does.
    pub fn summary(&self) -> Option<String> {
        // A process that kills itself so is only passing on what happened elsewhere.
        let sender = self.0[0].function.as_deref().unwrap_or_default();
        if sender.trim_start_matches("__GI_").trim_start_matches('_') == "kill" {
            return None;
        }
        // Beyond generated code the frames are guesses. A call through a bad pointer is no such code.
        let known = self.0.iter().skip(usize::from(self.0[0].place.is_none()));
        let known = known.take_while(|frame| frame.place.is_some());
        let names = Vec::from_iter(known.filter(|it| !it.is_runtime()).map(Frame::name));
        let recurs = |name: &&String| names.iter().filter(|it| it == name).count() >= RECURRENCES;
        // Where a stack runs out is a matter of chance, so the order would tell nothing.
        let recurring = BTreeSet::from_iter(names.iter().filter(recurs).cloned());
        if self.0.len() == DEEPEST && !recurring.is_empty() && recurs(&names.last()?) {
            let first = Vec::from_iter(recurring.into_iter().take(SIGNATURE_FRAMES));
            return Some(format!("endless recursion of {}", first.join(", ")));
        }
        let top = &names[..names.len().min(SIGNATURE_FRAMES)];
        (!top.is_empty()).then(|| top.join(" < "))
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (depth, frame) in self.0.iter().enumerate() {
            write!(f, "#{depth:<2} {}", frame.name())?;
            match (&frame.line, &frame.function, &frame.place) {
                (Some(line), ..) => writeln!(f, " at {line}")?,
                (None, Some(_), Some((file, offset))) => writeln!(f, " ({file}+{offset:#x})")?,
                _ => writeln!(f)?,
            }
        }
        Ok(())
    }
}

impl Frame {
    fn read(line: &str, mappings: &[Mapping]) -> Option<Frame> {
        static FRAME: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^#\d+ +0x(?<address>[[:xdigit:]]+) in (?<function>.*) \([^()]*\)(?: at (?<line>.*)| from .*)?$";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let parts = FRAME.captures(line)?;
        let address = u64::from_str_radix(&parts["address"], 16).ok()?;
        let place = mappings.iter().find(|it| it.addresses.contains(&address));
        let place = place.map(|Mapping { path, .. }| {
            let same_file = mappings.iter().filter(|it| it.path == *path);
            let start = same_file.map(|it| it.addresses.start).min().unwrap_or(0);
            (file_name(path), address - start)
        });
        Some(Frame {
            function: (&parts["function"] != "??").then(|| plain_name(&parts["function"])),
            line: parts.name("line").map(|it| file_name(it.as_str())),
            place,
        })
    }

    fn name(&self) -> String {
        match (&self.function, &self.place) {
            (Some(function), _) => function.clone(),
            (None, Some((file, offset))) => format!("{file}+{offset:#x}"),
            (None, None) => "??".into(),
        }
    }

    /// Whether it is on the way to `abort`, or in a container or `memcpy`, which all bugs share.
    fn is_runtime(&self) -> bool {
        static LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^(ld-|libc[.-]|lib(m|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|unwind)[.-])";
            Regex::new(pattern).expect("the pattern is valid")
        });
        static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^(_[_A-Z]|_start$|(std|core|alloc)::|(abort|raise|gsignal|pthread_kill|rust_panic)$)";
            Regex::new(pattern).expect("the pattern is valid")
        });
        self.place
            .as_ref()
            .is_some_and(|it| LIBRARY.is_match(&it.0))
            || self
                .function
                .as_ref()
                .is_some_and(|it| FUNCTION.is_match(it))
    }
}

/// A file in the crashed process's memory.
struct Mapping {
    addresses: Range<u64>,
    path: String,
}

impl Mapping {
    fn read(line: &str) -> Option<Mapping> {
        let mut words = line.split_whitespace();
        let mut address = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        Some(Mapping {
            addresses: address()?..address()?,
            path: line[line.find('/')?..].trim_end().into(),
        })
    }
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).into()
}

/// gdb has demangled it. This drops what is in brackets, a return type and Rust's hash.
fn plain_name(function: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0_usize);
    for letter in function.replace("(anonymous namespace)::", "").chars() {
        let is_operator =
            depth == 0 && name.trim_end_matches(['<', '>', '-']).ends_with("operator");
        match letter {
            '<' | '>' if is_operator => name.push(letter),
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    let name = name.trim_end().trim_end_matches(" const");
    let name = match name.split_once(' ') {
        Some((first, rest)) if !first.contains("operator") => rest,
        _ => name,
    };
    let is_hash = |it: &str| it.len() == 16 && it.bytes().all(|it| it.is_ascii_hexdigit());
    match name.rsplit_once("::h") {
        Some((path, hash)) if is_hash(hash) => path.into(),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAPPINGS: &str = "      Start Addr  End Addr  Size  Offset  Perms  objfile
          0x5000    0x6000  0x1000     0x0  r--p   /opt/my tools/cc
          0x6000    0x8000  0x2000  0x1000  r-xp   /opt/my tools/cc
          0x9000    0xa000  0x1000     0x0  r-xp   /lib/libc.so.6
          0xb000    0xc000  0x1000     0x0  r-xp   ";

    fn backtrace(frames: &[&str]) -> Backtrace {
        let lines = frames
            .iter()
            .enumerate()
            .map(|(at, it)| format!("#{at}  0x{it}\n"));
        let output = format!(
            "#0  0x6001 in shell ()\n{MARK}\n{}{MAPPINGS}",
            String::from_iter(lines)
        );
        Backtrace::read(&output).unwrap()
    }

    #[test]
    fn the_top_frames_are_named_without_addresses_or_the_runtime() {
        let found = backtrace(&[
            "9010 in __pthread_kill_implementation (threadid=..., signo=...) at ./nptl/kill.c:44",
            "9020 in ?? () from /lib/libc.so.6",
            "6010 in std::vector<int, std::allocator<int> >::at(unsigned long) const ()",
            "6020 in opt::(anonymous namespace)::Fold<opt::Id>::run(opt::Id const&) const ()",
            "7030 in ?? ()",
            "6040 in opt::Pass::Process (this=...) at /home/me/src/pass.cpp:12",
            "6050 in main ()",
        ]);
        let summary = "opt::Fold::run < cc+0x2030 < opt::Pass::Process";
        assert_eq!(found.summary().unwrap(), summary);
        let text = found.to_string();
        assert!(text.contains("#5  opt::Pass::Process at pass.cpp:12\n#6  main (cc+0x1050)\n"));
    }

    #[test]
    fn a_stack_overflow_is_the_same_wherever_the_stack_ran_out() {
        let cycle = ["6010 in visit ()", "6020 in each ()", "6030 in lower ()"];
        let from = |leaf, phase| {
            let frames = [leaf]
                .into_iter()
                .chain(cycle.into_iter().cycle().skip(phase));
            backtrace(&Vec::from_iter(frames.take(DEEPEST))).summary()
        };
        assert_eq!(
            from("6040 in hash ()", 0).unwrap(),
            "endless recursion of each, lower, visit"
        );
        assert_eq!(from("6040 in hash ()", 0), from("9010 in malloc ()", 2));
    }

    #[test]
    fn a_signal_that_is_passed_on_or_comes_from_generated_code_names_nothing() {
        assert_eq!(
            backtrace(&["9010 in __GI_kill () at a.S:1", "6010 in ?? ()"]).summary(),
            None
        );
        let generated = ["b010 in ?? ()", "0001 in ?? ()", "6010 in main ()"];
        assert_eq!(backtrace(&generated).summary(), None);
        assert_eq!(
            backtrace(&["0000 in ?? ()", "6010 in main ()"])
                .summary()
                .unwrap(),
            "main"
        );
        assert!(Backtrace::read("#0  0x6001 in shell ()\nThe program is not being run.").is_none());
    }

    #[test]
    fn names_lose_what_varies() {
        for (function, plain) in [
            ("void a::b<int>(int)", "a::b"),
            ("a::operator<<(a::S&, int)", "a::operator<<"),
            ("a::operator new(unsigned long)", "a::operator new"),
            ("fold(int) [clone .cold]", "fold"),
            ("naga::back::emit::h0123456789abcdef", "naga::back::emit"),
        ] {
            assert_eq!(plain_name(function), plain);
        }
    }
}
