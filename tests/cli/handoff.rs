//! `agents handoff`

use serde_json::json;

use crate::chat::Chat;
use crate::resume::{chat_in, world_with_claude};
use crate::world::{Outcome, World};

fn failing(chat: Chat, command: &str, output: &str) -> Chat {
    let id = format!("failing{}", chat.records.len());
    chat.answer_with(json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]))
        .ask(json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": true}]))
}

fn plan(chat: Chat, todos: impl Iterator<Item = (String, &'static str)>) -> Chat {
    let todos = Vec::from_iter(todos.map(|(content, status)| json!({"content": content, "status": status})));
    chat.answer_with(json!([{"type": "tool_use", "id": "plan", "name": "TodoWrite", "input": {"todos": todos}}]))
}

#[test]
fn a_brief_has_what_the_next_agent_needs_from_any_origin() {
    let world = World::new();
    let todos = [("Round", "completed"), ("Add tax", "in_progress"), ("Write docs", "pending")];
    let chat = plan(
        Chat::new("a").ask("Fix the cart\n\nIt is off."),
        todos.into_iter().map(|(text, status)| (text.into(), status)),
    );
    let chat = chat.edit("/work/app/cart.py", "a", "b").run("ls", "cart.py").ask("Use cents");
    let chat = failing(chat, "pytest", "Exit code 1\n1 failed").answer("One test fails.").ask("Then fix it");
    chat.save(&world);
    Chat::new("helper").ask("a task").edit("tax.py", "a", "b").save_under("a", &world);
    let brief = world.stdout(&["handoff", "claude::a"]);
    insta::assert_snapshot!(brief);
    world.stdout(&["archive"]);
    std::fs::remove_dir_all(world.path(".claude")).unwrap();
    assert_eq!(
        world.json(&["handoff", "claude::a"]),
        json!({"brief": brief, "command": null, "cwd": null, "line": null})
    );
}

#[test]
fn a_long_session_loses_its_middle_and_keeps_its_end() {
    let (world, filler) = (World::new(), "wörd\n".repeat(600));
    let step = |chat: Chat, number| {
        let chat =
            chat.ask(format!("step-{number}- {filler}")).edit(&format!("{}{number}.py", "deep/".repeat(30)), "a", "b");
        failing(chat, &filler, &filler).answer(&format!("{filler} reply-{number}"))
    };
    plan((0..100).fold(Chat::new("a"), step), (0..50).map(|_| (filler.clone(), "pending"))).save(&world);
    let brief = world.stdout(&["handoff", "a"]);
    assert!((7000..=8000).contains(&brief.chars().count()), "{}", brief.chars().count());
    for kept in ["step-0-", "step-99-", "99.py", "reply-99", "earlier ones are left out", "`agents show claude::a`"] {
        assert!(brief.contains(kept), "{kept} is not in {brief}");
    }
    assert!(!brief.contains("step-50-"));
}

#[test]
fn another_agent_is_started_in_the_folder_with_the_brief_as_one_argument() {
    let world = world_with_claude();
    chat_in(&world, "a", "it's $(here)").ask("--help `touch x` $(touch x) {prompt} \\n '").save(&world);
    let brief = world.stdout(&["handoff", "a"]);
    let expected = format!("claude in <{}> with root <unset>: <{brief}>\n", world.path("it's $(here)").display());
    assert_eq!(world.run(&["handoff", "a", "--to", "claude"]).stdout, expected);
    let line = world.stdout(&["handoff", "a", "--to", "claude", "--print"]);
    assert_eq!(Outcome::of(world.program("sh").args(["-c", &line])).stdout, expected);
    assert_eq!(world.json(&["handoff", "a", "--to", "gemini"])["command"], json!(["gemini", "-i", brief]));

    std::fs::remove_dir(world.path("it's $(here)")).unwrap();
    for (agent, message) in
        [("claude", "starts in the current folder"), ("aider", "paste the brief"), ("codex", "not installed")]
    {
        assert!(world.run(&["handoff", "a", "--to", agent]).stderr.contains(message), "{agent}");
    }
}
