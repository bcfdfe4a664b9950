//! A file of JSON lines that is only ever appended to, so that a stop at any moment loses at most
//! its last line. The first line is a header that says what the others are about.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sys::{self, Lock, OutputError};

/// A power cut loses at most the lines of this long.
pub const SYNC_INTERVAL: Duration = Duration::from_millis(500);

pub struct Journal {
    path: PathBuf,
    file: File,
    synced: Instant,
    /// Whether the last line lacks its line break.
    is_mid_line: bool,
}

pub enum Contents<Line> {
    /// Nothing was written, or only part of the header.
    Empty,
    Damaged,
    /// Each line stands alone, so those that are damaged are left out.
    Lines {
        header: serde_json::Value,
        lines: Vec<Line>,
    },
}

impl Journal {
    /// Opens or creates the file. The lock keeps other runs out of its folder.
    pub fn open(path: &Path) -> Result<(Journal, Lock), OutputError> {
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(OutputError::writing(path))?;
        let lock = sys::try_lock(&file, path.parent().unwrap_or(path))?;
        let journal = Journal {
            path: path.to_owned(),
            file,
            synced: Instant::now(),
            is_mid_line: false,
        };
        Ok((journal, lock))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads it, once, before anything is appended.
    pub fn read<Line: DeserializeOwned>(&mut self) -> io::Result<Contents<Line>> {
        let mut bytes = vec![];
        self.file.read_to_end(&mut bytes)?;
        self.is_mid_line = bytes.last().is_some_and(|&last| last != b'\n');
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let first = lines.next().unwrap_or_default();
        Ok(match serde_json::from_slice(first) {
            Ok(header) => Contents::Lines {
                header,
                lines: lines
                    .filter_map(|line| serde_json::from_slice(line).ok())
                    .collect(),
            },
            Err(_) if first.ends_with(b"\n") => Contents::Damaged,
            Err(_) => Contents::Empty,
        })
    }

    /// Discards all that it holds.
    pub fn begin(&mut self, header: &impl Serialize) -> Result<(), OutputError> {
        self.file
            .set_len(0)
            .map_err(OutputError::writing(&self.path))?;
        self.is_mid_line = false;
        self.append(header)
    }

    pub fn append(&mut self, line: &impl Serialize) -> Result<(), OutputError> {
        let json = serde_json::to_string(line).expect("a journal's line is plain data");
        let text = format!("{}{json}\n", if self.is_mid_line { "\n" } else { "" });
        self.is_mid_line = true;
        self.file
            .write_all(text.as_bytes())
            .map_err(OutputError::writing(&self.path))?;
        self.is_mid_line = false;
        if self.synced.elapsed() > SYNC_INTERVAL {
            self.file
                .sync_data()
                .map_err(OutputError::writing(&self.path))?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_after_appending(text: &str) -> Option<Vec<[u32; 1]>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let reopen = || Journal::open(file.path()).unwrap().0;
        let mut journal = reopen();
        let Contents::<[u32; 1]>::Lines { .. } = journal.read().unwrap() else {
            return None;
        };
        journal.append(&[9]).unwrap();
        drop(journal);
        match reopen().read().unwrap() {
            Contents::Lines { lines, .. } => Some(lines),
            Contents::Empty | Contents::Damaged => None,
        }
    }

    #[test]
    fn a_torn_or_damaged_line_costs_only_itself() {
        let lines = |text| lines_after_appending(text).map(|lines| lines.concat());
        assert_eq!(lines("\"header\"\n[1]\n[2"), Some(vec![1, 9]));
        assert_eq!(lines("\"header\"\n[1]\n[2]"), Some(vec![1, 2, 9]));
        assert_eq!(lines("\"header\"\r\n\0\0\n[2]\r\n"), Some(vec![2, 9]));
        assert_eq!(lines("\"head"), None);
    }
}
