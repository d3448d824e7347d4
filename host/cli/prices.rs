//! `agents prices`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::Context;
use super::console::say;
use crate::model::text::{counted, one_line};
use crate::model::warning::Warning;
use crate::query::Needs;
use crate::query::prices::{self, Imported, LIST_SIZE_LIMIT, PriceRow, TokenRates};
use crate::render::styled::{DIM, Line};
use crate::render::table::{Column, Table};
use crate::render::words;

#[derive(clap::Args)]
#[command(disable_help_subcommand = true)]
pub struct Args {
    /// Show only the models with this in their name
    model: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Take in a newer price list that you have downloaded: LiteLLM's or models.dev's JSON
    Import {
        /// The list, or - for standard input
        file: PathBuf,
    },
}

pub fn run(Args { model, command }: Args, context: &mut Context) -> Result<()> {
    if let Some(Command::Import { file }) = command {
        return import(&file, context);
    }
    let rows = context
        .read(&Needs::default(), |history| Ok(history.prices().rows_like(model.as_deref().unwrap_or_default())))?;
    if context.json {
        context.console.json(&rows)?;
    } else if rows.is_empty() {
        say("No such model has a price. `agents prices import` takes a newer list, and config.toml your own prices.");
    } else {
        context.console.table(table(&rows))?;
        say("US dollars for a million tokens.");
    }
    Ok(())
}

fn import(file: &Path, context: &mut Context) -> Result<()> {
    let is_stdin = file == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { file.display().to_string() };
    let read = || -> io::Result<Vec<u8>> {
        let (input, mut list): (Box<dyn Read>, _) =
            (if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(file)?) }, Vec::new());
        input.take(LIST_SIZE_LIMIT + 1).read_to_end(&mut list).map(|_| list)
    };
    let list = read().with_context(|| format!("cannot read {name}"))?;
    let Imported { rows, added, changed, kept, faults } =
        prices::import(&list, &context.env).with_context(|| format!("cannot import {name}"))?;
    for (model, cause) in faults {
        context.warn(Warning::of_file(None, model, format!("left out, since {cause}")));
    }
    if context.json {
        context.console.json(&rows)?;
    }
    say(&format!("Imported {}: {added} new, {changed} changed.", counted(rows.len(), "price")));
    if kept > 0 {
        say(&format!("Kept the maker's price of {}, where the list has a reseller's.", counted(kept, "model")));
    }
    Ok(())
}

fn table(rows: &[PriceRow]) -> Table {
    let mut table = Table::new([
        Column::text("MODEL").cut_to(22),
        Column::number("INPUT"),
        Column::number("OUTPUT"),
        Column::number("CACHE R"),
        Column::number("CACHE W"),
        Column::number("1H W").optional(),
        Column::text("SOURCE"),
        Column::text("TIERS").optional(),
    ]);
    let mut add = |name: Line, rates: TokenRates, source: &str, tiers: String| {
        let rates = [rates.input, rates.output, rates.cache_read, rates.cache_write, rates.cache_write_long];
        let rates = rates.map(|rate| Line::from(((rate * 1e4).round() / 1e4).to_string()));
        table.row([&[name], &rates[..], &[Line::new(DIM, source), Line::new(DIM, tiers)]].concat());
    };
    for PriceRow { model, quote, source, .. } in rows {
        let tiers: Vec<_> = quote.tiers.iter().map(|(tier, by)| format!("{} ×{}", one_line(tier), by.0)).collect();
        add(one_line(model).into(), quote.rates, source.name(), tiers.join(", "));
        if let Some(long) = quote.long_context {
            add(Line::new(DIM, format!("  above {}", words::count(long.above))), long.rates, "", String::new());
        }
    }
    table
}
