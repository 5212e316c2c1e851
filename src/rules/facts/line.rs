//! A shell line as the shim's rules see it: its calls, and the repositories that they run in.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context as _, Result};

use super::origin::Origin;
use super::touch::{Touch, Touches};
use crate::paths::path_bytes;
use crate::policy::Level;
use crate::repo::{Location, Repo, global_config};
use crate::rules::{Context, Decision, Event, Finding, Verdict, cannot_tell};
use crate::secrets::has_gaps;
use crate::shell::{self, Call, ELEVATORS, Git, Limit, Start, Word};
use crate::text::{digest, excerpt, quoted, quoted_path};

/// How many different findings of one level a rule reports.
pub(super) const MOST_FINDINGS: usize = 10;
/// A rule stops looking after this many calls that it refuses, since more would change nothing.
const MOST_REFUSALS: usize = 100;
/// Globs can make a short line name any number of files.
const MOST_TOUCHES: usize = 250_000;

pub struct Line<'a> {
    pub text: &'a str,
    /// Where the line starts.
    pub dir: &'a Path,
    pub origin: &'a Origin<'a>,
    pub calls: Vec<Call>,
    /// False under a client that switches git's hooks off.
    pub runs_git_hooks: bool,
    unsure: Option<String>,
    limit: Option<Limit>,
    repos: Repos,
    touches: OnceCell<Vec<Touch>>,
}

/// Repositories by folder and `-c` settings, each opened when it is first asked for.
#[derive(Default)]
struct Repos(RefCell<HashMap<RepoKey, Option<Rc<Repo>>>>);

type RepoKey = (PathBuf, Vec<String>);

impl Repos {
    fn open(&self, dir: &Path, settings: Vec<String>) -> Result<Option<Rc<Repo>>> {
        let key = (dir.to_owned(), settings);
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let repo =
            Location::discover(dir).map(|location| Repo::open_with(location, key.1.clone())).transpose()?;
        Ok(self.0.borrow_mut().entry(key).or_insert(repo.map(Rc::new)).clone())
    }

