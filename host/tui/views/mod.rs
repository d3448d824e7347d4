//! Drawing the state. Nothing here takes longer for a longer list or transcript than fits the screen.

mod bars;
mod list;
mod overlay;
mod paint;
mod preview;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::state::Dashboard;
use crate::render::styled::{DIM, Line, YELLOW};

/// From this many columns on, the preview is beside the list.
const WIDE: u16 = 120;

/// Under this many lines for both, the list is shown alone.
const TALL: u16 = 12;

pub fn draw(frame: &mut Frame, dashboard: &mut Dashboard) {
    let notice = dashboard.notice.as_ref().filter(|_| !dashboard.is_reading && frame.area().height > TALL);
    let rows = [Length(1), Fill(1), Length(notice.is_some().into()), Length(1)];
    let [top, body, above_keys, bottom] = Layout::vertical(rows).areas(frame.area());
    paint::lines(frame, above_keys, notice.map(|it| Line::new(YELLOW, format!(" {it}")).cut(above_keys.width.into())));
    let [list, preview] = if dashboard.is_reading {
        [Rect::ZERO, body]
    } else if body.width >= WIDE {
        let [list, rule, preview] = Layout::horizontal([Fill(1), Length(1), Fill(1)]).areas(body);
        let strokes = std::iter::once("┬").chain(std::iter::repeat("│"));
        paint::lines(frame, rule, strokes.map(|stroke| Line::new(DIM, stroke)));
        [list, preview]
    } else if body.height >= TALL {
        Layout::vertical([Fill(1), Fill(1)]).areas(body)
    } else {
        [body, Rect::ZERO]
    };
    bars::prompt(frame, top, dashboard);
    list::draw(frame, list, dashboard);
    preview::draw(frame, preview, dashboard);
    bars::footer(frame, bottom, dashboard);
    overlay::draw(frame, body, dashboard);
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

    use super::*;
    use crate::config::Environment;
    use crate::model::live::{Live, State};
    use crate::model::session::Session;
    use crate::tui::keys;
    use crate::tui::list::Entry;
    use crate::tui::workers::News;

    #[test]
    fn every_view_can_be_drawn_at_any_size() {
        let mut dashboard = Dashboard::new(Environment::new("/h".into(), "/h".into(), []), Vec::new());
        let live =
            Live { question: Some("続けますか?".into()), choices: vec!["Yes".into(); 9], ..Live::default() };
        let title = Some("日本語の長い題名 ".repeat(9));
        let waiting = Session { id: "w".into(), state: State::Waiting, live: Some(live), title, ..Session::default() };
        dashboard.learn(News::Live(vec![Entry::new(waiting)]));
        dashboard.learn(News::History((0..50).map(|_| Entry::new(Session::default())).collect()));
        let codes = [KeyCode::Tab, KeyCode::Tab, KeyCode::End, KeyCode::F(1), KeyCode::End, KeyCode::Esc];
        let project = KeyEvent::new(KeyCode::Char('p'), KeyModifiers::CONTROL);
        let typed = "本語の長い題名".chars().map(|letter| KeyEvent::from(KeyCode::Char(letter)));
        for key in codes.map(KeyEvent::from).into_iter().chain(typed).chain([project]) {
            keys::handle(&mut dashboard, Event::Key(key));
            for (width, height) in
                [(0, 0), (1, 1), (2, 30), (7, 3), (20, 5), (40, 14), (120, 3), (9, 2), (120, 4), (80, 24)]
            {
                let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
                terminal.draw(|frame| draw(frame, &mut dashboard)).unwrap();
                let drawn: String = terminal.backend().buffer().content.iter().map(|cell| cell.symbol()).collect();
                assert_eq!(drawn.contains("1 waiting"), width >= 40, "{width} by {height}");
            }
        }
    }
}
