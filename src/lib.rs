//! The insides of the `guard-dispatch` binary. They are not a stable API.

pub mod agents;
pub mod cli;
pub mod dirs;
pub mod files;
pub mod gate;
pub mod hooks;
pub mod patterns;
pub mod policy;
pub mod repo;
pub mod rules;
pub mod secrets;
pub mod sessions;
pub mod setup;
pub mod shell;
pub mod state;
pub mod terminal;
pub mod text;
