//! Loading and calling a composer. It runs in the adapters' sandbox, without even their files.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use wasmtime::Store;

use super::Component;
use super::sandbox::{self, Sandbox, Stalled};
use crate::config::{Environment, store};
use crate::model::text::{first_chars, one_line};
use bindings::exports::agents::composer::hooks;

mod bindings {
    wasmtime::component::bindgen!({ path: "../wit/composer.wit", world: "composer" });
}

pub struct Composer {
    /// Its file's name without `.wasm`.
    pub name: String,
    program: bindings::ComposerPre<Sandbox<()>>,
    /// As JSON.
    settings: String,
    /// None after a crash, until the next call.
    running: Option<Running>,
    /// Why it is called no more: it would hold up every message for as long again.
    stall: Option<String>,
}

struct Running {
    store: Store<Sandbox<()>>,
    exports: bindings::Composer,
}

#[derive(Clone, Copy, Debug)]
pub enum Hook {
    UserPrompt,
    AgentUpdate,
    ToolInvocation,
}

/// Where a message belongs. The contract describes the fields.
pub struct Context {
    pub agent: String,
    pub session_id: String,
    pub cwd: Option<String>,
    pub replies: Vec<Result<String, String>>,
}

/// What any of the hooks can return.
pub enum Action {
    Pass,
    Rewrite(String),
    Answer(String),
    Allow,
    Refuse(String),
    Ask(String),
}

impl Composer {
    /// Starts a built-in composer, named by a bare word, or the one in a file.
    pub fn load(env: &Environment, given: &Path) -> Result<Self> {
        let (component, settings_path) =
            match Component::built_in_composers().find(|(name, _)| given == Path::new(name)) {
                Some((name, component)) => (component, env.config_dir().join(format!("composers/{name}.toml"))),
                None => (Self::read(&env.expand(given))?, env.expand(given).with_extension("toml")),
            };
        let name = one_line(&given.file_stem().unwrap_or_default().to_string_lossy());
        let settings = serde_json::to_string(&store::read_toml::<toml::Table>(&settings_path)?)?;
        let compiled = sandbox::compile(&component, &env.cache_dir()).map_err(|error| anyhow!("it {error}"))?;
        let program =
            sandbox::linker()?.instantiate_pre(&compiled).and_then(bindings::ComposerPre::new).map_err(|error| {
                anyhow!(
                    "it is no composer ({}); build it against this version's SDK or WIT",
                    reason(format!("{error:#}"))
                )
            })?;
        let mut composer = Self { name, program, settings, running: None, stall: None };
        let hint = format!("its settings are in {}", env.abbreviate(&settings_path));
        composer.running = Some(composer.start().map_err(|error| anyhow!("it {error} ({hint})"))?);
        Ok(composer)
    }

    /// The error is what follows "the composer".
    pub fn call(&mut self, hook: Hook, context: &Context, payload: String) -> Result<Action, String> {
        self.stall.clone().map_or(Ok(()), Err)?;
        let mut running = self.running.take().map_or_else(|| self.start(), Ok)?;
        running.store.data_mut().begin();
        running.store.data_mut().budget.credit(payload.len() as u64);
        let returned = running.call(hook, context, &payload).map_err(|error| self.crashed(&running.store, &error))?;
        self.running = Some(running);
        returned.map_err(|error| format!("failed: {}", reason(error)))?.ok_or("needs a later `agents`".to_owned())
    }

    fn read(path: &Path) -> Result<Component> {
        if !path.exists() {
            let names: Vec<_> = Component::built_in_composers().map(|(name, _)| name).collect();
            bail!("there is no such file, and the built-in composers are: {}", names.join(", "));
        }
        Component::read(path)
    }

    fn start(&mut self) -> Result<Running, String> {
        let mut store = Sandbox::store(&self.name, [], ());
        let started = self.program.instantiate(&mut store).and_then(|exports| {
            let started = exports.agents_composer_hooks().call_start(&mut store, &self.settings, &Vec::new())?;
            Ok(started.map(|()| exports))
        });
        let exports = started.map_err(|error| self.crashed(&store, &error))?;
        Ok(Running { exports: exports.map_err(|error| format!("did not start: {}", reason(error)))?, store })
    }

    fn crashed(&mut self, store: &Store<Sandbox<()>>, error: &wasmtime::Error) -> String {
        let cause = store.data().explain(error);
        self.stall = (error.is::<Stalled>() || store.data().has_wasted_memory(error)).then(|| cause.clone());
        cause
    }
}

impl Running {
    /// None for an action of a later contract.
    fn call(
        &mut self,
        hook: Hook,
        context: &Context,
        payload: &hooks::Json,
    ) -> wasmtime::Result<Result<Option<Action>, String>> {
        let (hooks, store) = (self.exports.agents_composer_hooks(), &mut self.store);
        let context = hooks::Context {
            agent: context.agent.clone(),
            session_id: context.session_id.clone(),
            cwd: context.cwd.clone(),
            replies: context.replies.clone(),
            attributes: Vec::new(),
        };
        Ok(match hook {
            Hook::UserPrompt => hooks.call_on_user_prompt(store, &context, payload)?.map(|action| match action {
                hooks::PromptAction::Pass => Some(Action::Pass),
                hooks::PromptAction::Rewrite(json) => Some(Action::Rewrite(json)),
                hooks::PromptAction::Answer(text) => Some(Action::Answer(text)),
                hooks::PromptAction::Ask(ask) => Some(Action::Ask(ask.prompt)),
                hooks::PromptAction::Other(_) => None,
            }),
            Hook::AgentUpdate => hooks.call_on_agent_update(store, &context, payload)?.map(|action| match action {
                hooks::UpdateAction::Pass => Some(Action::Pass),
                hooks::UpdateAction::Rewrite(json) => Some(Action::Rewrite(json)),
                hooks::UpdateAction::Other(_) => None,
            }),
            Hook::ToolInvocation => {
                hooks.call_on_tool_invocation(store, &context, payload)?.map(|action| match action {
                    hooks::ToolAction::Pass => Some(Action::Pass),
                    hooks::ToolAction::Allow => Some(Action::Allow),
                    hooks::ToolAction::Refuse(text) => Some(Action::Refuse(reason(text))),
                    hooks::ToolAction::Ask(ask) => Some(Action::Ask(ask.prompt)),
                    hooks::ToolAction::Other(_) => None,
                })
            }
        })
    }
}

fn reason(text: String) -> String {
    one_line(&first_chars(text, 1000))
}
