//! Writing a document: whole, with the plist crate, or by amending the file that it was edited from.

mod amend;
mod heap;
mod holes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use plist::stream::{BinaryWriter, Writer};

use super::{Version, census};
use crate::document::slots::{Dict, Value};
use crate::document::{Document, Error, Node, Result, limits};

pub use amend::amended;

type Written = Result<(), plist::Error>;

/// The binary plist. It is refused if it could not be read back.
pub fn afresh(document: &Document) -> Result<Vec<u8>> {
    /// A plist this small cannot be near a limit, however much it shares.
    const SURELY_WITHIN_LIMITS: usize = limits::FILE_BYTES / 64;
    let mut bytes = Vec::with_capacity(document.node_count() * 800);
    write_document(document, &mut BinaryWriter::new(&mut bytes)).map_err(Error::damaged)?;
    let text = document.walk(None).map(|(_, node)| node.title().len() + node.note().len());
    if bytes.len() > SURELY_WITHIN_LIMITS || text.sum::<usize>() > SURELY_WITHIN_LIMITS {
        census::check(&bytes)?;
    }
    Ok(bytes)
}

/// The top dictionary without the board, and the board with its tags but no nodes or connections.
fn surroundings(document: &Document) -> (Dict, Dict) {
    let (key, mut envelope) = (Version::of(document).board_key(), document.envelope.clone());
    let mut board = envelope.dict(key).cloned().unwrap_or_default();
    envelope.remove(key);
    let tags: Vec<Value> = document.tags().iter().map(|tag| tag.slots.clone().into()).collect();
    if !tags.is_empty() {
        board.set("tags", tags);
    }
    (envelope, board)
}

fn write_document(document: &Document, out: &mut impl Writer) -> Written {
    let (version, (envelope, mut board)) = (Version::of(document), surroundings(document));
    let connections: Vec<Value> =
        document.stored_connections().into_iter().map(|c| c.slots.clone().into()).collect();
    if !connections.is_empty() {
        board.set(version.connections_key(), connections);
    }
    open(out, &envelope, version.board_key())?;
    open(out, &board, version.mains_key())?;
    out.write_start_array(None)?;
    for main in document.stored_mains() {
        main.frame.as_ref().map_or(Ok(()), |layout| open(out, layout, "mainNode"))?;
        write_node(document, main, out)?;
        main.frame.as_ref().map_or(Ok(()), |_| out.write_end_collection())?;
    }
    (0..3).try_for_each(|_| out.write_end_collection())
}

fn write_node(document: &Document, node: &Node, out: &mut impl Writer) -> Written {
    open(out, &node.slots, "subnodes")?;
    out.write_start_array(None)?;
    for child in node.children().iter().filter_map(|&id| document.get(id)) {
        write_node(document, child, out)?;
    }
    out.write_end_collection()?;
    out.write_end_collection()
}

/// Starts a dictionary with `entries` and one more key, whose value and the end are the caller's.
fn open(out: &mut impl Writer, entries: &Dict, key: &str) -> Written {
    start(out, entries)?;
    out.write_string(key.into())
}

fn start(out: &mut impl Writer, entries: &Dict) -> Written {
    out.write_start_dictionary(None)?;
    entries.iter().try_for_each(|(key, value)| {
        out.write_string(key.into())?;
        write_value(value, out)
    })
}

pub fn write_value(value: &Value, out: &mut impl Writer) -> Written {
    match value {
        Value::Bool(value) => out.write_boolean(*value),
        Value::Int(value) => out.write_integer((*value).into()),
        Value::HugeInt(value) => out.write_integer((*value).into()),
        Value::Real(bits) => out.write_real(f64::from_bits(*bits)),
        Value::Text(text) => out.write_string(Cow::Borrowed(text)),
        Value::Data(data) => out.write_data(Cow::Borrowed(data)),
        Value::Date(date) => out.write_date((*date).into()),
        Value::Uid(uid) => out.write_uid(plist::Uid::new(*uid)),
        Value::Dict(dict) => start(out, dict).and_then(|()| out.write_end_collection()),
        Value::List(items) => {
            out.write_start_array(None)?;
            items.iter().try_for_each(|item| write_value(item, out))?;
            out.write_end_collection()
        }
    }
}
