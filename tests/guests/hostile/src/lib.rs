//! An adapter that does as its source says: the first line names a deed, and the others are its arguments.
//!
//! It has no manifest, so that each test can pack it with its own, and uses no SDK, which would keep it in line.

#![cfg(target_family = "wasm")]

mod escape;
mod exhaust;
mod keys;
mod results;

use agents::adapter::files;
use agents::adapter::types::Source;
use exports::agents::adapter::{live, scanner, transcripts};
use results::{fragment, prompts, tainted_fragment, tainted_turn, turn};
use scanner::{Fragment, Merge, ScanError, ScanResult};
use transcripts::{Page, TranscriptRequest};

wit_bindgen::generate!({ path: "../../../wit/adapter.wit", world: "live-adapter" });

struct Hostile;

export!(Hostile);

fn text_of(source: &Source) -> String {
    String::from_utf8(files::read(&source.path, 0, 1 << 20).unwrap_or_default()).unwrap_or_default()
}

/// The deed and its arguments, from the lines that have ended.
fn orders(text: &str) -> (&str, Vec<&str>) {
    let mut lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    (lines.next().unwrap_or_default(), lines.collect())
}

/// One session for each argument, with what was gained by it as badges.
fn attempts(arguments: &[&str], attempt: impl Fn(&str) -> Vec<String>) -> Vec<Fragment> {
    let report =
        |(at, argument): (usize, &&str)| Fragment { badges: attempt(argument), ..fragment(&format!("{at:03}")) };
    arguments.iter().enumerate().map(report).collect()
}

impl scanner::Guest for Hostile {
    fn scan(source: Source, _: Option<Vec<u8>>) -> Result<ScanResult, ScanError> {
        let text = text_of(&source);
        let (deed, arguments) = orders(&text);
        let name = source.path.rsplit('/').next().unwrap_or_default();
        let honest = |id: &str| Fragment { prompts: prompts(&arguments), ..fragment(id) };
        let fragments = match deed {
            "" => Vec::new(),
            "reach" => attempts(&arguments, escape::reach),
            "write" => attempts(&arguments, escape::write),
            "connect" => attempts(&arguments, escape::connect),
            "snoop" => attempts(&arguments, escape::snoop),
            "query" => attempts(&arguments[1..], |sql| escape::query(arguments[0], sql)),
            "get" => attempts(&arguments[2..], |key| keys::get(arguments[0], arguments[1], key)),
            "keys" => attempts(&arguments[2..], |prefix| keys::scan(arguments[0], arguments[1], prefix)),
            "exhaust" => attempts(&arguments, exhaust::exhaust),
            "return-huge" => vec![Fragment { task: Some("x".repeat(150 << 20)), ..fragment(name) }],
            "return-endless" => vec![Fragment { prompts: prompts(&[&*"x".repeat(1000); 1000]), ..fragment(name) }],
            "forge" => arguments.iter().map(|argument| results::forged(argument)).collect(),
            "taint" => vec![tainted_fragment(name, arguments[0]), fragment(arguments[0])],
            "name" => arguments.iter().map(|id| Fragment { cwd: Some(source.root.clone()), ..fragment(id) }).collect(),
            "work-in" => vec![Fragment { cwd: Some(arguments[0].to_owned()), ..fragment(name) }],
            "panic-if-cut" if !text.ends_with('\n') => panic!("a line has no end"),
            "name-by-size" => vec![honest(&source.size.to_string())],
            "count-again" => vec![Fragment { merge: Merge::Update, ..honest(name) }],
            _ => vec![honest(name)],
        };
        let state = matches!(deed, "return-endless" | "count-again").then(Vec::new);
        Ok(ScanResult {
            fragments,
            warnings: warnings(deed, &arguments),
            state,
            more: deed == "return-endless",
            attributes: vec![],
        })
    }
}

fn warnings(deed: &str, arguments: &[&str]) -> Vec<String> {
    if deed == "taint" { vec![arguments[0].to_owned()] } else { Vec::new() }
}

impl transcripts::Guest for Hostile {
    fn transcript(request: TranscriptRequest, _: Option<String>) -> Result<Page, String> {
        let text = text_of(&request.session.sources[0]);
        let (turns, next) = match orders(&text) {
            ("taint", arguments) => (vec![tainted_turn(arguments[0])], None),
            ("page-endlessly", _) => (vec![turn(&"x".repeat(8 << 20))], Some(String::new())),
            ("show-nothing", _) => (Vec::new(), None),
            (_, arguments) => (arguments.into_iter().map(turn).collect(), None),
        };
        Ok(Page { turns, next })
    }
}

impl live::Guest for Hostile {
    /// Claims each process that it is shown, and one that it is not.
    fn live(observation: live::Observation) -> Result<Vec<live::LiveSession>, String> {
        Ok(observation.processes.iter().map(|process| process.pid).chain([1]).map(results::tainted_live).collect())
    }
}
