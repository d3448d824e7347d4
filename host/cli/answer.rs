//! `agents answer` and `agents send`

use std::io::Read;

use anyhow::{Context as _, Result};

use super::Context;
use crate::query::{AnswerRequest, TEXT_LIMIT, Typed};

#[derive(clap::Args)]
pub struct AnswerArgs {
    /// The running session, by any id that `agents ps` gives
    id: String,
    /// A number from 1, or the text of a choice or its first words
    #[arg(required = true)]
    choice: Vec<String>,
    /// Answer only the question with this `question_id` [default: the one that `ps` or `watch` last showed]
    #[arg(long, value_name = "ID")]
    question: Option<String>,
}

#[derive(clap::Args)]
pub struct SendArgs {
    /// The running session, by any id that `agents ps` gives
    id: String,
    /// The prompt, or `-` to read it from stdin
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn answer(AnswerArgs { id, choice, question }: AnswerArgs, context: &mut Context) -> Result<()> {
    let typed = context.host()?.answer(&id, &AnswerRequest { choice: choice.join(" "), question_id: question })?;
    let [question, choice] = [&typed.question, &typed.choice].map(|text| text.as_deref().unwrap_or_default());
    tell(&typed, format!("{question} → {choice}"), context)
}

pub fn send(SendArgs { id, text }: SendArgs, context: &mut Context) -> Result<()> {
    let mut text = text.join(" ");
    if text == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().take(2 * TEXT_LIMIT as u64 + 8).read_to_end(&mut bytes).context("cannot read stdin")?;
        text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    }
    let typed = context.host()?.send(&id, &text)?;
    tell(&typed, format!("Sent to {}.", typed.id), context)
}

fn tell(typed: &Typed, line: String, context: &Context) -> Result<()> {
    Ok(if context.json { context.console.json(typed) } else { context.console.lines([line.into()]) }?)
}
