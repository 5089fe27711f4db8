//! JSON as the app writes it: with sorted keys, and in a folder with two spaces a level.

use super::MonkeyMap;
use crate::document::Result;
use crate::document::slots::Dict;
use crate::formats::shared::{Item, Source, Syntax, set_slot, slot};

impl MonkeyMap {
    /// What stands before a node or an edge in its list.
    pub(super) fn lead(self) -> &'static str {
        if self == Self::Folder { "\n    " } else { "" }
    }

    pub(super) fn printed(self, json: &str, depth: usize) -> Result<String> {
        let mut out = String::new();
        self.print(&mut out, Syntax::Json.parse(json)?.root(), depth);
        Ok(out)
    }

    /// Changes the node or the edge that is in a slot.
    pub(super) fn edit(
        self,
        slots: &mut Dict,
        key: &str,
        change: impl FnOnce(&mut Source) -> Result<()>,
    ) -> Result<()> {
        let mut source = Source::new(Syntax::Json, slot(slots, key));
        change(&mut source)?;
        if source.text != slot(slots, key) {
            set_slot(slots, key, &self.printed(&source.text, 2)?);
        }
        Ok(())
    }

    fn print(self, out: &mut String, value: Item<'_>, depth: usize) {
        let is_object = match value.closing() {
            "" => return out.push_str(value.inner()),
            closing => closing == "}",
        };
        let new_line = |depth| {
            if self == Self::Folder { format!("\n{}", "  ".repeat(depth)) } else { String::new() }
        };
        let mut parts: Vec<_> = value.children().collect();
        parts.sort_by_key(|part| part.name());
        out.push(if is_object { '{' } else { '[' });
        for (index, part) in parts.iter().enumerate() {
            out.extend([if index > 0 { "," } else { "" }, &new_line(depth + 1)]);
            if is_object {
                let key = part.slice(part.span().start..part.value_span().start);
                let key = key.trim_end().trim_end_matches(':').trim_end();
                out.extend([key, if self == Self::Folder { ": " } else { ":" }]);
            }
            self.print(out, *part, depth + 1);
        }
        out.extend((!parts.is_empty()).then(|| new_line(depth)));
        out.push_str(value.closing());
    }
}
