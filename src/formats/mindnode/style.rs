//! The keys of a node's marks, colour and folding.

use super::font::{Font, colour_of};
use super::node::{self, branch_colour, html, key_of};
use super::rich_text;
use crate::document::colour::PALETTE;
use crate::document::slots::Dict;
use crate::document::{Colour, Document, Mark, Node, Part, Style};

const LINE_COLOUR: [&str; 3] = ["pathStyle", "strokeStyle", "color"];
const BORDER_COLOUR: [&str; 3] = ["shapeStyle", "borderStrokeStyle", "color"];

pub fn marks(node: &Node, part: Part) -> Vec<Mark> {
    let holder = node.slots.dict(key_of(part));
    // Version 4 has RTF in `text`, and marks only where it has HTML too.
    match holder.and_then(|holder| holder.text("htmlText")) {
        _ if holder.is_some_and(|holder| holder.get("attributedText").is_some()) => Vec::new(),
        Some(html) => rich_text::marks(html),
        None => rich_text::marks(html(&node.slots, part)),
    }
}

pub fn restyled(document: &Document, node: &Node, style: &Style) -> Dict {
    let mut keys = node.slots.clone();
    match style {
        Style::Marks(part, _) if node.text(*part).is_empty() => {}
        Style::Marks(part, marks) => {
            let font = if *part == Part::Title { node::font(node) } else { Font::for_notes() };
            let html = rich_text::with_marks(html(&keys, *part), marks, &font.css());
            keys.set_at(&[key_of(*part), "text"], html.as_str());
        }
        Style::Colour(colour) => {
            let colour = colour.unwrap_or_else(|| inherited_colour(document, node));
            // A border that was given a colour of its own keeps it. A main node shows nothing else.
            let border = keys.at(&BORDER_COLOUR).and_then(colour_of).map(Colour::hex);
            if border.is_some()
                && (node.parent.is_none() || border == branch_colour(node).map(Colour::hex))
            {
                keys.set_at(&BORDER_COLOUR, colour);
            }
            keys.set_at(&LINE_COLOUR, colour);
        }
        Style::Folded(is_folded) => keys.set("hasFoldedSubnodes", *is_folded),
    }
    keys
}

/// Every node stores a colour. A main node's line is never drawn, so its children take none from it.
fn inherited_colour(document: &Document, node: &Node) -> Colour {
    let parent = node.parent.and_then(|id| document.get(id)).filter(|above| above.parent.is_some());
    parent.and_then(branch_colour).unwrap_or_else(|| {
        let place = document.children(node.parent).iter().position(|&id| id == node.id);
        PALETTE[place.unwrap_or(0) % PALETTE.len()]
    })
}
