//! Taking one message through the composers, in order.

use std::collections::HashSet;
use std::sync::Mutex;

use agent_client_protocol_schema::v1::ContentBlock;
use serde::Deserialize;
use serde_json::Value;

use crate::acp::{Warn, lock};
use crate::adapters::composer::{Action, Composer, Context, Hook};

/// How often one composer may ask the second agent about one message.
const ASK_LIMIT: usize = 8;

pub struct Chain {
    composers: Vec<Mutex<Composer>>,
    /// Updates come by the thousand, so each failure is told once.
    told: Mutex<HashSet<String>>,
    warn: Warn,
}

/// A message on its way through.
pub struct Passage {
    pub hook: Hook,
    pub context: Context,
    payload: Value,
    /// The composer whose turn it is.
    next: usize,
    is_rewritten: bool,
    is_allowed: bool,
    has_failed: bool,
    /// What one composer has decided for all.
    decision: Option<Outcome>,
}

pub enum Outcome {
    Pass,
    Rewrite(Value),
    Answer(String),
    Allow,
    /// With what the user is told.
    Refuse(String),
}

impl Chain {
    pub fn new(composers: Vec<Composer>, warn: Warn) -> Self {
        Self { composers: composers.into_iter().map(Mutex::new).collect(), told: Mutex::default(), warn }
    }

    /// Goes on to the end, or to a composer that has a prompt for the second agent, which it returns.
    pub fn advance(&self, passage: &mut Passage) -> Option<String> {
        while passage.decision.is_none() {
            let mut composer = lock(self.composers.get(passage.next)?);
            let action = composer.call(passage.hook, &passage.context, passage.payload.to_string());
            match action.and_then(|action| passage.apply(action, &composer.name)) {
                Ok(Some(ask)) => return Some(ask),
                Ok(None) => {}
                Err(error) => {
                    passage.has_failed = true;
                    self.tell(format!("the composer {} {error}; the message goes on without it", composer.name));
                }
            }
            passage.next += 1;
            passage.context.replies.clear();
        }
        None
    }

    fn tell(&self, failure: String) {
        if lock(&self.told).insert(failure.clone()) {
            (self.warn)(&failure);
        }
    }
}

impl Passage {
    pub fn new(hook: Hook, context: Context, payload: Value) -> Self {
        Self {
            hook,
            context,
            payload,
            next: 0,
            is_rewritten: false,
            is_allowed: false,
            has_failed: false,
            decision: None,
        }
    }

    pub fn outcome(self) -> Outcome {
        match self.decision {
            Some(decision) => decision,
            // The composer that failed might have refused.
            None if self.is_allowed && !self.has_failed => Outcome::Allow,
            None if self.is_rewritten => Outcome::Rewrite(self.payload),
            None => Outcome::Pass,
        }
    }

    /// Returns the prompt of an ask.
    fn apply(&mut self, action: Action, composer: &str) -> Result<Option<String>, String> {
        match action {
            Action::Pass => {}
            Action::Rewrite(json) => {
                self.payload = self.checked(&json).ok_or("returned a message that the protocol does not have")?;
                self.is_rewritten = true;
            }
            Action::Answer(text) => self.decision = Some(Outcome::Answer(text)),
            Action::Allow => self.is_allowed = true,
            Action::Refuse(reason) => self.decision = Some(Outcome::Refuse(format!("Refused by {composer}: {reason}"))),
            Action::Ask(prompt) if self.context.replies.len() < ASK_LIMIT => return Ok(Some(prompt)),
            Action::Ask(_) => return Err(format!("asked the second agent more than {ASK_LIMIT} times")),
        }
        Ok(None)
    }

    /// Kinds of update are added all the time, so an update only has to name one.
    fn checked(&self, json: &str) -> Option<Value> {
        serde_json::from_str(json).ok().filter(|payload: &Value| match self.hook {
            Hook::UserPrompt => Vec::<ContentBlock>::deserialize(payload).is_ok(),
            _ => payload["sessionUpdate"].is_string(),
        })
    }
}
