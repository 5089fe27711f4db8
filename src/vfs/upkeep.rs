//! What happens as time passes: outside changes are noticed, and short-lived things end.

use std::time::{Duration, SystemTime};

use super::inode::{Inode, Role, View};
use super::op::{Op, Subject};
use super::open_map::Usage;
use super::overlay::{Extra, GRACE};
use super::save::Source;
use super::scratch::Class;
use super::settle::Moment;
use super::{Error, Ino, Result, Vfs};
use crate::library::watch::overwrite_warning;
use crate::views::names;

/// How many nodes stay in memory, in all, while their maps are not in use.
pub const NODE_BUDGET: usize = 50_000;
/// When a map counts as not in use, and when it is dropped whatever the budget.
const IDLE: Duration = Duration::from_secs(1);
const FORGOTTEN: Duration = Duration::from_secs(600);
/// How long a truncation without a handle waits for the write that may follow.
const TRUNCATION_WAIT: Duration = Duration::from_millis(700);
/// How long a temporary file or a backup may stay closed and untouched.
const LINGER: Duration = Duration::from_secs(30);
/// How long a view is kept after its last use.
const VIEW_LIFE: Duration = Duration::from_secs(30);
/// How long a round waits for a changed map to load. A slower one is shown in a later round.
const PATIENCE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
enum Haste {
    InPassing,
    /// Someone waits for the result.
    Now,
}

impl Vfs {
    /// How often [`Self::tick`] should be called.
    pub const TICK: Duration = Duration::from_millis(100);

    /// One round of upkeep. It passes over a map that is busy.
    pub fn tick(&self) {
        let maps = self.look_at_library(Haste::InPassing);
        self.drop_idle_maps(&maps);
        self.expire(false);
        self.library.tend();
    }

    /// Our own changes are durable already. Syncing the root shows those of others at once.
    pub fn sync_folder(&self, dir: Ino) {
        if dir == Ino::ROOT {
            self.look_at_library(Haste::Now);
        }
    }

    /// Looks for outside changes to all that has been visited, and gives those maps.
    fn look_at_library(&self, haste: Haste) -> Vec<(Ino, Usage)> {
        let (folders, maps) = {
            let state = self.state.lock();
            let folders = state.folders.iter().filter(|(_, folder)| folder.is_listed);
            let maps = state.maps.iter().map(|(ino, slot)| (*ino, slot.usage));
            let maps: Vec<_> = maps.filter(|(_, usage)| *usage != Usage::Unvisited).collect();
            (folders.map(|(ino, _)| *ino).collect::<Vec<_>>(), maps)
        };
        // The kernel holds the root's lock for a sync.
        let urgent = || (haste == Haste::Now).then(|| vec![Ino::ROOT]);
        for folder in folders {
            self.if_free(folder, |op| {
                op.stale.urgent = urgent();
                op.refresh_folder(folder)
            });
        }
        for &(map, usage) in &maps {
            self.if_free(map, |op| {
                op.stale.urgent = urgent();
                op.look_at_disk(map, usage, haste)
            });
        }
        maps
    }

    /// It falls when idle maps have been dropped.
    pub fn nodes_in_memory(&self) -> usize {
        self.state.lock().nodes_in_memory
    }

    /// Saves what is open and keeps what is stray, for the tree is going away.
    pub fn close(&self) {
        let open = self.state.lock().handles.all();
        // A map that hangs must not keep the process from ending.
        for (ino, fh) in open.into_iter().filter(|(ino, _)| self.is_free(*ino, GRACE)) {
            let is_only_truncated = self
                .state
                .lock()
                .files
                .get(&ino)
                .and_then(|file| file.buffer.as_ref())
                .is_some_and(|buffer| buffer.last_writer.is_none());
            // Its writer never got to write, and did not mean to leave it empty.
            if is_only_truncated {
                self.if_free(ino, |op| {
                    if op.file(ino)?.1 != Role::Scratch {
                        op.drop_buffer(ino);
                    }
                    Ok(())
                });
            }
            self.release(ino, fh).unwrap_or_else(|error| log::warn!("{error}"));
        }
        self.expire(true);
    }

    fn is_free(&self, ino: Ino, patience: Duration) -> bool {
        self.begin(&[ino], Some(patience)).is_ok()
    }

