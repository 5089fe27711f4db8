//! What files read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::buffer::Pending;
use super::inode::{Inode, Role, View};
use super::op::{Op, Place};
use super::{Error, Ino, Result, guide};
use crate::document::Document;
use crate::views::queue::{self, Row};
use crate::views::search::{self, Index, Query};
use crate::views::table::row;
use crate::views::{Scope, export, json, overview, related, suggestions, svg};

pub type Bytes = Arc<[u8]>;

/// How long a view of many maps is taken to hold without asking each. One `cat` asks several times.
const LIBRARY_VIEW_LIFE: Duration = Duration::from_millis(200);
/// How long such a view waits for one map.
const LIBRARY_VIEW_PATIENCE: Duration = Duration::from_secs(3);

/// A view, kept while what it was made from is unchanged.
pub struct Rendered {
    key: u64,
    bytes: Bytes,
    made: SystemTime,
    pub changed: SystemTime,
    pub used: SystemTime,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Op<'_> {
    pub fn file(&self, ino: Ino) -> Result<(Ino, Role)> {
        match self.state.inode(ino)? {
            Inode::File { dir, role } => Ok((dir, role)),
            _ => Err(Error::IsAFolder),
        }
    }

    pub fn has_role(&self, ino: Ino, role: Role) -> bool {
        self.file(ino).is_ok_and(|(_, own)| own == role)
    }

    pub fn file_name(&self, ino: Ino) -> String {
        self.state.files.get(&ino).map(|file| file.name.clone()).unwrap_or_default()
    }

    /// What has been written and is not saved, or cannot be.
    pub fn unsaved(&self, ino: Ino) -> Option<&[u8]> {
        let buffer = self.state.files.get(&ino)?.buffer.as_ref()?;
        (buffer.pending != Pending::Nothing).then_some(&buffer.bytes)
    }

    pub fn size(&mut self, ino: Ino) -> Result<u64> {
        let tails: usize = self.state.handles.on(ino).map(|handle| handle.tail.len()).sum();
        let size = match self.unsaved(ino) {
            Some(bytes) => bytes.len() as u64,
            None if self.file(ino)?.1 == Role::Image => self.image(ino)?.1,
            None => self.saved(ino)?.len() as u64,
        };
        Ok(size + tails as u64)
    }

    /// All that the file reads, with what is not yet saved.
    pub fn content(&mut self, ino: Ino) -> Result<Bytes> {
        let start = self.unsaved(ino).map(Bytes::from).map_or_else(|| self.saved(ino), Ok)?;
        let tails: Vec<u8> =
            self.state.handles.on(ino).flat_map(|handle| handle.tail.iter().copied()).collect();
        Ok(if tails.is_empty() { start } else { [&start[..], &tails].concat().into() })
    }

    /// The saved value, spelled as it was last written while that still holds.
    pub fn saved(&mut self, ino: Ino) -> Result<Bytes> {
        if let Some(echo) = self.echo(ino) {
            return Ok(echo);
        }
        let (dir, role) = self.file(ino)?;
        Ok(match role {
            Role::Field(_) | Role::Tag => self.value(ino)?.unwrap_or_default().into_bytes().into(),
            Role::Image => {
                let (name, _) = self.image(ino)?;
                let open = self.open_map(self.place(ino)?.map)?;
                let (map, past) = (open.map.clone(), open.past.clone());
                self.unlocked(|| {
                    past.map_or_else(|| map.image(&name), |entry| map.past_image(&entry, &name))
                })?
                .into()
            }
            Role::Scratch | Role::Detached => Bytes::default(),
            Role::View(View::Guide) => {
                guide::for_mount(self.vfs.library.policy()).into_bytes().into()
            }
            Role::View(View::Mount) => self.vfs.mounted.description.as_bytes().into(),
            Role::View(View::Names) => {
                let about = self.parent(dir)?;
                self.lend_names(about)?.into()
            }
            Role::View(View::Errors) => {
                let folder = self.parent(dir).map(|about| self.path_of(about, None))?;
                self.collect_news();
                self.state.refusals.render(&folder).into_bytes().into()
            }
            Role::View(View::Unreadable) => {
                let error = self.snapshot(dir).err().ok_or(Error::Gone)?;
                format!(
                    "mindfs has left this map as it is, because {error}.\n\nWhat to do: {}.\n",
                    error.advice().hint
                )
                .into_bytes()
                .into()
            }
            Role::Outline | Role::View(_) | Role::Search => self.rendered(ino, role)?,
        })
    }

