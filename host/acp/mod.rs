//! Standing between an editor and an agent that speaks the Agent Client Protocol.
//!
//! The relay moves bytes and knows nothing of them. A copy goes to the bookkeeper, whose thread the stream never waits
//! for. Only the options that have to change the stream put the interceptor in its way.

mod bookkeeper;
mod feed;
mod intercept;
mod launch;
mod message;
mod process;
mod recording;
mod relay;
mod tap;
mod tracker;

use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

pub use launch::Launch;
pub use process::exit_as;

use crate::adapters::Adapter;
use crate::adapters::composer::Composer;
use crate::config::Environment;
use crate::live::observers::Observer;
use bookkeeper::Bookkeeper;
use feed::Feed;
use intercept::Interceptor;
use process::Agent;
use recording::Recording;
use relay::Wire;
use tracker::Tracker;

/// Tells the user of a problem that the stream survives.
type Warn = fn(&str);

pub struct Options {
    pub launch: Launch,
    /// Among which the agent may name itself.
    pub adapters: Vec<Arc<Adapter>>,
    pub instance_id: String,
    pub record: Option<PathBuf>,
    /// Where the feed is served.
    pub listener: Option<std::net::TcpListener>,
    pub composers: Vec<Composer>,
    pub second_agent: Option<Launch>,
    pub notify: Option<String>,
    pub idle_timeout: Option<Duration>,
    pub warn: Warn,
}

/// Runs the agent on this process's stdin and stdout, until it ends.
pub fn observe(env: &Environment, options: Options) -> Result<ExitStatus> {
    let Options {
        launch,
        adapters,
        instance_id,
        record,
        listener,
        composers,
        second_agent,
        notify,
        idle_timeout,
        warn,
    } = options;
    let open = |path: PathBuf| {
        Recording::open(&path, &instance_id).with_context(|| format!("cannot write {}", path.display()))
    };
    let recording = record.map(open).transpose()?;
    let port = listener.as_ref().map(|listener| listener.local_addr()).transpose()?.map(|address| address.port());
    let feed = listener.map(|listener| Feed::serve(listener, &instance_id));

    let (mut agent, input, output) = Agent::start(&launch)?;
    let (tap, traffic) = tap::new();
    let wire = Arc::new(Wire::new(input, process::take_stdout()?, tap));
    let must_intercept = !composers.is_empty() || launch.session_mode.is_some() || idle_timeout.is_some();
    let interceptor = must_intercept.then(|| Interceptor::new(wire.clone(), &launch, composers, second_agent, warn));
    let bookkeeper = Bookkeeper {
        tracker: Tracker::new(),
        observer: Observer::new(env, &launch.agent, &instance_id, agent.pid(), port),
        idle_timeout: idle_timeout.zip(interceptor.clone()),
        adapters,
        recording,
        feed,
        notify,
        warn,
    };
    let bookkeeper = bookkeeper.start(traffic);

    let delivery = relay::start(&wire, interceptor.clone(), output);
    let status = agent.wait(|| wire.abandoned_for(), warn);
    agent.finish(|| delivery.is_finished());
    interceptor.inspect(|interceptor| interceptor.finish());
    wire.tap.close();
    bookkeeper.finish();
    Ok(status?)
}

/// A thread that has panicked must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
