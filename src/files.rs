//! Writing files so that a crash or a full disk leaves either the old contents or the new.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::text::{digest, shown_path};

/// A change to one of the user's files: planned first, so that a bad file stops everything before any write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub path: PathBuf,
    /// What the plan was made from; `None` when there was no file.
    pub before: Option<Vec<u8>>,
    /// `None` removes the file.
    pub after: Option<Vec<u8>>,
}

impl Edit {
    pub fn plan(
        path: impl Into<PathBuf>,
        change: impl FnOnce(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
    ) -> Result<Self> {
        let path = path.into();
        let before = read_if_present(&path)?;
        let after =
            change(before.as_deref()).with_context(|| format!("cannot change {}", shown_path(&path)))?;
        Ok(Self { path, before, after })
    }

    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// Backs the file up under the state folder, then replaces it, keeping its mode and any symlink to it.
    pub fn apply(&self) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        let target = link_target(&self.path);
        anyhow::ensure!(
            read_if_present(&target)? == self.before,
            "{} changed meanwhile; run the command again",
            shown_path(&self.path)
        );
        if let Some(before) = &self.before {
            let place = &digest([target.as_os_str().as_encoded_bytes()])[..8];
            let name = format!("{}.{place}", target.file_name().unwrap_or_default().display());
            write_private(&crate::dirs::state()?.join("backups").join(name), before)?;
        }
        match &self.after {
            Some(after) => write(&target, after),
            None => remove_if_present(&target),
        }
    }
}

/// The file that a path leads to, even where the last link dangles.
pub fn link_target(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", shown_path(path))),
    }
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", shown_path(path))),
    }
}

/// The paths in a folder; none when it is missing or unreadable.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Replaces a file durably, keeping its mode and owner, and creates its folder.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    use std::os::unix::fs::MetadataExt;
    replace(path, 0o777, |file| {
        if let Ok(old) = fs::metadata(path) {
            // Only root may give a file away, and only root needs to.
            _ = std::os::unix::fs::fchown(&*file, Some(old.uid()), Some(old.gid()));
            file.set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.sync_all()
    })
}

/// Replaces a state file that only the user may read.
pub fn write_private(path: &Path, contents: &[u8]) -> Result<()> {
    replace(path, 0o700, |file| {
        file.set_permissions(Permissions::from_mode(0o600))?;
        file.write_all(contents)
    })
}

/// Has `fill` write a temporary file, then renames that over `path`.
pub fn replace(
    path: &Path,
    folder_mode: u32,
    fill: impl FnOnce(&mut fs::File) -> std::io::Result<()>,
) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        DirBuilder::new().recursive(true).mode(folder_mode).create(folder)?;
        let mut file =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        fill(file.as_file_mut())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", shown_path(path)))
}
