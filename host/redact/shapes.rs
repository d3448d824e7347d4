//! Keys that are known by how they start, whatever stands around them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::{Regex, RegexBuilder};

use super::is_cut;

/// What follows a prefix besides letters and digits.
const PLAIN: &str = "";
const URL_SAFE: &str = "_-";
const DOTTED: &str = "_-.";
const BASE64: &str = "+/=_-";

/// Prefixes, the other characters of their keys, and the fewest characters that follow. That is below each issuer's real
/// length, which changes more often than its prefix does.
const SHAPES: &[(&str, &str, usize)] = &[
    // Model providers
    ("sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", URL_SAFE, 12),
    ("sk- xai- pplx- nvapi- fk- csk- tvly-", URL_SAFE, 20),
    ("gsk_ hf_ r8_ api_org_", PLAIN, 24),
    ("lsv2_pt_ lsv2_sk_ pcsk_ sgamp_", URL_SAFE, 20),
    // Clouds
    ("AKIA ASIA ABIA ACCA LTAI", PLAIN, 16),
    ("ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", BASE64, 40),
    ("AIza GOCSPX-", URL_SAFE, 20),
    ("ya29. 1//0", DOTTED, 24),
    ("dop_v1_ doo_v1_ dor_v1_ dapi sbp_ nfp_ rnd_", PLAIN, 24),
    ("hvs. hvb. hvr. dp.pt. dp.st. fo1_ pscale_pw_ pscale_tkn_ sb_secret_ tskey- HRKU- AVNS_ pul-", DOTTED, 16),
    ("fm2_ ops_eyJ", BASE64, 40),
    // Code and packages
    ("ghp_ gho_ ghu_ ghs_ ghr_", PLAIN, 20),
    ("github_pat_ glpat- gldt- glrt- glptt- gloas- glcbt- dckr_pat_ ATATT3 ATBB pypi-AgE", "_-.=", 16),
    ("npm_ rubygems_ CLOJARS_ AKCp sqp_ squ_ sqa_ bkua_", PLAIN, 30),
    // Payments and messages
    ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ shpca_ shppa_", PLAIN, 12),
    ("sq0atp- sq0csp- xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- xkeysib- PMAK-", URL_SAFE, 12),
    ("SG.", DOTTED, 40),
    (
        "hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/ discordapp.com/api/webhooks/",
        "/_-",
        20,
    ),
    // Other services
    ("lin_api_ ntn_ secret_ NRAK- phx_ sntryu_", PLAIN, 26),
    ("glsa_ glc_ sntrys_ figd_", BASE64, 30),
    // Web tokens, where they are cut off. Whole ones have three parts.
    ("eyJ", DOTTED, LONGEST),
    ("AGE-SECRET-KEY-1", PLAIN, 40),
];

/// A prefix of this length is no accident, so what follows need not look random.
const TELLING: usize = 5;

/// No key is longer, and the bound keeps a text that is all prefixes from taking time as its square.
const LONGEST: usize = 4096;

/// How much of a key must be left where its text was cut.
const STUMP: usize = 4;

/// Those that a prefix does not describe: web tokens, Telegram's bots, Twilio's and Mailgun's keys, and Azure's clients.
const OTHERS: &str = r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}(\.[\w-]*)?|\d{8,10}:AA([\w-]{30,}|[\w-]{4,}(…|$))|\b(SK|key-)[0-9a-f]{32}\b|[\w~.]{3}\dQ~[\w~.-]{31,}";

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    type Shape = (&'static str, usize);
    static PREFIXES: LazyLock<(AhoCorasick, Vec<Shape>)> = LazyLock::new(|| {
        let all = SHAPES
            .iter()
            .flat_map(|&(prefixes, others, least)| prefixes.split(' ').map(move |it| (it, (others, least))));
        let (prefixes, shapes): (Vec<_>, _) = all.unzip();
        (AhoCorasick::new(prefixes).expect("a few short patterns"), shapes)
    });
    static OTHER: LazyLock<Regex> = LazyLock::new(|| RegexBuilder::new(OTHERS).unicode(false).build().expect("valid"));
    let (prefixes, shapes) = &*PREFIXES;
    let mut done = 0;
    let key = move |prefix: aho_corasick::Match| {
        let ((others, least), rest) = (shapes[prefix.pattern()], &text[prefix.end()..]);
        if prefix.start() < done || !starts_word(&text.as_bytes()[..prefix.start()]) {
            return None;
        }
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || others.as_bytes().contains(byte);
        let body = rest[..rest.bytes().take(LONGEST).take_while(is_part).count()].trim_end_matches('.');
        let is_whole = body.len() >= least && (prefix.len() >= TELLING || looks_random(body));
        let is_stump = body.len() >= STUMP && is_cut(&rest[body.len()..]) && is_mixed(body);
        if is_whole {
            done = prefix.end() + body.len();
        }
        (is_whole || is_stump).then(|| prefix.start()..prefix.end() + body.len())
    };
    prefixes.find_overlapping_iter(text).filter_map(key).chain(OTHER.find_iter(text).map(|found| found.range()))
}

/// A word also starts after an escape, as in JSON or an address.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn looks_random(body: &str) -> bool {
    body.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part.len() >= 16)
        || is_mixed(body) && body.contains(char::is_uppercase)
}

/// Names in code seldom have a digit within, or as many capitals as small letters.
fn is_mixed(body: &str) -> bool {
    let capitals = body.bytes().filter(u8::is_ascii_uppercase).count();
    body.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit())
        || 3 * capitals >= body.len()
}
