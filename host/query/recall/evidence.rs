//! Looking at the text of the best stretches: for words that stand together, and for the passages to show.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::question::Question;
use super::rank::Ranking;
use crate::fulltext::english::is_stop_word;
use crate::fulltext::words::each_word;
use crate::fulltext::{StretchId, TextIndex};
use crate::model::passage::{Kind, Passage, passages};
use crate::query::History;
use crate::query::reader::Reader;
use crate::query::search::{Match, excerpt, merged};
use crate::query::text::View;
use crate::redact::{self, Redact};

/// How many of a session's stretches are looked at, and how many of their passages are given.
const STRETCHES: usize = 3;
const MATCHES: usize = 5;

/// What two neighbours of the question gain by standing together, beside the 3 or so that each has; and within quotes.
const TOGETHER: (f32, f32) = (0.5, 2.0);

/// How many bytes of a passage an excerpt shows after its first match.
const REACH: usize = 150;

pub struct Examiner<'a> {
    pub history: &'a History<'a>,
    pub text: &'a TextIndex,
    pub view: &'a View,
    pub question: &'a Question,
    pub ranking: &'a Ranking,
    pub reader: Reader,
    /// By stretch: its passages that have any term, and whether its tool output has been looked at.
    pub read: HashMap<usize, (Rc<Vec<Seen>>, bool)>,
}

pub struct Seen {
    passage: Passage,
    sightings: Vec<Sighting>,
}

struct Sighting {
    term: usize,
    share: f32,
    range: (usize, usize),
    /// How many words that say anything come before it. A compound has none.
    position: Option<usize>,
}

