//! Telling that two paths are one file of a repository, in whichever of its work trees they lie or once lay.

use std::path::{Path, PathBuf};

use super::Projects;
use crate::model::project::{below, is_within, resolve};

impl Projects {
    /// Where the file at `path` lies in the main work tree of its repository; outside any, `path` without links.
    ///
    /// For a work tree that is gone, `cwd` is where its session ran, and `repository` is the one that it may have been of.
    pub fn in_main_tree(&mut self, path: &str, cwd: Option<&str>, repository: Option<&str>) -> String {
        let path = without_links(path);
        let mut moved = |tree: &str, main: Option<&str>| {
            let rest = below(&path, tree)?;
            Some(resolve(rest, Some(main.unwrap_or_else(|| self.of(tree)))))
        };
        let mut recorded = repository.into_iter().flat_map(recorded_trees);
        if let Some(moved) = recorded.find_map(|tree| moved(&tree, repository)) {
            return moved;
        }
        let tree = Path::new(&path).parent().and_then(|folder| self.checkout(folder)).map(|tree| text(&tree));
        let gone = Path::new(&path).ancestors().skip(1).take_while(|folder| !folder.exists());
        // Agents make theirs in a folder of this name, and remove them when they are done.
        let mut made = gone
            .filter(|folder| folder.parent().is_some_and(|it| it.ends_with("worktrees") || it.ends_with(".worktrees")));
        let former = cwd.filter(|cwd| !Path::new(cwd).exists() && !is_within(cwd, self.of(cwd))).map(str::to_owned);
        let tree = former.or(made.next().filter(|_| tree.is_some()).map(text)).or(tree);
        tree.and_then(|tree| Some(resolve(below(&path, &tree)?, Some(self.of(&tree))))).unwrap_or(path)
    }
}

/// The linked work trees that a repository has a record of. Git keeps that for months after one is deleted by hand.
fn recorded_trees(repository: &str) -> impl Iterator<Item = String> {
    let records = Path::new(repository).join(".git/worktrees").read_dir().into_iter().flatten().flatten();
    records.map(|record| record.path()).filter(|record| record.join("gitdir").is_file()).filter_map(|record| {
        let pointer = std::fs::read_to_string(record.join("gitdir")).ok()?;
        Some(resolve(&format!("{}/..", pointer.trim()), Some(&text(&record))))
    })
}

/// A path of which only the start may exist, with the links in that resolved.
fn without_links(path: &str) -> String {
    let real = |start: &Path| -> Option<PathBuf> {
        Some(start.is_absolute().then(|| start.canonicalize())?.ok()?.join(Path::new(path).strip_prefix(start).ok()?))
    };
    Path::new(path).ancestors().find_map(real).map_or(path.to_owned(), |real| resolve(&text(&real), None))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
