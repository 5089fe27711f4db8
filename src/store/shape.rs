//! How a kind of map lies on disk. The store is told this, and knows no more of its format.

use super::Container;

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
    /// A folder of the package whose files are part of what the map says. They are read as a NUL and
    /// a JSON object after the main member, so that they are part of each version too.
    pub notes: Option<&'static str>,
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
            notes: None,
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
