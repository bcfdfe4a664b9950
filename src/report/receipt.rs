//! What the sender is told about the archive, so that they know what they publish.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::redaction::Redaction;
use super::scripts::TestFiles;
use super::{ARCHIVE, File, PAGE, Report, TEXT};
use crate::engine::Status;
use crate::spirv::{Decoration, Instruction, Module, Op, Reading};
use crate::test::ORIGINAL;

/// Of the files that one message names.
const MOST_NAMED: usize = 8;

pub struct Receipt {
    folder: PathBuf,
    names: Vec<String>,
    /// Sentences on what the archive gives away, and on what it lacks.
    pub remarks: Vec<String>,
}

/// Something of the author's that a file can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trace {
    Names,
    SourceText,
}

impl Receipt {
    pub(super) fn new(
        report: &Report,
        folder: &Path,
        archive: &[File],
        test: &TestFiles,
        redaction: &Redaction,
    ) -> Receipt {
        let traced = Vec::from_iter(archive.iter().map(|it| (it, traces(it, archive))));
        let files_with = |has: &dyn Fn(&File, &BTreeSet<Trace>) -> bool| {
            let found = traced.iter().filter(|(file, traces)| has(file, traces));
            list(found.map(|(file, _)| file.name.clone()))
        };
        let holding = |trace| files_with(&|_, traces| traces.contains(&trace));
        let rewritten = test.scripts.iter().filter(|it| it.copy.bytes != it.text);
        let absent = test.absent.iter();
        let absent =
            absent.map(|(folder, path)| format!("{}/{}", folder.stand_in(), path.display()));
        let (names, source) = (holding(Trace::Names), holding(Trace::SourceText));
        let has_script = report.script.is_some() || report.test.pipeline.is_some();
        let remarks = [
            Some(remark_on_original(report).into()),
            has_script.then(|| "Your script keeps its own names, such as those of its buffers. Read it before you send it.".into()),
            (names.is_none() && source.is_none() && !has_script)
                .then(|| "No names or source text remain in the result.".into()),
            names.map(|it| format!("Names remain in {it}.")),
            source.map(|it| format!("Source text remains in {it}.")),
            files_with(&|file, _| redaction.find(&file.bytes).next().is_some()).map(|it| {
                format!("A path of yours remains in {it}, which cannot be changed without changing the test case.")
            }),
            list(rewritten.map(|it| it.copy.name.clone())).map(|it| {
                format!(
                    "In the archive's {it}, paths in your working, home and temporary folders became the receiver's. \
                     Try its repro.sh before you send it."
                )
            }),
            list(absent).map(|it| {
                format!("The test names {it}, which the archive does not hold. Send along what the test needs.")
            }),
        ];
        Receipt {
            folder: folder.into(),
            names: archive.iter().map(|it| it.name.clone()).collect(),
            remarks: remarks.into_iter().flatten().collect(),
        }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let page = self.folder.join(PAGE);
        writeln!(
            f,
            "report: {}, with {TEXT} to paste and {ARCHIVE} to attach",
            page.display()
        )?;
        write!(f, "{ARCHIVE} holds: {}", self.names.join(", "))?;
        self.remarks.iter().try_for_each(|it| write!(f, "\n{it}"))
    }
}

fn remark_on_original(report: &Report) -> &'static str {
    let (summary, result) = (&report.outcome.summary, report.result());
    let is_input = match report.script {
        Some(source) => result == source.script.to_bytes(),
        None => result == report.origin.original(),
    };
    match (report.is_cut(), report.withholds()) {
        (false, _) if summary.minimal.is_none() => {
            "It holds the whole original shader, which only --deep cuts down."
        }
        (is_cut, _) if !is_cut || is_input => {
            "It holds the whole input, since nothing was cut from that."
        }
        (_, false) => "It holds the unreduced input, as --attach-original asks.",
        _ if report.test.command.mentions(ORIGINAL) => {
            "It holds the whole original shader, since the test needs it."
        }
        _ if summary.status != Status::Minimal => {
            "The reduction was stopped, so its result may still hold much of the input."
        }
        _ => "The unreduced input is left out; --attach-original puts it in.",
    }
}

