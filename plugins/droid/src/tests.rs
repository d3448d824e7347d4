use agents_sdk::testing::{self, Sample};
use agents_sdk::{Block, Relation, SubagentView, View};

use super::Droid;

const ROOT: &str = "../../fixtures/home/.factory";

#[test]
fn captured_sessions_are_exact() {
    let scan = testing::check::<Droid>(&testing::sources(ROOT, &[".jsonl", ".settings.json"]));
    testing::assert_expected(&scan, "../../fixtures/expected/droid.json");
}

#[test]
fn a_torn_header_costs_neither_the_session_nor_its_folder() {
    let torn = "{\"type\":\"session_st\n{\"type\":\"message\",\"message\":{\"role\":\"user\",\"content\":\"hi\"}}\n";
    let sample = Sample::new(&[
        ("sessions/-w-a-b/torn.jsonl", torn),
        ("sessions/-w-a-b/moved.jsonl", r#"{"type":"session_start","cwd":"/elsewhere"}"#),
        ("sessions/-w-a-b/whole.jsonl", r#"{"type":"session_start","cwd":"/w/a-b"}"#),
    ]);
    let scan = testing::check::<Droid>(&sample.sources[..1]);
    let session = &scan.sessions[0];
    assert_eq!((&*session.session_id, session.cwd.as_deref(), session.prompts), ("torn", Some("/w/a-b"), 1));
    assert_eq!(scan.warnings.len(), 1);
}

#[test]
fn a_fork_starts_after_the_parents_notices_even_if_the_message_forked_at_is_lost() {
    let lines = r#"{"type":"session_start","cwd":"/w","title":"old","parent":"p","forkedAtMessageId":"b"}
{"type":"message","id":"a","message":{"role":"user","content":"old"}}
{"type":"message","id":"n","parentId":"b","message":{"role":"user","content":"error","visibility":"user_only"}}
{"type":"message","id":"c","parentId":"b","message":{"role":"user","content":"new"}}
"#;
    let sample = Sample::new(&[("sessions/s.jsonl", lines)]);
    assert_eq!(testing::check::<Droid>(&sample.sources).sessions[0].title.as_deref(), Some("new"));
    assert_eq!(
        testing::outline(&testing::transcript::<Droid>("s", &sample.sources)),
        ["^User: old", "^Notice: error", "User: new"]
    );
}

#[test]
fn a_subagent_has_a_task_and_is_linked_from_its_call() {
    let parent = r#"{"type":"session_start","cwd":"/w"}
{"type":"message","message":{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Task","input":{"prompt":"count"}}]}}
"#;
    let child = r#"{"type":"session_start","cwd":"/w","callingSessionId":"p","callingToolUseId":"t"}
{"type":"message","message":{"role":"user","content":[{"type":"text","text":"<system-reminder>x</system-reminder>"},{"type":"text","text":"count"}]}}
"#;
    let invocations = r#"{"invocations":[{"parentSessionId":"p","parentToolUseId":"t","childSessionId":"c"}]}"#;
    let files = [("sessions/p.jsonl", parent), ("sessions/c.jsonl", child), ("task-invocations.json", invocations)];
    let sample = Sample::new(&files);
    let child = &testing::check::<Droid>(&sample.sources[..2]).sessions[0];
    assert_eq!((child.prompts, child.first_prompt.as_deref()), (0, Some("count")));
    assert_eq!(child.parent, Some(("p".to_owned(), Relation::Subagent)));
    let turns = testing::transcript::<Droid>("p", &sample.sources[..1]);
    let Block::ToolCall(call) = &turns[0].blocks[0] else { panic!("no tool call") };
    assert_eq!(call.view, View::Subagent(SubagentView { task: "count".into(), session_id: Some("c".into()) }));
}

#[test]
fn settings_alone_are_no_session() {
    let sample = Sample::new(&[("sessions/s.settings.json", r#"{"tokenUsage":{"outputTokens":1}}"#)]);
    assert_eq!(testing::check::<Droid>(&sample.sources).sessions, []);
}

#[test]
fn a_torn_header_leaves_each_of_a_line_of_forks_its_parent_and_its_own_prompt() {
    let message =
        |id: char| format!(r#"{{"type":"message","id":"{id}","message":{{"role":"user","content":"{id}"}}}}"#) + "\n";
    let family = [
        ("sessions/a.jsonl", "a", None),
        ("sessions/b.jsonl", "ab", Some("a")),
        ("sessions/c.jsonl", "abc", Some("b")),
    ];
    for (torn, (_, ids, parent)) in family.into_iter().enumerate() {
        let mut texts = family.map(|(_, ids, parent)| {
            let header = serde_json::json!({"type": "session_start", "parent": parent});
            format!("{header}\n{}", ids.chars().map(message).collect::<String>())
        });
        texts[torn].replace_range(1..3, "");
        let sample = Sample::new(&[0, 1, 2].map(|at| (family[at].0, &*texts[at])));
        let session = &testing::check::<Droid>(&sample.sources[torn..=torn]).sessions[0];
        assert_eq!((session.prompts, session.first_prompt.as_deref()), (1, Some(&ids[torn..])));
        assert_eq!(session.parent, parent.map(|parent| (parent.to_owned(), Relation::Fork)));
    }
}

#[test]
fn a_compaction_is_shown_and_is_no_prompt() {
    let lines = r#"{"type":"session_start","cwd":"/w"}
{"type":"message","message":{"role":"user","content":"before"}}
{"type":"compaction_state","summaryText":"so far"}
{"type":"message","message":{"role":"user","content":"after"}}
"#;
    let sample = Sample::new(&[("sessions/s.jsonl", lines)]);
    assert_eq!(testing::check::<Droid>(&sample.sources).sessions[0].prompts, 2);
    let expected = ["User: before", "Notice: Compacted\n\nso far", "User: after"];
    assert_eq!(testing::outline(&testing::transcript::<Droid>("s", &sample.sources)), expected);
}

#[test]
fn a_subagent_with_a_torn_header_is_known_from_the_list_of_invocations() {
    let child =
        "{\"cwd\":\"/w\",\"callingSe\n{\"type\":\"message\",\"message\":{\"role\":\"user\",\"content\":\"count\"}}\n";
    let invocations = r#"{"invocations":[{"parentSessionId":"p","parentToolUseId":"t","childSessionId":"c"}]}"#;
    let sample = Sample::new(&[("sessions/c.jsonl", child), ("task-invocations.json", invocations)]);
    let child = &testing::check::<Droid>(&sample.sources[..1]).sessions[0];
    assert_eq!((child.prompts, child.cwd.as_deref()), (0, Some("/w")));
    assert_eq!(child.parent, Some(("p".to_owned(), Relation::Subagent)));
}

#[test]
fn a_skill_is_one_prompt_that_names_it_wherever_the_words_stand() {
    let skill = "<system-notification>The user has selected a skill. <skill filePath='p'><name>quiz</name></skill>\
                 </system-notification>";
    for (text, typed) in [
        (skill.to_owned(), Some("/quiz")),
        (format!("{skill}\\n\\non birds"), Some("/quiz on birds")),
        (format!("/quiz on birds\\n\\n{skill}"), Some("/quiz on birds")),
        (skill.replace("The user has selected", "Loaded"), None),
    ] {
        let header = r#"{"type":"session_start","title":"<system-notification> The user"}"#;
        let lines =
            format!("{header}\n{{\"type\":\"message\",\"message\":{{\"role\":\"user\",\"content\":\"{text}\"}}}}\n");
        let scan = testing::check::<Droid>(&Sample::new(&[("sessions/s.jsonl", &lines)]).sources);
        let session = scan.sessions.first();
        assert_eq!(session.and_then(|session| session.title.as_deref()), typed);
        assert_eq!(session.map_or(0, |session| session.prompts), usize::from(typed.is_some()));
    }
}
