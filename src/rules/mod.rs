//! The rules: facts in, findings out. They neither print nor write.

pub mod facts;
mod foresight;
mod verdict;
mod whole_line;
mod wording;

use std::path::Path;

use anyhow::Result;
use facts::{events, line, touch};
pub use verdict::{Decision, Finding, Verdict};

use crate::policy::{Actor, Level, Mode, Policy};
use crate::repo::Location;
use crate::text::{excerpt, listed};

macro_rules! registry {
    ($($rule:ident),* $(,)?) => {
        $(pub mod $rule;)*
        pub const ALL: &[&Rule] = &[$(&$rule::RULE),*];
        pub const NAMES: &[&str] = &[$($rule::RULE.name),*];
    };
}

registry! {
    identity,
    unmapped_remote,
    new_file,
    attribution,
    attribution_undecided,
    branch_delete,
    protected_branch,
    force_push,
    protected_commit,
    push,
    // For agents only.
    chained_staging,
    elevation,
    hidden_git,
    hook_bypass,
    pr_merge,
    discard_work,
    destroy_history,
    foreign_stash,
    kill_by_name,
    protected_file,
    foreign_repo,
    ownership,
    commands,
}

pub struct Rule {
    pub name: &'static str,
    pub layer: Layer,
    /// One line: what it fires on.
    pub summary: &'static str,
    /// Markdown without headings: why the rule exists, and what passes.
    pub details: &'static str,
    /// Commands or situations that it stops.
    pub stops: &'static [&'static str],
    /// Look-alikes that pass.
    pub passes: &'static [&'static str],
    /// An error means that the rule can't tell, which asks.
    pub check: fn(&Event, &Context) -> Result<Vec<Finding>>,
}

/// Where a rule runs, with its default levels.
#[derive(Clone, Copy)]
pub enum Layer {
    Git {
        agent: Level,
        human: Level,
    },
    /// For agents only.
    Shim(Level),
}

impl Rule {
    pub fn default_level(&self, actor: Actor) -> Level {
        match (self.layer, actor) {
            (Layer::Git { agent: level, .. } | Layer::Shim(level), Actor::Agent(_)) => level,
            (Layer::Git { human, .. }, Actor::Human) => human,
            (Layer::Shim(_), Actor::Human) => Level::Off,
        }
    }

    pub fn level(&self, policy: &Policy, actor: Actor) -> Level {
        policy.level(self.name, actor, self.default_level(actor))
    }
}

pub enum Event<'a> {
    Commit(&'a events::Commit<'a>),
    Push(&'a events::Push<'a>),
    Deletion(&'a events::Deletion<'a>),
    History(&'a events::History<'a>),
    /// An agent's shell line. [`line::Line::judge`] sends it.
    Line(&'a line::Line<'a>),
    FileTool(touch::Touches<'a>),
    McpTool {
        name: &'a str,
        input: &'a serde_json::Value,
    },
}

pub struct Context<'a> {
    pub actor: Actor,
    pub policy: &'a Policy,
    /// The worktree, or the folder outside any. Canonical, since approvals are tied to it.
    pub place: &'a Path,
}

/// The policy in force in a repository, or outside any.
pub fn policy_at(location: Option<&Location>) -> Policy {
    let common_dir = location.map(|location| location.common_dir.as_path());
    Policy::load(common_dir, location.and_then(|location| location.work_dir.as_deref()), NAMES)
}

pub fn judge(event: &Event, context: &Context) -> Verdict {
    let mut verdict = Verdict::default();
    for rule in ALL {
        let level = rule.level(context.policy, context.actor);
        if level > Level::Off {
            let findings = (rule.check)(event, context).unwrap_or_else(|error| vec![cannot_tell(&error)]);
            verdict.findings.extend(findings.into_iter().map(|finding| Finding {
                single_use: matches!(rule.layer, Layer::Shim(_)),
                ..context.stamp(rule.name, finding.at_most(level))
            }));
        }
    }
    let problems = context.policy.problems();
    if matches!(event, Event::Commit(_) | Event::Push(_)) && !problems.is_empty() {
        let list = listed(problems.iter().map(ToString::to_string));
        let message = format!("The config has a mistake, so the rules may not be the ones you meant:{list}");
        verdict.merge(context.ask("config", Finding::new(message, "guard-dispatch config")));
    }
    verdict
}

pub fn cannot_tell(error: &anyhow::Error) -> Finding {
    let causes: Vec<_> = error.chain().map(|cause| excerpt(cause.to_string())).collect();
    Finding::new(format!("Cannot tell whether this is safe: {}", causes.join(": ")), "").at_most(Level::Ask)
}

impl Context<'_> {
    fn stamp(&self, rule: &'static str, finding: Finding) -> Finding {
        Finding { rule, place: self.place.to_owned(), ..finding }
    }

    /// A question that belongs to no one rule, such as a broken config or a limit. Only the mode turns it down.
    pub fn ask(&self, label: &'static str, finding: Finding) -> Verdict {
        let level = match self.policy.mode() {
            Mode::Off => return Verdict::default(),
            Mode::Advisory => Level::Warn,
            Mode::Managed => Level::Ask,
        };
        Verdict { findings: vec![self.stamp(label, finding.at_most(level))] }
    }
}
