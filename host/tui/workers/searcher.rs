//! Searching what was said, for whatever was typed last.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::slot::Slot;
use super::{News, Outbox, Worker};
use crate::config::Settings;
use crate::query::search::{self, SearchRequest};
use crate::query::{Answer, Filter, Host, Request};
use crate::tui::list::{Filters, Hit, Hits};
use crate::tui::query::Query;

/// How long a key is given to be followed by another.
const DEBOUNCE: Duration = Duration::from_millis(60);

#[derive(Clone, PartialEq)]
pub struct Search {
    pub query: Query,
    pub filters: Filters,
    pub limit: usize,
    /// How many sessions there are, so that a new one is searched too.
    pub among: usize,
}

pub fn run(settings: Arc<Settings>, slot: &Slot<Search>, outbox: &Outbox) {
    let (mut host, mut answered) = (None, None);
    loop {
        let wanted = slot.next(answered.as_ref(), Duration::from_secs(3600));
        answered = None;
        let Some(search) = wanted else { continue };
        if slot.next(Some(&search), DEBOUNCE).as_ref() != Some(&search) {
            continue;
        }
        let host = host.get_or_insert_with(|| Host::open(settings.clone()));
        host.reload();
        // A search that was given up has only some of the hits, even if it is wanted again by the time that it ends.
        let is_whole = AtomicBool::new(true);
        let is_wanted = || {
            is_whole.fetch_and(slot.holds(&search), Ordering::Relaxed);
            is_whole.load(Ordering::Relaxed)
        };
        let Answer { result: hits, warnings } = find(host, &search, &is_wanted);
        if is_wanted() {
            outbox.warn(Worker::Searcher, &warnings, None, &settings.env);
            outbox.send(News::Found(search.clone(), hits.map_err(|error| format!("Cannot search: {error:#}"))));
            answered = Some(search);
        }
    }
}

fn find(host: &mut Host, search: &Search, is_wanted: &(dyn Fn() -> bool + Sync)) -> Answer<Hits> {
    let Filters { project, agent } = search.filters.clone();
    let (agents, project) = (Vec::from_iter(agent), project.map(Into::into));
    let filter = Filter { agents, project, limit: Some(search.limit), ..Filter::default() };
    let request = SearchRequest { text: search.query.text().to_owned(), regex: false, filter };
    let best = |search::Hit { session, matches }| {
        let best = matches.into_iter().next()?;
        Some((session.id, Hit { found_in: best.id, excerpt: best.excerpt }))
    };
    host.read(&request.needs(&host.settings.env), |history| {
        Ok(request.answer_while(history, is_wanted)?.into_iter().filter_map(best).collect())
    })
}
