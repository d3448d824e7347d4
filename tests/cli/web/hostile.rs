//! Text from a session stays text.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use super::browser::browser;
use super::viewer::Viewer;
use crate::chat::Chat;
use crate::world::World;

/// Whatever would have come of the text, had it been taken for markup.
const INTRUDERS: &str = "$$('body :is(script, style, iframe, [onerror], [onload], img:not([src^=\"/assets/\"]))')\
                         .concat($$('a').filter((link) => !/^(http|file):$/.test(link.protocol)))\
                         .map((element) => element.outerHTML)";

fn chat(text: &str) -> Chat {
    let call = |name: &str, input| json!({"type": "tool_use", "id": name, "name": name, "input": input});
    let image = |kind, data| json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}});
    let mut chat = Chat::new("hostile")
        .within(&format!("/work/{}", text.replace('/', "|")))
        .ask(text)
        .ask(json!([image("image/svg+xml", "PHN2Zy8+"), image("image/png", text), image(text, "AAAA")]))
        .answer(&format!("{text}\n\n```{text}\n{text}\n```\n\n```html\n{text}\n```\n\n|{text}|\n|-|"))
        .answer_with(json!([
            {"type": "thinking", "thinking": text},
            call(text, json!({text: text})),
            call("Edit", json!({"file_path": text, "old_string": "", "new_string": text})),
            call("WebFetch", json!({"url": "javascript:window.ran=1"})),
            call("TodoWrite", json!({"todos": [{"content": text, "status": "pending"}]})),
            call("Task", json!({"description": text, "prompt": text})),
            call(&format!("mcp__{text}__{text}"), json!({})),
        ]))
        .run(text, text);
    for record in &mut chat.records {
        (record["gitBranch"], record["message"]["model"]) = (text.into(), text.into());
    }
    chat
}

#[test]
fn markup_in_any_field_runs_nothing_and_fetches_nothing() {
    let trap = TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = format!("http://{}/", trap.local_addr().unwrap());
    let text = format!(
        "\"'></title></pre><script>window.ran=1</script><img src={remote} onerror=window.ran=1><svg onload=window.ran=1>\
         <iframe src={remote}></iframe> [a](javascript:window.ran=1) <javascript:window.ran=1> ![b]({remote})"
    );
    let (world, chat) = (World::new(), chat(&text));
    world.write(chat.path(), format!("{}{text}\n", chat.text()));
    let file = world.write("a.html", world.stdout(&["show", "hostile", "--format", "html"]));
    let project = format!("/projects/{}", world.rows(&["projects"])[0]["encoded_path"].as_str().unwrap());
    let viewer = Viewer::start(&world);
    let Some(browser) = browser() else { return };
    let check = |place: &str| {
        assert_eq!(browser.value(&format!("[window.ran, {INTRUDERS}]")), json!([null, []]), "{place}");
        assert!(browser.text("main").contains("<script>window.ran=1"), "{place} shows it as text");
    };
    for path in [
        "/",
        "/projects",
        &project,
        "/sessions",
        "/sessions/hostile?turn=4&mark=%22><(",
        "/search?q=<script>",
        "/usage",
    ] {
        browser.open(&viewer, path);
        check(path);
    }
    browser.go(&format!("file://{}", file.display()));
    check("the exported file");
    assert_eq!(browser.complaints(), [] as [serde_json::Value; 0], "the policy had nothing to stop");
    browser.open(&viewer, "/sessions/<script>window.ran=1");
    check("an error");
    trap.set_nonblocking(true).unwrap();
    assert_eq!(trap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
