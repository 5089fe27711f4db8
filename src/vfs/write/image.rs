//! The sink of an image.

use std::ops::Range;

use super::sink::{Context, Due, Moment, Saved, Sink};
use super::unsaved::Input;
use crate::document::image;
use crate::document::{self, Edit, NodeId, limits};
use crate::library::{Change, Policy, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::views::fields::Extent;

pub struct ImageSink {
    pub node: NodeId,
    /// It has the name `image.*`, or has attached the node's image itself.
    pub may_replace: bool,
}

impl Sink for ImageSink {
    fn capacity(&self) -> (usize, Error) {
        (limits::IMAGE_BYTES, document::Error::IMAGE_TOO_LONG.into())
    }

    fn check(&mut self, context: &Context<'_>, input: Input<'_>, _: Range<usize>) -> Result<Due> {
        Ok(context.snapshot.document.check_image_start(input.bytes()).map(|()| Due::Later)?)
    }

    fn check_empty(&self, context: &Context<'_>, _: Extent) -> Result<()> {
        if context.policy == Policy::AppendOnly {
            context.map.rehearse(
                &context.snapshot.document,
                &[Edit::SetImage { id: self.node, image: None }],
            )?;
        }
        Ok(())
    }

    fn complete_prefix(
        &mut self,
        _: &Context<'_>,
        input: Input<'_>,
        moment: Moment,
    ) -> Result<Option<usize>> {
        Ok((moment != Moment::Sync || image::is_complete(input.bytes()))
            .then_some(input.bytes().len()))
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        let (bytes, id) = (input.bytes(), self.node);
        let image = context.snapshot.document.attachment(bytes)?;
        let applied = context.map.apply(|snapshot: &Snapshot| {
            let old = snapshot
                .document
                .node(id)?
                .image()
                .and_then(|old| Some((old, snapshot.image_size(old)?)));
            match old {
                Some(_) if !self.may_replace => Err(Error::HasImage),
                Some((old, size))
                    if size == bytes.len() as u64 && context.map.image(old)? == bytes =>
                {
                    Ok(Change::default())
                }
                _ => Ok(Change {
                    images: vec![(image.file_name.clone(), bytes.to_vec())],
                    ..Edit::SetImage { id, image: Some(image.clone()) }.into()
                }),
            }
        })?;
        self.may_replace = true;
        Ok(applied.into())
    }

    fn may_mend(&self, error: &Error, bytes: &[u8]) -> bool {
        error.in_document() == Some(&document::Error::NotAnImage)
            && image::check_start(bytes).is_ok()
    }
}
