//! Tests through real git and the built binary.

mod corpus;
mod attribution;
mod branches;
mod config;
mod formats;
mod identity;
mod new_file;
mod ordinary_work;
mod shell_options;
mod shell_property;
pub mod support;
