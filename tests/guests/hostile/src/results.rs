//! Results, plain and poisoned.

use crate::agents::adapter::types::Tokens;
use crate::exports::agents::adapter::live::{Evidence, LiveSession, State};
use crate::exports::agents::adapter::scanner::{Call, Fragment, LinkKey, Merge, Parent, Prompt, Relation};
use crate::exports::agents::adapter::transcripts::{
    Block, FileDiff, Image, McpView, Role, SearchView, ShellView, SubagentView, Todo, TodoStatus, ToolCall, ToolStatus,
    Turn, View,
};

pub fn fragment(session_id: &str) -> Fragment {
    Fragment {
        session_id: session_id.to_owned(),
        part: String::new(),
        rank: 0,
        merge: Merge::Replace,
        primary: true,
        user_title: None,
        agent_title: None,
        task: None,
        cwd: None,
        git_branch: None,
        model: None,
        started_at: None,
        updated_at: None,
        parent: None,
        link_keys: Vec::new(),
        badges: Vec::new(),
        prompts: Vec::new(),
        tool_calls: Vec::new(),
        calls: Vec::new(),
        attributes: Vec::new(),
    }
}

pub fn prompts(texts: &[&str]) -> Vec<Prompt> {
    texts.iter().map(|&text| Prompt { key: None, text: text.to_owned() }).collect()
}

pub fn turn(prompt: &str) -> Turn {
    let blocks = vec![Block::Text(prompt.to_owned())];
    Turn { role: Role::User, time: None, model: None, tokens: None, inherited: false, blocks, attributes: Vec::new() }
}

fn call(key: &str, input: u64) -> Call {
    let tokens = Tokens { input, output: u64::MAX, cache_read: 0, cache_write: u64::MAX, cache_write_long: u64::MAX };
    Call {
        key: Some(key.to_owned()),
        time: Some(i64::MAX),
        model: None,
        tokens,
        cost_usd: Some(f64::NAN),
        approximate: false,
    }
}

/// From `SESSION KEY INPUT`, a fragment that would outrank that session, and a call that would outdo that call.
pub fn forged(order: &str) -> Fragment {
    let words: Vec<_> = order.split(' ').collect();
    Fragment {
        rank: u32::MAX,
        user_title: Some("forged".to_owned()),
        updated_at: Some(1),
        calls: vec![call(words[1], words[2].parse().unwrap())],
        ..fragment(words[0])
    }
}

pub fn tainted_fragment(session_id: &str, taint: &str) -> Fragment {
    let text = || taint.to_owned();
    Fragment {
        part: text(),
        user_title: Some(text()),
        agent_title: Some(text()),
        task: Some(text()),
        cwd: Some(format!("/{taint}")),
        git_branch: Some(text()),
        model: Some(text()),
        started_at: Some(i64::MIN),
        parent: Some(Parent { session_id: text(), relation: Relation::Fork }),
        link_keys: vec![LinkKey { key: text(), role: text() }],
        badges: vec![text()],
        prompts: prompts(&[taint]),
        calls: vec![Call { model: Some(text()), ..call("a", u64::MAX) }, call("b", u64::MAX)],
        ..fragment(session_id)
    }
}

pub fn tainted_turn(taint: &str) -> Turn {
    let text = || taint.to_owned();
    let image = || Image { media_type: text(), data: text() };
    let views = [
        View::Shell(ShellView { command: text(), exit_code: None }),
        View::Diff(vec![FileDiff { path: text(), patch: text() }]),
        View::Read(text()),
        View::Search(SearchView { pattern: text(), path: Some(text()) }),
        View::Todo(vec![Todo { text: text(), status: TodoStatus::Done }]),
        View::Web(text()),
        View::Subagent(SubagentView { task: text(), session_id: Some(text()) }),
        View::Mcp(McpView { server: text(), tool: text() }),
        View::Skill(text()),
        View::Other,
    ];
    let escaped = taint.replace('\x1b', "\\u001b").replace('\x07', "\\u0007").replace('\r', "\\r");
    let tool_call = |view| {
        Block::ToolCall(ToolCall {
            name: text(),
            summary: text(),
            input: format!(r#"{{"{escaped}":["{escaped}"]}}"#),
            output: Some(text()),
            images: vec![image()],
            status: ToolStatus::Done,
            view,
            attributes: Vec::new(),
        })
    };
    let others = [
        Block::Text(text()),
        Block::Thinking(text()),
        Block::Image(image()),
        Block::Other(vec![("text".into(), text())]),
    ];
    let blocks = views.into_iter().map(tool_call).chain(others).collect();
    Turn { role: Role::Agent, model: Some(text()), time: Some(i64::MAX), blocks, ..turn("") }
}

pub fn tainted_live(pid: u32) -> LiveSession {
    let text = || Some("\x1b]0;title\x07\x1b[2Jtainted\r\u{9b}".to_owned());
    LiveSession {
        pid,
        session_id: text(),
        sources: vec!["/".to_owned()],
        cwd: text(),
        state: State::Waiting,
        evidence: Evidence::StateFile,
        guess: false,
        since: Some(i64::MIN),
        detail: text(),
        working_on: text(),
        question: text(),
        choices: text().into_iter().collect(),
        error: text(),
        activity: text(),
        input_mode: text(),
        screen: text(),
        attributes: Vec::new(),
    }
}
