//! Which sessions are listed, in what order, and which is selected.

use std::collections::{HashMap, HashSet};

use super::query::Query;
use crate::model::session::Session;
use crate::render::words;

/// A session, with what typing finds it by at once.
pub struct Entry {
    pub session: Session,
    label: String,
}

/// Where a search found a session.
#[derive(Clone, Debug)]
pub struct Hit {
    /// The session itself, or one of its sub-agents.
    pub found_in: String,
    pub excerpt: String,
    /// Its place in the answer.
    pub rank: usize,
    /// The words to pick out in it, which need not be those that were typed.
    pub marks: Query,
}

/// By the id of the session.
pub type Hits = HashMap<String, Hit>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filters {
    pub project: Option<String>,
    pub agent: Option<String>,
    /// Keeps the sessions that changed this file, which a search finds.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Live,
    /// All that is not live, or under a query, what it finds by title.
    History,
    /// Found only by what was said.
    Content,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub section: Section,
    /// Its place in `live` or in `history`.
    entry: usize,
    /// It is listed only because of a hit.
    pub needs_hit: bool,
}

#[derive(Default)]
pub struct List {
    pub live: Vec<Entry>,
    pub history: Vec<Entry>,
    pub hits: Hits,
    /// The search stopped at its limit.
    pub has_more: bool,
    pub query: Query,
    /// Every word must occur, and the newest session comes first. Otherwise the best does.
    pub is_exact: bool,
    pub filters: Filters,
    pub rows: Vec<Row>,
    pub selected: usize,
    /// The first row on the screen.
    pub top: usize,
}

impl Entry {
    pub fn new(session: Session) -> Self {
        let label = format!("{}\n{}", words::title(&session), words::project_name(&session)).to_lowercase();
        Self { session, label }
    }
}

impl Filters {
    pub fn passes(&self, session: &Session) -> bool {
        self.agent.as_ref().is_none_or(|agent| *agent == session.agent)
            && (self.project.is_none() || session.is_of_project(self.project.as_deref()))
    }
}

impl List {
    pub fn session(&self, row: Row) -> &Session {
        &(if row.section == Section::Live { &self.live } else { &self.history })[row.entry].session
    }

    /// Whether what is listed depends on a search.
    pub fn has_search(&self) -> bool {
        !self.query.is_empty() || self.filters.file.is_some()
    }

    /// The words to pick out in a session.
    pub fn marks(&self, session: &Session) -> &Query {
        self.hits.get(&session.id).map_or(&self.query, |hit| &hit.marks)
    }

    pub fn selected_row(&self) -> Option<Row> {
        self.rows.get(self.selected).copied()
    }

    pub fn selected_session(&self) -> Option<&Session> {
        Some(self.session(self.selected_row()?))
    }

