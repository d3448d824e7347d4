//! What a person said, in a message that Droid has added to.

use agents_sdk::{Blocks, Recorder};

const NOTIFICATION: (&str, &str) = ("<system-notification>", "</system-notification>");

/// Skills come in the prompt's own message, and in older versions so does the context.
const INJECTED: &[(&str, &str)] = &[("<system-reminder>", "</system-reminder>"), NOTIFICATION];

/// A skill that the user picked is written as they would type it, `/NAME`.
pub fn record(id: Option<&str>, content: &Blocks, out: &mut Recorder) {
    let whole = content.text();
    let skill = picked_skill(&whole);
    skill.iter().for_each(|skill| out.badge(&format!("skill:{skill}")));
    let command = skill.map(|skill| format!("/{skill}"));
    content.record_prompt_or(command.as_deref(), INJECTED, out, |out, text| {
        // A skill that was typed among other words follows them.
        let end = text.find(&["\n", NOTIFICATION.0].concat()).filter(|_| text.trim_end().ends_with(NOTIFICATION.1));
        let (words, injected) = text.split_at(end.unwrap_or(text.len()));
        out.injected(injected.trim());
        let words = if end.is_some() { words.trim_end() } else { words };
        match &command {
            Some(command) if !words.contains(command) => out.prompt_or_task(id, &format!("{command} {words}")),
            _ => out.prompt_or_task(id, words),
        }
    });
}

/// Whether a title was made from the start of a message that no person typed.
pub fn is_injected(title: &str) -> bool {
    INJECTED.iter().any(|(open, _)| title.starts_with(open))
}

fn picked_skill(text: &str) -> Option<&str> {
    text.split(NOTIFICATION.0).skip(1).find_map(|notification| {
        let (preface, skill) = notification.split(NOTIFICATION.1).next()?.split_once("<skill ")?;
        let (name, _) = skill.split_once("<name>")?.1.split_once("</name>")?;
        (preface.contains("selected") && preface.contains("user")).then_some(name.trim())
    })
}
