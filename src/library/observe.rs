//! Bringing a map's history up to what is on disk: outside saves, other members, and unfinished commits.

use super::session::{Current, Session};
use super::stale::Save;
use super::touches::{system_time, touches};
use super::{Error, Policy, Result};
use crate::document::{Document, diff};
use crate::store::history::{Entry, Kind, Known, Manifest};
use crate::store::{Contents, Digest};
use crate::views::changes;
use crate::views::table::count;

impl Session<'_> {
    /// Brings the history up to the version on disk.
    pub(super) fn observe(&mut self) -> Result<()> {
        self.members = None;
        let was_interrupted = self.keep_displaced()? || self.history.intent().is_some();
        self.settle_intent()?;
        let Ok(current) = self.current() else { return Ok(()) };
        let (earlier, was_recorded) = {
            let mut loaded = self.map.loaded.lock();
            (std::mem::take(&mut loaded.unrecorded), std::mem::take(&mut loaded.is_recorded))
        };
        let is_last = self
            .history
            .last()
            .is_some_and(|last| !last.deleted && last.contents == current.snapshot.digest);
        let may_be_untidy = was_interrupted || !(was_recorded && is_last);
        if let Some(lock) = self.lock.as_ref().filter(|_| may_be_untidy && self.may_clean())
            && self.package.clear_temporaries(lock)
        {
            self.current = self.map.read_current(&self.package, true);
        }
        let is_as_read =
            |now: &std::sync::Arc<Current>| now.snapshot.digest == current.snapshot.digest;
        let current =
            self.current().ok().filter(is_as_read).ok_or(crate::store::Error::Overtaken)?;
        if is_last {
            // A reader can do without. A write asks again, and is refused.
            self.backed_up_members(&current).map_or_else(|error| log::warn!("{error}"), drop);
            return Ok(());
        }
        let members = self.history.put_members(&self.package, current.contents.container)?;
        let manifest = self.history.put_manifest(&members)?;
        self.members = Some(members);
        // Another process has since written to some of its files, and so has kept the others.
        let saved = self.history.last().map(|last| system_time(last.time));
        let is_built_on = |contents: &Contents| Some(contents.stamp.modified()) <= saved;
        let has_pieces = self.package.shape.pieces.is_some();
        for contents in earlier.into_iter().filter(|own| !(has_pieces && is_built_on(own))) {
            let digest = Digest::of(&contents.bytes);
            if digest != current.snapshot.digest && !self.has_lately_had(digest) {
                self.record_seen(&contents, &self.map.decode(&contents.bytes)?, manifest)?;
            }
        }
        self.record_seen(&current.contents, &current.snapshot.document, manifest)
    }

    /// The package's other members. If one of them has come or changed since the last version, or the
    /// permissions have, that is recorded as a version of its own.
    pub(super) fn backed_up_members(&mut self, current: &Current) -> Result<Manifest> {
        if let Some(members) = &self.members {
            return Ok(members.clone());
        }
        let members = self.history.put_members(&self.package, current.contents.container)?;
        let manifest = self.history.put_manifest(&members)?;
        let last = self.history.last().ok_or(Error::Thinned)?.clone();
        let entry = self.next_entry(Kind::Outside, last.contents, manifest);
        let has_other_modes = last.modes.zip(entry.modes).is_some_and(|(old, new)| old != new);
        let recorded =
            (manifest != last.manifest).then(|| self.history.manifest(last.manifest).ok());
        let is_new = |(name, digest): &(&String, &Digest)| match &recorded {
            Some(recorded) => {
                recorded.as_ref().and_then(|own| own.members.get(*name)) != Some(digest)
            }
            None => false,
        };
        let summary = match &members.members.iter().filter(is_new).collect::<Vec<_>>()[..] {
            [] => has_other_modes.then(|| "changed the permissions".into()),
            [(name, _)] => Some(format!("changed the package's file {name:?}")),
            many => Some(format!("changed {} of the package", count(many.len(), "file"))),
        };
        if let Some(summary) = summary {
            // The members may be those of a save that has come since the main file was read.
            if self.package.stamp()?.modified() != current.contents.stamp.modified() {
                return Err(crate::store::Error::Overtaken.into());
            }
            let name =
                Digest::of(format!("{} {manifest} {}", last.contents, entry.seq.0).as_bytes());
            self.history.put_version(current.known(), None)?;
            self.history.record(Entry {
                summary,
                touches: Some(Box::default()),
                own_revision: Some(name.revision()),
                base: last.base.map(|_| last.seq),
                time: self.map.shared.clock.timestamp(),
                ..entry
            })?;
        }
        Ok(self.members.insert(members).clone())
    }

    /// The next entry, with the permissions that the package has now.
    pub(super) fn next_entry(&self, kind: Kind, contents: Digest, manifest: Digest) -> Entry {
        let container = self.current.as_ref().ok().map(|current| current.contents.container);
        let modes = container.and_then(|container| self.package.modes(container).ok());
        let author = self.map.signer().filter(|_| kind.is_ours()).map(ToString::to_string);
        Entry { modes, ..self.history.next_entry(kind, author, self.began, contents, manifest) }
    }

    /// To record an old version once more costs only room.
    fn has_lately_had(&self, digest: Digest) -> bool {
        const LATELY: usize = 1000;

        self.history.newest_first().take(LATELY).any(|entry| entry.contents == digest)
    }

    /// Looks at what an unfinished commit left, and says whether there was anything. If that is
    /// another program's save, it goes into history and, unless a later one has come, back in place.
    fn keep_displaced(&mut self) -> Result<bool> {
        let (Ok(current), Some(lock)) = (self.current(), &self.lock) else { return Ok(false) };
        let container = current.contents.container;
        let Some(leftover) = self.package.leftover(lock, container) else { return Ok(false) };
        let intended = self.history.intent().map(|intent| intent.entry.contents);
        let digest = Digest::of(&leftover.bytes);
        if Some(digest) == intended || self.has_lately_had(digest) {
            return Ok(true);
        }
        // What is no document is the start of our own file, or of an image.
        let Ok(document) = self.map.decode(&leftover.bytes) else { return Ok(true) };
        let is_ours_in_place = intended == Some(current.snapshot.digest) && self.may_clean();
        if let Some(lock) = self.lock.as_mut().filter(|_| is_ours_in_place) {
            self.package.reinstate_leftover(lock, container)?;
            // A reader may have loaded our version meanwhile, which no other program saved.
            let is_anothers = |seen: &Contents| Some(Digest::of(&seen.bytes)) != intended;
            self.map.loaded.lock().unrecorded.retain(is_anothers);
            self.current = self.map.read_current(&self.package, true);
            return Ok(true);
        }
        self.settle_intent()?;
        let members = self.history.put_members(&self.package, container)?;
        let manifest = self.history.put_manifest(&members)?;
        self.record_seen(&leftover, &document, manifest)?;
        self.history.sync()?;
        Ok(true)
    }

    fn may_clean(&self) -> bool {
        self.map.shared.policy != Policy::ReadOnly
    }

    /// Settles a commit that failed or whose process died: the document tells whether it was saved.
    fn settle_intent(&mut self) -> Result<()> {
        let Some(intent) = self.history.intent().cloned() else { return Ok(()) };
        let landed = match &self.current {
            Ok(current) => {
                !intent.entry.deleted && current.snapshot.digest == intent.entry.contents
            }
            Err(_) if !self.package.exists() => intent.entry.deleted,
            Err(_) => false,
        };
        if let (Ok(current), Some(_), true) = (&self.current, &self.lock, self.may_clean()) {
            let images = current.snapshot.document.images();
            let is_orphan = |name: &&String| {
                !name
                    .strip_prefix(current.snapshot.document.format().attachments())
                    .is_some_and(|name| images.contains(name))
            };
            self.package.remove_members(
                if landed { &intent.removed } else { &intent.added }.iter().filter(is_orphan),
            );
        }
        Ok(self.history.end(landed.then_some(intent.entry.time))?)
    }

    fn record_seen(
        &mut self,
        contents: &Contents,
        document: &Document,
        manifest: Digest,
    ) -> Result<()> {
        let (last, version) = (self.history.last().cloned(), Known::of(&contents.bytes));
        let kind = if last.is_some() { Kind::Outside } else { Kind::First };
        let mut entry = Entry {
            time: self.map.shared.clock.timestamp(),
            summary: "first seen".into(),
            modified: contents.stamp.modified().try_into().ok(),
            ..self.next_entry(kind, version.digest, manifest)
        };
        // A damaged entry must not keep the new one out.
        if let Some(last) = last.and_then(|last| self.past(&last).ok()) {
            let differences = diff::between(&last.document, document);
            entry.summary = changes::summary(&last.document, document, &differences);
            entry.touches = Some(touches(&last.document, document, &differences).into());
            self.judge(&Save { contents, document }, &last, &mut entry);
        }
        self.history.put_version(version, self.current.as_deref().ok().map(Current::known))?;
        Ok(self.history.record(entry)?)
    }
}
