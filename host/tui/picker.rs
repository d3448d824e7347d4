//! Choosing the project or the agent to keep, or a file whose changes are wanted.

use std::collections::HashMap;

use super::list::{Filters, List};
use super::query::Query;
use crate::config::Environment;
use crate::model::project;
use crate::model::session::Session;

#[derive(Clone, Copy, PartialEq)]
pub enum Facet {
    Project,
    Agent,
    File,
    /// The agent that the selected session is handed to.
    Successor,
}

pub struct Choice {
    /// None for all.
    pub value: Option<String>,
    pub label: String,
    /// Of sessions; for a file, of edits.
    pub count: usize,
}

pub struct Picker {
    pub facet: Facet,
    /// The last active first.
    choices: Vec<Choice>,
    pub query: Query,
    pub selected: usize,
}

impl Facet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Agent | Self::Successor => "agent",
            Self::File => "file",
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Project { Self::Agent } else { Self::Project }
    }

    pub fn filter(self, filters: &mut Filters) -> &mut Option<String> {
        match self {
            Self::Project => &mut filters.project,
            Self::Agent | Self::Successor => &mut filters.agent,
            Self::File => &mut filters.file,
        }
    }

    fn of(self, session: &Session) -> Option<&String> {
        if self == Self::Project { session.project.as_ref() } else { Some(&session.agent) }
    }
}

impl Picker {
    pub fn new(facet: Facet, list: &List, env: &Environment) -> Self {
        let mut others = list.filters.clone();
        let current = facet.filter(&mut others).take();
        let mut choices = vec![Choice { value: None, label: format!("All {}s", facet.name()), count: 0 }];
        let mut places = HashMap::new();
        for session in list.sessions().filter(|session| others.passes(session)) {
            choices[0].count += 1;
            let Some(value) = facet.of(session) else { continue };
            let place = *places.entry(value).or_insert_with(|| {
                let label = match facet {
                    Facet::Project | Facet::File => env.abbreviate(value),
                    Facet::Agent | Facet::Successor => format!("{value:9} {}", session.agent_name),
                };
                choices.push(Choice { value: Some(value.clone()), label, count: 0 });
                choices.len() - 1
            });
            choices[place].count += 1;
        }
        let selected = choices.iter().position(|choice| choice.value == current).unwrap_or(0);
        Self { facet, choices, query: Query::default(), selected }
    }

    pub fn of_files(files: &[(String, usize)], env: &Environment) -> Self {
        let choice = |(path, count): &(String, usize)| Choice {
            value: Some(path.clone()),
            label: env.abbreviate(path),
            count: *count,
        };
        Self { facet: Facet::File, choices: files.iter().map(choice).collect(), query: Query::default(), selected: 0 }
    }

    /// `agents` are ids and names.
    pub fn of_successors(agents: &[(String, String)]) -> Self {
        let choice = |(id, name): &(String, String)| Choice {
            value: Some(id.clone()),
            label: format!("{id:9} {name}"),
            count: 0,
        };
        Self {
            facet: Facet::Successor,
            choices: agents.iter().map(choice).collect(),
            query: Query::default(),
            selected: 0,
        }
    }

    /// Those whose name starts with what was typed come first.
    pub fn matching(&self) -> Vec<&Choice> {
        let is_offered = |choice: &&Choice| {
            self.query.is_empty() || choice.value.is_some() && self.query.is_in(&choice.label.to_lowercase())
        };
        let mut matching: Vec<_> = self.choices.iter().filter(is_offered).collect();
        matching.sort_by_key(|choice| {
            let name = choice.value.as_deref().map_or("", project::name);
            self.query
                .places(name)
                .next()
                .map(|place| (place.start > 0, place.end < name.len()))
                .unwrap_or((true, true))
        });
        matching
    }

    pub fn step(&mut self, rows: isize) {
        self.selected = self.selected.saturating_add_signed(rows).min(self.matching().len().saturating_sub(1));
    }
}
