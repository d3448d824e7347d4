//! `session_index.jsonl`, in which the last line of each thread has its title.

use agents_sdk::jsonl::{self, Text};
use agents_sdk::{Recorder, Result, Source};
use serde::Deserialize;

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    #[serde(borrow)]
    thread_name: Text<'a>,
}

pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    jsonl::read(source, out, |_: &mut (), line, out| {
        let entry: Entry = line.parse()?;
        out.session(&entry.id);
        out.supplement("title");
        out.user_title(&entry.thread_name);
        Ok(())
    })
}
