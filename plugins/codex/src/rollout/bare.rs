//! The first generations, whose records have no envelope.

use agents_sdk::jsonl::Line;
use agents_sdk::{Recorder, Result, document, time};
use serde::Deserialize;
use serde_json::Value;

use super::{Rollout, State};
use crate::records::{Payload, PayloadKind, text_of};

impl Rollout<'_> {
    /// A line from mid-2025, when there were no envelopes: a header, a response item or a `record_type` marker.
    pub(super) fn bare_line(&mut self, state: &mut State, line: Line, out: &mut Recorder) -> Result<()> {
        let fields: Value = line.parse()?;
        if fields["type"].is_null() && fields["id"].is_string() && fields["timestamp"].is_string() {
            bare_header(&fields, out);
        } else if PayloadKind::deserialize(&fields["type"]).is_ok_and(|kind| kind != PayloadKind::Other) {
            self.bare_item(state, &line.parse()?, out);
        } else if fields["record_type"].is_null() {
            return line.unknown();
        }
        Ok(())
    }

    fn bare_item(&mut self, state: &mut State, item: &Payload, out: &mut Recorder) {
        if let Some(context) = text_of(&item.content).strip_prefix("<environment_context>") {
            let between = |start, end| Some(context.split_once(start)?.1.split_once(end)?.0);
            out.cwd(between("<cwd>", "</cwd>").or(between("Current working directory: ", "\n")).unwrap_or_default());
        }
        self.response_item(state, item, true, out);
    }

    /// The first releases wrote one `{session, items}` document.
    pub(super) fn document(&mut self, out: &mut Recorder) -> Result<()> {
        let Some(document) = document::read_source::<Value>(self.source, out)? else { return Ok(()) };
        let items = document["items"].as_array().ok_or("not understood (it has no list of `items`)")?;
        bare_header(&document["session"], out);
        let mut state = State::default();
        for item in items.iter().map(Value::to_string) {
            match serde_json::from_str(&item) {
                Ok(payload) => self.bare_item(&mut state, &payload, out),
                Err(_) => out.damaged("an item is not understood", &item),
            }
        }
        Ok(())
    }
}

fn bare_header(header: &Value, out: &mut Recorder) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    out.at(time::parse(&text(&header["timestamp"])));
    out.cwd(&text(&header["cwd"]));
    out.model(&text(&header["model"]));
    out.git_branch(&text(&header["git"]["branch"]));
}
