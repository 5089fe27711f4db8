//! The file of one node: front matter in a small part of YAML, and then the note.

use std::ops::Range;

const FENCE: &str = "---";

/// A key of the front matter, with the items that are listed below it.
pub struct Field<'a> {
    pub key: &'a str,
    /// Its lines, with their ends.
    pub span: Range<usize>,
    inline: &'a str,
    items: Vec<&'a str>,
}

pub struct Page<'a> {
    text: &'a str,
    pub fields: Vec<Field<'a>>,
    /// The line of the closing fence.
    fence: Range<usize>,
}

fn unquoted(value: &str) -> String {
    let value = value.trim();
    match ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote)) {
        Some(inner) => inner.replace("\\\"", "\"").replace("\\\\", "\\"),
        None => value.into(),
    }
}

/// A value that the app and any reader of YAML take for this text.
pub fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphanumeric)
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #");
    if is_plain {
        text.into()
    } else {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

impl Field<'_> {
    pub fn values(&self) -> Vec<String> {
        let inline = self.inline.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let items = inline.map_or_else(
            || [&self.items[..], &[self.inline]].concat(),
            |list| list.split(',').collect(),
        );
        items.into_iter().map(unquoted).filter(|item| !item.is_empty()).collect()
    }
}

impl<'a> Page<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let mut lines = text.split_inclusive('\n');
        let first =
            lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == FENCE)?;
        let (mut fields, mut end) = (Vec::<Field<'_>>::new(), first.len());
        for line in lines {
            let span = end..end + line.len();
            end = span.end;
            let item =
                line.trim_start().strip_prefix("- ").filter(|_| line.starts_with([' ', '\t']));
            if line.starts_with(FENCE) {
                return Some(Self { text, fields, fence: span });
            } else if let Some((item, list)) =
                item.zip(fields.last_mut().filter(|last| last.inline.is_empty()))
            {
                list.items.push(item);
                list.span.end = span.end;
            } else if let Some((key, value)) =
                line.split_once(':').filter(|_| !line.trim_start().starts_with('#'))
            {
                fields.push(Field {
                    key: key.trim(),
                    span,
                    inline: value.trim(),
                    items: Vec::new(),
                });
            }
        }
        None
    }

    /// Of a key that is there twice, the last counts.
    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().rfind(|field| field.key == key)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.field(key).filter(|field| !field.inline.is_empty()).map(|field| unquoted(field.inline))
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.field(key).map(Field::values).unwrap_or_default()
    }

    /// The lines of a key, without the last line end.
    pub fn lines(&self, key: &str) -> Option<&'a str> {
        Some(self.text[self.field(key)?.span.clone()].trim_end())
    }

    fn line_end(&self) -> &'static str {
        if self.text.split('\n').next().is_some_and(|first| first.ends_with('\r')) {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// The text with these lines for a key, or without the key.
    pub fn with_lines(&self, key: &str, lines: Option<&str>) -> String {
        let mut text = self.text.to_owned();
        let mut new = lines.map(|lines| format!("{lines}{}", self.line_end()));
        for field in self.fields.iter().rev().filter(|field| field.key == key) {
            text.replace_range(field.span.clone(), &new.take().unwrap_or_default());
        }
        if let Some(new) = new {
            text.insert_str(self.fence.start, &new);
        }
        text
    }

    /// The text with this list, in the form that its key has.
    pub fn with_list(&self, key: &str, items: &[String]) -> String {
        let is_a_block = self.field(key).is_some_and(|field| !field.items.is_empty());
        let lines = match is_a_block {
            true => items.iter().fold(format!("{key}:"), |lines, item| {
                format!("{lines}{}  - {item}", self.line_end())
            }),
            false => format!("{key}: [{}]", items.join(", ")),
        };
        self.with_lines(key, (!items.is_empty()).then_some(&*lines))
    }

    /// What follows the front matter, without the blank line before it and its last line end.
    pub fn note(&self) -> String {
        let body = self.text[self.fence.end..].replace("\r\n", "\n");
        let body = body.strip_prefix('\n').unwrap_or(&body);
        body.strip_suffix('\n').unwrap_or(body).into()
    }

    pub fn with_note(&self, note: &str) -> String {
        let (head, body) = self.text.split_at(self.fence.end);
        let has_a_gap =
            body.is_empty() || [body, note].iter().any(|text| text.starts_with(['\r', '\n']));
        let new = format!(
            "{}{note}{}",
            if has_a_gap { "\n" } else { "" },
            if note.is_empty() { "" } else { "\n" }
        );
        [head.trim_end_matches(['\r', '\n']), self.line_end(), &new.replace('\n', self.line_end())]
            .concat()
    }
}
