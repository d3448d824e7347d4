//! The box in which a running agent is answered, or sent a prompt.

use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers};

use crate::model::live::{Live, State};
use crate::model::session::Session;
use crate::model::text::pictured;
use crate::query::AnswerRequest;

/// It keeps the session as it was when the box opened, so an answer is to what the user has read.
pub struct Reply {
    pub title: String,
    pub live: Live,
    /// What has been typed of a prompt; none where a question is to be answered.
    pub text: Option<String>,
    /// How far the question is scrolled.
    pub top: usize,
}

/// What to type into the agent with this `instance_id`.
pub struct Typing(pub String, pub Input);

pub enum Input {
    Choice(AnswerRequest),
    Prompt(String),
}

impl Reply {
    /// Fails with what to tell the user.
    pub fn to(session: &Session) -> Result<Self, &'static str> {
        let live = session.live.clone().ok_or("It is not running; Enter resumes it")?;
        live.pane.as_ref().ok_or("It is not running in tmux, so nothing can be typed into it from here")?;
        if session.state == State::Waiting && live.question_id.is_none() {
            return Err("Its question cannot be answered from here; Enter goes to its pane");
        }
        let text = (session.state != State::Waiting).then(String::new);
        Ok(Self { title: crate::render::words::title(session).to_owned(), live, text, top: 0 })
    }

    /// Gives what is to be typed, once the user has decided.
    pub fn handle(&mut self, event: &Event) -> Option<Typing> {
        let key = event.as_key_press_event().unwrap_or(KeyCode::Null.into());
        let input = match (&mut self.text, key.code) {
            (None, KeyCode::Char(digit @ '1'..='9')) => {
                Input::Choice(AnswerRequest { choice: digit.into(), question_id: self.live.question_id.clone() })
            }
            (Some(text), KeyCode::Enter) if key.modifiers.is_empty() && !text.trim().is_empty() => {
                Input::Prompt(text.clone())
            }
            (None, code) => {
                self.top = self
                    .top
                    .saturating_add_signed(isize::from(code == KeyCode::Down) - isize::from(code == KeyCode::Up));
                return None;
            }
            (Some(text), code) => {
                match (code, key.modifiers == KeyModifiers::CONTROL) {
                    (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => text.push('\n'),
                    (KeyCode::Char('u'), true) => text.clear(),
                    (KeyCode::Char(letter), false) => text.push(letter),
                    (KeyCode::Backspace, _) => _ = text.pop(),
                    _ => text.push_str(&pictured(event.as_paste_event().unwrap_or_default())),
                }
                return None;
            }
        };
        Some(Typing(self.live.instance_id.clone(), input))
    }
}
