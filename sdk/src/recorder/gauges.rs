//! How full the context window and a subscription's quotas are.

use super::Recorder;
use crate::Timestamp;

/// How much of one of a subscription's windows is used.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    name: String,
    minutes: u64,
    used_percent: f64,
    resets_at: Option<Timestamp>,
}

impl Limit {
    /// A window of so many `minutes`, of which `used_percent`, from 0 to 100, is used.
    pub fn new(minutes: u64, used_percent: f64) -> Self {
        Self { name: String::new(), minutes, used_percent, resets_at: None }
    }

    /// Names the quota, where an agent has several with windows of one length.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Says when the window starts afresh.
    pub fn resets_at(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self { resets_at: time.into(), ..self }
    }

    /// The attributes that tell the host of it.
    pub(crate) fn attributes(&self, seen_at: Option<Timestamp>) -> impl Iterator<Item = (String, String)> {
        // Hundredths are exact enough, and code that prints a float would be a tenth of an adapter.
        let hundredths = (self.used_percent * 100.0 + 0.5) as u64;
        let facts = [
            ("used-percent", Some(format!("{}.{:02}", hundredths / 100, hundredths % 100))),
            ("resets-at", Some(self.resets_at.map(|time| time.to_string()).unwrap_or_default())),
            ("seen-at", seen_at.map(|time| time.to_string())),
        ];
        facts
            .into_iter()
            .filter_map(|(fact, value)| Some((format!("limit.{}/{}.{fact}", self.name, self.minutes), value?)))
    }
}

/// How near it is to its limits. The last of each that is given stays.
impl Recorder {
    /// How many tokens its latest request sent. Without this, that is taken from its last [call](Self::call).
    pub fn context_used(&mut self, tokens: u64) {
        self.attribute("context.used", &tokens.to_string());
    }

    /// How many tokens its model can be sent.
    pub fn context_window(&mut self, tokens: u64) {
        self.attribute("context.window", &tokens.to_string());
    }

    /// A reading of a quota, as of the current [time](Self::at).
    pub fn limit(&mut self, limit: &Limit) {
        if !self.context.is_inherited {
            limit.attributes(self.context.time).for_each(|(name, value)| self.attribute(&name, &value));
        }
    }
}
