//! Telling what a person typed from all else that is stored in the user's name.

use std::borrow::Cow;

/// Context that editors and the program put in front of a prompt.
const PREAMBLES: [&str; 3] = ["ide_opened_file", "ide_selection", "system-reminder"];

/// What the record says about who wrote it.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Program,
    Unstated,
}

#[derive(Debug, PartialEq)]
pub enum UserText<'a> {
    Prompt(Cow<'a, str>),
    /// A slash command that the program carried out itself.
    Command(String),
    ShellCommand(&'a str),
    ShellOutput(String),
    Notice(&'a str),
    Injected,
}

pub fn classify(text: &str, author: Author) -> UserText<'_> {
    let opens = |start: &str| text.starts_with(start);
    if opens("<task-notification>") && author != Author::Person {
        return element(text, "summary").map_or(UserText::Injected, UserText::Notice);
    }
    if author == Author::Program {
        return UserText::Injected;
    }
    if (opens("<command-name>") || opens("<command-message>"))
        && let Some(name) = element(text, "command-name")
    {
        let command = [name, element(text, "command-args").unwrap_or_default()].join(" ").trim_end().to_owned();
        return if author == Author::Person { UserText::Prompt(command.into()) } else { UserText::Command(command) };
    }
    if author == Author::Unstated {
        if opens("<local-command-") {
            let output = element(text, "local-command-stdout").or(element(text, "local-command-stderr"));
            return output.map_or(UserText::Injected, UserText::Notice);
        } else if opens("<bash-input>") {
            return UserText::ShellCommand(element(text, "bash-input").unwrap_or(text));
        } else if opens("<bash-stdout>") || opens("<bash-stderr>") {
            let streams = ["bash-stdout", "bash-stderr"].map(|name| element(text, name).unwrap_or_default());
            return UserText::ShellOutput(streams.join("\n").trim().to_owned());
        } else if opens("[Request interrupted") {
            return UserText::Notice(text.trim_matches(['[', ']']));
        }
    }
    match without_preambles(text) {
        "" if !text.is_empty() && author == Author::Unstated => UserText::Injected,
        typed => UserText::Prompt(typed.into()),
    }
}

fn without_preambles(mut text: &str) -> &str {
    while let Some((name, rest)) = text.strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && PREAMBLES.contains(&name)
        && let Some((_, after)) = rest.split_once(&format!("</{name}>"))
    {
        text = after.trim_start();
    }
    text
}

/// What stands between `<name>` and `</name>`.
pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0)
}
