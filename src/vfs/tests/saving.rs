//! Each way in which programs save, under the habits of each back end.

use libc::{EINVAL, ENOSPC, ESTALE};

use super::*;
use crate::fixture::{BOLD, LINK, at};

const NOTE: &str = "M/Main/A/note";
/// It ends inside a character when it is written in pieces of seven bytes.
const NEW: &str = "nouveau 漢字 bold and link\n";

/// Sends what a program's calls become on a back end.
pub struct Program<'a> {
    pub rig: &'a Rig,
}

impl Program<'_> {
    fn habits(&self) -> Habits {
        // The kernel extension sends the same as a client that shares its handles.
        Some(self.rig.vfs.habits()).filter(|&habits| habits != Habits::KEXT).unwrap_or(Habits::NFS)
    }

    /// `open(O_WRONLY | O_CREAT | O_TRUNC)`.
    pub fn open(&self, path: &str) -> File<'_> {
        let (rig, habits) = (self.rig, self.habits());
        if habits == Habits::LINUX {
            return rig.try_open(path, TRUNCATE).unwrap();
        }
        if !rig.has(path) {
            let is_exclusive = habits == Habits::MACFUSE;
            let file = rig
                .try_open(path, Opening { is_exclusive, mode: Some(0o644), ..IN_PLACE })
                .unwrap();
            if habits == Habits::NFS {
                return file;
            }
            // The trace: CREATE 0xa02, SETATTR, GETATTR, RELEASE, OPEN 0x2.
            let ino = file.ino;
            rig.call().getattr(ino).unwrap();
            rig.call().release(ino, file.fh).unwrap();
            return File { vfs: rig.call(), ino, fh: rig.call().open(ino, IN_PLACE).unwrap().0 };
        }
        if habits == Habits::MACFUSE {
            rig.call().truncate(rig.ino(path), None, 0).unwrap();
        }
        let file = rig.try_open(path, IN_PLACE).unwrap();
        (habits == Habits::NFS).then(|| file.truncate(0).unwrap());
        file
    }

    pub fn write(&self, file: &File<'_>, bytes: impl AsRef<[u8]>) {
        for (index, piece) in bytes.as_ref().chunks(9).enumerate() {
            file.write(9 * index, piece).unwrap();
            if self.habits() == Habits::NFS {
                file.sync().unwrap();
            }
        }
    }

    fn save(&self, path: &str) {
        let file = self.open(path);
        // A shell closes a copy of the descriptor, which the NFS client keeps to itself.
        (self.habits() != Habits::NFS).then(|| file.flush().unwrap());
        self.write(&file, NEW);
        file.sync().unwrap();
        file.close().unwrap();
    }

    pub fn try_rename(&self, from: &str, to: &str) -> Result<()> {
        let replacing = match (self.habits() == Habits::MACFUSE, self.rig.has(to)) {
            (true, false) => Replacing::Refused,
            (true, true) => Replacing::Exchanged,
            (false, _) => Replacing::Allowed,
        };
        self.rig.rename_with(from, to, replacing)
    }

    fn rename(&self, from: &str, to: &str) {
        self.try_rename(from, to).unwrap();
    }

    fn remove(&self, path: &str) {
        self.rig.paths().remove(path).unwrap();
    }

    fn through(&self, temporary: &str) {
        self.save(&format!("M/Main/A/{temporary}"));
        self.rename(&format!("M/Main/A/{temporary}"), NOTE);
    }

    fn in_folder(&self, name: &str, put_the_old_away: impl Fn(&str)) {
        let folder = format!("M/Main/A/{name}");
        self.rig.paths().mkdir(&folder).unwrap();
        self.save(&format!("{folder}/note"));
        put_the_old_away(&folder);
        self.rename(&format!("{folder}/note"), NOTE);
        self.rig.remove_tree(&folder).unwrap();
    }
}

