//! The far end of a link: answering another machine on stdio, until that hangs up.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Asked, Question};
use crate::index;
use crate::live::{Watcher, seen, shown};
use crate::model::record::write_turns;
use crate::model::session::Session;
use crate::query::reader::Reader;
use crate::query::{History, Host, Needs, QueryError, Request, RunningRequest, ShowRequest};
use crate::remote::marks::{self, Marks};
use crate::remote::ssh::parts::{Holding, Parts};
use crate::remote::ssh::wire::{self, Ask, Fault, Reply, Told};

/// How often it says that it is busy.
const HEARTBEAT: Duration = Duration::from_millis(700);

/// How long a look waits for a change.
const LONGEST_LOOK: Duration = Duration::from_secs(2);

struct Server {
    host: Host,
    watcher: Option<Watcher>,
    history_changes: u64,
}

/// `open` is called once the other end has been greeted, so that it hears of any failure.
pub fn serve(open: impl FnOnce() -> Result<Host>) -> Result<()> {
    wire::greet(&mut io::stdout())?;
    let (is_busy, mut input) = (Arc::new(AtomicBool::new(false)), io::stdin().lock());
    let beats = is_busy.clone();
    std::thread::spawn(move || {
        while !beats.load(Ordering::Relaxed) || send(&Reply::Busy, &[]).is_ok() {
            std::thread::sleep(HEARTBEAT);
        }
        // Nobody is left to answer.
        std::process::exit(0)
    });
    let mut server = Server { host: open()?, watcher: None, history_changes: 0 };
    while let Some((ask, _)) = wire::read(&mut input).context("the other end may be a later version")? {
        is_busy.store(true, Ordering::Relaxed);
        server.answer(ask).or_else(|error| send(&failure(&error), &[]))?;
        is_busy.store(false, Ordering::Relaxed);
    }
    Ok(())
}

impl Server {
    fn answer(&mut self, ask: Ask) -> Result<()> {
        match ask {
            Ask::Changes(sums) => {
                let offers = self.read(&Needs::history(), |history| history.offers(&[]))?;
                let all = Marks::from_iter(offers.into_iter().map(|(row, mark)| (row.full_id(), mark)));
                let buckets = marks::differing(&all, &sums);
                let marks = marks::within(&all, &buckets).map(|(id, mark)| (id.clone(), *mark)).collect();
                send(&Reply::Changes { buckets, marks }, &[])
            }
            Ask::Forgotten => {
                send(&Reply::Forgotten(self.read(&Needs::default(), |history| history.forgotten())?), &[])
            }
            Ask::Fetch(wanted) => self.fetch(&wanted),
            Ask::Look { waits, is_shown } => self.look(waits, is_shown),
            Ask::Question(asked) => {
                let (question, zone): Asked =
                    serde_json::from_value(asked).context("it does not know this question; upgrade `agents` there")?;
                Arc::make_mut(&mut self.host.settings).env.asked_zone = zone.and_then(|name| TimeZone::get(&name).ok());
                self.answer_question(question)
            }
        }
    }

    /// Every id gets its reply, whatever happens.
    fn fetch(&mut self, mut wanted: &[(String, Holding)]) -> Result<()> {
        let mut reader = Reader::default();
        let answer = self.host.read(&Needs::default(), |history| {
            while let [(id, theirs), rest @ ..] = wanted {
                let sent = history.record(id, &mut reader).and_then(|(record, turns)| {
                    let (deltas, body) = Parts::new(&record, write_turns(turns)).beyond(theirs);
                    send(&Reply::Record(deltas), &body)
                });
                sent.or_else(
                    |error| if error.is::<index::Fault>() { Err(error) } else { send(&failure(&error), &[]) },
                )?;
                wanted = rest;
            }
            Ok(())
        });
        answer.result.or_else(|error| wanted.iter().try_for_each(|_| send(&failure(&error), &[])))
    }

    fn look(&mut self, waits: bool, is_shown: bool) -> Result<()> {
        let watcher = self.watcher.get_or_insert_with(|| self.host.watcher());
        let change = waits.then(|| watcher.wait_for(LONGEST_LOOK)).flatten().unwrap_or_default();
        if change.adapters {
            self.host.reload();
        }
        self.history_changes += u64::from(change.history || change.adapters);
        let sessions = self.running(&RunningRequest::default(), is_shown)?;
        send(
            &Reply::Running { sessions: sessions.into_iter().map(Told::of).collect(), history: self.history_changes },
            &[],
        )
    }

    fn answer_question(&mut self, question: Question) -> Result<()> {
        match question {
            Question::List(request) => reply(&self.ask(&request)?, &[]),
            Question::Projects(request) => reply(&self.ask(&request)?, &[]),
            Question::Search(request) => reply(&self.ask(&request)?, &[]),
            Question::Recall(request) => reply(&self.ask(&request)?, &[]),
            Question::Usage(request) => reply(&self.ask(&request)?, &[]),
            Question::Running(request) => reply(&self.running(&request, true)?, &[]),
            Question::Session(id) => {
                reply(&self.read(&Needs::default(), |it| Ok(Vec::from_iter(it.indexed(&id))))?, &[])
            }
            Question::Transcript(id) => {
                let transcript = self.ask(&ShowRequest { id })?;
                seen::note(&self.host.settings.env, &transcript.session);
                reply(&transcript.session, &write_turns(transcript.turns))
            }
            Question::Answer(id, request) => reply(&self.host.answer(&id, &request)?, &[]),
            Question::Send(id, text) => reply(&self.host.send(&id, &text)?, &[]),
        }
    }

    fn running(&mut self, request: &RunningRequest, is_shown: bool) -> Result<Vec<Session>> {
        let sessions = self.ask(request)?;
        shown::note(&self.host.settings.env, sessions.iter().filter_map(|it| it.live.as_ref()).filter(|_| is_shown));
        Ok(sessions)
    }

    fn ask<R: Request>(&mut self, request: &R) -> Result<R::Answer> {
        self.read(&request.needs(&self.host.settings.env), |history| request.answer(history))
    }

    fn read<T>(&mut self, needs: &Needs, question: impl FnMut(&History) -> Result<T>) -> Result<T> {
        let answer = self.host.read(needs, question);
        if !answer.warnings.is_empty() {
            // One whose path is no text cannot be sent, and must not cost the answer.
            let sendable = answer.warnings.into_iter().map(|mut warning| {
                warning.path = warning.path.map(|path| path.to_string_lossy().into_owned().into());
                warning
            });
            send(&Reply::Warnings(sendable.collect()), &[])?;
        }
        answer.result
    }
}

fn failure(error: &anyhow::Error) -> Reply {
    let kind = match error.downcast_ref() {
        Some(QueryError::Usage(_)) => Fault::Usage,
        Some(QueryError::NotFound(_)) => Fault::NotFound,
        Some(QueryError::Ambiguous(_)) => Fault::Ambiguous,
        None => Fault::Other,
    };
    Reply::Failed { kind, message: format!("{error:#}") }
}

fn reply(answer: &impl Serialize, body: &[u8]) -> Result<()> {
    send(&Reply::Answer(serde_json::to_value(answer)?), body)
}

fn send(reply: &Reply, body: &[u8]) -> Result<()> {
    let (frame, mut output) = (wire::encode(reply, body)?, io::stdout().lock());
    Ok(output.write_all(&frame).and_then(|()| output.flush())?)
}
