//! Finding names, listing folders and describing inodes.

use std::time::SystemTime;

use super::inode::{Inode, Key, LinkRole, Part, Role, View};
use super::op::{Op, Place};
use super::overlay::Extra;
use super::scratch::Class;
use super::{Attr, Entry, Error, Ino, Keep, Kind, Result, Vfs, control, guide};
use crate::document::text::nfc;
use crate::library::Policy;
use crate::views::fields::Field;
use crate::views::{names, safe_name};

/// An entry of a listing.
pub struct Listed<'a> {
    pub name: &'a str,
    /// Where to resume after it. This holds from one open to the next, while others come and go.
    pub place: u64,
    pub entry: Entry,
}

/// The first place of each kind of entry, after the dots and the fixed names.
const CHILDREN: u64 = 1 << 8;
const LINKS: u64 = 1 << 49;
const SCRATCH: u64 = 1 << 50;

/// The most entries that are worked out for one call, which is more than fit in a reply.
const PAGE: usize = 256;

/// A place, a name and an inode.
pub type Row = (u64, String, Ino);

/// What a name leads to, and whether it is the name under which that is listed.
#[derive(Clone, Copy)]
pub struct Found {
    pub ino: Ino,
    pub is_listed: bool,
}

impl Vfs {
    pub fn lookup(&self, dir: Ino, name: &str) -> Result<Entry> {
        self.run(&[dir], |op| {
            let normal = nfc(name);
            let Found { ino, is_listed } = op.find(dir, &normal)?.ok_or(Error::NotFound)?;
            op.entry(ino, is_listed && normal == name)
        })
    }

    pub fn attr(&self, ino: Ino) -> Result<Attr> {
        // Listing a library asks this of every map, and must read none.
        let is_map = matches!(self.state.lock().inode(ino)?, Inode::Map { .. });
        self.run(if is_map { &[] } else { std::slice::from_ref(&ino) }, |op| op.attr(ino))
    }

    pub fn access(&self, ino: Ino, writes: bool, executes: bool) -> Result<()> {
        let inode = self.state.lock().inode(ino)?;
        // `rm -r` would otherwise stop to ask about every map's picture.
        let is_picture = matches!(inode, Inode::File { role: Role::View(View::Picture), .. });
        match inode {
            Inode::File { .. } if executes => Err(Error::Generated),
            _ if !writes => Ok(()),
            _ if !is_picture && !self.attr(ino)?.is_writable => self
                .library
                .policy()
                .check_may_write()
                .map_err(Error::from)
                .and(Err(Error::Generated)),
            _ => Ok(self.library.policy().check_may_write()?),
        }
    }

