//! Which files a message touches.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use agent_client_protocol_schema::v1::{
    CLIENT_METHOD_NAMES as CLIENT, Content, ContentBlock, EmbeddedResourceResource, ToolCallContent,
    ToolCallUpdateFields, ToolKind,
};
use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use crate::model::source::portable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    UserProvided,
    UserReferenced,
    Read,
    Write,
    Search,
}

pub type Access = (PathBuf, Action);

pub fn of_prompt(blocks: &[ContentBlock]) -> impl Iterator<Item = Access> {
    blocks.iter().filter_map(|block| match block {
        ContentBlock::ResourceLink(link) => Some((file_of(&link.uri)?, Action::UserReferenced)),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            EmbeddedResourceResource::TextResourceContents(it) => Some((file_of(&it.uri)?, Action::UserProvided)),
            EmbeddedResourceResource::BlobResourceContents(it) => Some((file_of(&it.uri)?, Action::UserProvided)),
            _ => None,
        },
        _ => None,
    })
}

pub fn of_tool_call(kind: ToolKind, fields: &ToolCallUpdateFields) -> Vec<Access> {
    let action = match kind {
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => Action::Write,
        ToolKind::Search => Action::Search,
        _ => Action::Read,
    };
    let mut accesses: Vec<_> = fields.locations.iter().flatten().map(|it| (it.path.clone(), action)).collect();
    for content in fields.content.iter().flatten() {
        match (content, kind) {
            (ToolCallContent::Diff(diff), _) => accesses.push((diff.path.clone(), Action::Write)),
            (
                ToolCallContent::Content(Content { content: ContentBlock::Text(output), .. }),
                ToolKind::Search | ToolKind::Execute,
            ) => accesses.extend(of_output(&output.text)),
            _ => {}
        }
    }
    accesses.extend(fields.title.iter().filter(|_| kind == ToolKind::Execute).flat_map(|title| of_redirects(title)));
    accesses
}

pub fn of_file_request(method: &str, params: &Value) -> Option<Access> {
    let actions = [(CLIENT.fs_read_text_file, Action::Read), (CLIENT.fs_write_text_file, Action::Write)];
    let (_, action) = actions.into_iter().find(|(name, _)| *name == method)?;
    Some((params["path"].as_str()?.into(), action))
}

/// The files that start a line, as `grep` and `find` print them.
pub fn of_output(text: &str) -> impl Iterator<Item = Access> {
    let paths = text.lines().filter(|line| line.starts_with('/')).filter_map(|line| line.split(':').next());
    let is_file = |path: &&Path| {
        path.extension()
            .is_some_and(|end| !end.is_empty() && end.as_encoded_bytes().iter().all(u8::is_ascii_alphanumeric))
    };
    paths.map(|path| Path::new(path.trim_end())).filter(is_file).map(|path| (path.to_owned(), Action::Search))
}

/// The path that the feed shows. None for the session's own folder, which some agents give as a command's location.
pub fn locate(path: &Path, cwd: Option<&str>) -> Option<String> {
    let cwd = Path::new(cwd.unwrap_or_default());
    let path: PathBuf = cwd.join(path).components().collect();
    (path != cwd).then(|| portable(&path))
}

fn of_redirects(command: &str) -> impl Iterator<Item = Access> {
    // The first two branches step over quoted text.
    static REDIRECT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'[^']*'|"[^"]*"|>>?\s*("[^"]+"|'[^']+'|[^\s;&|<>()`]+)"#).expect("a valid pattern")
    });
    let targets =
        REDIRECT.captures_iter(command).filter_map(|found| Some(found.get(1)?.as_str().trim_matches(['"', '\''])));
    targets.filter(|target| !target.starts_with("/dev/")).map(|target| (target.into(), Action::Write))
}

/// Editors add the selected lines as a fragment or a query.
fn file_of(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://")?.split(['#', '?']).next()?;
    let path = path.strip_prefix("localhost").unwrap_or(path);
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}
