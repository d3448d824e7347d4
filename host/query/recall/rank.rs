//! Scoring sessions: the BM25 of the whole session, plus that of its best two neighbouring stretches.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::mpsc;

use anyhow::Result;

use super::question::{Question, Term};
use crate::fulltext::{Heading, SAID, StretchId, TextIndex};
use crate::model::time::Time;
use crate::query::text::View;

/// BM25's usual constants: how soon repeats stop counting, and how far length counts against a text.
const SATURATION: f32 = 1.2;
const LENGTH: f32 = 0.75;

/// What a word gains at most by being in tool output, however often; and an identifier or a path. To be said once in a
/// text of usual length gains 1, and [`FLOOR`], and this.
const OUTPUT: (f32, f32) = (0.2, 0.5);

/// What a word gains by being said at all, however long the text. It is the δ of BM25+.
const FLOOR: f32 = 0.3;

/// What being on the days that a question names gains, as a word would; and being in the week after, when people look back.
const ON_THE_DAY: (f32, f32) = (1.3, 0.6);
const WEEK: i64 = 7 * 86_400_000;

/// A sub-agent's score is worth this much to its parent, whom the person never saw it say.
const SUBAGENT: f32 = 0.85;

pub struct Ranking {
    /// Those of all members, one after the other. A copy's is none.
    pub stretches: Vec<Option<Heading>>,
    /// Each member's part of that.
    pub spans: Vec<Range<usize>>,
    /// By stretch: its own score, and how much of that is due to tool output.
    pub own: Vec<(f32, f32)>,
    /// By stretch: its score together with the next.
    pub pairs: Vec<f32>,
    sessions: Vec<f32>,
    /// By term: how much it says of a stretch.
    pub rarities: Vec<f32>,
}

/// How much a text has of a term: how often it was said, and what its best form there counts for.
#[derive(Clone, Copy, Default)]
struct Presence {
    said: f32,
    share: f32,
}

/// What the length of each text of one kind does to its score: for what was said, and for tool output.
struct Norms(Vec<(f32, f32)>);

impl Ranking {
    pub fn new(text: &TextIndex, view: &View, question: &Question) -> Result<Self> {
        let (stretches, spans) = originals(text, view)?;
        let (sender, receiver) = mpsc::sync_channel(1);
        // One term is scored while the next is read.
        let mut ranking = std::thread::scope(|threads| {
            let scoring = threads.spawn(|| Self::of_terms(view, stretches, spans, question.terms.iter().zip(receiver)));
            question.terms.iter().try_for_each(|term| postings(text, term).map(|all| _ = sender.send(all)))?;
            drop(sender);
            anyhow::Ok(scoring.join().expect("it does not panic"))
        })?;
        question.period.iter().for_each(|period| ranking.favour(view, period));
        Ok(ranking)
    }

    fn of_terms<'a>(
        view: &View,
        stretches: Vec<Option<Heading>>,
        spans: Vec<Range<usize>>,
        terms: impl Iterator<Item = (&'a Term, Postings)>,
    ) -> Self {
        let size = |at: usize| stretches[at].as_ref().map_or((0.0, 0.0), |it| (it.weight as f32, it.output as f32));
        let sum = |span: Range<usize>| span.map(size).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let pairs = || spans.iter().flat_map(|span| span.clone().map(|at| at..span.end.min(at + 2)));
        let (of_sessions, of_pairs) = (Norms::new(spans.iter().cloned().map(sum)), Norms::new(pairs().map(sum)));
        let count = stretches.iter().flatten().filter(|heading| heading.weight + heading.output > 0).count();

        let (mut own, mut by_pair) = (vec![(0.0, 0.0); stretches.len()], vec![0.0; stretches.len()]);
        let (mut sessions, mut rarities) = (vec![0.0; spans.len()], Vec::new());
        let mut found = vec![Presence::default(); stretches.len()];
        for (term, postings) in terms {
            found.fill(Presence::default());
            for (StretchId { session, place }, presence) in postings {
                let at = view.find(session).and_then(|member| spans[member].clone().nth(place));
                at.into_iter()
                    .filter(|&at| stretches[at].is_some())
                    .for_each(|at| found[at] = found[at].and(&presence));
            }
            let within = |span: Range<usize>| found[span].iter().fold(Presence::default(), Presence::and);
            let in_sessions = Vec::from_iter(spans.iter().cloned().map(within));
            let (rarity, of_session) =
                (term.weight() * rarity(&found, count), term.weight() * rarity(&in_sessions, spans.len()));
            for (member, whole) in in_sessions.into_iter().enumerate().filter(|(_, whole)| whole.share > 0.0) {
                sessions[member] += of_session * whole.gain(term, of_sessions.0[member]);
                for at in spans[member].clone() {
                    by_pair[at] += rarity * within(at..spans[member].end.min(at + 2)).gain(term, of_pairs.0[at]);
                    let gain = rarity * found[at].gain(term, of_pairs.0[at]);
                    own[at] = (own[at].0 + gain, own[at].1 + if found[at].said == 0.0 { gain } else { 0.0 });
                }
            }
            rarities.push(rarity);
        }
        Self { stretches, spans, own, pairs: by_pair, sessions, rarities }
    }

