//! The token in an outline's closing comment, which says what text it is.
//!
//! A token is a revision, mixed with a key so that it is good for one file only. The key also says
//! whether the text is the outline as mindfs writes it, or the saved text that led to that revision.

use std::sync::Arc;

use crate::document::{Document, Parent};
use crate::library::{Error, Map, Result, Revision};
use crate::views::outline;

/// What tells the token of a saved text from that of the outline as mindfs writes it.
const SAVED: u128 = 0x5a7e_d7e8_75a7 << 80;
/// The same for a saved text that says something otherwise than the map has it.
const SPELLED_OTHERWISE: u128 = 0xa581_2817_8a58 << 80;

/// The tokens of one file.
#[derive(Clone, Copy)]
pub struct Tokens(u128);

impl Tokens {
    pub fn of(map: &Map, branch: Parent) -> Self {
        Self(map.key() ^ branch.map_or(0, |id| id.bits()))
    }

    pub fn of_outline(self, revision: Revision) -> String {
        revision.keyed(self.0).to_string()
    }

    pub fn of_saved_text(self, revision: Revision) -> String {
        revision.keyed(self.0 ^ SAVED).to_string()
    }

    pub fn of_other_spelling(self, revision: Revision) -> String {
        revision.keyed(self.0 ^ SPELLED_OTHERWISE).to_string()
    }

    /// The document that a token names, from history. Another file's token names none.
    pub fn document(self, map: &Map, token: &str) -> Result<Option<Arc<Document>>> {
        let Ok(named) = Revision::try_from(token.to_owned()) else { return Ok(None) };
        let revisions = [0, SAVED, SPELLED_OTHERWISE].map(|kind| named.keyed(self.0 ^ kind));
        match map.document_at(&revisions) {
            // History does not have that spelling, so an unchanged line would look like an edit.
            Ok(Some((found, _))) if found == revisions[2] => Err(outline::Error::TooOld.into()),
            Err(Error::Thinned) => Err(outline::Error::TooOld.into()),
            other => Ok(other?.map(|(_, document)| document)),
        }
    }
}
