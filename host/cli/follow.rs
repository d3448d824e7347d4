//! `agents show --follow`

use std::io::{self, Write};
use std::time::Instant;

use anyhow::Result;

use super::console::say_warning;
use super::{Context, warnings};
use crate::model::session::Session;
use crate::model::transcript::{Role, Transcript, Turn};
use crate::model::warning::Given;
use crate::query::{Bookmark, History, Needs, Request, ShowRequest};
use crate::redact::Redact;
use crate::render::growth::{self, Addition};
use crate::render::markdown;
use crate::render::styled::{Line, YELLOW};
use crate::render::text::Layout;

/// After each look it rests this many times as long, so that a huge session does not keep a core busy.
const REST: u32 = 2;

pub enum Style {
    Text(Layout),
    Markdown(Layout),
    Json,
}

/// Prints the transcript and then what happens to it, until it is interrupted.
pub fn run(id: &str, style: Style, redacts: bool, context: &mut Context) -> Result<()> {
    let mut watcher = context.host()?.watcher();
    let request = ShowRequest { id: id.to_owned() };
    let Transcript { mut session, turns } =
        context.read(&Needs::session(id), |history| history.follow(id).and_then(|_| request.answer(history)))?;
    let mut printer = Printer { style, redacts, color: context.console.color, printed: Vec::new(), last_told: None };
    if redacts {
        session.redact();
    }
    printer.heading(&session)?;
    printer.update(&session, turns)?;
    let (mut bookmark, mut last_failure, mut warned) = (Bookmark::default(), None, Given::default());
    warnings::print(&warned.fresh(context.take_warnings()), &context.env, false);
    loop {
        let change = watcher.wait();
        if change.adapters {
            context.host()?.reload();
        }
        if !change.history && session.session_id.is_some() {
            continue;
        }
        let start = Instant::now();
        // A file that is being rewritten can be missing or torn for a moment, so no failure ends the command.
        let found = context.read(&Needs::session(&session.id), |history| look(history, &mut session, &mut bookmark));
        let failure = found.as_ref().err().map(|error| format!("{error:#}; still following"));
        if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
            say_warning(failure);
        }
        last_failure = failure;
        if let Ok(Some(turns)) = found {
            printer.update(&session, turns)?;
        }
        let mut found = context.take_warnings();
        found.retain(|warning| warning.agent.is_none());
        warnings::print(&warned.fresh(found), &context.env, false);
        std::thread::sleep(start.elapsed() * REST);
    }
}

/// The session's turns, if they may have changed.
fn look(history: &History, session: &mut Session, bookmark: &mut Bookmark) -> Result<Option<Vec<Turn>>> {
    // This finds the files that it has gained, and the first of an agent that had written none.
    *session = history.follow(&session.id)?;
    if history.indexed(&session.id).is_none() {
        return Ok(None);
    }
    Ok(history.reread(&session.id, bookmark)?.map(|transcript| transcript.turns))
}

struct Printer {
    style: Style,
    redacts: bool,
    color: bool,
    printed: Vec<Turn>,
    /// The turn that the output ends in, which can go on without a new heading.
    last_told: Option<usize>,
}

impl Printer {
    fn heading(&self, session: &Session) -> io::Result<()> {
        write(&match &self.style {
            Style::Text(layout) => self.paint(layout.heading(session)),
            Style::Markdown(layout) => markdown::heading(session, &layout.zone),
            Style::Json => String::new(),
        })
    }

    fn update(&mut self, session: &Session, mut turns: Vec<Turn>) -> Result<()> {
        if self.redacts {
            turns.redact();
        }
        if let Style::Text(layout) | Style::Markdown(layout) = &self.style {
            for addition in growth::additions(&self.printed, &turns) {
                write(&self.tell(layout, session, &addition))?;
                self.last_told = match addition {
                    Addition::Turn(turn) | Addition::More(turn) => Some(turn.number),
                    Addition::Rewritten(_) => None,
                };
            }
        } else {
            for turn in growth::replacements(&self.printed, &turns) {
                write(&(serde_json::to_string(turn)? + "\n"))?;
            }
        }
        self.printed = turns;
        Ok(())
    }

    fn tell(&self, layout: &Layout, session: &Session, addition: &Addition) -> String {
        let is_markdown = matches!(self.style, Style::Markdown(_));
        match addition {
            Addition::More(turn) if turn.role == Role::Injected && !layout.injected => String::new(),
            Addition::More(turn) if self.last_told == Some(turn.number) => {
                let block = |block| match is_markdown {
                    true => markdown::block(turn.role, block),
                    false => self.paint(layout.block(turn.role, block)),
                };
                turn.blocks.iter().map(block).collect()
            }
            Addition::Turn(turn) | Addition::More(turn) if is_markdown => {
                markdown::turn(session, turn, layout.injected)
            }
            Addition::Turn(turn) | Addition::More(turn) => self.paint(layout.turn(session, turn)),
            Addition::Rewritten(number) => {
                let notice = format!("The session was rewritten: turn {number} and those after it no longer hold.");
                if is_markdown {
                    format!("\n*{notice}*\n")
                } else {
                    self.paint(vec![Line::default(), Line::new(YELLOW, notice)])
                }
            }
        }
    }

    fn paint(&self, lines: Vec<Line>) -> String {
        lines.iter().map(|line| line.paint(self.color) + "\n").collect()
    }
}

fn write(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}
