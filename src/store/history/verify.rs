//! Reading all of a history, to say what in it is damaged.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::thin::Members;
use super::{Known, Open, cap, damaged};
use crate::store::{Digest, Result, Revision, files};

pub struct Health {
    /// Or the history's own folder, if it has no journal that names its map.
    pub map: PathBuf,
    pub lacks_its_journal: bool,
    pub bytes: u64,
    pub versions: usize,
    /// The versions that cannot be brought back whole.
    pub lost: Vec<Revision>,
    /// How many versions have no record, although the cap did not take them.
    pub missing: u64,
    pub unreadable_records: usize,
    /// The folder of files that have been set aside, if there are any.
    pub set_aside: Option<PathBuf>,
}

impl Open<'_> {
    /// A damaged object is set aside, so that the next write makes it again if it needs it.
    pub fn verify(&mut self, present: Option<Known<'_>>) -> Result<Health> {
        let mut whole = self.objects.sizes()?;
        for digest in whole.clone().into_keys() {
            if !self.objects.verify(digest)? {
                whole.remove(&digest);
            }
        }
        self.objects.sync()?;
        let (mut members, mut readable, mut unreadable_records) =
            (Members::default(), BTreeMap::new(), 0);
        let mut previous: Option<(Digest, Vec<u8>)> = None;
        for segment in self.segments()? {
            let segment = segment?;
            unreadable_records += segment.unreadable;

            for entry in &segment.entries {
                let known =
                    previous.as_ref().map(|(digest, bytes)| Known { digest: *digest, bytes });
                let read = |known| segment.version(entry.contents, self.objects, known);
                let bytes = read(known).or_else(|| read(present));
                let has_members =
                    members.of(self, entry).iter().all(|member| whole.contains_key(member));
                let is_whole =
                    &mut readable.entry(entry.seq).or_insert((entry.revision(), false)).1;
                *is_whole |= bytes.is_some() && has_members;
                previous = bytes.map(|bytes| (entry.contents, bytes));
            }
        }
        let aside = damaged::folder(self.folder);
        Ok(Health {
            map: if self.journal.is_empty() {
                self.folder.into()
            } else {
                self.journal.segment.map.clone().into()
            },
            lacks_its_journal: self.has_lost_its_journal()?,
            bytes: cap::size(self.folder),
            versions: readable.len(),
            missing: self
                .journal
                .segment
                .after
                .0
                .saturating_sub(readable.len() as u64 + self.gaps()),
            lost: readable
                .into_values()
                .filter(|(_, is_whole)| !is_whole)
                .map(|(revision, _)| revision)
                .collect(),
            unreadable_records,
            set_aside: files::list(&aside)?.next().map(|_| aside),
        })
    }
}
