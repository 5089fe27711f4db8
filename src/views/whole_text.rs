//! A map as a text that is only read, in which any change of what it holds changes a line.

use std::fmt::Write;

use super::outline::{self, Detail};
use super::table::breaks_lines;
use crate::document::Document;

/// The outline with its notes, then the images and what mindfs does not show, and then the other
/// members of the package, each with a short name for its bytes.
pub fn render(document: &Document, members: &[(String, String)]) -> String {
    let mut out = outline::render(document, None, Detail::Full, "");
    out.truncate(out.len() - outline::closing_comment("", Detail::Full).len());
    for (_, node) in document.walk(None) {
        let extras = document.unshown(node);
        for line in node.image().map(|name| format!("image: {name}")).into_iter().chain(extras) {
            let _ = writeln!(
                out,
                "[{}] {}",
                document.short_id(node.id),
                line.replace(breaks_lines, " ")
            );
        }
    }
    for (name, digest) in members {
        let _ = writeln!(out, "file {name:?}: {digest}");
    }
    out
}
