//! What differs between the versions of the format.

use super::theme;
use crate::document::slots::{Dict, Value, dict};
use crate::document::{Capabilities, Document, Error, Feature, Node, Tagging, Tasks, new_uuid};

/// The `version` of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i64);

impl Version {
    pub const NEWEST: Self = Self(9);

    pub fn of(document: &Document) -> Self {
        Self(document.capabilities().version)
    }

    pub fn capabilities(self) -> Capabilities {
        const SAVE_IT: &str = "open the map in MindNode and save it once";
        const NO_SVG: (Feature, &str) = (Feature::Svg, "convert it to PNG or PDF");
        const UPGRADE_IT: &str = "run `mindfs upgrade MAP` (an older app may not open the result), or open the map in MindNode and save it once";
        let read_only = match self.0 {
            ..5 => Some(SAVE_IT),
            _ if self > Self::NEWEST => Some("edit it in MindNode, or look for a newer mindfs"),
            _ => None,
        };
        Capabilities {
            name: format!("MindNode's format version {}", self.0),
            version: self.0,
            read_only,
            lacks: if self.0 < 7 { &[NO_SVG, (Feature::Tags, UPGRADE_IT)] } else { &[NO_SVG] },
            tasks: Tasks::OpenOrClosedOnLeaves,
            tagging: Tagging::Listed,
        }
    }

    pub fn unknown(self) -> Error {
        Error::Unsupported {
            cause: format!("MindNode's format version {} is not supported", self.0),
            hint: "open the map in MindNode Classic and save it, or look for a newer mindfs",
        }
    }

    pub fn has_canvas(self) -> bool {
        self.0 >= 6
    }

    pub fn marks_notes(self) -> bool {
        self.0 < 9
    }

    /// The key of the dictionary that holds the nodes, connections and tags.
    pub fn board_key(self) -> &'static str {
        if self.has_canvas() { "canvas" } else { "mindMap" }
    }

    pub fn mains_key(self) -> &'static str {
        if self.has_canvas() { "mindMaps" } else { "mainNodes" }
    }

    pub fn connections_key(self) -> &'static str {
        if self.0 >= 5 { "crossConnections" } else { "associations" }
    }

    /// Gives a node that is new to a map the keys of this version, and none from other versions.
    pub fn conform_node(self, keys: &mut Dict) {
        let has_note = keys.dict("note").is_some();
        keep_if(self.0 >= 7, keys, dict!["attachmentPosition" => 0, "styleChangedByUser" => false]);
        keep_if(self.0 == 5, keys, dict!["isLeftAligned" => false]);
        keep_if(
            self.marks_notes() && has_note,
            keys,
            dict!["noteIndicatorColor" => theme::NOTE_MARK],
        );
        keys.fill_from(&dict!["hasFoldedSubnodes" => false]);
        self.conform_path(keys);
        if has_note {
            keys.fill_from(&dict!["note" => dict!["visibleOnCanvas" => false]]);
        }
        if let Some(mut attachment) = keys.dict("attachment").cloned() {
            self.conform_attachment(&mut attachment);
            keys.set("attachment", attachment);
        }
    }

    pub fn conform_attachment(self, attachment: &mut Dict) {
        keep_if(self.0 >= 9, attachment, dict!["tintKind" => 0]);
    }

    pub fn conform_path(self, keys: &mut Dict) {
        let mut path = keys.dict("pathStyle").cloned().unwrap_or_default();
        keep_if(self.0 == 5, &mut path, dict!["pathType" => 0]);
        keys.set("pathStyle", path);
    }

    /// Gives a node the layout settings of a main node, like `model`'s, or takes them away.
    pub fn conform_rank(self, node: &mut Node, model: Option<&Node>) {
        let is_main = node.parent.is_none();
        if self.has_canvas() {
            let layout = node.frame.take().or_else(|| model?.frame.clone());
            let mut layout = layout.unwrap_or_default();
            layout.fill_from(&theme::layout());
            keep_if(
                self.0 >= 9,
                &mut layout,
                dict!["layoutOptions" => dict!["layoutSpacing" => 1]],
            );
            node.frame = is_main.then_some(layout);
        } else {
            node.frame = None;
        }
        let settings = dict!["layoutStyle" => 2, "decreasingStrokeWidth" => true];
        keep_if(is_main && !self.has_canvas(), &mut node.slots, settings);
    }

    /// Puts the ends and the way point of a connection where this version has them.
    pub fn conform_connection(self, keys: &mut Dict, start: &str, end: &str) {
        let nested = keys.at(&["layout", "wayPoints"]).and_then(Value::as_list);
        let nested = nested.and_then(|points| points.first()?.as_dict()?.get("wayPointOffset"));
        let offset =
            nested.or(keys.get("wayPointOffset")).cloned().unwrap_or(Value::pair(0.0, -40.0));
        let flat =
            dict!["startNodeID" => start, "endNodeID" => end, "wayPointOffset" => offset.clone()];
        let nested = dict![
            "connectionID" => new_uuid().as_str(),
            "endPoints" => dict![],
            "layout" => dict!["wayPoints" => vec![dict!["wayPointOffset" => offset].into()]],
        ];
        keep_if(self.has_canvas(), keys, nested);
        keep_if(!self.has_canvas(), keys, flat);
        let prefix: &[&str] = if self.has_canvas() { &["endPoints"] } else { &[] };
        keys.set_at(&[prefix, &["startNodeID"]].concat(), start);
        keys.set_at(&[prefix, &["endNodeID"]].concat(), end);
        self.conform_path(keys);
    }
}

/// Adds those of `entries` that are missing if they are wanted, and otherwise removes them all.
fn keep_if(wanted: bool, keys: &mut Dict, entries: Dict) {
    if wanted {
        keys.fill_from(&entries);
    } else {
        entries.iter().for_each(|(key, _)| drop(keys.remove(key)));
    }
}
