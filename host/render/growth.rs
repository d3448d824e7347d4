//! What has to be added to a printed transcript, which cannot be taken back, for it to tell a newer one.

use crate::model::transcript::{Block, ToolStatus, Turn};

#[derive(Debug, PartialEq)]
pub enum Addition {
    Turn(Turn),
    /// A printed turn, holding only its new text, its new blocks, and the tool calls that have come to something.
    More(Turn),
    /// The printed turns from this number on no longer hold.
    Rewritten(usize),
}

/// For people, who need not see again what has not changed.
pub fn additions(printed: &[Turn], now: &[Turn]) -> Vec<Addition> {
    let continued: Vec<_> = printed.iter().zip(now).map_while(|(old, new)| continuation(old, new)).collect();
    let kept = continued.len();
    let more = continued.into_iter().filter(|turn| !turn.blocks.is_empty()).map(Addition::More);
    let rewritten = printed.get(kept).map(|turn| Addition::Rewritten(turn.number));
    more.chain(rewritten).chain(now[kept..].iter().cloned().map(Addition::Turn)).collect()
}

/// For programs, to which a turn replaces the one of its number and all after that.
pub fn replacements<'a>(printed: &[Turn], now: &'a [Turn]) -> &'a [Turn] {
    let same = printed.iter().zip(now).take_while(|(old, new)| old == new).count();
    let is_only_shorter = same == now.len() && same < printed.len();
    &now[same.saturating_sub(is_only_shorter.into())..]
}

/// `new` without what `old` had; none if it is another turn.
fn continuation(old: &Turn, new: &Turn) -> Option<Turn> {
    if old.role != new.role || old.blocks.len() > new.blocks.len() {
        return None;
    }
    let mut blocks = Vec::new();
    for (old, new) in old.blocks.iter().zip(&new.blocks).filter(|(old, new)| old != new) {
        blocks.extend(match (old, new) {
            (Block::Text { text: old }, Block::Text { text }) => {
                Some(Block::Text { text: text.strip_prefix(old)?.into() })
            }
            (Block::Thinking { text: old }, Block::Thinking { text }) => {
                Some(Block::Thinking { text: text.strip_prefix(old)?.into() })
            }
            // Output that is still coming is told once, when it is complete.
            (Block::ToolCall(old), Block::ToolCall(call)) if old.name == call.name => {
                (call.status != ToolStatus::Pending || call.summary != old.summary).then(|| new.clone())
            }
            _ => return None,
        });
    }
    blocks.extend_from_slice(&new.blocks[old.blocks.len()..]);
    Some(Turn { blocks, model: new.model.clone(), ..*new })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::transcript::Role;

    fn turn(number: usize, texts: &[&str]) -> Turn {
        let blocks = texts.iter().map(|&text| Block::Text { text: text.into() }).collect();
        Turn { number, role: Role::Agent, time: None, model: None, usage: None, inherited: false, blocks }
    }

    #[test]
    fn growing_text_is_not_repeated() {
        let (printed, now) =
            ([turn(1, &["a"]), turn(2, &["b"])], [turn(1, &["a"]), turn(2, &["bc", "d"]), turn(3, &["e"])]);
        assert_eq!(additions(&printed, &now), [Addition::More(turn(2, &["c", "d"])), Addition::Turn(turn(3, &["e"]))]);
        assert_eq!(replacements(&printed, &now), &now[1..]);
        assert_eq!((additions(&now, &now), replacements(&now, &now)), (vec![], &[][..]));
    }

    #[test]
    fn turns_that_are_undone_are_withdrawn() {
        let (printed, now) = ([turn(1, &["a"]), turn(2, &["b"])], [turn(1, &["a"])]);
        assert_eq!(additions(&printed, &now), [Addition::Rewritten(2)]);
        assert_eq!(replacements(&printed, &now), now);
    }
}
