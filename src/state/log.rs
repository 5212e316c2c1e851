//! The record of decisions: a JSON line each, private to the user, in two files of bounded size.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::files::read_if_present;
use crate::text::redacted;

const MOST_BYTES_PER_FILE: u64 = 2 << 20;
const MOST_DETAIL_CHARS: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Stopped,
    /// Put to the person in the agent's own prompt, whose answer we don't hear.
    Asked,
    Approved,
    Warned,
    Skipped,
    Crashed,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Seconds since 1970.
    pub time: u64,
    pub outcome: Outcome,
    /// Absent for a skip and a crash.
    pub rule: Option<String>,
    pub actor: String,
    pub place: String,
    pub detail: String,
}

/// The current file and the one before it.
fn files() -> Result<[PathBuf; 2]> {
    let folder = crate::dirs::state()?;
    Ok([folder.join("log.jsonl"), folder.join("log.1.jsonl")])
}

/// A full disk or a read-only folder loses the entry and nothing else.
pub fn record(outcome: Outcome, rule: Option<&str>, actor: &str, place: &str, detail: &str) {
    _ = append(&Entry {
        time: super::now(),
        outcome,
        rule: rule.map(str::to_owned),
        actor: actor.to_owned(),
        place: place.to_owned(),
        detail: redacted(detail).chars().take(MOST_DETAIL_CHARS).collect(),
    });
}

fn append(entry: &Entry) -> Result<()> {
    let folder = crate::dirs::state()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    // The folder is the lock, since the file is renamed under it. The kernel releases it however we end.
    let lock = File::open(&folder)?;
    lock.lock()?;
    let [current, previous] = files()?;
    if current.metadata().is_ok_and(|file| file.len() > MOST_BYTES_PER_FILE) {
        std::fs::rename(&current, previous)?;
    }
    let mut file = File::options().create(true).read(true).append(true).mode(0o600).open(current)?;
    // Half a line from a full disk must not swallow this one.
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    let line_break: &[u8] = if last == [b'\n'] { b"" } else { b"\n" };
    Ok(file.write_all(&[line_break, &super::encode(entry)?].concat())?)
}

/// Oldest first.
pub fn read() -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in files()?.iter().rev() {
        entries.extend(read_if_present(path)?.unwrap_or_default().lines().filter_map(super::decode::<Entry>));
    }
    Ok(entries)
}
