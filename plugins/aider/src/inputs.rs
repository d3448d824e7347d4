//! The input history, which alone says when each prompt was typed.

use std::ops::ControlFlow;

use agents_sdk::{Recorder, Source, Timestamp, files, lines, time};

pub struct Input {
    /// Local time, in a form that sorts as text.
    typed_at: String,
    text: String,
}

/// In order of time.
pub struct Inputs(Vec<Input>);

impl Inputs {
    pub fn read(source: &Source, out: &mut Recorder) -> Self {
        let mut inputs = Vec::<Input>::new();
        let outcome = lines::read(&format!("{}/.aider.input.history", source.folder()), 0, |line| {
            if let Some(typed_at) = line.text.strip_prefix("# ") {
                inputs.push(Input { typed_at: typed_at.trim_end().to_owned(), text: String::new() });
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

    pub fn time(&self) -> Option<Timestamp> {
        time::parse_local(&self.typed_at)
    }
}
