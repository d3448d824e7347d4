//! Which folder an editor's session is of. What leads there has moved twice.

use agents_sdk::document::{self, Loose};
use agents_sdk::{Recorder, Result, Source, files, keyvalue, sqlite};
use serde_json::Value;

pub struct Workspaces<'a> {
    source: &'a Source,
    /// The list of version 3.0.
    headers: Value,
}

impl<'a> Workspaces<'a> {
    pub fn of(source: &'a Source) -> Self {
        let headers = keyvalue::get(&source.path, "ItemTable", "composer.composerHeaders");
        Self { source, headers: headers.ok().flatten().unwrap_or_default() }
    }

    pub fn folder(&self, id: &str, session: &Value) -> Option<String> {
        // Only later versions have this table.
        let rows = sqlite::query(
            &self.source.path,
            "SELECT workspaceId FROM composerHeaders WHERE composerId = ?1",
            &[id.into()],
        );
        let header = self.headers["allComposers"].items().iter().find(|header| header["composerId"] == id);
        let named = &header.unwrap_or(session)["workspaceIdentifier"];
        let workspace = rows.iter().flatten().find_map(|row| row.text(0)).or(named["id"].given())?;
        folder(&format!("{}/workspaceStorage/{workspace}", self.source.root))
            .or(named["uri"]["fsPath"].given().map(str::to_owned))
    }
}

/// Up to version 2.6, each workspace's own store lists its sessions.
pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    let list: Value = keyvalue::get(&source.path, "ItemTable", "composer.composerData")?.unwrap_or_default();
    let Some(folder) = folder(source.folder()) else { return Ok(()) };
    for id in list["allComposers"].items().iter().filter_map(|header| header["composerId"].given()) {
        out.session(id);
        out.supplement("workspace");
        out.cwd(&folder);
    }
    Ok(())
}

fn folder(workspace: &str) -> Option<String> {
    let facts: Value = document::read(&format!("{workspace}/workspace.json")).ok()??;
    facts["folder"].given().map(files::path_of_uri)
}
