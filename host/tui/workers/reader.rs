//! Reading and laying out the selected transcript, again whenever it changes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::slot::Slot;
use super::{News, Outbox};
use crate::config::Settings;
use crate::model::transcript::Transcript;
use crate::query::{Bookmark, Host, Needs};
use crate::tui::document::{Document, Reading};

/// How often the transcript's files are looked at.
const POLL: Duration = Duration::from_millis(400);

/// A transcript that keeps growing is read again only after this many times as long as reading it took.
const REST: u32 = 4;

pub fn run(settings: Arc<Settings>, slot: &Slot<Reading>, outbox: &Outbox) {
    let (zone, mut host) = (settings.env.zone(), Host::open(settings));
    let (mut bookmark, mut transcript) = (Bookmark::default(), Err(String::new()));
    let (mut answered, mut rest) = (None::<Reading>, POLL);
    loop {
        let wanted = slot.next(answered.as_ref(), rest);
        let (earlier, start) = (answered.take(), Instant::now());
        let Some(reading) = wanted else { continue };
        if earlier.as_ref().is_none_or(|earlier| earlier.id != reading.id) {
            host.reload();
        }
        let newer = read(&mut host, &reading.id, &mut bookmark).filter(|newer| *newer != transcript);
        let is_needed = newer.is_some() || earlier.as_ref() != Some(&reading);
        transcript = newer.unwrap_or(transcript);
        if is_needed {
            let document = transcript.as_ref().map(|it| Document::new(it, &reading, &zone, || !slot.holds(&reading)));
            let Some(document) = document.map_err(String::clone).transpose() else { continue };
            outbox.send(News::Read(reading.clone(), document));
        }
        (answered, rest) = (Some(reading), POLL.max(start.elapsed() * REST));
    }
}

/// None if it is as it was.
fn read(host: &mut Host, id: &str, bookmark: &mut Bookmark) -> Option<Result<Transcript, String>> {
    let is_indexed = host.read(&Needs::default(), |history| Ok(history.indexed(id).is_some())).result.unwrap_or(false);
    let needs = if is_indexed { Needs::default() } else { Needs::session(id) };
    host.read(&needs, |history| history.reread(id, bookmark)).result.map_err(|error| format!("{error:#}")).transpose()
}
