//! Real saves on a scratch mount, each checked against the document on disk.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Report;
use crate::cli::failure::Explain;
use crate::cli::{Failure, Result};

const LIMIT: Duration = Duration::from_secs(30);

const MOUNT_REMEDY: &str = if cfg!(target_os = "macos") {
    "enable macFUSE in System Settings > General > Login Items & Extensions > File System Extensions, and do not use sudo; or try the other build (`--features macos-nfs`)"
} else {
    "install the package fuse3, and check that this user may mount FUSE filesystems"
};
const SAVE_REMEDY: &str = "for this kind of change use `mindfs write`, `mkdir`, `mv`, `rm` or `ln`, which need no mount; on a Mac, try the other build (with or without `--features macos-nfs`)";

/// `stored FILE VALUE` waits for the document, read with no mount, to have that value in this node.
const PRELUDE: &str = r#"set -e
offline() { "$MINDFS" --library "$LIBRARY" "$@"; }
within() { n=0; until "$@"; do n=$((n + 1)); [ $n -lt 10 ] || return 1; sleep 0.1; done; }
has() { [ "$(offline cat "/Trial/Main/$NODE/$1" 2>&1)" = "$2" ]; }
stored() { within has "$1" "$2" || { echo "the document's $1 is not '$2'" >&2; exit 1; }; }
fail() { echo "$1" >&2; exit 1; }
mkdir -p "Trial/Main/$NODE"; cd "Trial/Main/$NODE"
"#;

const TRIALS: [(&str, &str); 16] = [
    (
        "mkdir and cat",
        r#"[ "$(cat text)" = "$NODE" ] || fail 'text is wrong'; stored text "$NODE""#,
    ),
    ("echo >", "echo 'a long first value' > note; echo short > note; stored note short"),
    ("echo >>", r#"echo a > note; echo b >> note; stored note "$(printf 'a\nb')""#),
    (
        "a child's close",
        r#"{ echo a; /bin/echo b; echo c; } > note; stored note "$(printf 'a\nb\nc')""#,
    ),
    ("clearing", "echo a > note; : > note; stored note ''"),
    (
        "a refusal reaches the shell",
        "echo done > task; if echo finished > task; then fail 'a bad value exited 0'; fi 2>/dev/null; stored task done",
    ),
    ("sed -i", "echo old > note; sed -i.bak s/old/new/ note; stored note new"),
    (
        "an agent's save",
        r#"printf new > note.tmp.1.ab; mv note.tmp.1.ab note; [ "$(wc -c < note)" -eq 3 ] || fail 'the size is wrong'; stored note new"#,
    ),
    ("vim's save", "echo old > note; mv note note~; echo new > note; rm note~; stored note new"),
    (
        "TextEdit's save",
        "d=note.sb-0a1b2c3d-AbC123; mkdir $d; echo new > $d/note; mv note $d/old; mv $d/note note; rm -r $d; stored note new",
    ),
    (
        "Finder's new folder",
        "mkdir 'untitled folder'; echo x > .DS_Store; mv 'untitled folder' Named; stored Named/text Named",
    ),
    (
        "accents",
        r#"mkdir "$(printf 'Cafe\314\201')"; echo x > "$(printf 'Caf\303\251')/note"; stored Café/note x"#,
    ),
    (
        "ln -s and rm -r",
        "mkdir A A/B C; ln -s ../../C A/B/calls; stored A/B/calls@C/text C; rm -r A; [ ! -e A ] || fail 'A is still there'",
    ),
    ("cp -R", "mkdir A B; echo x > A/note; cp -R A B/; stored B/A/note x"),
    ("map.md", "echo '- [ ] Added' >> .mindfs/map.md; stored Added/task todo"),
    (
        "an outside change",
        r#"cat note; echo x | offline write "/Trial/Main/$NODE/note"; within grep -q x note || fail 'it did not show'"#,
    ),
];

struct Bench<'a> {
    folder: &'a Path,
}

impl Bench<'_> {
    fn shell(&self, script: &str, node: &str, remedy: &str) -> Result<()> {
        let run = || {
            let said = self.folder.join("said");
            let mut command = Command::new("sh");
            command
                .args(["-c", script])
                .current_dir(self.folder)
                .env("NODE", node)
                .env("MINDFS", std::env::current_exe()?);
            command
                .env("LIBRARY", self.folder.join("library"))
                .env("MINDFS_STATE_DIR", self.folder.join("state"));
            let mut child = command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(std::fs::File::create(&said)?)
                .spawn()?;
            let deadline = Instant::now() + LIMIT;
            loop {
                match child.try_wait()? {
                    Some(status) => {
                        return Ok((!status.success())
                            .then(|| std::fs::read_to_string(&said).unwrap_or_default()));
                    }
                    None if Instant::now() > deadline => {
                        return child.kill().map(|()| Some("it did not finish".into()));
                    }
                    None => std::thread::sleep(Duration::from_millis(5)),
                }
            }
        };
        let complaint =
            run().explain("cannot run sh", "check that the temporary folder can be written")?;
        complaint.map_or(Ok(()), |said: String| {
            Err(Failure::new(said.lines().next().unwrap_or("it failed without a word"), remedy))
        })
    }
}

/// The mount ends with this, however the trials go.
impl Drop for Bench<'_> {
    fn drop(&mut self) {
        drop(self.shell(r#""$MINDFS" unmount mount || "$MINDFS" unmount --force mount"#, "", ""));
    }
}

pub fn run(report: &mut Report<'_>) -> Result<()> {
    let folder = tempfile::Builder::new()
        .prefix("mindfs-doctor-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .explain("cannot make a temporary folder", "set TMPDIR")?;
    let bench = Bench { folder: folder.path() };
    let mounted = bench.shell(
        r#"mkdir library && "$MINDFS" --library "$LIBRARY" mount mount --background --allow-older-macos"#,
        "",
        MOUNT_REMEDY,
    );
    if report.outcome("scratch mount", mounted.map(|()| "it answers".into()))? {
        for (index, (name, script)) in TRIALS.iter().enumerate() {
            let outcome = bench.shell(
                &format!("cd mount\n{PRELUDE}{script}"),
                &format!("n{index}"),
                SAVE_REMEDY,
            );
            report.outcome(name, outcome.map(|()| "works".into()))?;
        }
    }
    Ok(())
}
