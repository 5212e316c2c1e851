//! Options, variables and commands that take hooks out of the way.

use crate::dirs::NAME;
use crate::policy::{AGENT_VARIABLES, GRANT_VARIABLE, Identity, Keyword, Mode, Policy};
use crate::rules::facts::line::{Line, pasteable, shown_call};
use crate::rules::{Context, Finding, policy_at};
use crate::shell::{Call, EnvChange, Git, Options, Word, is_listed};

/// The verbs whose hooks can say no.
const CHECKED_VERBS: &str = "commit push merge pull rebase am cherry-pick revert branch update-ref";
const SKIPPING_WHEN_ZERO: &str = "HUSKY LEFTHOOK";
const SKIPPING_WHEN_SET: &str = "SKIP PREK_SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE LEFTHOOK_CONFIG SKIP_SIMPLE_GIT_HOOKS \
    OVERCOMMIT_DISABLE GUARD_DISPATCH";
/// These decide which config git, or we, read.
const MOVING_CONFIG: &str = "HOME XDG_CONFIG_HOME XDG_STATE_HOME GIT_CONFIG_GLOBAL";

const FIX_IT: &str = "If a hook fails, fix what it reports, or tell the user.";
const USERS_CALL: &str = "That is for the user to do, in their own terminal.";

pub(super) fn check(line: &Line, call: &Call, context: &Context) -> Option<Finding> {
    let refuse =
        |cost: String, remedy: String| Some(Finding::new(format!("{} {cost}", shown_call(call)), remedy));
    if call.env.get(GRANT_VARIABLE).is_some() {
        return refuse(
            format!("sets {GRANT_VARIABLE}, which only the user's yes may add. Run it without."),
            String::new(),
        );
    }
    let git = call.git().filter(|git| !git.is_read_only());
    let is_checked = git.is_some_and(|git| is_listed(CHECKED_VERBS, &git.verb));
    if let Some(git) = git.filter(|_| is_checked) {
        let option = git.args.is_set("no-verify").then(|| "would skip the hooks".to_owned());
        let setting = || {
            git.config
                .iter()
                .any(|(key, _)| decides_hooks(key))
                .then(|| "would run other hooks, or none".to_owned())
        };
        if let Some(cost) = option.or_else(setting).or_else(|| skipping_variable(call)) {
            return refuse(format!("{cost}. {FIX_IT}"), with_hooks(line, call, git).unwrap_or_default());
        }
    }
    if (is_checked || (call.program == NAME && !is_our_report(call)))
        && let Some(cost) = disguise(call)
    {
        return refuse(
            format!("{cost}. Run it in your usual environment."),
            line.on_its_own(call).unwrap_or_default(),
        );
    }
    let cost = match git {
        Some(git) => rewires_git(git).then_some("would change which hooks git runs."),
        None if call.program == NAME => loosens_ours(line, call, context),
        None => removes_another_guard(call).then_some("would remove hooks that the user relies on."),
    };
    refuse(format!("{} {USERS_CALL}", cost?), String::new())
}

/// The same call without its bypass.
fn with_hooks(line: &Line, call: &Call, git: &Git) -> Option<String> {
    let is_skip =
        |word: &&Word| word.prefix().starts_with("--no-veri") || (word.is("-n") && git.verb == "commit");
    let words: Vec<_> = git.words.iter().filter(|word| !is_skip(word)).cloned().collect();
    Some(format!("{} {}", line.git_like(git), pasteable(&words).filter(|_| call.stdin.is_none())?))
}

fn decides_hooks(key: &Word) -> bool {
    let key = key.to_string().to_ascii_lowercase();
    key == "core.hookspath"
        || ["hook.", "include.", "includeif."].iter().any(|section| key.starts_with(section))
}

fn skipping_variable(call: &Call) -> Option<String> {
    let skips = |name: &str, value: &Word| match value.text() {
        Some("") => false,
        value if is_listed(SKIPPING_WHEN_ZERO, name) => matches!(value, None | Some("0" | "false")),
        value if name == "GIT_CONFIG_PARAMETERS" => {
            value.is_none_or(|text| text.to_ascii_lowercase().contains("hookspath"))
        }
        value => is_listed(SKIPPING_WHEN_SET, name) && !matches!(value, Some("0" | "false" | "on")),
    };
    let (name, _) = call
        .env
        .changes()
        .find(|(name, change)| matches!(change, EnvChange::Set(value) if skips(name, value)))?;
    Some(format!("runs with {name} set to switch hooks off"))
}

