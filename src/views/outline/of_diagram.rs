//! A Mermaid or PlantUML mind map, as the lines of an outline.

use super::line::Item;
use super::parse::Entry;
use super::{Error, Outline, ambiguous};
use crate::document::{self, limits};
use crate::views::diagram::{self, Diagram, Fault, Row};

/// With none, the text is no diagram.
pub fn read(text: &str) -> Option<Result<Outline, Error>> {
    Some(
        diagram::read(text)?
            .map_or_else(|Fault { line, cause }| ambiguous(line, cause), outline_of),
    )
}

fn outline_of(Diagram { rows, remarks }: Diagram) -> Result<Outline, Error> {
    // The level and the index of each node that later ones may be below.
    let (mut entries, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
    for Row { line, level, title } in rows {
        open.truncate(open.partition_point(|(own, _)| *own < level));
        if open.len() == limits::LEVELS {
            return Err(Error::Refused { line, cause: document::Error::TooDeep });
        } else if entries.len() == limits::NODES {
            return Err(Error::Refused { line, cause: document::Error::TooManyNodes });
        }
        let (parent, item) =
            (open.last().map(|(_, index)| *index), Item { title, ..Item::default() });
        open.push((level, entries.len()));
        entries.push(Entry { line, parent, item, ..Entry::default() });
    }
    let has_prose = !remarks.is_empty();
    if let Some(first) = entries.first_mut().filter(|_| has_prose) {
        first.note = Some(remarks.join("\n"));
    }
    Ok(Outline { entries, has_prose, ..Outline::default() })
}
