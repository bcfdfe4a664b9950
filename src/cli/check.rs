//! `spirv-shrink check`

use std::path::{Path, PathBuf};
use std::{env, path};

use clap::builder::Resettable;
use clap::{Args, ValueHint};

use super::console::{Console, count};
use super::test_args::TestArgs;
use super::{Failure, print};
use crate::campaign::check::{self, Answer, CheckError, Stored, Triage};
use crate::engine::Observer;
use crate::support::Cancellation;
use crate::test::{FLAGS, Matchers, TestSettings};

const AFTER_HELP: &str = "\
Exit status: 0 the bug is gone, 1 it is still there with the same signature, 125 it cannot tell.

Examples:
  git bisect run sh -c 'make || exit 125; spirv-shrink check ../shrunk'
  spirv-shrink check report.zip --test 'build/spirv-opt -O {} -o /dev/null'";

const STILL_THERE: u8 = 1;
/// For every error too, which `git bisect run` would otherwise take for the bug.
const CANNOT_TELL: u8 = 125;

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
// The stored test serves where none is given.
#[command(mut_arg("test", |test| test.required_unless_present(Resettable::Reset)))]
pub struct CheckArgs {
    /// A reduction's output folder, its report.zip, or the folder of a triage or a hunt
    #[arg(value_name = "DIR", value_hint = ValueHint::AnyPath)]
    place: PathBuf,
    /// Run the command that an archive holds. Its sender chose it, so read it first
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    test: TestArgs,
}

impl From<CheckError> for Failure {
    fn from(error: CheckError) -> Failure {
        Failure::Command {
            error: error.into(),
            status: CANNOT_TELL,
        }
    }
}

pub fn run(
    mut args: CheckArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<(), Failure> {
    args.test.allow_stored_flags();
    cancellation.catch_signals();
    let answer = check_place(&args, console, cancellation).map_err(|failure| Failure::Command {
        error: failure.into(),
        status: CANNOT_TELL,
    })?;
    match answer {
        Answer::Gone => Ok(()),
        Answer::StillThere(_) => Err(Failure::Answer(STILL_THERE)),
        Answer::CannotTell(_) => Err(Failure::Answer(CANNOT_TELL)),
    }
}

fn check_place(
    args: &CheckArgs,
    console: &Console,
    cancellation: &Cancellation,
) -> Result<Answer, Failure> {
    let unpacked = args
        .place
        .is_file()
        .then(|| check::unpack(&args.place))
        .transpose()?;
    let folder = unpacked.as_ref().map_or(&*args.place, |it| it.path());
    let checker = Checker {
        args,
        is_trusted: args.trust || unpacked.is_none(),
        console,
        cancellation,
    };
    if let Some(triage) = check::open_triage(folder)? {
        return checker.check_groups(folder, &triage);
    }
    let answer = checker.check(&Stored::open(folder)?)?;
    print(format!("{}: {answer}\n", args.place.display()))?;
    Ok(answer)
}

struct Checker<'c> {
    args: &'c CheckArgs,
    /// Whether a stored command may run.
    is_trusted: bool,
    console: &'c Console,
    cancellation: &'c Cancellation,
}

impl Checker<'_> {
    /// A group is fixed only if all its cases are. Returns the worst answer.
    fn check_groups(&self, folder: &Path, triage: &Triage) -> Result<Answer, Failure> {
        let groups = &triage.groups;
        // A stored test changes the working folder.
        let folder = path::absolute(folder).unwrap_or(folder.into());
        let mut answers = vec![];
        for group in groups {
            let mut worst = Answer::Gone;
            for case in &group.cases {
                if !matches!(worst, Answer::StillThere(_)) {
                    worst = worst.max(match Stored::open(&folder.join(&case.folder)) {
                        Ok(stored) => self.check(&stored)?,
                        Err(error) => Answer::CannotTell(error.to_string()),
                    });
                }
            }
            let verdict = match &worst {
                Answer::StillThere(_) => Answer::StillThere(None),
                other => other.clone(),
            };
            let signature = group.signature.as_deref().unwrap_or("No signature");
            let first = group
                .cases
                .first()
                .map(|it| format!(", as {}", it.folder.display()));
            let cases = count(group.cases.len(), "case") + &first.unwrap_or_default();
            print(format!("{signature}\n  {cases}: {verdict}\n"))?;
            answers.push(worst);
        }
        let fixed = answers.iter().filter(|it| **it == Answer::Gone).count();
        print(format!(
            "Of {}: {fixed} fixed.\n",
            count(groups.len(), "group")
        ))?;
        let without_result = triage.failed.len() + triage.unfinished.len();
        if without_result > 0 {
            let cases = count(without_result, "case");
            self.console
                .warn(&format!("the triage failed on {cases}, or did not finish"));
        }
        let nothing = || Answer::CannotTell("it has no result".into());
        Ok(answers.into_iter().max().unwrap_or_else(nothing))
    }

    fn check(&self, stored: &Stored) -> Result<Answer, Failure> {
        let args = &self.args.test;
        let mut test = match args.names_a_test() {
            true => args.test(self.console)?,
            false => args.complete(self.stored_test(stored)?, self.console)?,
        };
        // Our own tests know by themselves what the bug looks like.
        let is_said = args.matchers().to_string() != Matchers::default().to_string();
        let names_ours = args.names_a_test() && test.command.is_own_program();
        if is_said && !args.names_a_test() {
            test.matchers = args.matchers();
        } else if !is_said && !names_ours {
            // The status with which our own tests report a wrong result means nothing to another.
            let is_ours_alone = |it: &Matchers| {
                args.names_a_test() && stored.recheck.test.is_own && it.exit_code.is_some()
            };
            let matchers = stored.matchers.clone().filter(|it| !is_ours_alone(it));
            test.matchers = matchers.ok_or(Failure::Usage(
                "the result does not say how the bug shows in this test. Add --crash, --grep, --hang or --exit-code".into(),
            ))?;
        }
        Ok(check::check(
            stored,
            &test,
            self.cancellation,
            self.console,
        )?)
    }

    fn stored_test(&self, stored: &Stored) -> Result<TestSettings, Failure> {
        let flags = self
            .args
            .test
            .flags()
            .unwrap_or(&stored.input.flags)
            .clone();
        let test = &stored.recheck.test;
        let mut words = test.words.clone();
        if let Some(at) = words.iter().position(|word| word == FLAGS) {
            words.splice(at..=at, flags.iter().cloned());
        }
        // Its sender must not be able to hide a part of it with a terminal's control codes.
        let shown = |word: &String| match word.contains(char::is_control) {
            true => format!("{word:?}"),
            false if word == "{}" => word.clone(),
            false => shlex::try_quote(word).unwrap_or_default().into(),
        };
        let command = Vec::from_iter(words.iter().map(shown)).join(" ");
        self.console.note(&format!("stored test: {command}"));
        if !self.is_trusted {
            return Err(Failure::Usage(
                "that command comes from an archive, and could do anything. Read it and the archive's scripts, and \
                 pass --trust to run it; or give your own with --test or --vulkan".into(),
            ));
        }
        let folder = test.folder.as_ref().map(|it| stored.folder.join(it));
        let folder = folder
            .as_ref()
            .filter(|it| it.is_dir())
            .unwrap_or(&stored.folder);
        env::set_current_dir(folder).map_err(|error| CheckError::Unreadable {
            path: folder.clone(),
            error,
        })?;
        Ok(TestSettings {
            flags,
            ..test.settings(Matchers::default())?
        })
    }
}
