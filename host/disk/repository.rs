//! Telling that folders on two machines are checkouts of one repository.

use std::io::Read;
use std::path::Path;

use crate::model::text::one_line;

/// What a project has in common with its clones: where its `origin`, or else its first remote, points. For a repository
/// with no remote that is its own path. None if it is no repository.
pub fn repository(project: &str) -> Option<String> {
    let path = Some(Path::new(project).join(".git/config")).filter(|path| path.is_absolute() && path.is_file())?;
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(1 << 20).read_to_end(&mut bytes).ok()?;
    Some(one_line(&normal(origin(&String::from_utf8_lossy(&bytes)).unwrap_or(project), project)))
}

fn origin(config: &str) -> Option<&str> {
    let (mut section, mut urls) = ("", Vec::new());
    for line in config.lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((key, url)) if key.trim() == "url" && section.starts_with("[remote ") => {
                urls.push((!section.starts_with("[remote \"origin\"]"), url.trim().trim_matches('"')));
            }
            _ => {}
        }
    }
    urls.into_iter().min_by_key(|(is_other, _)| *is_other).map(|(_, url)| url)
}

/// The host and the path, whatever the protocol. A token that stood for the user is left behind.
fn normal(url: &str, project: &str) -> String {
    let url = url.trim_start_matches("file://").trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    let parts = match url.split_once("://") {
        Some((_, rest)) => Some(rest.split_once('/').unwrap_or((rest, ""))),
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/')),
    };
    let Some((authority, path)) = parts else { return crate::model::project::resolve(url, Some(project)) };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_start_matches('/').split('?').next().unwrap_or_default()).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_a_repository_is_one() {
        let ways = [
            "git@example.com:Team/shop.git",
            "https://u:token@example.com/team/shop/",
            "ssh://git@example.com:22/team/shop",
        ];
        assert_eq!(ways.map(|url| normal(url, "/a")), ["example.com/team/shop"; 3]);
        assert_eq!(["../shop/.git", "file:///w/shop.git"].map(|url| normal(url, "/w/copy")), ["/w/shop"; 2]);
        let config =
            "[submodule \"s\"]\r\n\turl = s\r\n[remote \"fork\"]\r\n\turl = f\r\n[remote \"origin\"]\r\n\turl = o\r\n";
        assert_eq!(origin(config), Some("o"));
    }
}
