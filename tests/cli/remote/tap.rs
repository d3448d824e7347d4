//! A port on loopback that relays each connection, counts its bytes, and can be made to fail.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub struct Tap {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    bytes: AtomicUsize,
    clients: Mutex<Vec<TcpStream>>,
    is_frozen: AtomicBool,
}

impl Tap {
    /// `connect` gives the far end of each connection.
    pub fn start(connect: impl Fn() -> Option<(Box<dyn Read + Send>, Box<dyn Write + Send>)> + Send + 'static) -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(State::default()));
        let tap = Self { port: listener.local_addr().unwrap().port(), state: state.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some((output, input)) = connect() else { continue };
                client.set_nodelay(true).unwrap();
                let [read, write, end] = [(); 3].map(|()| client.try_clone().unwrap());
                state.clients.lock().unwrap().push(client);
                let (up, down) = (state.clone(), state.clone());
                std::thread::spawn(move || up.relay(read, input));
                std::thread::spawn(move || (down.relay(output, write), end.shutdown(Shutdown::Both)));
            }
        });
        tap
    }

    /// Both ways together.
    pub fn bytes(&self) -> usize {
        self.state.bytes.load(Relaxed)
    }

    /// How many bytes cross during `work`.
    pub fn bytes_of(&self, work: impl FnOnce()) -> usize {
        let before = self.bytes();
        work();
        self.bytes() - before
    }

    /// How many there have been.
    pub fn connections(&self) -> usize {
        self.state.clients.lock().unwrap().len()
    }

    /// While it is frozen, nothing crosses and nothing ends.
    pub fn freeze(&self, is_frozen: bool) {
        self.state.is_frozen.store(is_frozen, Relaxed);
    }

    pub fn cut(&self) {
        self.state.clients.lock().unwrap().iter().for_each(|client| drop(client.shutdown(Shutdown::Both)));
    }
}

impl State {
    fn relay(&self, mut from: impl Read, mut to: impl Write) -> Option<()> {
        let mut buffer = [0; 16 << 10];
        loop {
            let length = from.read(&mut buffer).ok().filter(|&length| length > 0)?;
            while self.is_frozen.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(20));
            }
            self.bytes.fetch_add(length, Relaxed);
            to.write_all(&buffer[..length]).ok()?;
        }
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.freeze(false);
        self.cut();
    }
}
