//! Tests through real git and the built binary.

mod corpus;
mod shell_options;
mod shell_property;
pub mod support;
