//! The members of a package that come, go and change along with its main one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::ancestry::Past;
use super::commit::RecordAs;
use super::session::{Current, Session};
use super::{Change, Entry, Error, Result};
use crate::document::Document;
use crate::store::history::{Kind, Manifest};
use crate::store::{Digest, Member};

/// The member that shows a map in Finder, and that is wrong after any edit.
pub(super) const PREVIEW: &str = "QuickLook/Preview.jpg";

/// The digest of each member, by its name.
pub(super) type Digests = BTreeMap<String, Digest>;

/// Changes of members. Each is made only if the member is still as `from` has it.
pub(super) struct MemberChanges {
    pub from: Digests,
    pub to: Digests,
}

pub(super) struct Members {
    pub added: Vec<Member>,
    pub replaced: Vec<Member>,
    pub removed: Vec<String>,
    /// What results.
    pub manifest: Manifest,
}

/// The members that a package is to have.
struct Wanted {
    digests: Digests,
    /// The bytes that need not be read back from history.
    at_hand: HashMap<Digest, Vec<u8>>,
}

impl Members {
    pub fn are_unchanged(&self) -> bool {
        self.added.is_empty() && self.replaced.is_empty() && self.removed.is_empty()
    }
}

impl Wanted {
    fn set(&mut self, name: &str, digest: Option<&Digest>) {
        match digest {
            Some(digest) => self.digests.insert(name.into(), *digest),
            None => self.digests.remove(name),
        };
    }

    fn make(&mut self, MemberChanges { from, to }: &MemberChanges) {
        for name in from.keys().chain(to.keys()).collect::<BTreeSet<_>>() {
            if self.digests.get(name) == from.get(name) {
                self.set(name, to.get(name));
            }
        }
    }
}

