//! Images as attachments: PNG, JPEG, PDF and SVG.

use std::collections::BTreeSet;

use super::format::Fact;
use super::slots::Value;
use super::{Document, Error, Feature, NodeId, Result, limits, new_uuid};

const MAX_DISPLAY_WIDTH: f64 = 300.0;

struct Kind {
    extension: &'static str,
    start: &'static [u8],
    end: &'static [u8],
}

const KINDS: [Kind; 7] = [
    Kind { extension: "png", start: b"\x89PNG\r\n\x1a\n", end: b"IEND\xae\x42\x60\x82" },
    Kind { extension: "jpg", start: b"\xff\xd8\xff", end: b"\xff\xd9" },
    Kind { extension: "pdf", start: b"%PDF-", end: b"%%EOF" },
    Kind { extension: "svg", start: b"<svg", end: b"</svg>" },
    Kind { extension: "svg", start: b"<?xml", end: b"</svg>" },
    Kind { extension: "svg", start: b"<!DOCTYPE svg", end: b"</svg>" },
    Kind { extension: "svg", start: b"<!--", end: b"</svg>" },
];

/// What a node says about its image.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// A new name among the attachments.
    pub file_name: String,
    pub display_size: [f64; 2],
}

impl Attachment {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        check_start(bytes)?;
        let kind =
            KINDS.iter().find(|kind| bytes.starts_with(kind.start)).ok_or(Error::NotAnImage)?;
        let [width, height] = match kind.extension {
            "pdf" => page_size(bytes).unwrap_or([MAX_DISPLAY_WIDTH; 2]),
            "svg" => drawing_size(bytes).ok_or(Error::NotAnImage)?,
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
            file_name: format!("{}.{}", new_uuid(), kind.extension),
            display_size: [width, height].map(|side| (side * scale).round().max(1.0)),
        })
    }
}

/// What a browser has to be told in order to draw the bytes, if they are a picture.
pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match KINDS.iter().find(|kind| bytes.starts_with(kind.start))?.extension {
        "png" => Some("image/png"),
        "jpg" => Some("image/jpeg"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

pub(super) fn extension(file_name: &str) -> &str {
    file_name.rsplit('.').next().unwrap_or_default()
}

/// Refuses bytes that no more bytes could make an image of.
pub fn check_start(bytes: &[u8]) -> Result<()> {
    if bytes.len() > limits::IMAGE_BYTES {
        return Err(Error::IMAGE_TOO_LONG);
    }
    let fits = |kind: &Kind| bytes.iter().zip(kind.start).all(|(a, b)| a == b);
    if KINDS.iter().any(fits) { Ok(()) } else { Err(Error::NotAnImage) }
}

/// Whether the bytes end as their format does, so that no more are likely to come.
pub fn is_complete(bytes: &[u8]) -> bool {
    KINDS
        .iter()
        .any(|kind| bytes.starts_with(kind.start) && bytes.trim_ascii_end().ends_with(kind.end))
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

/// The size that an SVG gives itself, or else a small one. With no `<svg>`, it is none.
fn drawing_size(svg: &[u8]) -> Option<[f64; 2]> {
    const UNSTATED: [f64; 2] = [100.0; 2];
    let tag = svg[memchr::memmem::find(svg, b"<svg")?..].split(|&byte| byte == b'>').next()?;
    let tag = String::from_utf8_lossy(tag);
    let numbers = |name: &str| -> Vec<f64> {
        let mut parts =
            tag.split(['"', '\'']).skip_while(|part| part.split_whitespace().last() != Some(name));
        let value = parts.nth(1).unwrap_or_default().split([' ', ',']);
        value.filter_map(|number| number.trim_end_matches("px").parse().ok()).collect()
    };
    let size = match (&numbers("width=")[..], &numbers("height=")[..], &numbers("viewBox=")[..]) {
        (&[width], &[height], _) | (_, _, &[_, _, width, height]) => [width, height],
        _ => UNSTATED,
    };
    Some(if size.iter().all(|side| (1.0..1e6).contains(side)) { size } else { UNSTATED })
}

impl Document {
    /// Refuses bytes that no more bytes could make an image for this map of.
    pub fn check_image_start(&self, bytes: &[u8]) -> Result<()> {
        self.capabilities.check(Feature::Images)?;
        match KINDS.iter().find(|kind| bytes.starts_with(kind.start)).map(|kind| kind.extension) {
            Some("pdf") => self.capabilities.check(Feature::Pdf)?,
            Some("svg") => self.capabilities.check(Feature::Svg)?,
            _ => {}
        }
        check_start(bytes)
    }

    /// The attachment that these bytes would be in this map.
    pub fn attachment(&self, bytes: &[u8]) -> Result<Attachment> {
        self.check_image_start(bytes)?;
        let image = Attachment::of(bytes)?;
        let named = self.format.image_name(bytes, extension(&image.file_name));
        Ok(Attachment { file_name: named.unwrap_or(image.file_name), ..image })
    }

    pub(super) fn set_image(&mut self, id: NodeId, image: Option<&Attachment>) -> Result<()> {
        match image {
            None if self.node(id)?.image().is_none() => return Ok(()),
            None => {}
            Some(_) => self.capabilities.check(Feature::Images)?,
        }
        self.set(id, Fact::Image(image), None)
    }

    /// The names of the attachments that the map needs.
    pub fn images(&self) -> BTreeSet<&str> {
        self.nodes.images.names().collect()
    }

    pub fn uses_image(&self, name: &str) -> bool {
        self.nodes.images.contains(name)
    }

    /// The images that this map needs and `other` does not.
    pub fn images_not_in<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let images = self.touched_since(other).filter_map(|touch| touch.new?.image());
        images.filter(|name| !other.nodes.images.contains(name)).collect()
    }
}
