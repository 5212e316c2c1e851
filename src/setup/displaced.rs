//! Whether a repo that was guarded still is.

use anyhow::Result;

use super::hook_folder::HookFolder;
use super::uninstall::is_global_installed;
use crate::policy::Mode;
use crate::repo::{Location, Repo};
use crate::rules;
use crate::text::shown_path;

/// What to tell the user if git no longer runs our hooks here. Nothing for a repo that never was guarded.
pub fn notice(location: &Location) -> Result<Option<String>> {
    let serves_it = |folder: &HookFolder| folder.serves.common_dir() == Some(&location.common_dir);
    let is_expected = is_global_installed() || HookFolder::all()?.iter().any(serves_it);
    if !is_expected || rules::policy_at(Some(location)).mode() == Mode::Off {
        return Ok(None);
    }
    let hooks = Repo::open(location.clone())?.hooks_folder()?;
    let cause = match hooks.parent().and_then(HookFolder::read) {
        Some(folder) if folder.broken_links().is_empty() => return Ok(None),
        Some(_) => "its hooks have been overwritten or removed".to_owned(),
        None => format!("git takes its hooks from {}", shown_path(&hooks)),
    };
    let repo = shown_path(location.top());
    Ok(Some(format!(
        "guard-dispatch: {repo} is no longer guarded: {cause}. The user can run: guard-dispatch doctor --fix"
    )))
}
