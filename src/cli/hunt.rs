//! `spirv-shrink hunt`

use std::path::PathBuf;

use clap::{Args, ValueHint, value_parser};

use super::args::{EFFORT, RESULTS};
use super::console::{Console, count};
use super::record::{RecipeArgs, open};
use super::test_args::TestArgs;
use super::triage::{BatchArgs, triage_folder};
use super::{Failure, print};
use crate::campaign::hunt::{FOUND, Hunt};
use crate::campaign::triage::refuse_foreign_index;
use crate::engine::{OTHER_BUGS, Observer};
use crate::support::Cancellation;
use crate::sys::refuse_to_overwrite;

const AFTER_HELP: &str = "\
Examples:
  spirv-shrink hunt shader.spv --test 'spirv-cross -V {}' --crash --seeds 200
  spirv-shrink hunt a.spv b.spv --through 'spirv-opt -O {} -o {out}' -j 8";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct HuntArgs {
    /// The shaders to transform. The facts of each are read from its path with the extension .facts
    #[arg(value_name = "SHADER.spv", required = true)]
    shaders: Vec<PathBuf>,
    /// Where to put the results. A second run does only what is left
    #[arg(short, long, value_name = "OUT", default_value = "hunted", value_hint = ValueHint::DirPath, help_heading = RESULTS)]
    output: PathBuf,
    /// How many variants to test. The shaders take the seeds in turn
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..), help_heading = EFFORT)]
    seeds: u64,
    /// The seed to start from
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = EFFORT)]
    first_seed: u64,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    test: TestArgs,
}

pub fn run(args: HuntArgs, console: &Console, cancellation: &Cancellation) -> Result<(), Failure> {
    let shaders: Vec<_> = args
        .shaders
        .iter()
        .map(|path| open(path, None, console))
        .collect::<Result<_, _>>()?;
    let (donors, passes) = (args.recipe.donors(&shaders)?, args.recipe.passes());
    refuse_to_overwrite(
        shaders.iter().flat_map(|shader| shader.paths()),
        [&args.output],
    )?;
    let settings = args.batch.settings(args.test.test(console)?, args.output);
    refuse_foreign_index(&settings)?;
    let hunt = Hunt {
        shaders: &shaders,
        seeds: args.first_seed..args.first_seed.saturating_add(args.seeds),
        count: args.recipe.count as usize,
        donors: &donors,
        passes: passes.as_deref(),
    };

    cancellation.catch_signals();
    let totals = hunt.run(&settings, cancellation, console);
    let totals = totals.map_err(|error| Failure::Command {
        error: error.into(),
        status: 1,
    })?;
    print(format!(
        "Tested {}: {} interesting.\n",
        count(totals.tested, "variant"),
        totals.interesting
    ))?;
    if totals.other_failures > 0 {
        let (variants, folder) = (
            count(totals.other_failures, "variant"),
            settings.output.join(OTHER_BUGS),
        );
        print(format!(
            "{variants} crashed instead. {} has a bundle for each signature.\n",
            folder.display()
        ))?;
    }
    if totals.timed_out > 0 {
        let variants = count(totals.timed_out, "variant");
        console.warn(&format!(
            "{variants} timed out. Raise --timeout, or pass --hang if a hang is the bug"
        ));
    }
    if cancellation.is_cancelled() {
        print("Interrupted. The same command goes on from here.\n")
    } else if totals.interesting == 0 {
        print("To look further, run it again with more --seeds.\n")
    } else {
        triage_folder(
            &settings.output.join(FOUND),
            &settings,
            None,
            console,
            cancellation,
        )
    }
}
