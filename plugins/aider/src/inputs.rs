//! The input history, which alone says when each prompt was typed.

use std::ops::ControlFlow;

use agents_sdk::{Recorder, Source, Timestamp, files, lines, time};

pub struct Input {
    /// Local time, in a form that sorts as text.
    typed_at: String,
    text: String,
    /// Where it starts in the file.
    offset: u64,
}

/// In order of time.
pub struct Inputs(Vec<Input>);

pub fn path(history: &Source) -> String {
    format!("{}/.aider.input.history", history.folder())
}

impl Inputs {
    /// Those from the byte `offset` on.
    pub fn read(source: &Source, offset: u64, out: &mut Recorder) -> Self {
        let mut inputs = Vec::<Input>::new();
        let outcome = lines::read(&path(source), offset, |line| {
            if let Some(typed_at) = line.text.strip_prefix("# ") {
                let typed_at = typed_at.trim_end().to_owned();
                inputs.push(Input { typed_at, text: String::new(), offset: line.offset });
            } else if let Some((text, input)) = line.text.strip_prefix('+').zip(inputs.last_mut()) {
                input.text.extend([text.trim_end(), "\n"]);
            }
            Ok(ControlFlow::Continue(()))
        });
        if let Err(error) = files::optional(outcome) {
            out.warn(&format!("its prompts have no times: {error}"));
        }
        inputs.sort_by(|a, b| a.typed_at.cmp(&b.typed_at));
        Self(inputs)
    }

    /// Where to start reading to find all that was typed from `start` on. The last input may be unfinished.
    pub fn offset_of(&self, start: &str) -> Option<u64> {
        let last = self.0.iter().map(|input| input.offset).max();
        self.between(start, None).iter().map(|input| input.offset).min().or(last)
    }

    /// What was typed from the start of one run to that of the next.
    pub fn between(&self, start: &str, end: Option<&str>) -> &[Input] {
        let inputs = &self.0[self.0.partition_point(|input| *input.typed_at < *start)..];
        &inputs[..end.map_or(inputs.len(), |end| inputs.partition_point(|input| *input.typed_at < *end))]
    }
}

impl Input {
    pub fn is(&self, text: &str) -> bool {
        self.text.trim() == text.trim()
    }

    pub fn opens_with(&self, line: &str) -> bool {
        self.text.trim().lines().next().unwrap_or_default() == line.trim()
    }

    pub fn time(&self) -> Option<Timestamp> {
        time::parse_local(&self.typed_at)
    }
}
