//! Reading `contents.xml` into a [`Document`].

use super::font::colour_of;
use super::parse::parse;
use super::{MindNode, Version, connection, node};
use crate::document::colour::PALETTE;
use crate::document::slots::{Dict, Value};
use crate::document::{Added, Builder, Colour, Document, Error, Result, Tag};

pub fn decode(bytes: &[u8]) -> Result<Document> {
    let Value::Dict(mut envelope) = parse(bytes)? else {
        return Err(Error::damaged("its top level is not a dictionary"));
    };
    let version = envelope.get("version").and_then(Value::as_int).map(Version);
    let version = version.ok_or_else(|| Error::damaged("it has no whole number as its version"))?;
    let board =
        envelope.dict(version.board_key()).filter(|board| board.get(version.mains_key()).is_some());
    let mut board = match board {
        _ if version < Version(4) => return Err(version.unknown()),
        None if version > Version::NEWEST => return Err(version.unknown()),
        None => return Err(Error::damaged(format!("it has no {}", version.mains_key()))),
        Some(board) => board.clone(),
    };
    let mains = take_list(&mut board, version.mains_key())?;
    let connections = take_list(&mut board, version.connections_key())?;
    let tags = take_list(&mut board, "tags")?;
    board.remove(version.mains_key());
    envelope.set(version.board_key(), board);

    let mut builder = Builder::new(&MindNode, version.capabilities(), envelope);
    for main in mains {
        let (main, layout) = if version.has_canvas() { split_layout(main)? } else { (main, None) };
        add(&mut builder, None, main, layout)?;
    }
    for keys in connections {
        builder.connect(connection::read(keys)?);
    }
    for keys in tags {
        let named = keys.text("tagID").zip(keys.text("name"));
        let (id, name) =
            named.ok_or_else(|| Error::damaged("a tag has no string as its tagID or name"))?;
        builder.define(Tag::new(id, name, tag_colour(&keys), keys.clone()));
    }
    Ok(builder.finish(node::is_blank))
}

pub fn tag_colour(keys: &Dict) -> Colour {
    keys.get("color").and_then(colour_of).unwrap_or(PALETTE[0])
}

fn add(
    builder: &mut Builder,
    parent: Option<Added>,
    mut keys: Dict,
    layout: Option<Dict>,
) -> Result<()> {
    let subnodes = take_list(&mut keys, "subnodes")?;
    keys.remove("subnodes");
    check_types(&keys)?;
    let added = builder.add(parent, keys, layout)?;
    subnodes.into_iter().try_for_each(|child| add(builder, Some(added), child, None))
}

/// Takes a list of dictionaries out. An empty list stays, so that it is written back as it was.
fn take_list(keys: &mut Dict, key: &str) -> Result<Vec<Dict>> {
    let Some(value) = keys.get(key) else { return Ok(Vec::new()) };
    let dicts =
        value.as_list().and_then(|list| list.iter().map(|item| item.as_dict().cloned()).collect());
    let dicts: Vec<_> =
        dicts.ok_or_else(|| Error::damaged(format!("{key} is not a list of dictionaries")))?;
    if !dicts.is_empty() {
        keys.remove(key);
    }
    Ok(dicts)
}

fn split_layout(mut layout: Dict) -> Result<(Dict, Option<Dict>)> {
    match layout.remove("mainNode") {
        Some(Value::Dict(main)) => Ok((main, Some(layout))),
        _ => Err(Error::damaged("an entry of mindMaps has no dictionary as its mainNode")),
    }
}

/// An edit would replace a value of the wrong type unseen, so a map that has one is not opened.
fn check_types(keys: &Dict) -> Result<()> {
    for key in ["title", "note", "task", "attachment"] {
        if keys.get(key).is_some_and(|value| value.as_dict().is_none()) {
            return Err(Error::damaged(format!("the {key} of a node is not a dictionary")));
        }
    }
    let is_id_list = |tags: &Value| {
        tags.as_list().is_some_and(|ids| ids.iter().all(|id| id.as_text().is_some()))
    };
    if !keys.get("tags").is_none_or(is_id_list) {
        return Err(Error::damaged("the tags of a node are not a list of IDs"));
    }
    match keys.at(&["attachment", "fileName"]).map(Value::as_text) {
        Some(None) => Err(Error::damaged("the name of an attachment is not a string")),
        Some(Some(name)) if name.contains(['/', '\0']) || name == ".." || name == "." => {
            Err(Error::damaged(format!("the attachment {name:?} points outside the package")))
        }
        _ => Ok(()),
    }
}
