//! Keeping a history to one project, whatever it is asked.

use std::path::Path;

use super::{History, QueryError, filter};
use crate::disk::Projects;
use crate::index::Row;
use crate::model::project::{is_same, is_within};

/// The one project that may be seen, in each of its spellings; or all, if there is none.
#[derive(Clone, Default)]
pub(super) struct Confines(Vec<String>);

impl Confines {
    /// A project below another, such as any below a home folder, is not part of it.
    pub fn admit(&self, cwd: Option<&str>, projects: &mut Projects) -> bool {
        self.0.is_empty() || cwd.is_some_and(|cwd| self.0.iter().any(|project| is_same(projects.of(cwd), project)))
    }
}

impl History<'_> {
    /// From now on, only the project of this folder exists.
    pub(super) fn confine(&mut self, folder: &str) {
        let spellings = filter::spellings(folder.to_owned());
        let confines = Confines(spellings.iter().map(|folder| self.projects().of(folder).to_owned()).collect());
        let mut running = std::mem::take(&mut self.running);
        running.retain(|session| confines.admit(session.cwd.as_deref(), &mut self.projects()));
        (self.confines, self.running) = (confines, running);
    }

    /// A sub-agent is where the session that started it is.
    pub(super) fn admits(&self, row: &Row) -> bool {
        let head = (!self.confines.0.is_empty()).then(|| self.index.head(row).ok().flatten()).flatten();
        self.confines.admit(head.as_ref().unwrap_or(row).cwd.as_deref(), &mut self.projects())
    }

    /// A file counts where its links lead.
    pub(super) fn check_within_confines(&self, path: &str) -> Result<(), QueryError> {
        let Some(project) = self.confines.0.first() else { return Ok(()) };
        let real = self.projects().in_main_tree(path, None, None);
        let checkout = Path::new(&real).parent().and_then(|folder| self.projects().checkout(folder));
        let is_ours =
            |own: &String| checkout.as_ref().map_or(is_within(&real, own), |it| is_same(&it.to_string_lossy(), own));
        match self.confines.0.iter().any(is_ours) {
            true => Ok(()),
            false => Err(QueryError::Usage(format!("that file is outside this project; name one in {project}"))),
        }
    }
}
