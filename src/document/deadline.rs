//! Deadlines, which are tags such as `due:2027-01-15` and `due:2027-01-15T17:00`.

use std::fmt::{self, Display};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use super::{Document, Error, Node, Result};

const PREFIX: &str = "due:";
/// In nanoseconds.
const MINUTE: i128 = 60_000_000_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// In the time of the place where the user is. One without a time is at the end of its day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(pub DateTime);

impl Deadline {
    /// Reads a date, perhaps with `T17:00` or ` 17:00` after it, and perhaps a zone after that.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Some(date) = date_of(text) {
            return Some(Self(date.to_datetime(Time::MAX)));
        }
        let local = || {
            let (date, time) = text.rsplit_once(['T', 't', ' '])?;
            Some(Self(date_of(date.trim_end_matches([',', ' ']))?.to_datetime(minute_of(time)?)))
        };
        let zoned = || {
            text.replace(" UTC", "Z")
                .replace(" +", "+")
                .replace(" -", "-")
                .parse()
                .ok()
                .filter(|time: &Timestamp| time.as_nanosecond() % MINUTE == 0)
        };
        local().or_else(|| zoned().map(Self::at))
    }

    /// The minute that a moment is in, here.
    pub fn at(time: Timestamp) -> Self {
        let local = TimeZone::system().to_datetime(time);
        Self(local.date().at(local.hour(), local.minute(), 0, 0))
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

/// Reads `2027-01-15`, `2027/1/15`, `Jan 15, 2027` and `15 January 2027`. Numbers with the year last
/// could be in either order.
fn date_of(text: &str) -> Option<Date> {
    let words: Vec<_> =
        text.split(['-', '/', ' ', ',', '.']).filter(|word| !word.is_empty()).collect();
    let named = |word: &str| {
        let is_it = |name: &&str| word.len() >= 3 && name.starts_with(&word.to_lowercase());
        Some(MONTHS.iter().position(is_it)? as i8 + 1)
    };
    let (year, month, day) = match words[..] {
        [year, month, day] if year.len() == 4 && year.parse::<u16>().is_ok() => {
            (year, month.parse().ok().or(named(month))?, day)
        }
        [month, day, year] if let Some(month) = named(month) => (year, month, day),
        [day, month, year] => (year, named(month)?, day),
        _ => return None,
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|end| day.strip_suffix(end)).unwrap_or(day);
    Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month, day.parse().ok()?).ok()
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

impl Node {
    pub fn planned_due(&self) -> Option<Deadline> {
        self.facts.plan.as_ref()?.due
    }
}

impl Document {
    /// Its own deadline: that of its tags, or else that of its plan.
    pub fn due(&self, node: &Node) -> Option<Deadline> {
        self.tagged_due(node).or_else(|| node.planned_due())
    }

    /// The earliest that its tags give.
    pub(super) fn tagged_due(&self, node: &Node) -> Option<Deadline> {
        self.tags_of(node).filter_map(|tag| Deadline::parse(Deadline::text_in(tag.name())?)).min()
    }
}
