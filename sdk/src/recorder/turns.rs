//! Gathering blocks into turns, and results into their calls.

use std::collections::HashMap;

use serde_json::Value;

use super::events::Tree;
use super::pictures::Pictures;
use crate::{Block, Role, Tokens, ToolCall, ToolStatus, Turn};

#[derive(Default)]
pub struct Turns {
    turns: Vec<Turn>,
    /// The turn that takes the next block.
    current: Option<usize>,
    /// The turns of others, and the replies.
    by_key: [HashMap<String, usize>; 2],
    /// The turn and block of each tool call.
    tool_calls: HashMap<String, (usize, usize)>,
    latest_tool_call: Option<(usize, usize)>,
    /// The results whose calls have not come yet.
    early_results: HashMap<String, ToolCall>,
    /// Each billed call and its turn.
    calls: Vec<(usize, Tokens)>,
    calls_by_key: HashMap<String, usize>,
    pub tree: Tree,
    pub pictures: Option<Pictures>,
    /// The tool call that was handed out last, to which the adapter may have added images.
    lent: Option<(usize, usize)>,
}

impl Turns {
    /// Makes the turn with this key current, or else the new `turn`.
    pub fn open(&mut self, key: Option<&str>, turn: Turn) {
        let next = self.turns.len();
        let is_reply = turn.role == Role::Agent;
        let index = key.map_or(next, |key| index_of(&mut self.by_key[usize::from(is_reply)], key.to_owned(), next));
        if index == next {
            self.turns.push(turn);
        }
        self.current = Some(index);
    }

    pub fn is_in_reply(&self, is_inherited: bool) -> bool {
        self.current
            .map(|index| &self.turns[index])
            .is_some_and(|turn| turn.role == Role::Agent && turn.inherited == is_inherited)
    }

    pub fn is_in_notice(&self) -> bool {
        self.current.is_some_and(|index| self.turns[index].role == Role::Notice)
    }

    pub fn push(&mut self, mut block: Block) {
        if let (Some(pictures), Block::Image(image)) = (&mut self.pictures, &mut block) {
            pictures.label(image);
        }
        if let Some(index) = self.current {
            // Words that were dropped leave a gap, which their new version takes, ahead of the tool calls.
            let blocks = &mut self.turns[index].blocks;
            match blocks.iter_mut().find(|block| is_gap(block)) {
                Some(gap) if !matches!(block, Block::ToolCall(_)) => *gap = block,
                _ => blocks.push(block),
            }
        }
    }

    /// Empties the current turn of all but its tool calls, whose places must not move.
    pub fn drop_words(&mut self) {
        let Some(index) = self.current else { return };
        for block in &mut self.turns[index].blocks {
            if !matches!(block, Block::ToolCall(_)) {
                *block = Block::Other(Vec::new());
            }
        }
    }

    pub fn add_tool_call(&mut self, key: Option<&str>, call: ToolCall) -> Option<&mut ToolCall> {
        let turn = self.current?;
        let next = (turn, self.turns[turn].blocks.len());
        let place = key.map_or(next, |key| *self.tool_calls.entry(key.to_owned()).or_insert(next));
        if place == next {
            self.turns[turn].blocks.push(Block::ToolCall(call));
        } else {
            self.turns[place.0].blocks[place.1] = Block::ToolCall(call);
        }
        self.latest_tool_call = Some(place);
        self.with_early_result(key, place)
    }

    /// Makes `key` lead to the call that was added last.
    pub fn name_latest_tool_call(&mut self, key: &str) -> Option<&mut ToolCall> {
        let place = self.latest_tool_call?;
        self.tool_calls.insert(key.to_owned(), place);
        self.with_early_result(Some(key), place)
    }

    /// The call with this key, or what stands in for it until it comes.
    pub fn answered_tool_call(&mut self, key: &str) -> Option<&mut ToolCall> {
        match self.tool_calls.get(key) {
            Some(&place) => self.tool_call_at(place),
            None => Some(self.early_results.entry(key.to_owned()).or_insert_with(|| ToolCall::new("", &Value::Null))),
        }
    }

    fn with_early_result(&mut self, key: Option<&str>, place: (usize, usize)) -> Option<&mut ToolCall> {
        let result = key.and_then(|key| self.early_results.remove(key));
        let call = self.tool_call_at(place)?;
        if let Some(result) = result {
            (call.status, call.output, call.images) = (result.status, result.output, result.images);
        }
        Some(call)
    }

    pub fn tool_call(&mut self, key: &str) -> Option<&mut ToolCall> {
        self.tool_call_at(*self.tool_calls.get(key)?)
    }

    pub fn cancel_pending(&mut self) {
        for block in self.turns.iter_mut().flat_map(|turn| &mut turn.blocks) {
            if let Block::ToolCall(ToolCall { status: status @ ToolStatus::Pending, .. }) = block {
                *status = ToolStatus::Cancelled;
            }
        }
    }

    fn tool_call_at(&mut self, (turn, block): (usize, usize)) -> Option<&mut ToolCall> {
        self.take_back();
        self.lent = Some((turn, block));
        match &mut self.turns[turn].blocks[block] {
            Block::ToolCall(call) => Some(call),
            _ => None,
        }
    }

    fn take_back(&mut self) {
        if let (Some(pictures), Some((turn, block))) = (&mut self.pictures, self.lent.take())
            && let Block::ToolCall(call) = &mut self.turns[turn].blocks[block]
        {
            call.images.iter_mut().for_each(|image| pictures.label(image));
        }
    }

    /// Books tokens on the current reply, or else on the last one.
    pub fn bill(&mut self, key: Option<String>, tokens: Tokens) {
        let is_reply = |&index: &usize| self.turns[index].role == Role::Agent;
        let Some(turn) = self.current.filter(is_reply).or_else(|| (0..self.turns.len()).rfind(is_reply)) else {
            return;
        };
        let next = self.calls.len();
        match self.calls.get_mut(key.map_or(next, |key| index_of(&mut self.calls_by_key, key, next))) {
            Some((_, known)) if known.output > tokens.output => {}
            Some((_, known)) => *known = tokens,
            None => self.calls.push((turn, tokens)),
        }
    }

    pub fn add_damage(&mut self, text: &str) {
        let blocks = vec![Block::Text(text.to_owned())];
        let role = Role::Damaged;
        self.open(
            None,
            Turn { role, time: None, model: None, tokens: None, inherited: false, blocks, attributes: vec![] },
        );
    }

    pub fn inherit_all(&mut self) {
        self.turns.iter_mut().for_each(|turn| turn.inherited = true);
    }

    pub fn finish(mut self) -> Vec<Turn> {
        self.take_back();
        for (turn, tokens) in self.calls {
            *self.turns[turn].tokens.get_or_insert_default() += tokens;
        }
        self.turns.retain_mut(|turn| {
            turn.blocks.retain(|block| !is_gap(block));
            turn.role == Role::User || !turn.blocks.is_empty()
        });
        self.turns
    }
}

/// The index that `key` has, which is `next` if it had none.
#[inline(never)]
fn index_of(indexes: &mut HashMap<String, usize>, key: String, next: usize) -> usize {
    *indexes.entry(key).or_insert(next)
}

fn is_gap(block: &Block) -> bool {
    matches!(block, Block::Other(attributes) if attributes.is_empty())
}
