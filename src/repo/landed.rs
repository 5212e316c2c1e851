//! Whether a base branch has another branch's work, after a rebase or a squash gave it new commits.
//!
//! Work has landed when merging it into some commit of the base would change nothing. Any commit since the fork
//! counts, so the base may have moved on. The merges run in memory and respect whitespace.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use gix::merge::blob::{Resolution, builtin_driver};

use super::trees::{Change, Entry};
use super::{Commit, Id, Repo, reachable_among, short};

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

/// The work's files as the commit at one position has them.
#[derive(Clone)]
struct Probe {
    at: usize,
    versions: Vec<Option<Entry>>,
}

/// What each commit that is no merge changed.
type Steps = HashMap<Id, Vec<Change>>;

/// Past this many commits from the tip, a refusal no longer works out exactly which ones are missing.
const MOST_SEARCHED: usize = 10;

impl Repo {
    /// The commits of `tip` whose work `base` lacks: none when it has all of it.
    pub fn missing_from(&self, base: Id, tip: Id) -> Result<Vec<Commit>> {
        let (own, mut since_fork) = self.apart(tip, base)?;
        since_fork.reverse();
        let mut steps = Steps::new();
        for commit in own.iter().filter(|commit| commit.parents.len() <= 1) {
            steps.insert(commit.id, self.changes_in(commit)?);
        }
        let whole = self.whole_work(&own, tip, &steps)?;
        if let Some(whole) = &whole
            && self.found_by_halving(&since_fork, whole)?
        {
            return Ok(Vec::new());
        }
        let in_steps = steps.values().flatten().map(|change| change.path.as_slice());
        let paths: BTreeSet<_> = whole.iter().flat_map(Work::paths).chain(in_steps).collect();
        let relevant = self.touching(&since_fork, &Vec::from_iter(paths))?;
        if let Some(whole) = &whole
            && self.any_holds(relevant.iter().copied(), whole)?
        {
            return Ok(Vec::new());
        }

        self.missing_one_by_one(&own, tip, &steps, &since_fork, &relevant)
    }

    /// From the tip down: each commit is missing, has a twin, or ends a stretch that was squashed. `relevant` are those
    /// of `since_fork` that change the same files.
    fn missing_one_by_one(
        &self,
        own: &[Commit],
        tip: Id,
        steps: &Steps,
        since_fork: &[Commit],
        relevant: &[&Commit],
    ) -> Result<Vec<Commit>> {
        let (mut missing, mut squashed) = (Vec::new(), HashSet::new());
        for (depth, commit) in reachable_among(own, tip).into_iter().enumerate() {
            if (1..MOST_SEARCHED).contains(&depth) && !squashed.contains(&commit.id) {
                let stretch = reachable_among(own, commit.id);
                if let Some(work) = self.whole_work(&stretch, commit.id, steps)?
                    && self.any_holds(relevant.iter().copied(), &work)?
                {
                    squashed.extend(stretch.iter().map(|commit| commit.id));
                }
            }
            let has_landed = squashed.contains(&commit.id)
                || match steps.get(&commit.id) {
                    _ if missing.len() >= MOST_SEARCHED => false,
                    // Only a whole stretch says what a merge commit added while resolving conflicts.
                    None => false,
                    Some(changes) if changes.is_empty() => since_fork
                        .iter()
                        .any(|twin| twin.message == commit.message && twin.author_time == commit.author_time),
                    Some(changes) => self.has_twin(relevant, &commit, changes)?,
                };
            if !has_landed {
                missing.push(commit);
            }
        }
        Ok(missing)
    }

