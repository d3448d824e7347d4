//! What is typed during a turn. From 2.0 to early 2.1, the log of the input queue is its only record.

use std::collections::VecDeque;

use agents_sdk::{Timestamp, time};
use serde::{Deserialize, Serialize};

use crate::records::{Content, Record, text_of};

/// More than anyone queues. It bounds the state where the log has gaps.
const LENGTH_LIMIT: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    waiting: VecDeque<Entry>,
    /// Those that the running turn took, which later releases repeat in an attachment.
    taken: VecDeque<Entry>,
    /// The prompts that follow come from the queue.
    has_dequeued: bool,
    /// How many have been queued.
    count: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub key: String,
    pub time: Option<Timestamp>,
    pub text: String,
}

impl Queue {
    /// Follows a `queue-operation`. Gives the entry that it takes into the running turn, if that may get no record.
    pub fn apply(&mut self, record: &Record) -> Option<Entry> {
        let content = record.content.value();
        let text = Content::deserialize(&content).map(|content| text_of(&content).into_owned()).unwrap_or_default();
        match &*record.operation {
            "enqueue" => {
                self.count += 1;
                let key = format!("queued/{}/{}", self.count, &*record.timestamp);
                push(&mut self.waiting, Entry { key, time: time::parse(&record.timestamp), text });
            }
            "dequeue" => {
                self.waiting.pop_front();
                self.has_dequeued = true;
            }
            "popAll" => self.waiting.clear(),
            "remove" => {
                // The releases that give a reason write an attachment for whatever reached the model.
                let entry = take(&mut self.waiting, &text).filter(|_| record.reason.is_empty())?;
                return Some(entry).filter(|entry| !entry.text.trim().is_empty());
            }
            _ => {}
        }
        None
    }

    /// Notes that an entry has been told as a prompt.
    pub fn told(&mut self, entry: Entry) {
        push(&mut self.taken, entry);
    }

    /// The key under which the prompt in an attachment has been told already.
    pub fn key_of(&mut self, text: &str) -> Option<String> {
        take(&mut self.taken, text).map(|entry| entry.key)
    }

    /// Notes a prompt that starts a turn. Whatever it has overtaken went with a process that was ended.
    pub fn turn_started(&mut self, time: Option<Timestamp>) {
        self.taken.clear();
        if !self.has_dequeued {
            self.waiting.retain(|entry| entry.time >= time);
        }
    }

    pub fn model_replied(&mut self) {
        self.has_dequeued = false;
    }
}

fn push(entries: &mut VecDeque<Entry>, entry: Entry) {
    entries.drain(..entries.len().saturating_sub(LENGTH_LIMIT - 1));
    entries.push_back(entry);
}

/// The entry with this text, or else the oldest.
fn take(entries: &mut VecDeque<Entry>, text: &str) -> Option<Entry> {
    entries.remove(entries.iter().position(|entry| !text.is_empty() && entry.text == text).unwrap_or(0))
}
