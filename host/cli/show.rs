//! `agents show`

use anyhow::Result;

use super::{Context, follow, pager};
use crate::model::transcript::Transcript;
use crate::query::{Needs, QueryError, ShowRequest};
use crate::redact::Redact;
use crate::render::markdown;
use crate::render::text::Layout;
use crate::web;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, or any unique start of the session id
    id: String,
    /// How to write it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Keep printing what the session adds, until interrupted; JSON is then one turn a line
    #[arg(short, long)]
    follow: bool,
    /// Do not fold long thinking and tool output on a terminal
    #[arg(long)]
    full: bool,
    /// Show the text that the agent's program gave the model in your name
    #[arg(long)]
    injected: bool,
    /// Mask keys, passwords and other secrets, as far as they can be recognised
    #[arg(long)]
    redact: bool,
    /// Do not use a pager
    #[arg(long)]
    no_pager: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Html,
    Json,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (console, format) = (context.console, if context.json { Format::Json } else { args.format });
    let layout = Layout {
        width: console.is_terminal.then_some(console.width),
        folds: console.is_terminal && !args.full,
        injected: args.injected,
        zone: context.env.zone(),
    };
    if args.follow {
        let style = match format {
            Format::Text => follow::Style::Text(layout),
            Format::Markdown => follow::Style::Markdown(layout),
            Format::Json => follow::Style::Json,
            Format::Html => {
                return Err(QueryError::Usage(
                    "--follow writes text, markdown or json; `agents serve` follows in a browser".into(),
                )
                .into());
            }
        };
        return follow::run(&args.id, style, args.redact, context);
    }
    let mut transcript = context.ask(&ShowRequest { id: args.id })?;
    if args.redact {
        transcript.redact();
    }
    let Transcript { session, turns } = &transcript;
    let text: String = match format {
        Format::Json => return Ok(console.json(&transcript)?),
        Format::Html => {
            let page = context.read(&Needs::default(), |history| {
                let mut relatives = history.relatives(session)?;
                if args.redact {
                    relatives.redact();
                }
                Ok(web::export(history, &transcript, &relatives, args.injected))
            })?;
            return Ok(pager::show(&page, context, false)?);
        }
        Format::Markdown => {
            markdown::heading(session, &layout.zone)
                + &turns.iter().map(|turn| markdown::turn(session, turn, args.injected)).collect::<String>()
        }
        Format::Text => {
            let lines =
                layout.heading(session).into_iter().chain(turns.iter().flat_map(|turn| layout.turn(session, turn)));
            lines.map(|line| line.paint(console.color) + "\n").collect()
        }
    };
    Ok(pager::show(&text, context, !args.no_pager)?)
}
