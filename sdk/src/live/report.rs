//! Weighing the evidence on one running agent.

use serde::de::DeserializeOwned;

use super::status::one_line;
use super::{Evidence, LiveSession, Observation, Process, Screen, State, Status, Step, records_back, steps};
use crate::Timestamp;

/// An agent's files and screen catch up with its state within this many milliseconds.
const SETTLING_TIME: Timestamp = 1000;

/// A screen can take this many milliseconds to show a turn that has begun.
const DRAWING_TIME: Timestamp = 5000;

/// For this many milliseconds after its start, an agent may show a spinner for its own loading.
const LOADING_TIME: Timestamp = 60_000;

/// All that is known of one running agent.
///
/// The best [`Evidence`] that is no guess decides the state, and whatever agrees with it adds its details. With no
/// evidence, the guess is `ready`. The session's hooks are taken into account without being asked for.
#[must_use]
pub struct Report<'a> {
    pub(super) observation: &'a Observation,
    process: &'a Process,
    session_id: Option<String>,
    pub(super) sources: Vec<String>,
    is_guess: bool,
    statuses: Vec<(Evidence, Status)>,
    is_command_running: bool,
    screen: Option<Screen<'a>>,
    /// The process that runs the turns.
    worker: &'a Process,
}

impl<'a> Report<'a> {
    /// A report on a process, with no session and no evidence yet.
    pub fn new(observation: &'a Observation, process: &'a Process) -> Self {
        Self {
            observation,
            process,
            session_id: None,
            sources: Vec::new(),
            is_guess: false,
            statuses: Vec::new(),
            is_command_running: false,
            screen: None,
            worker: process,
        }
    }

