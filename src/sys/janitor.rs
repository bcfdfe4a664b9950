//! Cleaning up after tests even if we are killed.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// Reads lines that list the live process groups. Its input ends when we do, however that happens.
/// It then ends those groups and any that their descendants lead, and removes the files.
const SCRIPT: &str = r#"
end() {
    for child in $(command -p cat /proc/$1/task/*/children); do end "$child"; done
    kill -s KILL -- "-$1"
}
while read -r line; do groups=$line; done
for group in $groups; do end "$group"; done
[ -d "$1" ] || exit
for link in "$1"/*/elsewhere; do [ -h "$link" ] && command -p rm -f -- "$(command -p readlink "$link")"; done
command -p rm -rf -- "$1"
"#;

/// A shell that outlives us. Without it, only the clean-up after SIGKILL is lost, so its failures
/// are ignored.
pub struct Janitor(Mutex<State>);

struct State {
    shell: Option<Child>,
    groups: Vec<u32>,
}

impl Janitor {
    /// It will also remove `folder`, if that is still there.
    pub fn start(folder: Option<&Path>) -> Janitor {
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "janitor"])
            .args(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Janitor(Mutex::new(State {
            shell: shell.ok(),
            groups: vec![],
        }))
    }

    /// Has `file` removed along with `subfolder`, which lies directly in the janitor's folder.
    pub fn remove_with(&self, subfolder: &Path, file: &Path) {
        let _ = symlink(file, subfolder.join("elsewhere"));
    }

    pub(super) fn watch_group(&self, group: u32) {
        self.update(|groups| groups.push(group));
    }

    pub(super) fn forget_group(&self, group: u32) {
        self.update(|groups| groups.retain(|&known| known != group));
    }

    fn update(&self, change: impl FnOnce(&mut Vec<u32>)) {
        let State { shell, groups } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(groups);
        if let Some(input) = shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let line: String = groups.iter().map(|group| format!("{group} ")).collect();
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let state = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(shell) = &mut state.shell {
            let _ = shell.wait();
        }
    }
}
