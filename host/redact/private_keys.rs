//! The bodies of private keys, also where lines are numbered, escaped or part of a diff, or where one end is cut off.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::is_cut;

/// How far a body may start after its opening line, which leaves room for the headers of an encrypted key.
const LEAD: usize = 120;

/// How many bytes may lie between two lines of a body, or between the last whole one and the closing line.
const GAP: usize = 64;

pub fn find(text: &str) -> Vec<Range<usize>> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY( BLOCK)?-*|Private-Lines: [0-9]+").expect("valid")
    });
    static RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{16,}=*").expect("valid"));
    let (markers, mut bodies) = (Vec::from_iter(MARKER.find_iter(text)), Vec::new());
    let edges = || [0].into_iter().chain(markers.iter().map(|marker| marker.end()));
    for (place, start) in edges().enumerate().take_while(|_| !markers.is_empty()) {
        let end = markers.get(place).map_or(text.len(), |marker| {
            marker.start() - text[start..marker.start()].bytes().rev().take_while(|&it| it == b'-').count()
        });
        let opens = place > 0 && !markers[place - 1].as_str().starts_with("END");
        let closes = markers.get(place).is_some_and(|marker| marker.as_str().starts_with("END"));
        // Each is lines that follow each other, and whether one is too long to be a name in code.
        let mut chains = Vec::<(Range<usize>, bool)>::new();
        for run in RUN.find_iter(&text[start..end]) {
            let (range, is_data) =
                (start + run.start()..start + run.end(), run.len() >= 40 || run.as_str().contains(char::is_numeric));
            match chains.last_mut().filter(|(chain, _)| range.start - chain.end <= GAP) {
                Some(chain) => *chain = (chain.0.start..range.end, chain.1 || is_data),
                None => chains.push((range, is_data)),
            }
        }
        let is_bare = |between: &str| {
            between
                .replace("\\n", "")
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c.is_whitespace() || "+/=…".contains(c))
        };
        if opens
            && (closes || is_cut(&text[end..]))
            && end - start <= LEAD
            && is_bare(&text[start..end])
            && !text[start..end].trim().is_empty()
        {
            // A short body, or the stump of one.
            bodies.push(start..end);
        }
        for (chain, _) in chains.into_iter().filter(|&(_, is_data)| is_data) {
            if closes && end - chain.end <= GAP {
                bodies.push(chain.start..start + text[start..end].trim_end().len());
            } else if opens && chain.start - start <= LEAD {
                bodies.push(chain);
            }
        }
    }
    bodies
}
