use anyhow::Result;

use super::events::{Push, Update};
use super::{Context, Event, Finding, Layer, Rule};
use crate::policy::Level;
use crate::text::{quoted, shown};

pub const RULE: Rule = Rule {
    name: "protected-branch",
    layer: Layer::Git { agent: Level::Deny, human: Level::Deny },
    summary: "Rewriting or deleting a protected branch on a remote",
    details: "`protected` lists the branches. Without it, the remote's default branch is protected, else `main` and \
              `master`.",
    stops: &["git push --force origin main", "git push origin --delete main"],
    passes: &["A fast-forward push to main", "Rewriting your local main"],
    check,
};

fn check(event: &Event, context: &Context) -> Result<Vec<Finding>> {
    let Event::Push(push) = event else { return Ok(Vec::new()) };
    let mut findings = Vec::new();
    for update in push.published_updates().filter(|update| push.is_protected(update, context.policy)) {
        let (branch, remote) = (shown(update.short_target()), push.remote_name());
        let finding = if update.new.is_none() {
            Finding::new(format!("This push would delete {branch} on {remote}, which others build on."), "")
        } else if push.rewrites(update)? {
            let message = format!("This push would rewrite {branch} on {remote}, which others build on. {}", push.cost_of(update)?);
            Finding::new(message, catch_up(push, update))
        } else {
            continue;
        };
        findings.push(finding.about([push.subject(update, update.old)]));
    }
    Ok(findings)
}

/// The way to push without forcing.
pub(super) fn catch_up(push: &Push, update: &Update) -> String {
    let is_checked_out = update.source == "HEAD" || push.repo.symbolic_target(b"HEAD").as_ref() == Some(&update.source);
    match update.branch() {
        Some(branch) if is_checked_out => format!("git pull --rebase {} {}", push.remote_word(), quoted(branch)),
        _ => format!("git fetch {}", push.remote_word()),
    }
}
