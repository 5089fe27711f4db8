//! Copies of a map, in every order in which its files and folders can come.

use fastrand::Rng;

use super::*;

const PLAN: &str = "- Trip
  ~ see -> Pack
  - Book
    - [ ] Fly
      ~ depends_on -> Visa
    - [x] Hotel #near
    - Plain
  - Idea
    > One.
    - [/] Visa #@ana
  - Idea
    > Two.
    ~ -> Hotel
  - Pack
  - note
  - .hidden
- Home
";

/// All that a map holds, in an order that depends neither on its IDs nor on its own order.
fn says(rig: &Rig, map: &str) -> Vec<String> {
    let document = rig.map(map).snapshot(Duration::from_secs(9)).unwrap().document.clone();
    let path = |id| {
        document
            .lineage(id)
            .map(|node| format!("{}:{}", node.title(), node.note()))
            .collect::<Vec<_>>()
    };
    let line = |(_, node): (usize, &crate::document::Node)| {
        let links = document.connections_from(node.id).into_iter();
        let mut links: Vec<_> = links.map(|link| (link.label(), path(link.ends.end))).collect();
        links.sort();
        format!(
            "{:?} {:?} {:?} {links:?}",
            path(node.id),
            document.task(node),
            document.tag_names(node)
        )
    };
    let mut lines: Vec<_> = document.walk(None).map(line).collect();
    lines.sort();
    lines
}

/// As `cp -R` from a disk: it creates every name, fails if one is there, and goes in any order.
pub fn copy(rig: &Rig, from: &str, to: &str, random: &mut Rng) {
    let (dir, name) = rig.paths().split(to).unwrap();
    rig.call().mkdir(dir, name, 0o700, 0o022).unwrap();
    let mut entries = rig.paths().list(from).unwrap();
    random.shuffle(&mut entries);
    for (name, attr) in entries {
        let [source, target] = [from, to].map(|folder| format!("{folder}/{name}"));
        match attr.kind {
            Kind::Folder => copy(rig, &source, &target, random),
            Kind::Link => {
                rig.paths().symlink(&rig.call().readlink(attr.ino).unwrap(), &target).unwrap()
            }
            Kind::File => {
                let bytes = rig.paths().read(&source).unwrap();
                let file =
                    rig.try_open(&target, Opening { mode: Some(0o600), ..EXCLUSIVE }).unwrap();
                (!bytes.is_empty()).then(|| file.write(0, bytes).unwrap());
                file.close().unwrap();
            }
        }
    }
}

#[test]
fn a_copy_in_any_order_is_whole_when_its_last_call_returns() {
    for seed in crate::cases(45) {
        let rig = Rig::planned(PLAN).under(Habits::ALL[seed as usize % 3]);
        copy(&rig, "P", "Copy", &mut Rng::with_seed(seed));
        assert_eq!(says(&rig, "Copy"), says(&rig, "P"), "seed {seed}");
        rig.wait(3.0);
        assert_eq!(says(&rig, "Copy"), says(&rig, "P"), "seed {seed}");
        assert_eq!(rig.read(".mindfs/errors"), "", "seed {seed}");
    }
}

#[test]
fn an_outline_that_a_copier_brings_is_saved_at_once() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    rig.become_process(1, "rsync");
    rig.call().mkdir(Ino::ROOT, "N", 0o700, 0o022).unwrap();
    rig.put("N/map.md", &text);
    assert!(rig.shape("N") == SHAPE && rig.has("N/Main/A"));
}

#[test]
fn a_maps_folders_are_listed_before_its_outline() {
    assert_eq!(Rig::new().ls("M"), ["Main", "map.md", "map.svg"]);
}

#[test]
fn a_parents_task_is_a_copied_sum_only_after_all_four_files_of_a_child() {
    for files in [&["task"][..], &["text", "note", "tags", "task"]] {
        let rig = Rig::new();
        ["M/X", "M/X/Leaf"].into_iter().for_each(|path| rig.paths().mkdir(path).unwrap());
        for name in files {
            rig.put(&format!("M/X/Leaf/{name}"), if *name == "task" { "done\n" } else { "Leaf\n" });
        }
        rig.put("M/X/task", "todo\n");
        rig.wait(2.0);
        let is_a_copy = files.len() == 4;
        assert_eq!(rig.read("M/X/Leaf/task"), if is_a_copy { "done\n" } else { "todo\n" });
        assert_eq!(rig.read(".mindfs/errors").contains("sum up to another"), is_a_copy);
    }
}

#[test]
fn a_link_that_a_copy_found_missing_can_be_made_after_its_outline_has_made_it() {
    let rig = Rig::new();
    for path in ["N", "N/Main", "N/Main/B"] {
        let (dir, name) = rig.paths().split(path).unwrap();
        rig.call().mkdir(dir, name, 0o700, 0o022).unwrap();
    }
    assert!(!rig.has("N/Main/B/calls@A"));
    rig.put("N/map.md", rig.read("M/map.md"));
    rig.paths().symlink("../A", "N/Main/B/calls@A").unwrap();
    assert_eq!(rig.ls("N/Main/B"), ["calls@A"]);
}
