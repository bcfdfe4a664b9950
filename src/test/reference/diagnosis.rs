//! Whether a result shows a bug, or only a shader that leaves its results open.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::guard::run_defined;
use super::{Demand, Failing, Objection, Reference, Sought};
use crate::interpreter::Options;
use crate::test::through::SPOILT;
use crate::test::{Aim, Input, Standard};

/// What a diagnosis calls the recording's original.
const ORIGINAL_FILE: &str = "original.spv";
const NOT_SHOWN: &str = "This is not shown to be a driver bug";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub verdict: Conclusion,
    /// The shader that it is about.
    pub file: String,
    /// One sentence.
    pub headline: String,
    /// The interpreter's explanation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<String>,
    /// Whether none of its results is undefined or unknown.
    pub well_defined: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Failing>,
    /// What takes the place of `--size`, if the picture has shrunk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// What takes the place of `--groups`, if the dispatch has shrunk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// The driver or the tool gets a result wrong that the interpreter knows.
    WrongResult,
    NotDefined,
    /// The interpreter cannot tell, or finds nothing wrong.
    NotShown,
    /// What the user's test finds in it is not for the interpreter to say.
    WellDefined,
}

impl Diagnosis {
    /// Whether a report must say that no bug is shown.
    pub fn is_doubtful(&self) -> bool {
        matches!(self.verdict, Conclusion::NotDefined | Conclusion::NotShown)
    }

    fn new(verdict: Conclusion, file: &str, headline: String) -> Diagnosis {
        Diagnosis {
            verdict,
            file: file.into(),
            headline,
            details: None,
            well_defined: false,
            difference: None,
            size: None,
            groups: None,
        }
    }

    /// `doubt` says what is unknown in it, if anything is.
    fn with_doubt(self, doubt: Option<String>) -> Diagnosis {
        Diagnosis {
            well_defined: doubt.is_none(),
            details: doubt,
            ..self
        }
    }

    /// `output` is that of a test that has found the `culprit` wrong.
    fn wrong(file: &str, culprit: &str, output: &str, doubt: Option<String>) -> Diagnosis {
        let (state, them) = match doubt {
            None => ("is well defined", "it"),
            Some(_) => ("has results that are well defined", "some"),
        };
        let spoilt = output
            .split_once(SPOILT)
            .map(|(_, why)| why.trim().to_owned());
        let headline = match spoilt {
            Some(_) => format!("The {culprit} brings undefined behaviour into {file}."),
            None => format!("{file} {state}, and the {culprit} gets {them} wrong."),
        };
        let found = Diagnosis::new(Conclusion::WrongResult, file, headline).with_doubt(doubt);
        Diagnosis {
            difference: Failing::in_output(output),
            details: spoilt.or(found.details),
            ..found
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline)?;
        for (flag, value) in [("--size", &self.size), ("--groups", &self.groups)] {
            value
                .iter()
                .try_for_each(|value| write!(f, " It needs only {flag} {value}."))?;
        }
        self.difference
            .iter()
            .try_for_each(|failing| write!(f, "\n  {failing}"))?;
        let mut details = self.details.iter().flat_map(|it| it.lines());
        details.try_for_each(|line| write!(f, "\n  {line}"))
    }
}

/// Runs the test once more, and gives its output if it finds the bug. `Err` says why it could not tell.
pub type Rerun<'r> = dyn Fn(&Input) -> Result<Option<String>, String> + 'r;

