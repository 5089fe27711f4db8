//! Reads a plist into [`Value`]s, sharing the strings and small dictionaries that repeat.

use std::io::Cursor;
use std::sync::Arc;

use foldhash::HashSet;
use plist::stream::{Event, Reader};

use super::census;
use super::objects::Objects;
use crate::document::slots::{Dict, Value};
use crate::document::{Error, Result, limits};

/// Longer strings are titles and notes, and larger dictionaries are nodes. Those rarely repeat.
const SHORT_TEXT: usize = 48;
const SMALL_DICT: usize = 3;
const NOT_A_PLIST: &str = "contents.xml is cut short or is not a property list";

/// Reads a binary or XML plist, within the limits.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    census::check(bytes)?;
    read(bytes).or_else(|error| read(&without_half_pairs(bytes).ok_or(error)?))
}

/// A binary plist with U+FFFD for each half of a surrogate pair that stands alone, if it has any.
/// Apple's strings may hold those, and the plist crate refuses the whole file for one.
fn without_half_pairs(bytes: &[u8]) -> Option<Vec<u8>> {
    const UTF_16: u8 = 6;
    let (objects, _) = Objects::of(bytes)?;
    let mut mended = bytes.to_vec();
    // Strings do not overlap, unless the file is made to do harm.
    let mut room = bytes.len();
    for text in (0..objects.count())
        .filter_map(|number| objects.get(number))
        .filter(|object| object.kind == UTF_16)
    {
        let units = text.content.get(..text.length.checked_mul(2)?)?;
        room = room.checked_sub(units.len())?;
        let (whole, _) = encoding_rs::UTF_16BE.decode_without_bom_handling(units);
        let whole: Vec<_> = whole.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let start = bytes.len() - text.content.len();
        mended.splice(
            start..start + whole.len().min(units.len()),
            whole.into_iter().take(units.len()),
        );
    }
    (mended != bytes).then_some(mended)
}

fn read(bytes: &[u8]) -> Result<Value> {
    /// Two for each level of nodes, and room for what is around and inside a node.
    const MAX_NESTING: usize = 2 * limits::LEVELS + 20;
    let mut shared = Shared::default();
    let mut values = Vec::new();
    let mut open = Vec::new();
    let mut nodes = 0;
    for event in Reader::new(Cursor::new(bytes)) {
        let value = match event.map_err(|_| Error::damaged(NOT_A_PLIST))? {
            start @ (Event::StartArray(_) | Event::StartDictionary(_)) => {
                if open.len() == MAX_NESTING {
                    return Err(Error::TooDeep);
                }
                open.push((start, values.len()));
                continue;
            }
            Event::EndCollection => match open.pop() {
                Some((Event::StartArray(_), first)) => Value::List(values.drain(first..).collect()),
                Some((_, first)) => {
                    let dict = Dict::from_alternating(values.drain(first..))?;
                    nodes += usize::from(dict.get("nodeID").is_some());
                    Value::Dict(shared.dict(dict))
                }
                None => return Err(Error::damaged("a collection ends that never began")),
            },
            Event::String(text) => Value::Text(shared.text(&text)),
            scalar => from_scalar(scalar)?,
        };
        if nodes > limits::NODES {
            return Err(Error::TooManyNodes);
        }
        values.push(value);
    }
    match (values.pop(), values.is_empty() && open.is_empty()) {
        (Some(root), true) => Ok(root),
        _ => Err(Error::damaged("contents.xml is empty or cut short")),
    }
}

fn from_scalar(event: Event<'_>) -> Result<Value> {
    let value = match event {
        Event::Boolean(value) => Some(Value::Bool(value)),
        Event::Integer(n) => n.as_signed().map(Value::Int).or(n.as_unsigned().map(Value::HugeInt)),
        Event::Real(value) => Some(value.into()),
        Event::Data(data) => Some(Value::Data(data.as_ref().into())),
        Event::Date(date) => Some(Value::Date(date.into())),
        Event::Uid(uid) => Some(Value::Uid(uid.get())),
        _ => None,
    };
    value.ok_or_else(|| Error::damaged("a value has an unknown type"))
}

#[derive(Default)]
struct Shared {
    strings: HashSet<Arc<str>>,
    dicts: HashSet<Dict>,
}

impl Shared {
    fn text(&mut self, text: &str) -> Arc<str> {
        // Long texts rarely repeat, and neither do nodes' IDs and points.
        if text.len() > SHORT_TEXT
            || text.len() == 36
            || text.starts_with('{') && text.matches(',').count() == 1
        {
            return text.into();
        }
        self.strings.get(text).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(text);
            self.strings.insert(shared.clone());
            shared
        })
    }

    fn dict(&mut self, dict: Dict) -> Dict {
        let is_small =
            |dict: &Dict| dict.iter().count() <= SMALL_DICT && dict.get("text").is_none();
        let is_flat = |dict: &Dict| is_small(dict) && dict.iter().all(|(_, value)| is_light(value));
        if !is_small(&dict)
            || !dict.iter().all(|(_, value)| value.as_dict().map_or(is_light(value), is_flat))
        {
            return dict;
        }
        self.dicts.get(&dict).cloned().unwrap_or_else(|| {
            self.dicts.insert(dict.clone());
            dict
        })
    }
}

/// Whether hashing it takes no time.
fn is_light(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.len() <= SHORT_TEXT,
        Value::Data(_) | Value::List(_) | Value::Dict(_) => false,
        _ => true,
    }
}

#[cfg(test)]
#[test]
fn half_a_surrogate_pair_costs_one_character() {
    let binary = |text: &str| {
        let mut bytes = Vec::new();
        plist::Value::from(text).to_writer_binary(&mut bytes).unwrap();
        bytes
    };
    let mut broken = binary("a\u{e000}b");
    let at = broken.iter().position(|&byte| byte == 0xe0).unwrap();
    broken[at] = 0xd8;
    assert!(parse(&broken).unwrap() == parse(&binary("a\u{fffd}b")).unwrap());
}
