//! Images as attachments. The app stores PNG, JPEG and PDF, so mindfs does too.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::id::new_uuid;
use super::value::{Value, dict};
use super::{Document, Error, NodeId, Result, limits};

const MAX_DISPLAY_WIDTH: f64 = 300.0;
/// The `type` of an attachment that is not a sticker.
const IMAGE: i64 = 2;

struct Format {
    extension: &'static str,
    start: &'static [u8],
    end: &'static [u8],
}

const FORMATS: [Format; 3] = [
    Format { extension: "png", start: b"\x89PNG\r\n\x1a\n", end: b"IEND\xae\x42\x60\x82" },
    Format { extension: "jpg", start: b"\xff\xd8\xff", end: b"\xff\xd9" },
    Format { extension: "pdf", start: b"%PDF-", end: b"%%EOF" },
];

/// What a node says about its image.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// A new name in `resources/`.
    pub file_name: String,
    display_size: [f64; 2],
}

impl Attachment {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        check_start(bytes)?;
        let format = FORMATS
            .iter()
            .find(|format| bytes.starts_with(format.start))
            .ok_or(Error::NotAnImage)?;
        let [width, height] = match format.extension {
            "pdf" => page_size(bytes).unwrap_or([MAX_DISPLAY_WIDTH; 2]),
            _ => {
                let size = imagesize::blob_size(bytes).map_err(|_| Error::NotAnImage)?;
                [size.width as f64, size.height as f64]
            }
        };
        if width < 1.0 || height < 1.0 {
            return Err(Error::NotAnImage);
        }
        let scale = (MAX_DISPLAY_WIDTH / width).min(1.0);
        Ok(Self {
            file_name: format!("{}.{}", new_uuid(), format.extension),
            display_size: [width, height].map(|side| (side * scale).round().max(1.0)),
        })
    }
}

/// Refuses bytes that no more bytes could make an image of.
pub fn check_start(bytes: &[u8]) -> Result<()> {
    if bytes.len() > limits::IMAGE_BYTES {
        return Err(Error::IMAGE_TOO_LONG);
    }
    let fits = |format: &Format| bytes.iter().zip(format.start).all(|(a, b)| a == b);
    if FORMATS.iter().any(fits) { Ok(()) } else { Err(Error::NotAnImage) }
}

/// Whether the bytes end as their format does, so that no more are likely to come.
pub fn is_complete(bytes: &[u8]) -> bool {
    FORMATS.iter().any(|format| {
        bytes.starts_with(format.start) && bytes.trim_ascii_end().ends_with(format.end)
    })
}

/// The size of a PDF's first page, unless that is in a compressed stream.
fn page_size(pdf: &[u8]) -> Option<[f64; 2]> {
    const KEY: &[u8] = b"/MediaBox";
    let after = &pdf[pdf.windows(KEY.len()).position(|window| window == KEY)? + KEY.len()..];
    let list = after.trim_ascii_start().strip_prefix(b"[")?.split(|&byte| byte == b']').next()?;
    let list =
        std::str::from_utf8(list).ok()?.split_whitespace().take(4).collect::<Vec<_>>().join(",");
    let [left, bottom, right, top] = Value::from(list.as_str()).as_numbers()?;
    Some([right - left, top - bottom]).filter(|sides| sides.iter().all(|&side| side >= 1.0))
}

impl Document {
    /// The names of the files in `resources/` that the map needs.
    pub fn images(&self) -> BTreeSet<&str> {
        self.nodes.values().filter_map(|node| node.image()).collect()
    }

    /// The images that this map needs and `other` does not. It is quick where they share most nodes.
    pub fn images_not_in(&self, other: &Self) -> BTreeSet<&str> {
        let unshared = self.nodes.iter().filter(|(id, node)| {
            !other.nodes.get(id).is_some_and(|theirs| Arc::ptr_eq(node, theirs))
        });
        let mut images: BTreeSet<_> = unshared.filter_map(|(_, node)| node.image()).collect();
        if !images.is_empty() {
            let theirs = other.images();
            images.retain(|name| !theirs.contains(name));
        }
        images
    }

    pub(super) fn set_image(&mut self, id: NodeId, image: Option<&Attachment>) -> Result<()> {
        let keys = image.map(|Attachment { file_name, display_size: [width, height] }| {
            let size = Value::pair(*width, *height);
            let mut keys = dict!["fileName" => file_name.as_str(), "size" => size, "type" => IMAGE];
            self.version.conform_attachment(&mut keys);
            keys.into()
        });
        self.node_mut(id)?.keys.set_or_remove("attachment", keys);
        Ok(())
    }
}
