//! What history keeps: over time, at the cap, and when it is damaged.

use std::collections::BTreeSet;
use std::fs;

use libc::ESTALE;

use super::*;
use crate::library::{EntryKind, Reach};

impl Rig {
    fn history_folder(&self) -> PathBuf {
        fs::read_dir(self.vfs.library().state_folder().join("history"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
    }

    fn capped(&self, cap: u64) -> Self {
        Rig::open(self.folder.clone(), self.time.clone(), Policy::ReadWrite, cap, Habits::LINUX)
    }

    /// The note of the main node in each version that can be read.
    fn past_notes(&self) -> Vec<String> {
        let map = self.map("M");
        let versions = map.entries().unwrap().into_iter().filter_map(|entry| map.past(&entry).ok());
        versions.map(|past| past.document.walk(None).next().unwrap().1.note().into()).collect()
    }

    /// Each file of the history, with its bytes.
    fn history_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let folder = self.history_folder();
        fixture::members(&folder)
            .iter()
            .map(|name| (folder.join(name), fs::read(folder.join(name)).unwrap()))
            .collect()
    }

    fn history_size(&self) -> usize {
        self.history_files().iter().map(|(_, bytes)| bytes.len()).sum()
    }
}

/// Text that does not compress.
fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

#[test]
fn every_change_is_kept_however_the_clock_goes() {
    let (rig, mut notes) = (Rig::new(), vec![String::new()]);
    for step in 0..3 {
        notes.extend(
            (0..50).map(|n| format!("{step}.{n}")).inspect(|note| rig.put("M/Main/note", note)),
        );
        rig.pass(86_400.0 * 400.0);
    }
    rig.vfs.library().finish();
    assert_eq!(rig.again(Policy::ReadWrite).past_notes(), notes);
    assert!(
        rig.history_folder().join("sealed").exists() && rig.vfs.library().cap_warning().is_none()
    );
}

#[test]
fn the_cap_thins_the_oldest_first_and_says_so() {
    let rig = Rig::new().capped(50_000);
    rig.put("M/Main/note", "early");
    let early_outline = rig.read("M/map.md");
    for n in 0..150 {
        rig.put("M/Main/note", format!("{n}"));
        rig.wait(2.0);
    }
    rig.vfs.library().finish();
    let (entries, notes) = (rig.map("M").entries().unwrap(), rig.past_notes());
    assert!((35_000..=50_000).contains(&rig.history_size()), "{}", rig.history_size());
    assert!(entries[0].kind == EntryKind::First && entries.len() > 20);
    assert!(
        notes[1..].iter().cloned().eq((151 - entries.len()..150).map(|n| n.to_string())),
        "{notes:?}"
    );
    assert!(rig.vfs.library().cap_warning().is_some());
    assert_eq!(errno(rig.again(Policy::ReadWrite).save("M/map.md", early_outline)), ESTALE);
    rig.map("M").restore(&entries[0]).unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn with_no_room_at_all_ten_steps_and_a_deleted_map_can_still_be_taken_back() {
    let rig = Rig::new().capped(1);
    for step in 0..13 {
        (0..3).for_each(|n| rig.put("M/Main/note", format!("{step}.{n}")));
        rig.wait(2.0);
    }
    rig.remove_tree("M").and_then(|()| rig.paths().mkdir("Busy")).unwrap();
    (0..30).for_each(|n| rig.paths().mkdir(&format!("Busy/{n}")).map(|()| rig.wait(2.0)).unwrap());
    rig.vfs.library().finish();
    let other = rig.again(Policy::ReadWrite);
    assert_eq!(other.map("M").entries().unwrap().len(), 13);
    for step in (3..13).rev() {
        other.undo("M", Reach::Step).unwrap();
        assert_eq!(other.stored_note("Main"), format!("{step}.2"));
    }
    assert!(other.has("M/Main/C/image.png"));
}

#[test]
fn versions_of_a_map_that_was_only_seen_go_before_older_ones_of_a_changed_map() {
    let rig = Rig::new().capped(60_000);
    rig.paths().mkdir("Ours").unwrap();
    (0..20).for_each(|n| rig.paths().mkdir(&format!("Ours/{n}")).map(|()| rig.wait(2.0)).unwrap());
    for seed in 0..6 {
        fixture::edit(&rig.package("M"), "Main", |node| {
            fixture::set(node, "note", fixture::note(&noise(seed, 20_000)))
        });
        rig.map("M").entries().unwrap();
    }
    rig.vfs.library().finish();
    assert_eq!(rig.map("Ours").entries().unwrap().len(), 21);
    assert!(rig.past_notes().len() < 3 && rig.past_notes().pop() == Some(noise(5, 20_000)));
}

#[test]
fn a_backup_that_is_missing_or_changed_is_made_again_before_a_write() {
    let harms: [fn(&std::path::Path); 2] =
        [|file| fs::remove_file(file).unwrap(), |file| fs::write(file, "rot").unwrap()];
    for (harm, part) in harms.into_iter().flat_map(|harm| [(harm, "objects"), (harm, "journal")]) {
        let rig = Rig::new();
        ["older", "old"].into_iter().for_each(|note| rig.put("M/Main/note", note));
        let old = rig.stored();
        rig.history_files()
            .iter()
            .filter(|(file, _)| file.to_string_lossy().contains(part))
            .for_each(|(file, _)| harm(file));
        rig.wait(2.0);
        rig.put("M/Main/note", "new");
        let before = rig.map("M").entries().unwrap().into_iter().nth_back(1).unwrap();
        fs::remove_dir_all(rig.package("M")).unwrap();
        let other = rig.again(Policy::ReadWrite);
        other.map("M").restore(&before).unwrap();
        assert!(other.stored() == old && other.has("M/Main/C/image.png"), "{part}");
    }
}

#[test]
fn damage_anywhere_costs_at_most_two_versions_and_is_reported_and_kept() {
    let rig = Rig::new();
    let notes: BTreeSet<_> =
        (0..135).map(|n| n.to_string()).inspect(|note| rig.put("M/Main/note", note)).collect();
    let contents = rig.package("M").join("contents.xml");
    let (whole, map) = (rig.history_files(), fs::read(&contents).unwrap());
    let holds_versions =
        |(file, _): &&(PathBuf, Vec<u8>)| !file.ends_with("verified") && !file.ends_with("times");
    let files: Vec<_> = whole.iter().filter(holds_versions).collect();
    for seed in crate::cases(16) {
        fs::remove_dir_all(rig.history_folder().join("damaged")).ok();
        rig.history_files().iter().for_each(|(file, _)| fs::remove_file(file).unwrap());
        whole.iter().for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
        fs::write(&contents, &map).unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let (file, mut bytes) = files[seed as usize % files.len()].clone();
        // The first bytes of an object are a header that nothing depends on.
        let at = random.usize(10..bytes.len());
        bytes[at] ^= 0x05;
        fs::write(&file, &bytes).unwrap();

        let other = rig.again(Policy::ReadWrite);
        other.put("M/Main/note", "goes on");
        let kept: BTreeSet<_> = other.past_notes().into_iter().collect();
        let lost: Vec<_> = notes.difference(&kept).collect();
        assert!(lost.len() <= 2, "seed {seed}, {file:?}: {lost:?}");
        let health = other.vfs.library().verify_histories().unwrap().next().unwrap().unwrap();
        assert!(
            health.unreadable_records > 0 || health.set_aside.is_some(),
            "seed {seed}, {file:?}"
        );
        let tight = rig.capped(1);
        tight.put("M/Main/note", "thinned");
        tight.vfs.library().finish();
        assert!(tight.past_notes().len() < 20, "seed {seed}");
        assert!(
            tight.history_files().iter().any(|(_, kept)| kept.starts_with(&bytes)),
            "seed {seed}, {file:?}"
        );
    }
}

#[test]
fn a_journal_cut_at_any_byte_of_its_last_commit_loses_only_that() {
    let rig = Rig::new();
    rig.put("M/Main/note", "one");
    let journal = rig.history_folder().join("journal");
    let before = journal.metadata().unwrap().len() as usize;
    rig.put("M/Main/note", "two");
    let whole = fs::read(&journal).unwrap();
    for cut in (before..whole.len()).step_by(37) {
        fs::write(&journal, &whole[..cut]).unwrap();
        assert_eq!(rig.again(Policy::ReadWrite).past_notes(), ["", "one", "two"], "cut at {cut}");
    }
}

#[test]
fn a_history_from_a_later_release_is_left_alone_and_blocks_writing() {
    let rig = Rig::new();
    rig.put("M/Main/note", "one");
    let journal = rig.history_folder().join("journal");
    let later = "{\"format\":{\"version\":4,\"other\":true}}\nanything\n";
    fs::write(&journal, later).unwrap();
    assert!(
        rig.again(Policy::ReadWrite)
            .echo("M/Main/note", "two")
            .unwrap_err()
            .to_string()
            .contains("later mindfs")
    );
    assert_eq!(
        (fs::read_to_string(journal).unwrap().as_str(), rig.stored_note("Main").as_str()),
        (later, "one")
    );
}
