//! Billed requests: counted in a scan, and shown on their turns in a transcript.

use super::{Context, Recorder, holds, is_same, set};
use crate::bindings::exports::agents::adapter::scanner;
use crate::{Call, Timestamp, Tokens};

/// How the names of a fragment's attributes start that are about one of its calls. They come last, in order.
pub(super) const CALL: &str = "call.";

/// A call that counts unless a better account comes, with its time and the key of its reply.
pub(super) struct Estimate(Call, Option<Timestamp>, Option<String>);

/// What it cost.
impl Recorder {
    /// A call of the reply with this key, which counts only if it is not [dropped](Self::drop_estimates) for a better
    /// account, such as the total of a run that ends well.
    pub fn estimate(&mut self, reply: Option<&str>, call: Call) {
        let model = call.model.clone().or(self.context.model.clone()).unwrap_or_default();
        self.estimates.push(Estimate(call.model(&model).approximate(), self.context.time, reply.map(str::to_owned)));
    }

    /// Drops the estimates so far, and gives their sum.
    pub fn drop_estimates(&mut self) -> Tokens {
        let mut sum = Tokens::default();
        self.estimates.drain(..).for_each(|Estimate(call, ..)| sum += call.tokens);
        sum
    }

    /// Makes the estimates so far count for good. That also happens at the end of the source.
    pub fn keep_estimates(&mut self) {
        let now = self.context.time;
        for Estimate(call, time, reply) in std::mem::take(&mut self.estimates) {
            self.context.time = time;
            reply.iter().for_each(|key| self.reply(Some(key)));
            self.call(call);
        }
        self.context.time = now;
    }

    /// A billed request. Its tokens are shown on the agent's latest turn.
    pub fn call(&mut self, call: Call) {
        let Call { key, is_shared, tokens, cost_usd, approximate, is_streamed, model: other_model, terms } = call;
        // A failed request is often recorded with zeros, and would only get its model named as unpriced.
        if tokens == Tokens::default() && cost_usd.is_none() && terms.iter().all(|&(name, _)| name != "searches") {
            return;
        }
        if self.transcript.is_some() {
            let is_supplement = self.context.is_supplement;
            if let Some(turns) = self.turns().filter(|_| !is_supplement) {
                turns.bill(key, tokens);
            }
            return;
        }
        let key = key.map(|key| if is_shared { key } else { format!("{}/{key}", self.context.session_id) });
        if self.counted().is_none() {
            return;
        }
        let Context { time, model, streamed, .. } = &mut self.context;
        let Some(fragment) = self.fragments.last_mut() else { return };
        let time = key.as_ref().filter(|_| is_streamed).map_or(*time, |key| {
            if !is_same(&streamed.0, key) {
                streamed.0.clone_from(key);
                streamed.1 = *time;
            }
            streamed.1
        });
        // Blocks of one reply repeat their call, so most repeats can be settled before they cross to the host.
        let mut call = scanner::Call { key, time, model: None, tokens, cost_usd, approximate };
        match fragment.calls.last().filter(|last| call.key.as_deref().is_some_and(|key| holds(&last.key, key))) {
            Some(last) if last.tokens.output > tokens.output => return,
            Some(_) => {
                call.model = fragment.calls.pop().and_then(|last| last.model);
                let place = fragment.calls.len();
                while fragment.attributes.pop_if(|(name, _)| name.starts_with(&format!("{CALL}{place}."))).is_some() {}
            }
            None => {}
        }
        match other_model.as_deref().or(model.as_deref()).filter(|model| !model.is_empty()) {
            Some(model) => set(&mut call.model, model),
            None => call.model = None,
        }
        let place = fragment.calls.len();
        fragment.attributes.extend(terms.into_iter().map(|(name, value)| (format!("{CALL}{place}.{name}"), value)));
        fragment.calls.push(call);
    }
}
