//! A transcript as lines for a terminal.

use anstyle::Style;
use jiff::tz::TimeZone;

use super::styled::{BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW, agent_style, wrapping};
use super::words;
use crate::model::patch;
use crate::model::session::Session;
use crate::model::text::counted;
use crate::model::transcript::{Block, Image, Role, TodoStatus, ToolCall, ToolStatus, Turn, View};

/// How many lines of thinking, of a diff or of a tool's output stay when they are folded.
const FOLDED_LINES: usize = 10;

#[derive(Clone)]
pub struct Layout {
    /// Where lines are wrapped, if they are.
    pub width: Option<usize>,
    /// Whether long thinking and tool output are cut short.
    pub folds: bool,
    /// Whether injected text is shown, and not just mentioned.
    pub injected: bool,
    pub zone: TimeZone,
}

impl Layout {
    /// The title and the facts.
    pub fn heading(&self, session: &Session) -> Vec<Line> {
        let mut page = Page { layout: self, lines: Vec::new() };
        page.text("", BOLD, words::title(session));
        let facts = words::facts(session, &self.zone);
        let column = facts.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        page.lines.extend(
            facts.into_iter().map(|(label, value)| Line::new(DIM, format!("{label:column$}  ")).add(PLAIN, value)),
        );
        page.lines
    }

    /// One turn, after a blank line.
    pub fn turn(&self, session: &Session, turn: &Turn) -> Vec<Line> {
        let mut page = Page { layout: self, lines: vec![Line::default(), self.turn_heading(session, turn)] };
        if turn.role != Role::Injected || self.injected {
            turn.blocks.iter().for_each(|block| page.block(turn.role, block));
        }
        page.lines
    }

    /// One block, without the heading of its turn.
    pub fn block(&self, role: Role, block: &Block) -> Vec<Line> {
        let mut page = Page { layout: self, lines: Vec::new() };
        page.block(role, block);
        page.lines
    }

    fn turn_heading(&self, session: &Session, turn: &Turn) -> Line {
        let style = match turn.role {
            Role::User | Role::Task => BOLD,
            Role::Agent => agent_style(&session.agent).bold(),
            Role::Injected | Role::Notice => DIM,
            Role::Damaged => RED.bold(),
        };
        let notes = [
            turn.time.map(|time| words::clock(time, session.started_at, &self.zone)),
            turn.usage.map(|usage| format!("{} tokens", words::tokens(&usage))),
            turn.inherited.then(|| "inherited".to_owned()),
            (turn.role == Role::Injected && !self.injected).then(|| "hidden".to_owned()),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!(" · {note}")).collect();
        Line::new(DIM, format!("#{} ", turn.number)).add(style, turn.role.label(&session.agent_name)).add(DIM, notes)
    }
}

struct Page<'a> {
    layout: &'a Layout,
    lines: Vec<Line>,
}

