use agents_sdk::testing::{self, Sample, Scan};
use agents_sdk::{Adapter, Error, Recorder, Tokens};

use super::Amp;

fn check(thread: &str) -> (Scan, Vec<String>) {
    let sample = Sample::new(&[("threads/T-1.json", thread)]);
    (testing::check::<Amp>(&sample.sources), testing::outline(&testing::transcript::<Amp>("T-1", &sample.sources)))
}

#[test]
fn constructed_threads_are_exact() {
    let scan = testing::check::<Amp>(&testing::sources("../../fixtures/home/.local/share/amp/threads", &[".json"]));
    testing::assert_expected(&scan, "../../fixtures/expected/amp.json");
}

#[test]
fn a_half_written_thread_is_unfinished() {
    let sample = Sample::new(&[("threads/T-1.json", r#"{"created":1,"messages":[{"role":"us"#)]);
    assert!(matches!(Amp::read(&sample.sources[0], &mut Recorder::default()), Err(Error::Unfinished)));
}

#[test]
fn an_older_thread_takes_its_model_from_the_ledger_and_its_folder_from_the_first_tree() {
    let (scan, _) = check(
        r#"{"created":1,"env":{"initial":{"trees":[{"uri":"file:///a%20b"},{"uri":"file:///c"}]}},
        "messages":[{"role":"assistant","messageId":"m","usage":{"cacheCreationInputTokens":9,"outputTokens":2}}],
        "usageLedger":{"events":[{"toMessageId":"m","model":"gpt-5","tokens":{"input":0,"output":2}}]}}"#,
    );
    let session = &scan.sessions[0];
    assert_eq!((session.cwd.as_deref(), session.model.as_deref()), (Some("/a b"), Some("gpt-5")));
    assert_eq!(session.usage, Tokens { input: 9, output: 2, ..Tokens::default() });
}

#[test]
fn the_ledger_counts_where_no_message_has_usage() {
    let (scan, _) = check(r#"{"created":1,"usageLedger":{"events":[{"tokens":{"input":4,"output":2}}]}}"#);
    assert_eq!(scan.sessions[0].usage, Tokens { input: 4, output: 2, ..Tokens::default() });
}

#[test]
fn a_strange_message_costs_only_itself() {
    let (scan, outline) = check(
        r#"{"created":1,"messages":[{"role":"user","content":7},
        {"role":"assistant","content":[{"type":"tool_use","id":"t","name":"glob","input":{"filePattern":"*"}}]},
        {"role":"user","content":[{"type":"tool_result","toolUseID":"t","run":{"status":"done","result":["a","b"]}}]}]}"#,
    );
    assert_eq!((scan.warnings.len(), scan.sessions[0].prompts), (1, 0));
    assert!(outline[0].starts_with("Damaged: message 1 is not understood"));
    assert_eq!(outline[1..], ["Agent: glob(*) Done: a\nb"]);
}