impl Session<'_> {
    /// How the members changed from one version to another, unless history no longer knows.
    pub(super) fn member_changes(&self, from: &Entry, to: &Entry) -> Option<MemberChanges> {
        let [from, to] = [from, to].map(|entry| self.history.manifest(entry.manifest).ok());
        Some(MemberChanges { from: from?.members, to: to?.members })
    }

    pub(super) fn members_after(
        &mut self,
        current: &Current,
        after: &Document,
        change: &Change,
        record_as: &RecordAs,
    ) -> Result<Members> {
        let before = &*current.snapshot.document;
        let now = self.backed_up_members(current)?;
        let aim = record_as.aim.as_ref().map(|aim| self.history.manifest(aim.entry.manifest));
        let mut wanted = Wanted { digests: now.members.clone(), at_hand: HashMap::new() };
        // A version from before the app converted the map has members of its own, and none of the present.
        if !after.is_of_format_of(before) {
            wanted.digests = aim.ok_or(Error::Thinned)??.members;
            let mut members = self.members_for(&now, wanted)?;
            let old_main = before.format().main_member();
            members.removed.extend(
                (!members.manifest.members.contains_key(old_main)).then(|| old_main.into()),
            );
            return Ok(members);
        }
        let aim = aim.and_then(Result::ok).map(|aim| aim.members).unwrap_or_default();
        let is_at_aim =
            record_as.aim.as_ref().is_some_and(|Past { document, .. }| **document == *after);
        record_as.members.iter().for_each(|changes| wanted.make(changes));
        if record_as.kind != Kind::Restore {
            let gone = before.images_not_in(after).into_iter();
            for name in gone.filter(|name| !after.format().needs_attachment(after, name)) {
                wanted.set(&attachment(after, name), None);
            }
        }
        self.supply_attachments(&mut wanted, (before, after), change, [&now.members, &aim])?;
        let preview = match is_at_aim {
            true => aim.get(PREVIEW),
            false => now.members.get(PREVIEW).filter(|_| after == before),
        };
        wanted.set(PREVIEW, preview);
        self.follow_version(&mut wanted, (before, after), record_as.aim.as_ref().map(|_| &aim))?;
        // A past version with the same members has its own list of them, byte for byte.
        let own_lists = Some(&aim).filter(|aim| is_at_aim && wanted.digests.keys().eq(aim.keys()));
        for (name, bytes) in self.lists_after(&wanted, &now.members, after)? {
            match own_lists.and_then(|aim| aim.get(&name)) {
                Some(digest) => wanted.set(&name, Some(digest)),
                None => self.put_member(&mut wanted, name, bytes)?,
            }
        }
        self.members_for(&now, wanted)
    }

    /// Sees to it that `after` has its images and the other files that it names. They come with the
    /// change, from one of the `sources`, or else from any earlier version.
    fn supply_attachments(
        &mut self,
        wanted: &mut Wanted,
        (before, after): (&Document, &Document),
        change: &Change,
        sources: [&Digests; 2],
    ) -> Result<()> {
        let format = after.format();
        let absent = sources
            .iter()
            .flat_map(|source| source.keys())
            .filter(|name| !wanted.digests.contains_key(*name));
        let absent = absent.filter_map(|name| name.strip_prefix(format.attachments()));
        let mut needed = after.images_not_in(before);
        needed.extend(
            absent.filter(|name| after.uses_image(name) || format.needs_attachment(after, name)),
        );
        for name in needed {
            let member = attachment(after, name);
            if wanted.digests.contains_key(&member) {
                continue;
            } else if let Some((_, bytes)) = change.images.iter().find(|(own, _)| own == name) {
                self.put_member(wanted, member, bytes.clone())?;
            } else {
                let known = sources.iter().find_map(|source| source.get(&member).copied());
                wanted.set(&member, known.or_else(|| self.archived_member(&member)).as_ref());
            }
        }
        Ok(())
    }

    /// Some members, such as the theme, go along when a map changes its version. They become what they
    /// were if it is a `past` version, and are upgraded otherwise.
    fn follow_version(
        &mut self,
        wanted: &mut Wanted,
        (before, after): (&Document, &Document),
        past: Option<&Digests>,
    ) -> Result<()> {
        if before.capabilities().version == after.capabilities().version {
            return Ok(());
        }
        let format = after.format();
        let mut members = Vec::new();
        for (name, digest) in past.unwrap_or(&wanted.digests) {
            if format.changes_with_version(name) {
                members.push((name.clone(), self.history.get(*digest)?));
            }
        }
        if past.is_none() {
            members = format.upgrade_members(&members)?;
        }
        members.into_iter().try_for_each(|(name, bytes)| self.put_member(wanted, name, bytes))
    }

    /// The members that must change since they list others, or name a sheet.
    fn lists_after(&self, wanted: &Wanted, now: &Digests, after: &Document) -> Result<Vec<Member>> {
        let (came, went) = (only_in(&wanted.digests, now), only_in(now, &wanted.digests));
        let mut read = |name: &str| self.history.get(*wanted.digests.get(name)?).ok();
        Ok(after.format().members_after(after, &came, &went, &mut read)?)
    }

    fn put_member(&mut self, wanted: &mut Wanted, name: String, bytes: Vec<u8>) -> Result<()> {
        let digest = self.history.put(&bytes)?;
        wanted.digests.insert(name, digest);
        wanted.at_hand.insert(digest, bytes);
        Ok(())
    }

    /// What must be written and removed to get from the members that are there to those that are wanted.
    fn members_for(&self, now: &Manifest, mut wanted: Wanted) -> Result<Members> {
        let (mut added, mut replaced) = (Vec::new(), Vec::new());
        for (name, digest) in &wanted.digests {
            let list = match now.members.get(name) {
                Some(present) if present == digest => continue,
                Some(_) => &mut replaced,
                None => &mut added,
            };
            let bytes =
                wanted.at_hand.remove(digest).map_or_else(|| self.history.get(*digest), Ok)?;
            list.push((name.clone(), bytes));
        }
        let removed = now
            .members
            .keys()
            .filter(|name| !wanted.digests.contains_key(*name))
            .cloned()
            .collect();
        Ok(Members {
            added,
            replaced,
            removed,
            manifest: Manifest { container: now.container, members: wanted.digests },
        })
    }

    /// The latest that history has of a member. Some maps name an image that they never had.
    fn archived_member(&self, member: &str) -> Option<Digest> {
        let mut manifests: Vec<_> =
            self.history.newest_first().map(|entry| entry.manifest).collect();
        manifests.dedup();
        manifests
            .into_iter()
            .find_map(|digest| self.history.manifest(digest).ok()?.members.remove(member))
    }
}

fn attachment(document: &Document, name: &str) -> String {
    format!("{}{name}", document.format().attachments())
}

/// The names that only the first has. No list of members has the preview.
fn only_in<'a>(one: &'a Digests, other: &Digests) -> Vec<&'a str> {
    let names = one.keys().filter(|name| !other.contains_key(*name) && *name != PREVIEW);
    names.map(String::as_str).collect()
}
