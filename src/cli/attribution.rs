//! `attribution`: this repo's decision on AI trailers.

use anstream::println;
use clap::Args;

use super::{Status, one_of};
use crate::policy::{self, Attribution, Keyword};
use crate::repo::Repo;
use crate::rules;

/// Record whether this repo's commits credit AI agents
#[derive(Args)]
pub struct SetAttribution {
    /// exclude refuses agents' trailers, include pins one on their commits, default leaves messages alone
    #[arg(value_parser = one_of(Attribution::ALL))]
    decision: Attribution,
}

impl SetAttribution {
    pub fn run(self) -> Status {
        let repo = Repo::here()?;
        let decision = policy::edit::set(
            &policy::clone_file(&repo.location.common_dir),
            "attribution",
            Some(self.decision),
        )?;
        // Claude Code's own settings are planned here, before anything is written.
        decision.apply()?;
        println!("Attribution in this repo: {}.", self.decision);
        if let Some(in_force) =
            rules::policy_at(Some(&repo.location)).attribution().filter(|&in_force| in_force != self.decision)
        {
            println!("{} says {in_force}, which is tighter and stays in force.", policy::TEAM_FILE);
        }
        Ok(0)
    }
}
