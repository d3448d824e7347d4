use serde::Deserialize;
use serde_json::{Value, json};

use super::*;
use crate::bindings::exports::agents::adapter::scanner::{Parent, Prompt};

#[derive(Deserialize)]
struct Case {
    about: String,
    /// What each says of one session, by path.
    sources: BTreeMap<String, Vec<Said>>,
    /// Some of the session's facts; null if there is no session.
    want: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Said {
    part: String,
    rank: u32,
    merge: String,
    primary: Option<bool>,
    at: Option<i64>,
    cwd: Option<String>,
    moved_to: Option<String>,
    task: Option<String>,
    model: Option<String>,
    user_title: Option<String>,
    agent_title: Option<String>,
    subagent_of: Option<String>,
    prompts: Vec<(Option<String>, String)>,
    tool_calls: Vec<Option<String>>,
    /// Keys and output.
    calls: Vec<(Option<String>, u64)>,
}

#[test]
fn each_shared_case_adds_up() {
    let table = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/merge-cases.json")).unwrap();
    for Case { about, sources, want } in serde_json::from_slice::<Vec<Case>>(&table).unwrap() {
        let got = facts(sources);
        assert_eq!(got.is_null(), want.is_null(), "{about}");
        want.as_object().into_iter().flatten().for_each(|(key, want)| assert_eq!(got[key], *want, "{about}: {key}"));
    }
}

fn merge(name: &str) -> Merge {
    match name {
        "recount" => Merge::Recount,
        "replace" => Merge::Replace,
        "remove" => Merge::Remove,
        _ => Merge::Update,
    }
}

fn facts(sources: BTreeMap<String, Vec<Said>>) -> Value {
    let sources: Vec<(_, Vec<_>)> =
        sources.into_iter().map(|(path, said)| (path, said.into_iter().map(fragment).collect())).collect();
    let told: Vec<_> = sources.iter().map(|(path, fragments)| (path.as_str(), &**fragments)).collect();
    let Some((it, true)) = sessions(&told).pop() else { return Value::Null };
    json!({
        "title": it.title, "first_prompt": it.first_prompt, "cwd": it.cwd, "model": it.model,
        "started_at": it.started_at, "updated_at": it.updated_at, "parent": it.parent.map(|(id, _)| id),
        "prompts": it.prompts, "tool_calls": it.tool_calls, "output": it.usage.output,
    })
}

fn fragment(said: Said) -> Fragment {
    let call = |(key, output)| {
        let tokens = Tokens { output, ..Tokens::default() };
        Call { key, time: None, model: None, tokens, cost_usd: None, approximate: false }
    };
    Fragment {
        session_id: "s".to_owned(),
        part: said.part,
        rank: said.rank,
        merge: merge(&said.merge),
        primary: said.primary.unwrap_or(true),
        user_title: said.user_title,
        agent_title: said.agent_title,
        task: said.task,
        cwd: said.cwd,
        git_branch: None,
        model: said.model,
        started_at: said.at,
        updated_at: said.at,
        parent: said.subagent_of.map(|session_id| Parent { session_id, relation: Relation::Subagent }),
        link_keys: Vec::new(),
        badges: Vec::new(),
        prompts: said.prompts.into_iter().map(|(key, text)| Prompt { key, text }).collect(),
        tool_calls: said.tool_calls,
        calls: said.calls.into_iter().map(call).collect(),
        attributes: Vec::from_iter(said.moved_to.map(|cwd| ("moved-to".to_owned(), cwd))),
    }
}
