//! What every client's events come to.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::payload::{Event, Payload, Tool};
use super::reply::Reply;
use super::{Client, asking, held};
use crate::policy::{Actor, Policy};
use crate::repo::Location;
use crate::rules::line::Line;
use crate::rules::{self, Context, Finding, Verdict};
use crate::shell::{Access, Call, Word, normalize};
use crate::state::approvals::Request;
use crate::{dirs, setup};

/// An agent's session, at the moment of one event.
pub struct Session<'a> {
    pub client: &'a Client,
    pub id: Option<&'a str>,
    /// Where the tool call runs.
    pub dir: PathBuf,
    /// Where the session began, as far as the client tells.
    pub project: PathBuf,
    /// The repository around `dir`.
    pub location: Option<Location>,
}

pub fn answer(client: &Client, payload: &Payload) -> Result<Reply> {
    let session = |folder| Session::of(client, payload, folder);
    Ok(match (client.read)(payload) {
        Event::SessionStart => session(None)?.start()?,
        Event::BeforeTool(tool @ Tool::Shell { folder, .. }) => session(folder)?.before_tool(&tool),
        Event::BeforeTool(tool) => session(None)?.before_tool(&tool),
        Event::AfterTool => Reply { for_model: held::take(payload.session()), ..Reply::default() },
        // A report for the user goes in `for_user`, which never makes the model go on.
        Event::TurnEnd | Event::Unguarded => Reply::default(),
        Event::Incomplete => bail!("the payload lacks the tool's command or file"),
    })
}

pub fn past_limit(client: &Client, bytes: u64) -> Result<Reply> {
    let payload = Payload::default();
    let session = Session::of(client, &payload, None)?;
    let message =
        format!("This tool call is larger than the limit of {} MiB, so it was not checked.", bytes >> 20);
    let finding = Finding { single_use: true, ..Finding::new(message, "") };
    Ok(asking::reply(client, session.context(&session.policy()).ask("limit", finding), None))
}

impl<'a> Session<'a> {
    fn of(client: &'a Client, payload: &'a Payload, folder: Option<&str>) -> Result<Self> {
        let root = payload.workspace_roots.iter().flatten().next();
        let cwd = match payload.cwd.iter().chain(root).find(|path| path.is_absolute()) {
            Some(cwd) => cwd.clone(),
            None => env::current_dir().context("cannot tell which folder the call runs in")?,
        };
        let dir = normalize(&cwd.join(folder.unwrap_or_default()));
        // Every client starts its hooks in the project, or says where that is.
        let named = client.project_variable.and_then(env::var_os).map(PathBuf::from).or(root.cloned());
        let project = named.or_else(|| env::current_dir().ok()).unwrap_or(cwd);
        Ok(Self { client, id: payload.session(), location: Location::discover(&dir), dir, project })
    }

    fn policy(&self) -> Policy {
        rules::policy_at(self.location.as_ref())
    }

    fn context<'b>(&'b self, policy: &'b Policy) -> Context<'b> {
        let place = self.location.as_ref().map_or(&*self.dir, Location::top);
        Context { actor: Actor::Agent(self.client.agent), policy, place }
    }

    fn start(&self) -> Result<Reply> {
        let lost = self.location.as_ref().map(setup::displaced::notice).transpose()?.flatten();
        Ok(lost.map(Reply::notice).unwrap_or_default())
    }

    /// Context for the model goes in the reply's `for_model`.
    fn before_tool(&self, tool: &Tool) -> Reply {
        let policy = self.policy();
        let context = self.context(&policy);
        let verdict = match *tool {
            Tool::Shell { line, .. } => return self.before_shell(line, &context),
            Tool::Read(path) => self.judge_files(&[path], Access::Read, &context),
            Tool::Write(ref paths) => self.judge_files(paths, Access::Write, &context),
            Tool::Mcp { name, input } => rules::judge(&rules::Event::McpTool { name, input }, &context),
        };
        asking::reply(self.client, verdict, None)
    }

    fn before_shell(&self, text: &str, context: &Context) -> Reply {
        let mut line = Line::read(text, &self.dir);
        line.runs_git_hooks = self.client.runs_git_hooks;
        let reply = asking::reply(self.client, line.judge(context), Some(text));
        match line.calls.iter().find_map(request_to_approve) {
            Some(request) => asking::approval(self.client, &request, text, reply),
            None => reply,
        }
    }

    fn judge_files(&self, paths: &[&str], access: Access, context: &Context) -> Verdict {
        let paths: Vec<_> = paths.iter().map(|path| self.resolve(path)).collect();
        rules::judge(&rules::Event::FileTool { paths: &paths, access }, context)
    }

    fn resolve(&self, path: &str) -> PathBuf {
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(dirs::home().ok()?.join(rest)));
        normalize(&self.dir.join(in_home.as_deref().unwrap_or(Path::new(path))))
    }
}

/// What this call would approve. Anything less plain is left to `approve`, which refuses an agent.
fn request_to_approve(call: &Call) -> Option<Request> {
    if call.program != dirs::NAME {
        return None;
    }
    match call.args.iter().map(Word::text).collect::<Option<Vec<_>>>()?[..] {
        ["approve"] => Request::waiting().next(),
        ["approve", id] => Request::find(id),
        _ => None,
    }
}
