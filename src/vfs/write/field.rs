//! The sink of a file that holds one value: a field, a property, or a tag's colour.

use std::ops::Range;

use super::sink::{Context, Due, Saved, Sink, check_new_text};
use super::unsaved::Input;
use crate::document::text::excerpt;
use crate::document::{Document, Edit, Node, Parent, Part, Task};
use crate::library::{Author, Change, Map, Policy, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::is_piece;
use crate::vfs::read::content::value_in;
use crate::vfs::read::echoes::Spelling;
use crate::vfs::tree::control::listed_tag;
use crate::vfs::tree::inodes::Role;
use crate::views::fields::{self, Extent, Field};
use crate::views::properties::{Property, Written};
use crate::views::safe_name;

pub struct ValueSink {
    pub node: Parent,
    pub role: Role,
    /// The node whose styles the text keeps, however many saves it takes to write it.
    pub model: Option<Node>,
}

impl ValueSink {
    fn value(&self, document: &Document) -> Result<String> {
        Ok(value_in(document, self.node, &self.role)?.unwrap_or_default())
    }

    fn edits(
        &self,
        map: &Map,
        document: &Document,
        bytes: &[u8],
        extent: Extent,
    ) -> Result<Written> {
        // A claim of a task that is `doing` has to hear whose it is.
        let claimant = map.signer().filter(|_| self.role == Role::Field(Field::Task));
        let may_be_a_claim = claimant.is_some() && bytes.starts_with(Task::Doing.word().as_bytes());
        if self.value(document)?.as_bytes() == bytes && !may_be_a_claim {
            return Ok(Written::default());
        }
        let (text, model) = (fields::decode(bytes, extent)?, self.model.as_ref());
        let edit = match (&self.role, self.node) {
            (Role::Field(field), Some(id)) => {
                match field.edit(document, document.node(id)?, &text, model)? {
                    Edit::SetTask { id, task: task @ Some(Task::Doing), assignee: None } => {
                        Edit::SetTask { id, task, assignee: claimant.map(Author::tag) }
                    }
                    edit => edit,
                }
            }
            (Role::Property(property), Some(id)) => {
                return Ok(property.write(document, document.node(id)?, &text, model)?);
            }
            (role, _) => {
                let listed = listed_tag(document, role.name());
                let name = listed
                    .map_or_else(|| safe_name::to_title(role.name()), |tag| tag.name().into());
                Edit::RecolourTag { name, colour: fields::colour(&text)? }
            }
        };
        Ok(Written { edits: vec![edit], dropped: Vec::new() })
    }

    /// For edits that replace a note below a name: adds the edit that keeps what others have added
    /// since the name last saw it. It gives the note as it was written, and those lines.
    fn keep_unseen(
        &self,
        map: &Map,
        document: &Document,
        edits: &mut Vec<Edit>,
    ) -> Result<Option<(String, String)>> {
        let Some(id) = self.node.filter(|_| self.role.is_note() && map.signer().is_some()) else {
            return Ok(None);
        };
        let edited = document.edited(edits).map_err(|(_, cause)| cause)?;
        let written = edited.node(id)?.note();
        let unseen = map.unseen_lines(document.node(id)?, written)?;
        if !unseen.is_empty() {
            let parts = [written, &unseen].into_iter().filter(|part| !part.is_empty());
            edits.push(Edit::note(id, parts.collect::<Vec<_>>().join("\n")));
        }
        Ok(Some((written.into(), unseen)))
    }

    fn rehearse(&self, context: &Context<'_>, bytes: &[u8], extent: Extent) -> Result<()> {
        let document = &context.snapshot.document;
        Ok(context
            .map
            .rehearse(document, &self.edits(context.map, document, bytes, extent)?.edits)
            .map(drop)?)
    }

    /// Whether neither the mount nor the format could refuse these bytes as a text of the node.
    fn surely_takes(&self, context: &Context<'_>, text: &[u8]) -> bool {
        let document = &context.snapshot.document;
        let node = self.node.and_then(|id| document.get(id));
        context.policy != Policy::AppendOnly
            && node.is_none_or(|node| document.editing().surely_takes(node, text))
    }

    fn limit(&self) -> (usize, crate::document::Error) {
        match self.role {
            Role::Field(field) => field.limit(),
            Role::Property(property) => property.limit(),
            _ => Field::Tags.limit(),
        }
    }
}

impl Sink for ValueSink {
    fn capacity(&self) -> (usize, Error) {
        // Every line may end in CRLF.
        (2 * self.limit().0 + 8, self.limit().1.into())
    }

    fn check(&mut self, context: &Context<'_>, input: Input<'_>, new: Range<usize>) -> Result<Due> {
        check_new_text(input.bytes(), &new)?;
        // Of racing claims, each must hear in its own `write` whether it won.
        if self.role == Role::Field(Field::Task) {
            return Ok(Due::Now(input.bytes().len()));
        }
        let old = self.value(&context.snapshot.document)?;
        let (before, written) = match input {
            Input::Appended(tail) => (context.echo.unwrap_or(old.as_bytes()), tail),
            Input::Whole(bytes) => (&[][..], &bytes[..new.end]),
        };
        // Nearly any text is a good title or note, but for its length and the mount's policy.
        let is_safe = matches!(self.role, Role::Field(Field::Text | Field::Note))
            && before.len() + written.len() <= self.limit().0
            && self.surely_takes(context, written);
        let may_repeat_the_old =
            before.is_empty() && is_piece(new.len()) && old.as_bytes().starts_with(written);
        if !is_safe && !may_repeat_the_old {
            // In place, the old tail follows, and may yet be cut off.
            let whole = Some(input.bytes())
                .filter(|bytes| fields::check_text(bytes, Extent::SoFar).is_ok());
            self.rehearse(context, &[before, whole.unwrap_or(written)].concat(), Extent::SoFar)?;
        }
        Ok(Due::Later)
    }

    fn check_empty(&self, context: &Context<'_>, extent: Extent) -> Result<()> {
        // An empty value is a good one, but the old may have to be kept.
        match (&self.role, self.node) {
            _ if self.surely_takes(context, &[]) => Ok(()),
            (Role::Field(_) | Role::Property(_), _) if extent == Extent::Whole => {
                self.rehearse(context, &[], extent)
            }
            (
                Role::Field(Field::Text) | Role::Property(Property::Marked(Part::Title)),
                Some(id),
            ) => Ok(context
                .map
                .rehearse(&context.snapshot.document, &[Edit::title(id, "\u{fffc}")])
                .map(drop)?),
            _ => Ok(()),
        }
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        let (known, mut written) = (self.value(&context.snapshot.document)?, Vec::new());
        let (mut dropped, mut replaced) = (Vec::new(), None);
        let applied = context.map.apply(|snapshot: &Snapshot| {
            let value = self.value(&snapshot.document)?;
            written = match input {
                Input::Whole(_) if context.expects.is_some_and(|expected| expected != value) => {
                    return Err(Error::ChangedSinceOpen);
                }
                Input::Whole(bytes) => bytes.to_vec(),
                Input::Appended(tail) => {
                    [context.echo.filter(|_| known == value).unwrap_or(value.as_bytes()), tail]
                        .concat()
                }
            };
            let mut edits;
            Written { edits, dropped } =
                self.edits(context.map, &snapshot.document, &written, Extent::Whole)?;
            if let Input::Whole(_) = input {
                replaced = self.keep_unseen(context.map, &snapshot.document, &mut edits)?;
            }
            Ok(Change { only_appends: matches!(input, Input::Appended(_)), ..edits.into() })
        })?;
        // If this was only the first part of the new text, the rest must find the old styles too.
        let model = self.model.take().or_else(|| applied.before.document.get(self.node?).cloned());
        self.model = model.filter(|_| matches!(input, Input::Whole(_)));
        let differs = self.value(&applied.after.document)?.as_bytes() != written;
        context.map.note_seen(self.node.zip(replaced.as_ref().map(|(own, _)| &**own)));
        let kept = replaced.map(|(_, kept)| kept).filter(|kept| !kept.is_empty());
        Ok(Saved {
            echo: (differs && kept.is_none()).then(|| Spelling::Value(written.into())),
            notices: dropped
                .iter()
                .map(|title| Error::LinkTitleDropped(excerpt(title, 500)))
                .chain(kept.map(|kept| Error::KeptLines(excerpt(&kept, 500))))
                .collect(),
            ..applied.into()
        })
    }
}
