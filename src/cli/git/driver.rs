//! What git runs for a map: its merge driver, and the text that it compares.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cli::failure::{At, Explain};
use crate::cli::merge::conflict_rows;
use crate::cli::{Failure, Options, Result, output};
use crate::document::Document;
use crate::library::{Library, MapFile, Policy, Settling};
use crate::views::table::count;
use crate::views::whole_text;

/// Of a map that is a folder, git names the main file and nothing else. These are those, each with a name for its map.
const MAIN_FILES: [(&str, &str); 2] =
    [("contents.xml", "map.mindnode"), ("manifest.json", "map.monkeymap")];
const RETRY: &str = "check the room and the permissions of the temporary folder";

/// Git's temporary files. The result goes into `ours`.
#[derive(clap::Args)]
pub struct Files {
    base: PathBuf,
    ours: PathBuf,
    theirs: PathBuf,
    /// Where the map is in the repository
    path: PathBuf,
}

/// The main file that a path ends in, if any, and the name of a map of its kind.
fn kind_of(path: &Path) -> (Option<&'static str>, PathBuf) {
    let text = path.to_string_lossy();
    match MAIN_FILES.iter().find(|(main, _)| text.ends_with(main)) {
        Some((main, name)) => (Some(main), name.into()),
        None if text.ends_with(".monkeymap.json") => (None, "map.monkeymap.json".into()),
        None => {
            (None, Path::new("map").with_extension(path.extension().unwrap_or("mindnode".as_ref())))
        }
    }
}

impl Files {
    /// It merges in a library of its own, so that the result passes the checks of any other change.
    pub fn merge(self, options: &Options) -> Result<()> {
        let shown = self.path.display().to_string();
        let (main, name) = kind_of(&self.path);
        // Objective-C++ has Freeplane's extension.
        if name.ends_with("map.mm")
            && [&self.ours, &self.theirs].iter().all(|file| !starts_with_a_tag(file))
        {
            return self.merge_as_text();
        }
        let scratch = tempfile::tempdir().explain("cannot make a temporary folder", RETRY)?;
        let root = scratch.path().join("library");
        let file = main.iter().fold(root.join(&name), |map, main| map.join(main));
        let copied = fs::create_dir_all(file.parent().unwrap_or(&root))
            .and_then(|()| fs::copy(&self.ours, &file));
        copied.explain("cannot copy the map", RETRY)?;
        let options = Options { state: Some(scratch.path().join("state")), ..options.clone() };
        let library: Library = options.open_at(root, Policy::ReadWrite)?;

        let theirs = MapFile::read(&self.theirs, &name).at(&shown)?;
        // The base is empty if both sides added the file.
        let has_base = self.base.metadata().is_ok_and(|base| base.len() > 0);
        let base = has_base.then(|| MapFile::read(&self.base, &name)).transpose().at(&shown)?;
        let map = library.map(&library.root().join(&name));
        let outcome = map.merge(&theirs, base.as_ref(), Settling::KeepChangedNodes).at(&shown)?;
        fs::copy(&file, &self.ours).explain("cannot hand the map back to git", RETRY)?;
        if outcome.conflicts.is_empty() {
            return Ok(());
        }
        output::note(conflict_rows(&outcome.conflicts).trim_end());
        // Git removes the file of an image or a note by itself, although the node that has it stays.
        if let Some(base) = base.filter(|_| main.is_some()) {
            self.tell_of_files(&outcome.after, &base.document, &theirs.document, "HEAD");
            self.tell_of_files(&outcome.after, &base.document, &outcome.before, "MERGE_HEAD");
        }
        Err(Failure::new(
            format_args!(
                "{shown} has {}; it keeps our values there, and all else is merged",
                count(outcome.conflicts.len(), "conflict")
            ),
            "edit those nodes if you want their values, and then `git add` the map",
        ))
    }

    /// Names the files that the result needs and that `remover` has removed. The other side, `commit`, has them.
    fn tell_of_files(&self, result: &Document, base: &Document, remover: &Document, commit: &str) {
        let format = result.format();
        let images = result.images_not_in(remover).into_iter().filter(|name| base.uses_image(name));
        let kept = base
            .walk(None)
            .filter(|(_, node)| result.get(node.id).is_some() && remover.get(node.id).is_none());
        let notes =
            kept.filter_map(|(_, node)| format.file_of_note(node)).map(|name| ("note", name));
        for (what, name) in
            images.map(|name| ("image", format!("{}{name}", format.attachments()))).chain(notes)
        {
            let file = self.path.with_file_name(name).display().to_string();
            let file = shlex::try_quote(&file).unwrap_or_default();
            output::note(format_args!(
                "Git removes the {what} of a node that stays. Keep it with `git checkout {commit} -- {file}`."
            ));
        }
    }

    fn merge_as_text(&self) -> Result<()> {
        let mut git = Command::new("git");
        git.args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"]).args([
            &self.ours,
            &self.base,
            &self.theirs,
        ]);
        match git.status().explain("cannot run git", "install git")?.success() {
            true => Ok(()),
            false => Err(Failure::new(
                format_args!("{} has conflicts", self.path.display()),
                "it is no map, so it has git's own markers",
            )),
        }
    }
}

fn starts_with_a_tag(file: &Path) -> bool {
    fs::read(file)
        .is_ok_and(|bytes| encoding_rs::UTF_8.decode(&bytes).0.trim_start().starts_with('<'))
}

/// Git's temporary file has the name of the real one. A file that is no map is printed as it is.
pub fn print_text(file: &Path) -> Result<()> {
    let (_, like) = kind_of(file);
    match MapFile::read(file, &like).and_then(|map| Ok((map.members()?, map))) {
        Ok((members, map)) => output::bytes(whole_text::render(&map.document, &members)),
        Err(_) => output::bytes(
            fs::read(file)
                .explain(format_args!("cannot read {}", file.display()), "name a file")?,
        ),
    }
}
