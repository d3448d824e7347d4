//! Answering a waiting agent, and sending one a prompt. Nothing is typed unless a look just before shows that it is safe.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::far::{Far, Question};
use super::{Host, Needs, QueryError};
use crate::live::{Keyboard, PaneAddress, shown};
use crate::model::live::{Input, Live, State};
use crate::model::session::Session;
use crate::model::text::{one_line, pictured};

/// The most bytes of a prompt. A longer text belongs in a file that the prompt names.
pub const TEXT_LIMIT: usize = 64 << 10;

/// Some agents take an Enter that comes sooner after a paste for part of it.
const PASTE_PAUSE: Duration = Duration::from_millis(700);

/// How long an answered question is given to leave the screen, and how often that is looked at.
const LEAVING: (Duration, Duration) = (Duration::from_millis(1500), Duration::from_millis(100));

const NOTHING: &str = "nothing was typed";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    /// A number from 1, or a choice's text or the start of it.
    pub choice: String,
    /// That of the question which the user saw. Without it, that is the one that `ps` or `watch` last showed, if any.
    pub question_id: Option<String>,
}

/// What was typed, and into which session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Typed {
    pub id: String,
    pub pane: String,
    pub question: Option<String>,
    pub choice: Option<String>,
}

impl Host {
    pub fn answer(&mut self, id: &str, request: &AnswerRequest) -> Result<Typed> {
        if let Some(typed) = self.type_elsewhere(id, |id| Question::Answer(id, request.clone()))? {
            return Ok(typed);
        }
        let env = self.settings.env.clone();
        let (mut keyboard, session, live) = self.take_keyboard(id).context(NOTHING)?;
        let mut check = || {
            ensure!(session.state == State::Waiting, "it is not waiting for an answer; it is {}", session.state.name());
            let question_id =
                live.question_id.as_deref().context("its question cannot be answered from here; go to its pane")?;
            ensure!(!keyboard.has_answered(question_id), "its question has just been answered");
            if request.question_id.clone().or_else(|| shown::last(&env, &live)).is_some_and(|seen| seen != question_id)
            {
                // Whoever went by `ps` has now seen this one.
                shown::note(&env, request.question_id.is_none().then_some(&live));
                bail!(
                    "the question has changed since you saw it. It is now:\n{}",
                    live.dialog.as_deref().unwrap_or_default()
                );
            }
            let place = choose(&live.choices, &request.choice)?;
            ensure!(!live.controls.keys[place].is_empty(), "`{}` can only be chosen in its pane", live.choices[place]);
            Ok((question_id, place))
        };
        let (question_id, place) = check().context(NOTHING)?;
        keyboard.note_answered(Some(question_id))?;
        keyboard.press(&live.controls.keys[place])?;
        shown::clear(&env, &live);
        let start = Instant::now();
        let mut is_asked = true;
        while is_asked && start.elapsed() < LEAVING.0 {
            std::thread::sleep(LEAVING.1);
            is_asked = self.running(&live.instance_id).is_ok_and(|(_, now)| now.question_id == live.question_id);
        }
        keyboard.note_answered(is_asked.then_some(question_id))?;
        let (pane, choice) = (live.pane.clone().unwrap_or_default(), Some(live.choices[place].clone()));
        Ok(Typed { id: session.id, pane, question: live.question.clone(), choice })
    }

    pub fn send(&mut self, id: &str, text: &str) -> Result<Typed> {
        let text = pictured(text.trim_end());
        if text.trim().is_empty() || text.len() > TEXT_LIMIT {
            return Err(QueryError::Usage(format!(
                "a prompt must have some text, and at most {} KiB",
                TEXT_LIMIT >> 10
            ))
            .into());
        }
        if let Some(typed) = self.type_elsewhere(id, |id| Question::Send(id, text.clone()))? {
            return Ok(typed);
        }
        let has_no_menu = |session: &Session, live: &Live| {
            let has_menu = session.state == State::Waiting || live.controls.input == Input::Menu;
            ensure!(!has_menu, "it is showing an approval or a menu, which an Enter would answer; see `agents answer`");
            Ok(())
        };
        let (keyboard, session, live) = self.take_keyboard(id).context(NOTHING)?;
        has_no_menu(&session, &live).context(NOTHING)?;
        ensure!(live.controls.input == Input::Text, "{NOTHING}: its screen shows no input box");
        keyboard.paste(&text)?;
        std::thread::sleep(PASTE_PAUSE);
        let again = self.reachable(&live.instance_id).and_then(|(session, now, pane)| {
            ensure!(now.pid == live.pid && keyboard.is_on(&pane), "another program has its pane");
            has_no_menu(&session, &now)
        });
        again.context("the text is pasted, but was not sent")?;
        keyboard.press(&["Enter"])?;
        Ok(Typed { id: session.id, pane: live.pane.unwrap_or_default(), question: None, choice: None })
    }