    /// The heads of the families that have any term, with their scores, best first and then newest first.
    pub fn families(&self, view: &View) -> Vec<(usize, f32)> {
        let mut best = vec![0.0_f32; view.members.len()];
        for (place, member) in view.members.iter().enumerate() {
            let score =
                self.sessions[place] + self.pairs[self.spans[place].clone()].iter().copied().fold(0.0, f32::max);
            best[member.head] = best[member.head].max(if member.head == place { score } else { SUBAGENT * score });
        }
        let mut families = Vec::from_iter(best.into_iter().enumerate().filter(|&(_, score)| score > 0.0));
        families.sort_by(|a, b| b.1.total_cmp(&a.1));
        families
    }

    fn favour(&mut self, view: &View, period: &Range<Time>) {
        let nearness = |time: Time| match time.millis() - period.end.millis() {
            _ if period.contains(&time) => ON_THE_DAY.0,
            0..WEEK => ON_THE_DAY.1,
            _ => 0.0,
        };
        let of_member = |(place, span): (usize, &Range<usize>)| {
            let said = self.stretches[span.clone()].iter().skip(1).flatten();
            said.filter_map(|it| it.time.or(view.members[place].row.updated_at)).map(nearness).fold(0.0, f32::max)
        };
        let near = Vec::from_iter(self.spans.iter().enumerate().map(of_member));
        let rarity = inverse_frequency(near.iter().sum::<f32>() / ON_THE_DAY.0, near.len());
        for (score, near) in self.sessions.iter_mut().zip(near).filter(|(score, _)| **score > 0.0) {
            // Once for the session, and once for its best stretches.
            *score += 2.0 * rarity * near;
        }
    }
}

impl Presence {
    fn and(self, other: &Self) -> Self {
        Self { said: self.said + other.said, share: self.share.max(other.share) }
    }

    fn gain(self, term: &Term, (of_said, of_output): (f32, f32)) -> f32 {
        let there = self.share * if term.is_compound { OUTPUT.1 } else { OUTPUT.0 };
        match self.said {
            0.0 => there * of_output,
            said => there + FLOOR * said.min(1.0) + said * (SATURATION + 1.0) / (said + SATURATION * of_said),
        }
    }
}

impl Norms {
    fn new(sizes: impl Iterator<Item = (f32, f32)>) -> Self {
        let sizes = Vec::from_iter(sizes);
        let mean = |size: fn(&(f32, f32)) -> f32| {
            let (sum, count) = sizes
                .iter()
                .map(size)
                .filter(|&it| it > 0.0)
                .fold((0.0, 0.0), |a, it| (a.0 + f64::from(it), a.1 + 1.0));
            if count > 0.0 { (sum / count) as f32 } else { 1.0 }
        };
        let (said, output) = (mean(|size| size.0), mean(|size| size.1));
        Self(
            sizes
                .iter()
                .map(|size| (1.0 - LENGTH + LENGTH * size.0 / said, 0.5 + 0.5 * output / (output + size.1)))
                .collect(),
        )
    }
}

/// A word that is mostly in tool output is still a rare thing to talk about.
fn rarity(texts: &[Presence], count: usize) -> f32 {
    inverse_frequency(texts.iter().map(|it| if it.said > 0.0 { it.share } else { 0.3 * it.share }).sum(), count)
}

fn inverse_frequency(holders: f32, count: usize) -> f32 {
    ((count as f32 + 1.0) / (holders.max(1.0).min(count as f32) + 0.5)).ln()
}

/// Where any form of a term is, once for each form.
type Postings = Vec<(StretchId, Presence)>;

fn postings(text: &TextIndex, term: &Term) -> Result<Postings> {
    let mut found = Vec::new();
    for &(ref form, share) in &term.forms {
        let _ = text.each_posting(form, |posting| {
            let said = share * f32::from(posting.weight) / f32::from(SAID);
            found.extend((!posting.is_screened).then_some((posting.stretch, Presence { said, share })));
            ControlFlow::Continue(())
        })?;
    }
    Ok(found)
}

type Originals = (Vec<Option<Heading>>, Vec<Range<usize>>);

/// The stretches of all members, where those that a fork has from its kin are none; and each member's part of them.
fn originals(text: &TextIndex, view: &View) -> Result<Originals> {
    let (mut stretches, mut spans, mut kin) = (Vec::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
    for (place, member) in view.members.iter().enumerate() {
        let (start, outline) = (stretches.len(), member.number.map(|number| text.outline(number)).transpose()?);
        let headings = outline.unwrap_or_default().stretches.into_iter();
        stretches.extend(headings.map(|heading| Some(heading).filter(|heading| !member.has_inherited(heading))));
        spans.push(start..stretches.len());
        kin.entry(member.kin).or_default().push(place);
    }
    for mut places in kin.into_values().filter(|places| places.len() > 1) {
        places.sort_by_key(|&place| view.members[place].precedence());
        let mut holders = HashMap::new();
        for (place, at) in places.into_iter().flat_map(|place| spans[place].clone().map(move |at| (place, at))) {
            stretches[at].take_if(|heading| *holders.entry(heading.print).or_insert(place) != place);
        }
    }
    Ok((stretches, spans))
}
