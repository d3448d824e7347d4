//! Checks that hold for every adapter.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::account::Account;
use super::merge::sessions;
use super::{Scan, Session, disk, transcript};
use crate::{Adapter, Block, Role, Source, Turn};

/// Scans sources, and adds them up to sessions.
///
/// Panics unless a file that is scanned as it grows gives the same as one that is scanned once, and each
/// transcript holds the prompts and tool calls that were counted.
pub fn check<A: Adapter>(sources: &[Source]) -> Scan {
    let (mut accounts, mut warnings) = (Vec::new(), Vec::new());
    for source in sources {
        let mut account = Account::default();
        account.scan::<A>(source);
        if account.state.is_some() {
            assert_grows_alike::<A>(source, &account);
        }
        warnings.extend(account.warnings);
        accounts.push((source, account.fragments));
    }
    let told: Vec<_> = accounts.iter().map(|(source, fragments)| (&*source.path, &**fragments)).collect();
    let sessions: Vec<_> = sessions(&told).into_iter().filter(|(_, exists)| *exists).map(|(it, _)| it).collect();
    for session in &sessions {
        let own = accounts.iter().filter(|(_, fragments)| fragments.iter().any(|f| f.session_id == session.session_id));
        let own: Vec<_> = own.map(|&(source, _)| source.clone()).collect();
        assert_counts_agree(session, &transcript::<A>(&session.session_id, &own));
    }
    Scan { sessions, warnings }
}

fn assert_grows_alike<A: Adapter>(source: &Source, whole: &Account) {
    let mut grown = Account::default();
    // A prime, so that the steps end at all manner of places in the records.
    for size in (0..source.size).step_by(37).chain([source.size]) {
        disk::GROWING.set(Some((source.path.clone(), size)));
        grown.scan::<A>(&Source { size, ..source.clone() });
    }
    disk::GROWING.set(None);
    let outcome = |account: &Account| (sessions(&[("", &account.fragments)]), account.warnings.clone());
    assert_eq!(outcome(&grown), outcome(whole), "{} differs when it is scanned as it grows", source.path);
}

fn assert_counts_agree(session: &Session, turns: &[Turn]) {
    let own = |role| turns.iter().filter(move |turn| turn.role == role && !turn.inherited);
    let counts = |block: &&Block| matches!(block, Block::ToolCall(call) if call.attributes.iter().all(|(name, _)| name != "step"));
    let tool_calls = own(Role::Agent).flat_map(|turn| &turn.blocks).filter(counts);
    let shown = (own(Role::User).count(), tool_calls.count());
    assert_eq!(shown, (session.prompts, session.tool_calls), "prompts and tool calls of {}", session.session_id);
}

/// Panics unless `scan` has no warning and just the sessions in the JSON file `expected`.
///
/// The file is an array of objects with `session_id`, `cwd`, `first_prompt`, `parent_session_id`, `prompts`,
/// `tool_calls` and `usage` (`input`, `output`, `cache_read`, `cache_write`). What is missing or `null` is not compared.
pub fn assert_expected(scan: &Scan, expected: impl AsRef<Path>) {
    let expected: Vec<Value> = serde_json::from_slice(&fs::read(expected).expect("a file")).expect("a JSON array");
    assert_eq!((scan.sessions.len(), &scan.warnings[..]), (expected.len(), &[][..]));
    for want in expected {
        let id = &want["session_id"];
        let got = scan.sessions.iter().find(|got| *id == got.session_id).unwrap_or_else(|| panic!("no session {id}"));
        let usage = json!({
            "input": got.usage.input,
            "output": got.usage.output,
            "cache_read": got.usage.cache_read,
            "cache_write": got.usage.cache_write + got.usage.cache_write_long,
        });
        let facts = [
            ("cwd", json!(got.cwd)),
            ("first_prompt", json!(got.first_prompt)),
            ("parent_session_id", json!(got.parent.as_ref().map(|(id, _)| id))),
            ("prompts", json!(got.prompts)),
            ("tool_calls", json!(got.tool_calls)),
            ("usage", usage),
        ];
        for (key, value) in facts.iter().filter(|(key, _)| !want[key].is_null()) {
            assert_eq!(*value, want[key], "{key} of {id}");
        }
    }
}
