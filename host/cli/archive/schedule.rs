//! The lines that have a scheduler run `agents archive`. The user installs them.

use anyhow::{Context as _, Result};
use maud::html;

use crate::cli::Context;
use crate::cli::console::say;
use crate::render::styled::Line;

const XDG: [&str; 4] = ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scheduler {
    Systemd,
    Launchd,
    Cron,
}

pub fn print(scheduler: Scheduler, context: &mut Context) -> Result<()> {
    let words = command(context)?;
    let (text, advice) = match scheduler {
        Scheduler::Systemd => {
            (systemd(&words), "Save these two files, and run `systemctl --user enable --now agents-archive.timer`.")
        }
        Scheduler::Launchd => (
            launchd(&words),
            "Save this as ~/Library/LaunchAgents/agents.archive.plist, and run `launchctl load` on that file.",
        ),
        Scheduler::Cron => (cron(&words)?, "Add this line with `crontab -e`."),
    };
    if context.json {
        return Ok(context.console.json(&serde_json::json!({ "text": text }))?);
    }
    context.console.lines(text.lines().map(Line::from))?;
    say(&format!("\n{advice}"));
    Ok(())
}

/// A scheduler has none of the user's variables, so those that move any data are spelt out.
fn command(context: &mut Context) -> Result<Vec<String>> {
    let (env, adapters) = (context.env.clone(), &context.host()?.catalog.adapters);
    let roots = adapters.iter().filter(|it| it.is_trusted).flat_map(|adapter| &adapter.manifest.roots);
    let of_agents = roots.flat_map(|root| root.env.iter().chain(root.sources.iter().flat_map(|source| &source.env)));
    let names = XDG.into_iter().chain(of_agents.map(String::as_str));
    let mut words: Vec<_> =
        names.filter_map(|name| Some(format!("{name}={}", env.variable(name)?.to_str()?))).collect();
    if !words.is_empty() {
        words.insert(0, "/usr/bin/env".to_owned());
    }
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    words.extend([program.to_string_lossy().into_owned(), "archive".to_owned()]);
    Ok(words)
}

fn systemd(words: &[String]) -> String {
    let quoted = |word: &String| serde_json::Value::from(word.replace('%', "%%").replace('$', "$$")).to_string();
    let command = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    format!(
        "# ~/.config/systemd/user/agents-archive.service\n[Service]\nType=oneshot\nNice=10\nExecStart={command}\n\n\
         # ~/.config/systemd/user/agents-archive.timer\n[Timer]\nOnCalendar=daily\nPersistent=true\n\n\
         [Install]\nWantedBy=timers.target"
    )
}

fn launchd(words: &[String]) -> String {
    let arguments = html! { @for word in words { string { (word) } } }.into_string();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>agents.archive</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>StartCalendarInterval</key><dict><key>Hour</key><integer>12</integer><key>Minute</key><integer>17</integer></dict>
  <key>RunAtLoad</key><true/>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>"#
    )
}

fn cron(words: &[String]) -> Result<String> {
    Ok(format!("17 12 * * * {} >/dev/null", shlex::try_join(words.iter().map(String::as_str))?.replace('%', "\\%")))
}
