//! The tools and their arguments, from which come both their schemas and the checks of what is sent.

use anyhow::{Result, bail};
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use super::answers::{self, Arguments, Prepared};
use crate::config::Environment;
use crate::model::text::{abridged, one_line};

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    /// The first is required if `needs_first`.
    parameters: &'static [Parameter],
    needs_first: bool,
    pub prepare: fn(Arguments, &Environment) -> Result<Prepared>,
}

/// A name, a sort, and what to send.
struct Parameter(&'static str, Sort, &'static str);

enum Sort {
    Text,
    /// From this least one on.
    Number(u64),
    OneOf(&'static [&'static str]),
}

const AGENT: Parameter =
    Parameter("agent", Sort::Text, "only this agent's sessions, by its id, such as claude or codex");
const SINCE: Parameter = Parameter("since", Sort::Text, "only from this date (2026-12-25) or age (3d, 2w) on");
const LIMIT: Parameter = Parameter("limit", Sort::Number(1), "how many to give at most");
const OFFSET: Parameter = Parameter("offset", Sort::Number(0), "how many to skip, to get the next ones");

pub static TOOLS: [Tool; 7] = [
    Tool {
        name: "recall",
        description: "Find the past sessions, of any coding agent, that best answer a question. Use it first when the user \
            refers to earlier work, or when a bug, decision or error may have come up before. Exact words are not needed.",
        parameters: &[
            Parameter(
                "question",
                Sort::Text,
                "what to find, in plain words; identifiers, paths and error messages help",
            ),
            AGENT,
            SINCE,
            LIMIT,
            OFFSET,
        ],
        needs_first: true,
        prepare: answers::recall,
    },
    Tool {
        name: "search",
        description: "Find the past sessions that contain every one of some exact words, newest first. Use it for an \
            identifier, a command or an error text that you know letter for letter; otherwise use `recall`.",
        parameters: &[
            Parameter("text", Sort::Text, "words that must all occur, in any case"),
            AGENT,
            SINCE,
            LIMIT,
            OFFSET,
        ],
        needs_first: true,
        prepare: answers::search,
    },
    Tool {
        name: "list",
        description: "List past sessions, newest first. Use it to see what was worked on lately, or to get a session's id.",
        parameters: &[AGENT, SINCE, LIMIT, OFFSET],
        needs_first: false,
        prepare: answers::list,
    },
    Tool {
        name: "show",
        description: "Read a session's turns. Use it after `recall`, `search` or `blame`, from a little before the turn that \
            they name. Long texts are abridged, unless `limit` is 1.",
        parameters: &[
            Parameter("id", Sort::Text, "a session's id, as the other tools give it"),
            Parameter("turn", Sort::Number(0), "the number of the turn to start at; 1 by default"),
            Parameter("limit", Sort::Number(1), "how many turns to give at most"),
            Parameter("offset", Sort::Number(0), "with a limit of 1, how many characters of that turn to skip"),
        ],
        needs_first: true,
        prepare: answers::show,
    },
    Tool {
        name: "blame",
        description: "Find the sessions that changed a file, or the one that wrote a line, with the prompt behind each edit. \
            Use it to learn why code is as it is before you change it. Edits made by shell commands are not seen.",
        parameters: &[
            Parameter("file", Sort::Text, "a path, absolute or relative to the folder that the server was started in"),
            Parameter("line", Sort::Number(1), "a line's number in the file as it is now"),
            OFFSET,
        ],
        needs_first: true,
        prepare: answers::blame,
    },
    Tool {
        name: "usage",
        description: "Add up tokens and cost. Use it when the user asks what sessions have cost.",
        parameters: &[
            Parameter(
                "by",
                Sort::OneOf(&["day", "week", "month", "block", "project", "model", "agent", "machine", "session"]),
                "what a row stands for",
            ),
            SINCE,
            OFFSET,
        ],
        needs_first: false,
        prepare: answers::usage,
    },
    Tool {
        name: "ps",
        description: "List the agents that are running now, and what each does or waits for. Use it to keep out of another \
            agent's way.",
        parameters: &[AGENT, SINCE, LIMIT, OFFSET],
        needs_first: false,
        prepare: answers::ps,
    },
];

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        let property = |Parameter(name, sort, description): &Parameter| {
            let schema = match sort {
                Sort::Text => json!({"type": "string", "description": description}),
                Sort::Number(least) => json!({"type": "integer", "minimum": least, "description": description}),
                Sort::OneOf(values) => json!({"type": "string", "enum": values, "description": description}),
            };
            ((*name).to_owned(), schema)
        };
        let schema = [
            ("type", json!("object")),
            ("properties", self.parameters.iter().map(property).collect()),
            ("required", self.required().map(|parameter| parameter.0).into_iter().collect()),
        ];
        let schema = Map::from_iter(schema.map(|(key, value)| (key.to_owned(), value)));
        let hints = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }

    /// Models send null or an empty text for what they leave out, and digits for a number.
    pub fn check(&self, mut given: Map<String, Value>) -> Result<Arguments> {
        given.retain(|_, value| !value.is_null() && value != "");
        for (name, value) in &mut given {
            let Some(Parameter(_, sort, wanted)) = self.parameters.iter().find(|parameter| parameter.0 == name) else {
                let names = Vec::from_iter(self.parameters.iter().map(|parameter| parameter.0)).join(", ");
                bail!("`{}` has no argument `{}`; it takes {names}", self.name, abridged(&one_line(name), 60));
            };
            let whole =
                value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64);
            match (sort, whole.or_else(|| value.as_str()?.parse().ok())) {
                (Sort::Text, _) if value.is_string() => {}
                (Sort::Text, _) => bail!("`{name}` must be a string: {wanted}"),
                (Sort::Number(least), Some(number)) if number >= *least => *value = number.min(u32::MAX.into()).into(),
                (Sort::Number(least), _) => bail!("`{name}` must be a whole number from {least} on: {wanted}"),
                (Sort::OneOf(values), _) if values.iter().any(|it| value == it) => {}
                (Sort::OneOf(values), _) => bail!("`{name}` must be one of {}", values.join(", ")),
            }
        }
        match self.required().filter(|parameter| !given.contains_key(parameter.0)) {
            Some(Parameter(name, _, wanted)) => bail!("`{}` needs `{name}`: {wanted}", self.name),
            None => Ok(Arguments(given)),
        }
    }

    fn required(&self) -> Option<&Parameter> {
        self.parameters.first().filter(|_| self.needs_first)
    }
}
