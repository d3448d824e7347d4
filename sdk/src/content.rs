//! Message content in the shape that agents take from Anthropic's API: a string, or a list of typed blocks.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::document::Lazy;
use crate::jsonl::Content;
use crate::live::Step;
use crate::{Image, Recorder, ToolCall, ToolStatus};

/// A message's [`Content`] that can record itself. A string is one text block, and `null` is none.
#[derive(Default)]
pub struct Blocks {
    pub(crate) blocks: Vec<ContentBlock>,
}

/// One block of any type. Its texts are decoded only when asked for, which a scan seldom does.
#[derive(Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ContentBlock {
    /// Its `type`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The id of the tool call that it makes or answers.
    #[serde(alias = "tool_use_id", alias = "toolUseID")]
    pub id: String,
    /// What a tool result holds.
    #[serde(alias = "run")]
    pub content: Lazy,
    /// Whether a tool result is a failure.
    pub is_error: Option<bool>,
    text: Lazy,
    thinking: Lazy,
    pub(crate) name: Option<String>,
    #[serde(alias = "arguments")]
    pub(crate) input: Lazy,
    data: Lazy,
    #[serde(rename = "mimeType")]
    mime_type: Option<String>,
    source: Lazy,
}

impl Blocks {
    /// The text blocks, one after the other.
    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    /// The `tool_result` blocks.
    pub fn tool_results(&self) -> impl Iterator<Item = &ContentBlock> {
        self.blocks.iter().filter(|block| block.kind == "tool_result")
    }

    /// Records a message in the user's name, passing what is left of it to `say`, such as [`Recorder::prompt`].
    ///
    /// Text that starts a block and lies between one of the pairs of `marks` is [injected](Recorder::injected).
    pub fn record_prompt(&self, marks: &[(&str, &str)], out: &mut Recorder, say: impl FnOnce(&mut Recorder, &str)) {
        self.record_prompt_or(None, marks, out, say);
    }

    /// As [`record_prompt`](Self::record_prompt), where `command` stands for a message that has no words of the
    /// user's, such as the name of a skill that they picked.
    pub fn record_prompt_or(
        &self,
        command: Option<&str>,
        marks: &[(&str, &str)],
        out: &mut Recorder,
        say: impl FnOnce(&mut Recorder, &str),
    ) {
        let mut typed = Vec::new();
        for text in self.texts() {
            let mut rest = text.as_str();
            while let Some((injected, after)) = split_marked(rest, marks) {
                out.injected(injected);
                rest = after.trim_start();
            }
            if !rest.trim().is_empty() {
                typed.push(rest.to_owned());
            }
        }
        if typed.is_empty() {
            typed.extend(command.map(str::to_owned));
        }
        if !typed.is_empty() || self.blocks.iter().any(|block| block.kind == "image") {
            say(out, &typed.join("\n"));
            if out.wanted().is_some() {
                self.images().for_each(|image| out.image(&image.media_type, &image.data));
            }
        }
    }

    /// Records a reply of the agent's, with its thinking and tool calls. `key` is the message's id.
    pub fn record_reply(&self, key: Option<&str>, out: &mut Recorder) {
        match key {
            Some(key) => out.rewrite_reply(key),
            None => out.reply(None),
        }
        out.step(Step::Progress);
        for block in &self.blocks {
            match block.kind.as_str() {
                "tool_use" | "toolCall" => {
                    out.tool_call_in(key, &block.id, block.name.as_deref().unwrap_or_default(), &block.input.value());
                }
                _ if out.wanted().is_none() => {}
                "text" => out.text(&block.text.text()),
                "thinking" => out.thinking(&block.thinking.text()),
                _ => block.image().into_iter().for_each(|image| out.image(&image.media_type, &image.data)),
            }
        }
    }

    /// Records the outcome of the tool call with this `id`. In a transcript the call is returned.
    pub fn record_result<'a>(&self, id: &str, is_error: bool, out: &'a mut Recorder) -> Option<&'a mut ToolCall> {
        out.wanted()?;
        let call = out.tool_result(id, if is_error { ToolStatus::Failed } else { ToolStatus::Done }, &self.text())?;
        call.images = self.images().collect();
        Some(call)
    }

    /// Records each of its `tool_result` blocks. The number after `exit_phrase` in a last line is an exit code.
    pub fn record_results(&self, exit_phrase: &str, out: &mut Recorder) {
        if out.wanted().is_none() {
            return;
        }
        for block in self.tool_results() {
            if let Some(call) = block.output().record_result(&block.id, block.is_error == Some(true), out) {
                call.set_exit_code_after(exit_phrase);
            }
        }
    }

    /// Whether it asks for a tool.
    pub fn has_tool_call(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block.kind.as_str(), "tool_use" | "toolCall"))
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        self.blocks.iter().filter(|block| block.kind == "text").map(|block| block.text.text())
    }

    fn images(&self) -> impl Iterator<Item = Image> {
        self.blocks.iter().filter_map(ContentBlock::image)
    }
}

impl ContentBlock {
    /// What a tool result holds, where that is a string or blocks; of anything else, its JSON.
    pub fn output(&self) -> Blocks {
        let as_json = |_| Blocks::deserialize(Value::from(self.content.value().to_string()));
        self.content.parse().or_else(as_json).unwrap_or_default()
    }

    fn image(&self) -> Option<Image> {
        if self.kind != "image" {
            return None;
        }
        if let Some(media_type) = self.mime_type.clone() {
            return Some(Image { media_type, data: self.data.text() });
        }
        let source = self.source.value();
        let media_type = source["media_type"].as_str().or(source["mediaType"].as_str())?;
        Some(Image { media_type: media_type.to_owned(), data: source["data"].as_str()?.to_owned() })
    }
}

/// The marked text at the start of `text`, and what follows it.
fn split_marked<'a>(text: &'a str, marks: &[(&str, &str)]) -> Option<(&'a str, &'a str)> {
    let text = text.trim_start();
    let (_, close) = marks.iter().find(|(open, _)| text.starts_with(open))?;
    Some(text.split_at(text.find(close)? + close.len()))
}

impl<'de> Deserialize<'de> for Blocks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Content { text, mut blocks } = Content::deserialize(deserializer)?;
        if let Some(text) = text.given() {
            let text = Lazy::deserialize(Value::from(text)).map_err(serde::de::Error::custom)?;
            blocks.push(ContentBlock { kind: "text".to_owned(), text, ..ContentBlock::default() });
        }
        Ok(Self { blocks })
    }
}
