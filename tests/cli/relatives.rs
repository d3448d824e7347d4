//! What one file says of another's session, and sessions that lie in several places.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::resume::{chat_in, world_with_claude};
use crate::world::{World, checkout};

fn case(name: &str) -> World {
    let world = World::new();
    world.copy(checkout().join("fixtures/cases").join(name).join("home"), "");
    world
}

fn facts(sessions: &[Value], keys: &[&str]) -> Value {
    sessions.iter().map(|session| keys.iter().map(|key| session.pointer(key).cloned()).collect::<Value>()).collect()
}

#[test]
fn a_summary_titles_the_session_that_it_describes_for_as_long_as_it_is_there() {
    let (world, holder) = (World::new(), Chat::new("holder").at("2026-12-25T10:00:00Z").talk());
    let titles = || facts(&world.sessions(), &["/session_id", "/title"]);
    Chat::short("old").save(&world);
    assert_eq!(titles(), json!([["old", "first question"]]));
    holder.save(&world);
    world.append(holder.path(), format!("{}\n", json!({"type": "summary", "summary": "Named", "leafUuid": "old-3"})));
    assert_eq!(titles(), json!([["holder", "first question"], ["old", "Named"]]));
    std::fs::remove_file(world.path(holder.path())).unwrap();
    assert_eq!(titles(), json!([["old", "first question"]]));
}

#[test]
fn a_subagent_in_two_folders_is_one_and_stays_with_the_session_that_started_it() {
    let world = case("subagent-in-two-folders");
    let folder = ".claude/projects/-home-dev-work-shop";
    let part = |session: &str| world.path(format!("{folder}/{session}/subagents/agent-a1b2c3d.jsonl"));
    world.copy(part("3809f674-6ce8-4180-b98f-fa2868d721fd"), part("a-copy"));
    let parent = "claude::b4169f3b-7f14-493e-bfee-9110a161d23a";
    let shown = world.json(&["show", "a1b2c3d"]);
    assert_eq!(facts(std::slice::from_ref(&shown), &["/parent_id", "/usage/input"]), json!([[parent, 100]]));
    let turns = facts(shown["turns"].as_array().unwrap(), &["/blocks/0/text", "/blocks/1"]);
    assert_eq!(turns, json!([["Find unused images", null], ["Halfway there.", null], ["Finished.", null]]));
}

#[test]
fn a_subagent_with_no_parent_is_no_session_of_the_users_but_its_usage_counts() {
    let world = case("codex-parentless-subagent");
    assert_eq!(facts(&world.sessions(), &["/relation", "/parent_id"]), json!([["subagent", null], [null, null]]));
    assert_eq!(facts(&world.rows(&["projects"]), &["/sessions", "/usage/output"]), json!([[1, 100]]));
    assert_eq!(world.rows(&["usage"])[0]["output"], 100);
}

#[test]
fn unrelated_sessions_behind_one_gateway_are_no_forks_and_a_real_fork_is() {
    let world = World::new();
    let relayed = |mut chat: Chat| {
        chat.records.iter_mut().for_each(|record| record["message"]["id"] = "relay".into());
        chat.save(&world);
        chat
    };
    relayed(relayed(Chat::new("a").ask("one").answer("1")).fork("fork").ask("more"));
    relayed(Chat::new("b").at("2026-12-23T10:00:00Z").ask("two").answer("2"));
    let expected = json!([["fork", "claude::a", 0], ["a", null, 100], ["b", null, 100]]);
    assert_eq!(facts(&world.sessions(), &["/session_id", "/parent_id", "/usage/output"]), expected);
}

#[test]
fn a_session_that_was_moved_is_listed_where_it_is_now() {
    let world = case("claude-relocated");
    assert_eq!(facts(&world.sessions(), &["/cwd"]), json!([["/home/dev/work/blog"]]));
}

#[test]
fn an_agent_is_told_to_look_in_its_former_folder() {
    let world = world_with_claude();
    let chat = chat_in(&world, "a", "shop").talk();
    world.write(chat.path().replace(".claude", ".config/claude"), chat.text());
    assert_eq!(world.json(&["resume", "a"])["env"], json!({"CLAUDE_CONFIG_DIR": world.path(".config/claude")}));
}
