//! An adapter may give an error for a damaged source, but must not trap.

use anyhow::{Result, bail};

use super::scratch::{self, Scratch, Specimen};
use super::{Outcome, Subject};
use crate::adapters::Failure;
use crate::model::glob::has_wildcard;
use crate::model::source::SessionSources;
use crate::model::text::counted;

pub fn survives(subject: &Subject) -> Outcome {
    let invented = invented(subject);
    let specimens = if subject.specimens.is_empty() { &invented } else { &subject.specimens };
    let count = scratch::each(subject, specimens, |scratch, bytes| {
        let changes = scratch.scan(bytes, None)?.outcome.unwrap_or_default();
        let session_id = changes.last().map_or("unknown", |change| &change.session_id);
        for (how, damaged) in damaged(bytes) {
            refuse_trap(how, scratch.scan(&damaged, None)?.outcome.err())?;
            refuse_trap(how, transcript(scratch, session_id))?;
        }
        std::fs::remove_file(&scratch.source.path)?;
        refuse_trap("missing", transcript(scratch, session_id))
    })?;
    Ok((count > 0).then(|| format!("no trap on {} when missing, empty, cut or garbage", counted(count, "source"))))
}

/// With no data, a file of a name that fits each glob.
fn invented(subject: &Subject) -> Vec<Specimen> {
    let globs = subject.adapter.manifest.roots.iter().flat_map(|root| &root.sources);
    let names = globs.map(|source| source.glob.replace("**", "*").replace(['*', '?'], "x"));
    names.filter(|name| !has_wildcard(name)).map(|name| Specimen { name, bytes: b"{}\n".to_vec() }).collect()
}

fn damaged(bytes: &[u8]) -> [(&'static str, Vec<u8>); 8] {
    let half = bytes.len() / 2;
    let noise: Vec<u8> = (0..512u64).flat_map(|n| xxhash_rust::xxh3::xxh3_64(&n.to_le_bytes()).to_le_bytes()).collect();
    [
        ("empty", Vec::new()),
        ("cut after one byte", bytes[..bytes.len().min(1)].to_vec()),
        ("cut in half", bytes[..half].to_vec()),
        ("cut before its last two bytes", bytes[..bytes.len().saturating_sub(2)].to_vec()),
        ("without its first half", bytes[half..].to_vec()),
        ("garbage in the middle", [&bytes[..half], &noise, &bytes[half..]].concat()),
        ("garbage", noise),
        ("JSON of other shapes", b"{}\n[]\nnull\n\"text\"\n-1e999\n{\"type\":{},\"id\":[]}\n".to_vec()),
    ]
}

fn transcript(scratch: &mut Scratch, session_id: &str) -> Option<Failure> {
    let session = SessionSources { session_id: session_id.to_owned(), sources: vec![scratch.source.clone()] };
    scratch.instance.transcript(&session, &[]).err()
}

fn refuse_trap(how: &str, failure: Option<Failure>) -> Result<()> {
    if let Some(Failure::Crashed(message) | Failure::Adapter(message)) = failure {
        bail!("when it is {how}, {message}; pass over what cannot be read, or return an error");
    }
    Ok(())
}
