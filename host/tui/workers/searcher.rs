//! Searching what was said, for whatever was typed last.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use super::slot::Slot;
use super::{News, Outbox, Worker};
use crate::config::Settings;
use crate::model::project;
use crate::model::text::one_line;
use crate::query::blame::{BlameRequest, Blamed};
use crate::query::recall::RecallRequest;
use crate::query::search::{Match, SearchRequest};
use crate::query::{Answer, Filter, History, Host, Request};
use crate::refresh::Progress;
use crate::tui::list::{Filters, Hit, Hits};
use crate::tui::query::Query;

/// How long a key is given to be followed by another.
const DEBOUNCE: Duration = Duration::from_millis(60);

#[derive(Clone, PartialEq)]
pub struct Search {
    pub query: Query,
    pub is_exact: bool,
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
        let watch = Watch { slot, search: &search, outbox, is_whole: true.into(), percent: 0.into() };
        let Answer { result: hits, warnings } = find(host, &search, &watch);
        if watch.is_wanted() {
            outbox.warn(Worker::Searcher, &warnings, None, &settings.env);
            outbox.send(News::Found(search.clone(), hits.map_err(|error| format!("Cannot search: {error:#}"))));
            answered = Some(search);
        }
    }
}

/// Tells the dashboard how far indexing has come, and the search whether it is still wanted.
struct Watch<'a> {
    slot: &'a Slot<Search>,
    search: &'a Search,
    outbox: &'a Outbox,
    /// A search that was given up has only some of the hits, even if it is wanted again by the time that it ends.
    is_whole: AtomicBool,
    percent: AtomicU64,
}

impl Progress for Watch<'_> {
    fn report(&self, done: u64, total: u64) {
        let percent = (done * 100).checked_div(total).unwrap_or(0);
        if self.percent.swap(percent, Ordering::Relaxed) != percent {
            self.outbox.send(News::Indexing(percent));
        }
    }

    fn is_wanted(&self) -> bool {
        self.is_whole.fetch_and(self.slot.holds(self.search), Ordering::Relaxed);
        self.is_whole.load(Ordering::Relaxed)
    }
}

fn find(host: &mut Host, search: &Search, watch: &Watch) -> Answer<Hits> {
    let Filters { project, agent, file } = search.filters.clone();
    let (agents, project, text) = (Vec::from_iter(agent), project.map(Into::into), search.query.text().to_owned());
    let (filter, env) =
        (Filter { agents, project, limit: Some(search.limit), ..Filter::default() }, host.settings.env.clone());
    if let Some(file) = file {
        let request = BlameRequest { file: file.into(), line: None, filter };
        return host.read(&request.needs(&env), |history| {
            Ok(request.answer_with(history, watch)?.sessions.into_iter().enumerate().filter_map(last_edit).collect())
        });
    }
    let exact =
        SearchRequest { text: text.clone(), has_quotes: true, filter: filter.clone(), ..SearchRequest::default() };
    let ranked = RecallRequest { question: text, is_being_typed: true, filter };
    host.read(&exact.needs(&env), |history: &History| {
        let found: Vec<_> = if search.is_exact {
            exact
                .answer_while(history, &|| watch.is_wanted())?
                .hits
                .into_iter()
                .map(|it| (it.session.id, it.matches))
                .collect()
        } else {
            ranked.answer_with(history, watch)?.into_iter().map(|it| (it.session.id, it.matches)).collect()
        };
        let best = |(rank, (id, matches)): (usize, (String, Vec<Match>))| {
            let marks = if search.is_exact { search.query.clone() } else { matched_words(&matches) };
            let Match { id: found_in, excerpt, .. } = matches.into_iter().next()?;
            Some((id, Hit { found_in, excerpt, rank, marks }))
        };
        Ok(found.into_iter().enumerate().filter_map(best).collect())
    })
}

fn matched_words(matches: &[Match]) -> Query {
    let words = matches
        .iter()
        .flat_map(|found| found.ranges.iter().map(|&(start, end)| found.excerpt[start..end].to_lowercase()));
    Query::new(&Vec::from_iter(BTreeSet::from_iter(words)).join(" "))
}

fn last_edit((rank, Blamed { session, mut edits }): (usize, Blamed)) -> Option<(String, Hit)> {
    let edit = edits.pop()?;
    let (excerpt, marks) = (one_line(&edit.prompt.unwrap_or_default()), Query::new(project::name(&edit.path)));
    Some((session.id, Hit { found_in: edit.id, excerpt, rank, marks }))
}
