//! Telling a repository which of its files are maps, and what to run for them.
//!
//! All of it goes into the repository's own folder, so it holds on every branch and commits nothing.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cli::failure::Explain;
use crate::cli::{Failure, Result, output};

/// The app rewrites its preview and its view at every save, and either side's will do.
const ATTRIBUTES: [&str; 11] = [
    "*.mindnode merge=mindfs diff=mindfs",
    "**/*.mindnode/contents.xml merge=mindfs diff=mindfs",
    "**/*.mindnode/QuickLook/* merge=mindfs-ours",
    "**/*.mindnode/viewState.plist merge=mindfs-ours",
    "*.xmind merge=mindfs diff=mindfs",
    "*.mm merge=mindfs diff=mindfs",
    "*.opml merge=mindfs diff=mindfs",
    "*.monkeymap.json merge=mindfs diff=mindfs",
    "**/*.monkeymap/manifest.json merge=mindfs diff=mindfs",
    "**/*.monkeymap/nodes/*.md merge=union",
    "**/*.monkeymap/map.md merge=mindfs-ours",
];

fn git(arguments: &[&str]) -> Result<String> {
    let output =
        Command::new("git").args(arguments).output().explain("cannot run git", "install git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(
            format_args!("git says: {}", said.trim()),
            "run this in a git repository",
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

/// This program by its full path, since a git client may have another `PATH`. A link to it that is on
/// the `PATH` outlives an upgrade, so that comes first.
fn program() -> Result<PathBuf> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize());
    let own = own.explain("cannot find this program", "run it by its full path")?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut links = std::env::split_paths(&path).map(|folder| folder.join("mindfs"));
    let link = links
        .find(|link| link.is_absolute() && link.canonicalize().is_ok_and(|target| target == own));
    Ok(link.unwrap_or(own))
}

fn add_attributes(file: &Path) -> std::io::Result<()> {
    let mut bytes = if file.exists() { std::fs::read(file)? } else { Vec::new() };
    for line in ATTRIBUTES {
        if !bytes.split(|&byte| byte == b'\n').any(|own| own.trim_ascii() == line.as_bytes()) {
            bytes.extend((!bytes.is_empty() && !bytes.ends_with(b"\n")).then_some(b'\n'));
            bytes.extend(format!("{line}\n").bytes());
        }
    }
    std::fs::create_dir_all(file.parent().unwrap_or(file))?;
    std::fs::write(file, bytes)
}

pub fn run() -> Result<()> {
    let attributes = PathBuf::from(git(&["rev-parse", "--git-path", "info/attributes"])?);
    let program = program()?.display().to_string();
    let program = shlex::try_quote(&program).explain("cannot name this program", "move it")?;
    // Git quotes the path that it puts in place of `%P`.
    let driver = format!("{} git merge -- %O %A %B %P", program.replace('%', "%%"));
    let settings = [
        ("merge.mindfs.name", "mind maps, by node"),
        ("merge.mindfs.driver", &driver),
        ("merge.mindfs-ours.driver", "true"),
        ("diff.mindfs.textconv", &format!("{program} git text --")),
    ];
    for (key, value) in settings {
        git(&["config", "--local", key, value])?;
    }
    add_attributes(&attributes)
        .explain(format_args!("cannot write {}", attributes.display()), "check its permissions")?;
    output::line(
        "In this repository, git now merges maps by node and shows their changes as outlines.",
    )
}
