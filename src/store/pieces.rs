//! Maps that are several files. Their *pieces* are the `.md` files in one folder of the package.
//!
//! The pieces are [part of every version](super::piece_lines), and are not members.

use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::error::Doing;
use super::package::{FileStamp, MAX_MEMBER_BYTES, read_capped};
use super::piece_lines::{Texts, differing, join, split, texts};
use super::steps::{Step, Steps};
use super::{Container, Contents, Error, Member, Package, Result, Stamp, Update};

/// How long a program may take between two steps of one save.
const PAUSE_IN_A_SAVE: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub struct Pieces {
    pub folder: &'static str,
    /// A file that is made anew from each version, and that no one reads back.
    pub derived: Option<&'static str>,
    /// A folder that marks the package as one of this kind. Such a package need not have the kind's
    /// extension, and is nothing but its pieces: it has no main file, and all else in it is left alone.
    pub marker: Option<&'static str>,
}

/// What changes when any piece does. It is a sum, so that a save need look only at its own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PiecesStamp {
    hash: u64,
    /// It changes when a piece comes, goes or is replaced, but not when one is written in place.
    pub folder: Option<FileStamp>,
    pub modified: SystemTime,
    pub size: u64,
    pub count: usize,
}

/// A piece on disk, by its file name.
pub(super) type PieceFile = (String, Metadata);

impl PiecesStamp {
    pub const NONE: Self =
        Self { hash: 0, folder: None, modified: SystemTime::UNIX_EPOCH, size: 0, count: 0 };

    fn hash_of((name, own): &PieceFile) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((name, FileStamp::of(own)))
    }

    fn with(self, file: PieceFile) -> Self {
        Self {
            hash: self.hash.wrapping_add(Self::hash_of(&file)),
            modified: self.modified.max(file.1.modified().unwrap_or(self.modified)),
            size: self.size + file.1.len(),
            count: self.count + 1,
            ..self
        }
    }

    fn without(self, file: PieceFile) -> Self {
        Self {
            hash: self.hash.wrapping_sub(Self::hash_of(&file)),
            size: self.size.saturating_sub(file.1.len()),
            count: self.count.saturating_sub(1),
            ..self
        }
    }
}

impl Pieces {
    /// Whether a file of the package is a piece or is derived.
    pub(super) fn has(&self, name: &str) -> bool {
        self.file_name(name).is_some() || self.derived == Some(name)
    }

    fn file_name<'a>(&self, path: &'a str) -> Option<&'a str> {
        let name = path.strip_prefix(self.folder)?.strip_prefix('/')?;
        (name.ends_with(".md") && !name.contains('/')).then_some(name)
    }

    fn path_of(&self, file_name: &str) -> Result<String> {
        Some(format!("{}/{file_name}", self.folder))
            .filter(|path| self.file_name(path).is_some())
            .ok_or_else(|| Error::Damaged(format!("{file_name:?} cannot be the name of a note")))
    }
}

