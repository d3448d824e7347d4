//! One JSONL file for each session, as in `sample/`. Change `Record` and `read` to fit your agent.

use agents_sdk::jsonl::{self, Text};
use agents_sdk::time::Time;
use agents_sdk::{Adapter, Call, Recorder, Result, Source, ToolStatus, Usage};
use serde::Deserialize;
use serde_json::Value;

/// The fields that are needed; any others are skipped. A `Text` that is missing or `null` is empty.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Record<'a> {
    r#type: Text<'a>,
    /// Takes RFC 3339, or milliseconds since 1970.
    time: Time,
    cwd: Text<'a>,
    text: Text<'a>,
    model: Text<'a>,
    /// Takes the usual names of token counts.
    usage: Option<Usage>,
    id: Text<'a>,
    name: Text<'a>,
    input: Value,
    failed: bool,
}

struct Agent;

impl Adapter for Agent {
    fn read(source: &Source, out: &mut Recorder) -> Result<()> {
        out.session(source.stem());
        // The reader carries on where the last scan stopped, and reports damaged lines.
        jsonl::read(source, out, |_: &mut (), line, out| {
            let record: Record = line.parse()?;
            out.at(record.time);
            match &*record.r#type {
                "start" => out.cwd(&record.cwd),
                "user" => out.prompt(None, &record.text),
                "assistant" => reply(&record, out),
                "tool_call" => {
                    out.tool_call(record.id.given(), &record.name, &record.input);
                }
                "tool_result" => {
                    let status = if record.failed { ToolStatus::Failed } else { ToolStatus::Done };
                    out.tool_result(&record.id, status, &record.text);
                }
                other => {
                    agents_sdk::log!("passing over a record of the type `{other}`");
                    return line.unknown();
                }
            }
            Ok(())
        })
    }
}

fn reply(record: &Record, out: &mut Recorder) {
    out.model(&record.model);
    out.reply(None);
    out.text(&record.text);
    if let Some(usage) = &record.usage {
        out.call(Call::new(usage.tokens));
    }
}

agents_sdk::export!(Agent);

#[cfg(test)]
mod tests {
    use agents_sdk::testing;

    use super::Agent;

    #[test]
    fn the_sample_is_read_exactly() {
        // This also scans each file as it grows, and compares each transcript with its counts.
        let scan = testing::check::<Agent>(&testing::sources("sample", &[".jsonl"]));
        assert_eq!(scan.warnings, [""; 0]);
        let [session] = &scan.sessions[..] else { panic!("not one session: {:#?}", scan.sessions) };
        assert_eq!(session.first_prompt.as_deref(), Some("Why does the cart test fail?"));
        assert_eq!(session.cwd.as_deref(), Some("/home/dev/shop"));
        assert_eq!((session.prompts, session.tool_calls), (1, 1));
        assert_eq!((session.usage.input, session.usage.output), (280, 42));
    }
}
