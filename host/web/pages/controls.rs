//! The buttons that answer an agent, and the box that sends it a prompt.

use maud::{Markup, html};

use crate::model::live::{Input, Live, State};
use crate::model::session::Session;
use crate::query::History;

/// Nothing unless the viewer allows answers, and the session can take one.
pub fn controls(session: &Session, history: &History) -> Option<Markup> {
    let live = session
        .live
        .as_ref()
        .filter(|live| history.settings.allows_answers && live.controls.is_in_front && !live.guess)?;
    let takes_text = session.state != State::Waiting && live.controls.input == Input::Text;
    (live.question_id.is_some() || takes_text).then(|| html! {
        form.controls data-instance=(live.instance_id) data-question=[&live.question_id] {
            @if takes_text {
                textarea id={ "prompt-" (live.instance_id) } name="text" rows="1" placeholder="Send a prompt" aria-label="Prompt" required {}
                button { "Send" }
            } @else {
                pre { (question(live)) }
                @for (number, (choice, keys)) in (1..).zip(live.choices.iter().zip(&live.controls.keys)) {
                    button.choice name="choice" value=(number) disabled[keys.is_empty()] { (choice) }
                }
            }
        }
    })
}

/// Without the lines that the buttons repeat.
fn question(live: &Live) -> String {
    let repeats = |line: &str| (1..).zip(&live.choices).any(|(number, choice)| line == format!("{number}. {choice}"));
    let shown = live.dialog.as_deref().or(live.screen.as_deref()).unwrap_or_default();
    Vec::from_iter(shown.lines().filter(|line| !repeats(line))).join("\n")
}
