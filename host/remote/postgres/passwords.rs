//! Passwords, from where libpq takes them.

use std::io::ErrorKind;

use anyhow::{Context, Result};

use crate::config::Environment;

/// `place` is the host, the port, the database and the user.
pub fn find(env: &Environment, place: [&str; 4]) -> Result<Option<String>> {
    if let Some(password) = env.variable("PGPASSWORD") {
        return Ok(Some(password.to_string_lossy().into_owned()));
    }
    let usual = match env.variable("APPDATA").filter(|_| cfg!(windows)) {
        Some(folder) => env.expand(folder).join("postgresql/pgpass.conf"),
        None => env.home.join(".pgpass"),
    };
    let path = env.variable("PGPASSFILE").map_or(usual, |path| env.expand(path));
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let password = pick(&encoding_rs::UTF_8.decode(&bytes).0, place);
    #[cfg(unix)]
    anyhow::ensure!(
        password.is_none() || std::os::unix::fs::MetadataExt::mode(&path.metadata()?) & 0o077 == 0,
        "others can read {0}, so its password is not used; run `chmod 600 {0}`",
        path.display()
    );
    Ok(password)
}

fn pick(file: &str, place: [&str; 4]) -> Option<String> {
    let fits =
        |fields: &Vec<String>| fields.len() > 4 && fields.iter().zip(place).all(|(it, own)| it == "*" || it == own);
    file.lines().filter(|line| !line.starts_with('#')).map(fields).find(fits).map(|mut fields| fields.swap_remove(4))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or(letter)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_line_that_fits_counts() {
        let file = "#*:*:*:*:comment\r\nh:1:d:other:no\r\nshort\r\n\\:\\:1:*:*:u:a\\:b\\\\c\r\n*:*:*:*:last";
        assert_eq!(super::pick(file, ["::1", "1", "d", "u"]).unwrap(), r"a:b\c");
        assert_eq!(super::pick(file, ["h", "1", "d", "u"]).unwrap(), "last");
    }
}
