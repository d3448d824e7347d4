//! The filters that reporting commands share.

use std::path::PathBuf;

use crate::config::Environment;
use crate::model::time::Time;
use crate::query::{self, Filter};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Keep only this agent; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub agent: Vec<String>,
    /// Keep only what is in or below this folder
    #[arg(long, value_name = "PATH")]
    pub project: Option<PathBuf>,
    /// Start at a date, a time or an age such as 3d, in local time
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| query::parse_since(text, &jiff::ZonedDateTime::now()))]
    pub since: Option<Time>,
    /// End at a date, which is included, a time or an age
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| query::parse_until(text, &jiff::ZonedDateTime::now()))]
    pub until: Option<Time>,
    /// Give at most N rows
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

impl Filters {
    pub fn resolve(self, env: &Environment) -> Filter {
        let Self { agent, project, since, until, limit } = self;
        Filter {
            agents: agent,
            project: project.map(|path| query::folder(&path, env)),
            since,
            until,
            limit,
            ..Filter::default()
        }
    }
}
