//! How a kind of map lies on disk. The store is told this, and knows no more of its format.

use std::path::{Path, PathBuf};

use super::{Container, Pieces};

#[derive(Debug, PartialEq)]
pub struct Shape {
    /// With its dot.
    pub extension: &'static str,
    pub naming: Naming,
    /// What it may be. A new one is the first.
    pub containers: &'static [Container],
    /// In a package, the first of these that is there holds the nodes. A save rewrites it.
    pub mains: &'static [&'static str],
    /// The folders of a package that images may be in.
    pub attachments: &'static [&'static str],
    /// What a version is made of beside its main file.
    pub pieces: Option<Pieces>,
    /// Other kinds of file have its extension, and are told from it by not starting with a tag.
    pub starts_with_a_tag: bool,
}

/// What a map is called, given the name of its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    WithoutExtension,
    AsItIs,
    /// Its app hides it with a dot in front, which is left out.
    Unhidden,
}

impl Shape {
    /// A plain file.
    pub const fn file(extension: &'static str) -> Self {
        Self {
            extension,
            naming: Naming::AsItIs,
            containers: &[Container::File],
            mains: &[],
            attachments: &[],
            pieces: None,
            starts_with_a_tag: false,
        }
    }

    /// The name without the extension, if it has that.
    pub fn stem<'a>(&self, name: &'a str) -> Option<&'a str> {
        let (stem, extension) =
            name.split_at_checked(name.len().checked_sub(self.extension.len())?)?;
        extension.eq_ignore_ascii_case(self.extension).then_some(stem)
    }

    /// What the map in a file of this name is called.
    pub fn map_name<'a>(&self, file_name: &'a str) -> Option<&'a str> {
        let stem = self.stem(file_name)?;
        Some(match self.naming {
            Naming::WithoutExtension => stem,
            Naming::AsItIs => file_name,
            Naming::Unhidden => file_name.strip_prefix('.').unwrap_or(file_name),
        })
    }

    pub(super) fn marker(&self) -> Option<&'static str> {
        self.pieces.as_ref()?.marker
    }

    /// Whether a folder is a map of this shape by what it holds, whatever it is called.
    pub fn is_marked(&self, folder: &Path) -> bool {
        let has = |name: &str| folder.join(name).is_dir();
        self.marker().is_some_and(has) && has(self.first_main())
    }

    /// Where the map with this path is on disk. One that is known by its marker gets an extension in
    /// its path. If it is the library itself, its path is within it.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        if self.marker().is_none() || path.exists() {
            return path.into();
        }
        let beside = path.with_extension("");
        let around = path.parent().filter(|folder| folder.file_name() == beside.file_name());
        let mut places = around.into_iter().chain([&*beside]);
        places.find(|place| self.is_marked(place)).unwrap_or(path).into()
    }

    pub fn may_be_a_folder(&self) -> bool {
        self.containers.contains(&Container::Folder)
    }

    /// What a map of this shape is if it is no folder.
    pub(super) fn single_file(&self) -> Container {
        if self.mains.is_empty() { Container::File } else { Container::Zip }
    }

    pub(super) fn first_main(&self) -> &'static str {
        self.mains.first().copied().unwrap_or_default()
    }
}