impl Examiner<'_> {
    /// What a family gains by having the question's words in its order. Tool output takes a transcript to look at.
    pub fn order_bonus(&mut self, head: usize, may_read: bool) -> Result<f32> {
        let mut best = 0.0_f32;
        if !self.question.neighbours.is_empty() {
            for (_, stretch) in self.best_stretches(head, may_read)? {
                best = stretch.iter().map(|seen| share_of(seen.passage.kind) * self.order(seen)).fold(best, f32::max);
            }
        }
        Ok(best)
    }

    /// The passages that answer the question, best first. For a session that only its title leads to, its first.
    pub fn matches(&mut self, head: usize) -> Result<Vec<Match>> {
        let (stretches, mut found) = (self.best_stretches(head, true)?, Vec::new());
        for (member, seen) in stretches.iter().flat_map(|(member, stretch)| stretch.iter().map(|seen| (*member, seen)))
        {
            let score = share_of(seen.passage.kind) * (self.worth(&seen.sightings) + self.order(seen));
            found.push((score, member, seen));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let describe = |&(_, member, seen): &(f32, usize, &Seen)| {
            self.describe(member, &seen.passage, self.densest(&seen.sightings))
        };
        let matches = Vec::from_iter(found.iter().take(MATCHES).map(describe));
        match self.view.members[head].number.filter(|_| matches.is_empty() && self.ranking.spans[head].len() > 1) {
            Some(session) => {
                let mut opening = self.text.passages(StretchId { session, place: 1 })?;
                opening.redact();
                Ok(Vec::from_iter(opening.first().map(|passage| self.describe(head, passage, 0))))
            }
            None => Ok(matches),
        }
    }

    fn describe(&self, member: usize, Passage { turn, kind, text }: &Passage, at: usize) -> Match {
        let excerpt = excerpt(text, at);
        let ranges = merged(self.sight(&excerpt).iter().map(|sighting| sighting.range).collect());
        Match { id: self.view.members[member].row.full_id(), turn: *turn, kind: *kind, excerpt, ranges }
    }

    /// With the members that they are of.
    fn best_stretches(&mut self, head: usize, may_read: bool) -> Result<Vec<(usize, Rc<Vec<Seen>>)>> {
        let (Ranking { spans, own, .. }, members) = (self.ranking, &self.view.members);
        let family = (head..members.len()).take_while(|&member| members[member].head == head);
        let all = family.flat_map(|member| spans[member].clone().skip(1).map(move |at| (member, at)));
        let mut best = Vec::from_iter(all.filter(|&(_, at)| own[at].0 > 0.0));
        best.sort_by(|a, b| own[b.1].0.total_cmp(&own[a.1].0));
        best.truncate(STRETCHES);
        let needs_output = |&&(_, at): &&(usize, usize)| may_read && 2.0 * own[at].1 > own[at].0;
        if let Some(&(member, _)) =
            best.first().filter(needs_output).filter(|it| !self.read.get(&it.1).is_some_and(|it| it.1))
        {
            self.read_whole(member, best.iter().filter(|it| it.0 == member).map(|it| it.1))?;
        }
        best.into_iter().map(|(member, at)| Ok((member, self.stored(member, at)?))).collect()
    }

    fn stored(&mut self, member: usize, at: usize) -> Result<Rc<Vec<Seen>>> {
        if !self.read.contains_key(&at) {
            let place = at - self.ranking.spans[member].start;
            let passages =
                self.view.members[member].number.map(|session| self.text.passages(StretchId { session, place }));
            self.read.insert(at, (self.see(passages.transpose()?.unwrap_or_default()), false));
        }
        Ok(self.read[&at].0.clone())
    }

    /// Takes these stretches from the transcript, which alone has their tool output.
    fn read_whole(&mut self, member: usize, stretches: impl Iterator<Item = usize>) -> Result<()> {
        let location = self.history.location(&self.view.members[member].row)?;
        let mut all = match self.reader.turns(&location) {
            Ok(mut turns) => {
                turns.iter_mut().for_each(|turn| _ = redact::screen(turn));
                passages(turns)
            }
            Err(failure) => {
                self.history.warn(location.warning("its tool output is not shown", &failure));
                return Ok(());
            }
        };
        let end = self.ranking.spans[member].end;
        for at in stretches {
            let mut starts = self.ranking.stretches[at..end].iter().flatten().map(|heading| heading.turn);
            let turns = starts.next().unwrap_or(0)..starts.next().unwrap_or(usize::MAX);
            self.read.insert(at, (self.see(all.extract_if(.., |it| turns.contains(&it.turn)).collect()), true));
        }
        Ok(())
    }

    fn see(&self, mut passages: Vec<Passage>) -> Rc<Vec<Seen>> {
        passages.redact();
        let seen = passages.into_iter().map(|passage| Seen { sightings: self.sight(&passage.text), passage });
        Rc::new(seen.filter(|seen| !seen.sightings.is_empty()).collect())
    }

    fn sight(&self, text: &str) -> Vec<Sighting> {
        let (mut sightings, mut count) = (Vec::new(), 0);
        each_word(text, true, |word| {
            let meaning = self.question.meanings.get(word.text);
            if let Some(&(term, share)) = meaning {
                let position = (!word.is_compound).then_some(count);
                sightings.push(Sighting { term, share, range: (word.range.start, word.range.end), position });
            }
            count += usize::from(!word.is_compound && (meaning.is_some() || !is_stop_word(word.text)));
        });
        sightings
    }

    /// Two words stand together with at most one between them, in either order; those in quotes only as they were given.
    fn order(&self, seen: &Seen) -> f32 {
        let words = Vec::from_iter(seen.sightings.iter().filter_map(|it| Some((it.term, it.position?))));
        let pairs = words
            .iter()
            .enumerate()
            .flat_map(|(at, a)| words[at + 1..].iter().take(2).map(move |b| (a.0, b.0, b.1 - a.1)));
        let pairs = HashSet::<_>::from_iter(pairs);
        let gain = |&(a, b, is_quoted): &(usize, usize, bool)| {
            let is_near = || [(a, b, 1), (a, b, 2), (b, a, 1), (b, a, 2)].iter().any(|pair| pairs.contains(pair));
            let gain =
                if is_quoted && pairs.contains(&(a, b, 1)) { TOGETHER.1 } else { TOGETHER.0 * f32::from(is_near()) };
            gain * self.ranking.rarities[a].min(self.ranking.rarities[b])
        };
        self.question.neighbours.iter().map(gain).sum()
    }

    /// Each term counts once.
    fn worth(&self, sightings: &[Sighting]) -> f32 {
        let mut shares = vec![0.0_f32; self.ranking.rarities.len()];
        sightings.iter().for_each(|it| shares[it.term] = shares[it.term].max(it.share));
        shares.iter().zip(&self.ranking.rarities).map(|(share, rarity)| share * rarity).sum()
    }

    /// Where the excerpt that is worth most starts.
    fn densest(&self, sightings: &[Sighting]) -> usize {
        let from = |at: usize| {
            let (start, rest) = (sightings[at].range.0, &sightings[at..]);
            (self.worth(&rest[..rest.iter().take_while(|it| it.range.0 < start + REACH).count()]), start)
        };
        (0..sightings.len()).rev().map(from).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, start)| start)
    }
}

fn share_of(kind: Kind) -> f32 {
    match kind {
        Kind::Prompt | Kind::Reply => 1.0,
        Kind::Thinking | Kind::ToolInput | Kind::Title => 0.6,
        Kind::ToolOutput => 0.3,
    }
}
