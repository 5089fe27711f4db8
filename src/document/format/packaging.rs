//! The other files of a map. A format whose map is one plain file needs none of this.

use std::time::SystemTime;

use crate::document::{Document, Node, Remarks, Result};

/// A file in a package, by its path there.
pub type Member = (String, Vec<u8>);

/// Gives a member of a package by its path there, if there is one.
pub type ReadMember<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

pub trait Packaging {
    /// The other members of a new package.
    fn members(&self, _now: SystemTime) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }

    /// The other members that must change when these come and go, such as a manifest.
    fn members_after(
        &self,
        _: &Document,
        _added: &[&str],
        _removed: &[&str],
        _: ReadMember<'_>,
    ) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }

    /// The files that are made anew from each version.
    fn derived(&self, _: &Document) -> Vec<Member> {
        Vec::new()
    }

    /// The file in the package that has a node's note, if that is kept apart.
    fn file_of_note(&self, _: &Node) -> Option<String> {
        None
    }

    /// The names of those files of nodes that are as they would be in the middle of a save.
    fn half_saved(&self, _: &Document) -> Vec<String> {
        Vec::new()
    }

    /// Refuses a package whose other members say that it cannot be read.
    fn check_members(&self, _: ReadMember<'_>) -> Result<()> {
        Ok(())
    }

    /// What the other members say of the nodes.
    fn remarks(&self, _: ReadMember<'_>) -> Remarks {
        Remarks::new()
    }

    /// The member that holds the nodes, if the format has a package.
    fn main_member(&self) -> &'static str {
        ""
    }

    /// The folder of the package that images are in.
    fn attachments(&self) -> &'static str {
        "resources/"
    }

    /// Whether a member shows or recalls the map as a whole, and so has no place in a copy of a part.
    fn is_about_the_whole(&self, _member: &str) -> bool {
        false
    }

    /// What an image with these bytes must be called, if any new name will not do.
    fn image_name(&self, _bytes: &[u8], _extension: &str) -> Option<String> {
        None
    }

    /// Whether something other than the image of a node needs this attachment.
    fn needs_attachment(&self, _: &Document, _name: &str) -> bool {
        false
    }

    /// Makes a version that was read from one kind of container right for a zip, or for another kind.
    fn repack(&self, _: &mut Document, _is_zip: bool) {}

    /// Whether this member of a package must go along when the map changes its version.
    fn changes_with_version(&self, _member: &str) -> bool {
        false
    }

    /// Those of these members that [`Self::upgrade`] changes, as they are to be.
    fn upgrade_members(&self, _: &[Member]) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }
}
