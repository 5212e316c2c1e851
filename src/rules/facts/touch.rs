//! A file that an agent's tool call would read, write or remove.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::line::MOST_FINDINGS;
use super::origin::Origin;
use crate::paths::{normalize, path_bytes, real_path};
use crate::repo::Location;
use crate::rules::{Event, Finding};
use crate::shell::{Call, Effect, UNKNOWN, is_listed, is_opaque};
use crate::text::excerpt;

pub struct Touch {
    pub effect: Effect,
    /// Absolute, with no link followed.
    pub path: PathBuf,
    /// The position of its call in the line; `None` for a file tool.
    pub call: Option<usize>,
    typed: PathBuf,
    real: OnceCell<PathBuf>,
}

impl Touch {
    pub fn new(effect: Effect, typed: PathBuf, call: Option<usize>) -> Self {
        Self { effect, path: normalize(&typed), call, typed, real: OnceCell::new() }
    }

    pub fn changes(&self) -> bool {
        self.effect >= Effect::Write
    }

    /// Where the path really leads. A link is removed, not followed.
    pub fn real(&self) -> &Path {
        self.real.get_or_init(|| match (self.effect, self.typed.parent().zip(self.typed.file_name())) {
            (Effect::Remove, Some((folder, name))) => real_path(folder).join(name),
            _ => real_path(&self.typed),
        })
    }

    /// A file may be guarded under either.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&*self.path).chain(Some(self.real()).filter(|&real| real != self.path))
    }

    /// The repository that it lies in, or is the top of.
    pub fn repo(&self, origin: &Origin) -> Option<Rc<Location>> {
        let real = self.real();
        origin.locate(if real.symlink_metadata().is_ok_and(|file| file.is_dir()) {
            real
        } else {
            real.parent()?
        })
    }
}

/// All that one tool call touches, be it a shell line or a file tool.
#[derive(Clone, Copy)]
pub struct Touches<'a> {
    pub origin: &'a Origin<'a>,
    pub list: &'a [Touch],
    pub calls: &'a [Call],
}

impl<'a> Event<'a> {
    pub fn touches(&self) -> Option<Touches<'a>> {
        match *self {
            Event::Line(line) => Some(line.touches()),
            Event::FileTool(touches) => Some(touches),
            _ => None,
        }
    }
}

impl Touches<'_> {
    pub fn call_of(&self, touch: &Touch) -> Option<&Call> {
        touch.call.map(|position| &self.calls[position])
    }

    /// Whether it lies in a git folder that isn't there yet, and that an earlier call in the line would make.
    pub fn is_in_new_repo(&self, touch: &Touch) -> bool {
        let makes_one = |call: &Call| match call.git() {
            Some(git) => is_listed("init clone", &git.verb),
            None => is_opaque(call) || is_listed("cp rsync tar unzip gh", &call.program),
        };
        let git_folder = touch.path.ancestors().find(|folder| folder.ends_with(".git"));
        git_folder.is_some_and(|folder| !folder.iter().any(|part| part == UNKNOWN) && !folder.exists())
            && self.calls[..touch.call.unwrap_or(0)].iter().rev().take(100).any(makes_one)
    }

    /// A finding for each file that `objection` has something to say about: it gives the end of a sentence that
    /// has named the file, and a remedy.
    pub fn check(&self, mut objection: impl FnMut(&Touch) -> Option<(String, String)>) -> Vec<Finding> {
        let mut seen = HashSet::new();
        let finding = |touch: &Touch, (why, remedy): (String, String)| {
            // Only the program: what it writes to a guarded file may well be a secret.
            let program = self.call_of(touch).map(|call| &call.program).filter(|program| !program.is_empty());
            let doer = program.map_or("This".to_owned(), |program| format!("`{}`", excerpt(program)));
            let deed = match touch.effect {
                Effect::Open | Effect::Read => "read",
                Effect::Write => "change",
                Effect::Remove => "remove",
            };
            let known = touch.path.ancestors().find(|path| !path.ends_with(UNKNOWN)).unwrap_or(&touch.path);
            let inside =
                known.strip_prefix(self.origin.project).ok().filter(|inside| inside.file_name().is_some());
            let path = excerpt(path_bytes(inside.unwrap_or(known)));
            let path = if known == touch.path { path } else { format!("files in {path}") };
            Finding::new(format!("{doer} would {deed} {path}, {why}"), remedy)
        };
        let objections = self.list.iter().filter_map(|touch| Some((touch, objection(touch)?)));
        objections
            .filter(|(touch, _)| seen.insert(&touch.path))
            .take(MOST_FINDINGS)
            .map(|(touch, found)| finding(touch, found))
            .collect()
    }
}
