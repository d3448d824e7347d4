//! Printing warnings, with many of one kind folded into one line.

use std::collections::BTreeMap;

use super::console::say_warning;
use crate::config::Environment;
use crate::model::text::counted;
use crate::model::warning::Warning;
use crate::render::words;

/// More warnings of one kind than this are folded.
const LISTED: usize = 3;

/// More lines about one agent than this are folded too, whatever they say.
const LINES_FOR_AN_AGENT: usize = 10;

pub fn print(warnings: &[Warning], env: &Environment, in_full: bool) {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    warnings.iter().for_each(|warning| kinds.entry(warning.kind()).or_default().push(warning));
    let mut by_agent = BTreeMap::<_, Vec<_>>::new();
    for ((agent, _), alike) in kinds {
        let lines = by_agent.entry(agent).or_default();
        if in_full || alike.len() <= LISTED {
            lines.extend(alike.iter().map(|warning| words::warning(warning, env)));
        } else {
            lines.push(format!(
                "{} (and {} like it; -v lists them)",
                words::warning(alike[0], env),
                counted(alike.len() - 1, "other")
            ));
        }
    }
    for (agent, mut lines) in by_agent {
        if let Some(agent) = agent.filter(|_| !in_full && lines.len() > LINES_FOR_AN_AGENT + 1) {
            lines.truncate(LINES_FOR_AN_AGENT);
            lines.push(format!("{agent}: there are more warnings; -v lists them"));
        }
        lines.iter().for_each(|line| say_warning(line));
    }
}
