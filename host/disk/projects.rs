//! Which project a folder belongs to.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::model::project::{is_same, is_within, normal};
use crate::model::text::printable;
use crate::model::windows::{self, Spellings};

/// Finds projects, and remembers the answers for the length of one query.
pub struct Projects {
    home: PathBuf,
    known: HashMap<String, String>,
    spellings: Spellings,
    former: HashMap<String, String>,
}

impl Projects {
    pub fn new(home: &Path) -> Self {
        Self { home: home.to_owned(), known: HashMap::new(), spellings: Spellings::default(), former: HashMap::new() }
    }

    /// Takes the spelling of Windows projects from the best of `folders`.
    pub fn spelt_as(mut self, folders: impl IntoIterator<Item = String>) -> Self {
        folders.into_iter().for_each(|folder| self.spellings.learn(&folder));
        self
    }

    /// Gives the projects that folders once had, for those that are gone.
    pub fn remembering(self, former: HashMap<String, String>) -> Self {
        Self { former, ..self }
    }

    /// Settles the project of a folder on another machine, of which this disk knows nothing.
    pub fn assign(&mut self, cwd: String, project: &str) {
        self.known.insert(cwd, printable(&normal(project)).into_owned());
    }

    /// The main folder of the repository that `cwd` is in, else `cwd`.
    pub fn of(&mut self, cwd: &str) -> &str {
        if !self.known.contains_key(cwd) {
            let former = self.former.get(cwd).filter(|_| !Path::new(cwd).exists()).map(PathBuf::from);
            let repository = former.or_else(|| self.checkout(Path::new(cwd)).map(|checkout| main_folder(&checkout)));
            let project = self.spell(&repository.as_ref().map_or(cwd.into(), |folder| folder.to_string_lossy()));
            self.known.insert(cwd.to_owned(), printable(&project).into_owned());
        }
        &self.known[cwd]
    }

    fn spell(&self, folder: &str) -> String {
        let Some(folder) = windows::normal(folder) else { return normal(folder) };
        // The disk knows best, unless a link or a mapped drive makes it name another path.
        let on_disk = Path::new(&folder).canonicalize().ok().map(|real| normal(&real.to_string_lossy()));
        on_disk.filter(|real| is_same(real, &folder)).unwrap_or_else(|| self.spellings.best(&folder))
    }

    /// The top folder of the work tree that `cwd` is in.
    ///
    /// A home kept in git, or a repository above it, would swallow every folder, so neither counts.
    pub fn checkout(&self, cwd: &Path) -> Option<PathBuf> {
        let holds_home = |folder: &Path| match cfg!(windows) {
            true => is_within(&self.home.to_string_lossy(), &folder.to_string_lossy()),
            false => self.home.starts_with(folder),
        };
        let mut candidates = cwd.ancestors().take_while(|folder| folder.is_absolute() && !holds_home(folder));
        candidates.find(|folder| folder.join(".git").exists()).map(Path::to_owned)
    }
}

/// A linked work tree's `.git` is a file that names `MAIN/.git/worktrees/NAME`.
fn main_folder(checkout: &Path) -> PathBuf {
    let main = || {
        let (pointer, mut text) = (Some(checkout.join(".git")).filter(|path| path.is_file())?, String::new());
        std::fs::File::open(pointer).ok()?.take(8192).read_to_string(&mut text).ok()?;
        let own = checkout.join(text.strip_prefix("gitdir:")?.trim());
        let shared = own.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
        let shared =
            if shared.iter().any(|part| part == "..") { shared.canonicalize().ok()? } else { shared.to_owned() };
        // A bare repository has no main work tree, so it stands for the project itself, unless it hides in one.
        let is_hidden = shared.file_name()?.as_encoded_bytes().starts_with(b".");
        if is_hidden { shared.parent().map(Path::to_owned) } else { Some(shared) }
    };
    main().unwrap_or_else(|| checkout.to_owned())
}
