use std::fs;

use agents_sdk::testing::{self, Sample, Scan, outline};
use agents_sdk::{Block, Relation, Source, ToolCall, View};
use serde_json::json;
use tempfile::TempDir;

use super::OpenCode;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const V1: &str = "home/.local/share/opencode/opencode.db";
const V2: &str = "home/.local/share/opencode/opencode-v2.db";
const PLAIN: &str = "ses_d532d6e88ffeDlyHvaXZAI57xd";

/// A copy of a captured database.
struct Copy {
    source: Source,
    _folder: TempDir,
}

impl Copy {
    fn new(fixture: &str, change: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("opencode.db");
        fs::write(&path, fs::read(format!("{FIXTURES}/{fixture}")).unwrap()).unwrap();
        rusqlite::Connection::open(path).unwrap().execute_batch(change).unwrap();
        Self { source: testing::source(&folder, "opencode.db"), _folder: folder }
    }

    fn scan(&self) -> Scan {
        testing::scan::<OpenCode>(&self.source)
    }

    fn session(&self, id: &str) -> testing::Session {
        self.scan().sessions.into_iter().find(|session| session.session_id == id).unwrap()
    }

    fn outline(&self, id: &str) -> Vec<String> {
        outline(&testing::transcript::<OpenCode>(id, std::slice::from_ref(&self.source)))
    }

    fn tool_calls(&self, id: &str) -> Vec<ToolCall> {
        let turns = testing::transcript::<OpenCode>(id, std::slice::from_ref(&self.source));
        let blocks = turns.into_iter().flat_map(|turn| turn.blocks);
        blocks.filter_map(|block| if let Block::ToolCall(call) = block { Some(call) } else { None }).collect()
    }
}

#[test]
fn the_captures_of_both_versions_are_exact() {
    let copies = [Copy::new(V1, ""), Copy::new(V2, "")];
    // A database does not grow by appending, so there are no shorter versions of it to try.
    let sources = copies.each_ref().map(|copy| Source { size: 0, ..copy.source.clone() });
    testing::assert_expected(&testing::check::<OpenCode>(&sources), format!("{FIXTURES}/expected/opencode.json"));
}

#[test]
fn a_fork_shows_its_history_as_inherited() {
    let copy = Copy::new(V2, "");
    let fork = "ses_d53210a4bffeHcumn4joVP4gnn";
    assert_eq!(copy.session(fork).parent, Some(("ses_d53211a65ffet7eeFHBtckteMU".into(), Relation::Fork)));
    let ending = ["^Agent: Add 0.1 ten times.", "User: Try a different approach instead", "Agent: Use Decimal."];
    assert_eq!(copy.outline(fork)[4..], ending);
}

#[test]
fn a_migrated_fork_does_not_bill_the_copies_in_its_totals() {
    let fork = "ses_d53210a4bffeHcumn4joVP4gnn";
    let change = format!(
        "UPDATE session_v2 SET fork_session_id = NULL, tokens_input = tokens_input + 2787 + 2654 + 1306 WHERE id = '{fork}'"
    );
    assert_eq!(Copy::new(V2, &change).session(fork).usage.input, 1337);
}

#[test]
fn tools_have_views_and_outcomes() {
    let (v1, v2) = (Copy::new(V1, ""), Copy::new(V2, ""));
    let failing = v1.outline("ses_d532b4932ffeTR98zwVDT0606z");
    assert_eq!(failing[1], "Agent: bash(echo broken >&2; exit 3) Failed: broken\n");
    assert!(failing[3].starts_with("Agent: invalid(no_such_tool) Failed"));
    let refused = "Agent: shell(touch scratch) Cancelled: The user declined this tool call".to_owned();
    assert!(v2.outline("ses_d531ff071ffemHws4XuZBaH31r").contains(&refused));
    for (copy, edit, parent, child) in [
        (v1, "ses_d5328a5c9ffeEsBKHT13mbbXFs", "ses_d532b2c3dffe9OsdYiQrWJwEDZ", "ses_d532b18d9ffeKl1w7ADXmeAXoN"),
        (v2, "ses_d531ff071ffemHws4XuZBaH31r", "ses_d5320f415ffeVsVaC3bHaoxHB9", "ses_d5320f2ebffeKIvbWU10IcFlyo"),
    ] {
        let edit = copy.tool_calls(edit).into_iter().find(|call| call.name == "edit").unwrap();
        assert!(matches!(edit.view, View::Diff(files) if files[0].patch.starts_with("@@ -1,2 +1,2 @@\n-def total")));
        let task = copy.tool_calls(parent).remove(0);
        assert!(matches!(task.view, View::Subagent(view) if view.session_id.as_deref() == Some(child)));
    }
}

#[test]
fn the_users_commands_and_skills_are_neither_prompts_nor_tool_calls() {
    let id = "ses_d53213955ffezZbX6U5TONyju2";
    let row = |seq, kind, data| {
        format!(
            "INSERT INTO session_message VALUES ('msg_{seq}', '{id}', '{kind}', {seq}, 1798196614000, 0, '{data}');"
        )
    };
    let shell = row(20, "shell", json!({"command": "ls", "exit": 2, "output": {"output": "No"}}));
    let copy = Copy::new(V2, &(shell + &row(21, "skill", json!({"name": "pdf", "text": "Use qpdf"}))));
    let session = copy.session(id);
    assert_eq!((session.prompts, session.tool_calls, &*session.badges[1]), (1, 0, "skill:pdf"));
    assert_eq!(copy.outline(id)[2..], ["Notice: shell(ls) Failed: No", "Injected: Use qpdf"]);
}

