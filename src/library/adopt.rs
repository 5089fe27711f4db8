//! Giving a map that another program has renamed its history back.

use std::cmp::Reverse;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Map, Result, Shared, Snapshot};
use crate::document::{Document, diff};
use crate::store::folder;
use crate::store::history::History;

/// A file's times come from a clock that may lag this much behind ours.
const COARSENESS: Duration = Duration::from_millis(50);

/// The maps with a history that were gone at some moment.
pub struct Vanished {
    at: SystemTime,
    paths: Vec<PathBuf>,
}

/// How near a map is to a vanished one. Among twins, it is the one that is in the same folder or has
/// the same name.
type Nearness = (Reverse<usize>, bool);

impl Shared {
    /// A map that was here at the last look cannot be one that has vanished since. So a library that is
    /// seen for the first time needs one look, and not one for each map.
    fn vanished_before(&self, map: &Path) -> Result<Vec<PathBuf>> {
        let within = map.ancestors().take_while(|path| path.starts_with(&self.root));
        let changed = within
            .filter_map(|path| path.metadata().ok())
            .map(|own| (own.ctime(), own.ctime_nsec()))
            .max();
        let arrived = changed.and_then(|(seconds, nanoseconds)| {
            SystemTime::UNIX_EPOCH.checked_add(
                Duration::new(seconds.try_into().ok()?, nanoseconds as u32) + COARSENESS,
            )
        });
        let mut vanished = self.vanished.lock();
        let known =
            vanished.take().filter(|known| arrived.is_some_and(|arrived| arrived < known.at));
        let look = || {
            Ok::<_, super::Error>(Vanished {
                at: SystemTime::now(),
                paths: History::vanished(&self.state)?,
            })
        };
        Ok(vanished.insert(known.map_or_else(look, Ok)?).paths.clone())
    }
}

impl Map {
    /// For a map without a history: takes over that of the nearest vanished map of which it has more
    /// than half of the nodes, unless another map without one is nearer to that. It says whether it did.
    pub(super) fn adopt(&self, history: &mut History, own: &Snapshot) -> Result<bool> {
        let (state, path) = (&self.shared.state, self.path());
        let mut candidates = Vec::new();
        for old in self.shared.vanished_before(&path)? {
            let found = self
                .last_version_of(&old)
                .and_then(|last| Some((nearness((&old, &last), (&path, &own.document))?, last)));
            candidates.extend(found.map(|(nearness, last)| (nearness, old, last)));
        }
        candidates.sort_by_key(|(nearness, ..)| Reverse(*nearness));
        let is_ours = |(own, old, last): &&(Nearness, PathBuf, Document)| {
            *own == (Reverse(0), true) || !self.has_nearer_rival((old, last), *own)
        };
        let Some((_, old, _)) = candidates.iter().find(is_ours) else { return Ok(false) };
        let mut found = History::of(state, old);
        found.follow(state, &path, false)?;
        *history = found;
        Ok(true)
    }

    /// What a map last held, unless it is back, is of another format, or was deleted through mindfs.
    fn last_version_of(&self, path: &Path) -> Option<Document> {
        let is_alike = path.extension()?.eq_ignore_ascii_case(self.path().extension()?);
        let mut history = History::of(&self.shared.state, path);
        let history = (is_alike && !super::kinds::FileKind::of(path).package(path).exists())
            .then(|| history.open_existing())?
            .ok()?;
        self.decode(&history.version(history.last().filter(|last| !last.deleted)?, None).ok()?).ok()
    }

    fn has_nearer_rival(&self, vanished: (&Path, &Document), own: Nearness) -> bool {
        let others = folder::maps_below(&self.shared.root, &super::kinds::shapes()).into_iter();
        let others = others
            .filter(|path| *path != self.path() && !History::of(&self.shared.state, path).exists());
        others
            .map(|path| Map::new(self.shared.clone(), path))
            .filter(|rival| !rival.is_evicted())
            .any(|rival| {
                let document = rival
                    .package()
                    .read()
                    .ok()
                    .and_then(|contents| rival.decode(&contents.bytes).ok());
                document.is_some_and(|document| {
                    nearness(vanished, (&rival.path(), &document)) > Some(own)
                })
            })
    }
}

fn nearness(
    (old_path, old): (&Path, &Document),
    (path, new): (&Path, &Document),
) -> Option<Nearness> {
    let shared = old.walk(None).filter(|(_, node)| new.get(node.id).is_some()).count();
    let is_beside = old_path.parent() == path.parent() || old_path.file_name() == path.file_name();
    let is_kin = 2 * shared > old.node_count()
        || old.node_count() == 0
            && old.stored_mains().map(|blank| blank.id).eq(new.stored_mains().map(|main| main.id));
    is_kin.then(|| (Reverse(diff::between(old, new).len()), is_beside))
}
