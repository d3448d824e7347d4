//! One account of a source, from which come both the fragments of a scan and the turns of a transcript.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bindings::exports::agents::adapter::scanner::{self, Fragment, LinkKey, Merge, Parent, Prompt, ScanResult};
use crate::turns::Turns;
use crate::{Block, Call, Image, Relation, Result, Role, Timestamp, Tokens, ToolCall, ToolStatus, Turn, tool_call};

/// How much of a prompt the host keeps, in characters.
const PROMPT_LIMIT: usize = 1000;

/// What events are attributed to. It is saved with the adapter's state.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Context {
    session_id: String,
    part: String,
    rank: u32,
    is_supplement: bool,
    is_inherited: bool,
    time: Option<Timestamp>,
    model: Option<String>,
}

/// Takes an adapter's account of a source.
///
/// Name the [session](Self::session) first; then report what happened, in order. During a scan only the counts are
/// kept, and for a transcript only the turns of the session that was asked for.
#[derive(Default)]
pub struct Recorder {
    context: Context,
    saved: Option<Vec<u8>>,
    state: Option<Vec<u8>>,
    more: bool,
    has_content: bool,
    fragments: Vec<Fragment>,
    /// Whether the last fragment belongs to the context.
    is_open: bool,
    warnings: Vec<String>,
    /// The session whose transcript is wanted, and its turns.
    transcript: Option<(String, Turns)>,
}

/// Choosing the session.
impl Recorder {
    /// Attributes what follows to this session, and forgets the time, model and part of any other.
    pub fn session(&mut self, id: &str) {
        if self.context.session_id != id || self.transcript.is_some() {
            self.context = Context { session_id: id.to_owned(), ..Context::default() };
            self.is_open = false;
        }
    }

    /// Says which part of the session this source holds. Parts add up; by default there is one, named `""`.
    ///
    /// Where several sources give the same part, only that of the highest `rank` counts.
    pub fn part(&mut self, name: &str, rank: u32) {
        if self.context.part != name || self.context.rank != rank {
            (self.context.part, self.context.rank, self.is_open) = (name.to_owned(), rank, false);
        }
    }

    /// As [`part`](Self::part), for a source that only adds to a session and does not show that it exists.
    pub fn supplement(&mut self, name: &str) {
        self.part(name, 0);
        self.context.is_supplement = true;
    }

    /// Drops all that this source has said about the session, in earlier scans too, so that it can be told anew.
    pub fn restart(&mut self) {
        *self.fragment() = self.empty_fragment(Merge::Replace);
        if let Some(turns) = self.turns() {
            *turns = Turns::default();
        }
    }

    /// Says that the session is no longer in this source.
    pub fn remove(&mut self) {
        *self.fragment() = self.empty_fragment(Merge::Remove);
        self.is_open = false;
    }

    /// The session whose transcript is being read, or `None` during a scan, when texts may be left out.
    pub fn wanted(&self) -> Option<&str> {
        self.transcript.as_ref().map(|(id, _)| id.as_str())
    }
}

/// Facts about the session.
impl Recorder {
    /// The title that the user gave it.
    pub fn user_title(&mut self, title: &str) {
        self.fragment().user_title = Some(title.to_owned());
    }

    /// The title that the agent gave it.
    pub fn agent_title(&mut self, title: &str) {
        if !title.is_empty() {
            self.fragment().agent_title = Some(title.to_owned());
        }
    }

    /// The folder in which it started. The first one given stays.
    pub fn cwd(&mut self, cwd: &str) {
        if !cwd.is_empty() {
            self.primary().cwd.get_or_insert_with(|| cwd.to_owned());
        }
    }

    /// The git branch. The last one given stays.
    pub fn git_branch(&mut self, branch: &str) {
        if !branch.is_empty() {
            set(&mut self.fragment().git_branch, branch);
        }
    }

    /// The model that the session is set to, for a supplement that knows it. Others just name the [model](Self::model).
    pub fn selected_model(&mut self, model: &str) {
        self.model(model);
        self.fragment().model = self.context.model.clone();
    }

    /// The session that it was forked from or started by.
    pub fn parent(&mut self, session_id: &str, relation: Relation) {
        self.fragment().parent = Some(Parent { session_id: session_id.to_owned(), relation });
    }

    /// A short label, such as `archived`. MCP servers and skills get theirs from [`tool_call`](Self::tool_call).
    pub fn badge(&mut self, badge: &str) {
        if !self.context.is_inherited && !self.fragment().badges.iter().any(|known| known == badge) {
            self.fragment().badges.push(badge.to_owned());
        }
    }

