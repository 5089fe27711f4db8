//! Making a map what it was in a version, with all of its package.

use super::ancestry::Past;
use super::commit::{NewPackage, RecordAs};
use super::members::MemberChanges;
use super::session::{Current, Purpose, Session};
use super::{Entry, Error, Map, Result};
use crate::document::{Document, Edit};
use crate::store::history::Kind;
use crate::store::{self, Intention};

impl Map {
    /// It works even if the map is gone or can no longer be read.
    pub fn restore(&self, entry: &Entry) -> Result<Option<Entry>> {
        let mut has_waited = false;
        self.going_back(|session| {
            let past = session.past(entry)?;
            let record_as = RecordAs { aim: Some(past.clone()), ..RecordAs::of(Kind::Restore) };
            match session.current() {
                Ok(current) => session.restore(&current, &past, record_as),
                // The app may be in the middle of a save.
                Err(error) if error.may_pass() && !std::mem::replace(&mut has_waited, true) => {
                    std::thread::sleep(std::time::Duration::from_millis(500));
                    Err(error)
                }
                Err(_) if !session.package.exists() => session.bring_back(entry, None, &record_as),
                Err(
                    Error::Document(_)
                    | Error::Store(store::Error::Damaged(_) | store::Error::TooLarge(_)),
                ) => {
                    let (path, now) =
                        (&session.package.path, session.began.strftime("%Y-%m-%d %H.%M.%S"));
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    let shape = session.package.shape;
                    let aside = format!(
                        "{} (damaged {now}){}",
                        shape.stem(&name).unwrap_or(&name),
                        shape.extension
                    );
                    store::folder::rename(path, &path.with_file_name(aside))?;
                    session.bring_back(entry, None, &record_as)
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Runs `work`, and gives the entry that it added, if any.
    pub(super) fn going_back(
        &self,
        mut work: impl FnMut(&mut Session<'_>) -> Result<()>,
    ) -> Result<Option<Entry>> {
        self.patiently(Purpose::Write(Intention::Change), |session| {
            let last = session.history.last().map(|entry| entry.seq);
            work(session)?;
            Ok(session.history.last().filter(|entry| Some(entry.seq) != last).cloned())
        })
    }
}

impl Session<'_> {
    fn restore(&mut self, current: &Current, past: &Past, mut record_as: RecordAs) -> Result<()> {
        let from = self.backed_up_members(current)?.members;
        let to = self.history.manifest(past.entry.manifest).ok();
        record_as.members.extend(to.map(|to| MemberChanges { from, to: to.members }));
        // A map that has been made private since stays so.
        let container = current.contents.container;
        let modes = self.package.modes(container)?;
        let wanted = past.entry.modes.map_or(modes, |then| modes.narrowed_by(then));
        if wanted != modes {
            self.package.set_modes(container, wanted)?;
            record_as.has_set_modes = true;
            self.current = self.map.read_current(&self.package, self.lock.is_some());
            if self.current()?.snapshot.digest != current.snapshot.digest {
                return Err(store::Error::Overtaken.into());
            }
        }
        let edit = Edit::Replace { with: past.document.clone() };
        self.commit(&*self.current()?, &edit.into(), &record_as).map(drop)
    }

    /// Makes the package as it was in `entry`, or with an `edited` document.
    pub(super) fn bring_back(
        &mut self,
        entry: &Entry,
        edited: Option<&Document>,
        record_as: &RecordAs,
    ) -> Result<()> {
        let manifest = self.history.manifest(entry.manifest)?;
        let members = manifest
            .members
            .into_iter()
            .map(|(name, digest)| Ok((name, self.history.get(digest)?)))
            .collect::<Result<Vec<_>>>()?;
        store::folder::create_all(self.package.path.parent().unwrap_or(&self.package.path))?;
        let bytes = edited.map_or_else(
            || self.bytes(entry),
            |document| Ok(document.format().encode(document)?),
        )?;
        let main = self.document(entry)?.format().main_member();
        let latest = self.history.newest_first().find_map(|entry| entry.modes);
        let modes = latest.map(|latest| latest.narrowed_by(entry.modes.unwrap_or(latest)));
        let new = NewPackage { container: manifest.container, main, bytes, members, modes };
        self.create(&new, record_as, "brought the map back".into())
    }
}
