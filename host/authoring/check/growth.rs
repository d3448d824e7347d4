//! A source that grows must keep its sessions' ids, and give the same whether it is read in steps or at once.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::scratch::{self, Scratch};
use super::{Outcome, Subject};
use crate::adapters::{Failure, Scan};
use crate::model::fragment::{Fragment, by_part};
use crate::model::text::{counted, first_chars};

/// In how many steps a file is grown.
const STEPS: usize = 7;

/// What the index would hold of one source, by session and part.
#[derive(Default)]
struct Account(BTreeMap<(String, String), Option<Fragment>>);

pub fn stable_ids(subject: &Subject) -> Outcome {
    let count = scratch::each(subject, &subject.specimens, |scratch, bytes| {
        let ids = Account::of(scratch, bytes)?.ids();
        scratch.restart();
        let again = Account::of(scratch, bytes)?.ids();
        if let Some(id) = ids.symmetric_difference(&again).next() {
            bail!("only one of two scans gave `{id}`; take ids from the content or the path, not the time or chance");
        }
        let ends: Vec<_> = memchr::memchr_iter(b'\n', bytes).collect();
        if let ([_, .., before_last, _], false) = (&ends[..], scratch.source.is_database) {
            let earlier = Account::of(scratch, &bytes[..=*before_last])?.ids();
            if let Some(id) = earlier.difference(&ids).next() {
                bail!("`{id}` is gone once the last line is added; take ids from what stays as a session grows");
            }
        }
        Ok(())
    })?;
    Ok((count > 0).then(|| format!("the same in {}, scanned again and grown", counted(count, "source"))))
}

pub fn incremental(subject: &Subject) -> Outcome {
    let mut resumed = 0;
    let count = scratch::each(subject, &subject.specimens, |scratch, bytes| {
        let (mut grown, mut checkpoint, mut warnings) = (Account::default(), None, Vec::new());
        // A part of a database is no database, so it is resumed as it is.
        let sizes: Vec<_> = match scratch.source.is_database {
            true => vec![bytes.len(); 2],
            false => (1..=STEPS).map(|step| bytes.len() * step / STEPS).collect(),
        };
        let mut was_resumed = false;
        for size in sizes {
            let scan = scratch.scan(&bytes[..size], checkpoint.as_ref())?;
            (checkpoint, warnings, was_resumed) = (scan.checkpoint.clone(), scan.warnings.clone(), scan.is_resumed);
            grown.add(scan)?;
        }
        resumed += usize::from(was_resumed);
        let scan = scratch.instance.scan(&scratch.source, None);
        ensure!(
            scan.warnings == warnings,
            "it warns of {warnings:?} in steps, but of {:?} at once; {ADVICE}",
            scan.warnings
        );
        let mut whole = Account::default();
        whole.add(scan)?;
        compare(&grown.facts(), &whole.facts())
    })?;
    Ok((count > 0)
        .then(|| format!("the same in steps as at once, in {} ({resumed} resumed)", counted(count, "source"))))
}

const ADVICE: &str = "keep in the state all that later records depend on, and report each record once";

fn compare(grown: &BTreeMap<String, Value>, whole: &BTreeMap<String, Value>) -> Result<()> {
    let Some(fact) = grown.keys().chain(whole.keys()).find(|fact| grown.get(*fact) != whole.get(*fact)) else {
        return Ok(());
    };
    let shown = |value: Option<&Value>| match value {
        Some(Value::Array(items)) => counted(items.len(), "item"),
        other => first_chars(other.unwrap_or(&Value::Null).to_string(), 80),
    };
    bail!("{fact} differs: {} in steps, {} at once; {ADVICE}", shown(grown.get(fact)), shown(whole.get(fact)))
}

impl Account {
    fn of(scratch: &mut Scratch, bytes: &[u8]) -> Result<Self> {
        let mut account = Self::default();
        account.add(scratch.scan(bytes, None)?)?;
        Ok(account)
    }

    fn add(&mut self, scan: Scan) -> Result<()> {
        if !scan.is_resumed {
            self.0.clear();
        }
        if let Err(Failure::Adapter(message)) = scan.outcome {
            bail!(message);
        }
        for (place, changes) in by_part(scan.outcome.unwrap_or_default()) {
            let known = self.0.entry(place).or_default();
            *known = Fragment::after(known.take(), changes);
        }
        Ok(())
    }

    fn ids(&self) -> BTreeSet<String> {
        let listed = self.0.iter().filter(|(_, fragment)| fragment.as_ref().is_some_and(|fragment| fragment.primary));
        listed.map(|((id, _), _)| id.clone()).collect()
    }

    /// All that is said, under names such as "`cwd` of `abc`".
    fn facts(&self) -> BTreeMap<String, Value> {
        let mut facts = BTreeMap::new();
        for ((id, part), fragment) in &self.0 {
            let Some(Fragment { activity, .. }) = fragment else { continue };
            // Models are numbered in the order met, which may differ.
            let calls = activity.calls.list.iter().map(|call| {
                let tariff = &activity.calls.tariffs[usize::from(call.tariff)];
                json!([call.key, call.time, tariff, call.tokens, call.searches, call.cost_usd])
            });
            let [Value::Object(mut fields), Value::Object(mut more)] = [json!(fragment), json!(activity)] else {
                unreachable!("both are structs")
            };
            fields.remove("activity");
            more.insert("calls".to_owned(), calls.collect());
            let part = if part.is_empty() { String::new() } else { format!(" (part `{part}`)") };
            let blanks = [Value::Null, json!([]), json!(false), json!(0)];
            let said = fields.into_iter().chain(more).filter(|(_, value)| !blanks.contains(value));
            facts.extend(said.map(|(name, value)| (format!("`{name}` of `{id}`{part}"), value)));
        }
        facts
    }
}
