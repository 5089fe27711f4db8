//! Copying a branch or a whole map, as one change.

use std::sync::Arc;

use super::apply::{Occasion, PREVIEW};
use super::session::Purpose;
use super::{Applied, Change, Entry, Error, Map, Result, Snapshot};
use crate::document::{Branch, Document, Edit, Parent};
use crate::store::history::Kind;
use crate::store::{Container, Intention, Member, RESOURCES};

/// What is to be copied.
pub struct Original<'a> {
    pub map: &'a Map,
    /// If it is a past version of that map, its entry.
    pub past: Option<&'a Entry>,
    pub snapshot: Arc<Snapshot>,
    /// With none, it is all of the map.
    pub top: Parent,
}

impl Original<'_> {
    /// The change that puts a copy into `target`. A `title` is that of the copy's top, or of a new
    /// node that holds the main nodes of a map.
    fn change_for(
        &self,
        target: &Document,
        mut parent: Parent,
        title: Option<&str>,
        images: &[Member],
    ) -> Result<Change> {
        let source = &self.snapshot.document;
        // What cannot be written is not understood well enough to be put into another map.
        source.capabilities().check_writable()?;
        let (branch, mut edits) = (Branch::copy(source.clone(), self.top, target)?, Vec::new());
        let renamed =
            |(name, bytes): &Member| Some((branch.images.get(name)?.clone(), bytes.clone()));
        let images = images.iter().filter_map(renamed).collect();
        let top = self.top.and_then(|top| branch.ids.get(&top).copied());
        if let (Some(title), None) = (title, top) {
            let id = target.fresh_id();
            edits.push(Edit::Add { id, parent: parent.replace(id), title: title.into() });
        }
        edits.push(Edit::Graft { parent, branch });
        edits.extend(top.zip(title).map(|(id, title)| Edit::title(id, title)));
        Ok(Change { edits, images, ..Change::default() })
    }

    fn images(&self) -> Result<Vec<Member>> {
        let names = self.snapshot.document.walk(self.top).filter_map(|(_, node)| node.image());
        let read = |name| {
            self.past.map_or_else(|| self.map.image(name), |entry| self.map.past_image(entry, name))
        };
        names
            .filter(|name| self.snapshot.image_size(name).is_some())
            .map(|name| Ok((name.into(), read(name)?)))
            .collect()
    }

    /// Adds a copy as the last child of `parent`.
    pub fn copy_into(&self, target: &Map, parent: Parent, title: Option<&str>) -> Result<Applied> {
        let images = self.images()?;
        target.apply(|now| self.change_for(&now.document, parent, title, &images))
    }

    /// Makes `target` a map with only the copy, in the version, canvas and theme of the original.
    pub fn copy_as(&self, target: &Map) -> Result<()> {
        target.shared.policy.check_may_write()?;
        let source = &self.snapshot.document;
        let nodes = source.children(None).iter().rev().map(|&id| Edit::Remove { id });
        // A branch brings the tags that it uses, and no others.
        let tags = source.tags().iter().filter(|_| self.top.is_some());
        let tags = tags.map(|tag| Edit::DeleteTag { name: tag.name().into() });
        let edited = |document: &Document, edits: &[Edit]| {
            document.edited(edits).map_err(|(_, cause)| Error::from(cause))
        };
        let empty = edited(&source.without_memo(), &tags.chain(nodes).collect::<Vec<_>>())?;
        let Change { edits, images, .. } = self.change_for(&empty, None, None, &self.images()?)?;
        let mut copy = edited(&empty, &edits)?;
        let (container, mut members) = self.map.session(Purpose::Look, |session| {
            let (names, mut read) =
                (session.package.members()?.into_keys(), session.package.reader()?);
            let kept = names.filter(|name| !name.starts_with(RESOURCES) && name != PREVIEW);
            let members =
                kept.map(|name| Ok((name.clone(), read(&name)?))).collect::<Result<Vec<_>>>()?;
            Ok((session.current()?.contents.container, members))
        })?;
        copy.format().repack(&mut copy, container == Container::Zip);
        let bytes = copy.format().encode(&copy)?;
        members
            .extend(images.into_iter().map(|(name, bytes)| (format!("{RESOURCES}{name}"), bytes)));
        target.session(Purpose::Write(Intention::Change), |session| {
            let occasion = Occasion { kind: Kind::Created, undoes: None, aim: None };
            session.create(
                container,
                &bytes,
                &members,
                &occasion,
                "created the map as a copy".into(),
            )
        })
    }
}