    /// The value of a field or a tag as the map has it. Other files have none.
    pub fn value(&mut self, ino: Ino) -> Result<Option<String>> {
        let (_, role) = self.file(ino)?;
        if !matches!(role, Role::Field(_) | Role::Tag) {
            return Ok(None);
        }
        let place = self.place(ino)?;
        let document = self.document(place.map).map_err(|_| Error::Gone)?;
        value_in(&document, place, role, &self.file_name(ino)).map(Some)
    }

    /// The name in `resources/` and the size.
    fn image(&mut self, ino: Ino) -> Result<(String, u64)> {
        let (map, id) = self.node_at(ino)?;
        let snapshot = self.snapshot(map)?;
        let name = snapshot.document.node(id)?.image().ok_or(Error::Gone)?;
        Ok((name.into(), snapshot.image_size(name).ok_or(Error::Gone)?))
    }

    fn rendered(&mut self, ino: Ino, role: Role) -> Result<Bytes> {
        let (clock, place) = (self.vfs.library.clock(), self.state.place(ino));
        let today = matches!(role, Role::View(View::Queue(_))).then(|| clock.today());
        let key = |op: &mut Self| match place {
            Some(place) => op
                .open_map(place.map)
                .map(|open| hash((open.generation, open.revision, open.map.key(), today))),
            None => Ok(hash((op.state.generation, today))),
        };
        let (wanted, now) = (key(self)?, self.now);
        if let Some(kept) = self.state.rendered.get_mut(&ino)
            && kept.key == wanted
            && (place.is_some() || !clock.has_passed(LIBRARY_VIEW_LIFE, kept.made))
        {
            kept.used = now;
            return Ok(kept.bytes.clone());
        }
        let name = self.file_name(ino);
        let text = match place {
            Some(place) if role == Role::Outline => self.render_outline(place)?,
            Some(place) => self.render_map(place, role, &name, "")?,
            None => self.render_library(ino, role, &name)?,
        };
        let (key, bytes, now) = (key(self)?, Bytes::from(text.into_bytes()), self.now);
        let changed = self
            .state
            .rendered
            .get(&ino)
            .filter(|old| old.bytes == bytes)
            .map_or(now, |old| old.changed);
        self.state
            .rendered
            .insert(ino, Rendered { key, bytes: bytes.clone(), made: now, changed, used: now });
        Ok(bytes)
    }

