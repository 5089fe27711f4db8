//! What of Freeplane's elements is no fact of a node, for a merge and for what a copy would lose.

use super::{node, text};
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
        "@TREE_ID",
        "@CONTENT_ID",
        "@X_COGGLE_POS*",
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
        "@MAX_WIDTH*",
        "@MIN_WIDTH*",
        "@TEXT_ALIGN",
        "@TEXT_SHORTENED",
        "@TEXT_WRITING_DIRECTION",
        "@ALPHA",
        "@BACKGROUND_ALPHA",
        "@BORDER_*",
        "@SHAPE_*",
        "@UNIFORM_SHAPE",
        "@ICON_SIZE",
        "@NUMBERED",
        "@CHILD_NODES_LAYOUT",
        "@COMMON_HGAP_QUANTITY",
        "@VERTICAL_ALIGNMENT",
        "edge",
        "font",
        "attribute_layout",
        "hook/FreeNode",
        "hook/FirstGroupNode",
        "hook/AlwaysUnfoldedNode",
        "hook/NodeConditionalStyles",
        "hook/NodeCss",
        "hook/accessories/plugins/AutomaticLayout*",
        "hook/accessories/plugins/HierarchicalIcons*",
        "hook/accessories/plugins/CreationModificationPlugin*",
        "hook/accessories/plugins/RevisionPlugin*",
    ],
    holds_a_fact: |child| {
        node::task_of(child).is_some() || text::is_rich_title(child) || text::is_note(child)
    },
};

/// Those of an `<arrowlink>`.
pub const ARROW: Extras = Extras {
    ignored: &[
        "@ID",
        "@DESTINATION",
        "@MIDDLE_LABEL",
        "@STARTARROW",
        "@ENDARROW",
        "@STARTINCLINATION",
        "@ENDINCLINATION",
    ],
    styles: &[
        "@SHAPE",
        "@COLOR",
        "@WIDTH",
        "@TRANSPARENCY",
        "@DASH",
        "@FONT_*",
        "@STYLE_REF",
        "@LOCALIZED_STYLE_REF",
        "@EDGE_LIKE",
    ],
    ..EXTRAS
};

/// Those of the `<map>`.
pub const MAP: Extras = Extras {
    ignored: &["@version", "attribute_registry"],
    styles: &["@background_color"],
    ..EXTRAS
};
