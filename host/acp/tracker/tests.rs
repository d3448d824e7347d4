use serde_json::json;

use super::*;
use Direction::{AgentToClient as Agent, ClientToAgent as Client};

fn say(tracker: &mut Tracker, direction: Direction, message: Value) -> Vec<(String, Action)> {
    let events = tracker.see(direction, Message::parse(message.to_string().as_bytes()).unwrap());
    let access = |(_, event)| if let Event::Accessed(path, action) = event { Some((path, action)) } else { None };
    events.into_iter().filter_map(access).collect()
}

fn update(tracker: &mut Tracker, update: Value) -> Vec<(String, Action)> {
    say(tracker, Agent, json!({"method": "session/update", "params": {"sessionId": "a", "update": update}}))
}

fn prompt(tracker: &mut Tracker, id: u32, session: &str, blocks: Value) -> Vec<(String, Action)> {
    say(
        tracker,
        Client,
        json!({"id": id, "method": "session/prompt", "params": {"sessionId": session, "prompt": blocks}}),
    )
}

fn ask(tracker: &mut Tracker, id: u32, session: &str) {
    let params = json!({"sessionId": session, "toolCall": {"toolCallId": "t"}, "options": [{"kind": "new"}]});
    say(tracker, Agent, json!({"id": id, "method": "session/request_permission", "params": params}));
}

fn states(tracker: &Tracker) -> Vec<&'static str> {
    tracker.observed().iter().map(|it| it.live_session.state.name()).collect()
}

/// With the sessions `a` and `b`.
fn opened(version: u32) -> Tracker {
    let mut tracker = Tracker::new();
    say(&mut tracker, Client, json!({"id": 0, "method": "initialize", "params": {}}));
    say(&mut tracker, Agent, json!({"id": 0, "result": {"protocolVersion": version}}));
    say(&mut tracker, Client, json!({"id": 0, "method": "session/new", "params": {"cwd": "/shop"}}));
    say(&mut tracker, Agent, json!({"id": 0, "result": {"sessionId": "a"}}));
    say(&mut tracker, Client, json!({"id": 0, "method": "session/load", "params": {"sessionId": "b", "cwd": "/b"}}));
    say(&mut tracker, Agent, json!({"id": 0, "result": null}));
    tracker
}

#[test]
fn each_session_has_its_own_state_although_both_sides_use_the_same_ids() {
    let tracker = &mut opened(1);
    prompt(tracker, 1, "a", json!([]));
    prompt(tracker, 2, "b", json!([]));
    ask(tracker, 1, "b");
    ask(tracker, 2, "b");
    assert_eq!(states(tracker), ["working", "waiting"]);
    say(tracker, Client, json!({"id": 1, "result": {}}));
    assert_eq!(states(tracker), ["working", "waiting"]);
    say(tracker, Agent, json!({"method": "$/cancel_request", "params": {"requestId": 2}}));
    say(tracker, Agent, json!({"id": 1, "error": {"code": -32603, "message": "over\nloaded"}}));
    assert_eq!(states(tracker), ["ready", "working"]);
    assert_eq!(tracker.observed()[0].live_session.live.error.as_deref(), Some("over loaded"));
    say(tracker, Client, json!({"id": 3, "method": "session/close", "params": {"sessionId": "a"}}));
    say(tracker, Agent, json!({"id": 3, "result": {}}));
    assert_eq!(states(tracker), ["working"]);
}

#[test]
fn a_sub_agents_question_blocks_its_parent_until_the_turn_ends() {
    let tracker = &mut opened(1);
    prompt(tracker, 1, "a", json!([]));
    prompt(tracker, 2, "b", json!([]));
    update(tracker, json!({"sessionUpdate": "subagent_update", "sessionId": "child"}));
    ask(tracker, 7, "child");
    assert_eq!(states(tracker), ["waiting", "working"]);
    assert_eq!(tracker.time_out(Duration::ZERO), [SessionId::new("b")]);
    assert_eq!(tracker.time_out(Duration::ZERO), []);
    say(tracker, Agent, json!({"id": 1, "result": {"stopReason": "cancelled"}}));
    let params = json!({"sessionId": "b", "mode": "form", "message": "Which?", "requestedSchema": {}});
    say(tracker, Agent, json!({"id": 8, "method": "elicitation/create", "params": params}));
    assert_eq!(states(tracker), ["ready", "waiting"]);
}

