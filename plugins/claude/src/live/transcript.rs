//! Finding a running session's file, and reading its end.

use agents_sdk::Blocks;
use agents_sdk::live::{self, KnownSession, Observation, Process, Report, Step};
use agents_sdk::{Timestamp, files, time};
use serde::Deserialize;

use crate::user_text::{Author, UserText, classify};

/// Older versions may give the last block of a reply no stop reason. It is the last if nothing follows for this long.
const PAUSE: Timestamp = 3000;

/// A longer folder name is cut and given a hash.
const SLUG_LIMIT: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    timestamp: String,
    message: Message,
    tool_use_id: String,
    is_meta: bool,
    is_sidechain: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Blocks,
    stop_reason: Option<String>,
}

/// The file of a session that started in one of `folders`, or that the index knows.
pub fn find<'a>(observation: &Observation, id: &str, folders: impl Iterator<Item = &'a str>) -> Option<String> {
    let projects = folders.flat_map(|cwd| observation.roots.iter().flat_map(move |root| project_folders(root, cwd)));
    let known = observation.sessions.iter().flat_map(|session| &session.sources);
    first_with(id, projects.chain(known.filter(|source| source.stem() == id).map(|source| source.folder().to_owned())))
}

/// The file of a session that started anywhere, as one has that was resumed from another folder.
pub fn search(observation: &Observation, id: &str) -> Option<String> {
    first_with(id, observation.roots.iter().flat_map(|root| folders_starting(root, "")))
}

/// The sessions that these processes may have.
pub fn recent(observation: &Observation, processes: &[&Process]) -> Vec<KnownSession> {
    let mut sessions = Vec::new();
    for cwd in observation.folders().filter(|&cwd| processes.iter().any(|it| it.cwd.as_deref() == Some(cwd))) {
        for root in &observation.roots {
            let folders = project_folders(root, cwd);
            let sources = folders.iter().flat_map(|folder| live::recent_files(root, folder, ".jsonl", processes));
            for source in sources.filter(|source| source.size > 0 && !source.name().starts_with("agent-")) {
                sessions.push(KnownSession::new(source.stem(), cwd, started_at(&source.path), source.clone()));
            }
        }
    }
    sessions
}

pub fn add(report: Report, now: Timestamp) -> Report {
    let mut is_newest = true;
    report.jsonl(|record: Record| {
        let time = time::parse(&record.timestamp);
        let steps = record.steps(is_newest && time < Some(now - PAUSE));
        is_newest &= steps.is_empty();
        (time, steps)
    })
}

impl Record {
    fn steps(&self, is_settled: bool) -> Vec<Step> {
        let Message { content, stop_reason } = &self.message;
        let step = match self.kind.as_str() {
            _ if self.is_sidechain || self.is_meta || self.is_compact_summary => return Vec::new(),
            "assistant" if self.is_api_error_message => Step::End(Some(content.text())),
            "assistant" => match stop_reason.as_deref() {
                Some("end_turn" | "stop_sequence" | "refusal") => return vec![Step::Progress, Step::End(None)],
                None if is_settled && !content.text().is_empty() && content.steps().len() == 1 => Step::End(None),
                _ => return content.steps(),
            },
            "user" if content.tool_results().next().is_some() => return content.steps(),
            "user" => match classify(&content.text(), Author::Unstated) {
                UserText::Prompt(text) => Step::Prompt(text.into_owned()),
                UserText::Notice(notice) if notice.starts_with("Request interrupted") => Step::interrupted(),
                _ => return Vec::new(),
            },
            "call-started" => Step::Allowed(self.tool_use_id.clone()),
            "system" if self.subtype == "turn_duration" => Step::End(None),
            _ => return Vec::new(),
        };
        vec![step]
    }
}

/// The time of the first record that has one. Bookkeeping comes before it.
fn started_at(path: &str) -> Option<Timestamp> {
    live::records(path).find_map(|record: Record| time::parse(&record.timestamp))
}

fn first_with(id: &str, folders: impl Iterator<Item = String>) -> Option<String> {
    folders.map(|folder| format!("{folder}/{id}.jsonl")).find(|path| files::stat(path).is_ok())
}

fn project_folders(root: &str, cwd: &str) -> Vec<String> {
    let letter = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let slug: String = cwd.encode_utf16().map(letter).collect();
    match slug.len() {
        ..=SLUG_LIMIT => vec![format!("{root}/projects/{slug}")],
        _ => folders_starting(root, &slug[..SLUG_LIMIT]),
    }
}

fn folders_starting(root: &str, start: &str) -> Vec<String> {
    let names = files::entries(&format!("{root}/projects")).into_iter().flatten();
    names.filter(|name| name.starts_with(start)).map(|name| format!("{root}/projects/{name}")).collect()
}
