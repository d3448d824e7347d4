//! The change that a reply makes to a file. Aider has no tools: it takes edits from the text, and says which it applied.

use agents_sdk::FileDiff;

/// In the `diff`, `diff-fenced`, `udiff` or `whole` format. The patch is empty for any other.
pub fn diff(reply: &str, path: &str) -> FileDiff {
    let lines = Vec::from_iter(reply.lines());
    let is_fence = |line: &str| line.starts_with("```");
    let names = |line: &str| line.trim().trim_matches(['`', '*', '#', ':', ' ']) == path;
    let (mut patches, mut is_meant, mut at) = (Vec::new(), false, 0);
    while let Some(&line) = lines.get(at) {
        let until = |from: usize, is_end: &dyn Fn(&str) -> bool| {
            (from..lines.len()).find(|&at| is_end(lines[at])).unwrap_or(lines.len())
        };
        let between = |start: usize, end: usize| lines.get(start + 1..end).unwrap_or_default().join("\n");
        if line.starts_with("<<<<<") && line.ends_with("SEARCH") {
            let divider = until(at, &|line| line.starts_with("====="));
            let end = until(divider, &|line| line.starts_with(">>>>>"));
            // A block that follows another names no file of its own.
            let before = lines[..at].iter().rfind(|line| !is_fence(line) && !line.trim().is_empty());
            is_meant = before.is_some_and(|line| names(line) || is_meant && line.starts_with(">>>>>"));
            patches
                .extend(is_meant.then(|| FileDiff::between(path, &between(at, divider), &between(divider, end)).patch));
            at = end;
        } else if line.strip_prefix("+++ ").is_some_and(|name| names(name.strip_prefix("b/").unwrap_or(name))) {
            let end = until(at, &|line| is_fence(line) || line.starts_with("--- "));
            patches.push(between(at, end) + "\n");
            at = end;
        } else if is_fence(line)
            && at > 0
            && names(lines[at - 1])
            && !lines.get(at + 1).is_some_and(|it| it.starts_with("<<<<<"))
        {
            let end = until(at + 1, &is_fence);
            patches.push(FileDiff::between(path, "", &between(at, end)).patch);
            at = end;
        }
        at += 1;
    }
    FileDiff { path: path.to_owned(), patch: patches.join("@@\n") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_the_changes_of_its_own_file() {
        let block = |old, new| format!("<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n");
        let (first, second, other) = (block("a", "b"), block("c", "d"), block("x", "y"));
        for (reply, patch) in [
            (format!("So:\n\ncart.py\n```py\n{first}{second}```\n\nother.py\n```\n{other}```"), "-a\n+b\n@@\n-c\n+d\n"),
            (format!("```\ncart.py\n{first}```"), "-a\n+b\n"),
            ("```diff\n--- cart.py\n+++ cart.py\n@@ ... @@\n-a\n+b\n```".to_owned(), "@@ ... @@\n-a\n+b\n"),
            ("**cart.py**\n```\nb\n```".to_owned(), "+b\n"),
        ] {
            assert_eq!(diff(&reply, "cart.py").patch, patch, "{reply}");
        }
    }
}
