//! `remotes.toml`: the other machines and the servers that the user has added.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::{Environment, store};
use crate::model::session::LOCAL;
use crate::model::text::one_line;

/// For how many seconds a remote may be silent, unless it has a `timeout`.
const PATIENCE: u64 = 15;

/// By name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Remotes(pub BTreeMap<String, Remote>);

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    #[serde(skip)]
    pub name: String,
    pub url: Url,
    /// The path of `agents` on an SSH remote.
    pub program: Option<String>,
    pub timeout: Option<u64>,
    /// Only what is in or below these folders is sent; everything, if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<PathBuf>,
    /// The user has agreed to sending.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agreed: bool,
}

/// It has no password, and nothing that `ssh` or a shell would act on.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Url {
    pub text: String,
    /// None for PostgreSQL.
    pub ssh: Option<SshAddress>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SshAddress {
    pub user: Option<String>,
    pub host: String,
    pub port: Option<u16>,
}

impl Remotes {
    pub fn path(env: &Environment) -> PathBuf {
        env.config_dir().join("remotes.toml")
    }

    pub fn load(env: &Environment) -> Result<Self> {
        let mut remotes: Self = store::read_toml(&Self::path(env))?;
        for (name, remote) in &mut remotes.0 {
            check_name(name).with_context(|| Self::path(env).display().to_string())?;
            remote.name.clone_from(name);
        }
        Ok(remotes)
    }

    pub fn save(&self, env: &Environment) -> Result<()> {
        let path = Self::path(env);
        store::write(&path, toml::to_string(self)?.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn get(&self, name: &str) -> Result<&Remote> {
        self.0.get(name).with_context(|| {
            let known = match Vec::from_iter(self.0.keys().map(String::as_str)).join(", ") {
                names if names.is_empty() => "`agents remote add` adds one".to_owned(),
                names => format!("there are {names}"),
            };
            format!("there is no remote `{}`; {known}", one_line(name))
        })
    }

    /// Those that are reached by SSH.
    pub fn machines(&self) -> impl Iterator<Item = &Remote> {
        self.0.values().filter(|remote| remote.is_machine())
    }
}

impl Remote {
    pub fn is_machine(&self) -> bool {
        self.url.ssh.is_some()
    }

    /// How long it may be silent.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(PATIENCE).clamp(2, 3600))
    }
}

/// The name of a remote or of a machine, which is also that of a folder.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.len() <= 64 && is_word(name, "");
    ensure!(is_plain, "`{}` cannot be a name; use up to 64 letters, digits, `.`, `_` and `-`", one_line(name));
    ensure!(name != LOCAL, "`{LOCAL}` stands for this machine; choose another name");
    Ok(())
}

impl TryFrom<String> for Url {
    type Error = anyhow::Error;

    /// No message repeats the text, which may have a password.
    fn try_from(text: String) -> Result<Self> {
        let ssh = match text.split_once("://") {
            Some(("ssh", rest)) => Some(ssh_address(rest.strip_suffix('/').unwrap_or(rest)).context(
                "write ssh://[USER@]HOST[:PORT], with only letters, digits, `.`, `_` and `-` in the user and the host",
            )?),
            Some(("postgres" | "postgresql", rest)) => {
                let is_password = |pair: &str| percent_decode_str(pair).decode_utf8_lossy().contains("password=");
                let has_password = rest.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
                    || rest.split(['?', '&']).skip(1).any(is_password);
                ensure!(
                    !has_password,
                    "the URL has a password, which would be stored; put it in ~/.pgpass or PGPASSWORD"
                );
                None
            }
            _ => bail!("a remote's URL is ssh://[USER@]HOST[:PORT] or postgres://[USER@]HOST[:PORT]/DATABASE"),
        };
        Ok(Self { text, ssh })
    }
}

impl From<Url> for String {
    fn from(url: Url) -> Self {
        url.text
    }
}

fn ssh_address(text: &str) -> Option<SshAddress> {
    let (user, place) = text.rsplit_once('@').map_or((None, text), |(user, place)| (Some(user), place));
    let (host, port) = match place.strip_prefix('[') {
        Some(rest) => rest.split_once(']').filter(|(host, _)| host.parse::<std::net::Ipv6Addr>().is_ok())?,
        None => Some(place.split_at(place.find(':').unwrap_or(place.len()))).filter(|(host, _)| is_word(host, ""))?,
    };
    let port = if port.is_empty() { None } else { Some(port.strip_prefix(':')?.parse().ok().filter(|&it| it > 0)?) };
    let address = SshAddress { user: user.map(str::to_owned), host: host.to_owned(), port };
    user.is_none_or(|user| is_word(user, "@")).then_some(address)
}

fn is_word(text: &str, others: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c) || others.contains(c);
    !text.is_empty() && !text.starts_with('-') && text.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ssh_address_is_only_a_user_a_host_and_a_port() {
        let parse = |text: &str| Url::try_from(format!("ssh://{text}")).ok().and_then(|url| url.ssh);
        let address =
            |user: Option<&str>, host: &str, port| SshAddress { user: user.map(Into::into), host: host.into(), port };
        assert_eq!(parse("box/"), Some(address(None, "box", None)));
        assert_eq!(parse("a@b.c@[::1]:2222"), Some(address(Some("a@b.c"), "::1", Some(2222))));
        for text in
            ["", "-oProxyCommand=x", "-u@box", "a b", "$(x)", "box;x", "u:secret@box", "box:0", "box/path", "[x]"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_password_is_refused_and_not_repeated() {
        for text in ["u:s3cret@h/d", "u:s3/c?ret@h/d", "h/d?sslmode=require&password=s3cret", "h?pass%77ord=s3cret"] {
            let message = Url::try_from(format!("postgres://{text}")).unwrap_err().to_string();
            assert!(message.contains(".pgpass") && !message.contains("s3"), "{message}");
        }
        assert!(Url::try_from("postgres://u@h:5432/d?sslmode=require".to_owned()).is_ok());
    }
}
