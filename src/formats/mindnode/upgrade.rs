//! Bringing a map of version 5 or 6 to version 7, by the steps that the app was seen to take.

use std::collections::HashMap;

use plist::stream::XmlWriter;

use super::font::colour_of;
use super::parse::parse;
use super::write::write_value;
use super::{MindNode, Version, connection, node, theme};
use crate::document::format::Member;
use crate::document::slots::{Dict, Value, dict};
use crate::document::text::excerpt;
use crate::document::{Builder, Document, Error, Node, Result};

const TARGET: Version = Version(7);
const THEME: &str = "style.mindnodestyle/contents.xml";
const THEME_METADATA: &str = "style.mindnodestyle/metadata.plist";
/// The `version` of a theme, in maps of version 6 and 7.
const THEME_VERSION: i64 = 3;

pub fn upgraded(old: &Document) -> Result<Document> {
    let version = Version::of(old);
    if version >= TARGET {
        return Ok(old.clone());
    }
    let renewed =
        |keys: &Dict| if version.has_canvas() { keys.clone() } else { with_new_colours(keys) };
    let mut builder =
        Builder::new(&MindNode, TARGET.capabilities(), envelope(renewed(&old.envelope), version));
    let mut added = HashMap::new();
    for main in old.stored_mains() {
        let below = old.walk(Some(main.id)).skip(1).map(|(_, node)| node);
        for node in std::iter::once(main).chain(below) {
            let mut keys = renewed(&node.slots);
            for key in ["layoutStyle", "decreasingStrokeWidth", "allowNodeStrokeColorVariants"] {
                keys.remove(key);
            }
            TARGET.conform_node(&mut keys);
            let parent = node.parent.and_then(|parent| added.get(&parent).copied());
            let layout = parent.is_none().then(|| layout(node)).transpose()?;
            added.insert(node.id, builder.add(parent, keys, layout)?);
        }
    }
    for old in old.stored_connections() {
        let mut keys = renewed(&old.slots);
        if !version.has_canvas() {
            let [start, end] =
                ["startNodeID", "endNodeID"].map(|key| old.slots.text(key).unwrap_or_default());
            TARGET.conform_connection(&mut keys, start, end);
        }
        builder.connect(connection::read(keys)?);
    }
    old.tags().iter().for_each(|tag| builder.define(tag.clone()));
    Ok(builder.finish(node::is_blank))
}

fn envelope(mut keys: Dict, version: Version) -> Dict {
    let mut board = keys.dict(version.board_key()).cloned().unwrap_or_default();
    keys.remove(version.board_key());
    // The list is still here only if it is empty.
    board.remove(version.connections_key());
    keys.set(TARGET.board_key(), board);
    keys.set("version", TARGET.0);
    if !version.has_canvas() {
        keys.fill_from(&dict!["typeOptions" => 0]);
        if keys.get("NSPrintInfo").is_none() {
            keys.set("NSPrintInfo", theme::print_info());
        }
    }
    keys
}

/// What is stored around a main node.
fn layout(main: &Node) -> Result<Dict> {
    if let Some(layout) = &main.frame {
        return Ok(layout.clone());
    }
    let mut layout = theme::layout();
    match main.slots.get("layoutStyle").and_then(Value::as_int) {
        Some(style @ (1 | 3)) => {
            return Err(TARGET.capabilities().refusal(
                format!("layoutStyle {style}, which the main node {:?} has", excerpt(main.title(), 60)),
                "open the map in MindNode and save it once; mindfs does not know what the app makes of that layout",
            ));
        }
        style => style.into_iter().for_each(|style| layout.set("layoutStyle", style)),
    }
    let tapers = main.slots.get("decreasingStrokeWidth") == Some(&true.into());
    layout.set("branchWidthType", i64::from(tapers));
    Ok(layout)
}

/// The same keys, with six decimals in every colour.
fn with_new_colours(keys: &Dict) -> Dict {
    let mut new = keys.clone();
    for (key, value) in keys.iter() {
        match (value, colour_of(value)) {
            (Value::Dict(inner), _) => new.set(key, with_new_colours(inner)),
            (_, Some(colour)) if key == "color" || key.ends_with("Color") => new.set(key, colour),
            _ => {}
        }
    }
    new
}

/// The files of the theme that must change with the map. It goes by what each file holds, so it
/// also completes an upgrade that was interrupted.
pub fn upgraded_theme(members: &[Member]) -> Result<Vec<Member>> {
    let mut changed = Vec::new();
    for (name, bytes) in members.iter().filter(|(name, _)| is_theme(name)) {
        let Ok(Value::Dict(old)) = parse(bytes) else {
            return Err(Error::damaged(format!("{name} is not a property list")));
        };
        let mut new = old.clone();
        if name == THEME {
            upgrade_styles(&mut new);
        } else if old.get("version").and_then(Value::as_int) < Some(THEME_VERSION) {
            new.set("version", THEME_VERSION);
        }
        if new != old {
            let mut bytes = Vec::new();
            write_value(&new.into(), &mut XmlWriter::new(&mut bytes)).map_err(Error::damaged)?;
            changed.push((name.clone(), bytes));
        }
    }
    Ok(changed)
}

pub fn is_theme(member: &str) -> bool {
    [THEME, THEME_METADATA].contains(&member)
}

fn upgrade_styles(styles: &mut Dict) {
    let dicts = |list: Option<&Value>| -> Vec<Dict> {
        let items = list.and_then(Value::as_list).unwrap_or_default();
        items.iter().filter_map(Value::as_dict).cloned().collect()
    };
    let Some(subnodes) = styles.remove("subNodes").map(|list| dicts(Some(&list))) else { return };
    let colours: Vec<_> = subnodes.iter().map(|style| colours_of(style).into()).collect();
    styles.set("subnodeColors", colours);
    styles.set_or_remove("baseSubnode", subnodes.first().cloned().map(Value::Dict));
    styles.set("subnodeLevels", Vec::new());
    let connection = |mut style: Dict| {
        style.remove("titleFontStyle");
        style.fill_from(&dict!["titleStyle" => theme::label_font().font_style()]);
        TARGET.conform_path(&mut style);
        Value::Dict(style)
    };
    let connections = dicts(styles.get("crossConnections")).into_iter().map(connection);
    styles.set("crossConnections", connections.collect::<Vec<_>>());
}

fn colours_of(style: &Dict) -> Dict {
    const PATHS: [&[&str]; 4] = [
        &["shapeStyle", "fillColor"],
        &["shapeStyle", "borderStrokeStyle", "color"],
        &["strokeStyle", "color"],
        &["titleStyle", "color"],
    ];
    let mut colours = dict![];
    for (path, colour) in PATHS.into_iter().filter_map(|path| Some((path, style.at(path)?))) {
        colours.set_at(path, colour.clone());
    }
    colours
}
