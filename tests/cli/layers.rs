//! The host's modules import only from the layers below their own, as docs/architecture.md lists them.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::world::checkout;

/// The modules of each row of the table, top first.
fn layers() -> Vec<Vec<String>> {
    let page = fs::read_to_string(checkout().join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let cells = section.lines().filter(|line| line.starts_with("| `")).filter_map(|line| line.split('|').nth(1));
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect()).collect()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|&extension| extension == "rs").map(|_| path.to_owned())),
    }
}

#[test]
fn the_model_reads_no_file_clock_or_argument() {
    let outside = Regex::new(r"\bfs::|::now\(\)|\bclap\b|\benv::").unwrap();
    for file in sources(&checkout().join("host/model")).iter().filter(|file| !file.ends_with("tests.rs")) {
        let text = fs::read_to_string(file).unwrap();
        assert_eq!(outside.find(&text).map(|it| it.as_str()), None, "{}", file.display());
    }
}

#[test]
fn imports_point_down() {
    let (layers, import) = (layers(), Regex::new(r"\bcrate::(\w+|\{)").unwrap());
    let depth = |module: &str| layers.iter().position(|layer| layer.iter().any(|name| name == module));
    let folders = checkout().join("host").read_dir().unwrap().flatten().filter(|entry| entry.path().is_dir());
    for folder in folders {
        let module = folder.file_name().into_string().unwrap();
        assert!(depth(&module).is_some(), "`{module}` is in no layer");
        for file in sources(&folder.path()) {
            for found in import.captures_iter(&fs::read_to_string(&file).unwrap()) {
                let is_allowed = found[1] == module || depth(&found[1]) > depth(&module);
                assert!(is_allowed, "{} imports {}, which names no module below it", file.display(), &found[0]);
            }
        }
    }
}
