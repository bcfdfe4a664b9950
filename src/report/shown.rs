//! The result as the report shows it.

use bstr::ByteSlice;
use serde::Serialize;

use super::comparison::Comparison;
use super::listing::Listing;
use super::{File, Report, glsl};
use crate::engine::MINIMAL_SHADER;
use crate::spirv::{Module, Names, Naming};

/// A longer listing is only in its file.
const MOST_LINES: usize = 3000;
/// Each costs a run of spirv-cross.
const MOST_SHADERS: usize = 3;

#[derive(Serialize)]
pub struct Shown<'o> {
    /// The file that shows the bug best.
    pub file: &'o str,
    kind: Kind,
    /// Its instructions, or a script's lines.
    size: usize,
    spirv_version: Option<String>,
    /// The comments that say how to assemble the text, for one who copies it from an issue.
    header: String,
    text: String,
    /// The file that has all of the text.
    text_file: String,
    pub glsl: Option<String>,
    #[serde(skip)]
    pub module: Option<&'o Module>,
    /// Unless it is one of a comparison's.
    #[serde(skip)]
    pub listing_file: Option<File>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Shader,
    Script,
}

impl<'o> Shown<'o> {
    pub fn new(report: &Report<'o>, comparison: Option<&Comparison>) -> Shown<'o> {
        let Some(shaders) = &report.outcome.shaders else {
            return Shown::script(report);
        };
        let module = shaders.minimal.as_ref().unwrap_or(shaders.reduced.module());
        let minimal = report
            .is_cut()
            .then(|| Listing::new("minimal", module, Names::of([module]).into(), Naming::Exact));
        let reduced = comparison.and_then(Comparison::reduced);
        let listing = minimal.as_ref().or(reduced);
        let (major, minor) = module.version();
        Shown {
            file: match report.is_cut() {
                true => MINIMAL_SHADER,
                false => report.outcome.main_file(),
            },
            kind: Kind::Shader,
            size: module.instruction_count(),
            spirv_version: Some(format!("{major}.{minor}")),
            header: listing
                .map(|it| it.shown().header.clone())
                .unwrap_or_default(),
            text: listing.map_or_else(String::new, |it| {
                first_lines(&it.shown().instructions.join("\n"), MOST_LINES)
            }),
            text_file: listing.map(Listing::file_name).unwrap_or_default(),
            glsl: glsl::of(module, &|| report.is_stopped()),
            module: Some(module),
            listing_file: minimal.as_ref().map(Listing::file),
        }
    }

    fn script(report: &Report<'o>) -> Shown<'o> {
        let file = report.outcome.main_file();
        let text = String::from_utf8_lossy(report.result());
        Shown {
            file,
            kind: Kind::Script,
            size: text.lines().count(),
            spirv_version: None,
            header: String::new(),
            text: first_lines(&text, MOST_LINES),
            text_file: file.into(),
            glsl: glsl_of_script(report),
            module: None,
            listing_file: None,
        }
    }
}

/// Of a script's shaders, where the script has any in SPIR-V.
fn glsl_of_script(report: &Report) -> Option<String> {
    let (input, script) = (&report.outcome.input, report.result());
    if *input.bytes != *script || !script.contains_str(" SPIRV-") {
        return None;
    }
    let modules = input.modules.iter().take(MOST_SHADERS);
    let modules = modules.filter_map(|(bytes, _)| Module::from_bytes(bytes).ok());
    let texts = Vec::from_iter(modules.filter_map(|it| glsl::of(&it, &|| report.is_stopped())));
    (!texts.is_empty()).then(|| texts.join("\n// Another shader\n"))
}

pub fn first_lines(text: &str, most: usize) -> String {
    match text.match_indices('\n').nth(most) {
        Some((end, _)) => format!("{}\n[cut here]\n", &text[..end]),
        None => text.into(),
    }
}
