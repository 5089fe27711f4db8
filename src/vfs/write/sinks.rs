//! Which sink each kind of file has.

use super::field::ValueSink;
use super::image::ImageSink;
use super::outline::OutlineSink;
use super::sink::Sink;
use super::special::{PictureSink, RemoverSink};
use crate::document::Node;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content::Contents;
use crate::vfs::tree::inodes::{File, Role, View};
use crate::vfs::tree::lookup;
use crate::vfs::tree::namespace::Tree;
use crate::views::fields::Field;
use crate::views::names;
use crate::views::outline::Detail;

/// `model` is the node whose styles a text is to keep, if that is not the node as it is.
pub fn sink_for(
    tree: &mut Tree<'_>,
    contents: &Contents,
    file: &File,
    caller: &Caller,
    model: Option<Node>,
) -> Result<Box<dyn Sink>> {
    let Some(place) = tree.inodes.place(file.dir) else { return Err(Error::Generated) };
    // An empty value may be saved later than the next call of a copy.
    if let Role::Field(field @ (Field::Text | Field::Note | Field::Tags)) = file.role {
        tree.new_folders.note_written(file.dir, field, tree.now());
    }
    Ok(match (&file.role, place.node) {
        (Role::Image(name), Some(node)) => {
            let may_replace = names::is_image_name(name);
            if !may_replace && lookup::image(tree, file.dir).is_some() {
                return Err(Error::HasImage);
            }
            Box::new(ImageSink { node, may_replace })
        }
        (Role::Outline(detail), _) => Box::new(OutlineSink::new(place.node, *detail)),
        (Role::Field(_) | Role::Property(_) | Role::Tag(_), node) => {
            Box::new(ValueSink { node, role: file.role.clone(), model })
        }
        (Role::Remover, Some(node)) => Box::new(RemoverSink(node)),
        (Role::View(View::Picture), None) if file.dir == place.map => {
            let outline = File { dir: file.dir, role: Role::Outline(Detail::Brief) };
            if !tree.may_be_copying(file.dir, caller)
                && !contents.echoes.is_recent(&outline, tree.now())
            {
                return Err(Error::Generated);
            }
            Box::new(PictureSink)
        }
        _ => return Err(Error::Generated),
    })
}
