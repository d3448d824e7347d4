//! `<session>/tool-results/*.txt`: tool output of which the session's own file has only a preview.

use agents_sdk::{Recorder, Source, files};

/// How much of one output is shown.
const LIMIT: u32 = 1 << 20;

/// Makes the file one of its session's sources, so that a search looks in it.
pub fn attach(source: &Source, out: &mut Recorder) {
    if out.wanted().is_none() {
        out.session(files::name(files::folder(source.folder())));
        out.supplement(source.name());
        out.restart();
    }
}

/// Where the outputs of the session or sub-agent in this file are. A sub-agent's are among its parent's.
pub fn folder(source: &Source) -> String {
    let parent = source.path.rsplit_once("/subagents/").filter(|_| source.name().starts_with("agent-"));
    format!("{}/tool-results", parent.map_or(source.path.trim_end_matches(".jsonl"), |(session, _)| session))
}

/// The output that `preview` stands for, if it is still there. Only the name is used, since a home may have moved.
pub fn read(folder: &str, preview: &str) -> Option<String> {
    let (_, path) = preview.strip_prefix("<persisted-output>")?.split_once("saved to: ")?;
    let name = path.lines().next()?.rsplit(['/', '\\']).next()?;
    let bytes = files::read_at(&format!("{folder}/{name}"), 0, LIMIT + 1).ok().filter(|bytes| !bytes.is_empty())?;
    let mut text = String::from_utf8_lossy(&bytes).into_owned();
    if bytes.len() > LIMIT as usize {
        text += &format!("… [cut; the rest is in {folder}/{name}]");
    }
    Some(text)
}
