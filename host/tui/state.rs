//! All that the dashboard knows, and what it wants of its workers.

use std::collections::{BTreeMap, BTreeSet};

use super::document::Reading;
use super::list::{List, is_fresh};
use super::picker::Picker;
use super::preview::Preview;
use super::query::Query;
use super::reply::{Reply, Typing};
use super::workers::{News, Search, Worker};
use crate::config::Environment;
use crate::model::session::full_id;
use crate::query::LimitRow;

/// How many sessions a search finds at first. More are looked for as the selection nears the last.
const FIRST_HITS: usize = 40;

pub struct Dashboard {
    pub env: Environment,
    pub list: List,
    /// How many lines the list was last drawn in.
    pub list_height: usize,
    pub preview: Preview,
    /// The transcript has the whole screen.
    pub is_reading: bool,
    pub folds: bool,
    pub overlay: Option<Overlay>,
    /// How much of the history has been read, in percent, until all has.
    pub loading: Option<u64>,
    /// How much of the text has been indexed, in percent, while a search waits for that.
    pub indexing: Option<u64>,
    knows_live: bool,
    /// What the hits answer.
    searched: Option<Search>,
    search_limit: usize,
    warnings: BTreeMap<Worker, Vec<String>>,
    /// Said in place of the keys, until the next is pressed.
    pub message: Option<String>,
    pub limits: Vec<LimitRow>,
    /// Said above the keys.
    pub notice: Option<String>,
    /// A worker is finding the way back into a session.
    pub is_resuming: bool,
    /// The ids and names of the agents that a session can be handed to.
    pub successors: Vec<(String, String)>,
    /// The session for which one is being picked.
    pub handed: Option<String>,
}

pub enum Overlay {
    Picker(Picker),
    Reply(Box<Reply>),
    /// With how far it is scrolled.
    Page(Page, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Keys,
    Warnings,
}

/// What a key asks for beyond a change of state.
pub enum Intent {
    Quit,
    Resume(String),
    /// A session, and the agent that takes it over.
    HandOff(String, String),
    Type(Typing),
    Redraw,
}

impl Dashboard {
    pub fn new(env: Environment, successors: Vec<(String, String)>) -> Self {
        Self {
            env,
            list: List::default(),
            list_height: 0,
            preview: Preview::default(),
            is_reading: false,
            folds: true,
            overlay: None,
            loading: Some(0),
            indexing: None,
            knows_live: false,
            searched: None,
            search_limit: FIRST_HITS,
            warnings: BTreeMap::new(),
            message: None,
            limits: Vec::new(),
            notice: None,
            is_resuming: false,
            successors,
            handed: None,
        }
    }

    pub fn learn(&mut self, news: News) {
        match news {
            News::Progress(percent) => self.loading = self.loading.and(Some(percent)),
            News::Indexing(percent) => self.indexing = Some(percent).filter(|&percent| percent > 0),
            // The history may come first, but the dashboard opens on the most urgent session.
            News::Live(live) if !std::mem::replace(&mut self.knows_live, true) && self.list.selected == 0 => {
                self.list.narrow(|list| list.set_live(live));
            }
            News::Live(live) => self.list.update(|list| list.set_live(live)),
            News::History(history) => {
                self.loading = None;
                self.list.update(|list| list.history = history);
            }
            News::Limits(limits) => self.limits = limits,
            News::Typed(message) => self.message = Some(message),
            News::Notice(notice) => self.notice = notice,
            News::Warnings(worker, warnings) => drop(self.warnings.insert(worker, warnings)),
            News::Found(search, hits) if Some(&search) == self.wanted_search().as_ref() => {
                self.list.has_more = hits.as_ref().is_ok_and(|hits| hits.len() >= search.limit);
                // The best of a new answer is selected, unless the user has moved or is on a row that needs none.
                let is_at_top = self.list.selected == 0 && self.list.selected_row().is_some_and(|row| row.needs_hit);
                let change = if is_at_top && self.is_searching() { List::narrow } else { List::update };
                (self.searched, self.indexing) = (Some(search), None);
                self.message = hits.as_ref().err().cloned().or(self.message.take());
                change(&mut self.list, |list: &mut List| list.hits = hits.unwrap_or_default());
            }
            News::Read(reading, document) if Some(&reading) == self.wanted_reading().as_ref() => {
                self.preview.show(reading, document);
            }
            News::Found(..) | News::Read(..) => {}
            News::Stayed(message) => (self.message, self.is_resuming) = (message, false),
        }
    }

