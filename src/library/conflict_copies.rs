//! Finding the copies that a sync makes of a map when two machines have changed it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::kinds::{self, FileKind};
use super::{Library, Map, MapFile, Shared, Stamp};
use crate::store::folder;

/// A map, and a copy of it that is beside it or, if it is a folder, inside it.
pub struct ConflictCopy {
    pub map: PathBuf,
    pub copy: PathBuf,
}

/// Whether each map that is named like a copy shared its IDs, when it had this stamp.
#[derive(Default)]
pub(super) struct Likenesses(Mutex<HashMap<PathBuf, (Stamp, bool)>>);

/// The name that a conflict copy is made from. Both are without their extension.
fn original_name(name: &str) -> Option<&str> {
    let is_number = |text: &str| text.parse::<u8>().is_ok();
    let syncthing = name.rsplit_once(".sync-conflict-");
    let icloud = || name.rsplit_once(' ').filter(|(_, count)| is_number(count));
    // Dropbox and Nextcloud say it in the user's language, and give a date. Google Drive counts.
    let in_brackets = || {
        let is_date = |word: &str| word.parse::<jiff::civil::Date>().is_ok();
        // The remark starts at the bracket that matches the last one.
        let mut depth = 0;
        let is_opening = |c: char| {
            depth += i32::from(c == ')') - i32::from(c == '(');
            depth == 0
        };
        let (original, remark) = name.split_at(name.rfind(is_opening)?);
        let parts = original.strip_suffix(' ').zip(remark.strip_prefix('(')?.strip_suffix(')'));
        parts.filter(|(_, remark)| {
            is_number(remark)
                || remark.to_lowercase().contains("conflict")
                || remark.split(' ').any(is_date)
        })
    };
    syncthing.or_else(icloud).or_else(in_brackets).map(|(original, _)| original)
}

fn original_of(copy: &Path) -> Option<PathBuf> {
    let name = original_name(copy.file_stem()?.to_str()?)?;
    Some(copy.with_file_name(format!("{name}.{}", copy.extension()?.to_str()?)))
}

impl Shared {
    fn copies_among(&self, maps: &[PathBuf]) -> Vec<ConflictCopy> {
        let present: HashSet<_> = maps.iter().collect();
        let beside = maps.iter().filter_map(|copy| {
            let map = original_of(copy).filter(|map| present.contains(map))?;
            self.shares_its_ids(copy, &map).then(|| ConflictCopy { map, copy: copy.clone() })
        });
        beside.collect()
    }

    /// Whether more than half of the smaller map's nodes are in the other. It downloads neither.
    fn shares_its_ids(&self, copy: &Path, map: &Path) -> bool {
        let [own, other] = [copy, map].map(|path| FileKind::of(path).package(path));
        let Some(stamp) =
            own.listed_stamp().ok().filter(|_| !own.is_evicted() && !other.is_evicted())
        else {
            return false;
        };
        if let Some(&(_, shares)) =
            self.likenesses.0.lock().get(copy).filter(|(known, _)| *known == stamp)
        {
            return shares;
        }
        let (Ok(one), Ok(other)) = (MapFile::read(copy, map), MapFile::read(map, map)) else {
            return false;
        };
        let (one, other) = (one.document, other.document);
        let shared = one.walk(None).filter(|(_, node)| other.get(node.id).is_some()).count();
        let shares = 2 * shared > one.node_count().min(other.node_count());
        self.likenesses.0.lock().insert(copy.into(), (stamp, shares));
        shares
    }

    /// The conflict copies that are beside a map, and those that the map is one of.
    fn copies_around(&self, map: &Path) -> Vec<ConflictCopy> {
        let items = map.parent().and_then(|folder| folder::list(folder, &kinds::shapes()).ok());
        let is_kin = |other: &PathBuf| {
            other == map
                || original_of(other).as_deref() == Some(map)
                || original_of(map).as_ref() == Some(other)
        };
        let maps = items.into_iter().flat_map(|(items, _)| items).map(|item| item.path);
        self.copies_among(&maps.filter(is_kin).collect::<Vec<_>>())
    }
}

/// A sync that takes a package for a plain folder makes its copy of the main file in there.
fn copies_inside(map: &Path) -> Vec<ConflictCopy> {
    let package = FileKind::of(map).package(map);
    let main = package.file(crate::store::Container::Folder);
    let is_open = package.shape.may_be_a_folder() && !package.is_evicted();
    let files =
        is_open.then(|| std::fs::read_dir(map).ok()).flatten().into_iter().flatten().flatten();
    let copies =
        files.map(|file| file.path()).filter(|file| original_of(file).as_ref() == Some(&main));
    copies.map(|copy| ConflictCopy { map: map.into(), copy }).collect()
}

impl Map {
    pub(super) fn has_a_conflict_copy(&self) -> bool {
        !self.shared.copies_around(&self.path()).is_empty()
    }
}

impl Library {
    /// Those of a map, or of all the maps below a folder.
    pub fn conflict_copies(&self, path: &Path) -> Vec<ConflictCopy> {
        let (mut copies, maps) = if Self::is_map_path(path) {
            (self.shared.copies_around(path), vec![path.into()])
        } else {
            let maps = folder::maps_below(path, &kinds::shapes());
            (self.shared.copies_among(&maps), maps)
        };
        copies.extend(maps.iter().flat_map(|map| copies_inside(map)));
        copies
    }

    /// What to tell the user of one.
    pub fn warning_of(
        &self,
        ConflictCopy { map, copy }: &ConflictCopy,
    ) -> super::warnings::Warning {
        let is_listed = copy.parent() == map.parent() && !self.is_one_map();
        let copy = if is_listed { self.name_of(copy) } else { copy.display().to_string() };
        let map = self.name_of(map);
        let [own, other] = [&map, &copy].map(|name| shlex::try_quote(name).unwrap_or_default());
        super::warnings::Warning {
            cause: format!("{copy:?} seems to be a sync's conflict copy of {map:?}"),
            hint: format!(
                "join them with `mindfs merge {own} {other}`, and then remove or rename the copy"
            ),
        }
    }
}

#[cfg(test)]
#[test]
fn each_syncs_name_for_a_copy_leads_to_the_original() {
    let copies = [
        "Plan (v1) 2",
        "Plan (v1) (1)",
        "Plan (v1) (Ana's conflicted copy 2027-01-15)",
        "Plan (v1) (Ana's conflicted copy 2027-01-15 (1))",
        "Plan (v1) (In Konflikt stehende Kopie von Ana 2027-01-15)",
        "Plan (v1).sync-conflict-20270115-120000-ABCDEFG",
    ];
    for copy in copies {
        assert_eq!(original_name(copy), Some("Plan (v1)"), "{copy}");
    }
    for own in ["Plan", "Plan 2027", "Plan (old)", "Plan ()", "2"] {
        assert_eq!(original_name(own), None, "{own}");
    }
}
