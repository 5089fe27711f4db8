//! What an outline's file reads after a save.
//!
//! Agents' tools check the file's size after they save, and their next edit looks for the words that they
//! wrote. So the file reads as it was saved, but under a token of its own, which makes the next save an
//! edit of this text. A text that lacks something which the map has is not served.
//!
//! Below a name there is one writer, whose next save builds on this one whatever its token. So there the
//! text reads back byte for byte.

use std::sync::Arc;

use super::{OutlineFile, Text};
use crate::views::outline::{self, Likeness, Outline, Plan};

pub struct ReadBack {
    /// The bytes that were saved.
    pub saved: Vec<u8>,
    /// The bytes to serve, and which text they are if they have a new token. With none, the file reads as mindfs writes it.
    pub served: Option<(Vec<u8>, Option<Text>)>,
}

impl OutlineFile<'_> {
    /// For the file after a save. `own` has the lines and the plan of the text, unless it is another file's.
    pub(super) fn read_back(&self, bytes: &[u8], own: Option<(&Outline, &Plan)>) -> ReadBack {
        let served = own.and_then(|(outline, plan)| {
            if self.map.author.is_some() && outline.token().is_some() {
                return Some((bytes.into(), None));
            }
            let token = self.token_for(plan)?;
            let bytes = self.with_token(bytes, outline, &token)?;
            let document = self.snapshot.document.clone();
            Some((bytes, Some(Text { token, document, lines: Some(plan.written.clone()) })))
        });
        ReadBack { saved: bytes.into(), served }
    }

    fn token_for(&self, plan: &Plan) -> Option<String> {
        let document = &self.snapshot.document;
        let edited = plan.written_base(document).document;
        let render = |document| outline::render(document, self.branch, self.detail, "");
        let has_others_changes =
            !Arc::ptr_eq(&edited, document) && render(&edited) != render(document);
        if has_others_changes || plan.has_partial_lines {
            return None;
        }
        match plan.written.compare(document, self.branch) {
            Likeness::Same => Some(self.tokens().of_saved_text(self.snapshot.revision())),
            Likeness::SpelledOtherwise => {
                Some(self.tokens().of_other_spelling(self.snapshot.revision()))
            }
            Likeness::Lacking => None,
        }
    }

    fn with_token(&self, bytes: &[u8], outline: &Outline, token: &str) -> Option<Vec<u8>> {
        let mut bytes = bytes.to_vec();
        if let Some(old) = outline.token() {
            let comment = format!("mindfs {old}");
            let end = memchr::memmem::rfind(&bytes, comment.as_bytes())? + comment.len();
            bytes.splice(end - old.len()..end, token.bytes());
            return Some(bytes);
        }
        bytes.extend((!bytes.ends_with(b"\n")).then_some(b'\n'));
        bytes.extend(outline::closing_comment(token, self.detail).bytes());
        // With a comment, it is read by the outline's own grammar, and no longer as Markdown.
        let own = outline::parse(&bytes, self.detail, &self.snapshot.document).ok()?;
        (own.token().is_some() && own.says_the_same(outline)).then_some(bytes)
    }
}
