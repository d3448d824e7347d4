//! Made-up secrets, planted wherever a session has text, get out through no way that is redacted.

use serde_json::json;

use crate::mcp::ask;
use crate::resume::chat_in;
use crate::world::World;

/// Every secret has it near its start, and nothing else does.
const TELLTALE: &str = "Z9Q7";

/// `#` stands for the secret part.
#[rustfmt::skip]
const KINDS: [&str; 28] = [
    "AKIA#", "aws_secret_access_key = #", "ghp_#", "github_pat_#", "glpat-#", "sk-ant-api03-#", "sk-proj-#", "AIza#", "ya29.#",
    "xoxb-#", "https://hooks.slack.com/services/#", "sk_live_#", "whsec_#", "npm_#", "pypi-AgE#", "hf_#", "SG.#.#", "dop_v1_#",
    "hvs.#", "AGE-SECRET-KEY-1#", "eyJ#.eyJ#.#", "123456789:AA#", "postgres://app:#@db.test/shop", "DB_PASSWORD=#",
    "Authorization: Bearer #", "{\"api_key\": \"#\"}", "curl -u me:# x.test", "-----BEGIN PRIVATE KEY-----\n#\n#\n-----END PRIVATE KEY-----",
];

/// What must stay as it is.
const KEPT: &str =
    "9fceb02d0ae598e95dc970b74767f19372d61af8 123e4567-e89b-12d3-a456-426614174000 token = get_token(user)";

/// One session for each kind, and their ids.
pub fn planted() -> (World, Vec<String>) {
    let (world, ids) = (World::new(), Vec::from_iter((0..KINDS.len()).map(|number| format!("s{number:02}"))));
    for (id, kind) in ids.iter().zip(KINDS) {
        let secret =
            format!("marker {}", kind.replace('#', &format!("{TELLTALE}K2mP8vR4tY6wB1nC3xD5fG0hJ7kL9aS2dF4gH6j")));
        // The first prompt is cut at 1,000 characters, and a summary at 120: both within the secret.
        let cut_at = |length: usize| format!("{} {secret}", ".".repeat(length - secret.find(TELLTALE).unwrap() - 9));
        let login = json!({"type": "tool_use", "id": "l", "name": "mcp__db__login", "input": {"password": format!("{TELLTALE}marker")}});
        let todos =
            json!({"type": "tool_use", "id": "t", "name": "TodoWrite", "input": {"todos": [{"content": secret}]}});
        let thinking = json!({"type": "thinking", "thinking": secret});
        let chat = chat_in(&world, id, "shop")
            .ask(cut_at(1000))
            .ask(&*secret)
            .run(&cut_at(120), &secret)
            .edit(".env", "", &secret);
        let mut chat = chat.answer_with(json!([thinking, login, todos])).answer(&format!("{secret}\n{KEPT}"));
        chat.records.push(json!({"type": "custom-title", "customTitle": secret, "sessionId": id}));
        chat.save(&world);
    }
    (world, ids)
}

#[track_caller]
pub fn assert_masked(text: &str) {
    let leak =
        text.find(TELLTALE).map(|at| &text[text.floor_char_boundary(at.saturating_sub(60))..at + TELLTALE.len()]);
    assert!(leak.is_none() && text.contains("REDACTED"), "{}", leak.unwrap_or(text));
}

#[test]
fn none_gets_out_through_show_or_a_handoff() {
    let (world, ids) = planted();
    for id in &ids {
        for format in ["text", "markdown", "html", "json"] {
            assert_masked(&world.stdout(&["show", id, "--redact", "--format", format]));
        }
        let brief = world.stdout(&["handoff", id]);
        assert_masked(&brief);
        assert!(brief.contains(KEPT) && world.stdout(&["show", id]).contains(TELLTALE));
    }
}

#[test]
fn none_gets_out_through_mcp_nor_can_be_spelt_out() {
    let (world, ids) = planted();
    let mut calls = vec![
        json!(["list", {"limit": 50}]),
        json!(["blame", {"file": ".env"}]),
        json!(["search", {"text": "marker", "limit": 50}]),
        json!(["recall", {"question": "marker", "limit": 50}]),
    ];
    calls.extend(ids.iter().map(|id| json!(["show", {"id": id}])));
    calls.extend(ids.iter().map(|id| json!(["show", {"id": id, "turn": 5, "limit": 1}])));
    ask(&world, "shop", &[], calls.into()).iter().for_each(|answer| assert_masked(answer));

    let guesses = ["Z9Q", "Z9Q7K2", "ghp_Z", "app:Z", "Z9Q7marker"];
    let calls = guesses.iter().flat_map(|guess| {
        [
            json!(["search", {"text": guess}]),
            json!(["recall", {"question": guess.replace(['_', ':'], "").to_lowercase()}]),
        ]
    });
    for answer in ask(&world, "shop", &[], calls.collect()) {
        assert!(answer.contains("<history>\n</history>"), "{answer}");
    }
    assert_eq!(world.rows(&["search", "Z9Q7K2"]).len(), ids.len());
}
