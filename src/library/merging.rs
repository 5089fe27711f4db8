//! Merging another map, or a file, into a map.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::ancestry::{OtherCopy, Past, SharedText, lacks_a_change};
use super::apply::checked;
use super::commit::RecordAs;
use super::kinds::FileKind;
use super::members::{Digests, MemberChanges};
use super::session::{Purpose, Session};
use super::{Entry, Error, Map, Result, Revision};
use crate::document::merge::{Merged, Side, merge, merge_keeping_changed_nodes};
use crate::document::{Document, Edit};
use crate::store::history::Kind;
use crate::store::{Digest, Package, Shape};
use crate::views::conflicts::{self, Party, Report};

/// The main file of a folder by itself, as git and sync's conflict copies have it.
static MAIN_FILE: Shape = Shape::file("");

/// Another version of a map, which is only read.
pub struct MapFile {
    pub document: Arc<Document>,
    /// With none, it is only the main file, and says nothing of the other members.
    package: Option<Package>,
    revision: Revision,
    saved: Timestamp,
}

/// What is to be done about conflicts.
#[derive(Clone, Copy, PartialEq)]
pub enum Settling {
    /// If there are any, nothing is saved.
    Refuse,
    Prefer(Side),
    /// Our values stay, and so does every node that either side changed.
    KeepChangedNodes,
}

pub struct MergeOutcome {
    pub base: Option<Revision>,
    pub conflicts: Vec<Report>,
    pub before: Arc<Document>,
    /// It has our values where a conflict was not settled.
    pub after: Arc<Document>,
    /// The version that was saved, if any was.
    pub entry: Option<Entry>,
}

impl MapFile {
    /// Reads what is at `path`. If its name has no map's extension, it is of the kind that `like` is named for.
    pub fn read(path: &Path, like: &Path) -> Result<Self> {
        let named = FileKind::named(&path.file_name().unwrap_or_default().to_string_lossy());
        let kind = named.unwrap_or_else(|| FileKind::of(like));
        let mut package = Some(kind.package(path));
        let contents = match kind.package(path).read() {
            Err(_) if named.is_none() && kind.shape.may_be_a_folder() && path.is_file() => {
                package = None;
                Package { path: path.into(), shape: &MAIN_FILE }.read()?
            }
            read => read?,
        };
        Ok(Self {
            document: Arc::new(kind.format.decode(&contents.bytes)?),
            package,
            revision: Digest::of(&contents.bytes).revision(),
            saved: contents.stamp.modified().try_into().unwrap_or_default(),
        })
    }

    /// The name and the digest of each of its other members.
    pub fn members(&self) -> Result<Vec<(String, String)>> {
        let digests = self.digests(|bytes| Ok(Digest::of(bytes)))?.unwrap_or_default();
        Ok(digests
            .into_iter()
            .map(|(name, digest)| (name, digest.revision().to_string()))
            .collect())
    }

    fn digests(&self, mut digest: impl FnMut(&[u8]) -> Result<Digest>) -> Result<Option<Digests>> {
        let Some(package) = &self.package else { return Ok(None) };
        let mut read = package.reader()?;
        let members =
            package.members()?.into_keys().map(|name| Ok((name.clone(), digest(&read(&name)?)?)));
        members.collect::<Result<_>>().map(Some)
    }

    /// Its document, in which nodes without IDs are known as they are in `ours`.
    fn document_beside(&self, ours: &Document) -> Result<Arc<Document>> {
        if !self.document.is_of_format_of(ours) {
            let [theirs, ours] =
                [&*self.document, ours].map(|document| document.capabilities().name.clone());
            return Err(Error::MergeOtherFormat(theirs, ours));
        }
        Ok(Arc::new(Document::clone(&self.document).recognising(ours)))
    }
}

/// The version that two maps have in common.
enum Base<'a> {
    Given(&'a MapFile),
    InHistory(Box<Past>),
    Unknown,
}

impl Map {
    /// Makes the changes that lead from the base to `other`, as one version. With no `base`, it looks in history.
    pub fn merge(
        &self,
        other: &MapFile,
        base: Option<&MapFile>,
        settling: Settling,
    ) -> Result<MergeOutcome> {
        self.writing(|session| {
            let current = session.current()?;
            let ours = current.snapshot.document.clone();
            let base = session.base_for(&ours, other, base)?;
            let mut outcome = joined(ours, other, &base, settling)?;
            if settling == Settling::Refuse && !outcome.conflicts.is_empty() {
                return Ok(outcome);
            }
            let members = session.members_of_merge(other, &base)?.into_iter().collect();
            let record_as = RecordAs { members, ..RecordAs::of(Kind::Merge) };
            let edit = Edit::Replace { with: outcome.after.clone() };
            if session.commit(&current, &edit.into(), &record_as)?.changed() {
                outcome.entry = session.history.last().cloned();
            }
            Ok(outcome)
        })
    }

