//! The scripts in `tests/cases`, each at the root of a fresh mount of an empty library.
//!
//! `MINDFS_CASES` narrows them to those whose names start with it, as `saving/` or `saving/vim` does.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::harness::Home;

/// Linux can take on the habits of each back end. A Mac has those of the one that it mounts with.
const HABITS: &[&str] =
    if cfg!(target_os = "macos") { &["macfuse"] } else { &["linux", "macfuse", "nfs", "kext"] };

/// What a case may run only if a `# needs:` line names it.
const PROGRAMS: [&str; 6] = ["git", "python3", "rsync", "unzip", "vim", "zip"];

/// A case mostly waits. With many more at once, one could stall for long enough that its mount
/// takes a copy or a save to have ended.
const CASES_PER_CORE: usize = 4;

struct Case {
    /// The path below `tests/cases`.
    name: String,
    script: String,
}

impl Case {
    /// The words of the lines that start with `heading`.
    fn header(&self, heading: &str) -> impl Iterator<Item = &str> {
        let lines = self.script.lines().filter_map(move |line| line.strip_prefix(heading));
        lines.flat_map(str::split_whitespace)
    }

    fn needs(&self, what: &str) -> bool {
        self.header("# needs: ").any(|need| need == what)
    }

    fn needs_a_program(&self) -> bool {
        PROGRAMS.iter().any(|program| self.needs(program))
    }

    fn run(&self, habits: &str) {
        if habits != "linux" && self.needs("pids") {
            return println!("SKIPPED {}: {habits} names no process", self.name);
        }
        let home = Home::new();
        fs::remove_dir_all(home.package("M")).unwrap();
        let flags: Vec<_> = self.header("# flags: ").chain(["--habits", habits]).collect();
        let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
        let names = format!("T=~/scratch LIB=~/library STATE=~/state SAMPLES='{samples}'");
        let refusals: String = PROGRAMS
            .iter()
            .filter(|program| !self.needs(program))
            .map(|name| format!("{name}() {{ echo 'add \"# needs: {name}\"' >&2; kill $$; }}\n"))
            .collect();
        home.mount(&flags).sh(&format!("mkdir ~/scratch; {names}\n{refusals}{}", self.script));
    }
}

fn chosen_cases() -> Vec<Case> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let start = std::env::var("MINDFS_CASES").unwrap_or_default();
    let mut cases: Vec<_> = list(&top)
        .filter(|path| path.is_dir())
        .flat_map(|folder| list(&folder))
        .map(|path| Case {
            name: path.strip_prefix(&top).unwrap().display().to_string(),
            script: fs::read_to_string(&path).unwrap(),
        })
        .filter(|case| case.name.starts_with(&start))
        .collect();
    assert!(!cases.is_empty(), "no case's name starts with {start:?}");
    cases.sort_by(|one, other| one.name.cmp(&other.name));
    cases
}

/// Runs each case under each back end's habits, and fails with the names of those that fail.
fn run_all(cases: &[Case]) {
    let runs: Vec<_> =
        HABITS.iter().flat_map(|&habits| cases.iter().map(move |case| (case, habits))).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut failed = Vec::new();
        while let Some(&(case, habits)) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
            // A panic ends only this thread, and is printed with its name.
            let name = format!("{} under {habits}", case.name);
            let named = thread::Builder::new().name(name.clone());
            thread::scope(|scope| {
                if named.spawn_scoped(scope, || case.run(habits)).unwrap().join().is_err() {
                    failed.push(name);
                }
            });
        }
        failed
    };
    let width = CASES_PER_CORE * thread::available_parallelism().unwrap().get();
    let failed: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..width).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(failed.is_empty(), "{failed:#?}");
    println!("{} cases under the habits of {}", cases.len(), HABITS.join(", "));
}

#[test]
fn each_case_that_needs_only_a_shell_passes() {
    let mut cases = chosen_cases();
    cases.retain(|case| !case.needs_a_program());
    run_all(&cases);
}

#[test]
#[ignore = "needs git, Python, rsync, unzip, vim and zip"]
fn each_case_that_needs_another_program_passes() {
    let mut cases = chosen_cases();
    cases.retain(Case::needs_a_program);
    run_all(&cases);
}

#[test]
#[should_panic(expected = "undeclared under")]
fn a_case_that_runs_a_program_without_naming_it_fails() {
    run_all(&[Case { name: "undeclared".into(), script: "python3 -c '' || true".into() }]);
}
