//! The reference model against a real mount, with the kernel's caches in between.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use crate::fixture::{self, Kind};
use crate::harness::{Home, MINDFS, Mount};
use crate::model::{self, Action, Outcome, Subject};

impl Subject for Mount<'_> {
    fn package(&self) -> PathBuf {
        self.home.package("M")
    }

    fn attempt(&self, action: Action<'_>) -> Outcome {
        let at = |path: &str| self.point.join("M").join(path);
        let command = |arguments: &[&str]| {
            let output = self.home.command(MINDFS).args(arguments).output().unwrap();
            self.let_time_pass();
            output
                .status
                .success()
                .then_some(())
                .ok_or_else(|| std::io::Error::other(String::from_utf8_lossy(&output.stderr)))
        };
        let result = match action {
            Action::Mkdir(path) => fs::create_dir(at(path)),
            Action::Write(path, text) => fs::write(at(path), text),
            Action::Append(path, text) => fs::File::options()
                .append(true)
                .open(at(path))
                .and_then(|mut file| file.write_all(text.as_bytes())),
            Action::Rename(from, to) => fs::rename(at(from), at(to)),
            Action::Link(target, path) => std::os::unix::fs::symlink(target, at(path)),
            // To the model this is one change, which `rm -r` through the mount is not.
            Action::RemoveTree(path) => command(&["rm", "-r", &at(path).to_string_lossy()]),
            Action::CopyMap(name, way) => {
                let tar = format!("mkdir {name}; tar cf - -C M . | tar xf - -C {name}");
                self.sh(
                    &[format!("cp -R M {name}"), format!("cp -a M {name}"), tar][way as usize % 3]
                );
                Ok(())
            }
            Action::Undo => command(&["undo", "M", "--one"]),
        };
        result.map_err(|error| error.to_string())
    }

    fn let_time_pass(&self) {
        // This lookup has the mount look at the library at once.
        drop(self.point.join(".mindfs/.refresh").metadata());
    }

    fn list(&self, path: &str) -> Vec<String> {
        let names = fs::read_dir(self.point.join("M").join(path))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| !["text", "note", "task", "tags"].contains(&name.as_str())).collect()
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.point.join("M").join(path)).unwrap()
    }
}

#[test]
fn random_sequences_through_a_mount_agree_with_the_model() {
    let run = |seed: u64| {
        let home = Home::new();
        fixture::write(&home.package("M"), Kind::Folder, model::start(seed));
        let flags: &[&str] = if seed < 10 { &[] } else { &["--append-only"] };
        let end = model::run(&home.mount(flags), seed, 20, !flags.is_empty());
        end.check(&home.mount(&[])).unwrap();
    };
    std::thread::scope(|scope| (0..14).for_each(|seed| _ = scope.spawn(move || run(seed))));
}
