//! What every command is given: the settings, the console, and a host when it asks for one.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::console::Console;
use super::pager::Pager;
use super::progress::Bar;
use super::{Global, notices, warnings};
use crate::config::{Board, Config, Environment, Remote, Settings};
use crate::model::warning::Warning;
use crate::query::{History, Host, Needs, Request};
use crate::render::styled::Line;

pub struct Context {
    pub env: Environment,
    pub console: Console,
    pub json: bool,
    /// Whether to say what new drop-in adapters may read. A status line must not.
    pub gives_notices: bool,
    /// It answers in place of this machine.
    pub remote: Option<Remote>,
    /// Whether `ssh` may ask for a password.
    pub may_prompt: bool,
    pub(super) global: Global,
    board: Arc<Board>,
    host: Option<Host>,
    /// Those that have not been printed yet.
    warnings: BTreeSet<Warning>,
    has_warned: bool,
}

impl Context {
    pub(super) fn new(global: Global) -> Result<Self> {
        let env = Environment::of_process()?;
        let console = Console::new(&env);
        let (json, warnings) = (global.json, BTreeSet::new());
        let (remote, may_prompt, board) = Default::default();
        Ok(Self {
            env,
            console,
            json,
            gives_notices: true,
            remote,
            may_prompt,
            board,
            global,
            host: None,
            warnings,
            has_warned: false,
        })
    }

    /// `config.toml` and the global flags.
    pub fn settings(&self) -> Result<Arc<Settings>> {
        Ok(self.settings_with(Config::load(&self.env)?))
    }

    /// The global flags, with `config` in place of `config.toml`.
    pub fn settings_with(&self, config: Config) -> Arc<Settings> {
        let mut settings = Settings::new(self.env.clone(), config);
        for (agent, path) in &self.global.dir {
            settings.dirs.entry(agent.clone()).or_default().push(self.env.expand(path));
        }
        settings.extra_adapters = self.global.adapter.iter().map(|path| self.env.expand(path)).collect();
        Arc::new(Settings {
            remote: self.remote.clone(),
            may_prompt: self.may_prompt,
            board: self.board.clone(),
            ..settings
        })
    }

    /// The host, which is opened on first use.
    pub fn host(&mut self) -> Result<&mut Host> {
        let host = match self.host.take() {
            Some(host) => host,
            None => {
                let host = self.open_host()?.with_progress(Bar::of_bytes("Reading sessions"));
                self.warnings.extend(host.catalog.warnings());
                host
            }
        };
        Ok(self.host.insert(host))
    }

    pub fn close_host(&mut self) {
        self.host = None;
    }

    /// The warnings of this, as of [`read`](Self::read), are printed when the command ends.
    pub fn ask<R: Request>(&mut self, request: &R) -> Result<R::Answer> {
        self.read(&request.needs(&self.env), |history| request.answer(history))
    }

    pub fn read<T>(&mut self, needs: &Needs, questions: impl FnMut(&History) -> Result<T>) -> Result<T> {
        let answer = self.host()?.read(needs, questions);
        self.warnings.extend(answer.warnings);
        answer.result
    }

    /// Looks things up as the last question left them, to describe its answer.
    pub fn describe<T>(&mut self, mut describe: impl FnMut(&History) -> T) -> Result<T> {
        self.host()?.read(&Needs::default(), |history| Ok(describe(history))).result
    }

    /// Prints sessions that were found, as JSON or each as some lines after a blank one.
    pub fn print_found<T: Serialize>(&mut self, found: &[T], lines: impl Fn(&T, &History) -> Vec<Line>) -> Result<()> {
        let console = self.console;
        if self.json {
            return Ok(console.json(&found)?);
        }
        let lines = self.describe(|history| Vec::from_iter(found.iter().flat_map(|one| lines(one, history))))?;
        let mut pager = Pager::new(self, true);
        lines
            .into_iter()
            .skip(1)
            .try_for_each(|line| writeln!(pager, "{}", line.cut(console.width).paint(console.color)))?;
        Ok(pager.finish()?)
    }

    pub fn warn(&mut self, warning: Warning) {
        self.warnings.insert(warning);
    }

    /// A host of the caller's own, which draws no progress bar and whose warnings are the caller's to report.
    pub fn open_host(&self) -> Result<Host> {
        let host = Host::open(self.settings()?);
        if let Some(file) = host.catalog.rejected.iter().find(|file| host.settings.extra_adapters.contains(&file.path))
        {
            bail!("cannot load {}: {}", file.path.display(), file.error);
        }
        host.settings.dirs.keys().try_for_each(|agent| host.adapter(agent).map(drop))?;
        if self.gives_notices {
            notices::give(&host);
        }
        Ok(host)
    }

    /// Prints the warnings so far, and says whether the command has had any.
    pub fn report_warnings(&mut self) -> bool {
        let found = self.take_warnings();
        warnings::print(&found, &self.env, self.global.verbose);
        self.has_warned
    }

    /// The warnings so far, for a command that reports them itself. They still count under `--strict`.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let found = Vec::from_iter(std::mem::take(&mut self.warnings));
        self.has_warned |= !found.is_empty();
        found
    }
}
