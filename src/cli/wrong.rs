//! Holding a driver or a tool to the interpreter's results: `vulkan --against-interpreter`, and
//! `spirv-shrink through`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::console::Console;
use super::interpret::{interpret, not_defined};
use super::workload::{Answer, FileArgs, Input, Inputs, SetupArgs, conclude, failure_in};
use super::{Failure, print};
use crate::interpreter::{self, Cost, Mismatch, Options, Outcome};
use crate::pipeline::{
    BAD_INPUT_STATUS, CANNOT_RUN_STATUS, Purpose, Results, Workload, exact_module,
};
use crate::recording::read_shader;
use crate::spirv::Module;
use crate::support::Cancellation;
use crate::sys::Ending;
use crate::test::reference::Failing;
use crate::test::through::{OUT, SPOILT};
use crate::test::vulkan::DIFFERENT;
use crate::test::{CommandLine, PLACEHOLDER, Role};

/// The exit status for a tool that fails, or writes no valid shader.
const TOOL_FAILED_STATUS: u8 = 4;
/// A tool may make a shader slower, but one that takes this many times the steps has lost its end.
const MOST_SLOWDOWN: u64 = 64;

const ONLY_REARRANGED: &str = " once float arithmetic is decorated NoContraction. Without that they differ, \
which Vulkan allows";

const AFTER_HELP: &str = "\
Exit status: 0 the results agree; 1 they differ, or the tool's output is not well defined; 2 usage or bad input; 3 the \
interpreter does not support something; 4 the tool failed, or wrote no valid shader; 5 the input is not well defined. \
If the tool dies of a signal, 128 plus that signal.

Example:
  spirv-shrink through shader.spv -- spirv-opt -O {} -o {out}";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct ThroughArgs {
    /// A fragment, vertex or compute shader
    #[arg(value_name = "SHADER.spv", value_hint = ValueHint::FilePath)]
    shader: PathBuf,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    setup: SetupArgs,
    /// The tool and its arguments. {} stands for the shader, and {out} for the SPIR-V that it writes
    #[arg(last = true, required = true, group = "compared", value_name = "TOOL")]
    tool: Vec<OsString>,
}

/// What the interpreter knows of the results of an input in which nothing is undefined.
pub fn expected_of(input: &Input) -> Result<Outcome, Failure> {
    let outcome = interpret(input, &Options::default())?;
    match outcome.doubt().filter(|doubt| doubt.is_undefined()) {
        Some(doubt) => Err(not_defined(input, doubt)),
        None => Ok(outcome),
    }
}

/// The results of one shader, as the interpreter has them and as a driver or a tool does.
pub struct Comparison<'c> {
    inputs: &'c Inputs,
    expected: &'c Outcome,
    got: Got,
}

enum Got {
    Results {
        /// The final contents of each resource.
        contents: Vec<Vec<u8>>,
        mismatches: Vec<Mismatch>,
    },
    /// A tool's output is not well defined, for this reason.
    Spoilt(String),
}

impl<'c> Comparison<'c> {
    /// `got` holds the final contents of each resource.
    pub fn with_device(inputs: &'c Inputs, expected: &'c Outcome, got: Vec<Vec<u8>>) -> Self {
        Comparison {
            inputs,
            expected,
            got: Got::Results {
                mismatches: expected.compare_with_device(&got),
                contents: got,
            },
        }
    }

    fn results(&self, got: &[Vec<u8>]) -> [Results<'c>; 2] {
        let workload = &self.inputs.main.workload;
        [got.to_vec(), self.expected.contents()].map(|it| Results::new(workload, it))
    }

    /// The lines that say what is wrong, if anything is.
    pub fn faults(&self, setup: &SetupArgs) -> Option<String> {
        let (contents, mismatches) = match &self.got {
            Got::Results {
                contents,
                mismatches,
            } => (contents, mismatches),
            Got::Spoilt(why) => return Some(format!("{SPOILT}\n{why}\n")),
        };
        let tolerance = setup.tolerance();
        let counted = mismatches.iter().filter(|it| it.count > tolerance.outliers);
        let lines = String::from_iter(
            counted
                .filter_map(Failing::of)
                .map(|it| format!("  {it}\n")),
        );
        let is_tolerated = || {
            let [got, expected] = self.results(contents);
            setup.has_tolerance() && got.differences(&expected, tolerance).is_empty()
        };
        (!lines.is_empty() && !is_tolerated()).then(|| format!("{DIFFERENT}\n{lines}"))
    }

    /// Prints how they compare, and writes the files that were asked for. `is_right_if_exact` tries
    /// again with arithmetic that may not be rearranged.
    pub fn report(
        self,
        files: &FileArgs,
        setup: &SetupArgs,
        is_right_if_exact: impl FnOnce() -> Result<bool, Failure>,
    ) -> Result<Answer, Failure> {
        if let Got::Results { contents, .. } = &self.got {
            let [got, expected] = self.results(contents);
            files.save(self.inputs, &got, Some(&expected), setup.tolerance())?;
        }
        let explain = |_: &Failure| {
            log::warn!("the results differ, and a second try with NoContraction has failed");
        };
        let extent = match self.faults(setup) {
            Some(_) if is_right_if_exact().inspect_err(explain)? => ONLY_REARRANGED,
            Some(faults) => return print(faults).map(|()| Answer::Bad),
            None if self.expected.doubt().is_some() => ", where those are known",
            None => "",
        };
        print(format!(
            "the results agree with the interpreter's{extent}\n"
        ))
        .map(|()| Answer::Good)
    }
}

