//! Asking tmux servers for their panes. No server is ever started.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::system;
use crate::config::Environment;
use crate::model::live::Pane;
use crate::model::text::{one_line, printable};

/// Names the only server to use.
const SOCKET_VARIABLE: &str = "AGENTS_TMUX_SOCKET";

/// A server answers in a few milliseconds, and on a very busy machine in a few hundred.
const PATIENCE: Duration = Duration::from_secs(1);

/// Whether it is its window's pane, whether that is its session's window, and how many clients that has.
const IN_VIEW: &str = "#{pane_active}#{window_active}#{session_attached}";

/// The sockets that exist, the likeliest first. Those of servers that have ended stay behind.
pub fn sockets(env: &Environment) -> Vec<PathBuf> {
    let mut sockets = match env.variable(SOCKET_VARIABLE) {
        Some(only) => vec![env.expand(only)],
        None => {
            let own = own_socket(env);
            let folder = system::tmux_folder(env.variable("TMUX_TMPDIR").map_or("/tmp".into(), PathBuf::from));
            let listed = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let mut others: Vec<_> = listed.filter(|path| Some(path) != own.as_ref()).collect();
            let made_at = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
            others.sort_by_cached_key(|path| std::cmp::Reverse((path.ends_with("default"), made_at(path))));
            own.into_iter().chain(others).collect()
        }
    };
    sockets.retain(|socket| socket.exists());
    sockets
}

/// That of the server that this program runs under.
pub fn own_socket(env: &Environment) -> Option<PathBuf> {
    env.variable("TMUX")?.to_str()?.rsplitn(3, ',').last().map(PathBuf::from)
}

/// A server's panes, without their screens, each with the process that tmux started in it.
pub fn panes(socket: &Path) -> io::Result<Vec<(u32, Pane)>> {
    let mark = mark();
    let format = ["#{pane_pid}", "#{pane_id}", "#{pane_current_command}", "#{pane_title}", IN_VIEW].join(&mark);
    let parse = |line: &str| {
        let [pid, id, command, title, view] = line.split(&mark).collect::<Vec<_>>().try_into().ok()?;
        let pane = Pane {
            id: one_line(id),
            command: one_line(command),
            title: printable(title).into(),
            is_in_view: view.starts_with("11") && view != "110",
            ..Pane::default()
        };
        Some((pid.parse().ok()?, pane))
    };
    Ok(ask(socket, ["list-panes", "-a", "-F", &format])?.lines().filter_map(parse).collect())
}

/// The screens of these panes, in one call. It ends early at a pane that has just been closed.
pub fn screens(socket: &Path, panes: &[&str]) -> io::Result<Vec<String>> {
    let mark = mark();
    let commands =
        panes.iter().flat_map(|id| ["capture-pane", "-p", "-t", id, ";", "display-message", "-p", &mark, ";"]);
    let output = ask(socket, commands)?;
    Ok(output.split_terminator(&format!("{mark}\n")).map(|screen| printable(screen.trim_end()).into()).collect())
}

pub fn ask<'a>(socket: &Path, arguments: impl IntoIterator<Item = &'a str>) -> io::Result<String> {
    let mut command = Command::new("tmux");
    // Without `-u`, tmux replaces all but ASCII where the locale is not set.
    command.arg("-u").arg("-S").arg(socket).args(arguments);
    Ok(String::from_utf8_lossy(&system::output_within(command, PATIENCE)?).into_owned())
}

/// A separator that no title or screen can hold.
fn mark() -> String {
    format!("={:016x}=", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()))
}