    /// Gives `take` the entries after a place, until it says that it is full.
    pub fn list(
        &self,
        dir: Ino,
        mut after: u64,
        mut take: impl FnMut(Listed<'_>) -> bool,
    ) -> Result<()> {
        self.run(&[dir], |op| {
            loop {
                let rows = op.rows(dir, after)?;
                for (place, name, ino) in &rows {
                    if take(Listed { name, place: *place, entry: op.listed_entry(*ino)? }) {
                        return Ok(());
                    }
                    after = *place;
                }
                if rows.len() < PAGE {
                    return Ok(());
                }
            }
        })
    }

    pub fn parent(&self, dir: Ino) -> Result<Ino> {
        self.run(&[dir], |op| op.parent(dir))
    }
}

impl Op<'_> {
    pub fn find(&mut self, dir: Ino, name: &str) -> Result<Option<Found>> {
        if name.len() > safe_name::MAX_BYTES {
            return Err(Error::NameTooLong);
        }
        let inode = self.state.inode(dir)?;
        match (self.extra(dir, name), inode) {
            (_, Inode::File { .. } | Inode::Link { .. }) => return Err(Error::NotAFolder),
            (Some(Extra::Absent { .. }), _) => return Ok(None),
            (Some(&Extra::Scratch { ino }), _) => return Ok(Some(Found { ino, is_listed: false })),
            (_, Inode::Folder { .. } | Inode::Map { .. } | Inode::Node { .. })
                if name == control::NAME =>
            {
                return Ok(Some(Found { ino: self.control_ino(dir, Part::Top), is_listed: true }));
            }
            _ => {}
        }
        let listed = match inode {
            Inode::Folder { .. } => {
                self.refresh_folder(dir)?;
                self.state.folder(dir)?.find(name)
            }
            Inode::Control { about, part } => self.find_in_control(dir, about, part, name)?,
            Inode::Map { .. } | Inode::Node { .. } => self.find_in_map(dir, name)?,
            _ => None,
        };
        let fixed = |op: &mut Self| {
            Ok::<_, Error>(
                op.fixed_files(dir)?
                    .into_iter()
                    .find(|(own, _)| own == name)
                    .map(|(_, role)| op.file_ino(dir, role, name)),
            )
        };
        if let Some(ino) = listed.map_or_else(|| fixed(self), |ino| Ok(Some(ino)))? {
            return Ok(Some(Found { ino, is_listed: true }));
        }
        let alias = if let Some(&Extra::Alias { ino, .. }) = self.extra(dir, name) {
            Some(ino)
        } else {
            None
        };
        let unlisted = match alias {
            Some(ino) if self.is_current(ino) => Some(ino),
            _ if matches!(inode, Inode::Node { .. }) => self.find_unlisted_link(dir, name)?,
            _ => None,
        };
        Ok(unlisted.map(|ino| Found { ino, is_listed: false }))
    }

    /// Whether what an alias stands for is still there.
    fn is_current(&mut self, ino: Ino) -> bool {
        match self.state.inode(ino) {
            Ok(Inode::Link { .. }) => self.link(ino).is_ok(),
            Ok(Inode::File { role: Role::Image, .. }) => self.size(ino).is_ok(),
            _ => false,
        }
    }

    fn find_in_map(&mut self, dir: Ino, name: &str) -> Result<Option<Ino>> {
        let Place { map, node } = self.place(dir)?;
        let document = match self.document(map) {
            Err(Error::Unreadable(_)) => return Ok(None),
            other => other?,
        };
        let open = self.open_map(map)?;
        if let Some(id) = open.names.find(&document, node, name) {
            return self.node_ino(map, id).map(Some);
        }
        let end = node.and_then(|start| {
            open.links(&document, start).iter().find(|link| link.name == name).map(|link| link.end)
        });
        Ok(end.map(|end| self.link_ino(dir, LinkRole::Connection(end))))
    }

    /// The files that a folder has by its nature, absent or not.
    fn fixed_files(&mut self, dir: Ino) -> Result<Vec<(String, Role)>> {
        let view = |view: View| (view.name().to_owned(), Role::View(view));
        let mut files = Vec::new();
        match self.state.inode(dir)? {
            Inode::Map { .. } if self.snapshot(dir).is_err() => files.push(view(View::Unreadable)),
            Inode::Map { .. } => {
                files.extend([(names::OUTLINE.into(), Role::Outline), view(View::Picture)])
            }
            Inode::Node { map, id } => {
                let snapshot = self.snapshot(map).map_err(|_| Error::Gone)?;
                files.extend(Field::ALL.map(|field| (field.name().to_owned(), Role::Field(field))));
                let image = snapshot
                    .document
                    .node(id)?
                    .image()
                    .filter(|name| snapshot.image_size(name).is_some());
                files.extend(image.map(|name| (names::image_name(name), Role::Image)));
            }
            Inode::Control { about, part: Part::Top } => files = self.control_files(about)?,
            _ => {}
        }
        // Where the root is a map, a main node of that name comes first.
        if dir == Ino::ROOT
            && (!self.vfs.library.is_one_map() || self.find_in_map(dir, guide::NAME)?.is_none())
        {
            files.push(view(View::Guide));
        }
        Ok(files)
    }

