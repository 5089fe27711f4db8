//! The members of a package, such as its theme, that go along when a map changes its version.

use super::Result;
use super::apply::RecordAs;
use super::session::{Current, Session};
use crate::document::Document;
use crate::store::Member;
use crate::store::history::Manifest;

impl Session<'_> {
    /// Those that must be replaced for `after`: by what they were, if it is a past version, and
    /// otherwise by their upgrade. They are backed up first, and put into `manifest`.
    pub(super) fn members_for_version(
        &mut self,
        current: &Current,
        after: &Document,
        record_as: &RecordAs,
        manifest: &mut Manifest,
    ) -> Result<Vec<Member>> {
        let (before, format) = (&current.snapshot.document, after.format());
        if before.capabilities().version == after.capabilities().version {
            return Ok(Vec::new());
        }
        let goes_along = |own: Manifest| -> Vec<_> {
            own.members.into_iter().filter(|(name, _)| format.changes_with_version(name)).collect()
        };
        let now = self.history.put_members(&self.package, &current.contents)?;
        let found = goes_along(self.history.manifest(now)?);
        if found != goes_along(manifest.clone()) {
            self.record_seen(&current.contents, before, now)?;
        }
        let wanted = match &record_as.aim {
            Some((entry, _)) => goes_along(self.history.manifest(entry.manifest)?),
            None => found.clone(),
        };
        let mut members = Vec::new();
        for own in wanted.into_iter().filter(|own| record_as.aim.is_none() || !found.contains(own))
        {
            members.push((own.0, self.history.get(own.1)?));
        }
        if record_as.aim.is_none() {
            members = format.upgrade_members(&members)?;
        }
        manifest.members.extend(found);
        for (name, bytes) in &members {
            manifest.members.insert(name.clone(), self.history.put(bytes)?);
        }
        Ok(members)
    }
}
