//! The threads that scan, search and read, each with a host of its own so that none waits for another.

mod history;
mod live;
mod reader;
mod searcher;
mod slot;

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::Result;

pub use searcher::Search;

use super::Event;
use super::document::{Document, Reading};
use super::list::{Entry, Hits};
use super::reply::{Input, Typing};
use crate::config::{Environment, Settings};
use crate::model::warning::Warning;
use crate::query::{History, Host, LimitRow, Needs, ResumeTarget};
use crate::render::brief::brief;
use crate::render::words;
use slot::Slot;

pub enum News {
    /// How much of a scan is done, in percent.
    Progress(u64),
    /// How much of the text is indexed, in percent.
    Indexing(u64),
    Live(Vec<Entry>),
    History(Vec<Entry>),
    Limits(Vec<LimitRow>),
    /// What came of an answer or a prompt.
    Typed(String),
    /// What to say, for as long as it holds, of sessions that their agents will soon delete.
    Notice(Option<String>),
    /// They replace that worker's last.
    Warnings(Worker, Vec<String>),
    Found(Search, Result<Hits, String>),
    Read(Reading, Result<Document, String>),
    /// Resuming is over and the dashboard stays, with the reason if it failed.
    Stayed(Option<String>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    Live,
    History,
    Searcher,
}

pub struct Workers {
    settings: Arc<Settings>,
    outbox: Outbox,
    search: Arc<Slot<Search>>,
    reading: Arc<Slot<Reading>>,
}

#[derive(Clone)]
struct Outbox(Sender<Event>);

impl Workers {
    /// The threads end with the process.
    pub fn start(host: Host, events: Sender<Event>) -> Self {
        let (settings, outbox) = (host.settings.clone(), Outbox(events));
        let workers = Self { settings, outbox, search: Arc::default(), reading: Arc::default() };
        let (search, reading) = (workers.search.clone(), workers.reading.clone());
        let (changed, changes) = mpsc::channel();
        workers.spawn(move |_, outbox| live::run(host, &changed, &outbox));
        workers.spawn(move |settings, outbox| history::run(settings, &changes, &outbox));
        workers.spawn(move |settings, outbox| searcher::run(settings, &search, &outbox));
        workers.spawn(move |settings, outbox| reader::run(settings, &reading, &outbox));
        workers
    }

    /// Gives up any other search.
    pub fn search(&self, search: Option<Search>) {
        self.search.set(search);
    }

    /// Keeps this transcript up to date, and no other.
    pub fn read(&self, reading: Option<Reading>) {
        self.reading.set(reading);
    }

    pub fn resume(&self, id: String) {
        self.spawn(move |settings, outbox| match target_outside(Host::open(settings), &id) {
            Ok(Some(target)) => drop(outbox.0.send(Event::Leave(target))),
            outcome => outbox.send(News::Stayed(outcome.err().map(|error| format!("Cannot resume: {error:#}")))),
        });
    }

    pub fn hand_off(&self, id: String, agent: String) {
        let start = move |history: &History, id: &str| {
            let handoff = history.handoff(id)?;
            let command =
                history.start_command(&agent, &handoff.transcript.session, &brief(&handoff, &history.env.zone()))?;
            command.check_program(history.env).map(|()| command)
        };
        self.spawn(move |settings, outbox| {
            match Host::open(settings).read(&Needs::session(&id), |it| start(it, &id)).result {
                Ok(command) => drop(outbox.0.send(Event::Leave(ResumeTarget::Other(command)))),
                Err(error) => outbox.send(News::Stayed(Some(format!("Cannot hand it over: {error:#}")))),
            }
        });
    }

    pub fn type_in(&self, Typing(id, input): Typing) {
        self.spawn(move |settings, outbox| {
            let typed = match input {
                Input::Choice(request) => Host::open(settings).answer(&id, &request),
                Input::Prompt(text) => Host::open(settings).send(&id, &text),
            };
            let said =
                typed.map(|typed| typed.choice.map_or("Sent".to_owned(), |choice| format!("Answered: {choice}")));
            outbox.send(News::Typed(said.unwrap_or_else(|error| format!("{error:#}"))));
        });
    }

    fn spawn(&self, work: impl FnOnce(Arc<Settings>, Outbox) + Send + 'static) {
        let (settings, outbox) = (self.settings.clone(), self.outbox.clone());
        thread::spawn(move || work(settings, outbox));
    }
}

/// None where the dashboard has a pane of its own, in which it can stay while the user is in another.
fn target_outside(mut host: Host, id: &str) -> Result<Option<ResumeTarget>> {
    let target = host.read(&Needs::session(id), |history| history.resume_target(id)).result?;
    let env = &host.settings.env;
    match target {
        ResumeTarget::Pane(pane) if pane.is_near(env) && env.variable("TMUX_PANE").is_some() => {
            pane.select().and_then(|()| pane.switch()).map(|_| None)
        }
        target => Ok(Some(target)),
    }
}

impl Outbox {
    /// It fails only once the dashboard has closed.
    fn send(&self, news: News) {
        self.0.send(Event::News(news)).ok();
    }

    /// Sends what went wrong in a worker's last question.
    fn warn(&self, worker: Worker, warnings: &[Warning], failure: Option<&anyhow::Error>, env: &Environment) {
        let failure = failure.map(|error| Warning::general(format!("cannot list sessions: {error:#}")));
        let all = warnings.iter().chain(&failure).map(|warning| words::warning(warning, env));
        self.send(News::Warnings(worker, all.collect()));
    }
}
