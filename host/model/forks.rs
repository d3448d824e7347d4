//! Making a call that several sessions hold count once, for forks that copy history without saying so.
//!
//! A call belongs to the holder that descends from no other, and among those to the one that ends first.

use std::collections::HashMap;

use rustc_hash::{FxHashMap, FxHashSet};

/// A session that holds a call which another holds too, or did so before.
#[derive(Default)]
pub struct Holder {
    pub session: String,
    pub updated_at: Option<i64>,
    pub declared_parent: Option<String>,
    /// Those of its calls that others hold too, in order.
    pub contested: Vec<u64>,
}

/// Each holder with the sessions that own the calls which it copied, its direct parent last. Owners come first.
pub fn owners(holders: &[Holder]) -> impl Iterator<Item = (&str, Vec<String>)> {
    let (depths, mut order) = (depths(holders), Vec::from_iter(holders));
    order.sort_by_key(|it| (depths[&it.session], it.updated_at, it.contested.len(), &it.session));
    let mut owner_of = FxHashMap::default();
    (0..order.len()).map(move |place| {
        let (holder, mut seen): (&Holder, _) = (order[place], FxHashSet::from_iter([place]));
        let places = holder.contested.iter().rev().map(|&call| *owner_of.entry(call).or_insert(place));
        let mut owners: Vec<_> = places.filter(|&it| seen.insert(it)).map(|it| order[it].session.clone()).collect();
        owners.reverse();
        (holder.session.as_str(), owners)
    })
}

/// How many ancestors each holder has said that it has. A chain may be of any length, or a ring.
fn depths(holders: &[Holder]) -> HashMap<String, usize> {
    let mut parents: HashMap<_, _> =
        holders.iter().filter_map(|holder| Some((&holder.session, holder.declared_parent.as_ref()?))).collect();
    let mut depths = HashMap::<String, usize>::new();
    for holder in holders {
        // Each link is followed once: the walk ends at a session whose depth is known.
        let chain: Vec<_> = std::iter::successors(Some(&holder.session), |session| parents.remove(session)).collect();
        let mut depth = 0;
        for session in chain.into_iter().rev() {
            depth = *depths.entry(session.clone()).or_insert(depth) + 1;
        }
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a session, when it ended, the parent that it names, and its calls.
    fn settled(holders: &[(&str, i64, Option<&str>, &[u64])]) -> Vec<String> {
        let holders = holders.iter().map(|&(session, end, parent, calls)| Holder {
            session: session.to_owned(),
            updated_at: Some(end),
            declared_parent: parent.map(str::to_owned),
            contested: calls.to_vec(),
        });
        owners(&Vec::from_iter(holders)).map(|(session, owners)| format!("{session}<{}", owners.join(","))).collect()
    }

    #[test]
    fn of_strangers_the_one_that_ends_first_owns_a_call() {
        let chain = [("c", 3, None, &[1, 2][..]), ("a", 1, None, &[1]), ("b", 2, None, &[1, 2])];
        assert_eq!(settled(&chain), ["a<", "b<a", "c<a,b"]);
    }

    #[test]
    fn a_named_parent_owns_its_calls_even_if_it_ends_last() {
        assert_eq!(
            settled(&[("fork", 1, Some("parent"), &[1]), ("parent", 9, None, &[1])]),
            ["parent<", "fork<parent"]
        );
    }

    #[test]
    fn in_a_ring_of_parents_a_call_still_counts_once() {
        let ring = settled(&[("a", 1, Some("b"), &[1]), ("b", 2, Some("a"), &[1])]);
        assert_eq!(ring.iter().filter(|line| line.ends_with('<')).count(), 1);
    }
}
