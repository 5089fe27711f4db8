//! The four files of a node: what they read, and what writing them means.

use std::borrow::Cow;

use crate::document::text::{excerpt, nfc};
use crate::document::{self, Colour, Deadline, Document, Edit, Node, Task, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Text,
    Note,
    Task,
    Tags,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("that deadline is part of the task's plan")]
    DeadlineOfAPlan,
    #[error("the text is not UTF-8 (at byte {0})")]
    NotUtf8(usize),
    #[error("the text holds a NUL (at byte {0}), so it is binary or UTF-16, not UTF-8")]
    Nul(usize),
    #[error("{0:?} is not a task state; the valid words are todo, doing, done and dropped")]
    BadTask(String),
    #[error("{0:?} is not a colour")]
    BadColour(String),
    #[error("{0:?} is neither yes nor no")]
    NotYesOrNo(String),
    #[error("{0:?} is more than one value")]
    SeveralValues(String),
}

/// Whether more bytes may follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    SoFar,
    Whole,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Text, Self::Note, Self::Task, Self::Tags];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Note => "note",
            Self::Task => "task",
            Self::Tags => "tags",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }

    /// The most bytes that its value may have, and the refusal of more.
    pub fn limit(self) -> (usize, document::Error) {
        match self {
            Self::Text => (limits::TITLE_BYTES, document::Error::TITLE_TOO_LONG),
            Self::Note => (limits::NOTE_BYTES, document::Error::NOTE_TOO_LONG),
            Self::Task | Self::Tags => {
                (limits::TITLE_BYTES, document::Error::TooLong { what: "value", limit: "64 KiB" })
            }
        }
    }

    pub fn read(self, document: &Document, node: &Node) -> String {
        let value: Cow<'_, str> = match self {
            Self::Text => node.title().into(),
            Self::Note => node.note().into(),
            Self::Task => document.task(node).map_or("", Task::word).into(),
            Self::Tags => document
                .tag_names(node)
                .iter()
                .map(|name| one_line(name))
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        };
        if value.is_empty() { String::new() } else { format!("{value}\n") }
    }

    /// The edit that writing `text` asks for. `model` is the node whose styles it keeps, if not this one.
    pub fn edit(
        self,
        document: &Document,
        node: &Node,
        text: &str,
        model: Option<&Node>,
    ) -> Result<Edit, Error> {
        let (id, model) = (node.id, model.cloned().map(Box::new));
        let value = || text.strip_suffix('\n').unwrap_or(text).to_owned();
        Ok(match self {
            Self::Text => Edit::SetTitle { id, text: value(), model },
            Self::Note => Edit::SetNote { id, text: value(), model },
            Self::Task => match task(text)? {
                (Some(Task::Todo), None) if document.claimant(node).is_some() => {
                    Edit::GiveBack { id }
                }
                (task, assignee) => Edit::SetTask { id, task, assignee },
            },
            Self::Tags => {
                let mut names = tags(text, document);
                // A claim is not given away by someone who only meant to add a tag.
                let names_no_one =
                    !names.is_empty() && !names.iter().any(|name| name.starts_with('@'));
                if names_no_one && document.own_task(node) == Some(Task::Doing) {
                    names.extend(document.assignees(node).into_iter().map(String::from));
                }
                Edit::SetTags { id, names }
            }
        })
    }
}

pub fn one_line(name: &str) -> String {
    name.replace(super::table::breaks_lines, " ")
}

/// Checks that bytes are text, and gives it as it stands. So far, it may end inside a character.
pub fn check_text(bytes: &[u8], extent: Extent) -> Result<&str, Error> {
    let text = match std::str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) if error.error_len().is_none() && extent == Extent::SoFar => {
            return check_text(&bytes[..error.valid_up_to()], Extent::Whole);
        }
        Err(error) => return Err(Error::NotUtf8(error.valid_up_to())),
    };
    text.find('\0').map_or(Ok(text), |at| Err(Error::Nul(at)))
}

/// The text without a byte order mark, and with a newline for every kind of line end.
pub fn decode(bytes: &[u8], extent: Extent) -> Result<String, Error> {
    let text = check_text(bytes, extent)?;
    Ok(text
        .strip_prefix('\u{feff}')
        .unwrap_or(text)
        .replace("\r\n", "\n")
        .replace(['\r', '\u{2028}'], "\n"))
}

/// A state, and perhaps an assignee with its `@`.
fn task(text: &str) -> Result<(Option<Task>, Option<String>), Error> {
    let bad = || Error::BadTask(excerpt(text, 60));
    let (word, assignee) = match text.split_once('@') {
        None => (text, None),
        Some((word, name)) => {
            let name = name.trim_end();
            if name.is_empty()
                || name.starts_with(char::is_whitespace)
                || name.contains(['\n', '@'])
            {
                return Err(bad());
            }
            (word, Some(format!("@{}", nfc(name))))
        }
    };
    let task = match word.trim().to_lowercase().replace('\u{a0}', " ").as_str() {
        "" | "none" if assignee.is_none() => None,
        "open" | "[]" => Some(Task::Todo),
        word => Some(
            Task::ALL
                .into_iter()
                .find(|task| [task.word(), task.check_box()].contains(&word))
                .ok_or_else(bad)?,
        ),
    };
    Ok((task, assignee))
}

fn tags(text: &str, document: &Document) -> Vec<String> {
    let existing = |line: &str| {
        let listed_so = || {
            document
                .tags()
                .iter()
                .find(|tag| tag.name().contains(char::is_control) && one_line(tag.name()) == line)
        };
        document.tag(line).or_else(listed_so).map(|tag| tag.name().to_owned())
    };
    let mut names = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        // A date may have a comma of its own.
        let dated = || {
            Deadline::text_in(line.trim()).and_then(Deadline::parse).map(|_| line.trim().to_owned())
        };
        if let Some(name) = existing(line).or_else(dated) {
            names.push(name);
            continue;
        }
        for part in line
            .split([',', '\t'])
            .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        {
            match part.strip_prefix('#').filter(|_| document.tag(&part).is_none()) {
                Some(hashed) => names.extend(hashed.split(" #").map(|name| name.trim().to_owned())),
                None => names.push(part),
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

pub fn colour(text: &str) -> Result<Colour, Error> {
    Colour::from_hex(text.trim()).ok_or_else(|| Error::BadColour(excerpt(text, 60)))
}