    pub fn file_ino(&mut self, dir: Ino, role: Role, name: &str) -> Ino {
        let ino = self.state.inodes.find_or_add(dir, role.key(name), Inode::File { dir, role });
        if matches!(role, Role::Tag | Role::Search | Role::Image) {
            self.state.files.entry(ino).or_default().name = name.into();
        }
        ino
    }

    pub fn link_ino(&mut self, dir: Ino, role: LinkRole) -> Ino {
        self.state.inodes.find_or_add(dir, Key::Link(role), Inode::Link { dir, role })
    }

    pub fn parent(&mut self, dir: Ino) -> Result<Ino> {
        Ok(match self.state.inode(dir)? {
            Inode::Folder { parent }
            | Inode::Map { parent }
            | Inode::ScratchFolder { dir: parent } => parent,
            Inode::Node { map, id } => match self.document(map)?.node(id)?.parent {
                Some(parent) => self.node_ino(map, parent)?,
                None => map,
            },
            Inode::Control { about, part: Part::Top } => about,
            Inode::Control { about, .. } => self.control_ino(about, Part::Top),
            Inode::File { .. } | Inode::Link { .. } => return Err(Error::NotAFolder),
        })
    }

    /// Up to a page of the entries after a place.
    fn rows(&mut self, dir: Ino, after: u64) -> Result<Vec<Row>> {
        if let Some(overlay) = self.state.overlays.get_mut(&dir) {
            overlay.end_copy();
        }
        let mut rows = vec![(1, ".".into(), dir), (2, "..".into(), self.parent(dir)?)];
        if after < CHILDREN {
            for (place, (name, role)) in (3..).zip(self.fixed_files(dir)?) {
                if self.extra(dir, &name).is_none_or(|extra| matches!(extra, Extra::Alias { .. })) {
                    let ino = self.file_ino(dir, role, &name);
                    rows.push((place, name, ino));
                }
            }
        }
        let own = match self.state.inode(dir)? {
            Inode::Folder { .. } => {
                self.refresh_folder(dir)?;
                let entries = &self.state.folder(dir)?.entries;
                let rest =
                    &entries[entries.partition_point(|(_, ino)| CHILDREN + ino.0 <= after)..];
                rest.iter().take(PAGE).map(|(name, ino)| (ino.0, name.clone(), *ino)).collect()
            }
            Inode::Control { about, part } => {
                self.control_rows(dir, about, part, after.saturating_sub(CHILDREN), PAGE)?
            }
            Inode::Map { .. } if self.snapshot(dir).is_err() => Vec::new(),
            Inode::Map { .. } | Inode::Node { .. } => {
                self.map_rows(dir, after.saturating_sub(CHILDREN))?
            }
            _ => Vec::new(),
        };
        rows.extend(own.into_iter().map(|(place, name, ino)| (CHILDREN + place, name, ino)));
        let is_listed = |ino: &Ino| {
            self.state
                .files
                .get(ino)
                .and_then(|file| file.scratch.as_ref())
                .is_some_and(|scratch| scratch.class != Class::Backup)
        };
        let extras = self.state.overlays.get(&dir).into_iter().flat_map(|overlay| &overlay.names);
        rows.extend(extras.filter_map(|(name, extra)| match extra {
            Extra::Scratch { ino } if is_listed(ino) => Some((SCRATCH + ino.0, name.clone(), *ino)),
            _ => None,
        }));
        rows.retain(|(place, ..)| *place > after);
        rows.sort();
        rows.truncate(PAGE);
        Ok(rows)
    }

    fn map_rows(&mut self, dir: Ino, after: u64) -> Result<Vec<Row>> {
        let Place { map, node } = self.place(dir)?;
        let document = self.document(map)?;
        let open = self.open_map(map)?;
        let children = open.names.children(&document, node);
        let rest = &children[children.partition_point(|child| u64::from(child.place) <= after)..];
        let children: Vec<_> = rest.iter().take(PAGE).cloned().collect();
        let links = node.map(|start| open.links(&document, start)).unwrap_or_default();
        let mut rows = Vec::with_capacity(children.len() + links.len());
        for child in children {
            rows.push((child.place.into(), child.name.into(), self.node_ino(map, child.id)?));
        }
        for link in links.iter() {
            let ino = self.link_ino(dir, LinkRole::Connection(link.end));
            rows.push((LINKS + ino.0, link.name.clone(), ino));
        }
        Ok(rows)
    }