    /// Links it to the sessions that offer `key` in another role. The last role given for a key stays.
    pub fn link_key(&mut self, key: &str, role: &str) {
        let link_keys = &mut self.fragment().link_keys;
        match link_keys.iter_mut().find(|known| known.key == key) {
            Some(known) => role.clone_into(&mut known.role),
            None => link_keys.push(LinkKey { key: key.to_owned(), role: role.to_owned() }),
        }
    }
}

/// What happened.
impl Recorder {
    /// Dates what follows, and widens the session's time span. `None` leaves the time as it was.
    pub fn at(&mut self, time: impl Into<Option<Timestamp>>) {
        let Some(time) = time.into() else { return };
        self.context.time = Some(time);
        if !self.context.is_inherited {
            let fragment = self.primary();
            fragment.started_at = Some(fragment.started_at.map_or(time, |start| start.min(time)));
            fragment.updated_at = fragment.updated_at.max(Some(time));
        }
    }

    /// Names the model of the replies and calls that follow.
    pub fn model(&mut self, model: &str) {
        if !model.is_empty() {
            set(&mut self.context.model, model);
            if !self.context.is_supplement {
                set(&mut self.fragment().model, model);
            }
        }
    }

    /// Says whether what follows is the parent's history, which is shown but not counted.
    pub fn inherited(&mut self, is_inherited: bool) {
        self.context.is_inherited = is_inherited;
    }

    /// Says that everything up to here, in earlier scans too, was the parent's history.
    pub fn inherited_so_far(&mut self) {
        let fragment = self.fragment();
        (fragment.prompts, fragment.tool_calls, fragment.calls, fragment.badges) = Default::default();
        (fragment.task, fragment.started_at, fragment.updated_at) = (None, None, None);
        if fragment.merge == Merge::Update {
            fragment.merge = Merge::Recount;
        }
        if let Some(turns) = self.turns() {
            turns.inherit_all();
        }
    }

    /// Something that a person typed. A later prompt with the same `key` replaces it.
    pub fn prompt(&mut self, key: Option<&str>, text: &str) {
        if let Some(fragment) = self.counted() {
            fragment.prompts.push(Prompt { key: key.map(str::to_owned), text: prompt_start(text) });
        }
        self.say(Role::User, key, text);
    }

    /// What another agent asked of this one. It is no prompt, but the first stands in for the first prompt.
    pub fn task(&mut self, key: Option<&str>, text: &str) {
        if let Some(fragment) = self.counted() {
            fragment.task.get_or_insert_with(|| prompt_start(text));
        }
        self.say(Role::Task, key, text);
    }

    /// Text that the agent's program gave the model in the user's name. It is never a title, nor searched.
    pub fn injected(&mut self, text: &str) {
        self.say(Role::Injected, None, text);
    }

    /// Something that happened: an error, an interruption, a compaction, a slash command.
    pub fn notice(&mut self, text: &str) {
        self.say(Role::Notice, None, text);
    }

    /// A shell command that the user ran, which is no tool call of the agent's.
    pub fn user_shell(&mut self, command: &str, output: &str, exit_code: Option<i32>) {
        self.say(Role::Notice, None, "");
        if let Some(turns) = self.turns() {
            let mut call = ToolCall::new("shell", &serde_json::json!({ "command": command }));
            (call.output, call.status) = (Some(output.to_owned()), ToolStatus::Done);
            call.set_exit_code(exit_code);
            turns.push(Block::ToolCall(call));
        }
    }

    /// A tool that the user ran, whose [result](Self::tool_result) comes later. It is no tool call of the agent's.
    pub fn user_tool_call(&mut self, key: &str, name: &str, input: &Value) {
        if let Some(turns) = self.open(Role::Notice, None) {
            turns.add_tool_call(Some(key), ToolCall::new(name, input));
        }
    }

    /// Starts a reply of the agent's, or with a known `key` goes back to it.
    ///
    /// Without this, the agent's blocks gather in one turn until someone else speaks.
    pub fn reply(&mut self, key: Option<&str>) {
        self.open(Role::Agent, key);
    }

    /// As [`reply`](Self::reply), but drops the text and thinking that the reply has so far.
    pub fn rewrite_reply(&mut self, key: &str) {
        if let Some(turns) = self.open(Role::Agent, Some(key)) {
            turns.drop_words();
        }
    }

    /// What the agent said, in Markdown.
    pub fn text(&mut self, text: &str) {
        if let Some(turns) = self.agent_turn().filter(|_| !text.trim().is_empty()) {
            turns.push(Block::Text(text.to_owned()));
        }
    }

    /// What the agent thought.
    pub fn thinking(&mut self, text: &str) {
        if let Some(turns) = self.agent_turn().filter(|_| !text.trim().is_empty()) {
            turns.push(Block::Thinking(text.to_owned()));
        }
    }