    /// For a session of another machine, has that one look and type.
    fn type_elsewhere(&mut self, id: &str, question: impl FnOnce(String) -> Question) -> Result<Option<Typed>> {
        if self.settings.config.remotes.0.is_empty() {
            return Ok(None);
        }
        let home = self.read(&Needs::session(id), |history| history.home_of(id, true)).result.context(NOTHING)?;
        home.map(|(remote, id)| Far::new(remote).ask(&self.settings, question(id)).map(|(typed, _)| typed)).transpose()
    }

    /// With the session as it is once nobody else can type into it.
    fn take_keyboard(&mut self, id: &str) -> Result<(Keyboard, Session, Live)> {
        let (_, first, pane) = self.reachable(id)?;
        let keyboard = Keyboard::take(pane, &self.settings.env)?;
        let (session, live, pane) = self.reachable(id)?;
        ensure!(live.pid == first.pid && keyboard.is_on(&pane), "another program has its pane");
        Ok((keyboard, session, live))
    }

    /// A session that is sure to get what is typed into its pane.
    fn reachable(&mut self, id: &str) -> Result<(Session, Live, PaneAddress)> {
        let (session, live) = self.running(id)?;
        let pane = PaneAddress::of(&live).context("it is not running in tmux, and `agents` can type nowhere else")?;
        let adapter = self.catalog.get(&session.agent).filter(|adapter| adapter.is_trusted);
        let answers = adapter.and_then(|adapter| adapter.manifest.live.as_ref()).is_some_and(|live| live.answers);
        ensure!(answers, "the adapter of {} does not say how to type into it", session.agent_name);
        ensure!(live.controls.is_in_front || live.guess, "another program has its pane");
        ensure!(!live.guess, "its state is a guess; go to its pane with `agents resume`");
        Ok((session, live, pane))
    }

    fn running(&mut self, id: &str) -> Result<(Session, Live)> {
        let needs = Needs { history: false, ..Needs::session(id) };
        let found = self.read(&needs, |history| {
            let named = |session: &&Session| {
                session.live.as_ref().is_some_and(|live| id.rsplit("::").next() == Some(&live.instance_id))
            };
            let mut found = Vec::from_iter(history.running.iter().filter(named).cloned());
            if found.is_empty() {
                let (session, _) = history.locate(id)?;
                found.extend(history.running.iter().filter(|it| it.id == session.id).cloned());
            }
            Ok(found)
        });
        let exited = || anyhow!("no running agent has the id `{}`; it may have exited", one_line(id));
        match found.result {
            Err(error) if matches!(error.downcast_ref(), Some(QueryError::NotFound(_))) => Err(exited()),
            Ok(found) if found.len() > 1 => {
                bail!("{} running sessions have that id; take one's own from `agents ps`", found.len())
            }
            found => {
                found?.pop().and_then(|session| session.live.clone().map(|live| (session, live))).ok_or_else(exited)
            }
        }
    }
}

/// The place of the choice that the user means.
fn choose(choices: &[String], given: &str) -> Result<usize> {
    let given = given.trim().to_lowercase();
    let fitting = |fits: &dyn Fn(usize, &str) -> bool| {
        Vec::from_iter((0..choices.len()).filter(|&at| fits(at, &choices[at].to_lowercase())))
    };
    let found = match given.parse::<usize>() {
        Ok(number) => fitting(&|at, _| at + 1 == number),
        Err(_) if choices.iter().any(|choice| choice.to_lowercase() == given) => fitting(&|_, choice| choice == given),
        // Whole words only: `no` must not choose "Notify everyone".
        Err(_) => fitting(&|_, choice| {
            choice
                .strip_prefix(&given)
                .is_some_and(|rest| !given.is_empty() && !rest.starts_with(char::is_alphanumeric))
        }),
    };
    let [place] = found[..] else {
        let list: String = (1..).zip(choices).map(|(number, choice)| format!("\n  {number}. {choice}")).collect();
        bail!(
            "`{}` fits {} of its choices:{list}",
            one_line(&given),
            if found.is_empty() { "none" } else { "several" }
        );
    };
    Ok(place)
}
