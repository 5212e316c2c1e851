//! An agent's session across repositories: what it touched, what it is told of them, and what it left behind.

mod briefing;
pub mod leftovers;
mod observing;
mod writes;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::BString;

use crate::patterns::glob_matches;
use crate::policy::Agent;
use crate::rules::origin::Past;
use crate::state::journal::{Deed, Journal, Name};

/// Set by the shim just before the session runs `close`, for clients that don't tell a command its session.
pub const CLOSING: &str = "closing";

pub struct Session {
    pub agent: Agent,
    /// Where it began.
    pub project: PathBuf,
    pub journal: Journal,
    deeds: OnceCell<Vec<Deed>>,
}

impl Session {
    /// Without an ID, all that happens from one folder counts as one session.
    pub fn new(agent: Agent, id: Option<&str>, project: PathBuf) -> Result<Self> {
        let journal = Journal::of(id.map_or(project.as_os_str().as_encoded_bytes(), str::as_bytes))?;
        Ok(Self { agent, project, journal, deeds: OnceCell::new() })
    }

    /// The session that started this command, which runs in `dir`.
    pub fn of_command(agent: Agent, dir: &Path) -> Result<Self> {
        let session = Self::new(agent, agent.session_id().as_deref(), dir.to_owned())?;
        Ok(Self::resumed(session.journal.clone(), agent).unwrap_or(session))
    }

    pub fn resumed(journal: Journal, agent: Agent) -> Option<Self> {
        let deeds = journal.deeds();
        let Some(Deed::Began { project, .. }) = deeds.first() else { return None };
        Some(Self { agent, project: project.path().to_owned(), journal, deeds: deeds.into() })
    }

    fn deeds(&self) -> &[Deed] {
        self.deeds.get_or_init(|| self.journal.deeds())
    }

    /// Changes the journal under its lock, starting it if need be.
    fn update<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        let _lock = self.journal.lock()?;
        if !self.journal.exists() {
            // Old journals are cleared away as new ones come.
            Journal::all();
            self.journal.add(&[Deed::Began {
                agent: self.agent.name().to_owned(),
                project: Name::of(&self.project),
            }])?;
        }
        change(&self.journal)
    }
}

impl Past for Session {
    fn created(&self, top: &Path) -> bool {
        self.deeds().iter().any(|deed| matches!(deed, Deed::Created { repo } if repo.path() == top))
    }

    fn staged_by_others(&self, top: &Path, mut staged: Vec<BString>) -> Vec<BString> {
        let pending = self.journal.pending();
        let mut written: HashSet<&[u8]> = pending
            .iter()
            .filter(|writing| writing.repo.path() == top)
            .map(|writing| writing.file.bytes())
            .collect();
        let (mut found_staged, mut named, mut all_but) = (HashSet::new(), HashSet::new(), None);
        for deed in self.deeds() {
            match deed {
                Deed::Met { repo, staged, .. } if repo.path() == top => {
                    found_staged.extend(staged.iter().map(Name::bytes))
                }
                Deed::Wrote { writing, .. } if writing.repo.path() == top => {
                    _ = written.insert(writing.file.bytes())
                }
                Deed::Staged { repo, paths } if repo.path() == top => {
                    named.extend(paths.iter().map(Name::bytes))
                }
                Deed::StagedAllBut { repo, paths } if repo.path() == top => {
                    all_but = Some(paths.iter().map(Name::bytes).collect::<HashSet<_>>());
                }
                _ => {}
            }
        }
        let is_under = |file: &[u8], path: &[u8]| {
            file.strip_prefix(path).is_some_and(|rest| rest.starts_with(b"/"))
                || glob_matches(&String::from_utf8_lossy(path), file)
        };
        let is_own = |file: &[u8]| {
            named.contains(file)
                || all_but.as_ref().is_some_and(|others| !others.contains(file))
                || (!found_staged.contains(file)
                    && (written.contains(file) || named.iter().any(|path| is_under(file, path))))
        };
        staged.retain(|file| !is_own(file));
        staged
    }
}
