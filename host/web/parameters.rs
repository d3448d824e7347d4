//! A request's query string, whose names are those of the command line's flags.

use std::ops::Range;
use std::str::FromStr;

use anyhow::Result;
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::address;
use super::failure::Failure;
use crate::query::QueryError;

/// The names whose values add up when they are repeated. Of any other, the last counts.
const LISTS: [&str; 4] = ["agent", "machine", "state", "in"];

const FILTERS: [&str; 7] = ["agent", "machine", "project", "exact", "branch", "since", "until"];

/// The query string without the token. An empty value, as a form sends for a blank field, is no value.
#[derive(Clone, Default)]
pub struct Parameters(Vec<(String, String)>);

/// The variable parts of a route's path. Unlike [`Path`], it fails as everything else here does.
pub struct Segments<T>(pub T);

impl<S: Send + Sync> FromRequestParts<S> for Parameters {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let Query::<Vec<(String, String)>>(mut pairs) = Query::try_from_uri(&parts.uri)?;
        pairs.retain(|(name, value)| name != "token" && !value.is_empty());
        Ok(Self(pairs))
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Segments<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        Ok(Self(Path::from_request_parts(parts, state).await?.0))
    }
}

impl Parameters {
    /// Refuses any other name, so that a misspelt filter does not pass for one that kept everything.
    pub fn allow(&self, names: &[&[&str]]) -> Result<()> {
        let names = names.concat();
        match self.0.iter().find(|(name, _)| !names.contains(&name.as_str())) {
            Some((name, _)) => Err(mistake(name, &format!("this route takes only {}", names.join(", ")))),
            None => Ok(()),
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        self.parsed(name, |text| usize::from_str(text).map_err(|_| "write a whole number".to_owned()))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        let parse = |text: &str| match text {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("write true or false".to_owned()),
        };
        Ok(self.parsed(name, parse)?.unwrap_or(false))
    }

    /// The request that they make. Paging is left to [`range`](Self::range).
    pub fn request<R: DeserializeOwned>(&self) -> Result<R> {
        let mut fields = Map::new();
        for (name, last) in self.0.iter().filter(|(name, _)| name != "limit") {
            let value =
                if LISTS.contains(&name.as_str()) { Vec::from_iter(self.all(name)).join(",") } else { last.clone() };
            // Each is tried alone, since serde would not say which one is wrong.
            let alone = Value::from_iter([(name.clone(), value.clone())]);
            serde_json::from_value::<R>(alone).map_err(|error| mistake(name, &error.to_string()))?;
            fields.insert(name.clone(), value.into());
        }
        Ok(serde_json::from_value(fields.into()).map_err(|error| QueryError::Usage(error.to_string()))?)
    }

    /// The positions that `offset` and `limit` keep, where `limit` is `usual` unless it is given.
    pub fn range(&self, usual: usize) -> Result<Range<usize>> {
        let offset = self.number("offset")?.unwrap_or(0);
        Ok(offset..offset.saturating_add(self.number("limit")?.unwrap_or(usual)))
    }

    /// The address of this page with one parameter changed, or removed by an empty value. Paging starts again.
    pub fn with(&self, name: &str, value: &str) -> String {
        let kept = self.0.iter().filter(|(other, _)| other != name && other != "offset");
        address::query(kept.map(|(name, value)| (name.as_str(), value.as_str())).chain([(name, value)]))
    }

    /// A query string of the filters alone, to take them to another page. `changes` replace or add to them.
    pub fn filters(&self, changes: &[(&str, &str)]) -> String {
        let is_kept = |name: &str| FILTERS.contains(&name) && changes.iter().all(|(changed, _)| *changed != name);
        let kept = self.0.iter().filter(|(name, _)| is_kept(name)).map(|(name, value)| (name.as_str(), value.as_str()));
        address::query(kept.chain(changes.iter().copied()))
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        self.text(name).map(|text| parse(text).map_err(|advice| mistake(name, &advice))).transpose()
    }
}

pub fn mistake(name: &str, advice: &str) -> anyhow::Error {
    QueryError::Usage(format!("bad parameter `{name}`: {advice}")).into()
}

/// The rows at these positions.
pub fn cut<T>(mut rows: Vec<T>, range: &Range<usize>) -> Vec<T> {
    rows.truncate(range.end);
    rows.drain(..range.start.min(rows.len()));
    rows
}