    /// What that merge would give. Nothing is saved.
    pub fn preview_merge(
        &self,
        other: &MapFile,
        base: Option<&MapFile>,
        settling: Settling,
    ) -> Result<MergeOutcome> {
        self.session(Purpose::Look, |session| {
            let ours = session.as_mended()?;
            joined(ours.clone(), other, &session.base_for(&ours, other, base)?, settling)
        })
    }
}

fn joined(
    ours: Arc<Document>,
    other: &MapFile,
    base: &Base<'_>,
    settling: Settling,
) -> Result<MergeOutcome> {
    ours.capabilities().check_writable()?;
    let theirs = other.document_beside(&ours)?;
    let (start, revision) = match base {
        Base::Given(file) => (file.document_beside(&ours)?, Some(file.revision)),
        Base::InHistory(past) => (past.document.clone(), Some(past.entry.revision())),
        // From an empty map, each side has only added.
        Base::Unknown => {
            let mains = theirs.children(None).iter().map(|&id| Edit::Remove { id });
            let tags = theirs.tags().iter().map(|tag| Edit::DeleteTag { name: tag.name().into() });
            (
                Arc::new(checked(&theirs.without_memo(), &tags.chain(mains).collect::<Vec<_>>())?),
                None,
            )
        }
    };
    let Merged { document, conflicts } = match settling {
        Settling::Refuse => merge(&start, &ours, &theirs, Side::Ours),
        Settling::Prefer(side) => merge(&start, &ours, &theirs, side),
        Settling::KeepChangedNodes => {
            merge_keeping_changed_nodes(&start, &ours, &theirs, Side::Ours)
        }
    }?;
    let conflicts = conflicts::describe(
        &conflicts,
        Party { name: "ours", document: &ours },
        Party { name: "theirs", document: &theirs },
    );
    Ok(MergeOutcome {
        base: revision,
        conflicts,
        before: ours,
        after: Arc::new(document),
        entry: None,
    })
}

impl Session<'_> {
    fn base_for<'a>(
        &self,
        ours: &Document,
        other: &MapFile,
        given: Option<&'a MapFile>,
    ) -> Result<Base<'a>> {
        if let Some(file) = given {
            return Ok(Base::Given(file));
        }
        let theirs = other.document_beside(ours)?;
        let versions: Vec<_> = self.history.newest_first().collect();
        // The first version that mindfs saw may be from after the two parted, and then has changes that
        // the other never had. It counts only if both maps have been saved since.
        let is_trusted = |past: &Past| {
            past.entry.kind != Kind::First
                || past.entry.time < other.saved && *past.document != *ours
        };
        Ok(self
            .common_version(&theirs, &versions)
            .filter(is_trusted)
            .map_or(Base::Unknown, |past| Base::InHistory(past.into())))
    }

    /// A base that is too old can only make conflicts, but one that is too new takes changes back. So
    /// this steps back over a version that may hold the other map's changes without the other having seen it.
    fn common_version(&self, theirs: &Document, versions: &[Entry]) -> Option<Past> {
        let origin_among = |versions: &[Entry]| {
            let latest = self.document(versions.first()?).ok()?;
            let copy =
                OtherCopy { document: theirs, latest: &latest, shared_text: SharedText::IsNoProof };
            self.origin_of(&copy, versions)
        };
        let mut origin = origin_among(versions)?;
        loop {
            let is_in_doubt = |entry: &Entry| match entry.kind {
                Kind::Merge => entry.seq <= origin.entry.seq && entry.mend.is_none(),
                Kind::Outside => entry.seq == origin.entry.seq,
                _ => false,
            };
            let Some(index) = versions.iter().position(is_in_doubt) else { return Some(origin) };
            let doubted = self.past(&versions[index]).ok()?;
            let Some(earlier) = origin_among(&versions[index + 1..]) else { return Some(origin) };
            let is_that_merge =
                doubted.entry.kind == Kind::Merge && doubted.entry.seq == origin.entry.seq;
            if !is_that_merge && !lacks_a_change(theirs, &earlier.document, &doubted.document) {
                return Some(origin);
            }
            origin = earlier;
        }
    }

    /// The other map's members go into history, from where the commit takes those that it needs.
    fn members_of_merge(
        &mut self,
        other: &MapFile,
        base: &Base<'_>,
    ) -> Result<Option<MemberChanges>> {
        let from = match base {
            Base::Given(file) => file.digests(|bytes| Ok(Digest::of(bytes)))?,
            Base::InHistory(past) => {
                self.history.manifest(past.entry.manifest).ok().map(|manifest| manifest.members)
            }
            Base::Unknown => None,
        };
        let to = other.digests(|bytes| Ok(self.history.put(bytes)?))?;
        Ok(to.map(|to| MemberChanges { from: from.unwrap_or_default(), to }))
    }
}