    /// Adds an image, in base64, to the latest turn.
    pub fn image(&mut self, media_type: &str, data: &str) {
        if let Some(turns) = self.turns() {
            turns.push(Block::Image(Image { media_type: media_type.to_owned(), data: data.to_owned() }));
        }
    }

    /// A tool call, which is pending until its [result](Self::tool_result). A repeated `key` replaces the call.
    ///
    /// [`ToolCall::new`] picks its view and summary. In a transcript the call is returned, to be corrected at will.
    pub fn tool_call(&mut self, key: Option<&str>, name: &str, input: &Value) -> Option<&mut ToolCall> {
        if let Some(badge) = tool_call::badge(name, input) {
            self.badge(&badge);
        }
        if let Some(fragment) = self.counted() {
            fragment.tool_calls.push(key.map(str::to_owned));
        }
        self.agent_turn()?.add_tool_call(key, ToolCall::new(name, input))
    }

    /// As [`tool_call`](Self::tool_call), where `id` is the model's and may come again in another `reply`.
    ///
    /// Some providers number the calls of every reply from zero. A result goes to the latest call with its `id`.
    pub fn tool_call_in(&mut self, reply: Option<&str>, id: &str, name: &str, input: &Value) -> Option<&mut ToolCall> {
        let key = reply.filter(|_| !id.is_empty()).map(|reply| format!("{reply}/{id}"));
        self.tool_call(key.as_deref(), name, input)?;
        self.turns()?.name_latest_tool_call(id)
    }

    /// The outcome of the tool call with this `key`. In a transcript the call is returned.
    pub fn tool_result(&mut self, key: &str, status: ToolStatus, output: &str) -> Option<&mut ToolCall> {
        let call = self.find_tool_call(key)?;
        (call.status, call.output) = (status, Some(output.to_owned()));
        Some(call)
    }

    /// Says that none of the tool calls that are still pending will get a result, as after an interruption.
    pub fn cancel_pending_tool_calls(&mut self) {
        if let Some(turns) = self.turns() {
            turns.cancel_pending();
        }
    }

    /// Says that the tool call with this `key`, if it is still pending, will get no result.
    pub fn cancel_tool_call(&mut self, key: &str) {
        if let Some(call) = self.find_tool_call(key).filter(|call| call.status == ToolStatus::Pending) {
            call.status = ToolStatus::Cancelled;
        }
    }

    /// In a transcript, the tool call with this `key`.
    pub fn find_tool_call(&mut self, key: &str) -> Option<&mut ToolCall> {
        self.turns()?.tool_call(key)
    }

    /// A billed request. Its tokens are shown on the agent's latest turn.
    pub fn call(&mut self, call: Call) {
        let Call { key, is_shared, tokens, cost_usd, approximate, is_model_unknown } = call;
        // A failed request is often recorded with zeros, and would only get its model named as unpriced.
        if tokens == Tokens::default() && cost_usd.is_none() {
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
        let (Context { time, model, .. }, Some(fragment)) = (&self.context, self.fragments.last_mut()) else { return };
        // Blocks of one reply repeat their call, so most repeats can be settled before they cross to the host.
        let mut call = scanner::Call { key, time: *time, model: None, tokens, cost_usd, approximate };
        match fragment.calls.last().filter(|last| call.key.as_deref().is_some_and(|key| holds(&last.key, key))) {
            Some(last) if last.tokens.output > tokens.output => return,
            Some(_) => call.model = fragment.calls.pop().and_then(|last| last.model),
            None => {}
        }
        match model.as_deref().filter(|_| !is_model_unknown) {
            Some(model) => set(&mut call.model, model),
            None => call.model = None,
        }
        fragment.calls.push(call);
    }

    /// Tells the user, for as long as scans keep saying it, that something is wrong with the source.
    pub fn warn(&mut self, message: &str) {
        if !self.warnings.iter().any(|known| known == message) {
            self.warnings.push(message.to_owned());
        }
    }

    /// [Warns](Self::warn) of a record that cannot be read, and shows the start of `raw` in its place.
    pub fn damaged(&mut self, message: &str, raw: &str) {
        self.warn(message);
        self.show_damage(|| message.to_owned(), raw.as_bytes());
    }
}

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

    /// Asks to be called again at once with the saved state, so that a large source is read in steps.
    pub fn call_again(&mut self) {
        self.more = true;
    }
}

impl Recorder {
    pub(crate) fn for_scan(saved: Option<Vec<u8>>) -> Self {
        Self { saved, ..Self::default() }
    }