    fn if_free(&self, ino: Ino, work: impl FnOnce(&mut Op<'_>) -> Result<()>) {
        if let Ok(mut op) = self.begin(&[ino], Some(Duration::ZERO)) {
            work(&mut op).unwrap_or_else(|error| log::debug!("{error}"));
            op.end();
        }
    }

    fn drop_idle_maps(&self, maps: &[(Ino, Usage)]) {
        let clock = self.library.clock();
        let loaded = maps.iter().filter_map(|&(map, usage)| {
            if let Usage::Loaded { nodes, used } = usage { Some((used, nodes, map)) } else { None }
        });
        let mut loaded: Vec<_> = loaded.collect();
        loaded.sort();
        let mut total: usize = loaded.iter().map(|(_, nodes, _)| nodes).sum();
        // The last one used stays, even if it alone is over the budget.
        for (index, &(used, nodes, map)) in loaded.iter().enumerate() {
            if clock.has_passed(FORGOTTEN, used)
                || total > NODE_BUDGET && index + 1 < loaded.len() && clock.has_passed(IDLE, used)
            {
                self.if_free(map, |op| op.drop_map(map));
                total -= nodes;
            }
        }
        self.state.lock().nodes_in_memory = total;
    }

    fn expire(&self, is_closing: bool) {
        let mut due = Vec::new();
        let Ok(mut op) = self.begin(&[], None) else { return };
        op.expire_names();
        op.expire_views();
        let has_passed = |span: Duration, since: Option<SystemTime>| {
            since.is_some_and(|since| is_closing || self.library.clock().has_passed(span, since))
        };
        for (&ino, file) in
            op.state.files.iter().filter(|(ino, _)| !op.state.handles.is_open(**ino))
        {
            let touched = op.state.modified.get(&ino).copied();
            let is_due = match &file.scratch {
                None => has_passed(
                    TRUNCATION_WAIT,
                    file.buffer.as_ref().and_then(|buffer| buffer.orphaned),
                ),
                Some(scratch) if scratch.is_copy => has_passed(GRACE, touched),
                Some(scratch) => {
                    is_closing
                        || matches!(scratch.class, Class::Temporary | Class::Backup)
                            && has_passed(LINGER, touched)
                }
            };
            due.extend(is_due.then_some(ino));
        }
        op.end();
        for ino in due {
            if self.is_free(ino, if is_closing { GRACE } else { Duration::ZERO }) {
                self.change(Subject::File(ino), |op| op.expire_file(ino))
                    .unwrap_or_else(|error| log::debug!("{error}"));
            }
        }
    }
}

impl Op<'_> {
    fn look_at_disk(&mut self, map: Ino, usage: Usage, haste: Haste) -> Result<()> {
        let open = self.open_map(map)?;
        let (live, is_loaded, has_holds) =
            (open.map.clone(), open.shown.is_some(), !open.holds.is_empty());
        if open.past.is_some() || !is_loaded && !has_holds && !self.unlocked(|| live.has_changed())
        {
            return Ok(());
        }
        // A map that was dropped must not show as unreadable just because it is not back yet.
        if !is_loaded
            && matches!(self.unlocked(|| live.snapshot(PATIENCE)), Err(crate::library::Error::Slow))
        {
            return Ok(());
        }
        if haste == Haste::Now {
            live.doubt();
        }
        self.catch_up(map, if haste == Haste::Now { GRACE } else { PATIENCE })?;
        if usage == Usage::Dropped {
            self.mark_used(map, self.now)?;
        }
        self.report_news(map);
        Ok(())
    }

