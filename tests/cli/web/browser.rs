//! One headless Chromium, driven through WebDriver, that the tests take turns with.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::viewer::{PATIENCE, Viewer, client, json_of};

/// Runs the driver until the tests end and so close its input; then ends its own process group, and tidies up.
const KEEPER: &str = r#""$0" --port=0 & trap '' TERM; read -r _; kill 0; wait; sleep 1; rm -rf "$HOME""#;

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub const END: &str = "\u{e010}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    _keeper: Child,
    /// The address of the WebDriver session.
    session: String,
}

/// The browser, on a blank page. None if the user has chosen to do without.
pub fn browser() -> Option<MutexGuard<'static, Browser>> {
    static BROWSER: OnceLock<Mutex<Browser>> = OnceLock::new();
    if std::env::var_os("AGENTS_TEST_NO_BROWSER").is_some() {
        return None;
    }
    let browser = BROWSER.get_or_init(|| Mutex::new(Browser::start())).lock().unwrap_or_else(PoisonError::into_inner);
    browser.go("about:blank");
    browser.resize(1100);
    browser.complaints();
    Some(browser)
}

fn program(variable: &str, names: &[&str]) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let candidates = names.iter().flat_map(|name| std::env::split_paths(&path).map(move |folder| folder.join(name)));
    let found = std::env::var_os(variable).map(PathBuf::from).into_iter().chain(candidates).find(|it| it.is_file());
    found.unwrap_or_else(|| {
        panic!(
            "{} was not found. Install Chromium and its driver (on Debian: apt-get install chromium chromium-driver), \
             or name it in {variable}, or set AGENTS_TEST_NO_BROWSER=1 to skip the browser tests",
            names[0]
        )
    })
}

impl Browser {
    fn start() -> Self {
        let chromium = program("AGENTS_TEST_CHROMIUM", &["chromium", "chromium-browser", "google-chrome"]);
        let driver = program("AGENTS_TEST_CHROMEDRIVER", &["chromedriver"]);
        let home = tempfile::tempdir().unwrap().keep();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", KEEPER]).arg(driver).process_group(0);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &home).env("TMPDIR", &home);
        let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (sender, port) = std::sync::mpsc::channel();
        let said = BufReader::new(keeper.stdout.take().unwrap()).lines().map_while(Result::ok);
        let ports = said.filter_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        std::thread::spawn(move || ports.for_each(|port| drop(sender.send(port))));
        let port = port.recv_timeout(PATIENCE).expect("chromedriver should start");

        // As root, Chromium starts only without its sandbox.
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let options = json!({"binary": chromium, "args": FLAGS.iter().copied().chain(as_root).collect::<Vec<_>>()});
        let wishes = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "WARNING"}});
        let mut browser = Self { _keeper: keeper, session: format!("http://127.0.0.1:{port}/session") };
        let answer = browser.command("", json!({"capabilities": {"alwaysMatch": wishes}}));
        browser.session += &format!("/{}", answer["sessionId"].as_str().unwrap());
        browser
    }

    pub fn go(&self, address: &str) {
        self.command("/url", json!({"url": address}));
    }

    /// Opens a page as the printed address would.
    pub fn open(&self, viewer: &Viewer, path: &str) {
        let joint = if path.contains('?') { '&' } else { '?' };
        self.go(&format!("{}{path}{joint}token={}", viewer.origin, viewer.token));
    }

    pub fn resize(&self, width: u32) {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.command("/goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": size}));
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select one element and all.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let helpers = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];";
        self.command("/execute/sync", json!({"script": format!("{helpers} return {expression}"), "args": []}))
    }

    /// All the text of an element, folded or not.
    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.value(&format!("$({selector:?}).textContent")).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let deadline = Instant::now() + PATIENCE / 3;
        while self.value(&format!("Boolean({condition})")) != true {
            assert!(Instant::now() < deadline, "never true: {condition}\n{}", self.value("document.body.innerText"));
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    #[track_caller]
    pub fn wait_until_seen(&self, selector: &str) {
        let in_view = "((box) => box && box.top >= 0 && box.top < innerHeight)";
        self.wait_until(&format!("{in_view}($({selector:?})?.getBoundingClientRect())"));
    }

    /// A page that updates itself may replace the element between its being found and clicked. It is then found again.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let outcome = crate::wait::eventually(|| {
            let element = self.command("/element", json!({"using": "css selector", "value": selector}));
            let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
            let answer = json_of(client().post(format!("{}/element/{id}/click", self.session)).send("{}").unwrap());
            Some(answer["value"].clone()).filter(|outcome| outcome["error"] != "stale element reference")
        });
        assert_eq!(outcome, Value::Null, "{selector}");
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.command("/actions", json!({"actions": [keyboard]}));
    }

    /// Turns the mouse's wheel, over the middle of the page.
    pub fn wheel(&self, pixels: i32) {
        let turn = json!({"type": "scroll", "x": 400, "y": 400, "deltaX": 0, "deltaY": pixels});
        self.command("/actions", json!({"actions": [{"type": "wheel", "id": "wheel", "actions": [turn]}]}));
    }

    /// `back` or `refresh`.
    pub fn navigate(&self, how: &str) {
        self.command(&format!("/{how}"), json!({}));
    }

    /// The script errors and policy violations since this was last asked. A fetch cut short by leaving is neither.
    pub fn complaints(&self) -> Vec<Value> {
        let log: Vec<Value> = serde_json::from_value(self.command("/se/log", json!({"type": "browser"}))).unwrap();
        log.into_iter().filter(|entry| entry["level"] == "SEVERE").collect()
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        let response = client().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let (status, mut answer) = (response.status(), json_of(response));
        assert_eq!(status, 200, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }
}
