//! Finding the sessions that running agents may have, where no folder follows from their `cwd`.

use serde_json::Value;

use super::{KnownSession, Observation, Process, source};
use crate::{Adapter, files, sqlite};

impl Observation {
    /// The sessions of the files that were written to while one of `agents` ran, or whose paths have an id that one resumes.
    ///
    /// `pattern` is a path within a data root, any part of which may start with `*`.
    pub fn matching<A: Adapter>(&self, pattern: &str, agents: &[&Process]) -> Vec<KnownSession> {
        let step = |folders: Vec<String>, part: &str| {
            let names = |folder: &str| match part.strip_prefix('*') {
                Some(end) => files::entries(folder).into_iter().flatten().filter(|name| name.ends_with(end)).collect(),
                None => vec![part.to_owned()],
            };
            folders
                .iter()
                .flat_map(|folder| names(folder).into_iter().map(move |name| format!("{folder}/{name}")))
                .collect()
        };
        let paths = |root: &String| pattern.split('/').fold(vec![root.clone()], step);
        let sources =
            self.roots.iter().flat_map(|root| paths(root).into_iter().filter_map(move |path| source(root, &path)));
        let recent = sources.filter(|source| {
            agents.iter().any(|it| {
                source.modified_at >= it.started_at || it.resumed().is_some_and(|id| source.path.contains(id))
            })
        });
        recent.filter_map(|source| KnownSession::read::<A>(source, "")).collect()
    }

    /// The same, of the database `name` in each data root.
    ///
    /// `sql` selects the `id`, `cwd`, `started` and `updated` of every session but the sub-agents, with times in milliseconds.
    /// In it, `?1` is the folder above the root.
    pub fn queried(&self, name: &str, sql: &str, agents: &[&Process]) -> Vec<KnownSession> {
        let Some(since) = agents.iter().map(|agent| agent.started_at).min() else { return Vec::new() };
        let resumed = Value::from_iter(agents.iter().filter_map(|agent| agent.resumed())).to_string();
        let sql = format!(
            "SELECT id, cwd, started, updated FROM ({sql}) WHERE updated >= ?2 OR id IN (SELECT value FROM json_each(?3))"
        );
        let mut sessions = Vec::new();
        for source in self.roots.iter().filter_map(|root| source(root, &format!("{root}/{name}"))) {
            // A time in whole seconds may lie just before its process's start.
            let parameters = [files::folder(&source.root).into(), (since - 999).into(), resumed.as_str().into()];
            for row in sqlite::query(&source.path, &sql, &parameters).into_iter().flatten() {
                let [started_at, updated_at] =
                    [2, 3].map(|at| row.integer(at).map(|it| if it % 1000 == 0 { it + 999 } else { it }));
                let known = row
                    .text(0)
                    .zip(row.text(1))
                    .map(|(id, cwd)| KnownSession::new(id, cwd, started_at, source.clone()));
                sessions.extend(known.map(|known| KnownSession { updated_at, ..known }));
            }
        }
        sessions
    }
}
