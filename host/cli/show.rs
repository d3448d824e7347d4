//! `agents show`

use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};

use super::pager::Pager;
use super::{Context, follow};
use crate::live::seen;
use crate::model::text::counted;
use crate::model::transcript::{Block, Role, Transcript, Turn, View};
use crate::query::{Needs, QueryError, Stream};
use crate::redact::Redact;
use crate::render::markdown;
use crate::render::styled::Line;
use crate::render::text::Layout;
use crate::web::Export;

const ALL: RangeInclusive<usize> = 1..=usize::MAX;

#[derive(clap::Args)]
pub struct Args {
    /// The session: `agent::session_id`, any unique start of the session id, its title, or `last`
    id: String,
    /// How to write it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Keep printing what the session adds, until interrupted; JSON is then one turn a line
    #[arg(short, long)]
    pub follow: bool,
    /// Only these turns, as `search` numbers them: 12, 12..20, 12.. or ..20, both ends included
    #[arg(long, value_name = "A..B", value_parser = parse_turns, conflicts_with = "follow")]
    turns: Option<RangeInclusive<usize>>,
    /// Only prompts and replies
    #[arg(long, conflicts_with_all = ["follow", "injected"])]
    brief: bool,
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
    let mut stream = context.read(&Needs::session(&args.id), |history| history.stream(&args.id))?;
    seen::note(&context.env, &stream.session);
    if args.redact {
        stream.session.redact();
    }
    let (session, mut out) = (
        stream.session.clone(),
        Pager::new(context, !args.no_pager && matches!(format, Format::Text | Format::Markdown)),
    );
    let paint = |lines: Vec<Line>| String::from_iter(lines.iter().map(|line| line.paint(console.color) + "\n"));
    match format {
        Format::Text => args.write(&mut stream, &mut out, paint(layout.heading(&session)), false, |turn| {
            Ok(paint(layout.turn(&session, &turn)))
        }),
        Format::Markdown => {
            let heading = markdown::heading(&session, &layout.zone);
            args.write(&mut stream, &mut out, heading, false, |turn| Ok(markdown::turn(&session, &turn, args.injected)))
        }
        Format::Json => json(&args, &mut stream, &mut out, console.is_terminal),
        Format::Html => html(&args, &mut stream, &mut out, context),
    }?;
    stream.warnings().into_iter().for_each(|warning| context.warn(warning));
    Ok(out.finish()?)
}

impl Args {
    /// Writes the `heading` and then each turn that is asked for. Nothing is written if there can be none.
    fn write(
        &self,
        stream: &mut Stream,
        out: &mut Pager,
        heading: String,
        has_images: bool,
        mut text: impl FnMut(Turn) -> Result<String>,
    ) -> Result<()> {
        let mut heading = Some(heading);
        let last = stream.each(self.turns.as_ref().unwrap_or(&ALL), has_images && !self.brief, |mut turn| {
            if self.brief {
                let is_said = matches!(turn.role, Role::User | Role::Task | Role::Agent);
                turn.blocks.retain(|block| is_said && matches!(block, Block::Text { .. }));
            }
            if self.redact {
                turn.redact();
            }
            let text = (!self.brief || !turn.blocks.is_empty()).then(|| text(turn)).transpose()?;
            Ok(heading.take().into_iter().chain(text).try_for_each(|text| out.write_all(text.as_bytes()))?)
        })?;
        if let Some(first) = self.turns.as_ref().map(|turns| *turns.start()).filter(|&first| first > last.max(1)) {
            bail!("{} has {}, and so no turn {first}", stream.session.id, counted(last, "turn"));
        }
        Ok(out.write_all(heading.unwrap_or_default().as_bytes())?)
    }
}

/// The JSON of a whole [`Transcript`].
fn json(args: &Args, stream: &mut Stream, out: &mut Pager, is_indented: bool) -> Result<()> {
    let empty = Transcript { session: stream.session.clone(), turns: Vec::new() };
    let mut start = if is_indented { serde_json::to_string_pretty(&empty) } else { serde_json::to_string(&empty) }?;
    let (end, mut comma) = (start.split_off(start.rfind(']').unwrap_or(0)), "");
    args.write(stream, out, start, true, |turn| {
        let json = match is_indented {
            true => format!("\n{}", serde_json::to_string_pretty(&turn)?).replace('\n', "\n    "),
            false => serde_json::to_string(&turn)?,
        };
        Ok(std::mem::replace(&mut comma, ",").to_owned() + &json)
    })?;
    Ok(writeln!(out, "{}{end}", if is_indented && !comma.is_empty() { "\n  " } else { "" })?)
}

fn html(args: &Args, stream: &mut Stream, out: &mut Pager, context: &mut Context) -> Result<()> {
    // The heading names the files that were changed.
    let mut edits = Transcript { session: stream.session.clone(), turns: Vec::new() };
    stream.each(&ALL, false, |mut turn| {
        turn.blocks.retain(|block| matches!(block, Block::ToolCall(call) if matches!(call.view, View::Diff { .. })));
        edits.turns.push(turn);
        Ok(())
    })?;
    let (mut relatives, resume) =
        context.read(&Needs::default(), |it| Ok((it.relatives(&edits.session)?, it.resume_line(&edits.session))))?;
    if args.redact {
        relatives.redact();
        edits.redact();
    }
    let mut export = Export::new(&edits.session, args.injected, &context.env);
    let (start, end) = export.frame(resume.as_deref(), &relatives, &edits.changed_files());
    args.write(stream, out, start, true, |turn| Ok(export.turn(turn)))?;
    Ok(writeln!(out, "{end}")?)
}

fn parse_turns(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
    let number = |text: &str, usual| match text.trim().trim_start_matches(['#', '=']) {
        "" => Some(usual),
        digits => digits.parse().ok(),
    };
    let range = number(first, 1).zip(number(last, usize::MAX)).map(|(first, last)| first.max(1)..=last);
    range.filter(|range| !range.is_empty()).ok_or("write a turn's number, or the first and the last as in 12..20")
}
