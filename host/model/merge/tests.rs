use serde_json::{Value, json};

use super::*;
use crate::model::fragment::{Activity, Call, Calls, Change, Merge, Tariff, by_part, key};
use crate::model::time::Time;
use crate::model::tokens::Tokens;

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
    let mut pieces = Vec::new();
    for (path, said) in sources {
        for ((_, part), changes) in by_part(said.into_iter().map(change).collect()) {
            let source = Source { path: path.clone(), ..Source::default() };
            let piece = |fragment| Piece { source_id: path.clone(), source, part, fragment };
            pieces.extend(Fragment::after(None, changes).map(piece));
        }
    }
    let Some((whole, _)) = add_up(pieces) else { return Value::Null };
    let (it, Activity { started_at, updated_at, .. }) = (Summary::new(&whole, None), &whole.activity);
    json!({
        "title": it.shown_title(), "first_prompt": it.first_prompt, "cwd": whole.folder(), "model": it.model,
        "started_at": started_at.map(Time::millis), "updated_at": updated_at.map(Time::millis), "parent": it.parent,
        "prompts": it.prompts, "tool_calls": it.tool_calls, "output": it.usage.output,
    })
}

fn change(said: Said) -> Change {
    let call = |(name, output): (Option<String>, u64)| Call {
        key: key(name.as_deref()),
        tokens: Tokens { output, ..Tokens::default() },
        ..Call::default()
    };
    let activity = Activity {
        task: said.task,
        started_at: said.at.and_then(Time::from_millis),
        updated_at: said.at.and_then(Time::from_millis),
        prompts: said.prompts.into_iter().map(|(name, text)| (key(name.as_deref()), text)).collect(),
        tool_calls: said.tool_calls.iter().map(|name| key(name.as_deref())).collect(),
        calls: Calls { tariffs: vec![Tariff::default()], list: said.calls.into_iter().map(call).collect() },
        ..Activity::default()
    };
    let fragment = Fragment {
        rank: said.rank,
        primary: said.primary.unwrap_or(true),
        user_title: said.user_title,
        agent_title: said.agent_title,
        cwd: said.cwd,
        moved_to: said.moved_to,
        model: said.model,
        parent: said.subagent_of.map(|parent| (parent, Relation::Subagent)),
        activity,
        ..Fragment::default()
    };
    Change { session_id: "s".to_owned(), part: said.part, merge: merge(&said.merge), fragment }
}