    fn alias(&self, dir: &Path, name: &str) -> Option<String> {
        let key = format!("alias.{name}");
        let repo = self.open(dir, Vec::new()).ok().flatten();
        repo.map_or_else(|| global_config(&key), |repo| repo.config(&key)).map(|value| value.to_string())
    }
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str, dir: &'a Path, origin: &'a Origin) -> Self {
        Self::from(text, dir, origin, |start| shell::Line::read(text, start))
    }

    /// A program with its arguments, which no shell will touch. `text` is how to show them.
    pub fn from_argv(argv: &[impl AsRef<str>], text: &'a str, dir: &'a Path, origin: &'a Origin) -> Self {
        Self::from(text, dir, origin, |start| shell::Line::from_argv(argv, start))
    }

    fn from(
        text: &'a str,
        dir: &'a Path,
        origin: &'a Origin,
        read: impl FnOnce(Start) -> shell::Line,
    ) -> Self {
        let (repos, home) = (Repos::default(), crate::dirs::home().ok());
        let git_alias = &|dir: &Path, name: &str| repos.alias(dir, name);
        let shell::Line { calls, unsure, limit } = read(Start { dir, home: home.as_deref(), git_alias });
        Self {
            text,
            dir,
            origin,
            calls,
            runs_git_hooks: true,
            unsure,
            limit,
            repos,
            touches: OnceCell::new(),
        }
    }

    pub fn touches(&self) -> Touches<'_> {
        let list = self.touches.get_or_init(|| {
            let mut seen = HashSet::new();
            let identity = |call: &'_ Call| {
                let targets: Vec<_> = call
                    .redirects
                    .iter()
                    .map(|redirect| (redirect.access as u8, redirect.target.clone()))
                    .collect();
                (call.dir.clone(), call.name.clone(), call.args.clone(), call.stdin.clone(), targets)
            };
            let calls = self
                .calls
                .iter()
                .enumerate()
                .filter(|(_, call)| self.calls.len() == 1 || seen.insert(identity(call)));
            let found = calls.flat_map(|(position, call)| {
                shell::touches(call, &self.calls, self.dir)
                    .into_iter()
                    .map(move |(effect, path)| Touch::new(effect, path, Some(position)))
            });
            found.take(MOST_TOUCHES + 1).collect()
        });
        Touches { origin: self.origin, list, calls: &self.calls }
    }

    /// The repository that the line starts in, if any.
    pub fn starting_repo(&self) -> Result<Option<Rc<Repo>>> {
        self.repos.open(self.dir, Vec::new())
    }

    /// The repository that a git call works on, with the call's own settings. `None` when there is none yet,
    /// and an error when the line doesn't say where the call runs.
    pub fn repo_of(&self, git: &Git) -> Result<Option<Rc<Repo>>> {
        let dir = git.repo_dir().context("the folder that git runs in is only known when the line runs")?;
        let settings =
            git.config.iter().filter_map(|(key, value)| Some(format!("{}={}", key.text()?, value.text()?)));
        if dir.is_dir() { self.repos.open(&dir, settings.collect()) } else { Ok(None) }
    }

    /// The calls whose output became part of `word`.
    pub fn sources(&self, word: &Word) -> &[Call] {
        self.calls.get(word.sources()).unwrap_or_default()
    }

    /// How a remedy starts git in the folder of this call.
    pub fn git_like(&self, git: &Git) -> String {
        match git.dir.as_ref().and(git.repo_dir()).filter(|dir| dir != self.dir) {
            Some(dir) => format!("git -C {}", quoted_path(&dir)),
            None => "git".to_owned(),
        }
    }

    /// A command that makes just this call, if the line says enough about it.
    pub fn on_its_own(&self, call: &Call) -> Option<String> {
        let words = pasteable(&call.args).filter(|_| call.stdin.is_none())?;
        let command = format!("{} {words}", quoted(call.name.text()?)).trim_end().to_owned();
        match call.dir.as_deref()? {
            dir if dir == self.dir => Some(command),
            dir => Some(format!("cd {} && {command}", quoted_path(dir))),
        }
    }

    /// Puts each call to `check`. A call that it can't tell about asks, and doesn't hide the others.
    pub fn check_calls(
        &self,
        mut check: impl FnMut(usize, &Call) -> Result<Option<Finding>>,
    ) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        let mut refusals = 0;
        for (position, call) in self.calls.iter().enumerate() {
            if refusals == MOST_REFUSALS {
                break;
            }
            let Some(new) = check(position, call).unwrap_or_else(|error| Some(cannot_tell(&error))) else {
                continue;
            };
            refusals += usize::from(new.level == Level::Deny);
            let peers = || findings.iter().filter(|finding| finding.level == new.level);
            if peers().count() < MOST_FINDINGS && peers().all(|finding| finding.message != new.message) {
                findings.push(new);
            }
        }
        findings
    }

    /// Runs every rule over the line. Nothing is recorded.
    pub fn judge(&self, context: &Context) -> Verdict {
        let mut verdict = self.findings(context);
        for finding in verdict.findings.iter_mut().filter(|finding| finding.single_use) {
            // A message shows only the start of a call, so a yes is tied to the whole line.
            finding.subjects = vec![digest([path_bytes(self.dir), self.text.as_bytes()]).into()];
            // The user's config or the state of the repository can make any suggestion a refused one.
            let passes = |remedy| {
                Line::read(remedy, self.dir, self.origin).findings(context).decision() == Decision::Pass
            };
            let is_whole =
                |remedy: &str| !remedy.is_empty() && !has_gaps(remedy) && !remedy.contains(shell::NEW_FOLDER);
            if crate::rules::NAMES.contains(&finding.rule)
                && !(is_whole(&finding.remedy) && passes(&finding.remedy))
            {
                finding.remedy = format!("guard-dispatch rules {}", finding.rule);
            }
        }
        verdict
    }

    fn findings(&self, context: &Context) -> Verdict {
        let mut verdict = crate::rules::judge(&Event::Line(self), context);
        verdict.merge(crate::rules::foresight::judge(self, context));
        let mut ask = |label, message: String| {
            verdict.merge(context.ask(label, Finding { single_use: true, ..Finding::new(message, "") }));
        };
        if let Some(limit) = self.limit {
            ask("limit", format!("This line {limit}, so it was not fully checked."));
        } else if self.touches.get().is_some_and(|touches| touches.len() > MOST_TOUCHES) {
            ask(
                "limit",
                format!(
                    "This line names more than the limit of {MOST_TOUCHES} files, so it was not fully checked."
                ),
            );
        } else if let Some(reason) = self.doubt() {
            ask(
                "unsure",
                format!("Cannot tell what this line runs, and it mentions a guarded program: {reason}."),
            );
        }
        verdict
    }

    fn doubt(&self) -> Option<String> {
        if let Some(reason) = self.unsure.as_ref().filter(|_| mentions_guarded(self.text)) {
            return Some(excerpt(reason));
        }
        let lacks_verb = |call: &Call| {
            let words = call.git().map(|git| &git.words).or(call.gh().map(|gh| &gh.words));
            words.and_then(|words| words.first()).is_some_and(|verb| !verb.is_known())
        };
        if let Some(call) = self.calls.iter().find(|call| lacks_verb(call)) {
            return Some(format!("the verb of {} is only known when the line runs", shown_call(call)));
        }
        let mut unnamed = self.calls.iter().filter(|call| call.program.is_empty() && !call.name.is_known());
        let is_in_variable =
            || ["$GIT", "${GIT", "$git", "${git"].iter().any(|name| self.text.contains(name));
        let is_guarded = |call: &Call| {
            let first = call.args.first().and_then(Word::text).unwrap_or_default();
            // Text that the line itself wrote, changed on its way into a shell.
            let written = self
                .sources(&call.name)
                .iter()
                .filter(|call| matches!(&*call.program, "echo" | "printf" | "cat"));
            let mut words = written
                .flat_map(|call| call.stdin.iter().chain(call.args.iter().filter(|_| call.program != "cat")));
            is_guarded_program(first)
                || ["=sudo", "=\"sudo", "='sudo"].iter().any(|assigned| self.text.contains(assigned))
                || (shell::is_git_verb(first) && is_in_variable())
                || words.any(|word| word.pieces().any(mentions_guarded))
        };
        unnamed.any(is_guarded).then(|| "a program's name is only known when the line runs".to_owned())
    }
}

