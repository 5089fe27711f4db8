//! Symlinks: connections, the entries of `id/`, and editors' scratch links.

use std::path::Path;

use super::inode::{Inode, Key, LinkRole};
use super::op::{Op, Place, Subject};
use super::overlay::{Extra, GRACE};
use super::scratch::{self, Class};
use super::{Entry, Error, Ino, Paths, Result, Vfs};
use crate::document::text::nfc;
use crate::document::{self, Arrows, Connection, Edit, Ends, NodeId};
use crate::views::names::{self, Link};
use crate::views::safe_name;

impl Vfs {
    pub fn readlink(&self, ino: Ino) -> Result<String> {
        self.run(&[ino], |op| op.target(ino))
    }

    pub fn symlink(&self, dir: Ino, name: &str, target: &str) -> Result<Entry> {
        let (name, end) = (&*nfc(name), self.resolve_target(dir, target));
        self.change(Subject::Entry(dir, name), |op| {
            if op.find(dir, name)?.is_some() {
                return Err(Error::Exists);
            }
            let has_links = op.links_in(dir).is_ok_and(|links| !links.is_empty());
            let ino = if scratch::is_link(name, has_links) {
                op.check_may_scratch(dir, Class::Swap)?;
                let ino = op.state.inodes.add(Inode::Link { dir, role: LinkRole::Scratch });
                op.add_scratch(
                    dir,
                    name,
                    ino,
                    if name.starts_with(".#") { Class::Swap } else { Class::Temporary },
                );
                op.state
                    .files
                    .get_mut(&ino)
                    .and_then(|file| file.scratch.as_mut())
                    .ok_or(Error::Gone)?
                    .target = target.into();
                ino
            } else {
                let end = op.end_for(dir, target, end)?;
                op.connect(dir, name, end, None, None)?
            };
            op.entry(ino, false)
        })
    }

    /// What a link in `dir` with this target would lead to. It may pass through other maps, so it
    /// is worked out before the link's own map is locked.
    pub(super) fn resolve_target(&self, dir: Ino, target: &str) -> Result<Ino> {
        let inside =
            |root: &std::path::PathBuf| Path::new(target).strip_prefix(root).ok()?.to_str();
        let (from, path) = match self.mounted.paths.iter().find_map(inside) {
            Some(path) => (Ino::ROOT, path),
            None if target.starts_with('/') => return Err(Error::BadTarget(target.into())),
            None => (dir, target),
        };
        Paths(self).resolve_from(from, path).map(|attr| attr.ino).map_err(|error| match error {
            Error::NotFound | Error::NotAFolder => Error::NoTarget(target.into()),
            other => other,
        })
    }
}