/// `None` if there are none.
fn list(names: impl Iterator<Item = String>) -> Option<String> {
    let mut names = Vec::from_iter(names);
    let more = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    names.extend((more > 0).then(|| format!("and {more} more")));
    (!names.is_empty()).then(|| names.join(", "))
}

/// Our listings and bundles are left out: they hold what the binaries beside them do.
fn traces(file: &File, archive: &[File]) -> BTreeSet<Trace> {
    let is_script = |it: &File| it.name.ends_with(".amber");
    let name = file.name.rsplit('/').next().unwrap_or_default();
    let is_named = || (archive.iter()).any(|it| is_script(it) && it.bytes.contains_str(name));
    if Module::has_magic(&file.bytes) {
        in_binary(&file.bytes)
    } else if is_script(file) || is_named() {
        in_script(&file.bytes)
    } else {
        BTreeSet::new()
    }
}

fn in_binary(bytes: &[u8]) -> BTreeSet<Trace> {
    let mut traces = BTreeSet::new();
    if let Ok(module) = Module::read(bytes, Reading::Lenient) {
        module.for_each_written(|inst| traces.extend(in_instruction(inst)));
    }
    traces
}

fn in_instruction(inst: &Instruction) -> Option<Trace> {
    let name = |at| (!matches!(&*inst.string(at), "" | "main")).then_some(Trace::Names);
    match inst.op {
        Op::Source if !inst.string(3).is_empty() => Some(Trace::SourceText),
        Op::SourceContinued => Some(Trace::SourceText),
        // Debug information keeps a source file in a string, as it does a name.
        Op::String if inst.string(0).trim().contains(['\n', ';', '{']) => Some(Trace::SourceText),
        Op::ModuleProcessed | Op::String | Op::TypeOpaque => name(0),
        Op::Name => name(1),
        Op::MemberName | Op::EntryPoint | Op::DecorateString => name(2),
        Op::MemberDecorateString => name(3),
        Op::Decorate if inst.word(1) == Decoration::LinkageAttributes as u32 => name(2),
        _ => None,
    }
}

fn in_script(script: &[u8]) -> BTreeSet<Trace> {
    let trace = |line: &[u8]| {
        let words = Vec::from_iter(line.fields_with(|c| c.is_whitespace()).take(5));
        let words = match words[..] {
            [_, b"=", ref rest @ ..] => rest,
            ref all => all,
        };
        match words {
            [b"SHADER", _, _, b"GLSL" | b"HLSL" | b"OPENCL-C", ..]
            | [b"VIRTUAL_FILE" | b"OpSourceContinued", ..]
            | [b"OpSource", _, _, _, _] => Some(Trace::SourceText),
            [b"OpName" | b"OpEntryPoint", ..] if line.contains_str("\"main\"") => None,
            [b"OpString", ..]
                if line.find_byteset(";{").is_some() || !line.trim_ascii().ends_with(b"\"") =>
            {
                Some(Trace::SourceText)
            }
            [
                b"OpName" | b"OpMemberName" | b"OpString" | b"OpEntryPoint",
                ..,
            ] => Some(Trace::Names),
            _ => None,
        }
    };
    script.lines().filter_map(trace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::assemble::assemble;

    #[test]
    fn names_and_source_text_are_found_in_binaries_and_scripts() {
        for (text, expected) in [
            ("OpName %1 \"main\"\nOpSource GLSL 450", &[][..]),
            ("OpMemberName %1 0 \"gain\"", &[Trace::Names]),
            ("OpEntryPoint Fragment %1 \"water\"", &[Trace::Names]),
            ("OpSource GLSL 450 %1 \"x\"", &[Trace::SourceText]),
            ("%1 = OpString \"void f() {}\"", &[Trace::SourceText]),
        ] {
            let expected = BTreeSet::from_iter(expected.iter().copied());
            assert_eq!(in_binary(&assemble(0, text).to_bytes()), expected, "{text}");
            assert_eq!(in_script(text.as_bytes()), expected, "{text}");
        }
        assert_eq!(
            in_script(b"SHADER fragment f GLSL"),
            [Trace::SourceText].into()
        );
    }
}
