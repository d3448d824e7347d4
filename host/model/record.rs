//! A session as the archive keeps it. docs/archive.md describes this format, which only ever gains keys.
//!
//! It has types of its own, so that the index's may change freely. Blocks are those of `show --json`, which cannot.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fragment::{self, Activity, Calls, Fragment, Tariff};
use super::gauges::Gauges;
use super::json::clean;
use super::session::Relation;
use super::text::{one_line, printable};
use super::time::Time;
use super::tokens::{Tokens, Usage};
use super::transcript::{self, Block, Role};

/// The newest format that can be read, and the one that is written.
pub const FORMAT: u32 = 1;

/// How deeply a tool's input may nest. A JSON parser refuses much more, and the record adds levels of its own.
const INPUT_DEPTH: usize = 100;

/// All of a session but its turns. What a fork has copied is still in it, to be taken out while the original is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub agent_name: String,
    pub session_id: String,
    /// Its folder's project, which can be worked out only while that folder exists.
    pub project: Option<String>,
    /// What its project's repository has in common with its clones. Only a record from another machine says.
    #[serde(skip_serializing_if = "is_default")]
    pub repository: Option<String>,
    user_title: Option<String>,
    agent_title: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    model: Option<String>,
    parent: Option<(String, Relation)>,
    is_subagent: bool,
    link_keys: Vec<(String, String)>,
    task: Option<String>,
    started_at: Option<i64>,
    updated_at: Option<i64>,
    badges: Vec<String>,
    prompts: Vec<(Key, String)>,
    tool_calls: Vec<Key>,
    /// Each a model and its tiers.
    tariffs: Vec<(Option<String>, Vec<String>)>,
    calls: Vec<Call>,
    context_used: Option<u64>,
    context_window: Option<u64>,
}

type Key = Option<u64>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Call {
    key: Key,
    time: Option<i64>,
    tariff: usize,
    /// Input, output, cache reads, cache writes, and cache writes that last an hour.
    tokens: [u64; 5],
    #[serde(skip_serializing_if = "is_default")]
    largest_request: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    searches: u16,
    #[serde(skip_serializing_if = "is_default")]
    cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    approximate: bool,
}

/// One line of a record's turns.
#[derive(Serialize, Deserialize)]
struct Turn {
    role: Role,
    time: Option<i64>,
    model: Option<String>,
    usage: Option<Usage>,
    inherited: bool,
    blocks: Vec<Block>,
}

impl Record {
    pub fn new(agent_name: &str, session_id: &str, project: Option<String>, whole: Fragment) -> Self {
        let (cwd, activity) = (whole.folder().cloned(), whole.activity);
        let stored = |key: fragment::Key| key.map(u64::from_le_bytes);
        let call = |call: &fragment::Call| {
            let Tokens { input, output, cache_read, cache_write, cache_write_long } = call.tokens;
            Call {
                key: stored(call.key),
                time: call.time.map(Time::millis),
                tariff: call.tariff.into(),
                tokens: [input, output, cache_read, cache_write, cache_write_long],
                largest_request: call.largest_request,
                searches: call.searches,
                cost_usd: call.cost_usd,
                approximate: call.approximate,
            }
        };
        Self {
            agent_name: agent_name.to_owned(),
            session_id: session_id.to_owned(),
            project,
            repository: None,
            user_title: whole.user_title,
            agent_title: whole.agent_title,
            cwd,
            git_branch: whole.git_branch,
            model: whole.model,
            parent: whole.parent,
            is_subagent: whole.is_subagent,
            link_keys: whole.link_keys,
            context_used: whole.gauges.used,
            context_window: whole.gauges.window,
            task: activity.task,
            started_at: activity.started_at.map(Time::millis),
            updated_at: activity.updated_at.map(Time::millis),
            badges: activity.badges,
            prompts: activity.prompts.into_iter().map(|(key, text)| (stored(key), text)).collect(),
            tool_calls: activity.tool_calls.into_iter().map(stored).collect(),
            calls: activity.calls.list.iter().map(call).collect(),
            tariffs: activity.calls.tariffs.into_iter().map(|tariff| (tariff.model, tariff.tiers)).collect(),
        }
    }

    /// Its start and its end.
    pub fn span(&self) -> [Option<Time>; 2] {
        [self.started_at, self.updated_at].map(|time| time.and_then(Time::from_millis))
    }

