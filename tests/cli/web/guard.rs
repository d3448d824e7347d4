//! Who is let in.

use std::net::TcpListener;

use super::viewer::{Viewer, json_of};
use crate::world::World;

const PATHS: [&str; 5] = ["/", "/api/sessions", "/api/events", "/assets/style.css", "/nothing"];

#[test]
fn the_token_is_needed_everywhere_and_taken_in_three_ways() {
    let world = World::new();
    let (viewer, other) = (Viewer::start(&world), Viewer::start(&world));
    assert!(viewer.origin.starts_with("http://127.0.0.1:"));
    assert!(viewer.token.len() >= 32 && viewer.token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
    for path in PATHS {
        for query in [String::new(), "?token=".to_owned(), format!("?token={}", other.token)] {
            let response = viewer.send("GET", &format!("{path}{query}"), &[("Authorization", "Bearer ")]);
            assert_eq!((response.status().as_u16(), response.headers().get("set-cookie")), (401, None), "{path}");
            assert!(json_of(response)["error"].as_str().unwrap().contains("token"));
        }
    }
    let first = viewer.send("GET", &format!("/?token={}", viewer.token), &[]);
    let (cookie, attributes) = first.headers()["set-cookie"].to_str().unwrap().split_once("; ").unwrap();
    assert_eq!((first.status().as_u16(), attributes), (200, "Path=/; HttpOnly; SameSite=Strict"));
    assert_eq!(viewer.send("GET", "/api/sessions", &[("Cookie", &format!("a=b; {cookie}"))]).status(), 200);
    assert_eq!(other.send("GET", "/api/sessions", &[("Cookie", cookie)]).status(), 401);
    assert_eq!(viewer.get("/api/sessions").status(), 200);
}

#[test]
fn a_foreign_host_or_origin_is_refused_on_every_method() {
    let world = World::new();
    let viewer = Viewer::start(&world);
    let (bearer, port) = (format!("Bearer {}", viewer.token), viewer.origin.rsplit_once(':').unwrap().1);
    let send =
        |method, path, name, value: &str| viewer.send(method, path, &[("Authorization", &bearer), (name, value)]);
    let foreign = [
        ("Host", format!("example.test:{port}")),
        ("Host", format!("localhost.example.test:{port}")),
        ("Origin", "https://example.test".to_owned()),
        ("Origin", "http://127.0.0.1:1".to_owned()),
        ("Origin", "null".to_owned()),
    ];
    for method in ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"] {
        for (path, (name, value)) in PATHS.into_iter().flat_map(|path| foreign.iter().map(move |header| (path, header)))
        {
            assert_eq!(send(method, path, *name, value).status(), 403, "{method} {path} with {name}: {value}");
        }
    }
    assert_eq!(send("GET", "/", "Host", &format!("localhost:{port}")).status(), 200);
    assert_eq!(send("GET", "/", "Origin", &viewer.origin).status(), 200);
    let write = send("POST", "/api/sessions", "Origin", &viewer.origin);
    assert_eq!(write.status(), 405);
    assert!(json_of(write)["error"].is_string());
}

#[test]
fn every_answer_has_a_strict_policy() {
    let world = World::new();
    let viewer = Viewer::start(&world);
    for response in PATHS.into_iter().flat_map(|path| [viewer.get(path), viewer.send("GET", path, &[])]) {
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
        assert!(!["unsafe", "http", "*"].iter().any(|loose| policy.contains(loose)), "{policy}");
        assert_eq!(response.headers()["cache-control"], "no-store");
    }
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let outcome = World::new().run(&["serve", "--no-open", "--port", &port]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
    assert!(outcome.stderr.contains(&format!("port {port} is already in use")), "{}", outcome.stderr);
}
