//! Telling the user, once for each file, what a drop-in adapter may read.

use super::console::say_note;
use crate::adapters::Adapter;
use crate::config::{Environment, store};
use crate::query::Host;

pub fn give(host: &Host) {
    let env = &host.settings.env;
    for adapter in host.catalog.adapters.iter().filter(|adapter| !adapter.is_trusted) {
        if !mark(adapter, env).exists() {
            say_note(&notice(adapter, env));
            remember(adapter, env);
        }
    }
}

/// Notes that the user knows what this file may read. Where that fails, the notice is simply given again.
pub fn remember(adapter: &Adapter, env: &Environment) {
    store::write(&mark(adapter, env), b"").ok();
}

fn mark(adapter: &Adapter, env: &Environment) -> std::path::PathBuf {
    env.state_dir().join("noticed").join(&adapter.component.hash)
}

fn notice(adapter: &Adapter, env: &Environment) -> String {
    let id = adapter.id();
    let subject = format!("the adapter `{id}` ({})", env.abbreviate(adapter.origin()));
    let granted: Vec<_> = adapter.grants.describe().iter().map(|grant| env.abbreviate(grant)).collect();
    match (granted.is_empty(), wants_more(adapter)) {
        (true, _) => format!("{subject} may read nothing until you run `agents adapter trust {id}`"),
        (false, true) => format!(
            "{subject} may read {}; `agents adapter trust {id}` shows what else it asks for",
            granted.join(", ")
        ),
        (false, false) => format!("{subject} may read {}", granted.join(", ")),
    }
}

/// Whether trust would make a difference to it on this machine.
pub fn wants_more(Adapter { grants, manifest, .. }: &Adapter) -> bool {
    !grants.refused.is_empty() || manifest.live.is_some() || manifest.resume.is_some() || manifest.acp.is_some()
}
