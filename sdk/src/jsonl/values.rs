//! Field types that borrow from the line.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};

/// A string that is copied only if it has escapes. `null` is empty, and so is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    /// The string, unless it is empty.
    pub fn given(&self) -> Option<&str> {
        Some(&*self.0).filter(|text| !text.is_empty())
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(Cow::Borrowed(text))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

        Ok(Option::<Borrowed>::deserialize(deserializer)?.map_or_else(Self::default, |text| Self(text.0)))
    }
}

/// What a message holds, which model APIs give as either a string or blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content<'a, Block> {
    /// Empty if there are blocks.
    pub text: Text<'a>,
    /// Empty if there is a string.
    pub blocks: Vec<Block>,
}

impl<Block> Default for Content<'_, Block> {
    fn default() -> Self {
        Self { text: Text::default(), blocks: Vec::new() }
    }
}

impl<'a, Block> Content<'a, Block> {
    /// The string, or else the text that `text_of` finds in each block, a line apart.
    pub fn joined<'b>(&'b self, text_of: impl FnMut(&'b Block) -> Option<&'b str>) -> Cow<'b, str> {
        let mut texts = self.blocks.iter().filter_map(text_of);
        let first = Cow::Borrowed(texts.next().unwrap_or(&self.text));
        texts.fold(first, |joined, text| Cow::Owned(joined.into_owned() + "\n" + text))
    }
}

impl<'de: 'a, 'a, Block: Deserialize<'de>> Deserialize<'de> for Content<'a, Block> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor(PhantomData))
    }
}

struct ContentVisitor<Block>(PhantomData<Block>);

impl<'de, Block: Deserialize<'de>> Visitor<'de> for ContentVisitor<Block> {
    type Value = Content<'de, Block>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of blocks")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Content { text: Text(text.into()), blocks: Vec::new() })
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content { text: Text(text.to_owned().into()), blocks: Vec::new() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
        Ok(Content { text: Text::default(), blocks: Vec::deserialize(SeqAccessDeserializer::new(blocks))? })
    }
}
