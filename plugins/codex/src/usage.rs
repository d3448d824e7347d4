//! Billed requests: from usage records, or in older files from running totals.

use agents_sdk::{Call, Recorder, Tokens};
use serde::{Deserialize, Serialize};

use crate::records::Payload;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Cache reads and writes included.
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct Totals {
    total_token_usage: Option<Usage>,
    last_token_usage: Option<Usage>,
    model_context_window: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    pub has_records: bool,
    /// The totals are the base's until the model has answered in this file.
    pub repeats_base: bool,
    /// The thread that the totals started in. It names the calls, so that an unmarked copy counts once.
    pub origin: String,
    /// The service tier of the requests from here on, unless it is the usual one.
    tier: Option<String>,
    /// The context window has been told since the model last changed.
    pub has_window: bool,
    model: String,
    total: Usage,
    calls: u64,
}

impl Usage {
    /// From the counts in the order of [`BILL`](crate::fields::BILL).
    pub fn of_counts(
        [input_tokens, cached_input_tokens, cache_write_input_tokens, output_tokens]: [Option<u64>; 4],
    ) -> Self {
        Self { input_tokens, cached_input_tokens, cache_write_input_tokens, output_tokens }
    }

    fn tokens(self) -> Tokens {
        let (read, written) = (self.cached_input_tokens, self.cache_write_input_tokens);
        Tokens::from_total_input(Tokens::new(self.input_tokens, self.output_tokens, read, written))
    }

    fn since(self, earlier: Self) -> Self {
        let less = |now: Option<u64>, then: Option<u64>| Some(now?.saturating_sub(then.unwrap_or(0)));
        Self {
            input_tokens: less(self.input_tokens, earlier.input_tokens),
            cached_input_tokens: less(self.cached_input_tokens, earlier.cached_input_tokens),
            cache_write_input_tokens: less(self.cache_write_input_tokens, earlier.cache_write_input_tokens),
            output_tokens: less(self.output_tokens, earlier.output_tokens),
        }
    }
}

impl Meter {
    pub fn set_tier(&mut self, tier: Option<&str>) {
        self.tier = tier.filter(|tier| !matches!(*tier, "default" | "auto" | "")).map(str::to_owned);
    }

    pub fn record(&mut self, payload: &Payload, out: &mut Recorder) {
        let Some(usage) = payload.usage else { return };
        self.has_records = true;
        out.model(&payload.model);
        if self.model != *payload.model {
            (self.model, self.has_window) = (payload.model.to_string(), false);
        }
        out.call(Call::new(usage.tokens()).tier(self.tier.as_deref()).shared_key(payload.response_id.given()));
    }

    /// Totals are repeated, and restart on resume, so only a change in them shows a request.
    pub fn count(&mut self, totals: &Totals, out: &mut Recorder) {
        totals.model_context_window.into_iter().for_each(|tokens| out.context_window(tokens));
        self.has_window = true;
        let Some(total) = totals.total_token_usage.filter(|&total| !self.has_records && total != self.total) else {
            return;
        };
        let earlier = std::mem::replace(&mut self.total, total);
        let tokens = totals.last_token_usage.unwrap_or(total.since(earlier)).tokens();
        if !self.repeats_base && tokens != Tokens::default() {
            self.calls += 1;
            let key = format!("{}/{}/{}", self.origin, self.calls, total.output_tokens.unwrap_or(0));
            let call = Call::new(tokens).tier(self.tier.as_deref()).shared_key(key.as_str());
            out.call(if totals.last_token_usage.is_some() { call } else { call.total() });
        }
    }
}
