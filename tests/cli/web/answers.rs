//! Answering agents through the viewer.

use serde_json::json;

use super::browser::browser;
use super::viewer::{Viewer, client};
use crate::stage::Stage;
use crate::world::World;

#[test]
fn it_takes_the_flag_a_post_our_origin_the_secret_and_the_question() {
    let stage = Stage::new(World::new());
    let agent = stage.listening("claude/waiting-permission");
    let (plain, viewer) = (Viewer::start(&stage.world), Viewer::serve(stage.world.command(&[]), &["--allow-answers"]));
    let live = viewer.json("/api/live")[0]["live"].take();
    let path = |action| format!("/api/sessions/{}/{action}", live["instance_id"].as_str().unwrap());
    let post = |viewer: &Viewer, action, origin: &str, secret: &str, body: &serde_json::Value| {
        let headers = [("Origin", origin), ("Agents-Answers", secret), ("Content-Type", "application/json")];
        let request = client().post(format!("{}{}?token={}", viewer.origin, path(action), viewer.token));
        let given = headers.into_iter().filter(|(_, value)| !value.is_empty());
        given
            .fold(request, |request, (name, value)| request.header(name, value))
            .send(body.to_string())
            .unwrap()
            .status()
    };
    let (origin, secret) = (&*viewer.origin, &*viewer.secret);
    let yes = json!({"choice": "1", "question_id": live["question_id"]});
    assert_eq!(post(&plain, "answer", &plain.origin, secret, &yes), 404);
    assert_eq!(viewer.get(&path("answer")).status(), 405);
    for (origin, secret) in [("", secret), (&*plain.origin, secret), (origin, ""), (origin, &*viewer.token)] {
        assert_eq!(post(&viewer, "answer", origin, secret, &yes), 403, "{origin} {secret}");
    }
    assert_eq!(post(&viewer, "answer", origin, secret, &json!({"choice": "1"})), 400);
    assert_eq!(post(&viewer, "answer", origin, secret, &json!({"choice": "1", "question_id": "old"})), 409);
    assert_eq!(post(&viewer, "send", origin, secret, &json!({"text": "go"})), 409);
    assert_eq!(agent.typed(), "");
    assert_eq!(post(&viewer, "answer", origin, secret, &yes), 200);
    assert_eq!(agent.typed(), "1");
}

#[test]
fn buttons_answer_and_a_box_sends_at_phone_width() {
    let Some(browser) = browser() else { return };
    let stage = Stage::new(World::new());
    let (asking, ready) = (stage.listening("claude/waiting-permission"), stage.listening("codex/ready"));
    let viewer = Viewer::serve(stage.world.command(&[]), &["--allow-answers"]);
    browser.resize(375);
    browser.go(&format!("{}/?token={}#answers={}", viewer.origin, viewer.token, viewer.secret));
    browser.wait_until("!location.hash && $('.controls pre')?.textContent.includes('Do you want to proceed?')");
    assert_eq!(browser.value("document.documentElement.scrollWidth <= innerWidth"), true);
    browser.click("button.choice[value='4']");
    browser.wait_until("performance.getEntriesByType('resource').some((it) => it.name.endsWith('/answer'))");
    assert_eq!(asking.typed(), "4");
    browser.click(".controls textarea");
    browser.press("go on");
    browser.click(".controls textarea + button");
    browser.wait_until("$('.controls textarea').value === ''");
    assert_eq!(ready.typed(), "\x1b[200~go on\x1b[201~\r");
    assert!(browser.complaints().is_empty());
}
