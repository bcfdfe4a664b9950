//! Signals, resuming, full disks, and keeping results safe.

#![cfg(feature = "cli")]

mod common;

use std::process::Command;
use std::thread;
use std::time::Duration;

use common::bug::{BUG, unbroken_result};
use common::process::{Background, wait_until};
use common::{SEQ, Sandbox, assert_says, finish};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;

/// Its test hangs from run `run` on, until a file `go` exists.
fn hanging_from(run: usize) -> Sandbox {
    Sandbox::with_test(&format!("[ $run -lt {run} ] || [ -e go ] || hang\n{BUG}"))
}

#[test]
fn a_signal_leaves_the_best_result_and_nothing_else_and_resume_goes_on() {
    let (expected, runs) = unbroken_result();
    for (signal, status) in [
        (Signal::INT, Some(130)),
        (Signal::TERM, Some(143)),
        (Signal::KILL, None),
    ] {
        let sandbox = hanging_from(runs / 2);
        assert_eq!(
            sandbox
                .start_until_hung(&mut sandbox.shrink_command(&[]))
                .stop(signal),
            status
        );
        sandbox.assert_nothing_left();
        sandbox.assert_whole_result();
        let summary = sandbox.summary();
        assert_eq!(
            summary["status"],
            if status.is_some() {
                "interrupted"
            } else {
                "running"
            }
        );
        assert!(summary["transformations"]["remaining"].as_u64() < Some(189));

        sandbox.write("go", "");
        assert_says(&sandbox.shrink(&["--resume"], 0), &["resuming"]);
        assert!(sandbox.result() == expected);
        assert_eq!(
            sandbox.lines("log").len(),
            runs + 1,
            "only the unfinished test runs again"
        );
    }
}

#[test]
fn a_signal_ends_all_jobs() {
    for (signal, status) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let sandbox = hanging_from(2);
        let running = sandbox.start_until_hung(&mut sandbox.shrink_command(&["-j", "3"]));
        wait_until("three tests hang", || sandbox.lines("pids").len() == 6);
        assert_eq!(running.stop(signal), status);
        sandbox.assert_nothing_left();
    }
}

#[test]
fn a_signal_in_the_first_test_leaves_nothing() {
    let sandbox = hanging_from(1);
    assert_eq!(
        sandbox
            .start_until_hung(&mut sandbox.shrink_command(&[]))
            .stop(Signal::INT),
        Some(130)
    );
    sandbox.assert_nothing_left();
    assert!(!sandbox.path("shrunk").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_descendant_in_a_group_of_its_own_ends_too() {
    for signal in [Signal::TERM, Signal::KILL] {
        let sandbox =
            Sandbox::with_test("timeout 600 sh -c 'echo $$ >> pids; exec sleep 600'; true");
        sandbox
            .start_until_hung(&mut sandbox.shrink_command(&[]))
            .stop(signal);
        sandbox.assert_nothing_left();
    }
}

#[test]
fn fifty_runs_killed_at_random_moments_resume_to_the_same_result() {
    let (expected, runs) = unbroken_result();
    let kill_and_resume = |seed: u64| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (sandbox, jobs) = (
            Sandbox::with_test(BUG),
            if seed.is_multiple_of(5) { "3" } else { "1" },
        );
        let (after, delay) = (
            rng.random_range(0..=runs),
            Duration::from_micros(rng.random_range(0..20_000)),
        );
        let mut running = Background::start(&mut sandbox.shrink_command(&["-j", jobs]));
        wait_until("the moment has come", || {
            running.has_ended() || sandbox.lines("log").len() >= after
        });
        thread::sleep(delay);
        running.stop(Signal::KILL);
        // At the very start there is a moment with a temporary folder, and no janitor yet.
        if after > 0 {
            sandbox.assert_nothing_left();
        }
        if sandbox.path("shrunk/reduced.spv").exists() {
            assert!(
                Sandbox::has_bug(&sandbox.result()[0])
                    && Sandbox::has_bug(&sandbox.replay(&["shrunk/reduced.pb"]).0)
            );
        } else {
            assert!(
                sandbox.lines("log").len() <= 1,
                "seed {seed}: the first result was not saved"
            );
        }

        sandbox.shrink(&["-j", jobs, "--resume"], 0);
        assert!(
            sandbox.result() == expected,
            "seed {seed}: the result differs"
        );
        assert!(
            jobs != "1" || sandbox.lines("log").len() <= runs + 1,
            "seed {seed}: finished tests ran again"
        );
        assert!(
            !sandbox
                .list("shrunk")
                .iter()
                .any(|name| name.starts_with('.')),
            "seed {seed}: litter"
        );
    };
    thread::scope(|scope| {
        for seeds in [0..25, 25..50] {
            scope.spawn(|| seeds.for_each(kill_and_resume));
        }
    });
}

#[test]
fn resuming_a_finished_shrink_runs_no_test() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&["--resume"], 0);
    let (result, runs) = (sandbox.result(), sandbox.lines("log").len());
    sandbox.shrink(&["--resume"], 0);
    assert!(sandbox.result() == result && sandbox.lines("log").len() == runs);
    assert_eq!(sandbox.summary()["tests"]["runs"], runs);
}

