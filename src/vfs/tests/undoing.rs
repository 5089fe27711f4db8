//! Undo takes back what it is asked to: one branch, any revision in any order, and the whole package.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::app::FORMATS;
use super::*;
use crate::library::Reach;

fn undo_at(rig: &Rig, path: &str, reach: Reach) -> Result<()> {
    Ok(rig.named("P").undo(rig.paths().node(path)?, reach, None).map(drop)?)
}

#[test]
fn the_undo_of_a_branch_leaves_the_rest_of_a_change_for_a_later_undo() {
    let rig = Rig::holding("P", "- R\n  - A\n    - Old\n  - B\n    ~ -> Old\n");
    rig.put("P/R/A/note", "first");
    rig.wait(3.0);
    let text = rig.read("P/map.md");
    let kept = text.split_inclusive('\n').filter(|line| !line.contains("Old"));
    rig.put("P/map.md", kept.collect::<String>().replace("- B", "- Bee"));
    rig.wait(3.0);
    rig.put("P/R/Bee/note", "theirs");
    undo_at(&rig, "P/R/A", Reach::Step).unwrap();
    assert_eq!(rig.says("P"), "- R - A > first - Old - Bee > theirs ~ -> Old");
    undo_at(&rig, "P/R/A", Reach::Step).unwrap();
    assert_eq!(rig.says("P"), "- R - A - Old - Bee > theirs ~ -> Old");
    for _ in 0..2 {
        undo_at(&rig, "P", Reach::Step).unwrap();
    }
    assert_eq!(rig.says("P"), "- R - A - Old - B ~ -> Old");
}

#[test]
fn the_undo_of_a_first_child_gives_its_parent_the_task_back() {
    let rig = Rig::holding("P", "- R\n  - [/] A #@ana\n  - B\n");
    rig.paths().mkdir("P/R/A/Child").unwrap();
    rig.put("P/R/B/note", "same step");
    undo_at(&rig, "P/R/A/Child", Reach::Step).unwrap();
    assert_eq!(rig.says("P"), "- R - [/] A #@ana - B > same step");
}

fn random_change(rig: &Rig, name: &str, random: &mut fastrand::Rng, number: usize) {
    let mut node = || {
        let mut path = format!("{name}/R");
        loop {
            let mut children = rig.ls(&path);
            children.retain(|child| !child.contains('@'));
            match random.choice(children).filter(|_| random.usize(..4) > 0) {
                Some(child) => path = format!("{path}/{child}"),
                None => return path,
            }
        }
    };
    let (one, other) = (node(), node());
    drop(match random.usize(..9) {
        0 | 1 => rig.paths().mkdir(&format!("{one}/n{number}")),
        2 if one.matches('/').count() > 1 => rig.remove_all(&one),
        3 => rig.append(&format!("{one}/note"), &format!("line {number}")),
        4 => rig.save(&format!("{one}/note"), ["x\n", "y\n", "\n"][number % 3]),
        5 => rig.save(&format!("{one}/task"), ["todo\n", "done\n"][number % 2]),
        6 => rig.save(&format!("{one}/tags"), ["red\n", "blue\n", "\n"][number % 3]),
        7 if one.matches('/').count() > 1 => rig.rename(&one, &format!("{other}/m{number}")),
        _ => rig.paths().symlink(&format!("/mnt/{other}"), &format!("{one}/see")),
    });
    rig.wait(3.0);
}

