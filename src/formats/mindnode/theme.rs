//! How new things look: a new map and its theme, and a new node in any map.

use std::sync::LazyLock;
use std::time::SystemTime;

use plist::stream::{BinaryWriter, XmlWriter};

use super::font::Font;
use super::node::{self, branch_colour, fill_colour};
use super::write::write_value;
use super::{MindNode, Version};
use crate::document::colour::PALETTE;
use crate::document::format::Member;
use crate::document::slots::{Dict, Value, dict};
use crate::document::{Builder, Colour, Document, Error, Node, NodeId, Parent, Result, new_uuid};

pub const NOTE_MARK: Colour = Colour::rgb(0xfff7d6);
const CANVAS: Colour = Colour::rgb(0xfbfaf7);
const MAIN_FILL: Colour = Colour::rgb(0x2f4057);

/// The `shapeType` of a line under the title, and of a rounded box.
const LINE: i64 = 0;
const ROUNDED: i64 = 2;
const BRANCH_WIDTH: f64 = 6.0;

fn stroke(colour: Colour, width: f64) -> Dict {
    dict!["color" => colour, "dash" => 0, "width" => width]
}

fn shape(kind: i64, fill: Colour, border: Dict) -> Dict {
    dict!["shapeType" => kind, "fillColor" => fill, "borderStrokeStyle" => border]
}

fn main_font() -> Font {
    Font { colour: Colour::WHITE, size: 24.0, alignment: Some(1), ..Font::default() }
}

fn main_style() -> Dict {
    dict![
        "pathStyle" => dict!["strokeStyle" => stroke(MAIN_FILL, BRANCH_WIDTH)],
        "shapeStyle" => shape(ROUNDED, MAIN_FILL, stroke(MAIN_FILL, 1.0)),
    ]
}

static FIRST_BRANCH_STYLE: LazyLock<Dict> = LazyLock::new(|| {
    let colour = PALETTE[0];
    dict![
        "pathStyle" => dict!["strokeStyle" => stroke(colour, BRANCH_WIDTH)],
        "shapeStyle" => shape(LINE, CANVAS, stroke(colour, 4.0)),
    ]
});

pub fn label_font() -> Font {
    Font { size: 14.0, alignment: Some(1), ..Font::default() }
}

pub fn connection() -> Dict {
    let mut line = stroke(Colour::rgb(0x7b8494), 2.0);
    line.set("dash", 1);
    dict!["arrowStyle" => dict!["startArrow" => 0, "endArrow" => 1], "pathStyle" => dict!["strokeStyle" => line]]
}

pub fn layout() -> Dict {
    dict!["layoutStyle" => 2, "branchType" => 0, "branchWidthType" => 1, "styleAdjustmentType" => 0]
}

pub fn print_info() -> Dict {
    dict![
        "NSFirstPage" => 1,
        "NSLastPage" => i64::from(i32::MAX),
        "NSPrintAllPages" => true,
        "NSOrientation" => 0,
        "NSScalingFactor" => 1.0,
        "NSHorizontallyCentered" => true,
        "NSVerticallyCentered" => true,
        // The misspelling is AppKit's.
        "NSHorizonalPagination" => 2,
        "NSVerticalPagination" => 0,
    ]
}

/// A map of the newest version, with no nodes.
pub fn new_map() -> Result<Document> {
    let envelope = dict![
        "version" => Version::NEWEST.0,
        "typeOptions" => 0,
        "NSPrintInfo" => print_info(),
        "canvas" => dict!["color" => CANVAS],
    ];
    let document =
        Builder::new(&MindNode, Version::NEWEST.capabilities(), envelope).finish(node::is_blank);
    let blank = styled_node(&document, document.fresh_id(), None, "")?;
    Ok(document.with_blank(blank))
}

/// A node for this place, looking like its last sibling or else its parent. It has no position.
pub fn styled_node(document: &Document, id: NodeId, parent: Parent, title: &str) -> Result<Node> {
    let sibling = document.children(parent).last().and_then(|&id| document.get(id));
    let model = sibling.or(parent.map_or(document.stored_mains().next(), |id| document.get(id)));
    let mut keys = dict!["nodeID" => node::stored(id), "location" => Value::pair(0.0, 0.0)];
    let mut font = model.map_or_else(main_font, node::font);
    for key in ["pathStyle", "shapeStyle"] {
        keys.set_or_remove(
            key,
            model.and_then(|model| model.slots.dict(key)).cloned().map(Value::Dict),
        );
    }
    match parent.map(|id| document.node(id)).transpose()? {
        None => keys.fill_from(&main_style()),
        Some(main) if main.parent.is_none() => first_level(main, sibling, &mut keys, &mut font),
        Some(parent) if sibling.is_none() && tapers(document, parent.id) => {
            let path = ["pathStyle", "strokeStyle", "width"];
            let width = keys.at(&path).and_then(Value::as_real).unwrap_or(BRANCH_WIDTH);
            keys.set_at(&path, (width - 1.0).max(1.0));
        }
        Some(_) => {}
    }
    keys.fill_from(&FIRST_BRANCH_STYLE);
    keys.set("title", font.title(title, 300.0));
    Version::of(document).conform_node(&mut keys);
    let mut node = Node::new(id, parent, node::facts(&keys)?, keys);
    Version::of(document).conform_rank(&mut node, model);
    Ok(node)
}

