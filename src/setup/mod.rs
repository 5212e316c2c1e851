//! Installing and uninstalling.

pub mod agents;
pub mod binary;
pub mod displaced;
pub mod git_config;
pub mod hook_folder;
pub mod install;
pub mod plan;
pub mod uninstall;
pub mod upkeep;
