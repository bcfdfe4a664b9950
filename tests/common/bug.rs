//! A planted bug in the example, which `sh` can look for.

use std::collections::HashSet;
use std::process::Command;

use super::{SEQ, Sandbox, finish};

/// True of shaders that have three of the decorations that the example adds.
pub const BUG: &str = "has 185 && has 231 && has 461";

impl Sandbox {
    /// Writes `./test.sh`. It adds its shader's checksum to `log`, and then runs `body`, which has:
    ///
    /// - `has N`: whether id N is decorated with NoContraction
    /// - `hang`: never returns, and adds its own process and a child that ignores SIGTERM to `pids`
    /// - `$run`: the lines in `log`, and `$here`: the sandbox
    pub fn test_script(&self, body: &str) {
        let here = shlex::try_quote(self.path("").to_str().unwrap())
            .unwrap()
            .into_owned();
        let path = shlex::try_quote(&std::env::var("PATH").unwrap())
            .unwrap()
            .into_owned();
        let prelude = r#"
            [ -s "$1" ] || exit 99
            words=$(echo $(od -An -v -tx4 "$1"))
            cksum < "$1" >> "$here/log"
            run=$(($(wc -l < "$here/log")))
            has() { case $words in *"00030047 $(printf %08x "$1") 0000002a"*) ;; *) return 1; esac; }
            hang() {
                : > "$TMPDIR/litter"
                (trap '' TERM; exec sleep 600) &
                printf '%s\n%s\n' $$ $! >> "$here/pids"
                wait
            }"#;
        self.script(
            "test.sh",
            &format!("here={here} PATH={path}{prelude}\n{body}"),
        );
    }

    pub fn with_test(body: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.test_script(body);
        sandbox
    }

    /// Shrinks the example with `./test.sh` into `shrunk`. Unless `flags` say otherwise, nothing
    /// is validated, and the time limit is one that no busy machine reaches.
    pub fn shrink_command(&self, flags: &[&str]) -> Command {
        let mut command = self.command(&[SEQ, "--test", "./test.sh"]);
        let unless =
            |flag, default: &'static [&str]| if flags.contains(&flag) { &[] } else { default };
        command
            .args(flags)
            .args(unless("--validator", &["--no-validate"]));
        command.args(unless("--timeout", &["--timeout", "300"]));
        command
    }

    #[track_caller]
    pub fn shrink(&self, flags: &[&str], status: i32) -> String {
        finish(&mut self.shrink_command(flags), status)
    }

    pub fn summary(&self) -> serde_json::Value {
        self.json("shrunk/summary.json")
    }

    /// The shader and the bundle in `shrunk`.
    pub fn result(&self) -> [Vec<u8>; 2] {
        ["shrunk/reduced.spv", "shrunk/reduced.pb"].map(|name| self.read(name))
    }

    /// What `replay` makes of these arguments, and what it says.
    #[track_caller]
    pub fn replay(&self, arguments: &[&str]) -> (Vec<u8>, String) {
        let text = self.run(
            &[
                &["replay", "--no-validate", "-o", "replayed.spv"],
                arguments,
            ]
            .concat(),
            0,
        );
        (self.read("replayed.spv"), text)
    }

    /// Whether a shader has [`BUG`].
    pub fn has_bug(shader: &[u8]) -> bool {
        [185, 231, 461]
            .into_iter()
            .all(|id| is_decorated(shader, id))
    }

    /// How many runs of the test saw bytes that an earlier run had seen.
    pub fn repeated_runs(&self) -> usize {
        let log = self.lines("log");
        log.len() - log.iter().collect::<HashSet<_>>().len()
    }

    /// Asserts that the bundle replays to the shader, and that this has [`BUG`].
    #[track_caller]
    pub fn assert_whole_result(&self) {
        let [shader, _] = self.result();
        assert!(
            self.replay(&["shrunk/reduced.pb"]).0 == shader,
            "the bundle replays to another shader"
        );
        assert!(Sandbox::has_bug(&shader), "the result lacks the bug");
    }
}

/// As `has` in a test script.
pub fn is_decorated(shader: &[u8], id: u32) -> bool {
    let decoration = [0x3_0047, id, 42].map(u32::to_le_bytes).concat();
    shader
        .windows(decoration.len())
        .any(|window| window == decoration)
}

/// The result of shrinking [`BUG`] with nothing in the way, and how many runs of the test it took.
pub fn unbroken_result() -> ([Vec<u8>; 2], usize) {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&[], 0);
    (sandbox.result(), sandbox.lines("log").len())
}