    /// Reports the outside saves, of the maps that are in use, that seem to have overwritten ours.
    pub fn collect_news(&mut self) {
        let maps = self
            .state
            .maps
            .iter()
            .filter(|(_, slot)| slot.past.is_none() && slot.usage != Usage::Unvisited);
        maps.map(|(ino, _)| *ino)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|map| self.report_news(map));
    }

    fn report_news(&mut self, map: Ino) {
        let Some(live) = self.state.maps.get(&map).map(|slot| slot.map.clone()) else { return };
        for entry in live.take_news() {
            if let Some((cause, hint)) =
                overwrite_warning(&self.vfs.library.name_of(&live.path()), &entry)
            {
                let path = Some(self.path_of(map, None))
                    .filter(|path| !path.is_empty())
                    .unwrap_or_else(|| ".".into());
                log::warn!("{path}: {cause}; {hint}");
                self.state.refusals.push(path, entry.time, cause, hint);
            }
        }
    }

    pub fn drop_map(&mut self, map: Ino) -> Result<()> {
        let open = self.maps.iter_mut().find(|open| open.ino == map).ok_or(Error::Gone)?;
        parking_lot::MutexGuard::unlocked(&mut self.state, || open.unload());
        self.state.maps.get_mut(&map).ok_or(Error::Gone)?.usage = Usage::Dropped;
        for role in [Role::Outline, Role::View(View::Picture)] {
            // A `grep -r` leaves these two behind for every map.
            if let Some(ino) = self.state.inodes.find(map, &role.key("")) {
                self.state.rendered.remove(&ino);
            }
        }
        Ok(())
    }

    fn expire_names(&mut self) {
        let (now, mut changed, mut ended) = (self.now, Vec::new(), Vec::new());
        for (&dir, overlay) in &mut self.state.overlays {
            for (_, extra) in overlay.names.extract_if(.., |_, extra| extra.has_expired(now)) {
                match extra {
                    Extra::Absent { .. } => changed.push(dir),
                    Extra::Alias { ino, .. } => ended.push((dir, ino)),
                    _ => {}
                }
            }
        }
        self.state.overlays.retain(|_, overlay| !overlay.names.is_empty());
        for (dir, ino) in ended {
            // An image that came under a name of its own had an inode of its own.
            if self.file(ino).is_ok()
                && self.state.inodes.find(dir, &Role::Image.key("")) != Some(ino)
            {
                self.drop_file(ino);
            }
        }
        for (&ino, file) in &mut self.state.files {
            changed.extend(
                file.echo.take_if(|echo| echo.until.is_some_and(|until| until <= now)).map(|_| ino),
            );
        }
        changed.into_iter().for_each(|ino| self.touch(ino));
    }

    fn expire_views(&mut self) {
        let clock = self.vfs.library.clock();
        let old: Vec<_> = self
            .state
            .rendered
            .extract_if(|_, view| clock.has_passed(VIEW_LIFE, view.used))
            .map(|(ino, _)| ino)
            .collect();
        for ino in old {
            if let (Ok((dir, Role::Search)), false) =
                (self.file(ino), self.state.handles.is_open(ino))
            {
                let key = Role::Search.key(&self.file_name(ino));
                self.state.inodes.unbind(dir, &key, ino);
                self.drop_file(ino);
            }
        }
    }

    /// Saves a truncation that no write followed, or gives up a scratch entry that no one removed.
    fn expire_file(&mut self, ino: Ino) -> Result<()> {
        let Some(file) = self.state.files.get(&ino).filter(|_| !self.state.handles.is_open(ino))
        else {
            return Ok(());
        };
        let (name, Some(scratch)) = (file.name.clone(), &file.scratch) else {
            let settled = self.settle(ino, None, Moment::Last);
            self.drop_buffer(ino);
            return settled;
        };
        let copied = file
            .buffer
            .as_ref()
            .filter(|_| scratch.is_copy && name == names::OUTLINE)
            .map(|buffer| buffer.bytes.clone());
        let Some(dir) = self.state.inodes.get(ino).and_then(Inode::holder) else {
            self.drop_file(ino);
            return Ok(());
        };
        self.take_extra(dir, &name);
        self.stale.names.push((dir, name.clone()));
        self.abandon_scratch(dir, &name, ino);
        // No nodes followed this outline, or it is no copy of a map's own: it is what the user meant.
        let is_meant = |op: &mut Self, bytes: &[u8]| {
            !super::outline::is_closed(bytes)
                || op.document(dir).is_ok_and(|map| map.node_count() == 0)
        };
        if let Some(bytes) = copied.filter(|bytes| is_meant(self, bytes)) {
            let outline = self.file_ino(dir, Role::Outline, &name);
            if let Err(error) = self.save(outline, Source::Whole { bytes: &bytes, expects: None }) {
                self.keep_lost(outline, None, &bytes, &error);
            }
        }
        Ok(())
    }
}
