//! `agents serve`

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::console::{say, say_note};
use super::{Context, warnings};
use crate::query::{Filter, ListRequest, Needs, Request};
use crate::web::Server;

#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port of 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 7433)]
    port: u16,
    /// Do not open the browser
    #[arg(long)]
    no_open: bool,
    /// Let the viewer answer waiting agents and send them prompts, with a second secret in its address
    #[arg(long)]
    allow_answers: bool,
    /// Use the same token every time, so that bookmarks last; whoever learns it can read your sessions at every such run
    #[arg(long)]
    keep_token: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (mut host, token_file) =
        (context.open_host()?, args.keep_token.then(|| context.env.state_dir().join("viewer-token")));
    if context.remote.is_some() {
        // A server that cannot be reached is told of now, and not on every page.
        let any = ListRequest { filter: Filter { limit: Some(0), ..Filter::default() }, ..ListRequest::default() };
        host.read(&Needs::default(), |history| any.answer(history)).result?;
    }
    let server = Server::bind(args.port, args.allow_answers, token_file.as_deref())?;
    Arc::make_mut(&mut host.settings).allows_answers = args.allow_answers;
    let address = server.address();
    if context.json {
        context.console.json(&json!({ "url": address }))?;
    } else {
        context.console.lines([address.as_str().into()])?;
    }
    if context.console.is_terminal {
        let more = if args.allow_answers { ", and run commands as you through your agents" } else { "" };
        say(&format!(
            "Anyone on this machine who has that address can read your sessions{more}. Ctrl-C stops the viewer."
        ));
    }
    if let Some(path) = token_file.map(|path| context.env.abbreviate(path)) {
        say_note(&format!(
            "this token lasts. Whoever gets it, from your browser's history or from its cookie, which reaches every port \
             of this machine, can read your sessions whenever the viewer runs with it. Delete {path} for a new one"
        ));
    }
    if !args.no_open {
        // An opener may not return until the browser is closed.
        std::thread::spawn(move || {
            if let Err(error) = open::that(address) {
                tracing::debug!("{error}");
                say_note("cannot open a browser here (-v shows why); open the address yourself");
            }
        });
    }
    let env = context.env.clone();
    server.run(host, move |found| warnings::print(found, &env, false))
}
