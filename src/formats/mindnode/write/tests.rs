use std::path::PathBuf;

use super::*;
use crate::document::{Arrows, Edit, Ends, Format, Task};
use crate::formats::mindnode::MindNode;
use crate::formats::mindnode::objects::{MAGIC, Objects, big_endian};
use crate::{cases, fixture};

/// A map that is edited and saved over and over, with each file checked.
struct Saves {
    document: Document,
    bytes: Vec<u8>,
    amended: usize,
    judge: Judge,
}

/// A further check of each file.
type Judge = fn(&[u8]);

impl Saves {
    fn of(bytes: Vec<u8>) -> Self {
        Self { document: MindNode.decode(&bytes).unwrap(), bytes, amended: 0, judge: |_| {} }
    }

    fn save(&mut self, edits: &[Edit]) {
        let Ok(after) = self.document.edited(edits) else { return };
        let fresh = afresh(&after).unwrap();
        let bytes = amended(&after, (&self.document, &self.bytes));
        self.amended += usize::from(bytes.is_some());
        (self.document, self.bytes) = (after, bytes.unwrap_or_else(|| fresh.clone()));
        assert!(MindNode.decode(&self.bytes).unwrap() == self.document, "{edits:?}");
        assert!(
            self.bytes.len() * 4 <= fresh.len() * 5,
            "{} against {}",
            self.bytes.len(),
            fresh.len()
        );
        (self.judge)(&self.bytes);
        let objects = self.objects();
        let mut offsets = objects.table.chunks(objects.offset_size).map(big_endian);
        assert!(offsets.all(|offset| (MAGIC.len()..objects.body.len()).contains(&offset)));
    }

    fn objects(&self) -> Objects<'_> {
        Objects::strictly_of(&self.bytes).unwrap().0
    }

    fn has(&self, text: &str) -> bool {
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }
}

fn random_edit(random: &mut fastrand::Rng, document: &Document, text: String) -> Edit {
    let ids: Vec<_> = document.walk(None).map(|(_, node)| node.id).collect();
    let [id, other] = [(); 2].map(|()| random.choice(&ids).copied().unwrap_or(document.fresh_id()));
    let (parent, ends) =
        (Some(other).filter(|_| random.u8(..10) > 0), Ends { start: id, end: other });
    match random.u8(..13) {
        0..4 => Edit::Add { id: document.fresh_id(), parent, title: text },
        4 => Edit::Move { id, parent },
        5 => Edit::Remove { id },
        6 => Edit::title(id, text),
        7 => Edit::note(id, text.repeat(random.usize(..30))),
        8 => Edit::task(id, random.choice(Task::ALL)),
        9 => Edit::SetTags { id, names: vec![format!("tag {}", random.u8(..4))] },
        10 => Edit::Connect { old: None, ends, label: text, arrows: Arrows::FORWARD },
        11 => Edit::Disconnect { ends: document.any_connection().map_or(ends, |some| some.ends) },
        _ => Edit::Arrange {
            parent,
            order: document.children(parent).iter().rev().copied().collect(),
        },
    }
}

/// What Apple's reader finds in a file, unless it refuses that.
fn as_apple_reads(bytes: &[u8]) -> Option<plist::Value> {
    let reader =
        std::env::var_os("MINDFS_APPLE_READER").expect("see scripts/apple_reader/build.sh");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let output = std::process::Command::new(reader).stdin(file.reopen().unwrap()).output().unwrap();
    output
        .status
        .success()
        .then(|| plist::Value::from_reader(std::io::Cursor::new(output.stdout)).unwrap())
}

fn apple_agrees(bytes: &[u8]) {
    assert!(
        as_apple_reads(bytes)
            == Some(plist::Value::from_reader(std::io::Cursor::new(bytes)).unwrap())
    );
}

#[test]
#[ignore = "needs Apple's reader"]
fn apples_reader_agrees_on_generated_maps() {
    let mut too_long = fixture::encode(&fixture::sample(9));
    too_long.insert(too_long.len() - 32, 0);
    assert!(
        MindNode.decode(&too_long).is_ok() && as_apple_reads(&too_long).is_none(),
        "it is the stricter"
    );
    edit_at_random(apple_agrees);
    widen_and_narrow(apple_agrees);
}

