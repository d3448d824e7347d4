//! What a reply cost, and which records belong to one reply.

use agents_sdk::jsonl::Text;
use agents_sdk::{Call, Recorder, Tokens};
use serde::{Deserialize, Serialize};

use crate::records::Record;

/// More replies than are ever written side by side in one file.
const RECENT_LIMIT: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Usage<'a> {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation: Option<CacheCreation>,
    pub server_tool_use: Option<ServerTools>,
    pub speed: Text<'a>,
    pub inference_geo: Text<'a>,
    /// The requests that the provider made for this response.
    pub iterations: Option<Vec<Usage<'a>>>,
    /// What an iteration was for, and the model of one that went to another.
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub model: Text<'a>,
}

#[derive(Deserialize)]
pub struct CacheCreation {
    pub ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct ServerTools {
    pub web_search_requests: Option<u64>,
}

impl Usage<'_> {
    fn tokens(&self) -> Tokens {
        Tokens::new(
            self.input_tokens,
            self.output_tokens,
            self.cache_read_input_tokens,
            self.cache_creation_input_tokens,
        )
        .with_long_writes(self.cache_creation.as_ref().and_then(|split| split.ephemeral_1h_input_tokens))
    }

    /// The request, on its own tiers or else on those of the `reply` that it is part of.
    pub fn call(&self, reply: &Self) -> Call {
        let speed = self.speed.given().or(reply.speed.given()).filter(|&speed| speed != "standard");
        // The other values, such as `global` and `not_available`, carry no surcharge.
        let region = self.inference_geo.given().or(reply.inference_geo.given()).filter(|&region| region == "us");
        let searches = self.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests);
        let call = Call::new(self.tokens()).tier(speed).tier(region).searches(searches.unwrap_or(0));
        let requests = || self.iterations.iter().flatten().filter(|iteration| &*iteration.kind == "message");
        match requests().nth(1) {
            Some(_) => call.largest_request(requests().map(|request| request.tokens().sent()).max().unwrap_or(0)),
            None => call,
        }
    }
}

/// Books the reply `key`, and the requests that its counts leave out. Each of its records repeats them all.
pub fn bill(record: &Record, key: Option<&str>, out: &mut Recorder) {
    let Some(usage) = &record.message.usage else { return };
    out.call(usage.call(usage).cost_usd(record.cost_usd).shared_key(key).streamed());
    let named = |call: Call, name: String| call.shared_key(key.map(|key| format!("{key}/{name}")).as_deref());
    let paused = record.message.paused_responses.iter().flatten().filter_map(|response| response.usage.as_ref());
    for (response, part) in std::iter::once(usage).chain(paused).enumerate() {
        if response > 0 {
            out.call(named(part.call(usage), response.to_string()));
        }
        let advisors = part.iterations.iter().flatten().filter(|iteration| &*iteration.kind == "advisor_message");
        for (place, advisor) in advisors.enumerate() {
            out.call(named(advisor.call(advisor).model(&advisor.model), format!("{response}/{place}")));
        }
    }
}

/// Names replies. Some gateways give all of them one message id, in every session, and no request id.
#[derive(Default, Serialize, Deserialize)]
pub struct Replies {
    /// The latest reply of each message id that came without a request id, newest last.
    recent: Vec<Reply>,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    id: String,
    /// That and the uuid of its first record, which only a copy shares.
    key: String,
    sent: [u64; 3],
    /// A record in the user's name has come since its last one.
    is_answered: bool,
}

impl Replies {
    pub fn user_spoke(&mut self) {
        self.recent.iter_mut().for_each(|reply| reply.is_answered = true);
    }

    /// Notes a prompt, which is all that tells one reply from the next where a gateway reports no counts.
    pub fn turn_started(&mut self) {
        self.recent.retain(|reply| reply.sent != [0; 3]);
    }

    /// What the records of one reply share with each other and with their copies in a fork, and with nothing else.
    pub fn key<'a>(&'a mut self, record: &'a Record) -> Option<&'a str> {
        let (Some(id), Some(uuid), None) = (record.message.id.given(), record.uuid.given(), record.request_id.given())
        else {
            return record.message.id.given().or(record.uuid.given());
        };
        let tokens = record.message.usage.as_ref().map(Usage::tokens).unwrap_or_default();
        let sent = [tokens.input, tokens.cache_read, tokens.sent()];
        let known = self.recent.iter().rposition(|reply| reply.id == id).map(|place| self.recent.remove(place));
        // A tool's result can come between the blocks of a reply, which all repeat its input counts.
        let known = known.filter(|reply| !reply.is_answered || reply.sent == sent);
        let (id, key) = known.map_or_else(|| (id.to_owned(), [id, uuid].concat()), |reply| (reply.id, reply.key));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_LIMIT - 1));
        self.recent.push(Reply { id, key, sent, is_answered: false });
        self.recent.last().map(|reply| &*reply.key)
    }
}
