//! Real editors and runtimes, each changing one word of a styled note.

use crate::fixture::{self, BOLD, LINK};
use crate::harness::{BOTH_WAYS, Home, SHAPE};

/// Each changes `plain` to `new` in `$F`.
const SAVES: [&str; 15] = [
    r#"new=$(sed s/plain/new/ $F) bash -c 'echo "$new" > $F'"#,
    r#"new=$(sed s/plain/new/ $F) dash -c 'echo "$new" > $F'"#,
    r#"new=$(sed s/plain/new/ $F) zsh -c 'echo "$new" > $F'"#,
    "vim -Nu NONE -i NONE -es -c '%s/plain/new/' -c wq $F",
    "vim -Nu NONE -i NONE -es -c 'set updatecount=1 swapfile writebackup backupskip= backupcopy=no' -c '%s/plain/new/' -c wq $F",
    "vim -Nu NONE -i NONE -es -c 'set writebackup backupskip= backupcopy=yes' -c '%s/plain/new/' -c wq $F",
    r#"(sleep 1; printf '\034plain\rnew\ra\017\r\030'; sleep 1) | TERM=xterm script -qec "nano --ignorercfiles --locking $F" /dev/null > /dev/null"#,
    r#"emacs -Q --batch $F --eval '(let ((backup-enable-predicate (lambda (_) t)) (backup-inhibited nil)) (search-forward "plain") (replace-match "new") (save-buffer))' 2> /dev/null"#,
    "sed_i s/plain/new/ $F",
    "perl -i -pe s/plain/new/ $F",
    "sed s/plain/new/ $F > ~/new; rsync -a ~/new $F",
    "sed s/plain/new/ $F > ~/new; cp ~/new $F",
    r#"python3 -c 'import os, sys, tempfile; f = sys.argv[1]; fd, t = tempfile.mkstemp(dir="."); os.write(fd, open(f, "rb").read().replace(b"plain", b"new")); os.close(fd); os.replace(t, f)' $F"#,
    r#"python3 -c 'import sys; f = open(sys.argv[1], "r+"); t = f.read().replace("plain", "new"); f.seek(0); f.write(t); f.truncate(); f.close()' $F"#,
    r#"node -e 'const fs = require("fs"), f = process.env.F, t = fs.readFileSync(f, "utf8").replace("plain", "new"), tmp = `${f}.tmp.${process.pid}.9f86d081`;
        fs.writeFileSync(tmp, t, {flush: true}); fs.renameSync(tmp, f); if (fs.statSync(f).size != Buffer.byteLength(t) || fs.readFileSync(f, "utf8").split("<!--")[0] != t.split("<!--")[0]) throw 1'"#,
];

/// Runs a save, and checks that it was one change and left nothing behind.
fn save(home: &Home, flags: &[&str], folder: &str, file: &str, script: &str) {
    let mount = home.mount(flags);
    let before = mount.sh("find . | sort");
    mount.sh(&format!("cd {folder}; export F={file}; {script}"));
    assert_eq!(
        mount.sh("find . | sed s/new/plain/ | sort; cat .mindfs/errors"),
        before,
        "{script}"
    );
    drop(mount);
    assert_eq!(home.sh("mindfs log M --json | grep -o '\"kind\":\"change' | wc -l; ls state/lost+found 2> /dev/null || true").trim(), "1", "{script}");
}

#[test]
#[ignore = "needs dash, zsh, vim, nano, emacs, perl, rsync, Python and Node"]
fn each_program_saves_a_note_as_one_change() {
    for (flags, script) in
        BOTH_WAYS.into_iter().flat_map(|flags| SAVES.map(|script| (flags, script)))
    {
        let home = Home::new();
        save(&home, flags, "M/Main/A", "note", script);
        let mut stored = fixture::load(&home.package("M"));
        let html = fixture::at(fixture::titled(&mut stored, "A"), "note.text")
            .unwrap()
            .as_string()
            .unwrap();
        assert!(html.contains(BOLD) && html.contains(LINK), "{script}: {html}");
        assert_eq!(
            (home.note("A").as_str(), home.shape("M").as_str()),
            ("new bold and link", SHAPE),
            "{script}"
        );
    }
}

#[test]
#[ignore = "needs dash, zsh, vim, nano, emacs, perl, rsync, Python and Node"]
fn each_program_saves_an_outline_as_one_change() {
    for script in SAVES {
        let home = Home::new();
        fixture::edit(&home.package("M"), "C", |node| {
            fixture::set(node, "title", fixture::title("plain"))
        });
        save(&home, &[], "M", "map.md", script);
        assert_eq!(home.shape("M"), "Main(A(A1 A2) B new)", "{script}");
    }
}

#[test]
#[ignore = "needs rsync, setfattr and Python"]
fn rsync_copies_a_branch_and_attributes_and_rename_flags_are_taken() {
    let home = Home::new();
    home.mount(&[]).sh(
        r#"cd M/Main; put A/A1/task done; mkdir Later; rsync -a A C Later/; sleep 2.1; diff -r A Later/A; diff -r C Later/C
        setfattr -n user.x -v y note; is .mindfs/errors ''
        swap() { python3 -c 'import ctypes, sys; libc = ctypes.CDLL(None); libc.renameat2(-100, b"note.tmp", -100, b"note", int(sys.argv[1])) and (libc.perror(None), sys.exit(1))' "$1"; }
        put note old; put note.tmp new; fails EEXIST swap 1; swap 2; is note new; is note.tmp old"#,
    );
    assert_eq!(home.note("Main"), "new");
}
