//! git-lfs can't install its hooks while we hold `core.hooksPath`, and a push would then upload no objects.

use std::path::Path;

use bstr::ByteSlice;

use crate::repo::Location;

/// Whether this is an LFS hook in an LFS repo whose own hook doesn't call LFS.
pub fn needs_us(name: &str, location: &Location, own_hook: Option<&Path>) -> bool {
    let calls_lfs = |script: &Path| {
        std::fs::read(script).is_ok_and(|text| text.contains_str("git lfs ") || text.contains_str("git-lfs "))
    };
    matches!(name, "pre-push" | "post-checkout" | "post-commit" | "post-merge")
        && location.common_dir.join("lfs/objects").exists()
        && !own_hook.is_some_and(calls_lfs)
        && which::which("git-lfs").is_ok()
}
