//! Tests through real git and the built binary.
