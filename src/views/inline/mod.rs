//! Inline Markdown: between a text with its marks, and the way that people type those.
//!
//! Whatever does not become a mark stays as it was typed, so no word is lost on the way in.

mod read;
mod spans;
mod write;

pub use read::{Definition, Marked, Reader, Reading};
pub use spans::{Fence, Span};
pub use write::{exported_note_line, exported_title, lines, rich};
