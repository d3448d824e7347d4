//! Making up for a first line that is torn or missing.

use std::io::{BufRead, BufReader, Read};

use serde::de::DeserializeOwned;

use crate::lines::LINE_LIMIT;
use crate::{Source, document, files, repair};

/// What is left of a source's first record, if that is torn: the members that ended before the tear.
///
/// Gives `None` if the record is whole, and the default if nothing of it is of the shape of `T`.
pub fn torn_header<T: Default + DeserializeOwned>(source: &Source) -> Option<T> {
    let line = first_line(&source.path)?;
    let members = repair::leading_objects(&line).0.is_empty().then(|| repair::whole_members(&line))?;
    Some(document::parse(members.as_bytes()).unwrap_or_default())
}

/// For a source that has lost its header: the `cwd` in the first record of a neighbour of the same kind.
///
/// `encode` gives the name of the folder in which the agent keeps the sessions of a `cwd`. Such names cannot be
/// decoded, but they confirm a candidate.
pub fn cwd_of_neighbours(source: &Source, encode: impl Fn(&str) -> String) -> Option<String> {
    /// Enough to get past a few damaged neighbours; each one that is read becomes a dependency.
    const ATTEMPTS: usize = 8;
    let (folder, extension) = (source.folder(), &source.name()[source.stem().len()..]);
    let names = files::entries(folder).ok()?;
    names.iter().filter(|name| name.ends_with(extension) && *name != source.name()).take(ATTEMPTS).find_map(|other| {
        let header: serde_json::Value = document::parse(&first_line(&format!("{folder}/{other}"))?).ok()?;
        header["cwd"].as_str().filter(|cwd| encode(cwd) == files::name(folder)).map(str::to_owned)
    })
}

fn first_line(path: &str) -> Option<Vec<u8>> {
    let file = BufReader::new(files::Reader::new(path).take(LINE_LIMIT as u64));
    file.split(b'\n').map_while(Result::ok).find(|line| !repair::is_blank(line))
}
