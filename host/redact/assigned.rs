//! Secrets that are known by what stands before them: a name such as `password`, or the user of an address.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{MASK, is_cut};

/// The end of a name, and what joins it to a value: in settings and code, in XML, in a container's variables, or a blank.
const NAMED: &str = r#"(?ix-u)
    (pass(w(or)?d|phrase)?|pwd|secret|token|key|auth(orization)?|credentials?|cookie|sig(nature)?)
    ([_-]?(value|base|b64|base64|hex|data|prod|dev|test|live|\d{1,2}))?
    ( (\\*["'`]\]?)?[\ \t]*(:[\ ]?[&\w][\w'\ ]{1,14}\ =|:=|=>|[:=])[\ \t]* | > | "?\s+value:[\ ] | [\ ](is|was|to):?[\ ] | [\ ] )"#;

/// What the secret follows at once: the user of an address or of curl, a scheme of authorisation, or MySQL's flag.
const LED: &str = r#"(?x-u)
    ://[\w.%+~@-]*: | \s(-u|--user)[\ =]["']?[\w.@-]+: | \b[Bb]earer\  | \b(mysql|mysqldump|mariadb)\ [\ -~]{0,80}?\B-p | \bsshpass\ -p\ ?"#;

/// Before `key`, these make it a secret one. Most keys are not.
const SECRET_KEYS: &str = "api access secret private signing sign encryption encrypt auth license master account client app \
    session hmac jwt admin service role subscription deploy shared storage";

/// What a name is given that is no secret.
const KEYWORDS: &str = "true false null none nil undefined yes no on off required optional string str text bool boolean \
    int integer number bytes any unknown object include omit same-origin await new self this write read bearer basic";

/// The longest value that is looked at.
const LONGEST: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// Any word may be one.
    Password,
    Token,
    /// It is one only if its value looks random.
    Maybe,
}

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| [NAMED, LED].map(|it| Regex::new(it).expect("valid")));
    let [named, led] = &*PATTERNS;
    let after_names = named.find_iter(text).filter_map(|found| after_name(text, found.range()));
    after_names.chain(led.find_iter(text).filter_map(|found| after_lead(text, found.as_str(), found.end())))
}

/// Whether `value` is a secret where JSON has it under `name`.
pub fn is_secret_member(name: &str, value: &str) -> bool {
    let end = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
    let may_be = ["pass", "word", "wd", "phrase", "secret", "token", "key", "auth", "tion", "tial", "tials", "cookie"];
    may_be.iter().any(|it| end.ends_with(it)) && {
        let line = format!("{name}: \"{}\"", value.replace(['"', '\\', '\n'], "."));
        find(&line).any(|secret| secret.end == line.len() - 1)
    }
}

