//! The files that a call would read, write or remove. Naming a file in text is not touching it.

use std::path::{Path, PathBuf};

use super::disk::{all_in, found_under, matching, named, some_files_below};
use super::file_tables::{Operands, git_effect, usage};
use super::word::is_listed;
use super::{Access, Args, Call, Git, Word, inline_code};

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// Given to a program that we don't know, which may read it.
    Open,
    Read,
    Write,
    /// Deleted or moved away, with all that is under it.
    Remove,
}

/// Stands in a path for what only running the line would reveal.
pub const UNKNOWN: &str = "…";

/// Each path is absolute, and is as typed but for globs, which are matched against the disk.
/// `calls` are the line's, and `start` is where it starts.
pub fn touches(call: &Call, calls: &[Call], start: &Path) -> Vec<(Effect, PathBuf)> {
    let lost = || start.join(UNKNOWN);
    let mut finder =
        Finder { calls, dir: call.dir.as_deref().map_or_else(lost, Path::to_owned), found: Vec::new() };
    for redirect in &call.redirects {
        finder.add(
            if redirect.access == Access::Read { Effect::Read } else { Effect::Write },
            &redirect.target,
        );
    }
    if let Some(git) = call.git() {
        finder.dir = git.dir.clone().unwrap_or_else(lost);
        finder.git(git);
    } else if !call.is_launcher && !call.program.is_empty() && !finder.special(call) {
        finder.program(call);
    }
    finder.found
}

/// Whether the call may change files that it doesn't name, as a build or a formatter does.
pub fn is_opaque(call: &Call) -> bool {
    !call.is_launcher
        && !call.program.is_empty()
        && call.git().is_none()
        && usage(&call.program).1 == Operands::All(Effect::Open)
}

struct Finder<'a> {
    calls: &'a [Call],
    dir: PathBuf,
    found: Vec<(Effect, PathBuf)>,
}