#[test]
fn a_checkpoint_cut_by_a_power_failure_costs_one_test() {
    let ((expected, runs), sandbox) = (unbroken_result(), Sandbox::with_test(BUG));
    sandbox.shrink(&["--max-tests", "9"], 0);
    let journal = sandbox.read("shrunk/checkpoint.jsonl");
    sandbox.write(
        "shrunk/checkpoint.jsonl",
        [&journal[..journal.len() - 9], &[0; 500]].concat(),
    );
    sandbox.shrink(&["--resume"], 0);
    assert!(sandbox.result() == expected && sandbox.lines("log").len() == runs + 1);
}

#[test]
fn resume_refuses_other_inputs_and_another_test() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&["--max-tests", "3"], 0);
    let result = sandbox.result();
    sandbox.write("none.facts", "{}");
    assert_says(
        &sandbox.shrink(&["--resume", "--facts", "none.facts"], 1),
        &["other inputs", "--force"],
    );
    assert_says(
        &sandbox.shrink(&["--resume", "--exit-code", "1"], 1),
        &["another test"],
    );
    assert_says(
        &sandbox.run(&[SEQ, "--no-validate", "--resume", "--test", "true"], 1),
        &["another test"],
    );
    sandbox.test_script("has 185");
    assert_says(&sandbox.shrink(&["--resume"], 1), &["another test"]);
    sandbox.write("shrunk/checkpoint.jsonl", "nonsense\n");
    assert_says(&sandbox.shrink(&["--resume"], 1), &["damaged"]);
    assert!(sandbox.result() == result && sandbox.lines("log").len() == 3);
}

/// The same command, unable to write any file of more than `blocks` times 512 bytes.
fn with_file_size_limit(command: &Command, blocks: usize) -> Command {
    let script = format!("ulimit -f {blocks}; exec \"$0\" \"$@\"");
    started_by(&["sh", "-c", &script], command)
}

/// The same command, as the last arguments of `launcher`.
fn started_by(launcher: &[&str], command: &Command) -> Command {
    let mut launched = Command::new(launcher[0]);
    launched
        .args(&launcher[1..])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    launched.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    launched
}

#[test]
#[ignore = "needs GNU env 8.31 or later"]
fn a_launcher_that_ignores_sigchld_changes_nothing() {
    let sandbox = Sandbox::with_test(BUG);
    let launcher = ["env", "--ignore-signal=CHLD"];
    finish(&mut started_by(&launcher, &sandbox.shrink_command(&[])), 0);
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_last_result_whole() {
    let (expected, _) = unbroken_result();
    // The first leaves no room for anything. The second has room for candidates, but not for the journal.
    for padding in [0, 100_000] {
        let sandbox = Sandbox::with_test(BUG);
        sandbox.shrink(&["--max-tests", "4"], 0);
        let journal = [
            sandbox.read("shrunk/checkpoint.jsonl"),
            vec![b'\n'; padding],
        ]
        .concat();
        sandbox.write("shrunk/checkpoint.jsonl", &journal);
        let limit = if padding == 0 {
            2
        } else {
            journal.len() / 512 + 1
        };
        let text = finish(
            &mut with_file_size_limit(&sandbox.shrink_command(&["--resume"]), limit),
            1,
        );
        assert_says(&text, &["cannot write", "Free some space"]);
        sandbox.assert_whole_result();
        sandbox.assert_nothing_left();
        assert!(
            !sandbox
                .list("shrunk")
                .iter()
                .any(|name| name.starts_with('.'))
        );
        sandbox.shrink(&["--resume"], 0);
        assert!(sandbox.result() == expected);
    }
}

#[test]
fn a_full_disk_leaves_an_earlier_replay_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("out.spv", "earlier");
    let replay = sandbox.command(&["replay", SEQ, "--no-validate", "-o", "out.spv"]);
    assert_says(
        &finish(&mut with_file_size_limit(&replay, 2), 1),
        &["cannot write out.spv"],
    );
    assert_eq!(sandbox.text("out.spv"), "earlier");
}

