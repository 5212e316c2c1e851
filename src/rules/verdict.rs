//! What the rules found, and what that adds up to.

use std::fmt::Write as _;
use std::path::PathBuf;

use bstr::BString;

use crate::policy::Level;
use crate::secrets::redacted;
use crate::terminal::{BAD, DOUBTFUL, STRONG};

#[derive(Debug, Clone)]
pub struct Finding {
    /// Set by [`super::judge`], as is `place`.
    pub rule: &'static str,
    pub level: Level,
    /// What was stopped and what it would have cost. Names in it have been through [`crate::text`].
    pub message: String,
    /// Commands to paste, one per line. Each passes every rule.
    pub remedy: String,
    /// The worktree, or the folder outside any, where it happened.
    pub place: PathBuf,
    /// Exactly what a yes covers. Unless a rule says otherwise, that is the message.
    pub subjects: Vec<BString>,
    /// A yes to a shell line is good for one run. A yes to the git layer must survive a retry.
    pub single_use: bool,
}

impl Finding {
    pub fn new(message: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        let message = redacted(message.as_ref());
        Self {
            rule: "",
            level: Level::Deny,
            subjects: vec![message.as_str().into()],
            message,
            remedy: redacted(remedy.as_ref()),
            place: PathBuf::new(),
            single_use: false,
        }
    }

    /// Holds this finding below its rule's level.
    pub fn at_most(mut self, level: Level) -> Self {
        self.level = self.level.min(level);
        self
    }

    pub fn about(mut self, subjects: impl IntoIterator<Item = impl Into<BString>>) -> Self {
        self.subjects = subjects.into_iter().map(Into::into).collect();
        self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Pass,
    Warn,
    Ask,
    Deny,
}

#[derive(Debug, Default, Clone)]
pub struct Verdict {
    pub findings: Vec<Finding>,
}

impl Verdict {
    fn level(&self) -> Level {
        self.findings.iter().map(|finding| finding.level).max().unwrap_or(Level::Off)
    }

    pub fn decision(&self) -> Decision {
        match self.level() {
            Level::Off => Decision::Pass,
            Level::Warn => Decision::Warn,
            Level::Ask => Decision::Ask,
            Level::Deny => Decision::Deny,
        }
    }

    /// The findings of the winning level: the ones to show.
    pub fn deciding(&self) -> impl Iterator<Item = &Finding> {
        let level = self.level();
        self.findings.iter().filter(move |finding| finding.level == level)
    }

    pub fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
    }

    /// The message without colour, for an agent or a file.
    pub fn text(&self) -> String {
        anstream::adapter::strip_str(&self.styled()).to_string()
    }

    pub fn styled(&self) -> String {
        const MOST: usize = 10;
        let (colour, label) = match self.decision() {
            Decision::Pass | Decision::Warn => (DOUBTFUL, "warning"),
            Decision::Ask => (DOUBTFUL, "needs a yes"),
            Decision::Deny => (BAD, "refused"),
        };
        let mut out = String::new();
        for Finding { rule, message, remedy, .. } in self.deciding().take(MOST) {
            _ = writeln!(out, "{colour}guard-dispatch: {label} [{rule}]{colour:#} {message}");
            if !remedy.is_empty() {
                out.push_str("Instead:\n");
                remedy.lines().for_each(|command| _ = writeln!(out, "  {STRONG}{command}{STRONG:#}"));
            }
        }
        if let left_out @ 1.. = self.deciding().count().saturating_sub(MOST) {
            _ = writeln!(out, "and {left_out} more");
        }
        out.trim_end().to_owned()
    }
}