impl Package {
    /// Symlinks are left out: one could lead anywhere.
    fn piece_files(&self) -> impl Iterator<Item = PieceFile> {
        let folder = self.shape.pieces.as_ref().map(|pieces| self.path.join(pieces.folder));
        let entries =
            folder.filter(|folder| !folder.is_symlink()).into_iter().flat_map(fs::read_dir);
        entries.flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok().filter(|name| name.ends_with(".md"))?;
            Some((name, entry.metadata().ok().filter(Metadata::is_file)?))
        })
    }

    pub(super) fn pieces_folder_stamp(&self) -> Option<FileStamp> {
        let folder = self.path.join(self.shape.pieces.as_ref()?.folder);
        folder.metadata().ok().as_ref().map(FileStamp::of)
    }

    pub(super) fn pieces_stamp(&self) -> PiecesStamp {
        let plan = self.shape.pieces.as_ref().and_then(|_| Steps::plan_of(self).metadata().ok());
        let start = PiecesStamp { folder: self.pieces_folder_stamp(), ..PiecesStamp::NONE };
        self.piece_files()
            .chain(plan.map(|own| (String::new(), own)))
            .fold(start, PiecesStamp::with)
    }

    /// The pieces that are on disk among the files of these steps.
    pub(super) fn pieces_among(&self, steps: &[Step<'_>]) -> Vec<PieceFile> {
        let file = |step: &Step<'_>| {
            let name = self.shape.pieces.as_ref()?.file_name(&step.name)?;
            Some((name.into(), self.path.join(&step.name).metadata().ok()?))
        };
        steps.iter().filter_map(file).collect()
    }

    /// The stamp that results from `old` by steps which have replaced `earlier`. A change that another
    /// program has made to any other file is not in it, and so shows as a change.
    pub(super) fn stamp_after(
        &self,
        old: Stamp,
        steps: &[Step<'_>],
        earlier: Vec<PieceFile>,
    ) -> Stamp {
        let start = PiecesStamp { folder: self.pieces_folder_stamp(), ..old.pieces };
        let kept = earlier.into_iter().fold(start, PiecesStamp::without);
        let pieces = self.pieces_among(steps).into_iter().fold(kept, PiecesStamp::with);
        let is_at_main =
            |step: &Step<'_>| Path::new(&step.name).starts_with(self.shape.first_main());
        let main = self.file(Container::Folder).metadata().ok();
        let main = main.filter(|_| steps.iter().any(is_at_main));
        Stamp { file: main.as_ref().map_or(old.file, FileStamp::of), pieces, ..old }
    }

    /// The file of the map that was written last.
    pub fn latest_file(&self, container: Container) -> PathBuf {
        let main = self.file(container);
        let Some(pieces) = &self.shape.pieces else { return main };
        let own = main.metadata().ok().filter(Metadata::is_file).map(|own| (main.clone(), own));
        let folder = self.path.join(pieces.folder);
        let all = self.piece_files().map(|(name, own)| (folder.join(name), own)).chain(own);
        all.max_by_key(|(_, own)| own.modified().ok()).map_or(main, |(path, _)| path)
    }

    /// Fails if the package changes soon after one of these pieces was written or went missing, as it
    /// does when a program is still saving.
    pub fn await_pieces(&self, names: &[String], stamp: Stamp) -> Result<()> {
        let Some(pieces) = &self.shape.pieces else { return Ok(()) };
        let (folder, main) = (self.path.join(pieces.folder), self.file(Container::Folder));
        let time = |path: &Path| path.metadata().and_then(|own| own.modified()).ok();
        let of_missing = time(&folder).max(time(&main));
        let latest = names.iter().filter_map(|name| time(&folder.join(name)).or(of_missing)).max();
        while latest.is_some_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE_IN_A_SAVE)) {
            std::thread::sleep(Duration::from_millis(10));
            if !self.has_file_of(stamp) {
                return Err(Error::Overtaken);
            }
        }
        Ok(())
    }

    /// The version that the files hold, with all of any save of ours that is under way.
    pub(super) fn read_pieces(&self, pieces: &Pieces, main: File, stamp: Stamp) -> Result<Vec<u8>> {
        // JSON may take six bytes for one.
        if stamp.pieces.size > MAX_MEMBER_BYTES / 6 {
            return Err(Error::TooLarge("the notes, as they are kept,".into()));
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let read = || {
            let mut bytes = match pieces.marker {
                Some(_) => Vec::new(),
                None => read_capped(main, stamp.file.size, &self.file(Container::Folder))?,
            };
            let (mut texts, folder) = (Texts::new(), self.path.join(pieces.folder));
            for (name, own) in self.piece_files() {
                let path = folder.join(&name);
                let file = File::open(&path).doing("read", &path)?;
                texts.insert(name, text(&read_capped(file, own.len(), &path)?));
            }
            for (name, new) in Steps::of(self)?.outstanding()? {
                match (pieces.file_name(&name), new) {
                    (Some(name), Some(new)) => drop(texts.insert(name.into(), text(&new))),
                    (Some(name), None) => drop(texts.remove(name)),
                    (None, Some(new)) if name == self.shape.first_main() => bytes = new,
                    (None, _) => {}
                }
            }
            join(bytes, texts)
        };
        let bytes = read();
        // Files from before and after a save of several would be a version that never was.
        // A piece that is written in place is a save by itself, which the stamp shows later.
        if self.has_frame_of(stamp) { bytes } else { Err(Error::Overtaken) }
    }

    /// The files that hold a version.
    pub(super) fn files_of(&self, pieces: &Pieces, contents: &[u8]) -> Result<Vec<Member>> {
        let (main, lines) = split(contents);
        let main =
            pieces.marker.is_none().then(|| Ok((self.shape.first_main().into(), main.into())));
        let piece =
            |(name, text): (String, String)| Ok((pieces.path_of(&name)?, text.into_bytes()));
        texts(lines)?.into_iter().map(piece).chain(main).collect()
    }

    /// Changes the files that differ, in the order in which their apps do: the pieces, the main file,
    /// what is derived, and last what goes.
    pub(super) fn replace_pieces(
        &self,
        pieces: &Pieces,
        old: &Contents,
        update: &Update<'_>,
    ) -> Result<Stamp> {
        Steps::of(self)?.finish()?;
        let ((old_main, before), (main, after)) = (split(&old.bytes), split(update.contents));
        let [before, after] = differing(&before, &after)?;
        let mut steps = Vec::new();
        for (name, text) in &after {
            let old = before.get(name).map(String::as_bytes);
            steps.push(Step { name: pieces.path_of(name)?, old, new: Some(text.as_bytes()) });
        }
        if main != old_main {
            steps.push(Step { name: update.main.into(), old: Some(old_main), new: Some(main) });
        }
        let others =
            update.added.iter().chain(update.replaced).filter(|(name, _)| !pieces.has(name));
        let others: Vec<_> = others.chain(update.derived).collect();
        let olds: Vec<_> = others.iter().map(|(name, _)| self.member(name).ok()).collect();
        for ((name, new), old) in others.into_iter().zip(&olds) {
            steps.push(Step { name: name.clone(), old: old.as_deref(), new: Some(new) });
        }
        for (name, text) in before.iter().filter(|(name, _)| !after.contains_key(*name)) {
            steps.push(Step { name: pieces.path_of(name)?, old: Some(text.as_bytes()), new: None });
        }
        steps.retain(|step| step.old != step.new);
        let stamp = Steps::take(self, &steps, old.stamp)?;
        self.remove_members(update.removed.iter().filter(|name| !pieces.has(name)));
        Ok(stamp)
    }
}
