//! The paths of projects, which may be those of any system.

use super::windows;

/// A path with no separator at the end, and for Windows with a capital drive and backslashes.
pub fn normal(path: &str) -> String {
    windows::normal(path).unwrap_or_else(|| {
        let length = path.trim_end_matches(['/', '\\']).len().max(1).min(path.len());
        path.get(..length).unwrap_or(path).to_owned()
    })
}

/// What is the same for all spellings of a folder. Only Windows ignores case.
pub fn key(path: &str) -> String {
    windows::key(path).unwrap_or_else(|| normal(path))
}

/// Whether two paths, of any system, spell the same folder.
pub fn is_same(a: &str, b: &str) -> bool {
    key(a) == key(b)
}

/// The last part of a path of any system.
pub fn name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// What a project is called, also that of the sessions whose folder is unknown.
pub fn label(path: Option<&str>) -> &str {
    path.map_or("(unknown folder)", name)
}

/// Whether `path` is `folder` or lies below it. Both may be of any system.
pub fn is_within(path: &str, folder: &str) -> bool {
    let folder = key(folder);
    let is_below = |rest: &str| rest.is_empty() || rest.starts_with(['/', '\\']) || folder.ends_with(['/', '\\']);
    key(path).strip_prefix(&folder).is_some_and(is_below)
}

/// A path that an agent wrote while in `folder`, made absolute if that is known, and without `.` and `..`.
pub fn resolve(path: &str, folder: Option<&str>) -> String {
    let is_absolute = path.starts_with('/') || windows::normal(path).is_some();
    let joined = folder.filter(|_| !is_absolute).map_or(path.to_owned(), |folder| format!("{folder}/{path}"));
    windows::normal(&joined).unwrap_or_else(|| {
        let mut parts = Vec::new();
        for part in joined.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        format!("{}{}", if joined.starts_with('/') { "/" } else { "" }, parts.join("/"))
    })
}

/// What `path` has below `folder`, if it lies there.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.get(normal(folder).len()..).filter(|_| is_within(path, folder))?;
    Some(rest.trim_start_matches(['/', '\\']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_as_its_own_system_would() {
        assert_eq!(resolve("./src/../a.rs", Some("/work/")), "/work/a.rs");
        assert_eq!(resolve("/other//a.rs", Some("/work")), "/other/a.rs");
        assert_eq!(resolve("src/a.rs", Some(r"c:\work")), r"C:\work\src\a.rs");
        assert_eq!(resolve("src/a.rs", None), "src/a.rs");
        assert_eq!((below("/work/src/a.rs", "/work/"), below("/works/a", "/work")), (Some("src/a.rs"), None));
    }

    #[test]
    fn windows_spellings_of_a_folder_agree() {
        for spelling in [r"C:\work\shop", "c:/work/shop/", r"\\?\C:\work\shop\"] {
            assert_eq!(normal(spelling), r"C:\work\shop");
            assert_eq!(name(spelling), "shop");
            assert!(is_within(spelling, r"c:\Work") && !is_within(spelling, r"C:\work\sho"));
        }
        assert!(is_within("/a", "/") && !is_within("/a-b", "/a") && !is_within("/A/b", "/a"));
    }
}
