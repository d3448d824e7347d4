//! Saying in plain words what an adapter asks for, and asking the user.

use anyhow::Result;

use crate::adapters::{Adapter, Component};
use crate::cli::console::say;
use crate::config::{Environment, TrustList};

/// Shows what an untrusted adapter gets as it is, and under `heading`, what else it asks for.
pub fn show(adapter: &Adapter, heading: &str, env: &Environment) {
    let (manifest, hash) = (&adapter.manifest, &adapter.component.hash);
    say(&format!("{} {} (id `{}`)\nSHA-256 {hash}", manifest.name, manifest.version, manifest.id));
    let granted = adapter.grants.describe().into_iter().map(|grant| format!("read {}", env.abbreviate(grant)));
    for (heading, items) in [("Without trust, it may:", granted.collect()), (heading, wishes(adapter, env))] {
        if !items.is_empty() {
            say(&format!("\n{heading}\n  {}", items.join("\n  ")));
        }
    }
    say("\nThe adapter itself can never write a file or use the network.\n");
}

/// All that it asks for which needs trust.
fn wishes(adapter: &Adapter, env: &Environment) -> Vec<String> {
    let manifest = &adapter.manifest;
    let mut wishes = Vec::new();
    if Component::is_built_in(&manifest.id) {
        wishes.push(format!("replace the built-in adapter `{}`", manifest.id));
    }
    let refused = adapter.grants.refused.iter();
    wishes.extend(refused.map(|(request, reason)| format!("read {} ({reason})", env.abbreviate(request))));
    let source_variables = manifest.roots.iter().flat_map(|root| &root.sources).map(|source| &source.env);
    for name in manifest.roots.iter().map(|root| &root.env).chain(source_variables).flatten() {
        wishes.push(format!("read its data wherever the variable {} points", words([name])));
    }
    if let Some(live) = &manifest.live {
        if !live.programs.is_empty() {
            wishes.push(format!("see the command lines and tmux screens of programs named {}", words(&live.programs)));
        }
        if live.answers {
            wishes.push("choose the keys that are typed into those screens when you answer its agent".to_owned());
        }
        if !live.screens.is_empty() {
            wishes.push(format!("see any tmux screen that shows {}", words(&live.screens)));
        }
    }
    if let Some(resume) = &manifest.resume {
        wishes.push(format!("run, outside the sandbox, when you resume a session: {}", words(&resume.command)));
    }
    if let Some(start) = &manifest.start {
        wishes.push(format!("run, outside the sandbox, when you hand a session to it: {}", words(&start.command)));
    }
    if manifest.mcp.is_some() || manifest.status_line.is_some() {
        wishes.push("tell you what to run or set for its agent to use `agents`".to_owned());
    }
    if let Some(acp) = &manifest.acp {
        wishes.push(format!("run, outside the sandbox, when you observe its agent: {}", words(&acp.command)));
        for (name, mode) in &acp.modes {
            let variables: Vec<_> = mode.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
            wishes.push(format!(
                "  adding in the mode {name}: {}",
                words(variables.iter().chain(&mode.arguments).chain(&mode.session_mode))
            ));
        }
    }
    wishes
}

/// Quoted and escaped where they are not plain, so that nothing can hide in them.
fn words<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_graphic() && c != '"');
    let shown = words.into_iter().map(|word| if is_plain(word) { word.clone() } else { format!("{word:?}") });
    shown.collect::<Vec<_>>().join(" ")
}

/// Trusts the file with this hash under `id`, or with none, no file.
pub fn record(id: &str, hash: Option<&str>, env: &Environment) -> Result<()> {
    let mut list = TrustList::load(env)?;
    match hash {
        Some(hash) => list.insert(id, hash),
        None if list.remove(id) => {}
        None => return Ok(()),
    }
    list.save(env)
}
