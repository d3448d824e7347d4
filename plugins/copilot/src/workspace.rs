//! `workspace.yaml`, which lies beside a session's events.

use agents_sdk::{Recorder, Result, Source, files};
use yaml_rust2::{Yaml, YamlLoader};

pub const NAME: &str = "workspace.yaml";

pub struct Workspace(Yaml);

impl Workspace {
    pub fn read(folder: &str) -> Result<Self> {
        let documents = YamlLoader::load_from_str(&files::read_text(&format!("{folder}/{NAME}"))?)
            .map_err(|error| format!("not understood ({error})"))?;
        Ok(Self(documents.into_iter().next().unwrap_or(Yaml::Null)))
    }

    pub fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_default()
    }
}

pub fn read_title(source: &Source, out: &mut Recorder) -> Result<()> {
    if out.wanted().is_some() {
        return Ok(());
    }
    let workspace = Workspace::read(source.folder())?;
    out.session(files::name(source.folder()));
    out.supplement("workspace");
    match workspace.text("name") {
        "" => out.agent_title(workspace.text("summary")),
        name if workspace.0["user_named"].as_bool() == Some(true) => out.user_title(name),
        name => out.agent_title(name),
    }
    Ok(())
}
