//! The API gives what the command line gives.

use serde_json::{Value, json};

use super::viewer::{Viewer, json_of};
use crate::chat::Chat;
use crate::world::World;

#[test]
fn each_route_answers_as_its_command_does() {
    let world = World::with_fixtures();
    let viewer = Viewer::start(&world);
    for (path, command) in [
        ("/api/projects", "projects"),
        ("/api/sessions", "list"),
        (
            "/api/sessions?agent=codex&agent=pi&subagents=true&limit=7",
            "list --agent codex --agent pi --subagents --limit 7",
        ),
        ("/api/sessions?project=/home/dev/work/shop&since=2026-12-25", "list /home/dev/work/shop --since 2026-12-25"),
        ("/api/sessions/130c3d9e", "show 130c3d9e"),
        ("/api/search?q=cart+total", "search cart total"),
        ("/api/search?q=c.rt&regex=true&limit=3", "search c.rt --regex --limit 3"),
        ("/api/usage", "usage"),
        ("/api/usage?by=model&limit=2", "usage --by model --limit 2"),
    ] {
        let printed = world.json(&command.split(' ').collect::<Vec<_>>());
        assert_ne!(printed, json!([]), "{command}");
        assert_eq!(viewer.json(path), printed, "{path}");
    }
}

#[test]
fn projects_hold_each_session_once() {
    let world = World::new();
    for (id, cwd) in [("outer", "/work"), ("slash", "/work/a/b"), ("dash", "/work/a-b"), ("accent", "/work/é ?#%")] {
        Chat::new(id).within(cwd).talk().save(&world);
    }
    let (viewer, sessions) = (Viewer::start(&world), world.sessions());
    let projects = world.rows(&["projects"]);
    assert_eq!(projects.len(), 4);
    for project in projects {
        let session = sessions.iter().find(|session| session["project"] == project["path"]).unwrap();
        let (id, encoded) = (session["id"].as_str().unwrap(), project["encoded_path"].as_str().unwrap());
        assert_eq!(viewer.json(&format!("/api/projects/{encoded}/sessions")), json!([session]));
        assert_eq!(viewer.json(&format!("/api/projects/{encoded}/sessions?agent=codex")), json!([]));
        assert_eq!(viewer.json(&format!("/api/projects/{encoded}/sessions/{id}")), world.json(&["show", id]));
    }
}

#[test]
fn paging_cuts_rows_and_turns_and_nothing_is_stale() {
    let world = World::new();
    let viewer = Viewer::start(&world);
    assert_eq!(viewer.json("/api/sessions"), json!([]));
    ["a", "b", "c"].into_iter().for_each(|id| Chat::short(id).save(&world));
    assert_eq!(viewer.json("/api/sessions?offset=1&limit=1"), json!(world.sessions()[1..2]));
    assert_eq!(viewer.json("/api/sessions?offset=9"), json!([]));
    let turns = world.json(&["show", "a"])["turns"].take();
    assert_eq!(viewer.json("/api/sessions/claude%3A%3Aa?offset=2")["turns"], json!([turns[2], turns[3]]));
}

#[test]
fn a_mistake_has_its_status_and_names_its_cause() {
    let world = World::new();
    ["twin-1", "twin-2"].into_iter().for_each(|id| Chat::short(id).save(&world));
    let viewer = Viewer::start(&world);
    for (path, status, cause) in [
        ("/api/nothing", 404, "/api/nothing"),
        ("/api/sessions/claude::gone", 404, "claude::gone"),
        ("/api/sessions/twin", 409, "claude::twin-2"),
        ("/api/sessions/%FF", 400, "UTF-8"),
        ("/api/projects/!/sessions", 404, "no project"),
        ("/api/projects/L2dvbmU/sessions", 404, "/gone"),
        ("/api/projects/L2dvbmU/sessions/claude::twin-1", 404, "not in this project"),
        ("/api/sessions?agent=nobody", 400, "nobody"),
        ("/api/sessions?agnet=claude", 400, "agnet"),
        ("/api/sessions?limit=-1", 400, "limit"),
        ("/api/sessions?since=whenever", 400, "since"),
        ("/api/usage?by=year", 400, "month"),
        ("/api/search", 400, "nothing to search for"),
        ("/api/search?q=(&regex=true", 400, "unclosed"),
    ] {
        let response = viewer.get(path);
        assert_eq!(response.status(), status, "{path}");
        let body: Value = json_of(response);
        assert!(body["error"].as_str().unwrap().contains(cause), "{path}: {body}");
    }
    let page = viewer.get("/sessions/claude::gone");
    assert_eq!((page.status().as_u16(), page.body().mime_type()), (404, Some("text/html")));
}

#[test]
fn a_windows_project_has_one_page_under_any_spelling() {
    use base64::prelude::*;

    let world = crate::spellings::world();
    let viewer = Viewer::start(&world);
    for spelling in [r"Q:\Users\Dev\Shop", "q:/users/dev/shop"] {
        let project = format!("/projects/{}", BASE64_URL_SAFE_NO_PAD.encode(spelling));
        assert_eq!(viewer.json(&format!("/api{project}/sessions")).as_array().unwrap().len(), 4);
        assert_eq!(viewer.json(&format!("/api{project}/sessions/lower"))["id"], "gemini::lower");
        assert_eq!(viewer.get(&project).status(), 200);
    }
}
