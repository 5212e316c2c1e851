//! What a hook call mends in passing.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::hook_folder::{self, HookFolder, Serves};
use super::{git_config, install, is_mine, is_root, take_turn};
use crate::repo::Location;
use crate::repo::hooks_path::INCLUDED_FILE;

/// How long a pinned repo may be out of sight before its folder goes.
const PATIENCE: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// Upkeep rides on the calls that have work to do anyway, so that the others stay idle.
pub fn is_due(name: &str, link: &Path) -> bool {
    let size = |hook: &Path| hook.metadata().map(|file| file.len()).ok();
    match name {
        "prepare-commit-msg" | "pre-push" | "pre-receive" => true,
        // A pull may have brought husky to a repo that is not pinned yet.
        "post-checkout" | "post-merge" => link.ancestors().nth(2).is_some_and(hook_folder::is_global),
        // An installer may have written over the hook that would mend it.
        "pre-commit" => is_root() && size(link) != size(&link.with_file_name("prepare-commit-msg")),
        _ => false,
    }
}

/// `link` is the hook that git ran. `is_new` says that the repo has just been made or cloned.
pub fn after_hook(link: &Path, location: &Location, is_new: bool) -> Result<()> {
    let Some(folder) = link.ancestors().nth(2).and_then(HookFolder::read) else { return Ok(()) };
    let location = &location.clone().canonical();
    let (common_dir, data) = (&location.common_dir, folder.data());
    let optional_hooks = hook_folder::optional_hooks_of(location)?;
    let is_forced = |folder: &HookFolder| is_root() && folder.has_forced_links();
    let is_wanted = match folder.serves {
        // A global setting loses to the local one that husky will write, and root's installers must be kept
        // away from the folder that all repos share.
        Serves::Global { .. } => {
            git_config::is_global_installed() && !crate::policy::opt_out_file(common_dir).exists()
        }
        _ => {
            (!folder.serves.is_repo_at(common_dir)
                || folder.optional_hooks != optional_hooks
                || is_forced(&folder))
                && HookFolder::named_by(common_dir).is_some_and(|named| named.path == folder.path)
        }
    };
    let global = is_root().then(|| HookFolder::read(&hook_folder::global_path(data))).flatten();
    let global = global.filter(|global| is_forced(global) && git_config::is_global_installed());
    if !(is_wanted || global.is_some()) || !is_mine(data) {
        return Ok(());
    }
    let _turn = take_turn(data);
    global.map(|global| global.link_hooks()).transpose()?;
    let config = common_dir.join("config");
    if is_wanted && (install::is_named(common_dir) || !git_config::is_shared(&config)) {
        let own = install::folder_for(location, data)?;
        let edit = git_config::take(&config, &own.path)?;
        own.build()?;
        if is_new && edit.changes_anything() {
            edit.apply_without_backup()?;
            retire_abandoned(data)?;
        } else {
            edit.apply()?;
        }
    }
    Ok(())
}

/// Most clones that vanish were deleted, but one may have moved. So its folder first shrinks to a setting that
/// sends git to the global hooks, whose next call there builds it again.
fn retire_abandoned(data: &Path) -> Result<()> {
    for path in hook_folder::repo_paths(data) {
        if !path.join("hooks").exists() {
            let age = path.join(INCLUDED_FILE).metadata().and_then(|file| file.modified());
            if age.is_ok_and(|retired| retired.elapsed().is_ok_and(|age| age > PATIENCE)) {
                hook_folder::remove(&path)?;
            }
        } else if let Some(folder) = HookFolder::read(&path)
            && matches!(folder.serves, Serves::Pinned(_))
            && folder.optional_hooks.is_empty()
            && folder
                .serves
                .common_dir()
                .is_some_and(|dir| !folder.serves.is_repo_at(dir) && !folder.is_in_use())
        {
            folder.send_git_to(&hook_folder::global_path(data).join("hooks"))?;
            HookFolder::unlink_hooks(&path)?;
        }
    }
    Ok(())
}