#[test]
#[ignore = "needs Apple's reader and real documents"]
fn apples_reader_agrees_on_real_maps() {
    let (mut paths, mut maps) =
        (vec![PathBuf::from(std::env::var_os("MINDFS_CORPUS").unwrap())], 0);
    while let Some(path) = paths.pop() {
        if path.extension().is_none_or(|extension| extension != "mindnode") {
            paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        } else if let Some(bytes) =
            fixture::member(&path, "contents.xml").filter(|bytes| MindNode.decode(bytes).is_ok())
        {
            println!("{}", path.display());
            apple_agrees(&bytes);
            let (mut saves, mut random) =
                (Saves { judge: apple_agrees, ..Saves::of(bytes) }, fastrand::Rng::with_seed(maps));
            (0..8).for_each(|_| {
                saves.save(&[random_edit(&mut random, &saves.document, "new".into())])
            });
            maps += 1;
        }
    }
    assert!(maps > 0);
}

#[test]
fn an_amended_file_reads_like_a_fresh_one_stays_small_and_keeps_no_deleted_text() {
    edit_at_random(|_| {});
}

#[test]
fn references_widen_at_65536_objects_and_narrow_again() {
    widen_and_narrow(|_| {});
}

fn edit_at_random(judge: Judge) {
    let (mut saved, mut amended) = (0, 0);
    for seed in cases(8) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut saves =
            Saves::of(fixture::encode(&fixture::sample([5, 6, 7, 9][seed as usize % 4])));
        saves.judge = judge;
        for step in 0..60 {
            let texts = (0..random.usize(1..3))
                .map(|_| if random.u8(..5) > 0 { format!("word{step}x") } else { "漢".into() });
            let texts: Vec<_> = texts.collect();
            let edits: Vec<_> = texts
                .into_iter()
                .map(|text| random_edit(&mut random, &saves.document, text))
                .collect();
            saves.save(&edits);
            if random.u8(..8) == 0 {
                // As another process would, which remembers nothing.
                saves.document = MindNode.decode(&saves.bytes).unwrap();
            }
            let fresh = Saves::of(afresh(&saves.document).unwrap());
            for word in (0..=step).map(|earlier| format!("word{earlier}x")) {
                assert_eq!(saves.has(&word), fresh.has(&word), "seed {seed}: {word}");
            }
        }
        (saved, amended) = (saved + 60, amended + saves.amended);
    }
    assert!(amended * 2 > saved, "only {amended} of {saved} were amended");
}

fn widen_and_narrow(judge: Judge) {
    let mut map = fixture::sample(9);
    let filler =
        |count: usize| plist::Value::Array((0..count as i64).map(|n| (n + 1000).into()).collect());
    let others = Saves::of(fixture::encode(&map)).objects().count();
    fixture::set(&mut map, "filler", filler(65_536 - others - 30));
    let mut saves = Saves { judge, ..Saves::of(fixture::encode(&map)) };
    let (parent, mut added, mut widths) =
        (saves.document.children(None).first().copied(), Vec::new(), Vec::new());
    for step in 0..20 {
        if step < 10 {
            added.push(saves.document.fresh_id());
            saves.save(&[Edit::Add { id: added[step], parent, title: format!("n{step}") }]);
        } else {
            saves.save(&[Edit::Remove { id: added[step - 10] }]);
        }
        widths.push(saves.objects().ref_size);
    }
    widths.dedup();
    assert!(widths.starts_with(&[2, 4]) && saves.amended >= 15, "{widths:?}, {}", saves.amended);
}

#[test]
fn text_that_another_writer_left_unreferenced_is_wiped() {
    let mut map = fixture::sample(9);
    fixture::set(&mut map, "left", plist::Value::Array(vec!["a secret".into()]));
    let mut bytes = fixture::encode(&map);
    let (objects, top) = Objects::of(&bytes).unwrap();
    let array = objects.get(objects.value(top, "left").unwrap()).unwrap().offset;
    bytes[array] = 0xa0;
    let mut saves = Saves::of(bytes);
    assert!(saves.has("a secret"));
    saves.save(&[Edit::title(saves.document.children(None)[0], "new")]);
    assert!(saves.amended == 1 && !saves.has("a secret"));
}

#[test]
fn a_damaged_file_that_can_be_read_is_amended_rightly_or_not_at_all() {
    let (whole, mut amended) = (fixture::encode(&fixture::sample(9)), 0);
    for seed in cases(1500) {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.clone());
        bytes[random.usize(..whole.len())] = random.u8(..);
        if MindNode.decode(&bytes).is_ok() {
            let mut saves = Saves::of(bytes);
            saves.save(&[random_edit(&mut random, &saves.document, "new".into())]);
            amended += saves.amended;
        }
    }
    assert!(amended > 100, "only {amended} were amended");
}
