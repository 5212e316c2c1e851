//! A file that an agent's tool call would read, write or remove.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::line::{MOST_FINDINGS, shown_call};
use super::origin::Origin;
use super::{Event, Finding};
use crate::files::link_target;
use crate::repo::Location;
use crate::shell::{Call, Effect, normalize};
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

/// With every link followed, as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let path = link_target(path);
        let known = path
            .ancestors()
            .skip(1)
            .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
        normalize(&known.unwrap_or(path))
    })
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

    /// A finding for each file that `objection` has something to say about: it gives the end of a sentence that
    /// has named the file, and a remedy.
    pub fn check(&self, mut objection: impl FnMut(&Touch) -> Option<(String, String)>) -> Vec<Finding> {
        let mut seen = HashSet::new();
        let finding = |touch: &Touch, (why, remedy): (String, String)| {
            let doer = self
                .call_of(touch)
                .filter(|call| !call.program.is_empty())
                .map_or("This".to_owned(), shown_call);
            let deed = match touch.effect {
                Effect::Open | Effect::Read => "read",
                Effect::Write => "change",
                Effect::Remove => "remove",
            };
            let path = touch
                .path
                .strip_prefix(self.origin.project)
                .ok()
                .filter(|inside| inside.file_name().is_some());
            let path = excerpt(path.unwrap_or(&touch.path).as_os_str().as_encoded_bytes());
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