#[test]
fn two_runs_cannot_share_an_output_directory() {
    for run in [1, 3] {
        let sandbox = hanging_from(run);
        let running = sandbox.start_until_hung(&mut sandbox.shrink_command(&[]));
        for flags in [&[][..], &["--resume"], &["--force"]] {
            assert_says(&sandbox.shrink(flags, 1), &["in use by another run"]);
        }
        assert_eq!(running.stop(Signal::TERM), Some(143));
        sandbox.assert_nothing_left();
    }
}

#[test]
fn results_are_replaced_only_when_asked_and_only_by_results() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.write("shrunk/notes.txt", "mine");
    sandbox.shrink(&[], 0);
    let result = sandbox.result();
    assert_says(
        &sandbox.shrink(&[], 1),
        &["already holds results", "--resume", "--force"],
    );
    sandbox.test_script("false");
    sandbox.shrink(&["--force"], 3);
    let again = [
        "shrunk/reduced.pb",
        "--no-validate",
        "--force",
        "--test",
        "true",
    ];
    assert_says(&sandbox.run(&again, 1), &["is an input"]);
    assert!(sandbox.result() == result);

    sandbox.test_script("true");
    sandbox.shrink(&["--force"], 0);
    assert!(sandbox.result() != result && sandbox.text("shrunk/notes.txt") == "mine");
}

#[test]
fn retrying_a_timeout_does_not_put_a_worse_result_on_disk() {
    let sandbox = Sandbox::with_test(&format!(
        "[ ! -e broken ] || exit 127\n[ $run != 2 ] || hang\n{BUG}"
    ));
    sandbox.shrink(&["--timeout", "3"], 0);
    let finished = sandbox.result();
    sandbox.write("broken", "");
    sandbox.shrink(&["--resume", "--timeout", "300"], 1);
    assert!(sandbox.result() == finished && sandbox.path("shrunk/report.md").exists());
}

#[test]
fn a_test_that_breaks_later_stops_the_shrink_with_no_false_verdict() {
    let sandbox = Sandbox::with_test(&format!("[ $run != 6 ] || exec no-such-tool\n{BUG}"));
    assert_says(
        &sandbox.shrink(&[], 1),
        &["cannot start the test", "no-such-tool"],
    );
    sandbox.shrink(&["--resume"], 0);
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn a_validator_that_is_killed_gives_no_verdict() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.script(
        "validate.sh",
        r#"echo >> checks; [ $(wc -l < checks) != 4 ] || kill -s KILL $$"#,
    );
    assert_says(
        &sandbox.shrink(&["--validator", "./validate.sh"], 1),
        &["gave no verdict", "SIGKILL"],
    );
    sandbox.shrink(&["--validator", "./validate.sh", "--resume"], 0);
    assert!(sandbox.result() == unbroken_result().0);
}

#[test]
fn a_deep_result_resumes_only_with_the_same_flags() {
    let sandbox = Sandbox::with_test(BUG);
    sandbox.shrink(&["--deep", "--max-tests", "3"], 0);
    assert_says(&sandbox.shrink(&["--resume"], 1), &["made with --deep"]);
    assert_says(
        &sandbox.shrink(&["--resume", "--deep", "--keep-interface"], 1),
        &["without --keep-interface"],
    );
}
