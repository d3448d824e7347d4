//! `agents serve`

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::console::{say, say_note};
use super::{Context, warnings};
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
}

pub fn run(args: Args, context: &mut Context) -> Result<()> {
    let (mut host, server) = (context.open_host()?, Server::bind(args.port, args.allow_answers)?);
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
    if !args.no_open {
        // An opener may not return until the browser is closed.
        std::thread::spawn(move || {
            if let Err(error) = open::that(address) {
                say_note(&format!("cannot open a browser ({error}); open the address yourself"));
            }
        });
    }
    let env = context.env.clone();
    server.run(host, move |found| warnings::print(found, &env, false))
}
