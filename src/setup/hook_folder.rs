//! A folder of ours for `core.hooksPath`: one for a global install, and one for each repo that has its own.
//!
//! They live under the data folder, so a repo can move. Each holds `hooks/` with a link per hook name,
//! the binary that the links lead to, the config file that points git here, and a record of whom it serves.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{binary, git_config};
use crate::files::{self, children};
use crate::repo::hooks_path::{INCLUDED_FILE, chain_target, is_runnable};
use crate::repo::{Location, os_path};
use crate::text::shown_path;
use crate::{dirs, state};

pub const HOOKS: &[&str] = &[
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "pre-rebase",
    "post-checkout",
    "post-merge",
    "pre-push",
    "pre-receive",
    "update",
    "post-receive",
    "post-update",
    "reference-transaction",
    "pre-auto-gc",
    "post-rewrite",
    "sendemail-validate",
    "p4-changelist",
    "p4-prepare-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
];

/// These change what git does, or slow every `git status`, just by existing. They are linked only where the
/// repo has its own.
pub const OPTIONAL_HOOKS: &[&str] = &["push-to-checkout", "proc-receive", "post-index-change"];

const LINK_TARGET: &str = "../guard-dispatch";

pub fn is_hook_name(name: &str) -> bool {
    HOOKS.contains(&name) || OPTIONAL_HOOKS.contains(&name)
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Serves {
    /// Every repo. `created_config` says that the global git config did not exist before.
    Global { created_config: bool },
    /// A repo that `install` was run in. The common dir is where it was last seen, as bytes.
    OptedIn { common_dir: Vec<u8> },
    /// A repo under a global install, whose local setting keeps husky's from displacing ours.
    Pinned { common_dir: Vec<u8> },
}

impl Serves {
    pub fn common_dir(&self) -> Option<&Path> {
        match self {
            Self::Global { .. } => None,
            Self::OptedIn { common_dir } | Self::Pinned { common_dir } => Some(os_path(common_dir)),
        }
    }
}

#[derive(Debug, Clone)]
pub struct HookFolder {
    pub path: PathBuf,
    pub serves: Serves,
    pub optional_hooks: Vec<&'static str>,
}

pub fn global_path() -> Result<PathBuf> {
    Ok(dirs::data()?.join("global"))
}

/// Random, since a new repo may take the path that a moved one had.
pub fn new_repo_path() -> Result<PathBuf> {
    Ok(dirs::data()?.join("repos").join(&state::random_token()?[..12]))
}

/// The optional hooks that this repo has.
pub fn optional_hooks_of(location: &Location) -> Result<Vec<&'static str>> {
    Ok(chain_target(location)?.map(|folder| optional_hooks_in(&folder)).unwrap_or_default())
}

fn optional_hooks_in(folder: &Path) -> Vec<&'static str> {
    OPTIONAL_HOOKS.iter().copied().filter(|name| is_runnable(&folder.join(name))).collect()
}

impl HookFolder {
    pub fn read(path: &Path) -> Option<Self> {
        let serves = state::load(&path.join("serves.json"))?;
        Some(Self { path: path.to_owned(), serves, optional_hooks: optional_hooks_in(&path.join("hooks")) })
    }

    pub fn all() -> Result<Vec<Self>> {
        let paths = children(&dirs::data()?.join("repos")).into_iter().chain([global_path()?]);
        Ok(paths.filter_map(|path| Self::read(&path)).collect())
    }

    pub fn hooks(&self) -> PathBuf {
        self.path.join("hooks")
    }

    pub fn binary(&self) -> PathBuf {
        self.path.join(dirs::NAME)
    }

    /// Whether the repo that it was last seen serving still names it.
    pub fn is_in_use(&self) -> bool {
        self.serves
            .common_dir()
            .is_some_and(|dir| git_config::folder_in(&dir.join("config")).as_ref() == Some(&self.path))
    }

    pub fn is_complete(&self) -> bool {
        self.path.join(INCLUDED_FILE).exists()
    }

    fn included_config(&self) -> Vec<u8> {
        [b"[core]\n\thooksPath = ", &git_config::value(&self.hooks())[..], b"\n"].concat()
    }

    fn is_linked(&self, name: &str) -> bool {
        fs::read_link(self.hooks().join(name)).is_ok_and(|target| target == Path::new(LINK_TARGET))
    }

    /// The hooks that should be links to us and aren't.
    pub fn broken_links(&self) -> Vec<&'static str> {
        HOOKS.iter().chain(&self.optional_hooks).copied().filter(|name| !self.is_linked(name)).collect()
    }

    pub fn is_built(&self) -> Result<bool> {
        Ok(Self::read(&self.path).is_some_and(|on_disk| {
            on_disk.serves == self.serves && on_disk.optional_hooks == self.optional_hooks
        }) && self.broken_links().is_empty()
            && fs::read(self.path.join(INCLUDED_FILE)).is_ok_and(|config| config == self.included_config())
            && binary::is_current(&self.binary())?)
    }

    /// The included file comes last, so git is never pointed at half a folder.
    pub fn build(&self) -> Result<()> {
        self.save_record()?;
        if !binary::is_current(&self.binary())? {
            if binary::is_root() {
                binary::copy_to(&self.binary())?;
            } else {
                relink(&binary::shared_copy()?, &self.binary())?;
            }
        }
        self.link_hooks()?;
        files::write(&self.path.join(INCLUDED_FILE), &self.included_config())
    }

    pub fn save_record(&self) -> Result<()> {
        files::write(&self.path.join("serves.json"), &state::encode(&self.serves)?)
    }

    pub fn link_hooks(&self) -> Result<()> {
        let hooks = self.hooks();
        fs::create_dir_all(&hooks)?;
        fs::set_permissions(&hooks, Permissions::from_mode(0o755))?;
        for name in self.broken_links() {
            let link = hooks.join(name);
            if link.symlink_metadata().is_ok_and(|found| found.is_file()) {
                // Another tool's installer put its hook here.
                fs::create_dir_all(self.path.join("displaced"))?;
                fs::copy(&link, self.path.join("displaced").join(name))?;
            }
            relink(Path::new(LINK_TARGET), &link)?;
        }
        for name in
            OPTIONAL_HOOKS.iter().filter(|name| !self.optional_hooks.contains(name) && self.is_linked(name))
        {
            files::remove_if_present(&hooks.join(name))?;
        }
        // Read-only, so that another tool's installer can't rename or replace the links.
        Ok(fs::set_permissions(&hooks, Permissions::from_mode(0o555))?)
    }
}

/// Makes or replaces a link in one step.
fn relink(target: &Path, link: &Path) -> Result<()> {
    let made = tempfile::Builder::new()
        .make_in(link.parent().unwrap_or(link), |temporary| symlink(target, temporary));
    made.and_then(|temporary| Ok(temporary.persist(link)?))
        .with_context(|| format!("cannot link {}", shown_path(link)))
}

/// The included file goes first, which sends any repo that still names it back to its own hooks.
pub fn remove(path: &Path) -> Result<()> {
    files::remove_if_present(&path.join(INCLUDED_FILE))?;
    _ = fs::set_permissions(path.join("hooks"), Permissions::from_mode(0o755));
    fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", shown_path(path)))
}
