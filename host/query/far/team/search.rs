//! Searching a team's text. The server finds the passages that may match, and the usual matcher decides.

use anyhow::Result;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use serde::Deserialize;

use super::{Keyed, Team, columns};
use crate::model::passage::{Kind, Passage};
use crate::query::History;
use crate::query::search::{Hit, MATCH_LIMIT, Match, Pattern, SearchRequest, matches};
use crate::remote::adopt;

/// How many sessions are nominated at once.
const PAGE: (usize, usize) = (40, 4000);

/// A larger class of characters is taken for any character.
const CLASS_LIMIT: usize = 70;

/// A session, and those of its family that may match.
#[derive(Deserialize)]
struct Nominee {
    members: Vec<String>,
    #[serde(flatten)]
    head: Keyed,
}

#[derive(Deserialize)]
struct Piece {
    id: String,
    turn: usize,
    place: usize,
    kind: Kind,
    text: String,
}

impl Team {
    pub fn search(&self, history: &History, request: &SearchRequest) -> Result<Vec<Hit>> {
        let (pattern, mut values, limit) =
            (request.pattern()?, self.parameters(), request.filter.limit.unwrap_or(usize::MAX));
        let terms =
            pattern.expressions().map(|it| Ok(looser(&regex_syntax::parse(it)?))).collect::<Result<Vec<_>>>()?;
        let kinds = Vec::from_iter(
            request.kinds.iter().filter_map(|kind| Some(serde_json::to_value(kind).ok()?.as_str()?.to_owned())),
        );
        let of_kind = if kinds.is_empty() { "true".to_owned() } else { format!("kind = ANY({})", values.texts(kinds)) };
        let holders = terms.iter().map(|term| {
            format!(
                "SELECT DISTINCT machine, session FROM agents.passages WHERE text ~* {} AND {of_kind}",
                values.text(term)
            )
        });
        let (holders, order) =
            (Vec::from_iter(holders).join(" INTERSECT "), "ORDER BY s.updated_at DESC, s.session_id, s.machine");
        let (condition, mut hits) = (self.condition(history, &request.filter, &mut values), Vec::new());
        let page = limit.saturating_mul(2).clamp(PAGE.0, PAGE.1);
        for offset in (0..).step_by(page) {
            let sql = format!(
                "WITH families AS MATERIALIZED (
                     SELECT m.machine, m.head_id, array_agg(m.id ORDER BY m.id <> m.head_id, m.started_at, m.id) AS members
                     FROM ({holders}) h JOIN agents.sessions m ON m.machine = h.machine AND m.id = h.session GROUP BY 1, 2)
                 SELECT s.members, {} FROM (
                     SELECT s.*, members FROM families f JOIN agents.sessions s ON s.machine = f.machine AND s.id = f.head_id
                     WHERE {condition} {order} LIMIT {page} OFFSET {offset}) s {order}",
                columns()
            );
            let nominees: Vec<Nominee> = self.database.rows(&sql, &values)?;
            let is_last = nominees.len() < page;
            for Nominee { members, head: Keyed { mut session, .. } } in nominees {
                if hits.len() < limit {
                    let matches =
                        self.matches(session.machine.as_deref().unwrap_or_default(), &members, &terms, &pattern)?;
                    adopt(&mut session, &self.database.name);
                    hits.extend((!matches.is_empty()).then_some(Hit { session, matches }));
                }
            }
            if is_last || hits.len() == limit {
                break;
            }
        }
        Ok(hits)
    }

    fn matches(&self, machine: &str, members: &[String], terms: &[String], pattern: &Pattern) -> Result<Vec<Match>> {
        let mut values = self.parameters();
        let (machine, members, terms) = (values.text(machine), values.texts(members), values.texts(terms));
        let sql = format!(
            "SELECT s.agent || '::' || s.session_id AS id, turn, place, kind, text
             FROM agents.passages p JOIN agents.sessions s ON s.machine = p.machine AND s.id = p.session
             WHERE p.machine = {machine} AND p.session = ANY({members}) AND (text || '') ~* ANY({terms})
             ORDER BY array_position({members}, p.session), turn, place, piece"
        );
        let (pieces, mut found): (Vec<Piece>, _) = (self.database.rows(&sql, &values)?, Vec::new());
        for of_member in pieces.chunk_by(|a, b| a.id == b.id) {
            let passages = of_member.chunk_by(|a, b| (a.turn, a.place) == (b.turn, b.place)).map(|pieces| {
                let text = Vec::from_iter(pieces.iter().map(|piece| piece.text.as_str())).join("\n");
                Passage { turn: pieces[0].turn.max(1), kind: pieces[0].kind, text }
            });
            found.extend(matches(pattern, &of_member[0].id, &Vec::from_iter(passages)));
        }
        found.truncate(MATCH_LIMIT);
        Ok(found)
    }
}

/// An expression of PostgreSQL's that matches at least what this one does in any case, whatever the server's locale.
fn looser(hir: &Hir) -> String {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => {
            let letter = |c| class(ClassUnicode::new([ClassUnicodeRange::new(c, c)]));
            String::from_utf8_lossy(&literal.0).chars().map(letter).collect()
        }
        HirKind::Class(Class::Unicode(own)) => class(own.clone()),
        HirKind::Class(Class::Bytes(_)) => ".".to_owned(),
        HirKind::Repetition(it) => format!("(?:{}){}", looser(&it.sub), if it.min == 0 { "*" } else { "+" }),
        HirKind::Capture(it) => looser(&it.sub),
        HirKind::Concat(parts) => parts.iter().map(looser).collect(),
        HirKind::Alternation(ways) => format!("(?:{})", Vec::from_iter(ways.iter().map(looser)).join("|")),
    }
}

fn class(mut class: ClassUnicode) -> String {
    // The server folds ASCII itself, and its index is of most use with plain letters.
    if !class.is_ascii() {
        class.case_fold_simple();
    }
    let letters = Vec::from_iter(class.iter().flat_map(|range| range.start()..=range.end()).take(CLASS_LIMIT + 1));
    let written = |c: &char| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.to_string() };
    match &letters[..] {
        _ if letters.is_empty() || letters.len() > CLASS_LIMIT || letters.contains(&'\0') => ".".to_owned(),
        [only] => written(only),
        _ => format!("(?:{})", Vec::from_iter(letters.iter().map(written)).join("|")),
    }
}
