//! What a URL and the environment say of a server, read as libpq would.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::passwords;
use super::tls::Trust;
use crate::config::{Environment, Remote};

/// Fails for a URL that could never be connected to.
pub fn check(remote: &Remote, env: &Environment) -> Result<()> {
    parse(remote, env).map(drop)
}

/// With the password, if there is one.
pub fn resolve(remote: &Remote, env: &Environment) -> Result<(Config, Trust)> {
    let (mut config, trust) = parse(remote, env)?;
    let host = match &config.get_hosts()[0] {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(_) => "localhost".to_owned(),
    };
    let (port, user) = (config.get_ports().first().unwrap_or(&5432).to_string(), config.get_user().unwrap_or_default());
    if let Some(password) = passwords::find(env, [&host, &port, config.get_dbname().unwrap_or(user), user])? {
        config.password(password);
    }
    Ok((config, trust))
}

fn parse(remote: &Remote, env: &Environment) -> Result<(Config, Trust)> {
    let variable = |name| env.variable(name).map(|value| value.to_string_lossy().into_owned());
    let (mut mode, mut roots) = (variable("PGSSLMODE"), variable("PGSSLROOTCERT"));
    let (place, query) = remote.url.text.split_once('?').unwrap_or((&remote.url.text, ""));
    let mut others = Vec::new();
    // The driver leaves these two to whoever makes its TLS.
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair
            .split_once('=')
            .map(|(name, value)| (name, percent_decode_str(value).decode_utf8_lossy().into_owned()))
        {
            Some(("sslmode", value)) => mode = Some(value),
            Some(("sslrootcert", value)) => roots = Some(value),
            _ => others.push(pair),
        }
    }
    let mut config: Config = format!("{place}?{}", others.join("&")).parse().context("its URL cannot be read")?;
    ensure!(!config.get_hosts().is_empty(), "its URL names no host; write postgres://[USER@]HOST[:PORT]/DATABASE");
    if config.get_user().is_none() {
        config.user(
            ["PGUSER", "USER", "LOGNAME", "USERNAME"]
                .into_iter()
                .find_map(variable)
                .context("its URL names no user")?,
        );
    }
    config.application_name("agents");

    let is_system = roots.as_deref() == Some("system");
    let usual = Some(env.home.join(".postgresql/root.crt")).filter(|path| path.exists());
    let file: Option<PathBuf> = roots.map(|path| env.expand(path)).or(usual).filter(|_| !is_system);
    let (ssl, trust) = match mode.as_deref().unwrap_or(if is_system { "verify-full" } else { "prefer" }) {
        "disable" => (SslMode::Disable, Trust::Anyone),
        "allow" | "prefer" => (SslMode::Prefer, Trust::Anyone),
        "require" if file.is_none() => (SslMode::Require, Trust::Anyone),
        "require" | "verify-ca" => (SslMode::Require, Trust::Roots { checks_name: file.is_none(), file }),
        "verify-full" => (SslMode::Require, Trust::Roots { checks_name: true, file }),
        _ => bail!("`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full"),
    };
    config.ssl_mode(ssl);
    Ok((config, trust))
}