/// Whether the branches of this node's tree get thinner with each level.
fn tapers(document: &Document, id: NodeId) -> bool {
    document.lineage(id).last().is_some_and(|main| match &main.frame {
        Some(layout) => layout.get("branchWidthType") == Some(&1.into()),
        None => main.slots.get("decreasingStrokeWidth") == Some(&true.into()),
    })
}

/// In a map with our theme each branch gets the next colour. In any other, the first branch still
/// needs a colour: a main node's own line is never drawn, and is often invisible.
fn first_level(main: &Node, sibling: Option<&Node>, keys: &mut Dict, font: &mut Font) {
    let index_of = |node: &Node| {
        PALETTE.iter().position(|c| Some(c.hex()) == branch_colour(node).map(Colour::hex))
    };
    let has_our_theme = fill_colour(main).map(Colour::hex) == Some(MAIN_FILL.hex());
    match sibling {
        None if has_our_theme => {
            *font = Font::default();
            FIRST_BRANCH_STYLE.iter().for_each(|(key, style)| keys.set(key, style.clone()));
        }
        None => keys.set_at(&["pathStyle", "strokeStyle"], stroke(PALETTE[0], BRANCH_WIDTH)),
        Some(sibling) => {
            if let Some(index) = index_of(sibling).filter(|_| has_our_theme) {
                let colour = PALETTE[(index + 1) % PALETTE.len()];
                keys.set_at(&["pathStyle", "strokeStyle", "color"], colour);
                keys.set_at(&["shapeStyle", "borderStrokeStyle", "color"], colour);
            }
        }
    }
}

/// The members of a new package other than its `contents.xml`, by name.
pub fn package_members(now: SystemTime) -> Result<Vec<Member>> {
    let metadata = dict!["id" => new_uuid().as_str(), "title" => "mindfs", "author" => "mindfs", "version" => 4];
    let [mut style_bytes, mut metadata_bytes, mut view_bytes] = [const { Vec::new() }; 3];
    write_value(&style().into(), &mut XmlWriter::new(&mut style_bytes)).map_err(Error::damaged)?;
    write_value(&metadata.into(), &mut XmlWriter::new(&mut metadata_bytes))
        .map_err(Error::damaged)?;
    write_value(&view_state(now).into(), &mut BinaryWriter::new(&mut view_bytes))
        .map_err(Error::damaged)?;
    Ok(vec![
        ("style.mindnodestyle/contents.xml".into(), style_bytes),
        ("style.mindnodestyle/metadata.plist".into(), metadata_bytes),
        ("viewState.plist".into(), view_bytes),
    ])
}

/// The window of a map that has never been opened. The numbers of `type` name the app's sidebars.
fn view_state(now: SystemTime) -> Dict {
    let sidebar = |kind: i64| dict!["isVisible" => false, "type" => kind, "sizePreference" => 0, "preferredWidth" => dict!["mac" => 280.0]];
    let outline = dict![
        "showOnlyOpenTasks" => false,
        "showTags" => true,
        "showContentIndicators" => true,
        "showNotesInline" => true,
        "showAttachmentsInline" => false,
        "contentSizeCategory" => "UICTContentSizeCategoryL",
    ];
    dict![
        "version" => 2,
        "metaData" => dict!["date" => Value::Date(now), "device" => dict!["mac" => dict![]]],
        "zoomScale" => 1.0,
        "scrollCenterPoint" => Value::pair(0.0, 0.0),
        "windowFrame" => "100 100 1100 700 0 0 1440 900 ",
        "selectedObjects" => Vec::new(),
        "isHidingConnections" => false,
        "activeUIArea" => 0,
        "inspectorSidebar" => sidebar(7),
        "outlineSidebar" => sidebar(8),
        "outline" => outline,
    ]
}

/// The theme from which the app styles the nodes that are added there.
fn style() -> Dict {
    let node = |shape: Dict, colour: Colour, font: Font| dict!["shapeStyle" => shape, "strokeStyle" => stroke(colour, BRANCH_WIDTH), "titleStyle" => font.font_style()];
    let colours = |colour: Colour| {
        let shape = dict!["fillColor" => CANVAS, "borderStrokeStyle" => dict!["color" => colour]];
        let title = dict!["color" => Font::default().colour];
        dict!["shapeStyle" => shape, "strokeStyle" => dict!["color" => colour], "titleStyle" => title].into()
    };
    let mut connection = connection();
    connection.set("titleStyle", label_font().font_style());
    let main = node(shape(ROUNDED, MAIN_FILL, stroke(MAIN_FILL, 1.0)), MAIN_FILL, main_font());
    dict![
        "allowNodeStrokeColorVariation" => false,
        "backgroundColor" => CANVAS,
        "baseSubnode" => node(shape(LINE, CANVAS, stroke(PALETTE[0], 4.0)), PALETTE[0], Font::default()),
        "crossConnections" => vec![connection.into()],
        "mainNodes" => vec![main.into()],
        "subnodeColors" => PALETTE.map(colours).to_vec(),
        "subnodeLevels" => Vec::new(),
    ]
}
