//! `--{folder}--/{time}_{id}.jsonl`, which tells of a session even when its header is lost.

use agents_sdk::{Source, Timestamp, files, live, time};

const NESTED_STEM: &str = "session";

/// The end of a name of the form `{time}_{id}.jsonl`.
pub fn session_id(path: &str) -> &str {
    let stem = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".jsonl");
    stem.split_once('_').map_or(stem, |(_, id)| id)
}

/// For a sub-agent, which lies in `{parent's file stem}/{run}/run-{N}/`: the file of its parent.
fn parent_path(source: &Source) -> Option<String> {
    let folders = std::iter::successors(Some(source.folder()), |folder| Some(files::folder(folder)));
    let is_stem = |folder: &&str| files::name(folder) == NESTED_STEM || time_in(files::name(folder)).is_some();
    folders.take_while(|folder| folder.len() > source.root.len()).find(is_stem).map(|stem| format!("{stem}.jsonl"))
}

/// The id of a sub-agent's parent. The name of that one's file has it, unless it is a sub-agent too.
pub fn caller(source: &Source) -> Option<String> {
    let path = parent_path(source)?;
    let header = if files::name(&path).contains('_') { None } else { live::records::<crate::Entry>(&path).next() };
    Some(header.and_then(|header| header.id).unwrap_or_else(|| session_id(&path).to_owned()))
}

/// The id of the session in a file, for want of its header. All sub-agents' files have one name.
pub fn id_from_path(source: &Source) -> String {
    match parent_path(source).filter(|_| source.stem() == NESTED_STEM) {
        Some(parent) => {
            let run = &source.folder()[parent.len() - ".jsonl".len()..];
            [session_id(&parent), &run.replace('/', "-")].concat()
        }
        None => session_id(&source.path).to_owned(),
    }
}

/// The header's time, which the file's name repeats as `2026-12-25T10-43-29-431Z`.
pub fn created_at(source: &Source) -> Option<Timestamp> {
    time_in(source.name())
}

fn time_in(name: &str) -> Option<Timestamp> {
    let (date, clock) = name.split_once('_')?.0.split_once('T')?;
    time::parse(&format!("{date}T{}", clock.replacen('-', ":", 2).replace('-', ".")))
}

/// The name of the folder that holds the sessions of `cwd`.
pub fn folder_name(cwd: &str) -> String {
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(cwd).replace(['/', '\\', ':'], "-"))
}
