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
    pub(crate) is_model_unknown: bool,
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

    /// Gives the cost that the agent recorded, in US dollars. Zero is taken to mean that it knew no price.
    pub fn cost_usd(self, cost: impl Into<Option<f64>>) -> Self {
        Self { cost_usd: cost.into().filter(|&cost| cost > 0.0), ..self }
    }

    /// Says that the request was not made to the current model, but to one that is not recorded.
    pub fn unknown_model(self) -> Self {
        Self { is_model_unknown: true, ..self }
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
