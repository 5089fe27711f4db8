//! Nodes' images, as they are embedded in a picture or a page.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::document::image::{Attachment, media_type};
use crate::document::{Document, Node, Parent};

/// As base64 this is under the 10 MB that libxml2 allows an attribute.
const EACH_BYTES: u64 = 7 << 20;
const ALL_BYTES: u64 = 48 << 20;

pub struct Image {
    /// A `data:` URL.
    pub url: String,
    /// In points.
    pub size: [f64; 2],
}

/// Those of a branch that a browser can show, as far as there is room for them.
#[derive(Default)]
pub struct Images(HashMap<String, Image>);

impl Images {
    /// `size_of` and `read` take the name of an attachment.
    pub fn of(
        document: &Document,
        branch: Parent,
        size_of: impl Fn(&str) -> Option<u64>,
        read: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Self {
        let mut room = ALL_BYTES;
        let load = |name: &str| {
            room = room.checked_sub(size_of(name).filter(|&size| size <= EACH_BYTES)?)?;
            let bytes = read(name)?;
            let Attachment { display_size, .. } = Attachment::of(&bytes).ok()?;
            let url = format!("data:{};base64,{}", media_type(&bytes)?, STANDARD.encode(&bytes));
            Some((name.into(), Image { url, size: display_size }))
        };
        Self(document.walk(branch).filter_map(|(_, node)| node.image()).filter_map(load).collect())
    }

    pub fn get(&self, node: &Node) -> Option<&Image> {
        self.0.get(node.image()?)
    }
}
