//! Planning an install.

use std::path::Path;

use anyhow::{Result, bail};

use super::hook_folder::{self, HookFolder, Serves};
use super::plan::{Plan, Step};
use super::{binary, git_config};
use crate::files::Edit;
use crate::policy::{self, Mode, Policy};
use crate::repo::Location;
use crate::{dirs, rules};

/// The first mode given is the user's. A different one given later for one repo stays with that clone.
pub fn mode(plan: &mut Plan, given: Option<Mode>, one_repo: Option<&Location>) -> Result<()> {
    let Policy { user, clone, .. } = rules::policy_at(one_repo);
    if let Some(problem) = user.problems.iter().chain(&clone.problems).next() {
        bail!("{problem}");
    }
    let Some(given) = given else { return Ok(()) };
    let for_clone = one_repo.is_some() && user.mode.is_some_and(|mode| mode != given);
    if !for_clone {
        plan.edit(policy::edit::set(&dirs::user_config()?, "mode", Some(given))?);
    }
    if one_repo.is_some() {
        plan.edit(policy::edit::set(&clone.path, "mode", for_clone.then_some(given))?);
    }
    Ok(())
}

/// Brings the shared copy, and with it every guarded repo, up to the running binary.
pub fn binaries(plan: &mut Plan) -> Result<()> {
    let shared = binary::shared_copy()?;
    let own_copies =
        HookFolder::all()?.into_iter().map(|folder| folder.binary()).filter(|copy| !copy.is_symlink());
    for copy in std::iter::once(shared).chain(own_copies) {
        if !binary::is_current(&copy)? {
            plan.steps.push(Step::CopyBinary(copy));
        }
    }
    Ok(())
}

pub fn global(plan: &mut Plan) -> Result<()> {
    let (config, path) = (git_config::global_file()?, hook_folder::global_path()?);
    let serves = HookFolder::read(&path)
        .map_or(Serves::Global { created_config: !config.exists() }, |folder| folder.serves);
    point(plan, &config, HookFolder { path, serves, optional_hooks: Vec::new() })
}

pub fn opt_in(plan: &mut Plan, location: &Location) -> Result<()> {
    plan.edit(Edit::plan(policy::opt_out_file(&location.common_dir), |_| Ok(None))?);
    repo(plan, location, |common_dir| Serves::OptedIn { common_dir })
}

/// Gives a repo under a global install a folder of its own. One that opted in stays so.
pub fn pin(plan: &mut Plan, location: &Location) -> Result<()> {
    let has_opted_in =
        own_folder(location).is_some_and(|folder| matches!(folder.serves, Serves::OptedIn { .. }));
    repo(plan, location, |common_dir| {
        if has_opted_in { Serves::OptedIn { common_dir } } else { Serves::Pinned { common_dir } }
    })
}

/// The folder that this repo's config names, unless the repo is a copy and the original still uses it.
pub fn own_folder(location: &Location) -> Option<HookFolder> {
    let folder = HookFolder::read(&git_config::folder_in(&location.common_dir.join("config"))?)?;
    (folder.serves.common_dir() == Some(&location.common_dir) || !folder.is_in_use()).then_some(folder)
}

fn repo(plan: &mut Plan, location: &Location, serves: impl FnOnce(Vec<u8>) -> Serves) -> Result<()> {
    // An earlier run that was cut short may have left a folder that no config names yet.
    let unfinished = || {
        HookFolder::all()
            .ok()?
            .into_iter()
            .find(|folder| folder.serves.common_dir() == Some(&location.common_dir) && !folder.is_complete())
    };
    let folder = HookFolder {
        path: own_folder(location)
            .or_else(unfinished)
            .map_or_else(hook_folder::new_repo_path, |folder| Ok(folder.path))?,
        serves: serves(location.common_dir.as_os_str().as_encoded_bytes().to_vec()),
        optional_hooks: hook_folder::optional_hooks_of(location)?,
    };
    point(plan, &location.common_dir.join("config"), folder)
}

fn point(plan: &mut Plan, config: &Path, folder: HookFolder) -> Result<()> {
    let edit = git_config::take(config, &folder.path)?;
    if !folder.is_built()? {
        plan.steps.push(Step::Build(folder));
    }
    plan.edit(edit);
    Ok(())
}
