//! Finding the sessions that changed a file, or wrote one of its lines.

mod line;
mod trail;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::text::View;
use super::{Filter, History, Needs, QueryError, Request, filter, request};
use crate::config::Environment;
use crate::fulltext::{Part, StretchId, TextIndex};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::transcript::FileChange;
use crate::redact::Redact;
use crate::refresh::{Progress, Silent};
use trail::{Step, Trail};

#[derive(Clone, Debug, Serialize)]
pub struct Blamed {
    #[serde(flatten)]
    pub session: Session,
    /// Oldest first.
    pub edits: Vec<BlamedEdit>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BlamedEdit {
    /// The session whose transcript has it: the one that is listed, or a sub-agent of that.
    pub id: String,
    pub turn: usize,
    pub time: Option<Time>,
    /// The person's last before it.
    pub prompt: Option<String>,
    /// As the session knew the file, which may be in another work tree or under an earlier name.
    pub path: String,
    pub change: FileChange,
    pub patch: String,
}

#[derive(Default)]
pub struct Blame {
    /// By their last edits, newest first.
    pub sessions: Vec<Blamed>,
    /// Whether any session changed the file, whichever wrote the line.
    pub was_changed: bool,
    /// Other files of the same name that were changed.
    pub namesakes: BTreeSet<String>,
}

// The sessions that changed a file. What a sub-agent changed counts for its parent.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct BlameRequest {
    #[arg(skip)]
    pub file: PathBuf,
    /// From 1.
    #[arg(skip)]
    #[serde(deserialize_with = "request::number")]
    pub line: Option<usize>,
    #[command(flatten)]
    #[serde(flatten)]
    pub filter: Filter,
}

impl Request for BlameRequest {
    type Answer = Vec<Blamed>;

    fn needs(&self, env: &Environment) -> Needs {
        // An agent may keep its history beside the file.
        let beside = Path::new(&self.path(env)).parent().map(|folder| folder.to_string_lossy().into_owned());
        Needs { folder: self.filter.folder(env).or(beside), ..self.filter.needs(env) }
    }

    fn answer(&self, history: &History) -> Result<Vec<Blamed>> {
        Ok(self.answer_with(history, &Silent)?.sessions)
    }
}

impl BlameRequest {
    /// Takes `FILE`, `FILE:LINE`, or `FILE:LINE:COLUMN` as compilers write it. A file that has such a name is that file.
    pub fn at(self, place: &str, env: &Environment) -> Self {
        fn split(text: &str) -> Option<(&str, usize)> {
            text.rsplit_once(':').and_then(|(file, number)| Some((file, number.parse().ok()?)))
        }
        let exists = |file: &str| env.expand(file).exists();
        let with_line = split(place.strip_suffix(':').unwrap_or(place)).filter(|_| !exists(place));
        let with_line = with_line.map(|(file, line)| split(file).filter(|_| !exists(file)).unwrap_or((file, line)));
        let (file, line) = with_line.unzip();
        Self { file: file.unwrap_or(place).into(), line, ..self }
    }

    /// The file's, made absolute.
    pub fn path(&self, env: &Environment) -> String {
        filter::folder(&self.file, env)
    }

    /// `progress` hears of the indexing that must come first.
    pub fn answer_with(&self, history: &History, progress: &dyn Progress) -> Result<Blame> {
        let path = self.path(history.env);
        if history.far.is_some() {
            return Err(QueryError::Usage("a remote does not answer this; ask without --remote".to_owned()).into());
        } else if self.file.as_os_str().is_empty() {
            return Err(QueryError::Usage("name a file".to_owned()).into());
        } else if Path::new(&path).is_dir() {
            return Err(
                QueryError::Usage(format!("{} is a folder; name a file in it", history.env.abbreviate(path))).into()
            );
        }
        history.check_within_confines(&path)?;
        let line = self.line.map(|number| line::Line::read(&path, number, history.env)).transpose()?;
        let criteria = self.filter.criteria(history, true)?;
        history.with_text(&self.filter.agents, progress, |text| {
            let view = View::new(history, text, &criteria)?;
            let Trail { mut steps, namesakes } = Trail::of(&path, history, text, &view)?;
            let was_changed = !steps.is_empty();
            if let Some(line) = &line {
                let author = line.author(steps.iter().map(|step| &step.edit.diff));
                steps = Vec::from_iter(author.map(|place| steps.swap_remove(place)));
            }
            let mut families = BTreeMap::<usize, (usize, Vec<Step>)>::new();
            for (order, step) in steps.into_iter().enumerate() {
                let family = families.entry(view.members[step.member].head).or_default();
                family.0 = order;
                family.1.push(step);
            }
            let mut families = Vec::from_iter(families);
            families.sort_by_key(|(_, (last, _))| Reverse(*last));
            let blamed = |(head, (_, steps)): (usize, (usize, Vec<Step>))| {
                let edits = steps.into_iter().map(|step| describe(step, text, &view)).collect::<Result<_>>()?;
                Ok(Blamed { session: history.session_at(&view.members[head].row)?, edits })
            };
            let sessions = families.into_iter().take(criteria.limit).map(blamed).collect::<Result<_>>()?;
            Ok(Blame { sessions, was_changed, namesakes })
        })
    }
}

fn describe(step: Step, text: &TextIndex, view: &View) -> Result<BlamedEdit> {
    let (prompt, Step { member, edit, path, .. }) = (prompt(&step, text, view)?, step);
    let (id, diff) = (view.members[member].row.full_id(), edit.diff);
    Ok(BlamedEdit { id, turn: edit.turn, time: edit.time, prompt, path, change: diff.change, patch: diff.patch })
}

/// A sub-agent's edit goes back to what the person had last asked its parent, or failing that, to its task.
fn prompt(step: &Step, text: &TextIndex, view: &View) -> Result<Option<String>> {
    let own = &text.outline(step.stretch.session)?.stretches;
    let last = |part| {
        own.iter()
            .take(step.stretch.place)
            .rposition(|it| it.part == part)
            .map(|place| StretchId { place, ..step.stretch })
    };
    let (head, mut found) = (view.members[step.member].head, None);
    if let Some((session, time)) = view.members[head].number.zip(step.edit.time).filter(|_| head != step.member) {
        let headings = text.outline(session)?.stretches;
        let place = headings.iter().rposition(|it| it.part == Part::Prompt && it.time.is_some_and(|at| at <= time));
        found = place.map(|place| StretchId { session, place });
    }
    let passages = found.or(last(Part::Prompt)).or(last(Part::Task)).map(|id| text.passages(id)).transpose()?;
    Ok(passages.map(|passages| Vec::from_iter(passages.into_iter().map(|passage| passage.text)).join("\n")))
}

impl Redact for Blamed {
    fn redact(&mut self) -> bool {
        self.session.redact() | self.edits.redact()
    }
}

impl Redact for BlamedEdit {
    fn redact(&mut self) -> bool {
        self.prompt.redact() | self.patch.redact()
    }
}
