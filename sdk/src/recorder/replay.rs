//! Reading one end of a running session's file through the adapter's own `read`.

use super::Recorder;
use crate::live::{self, Step};
use crate::{Adapter, Source, Timestamp};

/// How much of a file of lines is read: whole lines, up to and with the one that reaches this many bytes.
#[derive(Clone, Copy)]
pub(crate) enum Excerpt {
    Start(usize),
    End(usize),
}

pub(super) struct Replay {
    excerpt: Excerpt,
    /// Which session is meant, where the source holds many.
    session_id: Option<String>,
    /// The reader has taken the excerpt, and that left a part of the file out.
    is_partial: bool,
    pub steps: Vec<(Option<Timestamp>, Step)>,
    /// The ids of the tools that the user ran, whose results are no part of a turn.
    pub users_calls: Vec<String>,
}

impl Replay {
    pub fn add(&mut self, time: Option<Timestamp>, step: Step) {
        if !matches!(&step, Step::ToolResult(id) if self.users_calls.contains(id)) {
            self.steps.push((time, step));
        }
    }
}

impl Recorder {
    /// What an adapter makes of an excerpt, as far as it can be read. The end is read as for a transcript, and the
    /// start as for a scan.
    pub(crate) fn replayed<A: Adapter>(source: &Source, session_id: Option<&str>, excerpt: Excerpt) -> Self {
        let mut recorder = if matches!(excerpt, Excerpt::End(_)) { Self::for_transcript("") } else { Self::default() };
        recorder.replay = Some(Replay {
            excerpt,
            session_id: session_id.map(str::to_owned),
            is_partial: false,
            steps: Vec::new(),
            users_calls: Vec::new(),
        });
        if let Err(error) = A::read(source, &mut recorder) {
            crate::log!("{} cannot be read: {error}", source.path);
        }
        recorder
    }

    /// The steps, oldest first, and whether there may be earlier ones.
    pub(crate) fn into_steps(self) -> (Vec<(Option<Timestamp>, Step)>, bool) {
        self.replay.map(|replay| (replay.steps, replay.is_partial)).unwrap_or_default()
    }

    pub(crate) fn replayed_session(&self) -> Option<&str> {
        self.replay.as_ref()?.session_id.as_deref()
    }

    pub(crate) fn excerpt(&self) -> Option<Excerpt> {
        self.replay.as_ref().map(|replay| replay.excerpt)
    }

    /// The lines of this file that are to be read, unless that is all of them.
    pub(crate) fn take_excerpt(&mut self, path: &str) -> Option<Vec<u8>> {
        let replay = self.replay.as_mut()?;
        let (lines, limit): (&mut dyn Iterator<Item = _>, _) = match replay.excerpt {
            Excerpt::Start(limit) => (&mut live::first_lines(path), limit),
            Excerpt::End(limit) => (&mut live::lines_back(path), limit),
        };
        let (mut taken, mut length) = (Vec::new(), 0);
        while let Some(line) = (length < limit).then(|| lines.next()).flatten() {
            length += line.len();
            taken.push(line);
        }
        replay.is_partial = length >= limit;
        if matches!(replay.excerpt, Excerpt::End(_)) {
            taken.reverse();
        }
        Some(taken.join(&b'\n'))
    }
}
