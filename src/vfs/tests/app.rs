//! A stand-in for an app or another machine: a copy of a map, in a library of its own.

use std::fs;
use std::path::Path;

use super::*;

pub const FORMATS: [&str; 5] = ["P", "P.xmind", "P.mm", "P.monkeymap", "P.monkeymap.json"];

pub struct App<'a> {
    ours: &'a Rig,
    name: &'a str,
    pub own: Rig,
}

pub fn copy_package(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        let names = fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name());
        names.for_each(|name| copy_package(&from.join(&name), &to.join(name)));
    } else {
        let temporary = to.with_file_name(".being-saved");
        fs::copy(from, &temporary).and_then(|_| fs::rename(temporary, to)).unwrap();
    }
}

impl Rig {
    /// A rig with a map of this name that is made from an outline.
    pub(super) fn holding(name: &str, outline: &str) -> Self {
        let rig = Self::new();
        rig.paths().mkdir(name).unwrap();
        rig.put(&format!("{name}/map.md"), outline);
        rig.wait(3.0);
        rig
    }

    pub(super) fn file_of(&self, name: &str) -> PathBuf {
        Library::map_path(self.vfs.library().root(), name)
    }

    pub(super) fn named(&self, name: &str) -> Arc<Map> {
        self.vfs.library().map(&self.file_of(name))
    }

    /// The outline of a map with its notes, on one line and without IDs.
    pub(super) fn says(&self, name: &str) -> String {
        self.wait(7.0);
        let text = self.read(&format!("{name}/.mindfs/full.md"));
        let noise = regex_lite::Regex::new(r" \[[0-9a-f]{6,}\]| ¶|<!--.*").unwrap();
        noise.replace_all(&text, "").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl<'a> App<'a> {
    pub fn opening(ours: &'a Rig, name: &'a str) -> Self {
        let app = Self { ours, name, own: Rig::new() };
        app.reload();
        app
    }

    pub fn reload(&self) {
        copy_package(&self.ours.file_of(self.name), &self.file());
        // Its own library must take the file as it is.
        let map = self.own.named(self.name);
        let last = map.entries().unwrap().pop().unwrap();
        if last.base.is_some() {
            map.mend().and_then(|()| map.restore(&last)).unwrap();
        }
        self.own.wait(7.0);
    }

    pub fn file(&self) -> PathBuf {
        self.own.file_of(self.name)
    }

    pub fn save(&self) {
        copy_package(&self.file(), &self.ours.file_of(self.name));
        self.ours.pass(7.0);
    }
}