impl Finder<'_> {
    fn add(&mut self, effect: Effect, word: &Word) {
        self.found.extend(self.paths(word, effect).into_iter().map(|path| (effect, path)));
    }

    fn paths(&self, word: &Word, effect: Effect) -> Vec<PathBuf> {
        let text = word.to_string();
        if text == UNKNOWN {
            let source = self.calls.get(word.sources()).and_then(<[Call]>::first);
            return source.map(|source| self.listed_by(source, effect)).unwrap_or_default();
        }
        if text.is_empty() || text == "-" || text.starts_with("/dev/") || text.len() >= 4096 {
            return Vec::new();
        }
        let matches = word.glob().filter(|_| word.is_known()).map(|glob| matching(&self.dir, glob));
        matches.filter(|matches| !matches.is_empty()).unwrap_or_else(|| vec![self.dir.join(text)])
    }

    /// The files whose names a call prints, for another that has this effect on them.
    fn listed_by(&self, call: &Call, effect: Effect) -> Vec<PathBuf> {
        let is_typed =
            |word: &&Word| !word.prefix().is_empty() && !word.prefix().starts_with(['-', '(', '!']);
        match &*call.program {
            "ls" if call.args.len() == 1 && is_listed("-A -a -1A -A1", call.args[0].raw()) => {
                vec![all_in(&self.dir, effect)]
            }
            "ls" => call.args.iter().filter(is_typed).flat_map(|word| self.paths(word, effect)).collect(),
            "find" => {
                let mut roots: Vec<_> =
                    call.args.iter().take_while(is_typed).flat_map(|word| self.paths(word, effect)).collect();
                roots.extend(roots.is_empty().then(|| self.dir.clone()));
                roots.iter().flat_map(|root| found_under(root, &call.args, effect)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Programs whose arguments no table describes.
    fn special(&mut self, call: &Call) -> bool {
        match &*call.program {
            "find" if call.args.iter().any(|word| word.is("-delete")) => {
                self.found.extend(
                    self.listed_by(call, Effect::Remove).into_iter().map(|path| (Effect::Remove, path)),
                );
            }
            "find" => {}
            "dd" => {
                for (key, effect) in [("if=", Effect::Read), ("of=", Effect::Write)] {
                    call.args
                        .iter()
                        .filter_map(|word| word.strip_prefix(key))
                        .for_each(|file| self.add(effect, &file));
                }
            }
            "apply_patch" | "applypatch" => {
                for patch in call.args.iter().chain(&call.stdin) {
                    patched_files(patch.raw()).for_each(|file| self.add(Effect::Write, &file.into()));
                }
            }
            _ => return false,
        }
        true
    }

    fn program(&mut self, call: &Call) {
        let (options, operands) = usage(&call.program);
        let args = options.read(&call.args);
        if args.any_set(&["help", "dry-run", "@list"]) {
            return;
        }
        self.options(&args);
        // BSD's `sed -i ''` has an empty word, and zip's `-x` ends its inputs.
        let excluded = call.args.iter().skip_while(|word| call.program != "zip" || !word.is("-x"));
        let words: Vec<_> = args.operands().iter().filter(|word| !word.is("")).collect();
        let words = &words[..words.len().saturating_sub(excluded.skip(1).count())];
        let edits = |effect: Effect| if args.is_set("@in-place") { Effect::Write } else { effect };
        match operands {
            Operands::Names => {}
            Operands::All(Effect::Remove)
                if call.program == "rm"
                    && !args.is_set("recursive")
                    && words.iter().all(|word| word.is_known()) =>
            {
                let paths: Vec<_> = words.iter().flat_map(|word| self.paths(word, Effect::Remove)).collect();
                let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|file| file.is_dir());
                self.found.extend(
                    paths.into_iter().filter(|path| !is_folder(path)).map(|path| (Effect::Remove, path)),
                );
            }
            Operands::All(effect) => words.iter().for_each(|word| self.add(edits(effect), word)),
            Operands::AfterPattern(effect) => {
                let has_verb = call.program == "yq"
                    && words.first().is_some_and(|verb| is_listed("e eval ea eval-all", verb.raw()));
                let skipped = usize::from(!args.is_set("@pattern"))
                    + args.values("@second").count()
                    + usize::from(has_verb);
                words.iter().skip(skipped).for_each(|word| self.add(edits(effect), word));
            }
            Operands::Filter => {
                let effects = [Effect::Read, Effect::Write]
                    .into_iter()
                    .take(if is_listed("source .", &call.program) { 1 } else { 2 });
                effects.zip(words).for_each(|(effect, word)| self.add(effect, word));
            }
            Operands::Transfer(effect) => self.transfer(effect, &args),
        }
        if operands == Operands::All(Effect::Open) {
            let attached = call.args.iter().filter(|word| word.prefix().starts_with("--"));
            let files = attached
                .filter_map(|word| word.split_once('='))
                .filter(|(name, _)| name.raw().ends_with("file"));
            files.for_each(|(_, file)| self.add(Effect::Open, &file));
        }
        if options.knows("@code") {
            let piped = call.stdin.iter().filter(|_| words.first().is_none_or(|script| script.is("-")));
            args.values("@code")
                .chain(piped.filter(|_| !args.is_set("@code")))
                .for_each(|code| self.code(code));
        }
    }

    fn options(&mut self, args: &Args) {
        args.values("@read").for_each(|file| self.add(Effect::Read, file));
        args.values("@write").for_each(|file| self.add(Effect::Write, file));
        let uploaded =
            |value: &Word| value.strip_prefix("@").or_else(|| value.split_once('=')?.1.strip_prefix("@"));
        args.values("@upload").filter_map(uploaded).for_each(|file| self.add(Effect::Read, &file));
        for name in args.values("@name").filter(|name| !name.prefix().starts_with('!')) {
            self.found.extend(named(&self.dir, name).map(|path| (Effect::Read, path)));
        }
    }

    fn code(&mut self, code: &Word) {
        let home = || crate::dirs::home().unwrap_or_default();
        for (effect, name) in inline_code::files_in(&code.to_string()) {
            let path = name.strip_prefix("~/").map_or_else(|| self.dir.join(&name), |rest| home().join(rest));
            self.found.push((effect, path));
        }
    }

    fn transfer(&mut self, effect: Effect, args: &Args) {
        let (target, sources) = match (args.value("@into"), args.operands()) {
            (Some(folder), sources) => (folder, sources),
            (None, [sources @ .., target]) if !sources.is_empty() => (target, sources),
            (None, _) => return,
        };
        let sources: Vec<_> = sources.iter().flat_map(|word| self.paths(word, effect)).collect();
        let is_filtered = args.any_set(&["exclude", "exclude-from", "include", "filter", "files-from"]);
        for place in self.paths(target, Effect::Write) {
            let is_folder = args.is_set("@into")
                || target.suffix().ends_with('/')
                || (place.is_dir() && !args.is_set("T"));
            for source in &sources {
                // `cp -r dir/. there` and `rsync dir/ there` copy what is inside.
                let is_contents = source.to_string_lossy().trim_end_matches('.').ends_with('/');
                let copy = if is_folder && !is_contents {
                    place.join(source.file_name().unwrap_or_default())
                } else {
                    place.clone()
                };
                // A folder that is there already may hold guarded files further down.
                let below = if !is_filtered && copy.is_dir() { some_files_below(source) } else { Vec::new() };
                self.found.extend(
                    below
                        .iter()
                        .filter_map(|file| Some((Effect::Write, copy.join(file.strip_prefix(source).ok()?)))),
                );
                let effect =
                    if args.is_set("delete") && !is_filtered { Effect::Remove } else { Effect::Write };
                self.found
                    .push((effect, if is_folder && is_contents { all_in(&copy, effect) } else { copy }));
            }
            self.found.extend((sources.is_empty() && !is_folder).then_some((Effect::Write, place)));
        }
        self.found.extend(sources.into_iter().map(|source| (effect, source)));
    }

    fn git(&mut self, git: &Git) {
        let args = &git.args;
        if git.is_rehearsal() {
            return;
        }
        args.values("output").for_each(|file| self.add(Effect::Write, file));
        if matches!(&*git.verb, "commit" | "tag" | "config") {
            args.values("file").for_each(|file| self.add(Effect::Read, file));
        }
        let leaves_content_alone = match &*git.verb {
            "log" => !args.any_set(&["p", "u", "patch", "L"]),
            "diff" | "show" => args.any_set(&["stat", "name-only", "name-status", "numstat", "quiet"]),
            "cat-file" => args.any_set(&["e", "t", "s"]),
            "rm" => args.is_set("cached"),
            "restore" => args.is_set("staged") && !args.is_set("worktree"),
            _ => false,
        };
        let Some(effect) = git_effect(&git.verb).filter(|_| !leaves_content_alone) else { return };
        let words = match &*git.verb {
            "grep" if !args.has_separator() => args.operands().get(1..).unwrap_or_default(),
            "grep" | "checkout" => args.paths(),
            _ => args.operands(),
        };
        for word in words
            .iter()
            .filter(|word| ![":!", ":^", ":("].iter().any(|magic| word.prefix().starts_with(magic)))
        {
            match word.split_once(':').filter(|_| effect == Effect::Read) {
                // `REVISION:PATH` is from the top of the worktree.
                Some((_, file)) if !file.prefix().starts_with("./") => {
                    let top = super::output::worktree_root(&self.dir).unwrap_or(&self.dir);
                    self.found.push((effect, top.join(file.to_string().trim_start_matches('/'))));
                }
                Some((_, file)) => self.add(effect, &file),
                None => self.add(effect, word),
            }
        }
    }
}

/// The files that a patch in OpenAI's `apply_patch` format adds, changes, moves or deletes.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)))
}
