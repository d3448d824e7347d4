//! What a chat's place on disk says: its folder, which the chat itself gives only as a hash, and its parent.

use std::collections::BTreeMap;

use agents_sdk::{Recorder, Source, document, files};
use serde::Deserialize;
use sha2::{Digest, Sha256};

const UUID_LENGTH: usize = 36;

pub struct Project<'a> {
    pub source: &'a Source,
    pub cwd: Option<String>,
    /// The session whose sub-agent this is.
    pub parent: Option<&'a str>,
}

#[derive(Deserialize)]
struct Registry {
    /// The slug of each path.
    projects: BTreeMap<String, String>,
}

impl<'a> Project<'a> {
    pub fn of(source: &'a Source, out: &mut Recorder) -> Self {
        let is_nested = files::name(source.folder()) != "chats";
        let chats = source.folder().rsplit_once("/chats/").filter(|_| is_nested);
        let folder = chats.map_or(files::folder(source.folder()), |(folder, _)| folder);
        let cwd = marked(folder, out).or_else(|| registered(&source.root, files::name(folder)));
        Self { source, cwd, parent: chats.map(|(_, below)| files::name(below)) }
    }

    /// The id in a first line that is torn, or else the file's name, which has only the start of it.
    pub fn salvaged_id(&self) -> String {
        let start = files::read_at(&self.source.path, 0, 256).unwrap_or_default();
        let start = String::from_utf8_lossy(&start);
        let id = start.split('"').skip_while(|&piece| piece != "sessionId").nth(2).and_then(|id| id.get(..UUID_LENGTH));
        let is_uuid = |id: &&str| id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        id.filter(is_uuid).unwrap_or(self.source.stem()).to_owned()
    }

    /// Whether `--session-file` made the file, which is then named by milliseconds instead of a date.
    pub fn is_imported(&self) -> bool {
        self.source.stem().split('-').nth(1).is_some_and(|time| time.len() >= 13)
    }
}

fn marked(folder: &str, out: &mut Recorder) -> Option<String> {
    let text = files::optional(files::read_text(&format!("{folder}/.project_root")));
    let text = text.inspect_err(|error| out.warn(&error.to_string())).ok()??;
    Some(text.trim_matches(['\0', '\r', '\n']).to_owned()).filter(|path| !path.is_empty())
}

/// The folder is named by a slug, or in old versions by the hash.
fn registered(root: &str, name: &str) -> Option<String> {
    let registry: Registry = document::read(&format!("{root}/projects.json")).ok()??;
    registry.projects.into_iter().find(|(path, slug)| slug == name || hash(path) == name).map(|(path, _)| path)
}

/// The folder with this hash, if it is `path` or lies above it.
pub fn with_hash<'p>(path: &'p str, wanted: &str) -> Option<&'p str> {
    let mut folders = std::iter::successors(Some(path), |path| Some(path.rsplit_once(['/', '\\'])?.0));
    folders.find(|folder| hash(folder) == wanted)
}

fn hash(path: &str) -> String {
    format!("{:x}", Sha256::digest(path))
}
