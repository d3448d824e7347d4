//! The state that one scan leaves for the next.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Recorder;
use crate::Result;

/// Carrying on from the last scan. The [`jsonl`](crate::jsonl) reader does this by itself.
impl Recorder {
    /// What the last scan of this source [saved](Self::save); its session, time and model become current again.
    pub fn resume<State: DeserializeOwned>(&mut self) -> Option<State> {
        let (context, state) = postcard::from_bytes(&self.saved.take()?).ok()?;
        (self.context, self.is_open) = (context, false);
        Some(state)
    }

    /// Saves `state` for the next scan, which need then report only what is new.
    pub fn save<State: Serialize>(&mut self, state: &State) -> Result<()> {
        let bytes = postcard::to_stdvec(&(&self.context, state));
        self.state = Some(bytes.map_err(|error| format!("the adapter's state cannot be saved: {error}"))?);
        Ok(())
    }

    /// Drops the saved state, since what has been told may not hold once the source grows.
    pub fn start_afresh_next_time(&mut self) {
        self.state = None;
    }

    /// Says that the saved state also holds a place in this other file, and so stays good while that only grows.
    pub fn follow(&mut self, path: &str) {
        self.followed.push(path.to_owned());
    }

    /// Asks to be called again at once with the saved state, so that a large source is read in steps.
    pub fn call_again(&mut self) {
        self.more = true;
    }
}