    pub fn warnings(&self) -> BTreeSet<&String> {
        self.warnings.values().flatten().collect()
    }

    /// The old hits stay until the new ones come, so that the list does not flicker with each key.
    pub fn ask(&mut self, query: Query) {
        if query == self.list.query {
            return self.list.query = query;
        }
        self.narrow(|list| list.query = query);
    }

    /// Changes what is searched for.
    pub fn narrow(&mut self, change: impl FnOnce(&mut List)) {
        let file = self.list.filters.file.clone();
        (self.search_limit, self.list.has_more) = (FIRST_HITS, false);
        change(&mut self.list);
        if !self.list.has_search() || self.list.filters.file != file {
            self.list.hits.clear();
            self.searched = None;
            self.warnings.remove(&Worker::Searcher);
        }
        self.list.narrow(|_| {});
    }

    /// Whether the hits are still those of another query.
    pub fn is_searching(&self) -> bool {
        let List { query, is_exact, filters, .. } = &self.list;
        let is_answer = |it: &Search| (&it.query, &it.is_exact, &it.filters) == (query, is_exact, filters);
        self.list.has_search() && !self.searched.as_ref().is_some_and(is_answer)
    }

    /// Asks for more hits if the selection is near the last of those that were asked for.
    pub fn deepen_search(&mut self) {
        if self.list.has_more && self.list.selected + FIRST_HITS / 2 >= self.list.rows.len() {
            self.search_limit = self.searched.as_ref().map_or(FIRST_HITS, |search| search.limit * 4);
        }
    }

    /// None during the first scan, which a search would only do a second time.
    pub fn wanted_search(&self) -> Option<Search> {
        let List { query, filters, history, .. } = &self.list;
        let search = || Search {
            query: query.clone(),
            is_exact: self.list.is_exact,
            filters: filters.clone(),
            limit: self.search_limit,
            among: history.len(),
        };
        (self.list.has_search() && self.loading.is_none()).then(search)
    }

    pub fn wanted_reading(&self) -> Option<Reading> {
        let session = self.list.selected_session().filter(|session| !is_fresh(session))?;
        let id = self.list.hits.get(&session.id).map_or(&session.id, |hit| &hit.found_in).clone();
        let (width, query) = (self.preview.width, self.list.marks(session).clone());
        (width > 0).then_some(Reading { id, query, width, folds: self.folds })
    }

    pub fn resume(&mut self) -> Option<Intent> {
        let row = self.list.selected_row().filter(|_| !self.is_resuming)?;
        if row.needs_hit && self.is_searching() {
            self.message = Some("Still searching; this session may not match".to_owned());
            return None;
        }
        self.is_resuming = true;
        let session = self.list.session(row);
        // Two processes can have one session, and each its own pane.
        let is_shared = self.list.live.iter().filter(|entry| entry.session.id == session.id).count() > 1;
        let instance =
            session.live.as_ref().filter(|_| is_shared).map(|live| full_id(&session.agent, &live.instance_id));
        Some(Intent::Resume(instance.unwrap_or_else(|| session.id.clone())))
    }

    pub fn hand_off(&mut self, agent: String) -> Option<Intent> {
        let id = self.handed.take().filter(|_| !self.is_resuming)?;
        self.is_resuming = true;
        Some(Intent::HandOff(id, agent))
    }

    /// Undoes one thing: the full transcript, the query, the filters, and at last the dashboard.
    pub fn back(&mut self) -> Option<Intent> {
        if self.is_reading {
            self.is_reading = false;
        } else if !self.list.query.text().is_empty() {
            self.ask(Query::default());
        } else if self.list.filters != Default::default() {
            self.narrow(|list| list.filters = Default::default());
        } else {
            return Some(Intent::Quit);
        }
        None
    }
}
