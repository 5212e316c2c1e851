//! Uncommitted changes under named paths, and the branches that other worktrees have checked out.

use std::path::Path;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use super::{Repo, branch_name};

/// One line of `git status`.
#[derive(Debug, Clone)]
pub struct Uncommitted {
    /// From the top of the worktree.
    pub path: BString,
    index: u8,
    worktree: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    Listed,
    Skipped,
}

impl Uncommitted {
    pub fn is_untracked(&self) -> bool {
        self.index == b'?'
    }

    fn is_conflicted(&self) -> bool {
        matches!([self.index, self.worktree], [b'U', _] | [_, b'U'] | [b'A', b'A'] | [b'D', b'D'])
    }

    /// Whether the file holds something that the index doesn't. A deleted file holds nothing.
    pub fn has_unstaged_content(&self) -> bool {
        !self.is_conflicted() && b"MTA".contains(&self.worktree)
    }

    pub fn has_staged_content(&self) -> bool {
        !self.is_conflicted() && b"MTA".contains(&self.index)
    }
}

impl Repo {
    /// The changed files that pathspecs typed in `dir` match. git answers, since only it reads every kind of
    /// pathspec, filter and index, and it looks at no file outside them.
    pub fn uncommitted_in(
        &self,
        dir: &Path,
        pathspecs: &[&str],
        untracked: Untracked,
    ) -> Result<Vec<Uncommitted>> {
        let untracked = if untracked == Untracked::Listed { "-uall" } else { "-uno" };
        let start = ["-C", &dir.to_string_lossy(), "-c", "core.fsmonitor=false"].map(str::to_owned);
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", untracked, "--"];
        let args = start.iter().map(String::as_str).chain(status).chain(pathspecs.iter().copied());
        let entry = |entry: &[u8]| match *entry {
            [index, worktree, b' ', ref path @ ..] => {
                Some(Uncommitted { path: path.into(), index, worktree })
            }
            _ => None,
        };
        Ok(self
            .ask_git(args)
            .context("git could not list their changes")?
            .split_str("\0")
            .filter_map(entry)
            .collect())
    }

    /// The branches that other worktrees have checked out, each with its folder.
    pub fn branches_checked_out_elsewhere(&self) -> Result<Vec<(BString, BString)>> {
        if !self.location.common_dir.join("worktrees").is_dir() {
            return Ok(Vec::new());
        }
        let own = self.current_branch();
        let checked_out = |record: &[u8]| {
            let field =
                |name: &str| record.split_str("\0").find_map(|line| line.strip_prefix(name.as_bytes()));
            let branch = branch_name(field("branch ")?).filter(|_| field("prunable").is_none())?;
            Some((BString::from(branch), BString::from(field("worktree ")?)))
        };
        let list = self.ask_git(["worktree", "list", "--porcelain", "-z"])?;
        Ok(list
            .split_str("\0\0")
            .filter_map(checked_out)
            .filter(|(branch, _)| Some(branch) != own.as_ref())
            .collect())
    }
}
