//! Taking in what a remote says of a session.

use crate::model::session::{Session, Stored};
use crate::model::text::one_line;

/// Makes a session that the remote `name` has told of fit to stand among this machine's. Its text is printable already.
pub fn adopt(session: &mut Session, name: &str) {
    let Session { id, agent, agent_name, session_id, title, git_branch, model, machine, badges, .. } = session;
    let optional = [session_id, git_branch, model, title, machine].into_iter().flatten();
    for text in [id, agent, agent_name].into_iter().chain(optional).chain(badges) {
        if text.contains(['\n', '\t']) {
            *text = one_line(text);
        }
    }
    session.stored = Stored::Remote;
    session.machine.get_or_insert_with(|| name.to_owned());
    if let Some(live) = &mut session.live {
        // Nothing here may take its pane for one of ours.
        (live.tmux_socket, live.port) = (None, None);
        live.instance_id = format!("{}@{name}", one_line(&live.instance_id));
    }
}
