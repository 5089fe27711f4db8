//! `.mindfs/`, which every folder has and none lists.

use super::inode::{Inode, Key, LinkRole, Part, Role, View};
use super::lending::NAMES_FILE;
use super::lookup::Row;
use super::op::{Op, Place};
use super::{Error, Ino, Result, guide};
use crate::document::{Document, Tag};
use crate::library::Entry;
use crate::views::queue::Queue;
use crate::views::{names, safe_name};

pub const NAME: &str = ".mindfs";
/// In the `.mindfs` of the root only, and not listed. It is for mindfs's own use.
pub const MOUNT_FILE: &str = ".mount";

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Top => NAME,
            Self::Search => "search",
            Self::Ids => "id",
            Self::Tags => "tags",
            Self::History => "history",
        }
    }
}

impl View {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guide => guide::NAME,
            Self::Unreadable => names::UNREADABLE,
            Self::Mount => MOUNT_FILE,
            Self::Names => NAMES_FILE,
            Self::Errors => "errors",
            Self::Overview => "overview.md",
            Self::Queue(Queue::Ready) => "ready",
            Self::Queue(Queue::Blocked) => "blocked",
            Self::Picture => names::PICTURE,
            Self::Json => "map.json",
            Self::Export => "export.md",
            Self::Related => "related",
            Self::Suggestions => "suggestions",
        }
    }
}

fn tag_file(tag: &Tag) -> String {
    match safe_name::fitted(safe_name::cleaned(tag.name()), safe_name::MAX_BYTES) {
        name if name.is_empty() || name.starts_with('.') => format!("_{name}"),
        name => name,
    }
}

/// The tag that is listed under this name in `tags/`.
pub fn listed_tag<'a>(document: &'a Document, name: &str) -> Option<&'a Tag> {
    document.tags().iter().find(|tag| tag_file(tag) == name)
}

fn version_folder(entry: &Entry) -> String {
    format!("{}-{}", entry.time.strftime("%Y%m%dT%H%M%S%.3fZ"), entry.revision())
}

impl Op<'_> {
    pub fn control_ino(&mut self, about: Ino, part: Part) -> Ino {
        self.state.inodes.find_or_add(about, Key::Control(part), Inode::Control { about, part })
    }

    /// The place that a `.mindfs` is about, unless that is a library folder or cannot be read.
    fn readable(&mut self, about: Ino) -> Option<Place> {
        self.state.place(about).filter(|place| self.snapshot(place.map).is_ok())
    }

    pub fn control_files(&mut self, about: Ino) -> Result<Vec<(String, Role)>> {
        let (place, is_library) = (self.readable(about), self.state.folders.contains_key(&about));
        let mut views = vec![View::Errors];
        if is_library || place.is_some() {
            views.extend([View::Overview, View::Queue(Queue::Ready), View::Queue(Queue::Blocked)]);
        }
        views.extend(
            place
                .into_iter()
                .flat_map(|_| [View::Picture, View::Json, View::Export, View::Suggestions]),
        );
        views.extend(place.and_then(|place| place.node).map(|_| View::Related));
        let files = views.into_iter().map(|view| (view.name().to_owned(), Role::View(view)));
        Ok(files.chain(place.map(|_| (names::OUTLINE.into(), Role::Outline))).collect())
    }

    fn control_parts(&mut self, about: Ino) -> Vec<Part> {
        let (place, is_library) = (self.readable(about), self.state.folders.contains_key(&about));
        let is_live_map = self.state.maps.get(&about).is_some_and(|slot| slot.past.is_none());
        let parts = [
            (Part::Search, is_library || place.is_some()),
            (Part::Ids, place.is_some()),
            (Part::Tags, place.is_some_and(|place| place.node.is_none())),
            // Also of a map that cannot be read, for which it matters most.
            (Part::History, is_live_map),
        ];
        parts.into_iter().filter_map(|(part, is_there)| is_there.then_some(part)).collect()
    }

    pub fn find_in_control(
        &mut self,
        dir: Ino,
        about: Ino,
        part: Part,
        name: &str,
    ) -> Result<Option<Ino>> {
        Ok(match part {
            // Finder and shells probe for dot files, and each would cost a search.
            Part::Search => (!name.starts_with("._") && name != ".DS_Store")
                .then(|| self.file_ino(dir, Role::Search, name)),
            Part::Ids => {
                let Place { map, node } = self.place(about)?;
                let document = self.document(map)?;
                let id = document
                    .find(name)
                    .map(|found| found.id)
                    .filter(|&id| document.is_within(id, node));
                id.map(|id| self.link_ino(dir, LinkRole::Id(id)))
            }
            Part::Top if about == Ino::ROOT && name == MOUNT_FILE => {
                Some(self.file_ino(dir, Role::View(View::Mount), name))
            }
            Part::Top
                if name == NAMES_FILE
                    && !matches!(self.state.inode(about)?, Inode::Node { .. }) =>
            {
                Some(self.file_ino(dir, Role::View(View::Names), name))
            }
            Part::Top | Part::Tags | Part::History => self
                .control_rows(dir, about, part, 0, usize::MAX)?
                .into_iter()
                .find(|(_, own, _)| own == name)
                .map(|(.., ino)| ino),
        })
    }

    /// At least the first `page` entries after a place, without the fixed files.
    pub fn control_rows(
        &mut self,
        dir: Ino,
        about: Ino,
        part: Part,
        after: u64,
        page: usize,
    ) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        match part {
            Part::Search => {}
            Part::Top => {
                for (place, part) in (1..).zip(self.control_parts(about)) {
                    rows.push((place, part.name().into(), self.control_ino(about, part)));
                }
            }
            Part::Ids => {
                let Place { map, node } = self.place(about)?;
                let document = self.document(map)?;
                // The place is the start of the ID, so a listing resumes without a walk from the top.
                let place = |id: crate::document::NodeId| (id.bits() >> 80) as u64 + 1;
                let ids = document
                    .ids_from(u128::from(after) << 80)
                    .filter(|&id| document.is_within(id, node));
                for id in ids.take(page) {
                    rows.push((
                        place(id),
                        document.short_id(id),
                        self.link_ino(dir, LinkRole::Id(id)),
                    ));
                }
            }
            Part::Tags => {
                for name in self.document(about)?.tags().iter().map(tag_file) {
                    let ino = self.file_ino(dir, Role::Tag, &name);
                    rows.push((ino.0, name, ino));
                }
                rows.sort();
                rows.dedup();
            }
            Part::History => {
                let map = self.state.maps.get(&about).ok_or(Error::Gone)?.map.clone();
                for entry in
                    self.unlocked(|| map.entries())?.into_iter().filter(|entry| !entry.deleted)
                {
                    let name = version_folder(&entry);
                    let ino = self.state.inodes.find_or_add(
                        dir,
                        Key::Named(name.clone()),
                        Inode::Map { parent: dir },
                    );
                    if rows.last().is_none_or(|(.., last)| *last != ino) {
                        rows.push((entry.seq.0, name.clone(), ino));
                    }
                    if !self.state.maps.contains_key(&ino) {
                        self.state.files.entry(ino).or_default().name = name;
                        self.state.add_map(ino, map.clone(), Some(entry));
                    }
                }
            }
        }
        Ok(rows)
    }
}
