//! `close`: what one agent session left uncommitted, in every repo that it wrote in.

use anstream::println;
use anyhow::{Context, Result, bail, ensure};

use super::{Status, Usage};
use crate::agents;
use crate::policy::Actor;
use crate::repo::{Location, Repo};
use crate::sessions::leftovers::Leftovers;
use crate::sessions::{CLOSING, Session};
use crate::state::journal::Journal;
use crate::terminal::{BAD, say};
use crate::text::{counted, excerpt, shown_path};

/// How far back a person's `close` looks for a session with work left.
const MOST_SESSIONS: usize = 20;
/// The client's own permission prompt may come between the shim and the command.
const ANNOUNCED_WITHIN: std::time::Duration = std::time::Duration::from_secs(10 * 60);

/// Report, or commit, the files that one agent session wrote, across repos
///
/// A file that had changes before the session wrote it, or that changed through the shell, is reported and never
/// committed. Exits 1 when a commit fails.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  guard-dispatch close\n  guard-dispatch close --commit -m 'Rename the config key'"
)]
pub struct Close {
    /// Commit the session's own files in each repo, and leave all else as it is
    #[arg(long, requires = "message")]
    commit: bool,
    /// The commit message
    #[arg(short, long, value_name = "MSG", requires = "commit", allow_hyphen_values = true)]
    message: Option<String>,
    /// The session; by default the calling agent's, or the one with work left in this repo
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Close {
    pub fn run(self) -> Status {
        let actor = Actor::from_env();
        let found = self.sessions(actor)?;
        if found.iter().all(|(_, left)| left.is_empty()) {
            println!("Nothing is left uncommitted.");
            return Ok(0);
        }
        for (session, left) in &found {
            println!("Session {}, started in {}", session.journal.id(), shown_path(&session.project));
            left.iter().for_each(|repo| println!("{}", repo.describe(usize::MAX)));
        }
        let Some(message) = &self.message else { return Ok(0) };
        let [(_, left)] = &found[..] else {
            bail!(Usage("several sessions have work left; name one with --session ID".into()))
        };
        ensure!(
            agents::runs_git_hooks(actor),
            "{actor} switches git's hooks off, so these commits would go unchecked; ask the user to run this command"
        );
        let mut status = 0;
        for repo in left {
            if let Err(error) = commit(repo, message) {
                say(format_args!(
                    "{BAD}guard-dispatch: error:{BAD:#} nothing was committed in {}: {error:#}",
                    shown_path(repo.location.top())
                ));
                status = 1;
            }
        }
        Ok(status)
    }

    fn sessions(&self, actor: Actor) -> Result<Vec<(Session, Vec<Leftovers>)>> {
        let agent = actor.as_agent();
        let resume = |journal| Session::resumed(journal, agent);
        let with_leftovers = |session: Session| {
            session.presume_written(false)?;
            let left = session.leftovers(|_| true);
            Ok((session, left))
        };
        let all = || Journal::all().into_iter().map(|(_, journal)| journal);
        if let Some(id) = &self.session {
            let by_clients_id = Journal::of(id.as_bytes())?;
            let session =
                all().find(|journal| journal.id() == *id || *journal == by_clients_id).and_then(resume);
            return Ok(vec![with_leftovers(
                session.with_context(|| format!("there is no session {}", excerpt(id)))?,
            )?]);
        }
        if let Some(id) = agent.session_id() {
            return resume(Journal::of(id.as_bytes())?).into_iter().map(with_leftovers).collect();
        }
        if actor.is_agent() {
            let announced = all().filter_map(|journal| Some((journal.marked(CLOSING)?, journal)));
            let fresh = announced.filter(|(time, _)| time.elapsed().is_ok_and(|age| age < ANNOUNCED_WITHIN));
            if let Some((_, journal)) = fresh.max_by_key(|&(time, _)| time) {
                return resume(journal).into_iter().map(with_leftovers).collect();
            }
        }
        let here = Location::here()?;
        let recent = all()
            .filter_map(resume)
            .filter(|session| here.as_ref().is_none_or(|repo| session.concerns(repo.top())));
        let mut found = recent.take(MOST_SESSIONS).map(with_leftovers).collect::<Result<Vec<_>>>()?;
        found.retain(|(_, left)| !left.is_empty());
        let has_own = |(_, left): &(Session, Vec<Leftovers>)| left.iter().any(|repo| !repo.own().is_empty());
        if found.iter().any(has_own) {
            found.retain(has_own);
        }
        Ok(found)
    }
}

fn commit(left: &Leftovers, message: &str) -> Result<()> {
    ensure!(left.files.is_ok(), "it cannot be read");
    let files = left.own();
    if files.is_empty() {
        return Ok(());
    }
    ensure!(
        !left.location.is_rebasing() && !left.location.is_merging(),
        "a merge or rebase is under way there"
    );
    Repo::open(left.location.clone())?.commit_only(&files, message)?;
    println!("Committed {} in {}.", counted(files.len(), "file"), shown_path(left.location.top()));
    Ok(())
}
