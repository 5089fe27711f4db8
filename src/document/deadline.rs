//! Deadlines, which are tags such as `due:2027-01-15` and `due:2027-01-15T17:00`.

use std::fmt::{self, Display};

use jiff::civil::{Date, DateTime, Time};

use super::{Document, Error, Node, Result};

const PREFIX: &str = "due:";

/// In the time of the place where the user is. One without a time is at the end of its day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(pub DateTime);

impl Deadline {
    /// Reads `2027-01-15` or `2027/1/15`, perhaps with `T17:00` or ` 17:00` after it.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (date, time) = match text.split_once(['T', 't', ' ']) {
            Some((date, time)) => (date, minute_of(time.trim_start())?),
            None => (text, Time::MAX),
        };
        let mut parts = date.split(['-', '/']);
        let year = parts.next().filter(|year| year.len() == 4)?.parse().ok()?;
        let date =
            Date::new(year, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?).ok()?;
        parts.next().is_none().then(|| Self(date.to_datetime(time)))
    }

    /// What follows `due:` in the name of a tag, whether or not that is a date.
    pub fn text_in(name: &str) -> Option<&str> {
        let (word, text) = name.split_at_checked(PREFIX.len())?;
        word.eq_ignore_ascii_case(PREFIX).then_some(text)
    }

    /// The name of the tag for a deadline as it was typed.
    pub fn tag_name(text: &str) -> String {
        format!("{PREFIX}{}", Self::text_in(text).unwrap_or(text))
    }
}

/// Seconds could not be kept, so they must be zero.
fn minute_of(text: &str) -> Option<Time> {
    let (hour, rest) = text.split_once(':')?;
    let minute = rest.strip_suffix(":00").unwrap_or(rest);
    let is_plain = minute.len() == 2 && text.bytes().all(|b| b == b':' || b.is_ascii_digit());
    Time::new(hour.parse().ok()?, minute.parse().ok()?, 0, 0).ok().filter(|_| is_plain)
}

impl Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.time() {
            Time::MAX => self.0.date().fmt(f),
            time => write!(f, "{}T{:02}:{:02}", self.0.date(), time.hour(), time.minute()),
        }
    }
}

/// The one spelling of a deadline's tag. Any other name stays as it is.
pub(super) fn normalised(name: String) -> Result<String> {
    match Deadline::text_in(&name).map(Deadline::parse) {
        None => Ok(name),
        Some(Some(deadline)) => Ok(format!("{PREFIX}{deadline}")),
        Some(None) => Err(Error::BadDeadline(name)),
    }
}

impl Document {
    /// The earliest of its own deadlines.
    pub fn due(&self, node: &Node) -> Option<Deadline> {
        self.tags_of(node).filter_map(|tag| Deadline::parse(Deadline::text_in(tag.name())?)).min()
    }
}
