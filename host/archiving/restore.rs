//! Putting an agent's own files back. Nothing else in `agents` writes where an agent reads, and this only adds.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cap_std::fs::{Dir, OpenOptions};
use serde::Serialize;

use crate::adapters::{Adapter, Destination};
use crate::archive::{Archive, Data, Entry, Head, KeptFile, Shelf};
use crate::config::store;
use crate::disk;
use crate::model::session::full_id;
use crate::model::source::OriginalKind;
use crate::model::text::one_line;

#[derive(Debug, Default, Serialize)]
pub struct Restored {
    /// Those that were written.
    pub files: Vec<PathBuf>,
    /// Those that were there already, and are left as they are.
    pub present: Vec<PathBuf>,
    /// What the agent's adapter has to say of it.
    pub note: Option<String>,
}

/// Puts back the files of `session_id`, and those of its `relatives` that the archive has.
///
/// All are checked before any is written.
pub fn restore(archive: &Archive, adapter: &Adapter, session_id: &str, relatives: &[String]) -> Result<Restored> {
    archive.check_format()?;
    let (id, name) = (full_id(adapter.id(), session_id), &adapter.manifest.name);
    let with_head = |entry: Entry| entry.head().map(|head| head.map(|head| (head, entry)));
    let own = with_head(archive.session(adapter.id(), session_id))?;
    let own = own.with_context(|| format!("{id} is not in the archive; `agents archive` puts it there"))?;
    ensure!(
        !own.0.is_from_database,
        "cannot restore {id}: {name} keeps it in a database, which `agents` never writes to; `agents show` prints what was said"
    );
    let mut entries = vec![own];
    for relative in relatives {
        entries.extend(with_head(archive.session(adapter.id(), relative))?);
    }
    let shared: BTreeSet<_> = entries.iter().flat_map(|(head, _)| head.shared.clone()).collect();
    for shared in shared {
        entries.extend(with_head(archive.entry(Shelf::Shared, adapter.id(), &shared))?);
    }
    ensure!(
        entries.iter().flat_map(|(head, _)| &head.files).any(|file| file.original.kind == OriginalKind::Source),
        "cannot restore {id}: its file also had a session that you have had forgotten, and so is not kept"
    );

    let (mut restored, mut missing) = (Restored::default(), Vec::new());
    let mut seen = BTreeSet::new();
    for (head, entry) in &entries {
        let data = entry.data(head)?;
        for file in &head.files {
            let destination = destination(adapter, head, file).with_context(|| format!("cannot restore {id}"))?;
            let path = destination.base.join(&destination.rest);
            if !seen.insert(path.clone()) {
                continue;
            }
            if path.symlink_metadata().is_err() {
                file.chunks.iter().try_for_each(|chunk| data.read(chunk).map(drop))?;
                restored.files.push(path);
                missing.push((destination, file, (head, entry)));
            } else if file.original.kind != OriginalKind::Source || starts_with(&path, file) {
                restored.present.push(path);
            } else {
                bail!(
                    "cannot restore {id}: {} exists, and is not what the archive has; move it away first",
                    path.display()
                );
            }
        }
    }
    // The session's own source comes last, so that the agent finds it only when all is there.
    missing.reverse();
    missing.sort_by_key(|(_, file, _)| file.original.kind == OriginalKind::Source);
    for (destination, file, (head, entry)) in missing {
        let path = destination.base.join(&destination.rest);
        write(&destination, file, &entry.data(head)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Restored { note: adapter.manifest.restore.note.as_deref().map(one_line), ..restored })
}

fn destination(adapter: &Adapter, head: &Head, file: &KeptFile) -> Result<Destination> {
    let sources = head.files.iter().map(|file| &file.original).filter(|it| it.kind == OriginalKind::Source);
    let (root, path) = (one_line(&file.original.root), one_line(&file.original.path));
    adapter.destination(&file.original, &sources.collect::<Vec<_>>()).with_context(|| {
        match adapter.grants.reads_projects() && !Path::new(&file.original.root).is_dir() {
            true => format!("its folder, {root}, does not exist; create it first"),
            false => format!("`{path}` is no file that {} keeps in a data root", adapter.manifest.name),
        }
    })
}

/// Whether the file at `path` is the kept one, or has grown from it.
fn starts_with(path: &Path, kept: &KeptFile) -> bool {
    let Ok(file) = disk::open_without_waiting(path) else { return false };
    kept.chunks.iter().all(|chunk| {
        let mut bytes = Vec::new();
        (&file).take(chunk.size).read_to_end(&mut bytes).is_ok() && chunk.holds(&bytes)
    })
}

/// Through cap-std, so that no link leads out of the base, and by linking, which unlike renaming never overwrites.
fn write(Destination { base, rest }: &Destination, file: &KeptFile, data: &Data) -> Result<()> {
    store::create_private_dir(base)?;
    let folder = Dir::open_ambient_dir(base, cap_std::ambient_authority())?;
    rest.parent().map(|parent| folder.create_dir_all(parent)).transpose()?;
    let draft = rest.with_file_name(format!(".agents-restore-{:016x}", getrandom::u64().map_err(io::Error::other)?));
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut out = folder.open_with(&draft, options.write(true).create_new(true))?;
    let mut fill = || {
        for chunk in &file.chunks {
            out.write_all(&data.read(chunk)?)?;
        }
        out.sync_all()?;
        anyhow::Ok(folder.hard_link(&draft, &folder, rest)?)
    };
    let filled = fill();
    drop(out);
    folder.remove_file(&draft)?;
    filled
}
