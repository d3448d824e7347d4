//! What one piece of evidence says.

use serde_json::Value;

use super::{Outcome, State};
use crate::{Timestamp, ToolCall};

/// The longest line of free text in a status, in characters.
const TEXT_LIMIT: usize = 200;

pub(super) const PERMISSION: &str = "permission prompt";
pub(super) const INPUT: &str = "input needed";

/// A state, as one piece of evidence tells it.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub(super) state: State,
    pub(super) guess: bool,
    pub(super) is_unsettled: bool,
    pub(super) since: Option<Timestamp>,
    /// When the evidence was last written, if it can outlive what it tells of.
    pub(super) written_at: Option<Timestamp>,
    pub(super) detail: Option<String>,
    pub(super) working_on: Option<String>,
    pub(super) question: Option<String>,
    pub(super) choices: Vec<String>,
    /// For each choice, the keys that make it.
    pub(super) keys: Vec<String>,
    /// All that the screen shows of the question.
    pub(super) dialog: Option<String>,
    /// All that a tool asks, one after the other.
    pub(super) questions: Vec<String>,
    pub(super) outcome: Option<Outcome>,
    pub(super) error: Option<String>,
}

impl Status {
    /// At the prompt.
    pub fn ready() -> Self {
        Self {
            state: State::Ready,
            guess: false,
            is_unsettled: false,
            since: None,
            written_at: None,
            detail: None,
            working_on: None,
            question: None,
            choices: Vec::new(),
            keys: Vec::new(),
            dialog: None,
            questions: Vec::new(),
            outcome: None,
            error: None,
        }
    }

    /// At the prompt, after a turn that the agent finished.
    pub fn done() -> Self {
        Self { outcome: Some(Outcome::Done), ..Self::ready() }
    }

    /// At the prompt, after a turn that the user stopped.
    pub fn interrupted() -> Self {
        Self { outcome: Some(Outcome::Interrupted), ..Self::ready() }
    }

    /// At the prompt, after a turn that this error stopped.
    pub fn failed(error: &str) -> Self {
        Self { outcome: Some(Outcome::Failed), error: one_line(error), ..Self::ready() }
    }

    /// Busy with a prompt.
    pub fn working() -> Self {
        Self { state: State::Working, ..Self::ready() }
    }

    /// Waiting for the user to allow something.
    pub fn needs_permission() -> Self {
        Self { state: State::Waiting, ..Self::ready() }.detail(PERMISSION)
    }

    /// Waiting for any other answer.
    pub fn needs_input() -> Self {
        Self::needs_permission().detail(INPUT)
    }

    /// The state that it tells of.
    pub fn state(&self) -> State {
        self.state
    }

    /// Says that the evidence also fits another state.
    pub fn guess(self) -> Self {
        Self { guess: true, ..self }
    }

    /// Says that its [question](Self::question) is still being drawn, so that `watch` waits a moment for the rest.
    pub fn unsettled(self) -> Self {
        Self { is_unsettled: true, ..self }
    }

    /// Gives the time at which the state began. A state from before the process started does not count.
    pub fn since(self, time: impl Into<Option<Timestamp>>) -> Self {
        let since = time.into();
        Self { since, written_at: self.written_at.max(since), ..self }
    }

    /// Gives a few words on the state.
    pub fn detail(self, detail: &str) -> Self {
        Self { detail: one_line(detail), ..self }
    }

    /// Gives the task in hand.
    pub fn working_on(self, task: &str) -> Self {
        Self { working_on: one_line(task), ..self }
    }

    /// Gives what the user is asked, and the answers on offer.
    pub fn question<Choice: Into<String>>(self, question: &str, choices: impl IntoIterator<Item = Choice>) -> Self {
        Self { question: one_line(question), choices: choices.into_iter().map(Into::into).collect(), ..self }
    }

    /// Lets `agents answer` answer a [question](Self::question) on the screen, if the manifest has `live.answers`.
    ///
    /// `dialog` is the lines that show it, with what it is about and nothing that moves. `keys` has for each choice the
    /// keys that make it wherever the cursor is, such as `y Enter`, or nothing if there are no such.
    pub fn answered_by<Keys: Into<String>>(self, dialog: &[&str], keys: impl IntoIterator<Item = Keys>) -> Self {
        // A rule is as wide as the pane, and would wrap anywhere else.
        let lines = dialog.iter().map(|&line| if line.chars().all(|c| ('─'..='╿').contains(&c)) { "" } else { line });
        Self {
            dialog: Some(Vec::from_iter(lines).join("\n")),
            keys: keys.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Gives the tool call in hand. A tool that exists to ask the user turns any state into waiting.
    pub(super) fn tool(self, name: &str, input: &Value) -> Self {
        let asking = match name.replace('_', "").to_lowercase().as_str() {
            "askuserquestion" | "askuser" | "requestuserinput" | "question" => {
                let asked = input["questions"].get(0).unwrap_or(input);
                let options = asked["options"].as_array().or(asked["choices"].as_array()).into_iter().flatten();
                let labels = options.filter_map(|option| option["label"].as_str().or(option.as_str()));
                let all = input["questions"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
                let questions = all.iter().filter_map(|it| it["question"].as_str()).map(str::to_owned).collect();
                Self { questions, ..Self::needs_input() }
                    .question(asked["question"].as_str().unwrap_or_default(), labels)
            }
            "exitplanmode" => Self::needs_permission(),
            _ => self.clone(),
        };
        let summary = ToolCall::new(name, input).summary;
        let call = if summary.is_empty() { name.to_owned() } else { format!("{name}: {summary}") };
        Self { since: self.since, written_at: self.written_at, ..asking }.working_on(&call)
    }
}

/// The start of a text, on one line; none if it is blank.
pub(super) fn one_line(text: &str) -> Option<String> {
    let mut characters = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = characters.by_ref().take(TEXT_LIMIT).collect();
    line.extend(characters.next().map(|_| '…'));
    (!line.is_empty()).then_some(line)
}
