use std::path::Path;

use anyhow::Result;

use super::line::{Line, shown_call};
use super::{Context, Event, Finding, Layer, Rule};
use crate::policy::{Level, glob_matches};
use crate::shell::{Call, Gh, Git, Options, Word, normalize};

pub const RULE: Rule = Rule {
    name: "destroy-history",
    layer: Layer::Shim(Level::Deny),
    summary: "Rewriting all of history, or destroying the means to recover it",
    details: "The reflog and unreachable objects are how git undoes mistakes. Refused: `filter-branch`, \
              `filter-repo`, `reflog expire` and `delete`, `gc --prune=now`, `prune`, removing `.git` or the folder \
              that holds this repository, `push --force`, `+ref`, `--mirror`, and `gh repo delete`. \
              `--force-with-lease` is left to `force-push`, which asks.",
    stops: &["git push --force", "git gc --prune=now", "rm -rf .git"],
    passes: &["git gc", "git fetch --prune", "rm -f .git/index.lock"],
    check,
};

const REMOVERS: [&str; 6] = ["rm", "unlink", "shred", "trash", "trash-put", "rimraf"];
/// What in a git folder holds history.
const HISTORY: [&str; 9] =
    ["objects", "objects/pack", "refs", "refs/heads", "logs", "logs/HEAD", "packed-refs", "reftable", "HEAD"];

fn check(event: &Event, context: &Context) -> Result<Vec<Finding>> {
    let Event::Line(line) = event else { return Ok(Vec::new()) };
    Ok(line.check_calls(|_, call| {
        let found = if let Some(git) = call.git() {
            by_git(git).map(|(cost, step)| (cost, format!("{} {step}", line.git_like(git))))
        } else if call.gh().is_some_and(deletes_remote_repository) {
            Some(("would delete a repository on GitHub, with its issues and pull requests.", "gh repo view".to_owned()))
        } else {
            let cost = "would delete a repository's history, with every commit and stash that was not pushed.";
            removes_history(line, call, context.place).then(|| (cost, "git log --oneline --all --not --remotes".to_owned()))
        };
        Ok(found.map(|(cost, remedy)| Finding::new(format!("{} {cost}", shown_call(call)), remedy)))
    }))
}

/// What the call would cost, and what to run instead.
fn by_git(git: &Git) -> Option<(&'static str, &'static str)> {
    const PRUNES: &str = "would delete the unreachable commits from which a bad reset, rebase or deletion is undone.";
    let args = &git.args;
    let is_now = |when: Option<&Word>| when.is_some_and(|when| when.is("now") || when.is("all"));
    let prunes_now = || match args.value("prune") {
        None => !args.is_negated("prune") && is_now(git.config_value("gc.pruneExpire")),
        when => is_now(when),
    };
    Some(match (&*git.verb, git.subcommand) {
        _ if git.is_rehearsal() => return None,
        ("filter-branch" | "filter-repo", _) => {
            ("would rewrite the whole history, so that no other clone matches it.", "log --oneline -20")
        }
        ("reflog", "expire" | "delete" | "drop") => ("would erase the record from which lost commits are found.", "reflog"),
        ("gc", _) if prunes_now() => (PRUNES, "gc"),
        ("prune", _) => (PRUNES, "gc"),
        ("push", _) if args.is_set("mirror") => {
            ("would overwrite or delete every ref on the remote that differs from this clone.", "push --dry-run --mirror")
        }
        ("push", _) if args.is_set("force") || args.operands().iter().any(|word| word.prefix().starts_with('+')) => (
            "would overwrite whatever others have pushed. Fetch and rebase; if a rewrite is meant, \
             `--force-with-lease` asks the user.",
            "fetch",
        ),
        _ => return None,
    })
}

fn deletes_remote_repository(gh: &Gh) -> bool {
    // In `repos/$REPO/pages`, the variable holds both the owner and the name.
    const SETTINGS: [&str; 5] = ["subscription", "pages", "vulnerability-alerts", "automated-security-fixes", "interaction-limits"];
    let names_repository = || match gh.endpoint().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "repos", "…"] => true,
        [.., "repos", owner, name] => owner != "…" || !SETTINGS.contains(&name),
        _ => false,
    };
    gh.does("repo", "delete") || (gh.does("api", "") && gh.method().as_deref() == Some("DELETE") && names_repository())
}

fn removes_history(line: &Line, call: &Call, place: &Path) -> bool {
    if call.program == "find" {
        return call.args.iter().any(|word| word.is("-delete")) && finds_history(call);
    }
    if !REMOVERS.contains(&&*call.program) {
        return false;
    }
    let args = Options::new("r,R,recursive").read(&call.args);
    let takes_folders = call.program != "rm" || args.is_set("recursive");
    let holds_this_repository = |word: &Word| {
        // A link is removed, not followed, so only the folder above it is resolved.
        let real = call.path_of(word).and_then(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
        real.is_some_and(|path| place.starts_with(path)) && place.join(".git").is_dir()
    };
    !args.wants_help()
        && args.operands().iter().any(|word| {
            ((takes_folders || word.glob().is_none()) && is_history(call, word))
                || (takes_folders && holds_this_repository(word))
                || (!word.is_known() && line.sources(word).first().is_some_and(finds_history))
        })
}

/// Whether a path or glob names a git folder, or a part of one that holds history.
fn is_history(call: &Call, word: &Word) -> bool {
    let text = word.glob().map_or_else(|| word.to_string(), str::to_owned);
    let path = normalize(&call.dir.as_deref().unwrap_or(Path::new("")).join(text));
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    let fits = |part: &str, name: &str| part == name || (word.glob().is_some() && glob_matches(part, name.as_bytes()));
    // A glob matches a leading dot only by spelling it.
    let Some(at) = parts.iter().rposition(|part| part.starts_with('.') && fits(part, ".git")) else { return false };
    let inside = &parts[at + 1..];
    let is_part = |name: &&str| {
        name.split('/').count() == inside.len() && name.split('/').zip(inside).all(|(name, part)| fits(part, name))
    };
    inside.is_empty() || HISTORY.iter().any(is_part)
}

/// Whether a `find` selects git folders, rather than passing over them.
fn finds_history(find: &Call) -> bool {
    if find.program != "find" {
        return false;
    }
    let words: Vec<_> = find.args.iter().map(|word| word.text().unwrap_or_default()).collect();
    let roots = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
    let selects_by_name = |at: usize| {
        let is_negated = at > 0 && matches!(words[at - 1], "!" | "-not");
        let is_passed_over = || words[at..].windows(2).any(|pair| matches!(pair, ["-prune", "-o" | "-or"]));
        matches!(words[at..], ["-name" | "-iname", ".git", ..]) && !is_negated && !is_passed_over()
    };
    let is_filtered = words.iter().any(|word| matches!(*word, "-name" | "-iname" | "-path" | "-regex" | "-empty" | "-size"));
    (0..words.len()).any(selects_by_name) || (!is_filtered && find.args[..roots].iter().any(|root| is_history(find, root)))
}
