//! What each of the two syntaxes calls the same things. A name with `@` is that of an attribute.

use crate::document::Feature;

type Path = &'static [&'static str];

const NO_PDF: (Feature, &str) = (Feature::Pdf, "convert it to PNG or JPEG");

pub struct Names {
    pub format: &'static str,
    pub version: i64,
    pub lacks: &'static [(Feature, &'static str)],
    pub main_member: &'static str,
    pub manifest: &'static str,
    /// The folder of the zip that images are in.
    pub attachments: &'static str,
    pub root_topic: &'static str,
    /// Each has `ID` in the place of its ID.
    pub new_topic: &'static str,
    pub new_relationship: &'static str,
    pub link: Path,
    pub markers: Path,
    pub marker_id: &'static str,
    pub image: &'static str,
    pub image_source: &'static str,
    pub plain_note: Path,
    pub rich_note: Path,
    pub summary_topic: Path,
    pub ends: [Path; 2],
    pub position: [Path; 2],
}

pub const JSON: Names = Names {
    format: "XMind's format",
    version: 9,
    lacks: &[NO_PDF],
    main_member: "content.json",
    manifest: "manifest.json",
    attachments: "resources/",
    root_topic: "rootTopic",
    new_topic: r#"{"id":"ID","class":"topic"}"#,
    new_relationship: r#"{"id":"ID"}"#,
    link: &["@href"],
    markers: &["markers"],
    marker_id: "markerId",
    image: "image",
    image_source: "@src",
    plain_note: &["notes", "plain", "content"],
    rich_note: &["notes", "realHTML", "content"],
    summary_topic: &["@topicId"],
    ends: [&["@end1Id"], &["@end2Id"]],
    position: [&["position", "@x"], &["position", "@y"]],
};

pub const TO_JSON: &str = "make the change in XMind, or copy the map with `mindfs cp` into one that `mindfs new NEW.xmind` has made";

pub const XML: Names = Names {
    format: "XMind 8's format",
    version: 8,
    lacks: &[NO_PDF, (Feature::Svg, "convert it to PNG"), (Feature::Colours, TO_JSON)],
    main_member: "content.xml",
    manifest: "META-INF/manifest.xml",
    attachments: "attachments/",
    root_topic: "topic",
    new_topic: r#"<topic id="ID"/>"#,
    new_relationship: r#"<relationship id="ID"/>"#,
    link: &["@xlink:href"],
    markers: &["marker-refs"],
    marker_id: "marker-id",
    image: "xhtml:img",
    image_source: "@xhtml:src",
    plain_note: &["notes", "plain"],
    rich_note: &["notes", "html"],
    summary_topic: &["@topic-id"],
    ends: [&["@end1"], &["@end2"]],
    position: [&["position", "@svg:x"], &["position", "@svg:y"]],
};

/// The prefixes that mindfs writes in XML, with their namespaces.
pub const NAMESPACES: [(&str, &str); 3] = [
    ("svg", "http://www.w3.org/2000/svg"),
    ("xhtml", "http://www.w3.org/1999/xhtml"),
    ("xlink", "http://www.w3.org/1999/xlink"),
];