#[test]
fn undoing_every_revision_in_any_order_that_succeeds_gives_the_first_version() {
    let seeds = crate::cases(150);
    let (mut finished, mut wrong) = (0, Vec::new());
    for seed in seeds.clone().map(|seed| seed as usize) {
        let (name, mut random) =
            (FORMATS[seed % FORMATS.len()], fastrand::Rng::with_seed(seed as u64));
        let rig = Rig::holding(name, "- R\n  - A\n    - D\n    - E\n  - B\n  - C\n");
        let (map, first) = (rig.named(name), rig.says(name));
        let start = map.entries().unwrap().len();
        (0..7).for_each(|number| random_change(&rig, name, &mut random, number));
        let mut left = map.entries().unwrap().split_off(start);
        random.shuffle(&mut left);
        let mut order = Vec::new();
        let is_undone = |entry: &crate::library::Entry| {
            map.undo(None, Reach::Revision(entry.revision()), None).is_ok()
        };
        while let Some(index) = left.iter().position(is_undone) {
            let entry = left.remove(index);
            order.push(format!("{} {}", entry.seq.0, entry.summary));
        }
        finished += usize::from(left.is_empty());
        if left.is_empty() && rig.says(name) != first {
            wrong.push(format!("seed {seed}: {order:?} gave {}", rig.says(name)));
        }
    }
    assert!(
        wrong.is_empty() && finished > seeds.count() * 9 / 10,
        "{finished} finished\n{}",
        wrong.join("\n")
    );
}

#[test]
fn a_member_that_changes_alone_is_a_version_that_can_be_restored() {
    let rig = Rig::new();
    let (map, package) = (rig.map("M"), rig.package("M"));
    let image = package.join("resources/c.png");
    let first = map.entries().unwrap().remove(0);
    fs::write(&image, "another")
        .and_then(|()| fs::write(package.join("late.txt"), "late"))
        .unwrap();
    let second = map.entries().unwrap().pop().unwrap();
    assert_eq!(second.summary, "changed 2 files of the package");
    rig.put("M/Main/note", "later");
    for (entry, bytes, has_late) in
        [(&first, fixture::PNG, false), (&second, b"another", true), (&first, fixture::PNG, false)]
    {
        map.restore(&map.find_entry(&entry.revision().to_string()).unwrap()).unwrap();
        assert_eq!(
            (&*fs::read(&image).unwrap(), package.join("late.txt").exists()),
            (bytes, has_late)
        );
    }
    rig.undo("M", Reach::Step).unwrap();
    assert_eq!(fs::read(&image).unwrap(), b"another");
}

#[test]
fn a_restore_brings_back_private_permissions_and_never_widens_them() {
    let rig = Rig::holding("P.mm", "- R\n");
    let (map, file) = (rig.named("P.mm"), rig.file_of("P.mm"));
    let version_with = |mode| {
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        map.entries().unwrap().pop().unwrap()
    };
    let [private, public] = [0o600, 0o664].map(version_with);
    for entry in [private, public] {
        map.restore(&entry).unwrap();
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn the_log_names_what_changed_although_mindfs_does_not_show_it() {
    let rig = Rig::new();
    rig.put("M/Main/B/note", "ours");
    fixture::edit(&rig.package("M"), "B", |node| fixture::set(node, "fileLink", "file:///budget"));
    let summary = rig.map("M").entries().unwrap().pop().unwrap().summary;
    assert_eq!(summary, "changed what mindfs does not show of \"B\": fileLink");
}

#[test]
fn undo_since_passes_a_change_that_was_made_while_the_clock_was_slow_or_else_refuses() {
    for slow_changes in [1, 3] {
        let rig = Rig::holding("P", "- R\n");
        rig.pass(7200.0);
        let since = Reach::Since(rig.vfs.library().clock().timestamp());
        rig.paths().mkdir("P/R/before").unwrap();
        let earlier = Arc::new(Mutex::new(*rig.time.lock() - Duration::from_secs(3600)));
        let slow =
            Rig::open(rig.folder.clone(), earlier, Policy::ReadWrite, 1 << 30, Habits::LINUX);
        (0..slow_changes).for_each(|n| slow.paths().mkdir(&format!("P/R/slow{n}")).unwrap());
        rig.paths().mkdir("P/R/after").unwrap();
        match rig.undo("P", since) {
            Ok(()) => assert_eq!((slow_changes, &*rig.says("P")), (1, "- R")),
            Err(error) => assert!(slow_changes == 3 && error.to_string().contains("clock")),
        }
    }
}