fn after_name(text: &str, head: Range<usize>) -> Option<Range<usize>> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = head.start - text[..head.start].bytes().rev().take(64).take_while(is_name).count();
    let end = head.start + text[head.clone()].bytes().take_while(is_name).count();
    let (name, joint) = (&text[start..end], &text[end..head.end]);
    let sort = sort(name, head.start - start)?;
    let (value, is_quoted) = value(text, head.end, name, joint);
    let (said, rest) = (&text[value.clone()], &text[value.end..]);
    let has = |test: fn(&u8) -> bool| said.bytes().any(|byte| test(&byte));
    let (has_digit, has_letter) = (has(u8::is_ascii_digit), has(u8::is_ascii_alphabetic));
    let is_code = !is_quoted && is_code(said, rest);
    // As in `password=password` and `"password": "Enter your password"`.
    let repeats_name =
        !has_digit && ["pass", "secret", "token", "key"].iter().any(|it| said.to_ascii_lowercase().contains(it));
    let is_variable =
        name.starts_with("--") || !name.contains(char::is_lowercase) || text[..start].ends_with(['?', '&', ';']);
    let is_prose = joint.starts_with(' ') && !joint.contains([':', '=']) && !name.starts_with("--");
    let is_secret = match sort {
        _ if is_placeholder(said) || is_code => false,
        Sort::Maybe => said.len() >= 20 && has_digit && has_letter && !is_prose && !said.contains([' ', ':']),
        Sort::Token if is_prose => said.len() >= 20 && has_digit && has(u8::is_ascii_uppercase),
        Sort::Password if is_prose => said.len() >= 6 && (has_digit && has_letter || is_quoted && joint.len() > 1),
        _ if has_digit && has_letter && !said.contains(' ') => said.len() >= 6 || rest.starts_with('…'),
        // Base64 with its padding.
        _ if said.len() >= 8 && said.ends_with('=') && !said.contains(' ') => true,
        Sort::Token if is_quoted => said.len() >= 12 && !said.contains(' '),
        Sort::Token => said.len() >= 12 && is_variable && joint == "=" || said.len() >= 24 && !said.contains('_'),
        Sort::Password if is_quoted || joint == ">" => {
            said.len() >= 4 && !(repeats_name && (said.contains(' ') || said.len() <= name.len()))
        }
        Sort::Password if is_variable => said.len() >= 4 && !(repeats_name && said.contains('_')),
        // A setting's value ends its line, where one in code is followed by something or is a name of several words.
        Sort::Password => {
            let ends_line = rest.is_empty() || rest.starts_with(['\n', '…']) || rest.starts_with("\\n");
            said.len() >= 6
                && ends_line
                && !said.contains('_')
                && !said.starts_with(char::is_uppercase)
                && !name.contains(said)
        }
    };
    is_secret.then_some(value)
}

/// `at` is where the word that was found starts in `name`.
fn sort(name: &str, at: usize) -> Option<Sort> {
    let (before, word) = (name[..at].to_ascii_lowercase(), name[at..].to_ascii_lowercase());
    let is_apart = !before.ends_with(char::is_alphabetic)
        || name[at..].starts_with(char::is_uppercase) && name[..at].ends_with(char::is_lowercase);
    let before = before.trim_end_matches(['_', '-', '.']);
    let starts = |words: &[&str]| words.iter().any(|it| word.starts_with(it));
    match () {
        // The shell's own.
        () if matches!(name, "PWD" | "OLDPWD" | "PASS" | "pass") => (name == "pass").then_some(Sort::Token),
        () if starts(&["passw", "passphrase"]) || is_apart && starts(&["pass", "pwd"]) => Some(Sort::Password),
        () if starts(&["secret"]) => {
            Some(Sort::Password).filter(|_| !name.contains(char::is_lowercase)).or(Some(Sort::Token))
        }
        () if starts(&["token", "credential"]) || is_apart && starts(&["auth", "cookie"]) => Some(Sort::Token),
        () if starts(&["key"]) && SECRET_KEYS.split(' ').any(|it| before.ends_with(it)) => Some(Sort::Token),
        () if starts(&["key"])
            && !name.contains(char::is_lowercase)
            && !before.is_empty()
            && !before.ends_with("public") =>
        {
            Some(Sort::Maybe)
        }
        () => (is_apart && starts(&["sig"])).then_some(Sort::Maybe),
    }
}

/// The value that starts at `at`, without its quotes or its scheme, and whether it had quotes.
fn value(text: &str, at: usize, name: &str, joint: &str) -> (Range<usize>, bool) {
    let rest = &text[at..text.floor_char_boundary(at + LONGEST)];
    let opening = rest
        .trim_start_matches('\\')
        .strip_prefix(['"', '\'', '`'])
        .map_or("", |after| &rest[..rest.len() - after.len()]);
    let schemes = ["Bearer ", "bearer ", "Basic ", "basic ", "Token ", "token "];
    let inside = &rest[opening.len()..];
    let inside = schemes.iter().find_map(|scheme| inside.strip_prefix(scheme)).unwrap_or(inside);
    let line = inside.split(['\n', '…']).next().unwrap_or_default();
    let length = match opening {
        "" if joint == ">" => line.find("</").unwrap_or(0),
        "" if name.to_ascii_lowercase().ends_with("cookie") && joint.starts_with(':') => {
            line.split([';', '"', '\'']).next().map_or(0, str::len)
        }
        "" => bare(line).len(),
        quote => line
            .match_indices(quote)
            .map(|(end, _)| end)
            .find(|&end| !line[..end].ends_with('\\'))
            .unwrap_or(bare(line).len()),
    };
    let start = at + rest.len() - inside.len();
    (start..start + length, !opening.is_empty() || inside.len() + opening.len() < rest.len())
}