#[test]
fn a_bad_row_costs_only_itself() {
    let copy = Copy::new(V1, "UPDATE part SET data = substr(data, 1, 30) WHERE data LIKE '%It adds up%'");
    let scan = copy.scan();
    assert_eq!((scan.sessions.len(), scan.warnings.len()), (15, 1));
    assert!(scan.warnings[0].starts_with(&format!("session {PLAIN} is damaged: row prt_")), "{:?}", scan.warnings);
    let session = copy.session(PLAIN);
    assert_eq!((session.prompts, session.usage.output), (1, 350));
    assert!(copy.outline(PLAIN)[1].starts_with("Damaged: row prt_"));
}

#[test]
fn half_a_surrogate_pair_is_no_damage() {
    let copy = Copy::new(V1, r"UPDATE part SET data = replace(data, 'project do', 'project \ud83d do')");
    assert_eq!((copy.session(PLAIN).prompts, copy.scan().warnings), (1, vec![]));
}

#[test]
fn an_older_schema_gives_the_same() {
    let older = "DROP TABLE event; DROP TABLE event_sequence; DROP TABLE session_message;
        ALTER TABLE session DROP COLUMN tokens_input; ALTER TABLE session DROP COLUMN cost";
    assert_eq!(Copy::new(V1, older).scan(), Copy::new(V1, "").scan());
}

#[test]
fn facts_of_the_session_row_are_badges() {
    let change = "UPDATE session SET share_url = 'https://example.com/s', time_archived = 1,
        title = 'New session - 2026-12-25T10:50:10.691Z'";
    let session = Copy::new(V1, change).session(PLAIN);
    assert_eq!(session.badges, ["shared", "archived", "snapshot"]);
    assert_eq!(session.title.as_deref(), Some("What does this project do?"));
}

#[test]
fn the_json_tree_is_read_and_a_bad_file_costs_only_itself() {
    let tool = |command| json!({"type": "tool", "tool": "bash", "state": {"status": "completed", "input": {"command": command}}});
    let step = json!({"type": "step-finish", "tokens": {"input": 10, "output": 5, "reasoning": 2}});
    let shell = "The following tool was executed by the user";
    let files = [
        ("session/p/ses_1", json!({"id": "ses_1", "directory": "/shop", "version": "1.1.5", "time": {"created": 1}})),
        ("message/ses_1/msg_1", json!({"role": "user"})),
        ("part/msg_1/prt_1", json!({"type": "text", "text": r#""say \"hi\"""#})),
        ("part/msg_1/prt_2", json!({"type": "text", "text": "A file", "synthetic": true})),
        ("message/ses_1/msg_2", json!({"role": "assistant", "tokens": step["tokens"]})),
        ("part/msg_2/prt_1", tool("ls")),
        ("part/msg_2/prt_2", step.clone()),
        ("part/msg_2/prt_3", step),
        ("part/msg_2/prt_4", json!("damage")),
        ("message/ses_1/msg_3", json!({"role": "user"})),
        ("part/msg_3/prt_1", json!({"type": "text", "text": shell, "synthetic": true})),
        ("message/ses_1/msg_4", json!({"role": "assistant"})),
        ("part/msg_4/prt_1", tool("pwd")),
    ]
    .map(|(name, content)| (format!("storage/{name}.json"), content.to_string()));
    let sample = Sample::new(&files.each_ref().map(|(name, content)| (name.as_str(), content.as_str())));
    let scan = testing::check::<OpenCode>(&sample.sources[..1]);
    let session = &scan.sessions[0];
    assert_eq!((session.prompts, session.tool_calls, session.usage.input, session.usage.output), (1, 1, 20, 10));
    assert_eq!((session.cwd.as_deref(), session.first_prompt.as_deref()), (Some("/shop"), Some(r#"say "hi""#)));
    assert!(matches!(&scan.warnings[..], [warning] if warning.contains("prt_4.json is damaged")));
}

#[test]
fn the_oldest_tree_takes_its_folder_from_a_reply() {
    let sample = Sample::new(&[
        ("project/shop/storage/session/info/ses_1.json", r#"{"id": "ses_1"}"#),
        ("project/shop/storage/session/message/ses_1/msg_1.json", r#"{"role": "user"}"#),
        ("project/shop/storage/session/part/ses_1/msg_1/prt_1.json", r#"{"type": "text", "text": "Hello"}"#),
        ("project/shop/storage/session/message/ses_1/msg_2.json", r#"{"role": "assistant", "path": {"cwd": "/shop"}}"#),
    ]);
    let session = testing::check::<OpenCode>(&sample.sources[..1]).sessions.remove(0);
    assert_eq!((session.cwd.as_deref(), session.first_prompt.as_deref()), (Some("/shop"), Some("Hello")));
}
