//! What Codex and its apps put around the words of a prompt or a reply.

/// How the context starts that the app and the editor extension put ahead of a prompt.
const CONTEXTS: [&str; 8] = [
    "# Files mentioned by the user:",
    "# Context from my IDE setup:",
    "# In app browser:",
    "# Browser comments:",
    "# Diff comments:",
    "# Selected text:",
    "## Referenced ChatGPT conversation:",
    BROWSER.0,
];

const BROWSER: (&str, &str) = ("<in-app-browser-context", "</in-app-browser-context>");

/// The lines after which come the words that were typed.
const REQUEST: [&str; 2] = ["## My request for Codex:", "## My request:"];

const CITATION: (&str, &str) = ("<oai-mem-citation>", "</oai-mem-citation>");
const PLAN: (&str, &str) = ("<proposed_plan>", "</proposed_plan>");

/// The context that an app has put ahead of a prompt, and what was typed.
pub fn split_prompt(prompt: &str) -> (&str, &str) {
    let text = prompt.trim_start();
    if !CONTEXTS.iter().chain(&REQUEST).any(|start| text.starts_with(start)) {
        return ("", prompt);
    }
    let heading = REQUEST.iter().filter_map(|heading| Some((line_starting(text, heading)?, heading.len()))).min();
    let after_browser = || Some((text.strip_prefix(BROWSER.0).and(text.find(BROWSER.1))? + BROWSER.1.len(), 0));
    match heading.or_else(after_browser) {
        Some((at, length)) => (text[..at].trim_end(), text[at + length..].trim()),
        None => ("", prompt),
    }
}

/// The model's copy of a reply as the user saw it: the words before a plan, the plan, and the words after it.
pub fn split_reply(reply: &str) -> [&str; 3] {
    let reply = without_citations(reply);
    let Some(start) = line_starting(reply, PLAN.0) else { return [reply, "", ""] };
    let rest = &reply[start + PLAN.0.len()..];
    // An interruption leaves the plan open.
    let end = line_starting(rest, PLAN.1).or_else(|| rest.rfind(PLAN.1));
    let (plan, after) = end.map_or((rest, ""), |end| (&rest[..end], &rest[end + PLAN.1.len()..]));
    [&reply[..start], plan, after].map(str::trim)
}

fn without_citations(mut reply: &str) -> &str {
    while let Some((words, block)) = reply.rsplit_once(CITATION.0) {
        let is_closing = match block.split_once(CITATION.1) {
            Some((_, after)) => after.trim().is_empty(),
            None => block.trim_start().starts_with("<citation_entries>"),
        };
        if !is_closing {
            break;
        }
        reply = words.trim_end();
    }
    reply
}

/// Where `start` first opens a line.
fn line_starting(text: &str, start: &str) -> Option<usize> {
    let opens_line = |&at: &usize| text[..at].rsplit('\n').next().is_some_and(|before| before.trim().is_empty());
    text.match_indices(start).map(|(at, _)| at).find(opens_line)
}
