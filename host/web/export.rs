//! A transcript as one file, which has no script and loads nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::assets::STYLE;
use super::transcript::{Medium, Renderer};
use crate::model::session::Session;
use crate::model::transcript::{Role, Transcript};
use crate::query::History;
use crate::render::words;

/// Injected text is left out unless `injected`.
pub fn export(history: &History, transcript: &Transcript, relatives: &[Session], injected: bool) -> String {
    let Transcript { session, turns } = transcript;
    let resume = history.resume_line(session);
    let renderer = Renderer::new(session, Medium::File, history.env);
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
                title { (words::title(session)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main.transcript {
                    (renderer.heading(resume.as_deref(), relatives, &transcript.changed_files()))
                    div #turns {
                        @for (place, turn) in turns.iter().enumerate() {
                            @if injected || turn.role != Role::Injected { (renderer.turn(turn, &turns[..place], false)) }
                        }
                    }
                }
            }
        }
    };
    page.into_string() + "\n"
}
