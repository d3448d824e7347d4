//! What each key does. Letters always go to the search, so commands are on other keys.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::picker::{Facet, Picker};
use super::query::Query;
use super::reply::Reply;
use super::state::{Dashboard, Intent, Overlay, Page};

/// The page that `?` shows.
pub const HELP: &[(&str, &str)] = &[
    ("type", "Search titles and all that was said, best first"),
    ("Ctrl E", "Search for the exact words, newest first, and back"),
    ("Enter", "Resume the session, or go to its tmux pane"),
    ("Ctrl R", "Answer a waiting agent, or send one a prompt"),
    ("↑ ↓", "Select; also PgUp, PgDn, Home and End"),
    ("Tab", "Give the transcript the whole screen, and back"),
    ("Shift ↑ ↓", "Scroll the transcript"),
    ("← →", "Previous or next hit; without a search, prompt"),
    ("Ctrl O", "Unfold long output, and fold it again"),
    ("Ctrl P", "Keep one project"),
    ("Ctrl A", "Keep one agent (or Ctrl P, then Tab)"),
    ("Ctrl F", "Its changed files; pick one to see who changed it"),
    ("Ctrl T", "Hand the session to another agent"),
    ("Ctrl W, U", "Erase a word, or the whole search"),
    ("! or F2", "Warnings"),
    ("? or F1", "These keys"),
    ("Esc", "Clear the search, then the filters, then quit"),
    ("Ctrl C", "Quit"),
];

/// How many lines Shift and an arrow scroll.
const NUDGE: isize = 3;

pub fn handle(dashboard: &mut Dashboard, event: Event) -> Option<Intent> {
    let key = event.as_key_press_event();
    if key.is_none() && !event.is_paste() {
        return None;
    }
    dashboard.message = None;
    match key.and_then(control) {
        Some('c' | 'd' | 'q') => return Some(Intent::Quit),
        Some('l') => return Some(Intent::Redraw),
        _ if let Some(Overlay::Reply(reply)) = &mut dashboard.overlay => {
            let typing = reply.handle(&event);
            if typing.is_some() || key.is_some_and(|key| key.code == KeyCode::Esc) {
                dashboard.overlay = None;
            }
            return typing.map(Intent::Type);
        }
        Some('r') => match Reply::to(dashboard.list.selected_session()?) {
            Ok(reply) => dashboard.overlay = Some(Overlay::Reply(reply.into())),
            Err(obstacle) => dashboard.message = Some(obstacle.to_owned()),
        },
        Some('p') => pick(dashboard, Facet::Project),
        Some('a') => pick(dashboard, Facet::Agent),
        Some('f') => pick(dashboard, Facet::File),
        Some('t') => pick(dashboard, Facet::Successor),
        Some('e') => dashboard.narrow(|list| list.is_exact ^= true),
        _ => match dashboard.overlay.take() {
            Some(Overlay::Picker(picker))
                if picker.facet == Facet::Successor && key.is_some_and(|key| key.code == KeyCode::Enter) =>
            {
                return dashboard.hand_off(picker.matching().get(picker.selected)?.value.clone()?);
            }
            Some(Overlay::Picker(picker)) => in_picker(dashboard, picker, &event),
            Some(Overlay::Page(page, top)) => {
                let lines = key.and_then(|key| motion(key, dashboard.list_height));
                dashboard.overlay = lines.map(|lines| Overlay::Page(page, top.saturating_add_signed(lines)));
            }
            Some(Overlay::Reply(_)) | None => return in_main(dashboard, &event),
        },
    }
    None
}

