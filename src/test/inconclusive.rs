//! Recognising a run that says nothing about its candidate.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Run, signature};
use crate::pipeline::NO_DEVICE;
use crate::sys::Ending;

/// The status with which a test says that it cannot tell, as for `git bisect run`.
pub const STATUS: i32 = 125;

/// Lines that blame the surroundings. The first are a full disk's, and then come those of Vulkan's
/// loader, Amber, adb and ssh.
pub fn pattern() -> &'static Regex {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let messages = [
            r"No space left on device|Disk quota exceeded",
            r"ERROR_INCOMPATIBLE_DRIVER|vkCreateInstance: Found no drivers",
            r"Failed to detect any valid GPUs|Unable to create vulkan instance",
            r"(?:error|adb): (?:no devices(?:/emulators)? found|device (?:'.*' )?not found|closed)",
            r"(?:error|adb): device (?:offline|unauthorized|still (?:connecting|authorizing))",
            r"adb: error: (?:connect failed|failed to get feature set)|- waiting for device -",
            r"ssh: (?:connect to host |Could not resolve hostname )|client_loop: send disconnect",
            r"Connection to \S+ closed by remote host|kex_exchange_identification: ",
            r"Timeout, server \S+ not responding",
            &regex::escape(NO_DEVICE),
        ];
        Regex::new(&format!("(?-u){}", messages.join("|"))).expect("the pattern is valid")
    });
    &PATTERN
}

/// The lines of its output that blame the surroundings, without what varies in them.
pub fn messages(run: &Run) -> impl Iterator<Item = String> {
    let found = complains(run).then(|| signature::of_matches(pattern(), &run.output));
    found.into_iter().flatten()
}

/// Most tests print nothing, and are spared the time that the pattern takes to compile.
fn complains(run: &Run) -> bool {
    !run.output.is_empty() && pattern().is_match(&run.output)
}

/// Why its ending says nothing. The user may ask for any exit status, with `wanted_status`.
pub fn by_ending(ending: Ending, wanted_status: Option<i32>) -> Option<String> {
    match ending {
        Ending::Exited(status) if Some(status) == wanted_status => None,
        Ending::Exited(STATUS) => Some(ending.to_string()),
        _ => ending.signal().filter(|it| it.is_from_outside()).map(|it| {
            format!("it was killed from outside by {it}, as when memory or the disk runs out")
        }),
    }
}

/// The first line that blames the surroundings, and is not part of the test's usual `noise`.
pub fn by_output(run: &Run, noise: &[String]) -> Option<String> {
    // The loader and Mesa's drivers say so of each installed driver that has no device here.
    static HARMLESS: LazyLock<regex::Regex> = LazyLock::new(|| {
        let pattern = r"(?i)(warning|skipping|^(mesa|tu)\b).*INCOMPATIBLE_DRIVER|INCOMPATIBLE_DRIVER.*skipping";
        regex::Regex::new(pattern).expect("the pattern is valid")
    });
    let is_news = |line: &&str| {
        let messages = signature::of_matches(pattern(), line.as_bytes());
        messages.iter().any(|message| !noise.contains(message)) && !HARMLESS.is_match(line)
    };
    if !complains(run) {
        return None;
    }
    let text = run.text();
    let line = text.lines().find(is_news)?;
    Some(line.trim().chars().take(400).collect())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::sys::Signal;

    fn printing(output: &str) -> Run {
        Run {
            ending: Ending::Exited(1),
            output: output.into(),
            duration: Duration::ZERO,
        }
    }

    #[test]
    fn a_kill_or_status_125_tells_nothing_unless_it_is_asked_for() {
        let killed = Ending::Signalled(Signal::KILL);
        for ending in [Ending::Exited(125), Ending::Exited(137), killed] {
            assert!(by_ending(ending, None).is_some(), "{ending}");
        }
        assert_eq!(by_ending(Ending::Exited(125), Some(125)), None);
        assert_eq!(by_ending(Ending::Exited(139), None), None);
        assert_eq!(by_ending(Ending::Signalled(Signal::SEGV), None), None);
    }

    #[test]
    fn lost_devices_connections_and_disks_are_recognised() {
        for line in [
            "cp: error writing 'a.spv': No space left on device",
            "adb: device 'R5CT1' not found",
            "adb: no devices/emulators found",
            "error: device offline",
            "ssh: connect to host board port 22: No route to host",
            "vkCreateInstance failed with VK_ERROR_INCOMPATIBLE_DRIVER",
        ] {
            let run = printing(&format!("starting\n{line}\n"));
            assert_eq!(by_output(&run, &[]).as_deref(), Some(line));
        }
        let spare = "WARNING: [Loader] VK_ERROR_INCOMPATIBLE_DRIVER from ICD dzn. Skipping";
        assert_eq!(by_output(&printing(spare), &[]), None);
        // A shader can lose the device, which is a bug like any other.
        assert_eq!(by_output(&printing("VK_ERROR_DEVICE_LOST"), &[]), None);
    }

    #[test]
    fn what_the_first_hit_printed_is_noise() {
        let usual = "driver 1: VK_ERROR_INCOMPATIBLE_DRIVER";
        let noise: Vec<String> = messages(&printing(usual)).collect();
        assert_eq!(by_output(&printing(usual), &noise), None);
        let worse = printing(&format!("{usual}\nerror: device offline"));
        assert_eq!(by_output(&worse, &noise).unwrap(), "error: device offline");
    }
}