type Way = fn(&Program<'_>);

const WAYS: [(&str, Way); 10] = [
    ("a shell, Codex, VS Code", |p| p.save(NOTE)),
    ("Claude Code", |p| p.through("note.tmp.4242.9f86d081")),
    ("sed", |p| p.through("sedAb12Cd")),
    ("BSD sed", |p| p.through(".!4242!note")),
    ("rsync", |p| p.through(".note.Xy12Zw")),
    ("mv from elsewhere", |p| {
        p.remove(NOTE);
        p.save(NOTE);
    }),
    ("vim", |p| {
        p.save("M/Main/A/.note.swp");
        p.save("M/Main/A/4913");
        p.remove("M/Main/A/4913");
        p.rename(NOTE, "M/Main/A/note~");
        p.save(NOTE);
        p.remove("M/Main/A/note~");
        p.remove("M/Main/A/.note.swp");
    }),
    ("Emacs", |p| {
        p.rig.paths().symlink("me@host.42:1", "M/Main/A/.#note").unwrap();
        p.rename(NOTE, "M/Main/A/note~");
        p.save(NOTE);
        p.remove("M/Main/A/.#note");
    }),
    ("TextEdit", |p| {
        p.in_folder("note.sb-0a1b2c3d-AbC123", |folder| p.rename(NOTE, &format!("{folder}/old")))
    }),
    ("Xcode", |p| p.in_folder("(A Document Being Saved By Xcode)", |_| p.remove(NOTE))),
];

#[test]
fn every_way_of_saving_keeps_the_styles_and_leaves_nothing_behind() {
    for (habits, (name, way)) in Habits::ALL.into_iter().flat_map(|b| WAYS.map(|way| (b, way))) {
        let (rig, backend) = (Rig::new().under(habits), habits.name);
        way(&Program { rig: &rig });
        assert_eq!(rig.read(NOTE), NEW, "{name}, {backend}");
        let node = rig.stored_node("A");
        let html = at(&node, "note.text").unwrap().as_string().unwrap();
        assert!(html.contains(BOLD) && html.contains(LINK), "{name}, {backend}: {html}");
        assert_eq!(rig.stored_note("A") + "\n", NEW);
        assert_eq!(
            (rig.ls("M/Main/A"), rig.shape("M").as_str()),
            (vec!["A1".into(), "A2".into()], SHAPE)
        );
        // Removing is a change of its own, and over NFS so is each piece that is synced.
        if ![Habits::NFS, Habits::KEXT].contains(&habits)
            && !["Xcode", "mv from elsewhere"].contains(&name)
        {
            assert_eq!(rig.changes("M"), 1, "{name}, {backend}");
        }
        rig.append(NOTE, "more\n").unwrap();
        rig.wait(100.0);
        rig.transport.close();
        assert_eq!(
            (rig.stored_note("A"), rig.lost(), rig.read(".mindfs/errors")),
            (format!("{NEW}more"), vec![], String::new()),
            "{name}, {backend}"
        );
    }
}

#[test]
fn a_whole_outline_is_one_change_under_each_back_end() {
    for habits in Habits::ALL {
        let (rig, backend) = (Rig::new().under(habits), habits.name);
        let text = rig.read("M/map.md").replace("- A1", "- First");
        rig.rename("M/Main/A/A2", "M/Main/A/Meanwhile").unwrap();
        let program = Program { rig: &rig };
        let file = program.open("M/map.md");
        program.write(&file, &text);
        file.close().unwrap();
        assert_eq!(
            (rig.shape("M").as_str(), rig.changes("M")),
            ("Main(A(First Meanwhile) B C)", 2),
            "{backend}"
        );
    }
}

#[test]
fn truncating_saves_nothing_until_the_last_release() {
    let rig = Rig::new();
    rig.become_process(1, "sh");
    let [first, second] = [(); 2].map(|()| rig.try_open("M/Main/A/text", TRUNCATE).unwrap());
    rig.become_process(2, "cat");
    first.close().unwrap();
    second.flush().unwrap();
    second.sync().unwrap();
    rig.wait(10.0);
    assert_eq!((rig.shape("M").as_str(), rig.read("M/Main/A/text").as_str()), (SHAPE, "A\n"));
    second.close().unwrap();
    assert_eq!(rig.shape("M"), "Main((A1 A2) B C)");
}

#[test]
fn a_truncation_with_no_handle_is_saved_once_no_write_follows() {
    let rig = Rig::new();
    rig.call().truncate(rig.ino("M/Main/B/task"), None, 0).unwrap();
    assert_eq!(rig.changes("M"), 1, "on Linux none can");
    let rig = rig.under(Habits::MACFUSE);
    rig.call().truncate(rig.ino(NOTE), None, 5).unwrap();
    assert_eq!(rig.stored_note("A"), "plain");
    rig.call().truncate(rig.ino(NOTE), None, 0).unwrap();
    assert_eq!((rig.read(NOTE).as_str(), rig.stored_note("A").as_str()), ("", "plain"));
    rig.wait(1.0);
    assert_eq!(rig.stored_note("A"), "");
    assert_eq!(
        errno(rig.call().truncate(rig.ino(NOTE), None, 5)),
        EINVAL,
        "it would be padded with NULs"
    );
}

#[test]
fn opening_to_write_and_closing_changes_nothing() {
    let rig = Rig::new();
    for path in [NOTE, "M/Main/B/task", "M/Main/C/image.png", "M/map.md"] {
        rig.try_open(path, IN_PLACE).unwrap().close().unwrap();
    }
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn a_shorter_or_longer_value_is_neither_padded_nor_cut() {
    let rig = Rig::new();
    for value in ["short\n", "a good deal longer than it was before\n"] {
        let file = rig.try_open(NOTE, IN_PLACE).unwrap();
        file.write(0, value).unwrap();
        file.truncate(value.len()).unwrap();
        file.close().unwrap();
        assert_eq!((rig.read(NOTE), rig.stored_note("A") + "\n"), (value.into(), value.into()));
    }
}

#[test]
fn two_shells_that_replace_a_note_at_once_do_not_mix_their_bytes() {
    for habits in [Habits::LINUX, Habits::MACFUSE] {
        let rig = Rig::new().under(habits);
        let program = Program { rig: &rig };
        let [short, long] = [(); 2].map(|()| program.open(NOTE));
        long.write(0, "a much longer value\n").and(long.close()).unwrap();
        short.flush().and(short.write(0, "short\n")).and(short.close()).unwrap();
        assert_eq!(rig.stored_note("A"), "short", "{}", habits.name);
    }
}

#[test]
fn a_childs_close_does_not_end_the_write() {
    let rig = Rig::new();
    let file = rig.try_open(NOTE, TRUNCATE).unwrap();
    file.write(0, "plain ").unwrap();
    file.flush().unwrap();
    assert_eq!(rig.stored_note("A"), "plain ");
    file.write(6, "bold and link\n").unwrap();
    file.close().unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn a_refused_write_brings_the_old_value_back_whole() {
    let rig = Rig::new();
    let file = rig.try_open(NOTE, TRUNCATE).unwrap();
    file.write(0, "good\n").unwrap();
    file.sync().unwrap();
    assert_eq!(errno(file.write(5, b"\xff\n")), EINVAL);
    assert_eq!(errno(file.write(5, "the rest\n")), EINVAL);
    file.close().unwrap();
    rig.paths().remove("M/Main/B/task").unwrap();
    assert_eq!(errno(rig.echo("M/Main/B/task", "finished\n")), EINVAL);
    rig.paths().remove(NOTE).unwrap();
    rig.put("M/Main/A/note.tmp", b"\xff");
    assert_eq!(errno(rig.rename("M/Main/A/note.tmp", NOTE)), EINVAL);
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn text_that_ends_inside_a_character_fails_at_close_and_is_kept() {
    let rig = Rig::new();
    assert_eq!(errno(rig.save(NOTE, b"cut \xe6\xbc")), EINVAL);
    assert_eq!((rig.changes("M"), rig.lost()), (0, vec!["cut \u{fffd}".into()]));
    assert!(rig.read("M/.mindfs/errors").contains("lost+found"));
}

#[test]
fn a_file_renamed_while_open_keeps_what_is_written_before_and_after() {
    for split in [0, 4] {
        let rig = Rig::new();
        let file = rig.try_open("M/Main/A/note.tmp", TRUNCATE).unwrap();
        file.write(0, &"one two\n"[..split]).unwrap();
        rig.rename("M/Main/A/note.tmp", NOTE).unwrap();
        assert_ne!(rig.stored_note("A"), "");
        file.write(split, &"one two\n"[split..]).unwrap();
        file.close().unwrap();
        assert_eq!(rig.stored_note("A"), "one two");
    }
}

#[test]
fn a_files_inode_travels_with_rename_and_none_is_reused() {
    let rig = Rig::new();
    let (moved, replaced) = (rig.ino(NOTE), rig.ino("M/Main/B/note"));
    rig.rename(NOTE, "M/Main/B/note").unwrap();
    assert_eq!((rig.ino("M/Main/B/note"), rig.has(NOTE)), (moved, false));
    rig.append("M/Main/B/note", "x\n").unwrap();
    assert_eq!(
        [rig.stored_note("A"), rig.stored_note("B")],
        ["plain bold and link", "plain bold and link\nx"]
    );
    rig.vfs.forget(replaced);
    rig.wait(2.0);
    assert!(![moved, replaced].contains(&rig.ino(NOTE)));
    rig.remove_tree("M/Main/A").unwrap();
    assert_eq!(rig.read("M/Main/B/note"), "plain bold and link\nx\n");
}

#[test]
fn removing_text_a_parents_task_and_the_maps_files_changes_nothing() {
    let rig = Rig::new();
    let paths = ["M/Main/A/text", "M/Main/task", "M/map.md", "M/map.svg"];
    paths.iter().for_each(|path| rig.paths().remove(path).unwrap());
    assert!(paths.iter().all(|path| !rig.has(path)) && rig.ls("M") == ["Main"]);
    rig.wait(2.0);
    assert!(paths.iter().all(|path| rig.has(path)));
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn appending_builds_on_the_current_value_but_writing_in_place_is_stale() {
    let rig = Rig::new();
    let [appender, in_place] = [(); 2].map(|()| rig.try_open(NOTE, IN_PLACE).unwrap());
    rig.call().write(appender.ino, appender.fh, None, b"ours\n").unwrap();
    in_place.write(0, "P").unwrap();
    fixture::edit(&rig.package("M"), "A", |node| {
        fixture::set(node, "note", fixture::note("theirs"))
    });
    assert_eq!(errno(in_place.close()), ESTALE);
    appender.close().unwrap();
    assert_eq!(
        (rig.stored_note("A").as_str(), rig.lost()),
        ("theirs\nours", vec!["Plain bold and link\n".into()])
    );

    let late = rig.try_open(NOTE, IN_PLACE).unwrap();
    rig.again(Policy::ReadWrite).put(NOTE, "newer\n");
    rig.pass(1.0);
    assert_eq!(errno(late.write(0, "x")), ESTALE);
}

#[test]
fn one_appenders_bad_line_does_not_cost_another_its_own() {
    let rig = Rig::new();
    let [good, bad] = [(); 2].map(|()| rig.try_open("M/Main/B/note", IN_PLACE).unwrap());
    rig.call().write(good.ino, good.fh, None, b"good\n").unwrap();
    assert_eq!(errno(rig.call().write(bad.ino, bad.fh, None, b"\xff")), EINVAL);
    bad.close().and(good.close()).unwrap();
    assert_eq!(rig.stored_note("B"), "good");
}

#[test]
fn finder_makes_renames_copies_and_deletes_folders() {
    let rig = Rig::new().under(Habits::MACFUSE);
    let mkdir = |path: &str, mode| {
        rig.paths()
            .split(path)
            .and_then(|(dir, name)| rig.call().mkdir(dir, name, mode, 0o022))
            .unwrap()
    };
    mkdir("M/Main/untitled folder", 0o755);
    assert_eq!(rig.read("M/Main/untitled folder/text"), "untitled folder\n");
    rig.rename_with("M/Main/untitled folder", "M/Main/Cafe\u{301}", Replacing::Refused).unwrap();
    mkdir("M/Main/Cafe\u{301}/A", 0o700);
    for name in [".DS_Store", "._note", "text", "note", "task", "tags"] {
        let file = rig.try_open(&format!("M/Main/Cafe\u{301}/A/{name}"), EXCLUSIVE).unwrap();
        let bytes =
            rig.paths().read(&format!("M/Main/A/{name}")).unwrap_or(b"\0\x05\x16\x07".into());
        file.write(0, bytes).and(file.close()).unwrap();
    }
    assert_eq!(rig.ls("M/Main/Cafe\u{301}/A"), [".DS_Store"]);
    assert_eq!(
        rig.again(Policy::ReadOnly).read("M/Main/Caf\u{e9}/A/note"),
        "plain bold and link\n"
    );
    rig.paths()
        .remove("M/Main/Cafe\u{301}/A")
        .and_then(|()| rig.remove_tree("M/Main/Cafe\u{301}"))
        .unwrap();
    assert_eq!((rig.stored(), rig.lost()), (fixture::sample(9), vec![]));
}

#[test]
fn in_a_copy_the_fields_are_absent_until_a_listing_or_two_quiet_seconds() {
    let rig = Rig::new();
    let main = rig.ino("M/Main");
    ["X", "Y"].into_iter().for_each(|name| _ = rig.call().mkdir(main, name, 0o700, 0o022).unwrap());
    rig.ls("M/Main/Y");
    assert!(rig.has("M/Main/Y/text"));
    rig.pass(1.5);
    rig.paths().mkdir("M/Main/X/Child").unwrap();
    rig.pass(1.5);
    assert!(!rig.has("M/Main/X/text"));
    rig.pass(0.5);
    assert!(rig.has("M/Main/X/text"));
}

#[test]
fn a_stray_temporary_file_goes_to_lost_and_found() {
    let rig = Rig::new();
    rig.put("M/Main/note.tmp", "lingers");
    rig.put("M/Main/.DS_Store", "Finder's");
    rig.wait(31.0);
    assert_eq!(
        (rig.lost(), rig.ls("M/Main")),
        (vec!["lingers".into()], ["A", "B", "C", ".DS_Store"].map(String::from).into())
    );
    rig.put("M/Main/B/x.tmp", "in a deleted node");
    rig.paths().remove("M/Main/B").unwrap();
    rig.put("M/Main/#note#", "there at unmount");
    rig.transport.close();
    assert_eq!(
        (rig.lost().len(), rig.read(".mindfs/errors").matches("lost+found").count()),
        (3, 3)
    );
}

#[test]
fn scratch_is_capped() {
    let rig = Rig::new();
    let file = rig.try_open("M/Main/big.tmp", TRUNCATE).unwrap();
    assert_eq!(errno(file.write(200 << 20, "x")), ENOSPC);
}