    /// The process that it is about.
    pub fn process(&self) -> &'a Process {
        self.process
    }

    /// The session that it is about.
    pub fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }

    /// Names the session and the paths of its sources, oldest first.
    pub fn session(self, id: &str, sources: impl IntoIterator<Item = String>) -> Self {
        Self { session_id: Some(id.to_owned()), sources: sources.into_iter().collect(), ..self }
    }

    /// Says that the process may have another session.
    pub fn guess(self) -> Self {
        Self { is_guess: true, ..self }
    }

    /// Names the server that runs the session's turns, if the process only shows them. Do this before adding
    /// the transcript.
    pub fn served_by(self, worker: Option<&'a Process>) -> Self {
        Self { worker: worker.unwrap_or(self.process), ..self }
    }

    /// Adds what one piece of evidence says.
    pub fn status(mut self, evidence: Evidence, status: impl Into<Option<Status>>) -> Self {
        self.statuses.extend(status.into().map(|status| (evidence, status)));
        self
    }

    /// Adds the end of the transcript, newest step first. Only the last turn is taken from `steps`.
    ///
    /// An open call that is neither [asked](Step::Asked) nor [allowed](Step::Allowed) gives a guess: waiting if it is
    /// an edit that has not ended at once or a command that no child process runs, and otherwise working.
    pub fn transcript(self, steps: impl IntoIterator<Item = (Option<Timestamp>, Step)>) -> Self {
        let Some(tail) = steps::read(steps.into_iter(), self.worker, self.observation.now) else { return self };
        Self { is_command_running: tail.is_running, ..self }.status(Evidence::Transcript, tail.status)
    }

    /// Adds the [transcript](Self::transcript) in the session's last source, which has one JSON record a line.
    ///
    /// `read` is given the [last records](records_back), newest first, and returns the time and the steps of each.
    pub fn jsonl<T: DeserializeOwned>(self, mut read: impl FnMut(T) -> (Option<Timestamp>, Vec<Step>)) -> Self {
        let records = self.sources.last().map(|path| records_back(path)).into_iter().flatten();
        self.transcript(records.flat_map(|record| {
            let (time, steps) = read(record);
            steps.into_iter().rev().map(move |step| (time, step))
        }))
    }

    /// Adds the pane's screen, on which one of the lower-case phrases in `working` shows during a turn.
    pub fn screen(self, working: &[&str]) -> Self {
        self.screen_with(|screen| screen.status(working))
    }

    /// Adds the pane's screen, with the state that `read` finds on it.
    pub fn screen_with(self, read: impl FnOnce(&mut Screen) -> Option<Status>) -> Self {
        let Some(pane) = self.observation.pane(self.process) else { return self };
        let mut screen = Screen::new(&pane.screen);
        let status = read(&mut screen);
        Self { screen: Some(screen), ..self }.status(Evidence::Screen, status)
    }

    /// Weighs the evidence.
    pub fn finish(mut self) -> LiveSession {
        let statuses = self.ranked();
        let (evidence, best) = &statuses[0];
        let agreeing = || statuses.iter().filter(|(_, status)| status.state == best.state);
        let fact = |of: fn(&Status) -> &Option<String>| agreeing().find_map(|(_, status)| of(status).clone());
        // The screen has the very words that the user is asked, and the transcript knows when a turn began.
        let asking = agreeing().filter(|(_, status)| status.question.is_some());
        let asking = asking.min_by_key(|(evidence, _)| *evidence != Evidence::Screen).map(|(_, status)| status);
        let dated = agreeing().filter(|(_, status)| status.since.is_some());
        let dated = dated.min_by_key(|(evidence, _)| *evidence == Evidence::Hook && best.state == State::Working);
        // A title says that the user is needed, but not what for.
        let detailed = agreeing().filter(|(_, status)| status.detail.is_some());
        let detailed = detailed.min_by_key(|(evidence, _)| *evidence == Evidence::Title);
        // A call is in hand whether or not it was rightly taken to be waiting.
        let busy = statuses.iter().filter(|(_, status)| status.state != State::Ready && best.state != State::Ready);
        let on_screen = |state, of: fn(&Screen<'a>) -> Option<String>| {
            self.screen.as_ref().filter(|_| best.state == state).and_then(of)
        };
        // Of a tool's questions, the screen shows which one is being asked, and the call has its exact words.
        let in_view = agreeing().find_map(|(_, status)| one_line(self.screen.as_ref()?.lowest(&status.questions)?));
        let ending = self.ending(&statuses);
        let session = LiveSession {
            pid: self.process.pid,
            cwd: None,
            state: best.state,
            evidence: *evidence,
            guess: best.guess || self.is_guess,
            since: dated.and_then(|(_, status)| status.since),
            detail: detailed.and_then(|(_, status)| status.detail.clone()),
            working_on: fact(|status| &status.working_on)
                .or_else(|| busy.filter_map(|(_, status)| status.working_on.clone()).next()),
            question: in_view.or_else(|| asking?.question.clone()),
            choices: asking.map(|status| status.choices.clone()).unwrap_or_default(),
            error: match &ending {
                Some(ending) => ending.error.clone(),
                None => on_screen(State::Ready, Screen::error),
            },
            activity: on_screen(State::Working, Screen::activity),
            input_mode: self.screen.as_ref().and_then(Screen::input_mode),
            screen: self.screen.as_ref().map(Screen::without_status_bar),
            attributes: Vec::new(),
            session_id: self.session_id.take(),
            sources: std::mem::take(&mut self.sources),
        };
        let session = self.add_controls(session, &statuses);
        let is_new = session.since.is_none_or(|since| self.observation.now - since < SETTLING_TIME);
        let lacks_detail = match session.state {
            State::Ready => ending.is_none() && open_turn(&statuses).is_some(),
            // Without a question mark the screen's words are in doubt, until the call is there to confirm them.
            State::Waiting if self.screen.is_some() => {
                let awaits_call = open_turn(&statuses).is_some_and(|turn| turn.state == State::Working && !turn.guess);
                session.question.as_ref().is_none_or(|question| awaits_call && !question.ends_with('?'))
            }
            State::Waiting => session.question.is_none() && session.working_on.is_none() && !session.sources.is_empty(),
            State::Working => false,
        };
        let is_unsettled = is_new && lacks_detail || asking.is_some_and(|status| status.is_unsettled);
        let session = if is_unsettled { session.unsettled() } else { session };
        if session.state == State::Ready { session.with_outcome(ending.and_then(|it| it.outcome)) } else { session }
    }

    /// Adds what typing would do. Only the screen can tell that, whatever the best evidence is.
    fn add_controls(&self, mut session: LiveSession, statuses: &[(Evidence, Status)]) -> LiveSession {
        let Some(screen) = &self.screen else { return session };
        let shown = statuses.iter().find(|(evidence, _)| *evidence == Evidence::Screen).map(|(_, status)| status);
        let state = shown.map(|status| status.state);
        if screen.has_dialog() || state == Some(State::Waiting) {
            session = session.with("input", "menu");
        } else if screen.has_input_box() || state == Some(State::Ready) {
            session = session.with("input", "text");
        }
        let Some(shown) = shown.filter(|it| session.state == State::Waiting && it.choices == session.choices) else {
            return session;
        };
        let keys = shown.keys.iter().enumerate().filter(|(_, keys)| !keys.is_empty());
        let session = keys.fold(session, |session, (place, keys)| session.with(&format!("choice.{place}.keys"), keys));
        shown.dialog.iter().fold(session, |session, dialog| session.with("dialog", dialog))
    }

    /// The evidence that tells how the last turn ended, if the agent is ready.
    fn ending(&self, statuses: &[(Evidence, Status)]) -> Option<Status> {
        let (evidence, best) = statuses.first().filter(|(_, best)| best.state == State::Ready)?;
        let told = statuses.iter().filter(|(_, status)| status.outcome.is_some());
        if let Some((_, status)) = told.min_by_key(|(evidence, _)| *evidence != Evidence::Transcript) {
            return Some(status.clone());
        }
        if statuses.iter().all(|(evidence, _)| *evidence != Evidence::Transcript) {
            // These name a session before its first turn, while the screen may still show the one before.
            return self.screen.as_ref().filter(|_| *evidence > Evidence::Lock)?.ending();
        }
        // A turn that fails, or is stopped before its first word, may get no record of its end.
        let turn = open_turn(statuses)?;
        if *evidence == Evidence::Screen {
            return self.screen.as_ref()?.last_mark();
        }
        let since = best.since.filter(|_| *evidence == Evidence::StateFile)?;
        (turn.written_at <= Some(since) && self.observation.now - since >= SETTLING_TIME).then(Status::interrupted)
    }

    /// The evidence that still holds, best first. There is always some.
    fn ranked(&mut self) -> Vec<(Evidence, Status)> {
        let at_start = Status::ready().since(self.process.started_at);
        let mut all = std::mem::take(&mut self.statuses);
        all.extend(self.session_id().and_then(|id| self.observation.hook_status(id)).map(|it| (Evidence::Hook, it)));
        // A killed agent leaves its last turn open, and the process that resumes the session is at its prompt.
        all.retain_mut(|(evidence, status)| {
            // A worker may outlive its terminals. Its open turn goes on in the next, but one that has ended is not news.
            let terminal = (status.state == State::Ready).then_some(self.process.started_at);
            let is_old = status.written_at.is_some_and(|time| time < self.worker.started_at || Some(time) < terminal);
            if is_old && *evidence == Evidence::Transcript {
                *status = at_start.clone();
            }
            !is_old || matches!(evidence, Evidence::Transcript | Evidence::StateFile)
        });
        let holds = |(evidence, status): &&(Evidence, Status)| {
            !all.iter().any(|other| other.1.state != status.state && self.overrules(other, *evidence, status))
        };
        let mut ranked: Vec<_> = all.iter().filter(holds).cloned().collect();
        let since = self.sources.is_empty().then_some(self.process.started_at);
        ranked.push((Evidence::Process, Status::ready().since(since).guess()));
        ranked.sort_by_key(|(evidence, status)| (status.guess, *evidence));
        ranked
    }

    /// Whether evidence that disagrees with `status` sets it aside, whatever their ranks.
    fn overrules(&self, (by, other): &(Evidence, Status), evidence: Evidence, status: &Status) -> bool {
        let surely_waits = other.state == State::Waiting && !other.guess;
        match (evidence, by) {
            // No hook fires on Esc or at the moment of approval.
            (Evidence::Hook, Evidence::Transcript) => {
                other.written_at > status.written_at || self.is_command_running || surely_waits
            }
            (Evidence::Hook, Evidence::Title | Evidence::Screen) => !other.guess,
            (Evidence::Title | Evidence::Screen, Evidence::Transcript) if !other.guess && !self.is_guess => {
                let is_within = |time, limit| time > Some(self.observation.now - limit);
                match (status.state, other.state) {
                    (State::Ready, State::Working) => {
                        evidence == Evidence::Screen && is_within(other.written_at, DRAWING_TIME)
                    }
                    // With no outcome, there has been no turn.
                    (State::Working, State::Ready) => {
                        other.outcome.is_none() && is_within(Some(self.process.started_at), LOADING_TIME)
                    }
                    _ => false,
                }
            }
            // These say ready for want of a mark, and a dialog that is no part of a turn has none.
            (Evidence::Lock | Evidence::Title, Evidence::Screen) | (Evidence::Lock, Evidence::Title) => {
                !other.guess && status.state == State::Ready
            }
            _ => false,
        }
    }
}

/// What the transcript says, if its last turn has no end.
fn open_turn(statuses: &[(Evidence, Status)]) -> Option<&Status> {
    statuses.iter().find(|(by, status)| *by == Evidence::Transcript && status.state != State::Ready).map(|(_, it)| it)
}