impl Page<'_> {
    fn block(&mut self, role: Role, block: &Block) {
        match block {
            Block::Text { text } => {
                self.text("  ", if matches!(role, Role::Injected | Role::Notice) { DIM } else { PLAIN }, text)
            }
            Block::Thinking { text } => self.folded("  ┆ ", |page| page.text("  ┆ ", DIM.italic(), text)),
            Block::Image(image) => self.image("  ", image),
            Block::ToolCall(call) => self.tool_call(call),
        }
    }

    fn tool_call(&mut self, call: &ToolCall) {
        let (mark, style) = match call.status {
            ToolStatus::Done => ("✓", GREEN),
            ToolStatus::Failed => ("✗", RED),
            ToolStatus::Pending => ("…", YELLOW),
            ToolStatus::Cancelled => ("⊘", YELLOW),
        };
        let mut heading = Line::new(style, format!("  {mark} ")).add(BOLD, &call.name);
        if !call.summary.is_empty() && !matches!(call.view, View::Shell { .. }) {
            heading = heading.add(PLAIN, format!("  {}", call.summary));
        }
        let outcome = match (&call.view, call.status) {
            (View::Shell { exit_code: Some(code), .. }, _) if *code != 0 => format!("  (exit {code})"),
            (_, ToolStatus::Done) => String::new(),
            (_, status) => format!("  ({})", status.name()),
        };
        let room = self.layout.width.map_or(usize::MAX, |width| width.saturating_sub(outcome.len()));
        let is_summary_whole = heading.width() <= room;
        self.lines.push(heading.cut(room).add(style, outcome));
        let is_said = |text: &str| is_summary_whole && text == call.summary;
        self.folded("    ", |page| {
            page.view(&call.view, is_said);
            for (key, value) in call.other_arguments().into_iter().filter(|(_, value)| !is_said(value)) {
                page.text("    ", DIM, &if key.is_empty() { value.into_owned() } else { format!("{key}: {value}") });
            }
        });
        self.folded("    │ ", |page| page.text("    │ ", DIM, call.output.as_deref().unwrap_or_default()));
        call.images.iter().for_each(|image| self.image("    ", image));
    }

    fn view(&mut self, view: &View, is_said: impl Fn(&str) -> bool) {
        match view {
            View::Shell { command, .. } => self.text("    ", CYAN, &format!("$ {command}")),
            View::Diff { files } => {
                for file in files {
                    if !is_said(&file.heading()) {
                        self.text("    ", BOLD, &file.heading());
                    }
                    for (kind, line) in patch::lines(&file.patch) {
                        let style = patch_style(kind);
                        self.line("    ", style, line);
                    }
                }
            }
            View::Todo { items } => {
                for item in items {
                    let (mark, style) = match item.status {
                        TodoStatus::Pending => (' ', PLAIN),
                        TodoStatus::Active => ('>', BOLD),
                        TodoStatus::Done => ('x', DIM),
                        TodoStatus::Cancelled => ('-', DIM),
                    };
                    self.text("    ", style, &format!("[{mark}] {}", item.text));
                }
            }
            _ => view.texts().into_iter().filter(|text| !is_said(text)).for_each(|text| self.text("    ", PLAIN, text)),
        }
        if let View::Subagent { id: Some(id), .. } = view {
            self.lines.push(Line::new(DIM, format!("    → {id}")));
        }
    }

    fn image(&mut self, margin: &str, image: &Image) {
        self.line(
            margin,
            DIM,
            &format!(
                "[image, {}, {} kB]",
                image.media_type,
                (image.data.len().max(image.omitted) / 4 * 3).div_ceil(1000)
            ),
        );
    }

    fn folded(&mut self, margin: &str, write: impl FnOnce(&mut Self)) {
        let end = self.lines.len() + FOLDED_LINES;
        write(self);
        if self.layout.folds && self.lines.len() > end + 1 {
            let hidden = self.lines.drain(end..).count();
            self.lines.push(Line::new(DIM, format!("{margin}… {}", counted(hidden, "more line"))));
        }
    }

    fn text(&mut self, margin: &str, style: Style, text: &str) {
        text.trim_end().trim_start_matches('\n').lines().for_each(|line| self.line(margin, style, line));
    }

    fn line(&mut self, margin: &str, style: Style, text: &str) {
        let mut push = |text: &str| {
            self.lines.push(Line::new(DIM, if text.is_empty() { margin.trim_end() } else { margin }).add(style, text));
        };
        match self.layout.width {
            Some(width) => {
                let room = width.saturating_sub(margin.chars().count()).max(10);
                textwrap::wrap(&text.replace('\t', "    "), wrapping(room)).iter().for_each(|line| push(line));
            }
            None => push(text),
        }
    }
}

pub fn patch_style(kind: patch::Kind) -> anstyle::Style {
    match kind {
        patch::Kind::Added => GREEN,
        patch::Kind::Removed => RED,
        patch::Kind::Heading => CYAN,
        patch::Kind::Kept => PLAIN,
    }
}
