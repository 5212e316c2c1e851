//! What a session has left uncommitted, and which of that is its work alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write as _;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::Session;
use super::writes::content_at;
use crate::paths::os_path;
use crate::repo::{Location, Repo, StoredFile, Uncommitted, Untracked};
use crate::rules::facts::origin::Origin;
use crate::state::journal::{Content, Deed, Journal, Name, Writing};
use crate::text::{counted, digest, excerpt, shown, shown_path};

const REPORTED: &str = "reported";
/// git compares every file with every pathspec, so past this many it is asked about all.
const MOST_PATHSPECS: usize = 100;

/// Why a file is not the session's to commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Held {
    DirtyBefore,
    ChangedSince,
    Shell,
    Shared,
}

pub struct Leftover {
    pub file: Uncommitted,
    pub held: Option<Held>,
}

pub struct Leftovers {
    pub location: Location,
    /// An error where the repository can't be read.
    pub files: Result<Vec<Leftover>>,
}

/// The journal's word on one repository.
#[derive(Default)]
struct Trail<'a> {
    /// What each file has held since the last time that something else changed it, and when that run began.
    written: HashMap<&'a [u8], (SystemTime, Vec<&'a Option<Content>>)>,
    by_shell: HashSet<&'a [u8]>,
    found_dirty: HashSet<&'a [u8]>,
    ran_a_program: bool,
}

fn trails(deeds: &[Deed]) -> BTreeMap<&Path, Trail<'_>> {
    let mut trails: BTreeMap<_, Trail> = BTreeMap::new();
    for deed in deeds {
        match deed {
            Deed::Wrote { writing: Writing { repo, file, before, time }, after } => {
                let run = trails
                    .entry(repo.path())
                    .or_default()
                    .written
                    .entry(file.bytes())
                    .or_insert((*time, Vec::new()));
                if run.1.last() != Some(&before) {
                    *run = (*time, vec![before]);
                }
                run.1.push(after);
            }
            Deed::ShellWrote { repo, file } => {
                _ = trails.entry(repo.path()).or_default().by_shell.insert(file.bytes())
            }
            Deed::Met { repo, dirty, .. } => {
                trails.entry(repo.path()).or_default().found_dirty.extend(dirty.iter().map(Name::bytes))
            }
            Deed::Ran { repo } => trails.entry(repo.path()).or_default().ran_a_program = true,
            _ => {}
        }
    }
    trails.retain(|_, trail| trail.ran_a_program || !trail.written.is_empty() || !trail.by_shell.is_empty());
    trails
}

/// Whether a file, or a folder above it, is in the set.
fn is_within(set: &HashSet<&[u8]>, file: &[u8]) -> bool {
    set.contains(file)
        || file.find_iter("/").any(|end| set.contains(&file[..end]) || set.contains(&file[..=end]))
}

impl Session {
    /// Whether the session began in, or changed, this worktree.
    pub fn concerns(&self, top: &Path) -> bool {
        let is_pending = || self.journal.pending().iter().any(|writing| writing.repo.path() == top);
        self.project.starts_with(top) || trails(self.deeds()).contains_key(top) || is_pending()
    }

    /// For each chosen repository that has any.
    pub fn leftovers(&self, chosen: impl Fn(&Location) -> bool) -> Vec<Leftovers> {
        let deeds = self.journal.deeds();
        let by_others = std::cell::LazyCell::new(|| self.written_by_others(&deeds));
        let in_repo = |(top, trail): (&Path, Trail)| {
            let location =
                Location::discover(top).filter(|location| location.top() == top && chosen(location))?;
            let files = judge(&location, &trail, by_others.get(top).unwrap_or(&HashMap::new()));
            (!files.as_ref().is_ok_and(Vec::is_empty)).then_some(Leftovers { location, files })
        };
        trails(&deeds).into_iter().filter_map(in_repo).collect()
    }

    /// When each file was last named by the writing tool of another session that ran alongside or since.
    fn written_by_others(&self, own: &[Deed]) -> HashMap<std::path::PathBuf, HashMap<BString, SystemTime>> {
        let writing_in =
            |deed: &Deed| if let Deed::Wrote { writing, .. } = deed { Some(writing.clone()) } else { None };
        let since =
            own.iter().find_map(writing_in).map(|first| first.time - std::time::Duration::from_secs(1));
        let mut found: HashMap<_, HashMap<_, _>> = HashMap::new();
        let others = Journal::all()
            .into_iter()
            .filter(|(changed, journal)| Some(*changed) >= since && *journal != self.journal);
        for (_, journal) in others {
            for Writing { repo, file, time, .. } in
                journal.deeds().iter().filter_map(writing_in).chain(journal.pending())
            {
                let last = found
                    .entry(repo.path().to_owned())
                    .or_default()
                    .entry(file.bytes().into())
                    .or_insert(time);
                *last = time.max(*last);
            }
        }
        found
    }