    /// The session, as the sum of its sources was. A record may come from anywhere, so its text is cleaned again.
    pub fn whole(&self) -> Fragment {
        let text = |text: &String| printable(text).into_owned();
        let optional = |it: &Option<String>| it.as_ref().map(text);
        let key = |key: &Key| key.map(u64::to_le_bytes);
        let mut calls = Calls::default();
        let tariff = |(model, tiers): &(_, Vec<_>)| {
            calls.index_of(Tariff { model: optional(model), tiers: tiers.iter().map(text).collect() })
        };
        let tariffs: Vec<_> = self.tariffs.iter().map(tariff).collect();
        for call in &self.calls {
            let [input, output, cache_read, cache_write, cache_write_long] = call.tokens;
            let tariff = tariffs.get(call.tariff).copied().unwrap_or_else(|| calls.index_of(Tariff::default()));
            calls.list.push(fragment::Call {
                key: key(&call.key),
                time: call.time.and_then(Time::from_millis),
                tariff,
                tokens: Tokens { input, output, cache_read, cache_write, cache_write_long },
                largest_request: call.largest_request,
                searches: call.searches,
                cost_usd: call.cost_usd,
                approximate: call.approximate,
            });
        }
        Fragment {
            primary: true,
            user_title: optional(&self.user_title),
            agent_title: optional(&self.agent_title),
            cwd: optional(&self.cwd),
            git_branch: optional(&self.git_branch),
            model: optional(&self.model),
            parent: self.parent.as_ref().map(|(id, relation)| (text(id), *relation)),
            is_subagent: self.is_subagent,
            link_keys: self.link_keys.iter().map(|(key, role)| (text(key), text(role))).collect(),
            gauges: Gauges {
                used: self.context_used,
                window: self.context_window.filter(|&it| it > 0),
                limits: Vec::new(),
            },
            activity: Activity {
                task: optional(&self.task),
                started_at: self.started_at.and_then(Time::from_millis),
                updated_at: self.updated_at.and_then(Time::from_millis),
                badges: self.badges.iter().map(|badge| one_line(badge)).collect(),
                prompts: self.prompts.iter().map(|(it, prompt)| (key(it), text(prompt))).collect(),
                tool_calls: self.tool_calls.iter().map(key).collect(),
                calls,
            },
            ..Fragment::default()
        }
    }
}

/// A line of JSON for each turn.
pub fn write_turns(turns: Vec<transcript::Turn>) -> Vec<u8> {
    let mut lines = Vec::new();
    turns.into_iter().for_each(|turn| write_turn(turn, &mut lines));
    lines
}

/// Adds a turn to `lines`, as one line of JSON.
pub fn write_turn(turn: transcript::Turn, lines: &mut Vec<u8>) {
    let transcript::Turn { role, time, model, usage, inherited, mut blocks, .. } = turn;
    for block in &mut blocks {
        if let Block::ToolCall(call) = block
            && depth(&call.input) > INPUT_DEPTH
        {
            call.input = call.input.to_string().into();
        }
    }
    let turn = Turn { role, time: time.map(Time::millis), model, usage, inherited, blocks };
    serde_json::to_writer(&mut *lines, &turn).expect("a turn is plain data");
    lines.push(b'\n');
}

/// The turn on a line, with the number that it has there.
pub fn read_turn(line: &[u8], number: usize) -> serde_json::Result<transcript::Turn> {
    let mut json = serde_json::from_slice(line)?;
    clean(&mut json);
    let Turn { role, time, model, usage, inherited, blocks } = serde_json::from_value(json)?;
    Ok(transcript::Turn { number, role, time: time.and_then(Time::from_millis), model, usage, inherited, blocks })
}

fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_keeps_all_that_prices_it_and_finds_its_copies() {
        let mut whole = Fragment { primary: true, ..Fragment::default() };
        let tariff = whole.activity.calls.index_of(Tariff { model: Some("m".into()), tiers: vec!["fast".into()] });
        whole.activity.calls.list.push(fragment::Call {
            key: Some([255; 8]),
            time: Time::from_millis(1001),
            tariff,
            tokens: Tokens { input: 1, output: 2, cache_read: 3, cache_write: 4, cache_write_long: u64::MAX },
            largest_request: Some(0),
            searches: 6,
            cost_usd: Some(0.1 + 0.2),
            approximate: true,
        });
        let json = serde_json::to_vec(&Record::new("A", "a", None, whole.clone())).unwrap();
        assert_eq!(serde_json::from_slice::<Record>(&json).unwrap().whole(), whole);
    }

    #[test]
    fn escapes_do_not_come_out_of_a_record() {
        let record: Record =
            serde_json::from_value(json!({"agent_title": "a\x1b[2Jb", "calls": [{"tariff": 9}]})).unwrap();
        assert_eq!(record.whole().agent_title.as_deref(), Some("ab"));
        let line = json!({"role": "user", "inherited": false, "blocks": [{"type": "text", "text": "a\x1b]0;x\x07b"}]});
        assert_eq!(read_turn(line.to_string().as_bytes(), 1).unwrap().blocks, [Block::Text { text: "ab".into() }]);
    }

    #[test]
    fn the_deepest_input_can_be_read_again() {
        let call = json!({"type": "tool_call", "name": "", "summary": "", "input": 0, "images": [], "status": "done",
                          "view": {"type": "other"}});
        let line = json!({"role": "agent", "inherited": false, "blocks": [call]}).to_string();
        let (mut turn, mut lines) = (read_turn(line.as_bytes(), 1).unwrap(), Vec::new());
        let Block::ToolCall(call) = &mut turn.blocks[0] else { panic!("no call") };
        call.input = (0..127).fold(json!("core"), |inner, _| json!([inner]));
        write_turn(turn, &mut lines);
        assert!(serde_json::to_string(&read_turn(&lines, 1).unwrap()).unwrap().contains("core"));
    }
}
