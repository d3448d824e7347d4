//! A transcript as one file, which has no script and loads nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::assets::STYLE;
use super::transcript::{Medium, Renderer};
use crate::config::Environment;
use crate::model::session::Session;
use crate::model::transcript::{Role, Turn};
use crate::render::words;

/// Where the turns go. No text of a session can look like it, since that is escaped.
const GAP: &str = "<!--turns-->";

pub struct Export<'a> {
    session: &'a Session,
    renderer: Renderer<'a>,
    /// Whether injected text is shown.
    injected: bool,
    /// The turns so far, without their blocks.
    earlier: Vec<Turn>,
}

impl<'a> Export<'a> {
    pub fn new(session: &'a Session, injected: bool, env: &'a Environment) -> Self {
        Self { session, renderer: Renderer::new(session, Medium::File, env), injected, earlier: Vec::new() }
    }

    /// What comes before the turns, and what comes after.
    pub fn frame(&self, resume: Option<&str>, relatives: &[Session], files: &[(String, usize)]) -> (String, String) {
        let policy = format!(
            "default-src 'none'; style-src 'sha256-{}'; img-src data:; form-action 'none'; base-uri 'none'",
            STANDARD.encode(Sha256::digest(STYLE))
        );
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta http-equiv="x-dns-prefetch-control" content="off";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (words::title(self.session)) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main.transcript {
                        (self.renderer.heading(resume, relatives, files))
                        div #turns { (PreEscaped(GAP)) }
                    }
                }
            }
        };
        let (start, end) = page.0.split_once(GAP).expect("it was just put there");
        (start.to_owned(), end.to_owned())
    }

    pub fn turn(&mut self, turn: Turn) -> String {
        let html =
            (self.injected || turn.role != Role::Injected).then(|| self.renderer.turn(&turn, &self.earlier, false));
        self.earlier.push(Turn { blocks: Vec::new(), ..turn });
        html.unwrap_or_default().into_string()
    }
}
