//! The lines at the end of a git config file that hand `core.hooksPath` to us.
//!
//! husky rewrites the plain setting on every `npm install`, and git puts a new key in the last `[core]`. So we
//! end the file with a `[core]` for it to write to, and after that an include, which wins. The comment keeps
//! `--unset` from dropping that section. If the included file goes missing, git falls back to the repo's own hooks.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use crate::files::Edit;
use crate::repo::hooks_path::INCLUDED_FILE;
use crate::repo::os_path;

const SECTION: &[u8] = b"[core]";
const COMMENT: &[u8] = b"# guard-dispatch: keep this section above the include";
const INCLUDE: &[u8] = b"[includeIf \"gitdir:**\"]";

/// The file that `git config --global` writes.
pub fn global_file() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os("GIT_CONFIG_GLOBAL") {
        let is_special = Path::new(&chosen).metadata().is_ok_and(|file| !file.is_file());
        anyhow::ensure!(!is_special && !chosen.is_empty(), "GIT_CONFIG_GLOBAL does not name a regular file");
        return Ok(chosen.into());
    }
    let classic = crate::dirs::home()?.join(".gitconfig");
    let xdg = crate::dirs::config_home()?.join("git/config");
    Ok(if !classic.exists() && xdg.exists() { xdg } else { classic })
}

/// A path as a config value.
pub fn value(path: &Path) -> Vec<u8> {
    let escaped =
        path.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
    [b"\"", &escaped[..], b"\""].concat()
}

fn is_our_path(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"path") && line.contains_str(INCLUDED_FILE)
}

/// The hook folder that this config file names.
pub fn folder_in(config: &Path) -> Option<PathBuf> {
    let included = crate::repo::hooks_path::included_files(&std::fs::read(config).ok()?);
    included
        .iter()
        .map(|file| os_path(file))
        .rfind(|file| file.ends_with(INCLUDED_FILE))?
        .parent()
        .map(Path::to_owned)
}

/// Puts our lines last, unless they already win.
pub fn take(config: &Path, folder: &Path) -> Result<Edit> {
    let path_line = [b"\tpath = ", &value(&folder.join(INCLUDED_FILE))[..]].concat();
    Edit::plan(config, |before| {
        let before = before.unwrap_or_default();
        let later = before.rsplit_once_str(&path_line).map(|(_, later)| later.to_ascii_lowercase());
        if later.is_some_and(|later| {
            !["[core", "[include", "hookspath"].iter().any(|rival| later.contains_str(rival))
        }) {
            return Ok(Some(before.to_vec()));
        }
        let rest = without_ours(before);
        let ours = [SECTION, &[b"\t", COMMENT].concat(), INCLUDE, &path_line].join(&b'\n');
        // A file with no final line break gets none, which is how `release` knows to take ours back.
        let is_open_ended = rest.last().is_some_and(|&last| last != b'\n');
        Ok(Some(if is_open_ended { [&rest, &b"\n"[..], &ours] } else { [&rest, &ours[..], b"\n"] }.concat()))
    })
}

/// Takes our lines out and leaves every other byte. `we_created` removes a file that then holds nothing.
pub fn release(config: &Path, we_created: bool) -> Result<Edit> {
    Edit::plan(config, |before| Ok(before.map(without_ours).filter(|rest| !(we_created && rest.is_empty()))))
}

fn without_ours(config: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = config.lines_with_terminator().collect();
    let is_ours = |line: &[u8]| line.trim_ascii() == COMMENT || is_our_path(line);
    let mut rest = Vec::new();
    for section in lines.chunk_by(|_, next| !next.trim_ascii_start().starts_with(b"[")) {
        // A section that git has since put a key in stays.
        let holds_only_ours = section[1..].iter().any(|line| is_ours(line))
            && [SECTION, INCLUDE].contains(&section[0].trim_ascii())
            && section[1..]
                .iter()
                .all(|line| is_ours(line) || matches!(line.trim_ascii().first(), None | Some(b'#' | b';')));
        section[usize::from(holds_only_ours)..]
            .iter()
            .filter(|line| !is_ours(line))
            .for_each(|line| rest.extend_from_slice(line));
    }
    if !config.ends_with(b"\n") && rest.ends_with(b"\n") {
        rest.pop();
    }
    rest
}
