//! What of Freeplane's elements is no fact of a node, for a merge.

use super::node;
use crate::formats::shared::{Extras, Syntax};

pub const EXTRAS: Extras = Extras {
    syntax: Syntax::Xml,
    lists: &[],
    keys: &["TYPE", "NAME", "BUILTIN"],
    ignored: &[
        "@ID",
        "@TEXT",
        "@LOCALIZED_TEXT",
        "@OBJECT",
        "@FORMAT",
        "@TAGS",
        "@FOLDED",
        "@POSITION",
        "@CREATED",
        "@MODIFIED",
        "@HGAP",
        "@VGAP",
        "@VSHIFT",
        "@HGAP_QUANTITY",
        "@VGAP_QUANTITY",
        "@VSHIFT_QUANTITY",
        "@version",
        "richcontent/NODE",
        "richcontent/NOTE",
        "arrowlink",
        "linktarget",
        // Freeplane keeps the zoom and its count of edge colours here, and so changes them at every save.
        "hook/MapStyle",
        "hook/AutomaticEdgeColor",
    ],
    styles: &[
        "@COLOR",
        "@BACKGROUND_COLOR",
        "@STYLE",
        "@STYLE_REF",
        "@LOCALIZED_STYLE_REF",
        "@MAX_WIDTH",
        "@MIN_WIDTH",
        "@TEXT_ALIGN",
        "edge",
        "font",
        "cloud",
    ],
    holds_a_fact: |child| node::task_of(child).is_some(),
};
