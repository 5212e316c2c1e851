//! Whether a base branch has another branch's work, after a rebase or a squash gave it new commits.
//!
//! Work has landed when merging it into some commit of the base would change nothing. Any commit since the fork
//! counts, so the base may have moved on. The merges run in memory and respect whitespace.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use gix::merge::blob::{Resolution, builtin_driver};

use super::trees::{Change, Entry};
use super::{Commit, Id, Repo, short};

/// Edits to a set of files.
#[derive(Default)]
struct Work(BTreeMap<BString, FileWork>);

#[derive(Default)]
struct FileWork {
    /// Every version it had on the way. Merging from each catches a later commit that takes an edit back.
    earlier: Vec<Option<Entry>>,
    last: Option<Entry>,
}

impl Work {
    fn add(&mut self, changes: &[Change]) {
        for change in changes {
            let file = self.0.entry(change.path.clone()).or_default();
            if !file.earlier.contains(&change.old) {
                file.earlier.push(change.old);
            }
            file.last = change.new;
        }
    }

    fn paths(&self) -> Vec<&[u8]> {
        self.0.keys().map(|path| path.as_slice()).collect()
    }
}

impl Repo {
    /// The commits of `tip` whose work `base` lacks: none when it has all of it.
    pub fn missing_from(&self, base: Id, tip: Id) -> Result<Vec<Commit>> {
        let own = self.only_in(&[tip], [base])?;
        let Some(fork) = self.fork_of(&own)? else { return Ok(own) };
        let tip = self.commit(tip)?;
        let mut net = Vec::new();
        self.diff(Some(fork.tree), Some(tip.tree), b"", &mut net)?;
        let mut steps = Vec::new();
        for commit in own.iter().filter(|commit| commit.parents.len() <= 1) {
            steps.push((commit, self.changes_in(commit)?));
        }
        let mut since_fork = self.only_in(&[base], [tip.id])?;
        // A squash is most often the base's latest commit or one of its first since the fork.
        since_fork.reverse();
        let latest = since_fork.len().min(1);
        since_fork.rotate_right(latest);

        // An empty commit has no work to find, so a squash can't be shown to include it.
        let ends_empty = steps.iter().any(|(commit, changes)| commit.id == tip.id && changes.is_empty());
        if !net.is_empty()
            && !ends_empty
            && self.any_holds(&since_fork, &self.whole_work(&net, &steps, &tip)?, false)?
        {
            return Ok(Vec::new());
        }
        // Only the whole work says what a merge commit added while resolving conflicts.
        let mut missing: Vec<Commit> =
            own.iter().filter(|commit| commit.parents.len() > 1 && !net.is_empty()).cloned().collect();
        // One missing commit settles the question, so a long branch is not searched for each of the others.
        for (commit, changes) in &steps {
            if !missing.is_empty() || !self.has_twin(&since_fork, commit, changes)? {
                missing.push((*commit).clone());
            }
        }
        Ok(missing)
    }

    /// The latest commit of the base that the branch builds on; `None` for no commits or unrelated histories.
    fn fork_of(&self, own: &[Commit]) -> Result<Option<Commit>> {
        let ids: std::collections::HashSet<Id> = own.iter().map(|commit| commit.id).collect();
        let mut fork = None;
        for &parent in own.iter().flat_map(|commit| &commit.parents).filter(|parent| !ids.contains(*parent)) {
            if fork.map_or(Ok(true), |fork| self.is_ancestor(fork, parent))? {
                fork = Some(parent);
            }
        }
        fork.map(|fork| self.commit(fork)).transpose()
    }

    fn whole_work(&self, net: &[Change], steps: &[(&Commit, Vec<Change>)], tip: &Commit) -> Result<Work> {
        let mut work = Work::default();
        work.add(net);
        steps.iter().for_each(|(_, changes)| work.add(changes));
        let last = self.files_at(tip.tree, &work.paths())?;
        work.0.values_mut().zip(last).for_each(|(file, last)| file.last = last);
        Ok(work)
    }

    fn has_twin(&self, base: &[Commit], commit: &Commit, changes: &[Change]) -> Result<bool> {
        if changes.is_empty() {
            return Ok(base
                .iter()
                .any(|twin| twin.message == commit.message && twin.author_time == commit.author_time));
        }
        let mut work = Work::default();
        work.add(changes);
        // A rebase keeps the message, which finds the twin without reading every tree.
        let namesakes: Vec<_> =
            base.iter().filter(|twin| twin.subject() == commit.subject()).cloned().collect();
        Ok(self.any_holds(&namesakes, &work, true)? || self.any_holds(base, &work, true)?)
    }

    /// With `newly`, the commit must be the one that brings the work: a base that never had an edit also
    /// looks as if it had that edit's reversal.
    fn any_holds(&self, commits: &[Commit], work: &Work, newly: bool) -> Result<bool> {
        let paths = work.paths();
        let mut answers: BTreeMap<Vec<Option<Entry>>, bool> = BTreeMap::new();
        let mut holds = |tree: Id| -> Result<bool> {
            let files = self.files_at(tree, &paths)?;
            if let Some(&known) = answers.get(&files) {
                return Ok(known);
            }
            let mut held = true;
            for (file, &theirs) in work.0.values().zip(&files) {
                held = held && self.file_holds(theirs, file)?;
            }
            answers.insert(files, held);
            Ok(held)
        };
        for commit in commits {
            if holds(commit.tree)?
                && !(newly && self.tree_of(commit.parents.first().copied())?.map_or(Ok(false), &mut holds)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn file_holds(&self, theirs: Option<Entry>, work: &FileWork) -> Result<bool> {
        if theirs == work.last {
            return Ok(true);
        }
        let (Some(theirs), Some(last)) = (theirs, work.last) else { return Ok(false) };
        if work.earlier.contains(&Some(theirs)) || !theirs.mode.is_blob() || !last.mode.is_blob() {
            return Ok(false);
        }
        let read = |id: Id| self.gix.find_blob(id).with_context(|| format!("cannot read file {}", short(id)));
        let (their_text, last_text) = (read(theirs.id)?, read(last.id)?);
        if their_text.data.find_byte(0).is_some() {
            return Ok(false);
        }
        for earlier in &work.earlier {
            let Some(earlier) = earlier.filter(|earlier| earlier.mode.is_blob()) else { return Ok(false) };
            if earlier.mode != last.mode && theirs.mode != last.mode {
                return Ok(false);
            }
            let (earlier_text, mut merged) = (read(earlier.id)?, Vec::new());
            let resolution = builtin_driver::text(
                &mut merged,
                &mut Default::default(),
                Default::default(),
                &their_text.data,
                &earlier_text.data,
                &last_text.data,
                Default::default(),
            );
            if resolution != Resolution::Complete || merged != their_text.data {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
