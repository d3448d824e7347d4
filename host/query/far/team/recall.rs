//! Ranking a team's sessions: BM25 over each whole session, and what its best passage has of the question.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Deserialize;

use super::{Keyed, Team, at_most, columns};
use crate::fulltext::english::is_stop_word;
use crate::fulltext::words::each_word;
use crate::model::passage::Kind;
use crate::query::History;
use crate::query::recall::{RecallRequest, Recalled, USUAL_LIMIT};
use crate::query::search::{Match, excerpt, merged};
use crate::remote::adopt;
use crate::remote::postgres::lexeme;

/// What a passage counts for.
const WEIGHT: &str =
    "CASE kind WHEN 'tool_output' THEN 0.15 WHEN 'thinking' THEN 0.5 WHEN 'tool_input' THEN 0.5 ELSE 1 END::float8";

/// How many words of a question count, and how many passages of a session are given.
const TERMS: usize = 64;
const MATCHES: usize = 5;

#[derive(Deserialize)]
struct Ranked {
    score: f64,
    best: Vec<Best>,
    #[serde(flatten)]
    head: Keyed,
}

#[derive(Deserialize)]
struct Best {
    id: String,
    turn: usize,
    kind: Kind,
    text: String,
}

impl Team {
    pub fn recall(&self, history: &History, request: &RecallRequest) -> Result<Vec<Recalled>> {
        let (mut words, mut values) = (Vec::new(), self.parameters());
        each_word(&request.question, false, |word| words.extend((!is_stop_word(word.text)).then(|| lexeme(word.text))));
        let terms = BTreeSet::from_iter(words.into_iter().take(TERMS));
        let asked = values.texts(terms.iter().map(|term| format!("'{term}'")));
        let condition = self.condition(history, &request.filter, &mut values);
        let sql = format!(
            "WITH hits AS MATERIALIZED (
                 SELECT term, machine, session, turn, place, piece, {WEIGHT} AS weight
                 FROM unnest({asked}) term JOIN agents.passages ON words @@ term::tsquery),
             everything AS (SELECT count(*)::float8 AS sessions, greatest(avg(turns), 1)::float8 AS turns FROM agents.sessions),
             counts AS MATERIALIZED (SELECT term, machine, session, sum(weight) AS count FROM hits GROUP BY 1, 2, 3),
             rarity AS MATERIALIZED (
                 SELECT term, ln(1 + ((SELECT sessions FROM everything) - count(*) + 0.5) / (count(*) + 0.5)) AS rarity FROM counts GROUP BY 1),
             passages AS MATERIALIZED (
                 SELECT machine, session, turn, place, piece, sum(rarity * weight) AS score FROM hits JOIN rarity USING (term) GROUP BY 1, 2, 3, 4, 5),
             wholes AS (
                 SELECT machine, session, head_id,
                     sum(rarity * count * 2.2 / (count + 1.2 * (0.5 + 0.5 * turns / (SELECT turns FROM everything)))) AS score
                 FROM counts JOIN rarity USING (term) JOIN agents.sessions USING (machine) WHERE id = session GROUP BY 1, 2, 3),
             families AS MATERIALIZED (
                 SELECT machine, head_id, array_agg(session) AS members, max(wholes.score + best.score) AS score
                 FROM wholes JOIN (SELECT machine, session, max(score) AS score FROM passages GROUP BY 1, 2) best USING (machine, session)
                 GROUP BY 1, 2)
             SELECT round(s.score::numeric, 4) AS score, {}, ARRAY(
                 SELECT json_build_object('id', m.agent || '::' || m.session_id, 'turn', turn, 'kind', kind, 'text', text)
                 FROM (SELECT * FROM passages WHERE machine = s.machine AND session = ANY(s.members) ORDER BY score DESC, turn LIMIT {MATCHES}) best
                 JOIN agents.passages USING (machine, session, turn, place, piece)
                 JOIN agents.sessions m ON m.machine = s.machine AND m.id = session ORDER BY best.score DESC, turn) AS best
             FROM (SELECT s.*, members, score FROM families f JOIN agents.sessions s ON s.machine = f.machine AND s.id = f.head_id
                   WHERE {condition} ORDER BY score DESC, s.updated_at DESC LIMIT {}) s
             ORDER BY s.score DESC, s.updated_at DESC",
            columns(),
            at_most(request.filter.limit.or(Some(USUAL_LIMIT))),
        );
        let describe = |Best { id, turn, kind, text }| {
            let excerpt = excerpt(&text, places(&text, &terms).first().map_or(0, |&(start, _)| start));
            Match { id, turn, kind, ranges: places(&excerpt, &terms), excerpt }
        };
        let recalled = |Ranked { score, best, head: Keyed { mut session, .. } }| {
            adopt(&mut session, &self.database.name);
            Recalled { session, score, matches: best.into_iter().map(describe).collect() }
        };
        Ok(self.database.rows(&sql, &values)?.into_iter().map(recalled).collect())
    }
}

/// The byte ranges of a text's words that are terms.
fn places(text: &str, terms: &BTreeSet<String>) -> Vec<(usize, usize)> {
    let mut ranges = Vec::new();
    each_word(text, false, |word| {
        ranges.extend(terms.contains(&lexeme(word.text)).then_some((word.range.start, word.range.end)))
    });
    merged(ranges)
}
