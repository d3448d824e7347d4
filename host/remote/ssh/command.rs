//! The arguments of `ssh`. What it is to run goes through a shell there, so that holds only words of our own.

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::config::{Remote, SshAddress};

/// Where installers put programs. A shell that is not interactive often lacks these.
const FOLDERS: &str = "$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin";

/// Those that start the far end of a link.
pub fn link_arguments(remote: &Remote, may_prompt: bool) -> Result<Vec<String>> {
    let timeout = format!("-oConnectTimeout={}", remote.patience().as_secs());
    let options = ["-T", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", &timeout];
    arguments(remote, options.into_iter().chain((!may_prompt).then_some("-oBatchMode=yes")), "remote stdio")
}

/// Those that resume a session there, on this terminal.
pub fn resume_arguments(remote: &Remote, id: &str) -> Result<Vec<String>> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c);
    let words = match id.starts_with(|c: char| c.is_ascii_alphanumeric()) && id.chars().all(is_plain) {
        true => format!("resume {id}"),
        false => format!("resume --encoded -- {}", URL_SAFE_NO_PAD.encode(id)),
    };
    arguments(remote, ["-t", "-oRemoteCommand=none"].into_iter(), &words)
}

/// The id that `resume --encoded` stands for.
pub fn decode_id(encoded: &str) -> Result<String> {
    Ok(String::from_utf8(URL_SAFE_NO_PAD.decode(encoded)?)?)
}

fn arguments<'a>(remote: &Remote, options: impl Iterator<Item = &'a str>, words: &str) -> Result<Vec<String>> {
    let SshAddress { user, host, port } = remote.url.ssh.clone().context("it is not reached by SSH")?;
    let line = match &remote.program {
        Some(program) => format!("{} {words}", shlex::try_quote(program)?),
        // Whichever shell the user has there leaves single quotes alone.
        None => format!("sh -c 'PATH=\"{FOLDERS}\" exec agents {words}'"),
    };
    let place =
        user.map(|user| ["-l".to_owned(), user]).into_iter().chain(port.map(|it| ["-p".to_owned(), it.to_string()]));
    Ok(options.map(str::to_owned).chain(place.flatten()).chain(["--".to_owned(), host, line]).collect())
}
