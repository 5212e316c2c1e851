//! The insides of the `guard-dispatch` binary. They are not a stable API.
pub mod shell;
