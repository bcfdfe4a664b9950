//! The report's first line, which should do as an issue's title.

use std::path::Path;

use serde::Serialize;

use super::scripts::Script;
use super::{Report, tools};
use crate::test::reference::Sought;

/// Of a signature, in bytes.
const LONGEST: usize = 80;

#[derive(Serialize)]
pub struct Title {
    /// In our words. There is none where the signature says it.
    trouble: Option<&'static str>,
    signature: Option<String>,
    /// `on` a driver, or `in` a program.
    preposition: &'static str,
    culprit: String,
}

impl Title {
    /// `driver` is the line that names the device and its driver.
    pub fn new(report: &Report, scripts: &[Script], driver: Option<&str>) -> Title {
        let (summary, test) = (&report.outcome.summary, report.test);
        let is_doubtful = (summary.diagnosis.as_ref()).is_some_and(|it| it.is_doubtful());
        let trouble = match test.sought() {
            Sought::Other if summary.signature.is_some() => None,
            Sought::Other if test.matchers.hang => Some("A hang"),
            Sought::Other => Some("A bug"),
            Sought::WrongTool if is_doubtful => Some("Not shown to be a bug: results differ"),
            _ if is_doubtful => Some("Not shown to be a driver bug: results differ"),
            _ => Some("Wrong result"),
        };
        let signature = summary.signature.as_deref().filter(|_| trouble.is_none());
        Title {
            trouble,
            signature: signature.map(|it| gist(it).into()),
            preposition: if driver.is_some() { "on" } else { "in" },
            culprit: driver.map_or_else(|| program(report, scripts), device),
        }
    }
}

/// The end of a long signature, which has the message. Its start names files and functions.
fn gist(signature: &str) -> &str {
    let mut rest = signature;
    while rest.len() > LONGEST
        && !rest.starts_with("Assertion")
        && let Some((_, after)) = rest.split_once(": ")
        && after.contains(' ')
    {
        rest = after;
    }
    rest
}

/// Its name and its driver's, without what they have in brackets.
fn device(driver: &str) -> String {
    let parts = driver.split(", driver ");
    let names = parts.map(|it| it.split(['(', ',']).next().unwrap_or(it).trim());
    match Vec::from_iter(names)[..] {
        [device, driver] if driver.starts_with(device) => driver.into(),
        ref all => all.join(", "),
    }
}

/// The one well-known tool that the test runs, or else its own program or script.
fn program(report: &Report, scripts: &[Script]) -> String {
    let command = &report.test.command;
    let known = tools::named_by(command, scripts);
    let mut words = command.words().iter();
    let own = match report.test.sought() {
        Sought::WrongTool => words.skip_while(|it| *it != "--").nth(1),
        _ => words.nth(words_before_program(command.program())),
    };
    let path = match &known[..] {
        [only] => Some(&**only),
        _ => command.interpreted().or(own.map(Path::new)),
    };
    let name = path.and_then(Path::file_name);
    name.unwrap_or_default().display().to_string()
}

/// Our scripts for phones and boards only carry a command there.
fn words_before_program(first: &Path) -> usize {
    match first.file_name().and_then(|it| it.to_str()) {
        Some("adb.sh") => 1,
        Some("ssh.sh") => 2,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_signature_keeps_its_message() {
        let place = format!(
            "SIGABRT: cc: ./a.cpp:9: void a::{}(B&)",
            "b".repeat(LONGEST)
        );
        let long = format!("Assertion `x && \"y: {} z\"' failed.", "z".repeat(LONGEST));
        for message in ["Assertion `x' failed.", "out of range: 7", &long] {
            assert_eq!(gist(&format!("{place}: {message}")), message);
        }
        assert_eq!(gist("SIGABRT: a: b c"), "SIGABRT: a: b c");
    }

    #[test]
    fn a_device_is_named_once() {
        let lavapipe =
            "llvmpipe (LLVM 15, 256 bits), driver llvmpipe Mesa 22.3.6 (LLVM 15), Vulkan 1.3";
        assert_eq!(device(lavapipe), "llvmpipe Mesa 22.3.6");
        assert_eq!(
            device("Big GPU, driver Big 5.1, Vulkan 1.4"),
            "Big GPU, Big 5.1"
        );
    }
}