fn in_main(dashboard: &mut Dashboard, event: &Event) -> Option<Intent> {
    let key = event.as_key_press_event().unwrap_or(KeyCode::Null.into());
    let (is_blank, is_shifted) = (dashboard.list.query.text().is_empty(), key.modifiers.contains(KeyModifiers::SHIFT));
    let height = if dashboard.is_reading || is_shifted { dashboard.preview.height } else { dashboard.list_height };
    match (key.code, motion(key, height)) {
        (KeyCode::Up | KeyCode::Down, Some(lines)) if is_shifted => dashboard.preview.scroll(lines * NUDGE),
        (_, Some(lines)) if dashboard.is_reading || is_shifted => dashboard.preview.scroll(lines),
        (_, Some(rows)) => dashboard.list.step(rows),
        (KeyCode::Enter, _) => return dashboard.resume(),
        (KeyCode::Esc, _) => return dashboard.back(),
        (KeyCode::Tab | KeyCode::BackTab, _) => dashboard.is_reading ^= true,
        (KeyCode::Left | KeyCode::Right, _) => dashboard.preview.jump(key.code == KeyCode::Right),
        (KeyCode::F(1), _) => open(dashboard, Page::Keys),
        (KeyCode::F(2), _) => open(dashboard, Page::Warnings),
        (KeyCode::Char('?'), _) if is_blank => open(dashboard, Page::Keys),
        (KeyCode::Char('!'), _) if is_blank => open(dashboard, Page::Warnings),
        // Many hands start a search with a slash, and a path is found without its first.
        (KeyCode::Char('/'), _) if is_blank => {}
        _ if control(key) == Some('o') => dashboard.folds ^= true,
        _ => {
            dashboard.ask(edited(&dashboard.list.query, event)?);
            dashboard.is_reading = false;
        }
    }
    None
}

fn in_picker(dashboard: &mut Dashboard, mut picker: Picker, event: &Event) {
    let key = event.as_key_press_event().unwrap_or(KeyCode::Null.into());
    match (key.code, motion(key, dashboard.list_height), edited(&picker.query, event)) {
        (KeyCode::Esc, ..) => return,
        (KeyCode::Tab | KeyCode::BackTab, ..) => return pick(dashboard, picker.facet.other()),
        (KeyCode::Enter, ..) => {
            if let Some(choice) = picker.matching().get(picker.selected) {
                return dashboard.narrow(|list| {
                    picker.facet.filter(&mut list.filters).clone_from(&choice.value);
                    // What led to one session would hide the others that changed its file.
                    if picker.facet == Facet::File && choice.value.is_some() {
                        (list.query, list.filters.agent) = Default::default();
                    }
                });
            }
        }
        (_, Some(rows), _) => picker.step(rows),
        (_, _, Some(query)) => (picker.query, picker.selected) = (query, 0),
        _ => {}
    }
    dashboard.overlay = Some(Overlay::Picker(picker));
}

fn pick(dashboard: &mut Dashboard, facet: Facet) {
    let (list, files) = (&dashboard.list, &dashboard.preview.document.files);
    let picker = match facet {
        Facet::File if files.is_empty() => return dashboard.message = Some("This session changed no file".to_owned()),
        Facet::Successor => {
            let Some(session) = list.selected_session() else { return };
            dashboard.handed = Some(session.id.clone());
            Picker::of_successors(&dashboard.successors)
        }
        Facet::File => Picker::of_files(files, &dashboard.env),
        _ => Picker::new(facet, list, &dashboard.env),
    };
    (dashboard.overlay, dashboard.is_reading) =
        (Some(Overlay::Picker(picker)), dashboard.is_reading && facet != Facet::File);
}

fn open(dashboard: &mut Dashboard, page: Page) {
    dashboard.overlay = Some(Overlay::Page(page, 0));
}

/// The letter that was pressed with Ctrl. With Alt as well it is AltGr, which types.
fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers == KeyModifiers::CONTROL)
}

/// How far a key moves in something that shows `height` lines.
fn motion(key: KeyEvent, height: usize) -> Option<isize> {
    let page = height.saturating_sub(2).max(1) as isize;
    match key.code {
        KeyCode::Up => Some(-1),
        KeyCode::Down => Some(1),
        KeyCode::PageUp => Some(-page),
        KeyCode::PageDown => Some(page),
        KeyCode::Home => Some(isize::MIN),
        KeyCode::End => Some(isize::MAX),
        _ => None,
    }
}

/// The query after an event that edits it.
fn edited(query: &Query, event: &Event) -> Option<Query> {
    let text = query.text();
    if let Event::Paste(pasted) = event {
        return Some(Query::new(&format!("{text}{}", pasted.trim())));
    }
    let key = event.as_key_press_event()?;
    let without_word = || text.trim_end().trim_end_matches(|c: char| !c.is_whitespace());
    Some(match (key.code, control(key)) {
        (_, Some('u')) => Query::default(),
        (_, Some('w')) => Query::new(without_word()),
        (KeyCode::Backspace, _) if key.modifiers == KeyModifiers::ALT => Query::new(without_word()),
        (KeyCode::Backspace, _) | (_, Some('h')) => Query::new(text.strip_suffix(|_| true)?),
        (KeyCode::Char(letter), None) => Query::new(&format!("{text}{letter}")),
        _ => return None,
    })
}
