//! Prompts, replies and the other messages.

use super::Recorder;
use crate::bindings::exports::agents::adapter::scanner::Prompt;
use crate::live::Step;
use crate::{Block, Image, Role};

/// How much of a prompt the host keeps, in characters.
const PROMPT_LIMIT: usize = 1000;

/// What was said.
impl Recorder {
    /// Something that a person typed. A later prompt with the same `key` replaces it.
    pub fn prompt(&mut self, key: Option<&str>, text: &str) {
        if let Some(fragment) = self.counted() {
            fragment.prompts.push(Prompt { key: key.map(str::to_owned), text: prompt_start(text) });
        }
        self.step_with(|| Step::Prompt(text.to_owned()));
        self.say(Role::User, key, text);
    }

    /// A [prompt](Self::prompt), or a [task](Self::task) if the session has been said to be a sub-agent.
    pub fn prompt_or_task(&mut self, key: Option<&str>, text: &str) {
        if self.context.is_subagent { self.task(key, text) } else { self.prompt(key, text) }
    }

    /// What another agent asked of this one. It is no prompt, but the first stands in for the first prompt.
    pub fn task(&mut self, key: Option<&str>, text: &str) {
        if let Some(fragment) = self.counted() {
            fragment.task.get_or_insert_with(|| prompt_start(text));
        }
        self.say(Role::Task, key, text);
    }

    /// Text that the agent's program gave the model in the user's name. It is never a title, nor searched.
    pub fn injected(&mut self, text: &str) {
        self.say(Role::Injected, None, text);
    }

    /// Something that happened: an error, an interruption, a compaction, a slash command.
    pub fn notice(&mut self, text: &str) {
        self.say(Role::Notice, None, text);
    }

    /// Starts a reply of the agent's, or with a known `key` goes back to it.
    ///
    /// Without this, the agent's blocks gather in one turn until someone else speaks.
    pub fn reply(&mut self, key: Option<&str>) {
        self.open(Role::Agent, key);
    }

    /// Says that a request of `author` has begun, where several agents write into one conversation side by side.
    pub fn next_reply(&mut self, author: &str, key: Option<&str>) {
        self.step(Step::Progress);
        if let Some(key) = key.filter(|_| self.wanted().is_some()) {
            self.replies.insert(author.to_owned(), key.to_owned());
        }
    }

    /// Goes to the reply that `author` [is writing](Self::next_reply), and gives its key.
    pub fn reply_of(&mut self, author: &str) -> Option<String> {
        let key = self.replies.get(author).cloned();
        self.reply(key.as_deref());
        key
    }

    /// As [`reply`](Self::reply), but drops the text and thinking that the reply has so far.
    pub fn rewrite_reply(&mut self, key: &str) {
        if let Some(turns) = self.open(Role::Agent, Some(key)) {
            turns.drop_words();
        }
    }

    /// What the agent said, in Markdown.
    pub fn text(&mut self, text: &str) {
        self.step(Step::Progress);
        if let Some(turns) = self.agent_turn().filter(|_| !text.trim().is_empty()) {
            turns.push(Block::Text(text.to_owned()));
        }
    }

    /// What the agent thought.
    pub fn thinking(&mut self, text: &str) {
        self.step(Step::Progress);
        if let Some(turns) = self.agent_turn().filter(|_| !text.trim().is_empty()) {
            turns.push(Block::Thinking(text.to_owned()));
        }
    }

    /// Adds an image, in base64, to the latest turn.
    pub fn image(&mut self, media_type: &str, data: &str) {
        if let Some(turns) = self.turns() {
            turns.push(Block::Image(Image { media_type: media_type.to_owned(), data: data.to_owned() }));
        }
    }
}

fn prompt_start(text: &str) -> String {
    let end = (text.len() > PROMPT_LIMIT).then(|| text.char_indices().nth(PROMPT_LIMIT)).flatten();
    text[..end.map_or(text.len(), |(at, _)| at)].to_owned()
}
