//! Aider: one Markdown file in each project, in which every launch is a session.
//!
//! A scan keeps no state. Each prompt also changes the input history, and that starts the scan afresh in any case.

mod entries;
mod inputs;
mod run;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::HashMap;

use agents_sdk::{Adapter, Recorder, Result, Source, lines};

use inputs::Inputs;
use run::Run;

const HEADER: &str = "# aider chat started at ";

struct Aider;

impl Adapter for Aider {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        let inputs = Inputs::read(source, out);
        let mut ordinals = HashMap::<String, u32>::new();
        let mut run = Run::new(source, "", 0, out);
        let mut number = 0;
        lines::read(&source.path, 0, |line| {
            number += 1;
            let text = line.text.trim_matches('\0');
            if line.cut {
                run.damage(format!("line {number} is over the limit of 32 MiB and was cut"));
            } else if line.text.contains('\0') {
                run.damage(format!("line {number} is damaged; the rest was read"));
            }
            match text.strip_prefix(HEADER).map(str::trim_end) {
                Some(started) if inputs::is_time(started) => {
                    let ordinal = ordinals.entry(started.to_owned()).and_modify(|count| *count += 1).or_default();
                    let next = Run::new(source, started, *ordinal, out);
                    std::mem::replace(&mut run, next).tell(&inputs, Some(started), out);
                }
                _ if !line.ended && (HEADER.starts_with(text) || text.starts_with(HEADER)) => {}
                _ => run.push(text, line.ended),
            }
            Ok(())
        })?;
        run.tell(&inputs, None, out);
        Ok(())
    }
}

agents_sdk::export!(Aider);