impl Reference {
    /// Of a reduction's `result`, which is in `file`. `output` is what the test printed for it.
    pub fn diagnose(
        &self,
        result: &Input,
        file: &str,
        output: &str,
        rerun: &Rerun,
        stop: &dyn Fn() -> bool,
    ) -> Option<Diagnosis> {
        let sought = match result.aim.standard {
            Standard::Interpreter => Sought::WrongDriver,
            Standard::AsGiven => self.sought,
        };
        let doubt = || self.doubt_about(result, file, stop);
        let found = match sought {
            Sought::Difference => self.compare_both(result, file, rerun, stop),
            Sought::WrongDriver => doubt().map(|doubt| Diagnosis::wrong(file, "driver", output, doubt)),
            Sought::WrongTool => doubt().map(|doubt| Diagnosis::wrong(file, "tool", output, doubt)),
            Sought::Other if self.demand != Some(Demand::Defined) => return None,
            Sought::Other => doubt().map(|doubt| {
                let (verdict, state) = match doubt {
                    None => (Conclusion::WellDefined, "is well defined on these inputs."),
                    Some(_) => (Conclusion::NotShown, "still has results that precision leaves open, which may be all that the test sees."),
                };
                Diagnosis::new(verdict, file, format!("{file} {state}")).with_doubt(doubt)
            }),
        };
        Some(Diagnosis {
            size: result.aim.size_text(),
            groups: result.aim.groups_text(),
            ..found.unwrap_or_else(|doubtful| *doubtful)
        })
    }

    /// What is unknown in a shader that has nothing undefined. For any other, that is the diagnosis.
    fn doubt_about(
        &self,
        input: &Input,
        file: &str,
        stop: &dyn Fn() -> bool,
    ) -> Result<Option<String>, Box<Diagnosis>> {
        let options = Options {
            cancelled: stop,
            ..Options::default()
        };
        let (verdict, why, details) = match self
            .workload(input)
            .and_then(|it| run_defined(&it, &options))
        {
            Ok(outcome) => return Ok(outcome.doubt().map(ToString::to_string)),
            Err(Objection::NotDefined { explanation, .. }) => (
                Conclusion::NotDefined,
                format!("{file} is not well defined"),
                Some(explanation),
            ),
            Err(Objection::Unchecked(reason)) => (
                Conclusion::NotShown,
                format!("the interpreter cannot run {file}"),
                Some(reason),
            ),
            Err(Objection::Cancelled) => (
                Conclusion::NotShown,
                format!("the run was stopped before {file} was checked"),
                None,
            ),
        };
        let lead = match self.sought {
            Sought::Difference | Sought::WrongDriver => NOT_SHOWN,
            Sought::WrongTool | Sought::Other => "This is not shown to be a bug",
        };
        Err(Diagnosis {
            details,
            ..Diagnosis::new(verdict, file, format!("{lead}, since {why}."))
        }
        .into())
    }

    /// A driver that treats two shaders differently is at fault only if it gets one of them wrong.
    fn compare_both(
        &self,
        variant: &Input,
        file: &str,
        rerun: &Rerun,
        stop: &dyn Fn() -> bool,
    ) -> Result<Diagnosis, Box<Diagnosis>> {
        let shaders = [
            (variant.clone(), file),
            (Input::shader(self.original.clone()), ORIGINAL_FILE),
        ];
        let [of_variant, of_original] = shaders
            .each_ref()
            .map(|(input, file)| self.doubt_about(input, file, stop));
        let doubts = [of_variant?, of_original?];
        for ((input, file), doubt) in shaders.into_iter().zip(&doubts) {
            match rerun(&Input {
                aim: Aim::AT_INTERPRETER,
                ..input
            }) {
                Ok(Some(output)) => {
                    return Ok(Diagnosis::wrong(file, "driver", &output, doubt.clone()));
                }
                Ok(None) => {}
                Err(reason) => {
                    let headline = format!(
                        "{NOT_SHOWN}, since {file} could not be compared with the interpreter's results."
                    );
                    return Ok(Diagnosis {
                        details: Some(reason),
                        ..Diagnosis::new(Conclusion::NotShown, file, headline)
                    });
                }
            }
        }
        let headline =
            format!("{NOT_SHOWN}, since Vulkan allows what the driver makes of both shaders.");
        Ok(Diagnosis::new(Conclusion::NotShown, file, headline)
            .with_doubt(doubts.into_iter().flatten().next()))
    }
}
