//! The name that a writer gives. It is a label, and proves nothing.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Entry, Error, Result};
use crate::document::text::{fold, nfc};
use crate::views::table::breaks_lines;

/// With its `@`, it has to fit in a tag.
const MAX_BYTES: usize = 254;

/// The name of an assignee, without the `@`. Two that differ only in case are one author's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Author(Arc<str>);

impl Author {
    pub fn new(typed: &str) -> Result<Self> {
        let name = nfc(typed.trim());
        let name = name.strip_prefix('@').unwrap_or(&name);
        let is_one_name = !name.contains(|c| c == '@' || breaks_lines(c)) && name.trim() == name;
        match is_one_name && (1..=MAX_BYTES).contains(&name.len()) {
            true => Ok(Self(name.into())),
            false => Err(Error::BadName(typed.into())),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The tag that assigns a task to this author.
    pub fn tag(&self) -> String {
        format!("@{self}")
    }

    /// It is the same for every spelling of the name.
    pub fn key(&self) -> String {
        fold(&self.0)
    }

    pub fn has_made(&self, entry: &Entry) -> bool {
        entry.author.as_deref().is_some_and(|name| fold(name) == self.key())
    }
}

impl PartialEq for Author {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Author> for String {
    fn from(author: Author) -> Self {
        author.to_string()
    }
}

impl TryFrom<String> for Author {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::new(&name)
    }
}
