//! A running `agents serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use crate::world::World;

/// How long anything may take on a busy machine before a test gives up.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Viewer {
    process: Child,
    /// As in `http://127.0.0.1:7433`.
    pub origin: String,
    pub token: String,
    /// What answering takes besides; empty unless that is allowed.
    pub secret: String,
}

/// A client that uses no proxy, and takes any status for an answer.
pub fn client() -> Agent {
    Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE)).build().into()
}

pub fn json_of(mut response: Response<Body>) -> Value {
    serde_json::from_reader(BufReader::new(response.body_mut().as_reader())).unwrap()
}

impl Viewer {
    pub fn start(world: &World) -> Self {
        Self::start_with(world.command(&[]))
    }

    /// `agents` is the program, with any options for all commands.
    pub fn start_with(agents: Command) -> Self {
        Self::serve(agents, &[])
    }

    pub fn serve(mut agents: Command, flags: &[&str]) -> Self {
        agents.args(["serve", "--port", "0", "--no-open"]).args(flags);
        let mut process = agents.stdout(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, token) = address.split_once("/?token=").unwrap();
        let (token, secret) = token.split_once("#answers=").unwrap_or((token, ""));
        Self { process, origin: origin.to_owned(), token: token.to_owned(), secret: secret.to_owned() }
    }

    /// A request with just these headers.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Response<Body> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        client().run(request.body(()).unwrap()).unwrap()
    }

    pub fn get(&self, path: &str) -> Response<Body> {
        self.send("GET", path, &[("Authorization", &format!("Bearer {}", self.token))])
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        let response = self.get(path);
        assert_eq!(response.status(), 200, "{path}");
        assert_eq!(response.headers()["content-type"], "application/json");
        json_of(response)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
