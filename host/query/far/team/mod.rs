//! The questions that a team's server answers, in SQL. In every statement `$1` is this machine, and `s` is a session.

mod listing;
mod lookup;
mod recall;
mod search;
mod usage;

use anyhow::Result;
use serde::Deserialize;

use crate::config::{Remote, Settings};
use crate::model::session::{LOCAL, Session};
use crate::query::{Filter, History};
use crate::remote::adopt;
use crate::remote::postgres::{Database, Parameters};

/// A repository's project is this machine's checkout of it, or else the first by name.
const PROJECT: &str = "CASE WHEN s.machine = $1 OR s.repository IS NULL THEN s.project ELSE coalesce(
    (SELECT path FROM agents.projects p WHERE p.repository = s.repository ORDER BY p.machine <> $1, path LIMIT 1), s.project) END";

const IS_NO_SUBAGENT: &str = "s.relation IS DISTINCT FROM 'subagent'";

/// The sums of the counts in `Usage`.
const SUMS: &str =
    "least(sum(input), 9e18) AS input, least(sum(output), 9e18) AS output, least(sum(cache_read), 9e18) AS cache_read,
    least(sum(cache_write), 9e18) AS cache_write, bool_or(approximate) AS approximate";

pub struct Team {
    pub database: Database,
    machine: String,
}

/// A session, and the id that its machine has for it.
#[derive(Deserialize)]
pub struct Keyed {
    key: String,
    #[serde(flatten)]
    pub session: Session,
}

impl Team {
    pub fn connect(remote: &Remote, settings: &Settings) -> Result<Self> {
        let database = Database::connect(remote, &settings.env)?;
        database.check_schema()?;
        Ok(Self { database, machine: settings.config.machine() })
    }

    fn parameters(&self) -> Parameters {
        Parameters::of_machine(&self.machine)
    }

    /// `rest` is a statement from its `FROM` on.
    fn sessions(&self, rest: &str, values: &Parameters) -> Result<Vec<Keyed>> {
        let mut rows: Vec<Keyed> = self.database.rows(&format!("SELECT {} {rest}", columns()), values)?;
        rows.iter_mut().for_each(|row| adopt(&mut row.session, &self.database.name));
        Ok(rows)
    }

    /// The condition for the sessions that pass a filter.
    fn condition(&self, history: &History, filter: &Filter, values: &mut Parameters) -> String {
        let (filter, env) = (filter.pinned(history), history.env);
        let mut all = self.origin(&filter, ("s", "id"), values);
        all.extend(place(&filter, values));
        all.extend(filter.since.map(|since| format!("s.updated_at >= {}", values.time(since.start(env)))));
        all.extend(
            filter.until.map(|until| format!("coalesce(s.started_at, s.updated_at) < {}", values.time(until.end(env)))),
        );
        all.join(" AND ")
    }

    /// The conditions on the agent and the machine of a table's rows, whose column `id` names their session.
    ///
    /// A session that several of those machines have counts for one.
    fn origin(&self, filter: &Filter, (table, id): (&str, &str), values: &mut Parameters) -> Vec<String> {
        let names = filter.machines.iter().map(|name| if name == LOCAL { &self.machine } else { name });
        let machines = (!filter.machines.is_empty()).then(|| values.texts(names));
        let among =
            machines.as_ref().map(|machines| format!("WHERE fuller_machine = ANY({machines})")).unwrap_or_default();
        let mut all =
            vec![format!("({table}.machine, {table}.{id}) NOT IN (SELECT machine, id FROM agents.copies {among})")];
        all.extend(machines.map(|machines| format!("{table}.machine = ANY({machines})")));
        all.extend(
            (!filter.agents.is_empty()).then(|| format!("{table}.agent = ANY({})", values.texts(&filter.agents))),
        );
        all
    }
}

/// Those of [`Keyed`].
fn columns() -> String {
    format!(
        "s.id AS key, s.agent || '::' || s.session_id AS id, s.agent, s.agent_name, s.session_id, s.machine, s.title,
         s.first_prompt, s.cwd, {PROJECT} AS project, s.git_branch, s.model, s.started_at, s.updated_at, s.relation, s.links,
         coalesce((SELECT p.agent || '::' || p.session_id FROM agents.sessions p WHERE p.machine = s.machine AND p.id = s.parent_id),
             s.parent_id) AS parent_id,
         s.badges, s.prompts, s.tool_calls, s.context, s.cost_usd, s.total_cost_usd, s.cost_is_partial,
         json_build_object('input', s.input, 'output', s.output, 'cache_read', s.cache_read, 'cache_write', s.cache_write,
             'approximate', s.approximate) AS usage"
    )
}

/// The conditions on a session's project and branch, for a filter that is pinned.
fn place(filter: &Filter, values: &mut Parameters) -> Vec<String> {
    let mut all =
        Vec::from_iter(filter.branch.as_ref().map(|branch| format!("s.git_branch = {}", values.text(branch))));
    let Some(path) = filter.project.as_ref().map(|path| path.to_string_lossy()) else {
        all.extend(filter.is_exact.then(|| "s.project IS NULL".to_owned()));
        return all;
    };
    let (folder, start) = (values.text(&path), path.trim_end_matches(['/', '\\']));
    let below = values.text(&format!("{start}{}", if path.contains('\\') { '\\' } else { '/' }));
    let fits = |column: &str| match (filter.is_exact, path.contains(['/', '\\'])) {
        (true, _) => format!("{column} = {folder}"),
        (_, true) => format!("({column} = {folder} OR starts_with({column}, {below}))"),
        (_, false) => format!(
            "lower(reverse(split_part(reverse(translate({column}, chr(92), '/')), '/', 1))) = lower({folder} COLLATE \"C\")"
        ),
    };
    let mut any = vec![
        fits("s.project"),
        format!("s.repository IN (SELECT repository FROM agents.projects WHERE {})", fits("path")),
    ];
    any.extend((!filter.is_exact && path.contains(['/', '\\'])).then(|| fits("s.cwd")));
    any.extend(filter.repository.as_ref().map(|repository| format!("s.repository = {}", values.text(repository))));
    all.push(format!("({})", any.join(" OR ")));
    all
}

/// For `LIMIT`.
fn at_most(limit: Option<usize>) -> i64 {
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(i64::MAX)
}
