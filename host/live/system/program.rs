//! Starting an agent by its name, which on Windows is often that of a batch file.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::shim;

/// In the order of `PATHEXT`. npm also leaves a file with no ending, which is for Git Bash.
const ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// Yarn's shims lead to npm's, and an interpreter can be a shim too. More than this many must be a ring.
const SHIM_LIMIT: usize = 4;

/// What starts `program`; its arguments can be added. On Windows, a shim is replaced by what it would run.
pub fn command(program: &OsStr) -> Command {
    if cfg!(windows) { past_shims(program, &|name| std::env::var_os(name), SHIM_LIMIT) } else { Command::new(program) }
}

/// Whether cmd would read the arguments of a [`command`], as it does those of any batch file that is no shim.
pub fn goes_through_cmd(command: &Command) -> bool {
    cfg!(windows) && is_batch(command.get_program().as_ref())
}

fn past_shims(program: &OsStr, variable: &dyn Fn(&str) -> Option<OsString>, limit: usize) -> Command {
    let Some(path) = find(program.as_ref(), &variable("PATH").unwrap_or_default()) else {
        return Command::new(program);
    };
    let read = || shim::read(&std::fs::read_to_string(&path).ok()?, path.parent()?, variable);
    let Some(shim) = (is_batch(&path) && limit > 0).then(read).flatten() else { return Command::new(path) };
    let variable = |name: &str| shim.variables.get(name).map(OsString::from).or_else(|| variable(name));
    let mut command = past_shims(shim.words[0].as_ref(), &variable, limit - 1);
    let inner: Vec<_> = command.get_envs().map(|(name, _)| name.to_owned()).collect();
    command.args(&shim.words[1..]).envs(shim.variables.iter().filter(|(name, _)| !inner.contains(&name.into())));
    command
}

/// Looks as cmd does, but never in the current folder, which may be anyone's repository.
fn find(program: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let places = match program.components().count() {
        1 => std::env::split_paths(search_path).filter(|it| it.is_absolute()).map(|it| it.join(program)).collect(),
        _ => vec![std::path::absolute(program).ok()?],
    };
    let files = |place: PathBuf| match has_ending(&place, &ENDINGS) {
        true => vec![place],
        false => ENDINGS.map(|ending| place.with_added_extension(ending)).into(),
    };
    places.into_iter().flat_map(files).find(|file| file.is_file())
}

fn is_batch(path: &Path) -> bool {
    has_ending(path, &["bat", "cmd"])
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

#[cfg(test)]
mod tests;
