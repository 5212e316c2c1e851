//! Planning an uninstall. The user's config, the log and rescued tips stay.

use std::path::Path;

use anyhow::Result;

use super::hook_folder::{self, HookFolder, Serves};
use super::plan::{Plan, Step};
use super::{binary, git_config, install};
use crate::files::Edit;
use crate::policy::{self, Mode};
use crate::repo::Location;

pub fn is_global_installed() -> bool {
    git_config::global_file().is_ok_and(|config| git_config::folder_in(&config).is_some())
}

pub fn repo(plan: &mut Plan, location: &Location) -> Result<()> {
    if is_global_installed() {
        plan.edit(Edit::plan(policy::opt_out_file(&location.common_dir), |_| Ok(Some(Vec::new())))?);
        plan.notes.push("This repo is opted out of the global install: only its own hooks run.".to_owned());
    }
    release_repo(plan, &location.common_dir)?;
    plan.steps.extend(install::own_folder(location).map(|folder| Step::RemoveFolder(folder.path)));
    Ok(())
}

fn release_repo(plan: &mut Plan, common_dir: &Path) -> Result<()> {
    // A config that can't be parsed must not stand in the way of leaving.
    if let Ok(edit) = policy::edit::set(&policy::clone_file(common_dir), "mode", None::<Mode>) {
        plan.edit(edit);
    }
    plan.edit(git_config::release(&common_dir.join("config"), false)?);
    Ok(())
}

/// The global install and the repos that it pinned; with `opted_in_too`, every guarded repo.
pub fn global(plan: &mut Plan, opted_in_too: bool) -> Result<()> {
    let global = HookFolder::read(&hook_folder::global_path()?);
    let we_created = global.is_some_and(|folder| folder.serves == Serves::Global { created_config: true });
    plan.edit(git_config::release(&git_config::global_file()?, we_created)?);
    for folder in HookFolder::all()? {
        if opted_in_too || !matches!(folder.serves, Serves::OptedIn { .. }) {
            if let Some(common_dir) = folder.serves.common_dir().filter(|_| folder.is_in_use()) {
                release_repo(plan, common_dir)?;
            }
            plan.steps.push(Step::RemoveFolder(folder.path));
        }
    }
    Ok(())
}

/// Last of all, once nothing is left that runs the shared copy.
pub fn data(plan: &mut Plan) -> Result<()> {
    if binary::shared_copy()?.exists() {
        plan.steps.push(Step::RemoveFolder(crate::dirs::data()?));
    }
    Ok(())
}
