//! The lines of a unified diff, told apart.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Added,
    Removed,
    Kept,
    Heading,
}

pub fn lines(patch: &str) -> impl Iterator<Item = (Kind, &str)> {
    // Only before the first hunk do `---` and `+++` name files. A patch may also have no hunk heading at all.
    let preamble = patch.lines().position(|line| line.starts_with("@@")).unwrap_or(0);
    patch.lines().enumerate().map(move |(place, line)| {
        let names_file = place < preamble && (line.starts_with("--- ") || line.starts_with("+++ "));
        let kind = match line.bytes().next() {
            Some(b'+') if !names_file => Kind::Added,
            Some(b'-') if !names_file => Kind::Removed,
            Some(b' ') | None => Kind::Kept,
            Some(_) => Kind::Heading,
        };
        (kind, line)
    })
}

pub fn count(patch: &str, wanted: Kind) -> usize {
    lines(patch).filter(|(kind, _)| *kind == wanted).count()
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    #[test]
    fn a_removed_sql_comment_is_no_file_name() {
        let kinds = |patch| lines(patch).map(|(kind, _)| kind).collect::<Vec<_>>();
        assert_eq!(
            kinds("--- a\n+++ b\n@@ -1 +1 @@\n--- x\n+y\n z"),
            [Heading, Heading, Heading, Removed, Added, Kept]
        );
        assert_eq!(kinds("--- x\n+y"), [Removed, Added]);
    }
}
