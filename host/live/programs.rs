//! What a process is, going by its names.

use super::system::Entry;
use crate::model::project::name as file_name;

const INTERPRETERS: &[&str] = &["node", "nodejs", "bun", "deno", "python", "pypy", "ruby", "perl"];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "nu", "csh", "tcsh", "pwsh", "xonsh"];
const ENDINGS: &[&str] = &[".exe", ".js", ".mjs", ".cjs", ".py"];

/// Programs that show text from elsewhere, which may be an agent's.
#[rustfmt::skip]
const VIEWERS: &[&str] = &[
    "agents", "tmux", "screen", "zellij", "watch", "top", "htop", "btop",
    "less", "more", "most", "pager", "man", "info", "bat", "glow", "fzf", "tig", "lazygit", "gitui",
    "vi", "view", "vim", "nvim", "editor", "emacs", "emacsclient", "nano", "pico", "micro", "hx", "helix", "kak",
    "mc", "ranger", "yazi", "lf", "nnn",
];

/// The options of interpreters whose value is not the script.
const OPTIONS_WITH_VALUE: &[&str] = &["-r", "--require", "--import", "--loader", "--preload", "-W", "-X"];

/// The options after which an interpreter runs no script.
const OPTIONS_WITH_CODE: &[&str] = &["-c", "-e", "-p", "--eval", "--print"];

impl Entry {
    /// Its name, its program, and the script that it interprets.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [Some(&*self.name), self.program(), self.script()].into_iter().flatten().map(without_ending)
    }

    pub fn is_shell(&self) -> bool {
        self.program().is_some_and(|program| SHELLS.contains(&program.trim_start_matches('-')))
    }

    pub fn is_viewer(&self) -> bool {
        self.names().any(|name| VIEWERS.contains(&without_version(name)))
    }

    pub fn is_tmux(&self) -> bool {
        self.name.starts_with("tmux")
    }

    fn program(&self) -> Option<&str> {
        // A program that sets its own title runs its arguments together, as in `claude bg-spare`.
        let first = self.arguments.first()?;
        let is_title = first.split_once(' ').is_some_and(|(word, _)| !word.contains(['/', '\\']));
        if is_title { first.split(' ').next() } else { Some(file_name(first)) }
    }

    fn script(&self) -> Option<&str> {
        let program = without_version(self.program()?);
        if !INTERPRETERS.iter().any(|name| name.eq_ignore_ascii_case(program)) && !self.is_shell() {
            return None;
        }
        let mut arguments = self.arguments[1..].iter().map(String::as_str);
        loop {
            match arguments.next()? {
                option if OPTIONS_WITH_CODE.contains(&option) => return None,
                option if OPTIONS_WITH_VALUE.contains(&option) => drop(arguments.next()),
                option if self.is_shell() && has_flag(option, 'c') => return None,
                option if option.starts_with('-') || option == "run" => {}
                script => return Some(file_name(script)),
            }
        }
    }
}

/// Whether `flag` is among short options that are written together, as in `-lc`.
fn has_flag(option: &str, flag: char) -> bool {
    option.strip_prefix('-').is_some_and(|flags| !flags.starts_with('-') && flags.contains(flag))
}

fn without_ending(name: &str) -> &str {
    ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// `python` for `python3.12`, and `vim` for `vim.basic`.
fn without_version(name: &str) -> &str {
    name.split(['.', '-']).next().unwrap_or(name).trim_end_matches(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_tool(name: &str, arguments: &[&str]) -> bool {
        let arguments = arguments.iter().map(|&argument| argument.into()).collect();
        Entry { name: name.into(), arguments, ..Entry::default() }.names().any(|name| name == "tool")
    }

    #[test]
    fn a_process_goes_by_its_name_its_program_or_its_script() {
        assert!(is_tool("tool.exe", &[]));
        assert!(is_tool("2.1.0", &["/opt/my tools/tool", "--resume"]));
        assert!(is_tool("2.1.0", &["tool bg-spare"]));
        assert!(is_tool("MainThread", &["/usr/bin/node", "--no-warnings", "-r", "x.js", "/lib/tool.js"]));
        assert!(is_tool("Python", &["/Frameworks/Python", "-m", "tool"]));
        assert!(is_tool("python3.12", &["python3.12", "/venv/bin/tool"]));
        assert!(is_tool("node.exe", &[r"C:\Program Files\node.exe", r"C:\npm\tool.js"]));
    }

    #[test]
    fn a_mention_is_not_a_match() {
        assert!(!is_tool("vim", &["vim", "tool"]));
        assert!(!is_tool("toolbox", &["/tool/toolbox"]));
        assert!(!is_tool("node", &["node", "server.js", "tool"]));
        assert!(!is_tool("sh", &["sh", "-c", "tool"]));
        assert!(!is_tool("bash", &["bash", "-lc", "/bin/tool"]));
    }
}
