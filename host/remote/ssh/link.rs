//! One connection to a machine. Nothing here waits without a limit, and each failure says what to do.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::command::link_arguments;
use super::wire::{self, Ask, Fault, Reply};
use crate::config::Remote;
use crate::model::text::{abridged, one_line};
use crate::model::warning::Warning;

/// How long the user is given to type a password.
const PROMPTING: Duration = Duration::from_secs(120);

/// How long `ssh` is given to say why it has ended, or could not connect.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// A reply and its body, or none for the greeting.
type Heard = Result<Option<(Reply, Vec<u8>)>>;

pub struct Link {
    pub remote: Remote,
    /// The far end's, each with the remote's name.
    pub warnings: Vec<Warning>,
    ssh: Child,
    asks: Sender<Vec<u8>>,
    replies: Receiver<Heard>,
    complaints: Receiver<String>,
    /// Bytes have come since this was last cleared.
    is_flowing: Arc<AtomicBool>,
}

/// The far end has said no, and the link is still good.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: Fault,
    pub message: String,
}

struct Flow<R>(R, Arc<AtomicBool>);

impl Link {
    /// `ssh` may ask for a password, or about a new host key, only if it `may_prompt`.
    pub fn open(remote: &Remote, may_prompt: bool) -> Result<Self> {
        let mut command = Command::new("ssh");
        command
            .args(link_arguments(remote, may_prompt)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut ssh =
            command.spawn().map_err(|error| anyhow!("cannot start `ssh` ({error}); install OpenSSH's client"))?;
        let pipes = ssh.stdin.take().zip(ssh.stdout.take()).zip(ssh.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.context("`ssh` has no pipes")?;
        let ((asks, to_write), (heard, replies), (complain, complaints)) =
            (mpsc::channel::<Vec<u8>>(), mpsc::sync_channel(1), mpsc::channel());
        let is_flowing = Arc::new(AtomicBool::new(false));
        let stdout = Flow(stdout, is_flowing.clone());
        std::thread::spawn(move || to_write.iter().try_for_each(|frame| stdin.write_all(&frame)));
        std::thread::spawn(move || listen(BufReader::new(stdout), &heard).map_err(|error| heard.send(Err(error)).ok()));
        std::thread::spawn(move || {
            let (mut start, mut rest) = (Vec::new(), io::sink());
            stderr.by_ref().take(64 << 10).read_to_end(&mut start).and_then(|_| io::copy(&mut stderr, &mut rest)).ok();
            complain.send(String::from_utf8_lossy(&start).into_owned())
        });
        let mut link =
            Self { remote: remote.clone(), warnings: Vec::new(), ssh, asks, replies, complaints, is_flowing };
        link.hear(if may_prompt { PROMPTING.max(remote.patience()) } else { remote.patience() } + LAST_WORDS)?;
        Ok(link)
    }

    pub fn ask(&mut self, ask: &Ask) -> Result<(Reply, Vec<u8>)> {
        self.say(ask)?;
        self.reply()
    }

    /// If the link is broken, the reply says why.
    pub fn say(&self, ask: &Ask) -> Result<()> {
        self.asks.send(wire::encode(ask, &[])?).ok();
        Ok(())
    }

    pub fn reply(&mut self) -> Result<(Reply, Vec<u8>)> {
        loop {
            match self.hear(self.remote.patience())? {
                None | Some((Reply::Busy, _)) => {}
                Some((Reply::Warnings(warnings), _)) => {
                    for Warning { agent, path, message } in warnings {
                        let parts = agent.into_iter().chain(path.map(|it| it.display().to_string())).chain([message]);
                        self.warnings
                            .push(Warning::of_remote(&self.remote.name, one_line(&Vec::from_iter(parts).join(": "))));
                    }
                }
                Some((Reply::Failed { kind, message }, _)) => bail!(Refusal { kind, message }),
                Some(reply) => return Ok(reply),
            }
        }
    }

    /// The error for a reply of the wrong kind.
    pub fn confusion() -> anyhow::Error {
        anyhow!("it gave an answer to another question; install the same version of `agents` on both machines")
    }

    fn hear(&mut self, patience: Duration) -> Heard {
        let mut since = Instant::now();
        loop {
            match self.replies.recv_timeout(Duration::from_millis(250)) {
                Ok(heard) => return heard,
                Err(RecvTimeoutError::Disconnected) => bail!(self.why_it_ended()),
                Err(_) if self.is_flowing.swap(false, Ordering::Relaxed) => since = Instant::now(),
                Err(_) if since.elapsed() < patience => {}
                Err(_) => bail!(
                    "it has not answered for {} seconds; try again later, or raise its `timeout` in remotes.toml",
                    patience.as_secs()
                ),
            }
        }
    }

    fn why_it_ended(&mut self) -> String {
        let (said, start) = (self.complaints.recv_timeout(LAST_WORDS).unwrap_or_default(), Instant::now());
        while matches!(self.ssh.try_wait(), Ok(None)) && start.elapsed() < LAST_WORDS {
            std::thread::sleep(Duration::from_millis(10));
        }
        let last = one_line(said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("the connection has ended"));
        let (last, url) = (abridged(last.trim_end_matches('.'), 300), &self.remote.url.text);
        match self.ssh.try_wait().ok().flatten().and_then(|status| status.code()) {
            Some(127) => "`agents` is not installed there, or not on its PATH; install it, or give its path to `agents remote add --program`".to_owned(),
            Some(2) if said.contains("unrecognized subcommand") => "its version of `agents` is too old to have remotes; upgrade `agents` there".to_owned(),
            Some(255) | None => format!("cannot reach it ({last}); see whether it is up, and whether `ssh {url}` works"),
            Some(status) => format!("`agents` ended there with status {status} ({last}); run `agents doctor` there"),
        }
    }
}

impl Drop for Link {
    /// The far end ends with its input.
    fn drop(&mut self) {
        self.ssh.kill().ok();
        self.ssh.wait().ok();
    }
}

fn listen(mut input: impl io::BufRead, heard: &SyncSender<Heard>) -> Result<()> {
    let mut is_wanted = wire::await_greeting(&mut input)? && heard.send(Ok(None)).is_ok();
    while is_wanted {
        let reply = wire::read(&mut input)
            .context("what it sent cannot be read; see whether its shell prints in the background")?;
        is_wanted = reply.is_some() && heard.send(Ok(reply)).is_ok();
    }
    Ok(())
}

impl<R: Read> Read for Flow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.store(true, Ordering::Relaxed))
    }
}