pub fn run_through(args: ThroughArgs, console: &Console, _: &Cancellation) -> Result<(), Failure> {
    conclude(compare_through(&args, console))
}

fn compare_through(args: &ThroughArgs, console: &Console) -> Result<Answer, Failure> {
    let tool = CommandLine::new(Role::Test, args.tool.clone())?;
    require_out(&tool)?;
    let inputs = args
        .files
        .load(&args.shader, &args.setup, Purpose::Run, console)?;
    let input = read_shader(&args.shader)?;
    let expected = expected_of(&inputs.main)?;
    let compare = |given: Option<&Module>| {
        let output = run_tool(&tool, &args.shader, given)?;
        let workload = with_module(&inputs.main.workload, &input, &output);
        compare_output(&inputs, &expected, &workload)
    };
    let is_right_if_exact = || match exact_module(&input) {
        Some(exact) => Ok(compare(Some(&exact))?.faults(&args.setup).is_none()),
        None => Ok(false),
    };
    compare(None)?.report(&args.files, &args.setup, is_right_if_exact)
}

/// `workload` has the tool's output in the place of its input.
fn compare_output<'c>(
    inputs: &'c Inputs,
    expected: &'c Outcome,
    workload: &Workload,
) -> Result<Comparison<'c>, Failure> {
    let (usual, cost) = (Cost::DEFAULT_LIMITS, expected.cost());
    let limits = Cost {
        steps: MOST_SLOWDOWN * cost.steps + (1 << 16),
        work: usual.work.max(MOST_SLOWDOWN * cost.work),
        ..usual
    };
    let spoilt = |why: &dyn std::fmt::Display| {
        Ok(Comparison {
            inputs,
            expected,
            got: Got::Spoilt(why.to_string()),
        })
    };
    let got = match interpreter::run(
        workload,
        &Options {
            limits,
            ..Options::default()
        },
    ) {
        Ok(outcome) => outcome,
        // Where the input's course is open, the output may rightly go a way that was never checked.
        Err(error) if error.is_not_defined() && expected.doubt().is_none() => {
            return spoilt(&error);
        }
        Err(error) => {
            let status = if error.status() == BAD_INPUT_STATUS {
                TOOL_FAILED_STATUS
            } else {
                CANNOT_RUN_STATUS
            };
            return Err(failure_in(
                &inputs.main.path,
                format!("in the tool's output: {error}"),
                status,
            ));
        }
    };
    let mismatches = expected.compare(&got);
    if let Some(doubt) = got
        .doubt()
        .filter(|it| it.is_undefined() && !mismatches.is_empty())
    {
        return spoilt(doubt);
    }
    Ok(Comparison {
        inputs,
        expected,
        got: Got::Results {
            contents: got.contents(),
            mismatches,
        },
    })
}

pub fn require_out(tool: &CommandLine) -> Result<(), Failure> {
    match tool.mentions(OUT) {
        true => Ok(()),
        false => Err(Failure::Usage(format!(
            "the tool's command must say where it writes its output, as in: spirv-opt -O {PLACEHOLDER} -o {OUT}"
        ))),
    }
}

/// A tool may drop what is unused, so its output runs in the input's own pipeline.
fn with_module(workload: &Workload, input: &Module, output: &Module) -> Workload {
    let (mut changed, words) = (workload.clone(), input.to_words());
    for shader in changed.pipelines.iter_mut().flat_map(|it| &mut it.shaders) {
        if shader.module.to_words() == words {
            shader.module = output.clone();
        }
    }
    changed
}

/// Runs it on `shader`, or on a module in its stead. The tool stays in our process group, so that whatever
/// ends this test ends it too.
fn run_tool(
    tool: &CommandLine,
    shader: &Path,
    instead: Option<&Module>,
) -> Result<Module, Failure> {
    let failed = |what: String, status| failure_in(shader, format!("the tool {what}"), status);
    let no_place = |error| failed(format!("has no place to write: {error}"), BAD_INPUT_STATUS);
    let folder = tempfile::tempdir().map_err(no_place)?;
    let [out, other] = ["out.spv", "in.spv"].map(|name| folder.path().join(name));
    let given = match instead {
        Some(module) => std::fs::write(&other, module.to_bytes()).map(|()| &*other),
        None => Ok(shader),
    };
    let mut command = tool
        .with_value(OUT, &out)
        .with_value(PLACEHOLDER, given.map_err(no_place)?)
        .build_bare();
    let ending = Ending::of(
        command
            .status()
            .map_err(|error| tool.explain(Role::Test, error))?,
    );
    let status = match (ending, ending.signal()) {
        (Ending::Exited(0), _) => {
            return read_shader(&out).map_err(|error| {
                failed(
                    format!("wrote no valid shader: {error}"),
                    TOOL_FAILED_STATUS,
                )
            });
        }
        (_, Some(signal)) => 128 + signal.0 as u8,
        // These say that the tool could not tell, or could not start.
        (Ending::Exited(status @ 125..=127), _) => status as u8,
        _ => TOOL_FAILED_STATUS,
    };
    Err(failed(format!("failed: {ending}"), status))
}
