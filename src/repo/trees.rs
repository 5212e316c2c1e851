//! Files in trees, and how two trees differ.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use gix::object::tree::EntryMode;

use super::{Id, Repo, short};

/// What a tree holds at one path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub mode: EntryMode,
    pub id: Id,
}

/// One file, before and after.
#[derive(Debug)]
pub(super) struct Change {
    pub path: BString,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Repo {
    /// A tree's own entries by name; none for no tree.
    pub(super) fn listing(&self, tree: Option<Id>) -> Result<BTreeMap<BString, Entry>> {
        let Some(id) = tree else { return Ok(BTreeMap::new()) };
        let tree = self.gix.find_tree(id).with_context(|| format!("cannot read tree {}", short(id)))?;
        let entries = tree.decode()?.entries.into_iter();
        Ok(entries
            .map(|entry| (entry.filename.into(), Entry { mode: entry.mode, id: entry.oid.into() }))
            .collect())
    }

    /// The files at these sorted paths, reading each folder once.
    pub(super) fn files_at(&self, tree: Id, paths: &[&[u8]]) -> Result<Vec<Option<Entry>>> {
        let object = self.gix.find_tree(tree).with_context(|| format!("cannot read tree {}", short(tree)))?;
        let listing = object.decode()?;
        let folder_of = |path: &[u8]| path.find_byte(b'/');
        let mut found = Vec::with_capacity(paths.len());
        for group in paths.chunk_by(|a, b| folder_of(a).is_some_and(|end| b.starts_with(&a[..=end]))) {
            let Some(end) = folder_of(group[0]) else {
                let file = listing.bisect_entry(group[0].as_bstr(), false);
                found.push(file.map(|file| Entry { mode: file.mode, id: file.oid.into() }));
                continue;
            };
            match listing.bisect_entry(group[0][..end].as_bstr(), true) {
                Some(folder) => {
                    let below: Vec<_> = group.iter().map(|path| &path[end + 1..]).collect();
                    found.extend(self.files_at(folder.oid.into(), &below)?);
                }
                None => found.resize(found.len() + group.len(), None),
            }
        }
        Ok(found)
    }

    /// Appends the files that differ, each with `prefix` before its path.
    pub(super) fn diff(
        &self,
        old: Option<Id>,
        new: Option<Id>,
        prefix: &[u8],
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let mut before = self.listing(old)?;
        for (name, new) in self.listing(new)? {
            self.diff_entry(before.remove(&name), Some(new), [prefix, &name].concat(), changes)?;
        }
        before
            .into_iter()
            .try_for_each(|(name, old)| self.diff_entry(Some(old), None, [prefix, &name].concat(), changes))
    }

    pub(super) fn diff_entry(
        &self,
        old: Option<Entry>,
        new: Option<Entry>,
        path: Vec<u8>,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let folder = |entry: Option<Entry>| entry.filter(|entry| entry.mode.is_tree()).map(|entry| entry.id);
        let file = |entry: Option<Entry>| entry.filter(|entry| !entry.mode.is_tree());
        if folder(old) != folder(new) {
            self.diff(folder(old), folder(new), &[&path[..], b"/"].concat(), changes)?;
        }
        if file(old) != file(new) {
            changes.push(Change { path: path.into(), old: file(old), new: file(new) });
        }
        Ok(())
    }

    pub(super) fn tree_of(&self, commit: Option<Id>) -> Result<Option<Id>> {
        commit.map(|commit| Ok(self.commit(commit)?.tree)).transpose()
    }

    /// What a commit changed, against its first parent.
    pub(super) fn changes_in(&self, commit: &super::Commit) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.diff(self.tree_of(commit.parents.first().copied())?, Some(commit.tree), b"", &mut changes)?;
        Ok(changes)
    }
}
