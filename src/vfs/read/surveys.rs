//! The views of a library folder that look into all of its maps: the searches and the queues.
//!
//! They come from the index. A map that this tree has shown may have other names for its nodes than
//! the index, so what is found in one is worked out again from the map.

use std::collections::HashMap;

use crate::library::{Extract, Named};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::error_log::Line;
use crate::vfs::timing;
use crate::vfs::tree::maps::Usage;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::{invalidate, lookup};
use crate::views::Scope;
use crate::views::best::{self, Skipped};
use crate::views::extract::{self, Part};
use crate::views::queue::{self, Queue};
use crate::views::search::{self, Query};
use crate::views::table::row;

/// The maps at or below a folder.
pub struct Maps {
    folder: Ino,
    named: Vec<Named>,
    inos: Vec<Ino>,
    /// What could not be listed or read, by path.
    skipped: Vec<(String, Error)>,
}

/// What `view` makes of a map, if this tree has names for its nodes and it is not busy.
fn as_shown<T>(
    tree: &Tree<'_>,
    map: Ino,
    name: &str,
    view: impl FnOnce(&mut Scope<'_>) -> T,
) -> Option<T> {
    let usage = *tree.maps.get(map).ok()?.usage.lock();
    (usage != Usage::Unvisited).then_some(())?;
    let tree = &mut invalidate::enter(tree.namespace, &[map], Some(timing::LOAD_FOR_VIEW)).ok()?;
    let (document, prefix) = (tree.document(map).ok()?, &format!("{name}/"));
    let found = view(&mut Scope {
        document: &document,
        branch: None,
        names: &mut tree.open_map(map).ok()?.names,
        prefix,
    });
    if usage == Usage::Dropped {
        tree.unload(map).ok()?;
    }
    Some(found)
}

impl Maps {
    pub fn of(tree: &Tree<'_>, folder: Ino, listed: Vec<(String, Result<Ino>)>) -> Result<Self> {
        let mut maps = Self { folder, named: Vec::new(), inos: Vec::new(), skipped: Vec::new() };
        for (name, ino) in listed {
            match ino.and_then(|ino| Ok((ino, tree.folders.path(ino)?))) {
                Ok((ino, path)) => {
                    maps.named.push(Named { name, path });
                    maps.inos.push(ino);
                }
                Err(error) => maps.skipped.push((name, error)),
            }
        }
        tree.library
            .tidy_index(&tree.folders.path(folder)?, maps.named.iter().map(|map| &*map.path));
        Ok(maps)
    }

    /// The lines of all the maps.
    fn rows(
        &mut self,
        tree: &Tree<'_>,
        indexed: impl Fn(&mut Extract<'_>) -> crate::library::Result<String> + Sync,
        shown: impl Fn(&mut Scope<'_>) -> String,
    ) -> String {
        /// The lines of this many maps are in memory twice.
        const AT_ONCE: usize = 2000;
        let mut all = String::new();
        for (named, inos) in self.named.chunks(AT_ONCE).zip(self.inos.chunks(AT_ONCE)) {
            let found = tree.library.survey(&named.iter().collect::<Vec<_>>(), &indexed);
            for ((rows, Named { name, .. }), &ino) in found.into_iter().zip(named).zip(inos) {
                match rows {
                    Ok(rows) if rows.is_empty() => {}
                    Ok(rows) => all += &as_shown(tree, ino, name, &shown).unwrap_or(rows),
                    Err(error) => self.skipped.push((name.clone(), Error::Unreadable(error))),
                }
            }
        }
        all
    }

    pub fn search(mut self, tree: &Tree<'_>, query: &Query) -> String {
        let indexed = |map: &mut Extract<'_>| {
            let (numbers, nodes) = map.found(|folded| extract::matches(folded, query))?;
            let line = |node: extract::Listed<'_>| {
                row(&[&format!("{}/{}", map.name, node.path), node.short_id, &node.snippet(query)])
            };
            Ok(extract::listed(&nodes, numbers).map(line).collect())
        };
        let lines = self.rows(tree, indexed, |scope| search::render(scope, query));
        let skipped =
            self.skipped.iter().map(|(path, error)| row(&[path, "skipped", &error.to_string()]));
        lines + &skipped.collect::<String>()
    }

    pub fn best(self, tree: &Tree<'_>, query: &Query) -> String {
        let mut best = tree.library.best(&self.named, query, best::MOST);
        let inos: HashMap<_, _> = self.named.iter().map(|map| &map.name).zip(self.inos).collect();
        let mut by_map: Vec<_> = best.hits.iter_mut().collect();
        by_map.sort_by(|a, b| a.map.cmp(&b.map));
        for hits in by_map.chunk_by_mut(|a, b| a.map == b.map) {
            let name = hits[0].map.clone();
            as_shown(tree, inos[&name], &name, |scope| {
                for hit in hits {
                    let node = hit.node.filter(|node| scope.document.get(node.0).is_some());
                    node.into_iter().for_each(|node| hit.path = scope.path(node.0));
                }
            });
        }
        best.skipped.extend(
            self.skipped.into_iter().map(|(map, error)| Skipped { map, cause: error.to_string() }),
        );
        best.fitted().render()
    }

    pub fn queue(mut self, tree: &mut Tree<'_>, queue: Queue) -> String {
        let indexed = |map: &mut Extract<'_>| {
            Ok(queue::with_prefix(&map.part(Part::Queue(queue))?, &format!("{}/", map.name)))
        };
        let rows = self.rows(tree, indexed, |scope| queue::rows(scope, queue));
        // A line in a queue is a task to take, so a map that was left out is reported elsewhere.
        for (path, error) in self.skipped {
            let path = lookup::path_of(tree, self.folder, Some(&path));
            let cause = format!("left out of the queues: {error}");
            tree.errors.push_once(Line { cause, ..tree.line(path, &error) });
        }
        queue::render(&rows, tree.library.clock().minute())
    }
}
