//! What Logseq adds to Markdown: properties, and tasks as words.

use crate::document::{Deadline, Task};

const STATES: [(&str, Task); 8] = [
    ("TODO", Task::Todo),
    ("LATER", Task::Todo),
    ("WAITING", Task::Todo),
    ("DOING", Task::Doing),
    ("NOW", Task::Doing),
    ("DONE", Task::Done),
    ("CANCELED", Task::Dropped),
    ("CANCELLED", Task::Dropped),
];

/// Logseq puts `key:: value` lines under an item, and the dates and times of its task.
pub fn is_property(text: &str) -> bool {
    text.split_once(":: ").is_some_and(|(key, _)| !key.contains(char::is_whitespace))
        || ["SCHEDULED: <", "DEADLINE: <", ":LOGBOOK:"].iter().any(|start| text.starts_with(start))
}

/// The task that an item starts with, and the rest of it.
pub fn split_state(item: &str) -> Option<(Task, &str)> {
    let (word, rest) = item.split_once(' ')?;
    STATES.iter().find(|(own, _)| *own == word).map(|&(_, task)| (task, rest.trim_start()))
}

/// The tag for a line such as `DEADLINE: <2027-01-15 Fri 17:00>`.
pub fn deadline_tag(line: &str) -> Option<String> {
    let mut words = line.trim().strip_prefix("DEADLINE: <")?.split([' ', '>']);
    let date = words.next()?;
    let with_time = words.find_map(|time| Deadline::parse(&format!("{date}T{time}")));
    Some(Deadline::tag_name(&with_time.or_else(|| Deadline::parse(date))?.to_string()))
}
