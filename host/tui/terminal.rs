//! Taking the terminal, and giving it back however the program ends.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use ratatui::crossterm::{cursor, execute};
use ratatui::style::Color;

use super::Event;

/// ratatui's is never dropped, because that panics when the terminal has hung up. The keyboard is read while the `Arc` lives.
pub struct Terminal(ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>, Arc<()>);

impl Terminal {
    /// Takes the screen, and sends what is typed to `events`.
    pub fn take(events: Sender<Event>) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // The lock keeps the drawing thread off the restored screen.
            let _stdout = io::stdout().lock();
            restore();
            report(panic);
            std::process::exit(101);
        }));
        #[cfg(unix)]
        restore_on_signals()?;
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let terminal = Self(ManuallyDrop::new(ratatui::Terminal::new(backend)?), Arc::new(()));
        enable_raw_mode()?;
        // Without bracketed paste, a pasted newline would resume a session.
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        let is_held = Arc::downgrade(&terminal.1);
        thread::spawn(move || {
            if let Err(error) = read_keys(&events, &is_held) {
                events.send(Event::Broken(format!("cannot read the keyboard: {error}"))).ok();
            }
        });
        Ok(terminal)
    }

    pub fn draw(&mut self, color: bool, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let draw = |frame: &mut Frame| {
            view(frame);
            if !color {
                frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
            }
        };
        self.0.draw(draw).map(drop)
    }

    /// Makes the next frame be drawn whole, over whatever another program wrote.
    pub fn forget(&mut self) -> io::Result<()> {
        let area = self.0.get_frame().area();
        self.0.resize(area)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Stops with the dashboard: where a resumed agent cannot replace this process, it must still get the keys.
fn read_keys(events: &Sender<Event>, is_held: &Weak<()>) -> io::Result<()> {
    while is_held.strong_count() > 0 {
        if event::poll(Duration::from_millis(250))? {
            events.send(Event::Input(event::read()?)).ok();
        }
    }
    Ok(())
}

/// Failures are ignored, since the terminal may be gone.
fn restore() {
    execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show).ok();
    disable_raw_mode().ok();
}

#[cfg(unix)]
fn restore_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        for signal in &mut signals {
            let _stdout = io::stdout().lock();
            restore();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    });
    Ok(())
}
