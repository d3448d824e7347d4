//! `--{folder}--/{time}_{id}.jsonl`, which tells of a session even when its header is lost.

use agents_sdk::{Source, Timestamp, time};

/// The end of a name of the form `{time}_{id}.jsonl`.
pub fn session_id(path: &str) -> &str {
    let stem = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".jsonl");
    stem.split_once('_').map_or(stem, |(_, id)| id)
}

/// The header's time, which the file's name repeats as `2026-12-25T10-43-29-431Z`.
pub fn created_at(source: &Source) -> Option<Timestamp> {
    let (date, clock) = source.name().split_once('_')?.0.split_once('T')?;
    time::parse(&format!("{date}T{}", clock.replacen('-', ":", 2).replace('-', ".")))
}

/// The name of the folder that holds the sessions of `cwd`.
pub fn folder_name(cwd: &str) -> String {
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(cwd).replace(['/', '\\', ':'], "-"))
}
