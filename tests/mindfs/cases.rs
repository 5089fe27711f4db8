//! The scripts in `tests/cases`, each at the root of a fresh mount of an empty library.

use std::fs;
use std::path::Path;

use crate::harness::Home;

fn run(script: &str) {
    let home = Home::new();
    fs::remove_dir_all(home.package("M")).unwrap();
    let flags = script.lines().filter_map(|line| line.strip_prefix("# flags: "));
    let mount = home.mount(&flags.flat_map(str::split_whitespace).collect::<Vec<_>>());
    mount.sh(&format!("mkdir ~/scratch; T=~/scratch LIB=~/library STATE=~/state\n{script}"));
}

/// Runs all the scripts of a folder, a few at a time, and fails with the names of those that fail.
fn run_all(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(folder);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let mut failed = Vec::new();
    for some in paths.chunks(4) {
        std::thread::scope(|scope| {
            let start = |path| {
                let thread = std::thread::Builder::new().name(Path::display(path).to_string());
                (
                    path,
                    thread
                        .spawn_scoped(scope, move || run(&fs::read_to_string(path).unwrap()))
                        .unwrap(),
                )
            };
            let threads: Vec<_> = some.iter().map(|path| start(path.as_path())).collect();
            failed.extend(
                threads.into_iter().filter_map(|(path, thread)| thread.join().err().map(|_| path)),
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
