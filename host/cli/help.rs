//! The list of commands in `--help`, by what people want to do.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("See who needs you", &["ps", "next", "answer", "send", "watch", "status"]),
    ("Find and resume", &["list", "projects", "recall", "search", "blame", "show", "resume", "serve"]),
    ("Know what it cost", &["usage", "limits", "prices"]),
    ("Keep it for good", &["archive", "restore", "forget"]),
    ("Use other machines", &["remote", "sync"]),
    ("Work with your agents", &["handoff", "mcp", "hook", "observe"]),
    ("Set up", &["doctor", "adapter", "completions", "help"]),
];

/// The same program, with its commands under headings.
pub fn grouped(mut program: Command) -> Command {
    program.build();
    let (heading, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        write!(template, "\n{heading}{title}:{heading:#}\n").expect("a string takes any text");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            writeln!(template, "  {literal}{name:12}{literal:#} {about}").expect("a string takes any text");
        }
    }
    program.help_template(format!("{template}\n{heading}Options:{heading:#}\n{{options}}\n"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let mut program = crate::cli::Cli::command();
        program.build();
        let mut all = Vec::from_iter(program.get_subcommands().map(clap::Command::get_name));
        let mut grouped = super::GROUPS.map(|(_, names)| names).concat();
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(all, grouped);
    }
}
