//! `workspace.yaml`, which lies beside a session's events.

use agents_sdk::{Recorder, Result, Source, files};
use yaml_rust2::{Yaml, YamlLoader};

pub const NAME: &str = "workspace.yaml";

pub fn load(path: &str) -> Result<Yaml> {
    let documents =
        YamlLoader::load_from_str(&files::read_text(path)?).map_err(|it| format!("not understood ({it})"))?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

/// Gives the title. Its folder counts where the first event is lost, or is too old to have one.
pub fn read(source: &Source, out: &mut Recorder) -> Result<()> {
    let workspace = if out.wanted().is_some() { return Ok(()) } else { load(&source.path)? };
    let text = |key: &str| workspace[key].as_str().unwrap_or_default();
    out.session(files::name(source.folder()));
    out.supplement("workspace");
    out.cwd(text("cwd"));
    out.git_branch(text("branch"));
    out.agent_title(text("summary"));
    out.title(text("name"), workspace["user_named"].as_bool() == Some(true));
    Ok(())
}
