//! Taking versions out of a history.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, Seq};
use super::segment::Segment;
use super::{Known, Open, damaged};
use crate::store::{Digest, Result, files};

/// How many thinned revisions are remembered by name, to tell an old `map.md` from a foreign one.
const THINNED_NAMES: usize = 2000;

/// Finds the members that entries need, reading each manifest once.
#[derive(Default)]
pub struct Members {
    by_manifest: HashMap<Digest, Vec<Digest>>,
    /// A manifest could not be read, so there is no telling what it needs.
    pub are_in_doubt: bool,
}

impl Members {
    /// With the manifest itself.
    pub fn of(&mut self, open: &Open<'_>, entry: &Entry) -> &[Digest] {
        self.by_manifest.entry(entry.manifest).or_insert_with(|| {
            let manifest = open.manifest(entry.manifest).inspect_err(|_| self.are_in_doubt = true);
            manifest
                .into_iter()
                .flat_map(|manifest| manifest.members.into_values())
                .chain([entry.manifest])
                .collect()
        })
    }

    fn needed_by(&mut self, open: &Open<'_>, segment: &Segment) -> HashSet<Digest> {
        let mut needed: HashSet<_> =
            segment.links.iter().flat_map(|link| [link.from, link.to]).collect();
        for entry in segment.entries.iter().chain(segment.intent.iter().map(|intent| &intent.entry))
        {
            needed.extend(self.of(open, entry).iter().chain([&entry.contents]));
        }
        needed
    }
}

impl Open<'_> {
    /// How many entries have been thinned. Before they were counted, only the last had their names kept.
    pub(super) fn gaps(&self) -> u64 {
        let Segment { gaps, thinned, after, .. } = &self.journal.segment;
        match gaps {
            Some(count) => *count,
            None if thinned.len() < THINNED_NAMES => thinned.len() as u64,
            None => after.0.saturating_sub(self.newest_first().count() as u64),
        }
    }

    /// Objects go last, so wherever this stops, every entry that is left can be read.
    pub(super) fn thin(&mut self, dropped: &HashSet<Seq>) -> Result<()> {
        self.journal.keep_times()?;
        let (mut members, mut is_damaged) = (Members::default(), false);
        let (mut were_needed, mut needed) = (HashSet::new(), HashSet::new());
        let mut names = self.journal.segment.thinned.clone();
        let gaps = self.gaps() + dropped.len() as u64;
        for segment in self.segments()? {
            let mut segment = segment?;
            let is_journal = segment.path == self.journal.segment.path;
            let going = segment.entries.iter().filter(|entry| dropped.contains(&entry.seq));
            let going: Vec<_> = going.map(Entry::revision).collect();
            were_needed.extend(members.needed_by(self, &segment));
            is_damaged |= segment.unreadable > 0;
            names.extend(&going);
            if !going.is_empty() {
                segment = self.without(segment, dropped)?;
            }
            if segment.unreadable > 0 && (is_journal || !going.is_empty()) {
                damaged::keep_copy(self.folder, &segment.path)?;
                is_damaged = true;
            }
            needed.extend(members.needed_by(self, &segment));
            if is_journal {
                segment.thinned = names.split_off(names.len().saturating_sub(THINNED_NAMES));
                segment.gaps = Some(gaps);
                self.journal.replace(&segment)?;
            } else if !going.is_empty() && segment.entries.is_empty() {
                files::remove(&segment.path)?;
            } else if !going.is_empty() {
                Segment { thinned: Vec::new(), ..segment }.install()?;
            }
        }
        let spare = self.objects.sizes()?.into_keys().filter(|digest| !needed.contains(digest));
        // Beside damage, an object that nothing names may be all that is left of a version.
        let is_known =
            |digest: &Digest| were_needed.contains(digest) || !(is_damaged || members.are_in_doubt);
        let (known, strays): (Vec<_>, Vec<_>) = spare.partition(is_known);
        strays
            .into_iter()
            .try_for_each(|stray| damaged::set_aside(self.folder, &self.objects.path(stray)))?;
        self.objects.remove(known)
    }

    /// The segment with new links between the versions that stay. One that cannot be read counts as
    /// an unreadable line.
    fn without(&mut self, old: Segment, dropped: &HashSet<Seq>) -> Result<Segment> {
        let mut new = old.clone();
        new.entries.retain(|entry| !dropped.contains(&entry.seq));
        let intended = old.intent.as_ref().map(|intent| intent.entry.contents);
        new.links.retain(|link| Some(link.to) == intended);
        let mut previous: Option<(Digest, Vec<u8>)> = None;
        for entry @ &Entry { contents: digest, .. } in &new.entries {
            let known = previous.as_ref().map(|(digest, bytes)| Known { digest: *digest, bytes });
            let Some(bytes) =
                old.version(digest, self.objects, known).or_else(|| self.version(entry, None).ok())
            else {
                new.unreadable += 1;
                continue;
            };
            match known.and_then(|known| known.link_to(Known { digest, bytes: &bytes })) {
                Some(link) => new.links.push(link),
                None => self.objects.put(digest, &bytes)?,
            }
            previous = Some((digest, bytes));
        }
        self.objects.sync().map(|()| new)
    }
}