/// A change to the environment after which the hooks would see a person, or another policy.
fn disguise(call: &Call) -> Option<String> {
    if call.env.is_cleared() {
        return Some(
            "runs with an empty environment, so the hooks would not know that it is an agent's".to_owned(),
        );
    }
    call.env.changes().find_map(|(name, change)| {
        let value = match change {
            EnvChange::Set(value) | EnvChange::Assigned(value) => Some(value),
            EnvChange::Unset => None,
        };
        if AGENT_VARIABLES.iter().any(|&(marker, _)| marker == name) && value.is_none_or(|value| value.is(""))
        {
            return Some(format!("runs without {name}, so the hooks would not know that it is an agent's"));
        }
        let inherited = || std::env::var(name).ok();
        let reaches_call = || !matches!(change, EnvChange::Assigned(_)) || inherited().is_some();
        (is_listed(MOVING_CONFIG, name) && reaches_call() && value.map(Word::to_string) != inherited())
            .then(|| format!("runs with another {name}, which hides the user's hooks and policy"))
    })
}

fn rewires_git(git: &Git) -> bool {
    let args = &git.args;
    let names_section =
        git.subcommand.ends_with("-section") || args.any_set(&["remove-section", "rename-section"]);
    // `--file` may well name something else, such as `.gitmodules`.
    let is_gits_own = args.value("file").is_none_or(|file| file.suffix().ends_with("config"));
    match (&*git.verb, args.operands().first()) {
        ("config", _) if !is_gits_own => false,
        ("config", _) if git.subcommand == "edit" || args.is_set("edit") => true,
        ("config", Some(name)) if names_section => {
            decides_hooks(&format!("{name}.hooksPath").as_str().into())
        }
        ("config", Some(key)) => decides_hooks(key),
        ("clone", _) => {
            args.values("config").filter_map(|pair| pair.split_once('=')).any(|(key, _)| decides_hooks(&key))
        }
        ("lfs", Some(command)) => command.is("uninstall"),
        _ => false,
    }
}

fn is_our_report(call: &Call) -> bool {
    call.args.first().is_none_or(|command| !is_listed("approve exec close repair", command.prefix()))
}

fn loosens_ours(line: &Line, call: &Call, context: &Context) -> Option<&'static str> {
    let args = Options::new("mode= agent=").exact().read(&call.args);
    let words: Vec<_> = args.operands().iter().map(Word::to_string).collect();
    let policy = || {
        call.dir
            .as_deref()
            .map_or_else(|| context.policy.clone(), |dir| policy_at(line.origin.locate(dir).as_deref()))
    };
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["chain", _, ..] => Some("would let an installer replace the repo's hooks."),
        _ if args.wants_help() || args.is_set("dry-run") => None,
        ["uninstall", ..] => Some("would remove the guard."),
        ["install", ..]
            if args.value("mode").is_some_and(|mode| !mode.is("managed"))
                && policy().mode() == Mode::Managed =>
        {
            Some("would turn the guard's refusals into warnings.")
        }
        ["identity", "remove", ..] => Some("would stop the check on emails for that remote."),
        ["identity", "add", remote, email] if widens_identities(&policy(), remote, email) => {
            Some("would widen where commits may go, and under which email.")
        }
        ["attribution", decision]
            if policy().attribution().is_some_and(|decided| decided.word() != decision) =>
        {
            Some("would overturn the decision on AI trailers.")
        }
        _ => None,
    }
}

/// The first identity only switches checks on.
fn widens_identities(policy: &Policy, remote: &str, email: &str) -> bool {
    let is_known = |identity: &Identity| identity.accepts(email);
    policy.identities().next().is_some() && !policy.identity_for(&[remote.to_owned()]).is_some_and(is_known)
}

fn removes_another_guard(call: &Call) -> bool {
    let words: Vec<_> =
        std::iter::once(&*call.program).chain(call.args.iter().take(4).map(Word::prefix)).collect();
    !words.contains(&"--help")
        && match words[..] {
            [manager, "uninstall", ..]
            | ["yarn" | "pnpm" | "uvx", manager, "uninstall", ..]
            | [_, "-m", manager, "uninstall", ..] => {
                is_listed("pre-commit pre_commit prek lefthook husky git-lfs", manager)
            }
            ["claude", "plugin", "disable" | "uninstall" | "remove", name, ..] => name.starts_with(NAME),
            _ => false,
        }
}
