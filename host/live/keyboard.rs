//! Typing into a tmux pane, by one `agents` at a time. Whether to is decided in `query`.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{PaneAddress, tmux};
use crate::config::{Clock, Environment, store};

/// Faster keys are taken for a paste, or an Escape and the next for one key.
const KEY_PAUSE: Duration = Duration::from_millis(150);

/// For how many milliseconds a question that has been answered may still be on the screen.
const LINGER: i64 = 5000;

/// The right to type into a pane.
pub struct Keyboard {
    pane: PaneAddress,
    /// It holds the time and the id of a question that was answered and did not go.
    lock: File,
}

impl Keyboard {
    pub fn take(pane: PaneAddress, env: &Environment) -> Result<Self> {
        let folder = env.state_dir().join("keyboards");
        store::create_private_dir(&folder)?;
        let name = xxhash_rust::xxh3::xxh3_64(format!("{} {}", pane.socket.display(), pane.id).as_bytes());
        let lock = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(folder.join(format!("{name:016x}")))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another answer is being typed into it"),
            locked => locked?,
        }
        let facts = "#{pane_synchronized} #{pane_input_off} #{pane_dead}";
        match tmux::ask(&pane.socket, ["display-message", "-p", "-t", &pane.id, facts])?.trim() {
            "0 0 0" => Ok(Self { pane, lock }),
            facts if facts.starts_with('1') => {
                bail!("its window has synchronize-panes on, so other panes would get the keys")
            }
            _ => bail!("its pane takes no input"),
        }
    }

    pub fn is_on(&self, pane: &PaneAddress) -> bool {
        (&self.pane.socket, &self.pane.id) == (&pane.socket, &pane.id)
    }

    /// Whether this question was answered a moment ago, and only has not left the screen yet.
    pub fn has_answered(&mut self, question_id: &str) -> bool {
        let mut note = String::new();
        let is_fresh =
            |time: &str| time.parse::<i64>().is_ok_and(|time| (Clock::SYSTEM.now().millis() - time).abs() < LINGER);
        self.lock.read_to_string(&mut note).is_ok()
            && note.split_once(' ').is_some_and(|(time, id)| id == question_id && is_fresh(time))
    }

    pub fn note_answered(&mut self, question_id: Option<&str>) -> Result<()> {
        self.lock.set_len(0)?;
        self.lock.rewind()?;
        Ok(question_id.map_or(Ok(()), |id| write!(self.lock, "{} {id}", Clock::SYSTEM.now().millis()))?)
    }

    /// `keys` are by tmux's names, from the contract's closed list.
    pub fn press(&self, keys: &[impl AsRef<str>]) -> Result<()> {
        for (place, key) in keys.iter().enumerate() {
            std::thread::sleep(if place > 0 { KEY_PAUSE } else { Duration::ZERO });
            self.run(&["send-keys", "-t", &self.pane.id, key.as_ref()])?;
        }
        Ok(())
    }

    /// Pastes text that has no control character but newline and tab.
    pub fn paste(&self, text: &str) -> Result<()> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(text.as_bytes())?;
        let (buffer, path) = (format!("agents-{}-{}", std::process::id(), self.pane.id), file.path().to_string_lossy());
        // With `-r` a newline does not become an Enter, even for a program that has not asked for bracketed pastes.
        let paste = ["paste-buffer", "-p", "-r", "-d", "-b", &buffer, "-t", &self.pane.id];
        self.run(&[&["load-buffer", "-b", &buffer, &path.replace('#', "##"), ";"], &paste[..]].concat())
    }

    /// In copy mode tmux would take keys itself, and paste without the marks that keep text from being keys.
    fn run(&self, command: &[&str]) -> Result<()> {
        let commands =
            [&["copy-mode", "-q", "-t", &self.pane.id, ";"], command, &[";", "display-message", "-p", "done"]];
        ensure!(
            tmux::ask(&self.pane.socket, commands.concat())?.trim() == "done",
            "tmux cannot type into the pane {}",
            self.pane.id
        );
        Ok(())
    }
}