/// A value without quotes ends at a blank, at what closes the text around it, or at the next parameter.
fn bare(line: &str) -> &str {
    let value = line.split([' ', '\t', '"', '\'', '`', '\\']).next().unwrap_or_default();
    let starts_parameter = |at: usize| {
        value[at + 1..]
            .split_once('=')
            .is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)))
    };
    let end = value.match_indices(['&', ';', ',']).map(|(at, _)| at).find(|&at| starts_parameter(at));
    value[..end.unwrap_or(value.len())].trim_end_matches([',', ';', '.', ':', ')', ']', '}', '?'])
}

/// A call, an index, a type, a comparison, a path or a member of something.
fn is_code(value: &str, rest: &str) -> bool {
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.len() < 32
            && part.chars().all(|c| c.is_alphanumeric() || "_?!".contains(c))
    };
    let callee = value.split(['(', '[', '<']).next().unwrap_or_default();
    let is_member =
        callee.split(['.', ':']).filter(|part| !part.is_empty()).all(is_word) && callee.contains(['.', ':']);
    let is_called = callee.len() < value.len()
        && callee.bytes().filter(u8::is_ascii_digit).count() < 4
        && (callee.is_empty() || is_word(callee));
    value.starts_with(['=', '>', ':', '&', '*', '/', '~', '-', '|', '!']) && value.len() < 30
        || value.starts_with("./")
        || is_member
        || is_called
        || value.contains("->")
        || rest.starts_with('(')
}

/// What stands for a secret, or says that there is none.
fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(['{', '('])
            || !name.contains(char::is_lowercase)
            || name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    value.starts_with(['{', '<', '[', '%', '*', '•'])
        || value.contains(MASK)
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.chars().all(|c| "xX.*_-".contains(c))
        || KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(value))
}

fn after_lead(text: &str, lead: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
    let (skipped, value) = if lead.starts_with("://") {
        let whole = rest.split([' ', '\t', '\n', '"', '\'', '`', '…']).next().unwrap_or_default();
        // A password may hold `@` and `/`, and what follows a host's colon is a port.
        let is_port = whole
            .split(['/', '?', '#', ',', ')', '.'])
            .next()
            .is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_digit()));
        let signs = || whole.match_indices('@').map(|(at, _)| at).filter(|&at| !is_port && !whole[..at].ends_with('/'));
        let is_host = |host: &str| !host.contains('@') && host.contains(['.', ':']);
        let end = signs().find(|at| whole[at + 1..].split('/').next().is_some_and(is_host)).or(signs().next_back());
        let is_stump = !is_port && !whole.contains('/') && is_cut(&rest[whole.len()..]);
        (0, &whole[..end.or(is_stump.then_some(whole.len()))?])
    } else {
        let inside = rest.trim_start_matches(['"', '\'']);
        (rest.len() - inside.len(), bare(inside.split(['\n', '…']).next().unwrap_or_default()))
    };
    let is_word =
        lead.ends_with("earer ") && (value.len() < 12 || !value.contains(char::is_numeric) && value.len() < 24);
    let is_ids = lead.contains("-u") && value.bytes().all(|byte| byte.is_ascii_digit());
    (!is_placeholder(value) && !is_word && !is_ids).then_some(start + skipped..start + skipped + value.len())
}