#[test]
fn in_version_2_an_update_ends_the_turn() {
    let tracker = &mut opened(2);
    prompt(tracker, 1, "a", json!([]));
    say(tracker, Agent, json!({"id": 1, "result": {}}));
    update(tracker, json!({"sessionUpdate": "state_update", "state": "running"}));
    assert_eq!(states(tracker)[0], "working");
    update(tracker, json!({"sessionUpdate": "state_update", "state": "idle", "stopReason": "end_turn"}));
    assert_eq!(states(tracker)[0], "ready");
}

#[test]
fn files_are_found_in_prompts_calls_and_output() {
    let tracker = &mut opened(1);
    let link = json!({"type": "resource_link", "name": "x", "uri": "file:///my%20app/a.rs#L1:2"});
    let web = json!({"type": "resource_link", "name": "x", "uri": "https://example.com/a.rs"});
    let whole = json!({"type": "resource", "resource": {"uri": "file:///b.rs", "text": ""}});
    let mut found = prompt(tracker, 1, "a", json!([link, web, whole]));
    update(tracker, json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "", "kind": "edit"}));
    let located = json!({"sessionUpdate": "tool_call_update", "toolCallId": "1", "locations": [{"path": "./c.rs"}]});
    found.extend(update(tracker, located));
    let output = json!([{"type": "content", "content": {"type": "text", "text": "/d.rs:3: x\n/usr/bin\nsee /e.rs"}}]);
    let title = "grep '>' -r / 2>/dev/null >> 'my log' 2>&1";
    let run =
        json!({"sessionUpdate": "tool_call", "toolCallId": "2", "title": title, "kind": "execute", "content": output});
    found.extend(update(tracker, run));
    say(tracker, Agent, json!({"id": 5, "method": "terminal/output", "params": {"sessionId": "a", "terminalId": "t"}}));
    found.extend(say(tracker, Client, json!({"id": 5, "result": {"output": "/f.rs\r\n", "truncated": false}})));
    let expected = [
        ("/my app/a.rs", Action::UserReferenced),
        ("/b.rs", Action::UserProvided),
        ("/shop/c.rs", Action::Write),
        ("/d.rs", Action::Search),
        ("/shop/my log", Action::Write),
        ("/f.rs", Action::Search),
    ];
    assert_eq!(found, expected.map(|(path, action)| (path.to_owned(), action)));
}

#[test]
fn a_turn_has_the_outcome_of_its_reply_unless_the_editor_cancelled_it() {
    let tracker = &mut opened(1);
    let outcome = |tracker: &Tracker| tracker.observed()[0].live_session.outcome;
    let ends = [
        (false, json!({"id": 1, "result": {"stopReason": "end_turn"}}), Outcome::Done),
        (false, json!({"id": 1, "result": {"stopReason": "cancelled"}}), Outcome::Interrupted),
        (true, json!({"id": 1, "result": {"stopReason": "end_turn"}}), Outcome::Interrupted),
        (false, json!({"id": 1, "error": {"code": -32603, "message": "overloaded"}}), Outcome::Failed),
    ];
    for (is_cancelled, reply, wanted) in ends {
        prompt(tracker, 1, "a", json!([]));
        assert_eq!(outcome(tracker), None);
        if is_cancelled {
            say(tracker, Client, json!({"method": "session/cancel", "params": {"sessionId": "a"}}));
        }
        say(tracker, Agent, reply);
        assert_eq!(outcome(tracker), Some(wanted));
    }
}
