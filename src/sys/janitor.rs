//! Cleaning up after tests even if we are killed.

use std::fs::File;
use std::os::unix::fs::{FileExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// Its input ends when we do, however that happens. It then reads the live process groups from the
/// first line of the file that is its standard output. It ends those and any that their descendants
/// lead, and removes the files.
const SCRIPT: &str = r#"
end() {
    for child in $(command -p cat /proc/$1/task/*/children); do end "$child"; done
    kill -s KILL -- "-$1"
}
read -r nothing
read -r groups <&1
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
    /// They go to a file, since each write to a pipe would wake the shell.
    list: Option<File>,
}

impl Janitor {
    /// It will also remove `folder`, if that is still there.
    pub fn start(folder: Option<&Path>) -> Janitor {
        let list = tempfile::tempfile().ok();
        let shared = list.as_ref().and_then(|it| it.try_clone().ok());
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "janitor"])
            .args(folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(shared.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .spawn();
        Janitor(Mutex::new(State {
            shell: shell.ok(),
            groups: vec![],
            list,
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
        let State { groups, list, .. } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(groups);
        let line: String = groups.iter().map(|group| format!("{group} ")).collect();
        if let Some(list) = list
            && list.write_all_at((line + "\n").as_bytes(), 0).is_err()
        {
            // The number of a group that has ended may come to stand for another.
            let _ = list.set_len(0);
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
