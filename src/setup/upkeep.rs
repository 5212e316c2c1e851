//! What a hook call mends in passing.

use std::path::Path;

use anyhow::Result;

use super::hook_folder::{self, HookFolder, Serves};
use super::plan::Plan;
use super::{binary, install};
use crate::repo::Location;

/// `link` is the hook that git ran.
pub fn after_hook(link: &Path, location: &Location, is_new_clone: bool) -> Result<()> {
    let Some(mut folder) = link.ancestors().nth(2).and_then(HookFolder::read) else { return Ok(()) };
    let optional_hooks = hook_folder::optional_hooks_of(location)?;
    let location = &location.clone().canonical();
    let (Serves::OptedIn { common_dir } | Serves::Pinned { common_dir }) = &folder.serves else {
        // A global setting loses to the local one that husky will write, and as root any repo's installer could
        // damage the global folder for all the others.
        let wants_own_folder = is_new_clone || binary::is_root() || !optional_hooks.is_empty();
        if wants_own_folder && !crate::policy::opt_out_file(&location.common_dir).exists() {
            let mut plan = Plan::default();
            install::pin(&mut plan, location)?;
            plan.apply()?;
        }
        return Ok(());
    };
    let here = location.common_dir.as_os_str().as_encoded_bytes();
    if common_dir != here && !folder.is_in_use() {
        // The repo has moved, and `uninstall --all` and `doctor` must still find it.
        if let Serves::OptedIn { common_dir } | Serves::Pinned { common_dir } = &mut folder.serves {
            *common_dir = here.to_vec();
        }
        folder.save_record()?;
    }
    if folder.optional_hooks != optional_hooks {
        HookFolder { optional_hooks, ..folder }.link_hooks()?;
    }
    Ok(())
}