    /// Runs a view of a map while requests for other maps go on.
    fn with_scope<T>(
        &mut self,
        Place { map, node }: Place,
        prefix: &str,
        view: impl FnOnce(&mut Scope<'_>, &mut Option<Arc<Index>>) -> T,
    ) -> Result<T> {
        let document = self.document(map)?;
        let open = &mut **self.maps.iter_mut().find(|open| open.ino == map).ok_or(Error::Gone)?;
        let mut scope = Scope { document: &document, branch: node, names: &mut open.names, prefix };
        Ok(parking_lot::MutexGuard::unlocked(&mut self.state, || view(&mut scope, &mut open.index)))
    }

    fn render_map(
        &mut self,
        place: Place,
        role: Role,
        file_name: &str,
        prefix: &str,
    ) -> Result<String> {
        let (snapshot, library) = (self.snapshot(place.map)?, &self.vfs.library);
        let map = self.open_map(place.map)?.map.clone();
        let name = || {
            place.node.map_or_else(
                || library.name_of(&map.path()),
                |id| snapshot.document.title(id).into(),
            )
        };
        self.with_scope(place, prefix, |scope, index| {
            let (document, branch) = (scope.document, scope.branch);
            match role {
                Role::Search => search::render(
                    scope,
                    index.get_or_insert_with(|| Arc::new(Index::new(document))),
                    &Query::new(file_name),
                ),
                Role::View(View::Overview) => overview::of_map(document, branch, &name()),
                Role::View(View::Queue(queue)) => {
                    queue::render(queue::rows(scope, queue, library.clock().today()))
                }
                Role::View(View::Picture) => svg::render(document, branch, &name()),
                Role::View(View::Json) => json::render(
                    scope,
                    &library.name_of(&map.path()),
                    &snapshot.revision().to_string(),
                ),
                Role::View(View::Export) => export::render(document, branch),
                Role::View(View::Suggestions) => suggestions::render(scope),
                _ => branch
                    .and_then(|id| document.get(id))
                    .map(|node| related::render(scope, node))
                    .unwrap_or_default(),
            }
        })
    }

    fn render_library(&mut self, ino: Ino, role: Role, file_name: &str) -> Result<String> {
        let (folder, _) = self.state.holders(ino).last().ok_or(Error::Gone)?;
        let (vfs, maps) = (self.vfs, self.maps_below(folder, ""));
        if role == Role::View(View::Overview) {
            let maps: Vec<_> = maps
                .into_iter()
                .filter_map(|(path, ino)| {
                    Some((path, self.state.maps.get(&ino.ok()?)?.map.clone()))
                })
                .collect();
            let listed = |(path, map): (String, Arc<crate::library::Map>)| {
                let (modified, bytes) = map
                    .stamp()
                    .map_or((SystemTime::UNIX_EPOCH, 0), |stamp| (stamp.modified(), stamp.size()));
                overview::Listed { path, modified: modified.try_into().unwrap_or_default(), bytes }
            };
            return Ok(
                self.unlocked(|| overview::of_library(maps.into_iter().map(listed).collect()))
            );
        }
        let (mut text, mut rows, mut skipped) = (String::new(), Vec::<Row>::new(), Vec::new());
        let (today, mut room) = (vfs.library.clock().today(), super::upkeep::NODE_BUDGET);
        for (path, map) in maps {
            let mut visit = |map: Ino, op: &mut Op<'_>| {
                let (place, prefix) = (Place { map, node: None }, format!("{path}/"));
                match role {
                    Role::View(View::Queue(queue)) => {
                        rows.extend(op.with_scope(place, &prefix, |scope, _| {
                            queue::rows(scope, queue, today)
                        })?)
                    }
                    _ => text += &op.render_map(place, role, file_name, &prefix)?,
                }
                // In a library too large to keep, the first maps stay, rather than each pushing out the last.
                let nodes = op.document(map)?.node_count();
                room = room.saturating_sub(nodes);
                if room == 0 && nodes < super::upkeep::NODE_BUDGET {
                    op.drop_map(map)
                } else {
                    Ok(())
                }
            };
            if let Err(error) = map.and_then(|map| {
                self.unlocked(|| {
                    vfs.run_within(&[map], Some(LIBRARY_VIEW_PATIENCE), |op| visit(map, op))
                })
            }) {
                skipped.push((path, error));
            }
        }
        if role == Role::Search {
            return Ok(text
                + &skipped
                    .iter()
                    .map(|(path, error)| row(&[path, "skipped", &error.to_string()]))
                    .collect::<String>());
        }
        // A line in a queue is a task to take, so a map that was left out is reported elsewhere.
        for (path, error) in skipped {
            let path = self.path_of(folder, Some(&path));
            self.state.refusals.push_once(
                path,
                vfs.library.clock().timestamp(),
                format!("left out of the queues: {error}"),
                error.advice().hint.into(),
            );
        }
        Ok(queue::render(rows))
    }
}

/// What a field, or the file of the tag that is listed as `name`, reads in this document.
pub fn value_in(document: &Document, place: Place, role: Role, name: &str) -> Result<String> {
    Ok(match (role, place.node) {
        (Role::Field(field), Some(id)) => field.read(document, document.node(id)?),
        _ => super::control::listed_tag(document, name)
            .map(|tag| tag.colour().hex() + "\n")
            .unwrap_or_default(),
    })
}
