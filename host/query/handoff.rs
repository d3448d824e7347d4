//! Handing a session to another agent: what its brief is made from, and the command that starts that agent.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::reader::Reader;
use super::{History, QueryError, Request, ResumeCommand, ShowRequest, host, resume};
use crate::model::session::Session;
use crate::model::transcript::Transcript;
use crate::model::warning::Warning;
use crate::redact::{Redact, Redacted};

pub struct Handoff {
    pub transcript: Transcript,
    /// Those that it or its sub-agents changed, with how often.
    pub files: Vec<(String, usize)>,
}

impl Redact for Handoff {
    fn redact(&mut self) -> bool {
        self.files.iter_mut().fold(self.transcript.redact(), |has_changed, (path, _)| path.redact() | has_changed)
    }
}

impl History<'_> {
    pub fn handoff(&self, id: &str) -> Result<Redacted<Handoff>> {
        let transcript = ShowRequest { id: id.to_owned() }.answer(self)?;
        let (mut files, mut reader) = (transcript.changed_files(), Reader::default());
        let row = if self.far.is_some() { None } else { self.locate(id)?.1 };
        let family = row.map(|row| self.index.family(row)).transpose()?.unwrap_or_default();
        for row in family.iter().skip(1) {
            let location = self.location(row)?;
            let turns = reader.turns(&location).unwrap_or_else(|failure| {
                self.warn(location.warning("the files that it changed are left out", &failure));
                Vec::new()
            });
            for (path, count) in (Transcript { session: self.at_rest(row)?, turns }).changed_files() {
                match files.iter_mut().find(|(known, _)| *known == path) {
                    Some(known) => known.1 += count,
                    None => files.push((path, count)),
                }
            }
        }
        Ok(Redacted::new(Handoff { transcript, files }))
    }

    /// The command that starts `agent` with a first prompt, where `session` ran. If that folder is gone, it starts here.
    pub fn start_command(&self, agent: &str, session: &Session, prompt: &str) -> Result<ResumeCommand> {
        let adapter = host::adapter(self.catalog, agent)?;
        let (program, arguments) =
            adapter.manifest.start.as_ref().and_then(|it| it.command.split_first()).with_context(|| {
                let name = &adapter.manifest.name;
                QueryError::Usage(format!(
                    "the adapter `{agent}` knows no way to start {name} with a prompt; leave out --to, and paste the brief"
                ))
            })?;
        ensure!(
            adapter.is_trusted,
            "the adapter `{agent}` may not start a program until you run `agents adapter trust {agent}`"
        );
        let cwd =
            [&session.cwd, &session.project].into_iter().flatten().find(|folder| Path::new(folder).is_dir()).cloned();
        if let Some(gone) = session.cwd.as_ref().filter(|&own| Some(own) != cwd.as_ref()) {
            let (gone, other) = (self.env.abbreviate(gone), cwd.as_ref().map(|cwd| self.env.abbreviate(cwd)));
            let other = other.as_deref().unwrap_or("the current folder");
            self.warn(Warning::general(format!(
                "{gone} does not exist, so {} starts in {other}",
                adapter.manifest.name
            )));
        }
        let (arguments, env) =
            (Vec::from_iter(arguments.iter().map(|it| it.replace("{prompt}", prompt))), BTreeMap::new());
        let line = resume::line(cwd.as_deref(), &env, program, &arguments);
        Ok(ResumeCommand { id: session.id.clone(), program: program.clone(), arguments, cwd, env, line })
    }
}