    /// Every session once, the live ones first.
    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.entries().map(|(_, _, entry)| &entry.session).filter(|session| !session.is_subagent())
    }

    /// A session that has ended goes into the history at once, which is listed less often.
    pub fn set_live(&mut self, live: Vec<Entry>) {
        for Entry { session, .. } in std::mem::replace(&mut self.live, live) {
            if !is_fresh(&session) && self.live.iter().all(|entry| entry.session.id != session.id) {
                self.history.retain(|entry| entry.session.id != session.id);
                let place = self.history.partition_point(|entry| entry.session.updated_at > session.updated_at);
                self.history.insert(place, Entry::new(session.ended()));
            }
        }
    }

    pub fn step(&mut self, rows: isize) {
        self.selected = self.selected.saturating_add_signed(rows).min(self.rows.len().saturating_sub(1));
    }

    /// Makes a change that the user asked for, after which the first row is selected.
    pub fn narrow(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        (self.rows, self.selected, self.top) = (self.matching_rows(), 0, 0);
    }

    /// Makes a change that came by itself. The selection stays with its session, or Enter could resume another.
    pub fn update(&mut self, change: impl FnOnce(&mut Self)) {
        let selected = self
            .selected_session()
            .map(|session| (session.id.clone(), session.live.as_ref().map(|live| live.instance_id.clone())));
        change(self);
        self.rows = self.matching_rows();
        let place = selected.and_then(|(id, instance)| {
            let sessions = || self.rows.iter().map(|&row| self.session(row));
            let is_instance = |session: &Session| {
                session.live.as_ref().is_some_and(|live| Some(&live.instance_id) == instance.as_ref())
            };
            let running = || sessions().take(self.live.len());
            // An instance can have several sessions, and a session several instances. `/clear` keeps the instance.
            (running().position(|session| session.id == id && is_instance(session)))
                .or_else(|| running().position(|session| session.id == id && session.live.is_some()))
                .or_else(|| running().position(is_instance))
                .or_else(|| sessions().position(|session| session.id == id))
        });
        self.selected = place.unwrap_or(self.selected);
        self.step(0);
    }

    fn entries(&self) -> impl Iterator<Item = (Section, usize, &Entry)> {
        let running: HashSet<_> = self.live.iter().map(|entry| &entry.session.id).collect();
        let live = self.live.iter().enumerate().map(|(place, entry)| (Section::Live, place, entry));
        let history = self.history.iter().enumerate().filter(move |(_, entry)| !running.contains(&entry.session.id));
        live.chain(history.map(|(place, entry)| (Section::History, place, entry)))
    }

    fn matching_rows(&self) -> Vec<Row> {
        let row = |(section, place, entry): (Section, usize, &Entry)| {
            let (has_title, has_file) = (self.query.is_in(&entry.label), self.filters.file.is_some());
            let needs_hit = entry.session.is_subagent() || !has_title || has_file;
            let section = if needs_hit && section == Section::History { Section::Content } else { section };
            let is_listed =
                self.filters.passes(&entry.session) && (!needs_hit || self.hits.contains_key(&entry.session.id));
            (is_listed && (has_title || !has_file)).then_some(Row { section, entry: place, needs_hit })
        };
        let mut rows: Vec<_> = self.entries().filter_map(row).collect();
        let rank = |row: Row| self.hits.get(&self.session(row).id).map(|hit| hit.rank);
        rows.sort_by_key(|&row| (row.section, (row.section == Section::Content).then(|| rank(row))));
        rows
    }
}

/// Whether it is a running agent in which nothing has been said.
pub fn is_fresh(session: &Session) -> bool {
    session.live.is_some() && session.title.is_none() && session.prompts == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(titles: &[&str]) -> Vec<Entry> {
        let session =
            |title: &&str| Session { id: (*title).into(), title: Some((*title).into()), ..Session::default() };
        titles.iter().map(session).map(Entry::new).collect()
    }

    fn ids(list: &List) -> Vec<&str> {
        list.rows.iter().map(|&row| &*list.session(row).id).collect()
    }

    #[test]
    fn the_selection_stays_with_its_session() {
        let mut list = List::default();
        list.update(|list| list.history = entries(&["a", "b", "c"]));
        list.step(1);
        list.update(|list| list.live = entries(&["c"]));
        assert_eq!((ids(&list), list.selected), (vec!["c", "a", "b"], 2));
        list.update(|list| list.history = entries(&["a"]));
        assert_eq!(list.selected_session().unwrap().id, "a");
    }

    #[test]
    fn the_selection_stays_among_the_sessions_of_one_instance_and_follows_a_clear() {
        let running = |ids: &[&str]| {
            let mut entries = entries(ids);
            entries.iter_mut().for_each(|entry| entry.session.live = Some(Default::default()));
            entries
        };
        let mut list = List::default();
        list.update(|list| list.set_live(running(&["first", "second"])));
        list.step(1);
        list.update(|list| list.set_live(running(&["first", "second"])));
        assert_eq!(list.selected_session().unwrap().id, "second");
        list.update(|list| list.set_live(running(&["cleared"])));
        assert_eq!(list.selected_session().unwrap().id, "cleared");
    }

    #[test]
    fn a_session_that_ends_stays_listed_and_selected() {
        let mut list = List::default();
        list.update(|list| list.set_live(entries(&["ends", "goes on"])));
        list.update(|list| list.set_live(entries(&["goes on"])));
        assert_eq!((ids(&list), list.selected), (vec!["goes on", "ends"], 1));
    }

    #[test]
    fn hits_arrive_below_the_titles_that_match() {
        let mut list = List { history: entries(&["newest", "Fix the CART", "other"]), ..List::default() };
        list.narrow(|list| list.query = Query::new("cart fix"));
        let hit = Hit { found_in: "newest".into(), excerpt: String::new(), rank: 0, marks: Query::default() };
        list.update(|list| list.hits = [("newest".into(), hit)].into());
        assert_eq!((ids(&list), list.selected), (vec!["Fix the CART", "newest"], 0));
    }
}
