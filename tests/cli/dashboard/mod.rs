//! The dashboard, in a real tmux on the world's own socket.

mod archive;
mod browsing;
mod leaving;
mod panes;

use crate::resume::{chat_in, world_with_claude};
use crate::stage::{Stage, eventually};

const AGENTS: &str = env!("CARGO_BIN_EXE_agents");

/// A pane of 80 by 24 in which a line of shell runs.
pub struct Screen<'a> {
    stage: &'a Stage,
    pane: String,
}

/// Three sessions in two projects, one of which has a word deep in a tool's output.
fn stage() -> Stage {
    let world = world_with_claude();
    let log: String =
        (1..=60).map(|line| if line == 40 { "a Zebra crossed\n".into() } else { format!("log {line}\n") }).collect();
    let old = chat_in(&world, "old", "my shop").at("2026-01-01T10:00:00Z").ask("Round the cart total");
    (0..20).fold(old.run("cat log", &log), |chat, _| chat.talk()).answer("the cart is rounded").save(&world);
    chat_in(&world, "mid", "my shop").at("2026-02-01T10:00:00Z").ask("Write the docs").answer("written").save(&world);
    chat_in(&world, "new", "blog").at("2026-03-01T10:00:00Z").ask("Fix the feed").answer("it validates").save(&world);
    Stage::new(world)
}

impl<'a> Screen<'a> {
    /// In `line`, `$0` is the binary. When it ends, the pane says its status and whether the terminal is as it was.
    pub fn run(stage: &'a Stage, line: &str) -> Self {
        stage.start_tmux();
        let script = format!(
            r#"modes=$(stty -g); {line}; status=$?; [ "$modes" = "$(stty -g)" ] && echo "restored after $status"; read wait"#
        );
        let pane = stage.tmux(&[
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            "24",
            "-P",
            "-F",
            "#{pane_id}",
            "sh",
            "-c",
            &script,
            AGENTS,
        ]);
        Self { stage, pane }
    }

    fn dashboard(stage: &'a Stage) -> Self {
        let screen = Self::run(stage, r#""$0""#);
        screen.shows(&["History"]);
        screen
    }

    pub fn press(&self, keys: &[&str]) -> &Self {
        self.stage.tmux(&[&["send-keys", "-t", &self.pane], keys].concat());
        self
    }

    fn text(&self) -> String {
        self.stage.world.as_captured(&self.stage.tmux(&["capture-pane", "-p", "-J", "-t", &self.pane]))
    }

    /// Waits until it shows these texts, in this order.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) -> String {
        self.until(|screen| texts.iter().try_fold(screen, |rest, text| Some(rest.split_once(text)?.1)).is_some())
    }

    #[track_caller]
    fn until(&self, test: impl Fn(&str) -> bool) -> String {
        eventually(|| Some(self.text()).filter(|screen| test(screen)))
    }

    /// What tmux says of the pane.
    fn fact(&self, format: &str) -> String {
        self.stage.tmux(&["display-message", "-p", "-t", &self.pane, format])
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut capture = self.stage.world.program("tmux");
            capture.arg("-S").arg(self.stage.world.tmux_socket()).args(["capture-pane", "-p", "-t", &self.pane]);
            eprintln!("{}", crate::world::Outcome::of(&mut capture).stdout);
        }
    }
}
