//! A world as a machine that can be logged into. Each connection gets an `sshd` of its own, which ends with it.

use std::process::{Command, Stdio};

use super::Tap;
use crate::world::{World, binary};

pub struct Machine {
    pub tap: Tap,
    key: String,
}

impl Machine {
    /// Whoever logs in has `far`'s home and environment, runs its `.profile`, and finds `agents` in `~/.local/bin`.
    pub fn serve(far: &World) -> Self {
        if rustix::process::geteuid().is_root() {
            // Where a privileged sshd confines itself. Its service would make it.
            std::fs::create_dir_all("/run/sshd").unwrap();
        }
        far.link(".local/bin/agents", binary());
        far.write(".profile", "");
        let (home, key) = (far.home().display().to_string(), far.path(".key").display().to_string());
        assert!(
            far.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]).status().unwrap().success()
        );
        let shell = format!(
            "exec env -i {} PATH=/usr/bin:/bin TERM=xterm sh -c \". ./.profile; $SSH_ORIGINAL_COMMAND\"",
            far.assignments()
        );
        let login = far.script(".login", &format!("cd '{home}' && {shell}"));
        let settings = format!(
            "HostKey {key}\nAuthorizedKeysFile {key}.pub\nForceCommand {}\nSetEnv HOME={home}\nStrictModes no\nUsePAM no\n\
             PermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nKexAlgorithms curve25519-sha256\n",
            login.display()
        );
        let settings = far.write(".sshd_config", settings);
        let tap = Tap::start(move || {
            let mut command = Command::new("/usr/sbin/sshd");
            command.env_clear().args(["-i", "-e", "-f"]).arg(&settings);
            let mut sshd = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("sshd should be installed");
            let (output, input) = (sshd.stdout.take(), sshd.stdin.take());
            std::thread::spawn(move || sshd.wait());
            Some((Box::new(output?), Box::new(input?)))
        });
        Self { tap, key }
    }

    /// Makes it a remote of `near`, which must be [`with_ssh`].
    pub fn add_to(&self, near: &World, name: &str, flags: &[&str]) {
        let (port, key) = (self.tap.port, &self.key);
        near.append(".ssh/config", format!("Host {name}-host\nHostName 127.0.0.1\nPort {port}\nIdentityFile {key}\n"));
        near.stdout(&[&["remote", "add", name, &format!("ssh://{name}-host")], flags].concat());
    }
}

/// A world whose `ssh` reads its own configuration, which the real one would look for in the user's real home.
pub fn with_ssh(mut world: World) -> World {
    let own = "IdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n";
    let config = world.write(".ssh/config", own);
    world.script(".ssh/bin/ssh", &format!("exec /usr/bin/ssh -F '{}' \"$@\"", config.display()));
    world.set("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", world.path(".ssh/bin").display()));
    world
}

/// A new world, of which `far` is the remote `box`.
pub fn near_to(far: &World) -> (World, Machine) {
    let (near, machine) = (with_ssh(World::new()), Machine::serve(far));
    machine.add_to(&near, "box", &[]);
    (near, machine)
}
