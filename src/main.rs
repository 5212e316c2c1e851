//! Picks the hook, the shim or the command line from the program's name and first argument.

// Rust's own start-up reads /proc/self/maps and sets up signal stacks: a tenth of a hook call that has nothing to do.
#![cfg_attr(not(test), no_main)]

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use guard_dispatch::{agents, cli, hooks};

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: the C runtime passes `count` valid strings.
    let word = |index: c_int| unsafe { CStr::from_ptr(*words.add(index as usize)) };
    let args: Vec<OsString> =
        (0..count).map(|index| OsStr::from_bytes(word(index).to_bytes()).into()).collect();
    // Unlike returning, this flushes stdout.
    std::process::exit(match hooks::Call::from_args(&args) {
        Some(call) => call.run(),
        None if let Some(words) = agents::shim_words(&args) => agents::shim(words),
        None => cli::run(args),
    })
}