    /// A quick look, which may miss: files seldom change and change back, so a stretch of commits with the same
    /// versions at both ends is passed over.
    fn found_by_halving(&self, commits: &[Commit], work: &Work) -> Result<bool> {
        const MOST_LOOKS: usize = 200;
        let paths = work.paths();
        let probe =
            |at: usize| self.files_at(commits[at].tree, &paths).map(|versions| Probe { at, versions });
        let Some(last) = commits.len().checked_sub(1) else { return Ok(false) };
        if self.any_holds([&commits[last], &commits[0]], work)? {
            return Ok(true);
        }
        // The earliest change to these files is the likeliest to be the squash.
        let mut stretches = vec![(probe(0)?, probe(last)?)];
        for _ in 0..MOST_LOOKS {
            let Some((start, end)) = stretches.pop() else { break };
            if end.at - start.at > 1 && start.versions != end.versions {
                let middle = probe(start.at.midpoint(end.at))?;
                let is_unseen = middle.versions != start.versions && middle.versions != end.versions;
                if is_unseen && self.any_holds([&commits[middle.at]], work)? {
                    return Ok(true);
                }
                stretches.extend([(middle.clone(), end), (start, middle)]);
            }
        }
        Ok(false)
    }

    /// The commits that bring every version of these files: those that change one, and the first since the fork.
    fn touching<'c>(&self, commits: &'c [Commit], paths: &[&[u8]]) -> Result<Vec<&'c Commit>> {
        let trees: gix::hashtable::HashMap<Id, Id> =
            commits.iter().map(|commit| (commit.id, commit.tree)).collect();
        let mut touching = Vec::new();
        for commit in commits {
            let before = commit.parents.first().and_then(|parent| trees.get(parent));
            if before.map_or(Ok(true), |&before| self.differ_at(Some(before), Some(commit.tree), paths))? {
                touching.push(commit);
            }
        }
        Ok(touching)
    }

    /// The latest commit of the base that the branch builds on; `None` for no commits or unrelated histories.
    fn fork_of(&self, own: &[Commit]) -> Result<Option<Commit>> {
        let ids: HashSet<Id> = own.iter().map(|commit| commit.id).collect();
        let mut fork = None;
        for &parent in own.iter().flat_map(|commit| &commit.parents).filter(|parent| !ids.contains(*parent)) {
            if fork.map_or(Ok(true), |fork| self.is_ancestor(fork, parent))? {
                fork = Some(parent);
            }
        }
        fork.map(|fork| self.commit(fork)).transpose()
    }

    /// All that `commits` do between their fork and `tip`. `None` where there is nothing to find: they cancel
    /// out, the last is empty, or they share no history with the base.
    fn whole_work(&self, commits: &[Commit], tip: Id, steps: &Steps) -> Result<Option<Work>> {
        let Some(fork) = self.fork_of(commits)? else { return Ok(None) };
        let (tree, mut net) = (self.commit(tip)?.tree, Vec::new());
        self.diff(Some(fork.tree), Some(tree), b"", &mut net)?;
        if net.is_empty() || steps.get(&tip).is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        let mut work = Work::default();
        work.add(&net);
        commits.iter().filter_map(|commit| steps.get(&commit.id)).for_each(|changes| work.add(changes));
        let last = self.files_at(tree, &work.paths())?;
        work.0.values_mut().zip(last).for_each(|(file, last)| file.last = last);
        Ok(Some(work))
    }

    fn has_twin(&self, base: &[&Commit], commit: &Commit, changes: &[Change]) -> Result<bool> {
        let mut work = Work::default();
        work.add(changes);
        // A rebase keeps the message, which finds the twin without reading every tree.
        let namesakes = base.iter().filter(|twin| twin.subject() == commit.subject());
        let mut holds = self.test_for(&work);
        for twin in namesakes.chain(base) {
            // It must be the one that brings the work: a base that never had an edit also seems to have its reversal.
            if holds(twin.tree)?
                && !self.tree_of(twin.parents.first().copied())?.map_or(Ok(false), &mut holds)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether one of the commits has the work.
    fn any_holds<'c>(&self, commits: impl IntoIterator<Item = &'c Commit>, work: &Work) -> Result<bool> {
        let mut holds = self.test_for(work);
        for commit in commits {
            if holds(commit.tree)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tells whether a tree has the work. Trees with the same versions of its files are merged once.
    fn test_for(&self, work: &Work) -> impl FnMut(Id) -> Result<bool> {
        let paths = work.paths();
        let mut answers: BTreeMap<Vec<Option<Entry>>, bool> = BTreeMap::new();
        move |tree| {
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
        }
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