    pub fn entry(&mut self, ino: Ino, is_listed: bool) -> Result<Entry> {
        let attr = self.attr(ino)?;
        let is_lasting = is_listed && attr.keep != Keep::Never;
        Ok(Entry { attr, keep_name: if is_lasting { Keep::UntilTold } else { Keep::Never } })
    }

    /// A listing does not make a view just to tell its size: nothing that it says of one is kept.
    fn listed_entry(&mut self, ino: Ino) -> Result<Entry> {
        if let Inode::File { role: Role::View(_) | Role::Outline, .. } = self.state.inode(ino)? {
            let attr = Attr {
                ino,
                kind: Kind::File,
                size: 0,
                modified: self.now,
                is_writable: false,
                keep: Keep::Never,
            };
            return Ok(Entry { attr, keep_name: Keep::Never });
        }
        self.entry(ino, true)
    }

    pub fn attr(&mut self, ino: Ino) -> Result<Attr> {
        let inode = self.state.inode(ino)?;
        let (kind, size, keep) = match inode {
            Inode::Folder { .. } | Inode::Map { .. } => (Kind::Folder, 0, Keep::Briefly),
            Inode::Node { .. } => (Kind::Folder, 0, Keep::UntilTold),
            Inode::Control { .. } | Inode::ScratchFolder { .. } => (Kind::Folder, 0, Keep::Never),
            Inode::File { role: Role::Field(_), .. } => {
                (Kind::File, self.size(ino)?, Keep::UntilTold)
            }
            Inode::File { .. } => (Kind::File, self.size(ino)?, Keep::Never),
            Inode::Link { .. } => (Kind::Link, self.target(ino)?.len() as u64, Keep::Never),
        };
        let is_writable = match inode {
            Inode::File { role: Role::View(_) | Role::Search, .. } => false,
            Inode::Folder { .. } | Inode::Map { .. } => {
                self.vfs.library.policy() != Policy::ReadOnly
            }
            _ => self.state.place(ino).is_none_or(|place| self.writable(place.map).is_ok()),
        };
        Ok(Attr { ino, kind, size, modified: self.modified(ino, inode), is_writable, keep })
    }

    fn modified(&mut self, ino: Ino, inode: Inode) -> SystemTime {
        let (library, touched) = (&self.vfs.library, self.state.modified.get(&ino).copied());
        let map = self.state.place(ino).map(|place| place.map);
        let own = match inode {
            Inode::Folder { .. } => {
                let path = self.state.folder(ino).map(|folder| folder.path.clone());
                path.ok()
                    .and_then(|path| self.unlocked(|| library.folder_stamp(&path)).ok())
                    .map(|stamp| stamp.1)
            }
            Inode::Map { .. } => {
                let slot = self.state.maps.get(&ino).map(|slot| (slot.past, slot.map.clone()));
                slot.and_then(|(past, map)| {
                    past.or_else(|| Some(self.unlocked(|| map.stamp())?.modified()))
                })
            }
            Inode::File { role: Role::View(View::Guide), .. } => None,
            // Without invalidation, only a new time makes a client read these again.
            Inode::Control { .. }
            | Inode::File { role: Role::View(View::Errors | View::Unreadable), .. } => {
                Some(self.now)
            }
            Inode::File { role: Role::View(_) | Role::Search, .. } => {
                self.state.rendered.get(&ino).map(|rendered| rendered.changed)
            }
            Inode::File { role: Role::Outline | Role::Tag | Role::Image, .. } => {
                map.and_then(|map| self.snapshot(map).ok()).map(|snapshot| snapshot.modified)
            }
            _ if touched.is_some() => None,
            _ => map.and_then(|map| Some(self.open_map(map).ok()?.modified)),
        };
        own.max(touched).unwrap_or(self.vfs.started)
    }
}
