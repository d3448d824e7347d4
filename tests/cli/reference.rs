//! The docs are held to the program: docs/commands.md is written from its help, and it must understand the examples.

use clap::{Command, CommandFactory};
use regex::Regex;

use crate::world::{Outcome, World, checkout};

const INTRODUCTION: &str = "# Commands

<!-- Written by tests/cli/reference.rs; `make docs` brings it up to date. -->

An ID is `agent::session_id`, or any start of the session id that is unique; tables show one that is. `last` is the
newest session, and a whole title will do if it is one session's alone.

Data goes to stdout; warnings, progress and tracing go to stderr. A warning names its file and repeats for as long as it
holds. `--json` output is complete unless `--limit` is given, while a table on a terminal may stop early and say so.
`NO_COLOR` and `PAGER` are honoured, and `COLUMNS` sets the width of a table in a pipe.

| Exit status | Meaning |
|---|---|
| 0 | Success, also with nothing to report |
| 1 | A failure, or an ID that names no session or several |
| 2 | Wrong usage |
| 3 | There were warnings, under `--strict` |
";

fn section(command: &Command, path: &str) -> String {
    let is_top = !path.contains(' ');
    // The global options are given once, at the top.
    let shown =
        command.clone().mut_args(|argument| if argument.is_global_set() { argument.hide(true) } else { argument });
    let help = match is_top {
        true => Outcome::of(World::new().command(&["--help"]).env("COLUMNS", "100")).stdout,
        false => shown.bin_name(path).term_width(100).disable_help_flag(true).render_help().to_string(),
    };
    let help: Vec<_> = help.lines().map(str::trim_end).collect();
    let subcommands = command
        .get_subcommands()
        .filter(|it| !it.is_hide_set())
        .map(|subcommand| section(subcommand, &format!("{path} {}", subcommand.get_name())));
    format!("\n## {path}\n\n```text\n{}\n```\n{}", help.join("\n").trim_end(), subcommands.collect::<String>())
}

#[test]
fn the_command_reference_is_current() {
    let (path, reference) =
        (checkout().join("docs/commands.md"), INTRODUCTION.to_owned() + &section(&agents::Cli::command(), "agents"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|stored| stored == reference),
        "docs/commands.md is out of date; run `make docs`"
    );
}

#[test]
fn each_command_in_the_docs_examples_is_understood() {
    let pages = checkout().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "sdk/README.md", "sdk/python/README.md"].map(|page| checkout().join(page));
    let (block, mut count) = (Regex::new(r"(?ms)^```sh\n(.*?)^```").unwrap(), 0);
    for page in pages.chain(others).filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for line in block.captures_iter(&text).flat_map(|block| block.get(1).unwrap().as_str().lines()) {
            let words = shlex::split(line).unwrap_or_default();
            for command in words.split(|word| word == "|" || word == ">") {
                if command.first().is_some_and(|program| program == "agents") {
                    let parsed = agents::Cli::command().try_get_matches_from(command);
                    assert!(parsed.is_ok(), "{}: {line}\n{}", page.display(), parsed.unwrap_err());
                    count += 1;
                }
            }
        }
    }
    assert!(count > 50, "only {count} commands were found");
}
