//! Reading the whole archive back.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Damage, Report};
use crate::archive::{Archive, Entry, Name, Result, Shelf};
use crate::model::session::full_id;

/// Changes nothing, and needs no lock.
pub fn check(archive: &Archive) -> Result<Report> {
    archive.check_format()?;
    let verify =
        |(agent, entry): (String, Entry)| entry.verify().err().map(|error| ((agent, entry.name), error.to_string()));
    let shared: HashMap<(String, Name), String> =
        archive.entries(Shelf::Shared)?.into_par_iter().filter_map(verify).collect();
    let examine = |(agent, entry): (String, Entry)| {
        let message = match entry.verify() {
            Ok(head) => head?.shared.into_iter().find_map(|name| shared.get(&(agent.clone(), name)))?.clone(),
            Err(error) => error.to_string(),
        };
        let id = entry.head().ok().flatten().and_then(|head| head.record).map(|record| record.session_id);
        Some(Damage { id: Some(full_id(&agent, id.as_deref().unwrap_or(entry.name.shown()))), message })
    };
    let mut damaged: Vec<_> = archive.entries(Shelf::Sessions)?.into_par_iter().filter_map(examine).collect();
    let mut others: Vec<_> =
        shared.into_values().filter(|message| damaged.iter().all(|it| it.message != *message)).collect();
    others.extend(
        archive.format().is_none().then(|| format!("{} names no format", archive.path.join("FORMAT").display())),
    );
    damaged.extend(others.into_iter().map(|message| Damage { id: None, message }));
    damaged.sort();
    Ok(Report { damaged, ..Report::of(archive)? })
}
