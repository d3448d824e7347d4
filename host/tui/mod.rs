//! The dashboard: live sessions above the history, a preview, and search as you type.
//!
//! This thread only turns events into state and state into a frame. Whatever touches the disk is a worker's job.

mod document;
mod keys;
mod list;
mod picker;
mod preview;
mod query;
mod reply;
mod state;
mod terminal;
mod views;
mod workers;

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::query::{Host, ResumeTarget};
use state::{Dashboard, Intent};
use terminal::Terminal;
use workers::{News, Workers};

/// How often the ages are drawn anew while nothing happens.
const TICK: Duration = Duration::from_secs(1);

enum Event {
    Input(ratatui::crossterm::event::Event),
    News(News),
    /// Go there, which the dashboard cannot do while it has the terminal.
    Leave(ResumeTarget),
    /// The terminal is gone.
    Broken(String),
}

/// Runs until the user quits, or picks a session that the caller is to take them to.
pub fn run(host: Host, color: bool) -> Result<Option<ResumeTarget>> {
    let (sender, events) = mpsc::channel();
    let successors = host.catalog.adapters.iter().map(|adapter| &adapter.manifest).filter(|it| it.start.is_some());
    let successors = successors.map(|manifest| (manifest.id.clone(), manifest.name.clone())).collect();
    let mut dashboard = Dashboard::new(host.settings.env.clone(), successors);
    let mut terminal = Terminal::take(sender.clone())?;
    let workers = Workers::start(host, sender);
    loop {
        terminal.draw(color, |frame| views::draw(frame, &mut dashboard))?;
        dashboard.deepen_search();
        workers.search(dashboard.wanted_search());
        workers.read(dashboard.wanted_reading());
        for event in events.recv_timeout(TICK).into_iter().chain(events.try_iter()) {
            match event {
                Event::Input(input) => match keys::handle(&mut dashboard, input) {
                    Some(Intent::Quit) => return Ok(None),
                    Some(Intent::Resume(id)) => workers.resume(id),
                    Some(Intent::HandOff(id, agent)) => workers.hand_off(id, agent),
                    Some(Intent::Type(typing)) => workers.type_in(typing),
                    Some(Intent::Redraw) => terminal.forget()?,
                    None => {}
                },
                Event::News(news) => dashboard.learn(news),
                Event::Leave(target) => return Ok(Some(target)),
                Event::Broken(reason) => bail!(reason),
            }
        }
    }
}
