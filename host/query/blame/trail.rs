//! The edits of one file: in any work tree of its repository, under its earlier names, and each once.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::fulltext::{StretchId, TextIndex};
use crate::model::edit::Edit;
use crate::model::project::{self, is_same, resolve};
use crate::model::time::Time;
use crate::query::History;
use crate::query::text::View;

pub struct Trail {
    /// Oldest first.
    pub steps: Vec<Step>,
    pub namesakes: BTreeSet<String>,
}

pub struct Step {
    pub member: usize,
    pub stretch: StretchId,
    pub edit: Edit,
    /// Absolute, where the session's folder is known.
    pub path: String,
}

/// A name of the file, as it was written and as it is in the main work tree, and until when the file had it.
struct Name {
    paths: [String; 2],
    until: Option<Time>,
}

impl Trail {
    pub fn of(path: &str, history: &History, text: &TextIndex, view: &View) -> Result<Self> {
        let main = history.projects().in_main_tree(path, None, None);
        let repository =
            Path::new(&main).parent().map(|folder| history.projects().of(&folder.to_string_lossy()).to_owned());
        let mut known = HashMap::new();
        let mut spell = |written: &str, cwd: Option<&str>| -> [String; 2] {
            let (path, mut projects) = (resolve(written, cwd), history.projects());
            let main =
                known.entry(path.clone()).or_insert_with(|| projects.in_main_tree(&path, cwd, repository.as_deref()));
            [path, main.clone()]
        };
        let (mut names, mut taken) = (vec![Name { paths: [path.to_owned(), main], until: None }], HashSet::new());
        let mut trail = Self { steps: Vec::new(), namesakes: BTreeSet::new() };
        while let Some(Name { paths, until }) = names.pop() {
            let is_meant =
                |others: &[String; 2]| others.iter().any(|other| paths.iter().any(|path| is_same(path, other)));
            // A link may have another name than the file that it leads to.
            let other_name = Some(&paths[1]).filter(|main| project::name(main) != project::name(&paths[0]));
            let mut edits = text.edits(&paths[0])?;
            edits.extend(other_name.map(|main| text.edits(main)).transpose()?.unwrap_or_default());
            for (id, stretch, edit) in edits.into_iter().filter(|(.., edit)| until.is_none() || edit.time <= until) {
                let Some(member) = view.find(stretch.session) else { continue };
                let cwd = view.members[member].row.cwd.as_deref();
                let (to, from) = (spell(&edit.diff.path, cwd), edit.diff.from.as_ref().map(|from| spell(from, cwd)));
                if !is_meant(&to) && !from.as_ref().is_some_and(is_meant) {
                    trail.namesakes.extend(until.is_none().then_some(to).map(|[path, _]| path));
                } else if taken.insert((stretch, id)) {
                    names.extend(from.filter(|_| is_meant(&to)).map(|paths| Name { paths, until: edit.time }));
                    let [path, _] = to;
                    trail.steps.push(Step { member, stretch, edit, path });
                }
            }
        }
        trail.drop_copies(text, view)?;
        let time = |step: &Step| step.edit.time.or(view.members[step.member].row.updated_at);
        trail.steps.sort_by_key(|step| (time(step), std::cmp::Reverse(step.member), step.edit.turn));
        Ok(trail)
    }

    /// An edit in history that a fork inherited is its parent's.
    fn drop_copies(&mut self, text: &TextIndex, view: &View) -> Result<()> {
        self.steps.sort_by_key(|step| view.members[step.member].precedence());
        let (mut outlines, mut holders) = (HashMap::new(), HashMap::new());
        for step in std::mem::take(&mut self.steps) {
            let outline = match outlines.entry(step.member) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(text.outline(step.stretch.session)?),
            };
            let member = &view.members[step.member];
            let is_inherited = outline.stretches.get(step.stretch.place).is_some_and(|it| member.has_inherited(it));
            let copy = (member.kin, step.edit.time, step.edit.diff.clone());
            if !is_inherited && *holders.entry(copy).or_insert(step.member) == step.member {
                self.steps.push(step);
            }
        }
        Ok(())
    }
}
