//! The scripts in `tests/cases`, each at the root of a fresh mount of an empty library.

use std::fs;
use std::path::Path;

use crate::harness::Home;

/// Linux can take on the habits of each back end, and a Mac has only those of its build.
const HABITS: &[&str] = match (cfg!(target_os = "macos"), cfg!(feature = "macos-nfs")) {
    (false, _) => &["linux", "macfuse", "nfs"],
    (true, false) => &["macfuse"],
    (true, true) => &["nfs"],
};

fn run(path: &Path, habits: &str) {
    let script = fs::read_to_string(path).unwrap();
    if habits != "linux" && script.lines().any(|line| line == "# needs: pids") {
        return println!("SKIPPED {}: {habits} names no process", path.display());
    }
    let home = Home::new();
    fs::remove_dir_all(home.package("M")).unwrap();
    let flags = script.lines().filter_map(|line| line.strip_prefix("# flags: "));
    let flags = flags.flat_map(str::split_whitespace).chain(["--habits", habits]);
    let mount = home.mount(&flags.collect::<Vec<_>>());
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
    let names = format!("T=~/scratch LIB=~/library STATE=~/state SAMPLES='{samples}'");
    mount.sh(&format!("mkdir ~/scratch; {names}\n{script}"));
}

/// Runs all the scripts of a folder, a few at a time, and fails with the names of those that fail.
fn run_all(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(folder);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let runs: Vec<_> =
        HABITS.iter().flat_map(|&habits| paths.iter().map(move |path| (path, habits))).collect();
    let mut failed = Vec::new();
    for some in runs.chunks(4) {
        std::thread::scope(|scope| {
            let start = |(path, habits)| {
                let name = format!("{} under {habits}", Path::display(path));
                let thread = std::thread::Builder::new().name(name.clone());
                (name, thread.spawn_scoped(scope, move || run(path, habits)).unwrap())
            };
            let threads: Vec<_> =
                some.iter().map(|&(path, habits)| start((path.as_path(), habits))).collect();
            failed.extend(
                threads.into_iter().filter_map(|(name, thread)| thread.join().err().map(|_| name)),
            );
        });
    }
    assert!(!paths.is_empty() && failed.is_empty(), "{failed:#?}");
}

#[test]
#[ignore = "needs Python and vim"]
fn no_way_of_saving_loses_an_edit() {
    run_all("saving");
}

#[test]
#[ignore = "needs Python, rsync, zip and unzip"]
fn every_copier_copies_whole() {
    run_all("copying");
}

#[test]
fn undo_works_every_time() {
    run_all("history");
}

#[test]
#[ignore = "needs Python, zip and unzip"]
fn every_format_is_a_map_like_any_other() {
    run_all("formats");
}

#[test]
fn what_is_hard_over_nfs_works_on_every_back_end() {
    run_all("nfs");
}

#[test]
fn markdown_from_elsewhere_arrives_whole() {
    run_all("markdown");
}

#[test]
fn all_that_a_map_holds_is_within_reach() {
    run_all("content");
}