impl Op<'_> {
    fn links_in(&mut self, dir: Ino) -> Result<std::sync::Arc<[Link]>> {
        let (map, start) = self.node_at(dir)?;
        let document = self.document(map)?;
        Ok(self.open_map(map)?.links(&document, start))
    }

    /// The connection that an inode stands for, unless it is gone.
    pub fn link(&mut self, ino: Ino) -> Result<Link> {
        let Inode::Link { dir, role: LinkRole::Connection(end) } = self.state.inode(ino)? else {
            return Err(Error::Gone);
        };
        self.links_in(dir)?.iter().find(|link| link.end == end).cloned().ok_or(Error::Gone)
    }

    /// The links of a node that went with their targets, while the map keeps changing and just after.
    fn ghosts(&mut self, dir: Ino) -> Result<Vec<Link>> {
        let ((map, start), now) = (self.node_at(dir)?, self.now);
        let (ghosts, changed) = &mut self.open_map(map)?.ghosts;
        if *changed + GRACE <= now {
            ghosts.clear();
        }
        Ok(ghosts.iter().filter(|(own, _)| *own == start).map(|(_, link)| link.clone()).collect())
    }

    pub fn target(&mut self, ino: Ino) -> Result<String> {
        let Inode::Link { dir, role } = self.state.inode(ino)? else { return Err(Error::Gone) };
        match role {
            LinkRole::Scratch => Ok(self
                .state
                .files
                .get(&ino)
                .and_then(|file| file.scratch.as_ref())
                .ok_or(Error::Gone)?
                .target
                .clone()),
            LinkRole::Connection(end) => {
                let ghost = |op: &mut Self| {
                    op.ghosts(dir)?.into_iter().find(|link| link.end == end).ok_or(Error::Gone)
                };
                Ok(self.link(ino).or_else(|_| ghost(self))?.target)
            }
            LinkRole::Id(id) => {
                let Place { map, node } = self.place(dir)?;
                let document = self.document(map)?;
                document.node(id)?;
                Ok(format!("../../{}", self.open_map(map)?.names.path(&document, node, id)))
            }
        }
    }

    /// A link by its bare label, or one that went with its target.
    pub fn find_unlisted_link(&mut self, dir: Ino, name: &str) -> Result<Option<Ino>> {
        let links = self.links_in(dir)?;
        // A second `ln -s ../B depends_on` must add a link, not land inside the first one's target.
        let mut bare =
            links.iter().filter(|link| link.bare_name == name && !Connection::is_graph_label(name));
        let end = match bare.next().filter(|_| bare.next().is_none()) {
            Some(link) => Some(link.end),
            None => self.ghosts(dir)?.iter().find(|link| link.name == name).map(|link| link.end),
        };
        Ok(end.map(|end| self.link_ino(dir, LinkRole::Connection(end))))
    }

    /// The node that a resolved target is, if a link in `dir` may lead there.
    pub fn end_for(&mut self, dir: Ino, target: &str, resolved: Result<Ino>) -> Result<NodeId> {
        let Inode::Node { map, .. } = self.state.inode(dir)? else {
            return Err(Error::LinkOutsideNode);
        };
        self.writable(map)?;
        match self.state.inode(resolved?)? {
            Inode::Node { map: own, id } if own == map => Ok(id),
            _ => Err(Error::BadTarget(target.into())),
        }
    }

    /// The label that a link's name asks for.
    fn label_for(&mut self, dir: Ino, name: &str, end: NodeId) -> Result<String> {
        if let Some(Extra::Unlinked { label, .. }) = self.extra(dir, name) {
            return Ok(label.clone());
        }
        let (map, _) = self.node_at(dir)?;
        let document = self.document(map)?;
        let listed = self.open_map(map)?.names.name(&document, end).to_owned();
        let short_id = document.short_id(end);
        let spellings = [
            format!("{listed}~{short_id}"),
            listed,
            safe_name::from_title(document.title(end)),
            short_id,
        ];
        let label = spellings.iter().find_map(|target| {
            name.strip_suffix(target)
                .and_then(|rest| rest.strip_suffix('@').or(rest.is_empty().then_some("")))
        });
        Ok(safe_name::to_title(label.unwrap_or(name)))
    }

    /// Makes the link `name` in `dir` lead to `end`. It is the connection `moved`, if that is given,
    /// and takes the place of the link `replaced`.
    pub fn connect(
        &mut self,
        dir: Ino,
        name: &str,
        end: NodeId,
        moved: Option<Ino>,
        replaced: Option<Ino>,
    ) -> Result<Ino> {
        let (map, start) = self.node_at(dir)?;
        if name.starts_with('.') || names::is_file_name(Some(start), name) {
            return Err(Error::StrayFile(name.into()));
        }
        let mut existing = |ino: Option<Ino>| {
            let link = self.link(ino?).ok()?;
            let ends = Ends { start: self.node_at(ino?).ok()?.1, end: link.end };
            Some((
                self.document(map).ok()?.connection(ends)?.clone(),
                [link.name, link.bare_name].iter().any(|own| own == name),
            ))
        };
        let (moved, replaced) = (existing(moved), existing(replaced));
        // A name cannot hold every label, so one that stays under its name stays as it is.
        let kept =
            [&moved, &replaced].into_iter().flatten().find(|(_, has_this_name)| *has_this_name);
        let label = kept.map_or_else(
            || self.label_for(dir, name, end),
            |(connection, _)| Ok(connection.label().into()),
        )?;
        let old = moved.as_ref().or(replaced.as_ref()).map(|(connection, _)| connection);
        let (ends, arrows) = (Ends { start, end }, old.map_or(Arrows::FORWARD, Connection::arrows));
        let displaced = replaced
            .as_ref()
            .filter(|_| moved.is_some())
            .map(|(connection, _)| Edit::Disconnect { ends: connection.ends });
        let edits: Vec<_> = displaced
            .into_iter()
            .chain([Edit::Connect { old: old.map(|old| old.ends), ends, label, arrows }])
            .collect();
        self.apply(dir, |_| Ok(edits.clone().into()))?;

        let ino = self.link_ino(dir, LinkRole::Connection(end));
        self.take_extra(dir, name);
        if self.find(dir, name)?.is_none()
            && !Connection::is_graph_label(name)
            && !self.link(ino)?.bare_name.eq(name)
        {
            self.add_alias(dir, name, ino);
        }
        Ok(ino)
    }

    /// Has the inode of a link that was renamed stand for the connection that it has become.
    pub fn carry_link(&mut self, ino: Ino, dir: Ino, end: NodeId) -> Result<()> {
        if let Inode::Link { dir, role } = self.state.inode(ino)? {
            self.state.inodes.unbind(dir, &Key::Link(role), ino);
        }
        let role = LinkRole::Connection(end);
        self.state.files.remove(&ino);
        self.state.inodes.set(ino, Inode::Link { dir, role });
        self.state.inodes.bind(dir, Key::Link(role), ino);
        Ok(())
    }

    pub fn disconnect(&mut self, dir: Ino, name: &str, ino: Ino, end: NodeId) -> Result<()> {
        let (map, start) = self.node_at(dir)?;
        let ends = Ends { start, end };
        self.open_map(map)?.ghosts.0.retain(|(own, link)| (*own, link.end) != (start, end));
        let Some(label) =
            self.document(map)?.connection(ends).map(|connection| connection.label().to_owned())
        else {
            return Ok(());
        };
        self.apply(dir, |snapshot| {
            snapshot.document.get(start).ok_or(document::Error::NodeGone)?;
            Ok(Edit::Disconnect { ends }.into())
        })?;
        self.state.inodes.unbind(dir, &Key::Link(LinkRole::Connection(end)), ino);
        self.drop_file(ino);
        self.set_extra(dir, name, Extra::Unlinked { label, until: self.now + GRACE });
        Ok(())
    }
}
