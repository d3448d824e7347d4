//! Paths of Windows, on whichever system they are read. There, one folder has many spellings.

use std::collections::HashMap;
use std::path::Path;

const SEPARATORS: [char; 2] = ['\\', '/'];

/// A path that starts at a drive or a share, with a capital drive, single backslashes, and none at the end but a root's.
///
/// None for any other path.
pub fn normal(path: &str) -> Option<String> {
    let (start, rest) = split_start(path)?;
    let mut parts = Vec::new();
    for part in rest.split(SEPARATORS) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    Some(start + &parts.join("\\"))
}

/// What is the same for all spellings of a path.
pub fn key(path: &str) -> Option<String> {
    normal(path).map(|path| path.to_lowercase())
}

/// `C:\` or the `\\` of a share, and the rest.
fn split_start(path: &str) -> Option<(String, &str)> {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            Some((path[..2].to_uppercase() + "\\", &path[3..]))
        }
        [b'\\' | b'/', b'\\' | b'/', b'?' | b'.', b'\\' | b'/', ..] => match path[4..].split_once(SEPARATORS) {
            Some((first, share)) if first.eq_ignore_ascii_case("UNC") => Some((r"\\".to_owned(), share)),
            _ => split_start(&path[4..]).filter(|(start, _)| start.contains(':')),
        },
        [b'\\', b'\\', _, ..] => Some((r"\\".to_owned(), &path[2..])),
        // To Unix this is `/a/b`, so there it is a share only if there is no such folder as `/a`.
        [b'/', b'/', _, ..] if cfg!(windows) || !Path::new("/").join(path[2..].split('/').next()?).exists() => {
            Some((r"\\".to_owned(), &path[2..]))
        }
        _ => None,
    }
}

/// The best spelling that has been seen of each folder's name, by the folder's [`key`].
#[derive(Default)]
pub struct Spellings(HashMap<String, (Rank, String)>);

/// Whether the path has capitals, whether it has small letters too, and whether the name has both.
type Rank = (bool, bool, bool);

impl Spellings {
    /// Some programs store a path all in one case, so the one with both cases is taken to be as it is on the disk.
    pub fn learn(&mut self, path: &str) {
        let Some(path) = normal(path) else { return };
        let cases = |text: &str| (text.contains(char::is_uppercase), text.contains(char::is_lowercase));
        // The drive's letter says nothing.
        let (has_capitals, has_small) = cases(&path[2..]);
        for (key, name) in names(&path) {
            let seen = ((has_capitals, has_small, cases(name) == (true, true)), name.to_owned());
            let best = self.0.entry(key).or_default();
            *best = seen.max(std::mem::take(best));
        }
    }

    /// A [`normal`] path, with each name in it as it is best known.
    pub fn best(&self, path: &str) -> String {
        Vec::from_iter(names(path).map(|(key, name)| self.0.get(&key).map_or(name, |(_, best)| best))).join("\\")
    }
}

/// Each name in a [`normal`] path, after the key of the path up to it.
fn names(path: &str) -> impl Iterator<Item = (String, &str)> {
    let ends = path.match_indices('\\').map(|(end, _)| end).chain([path.len()]);
    ends.map(|end| path[..end].to_lowercase()).zip(path.split('\\'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_have_one_form() {
        for path in [r"C:\a\B", "c:/a/B/", r"\\?\C:\a\B\", "//?/c:/a//B", r"C:\a\.\x\..\B", r"\\.\C:\a\B"] {
            assert_eq!(normal(path).unwrap(), r"C:\a\B", "{path}");
        }
        for path in [r"\\nas\a\B", "//nas/a/B/", r"\\?\UNC\nas\a\B", r"\\?\unc\nas/a\B\"] {
            assert_eq!(normal(path).unwrap(), r"\\nas\a\B", "{path}");
        }
        assert_eq!(normal("c:/").unwrap(), r"C:\");
        assert_eq!(key(r"C:\ÉTÉ\ΟΔΟΣ"), key("c:/été/οδος"));
        for path in ["/a/B", "a/B", "C:", "C:a", r"\a", "é:/a", "//", r"\\?\pipe\a", ""] {
            assert_eq!(normal(path), None, "{path}");
        }
        assert_eq!(normal("//tmp/a").is_some(), cfg!(windows));
    }

    #[test]
    fn the_spelling_with_both_cases_wins_in_any_order() {
        let mut paths = [r"c:\users\dev\shop", r"C:\USERS\DEV\SHOP", "c:/Users/Dev/shop", r"C:\Users\dev\Blog"];
        for _ in 0..paths.len() {
            paths.rotate_left(1);
            let mut spellings = Spellings::default();
            paths.iter().chain(&[r"d:\api", r"D:\API", r"\\NAS\Team"]).for_each(|path| spellings.learn(path));
            assert_eq!(spellings.best(r"C:\users\dev\shop\src"), r"C:\Users\Dev\shop\src");
            assert_eq!(spellings.best(r"C:\users\dev\blog"), r"C:\Users\Dev\Blog");
            assert_eq!(spellings.best(r"D:\api"), r"D:\API");
            assert_eq!(spellings.best(r"\\nas\team"), r"\\NAS\Team");
            assert_eq!(spellings.best(r"E:\users"), r"E:\users");
            assert_eq!(spellings.best(r"C:\"), r"C:\");
        }
    }
}
