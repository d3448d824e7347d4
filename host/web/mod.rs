//! The web viewer: pages rendered on the server, a JSON API, and a transcript as one file. See docs/web.md.

mod address;
mod answers;
mod api;
mod assets;
mod events;
mod export;
mod failure;
mod guard;
mod pages;
mod parameters;
mod parts;
mod transcript;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use axum::{Router, middleware};

pub use export::Export;

use crate::model::warning::Warning;
use crate::query::Host;
use crate::query::pool::{self, Pool};
use guard::Guard;

/// A viewer that has its port, and does not answer yet.
pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Takes a port on loopback; any free one if `port` is 0.
    pub fn bind(port: u16, allows_answers: bool, token_file: Option<&std::path::Path>) -> Result<Self> {
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(
                "port {port} is already in use, perhaps by another `agents serve`; \
                 choose another with --port N, or any free one with --port 0"
            ),
            listener => listener.with_context(|| format!("cannot listen on port {port}"))?,
        };
        listener.set_nonblocking(true)?;
        Ok(Self { guard: Guard::new(listener.local_addr()?.port(), allows_answers, token_file)?, listener })
    }

    /// The address to open, with the token in it.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// Answers until the program is ended. Each warning is given to `warn` once.
    pub fn run(self, host: Host, warn: impl Fn(&[Warning]) + Send + Sync + 'static) -> Result<()> {
        std::thread::spawn(transcript::warm_up);
        let pool = Arc::new(Pool::new(host, warn));
        let routes = Router::new()
            .merge(pages::routes())
            .merge(assets::routes())
            .merge(api::routes())
            .merge(if pool.settings.allows_answers { answers::routes() } else { Router::new() })
            .merge(events::routes(pool.clone()))
            .fallback(failure::no_such_address)
            .method_not_allowed_fallback(failure::no_such_method)
            .with_state(pool)
            .layer(middleware::from_fn(failure::explain))
            .layer(middleware::from_fn_with_state(Arc::new(self.guard), guard::check));
        // One thread moves the bytes. The work is done on the pool's.
        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(pool::SIZE).enable_all().build()?;
        runtime.block_on(async { Ok(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await?) })
    }
}