    /// What is left in other repositories, unless the user was told just that last time.
    pub fn turn_report(&self) -> Result<Option<String>> {
        if !self.journal.exists() {
            return Ok(None);
        }
        self.presume_written(true)?;
        let origin = Origin::new(&self.project, self);
        let left = self.leftovers(|repo| !origin.began_in(repo));
        let all = left.iter().map(|repo| repo.describe(usize::MAX)).collect::<String>();
        let state = if left.is_empty() { String::new() } else { digest([all.as_bytes()]) };
        if self.journal.text_of_mark(REPORTED).unwrap_or_default() == state {
            return Ok(None);
        }
        self.journal.mark(REPORTED, &state)?;
        Ok((!left.is_empty()).then(|| {
            let repos: Vec<_> = left.iter().map(|repo| repo.describe(8)).collect();
            format!(
                "guard-dispatch: this session left uncommitted work in other repos.\n{}\nTo see or commit it: guard-dispatch close --session {} [--commit -m MESSAGE]",
                repos.join("\n"),
                self.journal.id()
            )
        }))
    }
}

fn judge(
    location: &Location,
    trail: &Trail,
    by_others: &HashMap<BString, SystemTime>,
) -> Result<Vec<Leftover>> {
    let repo = Repo::open_inert(location.clone())?;
    let named = trail.written.keys().chain(&trail.by_shell);
    let mut pathspecs: Vec<_> = named.map(|file| crate::repo::literal_pathspec(file)).collect();
    if trail.ran_a_program || pathspecs.len() > MOST_PATHSPECS {
        pathspecs.clear();
    }
    let mut dirty = repo.uncommitted_in(location.top(), &pathspecs, Untracked::Listed)?;
    dirty.sort_by(|a, b| a.path.cmp(&b.path));
    // A file that is staged for removal but still there is listed twice.
    dirty.dedup_by(|a, b| a.path == b.path);
    let versions = repo.stored_versions(
        &dirty.iter().filter(|file| trail.written.contains_key(&file.path[..])).collect::<Vec<_>>(),
    )?;
    let mut left = Vec::new();
    for file in dirty {
        let name = &file.path[..];
        let Some(((began, states), (committed, staged))) =
            trail.written.get(name).zip(versions.get(&file.path))
        else {
            let is_unexplained = !is_within(&trail.found_dirty, name) && !by_others.contains_key(&file.path);
            if is_within(&trail.by_shell, name) || (trail.ran_a_program && is_unexplained) {
                left.push(Leftover { file, held: Some(Held::Shell) });
            }
            continue;
        };
        let is_one_of =
            |stored: &Option<StoredFile>, states: &[&Option<Content>]| was_held(&repo, name, stored, states);
        let last = &states[states.len() - 1..];
        let held = if content_at(&location.top().join(os_path(name))) != *last[0] {
            if is_one_of(committed, last) && !is_within(&trail.by_shell, name) {
                // Its work was committed, and what is there now is someone else's.
                continue;
            }
            Some(Held::ChangedSince)
        } else if !is_one_of(committed, states) || (staged != committed && !is_one_of(staged, states)) {
            Some(Held::DirtyBefore)
        } else {
            by_others.get(&file.path).filter(|&time| time >= began).map(|_| Held::Shared)
        };
        left.push(Leftover { file, held });
    }
    Ok(left)
}

/// Whether the worktree file was, in one of these states, the version that git has stored.
fn was_held(repo: &Repo, name: &[u8], stored: &Option<StoredFile>, states: &[&Option<Content>]) -> bool {
    let Some(stored) = stored else { return states.contains(&&None) };
    let fits = |bytes: Result<Vec<u8>>| {
        let digest = bytes.map(|bytes| digest([&bytes[..]])).unwrap_or_default();
        let mut held = states.iter().copied().flatten();
        held.any(|state| {
            state.digest == digest && stored.is_executable.is_none_or(|bit| bit == state.is_executable)
        })
    };
    fits(repo.bytes_of(stored)) || fits(repo.checked_out(stored, name))
}

impl Leftovers {
    pub fn own(&self) -> Vec<&Uncommitted> {
        self.files.iter().flatten().filter(|left| left.held.is_none()).map(|left| &left.file).collect()
    }

    /// The repository, then at most so many files.
    pub fn describe(&self, most: usize) -> String {
        let place = shown_path(self.location.top());
        let files = match &self.files {
            Ok(files) => files,
            Err(error) => return format!("{place}: cannot tell: {}", excerpt(format!("{error:#}"))),
        };
        let mut text = format!("{place}: {}", counted(files.len(), "file"));
        for Leftover { file, held } in files.iter().take(most) {
            let why = match held {
                None => "",
                Some(Held::DirtyBefore) => "  (left out: it had other changes before this session wrote it)",
                Some(Held::ChangedSince) => "  (left out: it has changed since this session wrote it)",
                Some(Held::Shell) => "  (left out: it changed through the shell)",
                Some(Held::Shared) => "  (left out: another session wrote it too)",
            };
            _ = write!(text, "\n  {}{why}", shown(&file.path));
        }
        if let more @ 1.. = files.len().saturating_sub(most) {
            _ = write!(text, "\n  and {more} more");
        }
        text
    }
}
