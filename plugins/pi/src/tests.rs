use agents_sdk::Relation;
use agents_sdk::testing::{self, Sample};

use super::Pi;

const ROOT: &str = "../../fixtures/home/.pi/agent";
const FILE: &str = "sessions/--w--/2026-01-01T00-00-00-000Z_s.jsonl";

#[test]
fn captured_sessions_are_exact() {
    let scan = testing::check::<Pi>(&testing::sources(ROOT, &[".jsonl"]));
    testing::assert_expected(&scan, "../../fixtures/expected/pi.json");
}

#[test]
fn a_fork_with_a_torn_header_keeps_its_folder_and_parent_and_counts_only_its_own() {
    let sources = testing::sources(ROOT, &["dcf69bc4b27f.jsonl", "12c23a0f5c24.jsonl"]);
    let [parent, fork] = [0, 1].map(|at| std::fs::read_to_string(&sources[at].path).unwrap());
    let torn = format!("{}{}", &fork[..40], &fork[fork.find('\n').unwrap()..]);
    let name = |at: usize| &sources[at].path[sources[at].root.len() + 1..];
    let sample = Sample::new(&[(name(0), &parent), (name(1), &torn)]);
    let scan = testing::check::<Pi>(&sample.sources[1..]);
    let session = &scan.sessions[0];
    assert_eq!(session.session_id, "01a2acd4-5d9e-7692-bf73-12c23a0f5c24");
    assert_eq!((session.cwd.as_deref(), session.prompts, session.usage.output), (Some("/home/dev/work/shop"), 1, 77));
    assert_eq!(session.parent, Some(("01a2acd4-1361-7283-b794-dcf69bc4b27f".into(), Relation::Fork)));
    assert_eq!(scan.warnings.len(), 1);
}

#[test]
fn without_headers_each_fork_finds_its_parent_and_not_a_sibling() {
    let entry = |id: char| {
        let second = u32::from(id) - u32::from('a');
        let message = format!(r#""message":{{"role":"user","content":"{id}"}}"#);
        format!(r#"{{"type":"message","id":"{id}","timestamp":"2026-01-01T00:00:0{second}.500Z",{message}}}"#) + "\n"
    };
    let family = [("a", None), ("ab", Some("a")), ("ac", Some("a")), ("acd", Some("ac")), ("e", None)];
    let files: Vec<(String, String)> = (0..)
        .zip(family)
        .map(|(second, (ids, _))| {
            (format!("sessions/--w--/2026-01-01T00-00-0{second}-000Z_{ids}.jsonl"), ids.chars().map(entry).collect())
        })
        .collect();
    let sample = Sample::new(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
    let sessions = testing::check::<Pi>(&sample.sources).sessions;
    let found: Vec<_> = sessions.iter().map(|it| (&*it.session_id, it.parent.as_ref().map(|(id, _)| &**id))).collect();
    assert_eq!(found, family);
    assert!(sessions.iter().all(|session| session.prompts == 1));
}

#[test]
fn branches_skills_shell_commands_and_compaction_are_shown_in_order() {
    let lines = r#"{"type":"session","version":3,"id":"s","cwd":"/w"}
{"type":"message","id":"a","message":{"role":"user","content":"<skill name=\"pdf\" location=\"p\">how</skill>\n\nsum up"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"assistant","content":[{"type":"toolCall","id":"0","name":"bash","arguments":{"command":"ls"}}],"usage":{"output":5},"stopReason":"aborted"}}
{"type":"message","id":"c","parentId":"a","message":{"role":"assistant","content":[{"type":"toolCall","id":"0","name":"read","arguments":{"path":"x"}}],"usage":{"output":7}}}
{"type":"message","id":"d","parentId":"c","message":{"role":"toolResult","toolCallId":"0","content":[{"type":"text","text":"y"}]}}
{"type":"message","id":"e","parentId":"d","message":{"role":"bashExecution","command":"false","output":"","exitCode":1}}
{"type":"compaction","id":"f","parentId":"e","summary":"so far"}
{"type":"session_info","id":"g","parentId":"f","name":"Named"}
"#;
    let sample = Sample::new(&[(FILE, lines)]);
    let session = &testing::check::<Pi>(&sample.sources).sessions[0];
    assert_eq!((session.title.as_deref(), session.first_prompt.as_deref()), (Some("Named"), Some("sum up")));
    assert_eq!((session.tool_calls, session.usage.output, &session.badges[..]), (2, 12, &["skill:pdf".to_owned()][..]));
    let expected = [
        "Injected: <skill name=\"pdf\" location=\"p\">how</skill>",
        "User: sum up",
        "Agent: bash(ls) Cancelled",
        "Notice: Interrupted",
        "Notice: Went back to an earlier point; a new branch starts here",
        "Agent: read(x) Done: y",
        "Notice: shell(false) Failed: ",
        "Notice: Compacted\n\nso far",
    ];
    assert_eq!(testing::outline(&testing::transcript::<Pi>("s", &sample.sources)), expected);
}

#[test]
fn version_1_is_a_plain_list() {
    let turn = r#"{"type":"message","message":{"role":"user","content":"again"}}
{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"yes"}],"usage":{"output":3}}}
"#;
    let sample = Sample::new(&[(FILE, &format!("{{\"type\":\"session\",\"id\":\"s\",\"cwd\":\"/w\"}}\n{turn}{turn}"))]);
    let session = &testing::check::<Pi>(&sample.sources).sessions[0];
    assert_eq!((session.prompts, session.usage.output), (2, 6));
}

