//! A PostgreSQL server with TLS, a database `team`, and two members: `ann`, who owns it, and `bob`.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::Tap;
use crate::world::{Outcome, World};

pub const PASSWORD: &str = "tiger:lily";

/// The user `nobody`, since the server refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Server {
    folder: TempDir,
    port: u16,
    /// What members connect through.
    pub tap: Tap,
}

/// Tells the server when the client has gone.
struct Upstream(TcpStream);

impl Server {
    pub fn start() -> Self {
        let (folder, port) =
            (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
        let tap = Tap::start(move || {
            let stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
            stream.set_nodelay(true).ok()?;
            Some((Box::new(stream.try_clone().ok()?), Box::new(Upstream(stream))))
        });
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Self { folder, port, tap };
        server.run("initdb", "-D data -U admin -N -E UTF8 --no-locale --auth-local trust --auth-host scram-sha-256");
        let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=team -addext subjectAltName=IP:127.0.0.1";
        server.run("openssl", &format!("{certificate} -keyout data/server.key -out data/server.crt"));
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nssl = on\nfsync = off\nshared_buffers = 32MB\n",
            server.folder.path().display()
        );
        std::fs::write(server.folder.path().join("data/postgresql.conf"), settings).unwrap();
        server.run("pg_ctl", "start -D data -l log");
        let roles = format!("CREATE ROLE ann LOGIN PASSWORD '{PASSWORD}'; CREATE ROLE bob LOGIN PASSWORD '{PASSWORD}'");
        let made =
            Outcome::of(server.psql("admin", "postgres").args(["-c", &roles, "-c", "CREATE DATABASE team OWNER ann"]));
        assert_eq!(made.status, 0, "{made:?}");
        server
    }

    pub fn url(&self, member: &str) -> String {
        format!("postgres://{member}@127.0.0.1:{}/team", self.tap.port)
    }

    /// Makes a world the `machine` of a member, with this server as its remote `team`.
    pub fn admit(&self, mut world: World, member: &str, machine: &str) -> World {
        let config = std::fs::read_to_string(world.path(".config/agents/config.toml")).unwrap_or_default();
        world.write(".config/agents/config.toml", format!("machine = '{machine}'\n{config}"));
        world.set("PGPASSWORD", PASSWORD).stdout(&["remote", "add", "team", &self.url(member)]);
        world
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("data/server.crt")
    }

    /// As a crash would.
    pub fn restart(&self) {
        self.run("pg_ctl", "restart -D data -l log -m immediate");
    }

    pub fn stop(&self) {
        self.command("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]).output().ok();
    }

    pub fn sql(&self, role: &str, sql: &str) -> Outcome {
        Outcome::of(self.psql(role, "team").args(["-c", sql]))
    }

    /// What a statement prints.
    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        let outcome = self.sql("admin", sql);
        assert_eq!(outcome.status, 0, "{outcome:?}");
        outcome.stdout.trim().to_owned()
    }

    /// As SQL, for any version of the server.
    pub fn dump(&self) -> String {
        Outcome::of(self.client("pg_dump", "admin", "team").arg("--inserts")).stdout
    }

    pub fn psql(&self, role: &str, database: &str) -> Command {
        let mut command = self.client("psql", role, database);
        command.args(["-X", "-At", "-v", "ON_ERROR_STOP=1"]);
        command
    }

    fn client(&self, program: &str, role: &str, database: &str) -> Command {
        let mut command = self.command(program);
        command.arg("-h").arg(self.folder.path()).args(["-p", &self.port.to_string(), "-U", role, "-d", database]);
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &str) {
        let outcome = Outcome::of(self.command(program).args(arguments.split(' ')));
        assert_eq!(outcome.status, 0, "{outcome:?} {:?}", std::fs::read_to_string(self.folder.path().join("log")));
    }

    fn command(&self, program: &str) -> Command {
        // Debian keeps them off PATH.
        let versions =
            std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|it| it.path().join("bin"));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = versions
            .filter(|folder| folder.join("initdb").exists())
            .max()
            .into_iter()
            .chain(std::env::split_paths(&path));
        let found = folders.map(|folder| folder.join(program)).find(|path| path.exists());
        let mut command = Command::new(found.unwrap_or_else(|| panic!("{program} should be installed")));
        command.env_clear().env("HOME", self.folder.path()).current_dir(self.folder.path());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        crate::deadline::reset_signals(&mut command);
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

impl std::io::Write for Upstream {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.0.shutdown(Shutdown::Write).ok();
    }
}
