//! All that follows from the traffic without changing it. It has its own thread, so no fault here reaches the stream.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::Warn;
use super::feed::{self, Feed};
use super::intercept::Interceptor;
use super::message::{Message, SIZE_LIMIT};
use super::recording::Recording;
use super::tap::{Line, Traffic};
use super::tracker::{Event, Tracker};
use crate::adapters::Adapter;
use crate::live::notify;
use crate::live::observers::Observer;
use crate::model::live::EXITED;
use crate::model::session::full_id;
use crate::model::text::one_line;

/// The least time between two writes of the observer's record.
const PUBLISH_PAUSE: Duration = Duration::from_millis(10);

/// How long our exit waits for the rest to be recorded, in case the file is stuck.
const FINISH_LIMIT: Duration = Duration::from_secs(30);

pub struct Bookkeeper {
    pub tracker: Tracker,
    pub observer: Observer,
    pub adapters: Vec<Arc<Adapter>>,
    pub recording: Option<Recording>,
    pub feed: Option<Feed>,
    pub notify: Option<String>,
    pub idle_timeout: Option<(Duration, Arc<Interceptor>)>,
    pub warn: Warn,
}

/// Disconnects when the bookkeeper has ended, in whichever way.
pub struct Done(Receiver<()>);

impl Done {
    pub fn finish(self) {
        self.0.recv_timeout(FINISH_LIMIT).ok();
    }
}

impl Bookkeeper {
    pub fn start(self, traffic: Traffic) -> Done {
        let (sender, done) = mpsc::channel();
        std::thread::spawn(move || {
            self.run(traffic);
            drop(sender);
        });
        Done(done)
    }

    fn run(mut self, mut traffic: Traffic) {
        let has_clock = self.feed.is_some() || self.idle_timeout.is_some();
        let mut next_tick = has_clock.then(Instant::now);
        let mut next_publish = Some(Instant::now());
        while !traffic.has_ended {
            let deadline = next_tick.into_iter().chain(next_publish).min();
            let timeout = deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            for line in traffic.next(timeout) {
                self.see(&line);
                next_publish.get_or_insert_with(|| self.observer.published_at() + PUBLISH_PAUSE);
            }
            let now = Instant::now();
            if next_publish.take_if(|due| *due <= now).is_some() {
                self.publish();
            }
            if let Some(due) = next_tick.as_mut().filter(|due| **due <= now) {
                *due = now + feed::TICK;
                self.tick();
            }
        }
        if let Some(command) = &self.notify {
            self.tracker.busy().for_each(|(id, cwd)| self.notify_finished(command, &id.0, cwd, "", EXITED));
        }
        if traffic.has_skipped {
            (self.warn)(&format!(
                "some traffic passed unseen: a message was over {} MiB, or it came too fast",
                SIZE_LIMIT >> 20
            ));
        }
        self.feed.iter().for_each(Feed::finish);
    }

    fn see(&mut self, line: &Line) {
        if let Some(Err(error)) = self.recording.as_mut().map(|recording| recording.add(line)) {
            (self.warn)(&format!("the recording ends here: {error}"));
            self.recording = None;
        }
        for message in Message::parse_all(&line.bytes) {
            for (session_id, event) in self.tracker.see(line.direction, message) {
                self.feed.iter().for_each(|feed| feed.see(&session_id.0, &event));
                if let (Some(command), Event::TurnEnded { stop_reason, outcome, cwd }) = (self.notify.clone(), &event) {
                    // The command may well ask `agents ps`.
                    self.publish();
                    self.notify_finished(&command, &session_id.0, cwd.as_deref(), stop_reason, outcome.name());
                }
            }
        }
    }

    fn notify_finished(&self, command: &str, session_id: &str, cwd: Option<&str>, stop_reason: &str, outcome: &str) {
        let agent = self.observer.agent(&self.adapters);
        let id = full_id(agent, session_id);
        let facts = [
            ("event", "finished"),
            ("id", &id),
            ("agent", agent),
            ("instance_id", self.observer.instance_id()),
            ("session_id", session_id),
            ("cwd", cwd.unwrap_or_default()),
            ("stop_reason", stop_reason),
            ("outcome", outcome),
        ];
        notify::run(command, facts.map(|(name, value)| (name, one_line(value))), self.warn);
    }

    fn publish(&mut self) {
        if let Err(error) = self.observer.publish(self.tracker.agent_name(), self.tracker.observed()) {
            (self.warn)(&format!("{error:#}; this agent will not show in `agents ps`"));
        }
    }

    fn tick(&mut self) {
        self.feed.iter().for_each(Feed::tick);
        let Some((timeout, interceptor)) = &self.idle_timeout else { return };
        for session_id in self.tracker.time_out(*timeout) {
            (self.warn)(&format!("the agent has been silent for {timeout:?}, so its turn is cancelled"));
            interceptor.cancel(session_id);
        }
    }
}
