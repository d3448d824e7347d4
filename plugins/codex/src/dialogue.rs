//! Prompts, replies and thoughts. Most are stored twice, once as the user saw them and once as the model did.

use agents_sdk::{Image, Recorder};
use serde::{Deserialize, Serialize};

use crate::markup;
use crate::records::{Content, Item, Payload, image_of, text_of};

/// How the messages start that the program sends in the user's name.
const INJECTED: [&str; 9] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_action>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<hook_prompt",
    "<user_shell_command>",
];

/// How the message starts that gives a sub-agent its task.
pub const NEW_TASK: &str = "Message Type: NEW_TASK";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Channel {
    Item,
    Event,
    Model,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Dialogue {
    pub is_subagent: bool,
    /// Items tell of every reply, so the model's view adds only a compaction's summary.
    pub has_items: bool,
    /// Where the prompt came from that has had no answer yet.
    pub open_prompt: Option<Channel>,
    /// What has been shown and may come again through another channel.
    #[serde(skip)]
    shown: Vec<(Channel, String)>,
    /// The images of the next prompt, which only the model's view has.
    #[serde(skip)]
    images: Vec<Image>,
}

impl Dialogue {
    pub fn item(&mut self, item: &Item, out: &mut Recorder) {
        match &*item.kind {
            "UserMessage" => {
                for skill in item.content.blocks.iter().filter(|block| &*block.kind == "skill") {
                    out.badge(&format!("skill:{}", &*skill.name));
                }
                self.prompt(Channel::Item, &text_of(&item.content), out);
            }
            "AgentMessage" => self.reply(Channel::Item, &text_of(&item.content), out),
            "Reasoning" => item.summary_text.iter().for_each(|text| self.thought(Channel::Item, text, out)),
            "Plan" => self.reply(Channel::Item, &item.text, out),
            _ => {}
        }
    }

    pub fn prompt(&mut self, channel: Channel, text: &str, out: &mut Recorder) {
        if channel != Channel::Item && is_injected(text) {
            return;
        }
        if self.open_prompt.replace(channel).is_some_and(|open| open != channel) {
            self.open_prompt = None;
            return;
        }
        let (context, text) = markup::split_prompt(text);
        if !context.is_empty() {
            out.injected(context);
        }
        if self.is_subagent && channel != Channel::Model {
            out.task(None, text);
        } else {
            out.prompt(None, text);
        }
        self.images.drain(..).for_each(|image| out.image(&image.media_type, &image.data));
        self.shown.clear();
    }

    pub fn reply(&mut self, channel: Channel, text: &str, out: &mut Recorder) {
        if self.is_new(channel, text, out) {
            out.text(text);
        }
    }

    pub fn thought(&mut self, channel: Channel, text: &str, out: &mut Recorder) {
        if self.is_new(channel, text, out) {
            out.thinking(text);
        }
    }

    /// A `message` of the model's view. `stands_alone` says that the user's view of it is missing.
    pub fn message(&mut self, message: &Payload, stands_alone: bool, out: &mut Recorder) {
        match &*message.role {
            "assistant" if stands_alone || !self.has_items => self.model_reply(&text_of(&message.content), out),
            "user" => self.user_message(&message.content, stands_alone, out),
            _ => {}
        }
    }

    pub fn reasoning(&mut self, reasoning: &Payload, stands_alone: bool, out: &mut Recorder) {
        if stands_alone || !self.has_items {
            reasoning.summary.blocks.iter().for_each(|block| self.thought(Channel::Model, &block.text, out));
        }
    }

    /// A message from another agent: a sub-agent's task, or its answer to its parent.
    pub fn agent_message(content: &Content, out: &mut Recorder) {
        let text = text_of(content);
        let sealed = content.blocks.iter().find_map(|block| block.encrypted_content.given());
        // With the real service the payload is a long token, and the header is all that can be read.
        let readable = sealed.filter(|payload| payload.len() < 80 || payload.contains(|c| c == ' ' || c > '~'));
        let open = text.split_once("Payload:\n").map(|(_, payload)| payload).filter(|payload| !payload.is_empty());
        let name = text.lines().find_map(|line| line.strip_prefix("Task name: "));
        if text.starts_with(NEW_TASK) {
            out.task(None, readable.or(open).or(name).unwrap_or_default());
        } else {
            out.injected(&[&text, readable.unwrap_or_default()].concat());
        }
    }

    /// The model's copy of a reply has markup that the user's lacks, and may stand for several of the user's.
    fn model_reply(&mut self, text: &str, out: &mut Recorder) {
        let [before, plan, after] = markup::split_reply(text);
        let around = [before, after].join("\n\n");
        let pieces = match () {
            () if self.echo(Channel::Model, text).is_some() => [text, "", ""],
            () if self.echo(Channel::Model, &around).is_some() => [&around, plan, ""],
            () => [before, plan, after],
        };
        pieces.into_iter().filter(|piece| !piece.is_empty()).for_each(|piece| self.reply(Channel::Model, piece, out));
        if pieces[2] == after && !before.is_empty() && !after.is_empty() {
            self.shown.push((Channel::Model, around));
        }
    }

    fn user_message(&mut self, content: &Content, stands_alone: bool, out: &mut Recorder) {
        let text = text_of(content);
        if is_injected(&text) {
            // An item shows the same command better.
            if !(self.has_items && text.starts_with("<user_shell_command>")) {
                out.injected(&text);
            }
            return;
        }
        self.images = content.blocks.iter().filter_map(|block| image_of(&block.image_url)).collect();
        if stands_alone {
            self.prompt(Channel::Model, &text, out);
        }
    }

    fn is_new(&mut self, channel: Channel, text: &str, out: &Recorder) -> bool {
        if out.wanted().is_none() {
            return false;
        }
        let echo = self.echo(channel, text);
        match echo {
            Some(at) => drop(self.shown.swap_remove(at)),
            None if self.has_items && channel == Channel::Item => {}
            None => self.shown.push((channel, text.to_owned())),
        }
        echo.is_none()
    }

    /// Where another channel has shown these words. Taking markup out leaves the spaces around it unequal.
    fn echo(&self, channel: Channel, text: &str) -> Option<usize> {
        let is_ink = |c: &char| !c.is_whitespace();
        let is_same = |shown: &str| shown == text || shown.chars().filter(is_ink).eq(text.chars().filter(is_ink));
        self.shown.iter().position(|(other, shown)| *other != channel && is_same(shown))
    }
}

fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|start| text.trim_start().starts_with(start))
}
