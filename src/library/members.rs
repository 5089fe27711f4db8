//! The members of a package that come, go and change along with its main one.

use std::collections::BTreeSet;

use super::apply::RecordAs;
use super::session::{Current, Session};
use super::{Change, Error, Result};
use crate::document::Document;
use crate::store::Member;
use crate::store::history::Manifest;

/// The member that shows a map in Finder, and that is wrong after any edit.
pub(super) const PREVIEW: &str = "QuickLook/Preview.jpg";

pub(super) struct Members {
    pub added: Vec<Member>,
    pub replaced: Vec<Member>,
    pub removed: Vec<String>,
    /// What results.
    pub manifest: Manifest,
}

impl Session<'_> {
    pub(super) fn members_after(
        &mut self,
        current: &Current,
        after: &Document,
        change: &Change,
        record_as: &RecordAs,
    ) -> Result<Members> {
        let (before, format) = (&current.snapshot, after.format());
        let aim = record_as.aim.as_ref().map(|(entry, _)| self.history.manifest(entry.manifest));
        if !after.is_of_format_of(&before.document) {
            return self.members_of_another_format(current, aim.ok_or(Error::Thinned)??);
        }
        let member = |name: &str| format!("{}{name}", format.attachments());
        let gone = before.document.images_not_in(after).into_iter();
        let gone = gone.filter(|name| {
            before.image_size(name).is_some() && !format.needs_attachment(after, name)
        });
        let mut removed: Vec<_> = gone.map(member).collect();
        let mut manifest = self.backed_up(current, &removed)?;

        // A past version may need files that are no node's image, and that the app has since removed.
        let aim = aim.and_then(Result::ok).map(|aim| aim.members).unwrap_or_default();
        let is_missing = |name: &&str| before.image_size(name).is_none();
        let past = aim
            .keys()
            .filter_map(|name| name.strip_prefix(format.attachments()))
            .filter(is_missing);
        let mut new = after.images_not_in(&before.document);
        new.extend(past.filter(|name| format.needs_attachment(after, name)));
        let mut added = Vec::new();
        for name in new.into_iter().filter(is_missing) {
            let supplied = change.images.iter().find(|(supplied, _)| supplied == name);
            let bytes = supplied.map_or_else(
                || self.archived_member(&member(name)),
                |(_, bytes)| Ok(Some(bytes.clone())),
            );
            added.extend(bytes?.map(|bytes| (member(name), bytes)));
        }

        let (came, went): (Vec<_>, Vec<_>) = (
            added.iter().map(|(name, _)| &**name).collect(),
            removed.iter().map(|name| &**name).collect(),
        );
        let mut replaced = format
            .members_after(after, &came, &went, &mut |name| self.package.member(name).ok())?;
        removed.push(PREVIEW.into());
        manifest.members.retain(|name, _| !removed.contains(name));
        let names: BTreeSet<_> =
            manifest.members.keys().chain(added.iter().map(|(name, _)| name)).collect();
        // With the members of a past version comes its own list of them, byte for byte.
        if names.into_iter().eq(aim.keys())
            && record_as.aim.as_ref().is_some_and(|(_, aim)| **aim == *after)
        {
            for (name, bytes) in &mut replaced {
                *bytes = aim
                    .get(name)
                    .map_or(Ok(std::mem::take(bytes)), |past| self.history.get(*past))?;
            }
        }
        for (name, bytes) in added.iter().chain(&replaced) {
            manifest.members.insert(name.clone(), self.history.put(bytes)?);
        }
        replaced.extend(self.members_for_version(current, after, record_as, &mut manifest)?);
        Ok(Members { added, replaced, removed, manifest })
    }

    /// The manifest of the package as it is, once history has the members that are to be `removed`.
    fn backed_up(&mut self, current: &Current, removed: &[String]) -> Result<Manifest> {
        let mut digest = self.history.last().ok_or(Error::Thinned)?.manifest;
        // No backup, no write. And an image may have arrived, or been replaced, since it was made.
        if !self.history.has_members(digest)? || !removed.is_empty() {
            let now = self.history.put_members(&self.package, &current.contents)?;
            let (recorded, found) = (self.history.manifest(digest), self.history.manifest(now)?);
            let is_as_recorded = recorded.is_ok_and(|recorded| {
                removed.iter().all(|name| recorded.members.get(name) == found.members.get(name))
            });
            if !is_as_recorded || !self.history.has_members(digest)? {
                self.record_seen(&current.contents, &current.snapshot.document, now)?;
            }
            digest = now;
        }
        Ok(self.history.manifest(digest)?)
    }

    /// A version from before the app converted the map has members of its own, and none of the present.
    fn members_of_another_format(
        &mut self,
        current: &Current,
        manifest: Manifest,
    ) -> Result<Members> {
        let mut removed: Vec<_> = self.package.members()?.into_keys().collect();
        self.backed_up(current, &removed)?;
        removed.push(current.snapshot.document.format().main_member().into());
        removed.retain(|name| !manifest.members.contains_key(name));
        let added = manifest
            .members
            .iter()
            .map(|(name, digest)| Ok((name.clone(), self.history.get(*digest)?)));
        Ok(Members {
            added: added.collect::<Result<_>>()?,
            replaced: Vec::new(),
            removed,
            manifest,
        })
    }

    /// The latest bytes that history has of a member. Some maps name an image that they never had.
    fn archived_member(&self, member: &str) -> Result<Option<Vec<u8>>> {
        let mut manifests: Vec<_> =
            self.history.newest_first().map(|entry| entry.manifest).collect();
        manifests.dedup();
        for manifest in
            manifests.into_iter().filter_map(|digest| self.history.manifest(digest).ok())
        {
            if let Some(&image) = manifest.members.get(member) {
                return Ok(Some(self.history.get(image)?));
            }
        }
        Ok(None)
    }
}
