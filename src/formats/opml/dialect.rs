//! What an `<outline>` says, which depends on the app that wrote it.

use jiff::civil::Date;

use crate::document::slots::Dict;
use crate::document::{Part, Task};
use crate::formats::shared::{Item, Syntax, html, plain, set_slot, with_newlines};

const HTML: html::Dialect =
    html::Dialect { prefix: "", paragraph: "p", href: "href", collapses: false };

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// Its texts are HTML.
    Workflowy,
    /// Its texts are Markdown, which is shown as it was typed.
    Dynalist,
}

impl Dialect {
    pub fn of(opml: Item<'_>) -> Self {
        let head: Vec<_> = opml.list(&["head"]).map(Item::name).collect();
        match head[..] {
            ["ownerEmail"] => Self::Workflowy,
            _ if head.contains(&"flavor") => Self::Dynalist,
            _ => Self::Plain,
        }
    }

    pub fn slots(self, outline: Item<'_>) -> Dict {
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| outline.attribute(name));
            with_newlines(&values.find(|value| !value.is_empty()).unwrap_or_default())
        };
        let (mut slots, categories) = (Dict::default(), first(&["category"]));
        let mut tags: Vec<_> = categories
            .split(',')
            .map(|name| name.trim().trim_start_matches('/').to_owned())
            .collect();
        for (part, raw) in
            [(Part::Title, first(&["text", "title"])), (Part::Note, first(&["_note"]))]
        {
            let (text, marks) = match self {
                Self::Workflowy => {
                    let rich = HTML.read(&raw);
                    (rich.text, rich.marks)
                }
                _ => (raw.clone(), Vec::new()),
            };
            if part == Part::Title && self != Self::Plain {
                tags.extend(text.split_whitespace().filter_map(tag));
                tags.extend(self.date(&raw).map(|date| format!("due:{date}")));
            }
            plain::set_text(&mut slots, part, &text, &marks);
        }
        set_slot(&mut slots, plain::TAGS, &tags.join("\n"));
        set_slot(&mut slots, plain::URL, &first(&["url", "xmlUrl", "htmlUrl"]));
        set_slot(&mut slots, plain::TASK, task(outline).map_or("", Task::word));
        slots
    }

    fn date(self, title: &str) -> Option<Date> {
        if self == Self::Dynalist {
            return title.split_once("!(")?.1.get(..10)?.parse().ok();
        }
        let tree = Syntax::Xml.parse(&title[title.find("<time ")?..]).ok()?;
        let [year, month, day] =
            ["startYear", "startMonth", "startDay"].map(|name| tree.root().attribute(name));
        Date::new(year?.parse().ok()?, month?.parse().ok()?, day?.parse().ok()?).ok()
    }
}

/// The tag that a word such as `#home` or `@ana` stands for.
fn tag(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['#', '@'])?;
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').next()?;
    let sign = if word.starts_with('@') { "@" } else { "" };
    name.contains(char::is_alphabetic).then(|| format!("{sign}{name}"))
}

fn task(outline: Item<'_>) -> Option<Task> {
    let has = |signs: &[(&str, &str)]| signs.iter().any(|(name, value)| outline.has(name, value));
    if has(&[("_status", "checked"), ("_complete", "true"), ("complete", "true")]) {
        return Some(Task::Done);
    }
    has(&[("_status", "unchecked"), ("_status", "indeterminate"), ("checkbox", "true")])
        .then_some(Task::Todo)
}
