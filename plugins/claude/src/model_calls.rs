//! `<session>/subagents/model-calls/calls.jsonl.record`, the only place that has the usage of a compaction.

use agents_sdk::jsonl::{self, Sieve};
use agents_sdk::{Recorder, Result, Source, files, time};

use crate::fields;
use crate::records::Record;

pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    out.session(files::name(files::folder(files::folder(source.folder()))));
    out.supplement("model-calls");
    let mut sieve = Sieve::default();
    jsonl::read(source, out, |_: &mut (), line, out| {
        let record = Record::parse(&mut sieve, line, &fields::MODEL_CALL)?;
        let Some(attachment) = &record.attachment else { return Ok(()) };
        if let Some(request) = &attachment.sent {
            out.model(&request.model);
        }
        if let Some(response) = &attachment.came
            && let Some(usage) = &response.usage
        {
            out.at(time::parse(&record.timestamp));
            out.call(usage.call(usage).shared_key(response.request_id.given()));
        }
        Ok(())
    })
}
