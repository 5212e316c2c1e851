//! Our own copies of the binary. The hooks never link to the user's, which another tool's installer could
//! overwrite through the link, and which `cargo uninstall` would take away together with the chain.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{dirs, files};

/// The copy that shims run, and that an ordinary user's hook folders share.
pub fn shared_copy() -> Result<PathBuf> {
    Ok(dirs::data()?.join("bin").join(dirs::NAME))
}

pub fn is_current(copy: &Path) -> Result<bool> {
    let running = std::env::current_exe()?;
    Ok(copy.canonicalize().is_ok_and(|copy| copy == running)
        || (crate::repo::hooks_path::is_runnable(copy) && std::fs::read(copy)? == std::fs::read(running)?))
}

/// Renames the new copy into place, so hooks that are running keep the old one.
pub fn copy_to(path: &Path) -> Result<()> {
    let mut running = File::open(std::env::current_exe()?)?;
    files::replace(path, 0o777, |copy| {
        std::io::copy(&mut running, copy)?;
        copy.set_permissions(Permissions::from_mode(0o555))?;
        copy.sync_all()
    })
}

/// File modes don't stop root, so there each hook folder needs a copy that only it can lose.
pub fn is_root() -> bool {
    // SAFETY: only reads process state.
    unsafe { libc::geteuid() == 0 }
}
