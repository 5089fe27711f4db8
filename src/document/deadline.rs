//! Deadlines, which are tags such as `due:2027-01-15`.

use jiff::civil::Date;

use super::{Document, Error, Node, Result};

/// The date of a deadline's tag: `due:2027-01-15` or `due:2027/1/15`.
pub fn due_date(name: &str) -> Option<Date> {
    let mut parts = deadline_text(name)?.trim().split(['-', '/']);
    let year = parts.next().filter(|year| year.len() == 4)?.parse().ok()?;
    let date = Date::new(year, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    date.ok().filter(|_| parts.next().is_none())
}

fn deadline_text(name: &str) -> Option<&str> {
    name.split_at_checked(4)
        .filter(|(word, _)| word.eq_ignore_ascii_case("due:"))
        .map(|(_, date)| date)
}

/// The one spelling of a deadline's tag. Any other name stays as it is.
pub(super) fn normalised(name: String) -> Result<String> {
    match (deadline_text(&name), due_date(&name)) {
        (None, _) => Ok(name),
        (_, Some(date)) => Ok(format!("due:{date}")),
        (Some(_), None) => Err(Error::BadDeadline(name)),
    }
}

impl Document {
    /// The earliest of its own deadlines.
    pub fn due(&self, node: &Node) -> Option<Date> {
        self.tags_of(node).filter_map(|tag| due_date(tag.name())).min()
    }
}
