//! What is true of a session as a whole.

use super::{ALIAS_PART, Recorder, set};
use crate::Relation;
use crate::bindings::exports::agents::adapter::scanner::{Fragment, LinkKey, Merge, Parent};

/// Facts about the session.
impl Recorder {
    /// The title that the user gave it. An empty one takes an earlier one back.
    pub fn user_title(&mut self, title: &str) {
        self.fragment().user_title = Some(title.to_owned());
    }

    /// The title that the agent gave it.
    pub fn agent_title(&mut self, title: &str) {
        if !title.is_empty() {
            self.fragment().agent_title = Some(title.to_owned());
        }
    }

    /// A title that is kept in one place whoever gave it. An empty one says nothing.
    pub fn title(&mut self, title: &str, is_users: bool) {
        if is_users && !title.is_empty() { self.user_title(title) } else { self.agent_title(title) }
    }

    /// The folder in which it started. The first one given stays.
    pub fn cwd(&mut self, cwd: &str) {
        if !cwd.is_empty() {
            self.primary().cwd.get_or_insert_with(|| cwd.to_owned());
        }
    }

    /// The folder to which the agent has moved it, where it is listed and resumed. The last one given stays.
    ///
    /// A command that changes the working folder moves nothing.
    pub fn moved_to(&mut self, cwd: &str) {
        if !cwd.is_empty() {
            self.attribute("moved-to", cwd);
        }
    }

    /// Another id for it, under which any source can [give it a title](Self::title_of). The last one given stays.
    pub fn alias(&mut self, alias: &str) {
        self.attribute("alias", alias);
    }

    /// The title that the agent gave to the session with this [alias](Self::alias), unless that has one of its own.
    pub fn title_of(&mut self, alias: &str, title: &str) {
        let (session_id, part, agent_title) = (alias.to_owned(), ALIAS_PART.to_owned(), Some(title.to_owned()));
        self.fragments.push(Fragment { session_id, part, agent_title, ..self.empty_fragment(Merge::Update) });
        self.is_open = false;
    }

    /// The git branch. The last one given stays.
    pub fn git_branch(&mut self, branch: &str) {
        if !branch.is_empty() {
            set(&mut self.fragment().git_branch, branch);
        }
    }

    /// The model that the session is set to, for a supplement that knows it. Others just name the [model](Self::model).
    pub fn selected_model(&mut self, model: &str) {
        self.model(model);
        self.fragment().model = self.context.model.clone();
    }

    /// The session that it was forked from or started by.
    pub fn parent(&mut self, session_id: &str, relation: Relation) {
        self.context.is_subagent |= relation == Relation::Subagent;
        self.fragment().parent = Some(Parent { session_id: session_id.to_owned(), relation });
    }

    /// Says that it is a sub-agent, even if its [parent](Self::parent) is not known.
    pub fn subagent(&mut self) {
        self.context.is_subagent = true;
        self.attribute("relation", "subagent");
    }

    pub(crate) fn is_subagent(&self) -> bool {
        self.context.is_subagent
    }

    /// A short label, such as `archived`. MCP servers and skills get theirs from [`tool_call`](Self::tool_call).
    pub fn badge(&mut self, badge: &str) {
        if !self.context.is_inherited && !self.fragment().badges.iter().any(|known| known == badge) {
            self.fragment().badges.push(badge.to_owned());
        }
    }

    /// Links it to the sessions that offer `key` in another role. The last role given for a key stays.
    pub fn link_key(&mut self, key: &str, role: &str) {
        let link_keys = &mut self.fragment().link_keys;
        match link_keys.iter_mut().find(|known| known.key == key) {
            Some(known) => role.clone_into(&mut known.role),
            None => link_keys.push(LinkKey { key: key.to_owned(), role: role.to_owned() }),
        }
    }

    /// Sets an attribute of the session, ahead of those of its calls.
    pub(super) fn attribute(&mut self, name: &str, value: &str) {
        let attributes = &mut self.fragment().attributes;
        match attributes.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => value.clone_into(known),
            None => attributes.insert(0, (name.to_owned(), value.to_owned())),
        }
    }
}
