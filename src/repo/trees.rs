//! Files in trees, and how two trees differ.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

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

/// For an old tree and a new one, the entries of their own that differ, by name.
pub(super) type Differences = HashMap<(Option<Id>, Option<Id>), Rc<[Change]>>;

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
        let entries = self.differing_entries(old, new)?;
        entries.iter().try_for_each(|entry| {
            self.diff_entry(entry.old, entry.new, [prefix, &entry.path].concat(), changes)
        })
    }

    /// Whether any of these sorted paths differs between two trees. It reads no folder that they aren't in.
    pub(super) fn differ_at(&self, old: Option<Id>, new: Option<Id>, paths: &[&[u8]]) -> Result<bool> {
        let folder = |entry: Option<Entry>| entry.filter(|entry| entry.mode.is_tree()).map(|entry| entry.id);
        for Change { path: name, old, new } in self.differing_entries(old, new)?.iter() {
            let rest = paths[paths.partition_point(|path| *path < &name[..])..]
                .iter()
                .map_while(|path| path.strip_prefix(&name[..]));
            let below: Vec<_> = rest.clone().filter_map(|rest| rest.strip_prefix(b"/")).collect();
            if rest.take(1).any(<[u8]>::is_empty)
                || (!below.is_empty() && self.differ_at(folder(*old), folder(*new), &below)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn differing_entries(&self, old: Option<Id>, new: Option<Id>) -> Result<Rc<[Change]>> {
        const MOST_REMEMBERED: usize = 100_000;
        if old == new {
            return Ok(Rc::default());
        } else if let Some(known) = self.differences.borrow().get(&(old, new)) {
            return Ok(known.clone());
        }
        let read = |id: Id| self.gix.find_tree(id).with_context(|| format!("cannot read tree {}", short(id)));
        let trees = [old.map(read).transpose()?, new.map(read).transpose()?];
        let decoded = |side: usize| {
            trees[side].as_ref().map_or(Ok(Vec::new()), |tree| tree.decode().map(|tree| tree.entries))
        };
        let (before, after) = (decoded(0)?, decoded(1)?);
        // Most of two neighbouring trees is the same.
        let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
        let end =
            before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let mut sides: BTreeMap<_, [Option<Entry>; 2]> = BTreeMap::new();
        for (side, entries) in [before, after].iter().enumerate() {
            for entry in &entries[start..entries.len() - end] {
                sides.entry(entry.filename).or_default()[side] =
                    Some(Entry { mode: entry.mode, id: entry.oid.into() });
            }
        }
        let differing = sides.into_iter().filter(|(_, [old, new])| old != new);
        let found: Rc<[Change]> =
            differing.map(|(name, [old, new])| Change { path: name.into(), old, new }).collect();
        let mut known = self.differences.borrow_mut();
        if known.len() < MOST_REMEMBERED {
            known.insert((old, new), found.clone());
        }
        Ok(found)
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
