//! Billed requests and their tokens.

use crate::Tokens;

/// One billed request to a model. It takes the recorder's current time and model.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub(crate) key: Option<String>,
    pub(crate) is_shared: bool,
    pub(crate) tokens: Tokens,
    pub(crate) cost_usd: Option<f64>,
    pub(crate) approximate: bool,
    pub(crate) is_streamed: bool,
    /// Given where it is not the current one; empty if it is not recorded.
    pub(crate) model: Option<String>,
    /// What else its price goes by, as the last parts of the names of attributes, and their values.
    pub(crate) terms: Vec<(&'static str, String)>,
}

impl Call {
    /// A call that is recorded once.
    pub fn new(tokens: Tokens) -> Self {
        Self { tokens, ..Self::default() }
    }

    /// Names the call within its session, so that a later record can update it. `None` leaves it unnamed.
    pub fn key<'a>(self, key: impl Into<Option<&'a str>>) -> Self {
        Self { key: key.into().map(str::to_owned), is_shared: false, ..self }
    }

    /// Names the call among all the agent's sessions, so that a fork's unmarked copy also counts once.
    pub fn shared_key<'a>(self, key: impl Into<Option<&'a str>>) -> Self {
        Self { key: key.into().map(str::to_owned), is_shared: true, ..self }
    }

    /// Says that the records of one request follow each other with its key, and that it counts at the time of the first.
    pub fn streamed(self) -> Self {
        Self { is_streamed: true, ..self }
    }

    /// Gives the cost that the agent recorded, in US dollars. Zero is taken to mean that it knew no price.
    pub fn cost_usd(self, cost: impl Into<Option<f64>>) -> Self {
        Self { cost_usd: cost.into().filter(|&cost| cost > 0.0), ..self }
    }

    /// Says that the request was made to another model than the current one, which stays the session's.
    pub fn model(self, model: &str) -> Self {
        Self { model: Some(model.to_owned()), ..self }
    }

    /// Says that the request was not made to the current model, but to one that is not recorded.
    pub fn unknown_model(self) -> Self {
        self.model("")
    }

    /// Adds a tier that multiplies the rates: `fast`, `priority`, `flex`, or a region such as `us`. `None` adds none.
    pub fn tier<'a>(mut self, tier: impl Into<Option<&'a str>>) -> Self {
        self.terms.extend(tier.into().map(|tier| ("tier", tier.to_owned())));
        self
    }

    /// Gives the number of web searches that the provider ran and bills for.
    pub fn searches(mut self, count: u64) -> Self {
        self.terms.extend((count > 0).then(|| ("searches", count.to_string())));
        self
    }

    /// Says that the counts add up several requests, of which the largest sent this many tokens.
    ///
    /// A long-context rate goes by the size of one request.
    pub fn largest_request(mut self, sent: u64) -> Self {
        self.terms.push(("largest-request", sent.to_string()));
        self
    }

    /// Says that the counts add up requests of unknown sizes, so that no long-context rate applies.
    pub fn total(self) -> Self {
        self.largest_request(0)
    }

    /// Marks the counts as rounded or estimated.
    pub fn approximate(self) -> Self {
        Self { approximate: true, ..self }
    }
}

impl Tokens {
    /// Counts as a record gives them, where one that is missing is zero. No token may be in two of them.
    pub fn new(input: Option<u64>, output: Option<u64>, cache_read: Option<u64>, cache_write: Option<u64>) -> Self {
        let [input, output, cache_read, cache_write] = [input, output, cache_read, cache_write].map(|n| n.unwrap_or(0));
        Self { input, output, cache_read, cache_write, cache_write_long: 0 }
    }

    /// The same counts, where `input` was given with the cache's reads and writes in it.
    ///
    /// ```
    /// use agents_sdk::Tokens;
    /// assert_eq!(Tokens::from_total_input(Tokens::new(Some(100), None, Some(70), Some(20))).input, 10);
    /// ```
    pub fn from_total_input(counts: Self) -> Self {
        Self { input: counts.input.saturating_sub(Self { input: 0, ..counts }.sent()), ..counts }
    }

    /// Says that this many of the cache writes last an hour.
    pub fn with_long_writes(self, long: Option<u64>) -> Self {
        let cache_write_long = long.unwrap_or(0);
        Self { cache_write: self.cache_write.saturating_sub(cache_write_long), cache_write_long, ..self }
    }

    /// All but the output.
    pub fn sent(self) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.cache_write_long].into_iter().fold(0, u64::saturating_add)
    }
}

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Tokens {
    fn default() -> Self {
        Self { input: 0, output: 0, cache_read: 0, cache_write: 0, cache_write_long: 0 }
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_write_long = self.cache_write_long.saturating_add(other.cache_write_long);
    }
}
