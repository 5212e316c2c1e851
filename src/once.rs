//! Facts that are fetched lazily, once.

use std::cell::OnceCell;

use anyhow::Result;

/// std's `get_or_try_init` is not stable yet. A failure is not remembered.
pub fn get_or_fetch<T>(cell: &OnceCell<T>, fetch: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(known) = cell.get() {
        return Ok(known);
    }
    let fetched = fetch()?;
    Ok(cell.get_or_init(|| fetched))
}
