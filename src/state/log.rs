//! The record of decisions.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::secrets::redacted;

const LOG: Ledger = Ledger("log");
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

/// A full disk or a read-only folder loses the entry and nothing else.
pub fn record(outcome: Outcome, rule: Option<&str>, actor: &str, place: &str, detail: &str) {
    _ = LOG.append(&Entry {
        time: super::now(),
        outcome,
        rule: rule.map(str::to_owned),
        actor: actor.to_owned(),
        place: place.to_owned(),
        detail: redacted(detail).chars().take(MOST_DETAIL_CHARS).collect(),
    });
}

/// Oldest first.
pub fn read() -> Result<Vec<Entry>> {
    LOG.read()
}
