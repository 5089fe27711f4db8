//! The kinds of file that are maps: how each lies on disk, which format it has, and what it is called.

use std::path::{Path, PathBuf};

use super::{Error, Library, Result};
use crate::document::{Document, Format};
use crate::formats;
use crate::store::{Container, Naming, Package, Pieces, Shape};

pub(super) struct FileKind {
    pub shape: Shape,
    pub format: &'static dyn Format,
}

/// The first is that of a map whose name has no extension.
static KINDS: [FileKind; 7] = [
    FileKind {
        shape: Shape {
            naming: Naming::WithoutExtension,
            containers: &[Container::Folder, Container::Zip],
            mains: &["contents.xml"],
            attachments: &["resources/"],
            ..Shape::file(".mindnode")
        },
        format: formats::DEFAULT,
    },
    FileKind {
        shape: Shape {
            containers: &[Container::Zip],
            mains: &["content.json", "content.xml"],
            attachments: &["resources/", "attachments/"],
            ..Shape::file(".xmind")
        },
        format: formats::XMIND,
    },
    FileKind {
        shape: Shape { starts_with_a_tag: true, ..Shape::file(".mm") },
        format: formats::FREEPLANE,
    },
    FileKind { shape: Shape::file(".opml"), format: formats::OPML },
    FileKind {
        shape: Shape {
            naming: Naming::Unhidden,
            containers: &[Container::Folder],
            mains: &["manifest.json"],
            pieces: Some(Pieces { folder: "nodes", derived: Some("map.md"), marker: None }),
            ..Shape::file(".monkeymap")
        },
        format: formats::MONKEY_MAP,
    },
    FileKind {
        shape: Shape { naming: Naming::Unhidden, ..Shape::file(".monkeymap.json") },
        format: formats::MONKEY_MAP_FILE,
    },
    FileKind {
        shape: Shape {
            containers: &[Container::Folder],
            mains: &["nodes"],
            pieces: Some(Pieces { folder: "nodes", derived: None, marker: Some(".mindgraph") }),
            ..Shape::file(".mindgraph")
        },
        format: formats::MINDGRAPH,
    },
];

pub(super) fn shapes() -> [&'static Shape; 7] {
    KINDS.each_ref().map(|kind| &kind.shape)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl FileKind {
    /// The kind whose extension a name has.
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.shape.stem(name).is_some())
    }

    /// The kind that a folder is by what it holds.
    pub fn marking(folder: &Path) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.shape.is_marked(folder))
    }

    pub fn of(map: &Path) -> &'static Self {
        Self::named(&file_name(map)).unwrap_or(&KINDS[0])
    }

    /// That of a package, whose place on disk need not have its extension.
    pub fn of_package(package: &Package) -> &'static Self {
        KINDS.iter().find(|kind| kind.shape == *package.shape).unwrap_or(&KINDS[0])
    }

    pub fn package(&'static self, path: &Path) -> Package {
        Package { path: self.shape.place_of(path), shape: &self.shape }
    }

    /// A map with no nodes, for this path.
    pub fn blank(&self, map: &Path) -> Result<Document> {
        Ok(self.format.blank_named(&self.stem(map))?)
    }

    /// The name of a map's file without its extension, and without the dot that hides it.
    pub fn stem(&self, map: &Path) -> String {
        let name = file_name(map);
        let name = self.shape.map_name(&name).unwrap_or(&name);
        let is_bare = self.shape.naming == Naming::WithoutExtension;
        self.shape.stem(name).filter(|_| !is_bare).unwrap_or(name).into()
    }
}

impl Library {
    /// Whether what is at this path, or would be made there, is a map.
    pub fn is_map_path(path: &Path) -> bool {
        FileKind::named(&file_name(path))
            .is_some_and(|kind| kind.shape.may_be_a_folder() || !path.is_dir())
    }

    /// Whether a folder of this name on disk would be a map.
    pub fn is_package_name(name: &str) -> bool {
        FileKind::named(name).is_some_and(|kind| kind.shape.may_be_a_folder())
    }

    /// Whether this is the name of a package that no map is listed under.
    pub fn is_hidden_extension(name: &str) -> bool {
        KINDS[0].shape.stem(name).is_some()
    }

    /// Where a map of this name is in a folder, or would be made. Its extension picks the format,
    /// unless a MindNode map is called so.
    pub fn map_path(folder: &Path, name: &str) -> PathBuf {
        let is_there = |path: &Path| FileKind::of(path).package(path).exists();
        let (bare, own) = (Self::bare_map_path(folder, name), folder.join(name));
        match FileKind::named(name).map(|kind| kind.shape.naming) {
            None | Some(Naming::WithoutExtension) => bare,
            Some(_) if is_there(&bare) => bare,
            Some(Naming::Unhidden) if !is_there(&own) => {
                own.with_file_name(format!(".{}", file_name(&own)))
            }
            Some(_) => own,
        }
    }

    /// Where a MindNode map of this name would be.
    pub fn bare_map_path(folder: &Path, name: &str) -> PathBuf {
        let shape = &KINDS[0].shape;
        folder.join(format!("{}{}", shape.stem(name).unwrap_or(name), shape.extension))
    }

    /// Where the map at `old` is to be under a new name, which must not stand for another format.
    pub fn renamed_path(old: &Path, folder: &Path, name: &str) -> Result<PathBuf> {
        let (kind, old_name) = (FileKind::of(old), file_name(old));
        let extension = |name: &str| {
            FileKind::named(name).map_or(KINDS[0].shape.extension, |kind| kind.shape.extension)
        };
        let listed = kind.shape.map_name(&old_name).unwrap_or(&old_name);
        if ![kind.shape.extension, extension(listed)].contains(&extension(name)) {
            return Err(Error::OtherFormat(name.into()));
        }
        Ok(match kind.shape.naming {
            Naming::WithoutExtension => Self::bare_map_path(folder, name),
            Naming::Unhidden if old_name.starts_with('.') => folder.join(format!(".{name}")),
            _ => folder.join(name),
        })
    }

    /// The path of a map or a folder within the library, as the mount shows it.
    pub fn name_of(&self, path: &Path) -> String {
        let root = self.root();
        let top = if self.is_one_map() { root.parent().unwrap_or(root) } else { root };
        let (path, name) = (path.strip_prefix(top).unwrap_or(path), file_name(path));
        let listed = FileKind::of(path).shape.map_name(&name);
        listed
            .map_or_else(|| path.into(), |name| path.with_file_name(name))
            .to_string_lossy()
            .into()
    }
}