fn is_guarded_program(name: &str) -> bool {
    matches!(name, "git" | "gh" | "kill" | "pkill" | "killall" | "guard-dispatch")
        || ELEVATORS.contains(&name)
}

fn mentions_guarded(text: &str) -> bool {
    text.contains("guard-dispatch")
        || text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_guarded_program)
}

/// The start of a call, in backticks, for a message.
pub fn shown_call(call: &Call) -> String {
    const MOST_WORDS: usize = 50;
    let words =
        std::iter::once(&call.name).chain(&call.args).take(MOST_WORDS).map(|word| match word.text() {
            Some(text) if text.contains(' ') => quoted(text),
            _ => word.to_string(),
        });
    format!("`{}`", excerpt(words.collect::<Vec<_>>().join(" ")))
}

/// Words as shell text for a remedy, if all are known and they are short enough to read.
pub fn pasteable(words: &[Word]) -> Option<String> {
    const MOST_BYTES: usize = 2000;
    let is_bare_glob = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "*?[]_-./".contains(c));
    let paste = |word: &Word| match word.text()? {
        text if word.glob() == Some(text) && is_bare_glob(text) => Some(text.to_owned()),
        text => Some(quoted(text)),
    };
    let text = words.iter().map(paste).collect::<Option<Vec<_>>>()?.join(" ");
    (text.len() <= MOST_BYTES).then_some(text)
}
