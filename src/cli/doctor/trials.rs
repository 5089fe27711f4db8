//! What `doctor` tries on its scratch mount, and what to do when that fails.

use crate::cli::mounting::system;

pub struct Trial {
    pub name: &'static str,
    /// For `sh`, in the folder of a fresh node. What it prints is the detail of a success.
    pub script: &'static str,
    /// What a user does in its place.
    pub way_round: &'static str,
}

/// `stored FILE VALUE` waits for the document, read with no mount, to have that value in this node.
pub const PRELUDE: &str = r#"set -e
offline() { "$MINDFS" --library "$LIBRARY" "$@"; }
within() { n=0; until "$@"; do n=$((n + 1)); [ $n -lt 30 ] || return 1; sleep 0.1; done; }
has() { [ "$(offline cat "/Trial/Main/$NODE/$1" 2>&1)" = "$2" ]; }
stored() { within has "$1" "$2" || fail "the document's $1 is not '$2'"; }
fail() { echo "$1" >&2; exit 1; }
shows() {
    within "$@" || fail 'it did not show in 3 s'
    if [ $n -eq 0 ]; then echo 'shows at once'; else echo "shows after about ${n}00 ms"; fi
}
mkdir -p "Trial/Main/$NODE"; cd "Trial/Main/$NODE"
"#;

const WRITE: &str = "write with `mindfs write`, from a folder outside the mount";
const REARRANGE: &str = "use `mindfs mkdir`, `mv`, `rm` and `ln`, from a folder outside the mount";
const READ: &str = "read with `mindfs cat` and `mindfs ls`, from a folder outside the mount";

const fn trial(name: &'static str, way_round: &'static str, script: &'static str) -> Trial {
    Trial { name, script, way_round }
}

pub const TRIALS: [Trial; 22] = [
    trial(
        "mkdir and cat",
        REARRANGE,
        r#"[ "$(cat text)" = "$NODE" ] || fail 'text is wrong'; stored text "$NODE""#,
    ),
    trial(
        "echo >",
        WRITE,
        "echo 'a long first value' > note; echo short > note; stored note short",
    ),
    trial(
        "echo >>",
        "append with `mindfs write -a`, from a folder outside the mount",
        r#"echo a > note; echo b >> note; stored note "$(printf 'a\nb')""#,
    ),
    trial(
        "a child's close",
        WRITE,
        r#"{ echo a; /bin/echo b; echo c; } > note; stored note "$(printf 'a\nb\nc')""#,
    ),
    trial("clearing", "clear a field with `rm`", "echo a > note; : > note; stored note ''"),
    trial(
        "a refusal reaches the shell",
        "read .mindfs/errors after each write",
        "echo done > task; if echo finished > task; then fail 'a bad value exited 0'; fi 2>/dev/null; stored task done",
    ),
    trial("sed -i", WRITE, "echo old > note; sed -i.bak s/old/new/ note; stored note new"),
    trial(
        "an agent's save",
        WRITE,
        r#"printf new > note.tmp.1.ab; mv note.tmp.1.ab note; [ "$(wc -c < note)" -eq 3 ] || fail 'the size is wrong'; stored note new"#,
    ),
    trial(
        "vim's save",
        "give vim `:set backupcopy=yes`",
        "echo old > note; mv note note~; echo new > note; rm note~; stored note new",
    ),
    trial(
        "TextEdit's save",
        "use another editor",
        "d=note.sb-0a1b2c3d-AbC123; mkdir $d; echo new > $d/note; mv note $d/old; mv $d/note note; rm -r $d; stored note new",
    ),
    trial(
        "Finder's new folder",
        REARRANGE,
        "mkdir 'untitled folder'; echo x > .DS_Store; mv 'untitled folder' Named; stored Named/text Named",
    ),
    trial(
        "accents",
        "reach such nodes through .mindfs/id/",
        r#"mkdir "$(printf 'Cafe\314\201')"; echo x > "$(printf 'Caf\303\251')/note"; stored Café/note x"#,
    ),
    trial(
        "ln -s and rm -r",
        REARRANGE,
        "mkdir A A/B C; ln -s ../../C A/B/calls; stored A/B/calls@C/text C; rm -r A; [ ! -e A ] || fail 'A is still there'",
    ),
    trial(
        "cp -R",
        "copy the branch's .mindfs/map.md instead",
        "mkdir A B; echo x > A/note; cp -R A B/; stored B/A/note x",
    ),
    trial("map.md", WRITE, "echo '- [ ] Added' >> .mindfs/map.md; stored Added/task todo"),
    trial(
        "an image",
        "attach it with `mindfs write NODE/image.png < FILE`, from a folder outside the mount",
        r#"printf '%%PDF-1.4 %%%%EOF' > "$LIBRARY.pdf"; cp "$LIBRARY.pdf" paper.pdf; stored image.pdf '%PDF-1.4 %%EOF'"#,
    ),
    trial(
        "a rename onto an existing name",
        REARRANGE,
        r#"mkdir X X/Same Y Y/Same; echo x > X/Same/note; echo y > Y/Same/note
if mv X/Same Y/ 2>/dev/null; then fail 'a node was moved onto another'; fi; stored Y/Same/note y
mv X/Same/note Y/Same/note; stored Y/Same/note x; stored X/Same/note x"#,
    ),
    trial(
        "two depends_on links",
        "name each link in full, as in `ln -s ../B depends_on@B`",
        "mkdir A B C; ln -s ../B A/depends_on; ln -s ../C A/depends_on; stored A/depends_on@B/text B; stored A/depends_on@C/text C",
    ),
    trial(
        "a copy of a map",
        "copy the .mindnode in the library's own folder",
        r#"cd ../../..; mkdir -p One/R/Twin One/R/Other; echo Twin > One/R/Other/text; cp -R One Two
[ "$(offline cat /Two/map.md | grep -c Twin)" -eq 2 ] || fail 'the copy has other nodes'"#,
    ),
    trial(
        "a stray file",
        "keep other files out of the mount; those that it took are in lost+found",
        "if (echo x > Makefile) 2>/dev/null; then fail 'it was accepted, and would be dropped'; fi",
    ),
    trial(
        "an outside change",
        READ,
        r#"cat note; echo x | offline write "/Trial/Main/$NODE/note"; shows grep -q x note"#,
    ),
    trial(
        "a removed name",
        READ,
        r#"mkdir Gone; cat Gone/note; offline rm "/Trial/Main/$NODE/Gone"; shows test ! -e Gone"#,
    ),
];

impl Trial {
    pub fn remedy(&self) -> String {
        let otherwise = if system::is_a_mac() { "; or try another --backend" } else { "" };
        format!("{}{otherwise}; please report it with `mindfs doctor --json`", self.way_round)
    }
}
