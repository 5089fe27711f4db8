//! What an outline's file reads after a save.
//!
//! Agents' tools check the file's size after they save, and their next edit looks for the words that they
//! wrote. So the file reads as it was saved, but under a token of its own, which makes the next save an
//! edit of this text. A text that does not say what the map has now is not served.

use std::sync::Arc;

use super::bases::Source;
use super::parsing::parse;
use super::readings::Text;
use crate::vfs::read::echoes::{Content, Spelling};
use crate::views::outline::{self, Detail, Likeness, Outline, Plan};

/// `own` has the lines and the plan of the text, unless it is another file's. `source` is the file
/// after the save.
pub fn read_back(
    bytes: &[u8],
    detail: Detail,
    own: Option<(&Outline, &Plan)>,
    source: &Source<'_>,
) -> Spelling {
    let read_back =
        own.and_then(|(outline, plan)| with_own_token(bytes, detail, outline, plan, source));
    let shown = read_back.clone().filter(|text| text.bytes.len() == bytes.len());
    Spelling::Outline {
        shown: shown.unwrap_or_else(|| Content { bytes: bytes.into(), text: None }),
        read_back,
    }
}

fn with_own_token(
    bytes: &[u8],
    detail: Detail,
    outline: &Outline,
    plan: &Plan,
    source: &Source<'_>,
) -> Option<Content> {
    let document = &source.snapshot.document;
    let branch = source.place.node;
    let edited = plan.written_base(document).document;
    let has_others_changes = !Arc::ptr_eq(&edited, document)
        && outline::render(&edited, branch, detail, "")
            != outline::render(document, branch, detail, "");
    let token = match plan.written.compare(document, branch) {
        _ if has_others_changes || plan.has_partial_lines => return None,
        Likeness::Lacking => return None,
        Likeness::Same => source.tokens().of_saved_text(source.snapshot.revision()),
        Likeness::SpelledOtherwise => source.tokens().of_other_spelling(source.snapshot.revision()),
    };
    let mut bytes = bytes.to_vec();
    match outline.token() {
        Some(old) => {
            let comment = format!("mindfs {old}");
            let end = memchr::memmem::rfind(&bytes, comment.as_bytes())? + comment.len();
            bytes.splice(end - old.len()..end, token.bytes());
        }
        None => {
            bytes.extend((!bytes.ends_with(b"\n")).then_some(b'\n'));
            bytes.extend(outline::closing_comment(&token, detail).bytes());
            // With a comment, it is read by the outline's own grammar, and no longer as Markdown.
            parse(&bytes, detail, document)
                .ok()
                .filter(|own| own.token().is_some() && own.says_the_same(outline))?;
        }
    }
    let text = Text { token, document: document.clone(), lines: Some(plan.written.clone()) };
    Some(Content { bytes: bytes.into(), text: Some(text) })
}