    pub(crate) fn for_transcript(session_id: &str) -> Self {
        let mut recorder = Self { transcript: Some((session_id.to_owned(), Turns::default())), ..Self::default() };
        recorder.session(session_id);
        recorder
    }

    pub(crate) fn into_scan_result(mut self) -> ScanResult {
        self.fragments.retain(|fragment| !fragment.session_id.is_empty());
        let Self { fragments, warnings, state, more, .. } = self;
        ScanResult { fragments, warnings, state, more, attributes: Vec::new() }
    }

    pub(crate) fn into_turns(self) -> Vec<Turn> {
        self.transcript.map(|(_, turns)| turns.finish()).unwrap_or_default()
    }

    /// Whether there has been any prompt, tool call or call.
    pub(crate) fn has_content(&self) -> bool {
        self.has_content
    }

    pub(crate) fn show_damage(&mut self, message: impl FnOnce() -> String, raw: &[u8]) {
        let is_supplement = self.context.is_supplement;
        if let Some(turns) = self.turns().filter(|_| !is_supplement) {
            let excerpt = String::from_utf8_lossy(&raw[..raw.len().min(200)]).replace('\0', "");
            turns.add_damage(format!("{}\n{excerpt}", message()).trim_end());
        }
    }

    fn fragment(&mut self) -> &mut Fragment {
        if !self.is_open {
            self.fragments.push(self.empty_fragment(Merge::Update));
            self.is_open = true;
        }
        self.fragments.last_mut().expect("a fragment is open")
    }

    fn primary(&mut self) -> &mut Fragment {
        let is_primary = !self.context.is_supplement;
        let fragment = self.fragment();
        fragment.primary |= is_primary;
        fragment
    }

    /// The fragment in which an event counts, unless it counts nowhere.
    fn counted(&mut self) -> Option<&mut Fragment> {
        self.has_content = true;
        let counts = !self.context.is_inherited && self.transcript.is_none();
        Some(self.primary()).filter(|_| counts)
    }

    fn empty_fragment(&self, merge: Merge) -> Fragment {
        Fragment {
            session_id: self.context.session_id.clone(),
            part: self.context.part.clone(),
            rank: self.context.rank,
            merge,
            primary: false,
            user_title: None,
            agent_title: None,
            task: None,
            cwd: None,
            git_branch: None,
            model: None,
            started_at: None,
            updated_at: None,
            parent: None,
            link_keys: Vec::new(),
            badges: Vec::new(),
            prompts: Vec::new(),
            tool_calls: Vec::new(),
            calls: Vec::new(),
            attributes: Vec::new(),
        }
    }

    fn turns(&mut self) -> Option<&mut Turns> {
        let (wanted, turns) = self.transcript.as_mut()?;
        (*wanted == self.context.session_id).then_some(turns)
    }

    fn open(&mut self, role: Role, key: Option<&str>) -> Option<&mut Turns> {
        self.turns()?;
        let Context { time, is_inherited, .. } = self.context;
        let model = self.context.model.clone().filter(|_| role == Role::Agent);
        let turn =
            Turn { role, time, model, tokens: None, inherited: is_inherited, blocks: vec![], attributes: vec![] };
        let turns = self.turns()?;
        turns.open(key, turn);
        Some(turns)
    }

    fn agent_turn(&mut self) -> Option<&mut Turns> {
        let is_inherited = self.context.is_inherited;
        if self.turns()?.is_in_reply(is_inherited) { self.turns() } else { self.open(Role::Agent, None) }
    }

    fn say(&mut self, role: Role, key: Option<&str>, text: &str) {
        if let Some(turns) = self.open(role, key) {
            turns.drop_words();
            if !text.is_empty() {
                turns.push(Block::Text(text.to_owned()));
            }
        }
    }
}

fn set(slot: &mut Option<String>, value: &str) {
    if !holds(slot, value) {
        *slot = Some(value.to_owned());
    }
}

/// Compares a word at a time, where the `memcmp` of WebAssembly takes each byte in turn.
fn holds(slot: &Option<String>, value: &str) -> bool {
    let Some(held) = slot.as_deref().filter(|held| held.len() == value.len()) else { return false };
    let ((held_words, held_rest), (words, rest)) = (held.as_bytes().as_chunks(), value.as_bytes().as_chunks());
    held_words.iter().zip(words).all(|(&a, &b)| u64::from_ne_bytes(a) == u64::from_ne_bytes(b)) && held_rest == rest
}

fn prompt_start(text: &str) -> String {
    let end = (text.len() > PROMPT_LIMIT).then(|| text.char_indices().nth(PROMPT_LIMIT)).flatten();
    text[..end.map_or(text.len(), |(at, _)| at)].to_owned()
}
