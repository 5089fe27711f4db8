//! What of XMind's topics and sheets is no fact of a node, for a merge and for what a copy would lose.

use crate::formats::shared::{Extras, Item, Syntax};

pub const fn extras(syntax: Syntax) -> Extras {
    Extras {
        syntax,
        lists: &["markers", "marker-refs", "boundaries", "summaries", "extensions"],
        keys: &["markerId", "marker-id", "provider", "id"],
        ignored: &[
            "id",
            "@id",
            "class",
            "title",
            "attributedTitle",
            "titleUnedited",
            "notes",
            "labels",
            "image",
            "xhtml:img",
            "branch",
            "@branch",
            "position",
            "children",
            "relationships",
            "revisionId",
            "@timestamp",
            "@modified-by",
            "@version",
            // It counts the branches on the right.
            "extensions/org.xmind.ui.map.unbalanced",
        ],
        styles: &[
            "style",
            "@style-id",
            "structureClass",
            "@structure-class",
            "customWidth",
            "numbering",
            "childrenNumbering",
        ],
        holds_a_fact: is_task_marker,
    }
}

pub const fn of_a_sheet(syntax: Syntax) -> Extras {
    Extras {
        ignored: &[
            "id",
            "@id",
            "class",
            "title",
            "rootTopic",
            "topic",
            "relationships",
            "revisionId",
            "coreVersion",
            "arrangeableLayerOrder",
            "@timestamp",
            "@modified-by",
        ],
        styles: &[
            "theme",
            "@theme",
            "style",
            "@style-id",
            "settings",
            "sheet-settings",
            "topicPositioning",
            "topicOverlapping",
            "labelSortOrder",
            "compactLayoutModeLevel",
            "floatingTopic*",
            "handDrawnModeActive",
            "extensions/org.xmind.ui.skeleton.structure.style",
        ],
        ..extras(syntax)
    }
}

pub const fn of_a_relationship(syntax: Syntax) -> Extras {
    Extras {
        ignored: &[
            "id",
            "@id",
            "class",
            "title",
            "attributedTitle",
            "titleUnedited",
            "end1Id",
            "end2Id",
            "@end1",
            "@end2",
            "controlPoints",
            "control-points",
            "lineEndPoints",
            "@timestamp",
            "@modified-by",
        ],
        ..extras(syntax)
    }
}

fn is_task_marker(item: Item<'_>) -> bool {
    let mut ids = ["markerId", "marker-id"].into_iter().filter_map(|key| item.attribute(key));
    ids.any(|id| id.starts_with("task-"))
}
