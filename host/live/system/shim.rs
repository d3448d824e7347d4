//! Reading the batch files through which npm, pnpm, Yarn and Corepack start a package's program on Windows.
//!
//! cmd would parse the arguments of such a file as its own commands, so the program in it is started without it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What a shim runs. Its own arguments follow these words.
#[derive(Debug, PartialEq)]
pub struct Shim {
    pub words: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

/// Commands that matter only to cmd, in lower case.
const BOILERPLATE: &[&str] = &[
    "",
    "echo off",
    "setlocal",
    "endlocal",
    "goto start",
    ":start",
    ":find_dp0",
    "call :find_dp0",
    "set dp0=%~dp0",
    "exit /b",
    "set pathext=%pathext:;.js;=;%",
    "goto #_undefined_# 2>nul || title %comspec%",
];

/// The variable in which npm's shims keep their choice of interpreter.
const INTERPRETER: &str = "_PROG";

struct Reader<'a> {
    folder: &'a Path,
    inherited: &'a dyn Fn(&str) -> Option<OsString>,
    variables: BTreeMap<String, String>,
}

/// What the shim with this `text` would run from `folder`. None if it does anything that those of the installers do not.
pub fn read(text: &str, folder: &Path, inherited: &dyn Fn(&str) -> Option<OsString>) -> Option<Shim> {
    let mut reader = Reader { folder, inherited, variables: BTreeMap::new() };
    // Within an `IF`, whether this is the branch that is taken.
    let mut branch = None;
    for command in text.lines().flat_map(|line| line.split(" & ")).map(|it| it.trim().trim_start_matches('@')) {
        if let Some(condition) = command.strip_prefix("IF ").and_then(|rest| rest.strip_suffix(" (")) {
            branch = Some(reader.holds(condition).filter(|_| branch.is_none())?);
        } else if command == ") ELSE (" {
            branch = Some(!branch?);
        } else if command == ")" {
            branch.take()?;
        } else if branch == Some(false) || BOILERPLATE.contains(&&*command.to_lowercase()) {
            continue;
        } else if let Some(assignment) = command.strip_prefix("SET ") {
            let (name, value) = assignment.trim_matches('"').split_once('=')?;
            reader.variables.insert(name.to_uppercase(), reader.expand(value));
        } else {
            let words = reader.words(command.strip_suffix("%*")?)?;
            reader.variables.remove(INTERPRETER);
            return Some(Shim { words, variables: reader.variables });
        }
    }
    None
}

impl Reader<'_> {
    fn holds(&self, condition: &str) -> Option<bool> {
        match condition.strip_prefix("EXIST ") {
            Some(path) => Some(Path::new(&self.expand(path.trim_matches('"'))).exists()),
            None => Some(self.variable(condition.strip_prefix("NOT DEFINED ")?).is_none()),
        }
    }

    /// None unless this is a program and its arguments, and no more.
    fn words(&self, line: &str) -> Option<Vec<String>> {
        let mut words = Vec::new();
        for (position, piece) in line.split('"').enumerate() {
            match position % 2 == 1 {
                true => words.push(self.expand(piece)),
                false if piece.contains(['&', '|', '<', '>', '^', '%', '(']) => return None,
                false => words.extend(piece.split_whitespace().map(str::to_owned)),
            }
        }
        // A shim names its target in full, and leaves none of the work to cmd.
        let is_target = |word: &String| Path::new(word).is_absolute();
        let is_command = |word: &String| ["call", "start", "cmd"].contains(&&*word.to_lowercase());
        (words.iter().any(is_target) && !is_command(&words[0])).then_some(words)
    }

    fn expand(&self, text: &str) -> String {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(?:%~dp0|%dp0%)\\?([^%]*)|%(\w+)%").expect("a valid pattern"));
        let value = |found: &Captures| match found.get(1) {
            Some(below) => self.folder.join(below.as_str().replace('\\', MAIN_SEPARATOR_STR)).display().to_string(),
            None => self.variable(&found[2]).unwrap_or_default().into_owned(),
        };
        VARIABLE.replace_all(text, value).into_owned()
    }

    fn variable(&self, name: &str) -> Option<Cow<'_, str>> {
        let own = self.variables.get(&name.to_uppercase()).map(Cow::from);
        own.or_else(|| Some((self.inherited)(name)?.to_string_lossy().into_owned().into()))
    }
}