#[test]
fn an_unknown_role_is_reported() {
    let sample = Sample::new(&[(FILE, "{\"type\":\"message\",\"message\":{\"role\":\"User\"}}\n")]);
    assert_eq!(testing::check::<Pi>(&sample.sources).warnings, ["line 1 is not understood (unknown role `User`)"]);
}

#[test]
fn a_subagent_belongs_to_the_nearest_session_above_it_even_without_its_header() {
    let task = "{\"type\":\"message\",\"message\":{\"role\":\"user\",\"content\":\"look\"}}\n";
    let file = |id: &str| format!("{{\"type\":\"session\",\"id\":\"{id}\"}}\n{task}");
    let stem = FILE.trim_end_matches(".jsonl");
    let sample = Sample::new(&[
        (&format!("{stem}/r/run-0/session.jsonl"), &file("child")),
        (&format!("{stem}/r/run-0/session/q/run-0/session.jsonl"), &file("grandchild")),
        (&format!("{stem}/r/run-1/session.jsonl"), task),
    ]);
    let sessions = testing::check::<Pi>(&sample.sources).sessions;
    let found: Vec<_> = sessions.iter().map(|it| (&*it.session_id, &*it.parent.as_ref().unwrap().0)).collect();
    assert_eq!(found, [("child", "s"), ("grandchild", "child"), ("s-r-run-1", "s")]);
    assert!(sessions.iter().all(|it| it.is_subagent && it.prompts == 0 && it.title.as_deref() == Some("look")));
}

#[test]
fn other_usage_leaves_the_model_alone_and_a_result_may_come_first() {
    let lines = r#"{"type":"session","id":"s"}
{"type":"message","message":{"role":"toolResult","toolCallId":"0","content":"y"}}
{"type":"message","id":"a","message":{"role":"assistant","model":"main","content":[{"type":"toolCall","id":"0","name":"ask"}]}}
{"type":"usage","model":"other","usage":{"cacheWrite":9,"cacheWrite1h":7}}
"#;
    let sample = Sample::new(&[(FILE, lines)]);
    let session = &testing::check::<Pi>(&sample.sources).sessions[0];
    assert_eq!(
        (session.model.as_deref(), session.usage.cache_write, session.usage.cache_write_long),
        (Some("main"), 2, 7)
    );
    assert_eq!(testing::outline(&testing::transcript::<Pi>("s", &sample.sources)), ["Agent: ask() Done: y"]);
}
